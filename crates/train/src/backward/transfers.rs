//! Gradients through the way down to a coarse level, and the way back up.

use scanmend_core::model::Latent;
use scanmend_geometry::{Coarsening, Offset, Surface};
use scanmend_sparse::lanes::vectorised;

use super::DeformedGradient;

/// The gradients round one way up, which are kept until its way down is reached.
pub struct Ascent<'a> {
    fine: &'a Surface,
    coarsening: &'a Coarsening,
    by_fine: (Vec<Offset>, Vec<Latent>),
    /// With respect to what the coarse passes changed.
    by_change: (Vec<Offset>, Vec<Latent>),
}

impl<'a> Ascent<'a> {
    /// Takes gradients with respect to the fine moves and latents after the way up.
    pub fn backward(
        fine: &'a Surface,
        coarsening: &'a Coarsening,
        by_moves: Vec<Offset>,
        by_notes: Vec<Latent>,
    ) -> Self {
        let count = coarsening.seeds.len();
        let mut by_change = (vec![Offset::zeros(); count], vec![Latent::default(); count]);
        let spread = |vertex: usize| by_moves[vertex] / (fine.rings[vertex].len() + 1) as f32;
        vectorised(
            #[inline(always)]
            || {
                for (vertex, &by_note) in by_notes.iter().enumerate() {
                    let by_step =
                        fine.rings[vertex].iter().fold(spread(vertex), |sum, &other| sum + spread(other as usize));
                    let parents = &coarsening.parents[vertex];
                    let share = (parents.len() as f32).recip();
                    for parent in parents.iter().map(|&parent| parent as usize) {
                        by_change.0[parent] += by_step * share * f32::from(!coarsening.surface.pinned[parent]);
                        by_change.1[parent] = by_change.1[parent] + by_note * share;
                    }
                }
            },
        );
        Self { fine, coarsening, by_fine: (by_moves, by_notes), by_change }
    }

    /// The gradients with respect to the coarse deformed surface and latents before the way up.
    pub fn by_coarse(&self) -> (DeformedGradient, Vec<Latent>) {
        (DeformedGradient::of_moves(&self.coarsening.surface, self.by_change.0.clone()), self.by_change.1.clone())
    }

    /// From those with respect to the coarse moves and latents after the way down, the fine ones before it.
    pub fn through_descent(self, by_moves: &[Offset], by_notes: &[Latent]) -> (DeformedGradient, Vec<Latent>) {
        let Self { fine, coarsening, mut by_fine, by_change } = self;
        vectorised(
            #[inline(always)]
            || {
                for coarse in 0..by_moves.len() {
                    let share = (coarsening.support(fine, coarse).count() as f32).recip();
                    let by_move = (by_moves[coarse] - by_change.0[coarse]) * share;
                    let by_note = (by_notes[coarse] + by_change.1[coarse] * -1.0) * share;
                    for vertex in coarsening.support(fine, coarse) {
                        by_fine.0[vertex] += by_move;
                        by_fine.1[vertex] = by_fine.1[vertex] + by_note;
                    }
                }
            },
        );
        (DeformedGradient::of_moves(fine, by_fine.0), by_fine.1)
    }
}
