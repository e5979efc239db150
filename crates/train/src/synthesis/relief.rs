//! Procedural surface detail, which stands in for the variety a few scans lack.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::field::{Field, log_uniform};
use super::pose::direction;
use super::{Shape, Vector};

/// Displaces along the normals by one or two patterns, 3 to 12 times `edge` wide.
pub fn emboss(shape: &mut Shape, edge: f64, rng: &mut ChaCha8Rng) {
    // Raw normals cross over at wrinkles, and would fold the surface there.
    let normals = shape.smooth_normals();
    for _ in 0..if rng.random_bool(0.25) { 2 } else { 1 } {
        let width = edge * log_uniform(3.0, 12.0, rng);
        let height = (width * log_uniform(0.03, 0.2, rng)).min(1.5 * edge) * if rng.random() { 1.0 } else { -1.0 };
        let [near, far, cover] = [1.0, 2.5, 3.5].map(|times| Field::new(times * width, rng));
        let (pattern, across) = (rng.random_range(0..8), direction(rng) / width);
        let (covered, softness) = (rng.random_range(-0.2..1.8), rng.random_range(0.05..0.3));
        for (position, normal) in shape.positions.iter_mut().zip(&normals) {
            let p = *position;
            let mask = (covered + 0.6 * cover.at(p)).clamp(0.0, 1.0);
            let strands = || std::f64::consts::PI * across.dot(&p) + 1.2 * far.at(p);
            let value = match pattern {
                // Bumps.
                0 => 0.5 * near.at(p) + 0.5 * far.at(p),
                // Ridges and folds.
                1 => 2.5 * (far.at(p).hypot(softness) - 0.8),
                // Engraved lines.
                2 => 1.2 * (-(far.at(p) / (0.25 + softness)).powi(2)).exp(),
                // Raised plateaus.
                3 => (far.at(p) / (0.15 + softness)).tanh(),
                // Curls of hair.
                4 => 2.0 * (strands().sin().hypot(softness) - 0.6),
                // Ripples.
                5 => 0.7 * (1.6 * strands()).sin(),
                // Scales.
                6 => {
                    let (first, second) = near.cell_distances(p / 1.5);
                    1.5 * (4.0 * (second - first)).tanh() - 1.0
                }
                // Warts and pits.
                _ => 2.5 * (-(near.cell_distances(p / 1.5).0 / 0.4).powi(2)).exp(),
            };
            *position += normal * (height * value * mask * mask * (3.0 - 2.0 * mask));
        }
    }
}

/// Cuts or raises winding lines two to four edges wide on a shape with unit edges, as lettering does.
pub fn engrave(shape: &mut Shape, rng: &mut ChaCha8Rng) {
    let (normals, strokes) = (shape.smooth_normals(), Field::new(log_uniform(7.0, 20.0, rng), rng));
    let (half_width, is_round) = (rng.random_range(1.0..2.0), rng.random_bool(0.6));
    let depth = half_width * log_uniform(0.15, 0.7, rng) * if rng.random_bool(0.75) { -1.0 } else { 1.0 };
    for (position, normal) in shape.positions.iter_mut().zip(&normals) {
        let value = strokes.at(*position);
        let slope = Vector::from_fn(|axis, _| (strokes.at(*position + Vector::ith(axis, 0.01)) - value) / 0.01);
        let inside = (1.0 - value.abs() / (slope.cross(normal).norm() * half_width).max(1e-9)).max(0.0);
        *position += normal * depth * if is_round { inside * inside * (3.0 - 2.0 * inside) } else { inside };
    }
}

#[cfg(test)]
mod tests {
    use super::super::{polyhedra::sphere, test_rng};
    use super::*;

    #[test]
    fn relief_on_a_sphere_does_not_fold() {
        for seed in 0..16 {
            let mut shape = sphere(4);
            emboss(&mut shape, 0.03, &mut test_rng(seed));
            assert!(shape.positions.iter().any(|p| (p.norm() - 1.0).abs() > 1e-3));
            assert!(shape.triangles.iter().all(|&t| shape.area_normal(t).dot(&shape.corners(t)[0]) > 0.0));
        }
    }
}
