//! What the passes found at one vertex.

use rayon::prelude::*;

use super::verdict::Verdict;
use crate::geometry::{Offset, Surface};
use crate::passes::Stage;

#[derive(Debug, Clone, Copy, Default)]
pub struct Finding {
    /// What takes the noise off: exactly zero where the surface is clean.
    pub moved: Offset,
    /// The noise's local RMS size.
    pub noise: f32,
    /// From 0 where the surface is clean to 1 where it is noisy.
    pub trust: f32,
}

impl Finding {
    pub fn all(surface: &Surface, stage: &Stage) -> Vec<Self> {
        let verdict = Verdict::of_mesh(surface, stage);
        let at = |(vertex, &trust): (usize, &f32)| Self {
            moved: stage.pose.nodes[vertex].moved * trust,
            noise: verdict.noise_at(surface, stage, vertex) as f32,
            trust,
        };
        verdict.trust.par_iter().enumerate().map(at).collect()
    }

    pub fn moves(all: &[Self]) -> Vec<Offset> {
        all.iter().map(|found| found.moved).collect()
    }

    pub fn blend(&mut self, other: &Self, share: f32) {
        self.moved += share * (other.moved - self.moved);
        self.noise += share * (other.noise - self.noise);
        self.trust += share * (other.trust - self.trust);
    }
}
