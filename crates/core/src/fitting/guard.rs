//! Moves vertices without folding, crushing or crossing their faces.

use rayon::prelude::*;
use scanmend_geometry::folds::{FOLDED, are_apart, retreat};
use scanmend_geometry::half_edge::{Face, Vertex};
use scanmend_geometry::{Point, triangle_quality, unit_normal};

use super::{CollisionCandidates, Energy};
use crate::meshing::mesh::Mesh;

/// In edge lengths. The codes say nothing of what lies farther.
const LONGEST_MOVE: f64 = 0.4;
/// One move may turn a face by 60°.
const TURN_COSINE: f64 = 0.5;

/// A vertex of a face that would be spoiled makes half its move, and failing that none.
pub fn move_vertices(mesh: &mut Mesh, mut moves: Vec<Point>, candidates: &CollisionCandidates, energy: &Energy) {
    let cap = |(by, &spacing): (&mut Point, &f32)| *by = by.cap_magnitude(LONGEST_MOVE * energy.edge_length(spacing));
    moves.par_iter_mut().zip(&mesh.spacings).for_each(cap);
    retreat(&mut moves, &[0.5], |moves, shortened| {
        let culprits = |face: Face| {
            spoiler(mesh, candidates, energy, moves, face).map(|other| [face, other].map(|face| mesh.triangle(face)))
        };
        let fan = |&vertex: &u32| mesh.outgoing(Vertex(vertex)).map(|edge| edge.face());
        let found: Vec<_> = match shortened {
            None => mesh.par_face_slots().filter_map(culprits).collect(),
            Some(vertices) => {
                let mut faces: Vec<Face> = vertices.iter().flat_map(fan).collect();
                faces.sort_unstable();
                faces.dedup();
                faces.into_par_iter().filter_map(culprits).collect()
            }
        };
        found.into_flattened().into_flattened()
    });
    mesh.points.par_iter_mut().zip(moves).for_each(|(point, by)| *point += by);
}

/// The face itself if the moves would spoil it, or the one that they would fold it onto or push it through.
fn spoiler(
    mesh: &Mesh,
    candidates: &CollisionCandidates,
    energy: &Energy,
    moves: &[Point],
    face: Face,
) -> Option<Face> {
    let unmoved = |vertex: u32| mesh.points[vertex as usize];
    let at = |vertex: u32| unmoved(vertex) + moves[vertex as usize];
    let moved = |face: Face| mesh.triangle(face).map(at);
    let (before, after) = (mesh.face_points(face), moved(face));
    let (old, new, quality) = (unit_normal(before), unit_normal(after), triangle_quality(after));
    let is_crushed = quality < energy.least_quality && quality < triangle_quality(before);
    if is_crushed || are_apart(&old, &new, TURN_COSINE) {
        return Some(face);
    }
    let folded = mesh.adjacent(face).find(|&other| {
        let cosine = new.dot(&unit_normal(moved(other)));
        cosine < FOLDED && cosine < old.dot(&unit_normal(mesh.face_points(other)))
    });
    let triangle = mesh.triangle(face);
    let is_new = |&other: &Face| candidates.crossed_by(mesh, triangle, unmoved).all(|known| known != other);
    folded.or_else(|| candidates.crossed_by(mesh, triangle, at).find(is_new))
}
