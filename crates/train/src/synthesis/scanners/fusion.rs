//! Fuses noisy depth images into a truncated distance volume (Curless and Levoy 1996).

use nalgebra::Matrix3;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::volume::Band;
use crate::synthesis::field::{Lumps, log_uniform};
use crate::synthesis::pose::{direction, rotation};
use crate::synthesis::range_scan::depth_image;
use crate::synthesis::{Shape, Vector};

/// In voxels: how far from the measured surface a view has a say.
const TRUNCATION: f64 = 3.0;

/// Lengths are in voxels.
struct Camera {
    pixel: f64,
    /// Rounds of averaging over neighbouring pixels.
    blur: f64,
    noise: f64,
    lumps: Lumps,
    /// Between the depths that it can give, or 0.
    step: f64,
    /// The least cosine at which it sees a surface.
    grazing: f64,
}

/// Each seen pixel's depth, and the cosine between the view and the surface there.
struct View {
    turn: Matrix3<f64>,
    corner: Vector,
    width: usize,
    pixels: Vec<Option<(f64, f64)>>,
}

/// `object` is in voxels. `roughness` scales the noise, and is about 1.
pub fn fuse(object: &Shape, roughness: f64, rng: &mut ChaCha8Rng) -> Option<Shape> {
    let band = Band::around(object, 2)?;
    let noise = roughness * log_uniform(0.2, 1.1, rng);
    let camera = Camera {
        pixel: rng.random_range(0.7..1.6),
        blur: rng.random_range(0.0..1.4_f64).powi(2) * 2.0,
        noise,
        lumps: Lumps::new(log_uniform(1.5, 6.0, rng), rng.random_range(-0.9..0.4), rng),
        step: if rng.random_bool(0.15) { noise * rng.random_range(1.0..3.0) } else { 0.0 },
        grazing: rng.random_range(0.15..0.35),
    };
    let (views, drift) = (log_uniform(7.0, 28.0, rng) as usize, noise * rng.random_range(0.0..0.9));
    // Cheap fusion takes distances along the ray, and trusts every view alike.
    let (is_careful, places) = (rng.random_bool(0.8), band.places().collect::<Vec<_>>());
    let mut sums = vec![(0.0, 0.0); band.len()];
    for _ in 0..views {
        let (view, misalignment) = (camera.look(object, rng), direction(rng) * drift);
        for (place, (sum, weights)) in places.iter().zip(&mut sums) {
            let seen = view.turn * place + misalignment - view.corner;
            if let Some((depth, cosine)) = view.at(seen.x / camera.pixel, seen.y / camera.pixel)
                && (seen.z - depth).abs() < TRUNCATION / cosine.max(0.5)
            {
                let weight = if is_careful { cosine * cosine } else { 1.0 };
                *sum += weight * (seen.z - depth) * if is_careful { cosine } else { 0.7 };
                *weights += weight;
            }
        }
    }
    // What a material or a lens does to every view alike, fusion cannot average away.
    let common = noise * rng.random_range(-0.05..0.35_f64).max(0.0);
    let value = |(&(sum, weights), &place): (&(f64, f64), &Vector)| {
        let distance = sum / weights;
        (distance + if distance.abs() < 2.0 { common * camera.lumps.at(place) } else { 0.0 }) as f32
    };
    Some(band.contour(&sums.iter().zip(&places).map(value).collect::<Vec<_>>(), rng.random()))
}

impl Camera {
    fn look(&self, object: &Shape, rng: &mut ChaCha8Rng) -> View {
        let (turn, mut turned) = (rotation(rng), object.clone());
        turned.transform(|p| turn * p);
        let corner = turned.bounds().0.add_scalar(-2.0 * self.pixel);
        turned.transform(|p| (p - corner) / self.pixel);
        let size = turned.bounds().1.map(|x| x as usize + 3);
        let (depths, width) = (depth_image(&turned, size.xy()), size.x);
        let cosine = |at: usize| {
            let slope = |by: usize| Some((depths.get(at + by)? - depths.get(at.checked_sub(by)?)?) / 2.0);
            let cosine = (1.0 + slope(1)?.powi(2) + slope(width)?.powi(2)).sqrt().recip();
            (cosine > self.grazing && depths[at].is_finite()).then_some(cosine)
        };
        let mut pixels: Vec<_> = (0..depths.len()).map(|at| Some((depths[at] * self.pixel, cosine(at)?))).collect();
        let rounds = self.blur.ceil();
        for by in (0..2 * rounds as usize).map(|round| [1, width][round % 2]) {
            let before = pixels.clone();
            for (at, pixel) in pixels.iter_mut().enumerate() {
                // A seen pixel is never on the image's rim.
                if let Some((depth, _)) = pixel {
                    let pull = [at - by, at + by].map(|other| before[other].map_or(0.0, |other| other.0 - *depth));
                    *depth += 0.25 * self.blur / rounds * (pull[0] + pull[1]);
                }
            }
        }
        let own = rng.random_range(100.0..10_000.0);
        for (at, pixel) in pixels.iter_mut().enumerate() {
            if let Some((depth, _)) = pixel {
                *depth +=
                    self.noise * self.lumps.at(Vector::new((at % width) as f64, (at / width) as f64, own) * self.pixel);
                *depth = if self.step > 0.0 { (*depth / self.step).round() * self.step } else { *depth };
            }
        }
        View { turn, corner, width, pixels }
    }
}

impl View {
    /// Between four seen pixels.
    fn at(&self, x: f64, y: f64) -> Option<(f64, f64)> {
        if x < 0.0 || y < 0.0 || x as usize + 1 >= self.width {
            return None;
        }
        let (first, (s, t)) =
            (y as usize * self.width + x as usize, (x - (x as usize) as f64, y - (y as usize) as f64));
        let mut mix = (0.0, 0.0);
        for (by, share) in
            [(0, (1.0 - s) * (1.0 - t)), (1, s * (1.0 - t)), (self.width, (1.0 - s) * t), (self.width + 1, s * t)]
        {
            let (depth, cosine) = (*self.pixels.get(first + by)?)?;
            mix = (mix.0 + share * depth, mix.1 + share * cosine);
        }
        Some(mix)
    }
}
