//! Boxes, steps and thin plates under regular grids.

use std::collections::HashMap;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::field::log_uniform;
use super::sweep::Diagonals;
use super::{Shape, Vector};

type Cell = [usize; 3];

/// Blocks along each axis, of which the first and last stay empty.
const SIDE: usize = 6;

fn cells() -> impl Iterator<Item = Cell> {
    (0..(SIDE - 1).pow(3)).map(|i| [i % (SIDE - 1), i / (SIDE - 1) % (SIDE - 1), i / (SIDE - 1).pow(2)])
}

fn step(mut cell: Cell, axis: usize, by: usize) -> Cell {
    cell[axis % 3] += by;
    cell
}

/// A union of random boxes in which no two blocks meet along an edge alone.
fn blocks(rng: &mut ChaCha8Rng) -> Vec<Cell> {
    let mut filled = Vec::new();
    for _ in 0..rng.random_range(1..6) {
        let spans = [(); 3].map(|()| {
            let [a, b] = [(); 2].map(|()| rng.random_range(1..SIDE - 1));
            a.min(b)..=a.max(b)
        });
        filled.extend(cells().filter(|cell| (0..3).all(|axis| spans[axis].contains(&cell[axis]))));
    }
    loop {
        let mut squares = cells()
            .flat_map(|c| (0..3).map(move |a| [c, step(c, a, 1), step(step(c, a, 1), a + 1, 1), step(c, a + 1, 1)]));
        let chequered = |square: &[Cell; 4]| {
            let [a, b, c, d] = square.map(|cell| filled.contains(&cell));
            a == c && b == d && a != b
        };
        match squares.find(chequered) {
            Some(square) => filled.extend(square),
            None => return filled,
        }
    }
}

/// A solid of axis-aligned blocks, each about `size` grid squares across.
pub fn polycube(size: f64, rng: &mut ChaCha8Rng) -> Shape {
    let (filled, diagonals, graded) = (blocks(rng), Diagonals::random(rng), rng.random_bool(0.3));
    // For each axis: the grid lines' coordinates, and the line at which each block starts.
    let axes = [(); 3].map(|()| {
        let (mut lines, mut starts) = (vec![0.0], vec![0]);
        for _ in 0..SIDE {
            let thin = rng.random_bool(0.2);
            let width = if thin { rng.random_range(0.5..3.0) } else { size * rng.random_range(0.5..1.5) };
            let spacing = if graded { log_uniform(0.6, 2.4, rng) } else { 1.0 };
            let (count, from) = ((width / spacing).round().max(1.0) as usize, lines[lines.len() - 1]);
            let spacing = if thin { width / count as f64 } else { spacing };
            lines.extend((1..=count).map(|i| from + spacing * i as f64));
            starts.push(lines.len() - 1);
        }
        (lines, starts)
    });
    let (mut shape, mut names) = (Shape::default(), HashMap::new());
    for (cell, axis) in cells().flat_map(|cell| (0..3).map(move |axis| (cell, axis))) {
        let below = filled.contains(&cell);
        if below == filled.contains(&step(cell, axis, 1)) {
            continue;
        }
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        let span = |a: usize| axes[a].1[cell[a]]..axes[a].1[cell[a] + 1];
        for (i, j) in span(u).flat_map(|i| span(v).map(move |j| (i, j))) {
            let mut quad = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(|(i, j)| {
                let node = step(step(step([0; 3], axis, span(axis).end), u, i), v, j);
                *names.entry(node).or_insert_with(|| {
                    shape.positions.push(Vector::from_fn(|a, _| axes[a].0[node[a]]));
                    shape.positions.len() as u32 - 1
                })
            });
            if !below {
                quad.swap(1, 3);
            }
            shape.triangles.extend(diagonals.split(quad, i + j, rng));
        }
    }
    shape
}

#[cfg(test)]
mod tests {
    use super::super::test_rng;
    use super::*;

    #[test]
    fn polycubes_are_closed_with_axis_aligned_faces() {
        for seed in 0..30 {
            let shape = polycube(3.0, &mut test_rng(seed));
            assert!(shape.closed_volume() > 0.0);
            assert!(shape.triangles.iter().all(|&t| shape.area_normal(t).iter().filter(|x| **x != 0.0).count() == 1));
        }
    }
}
