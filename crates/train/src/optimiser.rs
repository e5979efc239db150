//! SOAP (Vyas and others 2024): Adam, run in the eigenbasis of each matrix's gradient statistics.

use nalgebra::DMatrix;
use scanmend_sparse::lanes::LANES;
use scanmend_sparse::{Factor, Matrix, multiply, multiply_add};

const MOMENTUM: f32 = 0.93;
const MEMORY: f32 = 0.99;
const WEIGHT_DECAY: f32 = 0.02;
/// The bases drift slowly, and finding them costs as much as several steps.
const STEPS_PER_REFRESH: usize = 32;

/// The optimiser's state for one matrix, whose rows it pads to whole vectors.
pub struct Soap {
    /// Running means of the gradient and of its square, in the bases.
    mean: Matrix,
    square: Matrix,
    rows: Side,
    columns: Side,
}

/// The statistics of a gradient's rows, or of its columns.
struct Side {
    covariance: Matrix,
    /// One eigenvector in each column.
    basis: Matrix,
}

fn product(left: Factor, right: &Matrix, rows: usize) -> Matrix {
    let mut out = Matrix::zeros(rows, right.columns());
    multiply(out.lanes_mut(), left, right.lanes());
    out
}

impl Side {
    fn new(size: usize) -> Self {
        Self { covariance: Matrix::zeros(size, size), basis: Matrix::from_fn(size, size, |a, b| f32::from(a == b)) }
    }

    fn observe(&mut self, samples: &Matrix) {
        self.covariance.values_mut().iter_mut().for_each(|value| *value *= MEMORY);
        multiply_add(self.covariance.lanes_mut(), samples.factor().transposed(), samples.lanes());
    }

    /// One round of orthogonal iteration. Returns, for each new eigenvector, the old one it grew from.
    fn refresh(&mut self) -> Vec<usize> {
        let size = self.basis.rows();
        let as_nalgebra = |matrix: &Matrix| DMatrix::from_row_slice(size, size, matrix.values());
        let old = as_nalgebra(&self.basis);
        let grown = as_nalgebra(&product(self.covariance.factor(), &self.basis, size));
        let strength: Vec<f32> = (0..size).map(|k| old.column(k).dot(&grown.column(k))).collect();
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| strength[b].total_cmp(&strength[a]));
        // A trace of the old basis keeps directions that no gradient has touched.
        let new = (grown / strength[order[0]].max(1e-30) + old * 1e-7).select_columns(&order).qr().q();
        self.basis = Matrix::from_fn(size, size, |row, column| new[(row, column)]);
        order
    }
}

impl Soap {
    pub fn new(weights: &Matrix) -> Self {
        let (rows, columns) = (weights.rows().next_multiple_of(LANES), weights.columns());
        let zeros = Matrix::zeros(rows, columns);
        Self { mean: zeros.clone(), square: zeros, rows: Side::new(rows), columns: Side::new(columns) }
    }

    /// All that a checkpoint must hold.
    pub fn matrices_mut(&mut self) -> [&mut Matrix; 6] {
        let Self { mean, square, rows, columns } = self;
        [mean, square, &mut rows.covariance, &mut rows.basis, &mut columns.covariance, &mut columns.basis]
    }

    fn rotated(&self, matrix: &Matrix) -> Matrix {
        let half = product(self.rows.basis.factor().transposed(), matrix, matrix.rows());
        product(half.factor(), &self.columns.basis, matrix.rows())
    }

    fn unrotated(&self, matrix: &Matrix) -> Matrix {
        let half = product(self.rows.basis.factor(), matrix, matrix.rows());
        product(half.factor(), &self.columns.basis.transposed(), matrix.rows())
    }

    /// Moves `weights` against `gradient`. Steps are counted from 1.
    pub fn step(&mut self, weights: &mut Matrix, mut gradient: Matrix, rate: f32, step: usize) {
        gradient.set_rows(self.mean.rows());
        let mut change = self.rotated(&gradient);
        let (mean_bias, square_bias) = (1.0 - MOMENTUM.powf(step as f32), 1.0 - MEMORY.powf(step as f32));
        for ((change, mean), square) in
            change.values_mut().iter_mut().zip(self.mean.values_mut()).zip(self.square.values_mut())
        {
            *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * *change;
            *square = MEMORY * *square + (1.0 - MEMORY) * (*change * *change + 1e-18);
            *change = (*mean / mean_bias / (*square / square_bias).sqrt()).clamp(-2.0, 2.0);
        }
        for (weight, change) in weights.values_mut().iter_mut().zip(self.unrotated(&change).values()) {
            *weight -= rate * (change + WEIGHT_DECAY * *weight);
        }
        self.rows.observe(&gradient.transposed());
        self.columns.observe(&gradient);
        if step.is_multiple_of(STEPS_PER_REFRESH) || step.is_power_of_two() {
            let mean = self.unrotated(&self.mean);
            let (rows, columns) = (self.rows.refresh(), self.columns.refresh());
            let square = self.square.values();
            self.square =
                Matrix::from_fn(rows.len(), columns.len(), |r, c| square[rows[r] * columns.len() + columns[c]]);
            self.mean = self.rotated(&mean);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_solves_a_badly_conditioned_least_squares_problem() {
        let mixing = Matrix::from_fn(16, 16, |a, b| 0.9f32.powi(a.abs_diff(b) as i32));
        let goal = Matrix::from_fn(16, 16, |a, b| ((a * 5 + b * b) as f32).sin());
        let mut weights = Matrix::zeros(16, 16);
        let mut soap = Soap::new(&weights);
        let miss =
            |weights: &Matrix| Matrix::from_fn(16, 16, |a, b| weights.values()[a * 16 + b] - goal.values()[a * 16 + b]);
        for step in 1..=1500 {
            let gradient = product(mixing.factor(), &miss(&weights), 16);
            soap.step(&mut weights, gradient, 0.05 * (1.0 - step as f32 / 1500.0), step);
        }
        let worst = miss(&weights).values().iter().fold(0.0, |worst, miss| miss.abs().max(worst));
        assert!(worst < 0.02, "{worst}");
    }
}
