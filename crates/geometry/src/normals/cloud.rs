//! Normals of points without faces: the plane that fits each moved point's neighbours.

use super::{Movement, Vector, redirect};
use crate::{KdTree, Point, exact_key, pca_normal, scatter};

/// About two rings of a regular sampling.
const NEIGHBOURS: usize = 16;
/// Stored normals over 60° apart lie across a hard edge, or on the two sides of a thin wall.
const SAME_SIDE: f64 = 0.5;
/// With fewer neighbours on a point's side, the stored normals are too noisy to choose by.
const FEWEST_ON_SIDE: usize = 5;
/// Neighbours spread less than this in a second direction lie on a line, and fix no plane.
const LEAST_SPREAD: f32 = 1e-6;

pub(super) fn refresh(stored: &[Vector], movement: Movement) -> Vec<Vector> {
    // The tree takes neither NaN nor many copies of one point.
    let is_finite = |vertex: &usize| movement.new[*vertex].iter().all(|value| value.is_finite());
    let mut distinct: Vec<usize> = (0..stored.len()).filter(is_finite).collect();
    distinct.sort_by_key(|&vertex| exact_key(movement.new[vertex]));
    distinct.dedup_by_key(|vertex| exact_key(movement.new[*vertex]));
    let points: Vec<Vector> = distinct.iter().map(|&vertex| movement.new[vertex]).collect();
    let mut fresh = stored.to_vec();
    let tree = KdTree::new(points.iter().map(|&point| Point::from(point)));
    let (mut all, mut on_side) = (Vec::new(), Vec::new());
    for vertex in (0..stored.len()).filter(|&vertex| movement.moved(vertex)) {
        let (point, normal) = (movement.new[vertex], Point::from(stored[vertex]));
        all.clear();
        on_side.clear();
        // The nearest is the point itself, which a scatter counts already.
        for found in tree.nearest(&point.into(), NEIGHBOURS).skip(1) {
            let offset = Point::from(points[found as usize]) - Point::from(point);
            let other = Point::from(stored[distinct[found as usize]]);
            all.push(offset);
            on_side.extend((normal.dot(&other) >= SAME_SIDE * normal.norm() * other.norm()).then_some(offset));
        }
        if let Some(fitted) = plane_normal(if on_side.len() + 1 < FEWEST_ON_SIDE { &all } else { &on_side }) {
            fresh[vertex] = redirect(normal.into(), fitted, fitted);
        }
    }
    fresh
}

/// `offsets` are nearest first.
fn plane_normal(offsets: &[Point]) -> Option<Point> {
    let reach = offsets.last()?.norm();
    let (spread, _) = scatter(offsets.iter().map(|offset| (offset / reach).cast()));
    let across = (spread.trace().powi(2) - spread.norm_squared()) / 2.0;
    (across > LEAST_SPREAD * spread.trace().powi(2)).then(|| pca_normal(spread).cast())
}
