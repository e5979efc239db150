//! Revolved and extruded outlines, triangulated in rings as CAD tessellators do.

use std::f64::consts::TAU;
use std::ops::Range;

use nalgebra::Rotation2;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::field::log_uniform;
use super::profile::{self, Point};
use super::{Shape, Vector};

/// How a grid's squares are split.
#[derive(Clone, Copy)]
pub enum Diagonals {
    Uniform,
    Alternating,
    Random,
}

impl Diagonals {
    pub fn random(rng: &mut ChaCha8Rng) -> Self {
        [Self::Uniform, Self::Uniform, Self::Alternating, Self::Random][rng.random_range(0..4)]
    }

    /// `place` is the sum of the square's row and column.
    pub fn split(self, [a, b, c, d]: [u32; 4], place: usize, rng: &mut ChaCha8Rng) -> [[u32; 3]; 2] {
        let rising = match self {
            Self::Uniform => true,
            Self::Alternating => place.is_multiple_of(2),
            Self::Random => rng.random(),
        };
        if rising { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
    }
}

/// Joins each closed ring to the next. A ring of one point is a pole; equal rings are welded.
fn loft(rings: &[Vec<Vector>], rng: &mut ChaCha8Rng) -> Shape {
    let (mut shape, diagonals) = (Shape::default(), Diagonals::random(rng));
    let mut lower = 0..0;
    for (row, ring) in rings.iter().enumerate() {
        let upper = shape.positions.len()..shape.positions.len() + ring.len();
        shape.positions.extend(ring);
        let at = |ring: &Range<usize>, i: usize| (ring.start + i % ring.len()) as u32;
        let (m, n) = (lower.len(), upper.len());
        let (mut i, mut j) = (0, 0);
        while row > 0 && (i < m || j < n) {
            let [a, b, c, d] = [at(&lower, i), at(&lower, i + 1), at(&upper, j + 1), at(&upper, j)];
            if m == n {
                shape.triangles.extend(diagonals.split([a, b, c, d], row + i, rng));
                (i, j) = (i + 1, j + 1);
            } else if (2 * i + 1) * n < (2 * j + 1) * m {
                shape.triangles.push([a, b, d]);
                i += 1;
            } else {
                shape.triangles.push([a, c, d]);
                j += 1;
            }
        }
        lower = upper;
    }
    shape.welded()
}

/// Revolves a closed outline about z, with `count(x)` points in the ring at radius x.
fn revolve(outline: &[Point], count: impl Fn(f64) -> f64, rng: &mut ChaCha8Rng) -> Shape {
    let ring = |p: &Point| {
        let count = if p.x == 0.0 { 1.0 } else { count(p.x).round().max(5.0) };
        (0..count as usize)
            .map(|i| TAU * i as f64 / count)
            .map(|a| Vector::new(p.x * a.cos(), p.x * a.sin(), p.y))
            .collect()
    };
    loft(&outline.iter().chain(outline.first()).map(ring).collect::<Vec<_>>(), rng)
}

/// A turned part about `radius` edges in radius.
pub fn turned_part(radius: f64, rng: &mut ChaCha8Rng) -> Shape {
    let outline = profile::turned(radius, rng);
    let (even, density) = (rng.random_bool(0.5), TAU * log_uniform(0.6, 1.2, rng));
    revolve(&outline, |x| density * if even { x } else { 0.8 * radius }, rng)
}

/// A torus whose tube is about `radius` edges in radius.
pub fn torus(radius: f64, rng: &mut ChaCha8Rng) -> Shape {
    let major = radius * rng.random_range(1.5..4.0);
    let outline: Vec<_> = profile::circle(radius).iter().map(|p| p + Point::x() * major).collect();
    let count = TAU * major * log_uniform(0.55, 1.1, rng);
    revolve(&outline, |_| count, rng)
}

/// A capped bar or a tube about `radius` edges in radius, at times twisted, tapered or coiled.
pub fn extrusion(radius: f64, rng: &mut ChaCha8Rng) -> Shape {
    let section = profile::section(radius, rng);
    let spacing = log_uniform(0.8, 1.7, rng);
    let rows = (log_uniform(8.0, 60.0, rng) * (radius / 6.0).min(1.0)).max(1.0) as usize;
    let twist = if rng.random_bool(0.4) { rng.random_range(0.15..0.7) / radius } else { 0.0 };
    let taper = if rng.random_bool(0.3) { rng.random_range(0.0..0.6) } else { 0.0 };
    let ring = |row: usize, scale: f64, count: usize| -> Vec<Vector> {
        let z = row as f64 * spacing;
        let scale = scale * (1.0 - taper * row as f64 / rows as f64);
        let point = |i: usize| {
            let along = (i * section.len()) as f64 / count as f64;
            section[along as usize].lerp(&section[(along as usize + 1) % section.len()], along.fract())
        };
        (0..count).map(|i| (Rotation2::new(twist * z) * point(i) * scale).push(z)).collect()
    };
    let mut rings: Vec<_> = (0..=rows).map(|row| ring(row, 1.0, section.len())).collect();
    if rng.random_bool(0.25) {
        let bore = (1.0 - rng.random_range(0.6..3.0) / radius).max(0.4);
        rings.extend((0..=rows).rev().map(|row| ring(row, bore, section.len())));
        rings.push(rings[0].clone());
    } else {
        let steps = (0.8 * radius).ceil() as usize;
        for step in (0..steps).rev() {
            let scale = step as f64 / steps as f64;
            let count = ((section.len() as f64 * scale).ceil() as usize).max(1);
            rings.insert(0, ring(0, scale, count));
            rings.push(ring(rows, scale, count));
        }
    }
    let mut shape = loft(&rings, rng);
    if rng.random_bool(0.3) {
        // Less than a full turn, so that the ends never meet.
        let major = (radius * rng.random_range(2.5..5.0)).max(rows as f64 * spacing / 5.5);
        shape.transform(|p| Vector::new((major + p.x) * (p.z / major).cos(), p.y, (major + p.x) * (p.z / major).sin()));
    }
    shape
}

/// A coarse outline that is turned round the z axis with the same number of sides all along, as a modeller's lathe does.
pub fn lathe(rng: &mut ChaCha8Rng) -> Shape {
    let (sides, rows) = (log_uniform(5.0, 250.0, rng) as usize, log_uniform(1.0, 16.0, rng) as usize);
    let (mut at, mut heading, curl) =
        (Point::new(1.0, 0.0), rng.random_range(0.5..2.5_f64), log_uniform(0.2, 1.5, rng));
    let mut rings = vec![vec![Vector::zeros()]];
    for _ in 0..rows {
        let turned =
            |side: usize| (Rotation2::new(TAU * side as f64 / sides as f64) * Point::new(at.x, 0.0)).push(at.y);
        rings.push((0..sides).map(turned).collect());
        at += Point::new(heading.cos(), heading.sin()) * log_uniform(0.05, 1.2, rng);
        (at.x, heading) = (at.x.max(0.1), (heading + curl * rng.random_range(-1.0..1.0)).clamp(0.0, TAU / 2.0));
    }
    rings.push(vec![Vector::z() * (at.y + rng.random_range(0.0..1.5))]);
    loft(&rings[usize::from(rng.random_bool(0.25))..], rng)
}

#[cfg(test)]
mod tests {
    use super::super::test_rng;
    use super::*;

    #[test]
    fn a_revolved_circle_has_the_volume_of_a_torus() {
        let outline: Vec<_> = profile::circle(10.0).iter().map(|p| p + Point::x() * 20.0).collect();
        let volume = revolve(&outline, |x| TAU * x, &mut test_rng(0)).closed_volume();
        assert!((volume / (TAU * 20.0 * TAU * 50.0) - 1.0).abs() < 0.005);
    }

    #[test]
    fn sweeps_are_closed_and_face_outwards() {
        for seed in 0..40 {
            for make in [turned_part, torus, extrusion] {
                assert!(make(1.5 + seed as f64 / 5.0, &mut test_rng(seed)).closed_volume() > 0.0);
            }
        }
    }
}
