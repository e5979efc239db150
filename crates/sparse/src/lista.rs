//! Non-negative sparse coding by a fixed number of learned shrinkage steps (Gregor and LeCun 2010).
//!
//! Unlike the paper, each step has its own inhibition matrix, and the thresholds are the row of
//! `analysis` that meets a constant in the patch vector.

use std::sync::Arc;

use crate::lanes::vectorised;
use crate::{Matrix, Precision, Scratch, Weights};

#[derive(Debug, Clone, PartialEq)]
pub struct Lista {
    /// Patch width × atoms: how strongly a patch calls for each atom.
    pub analysis: Matrix,
    /// Atoms × atoms, for each step after the first: how active atoms explain the others away.
    pub inhibition: Vec<Matrix>,
    /// Atoms × output width: the dictionary proper.
    pub atoms: Matrix,
}

/// A [`Lista`] in the form that it runs in.
#[derive(Debug, Clone)]
pub struct Coder {
    pub analysis: Weights,
    pub inhibition: Vec<Weights>,
    pub atoms: Weights,
}

/// A coder at work, with a row for each patch of a batch.
pub struct Codes {
    coder: Arc<Coder>,
    scratch: Scratch,
    drive: Matrix,
    /// The codes after each step.
    pub steps: Vec<Matrix>,
    /// The last codes times the atoms.
    pub decoded: Matrix,
}

impl Coder {
    pub fn new(lista: &Lista, precision: Precision) -> Self {
        Self {
            analysis: Weights::for_patches(&lista.analysis, precision),
            inhibition: lista.inhibition.iter().map(|matrix| Weights::for_codes(matrix, precision)).collect(),
            atoms: Weights::for_codes(&lista.atoms, precision),
        }
    }
}

impl Codes {
    pub fn new(lista: &Lista) -> Self {
        Self::of(Arc::new(Coder::new(lista, Precision::SixteenBits)))
    }

    pub fn of(coder: Arc<Coder>) -> Self {
        let drive = Matrix::zeros(0, coder.analysis.columns());
        let (steps, decoded) =
            (vec![drive.clone(); coder.inhibition.len() + 1], Matrix::zeros(0, coder.atoms.columns()));
        Self { coder, scratch: Scratch::default(), drive, steps, decoded }
    }

    /// Codes and decodes each row of `patches`.
    pub fn run(&mut self, patches: &Matrix) {
        let Self { coder, scratch, drive, steps, decoded } = self;
        steps.iter_mut().chain([&mut *drive, &mut *decoded]).for_each(|sums| sums.set_rows(patches.rows()));
        coder.analysis.multiply(drive.lanes_mut(), patches.lanes(), scratch);
        for step in 0..steps.len() {
            let (earlier, later) = steps.split_at_mut(step);
            if let Some(previous) = earlier.last() {
                coder.inhibition[step - 1].multiply(later[0].lanes_mut(), previous.lanes(), scratch);
            }
            vectorised(
                #[inline(always)]
                || {
                    for (code, &drive) in later[0].values_mut().iter_mut().zip(drive.values()) {
                        let sum = if step == 0 { drive } else { drive + *code };
                        *code = if sum > 0.0 { sum } else { 0.0 };
                    }
                },
            );
        }
        coder.atoms.multiply(decoded.lanes_mut(), steps[steps.len() - 1].lanes(), scratch);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_ista_s_matrices_it_recovers_a_planted_code() {
        // Sixteen correlated unit atoms in 32 dimensions.
        let atoms = Matrix::from_fn(16, 32, |atom, x| match x {
            31 => 0.6,
            _ => 0.8 * f32::from(x == atom),
        });
        let rate = 0.14;
        let coder = Lista {
            analysis: Matrix::from_fn(32, 16, |x, atom| rate * atoms.values()[atom * 32 + x]),
            inhibition: vec![Matrix::from_fn(16, 16, |a, b| if a == b { 1.0 - rate } else { -rate * 0.36 }); 150],
            atoms: atoms.clone(),
        };
        let patch = Matrix::from_fn(1, 32, |_, x| 2.0 * atoms.values()[3 * 32 + x] + atoms.values()[9 * 32 + x]);
        let mut codes = Codes::new(&coder);
        codes.run(&patch);
        for (atom, code) in codes.steps[150].values().iter().enumerate() {
            let planted = 2.0 * f32::from(atom == 3) + f32::from(atom == 9);
            assert!((code - planted).abs() < 1e-3, "atom {atom} has {code}");
        }
        assert!((codes.decoded.values()[31] - 1.8).abs() < 1e-3);
    }
}
