//! A depth-buffered, flat-shaded view of a mesh or a cloud.

use scanmend_geometry::raster::{Fragment, rasterise};
use scanmend_geometry::{Context, Point, Triangle, area_normal, corners};

use crate::Shape;
use crate::canvas::{Canvas, Panel};
use crate::view::View;

/// From the upper left, low enough to show bumps.
const LIGHT: Point = Point::new(-0.48, 0.56, 0.675);
/// A cloud's dots would cover the picture about this many times.
const DOT_COVER: f64 = 5.0;
const WIDEST_DOT: usize = 36;

#[derive(Clone, Copy)]
struct Sample {
    depth: f32,
    light: f32,
    /// The nearest corner of the face that is seen.
    vertex: u32,
}

const EMPTY: Sample = Sample { depth: f32::NEG_INFINITY, light: 0.0, vertex: 0 };

pub struct Raster {
    side: usize,
    near: f32,
    /// Rows from the bottom up.
    samples: Vec<Sample>,
}

/// Back faces are lit as front ones, since scans are often wound either way.
pub fn brightness(normal: Point) -> f64 {
    0.2 + 0.8 * (normal.normalize().dot(&LIGHT) * normal.z.signum()).max(0.0)
}

impl Raster {
    /// `side` is in samples. It is left unfinished if the run is cancelled.
    pub fn new(view: &View, &Shape { positions, triangles }: &Shape, side: usize, context: &Context) -> Self {
        let mut raster = Self { side, near: (view.near * side as f64) as f32, samples: vec![EMPTY; side * side] };
        let points: Vec<Point> =
            positions.iter().map(|&position| view.project(position.into()) * side as f64).collect();
        for triangle in triangles.iter().take_while(|_| !context.is_cancelled()) {
            raster.fill(corners(&points, triangle), triangle);
        }
        if triangles.is_empty() {
            raster.dot(&points);
        }
        raster
    }

    /// Squares that just cover the surface. Having no normals, they are shaded by how far the dots round them stand
    /// in front: Boucheny's eye-dome lighting.
    fn dot(&mut self, points: &[Point]) {
        let side = self.side;
        let inside = || points.iter().zip(0..).filter(|(at, _)| at.xy().iter().all(|x| (0.0..side as f64).contains(x)));
        let width = ((side as f64 * (DOT_COVER / inside().count() as f64).sqrt()) as usize).clamp(2, WIDEST_DOT);
        for (point, vertex) in inside() {
            let span = |at: f64| (at as usize).saturating_sub(width / 2)..(at as usize + width.div_ceil(2)).min(side);
            for (x, y) in span(point.y).flat_map(|y| span(point.x).map(move |x| (x, y))) {
                self.keep_nearer(y * side + x, Sample { depth: point.z as f32, light: 0.0, vertex });
            }
        }
        for own in 0..side * side {
            let others = [own + width, own.wrapping_sub(width), own + width * side, own.wrapping_sub(width * side)];
            let others = others.into_iter().filter_map(|other| self.samples.get(other));
            let rise: f32 = others.map(|other| (other.depth - self.samples[own].depth).max(0.0)).sum();
            self.samples[own].light = 0.25 + 0.75 / (1.0 + 0.35 * rise / width as f32);
        }
    }

    fn keep_nearer(&mut self, place: usize, sample: Sample) {
        let slot = &mut self.samples[place];
        if slot.depth < sample.depth && sample.depth < self.near {
            *slot = sample;
        }
    }

    fn fill(&mut self, corners: [Point; 3], triangle: &Triangle) {
        let light = brightness(area_normal(corners)) as f32;
        rasterise(corners, [self.side; 2], |Fragment { pixel, depth, barycentric }| {
            self.keep_nearer(pixel, Sample { depth: depth as f32, light, vertex: triangle[barycentric.imax()] });
        });
    }

    /// `colour` gives each vertex's.
    pub fn paint(&self, canvas: &mut Canvas, panel: Panel, colour: impl Fn(usize) -> [f64; 3]) {
        canvas.paint(panel, |x, y| {
            let Sample { depth, light, vertex } = self.samples[(self.side - 1 - y) * self.side + x];
            (depth > EMPTY.depth).then(|| Point::from(colour(vertex as usize)) * f64::from(light))
        });
    }
}
