//! The state between two passes, and the step from one to the next.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use scanmend_geometry::{Deformed, Error, Offset, Surface};
use scanmend_sparse::lanes::{barrier, vectorised};

use super::batch::{BATCH, Batch};
use super::{Cues, Latent, ModelPass, PackedLatent};
use crate::patch::{JOB, Merge, Neighbourhoods, Terms};

/// Jobs for each thread, after which the latents that nobody will read again are replaced.
const JOBS_PER_ROUND: usize = 64;
/// Fewer patches do not repay waking a thread.
const LEAST_PER_THREAD: usize = 1000;

#[derive(Clone, Default)]
pub struct State {
    pub moves: Vec<Offset>,
    pub latents: Vec<PackedLatent>,
    /// The shape after the `moves`, and the mean latent round each region, at the last [`State::refresh`].
    pub deformed: Deformed,
    pub pooled: Vec<Latent>,
    /// That of the pass which led here.
    pub merge: Merge,
    /// For a dictionary with levels.
    pub cues: Option<Arc<Cues>>,
}

impl State {
    /// Before the first pass, and ready for it.
    pub fn new(surface: &Surface, cues: Option<Arc<Cues>>) -> Self {
        let count = surface.points.len();
        let moves: Vec<Offset> = rayon::iter::repeat_n(Offset::zeros(), count).collect();
        Self {
            deformed: Deformed::new(surface, &moves),
            moves,
            cues,
            latents: rayon::iter::repeat_n(PackedLatent::default(), count).collect(),
            merge: Merge::default(),
            pooled: vec![Latent::default(); surface.regions.count()],
        }
    }

    /// The moves and latents of some `members` of the surface.
    pub fn of_part(&self, members: &[u32]) -> Self {
        let (moves, latents) = members.par_iter().map(|&v| (self.moves[v as usize], self.latents[v as usize])).unzip();
        Self { moves, latents, ..Self::default() }
    }

    /// Puts the state of another level in its place, and returns it. What a pass works in stays, since fresh pages
    /// would cost a tenth of one.
    pub(super) fn hand_over_to(&mut self, other: Self) -> Self {
        let (deformed, merge) = (std::mem::take(&mut self.deformed), std::mem::take(&mut self.merge));
        std::mem::replace(self, Self { deformed, merge, ..other })
    }

    /// Makes it ready for a pass.
    pub fn refresh(&mut self, surface: &Surface) {
        self.deformed.set(surface, &self.moves);
        self.pool(surface);
    }

    pub(super) fn pool(&mut self, surface: &Surface) {
        self.pooled = surface.regions.means_of_sums(|vertices| {
            vectorised(
                #[inline(always)]
                || {
                    let mut sum = Latent::default();
                    for latent in &self.latents[vertices] {
                        *barrier(&mut sum) = sum + latent.unpack();
                    }
                    sum
                },
            )
        });
    }

    /// Moves each vertex that is not pinned by `step`.
    pub(super) fn shift(&mut self, surface: &Surface, step: impl Fn(usize) -> Offset + Sync) {
        let free = self.moves.par_iter_mut().enumerate().filter(|(vertex, _)| !surface.pinned[*vertex]);
        free.for_each(|(vertex, moved)| *moved += step(vertex));
    }

    /// Runs one pass. `report` gets the share of it that is done, and may stop it.
    ///
    /// Every patch reads the old latents. A job's new ones wait until its last reader has run, so only those
    /// along the front of the work are held twice.
    pub fn advance(
        &mut self,
        surface: &Surface,
        neighbourhoods: &Neighbourhoods,
        pass: &ModelPass,
        report: impl Fn(f64) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let (count, last_readers) = (surface.points.len(), neighbourhoods.last_readers(pass.reach));
        let mut merge = std::mem::take(&mut self.merge);
        merge.reset(count);
        let queue = Mutex::new(MergeQueue { merge, merged: 0, waiting: BTreeMap::new(), spent: Vec::new() });
        let threads = rayon::current_num_threads().min(count.div_ceil(LEAST_PER_THREAD)).max(1);
        let mut workers: Vec<_> = (0..threads).map(|_| (Batch::new(pass), Vec::new())).collect();
        let (mut waiting, mut spent) = (vec![Vec::new(); last_readers.len()], Vec::new());
        for first in (0..waiting.len()).step_by(threads * JOBS_PER_ROUND) {
            let end = waiting.len().min(first + threads * JOBS_PER_ROUND);
            waiting[first..end].fill_with(|| spent.pop().unwrap_or_default());
            let jobs = Mutex::new((first..end).zip(&mut waiting[first..end]));
            let next_job = || jobs.lock().expect("taking a job does not panic").next();
            workers.par_iter_mut().with_max_len(1).for_each(|(batch, terms)| {
                while let Some((job, latents)) = next_job() {
                    self.code((surface, neighbourhoods), job * JOB..count.min((job + 1) * JOB), batch, terms, latents);
                    *terms = queue.lock().expect("merging does not panic").add(job, std::mem::take(terms));
                }
            });
            let is_due = |job: usize| (first..end).contains(&(last_readers[job] as usize));
            let due: Vec<_> = (self.latents.chunks_mut(JOB).zip(&mut waiting[..end]).enumerate())
                .filter_map(|(job, (old, new))| is_due(job).then(|| (old, std::mem::take(new))))
                .collect();
            spent.par_extend(due.into_par_iter().update(|(old, new)| old.copy_from_slice(new)).map(|(_, new)| new));
            report(end as f64 / waiting.len() as f64)?;
        }
        let merge = queue.into_inner().expect("merging does not panic").merge;
        self.shift(surface, |vertex| merge.mean(vertex));
        self.merge = merge;
        Ok(())
    }

    /// Gives the estimates of the patches round the `centres`, and those centres' new latents.
    fn code(
        &self,
        (surface, neighbourhoods): (&Surface, &Neighbourhoods),
        centres: Range<usize>,
        batch: &mut Batch,
        terms: &mut Vec<Terms>,
        latents: &mut Vec<PackedLatent>,
    ) {
        terms.resize(centres.len(), Terms::default());
        latents.resize(centres.len(), PackedLatent::default());
        for (first, (latents, terms)) in
            centres.step_by(BATCH).zip(latents.chunks_mut(BATCH).zip(terms.chunks_mut(BATCH)))
        {
            batch.run(surface, neighbourhoods, self, first..first + latents.len());
            batch.read_out(self, terms, latents);
        }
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
