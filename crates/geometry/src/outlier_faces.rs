//! Faces that reach out to an outlier vertex, such as an invalid depth pixel left at the origin.
//!
//! They are no part of the sampled surface, and their length would swamp every local scale.

use rayon::prelude::*;

use crate::{NONE, Surface, Triangle, corners, median};

/// An edge is an outlier's if it is this many times the typical one, both over the whole mesh and at
/// one of its own ends.
const OUTLIER_LENGTH: f64 = 15.0;

/// The input triangles of a surface, less those with an outlier's edge. `None` if there are none such.
pub fn without_outlier_faces(surface: &Surface, triangles: &[Triangle]) -> Option<Vec<Triangle>> {
    let square = |a: u32, b: u32| (surface.points[a as usize] - surface.points[b as usize]).norm_squared();
    let length = |a: u32, b: u32| square(a, b).sqrt();
    let overall = median(
        surface.triangles.iter().step_by(1 + surface.triangles.len() / 10_000).map(|&[a, b, _]| length(a, b)).collect(),
    );
    // A long ring belongs to the hub of a fan, whose edges are all alike.
    let typical_at = |vertex: u32| {
        median(surface.rings[vertex as usize].iter().take(32).map(|&other| length(vertex, other)).collect())
    };
    let is_outlier = |a, b| {
        square(a, b) > (OUTLIER_LENGTH * overall).powi(2)
            && length(a, b) > OUTLIER_LENGTH * typical_at(a).min(typical_at(b))
    };
    let reaches_out = |&[a, b, c]: &Triangle| is_outlier(a, b) || is_outlier(b, c) || is_outlier(c, a);
    let stays = |triangle: &&Triangle| {
        let placed = corners(&surface.index_of_input, triangle);
        !placed.contains(&NONE) && !reaches_out(&placed)
    };
    surface.triangles.par_iter().any(reaches_out).then(|| triangles.par_iter().filter(stays).copied().collect())
}
