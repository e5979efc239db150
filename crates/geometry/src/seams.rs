//! Closes seams whose two sides differ by no more than rounding.

use rayon::prelude::*;

use crate::winding::faces_across;
use crate::{Csr, KdTree, NONE, Point, Triangle, corners, sides};

/// Open vertices are one if they are nearer than this share of the shortest side of their faces,
/// or than the next of the longest.
const OF_SHORTEST: f64 = 1e-3;
const OF_LONGEST: f64 = 1e-9;

/// The triangles with a vertex that is `on_border`, each with the faces across it.
pub fn border_faces(triangles: &[Triangle], vertex_faces: &Csr, on_border: &[bool]) -> Vec<(Triangle, [u32; 3])> {
    let faces = triangles.par_iter().enumerate().filter(|(_, triangle)| corners(on_border, triangle).contains(&true));
    faces.map(|(face, &triangle)| (triangle, faces_across(triangles, vertex_faces, face))).collect()
}

/// The input's `positions`, with the sides of such seams made equal; `None` if there is none.
///
/// `welded` gives each input vertex's place among the `points`. The `faces` are over those, each with
/// the faces across it; any without an open edge may be left out.
pub fn snapped(
    positions: &[[f64; 3]],
    welded: &[u32],
    points: &[Point],
    faces: impl Iterator<Item = (Triangle, [u32; 3])>,
) -> Option<Vec<[f64; 3]>> {
    let at = |vertex: u32| points[vertex as usize];
    let mut open: Vec<(u32, f64)> = Vec::new();
    for (triangle, across) in faces.filter(|(_, across)| across.contains(&NONE)) {
        let lengths = Point::from(sides(triangle).map(|[a, b]| (at(a) - at(b)).norm()));
        let tolerance = (OF_SHORTEST * lengths.min()).max(OF_LONGEST * lengths.max());
        let edges = sides(triangle).into_iter().zip(across).filter(|(_, other)| *other == NONE);
        open.extend(edges.flat_map(|(ends, _)| ends.map(|end| (end, tolerance))));
    }
    open.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    open.dedup_by_key(|(vertex, _)| *vertex);
    let tree = (!open.is_empty()).then(|| KdTree::new(open.iter().map(|&(vertex, _)| at(vertex))))?;
    let first_match = |&(vertex, tolerance): &(u32, f64)| {
        let near = tree.within(&at(vertex), 64, tolerance).map(|other| open[other as usize]);
        let same = near.filter(|&(other, its)| other < vertex && (at(other) - at(vertex)).norm() < tolerance.min(its));
        Some((vertex, same.map(|(other, _)| other).min()?))
    };
    let pairs: Vec<(u32, u32)> = open.par_iter().filter_map(first_match).collect();
    if pairs.is_empty() {
        return None;
    }
    let mut points = points.to_vec();
    pairs.into_iter().for_each(|(vertex, first)| points[vertex as usize] = points[first as usize]);
    let place = |(&vertex, own): (&u32, &[f64; 3])| points.get(vertex as usize).map_or(*own, |&point| point.into());
    Some(welded.iter().zip(positions).map(place).collect())
}
