//! What a method found at one vertex.

use rayon::prelude::*;
use scanmend_geometry::Offset;

#[derive(Debug, Clone, Copy, Default)]
pub struct NoiseEstimate {
    /// What takes the noise off: exactly zero where the surface is clean.
    pub moved: Offset,
    /// The noise's local RMS size.
    pub noise: f32,
    /// From 0 where the surface is clean to 1 where it is noisy.
    pub blend_weight: f32,
    /// Whether its part was modelled, so that even a spike is meant.
    pub is_modelled: bool,
}

impl NoiseEstimate {
    pub fn moves(all: &[Self]) -> Vec<Offset> {
        all.par_iter().map(|found| found.moved).collect()
    }
}
