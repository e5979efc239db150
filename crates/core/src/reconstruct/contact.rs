//! Keeps faces from passing through each other, in thin walls, narrow gaps and sharp creases.

use rayon::prelude::*;
use scanmend_geometry::{Csr, Point, Triangle, area_normal};

use crate::cloud::neighbours::Tree;
use crate::meshing::mesh::Mesh;

const NEAREST: usize = 12;
/// Surface that faces within 60° of the same way is the same sheet.
const SAME_SHEET_COSINE: f64 = 0.5;

/// For each vertex, the vertices near it that face another way. It holds until vertices are renumbered.
pub struct Rivals(Csr);

/// A mesh's rivals and the faces round them, while its triangles stay.
pub struct Contact<'a> {
    mesh: &'a Mesh,
    rivals: &'a Rivals,
    exits: Vec<u32>,
}

impl Rivals {
    pub fn new(mesh: &Mesh) -> Self {
        let normal = |&exit: &u32| {
            let sum: Point = mesh.fan(exit as usize).map(|edge| area_normal(mesh.corners(edge / 3))).sum();
            sum.try_normalize(0.0).unwrap_or_default()
        };
        let normals: Vec<Point> = mesh.exits().par_iter().map(normal).collect();
        let tree = Tree::new(mesh.vertices.iter().map(|vertex| &vertex.position));
        Self(Csr::of_sets(normals.len(), |own, list| {
            let near = tree.find(&mesh.vertices[own].position, NEAREST);
            list.extend(near.filter(|&other| normals[own].dot(&normals[other as usize]) < SAME_SHEET_COSINE));
        }))
    }

    pub fn on<'a>(&'a self, mesh: &'a Mesh) -> Contact<'a> {
        Contact { mesh, rivals: self, exits: mesh.exits() }
    }
}

impl Contact<'_> {
    /// The faces that a triangle would cut through, with each vertex where `at` puts it.
    pub fn cut_by(&self, triangle: Triangle, at: impl Fn(u32) -> Point) -> impl Iterator<Item = usize> {
        let rivals = triangle.iter().flat_map(|&vertex| &self.rivals.0[vertex as usize]);
        let fan = |&rival: &u32| self.mesh.fan(self.exits[rival as usize] as usize).map(|edge| edge / 3);
        let mut faces: Vec<usize> = rivals.flat_map(fan).collect();
        faces.sort_unstable();
        faces.dedup();
        faces.into_iter().filter(move |&face| {
            let other = self.mesh.triangles[face];
            pierces(triangle, other, &at) || pierces(other, triangle, &at)
        })
    }
}

/// Whether an edge of one triangle passes through another with which it shares no end.
fn pierces(own: Triangle, other: Triangle, at: impl Fn(u32) -> Point) -> bool {
    let (ends, corners) = (own.map(&at), other.map(&at));
    let normal = area_normal(corners);
    let heights = ends.map(|end| normal.dot(&(end - corners[0])));
    [(0, 1), (1, 2), (2, 0)].into_iter().any(|(a, b)| {
        if heights[a] * heights[b] >= 0.0 || other.contains(&own[a]) || other.contains(&own[b]) {
            return false;
        }
        let hit = ends[a].lerp(&ends[b], heights[a] / (heights[a] - heights[b]));
        (0..3).all(|k| area_normal([corners[k], corners[(k + 1) % 3], hit]).dot(&normal) >= 0.0)
    })
}
