//! All the passes of a dictionary, one after another.

use super::{Dictionary, Pass, Stage};
use crate::Error;
use crate::geometry::{Pose, Surface};
use crate::patch::Neighbourhoods;

/// Noise has a say in who is nearest, so a cloud's patches are chosen anew once most of it is gone.
const REGROUPING_PASS: usize = 3;
/// Finding the patches takes about as long as so many passes.
const SET_UP_PASSES: f64 = 1.0;

/// The patches for pass `index` and those after it, if they differ from the pass before.
pub fn new_patches(surface: &Surface, pose: &Pose, passes: &[Pass], index: usize) -> Option<Neighbourhoods> {
    let farthest = passes[index..].iter().map(|pass| pass.reach).max()?;
    match index {
        0 if surface.is_cloud() => Some(Neighbourhoods::of_rings(surface, pose)),
        0 => Some(Neighbourhoods::new(surface, pose, farthest)),
        REGROUPING_PASS if surface.is_cloud() => Some(Neighbourhoods::of_nearest(surface, pose, farthest)),
        _ => None,
    }
}

impl Dictionary {
    /// The stage after the last pass. `report` gets the share that is done, and may stop the run.
    pub fn run(&self, surface: &Surface, report: impl Fn(f64) -> Result<(), Error>) -> Result<Stage, Error> {
        report(0.0)?;
        let (mut stage, mut next) = (Stage::new(surface, Pose::at_rest(surface)), Stage::default());
        let mut patches = None;
        for (index, pass) in self.passes.iter().enumerate() {
            patches = new_patches(surface, &stage.pose, &self.passes, index).or(patches);
            let report =
                |share| report((SET_UP_PASSES + index as f64 + share) / (SET_UP_PASSES + self.passes.len() as f64));
            stage.advance(surface, patches.as_ref().expect("the first pass has some"), pass, &mut next, report)?;
            std::mem::swap(&mut stage, &mut next);
        }
        Ok(stage)
    }
}
