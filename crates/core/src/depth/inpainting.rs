//! Fills holes by chords: lines through a pixel whose two ends lie on one surface.
//!
//! An edge that enters a hole goes straight on, since only the chords beside it have ends that agree.
//! A pixel takes the depth of one surface, never a mean of two.

use rayon::prelude::*;
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::depth::discontinuities::JUMP_NOISES;
use scanmend_geometry::{Context, Error};

use super::outliers::{relaxed, without_flying_pixels};

const WAYS: [[isize; 2]; 12] =
    [[1, 0], [0, 1], [1, 1], [1, -1], [2, 1], [1, 2], [2, -1], [1, -2], [3, 1], [1, 3], [3, -1], [1, -3]];
/// In steps. A larger hole is filled from its rim in layers.
const LONGEST_RAY: isize = 80;
const LAYER: u32 = 24;
/// The say of an end without a partner, beside that of a chord as long.
const LONE_SAY: f32 = 0.01;
/// In pixels: how far a slope is followed from an end without a partner.
const SLOPE_REACH: f32 = 24.0;
const RELAXING_ROUNDS: usize = 4;

/// Where a ray from a hole's pixel meets a surface.
#[derive(Clone, Copy)]
struct End {
    distance: f32,
    depth: f32,
    /// The rise for each pixel towards the hole.
    slope: f32,
    noise: f32,
}

/// `nearest` gives each pixel's steps from a known one.
pub fn inpainted(
    image: &DepthImage,
    noise: &DepthImage,
    pixels: &[usize],
    nearest: &[[u32; 2]],
    context: &Context,
) -> Result<DepthImage, Error> {
    if pixels.is_empty() {
        return Ok(image.clone());
    }
    let layer_of = |&pixel: &usize| nearest[pixel][1] / LAYER;
    // A chord from a pixel that hangs would hang too.
    let (mut filled, mut pixels) = (without_flying_pixels(image, noise, JUMP_NOISES), pixels.to_vec());
    pixels.sort_by_key(layer_of);
    let mut done = 0;
    for layer in pixels.chunk_by(|a, b| layer_of(a) == layer_of(b)) {
        context.report(done as f64 / pixels.len() as f64)?;
        let depth = |votes: &mut Vec<_>, &pixel: &usize| {
            vote(&filled, noise, pixel, votes).unwrap_or(image.values[nearest[pixel][0] as usize])
        };
        let depths: Vec<f32> = layer.par_iter().map_init(Vec::new, depth).collect();
        layer.iter().zip(depths).for_each(|(&pixel, depth)| filled.values[pixel] = depth);
        done += layer.len();
    }
    for _ in 0..RELAXING_ROUNDS {
        filled = relaxed(&filled, noise, |pixel| f32::from(image.values[pixel].is_nan()));
    }
    let landed = without_flying_pixels(&filled, noise, JUMP_NOISES).values;
    Ok(image
        .with(image.values.iter().zip(landed).map(|(&known, new)| if known.is_nan() { new } else { known }).collect()))
}

fn cast(image: &DepthImage, noise: &DepthImage, x: usize, y: usize, [dx, dy]: [isize; 2]) -> Option<End> {
    let along = |steps: isize| image.near(x, y, [steps * dx, steps * dy]);
    let (steps, length) =
        ((1..LONGEST_RAY).find(|&steps| !along(steps).is_nan())?, ((dx * dx + dy * dy) as f32).sqrt());
    // The lesser of two slopes, so that a jump behind the end does not count as one.
    let span = if length < 2.0 { 2 } else { 1 };
    let (near, far) = (along(steps) - along(steps + span), along(steps + span) - along(steps + 2 * span));
    let agree = near.signum() == far.signum();
    let slope = if agree { near.abs().min(far.abs()).copysign(near) / (span as f32 * length) } else { 0.0 };
    Some(End {
        distance: steps as f32 * length,
        depth: along(steps),
        slope,
        noise: noise.near(x, y, [steps * dx, steps * dy]),
    })
}

/// `votes` gets a depth, a weight, and how far off another depth may be and still agree.
fn vote(image: &DepthImage, noise: &DepthImage, pixel: usize, votes: &mut Vec<[f32; 3]>) -> Option<f32> {
    let (x, y) = (pixel % image.width, pixel / image.width);
    votes.clear();
    for [dx, dy] in WAYS {
        let ends = [[dx, dy], [-dx, -dy]].map(|way| cast(image, noise, x, y, way));
        for End { distance, depth, slope, noise } in ends.into_iter().flatten() {
            let rise = slope * distance.min(SLOPE_REACH);
            votes.push([depth + rise, LONE_SAY / (distance * distance), 2.0 * noise + 0.5 * rise.abs()]);
        }
        let [Some(a), Some(b)] = ends else { continue };
        let (length, rise) = (a.distance + b.distance, b.depth - a.depth);
        // Both are 0 on a plane, and the first on a parabola too.
        let (gap, bend) = (rise - (a.slope - b.slope) * length / 2.0, (a.slope + b.slope) * length / 2.0);
        let slack = a.noise.max(b.noise) * (1.0 + length / 10.0) + 0.1 * (a.slope.abs() + b.slope.abs()) * length;
        if gap.abs() < 4.0 * slack {
            let (share, misfit) = (a.distance / length, (gap.abs() + 0.3 * bend.abs()) / slack);
            let weight = 1.0 / (a.distance * b.distance * (1.0 + misfit * misfit).powi(2));
            votes.push([a.depth + share * rise + share * (1.0 - share) * bend, weight, 2.0 * slack]);
        }
    }
    votes.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let mut rest = votes.iter().map(|vote| vote[1]).sum::<f32>() / 2.0;
    let &[middle, _, reach] = votes.iter().find(|vote| {
        rest -= vote[1];
        rest <= 0.0
    })?;
    let agreeing = votes.iter().filter(|vote| (vote[0] - middle).abs() <= reach);
    let (sum, total) =
        agreeing.fold((0.0, 0.0), |(sum, total), vote| (sum + vote[1] * (vote[0] - middle), total + vote[1]));
    Some(middle + sum / total)
}
