//! What a scan holds besides surfaces: foliage and wires. Lengths are in the surface's spacings.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use super::Vector;
use super::field::{Field, log_uniform};
use super::pose::{direction, rotation};

/// About `count` places, each with a direction at random, above some of the `surface`'s places and normals.
pub fn clutter(surface: &[(Vector, Vector)], count: usize, rng: &mut ChaCha8Rng) -> Vec<(Vector, Vector)> {
    let mut places = Vec::new();
    while places.len() < count {
        let (share, is_crown) = (rng.random_range(count / 3..=count).min(count - places.len()), rng.random_bool(0.6));
        let (part, radius) = if is_crown { crown(share.max(40), rng) } else { (wires(share.clamp(40, 300), rng), 2.0) };
        let (foot, up) = *surface.choose(rng).expect("a cloud has a surface");
        let (turn, middle) = (rotation(rng), foot + up * radius * log_uniform(0.9, 5.0, rng));
        places.extend(part.iter().map(|place| turn * place + middle));
    }
    places.into_iter().map(|place| (place, direction(rng))).collect()
}

/// Points strewn through an ellipsoid, evenly or in clumps, and its mean radius.
fn crown(count: usize, rng: &mut ChaCha8Rng) -> (Vec<Vector>, f64) {
    let radius = (count as f64 / 4.0).cbrt() * log_uniform(0.7, 2.0, rng);
    let axes = Vector::from_fn(|_, _| radius * log_uniform(0.75, 1.35, rng));
    let (clumps, clumpiness) = (Field::new(0.6 * radius, rng), rng.random_range(-1.0..1.2_f64).max(0.0));
    let mut places = Vec::new();
    while places.len() < count {
        let place = direction(rng).component_mul(&axes) * rng.random::<f64>().cbrt();
        if rng.random::<f64>() < (clumpiness * (clumps.at(place) - 1.0)).exp() {
            places.push(place);
        }
    }
    (places, radius)
}

/// Up to four that sag side by side.
fn wires(count: usize, rng: &mut ChaCha8Rng) -> Vec<Vector> {
    let (wires, step) = (rng.random_range(1..=4), log_uniform(0.3, 2.0, rng));
    let (gap, sag) = (step * log_uniform(2.5, 10.0, rng), direction(rng) * log_uniform(1e-4, 1e-2, rng));
    let (jitter, stagger) = (rng.random_range(-1.0..1.0_f64).max(0.0), rng.random_range(-1.0..1.0_f64).max(0.0));
    let place = |index: usize| {
        let (wire, rank) = ((index % wires) as f64, (index / wires) as f64 - (count / wires / 2) as f64);
        let along = step * (rank + stagger * wire + jitter * rng.random::<f64>());
        Vector::new(along, gap * wire, 0.0) + sag * along * along
    };
    (0..count).map(place).collect()
}
