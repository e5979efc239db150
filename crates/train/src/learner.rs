//! A dictionary in training: its weights, its optimiser, its schedule and its checkpoints.

use std::path::Path;

use rayon::prelude::*;
use scanmend_geometry::Context;
use scanmend_sparse::Matrix;

use crate::Error;
use crate::checkpoint::{self, Progress, Run};
use crate::divergence::has_diverged;
use crate::optimiser::Soap;

const PEAK_RATE: f32 = 3.5e-3;
const WARM_UP_STEPS: f32 = 100.0;
/// The rate falls to zero over this share of the run.
const COOLING_SHARE: f32 = 0.8;
const STEPS_PER_CHECKPOINT: usize = 500;
/// No sample's gradient may be longer than this many times the typical one.
const CLIP: f32 = 2.0;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The run goes on from a checkpoint.
    Resumed { step: usize },
    /// A checkpoint was saved, or the last step is done. `score` tells the errors on the samples
    /// since the last, each measured before it was learned from.
    Reached { step: usize, score: String },
}

/// A kind of dictionary that can be trained.
pub trait Trainable: Clone + Send + Sync {
    type Sample: Sync;
    type Errors: Send;

    fn weights(&self) -> impl Iterator<Item = &Matrix>;
    fn weights_mut(&mut self) -> impl Iterator<Item = &mut Matrix>;
    /// The errors on one sample, and the loss's gradient with respect to every matrix.
    fn gradient(&self, transposed: &Self, sample: &Self::Sample) -> (Self::Errors, Self);
    fn loss(errors: &Self::Errors) -> f32;
    fn score(errors: &[Self::Errors]) -> String;

    fn transposed(&self) -> Self {
        let mut transposed = self.clone();
        transposed.weights_mut().for_each(|matrix| *matrix = matrix.transposed());
        transposed
    }
}

pub struct Learner<'a, D> {
    dictionary: D,
    optimisers: Vec<Soap>,
    progress: Progress,
    run: Run,
    checkpoint: &'a Path,
}

impl<'a, D: Trainable> Learner<'a, D> {
    /// Goes on from `checkpoint` if it exists.
    pub fn new(dictionary: D, run: Run, checkpoint: &'a Path, observe: &mut impl FnMut(Event)) -> Result<Self, Error> {
        if run.steps == 0 {
            return Err(scanmend_geometry::Error::out_of_range("steps", "at least 1", 0.0).into());
        }
        let (optimisers, progress) =
            (dictionary.weights().map(Soap::new).collect(), Progress { steps: 0, typical_gradient: 10.0 });
        let mut learner = Self { dictionary, optimisers, progress, run: run.clone(), checkpoint };
        if checkpoint.exists() {
            learner.progress = checkpoint::restore(checkpoint, &run, learner.matrices_mut())?;
            observe(Event::Resumed { step: learner.progress.steps });
        }
        Ok(learner)
    }

    /// Takes the steps that are left, at `pace` times the usual rate. `samples` gives each step's.
    /// Saves the checkpoint now and then, and when cancelled.
    pub fn finish(
        mut self,
        pace: f32,
        mut samples: impl FnMut(usize, &D) -> Result<Vec<D::Sample>, scanmend_geometry::Error>,
        context: &Context,
        mut observe: impl FnMut(Event),
    ) -> Result<D, Error> {
        let (run, mut recent, mut losses) = (self.run.clone(), Vec::new(), Vec::new());
        context.report(self.progress.steps as f64 / run.steps as f64)?;
        for step in self.progress.steps + 1..=run.steps {
            let samples = match samples(step - 1, &self.dictionary) {
                Ok(samples) => samples,
                Err(cause) => {
                    checkpoint::save(self.checkpoint, &run, self.progress, self.matrices_mut())?;
                    return Err(cause.into());
                }
            };
            let errors = self.learn(&samples, pace * rate(step - 1, run.steps));
            losses.extend(errors.iter().map(D::loss));
            recent.extend(errors);
            let outcome = context.report(step as f64 / run.steps as f64);
            let save = outcome.is_err() || step.is_multiple_of(STEPS_PER_CHECKPOINT);
            if (save || step == run.steps) && has_diverged(&losses) {
                outcome?;
                return Err(Error::Diverged { step, checkpoint: self.checkpoint.into() });
            }
            if save {
                checkpoint::save(self.checkpoint, &run, self.progress, self.matrices_mut())?;
            }
            if save || step == run.steps {
                observe(Event::Reached { step, score: D::score(&std::mem::take(&mut recent)) });
            }
            outcome?;
        }
        Ok(self.dictionary)
    }

    /// The weights, then the optimiser's state.
    fn matrices_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.dictionary.weights_mut().chain(self.optimisers.iter_mut().flat_map(Soap::matrices_mut))
    }

    /// Learns from `samples`, and returns their errors before it did.
    fn learn(&mut self, samples: &[D::Sample], rate: f32) -> Vec<D::Errors> {
        let transposed = self.dictionary.transposed();
        let study = |sample| {
            let (errors, gradient) = self.dictionary.gradient(&transposed, sample);
            let square = gradient.weights().flat_map(Matrix::lanes).map(|&lanes| (lanes * lanes).sum()).sum::<f32>();
            ((errors, gradient), square.sqrt())
        };
        let results: Vec<_> = samples.par_iter().with_max_len(1).map(study).collect();
        let sound = results.into_iter().filter(|(_, length)| length.is_finite());
        let ((errors, gradients), lengths): ((Vec<_>, Vec<D>), Vec<f32>) = sound.unzip();
        let limit = CLIP * self.progress.typical_gradient;
        for length in &lengths {
            self.progress.typical_gradient += 0.01 * (length.min(limit) - self.progress.typical_gradient);
        }
        self.progress.steps += 1;
        let jobs: Vec<_> = self.dictionary.weights_mut().zip(&mut self.optimisers).enumerate().collect();
        jobs.into_par_iter().with_max_len(1).for_each(|(index, (weights, optimiser))| {
            let mut sum = Matrix::zeros(weights.rows(), weights.columns());
            for (gradient, length) in gradients.iter().zip(&lengths) {
                let (part, share) =
                    (gradient.weights().nth(index).expect("the layouts agree"), (limit / length).min(1.0));
                sum.values_mut().iter_mut().zip(part.values()).for_each(|(sum, &part)| *sum += part * share);
            }
            optimiser.step(weights, sum, rate, self.progress.steps);
        });
        errors
    }
}

fn rate(done: usize, steps: usize) -> f32 {
    let warming = (done + 1) as f32 / WARM_UP_STEPS.min(0.1 * steps as f32);
    let cooling = (steps - done) as f32 / (COOLING_SHARE * steps as f32);
    PEAK_RATE * warming.min(cooling).min(1.0)
}
