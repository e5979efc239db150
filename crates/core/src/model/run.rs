//! The passes of a dictionary, one after another.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use scanmend_geometry::{Deformed, Error, Offset, Surface, Tile};

use super::gate::Prediction;
use super::{Cues, Entry, Hierarchy, Latent, Model, ModelPass, State, Step, early_exit};
use crate::patch::{Neighbourhoods, Reach};

/// Noise has a say in who is nearest, so a cloud's patches are chosen anew after each so many passes.
const PASSES_PER_GROUPING: usize = 3;

/// The patches for pass `index` and those after it, if they differ from the pass before.
pub fn new_patches(surface: &Surface, deformed: &Deformed, index: usize) -> Option<Neighbourhoods> {
    match index {
        0 if surface.is_cloud() => Some(Neighbourhoods::of_rings(surface, deformed)),
        0 => Some(Neighbourhoods::new(surface, deformed)),
        _ => are_chosen_anew(surface, index).then(|| Neighbourhoods::of_nearest(deformed)),
    }
}

fn are_chosen_anew(surface: &Surface, index: usize) -> bool {
    surface.is_cloud() && index.is_multiple_of(PASSES_PER_GROUPING)
}

/// A run that can be asked for its results between passes. Operations see nothing else of it, so another back
/// end could stand in.
pub struct Run<'a> {
    surface: &'a Surface,
    state: State,
    patches: Neighbourhoods,
    /// Whether the state is ready for a pass.
    is_fresh: bool,
}

impl<'a> Run<'a> {
    pub fn new(surface: &'a Surface) -> Self {
        Self::with_cues(surface, None)
    }

    /// Passes with levels need `cues`, and others must have none.
    pub fn with_cues(surface: &'a Surface, cues: Option<Cues>) -> Self {
        let state = State::new(surface, cues.map(Arc::new));
        let patches = new_patches(surface, &state.deformed, 0).expect("the first pass has some");
        Self { surface, patches, state, is_fresh: true }
    }

    /// The same run on a part of a mesh. `members` are the part's vertices in the whole.
    pub fn on_part<'b>(self, part: &'b Surface, members: &[u32]) -> Run<'b> {
        drop(self.patches);
        let patches = Neighbourhoods::new(part, &Deformed::at_rest(part));
        Run { surface: part, state: self.state.of_part(members), patches, is_fresh: false }
    }

    /// The same run on a copy of its cloud whose points have slid along their surface.
    pub(crate) fn on_slid<'b>(self, surface: &'b Surface) -> Run<'b> {
        Run { surface, state: self.state, patches: self.patches, is_fresh: false }
    }

    /// Each vertex's move so far.
    pub fn moves(&self) -> Vec<Offset> {
        self.state.moves.par_iter().copied().collect()
    }

    /// With what the passes say of the noise.
    pub(crate) fn predictions(&self) -> Vec<Prediction> {
        let at = |vertex: usize| {
            let area = &self.state.pooled[self.surface.regions.of_vertex[vertex] as usize].scalars;
            Prediction {
                moved: self.state.moves[vertex],
                noise: self.noise(vertex),
                noisy_odds: area[Latent::NOISY_ODDS],
                modelled_odds: area[Latent::MODELLED_ODDS],
            }
        };
        (0..self.surface.points.len()).into_par_iter().map(at).collect()
    }

    /// The unit normal that the passes give a point of a cloud, with either sign.
    pub(crate) fn normal(&self, point: usize) -> Offset {
        let learned = self.state.latents[point].unpack().vectors.get(Latent::NORMAL);
        learned.try_normalize(1e-6).unwrap_or(self.state.deformed.nodes[point].normal)
    }

    /// The noise's RMS size round a vertex.
    pub(crate) fn noise(&self, vertex: usize) -> f32 {
        let level = self.state.latents[vertex].unpack().scalars[Latent::NOISE_LEVEL].max(0.0);
        level * Latent::LEVEL_UNIT * self.surface.spacing[vertex]
    }

    /// The log odds that a point of a cloud is on no surface.
    pub(crate) fn clutter_odds(&self, point: usize) -> f32 {
        self.state.latents[point].unpack().scalars[Latent::CLUTTER_ODDS]
    }

    /// The part of a large mesh that is still bent by more than `degrees`. `None` if all should go on.
    pub(crate) fn unfinished(&self, degrees: f32) -> Option<Tile> {
        early_exit::unfinished(self.surface, &self.state.moves, degrees)
    }

    /// Runs those of `passes` that are `due`. `report` gets the share of them that is done, and may stop the run.
    pub fn advance(
        &mut self,
        passes: &[ModelPass],
        due: Range<usize>,
        report: impl Fn(f64) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let (finest, cues) = (self.surface, self.state.cues.as_ref());
        if passes.iter().all(|pass| pass.reach == Reach::Near) {
            self.patches.stop_widening();
        }
        let hierarchy = cues.map(|cues| Hierarchy::new(finest, cues, passes)).unwrap_or_default();
        let steps = hierarchy.steps(passes, due);
        let work = |step: &Step| match *step {
            Step::Pass(index) => hierarchy.surface(finest, passes[index].level).points.len() as f64,
            Step::Down(_) | Step::Up(_) => 0.0,
        };
        let (mut done, total) = (0.0, steps.iter().map(work).sum::<f64>().max(1.0));
        // The states of the finer levels wait here, each with the entry into the next.
        let mut finer = Vec::<(State, Entry)>::new();
        for step in &steps {
            let report = |share: f64| report((done + share * work(step)) / total);
            report(0.0)?;
            match *step {
                Step::Down(level) => {
                    let (coarse, entry) = hierarchy.descend(finest, level, &self.state);
                    finer.push((self.state.hand_over_to(coarse), entry));
                }
                Step::Up(level) => {
                    let (state, entry) = finer.pop().expect("each way up follows a way down");
                    let coarse = self.state.hand_over_to(state);
                    hierarchy.ascend(finest, level, (&coarse, entry), &mut self.state);
                }
                Step::Pass(index) => {
                    let pass = &passes[index];
                    let surface = hierarchy.surface(finest, pass.level);
                    if !self.is_fresh {
                        self.state.refresh(surface);
                    }
                    let patches = match hierarchy.level(pass.level) {
                        Some(level) => &level.patches,
                        None => {
                            if index > 0
                                && let Some(patches) = new_patches(finest, &self.state.deformed, index)
                            {
                                self.patches = patches;
                            }
                            self.patches.widen_to(pass.reach);
                            &self.patches
                        }
                    };
                    self.state.advance(surface, patches, pass, report)?;
                    // What runs between two passes can use their memory.
                    if are_chosen_anew(finest, index + 1) {
                        self.patches = Neighbourhoods::default();
                    }
                }
            }
            (done, self.is_fresh) = (done + work(step), false);
        }
        self.state.pool(finest);
        Ok(())
    }
}

impl Model {
    /// The run after its last pass. `report` gets the share that is done, and may stop the run.
    pub fn run<'a>(
        &self,
        surface: &'a Surface,
        report: impl Fn(f64) -> Result<(), Error> + Sync,
    ) -> Result<Run<'a>, Error> {
        report(0.0)?;
        let mut run = Run::new(surface);
        run.advance(&self.passes, 0..self.passes.len(), report)?;
        Ok(run)
    }
}
