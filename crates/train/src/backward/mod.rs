//! Back-propagation, by hand, through the passes that `denoise` runs.

mod coder;
mod features;
mod pass;
mod pose;

use scanmend_core::geometry::Pose;
use scanmend_core::passes::{Dictionary, Stage};

pub use pose::{PoseGradient, through_normalising};

use crate::lesson::{Errors, Lesson};
use pass::PassRecord;

/// Each pass but the last also pays a little for its own result, which steadies early training.
const INTERIM_WEIGHT: f32 = 0.02;

/// Every stage of a run, from the input on.
fn forward(dictionary: &Dictionary, lesson: &Lesson) -> Vec<Stage> {
    let mut stages = vec![Stage::new(&lesson.surface, Pose::at_rest(&lesson.surface))];
    for (index, pass) in dictionary.passes.iter().enumerate() {
        let mut next = Stage::default();
        stages[index]
            .advance(&lesson.surface, &lesson.neighbourhoods, pass, &mut next, |_| Ok(()))
            .expect("nothing stops the pass");
        stages.push(next);
    }
    stages
}

/// `dictionary` with each matrix transposed, as [`gradient`] needs it.
pub fn transposed(dictionary: &Dictionary) -> Dictionary {
    let mut transposed = dictionary.clone();
    transposed.matrices_mut().for_each(|matrix| *matrix = matrix.transposed());
    transposed
}

/// The errors of denoising one lesson, and the loss's gradient with respect to every matrix.
pub fn gradient(dictionary: &Dictionary, transposed: &Dictionary, lesson: &Lesson) -> (Errors, Dictionary) {
    let stages = forward(dictionary, lesson);
    let mut gradient = Dictionary::zeros(&dictionary.layout()).expect("the layout is in use");
    let last = &stages[dictionary.passes.len()];
    let mut by_pose = PoseGradient::new(&lesson.surface);
    let mut errors = lesson.shape_loss(&last.pose, 1.0, &mut by_pose);
    let (verdict_loss, mut by_notes) = lesson.verdict_loss(last);
    errors.loss += verdict_loss;
    for index in (0..dictionary.passes.len()).rev() {
        let by_moves = by_pose.into_moves(&lesson.surface, &stages[index + 1].pose);
        let record = PassRecord {
            pass: &dictionary.passes[index],
            transposed: &transposed.passes[index],
            before: &stages[index],
            merge: &stages[index + 1].merge,
        };
        (by_pose, by_notes) = record.backward(lesson, &by_moves, &by_notes, &mut gradient.passes[index]);
        if index > 0 {
            lesson.shape_loss(&stages[index].pose, INTERIM_WEIGHT, &mut by_pose);
        }
    }
    (errors, gradient)
}

#[cfg(test)]
mod tests;
