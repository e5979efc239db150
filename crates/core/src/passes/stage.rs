//! The state between two passes, and the step from one to the next.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::batch::{BATCH, Batch};
use super::{Cues, Note, PackedNote, Pass};
use crate::Error;
use crate::geometry::{Offset, Pose, Surface};
use crate::lanes::{settled, vectorised};
use crate::patch::{Estimates, Merge, Neighbourhoods};

/// Batches that each thread codes before their estimates are merged and their memory is reused.
const BATCHES_PER_WAVE: usize = 64;
/// Fewer patches do not repay a thread's own copy of the matrices.
const LEAST_PER_THREAD: usize = 1000;

#[derive(Clone, Default)]
pub struct Stage {
    pub pose: Pose,
    pub notes: Vec<PackedNote>,
    /// The mean note round each region.
    pub regional: Vec<Note>,
    /// That of the pass which led here.
    pub merge: Merge,
    /// For a dictionary with levels.
    pub cues: Option<Arc<Cues>>,
}

impl Stage {
    /// Before the first pass.
    pub fn new(surface: &Surface, pose: Pose, cues: Option<Arc<Cues>>) -> Self {
        Self {
            pose,
            cues,
            notes: rayon::iter::repeat_n(PackedNote::default(), surface.points.len()).collect(),
            merge: Merge::default(),
            regional: vec![Note::default(); surface.regions.count()],
        }
    }

    /// The same state on a part of the surface. `members` are the part's vertices in the whole.
    pub fn of_part(&self, part: &Surface, members: &[u32]) -> Self {
        let moved: Vec<Offset> = members.iter().map(|&vertex| self.pose.nodes[vertex as usize].moved).collect();
        let notes: Vec<PackedNote> = members.par_iter().map(|&vertex| self.notes[vertex as usize]).collect();
        Self::with_notes(part, &moved, notes, None)
    }

    pub(super) fn with_notes(
        surface: &Surface,
        moved: &[Offset],
        notes: Vec<PackedNote>,
        cues: Option<Arc<Cues>>,
    ) -> Self {
        let (pose, regional) = (Pose::new(surface, moved), regional_notes(surface, &notes));
        Self { pose, regional, notes, merge: Merge::default(), cues }
    }

    /// Ends a step that has changed the notes, and moves each vertex that is not pinned by `step`.
    pub(super) fn shift(&mut self, surface: &Surface, step: impl Fn(usize) -> Offset + Sync) {
        self.pose.shift(surface, |vertex| if surface.pinned[vertex] { Offset::zeros() } else { step(vertex) });
        self.regional = regional_notes(surface, &self.notes);
    }

    /// Runs one pass. The memory of `spare` is reused: fresh pages cost a tenth of a pass.
    /// `report` gets the share of it that is done, and may stop it.
    pub fn advance(
        &mut self,
        surface: &Surface,
        neighbourhoods: &Neighbourhoods,
        pass: &Pass,
        spare: &mut Vec<PackedNote>,
        report: impl Fn(f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let count = surface.points.len();
        let (notes, mut merge) = (spare, std::mem::take(&mut self.merge));
        notes.truncate(count);
        notes.par_extend(rayon::iter::repeat_n(PackedNote::default(), count - notes.len()));
        merge.reset(count);
        let threads = rayon::current_num_threads().min(count.div_ceil(LEAST_PER_THREAD)).max(1);
        let mut batches: Vec<Batch> = (0..threads).map(|_| Batch::new(pass)).collect();
        let wave = batches.len() * BATCHES_PER_WAVE * BATCH;
        let mut estimates = vec![Estimates::default(); wave.min(count)];
        for (first, notes) in (0..).step_by(wave).zip(notes.chunks_mut(wave)) {
            let estimates = &mut estimates[..notes.len()];
            let jobs = (first..).step_by(BATCH).zip(notes.chunks_mut(BATCH).zip(estimates.chunks_mut(BATCH)));
            let jobs = Mutex::new(jobs);
            let next_job = || jobs.lock().expect("taking a job does not panic").next();
            batches.par_iter_mut().for_each(|batch| {
                while let Some((first, (notes, estimates))) = next_job() {
                    batch.run(surface, neighbourhoods, self, first..first + notes.len());
                    batch.read_out(self, estimates, notes);
                }
            });
            estimates.iter().for_each(|estimates| merge.add(estimates));
            report((first + estimates.len()) as f64 / count as f64)?;
        }
        std::mem::swap(&mut self.notes, notes);
        self.shift(surface, |vertex| merge.mean(vertex));
        self.merge = merge;
        Ok(())
    }
}

fn regional_notes(surface: &Surface, notes: &[PackedNote]) -> Vec<Note> {
    surface.regions.means_of_sums(|vertices| {
        vectorised(
            #[inline(always)]
            || {
                let mut sum = Note::default();
                for note in &notes[vertices] {
                    *settled(&mut sum) = sum + note.unpack();
                }
                sum
            },
        )
    })
}
