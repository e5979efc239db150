//! Restores a depth image with dictionaries trained for the task.
//!
//! Each pass cuts patches from a sheet of latents, codes them, and adds what they decode to onto a
//! sheet of the same or the next scale. The last latents say how to correct each pixel, and where
//! edges cross it.

mod dictionary;
mod features;
mod latent_grid;
pub mod upsampling;

use rayon::prelude::*;
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Error};
use scanmend_sparse::{Codes, Matrix};

pub use dictionary::{ANSWERS, Dictionary, ROUTES, Route};
pub use latent_grid::{CELL, LatentGrid, NOTES, SCALES, Window};

/// The two corrections that the last pass gives for each pixel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// Takes the noise away.
    Denoised,
    /// Undoes as well the ringing and blur of an image that was made smaller.
    ForEnlarging,
}

/// An image's sheets, as the passes leave them.
pub struct Latents<'a> {
    /// One for each scale, then [`ANSWERS`].
    pub sheets: Vec<LatentGrid>,
    smooth: DepthImage,
    noise: &'a DepthImage,
}

impl<'a> Latents<'a> {
    /// Before the first pass.
    pub fn new(image: &DepthImage, noise: &'a DepthImage) -> Self {
        let (first, smooth) = features::describe(image, noise);
        let blank = (1..SCALES).chain([0]).map(|scale| LatentGrid::covering(image, scale));
        Self { sheets: [first].into_iter().chain(blank).collect(), smooth, noise }
    }

    /// After the last.
    pub fn taken(
        image: &DepthImage,
        noise: &'a DepthImage,
        dictionary: &Dictionary,
        context: &Context,
    ) -> Result<Self, Error> {
        let mut latents = Self::new(image, noise);
        for (pass, (route, coder)) in ROUTES.iter().zip(&dictionary.passes).enumerate() {
            context.report(pass as f64 / ROUTES.len() as f64)?;
            let (sheet, window) = (&latents.sheets[route.from.0], route.from.1);
            let batches = window.batches(sheet);
            let buffers = || (Matrix::zeros(0, coder.analysis.rows()), Codes::new(coder));
            let decode = |(patches, codes): &mut (Matrix, Codes), batch: &std::ops::Range<usize>| {
                window.cut(sheet, batch.clone(), patches);
                codes.run(patches);
                codes.decoded.clone()
            };
            let decoded: Vec<Matrix> = batches.par_iter().map_init(buffers, decode).collect();
            for (batch, decoded) in batches.into_iter().zip(decoded) {
                route.to.1.merge(&mut latents.sheets[route.to.0], batch, &decoded);
            }
        }
        Ok(latents)
    }

    /// Where a pixel's two corrections stand among the values of [`ANSWERS`]. The second adds to the first.
    pub fn corrections_of(&self, x: usize, y: usize) -> usize {
        self.sheets[ANSWERS].cell(x, y) * NOTES + 2 * LatentGrid::place(x, y)
    }

    /// Holes stay holes.
    pub fn answer(&self, answer: Answer) -> DepthImage {
        let corrections = self.sheets[ANSWERS].latents.values();
        DepthImage::from_fn(self.smooth.width, self.smooth.height, |x, y| {
            let first = self.corrections_of(x, y);
            let further = if answer == Answer::ForEnlarging { corrections[first + 1] } else { 0.0 };
            self.smooth.at(x, y) + self.noise.at(x, y) * (corrections[first] + further)
        })
    }
}
