//! Models of measurement noise. Lengths are in mean edges.

use std::f64::consts::TAU;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand_distr::{Exp1, StandardNormal};

use super::field::{Field, log_uniform};
use super::pose::direction;
use super::{Origin, Shape, Vector};

/// What was done to an example's vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NoiseKind {
    /// Nothing: the denoiser must learn to leave good meshes alone.
    Clean,
    /// Independent at every vertex.
    White,
    /// Large, at a share of the vertices.
    Impulsive,
    /// Correlated over a few rings of neighbours.
    Blotch,
    /// The ripple of a structured-light scanner.
    Stripe,
    /// Quantised depth.
    Step,
    /// A smooth function of position, as volumetric fusion leaves.
    Lump,
    /// A laser's speckle, and an offset for each of its lines.
    ScanLine,
    /// Photogrammetry's blotches, of many sizes and far stronger where the object has no texture.
    Patchy,
}

impl NoiseKind {
    pub const ALL: [Self; 9] = [
        Self::Clean,
        Self::White,
        Self::Impulsive,
        Self::Blotch,
        Self::Stripe,
        Self::Step,
        Self::Lump,
        Self::ScanLine,
        Self::Patchy,
    ];

    fn choose(origin: Origin, rng: &mut ChaCha8Rng) -> Self {
        // In the order of `ALL`.
        let percentages = match origin {
            Origin::RangeScan => [9, 12, 0, 38, 12, 17, 0, 9, 3],
            Origin::OneView => [8, 27, 0, 15, 42, 0, 0, 8, 0],
            Origin::MarchingCubes => [15, 17, 0, 0, 0, 0, 60, 0, 8],
            Origin::Coarse => [22, 78, 0, 0, 0, 0, 0, 0, 0],
            Origin::LowPoly => [82, 18, 0, 0, 0, 0, 0, 0, 0],
            _ => [8, 70, 12, 5, 2, 0, 0, 0, 3],
        };
        *Self::ALL.choose_weighted(rng, |&kind| percentages[kind as usize]).expect("the shares are positive")
    }
}

/// Noisy positions for a piece with unit mean edge. A range scan's view must be the z axis.
///
/// Noise is sized by `whole_edge`, the mean edge of the mesh the piece was cut from, because a
/// scanner's error does not shrink where the triangles do.
pub fn corrupt(piece: &Shape, origin: Origin, whole_edge: f64, rng: &mut ChaCha8Rng) -> (Vec<Vector>, NoiseKind) {
    let kind = NoiseKind::choose(origin, rng);
    if kind == NoiseKind::Clean {
        return (piece.positions.clone(), kind);
    }
    let offsets = offsets(piece, kind, origin, rng);
    let directions = directions(piece, kind, origin, rng);
    // Steps must land on their levels.
    let scales = if kind == NoiseKind::Step { vec![1.0; offsets.len()] } else { scales(piece, kind, whole_edge, rng) };
    let noisy: Vec<_> =
        (0..offsets.len()).map(|v| piece.positions[v] + directions[v] * (offsets[v] * scales[v])).collect();
    // Sparse noise can miss a tiny piece altogether.
    let kind = if noisy == piece.positions { NoiseKind::Clean } else { kind };
    (noisy, kind)
}

fn gaussian(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// A direction across the view.
fn in_the_image(rng: &mut ChaCha8Rng) -> Vector {
    let (sine, cosine) = rng.random_range(0.0..TAU).sin_cos();
    Vector::new(cosine, sine, 0.0)
}

fn sigma(origin: Origin, rng: &mut ChaCha8Rng) -> f64 {
    match rng.random_range(0..100) {
        // Weaker noise on a coarse mesh cannot be told from its shape.
        _ if origin == Origin::LowPoly => rng.random_range(0.1..0.3),
        _ if origin == Origin::Coarse => log_uniform(0.035, 0.3, rng),
        0..80 => rng.random_range(0.05..0.35),
        80..88 => log_uniform(0.02, 0.06, rng),
        _ => rng.random_range(0.35..0.7),
    }
}

fn with_unit_power(mut values: Vec<f64>) -> Vec<f64> {
    let rms = (values.iter().map(|x| x * x).sum::<f64>() / values.len() as f64).sqrt();
    values.iter_mut().for_each(|x| *x /= rms.max(1e-12));
    values
}

/// White noise averaged over triangles `rounds` times, with unit power.
fn correlated(piece: &Shape, rounds: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let mut values: Vec<_> = piece.positions.iter().map(|_| gaussian(rng)).collect();
    for _ in 0..rounds {
        values = piece.average_at_vertices(|t| t.iter().map(|&v| values[v as usize]).sum());
    }
    with_unit_power(values)
}

/// The signed length of each vertex's displacement.
fn offsets(piece: &Shape, kind: NoiseKind, origin: Origin, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let (points, sigma) = (piece.positions.iter(), sigma(origin, rng));
    let scaled = |values: Vec<f64>, rms: f64| with_unit_power(values).iter().map(|x| x * rms).collect();
    match kind {
        NoiseKind::Clean => vec![0.0; points.len()],
        NoiseKind::White => {
            let law = rng.random_range(0..25);
            let mut draw = || match law {
                0 => rng.random_range(-1.0..1.0),
                1 => rng.sample::<f64, _>(Exp1) - rng.sample::<f64, _>(Exp1),
                _ => gaussian(rng),
            };
            scaled(points.map(|_| draw()).collect(), sigma)
        }
        NoiseKind::Impulsive => {
            let (share, strong) = (rng.random_range(0.05..0.6), rng.random_range(0.15..0.8));
            let weak = if rng.random_bool(0.7) { 0.0 } else { rng.random_range(0.01..0.08) };
            points.map(|_| gaussian(rng) * if rng.random_bool(share) { strong } else { weak }).collect()
        }
        NoiseKind::Blotch => {
            let (wide, narrow) = (correlated(piece, rng.random_range(1..9), rng), correlated(piece, 1, rng));
            let (middle, white) = (rng.random_range(0.0..0.6), rng.random_range(0.05..0.5));
            // A depth camera's noise is often as large as its pixels.
            let sigma = if origin == Origin::RangeScan && rng.random() { rng.random_range(0.3..0.75) } else { sigma };
            scaled(wide.iter().zip(narrow).map(|(w, n)| w + middle * n + white * gaussian(rng)).collect(), sigma)
        }
        NoiseKind::Stripe => {
            let (across, fringe) = (in_the_image(rng), TAU / log_uniform(2.8, 10.0, rng));
            // The fringes, a neighbouring frequency that beats with them, a harmonic, and two slow waves.
            let waves = [(0.99..1.01, 1.0), (0.8..1.2, 0.5), (1.9..2.1, 0.15), (0.2..0.7, 0.2), (0.2..0.7, 0.2)].map(
                |(rate, most)| {
                    (fringe * rng.random_range(rate), most * rng.random_range(0.2..1.0), rng.random_range(0.0..TAU))
                },
            );
            let (drift, swell) = (Field::new(12.0, rng), Field::new(12.0, rng));
            // Stripes that stand well above the other noise count as relief.
            let (wander, white) = (rng.random_range(-0.6..0.6_f64).max(0.0), log_uniform(0.4, 1.5, rng));
            let ripple = |p: Vector| {
                let row = across.dot(&p) + wander * drift.at(p) / fringe;
                let sum: f64 = waves.iter().map(|(rate, size, phase)| size * (rate * row + phase).sin()).sum();
                sum * (1.0 + 0.4 * wander * swell.at(p))
            };
            let ripples = with_unit_power(points.map(|&p| ripple(p)).collect());
            scaled(ripples.iter().map(|ripple| ripple + white * gaussian(rng)).collect(), sigma.min(0.45))
        }
        NoiseKind::ScanLine => {
            let across =
                if rng.random_bool(0.7) { Vector::y() } else { in_the_image(rng) } / rng.random_range(0.8..2.5);
            let lines: Vec<f64> = (0..128).map(|_| gaussian(rng)).collect();
            let (speckle, share) = (correlated(piece, rng.random_range(0..2), rng), rng.random_range(0.3..1.5));
            let line = |p: &Vector| lines[across.dot(p).floor().rem_euclid(128.0) as usize % 128];
            scaled(points.zip(speckle).map(|(p, speckle)| line(p) + share * speckle).collect(), sigma.min(0.4))
        }
        NoiseKind::Patchy => {
            let sizes = [(0, 0.6), (2, 1.0), (rng.random_range(4..12), 1.2)]
                .map(|(rounds, most)| (correlated(piece, rounds, rng), most * rng.random_range(0.2..1.0)));
            let (texture, contrast) = (Field::new(log_uniform(6.0, 25.0, rng), rng), rng.random_range(0.3..0.9));
            let blotch = |vertex: usize| sizes.iter().map(|(values, share)| share * values[vertex]).sum::<f64>();
            let varied = points.enumerate().map(|(vertex, &p)| blotch(vertex) * (contrast * texture.at(p)).exp());
            scaled(varied.collect(), sigma.min(0.35))
        }
        NoiseKind::Step => {
            let (step, dither) = (rng.random_range(0.3..1.4), rng.random_range(0.1..0.6));
            let jitter = correlated(piece, rng.random_range(1..5), rng);
            points.zip(jitter).map(|(p, j)| (p.z / step + dither * j).round() * step - p.z).collect()
        }
        NoiseKind::Lump => {
            let width = log_uniform(2.0, 8.0, rng);
            let (wide, narrow) = (Field::new(width, rng), Field::new((width / 2.0).max(1.7), rng));
            let (detail, rms) = (rng.random_range(0.2..0.8), rng.random_range(0.08..(0.12 * width).min(0.4)));
            scaled(points.map(|&p| wide.at(p) + detail * narrow.at(p)).collect(), rms)
        }
    }
}

/// The direction of each vertex's displacement, of unit length on average.
fn directions(piece: &Shape, kind: NoiseKind, origin: Origin, rng: &mut ChaCha8Rng) -> Vec<Vector> {
    let count = piece.positions.len();
    match (kind, rng.random_range(0..100)) {
        _ if origin.has_view() => vec![Vector::z(); count],
        (NoiseKind::White | NoiseKind::Impulsive, 0..18) => (0..count).map(|_| direction(rng)).collect(),
        (NoiseKind::White, 18..28) => vec![direction(rng); count],
        // The ends of a tiny edge need the same normal, or they would pass each other.
        (NoiseKind::Lump, _) => piece.smooth_normals(),
        _ => piece.vertex_normals(),
    }
}

/// The length that the noise at each vertex is measured in.
fn scales(piece: &Shape, kind: NoiseKind, whole_edge: f64, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let mut scales = piece.local_edges();
    if kind == NoiseKind::Lump {
        scales.fill(whole_edge);
    } else if rng.random_bool(0.8) {
        scales.iter_mut().for_each(|local| *local = whole_edge.min(2.5 * *local));
    }
    if rng.random_bool(0.15) {
        let field = Field::new(rng.random_range(15.0..40.0), rng);
        scales
            .iter_mut()
            .zip(&piece.positions)
            .for_each(|(scale, &p)| *scale *= (0.7 + 0.6 * field.at(p)).clamp(0.0, 1.5));
    }
    scales
}

#[cfg(test)]
mod tests {
    use super::super::{polyhedra::sphere, test_rng};
    use super::*;

    fn ball() -> Shape {
        let mut ball = sphere(3);
        ball.normalise();
        ball
    }

    #[test]
    fn range_noise_stays_on_the_line_of_sight() {
        let ball = ball();
        for seed in 0..40 {
            let (noisy, _) = corrupt(&ball, Origin::RangeScan, 1.0, &mut test_rng(seed));
            assert!(noisy.iter().zip(&ball.positions).all(|(a, b)| a.xy() == b.xy()));
        }
    }

    #[test]
    fn white_noise_has_the_mean_strength_of_its_mixture() {
        let ball = ball();
        let rms = |seed| {
            let offsets = offsets(&ball, NoiseKind::White, Origin::Organic, &mut test_rng(seed));
            (offsets.iter().map(|x| x * x).sum::<f64>() / offsets.len() as f64).sqrt()
        };
        let expected = 0.8 * 0.2 + 0.08 * 0.04 / 3.0_f64.ln() + 0.12 * 0.525;
        assert!(((0..1000).map(rms).sum::<f64>() / 1000.0 - expected).abs() < 0.015);
    }

    #[test]
    fn one_round_of_averaging_correlates_neighbours() {
        let ball = ball();
        let values = correlated(&ball, 1, &mut test_rng(0));
        let product: f64 = ball.triangles.iter().map(|t| values[t[0] as usize] * values[t[1] as usize]).sum();
        // On a regular mesh the weights are 3 at the vertex and 1 around it: (3 + 3 + 2) / (9 + 6).
        assert!((product / ball.triangles.len() as f64 - 8.0 / 15.0).abs() < 0.1);
    }
}
