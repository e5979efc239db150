//! Solves the sparse, symmetric, positive definite systems of a patch.
//!
//! An LDLᵀ factorisation row by row along the elimination tree, in nested dissection order.

use crate::{Point, bounds};

/// A sparse row: columns and values. Values of one column add up.
pub type Row = Vec<(u32, f64)>;

/// Parts this small are not worth dissecting.
const SMALLEST_PART: usize = 12;

pub struct Cholesky {
    /// The unknown that is eliminated at each step.
    order: Vec<u32>,
    /// Of L, below its diagonal.
    columns: Vec<Row>,
    diagonal: Vec<f64>,
}

impl Cholesky {
    /// `places` says where each unknown lies. `None` if the matrix is not positive definite.
    pub fn new(rows: &[Row], places: &[Point]) -> Option<Self> {
        let count = rows.len();
        let mut order: Vec<u32> = (0..count as u32).collect();
        dissect(&mut order, rows, places, &mut vec![false; count]);
        let mut step_of = vec![0; count];
        order.iter().enumerate().for_each(|(step, &unknown)| step_of[unknown as usize] = step);

        let (mut columns, mut diagonal) = (vec![Row::new(); count], Vec::with_capacity(count));
        let (mut parents, mut visited, mut work) = (vec![usize::MAX; count], vec![usize::MAX; count], vec![0.0; count]);
        let mut reached = Vec::new();
        for (step, &unknown) in order.iter().enumerate() {
            visited[step] = step;
            for &(column, value) in rows[unknown as usize].iter().filter(|entry| step_of[entry.0 as usize] <= step) {
                let (mut at, start) = (step_of[column as usize], reached.len());
                work[at] += value;
                while std::mem::replace(&mut visited[at], step) != step {
                    reached.push(at);
                    parents[at] = parents[at].min(step);
                    at = parents[at];
                }
                reached[start..].reverse();
            }
            let mut pivot = std::mem::take(&mut work[step]);
            while let Some(at) = reached.pop() {
                let value = std::mem::take(&mut work[at]);
                columns[at].iter().for_each(|&(row, entry)| work[row as usize] -= entry * value);
                let entry = value / diagonal[at];
                pivot -= entry * value;
                columns[at].push((step as u32, entry));
            }
            diagonal.push(Some(pivot).filter(|pivot| *pivot > 0.0)?);
        }
        Some(Self { order, columns, diagonal })
    }

    /// Turns three right-hand sides into their solutions.
    pub fn solve(&self, values: &mut [Point]) {
        let mut work: Vec<Point> = self.order.iter().map(|&unknown| values[unknown as usize]).collect();
        for (step, column) in self.columns.iter().enumerate() {
            let value = work[step];
            column.iter().for_each(|&(row, entry)| work[row as usize] -= value * entry);
        }
        for (step, column) in self.columns.iter().enumerate().rev() {
            let later: Point = column.iter().map(|&(row, entry)| work[row as usize] * entry).sum();
            work[step] = work[step] / self.diagonal[step] - later;
            values[self.order[step] as usize] = work[step];
        }
    }
}

/// Orders the two halves of `part` first, and the unknowns that join them last.
fn dissect(part: &mut [u32], rows: &[Row], places: &[Point], is_beyond: &mut [bool]) {
    if part.len() <= SMALLEST_PART {
        return;
    }
    let at = |unknown: &u32| places[*unknown as usize];
    let (low, high) = bounds(part.iter().map(at));
    let (axis, half) = ((high - low).iamax(), part.len() / 2);
    part.select_nth_unstable_by(half, |a, b| at(a)[axis].total_cmp(&at(b)[axis]));
    let (beyond, near) = part.split_at_mut(half);
    beyond.iter().for_each(|&unknown| is_beyond[unknown as usize] = true);
    let (inner, joining): (Vec<u32>, Vec<u32>) =
        near.iter().partition(|&&unknown| !rows[unknown as usize].iter().any(|entry| is_beyond[entry.0 as usize]));
    beyond.iter().for_each(|&unknown| is_beyond[unknown as usize] = false);
    near[..inner.len()].copy_from_slice(&inner);
    near[inner.len()..].copy_from_slice(&joining);
    dissect(beyond, rows, places, is_beyond);
    dissect(&mut near[..inner.len()], rows, places, is_beyond);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_the_vector_that_a_grid_s_matrix_was_applied_to() {
        let places: Vec<Point> = (0..400).map(|k| Point::new(f64::from(k % 20), f64::from(k / 20), 1.0)).collect();
        let row = |a: usize| {
            let near = (0..400).filter(|&b| (places[a] - places[b]).norm() == 1.0);
            near.map(|b| (b as u32, -1.0)).chain([(a as u32, 4.0)]).collect()
        };
        let rows: Vec<Row> = (0..400).map(row).collect();
        let mut values: Vec<Point> =
            rows.iter().map(|row| row.iter().map(|&(k, x)| places[k as usize] * x).sum()).collect();
        Cholesky::new(&rows, &places).unwrap().solve(&mut values);
        assert!(values.iter().zip(&places).all(|(found, truth)| (found - truth).norm() < 1e-10));
    }
}
