//! Removes the triangles that no point supports, from components that are open anyway.

use rayon::prelude::*;
use scanmend_geometry::half_edge::HalfEdge;
use scanmend_geometry::{KdTree, NONE};

use super::mesh::Mesh;
use crate::cloud::samples::Sample;

/// In spacings: the radius of empty space that opens a hole, and that which moves a border back.
/// Points strewn at random leave the first about once in a billion places.
const HOLE_RADIUS: f64 = 2.6;
const BORDER_RADIUS: f64 = 1.5;

pub struct Support<'a> {
    pub samples: &'a [Sample],
    pub tree: KdTree,
}

impl<'a> Support<'a> {
    pub fn new(samples: &'a [Sample]) -> Self {
        Self { samples, tree: KdTree::new(samples.iter().map(|sample| sample.position)) }
    }

    /// If any face went, returns each face's new index, or [`NONE`].
    pub fn remove_unsupported(&self, mesh: &mut Mesh) -> Option<Vec<u32>> {
        let borders: Vec<HalfEdge> = mesh.vertices().filter_map(|vertex| mesh.border_from(vertex)).collect();
        if borders.is_empty() {
            return None;
        }
        let in_hole = |&edge: &HalfEdge| self.spans_space(mesh, edge, HOLE_RADIUS);
        let mut suspects: Vec<HalfEdge> = mesh.par_half_edges().filter(in_hole).collect();
        if !suspects.is_empty() {
            let is_open = mesh.in_open_component();
            suspects.retain(|edge| is_open[edge.face()]);
        }
        suspects.extend(borders);
        let mut keep = vec![true; mesh.face_slots()];
        while let Some(edge) = suspects.pop() {
            if keep[edge.face()] && self.spans_space(mesh, edge, BORDER_RADIUS) {
                keep[edge.face()] = false;
                suspects.extend(edge.face().half_edges().into_iter().filter_map(|side| mesh.twin(side)));
            }
        }
        (keep.contains(&false) && keep.contains(&true)).then(|| {
            let (first, second) = (mesh.retain(|face| keep[face]), mesh.drop_small_components());
            first.iter().map(|&face| *second.get(face as usize).unwrap_or(&NONE)).collect()
        })
    }

    /// Whether no point is within `radius` spacings of an edge's middle.
    fn spans_space(&self, mesh: &Mesh, edge: HalfEdge, radius: f64) -> bool {
        let [from, to] = mesh.ends(edge);
        let middle = (mesh.points[from] + mesh.points[to]) / 2.0;
        let radius = radius * f64::from(mesh.spacings[from] + mesh.spacings[to]) / 2.0;
        let is_far = |nearest: u32| (self.samples[nearest as usize].position - middle).norm() > radius;
        mesh.along(edge).norm() > 1.5 * radius && self.tree.nearest(&middle, 1).all(is_far)
    }
}
