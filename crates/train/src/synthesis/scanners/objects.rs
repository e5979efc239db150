//! What the simulated scanners look at.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use crate::synthesis::crop::Croppable;
use crate::synthesis::field::log_uniform;
use crate::synthesis::marching_cubes::contour;
use crate::synthesis::patterns::{Pattern, sheet};
use crate::synthesis::pose::bend;
use crate::synthesis::recipes::Maker;
use crate::synthesis::relief::{emboss, engrave};
use crate::synthesis::sources::Sources;
use crate::synthesis::stamp::stamp;
use crate::synthesis::subdivide::{Scheme, subdivide};
use crate::synthesis::{Shape, Vector};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// Organic, with detail down to the scanner's resolution.
    Carved,
    /// Organic, without fine detail.
    Smooth,
    /// With flat faces and sharp creases.
    Machined,
    /// With steps, as lettering and ornament have.
    Stamped,
    /// With a regular relief.
    Patterned,
    /// Machined, but with every crease rounded.
    Worn,
    /// The same, but its creases are wanted sharp again.
    Restored,
}

impl Subject {
    pub fn choose(rng: &mut ChaCha8Rng) -> Self {
        let percentages = [
            (Self::Carved, 35),
            (Self::Smooth, 10),
            (Self::Machined, 28),
            (Self::Stamped, 8),
            (Self::Patterned, 3),
            (Self::Worn, 7),
            (Self::Restored, 9),
        ];
        percentages.choose_weighted(rng, |(_, share)| *share).expect("the shares are positive").0
    }

    /// A piece with up to `area` squared voxels, for a scan whose edges will be `edge` voxels long.
    pub fn make(self, sources: &Sources, area: f64, edge: f64, rng: &mut ChaCha8Rng) -> Shape {
        let mut maker = Maker { sources, rng };
        match self {
            Self::Carved => {
                let own_edge = edge * log_uniform(0.33, 1.15, maker.rng);
                let piece = match sources.pick_carved(maker.rng) {
                    Some(source) => source.mesh.piece(vertices(area, own_edge), maker.rng),
                    None => maker.smooth(vertices(area, own_edge)),
                };
                let mut shape = sized(piece, own_edge);
                if maker.rng.random_bool(0.5) {
                    emboss(&mut shape, (edge * log_uniform(0.45, 1.1, maker.rng)).max(0.7 * own_edge), maker.rng);
                }
                shape
            }
            Self::Smooth if maker.rng.random_bool(0.25) => sized(maker.smooth(vertices(area, 1.2)), 1.2),
            Self::Smooth => {
                let own_edge = log_uniform(1.4, 5.0, maker.rng) * edge.sqrt();
                let piece = sized(maker.organic(vertices(area, own_edge)), own_edge);
                subdivide(piece, Scheme::Loop, 1 + usize::from(own_edge > 3.0))
            }
            Self::Machined | Self::Restored => machined(&mut maker, area, edge),
            Self::Worn => rounded(&machined(&mut maker, area, edge), edge * log_uniform(0.8, 2.2, maker.rng)),
            Self::Stamped | Self::Patterned => {
                let mut shape = match maker.rng.random_range(0..10) {
                    0..6 => sheet(vertices(area, 0.9), maker.rng),
                    _ => Self::Smooth.make(sources, area, 2.0 * edge, maker.rng),
                };
                shape.transform(|p| p / edge);
                match self {
                    Self::Patterned => Pattern::random(maker.rng).press(&mut shape, maker.rng),
                    _ if maker.rng.random_bool(0.2) => engrave(&mut shape, maker.rng),
                    _ => shape = stamp(&shape, maker.rng),
                }
                shape.transform(|p| p * edge);
                shape
            }
        }
    }
}

/// How many vertices cover `area` with even triangles.
fn vertices(area: f64, edge: f64) -> usize {
    (area / (0.8 * edge * edge)) as usize + 50
}

fn sized(mut shape: Shape, edge: f64) -> Shape {
    shape.normalise();
    shape.transform(|p| p * edge);
    shape
}

fn machined(maker: &mut Maker, area: f64, edge: f64) -> Shape {
    let own_edge = log_uniform(1.0, 3.5, maker.rng) * edge.sqrt();
    let whole =
        Croppable::new(if maker.rng.random_bool(0.7) { maker.machined(usize::MAX) } else { maker.structured() });
    let mut shape = sized(whole.around(vertices(area, own_edge), true, maker.rng), own_edge);
    if maker.rng.random_bool(0.4) {
        let stretch = Vector::from_fn(|_, _| log_uniform(0.65, 1.5, maker.rng));
        shape.transform(|p| p.component_mul(&stretch));
    }
    if maker.rng.random_bool(0.1) {
        bend(&mut shape, maker.rng.random_range(60.0..200.0), maker.rng.random_range(0.08..0.3), maker.rng);
    }
    shape
}

/// As if blurred over `radius` voxels, which a print, a worn edge or light that enters the material does.
pub fn rounded(shape: &Shape, radius: f64) -> Shape {
    let mut even = contour(shape, (0.7 * radius).max(1.0), 8);
    even.smooth(&vec![1.0; (3.0 * (radius / even.mean_edge()).powi(2)).ceil().min(40.0) as usize]);
    even
}
