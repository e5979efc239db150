//! The right side of many products, in the form that this processor multiplies fastest.

use crate::byte_matrix::{ByteMatrix, ByteScratch};
use crate::fixed_matrix::FixedMatrix;
use crate::fixed_point::FixedPoint;
use crate::lanes::Lanes;
use crate::{Matrix, MemoryOrder, Packed, Precision, Quantised};

#[derive(Debug, Clone)]
pub struct Weights(Form);

#[derive(Debug, Clone)]
enum Form {
    Dense(Quantised),
    Bytes(ByteMatrix),
    Sparse(FixedMatrix),
}

/// What a product works in.
#[derive(Default)]
pub struct Scratch {
    packed: Packed,
    bytes: ByteScratch,
}

impl Weights {
    /// For a left side with few zeros.
    pub fn for_patches(matrix: &Matrix, precision: Precision) -> Self {
        let dense = || Form::Dense(Quantised::new(matrix, MemoryOrder::RowByRow, precision));
        Self(ByteMatrix::if_fastest(matrix, precision).map_or_else(dense, Form::Bytes))
    }

    /// For a left side that is mostly zeros.
    pub fn for_codes(matrix: &Matrix, precision: Precision) -> Self {
        let dense = || Form::Dense(Quantised::new(matrix, MemoryOrder::RowByRow, precision));
        let fixed = FixedPoint::if_fastest(precision);
        Self(fixed.and_then(|fixed| FixedMatrix::new(matrix, fixed)).map_or_else(dense, Form::Sparse))
    }

    pub fn columns(&self) -> usize {
        match &self.0 {
            Form::Dense(matrix) => matrix.columns(),
            Form::Bytes(matrix) => matrix.columns(),
            Form::Sparse(matrix) => matrix.columns(),
        }
    }

    /// `out = left × self`, where `left` lies row by row.
    pub fn multiply(&self, out: &mut [Lanes], left: &[Lanes], scratch: &mut Scratch) {
        match &self.0 {
            Form::Dense(matrix) => matrix.multiply(out, left, &mut scratch.packed),
            Form::Bytes(matrix) => matrix.multiply(out, left, &mut scratch.bytes),
            Form::Sparse(matrix) => matrix.multiply(out, left),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wavy(row: usize, column: usize) -> f32 {
        ((row * 31 + column * column * 7) as f32).sin()
    }

    /// The error of each row of the product, as a share of its length, or of that which it would have if no terms cancelled.
    fn errors(left: &Matrix, right: &Matrix, form: impl Fn(&Matrix, FixedPoint) -> Option<Form>) -> Vec<f32> {
        let [mut exact, mut found] = [(); 2].map(|()| Matrix::zeros(left.rows(), right.columns()));
        crate::multiply(exact.lanes_mut(), left.factor(), right.lanes());
        let weights = Weights(form(right, FixedPoint::found().unwrap()).unwrap());
        weights.multiply(found.lanes_mut(), left.lanes(), &mut Scratch::default());
        let squares = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>();
        let error = |row: usize| {
            let [left, exact, found] = [left, &exact, &found].map(|all| bytemuck::cast_slice::<_, f32>(all.row(row)));
            let off: f32 = exact.iter().zip(found).map(|(a, b)| (a - b).powi(2)).sum();
            let usual = squares(left) * squares(right.values()) / right.rows() as f32;
            (off / squares(exact).max(usual).max(1e-18)).sqrt()
        };
        (0..left.rows()).map(error).collect()
    }

    fn bytes(matrix: &Matrix, fixed: FixedPoint) -> Option<Form> {
        ByteMatrix::new(matrix, fixed).map(Form::Bytes)
    }

    fn sparse(matrix: &Matrix, fixed: FixedPoint) -> Option<Form> {
        FixedMatrix::new(matrix, fixed).map(Form::Sparse)
    }

    #[test]
    fn fixed_point_agrees_with_floats_whatever_the_size_of_a_row() {
        let size = |row: usize| if row == 3 { 0.0 } else { 10f32.powi(row as i32 % 11 - 5) };
        for (inner, columns) in [(48, 16), (96, 176), (288, 80)] {
            let right = Matrix::from_fn(inner, columns, |row, column| wavy(column, row));
            let patches = Matrix::from_fn(21, inner, |row, column| size(row) * wavy(row * row, column + row));
            let codes = Matrix::from_fn(21, inner, |row, column| size(row) * (wavy(row, column) - 0.6).max(0.0));
            let [dense, codes] = [errors(&patches, &right, bytes), errors(&codes, &right, sparse)];
            assert!(dense.iter().all(|&error| error < 0.03), "{dense:?}");
            assert!(codes.iter().all(|&error| error < 0.003), "{codes:?}");
        }
    }

    #[test]
    fn a_row_that_equals_a_column_does_not_overflow() {
        for sign in [-1.0, 1.0] {
            let left = Matrix::from_fn(16, 480, |row, column| 3.0 * f32::from(column % (row + 1) == 0));
            let right = Matrix::from_fn(480, 16, |row, column| sign * f32::from(row % (column + 1) == 0));
            let all = [errors(&left, &right, bytes), errors(&left, &right, sparse)].concat();
            assert!(all.iter().all(|&error| error < 0.02), "{all:?}");
        }
    }

    #[test]
    fn a_matrix_of_zeros_gives_zeros() {
        let (left, right) = (Matrix::from_fn(16, 48, wavy), Matrix::zeros(48, 32));
        assert_eq!([errors(&left, &right, bytes), errors(&left, &right, sparse)], [[0.0; 16]; 2]);
    }
}
