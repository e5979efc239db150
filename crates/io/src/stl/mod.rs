//! STL, binary and text. Corners at one position are read as one vertex.

mod binary;
mod text;

use foldhash::HashMap;

use crate::{
    attributes::Attributes,
    change::Change,
    error::Fault,
    layout::{self, Model, Source},
    mesh::Mesh,
    movement::{conversion_note, size},
    output::Output,
    vector::{Vector, distance, key, single},
};

/// Floats that round by more than this share of the model's size are no use for it.
const MOST_ROUNDING: f64 = 1e-6;

pub(crate) enum Layout {
    Binary,
    Text(text::Layout),
}

pub(crate) fn read(bytes: &[u8]) -> Result<(Mesh, Layout), Fault> {
    if !binary::has_exact_size(bytes) && text::is_text(bytes) {
        text::read(bytes).map(|(mesh, layout)| (mesh, Layout::Text(layout)))
    } else {
        Ok((binary::read(bytes)?, Layout::Binary))
    }
}

impl layout::Layout for Layout {
    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        Ok(match self {
            Self::Binary => binary::attributes(source),
            Self::Text(layout) => layout.attributes(source.bytes),
        })
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        Ok(match self {
            Self::Binary => binary::rewrite(source, change, output),
            Self::Text(layout) => layout.rewrite(source.bytes, change),
        })
    }
}

/// Binary, unless the model lies too far from the origin for its floats.
pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (positions, corners) = (model.movement.new, &model.polygons.corners);
    let triangles: Vec<[u32; 3]> =
        model.triangle_corners().iter().map(|at| at.map(|at| corners[at as usize])).collect();
    if triangles.is_empty() {
        return Err(Fault("STL holds only triangles, and the result has none; write a .ply".into()));
    }
    let limit = MOST_ROUNDING * size(positions);
    if positions.iter().any(|&position| distance(single(position), position) > limit) {
        output.notes.push(
            "the STL is text, as the 32 bits of a binary one would round positions so far from the origin".into(),
        );
        return Ok(text::write(model.movement, &triangles, &output.stem));
    }
    output.notes.extend(conversion_note("STL's 32 bits", positions, single));
    Ok(binary::write(positions, &triangles))
}

/// Builds a mesh from faces that each give their own positions.
#[derive(Default)]
struct Welder {
    mesh: Mesh,
    known: HashMap<[u64; 3], u32>,
}

impl Welder {
    #[inline]
    fn add_corner(&mut self, position: Vector) {
        let Mesh { positions, polygons, .. } = &mut self.mesh;
        polygons.corners.push(*self.known.entry(key(position)).or_insert_with(|| {
            positions.push(position);
            positions.len() as u32 - 1
        }));
    }
}
