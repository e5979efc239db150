//! One round of dictionary learning: Lasso codes, then the method of optimal directions (Engan,
//! Aase and Husøy 1999).

use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::atoms::row;
use crate::{Atoms, Code, Matrix};

/// Holds each atom to its old direction by this share of its use, which keeps the system regular.
const STEADYING: f64 = 1e-3;
/// Of two atoms this much alike, one is wasted.
const TWIN_COSINE: f32 = 0.99;

/// Better atoms for `signals`, of length 1, and the mean of ‖Dα − x‖² + `penalty` ‖α‖₁ with the old ones.
pub fn improve(atoms: Matrix, signals: &Matrix, penalty: f32, most: usize) -> (Matrix, f64) {
    let (count, length) = (atoms.rows(), atoms.columns());
    let atoms = Atoms::new(atoms);
    let codes = atoms.lasso(signals, penalty, most);
    let error = |(signal, code): (usize, &Code)| {
        let mut rest = row(signals, signal).to_vec();
        atoms.add_decoded(code, -1.0, &mut rest);
        rest.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>()
    };
    let errors: Vec<f64> = codes.par_iter().enumerate().map(error).collect();
    let sizes: f64 = codes.iter().flatten().map(|&(_, weight)| f64::from(weight.abs())).sum();
    let objective = (errors.iter().sum::<f64>() + f64::from(penalty) * sizes) / codes.len().max(1) as f64;

    // The normal equations, A Aᵀ Dᵀ = A Xᵀ.
    let (mut together, mut targets) = (DMatrix::<f64>::zeros(count, count), vec![0.0; count * length]);
    for (signal, code) in codes.iter().enumerate() {
        for &(atom, weight) in code {
            code.iter().for_each(|&(other, by)| together[(other, atom)] += f64::from(weight) * f64::from(by));
            let target = targets[atom * length..].iter_mut().zip(row(signals, signal));
            target.for_each(|(sum, &value)| *sum += f64::from(weight) * f64::from(value));
        }
    }
    let uses = together.diagonal();
    let holds = uses.map(|used| if used > 0.0 { STEADYING * used } else { 1.0 });
    together.set_diagonal(&(&uses + &holds));
    let held = |atom: usize, place: usize| holds[atom] * f64::from(row(&atoms.rows, atom)[place]);
    let targets = DMatrix::from_fn(count, length, |atom, place| targets[atom * length + place] + held(atom, place));
    let Some(factor) = together.cholesky() else { return (atoms.rows, objective) };
    let mut solved = factor.solve(&targets);

    let mut worst: Vec<usize> = (0..errors.len()).filter(|&signal| errors[signal] > 0.0).collect();
    worst.sort_by(|&a, &b| errors[a].total_cmp(&errors[b]));
    for (atom, mut values) in solved.row_iter_mut().enumerate() {
        let has_twin = row(&atoms.gram, atom)[..atom].iter().any(|product| product.abs() > TWIN_COSINE);
        if (uses[atom] == 0.0 || has_twin)
            && let Some(signal) = worst.pop()
        {
            values.iter_mut().zip(row(signals, signal)).for_each(|(value, &new)| *value = new.into());
        }
        values.try_normalize_mut(0.0);
    }
    (Matrix::from_fn(count, length, |atom, place| solved[(atom, place)] as f32), objective)
}
