//! Gradients through the sparse coder.

use scanmend_core::coding::{Coder, Codes, Matrix, multiply, multiply_add};
use scanmend_core::lanes::vectorised;

pub struct CoderBackward {
    by_code: Matrix,
    by_earlier_code: Matrix,
    by_drive: Matrix,
    /// The gradient with respect to the patch vectors, after [`CoderBackward::run`].
    pub by_patches: Matrix,
}

impl CoderBackward {
    pub fn new(coder: &Coder) -> Self {
        let empty = Matrix::zeros(0, coder.analysis.columns());
        Self {
            by_code: empty.clone(),
            by_earlier_code: empty.clone(),
            by_drive: empty,
            by_patches: Matrix::zeros(0, coder.analysis.rows()),
        }
    }

    /// Adds to `gradient`. `sparsity` is the loss for each unit of the last codes.
    pub fn run(
        &mut self,
        transposed: &Coder,
        patches: &Matrix,
        codes: &Codes,
        by_decoded: &Matrix,
        sparsity: f32,
        gradient: &mut Coder,
    ) {
        let Self { by_code, by_earlier_code, by_drive, by_patches } = self;
        for buffer in [&mut *by_code, &mut *by_earlier_code, &mut *by_drive, &mut *by_patches] {
            buffer.set_rows(patches.rows());
        }
        let last = &codes.steps[codes.steps.len() - 1];
        multiply_add(gradient.atoms.lanes_mut(), last.factor().transposed(), by_decoded.lanes());
        by_code.values_mut().fill(sparsity);
        multiply_add(by_code.lanes_mut(), by_decoded.factor(), transposed.atoms.lanes());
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
                let inhibition = gradient.inhibition[earlier].lanes_mut();
                multiply_add(inhibition, codes.steps[earlier].factor().transposed(), by_code.lanes());
                multiply(by_earlier_code.lanes_mut(), by_code.factor(), transposed.inhibition[earlier].lanes());
                std::mem::swap(by_code, by_earlier_code);
            }
        }
        multiply_add(gradient.analysis.lanes_mut(), patches.factor().transposed(), by_drive.lanes());
        multiply(by_patches.lanes_mut(), by_drive.factor(), transposed.analysis.lanes());
    }
}
