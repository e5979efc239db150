//! Keeps faces from passing through each other, in thin walls, narrow gaps and sharp creases.

use rayon::prelude::*;
use scanmend_geometry::half_edge::{Face, HalfEdgeMesh, Vertex};
use scanmend_geometry::intersections::cross;
use scanmend_geometry::{Csr, KdTree, Point, Triangle, area_normal, bounds};

const NEAREST: usize = 12;
/// Surface that faces within 60° of the same way is the same side of a wall.
const SAME_SIDE_COSINE: f64 = 0.5;

/// For each vertex, the vertices near it that face another way. It holds until vertices are renumbered.
pub struct CollisionCandidates(Csr);

impl CollisionCandidates {
    pub fn new(mesh: &HalfEdgeMesh, points: &[Point]) -> Self {
        let normal = |vertex: Vertex| {
            let sum: Point = mesh.outgoing(vertex).map(|edge| area_normal(mesh.corners(edge.face(), points))).sum();
            sum.try_normalize(0.0).unwrap_or_default()
        };
        let normals: Vec<Point> = mesh.par_vertex_slots().map(normal).collect();
        let used: Vec<Vertex> = mesh.vertices().collect();
        let tree = KdTree::new(used.iter().map(|&vertex| points[vertex]));
        Self(Csr::of_sets(normals.len(), |own, list| {
            if mesh.has_vertex(Vertex(own as u32)) {
                let near = tree.nearest(&points[own], NEAREST).map(|index| used[index as usize]);
                let turned = near.filter(|&other| normals[own].dot(&normals[other]) < SAME_SIDE_COSINE);
                list.extend(turned.map(|other| other.0));
            }
        }))
    }

    /// The faces that a triangle would pass through, with each vertex where `at` puts it.
    pub fn crossed_by(
        &self,
        mesh: &HalfEdgeMesh,
        triangle: Triangle,
        at: impl Fn(u32) -> Point,
    ) -> impl Iterator<Item = Face> {
        let near = triangle.iter().flat_map(|&vertex| &self.0[vertex as usize]);
        let mut near: Vec<u32> = near.copied().collect();
        near.sort_unstable();
        near.dedup();
        let mut faces: Vec<Face> = Vec::with_capacity(8 * near.len());
        near.into_iter().for_each(|other| mesh.outgoing(Vertex(other)).for_each(|edge| faces.push(edge.face())));
        faces.sort_unstable();
        faces.dedup();
        let own = triangle.map(&at);
        let (low, high) = bounds(own);
        faces.into_iter().filter(move |&face| {
            let corners = mesh.triangle(face);
            // Faces on one edge can only fold, which is tested apart.
            if corners.iter().filter(|corner| triangle.contains(corner)).count() > 1 {
                return false;
            }
            let other = corners.map(&at);
            let (from, to) = bounds(other);
            from <= high && low <= to && cross(&own, &other)
        })
    }
}
