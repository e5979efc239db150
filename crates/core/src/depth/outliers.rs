//! Pixels that lie on no surface: spikes, and points that hang between a foreground and its background.

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::depth::discontinuities::{JUMP_NOISES, JUMP_SLOPES, is_discontinuity};
use scanmend_geometry::median;

const AXES: [[isize; 2]; 4] = [[1, 0], [0, 1], [1, 1], [1, -1]];

/// A pixel far beyond all of its neighbours takes their median.
pub fn without_spikes(image: &DepthImage, noise: &DepthImage) -> DepthImage {
    const LEAST_NEIGHBOURS: usize = 5;
    DepthImage::from_fn(image.width, image.height, |x, y| {
        let (own, reach) = (image.at(x, y), JUMP_NOISES * noise.at(x, y));
        if own.is_nan() || (own - image.near(x, y, [1, 0])).abs() < reach {
            return own;
        }
        let around = AXES.into_iter().flat_map(|[dx, dy]| [[dx, dy], [-dx, -dy]]).map(|way| image.near(x, y, way));
        let around: Vec<f32> = around.filter(|depth| !depth.is_nan()).collect();
        let (low, high) =
            around.iter().fold((f32::MAX, f32::MIN), |(low, high), &depth| (low.min(depth), high.max(depth)));
        let is_spike = around.len() >= LEAST_NEIGHBOURS && (own - high).max(low - own) > reach + (high - low);
        if is_spike { median(around) } else { own }
    })
}

/// A pixel alone, or one of two, part way up a jump joins the nearer side, if both are more than
/// `noises` times the noise away.
pub fn without_flying_pixels(image: &DepthImage, noise: &DepthImage, noises: f32) -> DepthImage {
    DepthImage::from_fn(image.width, image.height, |x, y| {
        let (own, reach) = (image.at(x, y), noises * noise.at(x, y));
        let landing = |[dx, dy]: [isize; 2], (first, last): (isize, isize)| {
            let along = |steps: isize| image.near(x, y, [steps * dx, steps * dy]);
            let (before, after) = (along(first) - along(first - 1), along(last + 1) - along(last));
            let (least, sign) =
                (reach + JUMP_SLOPES * (before.abs() + after.abs()), (along(last) - along(first)).signum());
            let ends = [along(first) - before * first as f32, along(last) - after * last as f32];
            let hangs = (first..last).all(|step| sign * (along(step + 1) - along(step)) > least);
            hangs.then(|| ends[usize::from((ends[1] - own).abs() < (ends[0] - own).abs())])
        };
        let is_steep = |&[dx, dy]: &[isize; 2]| {
            [1, -1].iter().all(|side| (image.near(x, y, [side * dx, side * dy]) - own).abs() > reach)
        };
        let mut landings = AXES
            .into_iter()
            .filter(is_steep)
            .flat_map(|way| [(-1, 1), (-1, 2), (-2, 1)].map(|span| landing(way, span)));
        landings.find_map(|landing| landing).unwrap_or(own)
    })
}

/// The same for a band of several mixed pixels, which is steeper than any surface that a camera can see.
pub fn without_mixed_bands(image: &DepthImage, noise: &DepthImage, noises: f32) -> DepthImage {
    /// The share of its depth by which a band rises in a pixel. With a usual lens, that is 88° from facing it.
    const STEEP: f32 = 0.05;
    /// The band ends where a step is less than this share of the pixel's own, within so many pixels.
    const LEVEL_SHARE: f32 = 0.15;
    const WIDEST: isize = 6;
    DepthImage::from_fn(image.width, image.height, |x, y| {
        let (own, reach) = (image.at(x, y), noises * noise.at(x, y));
        let landing = |[dx, dy]: [isize; 2]| {
            let along = |steps: isize| image.near(x, y, [steps * dx, steps * dy]);
            let rise = Some((along(1) - along(-1)) / 2.0).filter(|rise| rise.abs() > reach.max(STEEP * own.abs()))?;
            let share = |from: isize, way: isize| (along(from + way) - along(from)) * way as f32 / rise;
            let end = |way: isize| (0..=WIDEST).map(|steps| steps * way).find(|&at| share(at, way).abs() < LEVEL_SHARE);
            let (first, last) = (end(-1)?, end(1)?);
            let rises = last - first <= WIDEST && first < 0 && last > 0 && (first..last).all(|at| share(at, 1) > 0.0);
            // The pixels at the ends may be a little mixed too.
            let ends = [along(first - 1), along(last + 1)];
            rises.then(|| ends[usize::from((ends[1] - own).abs() < (ends[0] - own).abs())])
        };
        AXES.into_iter().find_map(landing).unwrap_or(own)
    })
}

/// Moves each pixel by its `share` towards the mean of those pairs of opposite neighbours that are
/// on its surface. Planes stay as they are.
pub fn relaxed(image: &DepthImage, noise: &DepthImage, share: impl Fn(usize) -> f32 + Sync) -> DepthImage {
    DepthImage::from_fn(image.width, image.height, |x, y| {
        let (own, share) = (image.at(x, y), share(y * image.width + x));
        if share == 0.0 {
            return own;
        }
        let bend = |[dx, dy]: [isize; 2]| {
            let rise =
                |way| if is_discontinuity(image, noise, x, y, way) { f32::NAN } else { image.near(x, y, way) - own };
            rise([dx, dy]) + rise([-dx, -dy])
        };
        own + share * AXES.into_iter().map(bend).filter(|bend| !bend.is_nan()).sum::<f32>() / 10.0
    })
}
