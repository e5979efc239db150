//! Edge updates: flips the edges that lower the energy, those that lower it most first.

use rayon::prelude::*;
use scanmend_geometry::folds::FOLDED;
use scanmend_geometry::half_edge::{Face, HalfEdge, Vertex};
use scanmend_geometry::projection::onto_triangle;
use scanmend_geometry::{Csr, Point, triangle_quality, unit_normal};

use super::{CollisionCandidates, DataPoint, Fit, Freedom};
use crate::meshing::mesh::Mesh;

/// It outweighs all else.
const FOLD_COST: f64 = 100.0;

impl Fit<'_> {
    /// No face changes twice, so each point's face still lies at or beside it.
    pub(super) fn flip_edges(&self, mesh: &mut Mesh, points: &Csr, candidates: &CollisionCandidates) {
        let normals: Vec<Point> = mesh.par_face_slots().map(|face| unit_normal(mesh.face_points(face))).collect();
        let held = |face: Face| points[face.0 as usize].iter().map(|&point| &self.data[point as usize]);
        let burden = |face: Face| {
            let corners = mesh.face_points(face);
            held(face)
                .map(|point| self.energy.of_point(point, &corners, onto_triangle(&point.position, &corners).0))
                .sum()
        };
        let burdens: Vec<f64> = mesh.par_face_slots().map(burden).collect();
        let offer = |edge: HalfEdge| {
            let twin = mesh.smooth_twin(edge).filter(|&twin| edge < twin)?;
            let quad = quad(mesh, [edge, twin]);
            if quad.iter().any(|&vertex| self.freedom(vertex) == Freedom::Frozen) {
                return None;
            }
            let burden = burdens[edge.face()] + burdens[twin.face()];
            let gain = self.gain(mesh, &normals, [edge, twin], held(edge.face()).chain(held(twin.face())), burden)?;
            let ([a, b, c, d], at) = (quad.map(|vertex| vertex.0), |vertex: u32| mesh.points[vertex as usize]);
            let is_clear = |triangle| candidates.crossed_by(mesh, triangle, at).next().is_none();
            (is_clear([a, d, c]) && is_clear([b, c, d])).then_some((gain, edge, twin))
        };
        let mut offers: Vec<(f64, HalfEdge, HalfEdge)> = mesh.par_half_edges().filter_map(offer).collect();
        offers.par_sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut stale = vec![false; mesh.face_slots()];
        for (_, edge, twin) in offers {
            if !stale[edge.face()] && !stale[twin.face()] && mesh.can_flip(edge) {
                // The bends that the faces round these were judged by change too.
                mesh.adjacent(edge.face()).chain(mesh.adjacent(twin.face())).for_each(|face| stale[face] = true);
                mesh.connectivity.flip(edge);
            }
        }
    }

    /// By how much a flip would lower the energy; `None` if it would not, or would spoil the faces.
    /// `burden` is the energy that the `held` points have now.
    fn gain<'a>(
        &self,
        mesh: &Mesh,
        normals: &[Point],
        [edge, twin]: [HalfEdge; 2],
        mut held: impl Iterator<Item = &'a DataPoint>,
        burden: f64,
    ) -> Option<f64> {
        let (energy, [a, b, c, d]) = (self.energy, quad(mesh, [edge, twin]).map(|vertex| mesh.points[vertex]));
        let (before, after) = ([[a, b, c], [b, a, d]], [[a, d, c], [b, c, d]]);
        let thinnest = |faces: [[Point; 3]; 2]| triangle_quality(faces[0]).min(triangle_quality(faces[1]));
        let (old, new) = ([normals[edge.face()], normals[twin.face()]], after.map(unit_normal));
        if new[0].dot(&new[1]) < FOLDED || thinnest(after) < energy.least_quality.min(thinnest(before)) {
            return None;
        }
        let spacing = mesh.spacings[mesh.from(edge)];
        let weight = energy.bend_weight / energy.edge_length(spacing);
        let bend = |length: f64, own: &Point, other: &Point| {
            weight * length * (own - other).norm() + if own.dot(other) < FOLDED { FOLD_COST } else { 0.0 }
        };
        let mut gain = energy.of_edge(&(b - a), spacing) + bend((b - a).norm(), &old[0], &old[1]);
        gain -= energy.of_edge(&(d - c), spacing) + bend((d - c).norm(), &new[0], &new[1]);
        let sides = [(edge.next(), 0, 1), (edge.previous(), 0, 0), (twin.next(), 1, 0), (twin.previous(), 1, 1)];
        for (side, was, becomes) in sides {
            if let Some(beyond) = mesh.twin(side) {
                let (length, beyond) = (mesh.along(side).norm(), &normals[beyond.face()]);
                gain += bend(length, &old[was], beyond) - bend(length, &new[becomes], beyond);
            }
        }
        let cost = |point: &DataPoint| {
            let (first, second) =
                (onto_triangle(&point.position, &after[0]).0, onto_triangle(&point.position, &after[1]).0);
            energy.of_point(point, &after[usize::from(second < first)], first.min(second))
        };
        // Most flips are far worse, which a few points show.
        let left = |gain: f64| (gain > 0.0).then_some(gain);
        held.try_fold(left(gain + burden)?, |gain, point| left(gain - cost(point)))
    }
}

/// An edge's ends, and the vertices opposite it.
fn quad(mesh: &Mesh, [edge, twin]: [HalfEdge; 2]) -> [Vertex; 4] {
    [mesh.from(edge), mesh.from(twin), mesh.opposite(edge), mesh.opposite(twin)]
}
