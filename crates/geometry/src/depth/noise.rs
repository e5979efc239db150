//! How large a depth image's noise is. With most cameras that depends on the depth.

use std::ops::Range;

use super::DepthImage;
use crate::median;

/// The median size of a normal variable is this much less than its RMS size.
pub const RMS_PER_MEDIAN: f32 = 1.4826;
/// The RMS error that goes with depths rounded to a step: a little more than the rounding's own.
pub const NOISE_PER_STEP: f32 = 0.4;
const MOST_SAMPLES: usize = 60_000;
const SAMPLES_PER_BAND: usize = 2000;
const MOST_BANDS: usize = 16;
/// Noise that neighbours share shows only at twice the spacing, but so does more of the shape.
const WIDE_SHARE: f32 = 0.75;
/// With fewer distinct depths than this, a step must be small beside the depth to count as rounding.
const MANY_LEVELS: usize = 24;
const SMALL_STEP: f32 = 0.03;
/// No image counts as cleaner than this share of its range, so that a depth can be divided by its noise.
const LEAST_SHARE: f32 = 1e-6;

/// The RMS size of a normal variable over the size that a quarter of its values stay below.
const RMS_PER_QUARTILE: f32 = 3.138;
/// In pixels; each is half of the next but one.
const WAVE_REACHES: [usize; 9] = [2, 3, 4, 6, 8, 12, 16, 24, 32];
const WAVE_SAMPLES: usize = 5000;
const LEAST_WAVE_SAMPLES: usize = 1000;
/// Beside the fine noise. The passes see through lower waves, and higher ones are relief.
const WAVE_SIZES: Range<f32> = 1.5..16.0;
/// A size has levelled off if it changes by a factor within this range.
const LEVEL: Range<f32> = 0.85..1.25;

/// A size for each depth: straight between its knots, and level beyond them.
struct Curve(Vec<[f32; 2]>);

impl Curve {
    /// Each sample starts with its depth.
    fn by_bands<const N: usize>(mut samples: Vec<[f32; N]>, size: impl Fn(&[[f32; N]]) -> f32) -> Self {
        samples.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        let bands = (samples.len() / SAMPLES_PER_BAND).clamp(1, MOST_BANDS);
        let bands = samples.chunks(samples.len().div_ceil(bands).max(1));
        Self(bands.map(|band| [band[band.len() / 2][0], size(band)]).collect())
    }

    fn at(&self, depth: f32) -> f32 {
        let next = self.0.partition_point(|knot| knot[0] < depth);
        match (self.0.get(next.wrapping_sub(1)), self.0.get(next)) {
            (Some(&[from, low]), Some(&[to, high])) => low + (high - low) * ((depth - from) / (to - from)),
            (Some(knot), None) | (None, Some(knot)) => knot[1],
            (None, None) => 0.0,
        }
    }
}

/// The RMS size of the noise at each pixel, above 0 even in holes.
pub fn levels(image: &DepthImage) -> DepthImage {
    let steps = steps(image);
    levels_with_steps(image, |depth| steps.at(depth))
}

/// The same, if depths are known to be rounded to `step`.
pub fn levels_with_steps(image: &DepthImage, step: impl Fn(f32) -> f32 + Sync) -> DepthImage {
    let typical = typical_depths(image);
    let (grain, [low, high]) = (grain(image, &typical), image.range());
    let least = (LEAST_SHARE * (high - low).max(0.1 * high.abs())).clamp(1e-30, 1e30);
    DepthImage::from_fn(image.width, image.height, |x, y| {
        let depth = typical.at(x, y);
        grain.at(depth).max(NOISE_PER_STEP * step(depth)).max(least)
    })
}

/// The RMS size at each pixel of what is noise among pixels that are `reach` apart, and at least `least`.
pub fn levels_at(image: &DepthImage, reach: usize, least: &DepthImage) -> DepthImage {
    let typical = typical_depths(image);
    let samples = sampled(image, MOST_SAMPLES).map(|(x, y)| [typical.at(x, y), response(image, x, y, reach)]);
    let curve = Curve::by_bands(samples.filter(|sample| sample[1].is_finite()).collect(), |band| {
        size_between_edges(band.iter().map(|sample| sample[1]).collect())
    });
    DepthImage::from_fn(image.width, image.height, |x, y| curve.at(typical.at(x, y)).max(least.at(x, y)))
}

/// If the noise comes in waves, the distance in pixels from which two pixels no longer share it. `fine` are the
/// image's [`levels`].
///
/// Seen among ever fewer pixels, a shape or a terrain grows ever rougher, and a pattern comes and goes. Only noise
/// levels off.
pub fn wave_width(image: &DepthImage, fine: &DepthImage) -> Option<usize> {
    let pixels: Vec<(usize, usize)> = sampled(image, WAVE_SAMPLES).collect();
    let size = |reach: usize| {
        let responses = pixels.iter().map(|&(x, y)| response(image, x, y, reach) / fine.at(x, y));
        let responses: Vec<f32> = responses.filter(|response| response.is_finite()).collect();
        if responses.len() < LEAST_WAVE_SAMPLES { f32::NAN } else { size_between_edges(responses) }
    };
    let levels_off = |&[own, wider, widest]: &[f32; 3]| {
        WAVE_SIZES.contains(&own) && [wider, widest].iter().all(|size| LEVEL.contains(&(size / own)))
    };
    WAVE_REACHES.map(size).array_windows().position(levels_off).map(|found| WAVE_REACHES[found])
}

/// Second differences taken both ways (Immerkær 1996), which are blind to slopes, bends and stripes.
fn response(image: &DepthImage, x: usize, y: usize, reach: usize) -> f32 {
    let reach = reach as isize;
    let bend = |dy| {
        let middle = image.near(x, y, [0, dy]);
        (image.near(x, y, [-reach, dy]) - middle) + (image.near(x, y, [reach, dy]) - middle)
    };
    (bend(-reach) - 2.0 * bend(0) + bend(reach)).abs() / 6.0
}

/// The RMS size of some responses, of which half may span an edge. There must be one.
fn size_between_edges(mut responses: Vec<f32>) -> f32 {
    responses.sort_unstable_by(f32::total_cmp);
    let trimmed = |size: f32| responses[responses.partition_point(|&response| response < 3.0 * size) / 2];
    (0..4).fold(responses[responses.len() / 4] * RMS_PER_QUARTILE, |size, _| RMS_PER_MEDIAN * trimmed(size))
}

/// Medians of three along the rows and then the columns: depths that hardly depend on a pixel's own noise.
fn typical_depths(image: &DepthImage) -> DepthImage {
    let along = |image: &DepthImage, [dx, dy]: [isize; 2]| {
        DepthImage::from_fn(image.width, image.height, |x, y| {
            let (before, own, after) = (image.near(x, y, [-dx, -dy]), image.at(x, y), image.near(x, y, [dx, dy]));
            if (before + own + after).is_nan() { own } else { own.max(before.min(after)).min(before.max(after)) }
        })
    };
    along(&along(image, [1, 0]), [0, 1])
}

/// Some of the pixels, evenly spread.
fn sampled(image: &DepthImage, most: usize) -> impl Iterator<Item = (usize, usize)> {
    let known = image.values.iter().enumerate().filter(|(_, depth)| !depth.is_nan());
    let stride = (known.clone().count() / most) | 1;
    known.step_by(stride).map(|(pixel, _)| (pixel % image.width, pixel / image.width))
}

/// The noise that shows between neighbours.
fn grain(image: &DepthImage, typical: &DepthImage) -> Curve {
    let samples = sampled(image, MOST_SAMPLES)
        .map(|(x, y)| [typical.at(x, y), response(image, x, y, 1), response(image, x, y, 2)])
        .filter(|[_, near, wide]| near.is_finite() || wide.is_finite());
    Curve::by_bands(samples.collect(), |band| {
        // The NaN of a reach without samples is passed over.
        let size = |k: usize| median(band.iter().map(|sample| sample[k]).filter(|size| size.is_finite()).collect());
        RMS_PER_MEDIAN * size(1).max(WIDE_SHARE * size(2))
    })
}

/// The gaps between the depths that occur. Terraces have no grain, but they are noise.
fn steps(image: &DepthImage) -> Curve {
    let mut depths: Vec<f32> = sampled(image, MOST_SAMPLES).map(|(x, y)| image.at(x, y)).collect();
    depths.sort_unstable_by(f32::total_cmp);
    depths.dedup();
    let gaps: Vec<[f32; 2]> = depths.windows(2).map(|pair| [pair[0], pair[1] - pair[0]]).collect();
    let bands = (gaps.len() / 12).clamp(1, 2 * MOST_BANDS);
    let knot = |band: &[[f32; 2]]| {
        let mut sizes: Vec<f32> = band.iter().map(|gap| gap[1]).collect();
        sizes.sort_unstable_by(f32::total_cmp);
        let (depth, step) = (band[band.len() / 2][0], sizes[sizes.len() / 4]);
        let is_regular = sizes.len() >= 3 && sizes[sizes.len() / 2] < 1.5 * step;
        let is_rounding = is_regular && (depths.len() >= MANY_LEVELS || step < SMALL_STEP * depth.abs());
        [depth, if is_rounding { step } else { 0.0 }]
    };
    Curve(gaps.chunks(gaps.len().div_ceil(bands).max(1)).map(knot).collect())
}
