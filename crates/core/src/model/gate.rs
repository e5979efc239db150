//! Decides from the last latents where there is noise: for each connected part first, and then for its areas.

use rayon::prelude::*;
use scanmend_geometry::{Offset, Surface};

use super::NoiseEstimate;

/// Log odds of noise at or below which nothing moves, and at or above which all of a move is made.
const SURELY_CLEAN: f32 = -0.5;
const SURELY_NOISY: f32 = 1.0;
/// An area goes with its part, unless its own log odds are about this far the other way.
const PART_ODDS: f32 = 3.5;
/// A small part goes with the whole mesh, which counts as so many more of its vertices with these log odds at most.
const PRIOR_VERTICES: f32 = 150.0;
const PRIOR_ODDS: f32 = 2.0;
/// No single area may outvote the rest of its part.
const MOST_ODDS: f32 = 4.0;
/// Rounds of averaging that hide the regions' outlines.
const BLENDING_ROUNDS: usize = 4;

/// What the passes say of one vertex.
#[derive(Debug, Clone, Copy, Default)]
pub struct Prediction {
    pub moved: Offset,
    /// The noise's local RMS size, in the surface's unit.
    pub noise: f32,
    /// Both are logarithms, and means over the vertex's area.
    pub noisy_odds: f32,
    pub modelled_odds: f32,
}

impl Prediction {
    fn weighted(&self, blend_weight: f32, is_modelled: bool) -> NoiseEstimate {
        NoiseEstimate { moved: self.moved * blend_weight, noise: self.noise * blend_weight, blend_weight, is_modelled }
    }
}

/// `is_noisy` says that the user has called it a noisy scan, so that only modelled parts stay.
pub fn of_mesh(surface: &Surface, predictions: &[Prediction], is_noisy: bool) -> Vec<NoiseEstimate> {
    let regions = &surface.regions;
    let (parts, first) = (regions.parts(), |region: usize| &predictions[regions.vertices(region).start]);
    let of_parts = |odds: fn(&Prediction) -> f32| {
        let mut sums = vec![(0.0, 0.0); regions.count()];
        for (region, &part) in parts.iter().enumerate() {
            let (count, (sum, total)) = (regions.vertices(region).len() as f32, &mut sums[part as usize]);
            (*sum, *total) = (*sum + count * odds(first(region)).clamp(-MOST_ODDS, MOST_ODDS), *total + count);
        }
        let prior =
            (sums.iter().map(|(sum, _)| sum).sum::<f32>() / predictions.len() as f32).clamp(-PRIOR_ODDS, PRIOR_ODDS);
        let is_so = |(sum, total): (f32, f32)| sum / total + prior * PRIOR_VERTICES / (PRIOR_VERTICES + total) > 0.0;
        parts.iter().map(|&part| is_so(sums[part as usize])).collect::<Vec<bool>>()
    };
    let (are_noisy, are_modelled) =
        (of_parts(|prediction| prediction.noisy_odds), of_parts(|prediction| prediction.modelled_odds));
    let blend_weight = blended(surface, |region| match (are_noisy[region], are_modelled[region]) {
        (false, true) => 0.0,
        _ if is_noisy => 1.0,
        (true, _) => blend_weight_at(first(region).noisy_odds + PART_ODDS),
        (false, false) => blend_weight_at(first(region).noisy_odds - PART_ODDS),
    });
    let is_modelled = |region: u32| are_modelled[region as usize] && !are_noisy[region as usize];
    let all = predictions.par_iter().zip(blend_weight).zip(&regions.of_vertex);
    all.map(|((prediction, blend_weight), &region)| prediction.weighted(blend_weight, is_modelled(region))).collect()
}

/// A cloud has no parts.
pub fn of_cloud(surface: &Surface, predictions: &[Prediction]) -> Vec<NoiseEstimate> {
    let odds = |region: usize| predictions[surface.regions.vertices(region).start].noisy_odds;
    let weights = blended(surface, |region| blend_weight_at(odds(region)));
    predictions.iter().zip(weights).map(|(prediction, weight)| prediction.weighted(weight, false)).collect()
}

/// All is noise, because the user says so.
pub fn unconditional(predictions: &[Prediction]) -> Vec<NoiseEstimate> {
    predictions.iter().map(|prediction| prediction.weighted(1.0, false)).collect()
}

fn blend_weight_at(odds: f32) -> f32 {
    ((odds - SURELY_CLEAN) / (SURELY_NOISY - SURELY_CLEAN)).clamp(0.0, 1.0)
}

fn blended(surface: &Surface, blend_weight_in: impl Fn(usize) -> f32) -> Vec<f32> {
    let regions = &surface.regions;
    let by_region: Vec<f32> = (0..regions.count()).map(blend_weight_in).collect();
    let blend_weight = regions.of_vertex.iter().map(|&region| by_region[region as usize]).collect();
    let is_even =
        |region: usize| regions.around[region].iter().all(|&other| by_region[other as usize] == by_region[region]);
    let rounds = if (0..regions.count()).all(is_even) { 0 } else { BLENDING_ROUNDS };
    (0..rounds).fold(blend_weight, |blend_weight: Vec<f32>, _| surface.ring_mean(&blend_weight))
}
