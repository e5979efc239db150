//! Scans that have been through a scanner's whole pipeline.
//!
//! In these the noise comes first and shapes the triangles, creases are rounded, and no vertex lies on one.
//! Lengths are in voxels.

mod fusion;
mod objects;
mod poisson;
mod segmentation;
mod volume;

use std::sync::Arc;

use nalgebra::Rotation3;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use scanmend_geometry::{Closest, KdTree};

pub use objects::Subject;

use super::Shape;
use super::crop::{Croppable, largest_component};
use super::decimate::{Decimation, decimate};
use super::edges::edges_of;
use super::field::log_uniform;
use super::pose::{direction, rotation};
use super::sources::Sources;

/// Marching cubes gives so many vertices for each squared voxel.
const VERTICES_PER_AREA: f64 = 1.5;
const LARGEST_AREA: f64 = 24_000.0;
const LEAST_VERTICES: usize = 700;
/// An object is a piece of a surface, and what a scanner makes of its cut border is left out.
const BORDER_MARGIN: f32 = 2.5;
/// What lies farther from the object is a scrap of the volume, not a measurement.
const FARTHEST: f64 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scanner {
    /// Depth views, fused in a volume.
    Fusion,
    /// A cloud, meshed by Poisson reconstruction.
    Poisson,
    /// A mask of slices.
    Segmentation,
}

pub struct Scan {
    pub(crate) mesh: Croppable,
    pub truth: Arc<Closest>,
    pub scanner: Scanner,
    pub subject: Subject,
}

/// The rest is drawn at random.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// Scales the noise, and is about 1. A segmentation has its own.
    pub roughness: f64,
    /// Of a segmentation's slices.
    pub thickness: f64,
    /// The share of the triangles that decimation leaves.
    pub keep: f64,
}

impl Scanner {
    /// The largest part of a scan of `object`, whose own `closest` is. `None` if it sprawls too far.
    pub fn scan(self, object: &Shape, closest: &Closest, settings: Settings, rng: &mut ChaCha8Rng) -> Option<Shape> {
        let Settings { roughness, thickness, keep } = settings;
        let raw = match self {
            Self::Fusion => fusion::fuse(object, roughness, rng),
            Self::Poisson => poisson::reconstruct(object, roughness, rng),
            Self::Segmentation => segmentation::segment(object, closest, thickness, rng),
        }?;
        Some(exported(largest_component(&off_the_border(&raw, object, thickness as f32)), keep, rng))
    }
}

impl Scan {
    /// A connected scan with up to about `vertices` vertices.
    pub fn random(sources: &Sources, vertices: usize, rng: &mut ChaCha8Rng) -> Self {
        let percentages = [(Scanner::Fusion, 37), (Scanner::Poisson, 36), (Scanner::Segmentation, 27)];
        let scanner = percentages.choose_weighted(rng, |(_, share)| *share).expect("the shares are positive").0;
        Self::of(sources, vertices, scanner, Subject::choose, rng)
    }

    /// The same with this scanner, of what `subject` draws.
    pub fn of(
        sources: &Sources,
        vertices: usize,
        scanner: Scanner,
        subject: impl Fn(&mut ChaCha8Rng) -> Subject,
        rng: &mut ChaCha8Rng,
    ) -> Self {
        // Some draws leave only scraps. Generated objects need no source, so the loop ends whatever the sources are.
        loop {
            if let Some(scan) = Self::attempt(sources, vertices, scanner, subject(rng), rng) {
                return scan;
            }
        }
    }

    fn attempt(
        sources: &Sources,
        vertices: usize,
        scanner: Scanner,
        subject: Subject,
        rng: &mut ChaCha8Rng,
    ) -> Option<Self> {
        let is_mask = scanner == Scanner::Segmentation;
        let keep = if rng.random_bool(if is_mask { 0.08 } else { 0.72 }) { log_uniform(0.09, 0.7, rng) } else { 1.0 };
        let thickness = if is_mask && rng.random_bool(0.55) { log_uniform(1.4, 4.5, rng) } else { 1.0 };
        let edge = (thickness.powf(0.6) / keep).sqrt();
        let area = (1.25 * vertices as f64 * edge * edge / VERTICES_PER_AREA).min(LARGEST_AREA);
        let mut object = subject.make(sources, area, edge, rng);
        // A part or a patient often lies nearly along the grid, which gives wide terraces.
        let turn = if rng.random_bool(if is_mask { 0.25 } else { 0.1 }) {
            Rotation3::new(direction(rng) * rng.random_range(-0.03..0.15_f64).max(0.0)).into_inner()
        } else {
            rotation(rng)
        };
        object.transform(|p| turn * p);
        let truth = Closest::new(&object.positions, &object.triangles)?;

        let blur_chance = match subject {
            Subject::Restored => 1.0,
            Subject::Stamped => 0.5,
            Subject::Machined => 0.06,
            _ => 0.0,
        };
        let is_blurred = !is_mask && rng.random_bool(blur_chance);
        let radius =
            edge * if subject == Subject::Restored { log_uniform(0.6, 1.8, rng) } else { log_uniform(0.4, 1.1, rng) };
        let blurred = is_blurred.then(|| objects::rounded(&object, radius));
        let (seen, roughness) = (blurred.as_ref().unwrap_or(&object), if rng.random_bool(0.12) { 0.4 } else { 1.0 });
        let mesh = scanner.scan(seen, &truth, Settings { roughness, thickness, keep }, rng)?;
        let is_near: Vec<bool> = mesh.positions.iter().map(|place| truth.find(place).0 < FARTHEST).collect();
        let mesh = largest_component(&mesh.retain(|face| face.iter().all(|&vertex| is_near[vertex as usize])));
        (mesh.positions.len() >= LEAST_VERTICES.min(vertices / 2)).then(|| Self {
            mesh: Croppable::new(mesh),
            truth: Arc::new(truth),
            scanner,
            subject,
        })
    }
}

fn off_the_border(scan: &Shape, object: &Shape, thickness: f32) -> Shape {
    let edges = edges_of(object);
    let along = edges.iter().filter(|edge| edge.is_border()).flat_map(|edge| {
        let [from, to] = edge.ends.map(|vertex| object.positions[vertex as usize]);
        let parts = (to - from).norm().ceil().max(1.0);
        (0..=parts as usize).map(move |part| from.lerp(&to, part as f64 / parts).cast::<f32>().into())
    });
    let border: Vec<[f32; 3]> = along.collect();
    if border.is_empty() {
        return scan.clone();
    }
    let (tree, margin) =
        (KdTree::new(border.iter().map(|place| place.map(f64::from).into())), BORDER_MARGIN + 0.5 * thickness);
    let is_inside = |place: &super::Vector| tree.within(place, 1, margin.into()).next().is_none();
    let inside: Vec<bool> = scan.positions.iter().map(is_inside).collect();
    scan.retain(|face| face.iter().all(|&vertex| inside[vertex as usize]))
}

/// Scanner software may smooth a little, and decimates after the noise.
fn exported(mut scan: Shape, keep: f64, rng: &mut ChaCha8Rng) -> Shape {
    match rng.random_range(0..100) {
        0..13 => scan.smooth(&[0.75, -0.8].repeat(rng.random_range(1..4))),
        13..16 => scan.smooth(&[0.8].repeat(rng.random_range(1..3))),
        _ => {}
    }
    if keep == 1.0 {
        return scan;
    }
    decimate(&scan, Decimation { keep, evenness: log_uniform(1e-7, 1e-3, rng), quality: log_uniform(0.05, 0.7, rng) })
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::sphere;
    use super::super::test_rng;
    use super::*;

    #[test]
    fn each_scanner_gives_a_ball_that_is_rough_but_of_the_right_size_and_side() {
        let mut ball = sphere(4);
        ball.transform(|p| p * 12.0);
        let (closest, rng) = (Closest::new(&ball.positions, &ball.triangles).unwrap(), &mut test_rng(1));
        let scans = [
            fusion::fuse(&ball, 0.5, rng),
            poisson::reconstruct(&ball, 0.5, rng),
            segmentation::segment(&ball, &closest, 1.0, rng),
            segmentation::segment(&ball, &closest, 3.0, rng),
        ];
        for scan in scans.map(|scan| largest_component(&scan.unwrap())) {
            let misses: Vec<f64> = scan.positions.iter().map(|p| p.norm() - 12.0).collect();
            let mean = |part: fn(f64) -> f64| misses.iter().map(|&miss| part(miss)).sum::<f64>() / misses.len() as f64;
            assert!(mean(|miss| miss).abs() < 0.25 && (0.02..0.5).contains(&mean(f64::abs)), "{}", mean(f64::abs));
            let outward: f64 =
                scan.triangles.iter().map(|&t| scan.area_normal(t).dot(&scan.corners(t)[0].normalize())).sum();
            assert!((outward / 2.0 / ball.area() - 1.0).abs() < 0.15, "{outward}");
        }
    }
}
