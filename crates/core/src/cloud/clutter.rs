//! Tells foliage and wires, which must stay, from noisy surfaces.
//!
//! The passes give the odds from what they see round a point. They cannot see the rest of the scan, whose surfaces
//! tell how much noise this scanner has: what looks far noisier than those is likely no surface.

use rayon::prelude::*;
use scanmend_geometry::{Surface, median};

use crate::model::Run;

const SAMPLES: usize = 20_000;
/// Noise up to so many times that of the surfaces, or up to so many local edges, is nothing unusual.
const USUAL_TIMES: f32 = 2.0;
const THIN: f32 = 0.15;
/// The most that more noise adds to the log odds, so that a plain surface stays one.
const EXCESS_ODDS: f32 = 3.0;

/// The noise round a point, in local edges.
fn thickness(cloud: &Surface, run: &Run, point: usize) -> f32 {
    run.noise(point) / cloud.spacing[point]
}

fn sampled(cloud: &Surface) -> impl Iterator<Item = usize> {
    (0..cloud.points.len()).step_by(cloud.points.len().div_ceil(SAMPLES))
}

/// That of the median point. Clutter counts as clean.
pub fn usual_thickness(cloud: &Surface, run: &Run) -> f32 {
    median(
        sampled(cloud).map(|point| f32::from(run.clutter_odds(point) < 0.0) * thickness(cloud, run, point)).collect(),
    )
}

/// For each point, from 0 in clutter to 1 on a surface.
pub fn surface_shares(cloud: &Surface, run: &Run) -> Vec<f32> {
    let on_surfaces = sampled(cloud).filter(|&point| run.clutter_odds(point) < 0.0);
    let usual = median(on_surfaces.map(|point| thickness(cloud, run, point)).collect());
    let most = (USUAL_TIMES * usual).max(THIN);
    let odds = |point: usize| {
        let excess = (thickness(cloud, run, point) / most).clamp(1.0, std::f32::consts::E);
        run.clutter_odds(point) + EXCESS_ODDS * excess.ln()
    };
    let odds: Vec<f32> = (0..cloud.points.len()).into_par_iter().map(odds).collect();
    let odds = cloud.ring_mean(&cloud.ring_mean(&odds));
    odds.into_par_iter().map(|odds| (0.5 - odds).clamp(0.0, 1.0)).collect()
}
