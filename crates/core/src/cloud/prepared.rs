//! The distinct points of a cloud that lie on a surface, in a frame and an order of their own.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use scanmend_geometry::{Context, Error, NONE, Point, Ring, kd_order, median, places_in, weld};

use super::neighbours::Plane;
use super::outliers::{self, Findings};

/// Among fewer, shape cannot be told from noise.
const FEWEST_POINTS: usize = 64;
/// A usual neighbourhood's width over its length, below which thinning starts and above which it ends.
const ANISOTROPIC: f64 = 0.5;
const ROUND_ENOUGH: f64 = 0.68;
/// Scan lines are thinned by half at most so many times.
const MOST_HALVINGS: usize = 6;
/// In units. Squares of larger coordinates would overflow the neighbour search.
pub const FARTHEST: f64 = 1e15;
/// Points whose width is less than this share of their length are on a line.
const NARROWEST: f64 = 1e-5;
/// Those whose thickness is less than this share of their width are in a plane.
const FLAT: f64 = 0.2;

pub struct PreparedCloud {
    /// Lengths are in `unit`, from `origin`. Points that are close in space are close in the list.
    pub points: Vec<Point>,
    /// What the search for outliers found, which saves the passes a search.
    pub rings: Vec<Ring>,
    /// For each point, the first input point at its position.
    pub sources: Vec<u32>,
    /// For each input point, its place in `points`; [`NONE`] if it is an outlier or not finite.
    pub index_of_input: Vec<u32>,
    pub origin: Point,
    pub unit: f64,
    roundness: f64,
}

impl PreparedCloud {
    pub fn new(positions: &[[f64; 3]], context: &Context) -> Result<Self, Error> {
        context.report(0.0)?;
        let representatives = weld(positions, &[]).representatives;
        let distinct = representatives.iter().zip(0..).filter(|&(&representative, own)| representative == own);
        let mut sources: Vec<u32> = distinct.map(|(_, own)| own).collect();
        let given = |&source: &u32| Point::from(positions[source as usize]);
        // Medians, since one outlier can be anywhere.
        let middle = |axis: usize| median(sources.par_iter().map(|source| given(source)[axis]).collect());
        let origin = Point::from_iterator((0..3).into_par_iter().map(middle).collect::<Vec<_>>());
        let reach = median(sources.par_iter().map(|source| (given(source) - origin).amax()).collect());
        let unit = if reach.is_normal() { reach } else { 1.0 };
        let placed = |source: &u32| (given(source) - origin) / unit;
        sources.retain(|source| placed(source).amax() < FARTHEST);
        let (order, _) = kd_order(&sources.par_iter().map(placed).collect::<Vec<_>>());
        sources = order.par_iter().map(|&index| sources[index as usize]).collect();
        let mut points: Vec<Point> = sources.par_iter().map(placed).collect();

        let Findings { on_surface, roundness, mut rings } = outliers::find(&points, &context.span(0.2, 1.0))?;
        let mut stays = on_surface.iter().cycle();
        points.retain(|_| stays.next() == Some(&true));
        sources.retain(|_| stays.next() == Some(&true));
        rings.retain(|_| stays.next() == Some(&true));
        let mut kept = 0..;
        let places: Vec<u32> =
            on_surface.iter().map(|&stays| if stays { kept.next().unwrap_or(NONE) } else { NONE }).collect();
        rings.par_iter_mut().for_each(|ring| *ring = ring.map(|other| places[other as usize]));
        let index_of_first = places_in(&sources, positions.len());
        let index_of_input = representatives
            .par_iter()
            .map(|&representative| *index_of_first.get(representative as usize).unwrap_or(&NONE))
            .collect();
        Ok(Self { points, rings, sources, index_of_input, origin, unit, roundness })
    }

    /// Of the points that are known to be inliers, which must be finite. It has no rings, and keeps the input's order.
    pub fn of_inliers(positions: &[[f64; 3]], is_inlier: impl Fn(usize) -> bool, origin: Point) -> Self {
        let (mut sources, mut index_of_input) = (Vec::new(), Vec::new());
        for (point, first) in weld(positions, &[]).representatives.into_iter().enumerate() {
            index_of_input.push(match first as usize {
                _ if !is_inlier(point) => NONE,
                first if first < point => index_of_input[first],
                _ => {
                    sources.push(first);
                    sources.len() as u32 - 1
                }
            });
        }
        let offset = |&source: &u32| Point::from(positions[source as usize]) - origin;
        let unit = median(sources.iter().map(|source| offset(source).amax()).collect());
        let points = sources.iter().map(|source| offset(source) / unit).collect();
        Self { points, rings: Vec::new(), sources, index_of_input, origin, unit, roundness: 1.0 }
    }

    /// The same with points that have neighbours all round them, which takes thinning if they are much
    /// closer along a scanner's lines than across. Fails if there is no surface.
    pub fn for_meshing(positions: &[[f64; 3]], context: &Context) -> Result<Self, Error> {
        let mut cloud = Self::new(positions, context)?;
        cloud.check_surface()?;
        let (mut thinned, mut rng) = (Vec::new(), ChaCha8Rng::seed_from_u64(0));
        for _ in 0..MOST_HALVINGS {
            if cloud.roundness >= if thinned.is_empty() { ANISOTROPIC } else { ROUND_ENOUGH } {
                break;
            }
            if thinned.is_empty() {
                thinned = positions.to_vec();
            }
            thinned.iter_mut().filter(|_| rng.random()).for_each(|position| *position = [f64::NAN; 3]);
            cloud = Self::new(&thinned, context)?;
        }
        if cloud.is_anisotropic() || cloud.points.len() < FEWEST_POINTS {
            return Err(Error::Unsuitable("the points lie along curves, not on a surface".into()));
        }
        Ok(cloud)
    }

    /// Whether most points have neighbours only along a line.
    pub fn is_anisotropic(&self) -> bool {
        self.roundness < ANISOTROPIC
    }

    pub fn position(&self, point: &Point) -> [f64; 3] {
        (self.origin + point * self.unit).into()
    }

    /// How many input points are on no surface.
    pub fn outlier_count(&self) -> usize {
        self.index_of_input.iter().filter(|&&index| index == NONE).count()
    }

    /// The normal of all the points, if they lie in one plane and not on one line.
    pub fn common_normal(&self) -> Option<Point> {
        let plane = (self.points.len() >= 3).then(|| Plane::through(self.points.iter().copied()))?;
        let [thickness, width, length] = plane.spread;
        (thickness < FLAT * width && width > NARROWEST * length).then_some(plane.normal)
    }

    /// Fails, with the reason, if no surface can be found in the points.
    pub fn check_surface(&self) -> Result<(), Error> {
        let count = self.points.len();
        if count < FEWEST_POINTS {
            let reason =
                format!("too few points: a surface needs {FEWEST_POINTS} distinct ones, and there are {count}");
            return Err(Error::Unsuitable(reason));
        }
        let [_, width, length] = Plane::through(self.points.iter().copied()).spread;
        if self.is_anisotropic() && width <= NARROWEST * length {
            return Err(Error::Unsuitable("the points lie on one line, not on a surface".into()));
        }
        Ok(())
    }
}
