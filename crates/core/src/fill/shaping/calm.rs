//! Tells where the passes gain little. In a surface that barely bends a thin plate is as true, and in a rough one
//! their last refinements are lost.

use scanmend_geometry::folds::are_apart;
use scanmend_geometry::{Point, area_normal, corners, sides};

use super::level::Level;

/// In degrees along an edge, after smoothing. A crease of about four times as much is above it.
const MOST_TURN: f64 = 2.0;
/// For each edge by which a hole is less deep than this, the surface may turn so much: a plate errs less there.
const SHALLOW: f64 = 4.0;
/// These keep a finished scan's grain from counting as bends.
const SMOOTHING_ROUNDS: usize = 2;
/// In degrees. In a rough surface, most faces lean farther than this from their corners' normals.
const ROUGH: f64 = 2.6;
/// In degrees along an edge. Beside a right angle the normals turn by about 45°.
const SHARP: f64 = 40.0;

fn vertex_normals(level: &Level) -> Vec<Point> {
    let mut normals = vec![Point::zeros(); level.points.len()];
    for face in &level.triangles {
        let normal = area_normal(corners(&level.points, face));
        face.iter().for_each(|&vertex| normals[vertex as usize] += normal);
    }
    normals
}

/// Of the old faces. Those beside a clean crease are too few to count.
pub fn is_rough(level: &Level) -> bool {
    let (normals, cosine) = (vertex_normals(level), ROUGH.to_radians().cos());
    let mut faces = vec![0; normals.len()];
    level.triangles.as_flattened().iter().for_each(|&vertex| faces[vertex as usize] += 1);
    let votes = level.triangles[level.cap_triangles..].iter().flat_map(|face| {
        let normal = area_normal(corners(&level.points, face));
        let inner =
            face.iter().map(|&vertex| vertex as usize).filter(|&vertex| faces[vertex] == level.rings[vertex].len());
        let normals = &normals;
        inner.map(move |vertex| if are_apart(&normal, &normals[vertex], cosine) { 1 } else { -1 })
    });
    votes.sum::<i32>() > 0
}

pub fn has_sharp_crease(level: &Level) -> bool {
    let (normals, cosine) = (vertex_normals(level), SHARP.to_radians().cos());
    let mut edges = level.triangles.iter().flat_map(|&face| sides(face));
    edges.any(|[a, b]| are_apart(&normals[a as usize], &normals[b as usize], cosine))
}

pub fn is_calm(level: &Level, depth: u32) -> bool {
    let mut normals = vertex_normals(level);
    let ring = |vertex: usize| level.rings[vertex].iter().map(|&other| other as usize);
    for _ in 0..SMOOTHING_ROUNDS {
        let mean = |vertex: usize| ring(vertex).fold(normals[vertex], |sum, other| sum + normals[other]).normalize();
        normals = (0..normals.len()).map(mean).collect();
    }
    // NaN, where the faces cancel out, fails the comparison.
    let least_cosine = (MOST_TURN * (SHALLOW - f64::from(depth)).max(1.0)).to_radians().cos();
    (0..normals.len()).all(|vertex| ring(vertex).all(|other| normals[vertex].dot(&normals[other]) > least_cosine))
}
