//! Spares the later passes where the earlier ones have left a surface with nothing more to find.

use rayon::prelude::*;
use scanmend_geometry::{Offset, Surface, Tile, vertex_normal};

/// The edges by which the later passes reach into what has settled, and those over which their result fades out.
const HALO: usize = 10;
const FADING_ROUNDS: usize = 12;
/// Cutting out a larger share of the surface costs more than it saves.
const MOST_UNFINISHED: f64 = 0.6;
/// On a smaller surface the later passes take too little time to be worth sparing.
const LEAST_VERTICES: usize = 100_000;

/// The regions in which a face is more than `degrees` from a corner's normal. `None` if all should go on.
pub fn unfinished(surface: &Surface, moves: &[Offset], degrees: f32) -> Option<Tile> {
    if surface.points.len() < LEAST_VERTICES {
        return None;
    }
    let least_square = degrees.to_radians().cos().powi(2);
    let area_normals = surface.area_normals(moves);
    let is_bent = |vertex: usize| {
        let normal = vertex_normal(surface, &area_normals, vertex);
        surface.vertex_faces[vertex].iter().map(|&face| area_normals[face as usize]).any(|face| {
            let agreement = face.dot(&normal);
            agreement * agreement.abs() <= least_square * face.norm_squared() * normal.norm_squared()
        })
    };
    let regions = (0..surface.regions.count()).into_par_iter().map(|region| surface.regions.vertices(region));
    let bent: Vec<_> = regions.filter(|vertices| vertices.clone().any(is_bent)).collect();
    let is_little = |count: usize| count as f64 <= MOST_UNFINISHED * surface.points.len() as f64;
    is_little(bent.iter().map(ExactSizeIterator::len).sum())
        .then(|| surface.tile(&bent, HALO))
        .filter(|tile| is_little(tile.members.len()))
}

/// For each vertex of an [`unfinished`] tile, its index in the whole and the share that the later result has in it.
pub fn later_shares(tile: &Tile) -> impl Iterator<Item = (usize, f32)> {
    let mut shares = vec![0.0; tile.members.len()];
    for _ in 0..FADING_ROUNDS {
        shares = tile.surface.ring_mean(&shares);
        tile.own.iter().for_each(|&vertex| shares[vertex as usize] = 1.0);
    }
    tile.members.iter().map(|&vertex| vertex as usize).zip(shares)
}
