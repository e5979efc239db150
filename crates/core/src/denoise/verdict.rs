//! Reads from the last notes where there is noise, and how much.

use rayon::prelude::*;

use crate::geometry::{Point, Surface, area_normal, corners};
use crate::passes::{Note, Stage};

/// Log odds of noise at or below which nothing moves, and at or above which all of a move is made.
const SURELY_CLEAN: f32 = -0.5;
const SURELY_NOISY: f32 = 1.0;
/// The grain of a finished scan looks like faint noise. So moves this small (RMS, in local edge
/// lengths) need higher log odds, by `FAINT_DOUBT`.
const FAINT_MOVE: f32 = 0.04;
const PLAIN_MOVE: f32 = 0.07;
const FAINT_DOUBT: f32 = 2.3;
/// A part with a few dozen vertices is too small a sample to tell noise from a primitive's corners.
const FEW_VERTICES: f32 = 60.0;
const ENOUGH_VERTICES: f32 = 160.0;
const FEW_DOUBT: f32 = 6.0;
/// Vertices whose surroundings agree to this share of an edge are images of each other.
const SYMMETRIC: f64 = 1e-3;
/// An area whose faces are mostly this many times as long as wide was modelled, not scanned.
const NEEDLE_RATIO: f64 = 25.0;
const MANY_NEEDLES: f32 = 0.5;
const MOSTLY_NEEDLES: f32 = 0.75;
/// Rounds of averaging that hide the regions' outlines.
const BLENDING_ROUNDS: usize = 4;

pub struct Verdict {
    /// For each vertex, how much of its move to make: exactly 0 where the surface is clean.
    pub trust: Vec<f32>,
}

impl Verdict {
    pub fn of_mesh(surface: &Surface, stage: &Stage) -> Self {
        let regions = &surface.regions;
        let square = |vertex: usize| stage.pose.nodes[vertex].moved.norm_squared() / surface.spacing[vertex].powi(2);
        let is_needle: Vec<bool> =
            surface.triangles.par_iter().map(|triangle| is_needle(corners(&surface.points, triangle))).collect();
        let needle_share = |vertex: usize| {
            let fan = &surface.fans[vertex];
            fan.iter().filter(|&&face| is_needle[face as usize]).count() as f32 / fan.len().max(1) as f32
        };
        let (squares, needles) = (regions.means_around(square), regions.means_around(needle_share));
        let trust_in = |region: usize| {
            let count = regions.vertices_around(region) as f32;
            let doubt = if count < ENOUGH_VERTICES && is_shaken_lattice(surface, region) {
                0.0
            } else {
                FAINT_DOUBT * (1.0 - ramp(squares[region].sqrt(), FAINT_MOVE, PLAIN_MOVE))
                    + FEW_DOUBT * (1.0 - ramp(count, FEW_VERTICES, ENOUGH_VERTICES))
            };
            let odds = stage.regional[region].scalars[Note::NOISY_ODDS] - doubt;
            ramp(odds, SURELY_CLEAN, SURELY_NOISY) * (1.0 - ramp(needles[region], MANY_NEEDLES, MOSTLY_NEEDLES))
        };
        Self::blended(surface, trust_in)
    }

    pub fn of_cloud(surface: &Surface, stage: &Stage) -> Self {
        Self::blended(surface, |region| {
            ramp(stage.regional[region].scalars[Note::NOISY_ODDS], SURELY_CLEAN, SURELY_NOISY)
        })
    }

    fn blended(surface: &Surface, trust_in: impl Fn(usize) -> f32) -> Self {
        let regions = &surface.regions;
        let by_region: Vec<f32> = (0..regions.count()).map(trust_in).collect();
        let mut trust: Vec<f32> = regions.of_vertex.iter().map(|&region| by_region[region as usize]).collect();
        for _ in 0..BLENDING_ROUNDS {
            trust = surface.ring_mean(&trust);
        }
        Self { trust }
    }

    /// The noise's local RMS size, in the surface's unit.
    pub fn noise_at(&self, surface: &Surface, stage: &Stage, vertex: usize) -> f64 {
        let level = stage.notes[vertex].unpack().scalars[Note::NOISE_LEVEL].max(0.0);
        f64::from(self.trust[vertex] * level * Note::LEVEL_UNIT * surface.spacing[vertex])
    }
}

/// Rises from 0 at `low` to 1 at `high`.
fn ramp(value: f32, low: f32, high: f32) -> f32 {
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}

/// Whether a small part is connected as regularly as a primitive, but has lost a primitive's symmetry.
fn is_shaken_lattice(surface: &Surface, region: usize) -> bool {
    let regions = &surface.regions;
    let vertices: Vec<usize> =
        regions.around[region].iter().flat_map(|&other| regions.vertices(other as usize)).collect();
    let regular = vertices.iter().filter(|&&vertex| surface.rings[vertex].len() == 6).count();
    if (vertices.len() as f32) < FEW_VERTICES || 10 * regular < 8 * vertices.len() {
        return false;
    }
    let surroundings = |&vertex: &usize| {
        let spokes = surface.rings[vertex].iter().map(|&other| surface.points[other as usize] - surface.points[vertex]);
        let lengths = spokes.clone().map(|spoke| spoke.norm());
        Point::new(spokes.sum::<Point>().norm(), lengths.clone().sum(), lengths.fold(0.0, f64::max))
    };
    let all: Vec<Point> = vertices.iter().map(surroundings).collect();
    let slack = SYMMETRIC * f64::from(surface.spacing[vertices[0]]);
    let has_image = |own: &&Point| all.iter().filter(|other| (*other - *own).amax() < slack).count() > 1;
    2 * all.iter().filter(has_image).count() < all.len()
}

fn is_needle([a, b, c]: [Point; 3]) -> bool {
    let longest_square = (a - b).norm_squared().max((b - c).norm_squared()).max((c - a).norm_squared());
    NEEDLE_RATIO * area_normal([a, b, c]).norm() < longest_square
}
