//! A picture of a dictionary's atoms, each as a height patch.

use scanmend_geometry::Error;

use crate::depth::trained;
use crate::dictionaries::DictionaryKind;
use crate::model;
use crate::model::batch::Decoded;
use crate::patch::feature;
use crate::published::dictionary::Learned;
use crate::stored::Stored;

/// About this many pixels along an atom, and between two.
const TILE: usize = 32;
const GAP: usize = 2;
/// Samples along an atom that is a field and has no pixels of its own.
const FIELD_SIZE: usize = 11;

/// Grey pixels, row by row from the top. Middle grey is a height of 0.
#[derive(Debug, Clone, PartialEq)]
pub struct Atlas {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u8>,
}

/// For a dictionary of any kind. Each atom is scaled to its own largest height.
pub fn atlas(stored: &Stored) -> Result<Atlas, Error> {
    let patches: Vec<Vec<f32>> = if stored.purpose == DictionaryKind::Depth.purpose() {
        trained::Dictionary::from_stored(stored)?.first_filters()
    } else if let Some(kind) = DictionaryKind::ALL.into_iter().find(|kind| kind.purpose() == stored.purpose) {
        let passes = model::Dictionary::from_stored(stored, kind)?.passes;
        passes.iter().flat_map(|pass| bytemuck::cast_slice(pass.coder.atoms.lanes())).map(on_flat_patch).collect()
    } else {
        Learned::from_stored(stored)?.patches().map(Vec::from).collect()
    };
    let (size, columns) = (patches[0].len().isqrt(), (patches.len() - 1).isqrt() + 1);
    let zoom = TILE.div_ceil(size);
    let pitch = zoom * size + GAP;
    let (width, height) = (columns * pitch + GAP, patches.len().div_ceil(columns) * pitch + GAP);
    let mut pixels = vec![0; width * height];
    for (index, patch) in patches.iter().enumerate() {
        let peak = patch.iter().fold(f32::MIN_POSITIVE, |peak, value| value.abs().max(peak));
        let corner = (GAP + index / columns * pitch) * width + GAP + index % columns * pitch;
        for (y, x) in (0..zoom * size).flat_map(|y| (0..zoom * size).map(move |x| (y, x))) {
            pixels[corner + y * width + x] = (128.0 + 127.0 * (patch[y / zoom * size + x / zoom] / peak)) as u8;
        }
    }
    Ok(Atlas { width, height, pixels })
}

/// How far a trained atom moves the vertices of a flat patch along its normal.
fn on_flat_patch(atom: &Decoded) -> Vec<f32> {
    /// The patch's half width, in edges.
    const REACH: f32 = 2.0;
    let rise = &atom.fields[2];
    let height = |pixel: usize| {
        let place = |index: usize| (2.0 * index as f32 / (FIELD_SIZE - 1) as f32 - 1.0) * REACH * feature::TANGENT_GAIN;
        let (u, v) = (place(pixel % FIELD_SIZE), place(pixel / FIELD_SIZE));
        let bends = [u * u, u * v, v * v].into_iter().zip(&rise[feature::QUADRATIC..]).map(|(term, by)| term * by);
        let centre = if pixel == FIELD_SIZE * FIELD_SIZE / 2 { rise[feature::IS_CENTRE] } else { 0.0 };
        let plane = rise[feature::ONE] + rise[feature::PLACE] * u + rise[feature::PLACE + 1] * v;
        plane + feature::QUADRATIC_GAIN * bends.sum::<f32>() + centre
    };
    (0..FIELD_SIZE * FIELD_SIZE).map(height).collect()
}
