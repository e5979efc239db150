//! The exact coders against least squares and optimality conditions, and learning against a planted dictionary.

use nalgebra::{DMatrix, DVector};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::index::sample;
use rand_distr::{Distribution, StandardNormal};
use scanmend_sparse::{Atoms, Code, Matrix, Stop, improve};

const LENGTH: usize = 25;

/// Columns of length 1.
fn random(count: usize, seed: u64) -> DMatrix<f64> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut columns = DMatrix::from_fn(LENGTH, count, |_, _| StandardNormal.sample(rng));
    columns.column_iter_mut().for_each(|mut column| column /= column.norm());
    columns
}

fn as_rows(columns: &DMatrix<f64>) -> Matrix {
    Matrix::from_fn(columns.ncols(), 32, |row, place| if place < LENGTH { columns[(place, row)] as f32 } else { 0.0 })
}

fn dense(code: &Code, count: usize) -> DVector<f64> {
    DVector::from_fn(count, |atom, _| code.iter().find(|term| term.0 == atom).map_or(0.0, |term| term.1.into()))
}

/// Tries every atom at every step, with a whole least-squares fit for each.
fn by_brute_force(atoms: &DMatrix<f64>, signal: &DVector<f64>, most: usize, error: f64) -> Code {
    let (mut code, mut left) = (Code::new(), signal.norm_squared());
    while code.len() < most && left > error {
        let fit = |atom: usize| {
            let used: Vec<usize> = code.iter().map(|term| term.0).chain([atom]).collect();
            let part = atoms.select_columns(&used);
            let weights = part.tr_mul(&part).cholesky().unwrap().solve(&part.tr_mul(signal));
            let code: Code = used.into_iter().zip(weights.iter().map(|&weight| weight as f32)).collect();
            (code, (signal - part * weights).norm_squared())
        };
        let unused = (0..atoms.ncols()).filter(|&atom| code.iter().all(|term| term.0 != atom));
        (code, left) = unused.map(fit).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    }
    code
}

#[test]
fn pursuit_agrees_with_brute_force_with_and_without_holes() {
    let atoms = random(63, 1);
    // From no hole to more holes than known values.
    let known = DMatrix::from_fn(LENGTH, 60, |place, signal| f64::from((place * 7 + signal) % LENGTH >= signal / 4));
    let signals = random(60, 2).component_mul(&known);
    let stop = Stop { atoms: 5, error: 0.012, ..Stop::default() };
    let codes = Atoms::new(as_rows(&atoms)).pursue(&as_rows(&signals), Some(&as_rows(&known)), LENGTH, stop);
    for (index, code) in codes.iter().enumerate() {
        let masked = DMatrix::from_diagonal(&known.column(index)) * &atoms;
        let expected = by_brute_force(&masked, &signals.column(index).into(), 5, 0.012 * known.column(index).sum());
        assert!((dense(code, 63) - dense(&expected, 63)).amax() < 1e-3, "signal {index}");
    }
    assert!(codes.iter().any(|code| code.len() == 5) && codes.iter().any(|code| code.len() < 4));
}

#[test]
fn the_lasso_meets_its_optimality_conditions() {
    let (atoms, signals) = (random(63, 3), random(200, 4));
    for penalty in [0.05, 0.3, 0.9] {
        let codes = Atoms::new(as_rows(&atoms)).lasso(&as_rows(&signals), penalty as f32, 30);
        for (code, signal) in codes.iter().zip(signals.column_iter()) {
            let weights = dense(code, 63);
            for (pull, weight) in (2.0 * atoms.tr_mul(&(signal - &atoms * &weights))).iter().zip(&weights) {
                let excess =
                    if *weight == 0.0 { pull.abs() - penalty } else { (pull - penalty * weight.signum()).abs() };
                assert!(excess < 1e-3, "{excess} at a penalty of {penalty}");
            }
        }
    }
}

#[test]
fn learning_recovers_a_planted_dictionary() {
    let (planted, rng) = (random(40, 5), &mut ChaCha8Rng::seed_from_u64(6));
    let mut signals = random(3000, 7) * 0.05;
    for mut signal in signals.column_iter_mut() {
        for atom in sample(rng, 40, 3) {
            let weight: f64 = StandardNormal.sample(rng);
            signal += planted.column(atom) * weight;
        }
    }
    let (mut atoms, mut objectives, signals) = (as_rows(&random(40, 8)), Vec::new(), as_rows(&signals));
    for _ in 0..60 {
        let objective;
        (atoms, objective) = improve(atoms, &signals, 0.5, 8);
        objectives.push(objective);
    }
    let learned = DMatrix::from_fn(LENGTH, 40, |place, atom| f64::from(atoms.values()[atom * 32 + place]));
    let found = learned.tr_mul(&planted).column_iter().filter(|cosines| cosines.amax() > 0.99).count();
    println!("found {found} of 40; the objective fell from {} to {}", objectives[0], objectives[59]);
    assert!(found >= 38 && objectives[59] < 0.7 * objectives[0]);
}
