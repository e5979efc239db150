//! Spares the later passes where the earlier ones have left a surface with nothing more to find.

use rayon::prelude::*;

use super::finding::Finding;
use crate::Error;
use crate::geometry::{Surface, Tile};
use crate::passes::{Run, Stage};

/// A region has settled if no face is farther than this from a corner's normal, in degrees.
const SETTLED_BEND: f32 = 5.0;
/// The edges by which the later passes reach into what has settled, and those over which their result fades out.
const HALO: usize = 10;
const FADING_ROUNDS: usize = 12;
/// Cutting out a larger share of the surface costs more than it saves.
const MOST_UNSETTLED: f64 = 0.6;
/// On a smaller surface the later passes take too little time to be worth sparing.
const LEAST_VERTICES: usize = 100_000;

/// Runs `later` where it is needed.
pub fn finish(
    surface: &Surface,
    mut run: Run,
    later: impl FnOnce(&mut Run) -> Result<(), Error>,
) -> Result<Vec<Finding>, Error> {
    let Some(tile) = (surface.points.len() >= LEAST_VERTICES).then(|| unsettled(surface, &run.stage)).flatten() else {
        later(&mut run)?;
        return Ok(Finding::all(surface, &run.stage));
    };
    let mut all = Finding::all(surface, &run.stage);
    // What a smooth surface has lost is all of its noise, which the early notes only guess at.
    let squares = surface.regions.means_around(|vertex| all[vertex].moved.norm_squared());
    for (found, &region) in all.iter_mut().zip(&surface.regions.of_vertex) {
        found.noise = found.trust * squares[region as usize].sqrt();
    }
    if tile.own.is_empty() {
        return Ok(all);
    }
    let mut part = run.on_part(&tile.surface, &tile.members);
    later(&mut part)?;
    let mut shares = vec![0.0; tile.members.len()];
    for _ in 0..FADING_ROUNDS {
        shares = tile.surface.ring_mean(&shares);
        tile.own.iter().for_each(|&vertex| shares[vertex as usize] = 1.0);
    }
    for ((&vertex, late), share) in tile.members.iter().zip(Finding::all(&tile.surface, &part.stage)).zip(shares) {
        all[vertex as usize].blend(&late, share);
    }
    Ok(all)
}

/// `None` if that is most of the surface.
fn unsettled(surface: &Surface, stage: &Stage) -> Option<Tile> {
    let least_square = SETTLED_BEND.to_radians().cos().powi(2);
    let is_bent = |vertex: usize| {
        let normal = stage.pose.nodes[vertex].normal;
        surface.fans[vertex].iter().map(|&face| stage.pose.area_normals[face as usize]).any(|face| {
            let agreement = face.dot(&normal);
            agreement * agreement.abs() <= least_square * face.norm_squared() * normal.norm_squared()
        })
    };
    let regions = (0..surface.regions.count()).into_par_iter().map(|region| surface.regions.vertices(region));
    let bent: Vec<_> = regions.filter(|vertices| vertices.clone().any(is_bent)).collect();
    let is_little = |count: usize| count as f64 <= MOST_UNSETTLED * surface.points.len() as f64;
    is_little(bent.iter().map(ExactSizeIterator::len).sum())
        .then(|| surface.tile(&bent, HALO))
        .filter(|tile| is_little(tile.members.len()))
}
