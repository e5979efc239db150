//! A dictionary made ready for exact sparse coding, with the Gram matrix that all signals share.

use rayon::prelude::*;

use crate::lanes::{LANES, vectorised};
use crate::{Factor, Matrix, multiply};

/// Signals whose correlations come from one matrix product.
const BATCH: usize = 48;

/// The atoms in use, each with its coefficient.
pub type Code = Vec<(usize, f32)>;

#[derive(Debug, Clone)]
pub struct Atoms {
    /// An atom in each row.
    pub rows: Matrix,
    /// An atom in each column, then zero columns up to whole vectors.
    pub columns: Matrix,
    pub(super) gram: Matrix,
}

impl Atoms {
    /// There must be at least one row.
    pub fn new(rows: Matrix) -> Self {
        let columns = rows.transposed();
        let mut gram = Matrix::zeros(rows.rows(), columns.columns());
        multiply(gram.lanes_mut(), rows.factor(), columns.lanes());
        Self { rows, columns, gram }
    }

    /// Adds the signal that `code` stands for, times `share`.
    pub fn add_decoded(&self, code: &[(usize, f32)], share: f32, signal: &mut [f32]) {
        for &(atom, weight) in code {
            add_scaled(signal, share * weight, row(&self.rows, atom));
        }
    }

    /// Codes each row of `signals` on the current threads. `code` gets a workspace, the row's number
    /// and its correlations with the atoms.
    #[inline(always)]
    pub(super) fn code_all<Work>(
        &self,
        signals: &Matrix,
        workspace: impl Fn() -> Work + Sync,
        code: impl Fn(&mut Work, usize, &mut [f32]) -> Code + Sync,
    ) -> Vec<Code> {
        let (width, mut codes) = (self.columns.columns(), vec![Code::new(); signals.rows()]);
        let batches = signals.lanes().par_chunks(BATCH * signals.columns() / LANES).zip(codes.par_chunks_mut(BATCH));
        batches.enumerate().for_each_init(
            || (workspace(), Matrix::zeros(0, width)),
            |(work, correlations), (batch, (lanes, codes))| {
                correlations.set_rows(codes.len());
                multiply(correlations.lanes_mut(), Factor::new(lanes, signals.columns()), self.columns.lanes());
                vectorised(
                    #[inline(always)]
                    || {
                        for (index, correlations) in correlations.values_mut().chunks_exact_mut(width).enumerate() {
                            codes[index] = code(work, batch * BATCH + index, correlations);
                        }
                    },
                );
            },
        );
        codes
    }
}

#[inline(always)]
pub(super) fn row(matrix: &Matrix, row: usize) -> &[f32] {
    &matrix.values()[row * matrix.columns()..][..matrix.columns()]
}

#[inline(always)]
pub(super) fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// The place and size of the first largest score. Scores below 0 count as less than 0, in no order.
///
/// Positive floats are ordered like their bits, and reductions over integers are vectorised.
#[inline(always)]
pub(super) fn largest(scores: &[f32]) -> (usize, f32) {
    let bits: &[i32] = bytemuck::cast_slice(scores);
    let (mut best, mut place) = (i32::MIN, u32::MAX);
    for &score in bits {
        best = best.max(score);
    }
    for (index, &score) in bits.iter().enumerate() {
        place = place.min(if score == best { index as u32 } else { u32::MAX });
    }
    (place as usize, f32::from_bits(best as u32))
}
