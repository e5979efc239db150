//! Solves a symmetric, positive definite system that is known only by its product with a vector.

use nalgebra::DVector;

/// Preconditioned conjugate gradients, starting from zero. `precondition` applies a rough inverse of the
/// system; `DVector::clone` is none. It ends after `most_steps`, or once the squared residual, as the
/// preconditioner weighs it, has fallen to `tolerance` times what it was.
pub fn conjugate_gradients(
    system: impl Fn(&DVector<f64>) -> DVector<f64>,
    precondition: impl Fn(&DVector<f64>) -> DVector<f64>,
    right_side: DVector<f64>,
    most_steps: usize,
    tolerance: f64,
) -> DVector<f64> {
    let (mut solution, mut direction) = (DVector::zeros(right_side.len()), precondition(&right_side));
    let (mut size, mut residual) = (right_side.dot(&direction), right_side);
    let goal = tolerance * size;
    for _ in 0..most_steps {
        let image = system(&direction);
        let step = size / direction.dot(&image);
        if size <= goal || !step.is_normal() {
            break;
        }
        solution.axpy(step, &direction, 1.0);
        residual.axpy(-step, &image, 1.0);
        let preconditioned = precondition(&residual);
        let last_size = std::mem::replace(&mut size, residual.dot(&preconditioned));
        direction.axpy(1.0, &preconditioned, size / last_size);
    }
    solution
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::*;

    #[test]
    fn it_agrees_with_a_dense_factorisation_and_takes_a_right_side_of_zero() {
        let root = DMatrix::from_fn(8, 8, |row, column| ((row * 8 + column) as f64).powi(2).sin() * (1 + row) as f64);
        let matrix = &root * root.transpose() + DMatrix::identity(8, 8);
        let solve = |right_side: DVector<f64>| {
            conjugate_gradients(|x| &matrix * x, |x| x.component_div(&matrix.diagonal()), right_side, 20, 1e-24)
        };
        let right_side = DVector::from_fn(8, |row, _| row as f64 - 2.5);
        assert!((solve(right_side.clone()) - matrix.clone().cholesky().unwrap().solve(&right_side)).norm() < 1e-9);
        assert_eq!(solve(DVector::zeros(8)), DVector::zeros(8));
    }
}
