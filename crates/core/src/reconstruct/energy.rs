//! What the learning lowers: the paper's three terms, with lengths in local edge lengths.
//!
//! The distance term is |r|^q beyond a tolerance and r² within it. That is what is left of the split
//! problem, |z|^q + μ|r - z|², once z is chosen, and it averages small errors as |r|^q alone would not.

use rayon::prelude::*;
use scanmend_geometry::Point;

use super::Learning;
use super::coding::{Code, closest};
use crate::cloud::samples::Sample;
use crate::meshing::mesh::Mesh;

/// In edge lengths. A chamfered crease is about this far from its points, and must still be pulled out.
const TOLERANCE: f64 = 0.15;
/// These bring the paper's weights to this unit of length.
const EDGE_SCALE: f64 = 0.002;
const NORMAL_SCALE: f64 = 0.01;

pub struct Energy {
    q: f64,
    /// An edge's length in spacings of the points.
    coarseness: f64,
    /// For one edge, and for one edge of one point's triangle, where one point's distance has weight 1.
    pub edge_weight: f64,
    pub normal_weight: f64,
    pub points_per_edge: f64,
}

impl Energy {
    pub fn new(learning: &Learning, mesh: &Mesh, points: usize) -> Self {
        let points_per_edge = points as f64 / (1.5 * mesh.triangles.len() as f64);
        Self {
            q: learning.q,
            coarseness: (12f64.sqrt() * points_per_edge).sqrt(),
            edge_weight: learning.edge_weight * EDGE_SCALE * points_per_edge,
            normal_weight: learning.normal_weight * NORMAL_SCALE / 3.0,
            points_per_edge,
        }
    }

    /// The usual length of an edge where points have this `spacing`.
    pub fn edge_length(&self, spacing: f32) -> f64 {
        self.coarseness * f64::from(spacing)
    }

    /// The share of a residual that is left to the vertices once the split variable has taken its
    /// part: Chartrand's q-shrinkage. `squared` is in edge lengths.
    pub fn unshrunk(&self, squared: f64) -> f64 {
        let excess = squared / (TOLERANCE * TOLERANCE);
        if excess <= 1.0 { 1.0 } else { excess.powf(self.q / 2.0 - 1.0) }
    }

    /// The distance and normal terms of a point that is `squared` from a triangle.
    pub fn of_point(&self, sample: &Sample, corners: &[Point; 3], squared: f64) -> f64 {
        let area = self.edge_length(sample.spacing).powi(2);
        let (squared, knee) = (squared / area, TOLERANCE * TOLERANCE);
        let distance =
            if squared <= knee { squared } else { knee + 2.0 / self.q * (squared * self.unshrunk(squared) - knee) };
        let [a, b, c] = corners.map(|corner| sample.normal.cast::<f64>().dot(&(corner - sample.position)));
        let tilt = (a - b).powi(2) + (b - c).powi(2) + (c - a).powi(2);
        distance + self.normal_weight * f64::from(sample.trust) * tilt / area
    }

    pub fn of_edge(&self, along: &Point, spacing: f32) -> f64 {
        self.edge_weight * along.norm_squared() / self.edge_length(spacing).powi(2)
    }

    /// For each point on average: the energy, and the distance to the mesh.
    pub fn measure(&self, mesh: &Mesh, samples: &[Sample], codes: &[Code]) -> (f64, f64) {
        const BLOCK: usize = 4096;
        let of_point = |(sample, code): (&Sample, &Code)| {
            let corners = mesh.corners(code.face()?);
            let squared = closest(&sample.position, &corners).0;
            Some(Point::new(self.of_point(sample, &corners, squared), squared.sqrt(), 1.0))
        };
        let blocks = samples.par_chunks(BLOCK).zip(codes.par_chunks(BLOCK));
        let sums: Vec<Point> = blocks.map(|(some, codes)| some.iter().zip(codes).filter_map(of_point).sum()).collect();
        let sum: Point = sums.iter().sum();
        let of_edge = |edge| self.of_edge(&mesh.along(edge), mesh.vertices[mesh.from(edge) as usize].spacing);
        let edges = (0..mesh.twins.len()).map(of_edge).sum::<f64>() / 2.0;
        ((sum.x + edges) / sum.z.max(1.0), sum.y / sum.z.max(1.0))
    }
}
