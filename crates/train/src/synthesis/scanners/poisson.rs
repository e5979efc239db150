//! Meshes a noisy cloud by screened Poisson reconstruction (Kazhdan and Hoppe 2013), on a band of a unit grid.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::volume::Band;
use crate::synthesis::field::{Lumps, log_uniform};
use crate::synthesis::pose::direction;
use crate::synthesis::shape::unit;
use crate::synthesis::{Shape, Vector};

/// The band is thin, so conjugate gradients need few.
const ITERATIONS: usize = 24;

/// A point with its normal, which is as long as the area that the point stands for.
type Sample = (Vector, Vector);

/// `object` is in voxels. `roughness` scales the noise, and is about 1.
pub fn reconstruct(object: &Shape, roughness: f64, rng: &mut ChaCha8Rng) -> Option<Shape> {
    let band = Band::around(object, 3)?;
    // Midway, these pass waves of three to ten cells as MeshLab's defaults do.
    let (screening, blur) = (log_uniform(1.8, 7.0, rng) as f32, rng.random_range(-0.08..0.28_f32).max(0.0));
    let mut indicator = solve(&band, &cloud(object, roughness, rng), screening, rng.random_range(0.05..0.35));
    band.blur(&mut indicator, blur);
    Some(band.contour(&indicator, rng.random()))
}

/// With photogrammetry's lumps and grain, both of which may be far stronger where the object has no texture.
fn cloud(object: &Shape, roughness: f64, rng: &mut ChaCha8Rng) -> Vec<Sample> {
    let width = log_uniform(2.2, 10.0, rng);
    let (lumps, height) =
        (Lumps::new(width, rng.random_range(-0.9..0.2), rng), roughness * log_uniform(0.08, 0.5, rng));
    let (grain, wobble) = (roughness * log_uniform(0.04, 0.4, rng), rng.random_range(-0.2..0.3_f64).max(0.0));
    let (texture, contrast) = (Lumps::new(20.0, 0.0, rng), rng.random_range(-1.5..0.6_f64).max(0.0));
    // Normals that are estimated from the cloud lean with its lumps.
    let (are_estimated, spacing, mut samples) = (rng.random_bool(0.35), rng.random_range(0.6..1.1), Vec::new());
    object.for_each_sample(spacing, |place, normal, area| {
        let place = place + normal.cross(&direction(rng)) * 0.25 * spacing;
        let gain = if contrast > 0.0 { (contrast * texture.at(place)).exp().min(2.5) } else { 1.0 };
        let lump = lumps.at(place);
        let mut facing = normal + direction(rng) * wobble;
        if are_estimated {
            let along = unit(normal.cross(&direction(rng)));
            facing -= along * (2.0 * gain * height * (lumps.at(place + along * 0.5) - lump) / 0.5);
        }
        let lift = gain * (height * lump + grain * rng.sample::<f64, _>(StandardNormal));
        samples.push((place + normal * lift.clamp(-1.8, 1.8), unit(facing) * area));
    });
    samples
}

/// The function whose gradient best fits the samples' normals, blurred by `spread`, and that is near 0 at them.
fn solve(band: &Band, samples: &[Sample], screening: f32, spread: f32) -> Vec<f32> {
    let placed: Vec<_> =
        samples.iter().filter_map(|(place, normal)| Some((band.corners(*place)?, normal.cast::<f32>()))).collect();
    let (mut residual, mut edges) = (vec![0.0; band.len()], Vec::new());
    for axis in 0..3 {
        let mut field = vec![0.0; band.len()];
        for (corners, normal) in &placed {
            corners.iter().for_each(|&(node, share)| field[node as usize] += share * normal[axis]);
        }
        band.blur(&mut field, spread);
        for [low, high] in band.edges(axis) {
            residual[low] -= 0.5 * (field[low] + field[high]);
            residual[high] += 0.5 * (field[low] + field[high]);
            edges.push([low as u32, high as u32]);
        }
    }
    let apply = |values: &[f32]| {
        let mut out = vec![0.0; values.len()];
        for [low, high] in edges.iter().map(|ends| ends.map(|node| node as usize)) {
            out[low] -= values[high] - values[low];
            out[high] += values[high] - values[low];
        }
        for (corners, normal) in &placed {
            let pull = screening
                * normal.norm()
                * corners.iter().map(|&(node, share)| share * values[node as usize]).sum::<f32>();
            corners.iter().for_each(|&(node, share)| out[node as usize] += share * pull);
        }
        out
    };
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>().max(1e-30);
    let (mut solution, mut way, mut square) = (vec![0.0; band.len()], residual.clone(), dot(&residual, &residual));
    for _ in 0..ITERATIONS {
        let effect = apply(&way);
        let step = (square / dot(&way, &effect)) as f32;
        solution.iter_mut().zip(&way).for_each(|(value, way)| *value += step * way);
        residual.iter_mut().zip(&effect).for_each(|(value, effect)| *value -= step * effect);
        let before = std::mem::replace(&mut square, dot(&residual, &residual));
        way.iter_mut().zip(&residual).for_each(|(way, value)| *way = value + (square / before) as f32 * *way);
    }
    solution
}
