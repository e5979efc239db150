//! Gradients through the sparse coder.

use scanmend_sparse::lanes::vectorised;
use scanmend_sparse::{Codes, Lista, Matrix, MemoryOrder, Quantised, multiply_add};

pub struct CoderBackward {
    /// The coder's matrices, transposed.
    analysis: Quantised,
    inhibition: Vec<Quantised>,
    atoms: Quantised,
    by_code: Matrix,
    by_earlier_code: Matrix,
    by_drive: Matrix,
    /// The gradient with respect to the patch vectors, after [`CoderBackward::run`].
    pub by_patches: Matrix,
}

impl CoderBackward {
    pub fn new(transposed: &Lista) -> Self {
        let (empty, narrow) =
            (Matrix::zeros(0, transposed.analysis.rows()), |matrix| Quantised::new(matrix, MemoryOrder::RowByRow));
        Self {
            analysis: narrow(&transposed.analysis),
            inhibition: transposed.inhibition.iter().map(narrow).collect(),
            atoms: narrow(&transposed.atoms),
            by_code: empty.clone(),
            by_earlier_code: empty.clone(),
            by_drive: empty,
            by_patches: Matrix::zeros(0, transposed.analysis.columns()),
        }
    }

    /// Adds to `gradient`. `sparsity` is the loss for each unit of the last codes.
    pub fn run(&mut self, patches: &Matrix, codes: &Codes, by_decoded: &Matrix, sparsity: f32, gradient: &mut Lista) {
        let Self { analysis, inhibition, atoms, by_code, by_earlier_code, by_drive, by_patches } = self;
        for buffer in [&mut *by_code, &mut *by_earlier_code, &mut *by_drive, &mut *by_patches] {
            buffer.set_rows(patches.rows());
        }
        let last = &codes.steps[codes.steps.len() - 1];
        multiply_add(gradient.atoms.lanes_mut(), last.factor().transposed(), by_decoded.lanes());
        by_code.values_mut().fill(sparsity);
        atoms.multiply_add(by_code.lanes_mut(), by_decoded.lanes());
        by_drive.values_mut().fill(0.0);
        for (step, code) in codes.steps.iter().enumerate().rev() {
            vectorised(
                #[inline(always)]
                || {
                    for ((by_code, by_drive), &code) in
                        by_code.values_mut().iter_mut().zip(by_drive.values_mut()).zip(code.values())
                    {
                        *by_code = if code > 0.0 { *by_code } else { 0.0 };
                        *by_drive += *by_code;
                    }
                },
            );
            if let Some(earlier) = step.checked_sub(1) {
                let by_inhibition = gradient.inhibition[earlier].lanes_mut();
                multiply_add(by_inhibition, codes.steps[earlier].factor().transposed(), by_code.lanes());
                by_earlier_code.values_mut().fill(0.0);
                inhibition[earlier].multiply_add(by_earlier_code.lanes_mut(), by_code.lanes());
                std::mem::swap(by_code, by_earlier_code);
            }
        }
        multiply_add(gradient.analysis.lanes_mut(), patches.factor().transposed(), by_drive.lanes());
        by_patches.values_mut().fill(0.0);
        analysis.multiply_add(by_patches.lanes_mut(), by_drive.lanes());
    }
}
