//! The samples of a dictionary that denoises meshes: what must go, what must stay, and what the user may say.

use std::sync::Arc;

use nalgebra::Vector3;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use scanmend_core::model::{Hints, WIDEST_NOISE};
use scanmend_geometry::{COARSE_SPACING, Coarsening, Error, Offset, Surface, rank};

use crate::sample::{Sample, arrays};
use crate::synthesis::field::{Lumps, log_uniform};
use crate::synthesis::modelled::even_part;
use crate::synthesis::patterns::{Motif, Pattern, sheet};
use crate::synthesis::scanners::{Scan, Scanner, Subject};
use crate::synthesis::shape::unit;
use crate::synthesis::{DataPool, Example, NoiseKind, Origin, Shape, pose, stream};

/// Of each step's samples. The coarsest passes see no whole patch in a small one.
pub const SAMPLE_VERTICES: [usize; 4] = [3600, 1200, 1200, 1200];
const SCAN_VERTICES: usize = 4200;
/// The scans are all replaced after so many steps, so that none is learned by heart.
const STEPS_PER_SCANS: usize = 1250;
const MOST_SCANS: usize = 200;
/// How often the user says whether the surface is hard.
const HINT_CHANCE: f64 = 0.12;

#[derive(Clone, Copy)]
enum Topic {
    Scan,
    AddedNoise,
    Finished,
    Modelled,
    SmallPart,
    Relief,
    Stripes,
    WideNoise,
}

const TOPIC_PERCENTAGES: [(Topic, u32); 8] = [
    (Topic::Scan, 43),
    (Topic::AddedNoise, 34),
    (Topic::Finished, 3),
    (Topic::Modelled, 5),
    (Topic::SmallPart, 5),
    (Topic::Relief, 4),
    (Topic::Stripes, 2),
    (Topic::WideNoise, 4),
];

/// The families that noise is added to. Marching cubes comes from the scanners, and low-poly models stay clean.
const ORIGIN_PERCENTAGES: [(Origin, u32); 10] = [
    (Origin::Decimated, 22),
    (Origin::Machined, 14),
    (Origin::Structured, 14),
    (Origin::RangeScan, 16),
    (Origin::OneView, 8),
    (Origin::Subdivided, 7),
    (Origin::Organic, 6),
    (Origin::Smooth, 6),
    (Origin::Gridded, 4),
    (Origin::Coarse, 3),
];

pub struct MeshSamples {
    pub data_pool: DataPool,
    scans: Vec<Scan>,
    /// The first step that these scans serve.
    scanned_for: Option<usize>,
}

impl MeshSamples {
    pub fn new(data_pool: DataPool) -> Self {
        Self { data_pool, scans: Vec::new(), scanned_for: None }
    }

    /// Makes the scans that `step` of so many `steps` needs. Once `stop` returns true they are left short, but never none.
    pub fn prepare(&mut self, step: usize, steps: usize, seed: u64, stop: &(dyn Fn() -> bool + Sync)) {
        let first = step - step % STEPS_PER_SCANS;
        if self.scanned_for.replace(first) != Some(first) {
            self.scans.clear();
            let indices = (0..((steps - first) / 6).clamp(2, MOST_SCANS)).into_par_iter().with_max_len(1);
            let scan = |index| {
                Scan::random(&self.data_pool.sources, SCAN_VERTICES, &mut stream(seed, !((first + index) as u64)))
            };
            self.scans = indices.filter(|&index| index == 0 || !stop()).map(scan).collect();
        }
    }

    pub fn sample(&self, vertices: usize, rng: &mut ChaCha8Rng) -> Result<Sample, Error> {
        let topic = TOPIC_PERCENTAGES.choose_weighted(rng, |(_, share)| *share).expect("the shares are positive").0;
        // Most samples are pieces of something large, but debris and small scans need cleaning too.
        let is_whole = rng.random_bool(0.08);
        let vertices =
            if is_whole && rng.random() { log_uniform(80.0, vertices as f64, rng) as usize } else { vertices };
        let mut traits = Traits { is_whole, symmetry_chance: 0.015, ..Traits::default() };
        let sample = match topic {
            Topic::Scan => scanned(self.scans.choose(rng).expect("there are scans"), vertices, &mut traits, rng),
            Topic::AddedNoise => {
                let origin =
                    ORIGIN_PERCENTAGES.choose_weighted(rng, |(_, share)| *share).expect("the shares are positive").0;
                let example = self.data_pool.example_of(origin, vertices, rng);
                traits.has_stripes = matches!(example.noise, NoiseKind::Stripe | NoiseKind::ScanLine | NoiseKind::Step);
                traits.of_origin(origin);
                Sample::of_mesh(&example.noisy, &example.clean, &example.triangles)
            }
            Topic::Finished => {
                let origin = [Origin::Organic, Origin::Decimated, Origin::Decimated][rng.random_range(0..3)];
                let piece = self.data_pool.piece_of(origin, vertices, rng).0;
                traits.of_origin(origin);
                paired(piece.clone(), piece, rng)
            }
            Topic::Modelled => {
                let (model, is_symmetric) = self.data_pool.modelled(vertices, rng);
                (traits.is_modelled, traits.symmetry_chance) = (true, f64::from(is_symmetric));
                traits.is_whole = model.positions.len() < vertices * 3 / 4 || rng.random();
                paired(model.clone(), model, rng)
            }
            Topic::SmallPart => small_part(&mut traits, rng),
            Topic::Relief => self.relief(vertices, &mut traits, rng),
            Topic::Stripes => self.stripes(vertices, &mut traits, rng),
            Topic::WideNoise => self.wide_noise(vertices, &mut traits, rng),
        };
        Ok(traits.told_to(sample?, rng))
    }

    /// A clean surface without fine detail, with unit edges.
    fn plain(&self, vertices: usize, rng: &mut ChaCha8Rng) -> Shape {
        let mut shape = match rng.random_range(0..10) {
            0..5 => return sheet(vertices, rng),
            5..7 => self.data_pool.piece_of(Origin::Smooth, vertices, rng).0,
            7 => self.data_pool.piece_of(Origin::Gridded, vertices, rng).0,
            _ => self.data_pool.piece_of(Origin::Subdivided, vertices, rng).0,
        };
        shape.normalise();
        shape
    }

    /// A pattern that is clean, or stands well above the noise.
    fn relief(&self, vertices: usize, traits: &mut Traits, rng: &mut ChaCha8Rng) -> Result<Sample, Error> {
        let (mut truth, pattern) = (self.plain(vertices, rng), Pattern::random(rng));
        let normals = truth.vertex_normals();
        pattern.press(&mut truth, rng);
        let least_ratio = if matches!(pattern.motif, Motif::Ribs | Motif::Ridges | Motif::Weave) { 7.0 } else { 4.0 };
        let sigma = (pattern.height / log_uniform(least_ratio, 25.0, rng)).min(0.3) * f64::from(rng.random_bool(0.72));
        traits.has_stripes = true;
        traits.symmetry_chance = if sigma == 0.0 { 0.35 } else { 0.0 };
        let mut noisy = truth.clone();
        add_grain(&mut noisy, &if rng.random() { normals } else { truth.vertex_normals() }, sigma, rng);
        paired(noisy, truth, rng)
    }

    /// Stripes of any strength, which the user calls noise or relief.
    fn stripes(&self, vertices: usize, traits: &mut Traits, rng: &mut ChaCha8Rng) -> Result<Sample, Error> {
        let origin = [Origin::RangeScan, Origin::OneView][rng.random_range(0..2)];
        let plain = if rng.random() {
            self.plain(vertices, rng)
        } else {
            self.data_pool.varied_piece_of(origin, vertices, rng).0
        };
        let (mut striped, are_noise, period) = (plain.clone(), rng.random_bool(0.35), log_uniform(3.5, 16.0, rng));
        let height = log_uniform(0.25, 2.0, rng).min(0.3 * period);
        Pattern { motif: Motif::Ribs, period, height }.press(&mut striped, rng);
        let mut noisy = striped.clone();
        add_grain(&mut noisy, &plain.vertex_normals(), (height * log_uniform(0.04, 0.45, rng)).min(0.25), rng);
        (traits.hints.stripes_are_noise, traits.has_stripes) = (Some(are_noise), true);
        paired(noisy, if are_noise { plain } else { striped }, rng)
    }

    /// Lumps and patterns that would pass for shape, had the user not said how wide the noise is.
    fn wide_noise(&self, vertices: usize, traits: &mut Traits, rng: &mut ChaCha8Rng) -> Result<Sample, Error> {
        let width = log_uniform(3.0, 1.15 * f64::from(WIDEST_NOISE), rng);
        (traits.hints.noise_width, traits.has_stripes) = (Some(width as f32), true);
        let is_plain = |scan: &&Scan| matches!(scan.subject, Subject::Smooth | Subject::Machined | Subject::Worn);
        if rng.random_bool(0.35)
            && let Some(scan) = self.scans.iter().filter(is_plain).collect::<Vec<_>>().choose(rng)
        {
            return scanned(scan, vertices, traits, rng);
        }
        let (origin, is_coarsened) =
            ([Origin::Machined, Origin::Structured, Origin::Smooth][rng.random_range(0..3)], rng.random_bool(0.55));
        let count = if is_coarsened { 4 * vertices } else { vertices };
        let truth =
            if rng.random_bool(0.35) { roof(count, rng) } else { self.data_pool.varied_piece_of(origin, count, rng).0 };
        let mut noisy = truth.clone();
        if is_coarsened {
            add_lumps(&mut noisy, f64::from(COARSE_SPACING) * width, rng);
            if let Some((noisy, truth)) = coarsened(&noisy, &truth) {
                traits.hints.is_hard = Some(false);
                return paired(noisy, truth, rng);
            }
            noisy = truth.clone();
        }
        add_lumps(&mut noisy, width, rng);
        add_grain(&mut noisy, &truth.vertex_normals(), rng.random_range(-0.2..0.2_f64).max(0.0), rng);
        paired(noisy, truth, rng)
    }
}

/// What is true of the mesh that a sample is a piece of.
#[derive(Default)]
struct Traits {
    /// What the user must have said. The noise's width is in the piece's mean edges.
    hints: Hints,
    /// What the user may say.
    is_hard: Option<bool>,
    has_stripes: bool,
    is_whole: bool,
    /// If it is clean.
    is_modelled: bool,
    symmetry_chance: f64,
}

impl Traits {
    fn of_origin(&mut self, origin: Origin) {
        self.is_modelled = origin.is_machined() || origin == Origin::Coarse;
        self.is_whole |= origin == Origin::Coarse;
        self.is_hard = match origin {
            Origin::Machined | Origin::Structured => Some(true),
            Origin::Organic | Origin::Decimated | Origin::Subdivided | Origin::Gridded | Origin::Smooth => Some(false),
            _ => None,
        };
    }

    fn told_to(self, mut sample: Sample, rng: &mut ChaCha8Rng) -> Sample {
        sample.is_modelled = self.is_modelled && !sample.is_damaged;
        let is_symmetric = rng.random_bool(self.symmetry_chance);
        let cues = sample.cues_mut();
        cues.hints = Hints {
            is_hard: self.hints.is_hard.or(self.is_hard.filter(|_| rng.random_bool(HINT_CHANCE))),
            // Where there are no stripes, saying what they are must do no harm.
            stripes_are_noise: self
                .hints
                .stripes_are_noise
                .or((!self.has_stripes && rng.random_bool(0.05)).then(|| rng.random())),
            ..self.hints
        };
        let paired = rng.random_range(0.7..1.2_f64).min(1.0);
        for signs in &mut cues.signs {
            signs.symmetry = if is_symmetric { f32::from(rng.random_bool(paired)) } else { signs.symmetry };
        }
        if self.is_whole { sample } else { sample.of_a_large_mesh() }
    }
}

/// A whole part of few vertices, clean or with faint noise. Only its even spacing tells the two apart.
fn small_part(traits: &mut Traits, rng: &mut ChaCha8Rng) -> Result<Sample, Error> {
    let truth = even_part(rng);
    let (sigma, mut noisy) = (log_uniform(0.025, 0.15, rng) * f64::from(rng.random_bool(0.7)), truth.clone());
    let directions = match rng.random_bool(0.7) {
        true => [Vector3::x(), Vector3::y(), Vector3::z()].map(|axis| vec![axis; truth.positions.len()]).to_vec(),
        false => vec![truth.vertex_normals()],
    };
    directions.iter().for_each(|directions| add_grain(&mut noisy, directions, sigma, rng));
    (traits.is_whole, traits.is_modelled, traits.symmetry_chance) = (true, true, 0.0);
    paired(noisy, truth, rng)
}

/// A sheet with one straight crease, which runs along a row of its vertices.
fn roof(vertices: usize, rng: &mut ChaCha8Rng) -> Shape {
    let mut roof = sheet(vertices, rng);
    let (side, slope) = (roof.positions.len().isqrt(), rng.random_range(0.0..1.2));
    let (normals, ridge) = (roof.vertex_normals(), rng.random_range(side / 4..=3 * side / 4));
    let lifted = roof.positions.iter_mut().enumerate();
    lifted.for_each(|(vertex, p)| *p += normals[ridge] * slope * (vertex / side).abs_diff(ridge) as f64);
    roof.normalise();
    roof
}

/// Both, as wide noise is first taken off them.
fn coarsened(noisy: &Shape, truth: &Shape) -> Option<(Shape, Shape)> {
    let fine = Surface::new(&arrays(&noisy.positions), &noisy.triangles).ok()?;
    let coarsening = Coarsening::new(&fine, &(0..fine.points.len() as u32).map(rank).collect::<Vec<_>>())?;
    let mut true_moves = vec![Offset::zeros(); fine.points.len()];
    for ((&vertex, noisy), truth) in fine.index_of_input.iter().zip(&noisy.positions).zip(&truth.positions) {
        *true_moves.get_mut(vertex as usize)? = ((truth - noisy) / fine.unit).cast();
    }
    let (coarse, moves) = (&coarsening.surface, coarsening.restrict(&fine, |vertex| true_moves[vertex]));
    let shape = |positions| Shape { positions, triangles: coarse.triangles.clone() };
    Some((shape(coarse.points.clone()), shape(coarse.moved_points(&moves))))
}

fn paired(noisy: Shape, clean: Shape, rng: &mut ChaCha8Rng) -> Result<Sample, Error> {
    let (noise, origin) = (NoiseKind::White, Origin::Smooth);
    let mut example =
        Example { clean: clean.positions, noisy: noisy.positions, triangles: clean.triangles, noise, origin };
    pose::turn(&mut example, rng);
    Sample::of_mesh(&example.noisy, &example.clean, &example.triangles)
}

fn scanned(scan: &Scan, vertices: usize, traits: &mut Traits, rng: &mut ChaCha8Rng) -> Result<Sample, Error> {
    let mut piece = scan.mesh.training_piece(vertices, None, rng);
    let edge = piece.mean_edge();
    piece.transform(|p| p / edge);
    match scan.subject {
        Subject::Carved | Subject::Smooth => traits.is_hard = Some(false),
        Subject::Machined | Subject::Stamped => traits.is_hard = Some(true),
        Subject::Worn => traits.hints.is_hard = rng.random_bool(0.3).then_some(false),
        Subject::Restored => traits.hints.is_hard = Some(true),
        Subject::Patterned => traits.has_stripes = true,
    }
    if let Some(width) = traits.hints.noise_width {
        add_lumps(&mut piece, width.into(), rng);
    } else if scan.scanner == Scanner::Segmentation {
        traits.symmetry_chance = 0.2;
    } else {
        let normals = piece.smooth_normals();
        if rng.random_bool(0.15) {
            add_grain(&mut piece, &normals, log_uniform(0.02, 0.15, rng), rng);
        }
        if rng.random_bool(0.15) {
            add_pimples(&mut piece, &normals, rng);
        }
    }
    let (is_mirrored, is_inside_out) = (rng.random_bool(0.5), rng.random_bool(0.08));
    let sign = if is_mirrored { -1.0 } else { 1.0 };
    piece.transform(|p| p * sign);
    piece.triangles.iter_mut().filter(|_| is_mirrored != is_inside_out).for_each(|face| face.swap(1, 2));
    Sample::of_scan(&piece, Arc::clone(&scan.truth), edge * sign)
}

fn add_grain(shape: &mut Shape, directions: &[Vector3<f64>], sigma: f64, rng: &mut ChaCha8Rng) {
    let moved = shape.positions.iter_mut().zip(directions);
    moved.for_each(|(p, direction)| *p += direction * sigma * rng.sample::<f64, _>(StandardNormal));
}

/// On a shape with unit edges: lumps up to `width` wide, or a pattern that is as fine.
fn add_lumps(shape: &mut Shape, width: f64, rng: &mut ChaCha8Rng) {
    if rng.random_bool(0.2) {
        let period = (2.0 * width * rng.random_range(0.4..0.9)).max(3.5);
        return Pattern { period, height: period * log_uniform(0.03, 0.15, rng), ..Pattern::random(rng) }
            .press(shape, rng);
    }
    let widest = width * rng.random_range(0.6..1.3);
    let (lumps, height) =
        (Lumps::new(widest / 4.0, rng.random_range(0.6..2.0), rng).up_to(3), widest * log_uniform(0.01, 0.07, rng));
    // Random lumps always add up to some wider ones.
    let (swell, share) = (Lumps::new(2.0 * widest, -1.0, rng).up_to(2), rng.random_range(0.1..0.7));
    let (normals, view) = (shape.smooth_normals(), rng.random_bool(0.3));
    let mean = unit(normals.iter().sum());
    for (p, normal) in shape.positions.iter_mut().zip(normals) {
        *p += if view { mean } else { normal } * height * (lumps.at(*p) + share * swell.at(*p));
    }
}

/// Lifts a few vertices, at times with their neighbours, by up to three edges.
fn add_pimples(shape: &mut Shape, normals: &[Vector3<f64>], rng: &mut ChaCha8Rng) {
    let (edges, count) = (shape.local_edges(), shape.positions.len() as f64 * log_uniform(0.001, 0.01, rng));
    for _ in 0..count.ceil() as usize {
        let (face, corners) =
            (*shape.triangles.choose(rng).expect("a piece has faces"), [1, 1, 1, 2, 3][rng.random_range(0..5)]);
        let height =
            log_uniform(0.4, 3.0, rng) / (corners as f64).sqrt() * if rng.random_bool(0.7) { 1.0 } else { -1.0 };
        face[..corners].iter().map(|&v| v as usize).for_each(|v| shape.positions[v] += normals[v] * height * edges[v]);
    }
}
