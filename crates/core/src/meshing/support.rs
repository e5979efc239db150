//! Removes the triangles that no point supports, from pieces that are open anyway.

use rayon::prelude::*;
use scanmend_geometry::NONE;

use super::mesh::{Mesh, next, previous};
use crate::cloud::neighbours::Tree;
use crate::cloud::samples::Sample;

/// In spacings: the radius of empty space that opens a hole, and that which moves a border back.
/// Points strewn at random leave the first about once in a billion places.
const HOLE_RADIUS: f64 = 2.6;
const BORDER_RADIUS: f64 = 1.5;

pub struct Support<'a> {
    pub samples: &'a [Sample],
    pub tree: Tree,
}

impl<'a> Support<'a> {
    pub fn new(samples: &'a [Sample]) -> Self {
        Self { samples, tree: Tree::new(samples.iter().map(|sample| &sample.position)) }
    }

    /// If any face went, returns each face's new index, or [`NONE`].
    pub fn remove_unsupported(&self, mesh: &mut Mesh) -> Option<Vec<u32>> {
        let is_border = |&edge: &usize| mesh.twin(edge).is_none();
        let borders: Vec<usize> = (0..mesh.twins.len()).filter(is_border).collect();
        if borders.is_empty() {
            return None;
        }
        let in_hole = |&edge: &usize| self.spans_space(mesh, edge, HOLE_RADIUS);
        let mut suspects: Vec<usize> = (0..mesh.twins.len()).into_par_iter().filter(in_hole).collect();
        if !suspects.is_empty() {
            let rims = mesh.piece_totals(|face| (3 * face..3 * face + 3).filter(is_border).count() as f64);
            suspects.retain(|edge| rims[edge / 3] > 0.0);
        }
        suspects.extend(borders);
        let mut keep = vec![true; mesh.triangles.len()];
        while let Some(edge) = suspects.pop() {
            if keep[edge / 3] && self.spans_space(mesh, edge, BORDER_RADIUS) {
                keep[edge / 3] = false;
                suspects.extend([edge, next(edge), previous(edge)].into_iter().filter_map(|side| mesh.twin(side)));
            }
        }
        (keep.contains(&false) && keep.contains(&true)).then(|| {
            let (first, second) = (mesh.retain(&keep), mesh.drop_crumbs());
            first.iter().map(|&face| *second.get(face as usize).unwrap_or(&NONE)).collect()
        })
    }

    /// Whether no point is within `radius` spacings of an edge's middle.
    fn spans_space(&self, mesh: &Mesh, edge: usize, radius: f64) -> bool {
        let [from, to] = [mesh.from(edge), mesh.to(edge)].map(|end| mesh.vertices[end as usize]);
        let (middle, radius) =
            ((from.position + to.position) / 2.0, radius * f64::from(from.spacing + to.spacing) / 2.0);
        let is_far = |nearest: u32| (self.samples[nearest as usize].position - middle).norm() > radius;
        mesh.along(edge).norm() > 1.5 * radius && self.tree.find(&middle, 1).all(is_far)
    }
}
