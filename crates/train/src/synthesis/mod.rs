//! Pairs of clean and noisy meshes for training.
//!
//! Re-triangulating is slow and adding noise is fast, so a [`DataPool`] of clean meshes is built once
//! and every [`Example`] is a freshly cropped, posed and corrupted piece of one of them.

mod clouds;
mod clutter;
mod coarsenings;
pub(crate) mod crop;
mod decimate;
mod edges;
pub(crate) mod field;
mod marching_cubes;
pub(crate) mod modelled;
mod noise;
mod origin;
pub(crate) mod patterns;
pub(crate) mod polycube;
pub(crate) mod polyhedra;
pub(crate) mod pose;
mod profile;
mod punches;
pub(crate) mod range_scan;
mod recipes;
pub(crate) mod relief;
pub mod scanners;
pub(crate) mod shape;
pub(crate) mod sources;
mod stamp;
pub(crate) mod subdivide;
pub(crate) mod sweep;
pub(crate) mod unfold;

use nalgebra::Vector3;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

pub use clouds::{Cloud, Thickness};
pub use coarsenings::Coarsenings;
use crop::Croppable;
pub use noise::NoiseKind;
pub use origin::Origin;
pub use punches::Punched;
pub use shape::Shape;
pub use sources::Sources;

type Vector = Vector3<f64>;
type Pooled = (Croppable, Origin);

/// One training pair, centred on the origin and scaled so that the mean clean edge is 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub clean: Vec<Vector3<f64>>,
    pub noisy: Vec<Vector3<f64>>,
    /// Shared by both sets of positions. Every vertex is used.
    pub triangles: Vec<[u32; 3]>,
    pub noise: NoiseKind,
    pub origin: Origin,
}

/// A pool of clean meshes in many kinds of triangulation.
pub struct DataPool {
    meshes: Vec<Pooled>,
    pub sources: Sources,
}

impl DataPool {
    /// Makes `count` meshes from `sources` and from generated shapes, on the current rayon pool.
    ///
    /// Sources may be open or non-manifold; generated shapes stand in for a class (organic or
    /// machined) that has none. Once `stop` returns true the data pool is left short, but never empty.
    pub fn build(sources: &[Shape], count: usize, seed: u64, stop: &(dyn Fn() -> bool + Sync)) -> DataPool {
        let sources = Sources::new(sources, stop);
        let meshes = (0..count.max(1))
            .into_par_iter()
            .filter(|&index| index == 0 || !stop())
            .map(|index| {
                let (shape, origin) = recipes::make(&sources, &mut stream(seed, index as u64));
                (Croppable::new(shape), origin)
            })
            .collect();
        DataPool { meshes, sources }
    }

    fn any(&self, rng: &mut ChaCha8Rng) -> &Pooled {
        self.meshes.choose(rng).expect("a stock is never empty")
    }

    /// One of this family, or any if a small data pool has none.
    fn one_of(&self, origin: Origin, rng: &mut ChaCha8Rng) -> &Pooled {
        let family: Vec<_> = self.meshes.iter().filter(|(_, own)| *own == origin).collect();
        family.choose(rng).copied().unwrap_or_else(|| self.any(rng))
    }

    /// Draws a connected piece of about `vertices` vertices, or a whole mesh of up to 1.5 times that.
    pub(crate) fn piece(&self, vertices: usize, rng: &mut ChaCha8Rng) -> (Shape, Origin) {
        piece(self.any(rng), vertices, rng)
    }

    pub(crate) fn piece_of(&self, origin: Origin, vertices: usize, rng: &mut ChaCha8Rng) -> (Shape, Origin) {
        piece(self.one_of(origin, rng), vertices, rng)
    }

    /// Such a piece with unit edges, at times stretched, bent or engraved, and its whole mesh's mean edge.
    pub(crate) fn varied_piece(&self, vertices: usize, rng: &mut ChaCha8Rng) -> (Shape, Origin, f64) {
        varied_piece(self.any(rng), vertices, rng)
    }

    pub(crate) fn varied_piece_of(
        &self,
        origin: Origin,
        vertices: usize,
        rng: &mut ChaCha8Rng,
    ) -> (Shape, Origin, f64) {
        varied_piece(self.one_of(origin, rng), vertices, rng)
    }

    /// Such a piece with noise.
    pub fn example(&self, vertices: usize, rng: &mut ChaCha8Rng) -> Example {
        example(self.varied_piece(vertices, rng), rng)
    }

    pub fn example_of(&self, origin: Origin, vertices: usize, rng: &mut ChaCha8Rng) -> Example {
        example(self.varied_piece_of(origin, vertices, rng), rng)
    }
}

fn piece(&(ref mesh, origin): &Pooled, vertices: usize, rng: &mut ChaCha8Rng) -> (Shape, Origin) {
    // Flat faces teach little, and they are most of a machined surface.
    let at_crease = origin.is_machined() && rng.random_bool(0.85);
    (mesh.training_piece(vertices, at_crease.then_some(mesh.creases()), rng), origin)
}

fn varied_piece(whole: &Pooled, vertices: usize, rng: &mut ChaCha8Rng) -> (Shape, Origin, f64) {
    let (mut piece, origin) = piece(whole, vertices, rng);
    let whole_edge = whole.0.mean_edge() / piece.mean_edge();
    piece.normalise();
    pose::deform(&mut piece, origin, rng);
    if !matches!(origin, Origin::Coarse | Origin::LowPoly | Origin::MarchingCubes) && rng.random_bool(0.06) {
        relief::engrave(&mut piece, rng);
    }
    piece.normalise();
    (piece, origin, whole_edge)
}

fn example((piece, origin, whole_edge): (Shape, Origin, f64), rng: &mut ChaCha8Rng) -> Example {
    // Noise comes before the rotation, while a range scan's view is still the z axis.
    let (noisy, noise) = noise::corrupt(&piece, origin, whole_edge, rng);
    let mut example = Example { clean: piece.positions, noisy, triangles: piece.triangles, noise, origin };
    pose::turn(&mut example, rng);
    example
}

/// Each mesh and sample has its own random stream, so it depends neither on threads nor on the others.
pub(crate) fn stream(seed: u64, index: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(index);
    rng
}

#[cfg(test)]
fn test_rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_sound(data_pool: &DataPool, vertices: usize) {
        let mut rng = test_rng(1);
        for _ in 0..300 {
            let example = data_pool.example(vertices, &mut rng);
            assert!(example.noisy.iter().flatten().all(|x| x.is_finite()));
            assert_eq!(example.noise == NoiseKind::Clean, example.clean == example.noisy);
            let shape = Shape { positions: example.clean, triangles: example.triangles };
            assert!((shape.mean_edge() - 1.0).abs() < 1e-9);
            assert_eq!(shape.retain(|_| true).positions.len(), shape.positions.len());
        }
    }

    #[test]
    fn examples_are_finite_and_have_unit_edges_without_any_source() {
        let data_pool = DataPool::build(&[], 60, 0, &|| false);
        assert_sound(&data_pool, 500);
        assert_sound(&data_pool, 0);
    }

    #[test]
    fn broken_sources_are_tolerated() {
        let mut tangled = polyhedra::sphere(3);
        tangled.triangles.extend([[0, 1, 2], [0, 1, 3], [0, 1, 4], [5, 5, 6], [0, 1, 99_999]]);
        tangled.triangles.extend_from_within(..40);
        tangled.positions[20].x = f64::NAN;
        let lone = Shape { positions: vec![Vector::x(), Vector::y(), Vector::z()], triangles: vec![[0, 1, 2]] };
        assert_sound(&DataPool::build(&[Shape::default(), lone, tangled], 60, 0, &|| false), 500);
    }

    #[test]
    fn stock_is_the_same_at_any_thread_count() {
        let draw = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let data_pool = pool.install(|| DataPool::build(&[], 12, 7, &|| false));
            (0..20).map(|seed| data_pool.example(300, &mut test_rng(seed))).collect::<Vec<_>>()
        };
        assert!(draw(1) == draw(3));
    }

    #[test]
    fn a_stopped_build_still_gives_examples() {
        let data_pool = DataPool::build(&[], 1000, 0, &|| true);
        assert_eq!(data_pool.meshes.len(), 1);
        assert_sound(&data_pool, 100);
    }
}
