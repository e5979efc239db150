//! The state between two passes, and the step from one to the next.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use scanmend_geometry::{Deformed, Error, Offset, Surface};
use scanmend_sparse::lanes::{barrier, vectorised};

use super::batch::{BATCH, Batch};
use super::{Cues, Latent, PackedLatent, Pass};
use crate::patch::{Estimates, Merge, Neighbourhoods};

/// Batches that each thread codes before their estimates are merged and their memory is reused.
const BATCHES_PER_WAVE: usize = 64;
/// Fewer patches do not repay a thread's own copy of the matrices.
const LEAST_PER_THREAD: usize = 1000;

#[derive(Clone, Default)]
pub struct State {
    pub deformed: Deformed,
    pub latents: Vec<PackedLatent>,
    /// The mean latent round each region.
    pub pooled: Vec<Latent>,
    /// That of the pass which led here.
    pub merge: Merge,
    /// For a dictionary with levels.
    pub cues: Option<Arc<Cues>>,
}

impl State {
    /// Before the first pass.
    pub fn new(surface: &Surface, deformed: Deformed, cues: Option<Arc<Cues>>) -> Self {
        Self {
            deformed,
            cues,
            latents: rayon::iter::repeat_n(PackedLatent::default(), surface.points.len()).collect(),
            merge: Merge::default(),
            pooled: vec![Latent::default(); surface.regions.count()],
        }
    }

    /// The same state on a part of the surface. `members` are the part's vertices in the whole.
    pub fn of_part(&self, part: &Surface, members: &[u32]) -> Self {
        let moved: Vec<Offset> = members.iter().map(|&vertex| self.deformed.nodes[vertex as usize].moved).collect();
        let latents: Vec<PackedLatent> = members.par_iter().map(|&vertex| self.latents[vertex as usize]).collect();
        Self::with_latents(part, &moved, latents, None)
    }

    pub(super) fn with_latents(
        surface: &Surface,
        moved: &[Offset],
        latents: Vec<PackedLatent>,
        cues: Option<Arc<Cues>>,
    ) -> Self {
        let (deformed, pooled) = (Deformed::new(surface, moved), pooled_latents(surface, &latents));
        Self { deformed, pooled, latents, merge: Merge::default(), cues }
    }

    /// Ends a step that has changed the latents, and moves each vertex that is not pinned by `step`.
    pub(super) fn shift(&mut self, surface: &Surface, step: impl Fn(usize) -> Offset + Sync) {
        self.deformed.shift(surface, |vertex| if surface.pinned[vertex] { Offset::zeros() } else { step(vertex) });
        self.pooled = pooled_latents(surface, &self.latents);
    }

    /// Runs one pass. The memory of `spare` is reused: fresh pages cost a tenth of a pass.
    /// `report` gets the share of it that is done, and may stop it.
    pub fn advance(
        &mut self,
        surface: &Surface,
        neighbourhoods: &Neighbourhoods,
        pass: &Pass,
        spare: &mut Vec<PackedLatent>,
        report: impl Fn(f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let count = surface.points.len();
        let (latents, mut merge) = (spare, std::mem::take(&mut self.merge));
        latents.truncate(count);
        latents.par_extend(rayon::iter::repeat_n(PackedLatent::default(), count - latents.len()));
        merge.reset(count);
        let threads = rayon::current_num_threads().min(count.div_ceil(LEAST_PER_THREAD)).max(1);
        let mut batches: Vec<Batch> = (0..threads).map(|_| Batch::new(pass)).collect();
        let wave = batches.len() * BATCHES_PER_WAVE * BATCH;
        let mut estimates = vec![Estimates::default(); wave.min(count)];
        for (first, latents) in (0..).step_by(wave).zip(latents.chunks_mut(wave)) {
            let estimates = &mut estimates[..latents.len()];
            let jobs = (first..).step_by(BATCH).zip(latents.chunks_mut(BATCH).zip(estimates.chunks_mut(BATCH)));
            let jobs = Mutex::new(jobs);
            let next_job = || jobs.lock().expect("taking a job does not panic").next();
            batches.par_iter_mut().for_each(|batch| {
                while let Some((first, (latents, estimates))) = next_job() {
                    batch.run(surface, neighbourhoods, self, first..first + latents.len());
                    batch.read_out(self, estimates, latents);
                }
            });
            estimates.iter().for_each(|estimates| merge.add(estimates));
            report((first + estimates.len()) as f64 / count as f64)?;
        }
        std::mem::swap(&mut self.latents, latents);
        self.shift(surface, |vertex| merge.mean(vertex));
        self.merge = merge;
        Ok(())
    }
}

fn pooled_latents(surface: &Surface, latents: &[PackedLatent]) -> Vec<Latent> {
    surface.regions.means_of_sums(|vertices| {
        vectorised(
            #[inline(always)]
            || {
                let mut sum = Latent::default();
                for latent in &latents[vertices] {
                    *barrier(&mut sum) = sum + latent.unpack();
                }
                sum
            },
        )
    })
}
