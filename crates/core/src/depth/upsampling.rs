//! Gives a depth image more pixels. Holes stay holes.

use std::ops::Range;

use rayon::prelude::*;
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::depth::discontinuities::{JUMP_NOISES, interpolated, nearest_pixel};
use scanmend_geometry::{Context, Error};
use scanmend_sparse::lanes::vectorised;
use scanmend_sparse::{Codes, Matrix};

use super::trained::upsampling::{CHOICES, Planes};
use super::trained::{Answer, CELL, Dictionary, LatentGrid, Latents, Window};
use super::{GridUpsampling, Request, Way};
use crate::published::image::Picture;
use crate::{memory, published};

/// The noise that is left after denoising, as a share of the input's.
const NOISE_LEFT: f32 = 0.4;

/// The new pixels among the old.
#[derive(Debug, Clone, Copy)]
pub struct Fine {
    pub factor: usize,
    /// Where the first old pixel's centre lies, in new pixels.
    pub shift: f32,
}

impl Fine {
    pub fn new(factor: usize, enlarging: &GridUpsampling) -> Self {
        Self { factor, shift: if enlarging.align_corners { 0.0 } else { (factor - 1) as f32 / 2.0 } }
    }

    pub fn check_room(self, image: &DepthImage) -> Result<(), Error> {
        memory::check_room(image.values.len() as f64 * (self.factor as f64).powi(2), "pixels", memory::costs::NEW_PIXEL)
    }

    /// Where a new column or row lies, in old pixels.
    pub fn place(self, new: usize) -> f32 {
        (new as f32 - self.shift) / self.factor as f32
    }

    /// The new columns or rows that are nearest to an old one, of `count`.
    fn nearest_to(self, old: usize, count: usize) -> Range<usize> {
        let first = |old: usize| ((old as f32 - 0.5) * self.factor as f32 + self.shift).ceil() as usize;
        first(old)..if old + 1 == count { count * self.factor } else { first(old + 1) }
    }

    fn image(self, old: &DepthImage, value: impl Fn([f32; 2]) -> f32 + Sync) -> DepthImage {
        DepthImage::from_fn(old.width * self.factor, old.height * self.factor, |x, y| {
            value([self.place(x), self.place(y)])
        })
    }
}

pub fn trained(
    image: &DepthImage,
    noise: &DepthImage,
    fine: Fine,
    dictionary: &Dictionary,
    context: &Context,
) -> Result<DepthImage, Error> {
    let latents = Latents::taken(image, noise, dictionary, &context.span(0.0, 0.6))?;
    let (planes, sheet, coder) =
        (Planes::new(latents.answer(Answer::ForEnlarging)), &latents.sheets[0], &dictionary.enlarging);
    let (width, cell_rows) = (image.width * fine.factor, image.height.div_ceil(CELL));
    let buffers = || (Matrix::zeros(0, coder.analysis.rows()), Codes::new(coder));

    let band = |(patches, codes): &mut (Matrix, Codes), cell_row: usize| {
        context.report(0.6 + 0.4 * cell_row as f64 / cell_rows as f64)?;
        Window::Around.cut(sheet, cell_row * sheet.columns..(cell_row + 1) * sheet.columns, patches);
        codes.run(patches);
        let mut band = Vec::new();
        vectorised(
            #[inline(always)]
            || {
                for y in CELL * cell_row..image.height.min(CELL * (cell_row + 1)) {
                    let (rows, start) = (fine.nearest_to(y, image.height), band.len());
                    band.resize(start + rows.len() * width, f32::NAN);
                    for x in (0..image.width).filter(|&x| !image.at(x, y).is_nan()) {
                        let candidates =
                            planes.candidates(x, y, &codes.decoded.row(x / CELL)[LatentGrid::place(x, y) * CHOICES..]);
                        for (row, new_y) in band[start..].chunks_exact_mut(width).zip(rows.clone()) {
                            for new_x in fine.nearest_to(x, image.width) {
                                let offset = [fine.place(new_x) - x as f32, fine.place(new_y) - y as f32];
                                row[new_x] =
                                    planes.depths.at(x, y) + candidates.rise(offset, JUMP_NOISES * noise.at(x, y));
                            }
                        }
                    }
                }
            },
        );
        Ok(band)
    };
    let bands: Vec<Vec<f32>> = (0..cell_rows).into_par_iter().map_init(buffers, band).collect::<Result<_, Error>>()?;
    Ok(DepthImage { width, height: image.height * fine.factor, values: bands.concat() })
}

/// Section V, on a denoised image. Projection puts each old pixel on the new one that it falls in.
/// Insertion puts empty rows and columns after each old one, and then shifts the result into place.
pub fn published(
    image: &DepthImage,
    noise: &DepthImage,
    fine: Fine,
    request: &Request,
    context: &Context,
) -> Result<DepthImage, Error> {
    let projects = request.enlarge.is_some_and(|(_, enlarging)| enlarging.way == Way::Project);
    let lattice = if projects { fine } else { Fine { shift: 0.0, ..fine } };
    let guide = lattice.image(image, |place| interpolated(image, noise, place));
    let levels = lattice.image(image, |place| {
        let ([x, y], _) = nearest_pixel(image, place);
        noise.at(x, y)
    });
    let is_old = |new: usize| new % fine.factor == lattice.shift as usize;
    let is_known: Vec<bool> =
        (0..guide.values.len()).map(|pixel| is_old(pixel % guide.width) && is_old(pixel / guide.width)).collect();
    let filled = fill_between(&guide, &levels, &is_known, &Picture::new(image, noise), request, context)?;
    let back = fine.shift - lattice.shift;
    Ok(DepthImage::from_fn(filled.width, filled.height, |x, y| {
        interpolated(&filled, &levels, [x, y].map(|k| k as f32 - back))
    }))
}

/// Algorithm 1 with a single round, on the pixels of `guide` that are not known.
pub fn fill_between(
    guide: &DepthImage,
    noise: &DepthImage,
    is_known: &[bool],
    examples: &Picture,
    request: &Request,
    context: &Context,
) -> Result<DepthImage, Error> {
    let left = noise.with(noise.values.iter().map(|level| NOISE_LEFT * level).collect());
    let known = (is_known, 1.0 / request.enlarge.map_or(1, |(factor, _)| factor * factor) as f32);
    let filled = published::image::fill(
        &Picture::new(guide, &left),
        known,
        examples,
        None,
        request.published,
        &context.span(0.0, 0.5),
    )?;
    let once = published::Options { rounds: Some(1), ..request.published.clone() };
    published::image::denoise(&filled, &left, request.dictionary, &once, &context.span(0.5, 1.0))
}
