//! Tunes the dictionary for meshes to one scanner's noise.

mod recordings;
mod samples;

use std::fmt;
use std::path::Path;

use rayon::prelude::*;
use scanmend_core::denoise;
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::model::Dictionary;
use scanmend_geometry::{Context, Deformed, Input, Point};

pub use recordings::Recordings;

use crate::Error;
use crate::backward::DeformedGradient;
use crate::checkpoint::{self, Run};
use crate::learner::Event;
use crate::mesh_samples::MeshSamples;
use crate::sample::{Sample, arrays};
use crate::synthesis::{DataPool, Shape, stream};
use crate::trainer::learner;
use samples::{Pair, Recorded};

const LESSONS_PER_STEP: usize = 6;
const PACE: f32 = 0.3;
const LARGEST_POOL: usize = 300;
const HELD_OUT_PATCHES: usize = 60;

pub struct Options {
    pub start: Dictionary,
    pub steps: usize,
    pub seed: u64,
}

/// The mean errors that `denoise` leaves on patches whose noise was not learned from.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Score {
    /// Of the faces' normals, in degrees.
    pub angle: f32,
    /// From the true surface, in percent of an edge.
    pub distance: f32,
}

pub struct Taught {
    pub dictionary: Dictionary,
    pub before: Score,
    pub after: Score,
}

impl fmt::Display for Taught {
    fn fmt(&self, line: &mut fmt::Formatter) -> fmt::Result {
        let Self { before, after, .. } = self;
        write!(
            line,
            "on held-out patches, normals were off by {:.2}° and are now by {:.2}°, ",
            before.angle, after.angle
        )?;
        write!(line, "the surface by {:.1}% of an edge and now by {:.1}%", before.distance, after.distance)
    }
}

/// `shapes` are clean meshes like those that will be scanned, and may be none. The checkpoint works as in
/// [`train`](crate::train).
pub fn teach(
    recordings: &Recordings,
    shapes: &[Shape],
    options: &Options,
    checkpoint: &Path,
    context: &Context,
    mut observe: impl FnMut(Event) + Send,
) -> Result<Taught, Error> {
    let &Options { ref start, steps, seed } = options;
    // A dictionary with stops has passes that only the best quality runs, which would add half to the time.
    let start = &mut start.clone();
    start.passes.truncate(start.stops.get(1).copied().unwrap_or(usize::MAX));
    start.stops.truncate(1);
    let run = Run {
        purpose: DictionaryKind::Meshes.purpose().into(),
        layout: serde_json::json!(start.layout()),
        steps,
        seed,
        shapes: checkpoint::fingerprint(shapes.iter().chain(recordings.studied.iter().map(|pair| &pair.noisy)))
            ^ checkpoint::fingerprint_of_weights(start),
    };
    let (learner, steps) = learner(start.clone(), run, checkpoint, &mut observe)?;
    context.install(|| {
        let data_pool = DataPool::build(shapes, steps.clamp(16, LARGEST_POOL), seed, &|| context.is_cancelled());
        let mut usual = MeshSamples::new(data_pool);
        usual.prepare(0, steps / 4, seed, &|| context.is_cancelled());
        let sample = |index: usize| samples::to_study(recordings, &usual, &mut stream(!seed, index as u64));
        let samples = |step: usize, _: &Dictionary| {
            (step * LESSONS_PER_STEP..(step + 1) * LESSONS_PER_STEP).into_par_iter().map(sample).collect()
        };
        let dictionary = learner.finish(PACE, samples, context, observe)?;

        let data_pool = DataPool::build(&[], HELD_OUT_PATCHES / 3, !seed, &|| context.is_cancelled());
        let patch = |index: usize| samples::to_test(recordings, &data_pool, &mut stream(seed, !(index as u64)));
        let patches: Vec<Pair> = (0..HELD_OUT_PATCHES).into_par_iter().map(patch).collect();
        Ok(Taught {
            before: score(start, &patches, context)?,
            after: score(&dictionary, &patches, context)?,
            dictionary,
        })
    })
}

fn score(dictionary: &Dictionary, patches: &[Pair], context: &Context) -> Result<Score, Error> {
    let options =
        denoise::Options { dictionary: Some(dictionary.to_stored(DictionaryKind::Meshes)), ..Default::default() };
    let mut score = Score { angle: 0.0, distance: 0.0 };
    for Pair { noisy, clean, recorded, .. } in patches {
        let noisy = recorded.as_ref().map_or(noisy, |recorded| &recorded.scan);
        let (positions, triangles) = (&arrays(&noisy.positions), &noisy.triangles);
        let input = Input { positions, triangles, weights: None, grid: None, ..Input::default() };
        let result = denoise::denoise(&input, &options, &context.span(1.0, 1.0))?.positions;
        let result = Shape { positions: result.into_iter().map(Point::from).collect(), triangles: triangles.clone() };
        let left = match recorded {
            Some(Recorded { truth, .. }) => Sample::of_scan(&result, truth.clone(), 1.0),
            None => Sample::of_mesh(&result.positions, clean, triangles),
        }?;
        let pose = Deformed::at_rest(&left.surface);
        let errors = left.shape_loss(&left.targets(&pose), &pose, 1.0, &mut DeformedGradient::new(&left.surface));
        score.angle += errors.angle.to_degrees() / patches.len() as f32;
        score.distance += 100.0 * errors.distance / patches.len() as f32;
    }
    Ok(score)
}
