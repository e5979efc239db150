//! Edge updates: flips the edges that lower the energy, those that lower it most first.

use rayon::prelude::*;
use scanmend_geometry::Point;

use super::coding::closest;
use super::contact::Rivals;
use super::energy::Energy;
use crate::cloud::samples::Sample;
use crate::meshing::groups::Groups;
use crate::meshing::mesh::{Mesh, next, previous, quality, unit_normal};

/// The cost of an edge's length times its bend. It settles faces that hold no point, and prefers one
/// straight crease to a notched one.
const BEND_WEIGHT: f64 = 0.04;
/// A flip may leave a face no thinner than this or than the thinner was.
const LEAST_QUALITY: f64 = 0.2;
/// Faces that meet at a cosine below this are folded, and the cost of that outweighs all else.
pub const FOLD_COSINE: f64 = -0.85;
const FOLD_COST: f64 = 100.0;

/// No face changes twice, so each point's face still lies at or beside it.
pub fn flip_edges(mesh: &mut Mesh, samples: &[Sample], points: &Groups, rivals: &Rivals, energy: &Energy) {
    let normals: Vec<Point> =
        (0..mesh.triangles.len()).into_par_iter().map(|face| unit_normal(mesh.corners(face))).collect();
    let contact = rivals.on(mesh);
    let offer = |edge: usize| {
        let twin = mesh.twin(edge).filter(|&twin| edge < twin)?;
        let held = points[edge / 3].iter().chain(&points[twin / 3]).map(|&point| &samples[point as usize]);
        let gain = gain(mesh, &normals, [edge, twin], held, energy).filter(|&gain| gain > 0.0)?;
        let [a, b, c, d] = [edge, twin, previous(edge), previous(twin)].map(|edge| mesh.from(edge));
        let is_clear = |triangle| contact.cut_by(triangle, |vertex| mesh.at(vertex)).next().is_none();
        (is_clear([a, d, c]) && is_clear([b, c, d])).then_some((gain, edge, twin))
    };
    let mut offers: Vec<(f64, usize, usize)> = (0..mesh.twins.len()).into_par_iter().filter_map(offer).collect();
    offers.par_sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut stale = vec![false; mesh.triangles.len()];
    for (_, edge, twin) in offers {
        if stale[edge / 3] || stale[twin / 3] {
            continue;
        }
        let (apex, other_apex) = (mesh.from(previous(edge)), mesh.from(previous(twin)));
        if apex == other_apex || mesh.ring(previous(edge)).any(|vertex| vertex == other_apex) {
            continue;
        }
        let sides = [next(edge), previous(edge), next(twin), previous(twin)];
        let beyond = sides.map(|side| mesh.twin(side));
        // The bends that the faces round these were judged by change too.
        beyond.into_iter().flatten().chain([edge, twin]).for_each(|side| stale[side / 3] = true);
        let corners = mesh.triangles.as_flattened_mut();
        (corners[next(edge)], corners[next(twin)]) = (other_apex, apex);
        mesh.join(Some(edge), beyond[2]);
        mesh.join(Some(twin), beyond[0]);
        mesh.join(Some(next(edge)), Some(next(twin)));
    }
}

/// By how much a flip would lower the energy; `None` if it would spoil the faces.
fn gain<'a>(
    mesh: &Mesh,
    normals: &[Point],
    [edge, twin]: [usize; 2],
    held: impl Iterator<Item = &'a Sample>,
    energy: &Energy,
) -> Option<f64> {
    let [a, b, c, d] = [edge, twin, previous(edge), previous(twin)].map(|edge| mesh.at(mesh.from(edge)));
    let (before, after) = ([[a, b, c], [b, a, d]], [[a, d, c], [b, c, d]]);
    let pca_normal = |faces: [[Point; 3]; 2]| quality(faces[0]).min(quality(faces[1]));
    let (old, new) = ([normals[edge / 3], normals[twin / 3]], after.map(unit_normal));
    if new[0].dot(&new[1]) < FOLD_COSINE
        || (pca_normal(after) < LEAST_QUALITY && pca_normal(after) < pca_normal(before))
    {
        return None;
    }
    let spacing = mesh.vertices[mesh.from(edge) as usize].spacing;
    let weight = BEND_WEIGHT * energy.points_per_edge / energy.edge_length(spacing);
    let bend = |length: f64, own: &Point, other: &Point| {
        weight * length * (own - other).norm() + if own.dot(other) < FOLD_COSINE { FOLD_COST } else { 0.0 }
    };
    let mut gain = energy.of_edge(&(b - a), spacing) + bend((b - a).norm(), &old[0], &old[1]);
    gain -= energy.of_edge(&(d - c), spacing) + bend((d - c).norm(), &new[0], &new[1]);
    for (side, was, becomes) in [(next(edge), 0, 1), (previous(edge), 0, 0), (next(twin), 1, 0), (previous(twin), 1, 1)]
    {
        if let Some(beyond) = mesh.twin(side) {
            let (length, beyond) = (mesh.along(side).norm(), &normals[beyond / 3]);
            gain += bend(length, &old[was], beyond) - bend(length, &new[becomes], beyond);
        }
    }
    let cost = |sample: &Sample, faces: &[[Point; 3]; 2]| {
        let [first, second] = [0, 1].map(|k| closest(&sample.position, &faces[k]).0);
        energy.of_point(sample, &faces[usize::from(second < first)], first.min(second))
    };
    Some(gain + held.map(|sample| cost(sample, &before) - cost(sample, &after)).sum::<f64>())
}
