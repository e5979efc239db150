//! Back-propagation, by hand, through the passes that the operations run.

pub(crate) mod coder;
mod features;
mod pass;
mod pose;

use std::rc::Rc;

use scanmend_core::geometry::{Pose, Surface};
use scanmend_core::lanes::Lanes;
use scanmend_core::passes::{Dictionary, Stage, new_patches};
use scanmend_core::patch::Neighbourhoods;

pub use pose::{PoseGradient, through_normalising};

use crate::lesson::{Errors, Lesson};
use pass::PassRecord;

/// Packing cuts a note off just beyond this, and it then has no gradient.
const SATURATED_NOTE: f32 = 31.99;

/// The early passes must above all serve the later ones.
const EARLY_STOP_WEIGHT: f32 = 0.2;

/// Every stage of a run, from the input on, and the patches of each pass.
fn forward(dictionary: &Dictionary, surface: &Surface) -> (Vec<Stage>, Vec<Rc<Neighbourhoods>>) {
    let (mut stages, mut patches) =
        (vec![Stage::new(surface, Pose::at_rest(surface))], Vec::<Rc<Neighbourhoods>>::new());
    for (index, pass) in dictionary.passes.iter().enumerate() {
        let mut new = new_patches(surface, &stages[index].pose, index);
        for later in &dictionary.passes[index..] {
            new.iter_mut().for_each(|new| new.widen_to(later.reach));
        }
        patches.push(new.map_or_else(|| patches[index - 1].clone(), Rc::new));
        let mut next = stages[index].clone();
        next.advance(surface, &patches[index], pass, &mut Vec::new(), |_| Ok(())).expect("nothing stops the pass");
        stages.push(next);
    }
    (stages, patches)
}

/// The errors of one lesson, and the loss's gradient with respect to every matrix.
pub fn gradient(dictionary: &Dictionary, transposed: &Dictionary, lesson: &Lesson) -> (Errors, Dictionary) {
    let (stages, patches) = forward(dictionary, &lesson.surface);
    let mut gradient = Dictionary::zeros(&dictionary.layout()).expect("the layout is in use");
    let last = &stages[dictionary.passes.len()];
    let mut by_pose = PoseGradient::new(&lesson.surface);
    let targets = lesson.targets(&last.pose);
    let mut errors = lesson.shape_loss(&targets, &last.pose, 1.0, &mut by_pose);
    let mut by_notes = lesson.notes_loss(&targets, last, &mut errors);
    for index in (0..dictionary.passes.len()).rev() {
        let by_moves = by_pose.into_moves(&lesson.surface, &stages[index + 1].pose);
        for (by, note) in by_notes.iter_mut().zip(&stages[index + 1].notes) {
            for (by, &row) in by.rows_mut().iter_mut().zip(note.unpack().rows()) {
                *by = by.gated(Lanes::splat(SATURATED_NOTE * SATURATED_NOTE) - row * row);
            }
        }
        let record = PassRecord {
            pass: &dictionary.passes[index],
            transposed: &transposed.passes[index],
            patches: &patches[index],
            before: &stages[index],
            merge: &stages[index + 1].merge,
        };
        (by_pose, by_notes) = record.backward(&lesson.surface, &by_moves, &by_notes, &mut gradient.passes[index]);
        if let Some(stop) = dictionary.stops.iter().position(|&stop| stop == index) {
            let weight = if stop == 0 { EARLY_STOP_WEIGHT } else { 1.0 };
            let mut here = lesson.shape_loss(&targets, &stages[index].pose, weight, &mut by_pose);
            let more = lesson.notes_loss(&targets, &stages[index], &mut here);
            by_notes.iter_mut().zip(more).for_each(|(sum, term)| *sum = *sum + term * weight);
            // The second stop is the default, so its errors are the ones to tell.
            errors = if stop == 1 { here } else { errors };
        } else if index > 0 {
            lesson.interim_loss(&targets, &stages[index].pose, &mut by_pose);
        }
    }
    (errors, gradient)
}

#[cfg(test)]
mod tests;
