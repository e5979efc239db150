//! Regular relief: ribs, knurls, weaves, bricks and dimples. It is as fine as noise, and must be told from it.

use std::f64::consts::{FRAC_PI_4, TAU};

use nalgebra::{Rotation2, Vector2};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::field::{Field, log_uniform};
use super::pose::bend;
use super::sweep::Diagonals;
use super::unfold::unfolded;
use super::{Shape, Vector};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motif {
    Ribs,
    Ridges,
    Grooves,
    Bricks,
    Weave,
    Knurl,
    Dimples,
}

/// Lengths are in edges.
#[derive(Debug, Clone, Copy)]
pub struct Pattern {
    pub motif: Motif,
    pub period: f64,
    /// From the lowest place to the highest.
    pub height: f64,
}

/// A square grid with unit cells and about so many `vertices`: flat, gently bent or rolled.
pub fn sheet(vertices: usize, rng: &mut ChaCha8Rng) -> Shape {
    let (side, diagonals) = (vertices.isqrt().max(4) as u32, Diagonals::random(rng));
    let place = |vertex: u32| Vector::new(f64::from(vertex % side), f64::from(vertex / side), 0.0);
    let mut grid = Shape { positions: (0..side * side).map(place).collect(), triangles: Vec::new() };
    for corner in (0..side * (side - 1)).filter(|corner| corner % side + 1 < side) {
        let quad = [corner, corner + 1, corner + side + 1, corner + side];
        grid.triangles.extend(diagonals.split(quad, (corner % side + corner / side) as usize, rng));
    }
    let size = f64::from(side);
    match rng.random_range(0..10) {
        0..5 => {}
        5..8 => bend(&mut grid, size * rng.random_range(1.0..3.0), rng.random_range(0.05..0.3), rng),
        _ => {
            let radius = size * log_uniform(0.3, 2.0, rng);
            grid.transform(|p| Vector::new(radius * (p.x / radius).sin(), p.y, radius * (p.x / radius).cos()));
        }
    }
    grid
}

impl Pattern {
    pub fn random(rng: &mut ChaCha8Rng) -> Self {
        use Motif::*;
        let motif = [Ribs, Ribs, Ridges, Grooves, Bricks, Weave, Knurl, Dimples][rng.random_range(0..8)];
        let period = log_uniform(5.0, 20.0, rng) * if matches!(motif, Grooves | Bricks) { 1.3 } else { 1.0 };
        let period = if rng.random() { period.round() } else { period };
        Self { motif, period, height: (period * log_uniform(0.05, 0.38, rng)).clamp(0.4, 3.0) }
    }

    /// Displaces `shape` along its normals, at times only in part.
    pub fn press(self, shape: &mut Shape, rng: &mut ChaCha8Rng) {
        let (normals, mut chart) = (shape.smooth_normals(), unfolded(shape));
        // Relief often runs along the mesh's own rows.
        let [first, second, _] = shape.triangles[0].map(|vertex| chart[vertex as usize]);
        let along_rows = -(second - first).y.atan2((second - first).x)
            + FRAC_PI_4 * [0.0, 2.0, 0.0, 2.0, 1.0][rng.random_range(0..5)];
        let turn = Rotation2::new(if rng.random() { along_rows } else { rng.random_range(0.0..TAU) });
        let shift = Vector2::from_fn(|_, _| f64::from(rng.random_range(0..40)) + 0.5);
        chart.iter_mut().for_each(|place| *place = turn * (*place - first) + shift);
        let (joint, aspect, fullness) =
            (rng.random_range(1.6..3.2), log_uniform(1.0, 2.5, rng), rng.random_range(0.3..0.5));
        let (bevel, sign) = (log_uniform(0.2, 1.5, rng), if rng.random_bool(0.7) { 1.0 } else { -1.0 });
        let (cover, covered) =
            (Field::new(rng.random_range(30.0..80.0), rng), if rng.random_bool(0.3) { 0.0 } else { 99.0 });
        let fading = log_uniform(1.5, 30.0, rng);
        let level = |place: Vector2<f64>| {
            let (u, v) = (place.x / self.period, place.y / self.period);
            let off = |phase: f64| (phase - phase.round()).abs();
            let beside_joint =
                |phase: f64, period: f64| ((off(phase) * period - joint / 2.0) / bevel + 0.5).clamp(0.0, 1.0);
            match self.motif {
                Motif::Ribs => 0.5 * (TAU * u).sin(),
                Motif::Ridges => 2.0 * off(u) - 0.5,
                Motif::Grooves => beside_joint(u, self.period) - 1.0,
                Motif::Bricks => {
                    beside_joint(u, self.period).min(beside_joint(v / aspect + 0.5 * u.floor(), self.period * aspect))
                        - 1.0
                }
                Motif::Weave => 0.5 * (TAU * u).sin() * (TAU * v).sin(),
                Motif::Knurl => 2.0 * off(u).min(off(v)) - 0.3,
                Motif::Dimples => {
                    let rows = v / 0.75_f64.sqrt();
                    let square = |row: f64| off(u + 0.5 * row).powi(2) + 0.75 * (rows - row).powi(2);
                    (square(rows.floor()).min(square(rows.ceil())) / (fullness * fullness) - 1.0).min(0.0)
                }
            }
        };
        for ((position, normal), place) in shape.positions.iter_mut().zip(normals).zip(chart) {
            *position += normal
                * (sign
                    * self.height
                    * level(place)
                    * (0.5 + fading * (covered + cover.at(*position))).clamp(0.0, 1.0));
        }
    }
}
