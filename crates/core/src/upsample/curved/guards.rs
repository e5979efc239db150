//! What no edge may do, whatever the dictionary says: leave a flat face, bulge without cause, or fold.

use rayon::prelude::*;
use scanmend_geometry::folds::{are_apart, retreat};
use scanmend_geometry::{Offset, Point, Surface, Triangle, area_normal, corners};

use super::flats::flat_faces;

/// Faces within 60° of an edge's own may be the same smooth surface.
const SMOOTH_COSINE: f64 = 0.5 + 1e-6;
/// On a circle, an edge's midpoint rises by an eighth of its height over the next face's plane.
const MOST_BULGE: f64 = 0.25;
/// Bounds the work beside the hub of a huge fan.
pub const LONGEST_FAN: usize = 32;
const IN_LINE: f64 = 1.0 - 1e-8;
/// A curved triangle's normal stays within 70° of its triangle's.
const FOLDED_COSINE: f64 = 0.35;
const UNFOLDING_ROUNDS: i32 = 12;

/// The `wanted` moves of a midpoint subdivision's vertices, as far as they are allowed.
pub fn limit_moves(surface: &Surface, wanted: &[Offset]) -> Vec<Offset> {
    let normal = |face: &Triangle| area_normal(corners(&surface.points, face)).try_normalize(0.0).unwrap_or_default();
    let normals: Vec<Point> = surface.triangles.par_iter().map(normal).collect();
    let is_flat = flat_faces(surface, &normals);
    let allowed = |midpoint: usize| {
        let mut ends = surface.rings[midpoint].iter().map(|&end| end as usize).filter(|&end| surface.pinned[end]);
        let ends = [ends.next()?, ends.next()?];
        let edge = surface.points[ends[1]] - surface.points[ends[0]];
        let along = edge.try_normalize(0.0)?;
        // A border that runs straight on, or back along itself at a T-junction, must not open up.
        let in_line = |end: usize| {
            let mut others = surface.rings[end].iter().take(LONGEST_FAN).map(|&other| other as usize);
            others.any(|other| {
                let cosine = (surface.points[other] - surface.points[end]).normalize().dot(&along);
                other != midpoint && surface.on_border[other] && cosine.abs() > IN_LINE
            })
        };
        if surface.on_border[midpoint] && ends.into_iter().any(in_line) {
            return None;
        }
        let own = &surface.vertex_faces[midpoint][..surface.vertex_faces[midpoint].len().min(LONGEST_FAN)];
        let mut by: Point = wanted[midpoint].cast();
        by -= along * along.dot(&by);
        let mut planes = own.iter().filter(|&&face| is_flat[face as usize]).map(|&face| normals[face as usize]);
        if let Some(plane) = planes.next() {
            if planes.any(|other| other.dot(&plane) < 1.0 - 1e-5) {
                return None;
            }
            by -= plane * plane.dot(&by);
        }
        let around = ends.into_iter().flat_map(|end| surface.vertex_faces[end].iter().take(LONGEST_FAN));
        let smooth = around
            .map(|&face| normals[face as usize])
            .filter(|normal| own.iter().any(|&face| normals[face as usize].dot(normal) > SMOOTH_COSINE));
        let height = smooth.map(|normal| normal.dot(&edge).abs()).fold(0.0, f64::max);
        (height > 1e-4 * edge.norm()).then(|| by.cap_magnitude(MOST_BULGE * height).cast())
    };
    let moves = (0..surface.points.len()).into_par_iter();
    moves.map(|vertex| if surface.pinned[vertex] { None } else { allowed(vertex) }.unwrap_or_default()).collect()
}

/// Shortens the moves of the curved triangles that fold. `faces` holds each one's corners, then its midpoints.
pub fn unfold(surface: &Surface, faces: Vec<[Triangle; 2]>, moves: &mut [Offset]) {
    let is_folded = |[ends, midpoints]: &[Triangle; 2], moves: &[Offset]| {
        let (ends, bulges) =
            (corners(&surface.points, ends), corners(moves, midpoints).map(|by| by.cast::<f64>() * 4.0));
        let flat = area_normal(ends);
        (0..3).any(|corner| {
            let (next, last) = ((corner + 1) % 3, (corner + 2) % 3);
            let normal =
                (ends[next] - ends[corner] + bulges[corner]).cross(&(ends[last] - ends[corner] + bulges[last]));
            are_apart(&normal, &flat, FOLDED_COSINE)
        })
    };
    let shares: Vec<f32> = (1..=UNFOLDING_ROUNDS).map(|round| 0.75f32.powi(round)).collect();
    retreat(moves, &shares, |moves, _| {
        faces.par_iter().filter(|face| is_folded(face, moves)).flat_map_iter(|face| face[1]).collect()
    });
}
