//! Moves vertices without folding, crushing or crossing their faces.

use rayon::prelude::*;
use scanmend_geometry::{Offset, Point};

use super::contact::{Contact, Rivals};
use super::energy::Energy;
use super::flips::FOLD_COSINE;
use crate::meshing::mesh::{Mesh, Vertex, quality, unit_normal};

/// In edge lengths. The codes say nothing of what lies farther.
const LONGEST_MOVE: f64 = 0.4;
/// One move may turn a face by 60°, and leave it no thinner than this or than it was.
const TURN_COSINE: f64 = 0.5;
const LEAST_QUALITY: f64 = 0.2;

/// A vertex of a face that would be spoiled makes half its move, and failing that none.
pub fn move_vertices(mesh: &mut Mesh, moves: &[Offset], rivals: &Rivals, energy: &Energy) {
    let contact = rivals.on(mesh);
    let capped = |(by, vertex): (&Offset, &Vertex)| {
        by.cast::<f64>().cap_magnitude(LONGEST_MOVE * energy.edge_length(vertex.spacing))
    };
    let mut moves: Vec<Point> = moves.par_iter().zip(&mesh.vertices).map(capped).collect();
    let is_spoiled = |&face: &usize| spoiler(mesh, &contact, &moves, face).is_some();
    let mut suspects: Vec<usize> = (0..mesh.triangles.len()).into_par_iter().filter(is_spoiled).collect();
    let mut halved = vec![false; moves.len()];
    while let Some(face) = suspects.pop() {
        let Some(other) = spoiler(mesh, &contact, &moves, face) else { continue };
        let faces = if other == face { &[face][..] } else { &[face, other] };
        for edge in faces.iter().flat_map(|face| 3 * face..3 * face + 3) {
            let vertex = mesh.from(edge) as usize;
            if moves[vertex] != Point::zeros() {
                let again = std::mem::replace(&mut halved[vertex], true);
                moves[vertex] = if again { Point::zeros() } else { moves[vertex] / 2.0 };
                suspects.extend(mesh.fan(edge).map(|edge| edge / 3));
            }
        }
    }
    mesh.vertices.par_iter_mut().zip(moves).for_each(|(vertex, by)| vertex.position += by);
}

/// The face itself if the moves would spoil it, or the one that they would fold it onto or push it through.
fn spoiler(mesh: &Mesh, contact: &Contact, moves: &[Point], face: usize) -> Option<usize> {
    let at = |vertex: u32| mesh.at(vertex) + moves[vertex as usize];
    let moved = |face: usize| mesh.triangles[face].map(at);
    let (before, after) = (mesh.corners(face), moved(face));
    let (old, new) = (unit_normal(before), unit_normal(after));
    let is_crushed = quality(after) < LEAST_QUALITY && quality(after) < quality(before);
    if is_crushed || old.dot(&new) < TURN_COSINE * old.norm_squared() {
        return Some(face);
    }
    let folded = (3 * face..3 * face + 3).filter_map(|edge| Some(mesh.twin(edge)? / 3)).find(|&other| {
        let cosine = new.dot(&unit_normal(moved(other)));
        cosine < FOLD_COSINE && cosine < old.dot(&unit_normal(mesh.corners(other)))
    });
    let triangle = mesh.triangles[face];
    let is_new = |&other: &usize| contact.cut_by(triangle, |vertex| mesh.at(vertex)).all(|known| known != other);
    folded.or_else(|| contact.cut_by(triangle, at).find(is_new))
}
