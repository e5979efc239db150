//! The passes of a dictionary, one after another.

use std::ops::Range;

use super::{Dictionary, PackedNote, Pass, Stage};
use crate::Error;
use crate::geometry::{Pose, Surface};
use crate::patch::Neighbourhoods;

/// Noise has a say in who is nearest, so a cloud's patches are chosen anew once most of it is gone.
const REGROUPING_PASS: usize = 3;

/// The patches for pass `index` and those after it, if they differ from the pass before.
pub fn new_patches(surface: &Surface, pose: &Pose, index: usize) -> Option<Neighbourhoods> {
    match index {
        0 if surface.is_cloud() => Some(Neighbourhoods::of_rings(surface, pose)),
        0 => Some(Neighbourhoods::new(surface, pose)),
        REGROUPING_PASS if surface.is_cloud() => Some(Neighbourhoods::of_nearest(surface, pose)),
        _ => None,
    }
}

/// A run that can be looked at between passes.
pub struct Run<'a> {
    surface: &'a Surface,
    pub stage: Stage,
    patches: Neighbourhoods,
    spare: Vec<PackedNote>,
}

impl<'a> Run<'a> {
    pub fn new(surface: &'a Surface) -> Self {
        let pose = Pose::at_rest(surface);
        let patches = new_patches(surface, &pose, 0).expect("the first pass has some");
        Self { surface, stage: Stage::new(surface, pose), patches, spare: Vec::new() }
    }

    /// The same run on a part of a mesh. `members` are the part's vertices in the whole.
    pub fn on_part<'b>(self, part: &'b Surface, members: &[u32]) -> Run<'b> {
        drop((self.patches, self.spare));
        let patches = Neighbourhoods::new(part, &Pose::at_rest(part));
        Run { surface: part, stage: self.stage.of_part(part, members), patches, spare: Vec::new() }
    }

    /// Runs those of `passes` that are `due`. `report` gets the share of them that is done, and may stop the run.
    pub fn advance(
        &mut self,
        passes: &[Pass],
        due: Range<usize>,
        report: impl Fn(f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for index in due.clone() {
            let report = |share| report(((index - due.start) as f64 + share) / due.len() as f64);
            report(0.0)?;
            if index > 0
                && let Some(patches) = new_patches(self.surface, &self.stage.pose, index)
            {
                self.patches = patches;
            }
            self.patches.widen_to(passes[index].reach);
            self.stage.advance(self.surface, &self.patches, &passes[index], &mut self.spare, report)?;
        }
        Ok(())
    }
}

impl Dictionary {
    /// The stage after the last pass. `report` gets the share that is done, and may stop the run.
    pub fn run(&self, surface: &Surface, report: impl Fn(f64) -> Result<(), Error>) -> Result<Stage, Error> {
        report(0.0)?;
        let mut run = Run::new(surface);
        run.advance(&self.passes, 0..self.passes.len(), report)?;
        Ok(run.stage)
    }
}
