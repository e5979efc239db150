//! Smooths out the crumples that the passes can leave deep in a hole, out of sight of its boundary.

use scanmend_geometry::{Point, area_normal, corners};

use super::level::Level;

/// The mean of the unit normals round a crumpled vertex is shorter. At a cube's corner it is 0.58.
const LEAST_AGREEMENT: f64 = 0.5;
/// A face of a crumple is farther than this cosine from that mean.
const LEAST_COSINE: f64 = 0.2;
const MOST_ROUNDS: usize = 60;

pub fn untangle(level: &mut Level) {
    let count = level.points.len();
    let cap: Vec<_> = level.triangles.iter().filter(|face| corners(&level.is_new, face).contains(&true)).collect();
    let mut is_crumpled = vec![false; count];
    for _ in 0..MOST_ROUNDS {
        let normal = |face: &&_| area_normal(corners(&level.points, face)).try_normalize(0.0).unwrap_or_default();
        let normals: Vec<Point> = cap.iter().map(normal).collect();
        let corners = || cap.iter().zip(&normals).flat_map(|(face, normal)| face.map(|v| (v as usize, normal)));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fold_is_smoothed_out_and_a_right_angle_stays() {
        let (roof, triangles) = scanmend_geometry::terrain(15, |x, _| -(x - 11.0).abs());
        let roof: Vec<Point> = roof.into_iter().map(Point::from).collect();
        let is_new = |vertex: usize| roof[vertex].xy().iter().all(|at| (1.0..14.0).contains(at));
        let mut level = Level::new((0..15 * 15).collect(), &roof, is_new, triangles);
        level.points[7 * 15 + 4] += Point::new(2.0, 0.0, 1.0);
        untangle(&mut level);
        assert!(level.triangles.iter().all(|face| area_normal(corners(&level.points, face)).z > 0.0));
        assert!(level.points.iter().zip(&roof).all(|(after, before)| before.x < 9.0 || after == before));
    }
}
