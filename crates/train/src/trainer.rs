//! The training run: its schedule, its examples and its checkpoints.

use std::path::Path;

use rayon::prelude::*;
use scanmend_core::Context;
use scanmend_core::passes::Dictionary;

use crate::Error;
use crate::checkpoint::{self, Run};
use crate::curriculum::{Curriculum, Options};
use crate::learner::{Learner, random_dictionary};
use crate::lesson::{Errors, Lesson};
use crate::synthesis::{Shape, stream};

const PEAK_RATE: f32 = 3.5e-3;
const WARM_UP_STEPS: f32 = 100.0;
/// The rate falls to zero over this share of the run.
const COOLING_SHARE: f32 = 0.8;
const STEPS_PER_CHECKPOINT: usize = 500;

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
    let &Options { purpose, steps, seed, ref layout } = options;
    if steps == 0 {
        return Err(scanmend_core::Error::out_of_range("steps", "at least 1", 0.0).into());
    }
    if shapes.iter().all(|shape| shape.triangles.is_empty()) {
        return Err(Error::NoShapes);
    }
    let run = Run {
        purpose: purpose.text().into(),
        layout: serde_json::json!(layout),
        steps,
        seed,
        shapes: checkpoint::fingerprint(shapes),
    };
    let mut learner = Learner::new(random_dictionary(layout, &mut stream(!seed, u64::MAX))?);
    if checkpoint.exists() {
        learner.progress = checkpoint::restore(checkpoint, &run, learner.matrices_mut())?;
        observe(Event::Resumed { step: learner.progress.steps });
    }
    context.install(|| {
        let curriculum = Curriculum::new(shapes, options, &|| context.is_cancelled());
        context.report(learner.progress.steps as f64 / steps as f64)?;
        let mut recent = Vec::new();
        while learner.progress.steps < steps {
            let count = curriculum.lessons_per_step();
            let first = learner.progress.steps * count;
            // The stock draws from `seed` itself.
            let lesson =
                |index: usize| curriculum.lesson(&learner.dictionary, context, &mut stream(!seed, index as u64));
            let lessons: Vec<Lesson> = (first..first + count).into_par_iter().map(lesson).collect::<Result<_, _>>()?;
            recent.extend(learner.learn(&lessons, curriculum.pace() * rate(learner.progress.steps, steps)));
            let outcome = context.report(learner.progress.steps as f64 / steps as f64);
            let save = outcome.is_err() || learner.progress.steps.is_multiple_of(STEPS_PER_CHECKPOINT);
            if save {
                checkpoint::save(checkpoint, &run, learner.progress, learner.matrices_mut())?;
            }
            if save || learner.progress.steps == steps {
                observe(Event::Reached {
                    step: learner.progress.steps,
                    score: mean_score(&std::mem::take(&mut recent)),
                });
            }
            outcome?;
        }
        Ok(learner.dictionary)
    })
}

pub(crate) fn rate(done: usize, steps: usize) -> f32 {
    let warming = (done + 1) as f32 / WARM_UP_STEPS.min(0.1 * steps as f32);
    let cooling = (steps - done) as f32 / (COOLING_SHARE * steps as f32);
    PEAK_RATE * warming.min(cooling).min(1.0)
}

pub(crate) fn mean_score(errors: &[Errors]) -> Score {
    let mean = |part: fn(&Errors) -> f32| errors.iter().map(part).sum::<f32>() / errors.len() as f32;
    Score { loss: mean(|e| e.loss), angle: mean(|e| e.angle).to_degrees(), distance: mean(|e| e.distance) }
}
