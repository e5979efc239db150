//! Raises a shallow relief before the passes see it. Their error hardly depends on its height, so it shrinks when
//! their moves are lowered again.

use scanmend_geometry::{Point, Triangle, area_normal, corners};

/// The steepest face is raised to this slope, by at most the next factor.
const SLOPE: f64 = 0.5;
const MOST_FACTOR: f64 = 4.0;

pub struct Relief {
    up: Point,
    factor: f64,
}

impl Relief {
    pub fn new(points: &[Point], triangles: &[Triangle]) -> Self {
        let normals = || triangles.iter().map(|triangle| area_normal(corners(points, triangle)));
        let up = normals().sum::<Point>().try_normalize(0.0).unwrap_or_default();
        let cosine = normals().filter_map(|normal| Some(normal.try_normalize(0.0)?.dot(&up))).fold(1.0, f64::min);
        let steepest = (1.0 - cosine * cosine).sqrt() / cosine;
        Self { up, factor: if steepest > 0.0 { (SLOPE / steepest).clamp(1.0, MOST_FACTOR) } else { 1.0 } }
    }

    pub fn raised(&self, point: Point) -> Point {
        point + self.up * (self.up.dot(&point) * (self.factor - 1.0))
    }

    pub fn lowered(&self, by: Point) -> Point {
        by + self.up * (self.up.dot(&by) * (self.factor.recip() - 1.0))
    }
}
