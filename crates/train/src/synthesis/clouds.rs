//! Point clouds sampled from clean meshes, with a scanner's patterns and noise.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::clutter::clutter;
use super::field::{Field, log_uniform};
use super::polyhedra::{cube, sphere};
use super::pose::{self, direction};
use super::shape::unit;
use super::{DataPool, Shape, Vector};

pub struct Cloud {
    /// Those on the surface, and then the clutter, which is on none.
    pub points: Vec<Vector>,
    /// For each point on the surface, its place before the noise, and the normal there.
    pub clean: Vec<(Vector, Vector)>,
    pub truth: Shape,
}

/// Of the noise, beside the spacing.
#[derive(Clone, Copy, PartialEq)]
pub enum Thickness {
    Thin,
    Thick,
}

impl DataPool {
    /// About `count` points.
    pub fn cloud(&self, count: usize, thickness: Thickness, rng: &mut ChaCha8Rng) -> Cloud {
        if thickness == Thickness::Thin && rng.random_bool(0.18) {
            // A mesh's own vertices stand for grids and thinned clouds, with every kind of noise.
            let example = self.example(count, rng);
            if 3 * example.clean.len() > count {
                let truth = Shape { positions: example.clean, triangles: example.triangles };
                let clean = truth.positions.iter().copied().zip(truth.vertex_normals()).collect();
                return Cloud { points: example.noisy, clean, truth };
            }
        }
        let has_clutter = thickness == Thickness::Thin && rng.random_bool(0.14);
        let level = match rng.random_range(0..100) {
            _ if thickness == Thickness::Thick => log_uniform(0.9, 3.4, rng),
            0..8 => 0.0,
            _ if has_clutter => log_uniform(0.03, 0.5, rng),
            8..20 => log_uniform(0.03, 0.15, rng),
            _ => log_uniform(0.2, 1.3, rng),
        };
        let on_surface = if has_clutter { rng.random_range(count / 4..count * 4 / 5) } else { count };
        let truth = self.subject(on_surface, level, rng);
        let clean = scatter(&truth, on_surface, rng);
        let clutter = clutter(&clean, count - on_surface, rng);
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
            point + by
        };
        Cloud { points: clean.iter().chain(&clutter).map(corrupt).collect(), clean, truth }
    }

    /// With an area of about `count`, so that so many points have a spacing of 1. `level` is the noise that it will get.
    fn subject(&self, count: usize, level: f64, rng: &mut ChaCha8Rng) -> Shape {
        let kind = rng.random_range(0..100);
        if kind < 8 {
            return struts(count as f64, level.max(0.5), rng);
        }
        let is_wall = kind < 18;
        let area = if is_wall { count / 2 } else { count } as f64;
        let points_per_vertex =
            log_uniform(0.35, 6.0, rng).max(log_uniform(0.2, 25.0, rng) * f64::from(rng.random_bool(0.4)));
        let (mut shape, origin) = self.piece((area / points_per_vertex) as usize, rng);
        pose::deform(&mut shape, origin, rng);
        let motion = pose::rotation(rng) / (shape.area() / area).sqrt();
        shape.transform(|p| motion * p);
        if is_wall {
            let gap = level.max(0.25) * log_uniform(1.8, 7.0, rng);
            let back = shape.positions.iter().zip(shape.smooth_normals()).map(|(p, normal)| p - normal * gap);
            let back = Shape { positions: back.collect(), triangles: shape.triangles.clone() };
            append(&mut shape, back);
        }
        shape
    }
}

fn append(shape: &mut Shape, part: Shape) {
    let first = shape.positions.len() as u32;
    shape.positions.extend(part.positions);
    shape.triangles.extend(part.triangles.iter().map(|face| face.map(|vertex| first + vertex)));
}

/// Bars, limbs and slats with about this `area` in all, each a few times `thinnest` thick.
fn struts(area: f64, thinnest: f64, rng: &mut ChaCha8Rng) -> Shape {
    let (mut all, count) = (Shape::default(), rng.random_range(1..=3));
    for _ in 0..count {
        let (mut strut, girth) = if rng.random() { (cube(), 8.0) } else { (sphere(3), 5.0) };
        let (half, thin) = (strut.bounds().1.x, thinnest * log_uniform(0.7, 3.5, rng));
        let wide = thin * log_uniform(0.6, 4.0, rng).max(1.0);
        let long = (area / f64::from(count) / (girth * (thin + wide))).max(wide);
        let (turn, shift) = (pose::rotation(rng), direction(rng) * (wide + 0.3 * long));
        strut.transform(|p| turn * p.component_mul(&Vector::new(thin, wide, long)) / half + shift);
        append(&mut all, strut);
    }
    all
}

/// Random places with their normals: even, or of a density that drifts, steps or lies in scan lines.
fn scatter(shape: &Shape, count: usize, rng: &mut ChaCha8Rng) -> Vec<(Vector, Vector)> {
    let faces = WeightedIndex::new(shape.triangles.iter().map(|&face| shape.area_normal(face).norm()));
    let faces = faces.expect("a stock mesh has area");
    let (pattern, field) = (rng.random_range(0..20), Field::new(rng.random_range(15.0..40.0), rng));
    let (across, contrast) = (direction(rng) / rng.random_range(1.5..3.5), log_uniform(0.08, 0.5, rng));
    let band = log_uniform(0.04, 0.2, rng);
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
            if across.dot(&point).rem_euclid(1.0) < band {
                1.0
            } else {
                0.02 * band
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
