//! What the learning lowers: the paper's three terms, with lengths in local edge lengths.
//!
//! The distance term is |r|^q beyond a knee and r² within it. That is what is left of the split
//! problem, |z|^q + μ|r - z|², once z is chosen, and it averages small errors as |r|^q alone would not.

use rayon::prelude::*;
use scanmend_geometry::Point;
use scanmend_geometry::projection::onto_triangle;

use super::{Code, DataPoint};
use crate::meshing::mesh::Mesh;

/// Its weights are beside 1 for one point's distance.
pub struct Energy {
    pub q: f64,
    /// In edge lengths.
    pub knee: f64,
    /// An edge's length in spacings of the points.
    pub coarseness: f64,
    /// For one edge's squared length.
    pub edge_weight: f64,
    /// For one edge of one point's triangle.
    pub normal_weight: f64,
    /// For an edge's length times its bend, in a flip. It decides for faces that hold no point, and
    /// prefers one straight crease to a notched one.
    pub bend_weight: f64,
    /// For a vertex's squared move. It holds back the directions that no point speaks for.
    pub damping: f64,
    /// No face is made thinner than this, or than it was.
    pub least_quality: f64,
}

impl Energy {
    /// The usual length of an edge where points have this `spacing`.
    #[inline]
    pub fn edge_length(&self, spacing: f32) -> f64 {
        self.coarseness * f64::from(spacing)
    }

    /// The share of a residual that is left to the vertices once the split variable has taken its
    /// part: Chartrand's q-shrinkage. `squared` is in edge lengths.
    #[inline]
    pub(super) fn unshrunk(&self, squared: f64) -> f64 {
        let excess = squared / (self.knee * self.knee);
        if excess <= 1.0 { 1.0 } else { excess.powf(self.q / 2.0 - 1.0) }
    }

    /// The distance and normal terms of a point that is `squared` from a triangle.
    #[inline]
    pub(super) fn of_point(&self, point: &DataPoint, corners: &[Point; 3], squared: f64) -> f64 {
        let per_area = self.edge_length(point.spacing).powi(-2);
        let (squared, knee) = (squared * per_area, self.knee * self.knee);
        let mut energy =
            if squared <= knee { squared } else { knee + 2.0 / self.q * (squared * self.unshrunk(squared) - knee) };
        if point.confidence > 0.0 {
            let [a, b, c] = corners.map(|corner| point.normal.cast::<f64>().dot(&(corner - point.position)));
            let tilt = (a - b).powi(2) + (b - c).powi(2) + (c - a).powi(2);
            energy += self.normal_weight * f64::from(point.confidence) * tilt * per_area;
        }
        energy * f64::from(point.weight)
    }

    #[inline]
    pub(super) fn of_edge(&self, along: &Point, spacing: f32) -> f64 {
        self.edge_weight * along.norm_squared() / self.edge_length(spacing).powi(2)
    }

    /// For each point on average: the energy, and the distance to the mesh.
    pub fn measure(&self, mesh: &Mesh, data: &[DataPoint], codes: &[Code]) -> (f64, f64) {
        const BLOCK: usize = 4096;
        let of_point = |(point, code): (&DataPoint, &Code)| {
            let (corners, weight) = (mesh.face_points(code.face()?), f64::from(point.weight));
            let squared = onto_triangle(&point.position, &corners).0;
            Some(Point::new(self.of_point(point, &corners, squared), weight * squared.sqrt(), weight))
        };
        let blocks = data.par_chunks(BLOCK).zip(codes.par_chunks(BLOCK));
        let sums: Vec<Point> = blocks.map(|(some, codes)| some.iter().zip(codes).filter_map(of_point).sum()).collect();
        let sum: Point = sums.iter().sum();
        let of_edge = |edge| self.of_edge(&mesh.along(edge), mesh.spacings[mesh.from(edge)]);
        let edges = mesh.half_edges().map(of_edge).sum::<f64>() / 2.0;
        ((sum.x + edges) / sum.z.max(1.0), sum.y / sum.z.max(1.0))
    }
}
