//! Closes seams whose two sides differ by no more than rounding.

use std::num::NonZero;

use rayon::prelude::*;
use scanmend_geometry::intersections::box_around;
use scanmend_geometry::{NONE, Nearest, Point, sides};

use super::sheets::Sheets;

/// Open vertices are one if they are nearer than this share of the shortest side of their faces,
/// or than the next of the longest.
const OF_SHORTEST: f64 = 1e-3;
const OF_LONGEST: f64 = 1e-9;

/// The positions with each such vertex put on its twin; `None` if there is none.
pub fn snapped(sheets: &Sheets) -> Option<Vec<[f64; 3]>> {
    let at = |vertex: u32| sheets.points[vertex as usize];
    let mut open: Vec<(u32, f64)> = Vec::new();
    for (&triangle, across) in sheets.triangles.iter().zip(&sheets.across).filter(|(_, across)| across.contains(&NONE))
    {
        let lengths = Point::from(sides(triangle).map(|[a, b]| (at(a) - at(b)).norm()));
        let tolerance = (OF_SHORTEST * lengths.min()).max(OF_LONGEST * lengths.max());
        let edges = sides(triangle).into_iter().zip(across).filter(|(_, other)| **other == NONE);
        open.extend(edges.flat_map(|(ends, _)| ends.map(|end| (end, tolerance))));
    }
    open.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    open.dedup_by_key(|(vertex, _)| *vertex);
    let origin = at(open.first()?.0);
    let size = box_around(open.iter().map(|&(vertex, _)| at(vertex))).extents().max_element();
    let narrowed: Vec<[f32; 3]> =
        open.iter().map(|&(vertex, _)| ((at(vertex) - origin) / size).cast().into()).collect();
    let tree = Nearest::new(&narrowed);
    let first_twin = |(&(vertex, tolerance), point): (&(u32, f64), &[f32; 3])| {
        let radius = (tolerance / size) as f32 + 4.0 * f32::EPSILON;
        let near = tree.find(point, const { NonZero::new(64).unwrap() }, radius).map(|other| open[other as usize]);
        let twins = near.filter(|&(other, its)| other < vertex && (at(other) - at(vertex)).norm() < tolerance.min(its));
        Some((vertex, twins.map(|(other, _)| other).min()?))
    };
    let pairs: Vec<(u32, u32)> = open.par_iter().zip(&narrowed).filter_map(first_twin).collect();
    if pairs.is_empty() {
        return None;
    }
    let mut points = sheets.points.clone();
    pairs.into_iter().for_each(|(vertex, twin)| points[vertex as usize] = points[twin as usize]);
    let place = |(&twin, own): (&u32, &Point)| (*points.get(twin as usize).unwrap_or(own)).into();
    Some(sheets.twins.iter().zip(&points).map(place).collect())
}
