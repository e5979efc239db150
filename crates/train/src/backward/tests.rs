//! The hand-written gradients against finite differences of the code that `denoise` runs.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::model::batch::{Batch, Decoded};
use scanmend_core::model::{Latent, Layout};
use scanmend_core::patch::{FEATURES, Patch, Reach};
use scanmend_geometry::{Context, Deformed, Offset, Point};
use scanmend_sparse::Matrix;
use scanmend_sparse::lanes::Lanes;

use super::*;
use crate::curriculum::{Curriculum, Options};
use crate::learner::Trainable;
use crate::trainer::random_dictionary;

/// A noisy bent sheet, large enough for two regions.
fn sample(rng: &mut ChaCha8Rng) -> Sample {
    const SIDE: u32 = 18;
    let place = |v: u32| Point::new(f64::from(v % SIDE), f64::from(v / SIDE), (0.4 * f64::from(v % SIDE)).sin());
    let clean: Vec<Point> = (0..SIDE * SIDE).map(place).collect();
    let noisy: Vec<Point> =
        clean.iter().map(|point| point + Point::from_fn(|_, _| rng.random_range(-0.2..0.2))).collect();
    let cells = (0..SIDE * (SIDE - 1)).filter(|v| v % SIDE + 1 < SIDE);
    let triangles: Vec<_> = cells.flat_map(|v| [[v, v + 1, v + SIDE + 1], [v, v + SIDE + 1, v + SIDE]]).collect();
    Sample::of_mesh(&noisy, &clean, &triangles).unwrap()
}

fn loss(dictionary: &Dictionary, sample: &Sample) -> f32 {
    let (tape, mut unused) = (Tape::record(dictionary, sample), DeformedGradient::new(&sample.surface));
    let (last, mut errors) = (&tape.states[tape.steps.len()], Errors::default());
    let targets = sample.targets(&last.deformed);
    sample.latents_loss(&targets, last, &mut errors);
    let mut total = errors.loss + sample.shape_loss(&targets, &last.deformed, 1.0, &mut unused).loss;
    for (at, &step) in tape.steps.iter().enumerate() {
        let Step::Pass(index) = step else { continue };
        let (pass, state) = (&tape.model.passes[index], &tape.states[at]);
        let (surface, mut batch) = (tape.hierarchy.surface(&sample.surface, pass.level), Batch::new(pass));
        batch.run(surface, tape.patches(at, pass.level), state, 0..surface.points.len());
        total += pass::SPARSITY * batch.codes.steps.last().unwrap().values().iter().sum::<f32>()
            / surface.points.len() as f32;
        if index > 0 && pass.level == 0 {
            total += sample.interim_loss(&targets, &state.deformed, &mut unused);
        }
    }
    total
}

#[test]
fn every_matrix_s_gradient_matches_finite_differences() {
    check_gradient(vec![Reach::Wide, Reach::Near], Vec::new(), 1);
}

#[test]
fn so_does_that_through_the_levels() {
    check_gradient(vec![Reach::Near; 5], vec![0, 1, 2, 1, 0], 4);
    check_gradient(vec![Reach::Near; 3], vec![0, 2, 1], 2);
}

/// Only the last pass, the `mover`, moves vertices, so that no frame, which counts as a constant, changes.
fn check_gradient(reaches: Vec<Reach>, levels: Vec<usize>, mover: usize) {
    // A coarse pass has a small gradient, in which the rounding of the latents shows.
    let slack = if levels.is_empty() { 0.0 } else { 1e-3 };
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let sample = sample(&mut rng);
    let layout = Layout { reaches, levels, stops: Vec::new(), atoms: 32, steps: 3 };
    let mut dictionary = random_dictionary(&layout, &mut rng).unwrap();
    let atoms = dictionary.passes[mover].coder.atoms.values_mut();
    atoms.iter_mut().for_each(|value| *value += rng.random_range(-0.05..0.05));
    let (_, mut gradient) = gradient(&dictionary, &dictionary.transposed(), &sample);
    for pass in &mut gradient.passes[..mover] {
        pass.coder.atoms.values_mut().chunks_mut(Decoded::WIDTH).for_each(|atom| atom[Latent::WIDTH..].fill(0.0));
    }

    for (index, (name, along)) in dictionary.names().iter().zip(gradient.matrices()).enumerate() {
        let length = along.values().iter().map(|value| value * value).sum::<f32>().sqrt();
        let loss_at = |step: f32| {
            let mut changed = dictionary.clone();
            let matrix: &mut Matrix = changed.matrices_mut().nth(index).unwrap();
            matrix.values_mut().iter_mut().zip(along.values()).for_each(|(value, by)| *value += step * by / length);
            loss(&changed, &sample)
        };
        let slope = (loss_at(0.02) - loss_at(-0.02)) / 0.04;
        assert!((slope - length).abs() < 0.03 * length + slack, "{name}: {slope} by differences, {length} by hand");
    }
}

#[test]
fn the_gradient_through_features_and_pose_matches_finite_differences() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let Sample { surface, .. } = &sample(&mut rng);
    let deformed = Deformed::at_rest(surface);
    let neighbourhoods = &mut Neighbourhoods::new(surface, &deformed);
    neighbourhoods.widen_to(Reach::Widest);
    let direction: Vec<Offset> =
        surface.points.iter().map(|_| Offset::from_fn(|_, _| rng.random_range(-1.0..1.0))).collect();
    for (reach, centre) in [(Reach::Near, 0), (Reach::Near, 100), (Reach::Wide, 150)] {
        let mut patch = Patch::default();
        Patch::cut(
            std::slice::from_mut(&mut patch),
            &mut Default::default(),
            (surface, neighbourhoods, &deformed),
            reach,
            centre,
        );
        patch.describe(&patch.gather(&deformed, reach), reach);
        for feature in 0..FEATURES {
            let mut by_features = [Lanes::ZERO; FEATURES];
            by_features[feature] = Lanes::from_fn(|_| rng.random_range(-1.0..1.0));
            let mut by_pose = DeformedGradient::new(surface);
            features::through_features(&patch, &deformed, reach, &by_features, &mut by_pose);
            let by_hand: f32 =
                by_pose.into_moves(surface, &deformed).iter().zip(&direction).map(|(a, b)| a.dot(b)).sum();
            let value_at = |step: f32| {
                let (moves, mut moved): (Vec<Offset>, _) = (direction.iter().map(|by| by * step).collect(), patch);
                moved.describe(&patch.gather(&Deformed::new(surface, &moves), reach), reach);
                (moved.features[feature] * by_features[feature]).sum()
            };
            let slope = (value_at(1e-3) - value_at(-1e-3)) / 2e-3;
            assert!((slope - by_hand).abs() < 0.01 * (1.0 + slope.abs()), "feature {feature}: {slope} and {by_hand}");
        }
    }
}

#[test]
fn the_gradient_of_every_kind_of_lesson_matches_finite_differences() {
    let (context, mut rng) = (Context::new(Some(1)).unwrap(), ChaCha8Rng::seed_from_u64(2));
    // Most samples on meshes are scans, and most others have twins.
    for (purpose, count) in
        [DictionaryKind::Meshes, DictionaryKind::Clouds, DictionaryKind::Holes, DictionaryKind::Upsampling]
            .into_iter()
            .zip([8, 1, 1, 1])
    {
        let options = Options { steps: 1, ..Options::recipe(purpose).unwrap().unwrap() };
        let still = Dictionary::zeros(&options.layout).unwrap();
        let mut curriculum = Curriculum::new(&[], &options, &|| false);
        curriculum.prepare(0, &options, &|| false);
        let samples = (0..count).map(|_| curriculum.sample(1, &still, &context, &mut rng).unwrap());
        for sample in samples.filter(|sample| sample.is_damaged) {
            let (surface, deformed) = (&sample.surface, Deformed::at_rest(&sample.surface));
            let (targets, mut by_pose) = (sample.targets(&deformed), DeformedGradient::new(surface));
            sample.shape_loss(&targets, &deformed, 1.0, &mut by_pose);
            let along = by_pose.into_moves(surface, &deformed);
            let square: f32 = along.iter().map(Offset::norm_squared).sum();
            let step = 1e-3 / along.iter().map(Offset::norm).fold(0.0, f32::max);
            let loss_at = |step: f32| {
                let moved = Deformed::new(surface, &along.iter().map(|by| by * step).collect::<Vec<_>>());
                sample.shape_loss(&targets, &moved, 1.0, &mut DeformedGradient::new(surface)).loss
            };
            let slope = (loss_at(step) - loss_at(-step)) / (2.0 * step);
            assert!((slope / square - 1.0).abs() < 0.1, "{purpose:?}: {slope} by differences, {square} by hand");
        }
    }
}
