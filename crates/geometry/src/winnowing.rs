//! The closest sites of many points at once, where a search tree would visit every site for each.
//!
//! That happens near the centre of a sphere, from where all of it is about equally far. The points
//! are halved again and again, and each half keeps only the sites that can be closest to one of its
//! own. The result is exact.

use parry3d_f64::math::Vector;

use crate::{Context, Error};

/// So few points are measured against all the sites that are left.
const FEW: usize = 3;
/// A ball is widened by this share, so that rounding leaves no point outside it.
const ROUNDING: f64 = 1e-12;
/// From this depth on, points are halved by number and not by place, which bounds the recursion.
const DEEPEST: usize = 64;

/// Convex shapes, by their indices.
pub trait Sites: Sync {
    /// The site's point that is closest to `point`.
    fn project(&self, site: u32, point: Vector) -> Vector;

    /// How far the site reaches from a `point` of it.
    fn reach(&self, site: u32, point: Vector) -> f64;
}

/// A point, and its closest site once that is known.
pub struct Query {
    pub point: Vector,
    pub site: u32,
    /// For the caller, as queries change places.
    pub index: u32,
}

/// There must be at least one site, and `count` says how many.
pub fn winnow(queries: &mut [Query], sites: &impl Sites, count: usize, context: &Context) -> Result<(), Error> {
    descend(queries, sites, &(0..count as u32).collect::<Vec<_>>(), 0, context)
}

fn descend(
    queries: &mut [Query],
    sites: &impl Sites,
    left: &[u32],
    depth: usize,
    context: &Context,
) -> Result<(), Error> {
    if context.is_cancelled() {
        return Err(Error::Cancelled);
    }
    if queries.len() <= FEW || left.len() == 1 {
        for Query { point, site, .. } in queries {
            *site = left[least(left.iter().map(|&site| sites.project(site, *point).distance_squared(*point)))];
        }
        return Ok(());
    }
    let widen = |[low, high]: [Vector; 2], query: &Query| [low.min(query.point), high.max(query.point)];
    let [low, high] = queries.iter().fold([queries[0].point; 2], widen);
    let (centre, axis) = (low.midpoint(high), (high - low).max_position());
    let radius = queries.iter().map(|query| query.point.distance_squared(centre)).fold(0.0, f64::max).sqrt();
    // Halving a ball's points once hardly shrinks it.
    let kept = depth.is_multiple_of(2).then(|| contenders(sites, left, centre, radius * (1.0 + ROUNDING)));

    let below = queries.iter().filter(|query| query.point[axis] < centre[axis]).count();
    let cut = if depth < DEEPEST && (1..queries.len()).contains(&below) { below } else { queries.len() / 2 };
    queries.select_nth_unstable_by(cut, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    let (lower, upper) = queries.split_at_mut(cut);
    let go_on = |half: &mut [Query]| descend(half, sites, kept.as_deref().unwrap_or(left), depth + 1, context);
    let (lower, upper) = rayon::join(|| go_on(lower), || go_on(upper));
    lower.and(upper)
}

/// The site closest to `centre`, and those that may be closer than it somewhere within `radius`.
fn contenders(sites: &impl Sites, left: &[u32], centre: Vector, radius: f64) -> Vec<u32> {
    let nearest: Vec<Vector> = left.iter().map(|&site| sites.project(site, centre)).collect();
    let best = least(nearest.iter().map(|point| point.distance_squared(centre)));
    // A point wins somewhere in the ball if its bisector with the best cuts the ball. Another point
    // of the same convex site, a step t away, lags by t² more and gains at most 2 t radius.
    let may_win = |k: usize| {
        // The difference of the squared distances, in a form that stays precise when both are large.
        let apart = nearest[k] - nearest[best];
        let lag = apart.dot(2.0 * (nearest[best] - centre) + apart) - 2.0 * radius * apart.length();
        let gain = |step: f64| step * (2.0 * radius - step);
        lag < 0.0 || (lag < gain(radius) && lag < gain(sites.reach(left[k], nearest[k]).min(radius)))
    };
    (0..left.len()).filter(|&k| k == best || may_win(k)).map(|k| left[k]).collect()
}

fn least(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(place, _)| place)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;
    use crate::{Closest, Point};

    struct Counted(Closest, AtomicUsize);

    impl Sites for Counted {
        fn project(&self, site: u32, point: Vector) -> Vector {
            self.1.fetch_add(1, Relaxed);
            self.0.project(site, point)
        }

        fn reach(&self, site: u32, point: Vector) -> f64 {
            self.0.reach(site, point)
        }
    }

    /// A grid of `side` by `side` vertices, bent into a part of the unit sphere.
    fn dome(side: u32) -> (Vec<Point>, Vec<[u32; 3]>) {
        let (grid, faces) = crate::terrain(side, |_, _| f64::from(side) / 2.0);
        let middle = Point::new(1.0, 1.0, 0.0) * f64::from(side) / 2.0;
        (grid.into_iter().map(|place| (Point::from(place) - middle).normalize()).collect(), faces)
    }

    /// How many sites were measured for each point.
    fn work_for(side: u32, scale: f64, has_faces: bool) -> f64 {
        let (points, faces) = dome(side);
        let points: Vec<Point> = points.iter().map(|point| point * scale).collect();
        let sites = Counted(Closest::new(&points, if has_faces { &faces } else { &[] }).unwrap(), AtomicUsize::new(0));
        let query = |point: &Point| Query { point: Vector::from_array((*point).into()), site: 0, index: 0 };
        let mut queries: Vec<Query> = dome(side + 1).0.iter().map(query).collect();
        let (count, context) = (if has_faces { faces.len() } else { points.len() }, Context::new(Some(1)).unwrap());
        context.install(|| winnow(&mut queries, &sites, count, &context)).unwrap();
        for &Query { point, site, .. } in queries.iter().step_by(queries.len() / 20) {
            let (found, exact) =
                (sites.0.project(site, point).distance(point), sites.0.find(&point.to_array().into()).0);
            assert!((found - exact).abs() < 1e-11, "{found} is not {exact}");
        }
        sites.1.into_inner() as f64 / queries.len() as f64
    }

    #[test]
    fn finds_the_closest_among_few_of_the_sites_at_any_scale() {
        for (scale, has_faces) in [1e-3, 1.0, 1e3].into_iter().flat_map(|scale| [(scale, true), (scale, false)]) {
            // There are 3,600 points, or twice as many faces.
            let work = work_for(60, scale, has_faces);
            assert!(work < 300.0, "at {scale}, each point took {work} sites");
        }
    }
}
