//! Smooths out the crumples that the passes can leave deep in a hole, out of sight of its rim.

use super::level::Level;
use crate::geometry::{Point, area_normal, corners};

/// The mean of the unit normals round a crumpled vertex is shorter. At a cube's corner it is 0.58.
const LEAST_AGREEMENT: f64 = 0.5;
/// A face of a crumple is farther than this cosine from that mean.
const LEAST_COSINE: f64 = 0.2;
const MOST_ROUNDS: usize = 60;

pub fn iron(level: &mut Level) {
    let count = level.points.len();
    let patch: Vec<_> = level.triangles.iter().filter(|face| corners(&level.is_new, face).contains(&true)).collect();
    let mut is_crumpled = vec![false; count];
    for _ in 0..MOST_ROUNDS {
        let normal = |face: &&_| area_normal(corners(&level.points, face)).try_normalize(0.0).unwrap_or_default();
        let normals: Vec<Point> = patch.iter().map(normal).collect();
        let corners = || patch.iter().zip(&normals).flat_map(|(face, normal)| face.map(|v| (v as usize, normal)));
        let mut sums = vec![(Point::zeros(), 0.0); count];
        corners().for_each(|(vertex, normal)| sums[vertex] = (sums[vertex].0 + normal, sums[vertex].1 + 1.0));
        is_crumpled.fill(false);
        for (vertex, normal) in corners().filter(|&(vertex, _)| level.is_new[vertex]) {
            let (sum, faces) = sums[vertex];
            if sum.norm() < LEAST_AGREEMENT * faces || normal.dot(&sum) < LEAST_COSINE * sum.norm() {
                is_crumpled[vertex] = true;
                level.rings[vertex].iter().for_each(|&other| is_crumpled[other as usize] = true);
            }
        }
        if !is_crumpled.contains(&true) {
            return;
        }
        for vertex in (0..count).filter(|&vertex| is_crumpled[vertex] && level.is_new[vertex]) {
            let ring = &level.rings[vertex];
            level.points[vertex] =
                ring.iter().map(|&other| level.points[other as usize]).sum::<Point>() / ring.len() as f64;
        }
    }
}
