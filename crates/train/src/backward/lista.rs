//! Gradients through the sparse coder.

use scanmend_sparse::lanes::vectorised;
use scanmend_sparse::{Coder, Codes, Lista, Matrix, Precision, Scratch, multiply_add};

pub struct CoderBackward {
    /// The coder's matrices, transposed.
    transposed: Coder,
    scratch: Scratch,
    by_code: Matrix,
    by_earlier_code: Matrix,
    by_drive: Matrix,
    /// The gradient with respect to the patch vectors, after [`CoderBackward::run`].
    pub by_patches: Matrix,
}

impl CoderBackward {
    pub fn new(transposed: &Lista) -> Self {
        let empty = Matrix::zeros(0, transposed.analysis.rows());
        Self {
            transposed: Coder::new(transposed, Precision::SixteenBits),
            scratch: Scratch::default(),
            by_code: empty.clone(),
            by_earlier_code: empty.clone(),
            by_drive: empty,
            by_patches: Matrix::zeros(0, transposed.analysis.columns()),
        }
    }

    /// Adds to `gradient`. `sparsity` is the loss for each unit of the last codes.
    pub fn run(&mut self, patches: &Matrix, codes: &Codes, by_decoded: &Matrix, sparsity: f32, gradient: &mut Lista) {
        let Self {
            transposed: Coder { analysis, inhibition, atoms },
            scratch,
            by_code,
            by_earlier_code,
            by_drive,
            by_patches,
        } = self;
        for buffer in [&mut *by_code, &mut *by_earlier_code, &mut *by_drive, &mut *by_patches] {
            buffer.set_rows(patches.rows());
        }
        let last = &codes.steps[codes.steps.len() - 1];
        multiply_add(gradient.atoms.lanes_mut(), last.factor().transposed(), by_decoded.lanes());
        atoms.multiply(by_code.lanes_mut(), by_decoded.lanes(), scratch);
        by_code.values_mut().iter_mut().for_each(|by| *by += sparsity);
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
                inhibition[earlier].multiply(by_earlier_code.lanes_mut(), by_code.lanes(), scratch);
                std::mem::swap(by_code, by_earlier_code);
            }
        }
        multiply_add(gradient.analysis.lanes_mut(), patches.factor().transposed(), by_drive.lanes());
        analysis.multiply(by_patches.lanes_mut(), by_drive.lanes(), scratch);
    }
}
