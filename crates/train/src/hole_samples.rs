//! The samples of the dictionary that shapes filled holes.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use scanmend_core::fill;
use scanmend_core::model::{Dictionary, Model};
use scanmend_core::parameters::Holes;
use scanmend_geometry::{Context, Error, Input};

use crate::sample::{Sample, arrays};
use crate::synthesis::scanners::{Scan, Scanner, Subject};
use crate::synthesis::{DataPool, Punched, stream};

/// Of the samples; the others are holes in clean meshes.
const SCAN_SHARE: f64 = 0.35;
const SCAN_VERTICES: usize = 4200;
const STEPS_PER_SCAN: usize = 20;
const MOST_SCANS: usize = 400;
/// Scans that give no hole in so many draws are too small or too tattered.
const SCAN_DRAWS: usize = 30;

pub struct HoleSamples {
    data_pool: DataPool,
    scans: Vec<Scan>,
}

impl HoleSamples {
    /// Once `stop` returns true the scans are left short.
    pub fn new(data_pool: DataPool, steps: usize, seed: u64, stop: &(dyn Fn() -> bool + Sync)) -> Self {
        let scan = |index: usize| {
            let rng = &mut stream(seed, !(index as u64));
            let scanner = if rng.random_bool(0.7) { Scanner::Fusion } else { Scanner::Poisson };
            let subjects = [Subject::Machined, Subject::Machined, Subject::Machined, Subject::Carved, Subject::Smooth];
            Scan::of(
                &data_pool.sources,
                SCAN_VERTICES,
                scanner,
                |rng| subjects[rng.random_range(0..subjects.len())],
                rng,
            )
        };
        let indices = (0..steps.div_ceil(STEPS_PER_SCAN).min(MOST_SCANS)).into_par_iter().with_max_len(1);
        Self { scans: indices.filter(|_| !stop()).map(scan).collect(), data_pool }
    }

    /// `so_far` is the dictionary in training, whose own results some samples start from.
    pub fn sample(&self, so_far: &Dictionary, context: &Context, rng: &mut ChaCha8Rng) -> Sample {
        let scan_draws = if rng.random_bool(SCAN_SHARE) { SCAN_DRAWS } else { 0 };
        let mut draws = 0;
        loop {
            let punched = if draws < scan_draws {
                self.scans.choose(rng).and_then(|scan| scan.punched(rng))
            } else {
                self.data_pool.punched(rng)
            };
            if let Some(sample) = punched.and_then(|punched| sample_of(punched, so_far, context, rng)) {
                return sample;
            }
            draws += 1;
        }
    }
}

/// Filling runs the passes on one surface after another. The sample is the first, or at times the second.
fn sample_of(punched: Punched, so_far: &Dictionary, context: &Context, rng: &mut ChaCha8Rng) -> Option<Sample> {
    let Punched { holed, selection, truth, missing } = punched;
    let positions = &arrays(&holed.positions);
    let input = Input { positions, triangles: &holed.triangles, weights: Some(&selection), ..Input::default() };
    let initial = fill::initial_fill(&input, &Holes::default(), &context.quiet()).ok()?;
    let [hole] = &initial.caps[..] else { return None };
    let (mut runs_left, mut last) = (if rng.random_bool(0.35) { 2 } else { 1 }, None);
    // The error only ends the rehearsal early.
    let _ = fill::rehearse(&initial, hole, &mut |surface| {
        (runs_left, last) = (runs_left - 1, Some(surface.clone()));
        Ok(Model::for_training(so_far)
            .run(surface, |_| if runs_left == 0 { Err(Error::Cancelled) } else { Ok(()) })?
            .moves())
    });
    Some(Sample::of_hole(last?, truth, &missing))
}
