//! A camera that matches blocks of pixels gives terraces, and under them bumps as wide as its blocks.
//! Among every few pixels those bumps are plain noise.

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::depth::discontinuities::{bilinear, nearest_pixel};
use scanmend_geometry::{Context, Error};

use super::outliers::relaxed;
use super::trained::{Answer, Dictionary, Latents};

/// An image has terraces if this share of its pixels equal the next.
const LEVEL_SHARE: f64 = 0.4;
const STRIDE: usize = 4;
/// The bumps' size, and the most that is taken away, in units of the image's noise.
const BUMP_SIZE: f32 = 0.7;
const FARTHEST: f32 = 1.5;
const RELAXING_ROUNDS: usize = 2;

/// Takes them out of `denoised`, if `given` has terraces.
pub fn without_quantisation_bumps(
    given: &DepthImage,
    denoised: DepthImage,
    noise: &DepthImage,
    dictionary: &Dictionary,
    context: &Context,
) -> Result<DepthImage, Error> {
    let level = given.values.windows(2).filter(|pair| pair[0] == pair[1]).count();
    if level as f64 <= LEVEL_SHARE * given.values.iter().filter(|depth| !depth.is_nan()).count() as f64 {
        return Ok(denoised);
    }
    let smooth = (0..RELAXING_ROUNDS).fold(denoised.clone(), |image, _| relaxed(&image, noise, |_| 1.0));
    let (width, height) = (given.width.div_ceil(STRIDE), given.height.div_ceil(STRIDE));
    let coarse = DepthImage::from_fn(width, height, |x, y| smooth.at(STRIDE * x, STRIDE * y));
    let sizes = DepthImage::from_fn(width, height, |x, y| BUMP_SIZE * noise.at(STRIDE * x, STRIDE * y));
    let even = Latents::taken(&coarse, &sizes, dictionary, context)?.answer(Answer::Denoised);
    Ok(DepthImage::from_fn(given.width, given.height, |x, y| {
        let ([column, row], offset) = nearest_pixel(&coarse, [x, y].map(|k| k as f32 / STRIDE as f32));
        let changes = bilinear(offset)
            .map(|(way, weight)| weight * (even.near(column, row, way) - coarse.near(column, row, way)));
        let change =
            smooth.at(x, y) - denoised.at(x, y) + changes.iter().filter(|change| !change.is_nan()).sum::<f32>();
        let reach = FARTHEST * noise.at(x, y);
        denoised.at(x, y) + change.max(-reach).min(reach)
    }))
}
