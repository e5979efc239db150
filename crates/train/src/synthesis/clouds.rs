//! Point clouds sampled from clean meshes, with a scanner's patterns and noise.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::field::{Field, log_uniform};
use super::pose::{self, direction};
use super::shape::unit;
use super::{DataPool, Shape, Vector};

pub struct Cloud {
    pub points: Vec<Vector>,
    /// How far the noise moved each point along the true normal.
    pub heights: Vec<f64>,
    pub truth: Shape,
}

impl DataPool {
    /// About `count` points.
    pub fn cloud(&self, count: usize, rng: &mut ChaCha8Rng) -> Cloud {
        if rng.random_bool(0.22) {
            // A mesh's own vertices stand for grids and thinned clouds, with every kind of noise.
            let example = self.example(count, rng);
            if 3 * example.clean.len() > count {
                let truth = Shape { positions: example.clean, triangles: example.triangles };
                let moves = example.noisy.iter().zip(&truth.positions).map(|(noisy, clean)| noisy - clean);
                let heights = moves.zip(truth.vertex_normals()).map(|(by, normal)| by.dot(&normal)).collect();
                return Cloud { points: example.noisy, heights, truth };
            }
        }
        let points_per_vertex =
            log_uniform(0.35, 6.0, rng).max(log_uniform(0.2, 25.0, rng) * f64::from(rng.random_bool(0.4)));
        let (mut truth, origin) = self.piece((count as f64 / points_per_vertex) as usize, rng);
        pose::deform(&mut truth, origin, rng);
        let motion = pose::rotation(rng) / (truth.area() / count as f64).sqrt();
        truth.transform(|p| motion * p);
        let samples = scatter(&truth, count, rng);
        let level = match rng.random_range(0..100) {
            0..7 => 0.0,
            7..22 => log_uniform(0.03, 0.15, rng),
            22..90 => log_uniform(0.15, 1.2, rng),
            _ => log_uniform(1.2, 2.8, rng),
        };
        let (kind, view) = (rng.random_range(0..10), direction(rng));
        let unevenness = if rng.random_bool(0.2) { rng.random_range(0.2..0.6) } else { 0.0 };
        let (field, heavy_tails) = (Field::new(rng.random_range(15.0..50.0), rng), rng.random_bool(0.12));
        let corrupt = |&(point, normal): &(Vector, Vector)| {
            let draw = Vector::from_fn(|_, _| rng.sample(StandardNormal));
            let tail = if heavy_tails && rng.random_bool(0.08) { 3.0 } else { 1.0 };
            let by = match kind {
                0..7 => draw,
                7 => normal * draw.x,
                _ => view * draw.x + draw * 0.15,
            } * (level * tail * (unevenness * field.at(point)).exp());
            (point + by, by.dot(&normal))
        };
        let (points, heights) = samples.iter().map(corrupt).unzip();
        Cloud { points, heights, truth }
    }
}

/// Random places with their normals: even, or of a density that drifts, steps or lies in scan lines.
fn scatter(shape: &Shape, count: usize, rng: &mut ChaCha8Rng) -> Vec<(Vector, Vector)> {
    let faces = WeightedIndex::new(shape.triangles.iter().map(|&face| shape.area_normal(face).norm()));
    let faces = faces.expect("a stock mesh has area");
    let (pattern, field) = (rng.random_range(0..20), Field::new(rng.random_range(15.0..40.0), rng));
    let (across, contrast) = (direction(rng) / rng.random_range(1.5..3.5), log_uniform(0.08, 0.5, rng));
    let chance = |point: Vector| match pattern {
        0..14 => 1.0,
        14..16 => (0.8 * field.at(point) - 1.2).exp(),
        16..18 => {
            if field.at(point) > 0.0 {
                1.0
            } else {
                contrast
            }
        }
        _ => {
            if across.dot(&point).rem_euclid(1.0) < 0.15 {
                1.0
            } else {
                0.003
            }
        }
    };
    let mut samples = Vec::new();
    while samples.len() < count {
        let face = shape.triangles[rng.sample(&faces)];
        let ([a, b, c], root) = (shape.corners(face), rng.random::<f64>().sqrt());
        let point = a.lerp(&b.lerp(&c, rng.random()), root);
        if rng.random::<f64>() < chance(point) {
            samples.push((point, unit(shape.area_normal(face))));
        }
    }
    samples
}
