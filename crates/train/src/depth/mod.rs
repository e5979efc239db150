//! Trains the dictionary for depth images on generated scenes.

mod example;
mod gradient;
mod resample;
mod scene;

use std::path::Path;

use rand::{Rng, RngExt};
use rayon::prelude::*;
use scanmend_core::depth::trained::{ANSWERS, Dictionary, ROUTES};
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::stored::Stored;
use scanmend_geometry::Context;
use scanmend_sparse::Matrix;

use crate::Error;
use crate::checkpoint::{self, Run};
use crate::learner::{Event, Learner, Trainable};
use crate::synthesis::{Shape, stream};
use example::Example;
use gradient::Losses;

/// The recipe of the built-in dictionary, with seed 0.
pub const DEFAULT_STEPS: usize = 22_000;
const EXAMPLES_PER_STEP: usize = 5;
const EXAMPLE_SIZE: usize = 80;
/// A scene costs more than an example, so a data pool of them serves for some steps.
const SCENES: usize = 50;
const STEPS_PER_STOCK: usize = 200;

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
    let run = Run {
        purpose: DictionaryKind::Depth.purpose().into(),
        layout: ().into(),
        steps,
        seed,
        shapes: checkpoint::fingerprint(shapes),
    };
    let dictionary = random_dictionary(&mut stream(seed, u64::MAX), 0.0);
    let learner = Learner::new(dictionary, run, checkpoint, &mut observe)?;
    let mut scenes = Vec::new();
    let examples = |done: usize, _: &Dictionary| {
        if scenes.is_empty() || done.is_multiple_of(STEPS_PER_STOCK) {
            let first = done / STEPS_PER_STOCK * SCENES;
            let scene = |index: usize| {
                context.report(0.0).map(|()| scene::scene(shapes, &mut stream(!seed, (first + index) as u64)))
            };
            scenes = (0..SCENES.min(steps)).into_par_iter().map(scene).collect::<Result<_, _>>()?;
        }
        let example = |index: usize| {
            let rng = &mut stream(seed, (done * EXAMPLES_PER_STEP + index) as u64);
            Example::new(&scenes[rng.random_range(0..scenes.len())], EXAMPLE_SIZE, rng)
        };
        Ok((0..EXAMPLES_PER_STEP).into_par_iter().map(example).collect())
    };
    Ok(context.install(|| learner.finish(1.0, examples, context, observe))?.to_stored())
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

impl Trainable for Dictionary {
    type Sample = Example;
    type Errors = Losses;

    fn weights(&self) -> impl Iterator<Item = &Matrix> {
        self.matrices()
    }

    fn weights_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.matrices_mut()
    }

    fn gradient(&self, transposed: &Self, example: &Example) -> (Losses, Self) {
        gradient::gradient(self, transposed, example)
    }

    fn loss(losses: &Losses) -> f32 {
        losses.total()
    }

    fn score(losses: &[Losses]) -> String {
        let mean = |part: fn(&Losses) -> f32| losses.iter().map(part).sum::<f32>() / losses.len() as f32;
        let (loss, noise_left) = (mean(|losses| losses.total()), mean(|losses| losses.denoised / 2.0).exp());
        format!("loss {loss:.4}, {:.1}% of the noise left", 100.0 * noise_left)
    }
}
