//! The state between two passes, and the step from one to the next.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use scanmend_geometry::{Deformed, Error, Offset, Surface};
use scanmend_sparse::lanes::{barrier, vectorised};

use super::batch::{BATCH, Batch};
use super::{Cues, Latent, ModelPass, PackedLatent};
use crate::patch::{Merge, Neighbourhoods, Terms};

/// Patches that a thread codes before it hands them to the merge.
const JOB: usize = 4 * BATCH;
const JOBS_PER_REPORT: usize = 32;
/// Fewer patches do not repay waking a thread.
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
        pass: &ModelPass,
        spare: &mut Vec<PackedLatent>,
        report: impl Fn(f64) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let count = surface.points.len();
        let (latents, mut merge) = (spare, std::mem::take(&mut self.merge));
        latents.truncate(count);
        latents.par_extend(rayon::iter::repeat_n(PackedLatent::default(), count - latents.len()));
        merge.reset(count);
        let queue = Mutex::new(MergeQueue { merge, merged: 0, waiting: BTreeMap::new(), spent: Vec::new() });
        let jobs = Mutex::new(latents.chunks_mut(JOB).enumerate());
        let next_job = || jobs.lock().expect("taking a job does not panic").next();
        let threads = rayon::current_num_threads().min(count.div_ceil(LEAST_PER_THREAD));
        (0..threads).into_par_iter().try_for_each(|_| {
            let (mut batch, mut terms) = (Batch::new(pass), Vec::new());
            while let Some((job, latents)) = next_job() {
                terms.resize(latents.len(), Terms::default());
                for (first, (latents, terms)) in
                    (job * JOB..).step_by(BATCH).zip(latents.chunks_mut(BATCH).zip(terms.chunks_mut(BATCH)))
                {
                    batch.run(surface, neighbourhoods, self, first..first + latents.len());
                    batch.read_out(self, terms, latents);
                }
                terms = queue.lock().expect("merging does not panic").add(job, terms);
                if (job + 1).is_multiple_of(JOBS_PER_REPORT) {
                    report((job * JOB) as f64 / count as f64)?;
                }
            }
            Ok(())
        })?;
        report(1.0)?;
        let merge = queue.into_inner().expect("merging does not panic").merge;
        std::mem::swap(&mut self.latents, latents);
        self.shift(surface, |vertex| merge.mean(vertex));
        self.merge = merge;
        Ok(())
    }
}

/// Merges the jobs in their order, whichever ends first, so that no thread waits for another.
struct MergeQueue {
    merge: Merge,
    merged: usize,
    waiting: BTreeMap<usize, Vec<Terms>>,
    spent: Vec<Vec<Terms>>,
}

impl MergeQueue {
    /// Returns memory for the next job.
    fn add(&mut self, job: usize, terms: Vec<Terms>) -> Vec<Terms> {
        self.waiting.insert(job, terms);
        while let Some(due) = self.waiting.remove(&self.merged) {
            self.merge.add(&due);
            self.merged += 1;
            self.spent.push(due);
        }
        self.spent.pop().unwrap_or_default()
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
