//! Trains the passes that work on meshes and clouds.

use std::path::Path;

use rand::Rng;
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;
use scanmend_core::model::batch::PatchVector;
use scanmend_core::model::{Dictionary, Latent, Layout, Pass};
use scanmend_geometry::Context;
use scanmend_sparse::Matrix;
use scanmend_sparse::lanes::{LANES, Lanes};

use crate::checkpoint::{self, Run};
use crate::curriculum::{Curriculum, Options};
use crate::learner::{Event, Learner, Trainable};
use crate::sample::{Errors, Sample};
use crate::synthesis::{Shape, stream};
use crate::{Error, backward};

/// Trains a dictionary on clean shapes. The result is the same at any thread count.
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
    let &Options { kind, steps, seed, ref layout, ref start, pace_from_start } = options;
    if shapes.iter().all(|shape| shape.triangles.is_empty()) {
        return Err(Error::NoShapes);
    }
    let run = Run {
        purpose: kind.purpose().into(),
        layout: serde_json::json!(layout),
        steps,
        seed,
        shapes: checkpoint::fingerprint(shapes) ^ start.as_ref().map_or(0, checkpoint::fingerprint_of_weights),
    };
    let mut dictionary = random_dictionary(layout, &mut stream(!seed, u64::MAX))?;
    if let Some(start) = start {
        start_from(&mut dictionary, start)?;
    }
    let (learner, steps) = learner(dictionary, run, checkpoint, &mut observe)?;
    let options = &Options { steps, ..options.clone() };
    context.install(|| {
        let mut curriculum = Curriculum::new(shapes, options, &|| context.is_cancelled());
        let count = curriculum.samples_per_step();
        let pace = curriculum.pace() * if start.is_some() { pace_from_start } else { 1.0 };
        let samples = |step: usize, so_far: &Dictionary| {
            curriculum.prepare(step, options, &|| context.is_cancelled());
            // A data pool that was cut short would give other samples than an unbroken run has.
            context.report(step as f64 / steps as f64)?;
            // The data pool draws from `seed` itself.
            let sample =
                |index: usize| curriculum.sample(index % count, so_far, context, &mut stream(!seed, index as u64));
            (step * count..(step + 1) * count).into_par_iter().map(sample).collect()
        };
        learner.finish(pace, samples, context, observe)
    })
}

/// The learner, and the steps of its run. A checkpoint of a dictionary without its recipe's levels or stops goes on in
/// that form, to its own end: the recipes and built-in weights that it would be checked against are no longer those
/// that it came from.
pub(crate) fn learner<'a>(
    dictionary: Dictionary,
    run: Run,
    checkpoint: &'a Path,
    observe: &mut impl FnMut(Event),
) -> Result<(Learner<'a, Dictionary>, usize), Error> {
    let earlier = checkpoint::saved_run(checkpoint).and_then(|saved| {
        let flat = Dictionary::zeros(&serde_json::from_value(saved.layout.clone()).ok()?).ok()?;
        let is_earlier = dictionary.has_levels() && !flat.has_levels() || flat.stops.len() < dictionary.stops.len();
        (is_earlier && (&saved.purpose, saved.seed) == (&run.purpose, run.seed)).then_some((flat, saved))
    });
    let (dictionary, run) = earlier.unwrap_or((dictionary, run));
    let steps = run.steps;
    Ok((Learner::new(dictionary, run, checkpoint, observe)?, steps))
}

/// Each pass takes over the next one of `start` that works on its level and with its reach. A pass with levels
/// that has none codes as the one before it does, and has no effect yet.
fn start_from(dictionary: &mut Dictionary, start: &Dictionary) -> Result<(), scanmend_geometry::Error> {
    let (has_levels, mut unused) = (dictionary.has_levels(), start.passes.iter().collect::<Vec<_>>());
    for index in 0..dictionary.passes.len() {
        let (earlier, [pass, ..]) = dictionary.passes.split_at_mut(index) else {
            unreachable!("the index is a pass's")
        };
        if let Some(next) = unused.iter().position(|given| (given.level, given.reach) == (pass.level, pass.reach)) {
            inherit(pass, unused.remove(next))?;
        } else if let Some(before) =
            earlier.iter().rfind(|other| other.level == pass.level).or(earlier.last()).filter(|_| has_levels)
        {
            inherit(pass, before)?;
            pass.coder.atoms.values_mut().fill(0.0);
        }
        if has_levels && !start.has_levels() {
            // The cues stand where the regional vectors did.
            let context = PatchVector::WIDTH - LANES..PatchVector::WIDTH - 1;
            context.for_each(|row| pass.coder.analysis.row_mut(row).fill(Lanes::ZERO));
        }
    }
    Ok(())
}

/// Makes `pass` do as `given` does. Its further atoms keep their random codes, and have no effect yet.
fn inherit(pass: &mut Pass, given: &Pass) -> Result<(), scanmend_geometry::Error> {
    let (own, theirs) = (&mut pass.coder, &given.coder);
    if own.inhibition.len() != theirs.inhibition.len() || own.atoms.rows() < theirs.atoms.rows() {
        return Err(scanmend_geometry::Error::Dictionary("its passes do not fit into those to be trained".into()));
    }
    let overlay = |own: &mut Matrix, given: &Matrix| {
        let columns = own.columns();
        let (known, further) = own.values_mut().split_at_mut(given.rows() * columns);
        for (row, given) in known.chunks_mut(columns).zip(given.values().chunks(given.columns())) {
            row[..given.len()].copy_from_slice(given);
        }
        further.fill(0.0);
    };
    pass.filters.clone_from(&given.filters);
    overlay(&mut own.analysis, &theirs.analysis);
    overlay(&mut own.atoms, &theirs.atoms);
    own.inhibition.iter_mut().zip(&theirs.inhibition).for_each(|(own, given)| overlay(own, given));
    Ok(())
}

/// Random filters and codes, and atoms that take notes but move nothing yet.
pub fn random_dictionary(layout: &Layout, rng: &mut impl Rng) -> Result<Dictionary, scanmend_geometry::Error> {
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
        randomise(&mut pass.coder.atoms, 0.3, Latent::WIDTH);
    }
    Ok(dictionary)
}

impl Trainable for Dictionary {
    type Sample = Sample;
    type Errors = Errors;

    fn weights(&self) -> impl Iterator<Item = &Matrix> {
        self.matrices()
    }

    fn weights_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.matrices_mut()
    }

    fn gradient(&self, transposed: &Self, sample: &Sample) -> (Errors, Self) {
        backward::gradient(self, transposed, sample)
    }

    fn loss(errors: &Errors) -> f32 {
        errors.loss
    }

    fn score(errors: &[Errors]) -> String {
        let mean = |part: fn(&Errors) -> f32| errors.iter().map(part).sum::<f32>() / errors.len() as f32;
        let (loss, angle, distance) = (mean(|e| e.loss), mean(|e| e.angle).to_degrees(), 100.0 * mean(|e| e.distance));
        format!("loss {loss:.4}, normals off by {angle:.2}°, surface by {distance:.2}% of an edge")
    }
}

#[cfg(test)]
mod tests {
    use crate::synthesis::DataPool;
    use scanmend_core::dictionaries::DictionaryKind;
    use scanmend_core::model::Model;

    use super::*;

    #[test]
    fn more_atoms_change_nothing_until_they_are_trained_and_fewer_are_refused() {
        let (given, rng) = (Dictionary::chosen(None, DictionaryKind::Upsampling).unwrap(), &mut stream(0, 0));
        let [mut wider, mut narrower] =
            [160, 16].map(|atoms| random_dictionary(&Layout { atoms, ..given.layout() }, rng).unwrap());
        assert!(inherit(&mut narrower.passes[0], &given.passes[0]).is_err());
        wider.passes.iter_mut().zip(&given.passes).for_each(|(pass, given)| inherit(pass, given).unwrap());

        let piece = DataPool::build(&[], 1, 0, &|| false).piece(200, rng).0;
        let surface = Sample::of_coarse(&piece, &piece).unwrap().surface;
        let [before, after] =
            [given, wider].map(|passes| Model::for_training(&passes).run(&surface, |_| Ok(())).unwrap().moves());
        let gap: f32 = before.iter().zip(&after).map(|(a, b)| (a - b).norm()).sum();
        assert!(gap < 0.05 * before.iter().map(|by| by.norm()).sum::<f32>(), "{gap}");
    }
}
