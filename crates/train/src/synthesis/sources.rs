//! The user's meshes, cleaned and sorted into organic and machined by their dihedral angles.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use scanmend_geometry::median;

use super::Shape;
use super::crop::Croppable;
use super::decimate::{Decimation, decimate};
use super::edges::edges_of;

/// The size of a source's coarse copy, from which low-poly versions are quick to make.
const COARSE_TRIANGLES: f64 = 8000.0;
/// In degrees: a surface whose edges typically bend more is rough, or coarse.
const ROUGH_BEND: f64 = 12.0;

pub struct Source {
    pub mesh: Croppable,
    /// The whole shape in fewer triangles. Machined sources go without.
    pub coarse: Option<Shape>,
    /// The median dihedral angle, in degrees.
    bend: f64,
}

#[derive(Default)]
pub struct Sources {
    organic: Vec<Source>,
    pub machined: Vec<Source>,
}

impl Sources {
    /// A random organic source. One that is creased all over is drawn less often, because
    /// roughness at the scale of an edge would teach the denoiser that noise is detail.
    pub fn pick_organic(&self, rng: &mut ChaCha8Rng) -> Option<&Source> {
        let weight = |source: &Source| (1.0 - 2.0 * source.mesh.crease_share()).max(0.15);
        self.organic.choose_weighted(rng, weight).ok()
    }

    /// A random organic source, more often a large one with fine detail.
    pub fn pick_carved(&self, rng: &mut ChaCha8Rng) -> Option<&Source> {
        let weight = |source: &Source| source.bend.clamp(0.5, 5.0) * (source.mesh.vertices() as f64).sqrt();
        let is_shape = |source: &Source| if source.bend > ROUGH_BEND { 0.15 } else { 1.0 };
        self.organic.choose_weighted(rng, |source| weight(source) * is_shape(source)).ok()
    }

    /// Leaves out shapes without area, and all that remain once `stop` returns true.
    pub fn new(shapes: &[Shape], stop: &(dyn Fn() -> bool + Sync)) -> Self {
        let prepare = |shape: &Shape| {
            let mut shape = shape.welded();
            shape.normalise();
            if !shape.area().is_normal() {
                return None;
            }
            let keep = COARSE_TRIANGLES / shape.triangles.len() as f64;
            let coarse =
                (!is_machined(&shape)).then(|| decimate(&shape, Decimation { keep, evenness: 1e-4, quality: 0.5 }));
            Some(Source { bend: median(dihedral_angles(&shape)).max(0.0), mesh: Croppable::new(shape), coarse })
        };
        let all: Vec<_> = shapes.par_iter().filter(|_| !stop()).filter_map(prepare).collect();
        let (organic, machined) = all.into_iter().partition(|source| source.coarse.is_some());
        Self { organic, machined }
    }
}

/// In degrees.
fn dihedral_angles(shape: &Shape) -> Vec<f64> {
    let edges = edges_of(shape);
    edges.iter().filter(|e| !e.is_border()).map(|e| e.flatness(shape).clamp(-1.0, 1.0).acos().to_degrees()).collect()
}

/// An organic surface has ever fewer edges at ever larger angles. A machined one is mostly flat
/// or gently curved, and then has more sharp creases than middling ones.
fn is_machined(shape: &Shape) -> bool {
    let angles = dihedral_angles(shape);
    let share = |low: f64, high: f64| {
        angles.iter().filter(|a| (low..high).contains(a)).count() as f64 / angles.len().max(1) as f64
    };
    let sharp = share(35.0, 181.0);
    sharp > 0.002 && (share(0.0, 0.1) > 0.25 || share(0.0, 8.0) > 0.6 && sharp > 0.7 * share(18.0, 35.0))
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::{cube, sphere};
    use super::super::subdivide::{Scheme, subdivide};
    use super::*;

    #[test]
    fn a_cube_is_machined_even_when_bent_and_a_sphere_is_not() {
        let mut cube = subdivide(cube(), Scheme::Midpoint, 4);
        assert!(is_machined(&cube));
        cube.transform(|p| p * (1.0 - 0.05 * p.norm_squared()));
        assert!(is_machined(&cube));
        assert!((0..5).all(|levels| !is_machined(&sphere(levels))));
    }
}
