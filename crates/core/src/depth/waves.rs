//! Takes off noise that is several pixels wide, as a stereo camera's is.
//!
//! Among every few pixels such waves are plain noise. So the image is dealt out into that many sparser ones, which
//! the passes denoise side by side. Every pixel is in one of them, and so edges stay where they are.

use scanmend_geometry::depth::{DepthImage, noise};
use scanmend_geometry::{Context, Error};

use super::trained::{Answer, Dictionary, Latents};

/// The pixels of hole between two of the sparser images, and the fewest that each must have along a side.
const GAP: usize = 4;
const LEAST_SIDE: usize = 8;

pub struct Calmed {
    pub image: DepthImage,
    /// The waves' RMS size at each pixel.
    pub sizes: DepthImage,
}

/// `None` if there are no waves. `fine` are the image's noise levels, and `width` is the user's, in pixels.
pub fn without_waves(
    image: &DepthImage,
    fine: &DepthImage,
    width: Option<f64>,
    dictionary: &Dictionary,
    context: &Context,
) -> Result<Option<Calmed>, Error> {
    let widest = image.width.min(image.height) / LEAST_SIDE;
    let mut strides: Vec<usize> = match width {
        // A pattern whose period is one stride shows only at another.
        Some(width) => {
            let narrower = |&stride: &usize| (stride > 2).then_some(2 * stride / 3);
            std::iter::successors(Some((width.round() as usize).min(widest)), narrower).collect()
        }
        None => noise::wave_width(image, fine).into_iter().collect(),
    };
    strides.retain(|stride| (2..=widest).contains(stride));
    let mut calmed: Option<Calmed> = None;
    for (round, &stride) in strides.iter().enumerate() {
        let [from, to] = [round, round + 1].map(|done| done as f64 / strides.len() as f64);
        let image = calmed.as_ref().map_or(image, |calmed| &calmed.image);
        let sizes = noise::levels_at(image, stride, fine);
        let image = among_every(stride, image, &sizes, dictionary, &context.span(from, to))?;
        calmed = Some(Calmed { image, sizes: calmed.map_or(sizes, |first| first.sizes) });
    }
    Ok(calmed)
}

fn among_every(
    stride: usize,
    image: &DepthImage,
    sizes: &DepthImage,
    dictionary: &Dictionary,
    context: &Context,
) -> Result<DepthImage, Error> {
    let [across, down] = [image.width, image.height].map(|side| side.div_ceil(stride) + GAP);
    let dealt = |value: &(dyn Fn(usize, usize) -> f32 + Sync)| {
        DepthImage::from_fn(stride * across, stride * down, |x, y| {
            value(x % across * stride + x / across, y % down * stride + y / down)
        })
    };
    let depths = dealt(&|x, y| image.near(x, y, [0, 0]));
    let sizes = dealt(&|x, y| sizes.at(x.min(image.width - 1), y.min(image.height - 1)));
    let denoised = Latents::taken(&depths, &sizes, dictionary, context)?.answer(Answer::Denoised);
    Ok(DepthImage::from_fn(image.width, image.height, |x, y| {
        denoised.at(x % stride * across + x / stride, y % stride * down + y / stride)
    }))
}
