//! Coarse meshes with the fine ones that they stand for.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::decimate::{Decimation, thin_out};
use super::field::log_uniform;
use super::subdivide::{Scheme, subdivide};
use super::{Origin, Shape, Stock, pose, stream};

/// In a coarse mesh. Its edges' middles make four times as many.
const VERTICES: usize = 260;

/// Decimation costs more than a lesson, so pairs are made once and then deformed.
pub struct Coarsenings(Vec<(Shape, Shape, Origin)>);

impl Coarsenings {
    /// Once `stop` returns true there are fewer than `count`, but never none.
    pub fn build(stock: &Stock, count: usize, seed: u64, stop: &(dyn Fn() -> bool + Sync)) -> Self {
        let wanted = (0..count.max(1)).into_par_iter().filter(|&index| index == 0 || !stop());
        Self(wanted.map(|index| pair(stock, &mut stream(seed.rotate_left(32) ^ 1, index as u64))).collect())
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

fn pair(stock: &Stock, rng: &mut ChaCha8Rng) -> (Shape, Shape, Origin) {
    loop {
        let (regular, keep) = (rng.random_bool(0.25), log_uniform(0.035, 0.2, rng));
        let (mut fine, origin) = stock.piece(if regular { VERTICES } else { (VERTICES as f64 / keep) as usize }, rng);
        // A low-poly model's facets are no truth, and a quarter of the stock would be too little CAD.
        if origin == Origin::LowPoly || !origin.is_machined() && rng.random_bool(0.4) {
            continue;
        }
        if regular {
            // Scans and modelled cages are not decimated, and their triangles are more even.
            if origin.is_machined() {
                continue;
            }
            let triangles = fine.triangles.clone();
            let count = fine.positions.len();
            let fine = subdivide(fine, Scheme::Loop, 2);
            return (Shape { positions: fine.positions[..count].to_vec(), triangles }, fine, origin);
        }
        if (fine.positions.len() as f64) < 0.4 * VERTICES as f64 / keep {
            fine = subdivide(fine, if origin.is_machined() { Scheme::Midpoint } else { Scheme::Loop }, 1);
        }
        let evenness = log_uniform(1e-8, 3e-3, rng);
        let coarse = thin_out(&fine, Decimation { keep, evenness, quality: rng.random_range(0.1..0.7) });
        if coarse.positions.len() >= 30 {
            return (coarse, fine, origin);
        }
    }
}
