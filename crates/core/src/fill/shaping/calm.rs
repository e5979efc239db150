//! Tells where a thin plate is as true as the passes would make it: in a surface that barely bends.

use scanmend_geometry::{Point, area_normal, corners};

use super::level::Level;

/// In degrees along an edge, after smoothing. A crease of about four times as much is above it.
const MOST_TURN: f64 = 2.0;
/// For each edge by which a hole is less deep than this, the surface may turn so much: a plate errs less there.
const SHALLOW: f64 = 4.0;
/// These keep a finished scan's grain from counting as bends.
const SMOOTHING_ROUNDS: usize = 2;

pub fn is_calm(level: &Level, depth: u32) -> bool {
    let mut normals = vec![Point::zeros(); level.points.len()];
    for face in &level.triangles {
        let normal = area_normal(corners(&level.points, face));
        face.iter().for_each(|&vertex| normals[vertex as usize] += normal);
    }
    let ring = |vertex: usize| level.rings[vertex].iter().map(|&other| other as usize);
    for _ in 0..SMOOTHING_ROUNDS {
        let mean = |vertex: usize| ring(vertex).fold(normals[vertex], |sum, other| sum + normals[other]).normalize();
        normals = (0..normals.len()).map(mean).collect();
    }
    // NaN, where the faces cancel out, fails the comparison.
    let least_cosine = (MOST_TURN * (SHALLOW - f64::from(depth)).max(1.0)).to_radians().cos();
    (0..normals.len()).all(|vertex| ring(vertex).all(|other| normals[vertex].dot(&normals[other]) > least_cosine))
}
