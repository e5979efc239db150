//! A dictionary in training: its weights, its optimiser, and one step of learning.

use rand::Rng;
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;
use scanmend_core::Error;
use scanmend_core::coding::Matrix;
use scanmend_core::passes::{Dictionary, Layout, Note};

use crate::backward;
use crate::checkpoint::Progress;
use crate::lesson::{Errors, Lesson};
use crate::optimiser::Soap;

/// No lesson's gradient may be longer than this many times the typical one.
const CLIP: f32 = 2.0;

pub struct Learner {
    pub dictionary: Dictionary,
    optimisers: Vec<Soap>,
    pub progress: Progress,
}

/// Random filters and codes, and atoms that take notes but move nothing yet.
pub fn random_dictionary(layout: &Layout, rng: &mut impl Rng) -> Result<Dictionary, Error> {
    let mut dictionary = Dictionary::zeros(layout)?;
    let mut randomise = |matrix: &mut Matrix, gain: f32, columns: usize| {
        let spread = gain / (matrix.rows() as f32).sqrt();
        *matrix = Matrix::from_fn(matrix.rows(), matrix.columns(), |_, column| {
            let draw: f32 = StandardNormal.sample(rng);
            if column < columns { spread * draw } else { 0.0 }
        });
    };
    for pass in &mut dictionary.passes {
        randomise(&mut pass.filters, 1.4, usize::MAX);
        randomise(&mut pass.coder.analysis, 1.4, usize::MAX);
        pass.coder.inhibition.iter_mut().for_each(|matrix| randomise(matrix, 0.5, usize::MAX));
        randomise(&mut pass.coder.atoms, 0.3, Note::WIDTH);
    }
    Ok(dictionary)
}

impl Learner {
    pub fn new(dictionary: Dictionary) -> Self {
        let optimisers = dictionary.matrices().map(Soap::new).collect();
        Self { dictionary, optimisers, progress: Progress { steps: 0, typical_gradient: 10.0 } }
    }

    /// The weights, then the optimiser's state.
    pub fn matrices_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.dictionary.matrices_mut().chain(self.optimisers.iter_mut().flat_map(Soap::matrices_mut))
    }

    /// Learns from `lessons`, and returns their errors before it did.
    pub fn learn(&mut self, lessons: &[Lesson], rate: f32) -> Vec<Errors> {
        let transposed = backward::transposed(&self.dictionary);
        let study = |lesson| {
            let (errors, gradient) = backward::gradient(&self.dictionary, &transposed, lesson);
            let square = gradient.matrices().flat_map(Matrix::lanes).map(|&lanes| (lanes * lanes).sum()).sum::<f32>();
            (errors, gradient, square.sqrt())
        };
        let mut results: Vec<_> = lessons.par_iter().with_max_len(1).map(study).collect();
        results.retain(|(_, _, length)| length.is_finite());
        let limit = CLIP * self.progress.typical_gradient;
        for (_, _, length) in &results {
            self.progress.typical_gradient += 0.01 * (length.min(limit) - self.progress.typical_gradient);
        }
        self.progress.steps += 1;
        let jobs: Vec<_> = self.dictionary.matrices_mut().zip(&mut self.optimisers).enumerate().collect();
        jobs.into_par_iter().with_max_len(1).for_each(|(index, (weights, optimiser))| {
            let mut sum = Matrix::zeros(weights.rows(), weights.columns());
            for (_, gradient, length) in &results {
                let (part, share) =
                    (gradient.matrices().nth(index).expect("the layouts agree"), (limit / length).min(1.0));
                sum.values_mut().iter_mut().zip(part.values()).for_each(|(sum, &part)| *sum += part * share);
            }
            optimiser.step(weights, sum, rate, self.progress.steps);
        });
        results.into_iter().map(|(errors, ..)| errors).collect()
    }
}
