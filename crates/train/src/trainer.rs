//! The training run: its schedule, its examples and its checkpoints.

use std::path::Path;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;
use scanmend_core::Context;
use scanmend_core::passes::{Dictionary, Layout};
use scanmend_core::patch::Reach::{Near, Wide, Widest};

use crate::Error;
use crate::checkpoint::{self, Run};
use crate::learner::{Learner, random_dictionary};
use crate::lesson::{Errors, Lesson};
use crate::synthesis::{Shape, Stock};

const LESSONS_PER_STEP: usize = 6;
/// Wide enough that a lesson's middle is out of sight of its border.
const LESSON_VERTICES: usize = 1200;
const LARGEST_STOCK: usize = 3000;
const PEAK_RATE: f32 = 3.5e-3;
const WARM_UP_STEPS: f32 = 100.0;
/// The rate falls to zero over this share of the run.
const COOLING_SHARE: f32 = 0.8;
const STEPS_PER_CHECKPOINT: usize = 500;

#[derive(Debug, Clone)]
pub struct Options {
    pub steps: usize,
    pub seed: u64,
    pub layout: Layout,
}

impl Default for Options {
    /// The recipe of the built-in dictionary.
    fn default() -> Self {
        let reaches = vec![Near, Wide, Near, Widest, Near, Near];
        Self { steps: 16_000, seed: 0, layout: Layout { reaches, atoms: 128, steps: 2 } }
    }
}

/// Mean errors on the examples since the last checkpoint. Each was measured before it was learned
/// from, and none is used twice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    pub loss: f32,
    /// Of face normals, in degrees.
    pub angle: f32,
    /// In mean edge lengths.
    pub distance: f32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Event {
    /// The run goes on from a checkpoint.
    Resumed { step: usize },
    /// A checkpoint was saved, or the last step is done.
    Reached { step: usize, score: Score },
}

/// Trains a dictionary from random weights. The result is the same at any thread count.
///
/// Saves to `checkpoint` now and then and when cancelled, and goes on from it if it exists. The
/// caller deletes it once the result is safe.
pub fn train(
    shapes: &[Shape],
    options: &Options,
    checkpoint: &Path,
    context: &Context,
    mut observe: impl FnMut(Event) + Send,
) -> Result<Dictionary, Error> {
    let &Options { steps, seed, ref layout } = options;
    if steps == 0 {
        return Err(scanmend_core::Error::out_of_range("steps", "at least 1", 0.0).into());
    }
    if shapes.iter().all(|shape| shape.triangles.is_empty()) {
        return Err(Error::NoShapes);
    }
    let run = Run { layout: layout.clone(), steps, seed, shapes: checkpoint::fingerprint(shapes) };
    let mut learner = Learner::new(random_dictionary(layout, &mut stream(seed, u64::MAX))?);
    if checkpoint.exists() {
        checkpoint::restore(checkpoint, &run, &mut learner)?;
        observe(Event::Resumed { step: learner.steps });
    }
    context.install(|| {
        let stock = Stock::build(shapes, (steps / 2).clamp(16, LARGEST_STOCK), seed, &|| context.is_cancelled());
        context.report(learner.steps as f64 / steps as f64)?;
        let mut recent = Vec::new();
        while learner.steps < steps {
            let first = learner.steps * LESSONS_PER_STEP;
            let lesson = |index: usize| {
                let example = stock.example(LESSON_VERTICES, &mut stream(seed, index as u64));
                Lesson::new(&example.noisy, &example.clean, &example.triangles)
            };
            let lessons: Vec<Lesson> =
                (first..first + LESSONS_PER_STEP).into_par_iter().map(lesson).collect::<Result<_, _>>()?;
            recent.extend(learner.learn(&lessons, rate(learner.steps, steps)));
            let outcome = context.report(learner.steps as f64 / steps as f64);
            let save = outcome.is_err() || learner.steps.is_multiple_of(STEPS_PER_CHECKPOINT);
            if save {
                checkpoint::save(checkpoint, &run, &mut learner)?;
            }
            if save || learner.steps == steps {
                observe(Event::Reached { step: learner.steps, score: mean_score(&std::mem::take(&mut recent)) });
            }
            outcome?;
        }
        Ok(learner.dictionary)
    })
}

/// Each example has its own random stream, so it depends neither on threads nor on earlier steps.
fn stream(seed: u64, index: u64) -> ChaCha8Rng {
    // The stock draws from `seed` itself.
    let mut rng = ChaCha8Rng::seed_from_u64(!seed);
    rng.set_stream(index);
    rng
}

fn rate(done: usize, steps: usize) -> f32 {
    let warming = (done + 1) as f32 / WARM_UP_STEPS.min(0.1 * steps as f32);
    let cooling = (steps - done) as f32 / (COOLING_SHARE * steps as f32);
    PEAK_RATE * warming.min(cooling).min(1.0)
}

fn mean_score(errors: &[Errors]) -> Score {
    let mean = |part: fn(&Errors) -> f32| errors.iter().map(part).sum::<f32>() / errors.len() as f32;
    Score { loss: mean(|e| e.loss), angle: mean(|e| e.angle).to_degrees(), distance: mean(|e| e.distance) }
}
