//! Random scenes as clean depth images: walls, solids, sticks, rings and the user's shapes, one
//! behind another. Depths are in pixels.

use std::f32::consts::{FRAC_PI_2, TAU};

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::raster::{Fragment, rasterise};

use super::resample::{between, field, normal};
use crate::synthesis::Shape;

pub const SIZE: usize = 400;

struct Scene {
    image: DepthImage,
    /// How far outlines are pushed across and down, which makes them ragged.
    jitter: [DepthImage; 2],
    raggedness: f32,
    /// Fine, middling and broad, each with its grain.
    fields: [(f32, DepthImage); 3],
}

pub fn scene(shapes: &[Shape], rng: &mut impl Rng) -> DepthImage {
    let grain = between(rng, 1.5, 6.0);
    let mut scene = Scene {
        image: DepthImage::from_fn(SIZE, SIZE, |_, _| f32::INFINITY),
        jitter: [(); 2].map(|()| field(rng, SIZE, grain)),
        raggedness: if rng.random_bool(0.6) { between(rng, 0.1, 0.7) } else { 0.0 },
        fields: [(4.0, 12.0), (12.0, 35.0), (35.0, 120.0)].map(|(low, high)| {
            let grain = between(rng, low, high);
            (grain, field(rng, SIZE, grain))
        }),
    };
    let spread = between(rng, 150.0, 1400.0);
    scene.add_solid(spread, true, rng);
    for _ in 0..between(rng, 5.0, 30.0) as usize {
        let depth = spread * (1.0 - rng.random::<f32>().powf(1.5));
        match shapes.choose(rng) {
            Some(shape) if rng.random_bool(0.13) => scene.add_shape(shape, depth, rng),
            _ => scene.add_solid(depth, false, rng),
        }
    }
    scene.image
}

/// Outlines within the square from -1 to 1.
#[derive(Clone, Copy, PartialEq)]
enum Outline {
    Ellipse,
    Rectangle,
    Polygon,
    Stick,
    Ring,
    Blob,
}

impl Scene {
    /// A wall fills the whole image.
    fn add_solid(&mut self, depth: f32, is_wall: bool, rng: &mut impl Rng) {
        use Outline::*;
        let outlines = [Ellipse, Rectangle, Rectangle, Rectangle, Polygon, Stick, Stick, Ring, Blob, Blob];
        let outline = if is_wall { Rectangle } else { outlines[rng.random_range(0..outlines.len())] };
        let (length, width) = match outline {
            _ if is_wall => (2.0 * SIZE as f32, 2.0 * SIZE as f32),
            Stick => (between(rng, 50.0, 400.0), between(rng, 1.0, 14.0)),
            _ => {
                let length = if rng.random_bool(0.2) { between(rng, 4.0, 40.0) } else { between(rng, 40.0, 350.0) };
                (length, length * between(rng, 0.3, 1.0))
            }
        };
        // Much of what people make stands upright.
        let upright = FRAC_PI_2 * f32::from(rng.random::<bool>()) + normal(rng) * between(rng, 0.003, 0.15);
        let (sine, cosine) = if rng.random_bool(0.45) { upright } else { rng.random_range(0.0..TAU) }.sin_cos();
        let centre = [(); 2].map(|()| rng.random_range(-0.1..1.1) * SIZE as f32);
        let bend = if outline == Stick && rng.random_bool(0.3) { normal(rng) * 0.15 * length / width } else { 0.0 };
        let sides = [(); 5].map(|()| (rng.random_range(0.0..TAU).sin_cos(), rng.random_range(1.0..2.5)));
        let band = between(rng, 0.04, 0.4);
        let steepness = between(rng, 0.05, 2.5);
        let mut facets = vec![[0.0, steepness * normal(rng), steepness * normal(rng)]];
        for _ in 0..[0, 0, 0, 1, 1, 2][rng.random_range(0..6)] {
            facets.push([0.3 * width.min(200.0) * normal(rng), steepness * normal(rng), steepness * normal(rng)]);
        }
        let fold = if is_wall || rng.random_bool(0.2) { f32::min } else { f32::max };
        let roundness = if matches!(outline, Rectangle | Polygon) { 0.15 } else { 0.65 };
        let bulge = if !is_wall && rng.random_bool(roundness) { width * between(rng, 0.3, 1.5) } else { 0.0 };
        let bulge = if outline == Ring { bulge * band } else { bulge };
        let relief = [0.12, 0.2, 0.35].map(|odds| f32::from(rng.random_bool(odds)) * between(rng, 0.02, 0.35));
        let (waviness, wave) = (between(rng, 0.03, 0.2), &self.fields[1 + usize::from(length > 120.0)].1);
        let piercing = if !is_wall && rng.random_bool(0.12) { rng.random_range(1.4..2.3) } else { f32::INFINITY };
        // Shelves, slats and stacks: the level of each strip, a pixel wide, along the solid.
        let mut ledges = [0.0; 2 * SIZE];
        if matches!(outline, Rectangle | Polygon) && rng.random_bool(0.25) {
            let (odds, height, mut level) = (between(rng, 0.01, 0.08), between(rng, 8.0, 100.0), 0.0);
            ledges.fill_with(|| {
                level = if rng.random_bool(odds.into()) { height * normal(rng) } else { level };
                level
            });
        }
        let shift = rng.random_range(0..SIZE);

        let span = |middle: f32| (middle - 1.6 * length) as usize..((middle + 1.6 * length) as usize).min(SIZE);
        for (y, x) in span(centre[1]).flat_map(|y| span(centre[0]).map(move |x| (y, x))) {
            let (dx, dy) = (x as f32 - centre[0], y as f32 - centre[1]);
            // 0 in the middle and 1 on the outline.
            let radius = |dx: f32, dy: f32| {
                let s = (cosine * dx + sine * dy) / length;
                let t = (cosine * dy - sine * dx) / width + bend * s * s;
                match outline {
                    Ellipse => (s * s + t * t).sqrt(),
                    Rectangle | Stick => t.abs().max(s.abs().powi(15)),
                    Polygon => sides.iter().fold(s.abs().max(t.abs()), |r, ((a, b), k)| r.max(k * (a * s + b * t))),
                    Ring => ((s * s + t * t).sqrt() - 1.0 + band).abs() / band,
                    Blob => (s * s + t * t).sqrt() * (1.0 + waviness * wave.at(x, y)).max(0.65),
                }
            };
            let [across, down] = [0, 1].map(|axis| self.raggedness * self.jitter[axis].at(x, y));
            if radius(dx + across, dy + down) > 1.0 || self.fields[0].1.at((x + shift) % SIZE, y) > piercing {
                continue;
            }
            let flat = facets.iter().map(|[level, a, b]| level + a * dx + b * dy).reduce(fold).unwrap_or(0.0);
            let dome = if bulge > 0.0 { bulge * (1.02 - radius(dx, dy).powi(2)).max(0.0).sqrt() } else { 0.0 };
            let bumps: f32 = self.fields.iter().zip(relief).map(|((grain, f), slope)| grain * slope * f.at(x, y)).sum();
            let strip = (cosine * (dy + down) - sine * (dx + across) + 2.0 * SIZE as f32) as usize % ledges.len();
            let pixel = &mut self.image.values[y * SIZE + x];
            *pixel = pixel.min(depth + flat - dome + bumps + ledges[strip]);
        }
    }

    fn add_shape(&mut self, shape: &Shape, depth: f32, rng: &mut impl Rng) {
        let [w, i, j, k] = [(); 4].map(|()| f64::from(normal(rng)));
        let turn = UnitQuaternion::from_quaternion(Quaternion::new(w, i, j, k));
        let middle = shape.positions.iter().sum::<Vector3<f64>>() / shape.positions.len() as f64;
        let radius = shape.positions.iter().map(|point| (point - middle).norm()).fold(f64::MIN_POSITIVE, f64::max);
        let scale = f64::from(between(rng, 70.0, 500.0)) / radius;
        let [x, y] = [(); 2].map(|()| rng.random_range(0.0..SIZE as f64));
        let place = |point: &Vector3<f64>| turn * (point - middle) * scale + Vector3::new(x, y, depth.into());
        let points: Vec<_> = shape.positions.iter().map(place).collect();
        for triangle in &shape.triangles {
            rasterise(
                triangle.map(|vertex| points[vertex as usize]),
                [SIZE; 2],
                |Fragment { pixel, depth, .. }| {
                    self.image.values[pixel] = self.image.values[pixel].min(depth as f32);
                },
            );
        }
    }
}
