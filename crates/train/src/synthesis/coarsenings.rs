//! Coarse meshes with the fine ones that they stand for.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::decimate::{Decimation, thin_out};
use super::field::log_uniform;
use super::polycube::polycube;
use super::polyhedra::polyhedron;
use super::subdivide::{Scheme, subdivide};
use super::sweep::turned_part;
use super::{DataPool, Origin, Shape, Vector, pose, stream};

/// In a coarse mesh. Its edges' midpoints make four times as many.
const VERTICES: usize = 260;

/// Decimation costs more than a sample, so pairs are made once and then deformed.
pub struct Coarsenings(Vec<(Shape, Shape, Origin)>);

impl Coarsenings {
    /// Once `stop` returns true there are fewer than `count`, but never none.
    pub fn build(data_pool: &DataPool, count: usize, seed: u64, stop: &(dyn Fn() -> bool + Sync)) -> Self {
        let wanted = (0..count.max(1)).into_par_iter().filter(|&index| index == 0 || !stop());
        Self(wanted.map(|index| pair(data_pool, &mut stream(seed.rotate_left(32) ^ 1, index as u64))).collect())
    }

    /// A coarse mesh, whose vertices lie on the fine one that follows it.
    pub fn draw(&self, rng: &mut ChaCha8Rng) -> (Shape, Shape) {
        let (coarse, fine, origin) = self.0.choose(rng).expect("there is a pair");
        // One shape holds both, so that both get the same deformation.
        let mut both = Shape { positions: [&coarse.positions[..], &fine.positions].concat(), triangles: Vec::new() };
        pose::deform(&mut both, *origin, rng);
        let mirrored = rng.random_bool(0.5);
        let motion = pose::rotation(rng) * if mirrored { -1.0 } else { 1.0 };
        both.transform(|p| motion * p);
        let turned = mirrored != rng.random_bool(0.2);
        let wound = |shape: &Shape| {
            shape.triangles.iter().map(|&[a, b, c]| if turned { [a, c, b] } else { [a, b, c] }).collect()
        };
        let fine = Shape { positions: both.positions.split_off(coarse.positions.len()), triangles: wound(fine) };
        (Shape { positions: both.positions, triangles: wound(coarse) }, fine)
    }
}

fn pair(data_pool: &DataPool, rng: &mut ChaCha8Rng) -> (Shape, Shape, Origin) {
    let family = rng.random_range(0..100);
    loop {
        let keep = log_uniform(0.03, if family < 55 { 0.08 } else { 0.18 }, rng);
        // Scans and modelled cages are not decimated, and their triangles are more even.
        let is_regular = matches!(family, 0..10 | 88..);
        let (cage, fine, origin) = if family < 33 {
            let (cage, fine) = curved_part(rng);
            (cage, fine, Origin::Structured)
        } else {
            let (piece, origin) =
                data_pool.piece(if is_regular { VERTICES } else { (VERTICES as f64 / keep) as usize }, rng);
            // A low-poly model's facets are no truth.
            if origin == Origin::LowPoly || origin.is_machined() != (family < 55) {
                continue;
            }
            let is_short = (piece.positions.len() as f64) < 0.4 * VERTICES as f64 / keep;
            let scheme = if origin.is_machined() { Scheme::Midpoint } else { Scheme::Loop };
            let mut fine = subdivide(piece.clone(), scheme, if is_regular { 2 } else { is_short.into() });
            if origin.is_machined() && rng.random_bool(0.6) {
                warp(&mut fine, rng);
            }
            (piece, fine, origin)
        };
        let coarse = if is_regular {
            Shape { positions: fine.positions[..cage.positions.len()].to_vec(), ..cage }
        } else {
            let (evenness, quality) = (log_uniform(1e-8, 3e-3, rng), rng.random_range(0.1..0.7));
            thin_out(&fine, Decimation { keep, evenness, quality })
        };
        if coarse.positions.len() >= 30 {
            return (coarse, fine, origin);
        }
    }
}

/// Curves every face and crease.
fn warp(shape: &mut Shape, rng: &mut ChaCha8Rng) {
    let (low, high) = shape.bounds();
    pose::bend(shape, (high - low).max() * rng.random_range(0.7..2.2), rng.random_range(0.15..0.5), rng);
}

/// A part whose curves are true, where a data pool's are facets. The fine mesh starts with the cage's vertices.
fn curved_part(rng: &mut ChaCha8Rng) -> (Shape, Shape) {
    let kind = rng.random_range(0..10);
    let cage = loop {
        let cage = match kind {
            0..6 => turned_part(rng.random_range(1.6..5.0), rng),
            6..8 => polycube(rng.random_range(1.0..2.5), rng),
            _ => subdivide(polyhedron(rng), Scheme::Midpoint, 2),
        };
        if cage.positions.len() <= 2 * VERTICES {
            break cage;
        }
    };
    let mut fine = subdivide(cage.clone(), Scheme::Midpoint, 2);
    if kind < 6 {
        let mut radii = cage.clone();
        radii.transform(|p| Vector::x() * p.xy().norm());
        for (point, radius) in fine.positions.iter_mut().zip(subdivide(radii, Scheme::Midpoint, 2).positions) {
            *point = (point.xy().try_normalize(1e-9).unwrap_or_default() * radius.x).push(point.z);
        }
    }
    if kind >= 6 || rng.random_bool(0.25) {
        warp(&mut fine, rng);
    }
    (cage, fine)
}
