//! A part of a scene as a depth camera might give it, with the truth.

use std::f32::consts::TAU;

use rand::{Rng, RngExt};
use scanmend_geometry::depth::{DepthImage, noise};

use super::resample::{Kernel, between, field, normal, resampled};

/// Truths within each pixel of an example for enlarging.
pub const PROBES: usize = 4;

/// The true depth at an offset, in pixels, from a pixel's centre.
#[derive(Debug, Clone, Copy)]
pub struct Probe {
    pub offset: [f32; 2],
    pub depth: f32,
}

pub struct Example {
    pub given: DepthImage,
    /// As the product would estimate it.
    pub noise: DepthImage,
    pub clean: DepthImage,
    /// For each pixel; empty if the example is for denoising only.
    pub probes: Vec<[Probe; PROBES]>,
}

impl Example {
    /// `size` pixels square. The scene must be over four times as large.
    pub fn new(scene: &DepthImage, size: usize, rng: &mut impl Rng) -> Self {
        let (clean, probes) = photograph(scene, size, rng);
        let level = if rng.random_bool(0.62) { between(rng, 8.0, 75.0) } else { between(rng, 0.1, 8.0) };
        let level = if rng.random_bool(0.03) { 0.0 } else { level };
        let (mut given, step) = with_noise(&clean, level, rng);
        if rng.random_bool(0.3) {
            punch(&mut given, &clean, rng);
        }
        Self { noise: noise::levels_with_steps(&given, |_| step), given, clean, probes }
    }
}

/// A camera takes one point for each pixel; a program that shrinks an image takes a mean.
fn photograph(scene: &DepthImage, size: usize, rng: &mut impl Rng) -> (DepthImage, Vec<[Probe; PROBES]>) {
    let is_filtered = rng.random_bool(0.45);
    let is_probed = is_filtered || rng.random_bool(0.25);
    let factor = [2, 2, 3, 4, 4, 1][rng.random_range(0..if is_probed { 5 } else { 6 })];
    let (margin, [mirror, flip, turn, negate]) = (2 * factor, [(); 4].map(|()| rng.random::<bool>()));
    let side = size * factor + 2 * margin;
    let [left, top] = [(); 2].map(|()| rng.random_range(0..=scene.width - side));
    let fine = DepthImage::from_fn(side, side, |x, y| {
        let (x, y) = (if mirror { side - 1 - x } else { x }, if flip { side - 1 - y } else { y });
        let depth = if turn { scene.at(left + y, top + x) } else { scene.at(left + x, top + y) };
        if negate { -depth } else { depth }
    });
    let middle = if is_filtered { (factor - 1) as f32 / 2.0 } else { (factor / 2) as f32 };
    let clean = if is_filtered {
        let kernel = [Kernel::Box, Kernel::Triangle, Kernel::Cubic, Kernel::Cubic][rng.random_range(0..4)];
        resampled(&fine, size, [margin as f32 + middle; 2], factor as f32, kernel)
    } else {
        let place = |pixel: usize| margin + factor * pixel + factor / 2;
        DepthImage::from_fn(size, size, |x, y| fine.at(place(x), place(y)))
    };
    // One probe in each quarter of the pixel.
    let probes_of = |pixel: usize| {
        let bits: u32 = rng.random();
        std::array::from_fn(|quarter| {
            let [x, y] = [0, 1].map(|axis| {
                let spare = if factor > 2 { bits >> (2 * quarter + axis) & 1 } else { 0 };
                (quarter >> axis & 1) * (factor / 2) + spare as usize
            });
            let depth = fine.at(margin + pixel % size * factor + x, margin + pixel / size * factor + y);
            Probe { offset: [x, y].map(|place| (place as f32 - middle) / factor as f32), depth }
        })
    };
    (clean, (0..if is_probed { size * size } else { 0 }).map(probes_of).collect())
}

/// The noisy image, and the step that its depths are rounded to, or 0.
fn with_noise(clean: &DepthImage, level: f32, rng: &mut impl Rng) -> (DepthImage, f32) {
    let (size, [low, high]) = (clean.width, clean.range());
    let mut noise: Vec<f32> = clean.values.iter().map(|_| normal(rng)).collect();
    let is_stepped = rng.random_bool(0.17);
    if rng.random_bool(if is_stepped { 0.8 } else { 0.08 }) {
        let (grain, white) = (between(rng, 1.0, 3.5), between(rng, if is_stepped { 0.1 } else { 0.3 }, 1.0));
        noise
            .iter_mut()
            .zip(field(rng, size, grain).values)
            .for_each(|(noise, shared)| *noise = white * *noise + shared);
    }
    if rng.random_bool(0.15) {
        add_stripes(&mut noise, size, rng);
    }
    let growth = if !is_stepped && rng.random_bool(0.4) { rng.random_range(-1.0..1.0) } else { 0.0 };
    let patchiness = if rng.random_bool(0.2) { rng.random_range(0.0..0.35) } else { 0.0 };
    let patches = field(rng, size, 25.0);
    // Fine steps would be lost in the noise, and coarse ones beside this scene's sizes would hide it.
    let level = if is_stepped { level.min(between(rng, 0.3, 12.0)) } else { level };
    let step = if is_stepped { level * between(rng, 1.0, 6.0) } else { 0.0 };
    let damage = |((&depth, noise), patch): ((&f32, f32), f32)| {
        let gain = (growth * ((depth - low) / (high - low + 20.0 * level + 1.0) - 0.5) + patchiness * patch).exp();
        let noisy = depth + level * gain * noise;
        if step > 0.0 { (noisy / step).round() * step } else { noisy }
    };
    (clean.with(clean.values.iter().zip(noise).zip(patches.values).map(damage).collect()), step)
}

/// Stripes that are the same from side to side are gone before the passes. These are what is left:
/// faint, tilted, bent or fading ones.
fn add_stripes(noise: &mut [f32], size: usize, rng: &mut impl Rng) {
    let (strength, period, is_regular) = (between(rng, 0.15, 2.0), between(rng, 2.2, 12.0), rng.random_bool(0.7));
    let (tilt, bending, fading) = (0.04 * normal(rng), between(rng, 0.05, 1.5), between(rng, 0.03, 0.6));
    let (bends, fades, upright) = (field(rng, size, 40.0), field(rng, size, 30.0), rng.random_bool(0.25));
    let offsets: Vec<f32> = (0..size).map(|_| 0.7 * normal(rng)).collect();
    for (pixel, noise) in noise.iter_mut().enumerate() {
        let (x, y) = if upright { (pixel / size, pixel % size) } else { (pixel % size, pixel / size) };
        let phase = TAU * (y as f32 + tilt * x as f32) / period + bending * bends.at(x, y);
        *noise += strength * (1.0 + fading * fades.at(x, y)) * if is_regular { phase.sin() } else { offsets[y] };
    }
}

/// Blots, dropouts, shadows beside jumps, or no background.
fn punch(given: &mut DepthImage, clean: &DepthImage, rng: &mut impl Rng) {
    let (size, [low, high]) = (clean.width, clean.range());
    let grain = between(rng, 1.5, 12.0);
    let (blots, blot_level) = (field(rng, size, grain), rng.random_range(1.0..2.6));
    let dropouts = if rng.random_bool(0.25) { f64::from(between(rng, 0.005, 0.3)) } else { 0.0 };
    let shadow = if rng.random_bool(0.4) { [rng.random_range(-4..=4), rng.random_range(-1..=1)] } else { [0, 0] };
    let (cut, side) = (clean.values[rng.random_range(0..size * size)], [0.0, 0.0, 0.0, 0.0, 1.0, -1.0]);
    let side = side[rng.random_range(0..side.len())];
    for (pixel, value) in given.values.iter_mut().enumerate() {
        let (x, y, depth) = (pixel % size, pixel / size, clean.values[pixel]);
        let is_shaded = depth - clean.near(x, y, shadow.map(|reach: i32| reach as isize)) > 0.15 * (high - low);
        if blots.at(x, y) > blot_level
            || rng.random_bool(dropouts)
            || is_shaded
            || side * (depth - cut) > 0.2 * (high - low)
        {
            *value = f32::NAN;
        }
    }
}
