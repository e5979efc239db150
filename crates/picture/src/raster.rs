//! A depth-buffered, flat-shaded view of a mesh or a cloud.

use std::ops::Range;

use scanmend_geometry::{Point, Triangle, area_normal, corners};

use crate::canvas::{BACKGROUND, Canvas};
use crate::view::View;
use crate::{Cancelled, Shape};

/// Samples along each side of a pixel.
pub const OVERSAMPLING: usize = 2;
/// From the upper left, low enough to show bumps.
const LIGHT: Point = Point::new(-0.48, 0.56, 0.675);
/// In samples: what keeps one that lies on an edge from being missed.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy)]
struct Sample {
    depth: f32,
    light: f32,
    /// The nearest corner of the face that is seen.
    vertex: u32,
}

pub struct Raster {
    side: usize,
    /// Rows from the bottom up.
    samples: Vec<Option<Sample>>,
}

/// Back faces are lit as front ones, since scans are often wound either way.
pub fn brightness(normal: Point) -> f64 {
    0.2 + 0.8 * (normal.normalize().dot(&LIGHT) * normal.z.signum()).max(0.0)
}

impl Raster {
    /// It is left unfinished once `cancelled` returns true.
    pub fn new(view: &View, &Shape { positions, triangles }: &Shape, pixels: usize, cancelled: Cancelled) -> Self {
        let side = pixels * OVERSAMPLING;
        let mut raster = Self { side, samples: vec![None; side * side] };
        let points: Vec<Point> = positions.iter().map(|&position| view.project(position) * side as f64).collect();
        triangles
            .iter()
            .take_while(|_| !cancelled())
            .for_each(|triangle| raster.fill(corners(&points, triangle), triangle));
        if triangles.is_empty() {
            for (point, vertex) in points.iter().zip(0..).filter(|(point, _)| point.sum().is_finite()) {
                let sample =
                    Sample { depth: point.z as f32, light: (point.z / side as f64).clamp(0.3, 1.0) as f32, vertex };
                for (dx, dy) in (0..3).flat_map(|dx| (0..3).map(move |dy| (dx, dy))) {
                    raster.keep_nearer(
                        (point.x as usize).min(side - 3) + dx,
                        (point.y as usize).min(side - 3) + dy,
                        sample,
                    );
                }
            }
        }
        raster
    }

    fn keep_nearer(&mut self, x: usize, y: usize, sample: Sample) {
        let slot = &mut self.samples[y * self.side + x];
        if slot.is_none_or(|seen| seen.depth < sample.depth) {
            *slot = Some(sample);
        }
    }

    fn fill(&mut self, [a, b, c]: [Point; 3], triangle: &Triangle) {
        let normal = area_normal([a, b, c]);
        let light = brightness(normal) as f32;
        for (x, y) in near_triangle([a, b, c], self.side) {
            let [p, q, r] = [a, b, c].map(|corner| corner.xy() - nalgebra::Vector2::new(x as f64, y as f64));
            let shares = Point::new(q.perp(&r), r.perp(&p), p.perp(&q)) / normal.z;
            if shares.iter().all(|&share| share >= 0.0) {
                let depth = shares.dot(&Point::new(a.z, b.z, c.z)) as f32;
                self.keep_nearer(x, y, Sample { depth, light, vertex: triangle[shares.imax()] });
            }
        }
    }

    /// `colour` gives each vertex's.
    pub fn paint(&self, canvas: &mut Canvas, [left, top]: [usize; 2], colour: impl Fn(usize) -> [f64; 3]) {
        let pixels = self.side / OVERSAMPLING;
        for (x, y) in (0..pixels).flat_map(|y| (0..pixels).map(move |x| (x, y))) {
            let lit = |k: usize| match self.samples
                [(OVERSAMPLING * y + k / OVERSAMPLING) * self.side + OVERSAMPLING * x + k % OVERSAMPLING]
            {
                Some(sample) => Point::from(colour(sample.vertex as usize)) * f64::from(sample.light),
                None => BACKGROUND.into(),
            };
            let count = OVERSAMPLING * OVERSAMPLING;
            canvas.set(left + x, top + pixels - 1 - y, ((0..count).map(lit).sum::<Point>() / count as f64).into());
        }
    }
}

/// The samples that a triangle may cover, row by row. The box round a long, thin one is mostly empty.
fn near_triangle([a, b, c]: [Point; 3], side: usize) -> impl Iterator<Item = (usize, usize)> {
    let span = move |low: f64, high: f64| low.ceil() as usize..((high + 1.0) as usize).min(side);
    let columns = move |y: f64| -> Range<usize> {
        let (mut left, mut right) = (f64::INFINITY, f64::NEG_INFINITY);
        for [from, to] in [[a, b], [b, c], [c, a]] {
            let share = (y - from.y) / (to.y - from.y);
            if (0.0..=1.0).contains(&share) {
                let x = from.x + share * (to.x - from.x);
                (left, right) = (left.min(x), right.max(x));
            }
        }
        span(left - ROUNDING, right + ROUNDING)
    };
    let rows = span(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y));
    rows.flat_map(move |y| columns(y as f64).map(move |x| (x, y)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_costs_its_area_and_not_its_box() {
        let samples = |corners: [[f64; 2]; 3]| near_triangle(corners.map(|[x, y]| Point::new(x, y, 0.0)), 1200).count();
        assert_eq!(samples([[0.0, 0.0], [10.0, 0.0], [0.0, 10.0]]), 66);
        assert_eq!(samples([[0.0, 0.0], [1000.0, 1000.0], [1000.5, 1000.0]]), 1001);
    }
}
