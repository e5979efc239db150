//! The cotangent Laplacian of a triangle mesh, as sparse rows.

use crate::cholesky::Row;
use crate::{Point, Triangle, area_normal, corners, sides};

/// For the side that leaves each corner, its weight, and the area that it gives each of its ends (Meyer and others 2003).
pub fn cotangent_weights(at: [Point; 3]) -> ([f64; 3], [f64; 3]) {
    let squares = [0, 1, 2].map(|k| (at[(k + 1) % 3] - at[k]).norm_squared());
    let total: f64 = squares.iter().sum();
    // A sliver counts as a little wider than it is, which bounds its weights.
    let area = (area_normal(at).norm() / 2.0).max(0.002 * total).max(f64::MIN_POSITIVE);
    let weights = squares.map(|square| (total - 2.0 * square) / (8.0 * area));
    if weights.iter().all(|&weight| weight >= 0.0) {
        (weights, [0, 1, 2].map(|k| weights[k] * squares[k] / 4.0))
    } else {
        (weights, weights.map(|weight| if weight < 0.0 { 0.0 } else { area / 4.0 }))
    }
}

/// The rows and columns from `fixed` on.
pub fn free_part(rows: &[Row], fixed: usize) -> Vec<Row> {
    let free = |&(vertex, value): &(u32, f64)| Some((vertex.checked_sub(fixed as u32)?, value));
    rows[fixed..].iter().map(|row| row.iter().filter_map(free).collect()).collect()
}

/// The cotangent Laplacian, with a positive diagonal at the start of each row, and each point's area.
pub fn laplacian<'a>(points: &[Point], triangles: impl Iterator<Item = &'a Triangle>) -> (Vec<Row>, Vec<f64>) {
    let start = |vertex: u32| {
        let mut row = Row::with_capacity(8);
        row.push((vertex, 0.0));
        row
    };
    let (mut rows, mut areas): (Vec<Row>, _) = ((0..points.len() as u32).map(start).collect(), vec![0.0; points.len()]);
    for triangle in triangles {
        let (weights, shares) = cotangent_weights(corners(points, triangle));
        for (([a, b], weight), share) in sides(*triangle).into_iter().zip(weights).zip(shares) {
            for (from, to) in [(a, b), (b, a)] {
                let row = &mut rows[from as usize];
                row[0].1 += weight;
                // The hub of a fan is not searched to its end.
                match row.iter_mut().rev().take(16).find(|entry| entry.0 == to) {
                    Some(entry) => entry.1 -= weight,
                    None => row.push((to, -weight)),
                }
                areas[from as usize] += share;
            }
        }
    }
    (rows, areas)
}
