//! Back-propagation, by hand, through the passes that the operations run.

pub(crate) mod coder;
mod features;
mod pass;
mod pose;
mod transfers;

use std::rc::Rc;

use scanmend_core::geometry::Pose;
use scanmend_core::lanes::Lanes;
use scanmend_core::passes::{Dictionary, Hierarchy, Stage, Step, new_patches};
use scanmend_core::patch::Neighbourhoods;

pub use pose::{PoseGradient, through_normalising};

use crate::lesson::{Errors, Lesson};
use pass::PassRecord;
use transfers::Ascent;

/// Packing cuts a note off just beyond this, and it then has no gradient.
const SATURATED_NOTE: f32 = 31.99;

/// The early passes must above all serve the later ones.
const EARLY_STOP_WEIGHT: f32 = 0.2;

/// A run as it went.
struct Tape {
    hierarchy: Hierarchy,
    steps: Vec<Step>,
    /// The stage before each step, on whatever level it is, and the last one.
    stages: Vec<Stage>,
    /// The finest level's patches, for each step.
    patches: Vec<Rc<Neighbourhoods>>,
}

impl Tape {
    fn record(dictionary: &Dictionary, lesson: &Lesson) -> Self {
        let (finest, passes) = (&lesson.surface, &dictionary.passes);
        let cues = lesson.cues.clone().filter(|_| dictionary.has_levels());
        let hierarchy = cues.as_ref().map(|cues| Hierarchy::new(finest, cues, passes)).unwrap_or_default();
        let (steps, stages) =
            (hierarchy.steps(passes, 0..passes.len()), vec![Stage::new(finest, Pose::at_rest(finest), cues)]);
        let (mut tape, mut entries) = (Self { hierarchy, steps, stages, patches: Vec::new() }, Vec::new());
        for (at, &step) in tape.steps.iter().enumerate() {
            let index = if let Step::Pass(index) = step { Some(index) } else { (at == 0).then_some(0) };
            let mut new = index.and_then(|index| new_patches(finest, &tape.stages[at].pose, index));
            for later in &passes[index.unwrap_or(0)..] {
                new.iter_mut().for_each(|new| new.widen_to(later.reach));
            }
            tape.patches.push(new.map_or_else(|| tape.patches[at - 1].clone(), Rc::new));
            let next = match step {
                Step::Pass(index) => {
                    let (pass, mut next) = (&passes[index], tape.stages[at].clone());
                    let (surface, patches) = (tape.hierarchy.surface(finest, pass.level), tape.patches(at, pass.level));
                    next.advance(surface, patches, pass, &mut Vec::new(), |_| Ok(())).expect("nothing stops the pass");
                    next
                }
                Step::Down(level) => {
                    let (coarse, entry) = tape.hierarchy.descend(finest, level, &tape.stages[at]);
                    entries.push((at, entry));
                    coarse
                }
                Step::Up(level) => {
                    let (left_at, entry) = entries.pop().expect("each way up follows a way down");
                    let mut next = tape.stages[left_at].clone();
                    tape.hierarchy.ascend(finest, level, (&tape.stages[at], entry), &mut next);
                    next
                }
            };
            tape.stages.push(next);
        }
        tape
    }

    fn patches(&self, at: usize, level: usize) -> &Neighbourhoods {
        self.hierarchy.level(level).map_or(&self.patches[at], |level| &level.patches)
    }
}

/// The errors of one lesson, and the loss's gradient with respect to every matrix.
pub fn gradient(dictionary: &Dictionary, transposed: &Dictionary, lesson: &Lesson) -> (Errors, Dictionary) {
    let tape = Tape::record(dictionary, lesson);
    let (Tape { hierarchy, steps, stages, .. }, finest) = (&tape, &lesson.surface);
    let mut gradient = Dictionary::zeros(&dictionary.layout()).expect("the layout is in use");
    let last = &stages[steps.len()];
    let mut by_pose = PoseGradient::new(finest);
    let targets = lesson.targets(&last.pose);
    let mut errors = lesson.shape_loss(&targets, &last.pose, 1.0, &mut by_pose);
    let mut by_notes = lesson.notes_loss(&targets, last, &mut errors);
    let mut ascents = Vec::new();
    for (at, &step) in steps.iter().enumerate().rev() {
        let level = match step {
            Step::Pass(index) => dictionary.passes[index].level,
            Step::Down(level) => level,
            Step::Up(level) => level - 1,
        };
        let (surface, before, after) = (hierarchy.surface(finest, level), &stages[at], &stages[at + 1]);
        let by_moves = by_pose.into_moves(surface, &after.pose);
        for (by, note) in by_notes.iter_mut().zip(&after.notes) {
            for (by, &row) in by.rows_mut().iter_mut().zip(note.unpack().rows()) {
                *by = by.gated(Lanes::splat(SATURATED_NOTE * SATURATED_NOTE) - row * row);
            }
        }
        (by_pose, by_notes) = match step {
            Step::Pass(index) => {
                let (pass, transposed) = (&dictionary.passes[index], &transposed.passes[index]);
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
            let mut here = lesson.shape_loss(&targets, &before.pose, weight, &mut by_pose);
            let more = lesson.notes_loss(&targets, before, &mut here);
            by_notes.iter_mut().zip(more).for_each(|(sum, term)| *sum = *sum + term * weight);
            // The second stop is the default, so its errors are the ones to tell.
            errors = if stop == 1 { here } else { errors };
        } else if level == 0 {
            lesson.interim_loss(&targets, &before.pose, &mut by_pose);
        }
    }
    (errors, gradient)
}

#[cfg(test)]
mod tests;
