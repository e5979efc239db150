//! Trains the dictionary for depth images on generated scenes.

mod example;
mod gradient;
mod resample;
mod scene;

use std::path::Path;

use rand::{Rng, RngExt};
use rayon::prelude::*;
use scanmend_core::Context;
use scanmend_core::coding::Matrix;
use scanmend_core::depth::trained::{ANSWERS, Dictionary, PURPOSE, ROUTES};
use scanmend_core::stored::Stored;

use crate::Error;
use crate::checkpoint::{self, Progress, Run};
use crate::optimiser::Soap;
use crate::synthesis::{Shape, stream};
use crate::trainer::rate;
use example::Example;
use gradient::Losses;

/// The recipe of the built-in dictionary, with seed 0.
pub const DEFAULT_STEPS: usize = 7500;
const EXAMPLES_PER_STEP: usize = 5;
const EXAMPLE_SIZE: usize = 80;
/// A scene costs more than an example, so a stock of them serves for some steps.
const SCENES: usize = 50;
const STEPS_PER_STOCK: usize = 200;
const STEPS_PER_CHECKPOINT: usize = 500;
/// No example's gradient may be longer than this many times the typical one.
const CLIP: f32 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Event {
    /// The run goes on from a checkpoint.
    Resumed { step: usize },
    /// A checkpoint was saved, or the last step is done. `noise_left` is the share of the noise that
    /// denoising typically left in the examples since the last, before they were learned from.
    Reached { step: usize, loss: f32, noise_left: f32 },
}

struct Learner {
    dictionary: Dictionary,
    optimisers: Vec<Soap>,
    progress: Progress,
}

/// Trains a dictionary from random weights. The result is the same at any thread count.
///
/// Saves to `checkpoint` now and then and when cancelled, and goes on from it if it exists. The
/// caller deletes it once the result is safe.
pub fn train(
    shapes: &[Shape],
    steps: usize,
    seed: u64,
    checkpoint: &Path,
    context: &Context,
    mut observe: impl FnMut(Event) + Send,
) -> Result<Stored, Error> {
    if steps == 0 {
        return Err(scanmend_core::Error::out_of_range("steps", "at least 1", 0.0).into());
    }
    let run = Run { purpose: PURPOSE.into(), layout: ().into(), steps, seed, shapes: checkpoint::fingerprint(shapes) };
    let dictionary = random_dictionary(&mut stream(seed, u64::MAX), 0.0);
    let optimisers = dictionary.matrices().map(Soap::new).collect();
    let mut learner = Learner { dictionary, optimisers, progress: Progress { steps: 0, typical_gradient: 10.0 } };
    if checkpoint.exists() {
        learner.progress = checkpoint::restore(checkpoint, &run, learner.matrices_mut())?;
        observe(Event::Resumed { step: learner.progress.steps });
    }
    context.install(|| {
        let (mut scenes, mut recent) = (Vec::new(), Vec::new());
        for done in learner.progress.steps..steps {
            if scenes.is_empty() || done.is_multiple_of(STEPS_PER_STOCK) {
                let first = done / STEPS_PER_STOCK * SCENES;
                let scene = |index: usize| scene::scene(shapes, &mut stream(!seed, (first + index) as u64));
                scenes = (0..SCENES.min(steps)).into_par_iter().map(scene).collect();
            }
            let example = |index: usize| {
                let rng = &mut stream(seed, (done * EXAMPLES_PER_STEP + index) as u64);
                Example::new(&scenes[rng.random_range(0..scenes.len())], EXAMPLE_SIZE, rng)
            };
            let examples: Vec<Example> = (0..EXAMPLES_PER_STEP).into_par_iter().map(example).collect();
            recent.extend(learner.learn(&examples, rate(done, steps)));
            let step = done + 1;
            let outcome = context.report(step as f64 / steps as f64);
            let save = outcome.is_err() || step.is_multiple_of(STEPS_PER_CHECKPOINT);
            if save {
                checkpoint::save(checkpoint, &run, learner.progress, learner.matrices_mut())?;
            }
            if save || step == steps {
                let mean = |part: fn(&Losses) -> f32| recent.iter().map(part).sum::<f32>() / recent.len() as f32;
                let (loss, noise_left) = (mean(|losses| losses.total()), mean(|losses| losses.denoised / 2.0).exp());
                observe(Event::Reached { step, loss, noise_left });
                recent.clear();
            }
            outcome?;
        }
        Ok(learner.dictionary.to_stored())
    })
}

/// `answering` is the gain of the atoms that change the result.
fn random_dictionary(rng: &mut impl Rng, answering: f32) -> Dictionary {
    let mut dictionary = Dictionary::zeros();
    let gains = ROUTES.iter().map(|route| if route.to.0 == ANSWERS { answering } else { 0.5 }).chain([answering]);
    for (matrix, gain) in dictionary.matrices_mut().zip(gains.flat_map(|atoms| [1.2, 0.5, atoms])) {
        let spread = gain / (matrix.rows() as f32).sqrt();
        matrix.values_mut().fill_with(|| spread * resample::normal(rng));
    }
    dictionary
}

fn transposed(dictionary: &Dictionary) -> Dictionary {
    let mut transposed = dictionary.clone();
    transposed.matrices_mut().for_each(|matrix| *matrix = matrix.transposed());
    transposed
}

impl Learner {
    /// The weights, then the optimiser's state.
    fn matrices_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.dictionary.matrices_mut().chain(self.optimisers.iter_mut().flat_map(Soap::matrices_mut))
    }

    /// Learns from `examples`, and returns their losses before it did.
    fn learn(&mut self, examples: &[Example], rate: f32) -> Vec<Losses> {
        let transposed = transposed(&self.dictionary);
        let study = |example| {
            let (losses, gradient) = gradient::gradient(&self.dictionary, &transposed, example);
            let square = gradient.matrices().flat_map(Matrix::lanes).map(|&lanes| (lanes * lanes).sum()).sum::<f32>();
            (losses, gradient, square.sqrt())
        };
        let mut results: Vec<_> = examples.par_iter().with_max_len(1).map(study).collect();
        results.retain(|(losses, _, length)| (losses.total() + length).is_finite());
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
        results.into_iter().map(|(losses, ..)| losses).collect()
    }
}
