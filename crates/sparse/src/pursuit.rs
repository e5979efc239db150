//! Orthogonal matching pursuit, in its order-recursive form (Cotter and others 1999): each step
//! takes the atom that lowers the error most once all coefficients are fitted anew.

use crate::atoms::{add_scaled, largest, row};
use crate::lanes::{Lanes, vectorised};
use crate::{Atoms, Code, Matrix};

/// An atom of length 1 with less than this left of its square, on the known values and beyond the
/// atoms in use, would need a huge coefficient.
const LEAST_SQUARE: f32 = 1e-4;

/// When a pursuit ends.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stop {
    /// So many atoms at the dictionary's start are always used, and do not count.
    pub forced: usize,
    /// L: at this many atoms.
    pub atoms: usize,
    /// ε: at this squared error for each known value.
    pub error: f32,
    /// When no atom would lower the whole squared error by more than this.
    pub gain: f32,
}

/// Reusable buffers for one signal at a time.
pub struct Pursuit {
    /// What is left of each atom's square.
    squares: Vec<f32>,
    scores: Vec<f32>,
    /// For each step, every atom's part along the new orthonormal direction.
    parts: Vec<f32>,
    stop: Stop,
}

impl Atoms {
    /// Codes each row of `signals`. `known` has a 1 for each value that counts and a 0 for each
    /// hole, where the signal must be 0 too. A signal has `length` values, and then padding.
    pub fn pursue(&self, signals: &Matrix, known: Option<&Matrix>, length: usize, stop: Stop) -> Vec<Code> {
        let mut squares = vec![0.0; self.gram.columns()];
        (0..self.gram.rows()).for_each(|atom| squares[atom] = row(&self.gram, atom)[atom]);
        self.code_all(
            signals,
            || (Pursuit::new(self, stop), Vec::new()),
            #[inline(always)]
            |(pursuit, listed): &mut (Pursuit, Vec<usize>), signal, correlations| {
                // A masked Gram row is the shared one less the holes, or the sum over what is known.
                let known = known.map_or(&[][..], |known| &row(known, signal)[..length]);
                let holes = known.iter().filter(|&&weight| weight == 0.0).count();
                let is_sparse = 2 * holes > length;
                listed.clear();
                listed.extend((0..known.len()).filter(|&place| (known[place] != 0.0) == is_sparse));
                let (shared, sign) = if is_sparse { (0.0, 1.0) } else { (1.0, -1.0) };
                pursuit.squares.iter_mut().zip(&squares).for_each(|(left, whole)| *left = shared * whole);
                for &place in listed.iter() {
                    for (left, value) in pursuit.squares.iter_mut().zip(row(&self.columns, place)) {
                        *left += sign * value * value;
                    }
                }
                let mut energy = Lanes::ZERO;
                for &lanes in signals.row(signal) {
                    energy += lanes * lanes;
                }
                pursuit.run(
                    correlations,
                    energy.sum() - stop.error * (length - holes) as f32,
                    #[inline(always)]
                    |atom, products| {
                        for (product, whole) in products.iter_mut().zip(row(&self.gram, atom)) {
                            *product = shared * whole;
                        }
                        for &place in listed.iter() {
                            let values = row(&self.columns, place);
                            add_scaled(products, sign * values[atom], values);
                        }
                    },
                )
            },
        )
    }
}

impl Pursuit {
    pub fn new(atoms: &Atoms, stop: Stop) -> Self {
        let zeros = vec![0.0; atoms.gram.columns()];
        Self { parts: zeros.repeat(stop.forced + stop.atoms), squares: zeros.clone(), scores: zeros, stop }
    }

    /// Codes values that lie between a patch's pixels. For each of them, `sampled` has a row of
    /// every atom's value at that place.
    pub fn of_samples(&mut self, sampled: &Matrix, values: &[f32]) -> Code {
        vectorised(
            #[inline(always)]
            || {
                let mut correlations = vec![0.0; sampled.columns()];
                self.squares.fill(0.0);
                let mut excess = 0.0;
                for (sample, &value) in values.iter().enumerate() {
                    add_scaled(&mut correlations, value, row(sampled, sample));
                    for (square, part) in self.squares.iter_mut().zip(row(sampled, sample)) {
                        *square += part * part;
                    }
                    excess += value * value - self.stop.error;
                }
                self.run(
                    &mut correlations,
                    excess,
                    #[inline(always)]
                    |atom, products| {
                        products.fill(0.0);
                        for sample in 0..values.len() {
                            add_scaled(products, row(sampled, sample)[atom], row(sampled, sample));
                        }
                    },
                )
            },
        )
    }

    /// `excess` is the squared error to be rid of. `gram_row` gives one atom's products with all.
    #[inline(always)]
    fn run(&mut self, correlations: &mut [f32], mut excess: f32, gram_row: impl Fn(usize, &mut [f32])) -> Code {
        let Self { squares, scores, parts, stop } = self;
        let (width, steps) = (correlations.len(), stop.forced + stop.atoms);
        let mut code = Code::with_capacity(steps);
        for step in 0..steps {
            let atom = if step < stop.forced {
                if squares[step] <= LEAST_SQUARE {
                    continue;
                }
                step
            } else {
                if excess <= 0.0 {
                    break;
                }
                for ((score, correlation), &square) in scores.iter_mut().zip(&*correlations).zip(&*squares) {
                    let gain = correlation * correlation / square;
                    *score = if square > LEAST_SQUARE { gain } else { 0.0 };
                }
                match largest(scores) {
                    (atom, gain) if gain > stop.gain => atom,
                    _ => break,
                }
            };
            let (earlier, later) = parts.split_at_mut(code.len() * width);
            let (new, length) = (&mut later[..width], squares[atom].sqrt());
            let along = correlations[atom] / length;
            excess -= along * along;
            code.push((atom, along));
            if step + 1 < steps {
                gram_row(atom, new);
                for old in earlier.chunks_exact(width) {
                    add_scaled(new, -old[atom], old);
                }
                let inverse = 1.0 / length;
                for ((part, correlation), square) in new.iter_mut().zip(&mut *correlations).zip(&mut *squares) {
                    *part *= inverse;
                    *correlation -= along * *part;
                    *square -= *part * *part;
                }
                squares[atom] = 0.0;
            }
            new[atom] = length;
        }
        // From the orthonormal directions back to the atoms.
        for step in (0..code.len()).rev() {
            let parts = &parts[step * width..][..width];
            let later: f32 = code[step + 1..].iter().map(|&(atom, weight)| parts[atom] * weight).sum();
            code[step].1 = (code[step].1 - later) / parts[code[step].0];
        }
        code
    }
}
