//! Normals of points without faces: the plane that fits each moved point's neighbours.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};

use super::redirect;
use crate::{
    movement::Movement,
    vector::{Vector, add, cross, dot, is_finite, key, length, scale, sub},
};

/// About two rings of a regular sampling.
const NEIGHBOURS: NonZero<usize> = NonZero::new(16).unwrap();
/// Stored normals over 60° apart lie across a hard edge, or on the two sides of a thin wall.
const SAME_SIDE: f64 = 0.5;
/// With fewer neighbours on a point's side, the stored normals are too noisy to choose by.
const FEWEST_ON_SIDE: usize = 5;
/// Neighbours spread less than this in a second direction lie on a line, and fix no plane.
const LEAST_SPREAD: f64 = 1e-6;

pub(super) fn refresh(stored: &[Vector], movement: Movement) -> Vec<Vector> {
    // The tree takes neither NaN nor many copies of one point.
    let mut distinct: Vec<usize> = (0..stored.len()).filter(|&vertex| is_finite(movement.new[vertex])).collect();
    distinct.sort_by_key(|&vertex| key(movement.new[vertex]));
    distinct.dedup_by_key(|vertex| key(movement.new[*vertex]));
    let points: Vec<Vector> = distinct.iter().map(|&vertex| movement.new[vertex]).collect();
    let mut fresh = stored.to_vec();
    let Ok(tree) = ImmutableKdTree::<f64, 3>::new_from_slice(&points) else {
        return fresh;
    };
    let (mut all, mut on_side) = (Vec::new(), Vec::new());
    for vertex in movement.moved_vertices() {
        let (point, normal) = (movement.new[vertex], stored[vertex]);
        all.clear();
        on_side.clear();
        for found in tree.query(&point).nearest_n::<SquaredEuclidean<f64>>(NEIGHBOURS).execute() {
            let (offset, other) = (sub(points[found.item as usize], point), stored[distinct[found.item as usize]]);
            all.push(offset);
            if dot(normal, other) >= SAME_SIDE * length(normal) * length(other) {
                on_side.push(offset);
            }
        }
        if let Some(fitted) = plane_normal(if on_side.len() < FEWEST_ON_SIDE { &all } else { &on_side }) {
            fresh[vertex] = redirect(normal, fitted, fitted);
        }
    }
    fresh
}

/// The direction in which the points spread least, of any length and sign.
fn plane_normal(points: &[Vector]) -> Option<Vector> {
    let centre = scale(points.iter().copied().fold([0.0; 3], add), 1.0 / points.len() as f64);
    let covariance = points.iter().fold([[0.0; 3]; 3], |sum, &point| {
        let offset = sub(point, centre);
        [0, 1, 2].map(|row| add(sum[row], scale(offset, offset[row])))
    });
    // The adjugate has the same eigenvectors with the order reversed, so squaring it again and
    // again leaves only the one we want.
    let [a, b, c] = unit_trace(covariance);
    let mut power = [cross(b, c), cross(c, a), cross(a, b)];
    if trace(power) < LEAST_SPREAD {
        return None;
    }
    for _ in 0..6 {
        power = unit_trace(power.map(|row| power.map(|column| dot(row, column))));
    }
    power.into_iter().max_by(|&p, &q| dot(p, p).total_cmp(&dot(q, q))).filter(|&normal| is_finite(normal))
}

fn trace(matrix: [Vector; 3]) -> f64 {
    matrix[0][0] + matrix[1][1] + matrix[2][2]
}

fn unit_trace(matrix: [Vector; 3]) -> [Vector; 3] {
    matrix.map(|row| scale(row, 1.0 / trace(matrix)))
}
