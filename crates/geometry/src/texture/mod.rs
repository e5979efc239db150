//! A texture for the surface that a result added, painted from what surrounds it.
//!
//! Each connected piece is cut into nearly flat charts. The faces round a chart are unfolded into its
//! plane, their texels are drawn there, and the chart is inpainted from them.

mod charts;
mod inpainting;
mod unfolding;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nalgebra::{Vector2, Vector4};
use rayon::prelude::*;

use crate::remap::{RemappedFaces, is_atlas};
use crate::{Attribute, Error, NONE, memory};
use charts::{Piece, TexturedMesh};
use unfolding::{Canvas, PADDING, Texel};

/// The texels of all charts together. Beyond that, the largest pieces get coarser ones than their surroundings.
const MOST_TEXELS: f64 = (2048 * 2048) as f64;
/// For each corner of the mesh, while its charts are found.
const BYTES_PER_CORNER: f64 = 50.0;
/// For each texel of a canvas: what is held throughout, and what inpainting it takes besides.
const BYTES_PER_TEXEL: [f64; 2] = [50.0, 130.0];
/// For each pixel of an image that is read.
const BYTES_PER_PIXEL: f64 = 8.0;

type Colour = Vector4<f32>;
type Flat = Vector2<f64>;

/// Red, green, blue and opacity, row by row from the top.
pub struct Image<'a> {
    /// Columns and rows, neither of them 0.
    pub size: [usize; 2],
    pub pixels: Cow<'a, [[u8; 4]]>,
}

/// Where the added faces lie in a new image, and where its colours come from.
pub struct Atlas {
    pub size: [usize; 2],
    /// The faces that have a place in it, in order, with their corners' UVs. All are triangles.
    pub faces: Vec<(usize, [[f64; 2]; 3])>,
    /// For each piece, its charts, each with the column and row at which it starts.
    pieces: Vec<Vec<(Canvas, [usize; 2])>>,
    cancel: Arc<AtomicBool>,
}

impl Atlas {
    /// `uvs`, which start at an image's lower left, and `materials` are those of the result's corners
    /// and faces. `size_of` gives the size of a material's image, if it has one.
    ///
    /// `None` if no added face borders on an image, or if the texture repeats and so needs no new texels.
    /// It fails if painting would not fit in memory. Both it and painting fail soon after `cancel` is set.
    pub fn new(
        faces: &RemappedFaces,
        positions: &[[f64; 3]],
        uvs: &Attribute<[f64; 2]>,
        materials: &[u32],
        mut size_of: impl FnMut(u32) -> Option<[usize; 2]>,
        cancel: Arc<AtomicBool>,
    ) -> Result<Option<Self>, Error> {
        let polygons = &faces.polygons;
        let mut sizes = BTreeMap::new();
        let mut size_of = |material: u32| *sizes.entry(material).or_insert_with(|| size_of(material));
        let mut is_textured = |&face: &usize| materials[face] != NONE && size_of(materials[face]).is_some();
        let is_due =
            (faces.first_added..polygons.len()).any(|face| is_textured(&face)) && !faces.remap.is_from_points();
        let first_three = |face: usize| {
            let mut corners = polygons.span(face).filter_map(|corner| uvs.at(corner, polygons));
            Some([corners.next()?, corners.next()?, corners.next()?])
        };
        if !(is_due && is_atlas((0..faces.first_added).filter(is_textured).filter_map(first_three))) {
            return Ok(None);
        }

        memory::check(BYTES_PER_CORNER * polygons.corners.len() as f64)?;
        let mesh = TexturedMesh::new(faces, positions, uvs, materials, size_of);
        let mut pieces = mesh.pieces();
        limit_density(&mut pieces);
        let largest_image = sizes.values().flatten().map(|[columns, rows]| columns * rows).max().unwrap_or(0);
        memory::check(painting_bytes(&pieces) + BYTES_PER_PIXEL * largest_image as f64)?;
        let canvases: Vec<Vec<Canvas>> =
            pieces.par_iter().map(|piece| mesh.unfold(piece, &cancel)).collect::<Result<_, _>>()?;
        let mut pieces: Vec<Vec<_>> =
            canvases.into_iter().map(|all| all.into_iter().map(|it| (it, [0; 2])).collect()).collect();
        let Some(size) = pack(pieces.iter_mut().flatten().collect()) else { return Ok(None) };
        let mut placed = Vec::new();
        for (canvas, start) in pieces.iter().flatten() {
            let uv = |at: Flat| {
                [0, 1].map(|axis| (at[axis] + 0.5 + start[axis] as f64 - canvas.margin as f64) / size[axis] as f64)
            };
            placed
                .extend(canvas.faces.iter().map(|&(face, corners)| (face, corners.map(uv).map(|[u, v]| [u, 1.0 - v]))));
        }
        placed.sort_by_key(|entry| entry.0);
        Ok(Some(Self { size, faces: placed, pieces, cancel }))
    }

    /// The new image, from that of each material round the charts, which are asked for one at a time.
    /// Other maps on the same UVs, such as roughness, take a call each.
    pub fn paint<'a>(&self, mut image_of: impl FnMut(u32) -> Option<Image<'a>>) -> Result<Image<'static>, Error> {
        let blank = |(canvas, _): &(Canvas, _)| vec![None::<Colour>; canvas.texels.len()];
        let mut colours: Vec<Vec<_>> = self.pieces.iter().map(|piece| piece.iter().map(blank).collect()).collect();
        let mut materials: Vec<u32> =
            self.pieces.iter().flatten().flat_map(|(canvas, _)| &canvas.materials).copied().collect();
        materials.sort_unstable();
        materials.dedup();
        for (material, image) in materials.into_iter().filter_map(|material| Some((material, image_of(material)?))) {
            check(&self.cancel)?;
            let canvases = self.pieces.par_iter().flatten().map(|(canvas, _)| canvas).collect::<Vec<_>>();
            let slots: Vec<_> = colours.iter_mut().flatten().collect();
            let users = canvases.into_par_iter().zip(slots).filter(|(canvas, _)| canvas.materials.contains(&material));
            users.for_each(|(canvas, colours)| {
                for (texel, colour) in canvas.texels.iter().zip(colours) {
                    match *texel {
                        Texel::Image(own, uv) if own == material => *colour = Some(image.at(uv)),
                        _ => {}
                    }
                }
            });
        }
        let painted: Vec<_> = self
            .pieces
            .par_iter()
            .zip(colours)
            .map(|(piece, colours)| inpaint(piece, colours, &self.cancel))
            .collect::<Result<_, _>>()?;

        // Smaller copies of the image mix in what lies between the charts, so that is like them.
        let mut pixels = vec![painted[0][0][painted[0][0].len() / 2]; self.size[0] * self.size[1]];
        for ((canvas, [left, top]), painted) in self.pieces.iter().flatten().zip(painted.iter().flatten()) {
            let [width, height] = canvas.inner_size();
            for (row, line) in painted.chunks(canvas.size[0]).skip(canvas.margin).take(height).enumerate() {
                pixels[(top + row) * self.size[0] + left..][..width].copy_from_slice(&line[canvas.margin..][..width]);
            }
        }
        Ok(Image { size: self.size, pixels: pixels.into() })
    }
}

fn check(cancel: &AtomicBool) -> Result<(), Error> {
    if cancel.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
}

/// Each thread works on one chart at a time.
fn painting_bytes(pieces: &[Piece]) -> f64 {
    let (mut all, mut largest) = (0.0, vec![0.0; pieces.len()]);
    for (piece, largest) in pieces.iter().zip(&mut largest) {
        for ([width, height], _) in piece.charts.iter().map(|chart| Canvas::layout(chart, piece.density)) {
            all += (width * height) as f64;
            *largest = f64::max(*largest, (width * height) as f64);
        }
    }
    largest.sort_by(|a, b| b.total_cmp(a));
    BYTES_PER_TEXEL[0] * all + BYTES_PER_TEXEL[1] * largest.iter().take(rayon::current_num_threads()).sum::<f64>()
}

/// Chart after chart, as each is among the surroundings of the later ones.
fn inpaint(
    piece: &[(Canvas, [usize; 2])],
    colours: Vec<Vec<Option<Colour>>>,
    cancel: &AtomicBool,
) -> Result<Vec<Vec<[u8; 4]>>, Error> {
    let mut painted: Vec<Vec<[u8; 4]>> = Vec::new();
    for ((canvas, _), mut colours) in piece.iter().zip(colours) {
        for (texel, colour) in canvas.texels.iter().zip(&mut colours) {
            if let Texel::Chart(earlier, pixel) = *texel {
                *colour = Some(Vector4::from(painted[earlier as usize][pixel as usize]).cast());
            }
        }
        let is_wanted: Vec<bool> = canvas.texels.iter().map(|texel| matches!(texel, Texel::Wanted)).collect();
        let colours = inpainting::inpaint(canvas.size, &colours, &is_wanted, (canvas.margin + PADDING) / 2, cancel)?;
        painted.push(colours.iter().map(|colour| colour.map(|channel| channel.round() as u8).into()).collect());
    }
    Ok(painted)
}

fn limit_density(pieces: &mut [Piece]) {
    let texels: Vec<f64> = pieces.iter().map(Piece::texels).collect();
    let mut most = MOST_TEXELS / 2.0;
    while most > 100.0 && texels.iter().map(|count| count.min(most)).sum::<f64>() > MOST_TEXELS {
        most *= 0.7;
    }
    pieces.iter_mut().zip(texels).for_each(|(piece, count)| piece.density *= (most / count).min(1.0).sqrt());
}

/// Puts the charts on shelves, the tallest first, and returns the size of the image.
fn pack(mut charts: Vec<&mut (Canvas, [usize; 2])>) -> Option<[usize; 2]> {
    charts.sort_by_key(|(canvas, _)| std::cmp::Reverse(canvas.inner_size()[1]));
    let sizes = || charts.iter().map(|(canvas, _)| canvas.inner_size());
    let area: usize = sizes().map(|[width, height]| width * height).sum();
    let width = sizes().map(|[width, _]| width).max()?.max(area.isqrt()).next_power_of_two();
    let (mut left, mut top, mut bottom) = (0, 0, 0);
    for (canvas, start) in charts {
        let size = canvas.inner_size();
        if left + size[0] > width {
            (left, top) = (0, bottom);
        }
        (*start, left, bottom) = ([left, top], left + size[0], bottom.max(top + size[1]));
    }
    Some([width, bottom.next_power_of_two()])
}

impl Image<'_> {
    /// Filtered, and repeated beyond its sides.
    fn at(&self, [u, v]: [f32; 2]) -> Colour {
        let along = |share: f32, count: usize| {
            let at = ((share - share.floor()) * count as f32 - 0.5).max(0.0);
            ((at as usize).min(count - 1), (at as usize + 1).min(count - 1), at.fract())
        };
        let ((left, right, across), (top, bottom, down)) = (along(u, self.size[0]), along(-v, self.size[1]));
        let pixel = |column: usize, row: usize| Vector4::from(self.pixels[row * self.size[0] + column]).cast::<f32>();
        let [upper, lower] = [top, bottom].map(|row| pixel(left, row).lerp(&pixel(right, row), across));
        upper.lerp(&lower, down)
    }
}
