//! The distinct points of a cloud that lie on a surface, in a frame and an order of their own.

use rayon::prelude::*;

use super::neighbours::Plane;
use super::strays;
use crate::geometry::{NONE, Point, in_leaves, median, weld};
use crate::{Context, Error};

/// Fewer do not fill one patch.
const FEWEST_POINTS: usize = 16;
/// In units. Squares of larger coordinates would overflow the neighbour search.
pub const FARTHEST: f64 = 1e15;
/// Points whose width is less than this share of their length are on a line.
const NARROWEST: f64 = 1e-5;

pub struct Sifted {
    /// Lengths are in `unit`, from `origin`. Points that are close in space are close in the list.
    pub points: Vec<Point>,
    /// For each point, the first input point at its position.
    pub sources: Vec<u32>,
    /// For each input point, its place in `points`; [`NONE`] if it is a stray or not finite.
    pub index_of_input: Vec<u32>,
    pub origin: Point,
    pub unit: f64,
}

impl Sifted {
    pub fn new(positions: &[[f64; 3]], context: &Context) -> Result<Self, Error> {
        context.report(0.0)?;
        let twins = weld(positions, &[]).twins;
        let distinct = twins.iter().zip(0..).filter(|&(&twin, own)| twin == own);
        let mut sources: Vec<u32> = distinct.map(|(_, own)| own).collect();
        let given = |&source: &u32| Point::from(positions[source as usize]);
        // Medians, since one stray can be anywhere.
        let origin = Point::from_fn(|axis, _| median(sources.iter().map(|source| given(source)[axis]).collect()));
        let reach = median(sources.iter().map(|source| (given(source) - origin).amax()).collect());
        let unit = if reach.is_normal() { reach } else { 1.0 };
        let placed = |source: &u32| (given(source) - origin) / unit;
        sources.retain(|source| placed(source).amax() < FARTHEST);
        let (order, _) = in_leaves(&sources.par_iter().map(placed).collect::<Vec<_>>());
        sources = order.par_iter().map(|&index| sources[index as usize]).collect();
        let mut points: Vec<Point> = sources.par_iter().map(placed).collect();

        let on_surface = strays::on_surface(&points, &context.span(0.2, 1.0))?;
        let mut stays = on_surface.iter().chain(&on_surface);
        points.retain(|_| stays.next() == Some(&true));
        sources.retain(|_| stays.next() == Some(&true));
        let mut index_of_twin = vec![NONE; positions.len()];
        sources.iter().zip(0..).for_each(|(&source, index)| index_of_twin[source as usize] = index);
        let index_of_input = twins.iter().map(|&twin| *index_of_twin.get(twin as usize).unwrap_or(&NONE)).collect();
        Ok(Self { points, sources, index_of_input, origin, unit })
    }

    pub fn position(&self, point: &Point) -> [f64; 3] {
        (self.origin + point * self.unit).into()
    }

    /// How many input points are on no surface.
    pub fn strays(&self) -> usize {
        self.index_of_input.iter().filter(|&&index| index == NONE).count()
    }

    /// The plane of all the points, unless they are on one line.
    pub fn plane(&self) -> Option<Plane> {
        let plane = (self.points.len() >= 3).then(|| Plane::through(self.points.iter().copied()))?;
        (plane.spread[1] > NARROWEST * plane.spread[2]).then_some(plane)
    }

    /// Fails, with the reason, if no surface can be found in the points.
    pub fn check_surface(&self) -> Result<(), Error> {
        let count = self.points.len();
        if count < FEWEST_POINTS {
            let reason =
                format!("too few points: a surface needs {FEWEST_POINTS} distinct ones, and there are {count}");
            return Err(Error::Unsuitable(reason));
        }
        self.plane().map(drop).ok_or_else(|| Error::Unsuitable("the points lie on one line, not on a surface".into()))
    }
}
