//! How large a depth image's noise is. With most cameras that depends on the depth.

use super::DepthImage;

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

/// A size for each depth: straight between its knots, and level beyond them.
struct Curve(Vec<[f32; 2]>);

impl Curve {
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

/// The median of `values`, which it reorders; 0 if there are none.
pub fn median(values: &mut [f32]) -> f32 {
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1 }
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
fn sampled(image: &DepthImage) -> impl Iterator<Item = (usize, usize)> {
    let known = image.values.iter().enumerate().filter(|(_, depth)| !depth.is_nan());
    let stride = (known.clone().count() / MOST_SAMPLES) | 1;
    known.step_by(stride).map(|(pixel, _)| (pixel % image.width, pixel / image.width))
}

/// From second differences taken both ways (Immerkær 1996), which are blind to slopes, bends and stripes.
fn grain(image: &DepthImage, typical: &DepthImage) -> Curve {
    let response = |x, y, reach: isize| {
        let bend = |dy| {
            let middle = image.near(x, y, [0, dy]);
            (image.near(x, y, [-reach, dy]) - middle) + (image.near(x, y, [reach, dy]) - middle)
        };
        (bend(-reach) - 2.0 * bend(0) + bend(reach)).abs() / 6.0
    };
    let mut samples: Vec<[f32; 3]> = sampled(image)
        .map(|(x, y)| [typical.at(x, y), response(x, y, 1), response(x, y, 2)])
        .filter(|[_, near, wide]| near.is_finite() || wide.is_finite())
        .collect();
    samples.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let bands = (samples.len() / SAMPLES_PER_BAND).clamp(1, MOST_BANDS);
    let knot = |band: &[[f32; 3]]| {
        let size = |k: usize| median(&mut band.iter().map(|s| s[k]).filter(|s| s.is_finite()).collect::<Vec<_>>());
        [band[band.len() / 2][0], RMS_PER_MEDIAN * size(1).max(WIDE_SHARE * size(2))]
    };
    Curve(samples.chunks(samples.len().div_ceil(bands).max(1)).map(knot).collect())
}

/// The gaps between the depths that occur. Terraces have no grain, but they are noise.
fn steps(image: &DepthImage) -> Curve {
    let mut depths: Vec<f32> = sampled(image).map(|(x, y)| image.at(x, y)).collect();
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
