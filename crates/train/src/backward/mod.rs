//! Back-propagation, by hand, through the passes that the operations run.

mod deformed;
mod features;
pub(crate) mod lista;
mod pass;
mod transfers;

use std::rc::Rc;

use scanmend_core::model::{Dictionary, Hierarchy, Model, State, Step, new_patches};
use scanmend_core::patch::Neighbourhoods;
use scanmend_sparse::lanes::Lanes;

pub use deformed::{DeformedGradient, through_normalising};

use crate::sample::{Errors, Sample};
use pass::PassRecord;
use transfers::Ascent;

/// Packing cuts a latent off just beyond this, and it then has no gradient.
const SATURATED_NOTE: f32 = 31.99;

/// The early passes must above all serve the later ones.
const EARLY_STOP_WEIGHT: f32 = 0.2;

/// A run as it went.
struct Tape {
    model: Model,
    hierarchy: Hierarchy,
    steps: Vec<Step>,
    /// The state before each step, on whatever level it is, and the last one.
    states: Vec<State>,
    /// The finest level's patches, for each step.
    patches: Vec<Rc<Neighbourhoods>>,
}

impl Tape {
    fn record(dictionary: &Dictionary, sample: &Sample) -> Self {
        let model = Model::for_training(dictionary);
        let (finest, passes) = (&sample.surface, &model.passes);
        let cues = sample.cues.clone().filter(|_| dictionary.has_levels());
        let hierarchy = cues.as_ref().map(|cues| Hierarchy::new(finest, cues, passes)).unwrap_or_default();
        let (steps, states) = (hierarchy.steps(passes, 0..passes.len()), vec![State::new(finest, cues)]);
        let (mut tape, mut entries) = (Self { model, hierarchy, steps, states, patches: Vec::new() }, Vec::new());
        let passes = &tape.model.passes;
        for (at, &step) in tape.steps.iter().enumerate() {
            let index = if let Step::Pass(index) = step { Some(index) } else { (at == 0).then_some(0) };
            let mut new = index.and_then(|index| new_patches(finest, &tape.states[at].deformed, index));
            for later in &passes[index.unwrap_or(0)..] {
                new.iter_mut().for_each(|new| new.widen_to(later.reach));
            }
            tape.patches.push(new.map_or_else(|| tape.patches[at - 1].clone(), Rc::new));
            let next = match step {
                Step::Pass(index) => {
                    let (pass, mut next) = (&passes[index], tape.states[at].clone());
                    let (surface, patches) = (tape.hierarchy.surface(finest, pass.level), tape.patches(at, pass.level));
                    next.advance(surface, patches, pass, |_| Ok(())).expect("nothing stops the pass");
                    next.refresh(surface);
                    next
                }
                Step::Down(level) => {
                    let (mut coarse, entry) = tape.hierarchy.descend(finest, level, &tape.states[at]);
                    coarse.refresh(tape.hierarchy.surface(finest, level));
                    entries.push((at, entry));
                    coarse
                }
                Step::Up(level) => {
                    let (left_at, entry) = entries.pop().expect("each way up follows a way down");
                    let mut next = tape.states[left_at].clone();
                    tape.hierarchy.ascend(finest, level, (&tape.states[at], entry), &mut next);
                    next.refresh(tape.hierarchy.surface(finest, level - 1));
                    next
                }
            };
            tape.states.push(next);
        }
        tape
    }

    fn patches(&self, at: usize, level: usize) -> &Neighbourhoods {
        self.hierarchy.level(level).map_or(&self.patches[at], |level| &level.patches)
    }
}

/// The errors of one sample, and the loss's gradient with respect to every matrix.
pub fn gradient(dictionary: &Dictionary, transposed: &Dictionary, sample: &Sample) -> (Errors, Dictionary) {
    let tape = Tape::record(dictionary, sample);
    let (Tape { hierarchy, steps, states, .. }, finest) = (&tape, &sample.surface);
    let mut gradient = Dictionary::zeros(&dictionary.layout()).expect("the layout is in use");
    let last = &states[steps.len()];
    let mut by_pose = DeformedGradient::new(finest);
    let targets = sample.targets(&last.deformed);
    let mut errors = sample.shape_loss(&targets, &last.deformed, 1.0, &mut by_pose);
    let mut by_notes = sample.latents_loss(&targets, last, &mut errors);
    let mut ascents = Vec::new();
    for (at, &step) in steps.iter().enumerate().rev() {
        let level = match step {
            Step::Pass(index) => dictionary.passes[index].level,
            Step::Down(level) => level,
            Step::Up(level) => level - 1,
        };
        let (surface, before, after) = (hierarchy.surface(finest, level), &states[at], &states[at + 1]);
        let by_moves = by_pose.into_moves(surface, &after.deformed);
        for (by, latent) in by_notes.iter_mut().zip(&after.latents) {
            for (by, &row) in by.rows_mut().iter_mut().zip(latent.unpack().rows()) {
                *by = by.gated(Lanes::splat(SATURATED_NOTE * SATURATED_NOTE) - row * row);
            }
        }
        (by_pose, by_notes) = match step {
            Step::Pass(index) => {
                let (pass, transposed) = (&tape.model.passes[index], &transposed.passes[index]);
                let record =
                    PassRecord { pass, transposed, patches: tape.patches(at, level), before, merge: &after.merge };
                record.backward(surface, &by_moves, &by_notes, &mut gradient.passes[index])
            }
            Step::Up(level) => {
                let coarsening = &hierarchy.level(level).expect("the run was there").coarsening;
                let ascent = Ascent::backward(surface, coarsening, by_moves, by_notes);
                let by_coarse = ascent.by_coarse();
                ascents.push(ascent);
                by_coarse
            }
            Step::Down(_) => ascents.pop().expect("each way down has a way up").through_descent(&by_moves, &by_notes),
        };
        let Step::Pass(index @ 1..) = step else { continue };
        if let Some(stop) = dictionary.stops.iter().position(|&stop| stop == index) {
            let weight = if stop == 0 { EARLY_STOP_WEIGHT } else { 1.0 };
            let mut here = sample.shape_loss(&targets, &before.deformed, weight, &mut by_pose);
            let more = sample.latents_loss(&targets, before, &mut here);
            by_notes.iter_mut().zip(more).for_each(|(sum, term)| *sum = *sum + term * weight);
            // The second stop is the default, so its errors are the ones to tell.
            errors = if stop == 1 { here } else { errors };
        } else if level == 0 {
            sample.interim_loss(&targets, &before.deformed, &mut by_pose);
        }
    }
    (errors, gradient)
}

#[cfg(test)]
mod tests;
