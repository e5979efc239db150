//! Which side of a cloud's surface was seen: by its stored normals, by its scanner's place, or by its density.

use nalgebra::{Matrix5, Vector5};
use rayon::prelude::*;
use scanmend_geometry::{Input, KdTree, Offset, Point, median, rank, weld};

use crate::parameters::Side;

/// Density is measured among so many points, by the distance that holds so many of them.
const SAMPLES: usize = 3000;
const FEWEST_SAMPLES: usize = 200;
const NEIGHBOURS: usize = 12;
/// The least RMS spread of the logarithms of the ranges. At one range, any density fits.
const LEAST_SPREAD: f64 = 0.1;
/// Spacing grows with a power of the range of about 1, and with that of 0 where it is even.
const LEAST_POWER: f64 = 0.5;
const LEAST_CORRELATION: f64 = 0.55;
/// Stored normals tell no side if fewer than this share agree with their neighbour's.
const COHERENT: f64 = 0.85;
/// In units: squares of larger coordinates would overflow the search.
const FARTHEST: f64 = 1e15;

/// An even share of a cloud's points, with their spacings. Lengths are in `unit`, from `origin`.
pub struct Density {
    points: Vec<Point>,
    spacings: Vec<f64>,
    /// For each, the input point that it is, and the place in `points` of its nearest.
    pairs: Vec<[usize; 2]>,
    origin: Point,
    unit: f64,
}

impl Density {
    /// `None` if there are too few points to tell.
    pub fn of(positions: &[[f64; 3]]) -> Option<Self> {
        // A hash picks them, as every so many of a scanner's samples would lie on lines.
        let stride = positions.len().div_ceil(SAMPLES).max(1) as u32;
        let picked: Vec<usize> =
            (0..positions.len()).filter(|&point| rank(point as u32).is_multiple_of(stride)).collect();
        let firsts = weld(&picked.iter().map(|&point| positions[point]).collect::<Vec<_>>(), &[]).representatives;
        let mut picked: Vec<usize> = picked
            .into_iter()
            .zip(firsts.into_iter().zip(0..))
            .filter(|(_, (first, own))| first == own)
            .map(|(point, _)| point)
            .collect();
        let origin = Point::from_fn(|axis, _| median(picked.iter().map(|&point| positions[point][axis]).collect()));
        let unit = median(picked.iter().map(|&point| (Point::from(positions[point]) - origin).amax()).collect());
        let placed = |&point: &usize| (Point::from(positions[point]) - origin) / unit;
        picked.retain(|point| placed(point).iter().all(|x| x.abs() < FARTHEST));
        let points: Vec<Point> = picked.iter().map(placed).collect();
        let tree = (points.len() >= FEWEST_SAMPLES).then(|| KdTree::new(points.iter().copied()))?;
        let measure = |(point, &source): (&Point, &usize)| {
            let near: Vec<usize> = tree.nearest(point, NEIGHBOURS + 1).map(|other| other as usize).collect();
            ((points[near[NEIGHBOURS]] - point).norm().max(1e-12), [source, near[1]])
        };
        let (spacings, pairs) = points.par_iter().zip(&picked).map(measure).unzip();
        Some(Self { points, spacings, pairs, origin, unit })
    }

    /// Whether the points thin out with their range from `viewpoint`, as a scanner's do.
    pub fn falls_from(&self, viewpoint: &Point) -> bool {
        let (from, count) = ((viewpoint - self.origin) / self.unit, self.points.len() as f64);
        let centred = |mut logarithms: Vec<f64>| {
            // The few widest spacings are those of outliers.
            let most = *logarithms.clone().select_nth_unstable_by(self.points.len() * 9 / 10, f64::total_cmp).1;
            logarithms.iter_mut().for_each(|value| *value = value.min(most));
            let mean = logarithms.iter().sum::<f64>() / count;
            logarithms.into_iter().map(|value| value - mean).collect::<Vec<_>>()
        };
        let ranges = centred(self.points.iter().map(|point| (point - from).norm().max(1e-3).ln()).collect());
        let spacings = centred(self.spacings.iter().map(|spacing| spacing.ln()).collect());
        let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / count;
        let (spread, shared) = (product(&ranges, &ranges), product(&ranges, &spacings));
        spread > LEAST_SPREAD.powi(2)
            && shared > LEAST_POWER * spread
            && shared > LEAST_CORRELATION * (spread * product(&spacings, &spacings)).sqrt()
    }

    /// Roughly where the scanner stood, if the density tells. The squared spacing is a paraboloid round that place.
    pub fn viewpoint(&self) -> Option<Point> {
        let (mut squares, mut sums) = (Matrix5::<f64>::zeros(), Vector5::zeros());
        for (point, spacing) in self.points.iter().zip(&self.spacings) {
            let terms = Vector5::new(point.norm_squared(), point.x, point.y, point.z, 1.0) / spacing.powi(2);
            (squares, sums) = (squares + terms * terms.transpose(), sums + terms);
        }
        let fit = squares.cholesky()?.solve(&sums);
        let found = self.origin - Point::new(fit[1], fit[2], fit[3]) / (2.0 * fit[0]) * self.unit;
        (fit[0] > 0.0 && self.falls_from(&found)).then_some(found)
    }

    /// Whether `normals`, one for each input point, mostly agree with their neighbours'.
    fn are_coherent(&self, normals: &[[f32; 3]]) -> bool {
        let normal = |sample: usize| Offset::from(normals[self.pairs[sample][0]]);
        let cosines = (0..self.pairs.len()).map(|sample| normal(sample).dot(&normal(self.pairs[sample][1])));
        let (agreeing, known) = cosines
            .filter(|cosine| cosine.abs() > 0.0)
            .fold((0.0, 0.0), |(agreeing, known), cosine| (agreeing + f64::from(cosine > 0.0), known + 1.0));
        agreeing > COHERENT * known
    }
}

/// What tells the side, the surest first.
pub enum Evidence<'a> {
    Normals(&'a [[f32; 3]]),
    Viewpoint(Point),
    /// A viewpoint that the density suggests.
    Guess(Point),
    None,
}

impl<'a> Evidence<'a> {
    /// `station` is the viewpoint of a scan that is known to have one.
    pub fn of(input: &Input<'a>, side: &Side, station: Option<Point>) -> Self {
        let density = Density::of(input.positions);
        let normals =
            input.normals.filter(|normals| density.as_ref().is_none_or(|density| density.are_coherent(normals)));
        match (side.viewpoint, normals, station) {
            (Some(stated), ..) => Self::Viewpoint(stated.into()),
            (_, Some(normals), _) => Self::Normals(normals),
            (.., Some(station)) => Self::Viewpoint(station),
            _ => density.and_then(|density| density.viewpoint()).map_or(Self::None, Self::Guess),
        }
    }

    /// From 1, if the unit `normal` at the input's `point` is on the right side, to -1.
    pub fn agreement(&self, input: &Input, point: usize, normal: &Point) -> f64 {
        let towards = match self {
            Self::Normals(normals) => Point::from(normals[point].map(f64::from)),
            Self::Viewpoint(place) | Self::Guess(place) => place - Point::from(input.positions[point]),
            Self::None => return 0.0,
        };
        Some(towards.normalize().dot(normal)).filter(|cosine| cosine.is_finite()).unwrap_or(0.0)
    }

    /// Whether a piece of surface is to be turned over, given the mean of its agreements' signs.
    pub fn turns(&self, vote: f64) -> bool {
        /// Half of a closed object faces any place outside it.
        const CLEAR_VOTE: f64 = 0.6;
        vote < if matches!(self, Self::Normals(_)) { 0.0 } else { -CLEAR_VOTE }
    }
}
