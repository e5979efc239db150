//! The part of a surface that a selection needs, so that local work costs what it touches.

use rayon::prelude::*;
use scanmend_geometry::intersections::{box_around, tree_of};
use scanmend_geometry::{NONE, Surface, Tile};

/// Beyond this share of the vertices, cutting an area out costs more than it saves.
const LARGEST_SHARE: f64 = 0.5;
/// In local edges: how near another sheet must be for a move to reach it.
const CLEARANCE: f64 = 3.0;

/// For each of `count` samples, the least weight of the input vertices at it.
pub fn least_weights(index_of_input: &[u32], count: usize, weights: &[f32]) -> Vec<f32> {
    let mut least = vec![1.0f32; count];
    for (&sample, &weight) in index_of_input.iter().zip(weights).filter(|(sample, _)| **sample != NONE) {
        least[sample as usize] = least[sample as usize].min(weight);
    }
    least
}

/// The regions with a vertex that `is_selected`, those that they could run into, and `margin` edges round them.
/// The tile keeps the whole's regions and has an `index_of_input`. `None` if the whole is as quick, or none is selected.
pub fn area_round(surface: &Surface, is_selected: impl Fn(usize) -> bool + Sync, margin: usize) -> Option<Tile> {
    let is_little = |count: usize| count > 0 && count as f64 <= LARGEST_SHARE * surface.points.len() as f64;
    let regions = || (0..surface.regions.count()).into_par_iter().map(|region| surface.regions.vertices(region));
    let selected: Vec<_> = regions().flat_map_iter(|vertices| vertices.filter(|&vertex| is_selected(vertex))).collect();
    if !is_little(selected.len()) {
        return None;
    }
    let region_of = |&vertex: &usize| surface.regions.of_vertex[vertex];
    let reach = |vertices: &[usize]| {
        let clearance = |vertex: usize| CLEARANCE * f64::from(surface.spacing[vertex]);
        box_around(
            vertices.iter().flat_map(|&v| [-1.0, 1.0].map(|way| surface.points[v].add_scalar(way * clearance(v)))),
        )
    };
    let tree = tree_of(&selected.chunk_by(|a, b| region_of(a) == region_of(b)).map(reach).collect::<Vec<_>>());
    let is_reached = |vertices: &std::ops::Range<usize>| {
        tree.intersect_aabb(&box_around(surface.points[vertices.clone()].iter().copied())).next().is_some()
    };
    let mut tile = surface.tile(&regions().filter(is_reached).collect::<Vec<_>>(), margin);
    if !is_little(tile.members.len()) {
        return None;
    }
    let mut place = vec![NONE; surface.points.len()];
    tile.members.iter().zip(0..).for_each(|(&vertex, new)| place[vertex as usize] = new);
    let in_tile = |&vertex: &u32| place.get(vertex as usize).copied().unwrap_or(NONE);
    tile.surface.index_of_input = surface.index_of_input.par_iter().map(in_tile).collect();
    Some(tile)
}
