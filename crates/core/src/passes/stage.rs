//! The state between two passes, and the step from one to the next.

use std::sync::Mutex;

use rayon::prelude::*;

use super::batch::{BATCH, Batch};
use super::{Note, PackedNote, Pass};
use crate::Error;
use crate::geometry::{Offset, Pose, Surface};
use crate::patch::{Estimates, Merge, Neighbourhoods};

/// Batches that each thread codes before their estimates are merged and their memory is reused.
const BATCHES_PER_WAVE: usize = 64;

#[derive(Default)]
pub struct Stage {
    pub pose: Pose,
    pub notes: Vec<PackedNote>,
    /// The mean note round each region.
    pub regional: Vec<Note>,
    /// That of the pass which led here.
    pub merge: Merge,
}

impl Stage {
    /// Before the first pass.
    pub fn new(surface: &Surface, pose: Pose) -> Self {
        Self {
            pose,
            notes: rayon::iter::repeat_n(PackedNote::default(), surface.points.len()).collect(),
            merge: Merge::default(),
            regional: vec![Note::default(); surface.regions.count()],
        }
    }

    /// Runs one pass into `next`, whose memory is reused: fresh pages cost a tenth of a pass.
    /// `report` gets the share of it that is done, and may stop it.
    pub fn advance(
        &self,
        surface: &Surface,
        neighbourhoods: &Neighbourhoods,
        pass: &Pass,
        next: &mut Self,
        report: impl Fn(f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let count = surface.points.len();
        let Self { pose, notes, regional, merge } = next;
        notes.truncate(count);
        notes.par_extend(rayon::iter::repeat_n(PackedNote::default(), count - notes.len()));
        merge.reset(count);
        let mut batches: Vec<Batch> = (0..rayon::current_num_threads()).map(|_| Batch::new(pass)).collect();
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
        pose.set(surface, |vertex| match surface.pinned[vertex] {
            true => Offset::zeros(),
            false => self.pose.nodes[vertex].moved + merge.mean(vertex),
        });
        *regional = surface.regions.means_around(|vertex| notes[vertex].unpack());
        Ok(())
    }
}
