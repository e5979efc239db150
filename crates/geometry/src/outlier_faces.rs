//! Faces that reach out to a stray vertex, such as an invalid depth pixel left at the origin.
//!
//! They are no part of the sampled surface, and their length would swamp every local scale.

use rayon::prelude::*;

use crate::{NONE, Surface, Triangle, corners, median};

/// An edge is a stray's if it is this many times the typical one, both over the whole mesh and at
/// one of its own ends.
const STRAY_LENGTH: f64 = 15.0;

/// The input triangles of a surface, less those with a stray's edge. `None` if there are none such.
pub fn without_outlier_faces(surface: &Surface, triangles: &[Triangle]) -> Option<Vec<Triangle>> {
    let length = |a: u32, b: u32| (surface.points[a as usize] - surface.points[b as usize]).norm();
    let overall = median(
        surface.triangles.iter().step_by(1 + surface.triangles.len() / 10_000).map(|&[a, b, _]| length(a, b)).collect(),
    );
    // A long ring belongs to the hub of a fan, whose edges are all alike.
    let typical_at = |vertex: u32| {
        median(surface.rings[vertex as usize].iter().take(32).map(|&other| length(vertex, other)).collect())
    };
    let is_stray =
        |a, b| length(a, b) > STRAY_LENGTH * overall && length(a, b) > STRAY_LENGTH * typical_at(a).min(typical_at(b));
    let reaches_out = |&[a, b, c]: &Triangle| is_stray(a, b) || is_stray(b, c) || is_stray(c, a);
    let stays = |triangle: &&Triangle| {
        let placed = corners(&surface.index_of_input, triangle);
        !placed.contains(&NONE) && !reaches_out(&placed)
    };
    surface.triangles.par_iter().any(reaches_out).then(|| triangles.par_iter().filter(stays).copied().collect())
}
