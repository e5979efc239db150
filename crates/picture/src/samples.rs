//! A few points that stand for a whole surface, so that choosing a view costs the same for any scan.

use scanmend_geometry::{Point, area_normal, corners};

use crate::Shape;

/// The steps of Roberts's R2 sequence, which spreads any number of points evenly over a square.
const STEPS: [f64; 2] = [0.754_877_666, 0.569_840_291];

#[derive(Clone, Copy)]
pub struct Sample {
    pub point: Point,
    /// Of unit length, or zero in a cloud.
    pub normal: Point,
}

impl Shape<'_> {
    /// About `count` points, evenly by area.
    pub fn spread_points(&self, count: usize) -> Vec<Point> {
        self.samples(count, |_| 1.0).iter().map(|sample| sample.point).collect()
    }

    /// About `count`, as densely as the vertices' `weight` says. There are none if nothing has weight.
    pub(crate) fn samples(&self, count: usize, weight: impl Fn(usize) -> f64) -> Vec<Sample> {
        let is_cloud = self.triangles.is_empty();
        let elements = if is_cloud { self.positions.len() } else { self.triangles.len() };
        let vertices = |element: usize| if is_cloud { [element as u32; 3] } else { self.triangles[element] };
        let places = |element: usize| corners(self.positions, &vertices(element)).map(Point::from);
        let mass = |element: usize| {
            let size =
                if is_cloud { 1.0 + 0.0 * places(element)[0].sum() } else { area_normal(places(element)).norm() };
            let mass = size * vertices(element).iter().map(|&vertex| weight(vertex as usize)).sum::<f64>();
            if mass.is_finite() { mass } else { 0.0 }
        };
        let (total, mut so_far, mut samples) = ((0..elements).map(mass).sum::<f64>(), 0.0, Vec::new());
        for element in 0..elements {
            so_far += mass(element);
            while samples.len() as f64 + 0.5 < so_far / total * count as f64 {
                let [s, t] = STEPS.map(|step| (0.5 + step * samples.len() as f64).fract());
                let ([a, b, c], [s, t]) = (places(element), if s + t > 1.0 { [1.0 - s, 1.0 - t] } else { [s, t] });
                let normal = area_normal([a, b, c]).try_normalize(0.0).unwrap_or_default();
                samples.push(Sample { point: a + s * (b - a) + t * (c - a), normal });
            }
        }
        samples
    }
}

/// As long as the normals agree: 1 on a plane, and 0 on a closed surface or in a cloud.
pub fn mean_normal(samples: &[Sample]) -> Point {
    samples.iter().map(|sample| sample.normal).sum::<Point>() / samples.len().max(1) as f64
}
