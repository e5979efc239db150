//! Non-negative sparse coding by a fixed number of learned shrinkage steps (Gregor and LeCun 2010).
//!
//! Unlike the paper, each step has its own inhibition matrix, and the thresholds are the row of
//! `analysis` that meets a constant in the patch vector.

use crate::lanes::vectorised;
use crate::{Matrix, MemoryOrder, Quantised};

#[derive(Debug, Clone, PartialEq)]
pub struct Lista {
    /// Patch width × atoms: how strongly a patch calls for each atom.
    pub analysis: Matrix,
    /// Atoms × atoms, for each step after the first: how active atoms explain the others away.
    pub inhibition: Vec<Matrix>,
    /// Atoms × output width: the dictionary proper.
    pub atoms: Matrix,
}

/// A coder at work: its matrices in narrow form, and buffers with a row for each patch of a batch.
pub struct Codes {
    analysis: Quantised,
    inhibition: Vec<Quantised>,
    atoms: Quantised,
    drive: Matrix,
    /// The codes after each step.
    pub steps: Vec<Matrix>,
    /// The last codes times the atoms.
    pub decoded: Matrix,
}

impl Codes {
    pub fn new(coder: &Lista) -> Self {
        let (empty, narrow) =
            (Matrix::zeros(0, coder.analysis.columns()), |matrix| Quantised::new(matrix, MemoryOrder::RowByRow));
        Self {
            analysis: narrow(&coder.analysis),
            inhibition: coder.inhibition.iter().map(narrow).collect(),
            atoms: narrow(&coder.atoms),
            steps: vec![empty.clone(); coder.inhibition.len() + 1],
            drive: empty,
            decoded: Matrix::zeros(0, coder.atoms.columns()),
        }
    }

    /// Codes and decodes each row of `patches`.
    pub fn run(&mut self, patches: &Matrix) {
        let Self { analysis, inhibition, atoms, drive, steps, decoded } = self;
        for sums in [&mut *drive, &mut *decoded] {
            sums.set_rows(patches.rows());
            sums.values_mut().fill(0.0);
        }
        analysis.multiply_add(drive.lanes_mut(), patches.lanes());
        for step in 0..steps.len() {
            let (earlier, later) = steps.split_at_mut(step);
            later[0].set_rows(patches.rows());
            let code = later[0].lanes_mut();
            code.copy_from_slice(drive.lanes());
            if let Some(previous) = earlier.last() {
                inhibition[step - 1].multiply_add(code, previous.lanes());
            }
            vectorised(
                #[inline(always)]
                || {
                    for value in bytemuck::cast_slice_mut::<_, f32>(code) {
                        *value = value.max(0.0);
                    }
                },
            );
        }
        atoms.multiply_add(decoded.lanes_mut(), steps[steps.len() - 1].lanes());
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
