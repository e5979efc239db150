//! Guesses which way is up in a file that does not say.

use scanmend_geometry::Point;

use crate::samples::{Sample, mean_normal};

/// Normals that agree this well are those of one view of a scanner, and not of an object that is open below.
const ONE_VIEW: f64 = 0.5;
/// The ground lies within this share of a scan's height.
const GROUND_THICKNESS: f64 = 0.03;
/// The cosine within which a face is level.
const LEVEL: f64 = 0.95;
/// A scan that begins at a height of zero counts as having this share of ground.
const ON_ZERO: f64 = 0.05;
/// How much more z must look like up than y does.
const MARGIN: f64 = 0.02;

/// The axis along which the scan has a ground or a base, or is open below. Without either it is y.
pub fn guess_up(samples: &[Sample]) -> Point {
    let facing = mean_normal(samples);
    // A depth camera looks along z, and its y points down.
    if facing.z < -ONE_VIEW {
        return -Point::y();
    }
    let opening = |axis: usize| if facing.norm() < ONE_VIEW || axis == 1 { facing[axis].max(0.0) } else { 0.0 };
    let [y, z] = [1, 2].map(|axis| footing(samples, axis) + opening(axis));
    if z > y + MARGIN { Point::z() } else { Point::y() }
}

/// The largest share of the samples that are level at one height in the lower half, and more if it stands on zero.
fn footing(samples: &[Sample], axis: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable_by(|a, b| a.point[axis].total_cmp(&b.point[axis]));
    // Strays are no part of its height.
    let sorted = &sorted[sorted.len() / 200..sorted.len() - sorted.len() / 200];
    let Some([low, high]) = sorted.first().zip(sorted.last()).map(|(a, b)| [a.point[axis], b.point[axis]]) else {
        return 0.0;
    };
    let is_level = |sample: &&Sample| sample.normal[axis].abs() >= LEVEL * sample.normal.norm();
    let lower = sorted.iter().filter(is_level).map(|sample| sample.point[axis]);
    let heights: Vec<f64> = lower.filter(|&height| height <= low.midpoint(high)).collect();
    let thickness = GROUND_THICKNESS * (high - low);
    let together = |first: usize| heights[first..].partition_point(|height| height - heights[first] <= thickness);
    let ground = (0..heights.len()).map(together).max().unwrap_or(0) as f64 / sorted.len() as f64;
    ground + if low.abs() <= thickness { ON_ZERO } else { 0.0 }
}
