//! The Lasso by least angle regression (Efron, Hastie, Johnstone and Tibshirani 2004).

use crate::atoms::{add_scaled, largest, row};
use crate::{Atoms, Code, Matrix};

/// An atom that adds less than this to the span of those in use cannot join them.
const LEAST_SQUARE: f32 = 1e-5;
/// Bounds a path on which rounding makes atoms come and go.
const TURNS_PER_ATOM: usize = 6;

/// Reusable buffers for one signal at a time.
struct Path {
    most: usize,
    /// The Cholesky factor of the Gram matrix of the atoms in use, in rows of `most`, with the
    /// diagonal inverted.
    factor: Vec<f32>,
    signs: Vec<f32>,
    /// How fast each coefficient grows, and each correlation falls, as the level comes down.
    growth: Vec<f32>,
    falls: Vec<f32>,
    scores: Vec<f32>,
}

impl Atoms {
    /// For each row x of `signals`, the code α that minimises ‖Dα − x‖² + `penalty` ‖α‖₁. The path
    /// towards it ends early where it would need more than `most` atoms.
    pub fn lasso(&self, signals: &Matrix, penalty: f32, most: usize) -> Vec<Code> {
        let zeros = |count| vec![0.0; count];
        let width = self.gram.columns();
        self.code_all(
            signals,
            || Path {
                most,
                factor: zeros(most * most),
                signs: zeros(most),
                growth: zeros(most),
                falls: zeros(width),
                scores: zeros(width),
            },
            #[inline(always)]
            |path: &mut Path, _, correlations| path.follow(&self.gram, correlations, penalty / 2.0),
        )
    }
}

impl Path {
    /// The atoms in use all have correlations of one size, the level, which comes down to `goal`.
    #[inline(always)]
    fn follow(&mut self, gram: &Matrix, correlations: &mut [f32], goal: f32) -> Code {
        for (score, correlation) in self.scores.iter_mut().zip(&*correlations) {
            *score = correlation.abs();
        }
        let (first, mut level) = largest(&self.scores);
        let (mut code, mut joining) = (Code::with_capacity(self.most), Some(first));
        for _ in 0..TURNS_PER_ATOM * self.most {
            if level <= goal {
                break;
            }
            if let Some(atom) = joining {
                if code.len() == self.most || !self.extend(gram, &code, atom) {
                    break;
                }
                self.signs[code.len()] = correlations[atom].signum();
                code.push((atom, 0.0));
            }
            self.solve(code.len());
            self.falls.fill(0.0);
            for (&(atom, _), &growth) in code.iter().zip(&self.growth) {
                add_scaled(&mut self.falls, growth, row(gram, atom));
            }
            // The inverse of how far the level can fall before each atom's correlation meets it.
            let least_gap = 1e-7 * level;
            for ((score, correlation), fall) in self.scores.iter_mut().zip(&*correlations).zip(&self.falls) {
                let above = |gap: f32| if gap > least_gap { gap } else { least_gap };
                let (rising, sinking) =
                    ((1.0 - fall) / above(level - correlation), (1.0 + fall) / above(level + correlation));
                *score = if rising > sinking { rising } else { sinking };
            }
            code.iter().for_each(|&(atom, _)| self.scores[atom] = 0.0);
            let (next, score) = largest(&self.scores);
            let (mut step, mut leaving) = ((level - goal).min(1.0 / score), None);
            for (place, (&(_, weight), growth)) in code.iter().zip(&self.growth).enumerate() {
                if weight * growth < 0.0 && -weight / growth < step {
                    (step, leaving) = (-weight / growth, Some(place));
                }
            }
            code.iter_mut().zip(&self.growth).for_each(|((_, weight), growth)| *weight += step * growth);
            add_scaled(correlations, -step, &self.falls);
            level = if step < level - goal { level - step } else { goal };
            joining = leaving.is_none().then_some(next);
            if let Some(place) = leaving {
                code.remove(place);
                self.signs.copy_within(place + 1.., place);
                for kept in place..code.len() {
                    self.extend(gram, &code[..kept], code[kept].0);
                }
            }
        }
        code
    }

    /// Adds a row to the factor, unless `atom` lies in the span of the code's.
    #[inline(always)]
    fn extend(&mut self, gram: &Matrix, code: &[(usize, f32)], atom: usize) -> bool {
        let (earlier, new) = self.factor.split_at_mut(code.len() * self.most);
        let mut rest = row(gram, atom)[atom];
        for (place, (&(other, _), old)) in code.iter().zip(earlier.chunks_exact(self.most)).enumerate() {
            new[place] = (row(gram, atom)[other] - dot(&old[..place], new)) * old[place];
            rest -= new[place] * new[place];
        }
        new[code.len()] = 1.0 / rest.max(LEAST_SQUARE).sqrt();
        rest > LEAST_SQUARE
    }

    /// The growth that lowers all `count` correlations alike.
    #[inline(always)]
    fn solve(&mut self, count: usize) {
        let rows = self.factor.chunks_exact(self.most).take(count).enumerate();
        for (place, row) in rows.clone() {
            self.growth[place] = (self.signs[place] - dot(&row[..place], &self.growth)) * row[place];
        }
        for (place, row) in rows.rev() {
            self.growth[place] *= row[place];
            let (earlier, own) = self.growth.split_at_mut(place);
            add_scaled(earlier, -own[0], row);
        }
    }
}

#[inline(always)]
fn dot(first: &[f32], second: &[f32]) -> f32 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}
