//! Spreads points evenly over their surface, where the noise is wider than their spacing.
//!
//! Such noise has also shuffled the points along the surface, into clumps and gaps. Close neighbours push each other
//! apart, as in locally optimal projection (Lipman and others 2007), but no point slides farther than its noise may
//! have carried it.

use std::f32::consts::TAU;

use rayon::prelude::*;
use scanmend_geometry::{Csr, Offset, Point, Surface, nearest_rings};
use scanmend_sparse::lanes::{Lanes, Vectors, barrier, vectorised};

use crate::model::Run;

/// In local edges: the RMS noise from which points slide, and that from which they slide freely. A bell curve is
/// 2.4 times as wide.
const NOISE_RAMP: [f32; 2] = [0.2, 0.3];
/// In RMS noises.
const FARTHEST: f32 = 2.0;
/// Points push each other within so many spacings, by this share of what their distance lacks.
const RANGE: f32 = 1.3;
const RATE: f32 = 0.35;
/// Under light noise, and under heavy.
const ROUNDS: [usize; 2] = [2, 4];

/// `cloud` with its points slid along the surface that the `run` has found so far. `None` if none slides.
pub fn evened(cloud: &Surface, run: &Run, is_heavy: bool) -> Option<Surface> {
    let all = || (0..cloud.points.len()).into_par_iter();
    let leash = |point: usize| {
        let (noise, [from, to]) = (run.noise(point) * f32::from(run.clutter_odds(point) < 0.0), NOISE_RAMP);
        FARTHEST * noise * ((noise / cloud.spacing[point] - from) / (to - from)).clamp(0.0, 1.0)
    };
    let leashes: Vec<f32> = all().map(leash).collect();
    if leashes.iter().all(|&leash| leash == 0.0) {
        return None;
    }
    let mut points = cloud.moved_points(&run.moves());
    let normals: Vec<Offset> = all().map(|point| run.normal(point)).collect();
    // Heavy noise has chosen most of the neighbours that the cloud came with.
    let nearest = is_heavy.then(|| nearest_rings(&points.par_iter().map(|at| at.cast()).collect::<Vec<_>>(), |_| None));
    let rings = nearest.as_ref().unwrap_or(&cloud.rings);
    let slides = slides(&points, rings, &normals, &leashes, ROUNDS[usize::from(is_heavy)]);
    all().map(|point| cloud.points[point] + slides[point].cast()).collect_into_vec(&mut points);
    Some(Surface { points, ..cloud.clone() })
}

/// Each point's way across its unit normal, no longer than its leash. `points` are on their surface.
fn slides(points: &[Point], rings: &Csr, normals: &[Offset], leashes: &[f32], rounds: usize) -> Vec<Offset> {
    let all = || (0..points.len()).into_par_iter();
    // A disc's mean squared radius is its area over 2π.
    let spacing = |own: usize| {
        let squares = rings[own].iter().map(|&other| (points[other as usize] - points[own]).norm_squared());
        (TAU * squares.sum::<f64>() as f32).sqrt() / rings[own].len() as f32
    };
    let spacings: Vec<f32> = all().map(spacing).collect();
    let range = |own: usize| {
        RANGE * rings[own].iter().map(|&other| spacings[other as usize]).sum::<f32>() / rings[own].len() as f32
    };
    let ranges: Vec<f32> = all().map(range).collect();

    let (mut slides, mut places) = (vec![Offset::zeros(); points.len()], points.to_vec());
    for _ in 0..rounds {
        slides.par_iter_mut().enumerate().filter(|(own, _)| leashes[*own] > 0.0).for_each(|(own, slide)| {
            let push = vectorised(
                #[inline(always)]
                || {
                    let mut away = Vectors::default();
                    for (slot, &other) in rings[own].iter().enumerate() {
                        away.set(slot, (places[own] - places[other as usize]).cast::<f32>().into());
                    }
                    let away = *barrier(&away);
                    let distances = away.dot(away).sqrt().at_least(1e-6);
                    (away * (Lanes::splat(ranges[own]) / distances - 1.0).at_least(0.0)).sum()
                },
            );
            let pushed = *slide + push * RATE;
            *slide = (pushed - normals[own] * normals[own].dot(&pushed)).cap_magnitude(leashes[own]);
        });
        all().map(|own| points[own] + slides[own].cast()).collect_into_vec(&mut places);
    }
    slides
}
