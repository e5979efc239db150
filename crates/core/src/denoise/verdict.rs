//! Reads from the last notes where there is noise, and how much.

use super::{Note, Stage};
use crate::geometry::Surface;

/// Log odds of noise at or below which nothing moves, and at or above which all of a move is made.
const SURELY_CLEAN: f32 = -0.5;
const SURELY_NOISY: f32 = 1.0;
/// Rounds of averaging that hide the regions' outlines.
const BLENDING_ROUNDS: usize = 4;

pub struct Verdict {
    /// For each vertex, how much of its move to make: exactly 0 where the surface is clean.
    pub trust: Vec<f32>,
    /// The mean of the noise's local RMS size, in the surface's unit.
    pub noise: f64,
}

impl Verdict {
    pub fn new(surface: &Surface, stage: &Stage) -> Self {
        let trust_in = |&region: &u32| {
            let odds = stage.regional[region as usize].scalars[Note::NOISY_ODDS];
            ((odds - SURELY_CLEAN) / (SURELY_NOISY - SURELY_CLEAN)).clamp(0.0, 1.0)
        };
        let mut trust: Vec<f32> = surface.regions.of_vertex.iter().map(trust_in).collect();
        for _ in 0..BLENDING_ROUNDS {
            trust = surface.ring_mean(&trust);
        }
        let noise_at = |vertex: usize| {
            let level = stage.notes[vertex].unpack().scalars[Note::NOISE_LEVEL].max(0.0);
            f64::from(trust[vertex] * level * Note::LEVEL_UNIT * surface.spacing[vertex])
        };
        let noise = (0..trust.len()).map(noise_at).sum::<f64>() / trust.len() as f64;
        Self { trust, noise }
    }
}
