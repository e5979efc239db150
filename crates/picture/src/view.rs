//! Where to look from: at the whole result, and closely at the place that changed most.

use nalgebra::Matrix3;
use scanmend_geometry::{Point, bounds};

use crate::Shape;
use crate::samples::{Sample, mean_normal};
use crate::upright::guess_up;

/// Each height of the eye that is tried, in degrees, with how much it is liked.
const ELEVATIONS: [(f64, f64); 4] = [(20.0, 1.0), (55.0, 0.85), (-30.0, 0.6), (-65.0, 0.5)];
const AZIMUTHS: usize = 12;
/// How much less the back is liked than the front.
const BACK_PENALTY: f64 = 0.15;
/// Showing the most change counts as 1, and showing the most surface as this.
const SURFACE_WEIGHT: f64 = 0.7;
/// A face counts for this much from behind, since scans are often wound either way.
const BACK_FACE: f64 = 0.3;
const SURFACE_SAMPLES: usize = 6000;
const CHANGE_SAMPLES: usize = 500;
/// Along each side of the depth buffer that tells what hides a sample.
const CELLS: usize = 28;
/// The input is fitted in too, unless that would shrink the result by more than this.
const MOST_SHRINKING: f64 = 1.5;
/// A close-up is about this many edges wide, and magnifies within these limits.
const CLOSE_UP_EDGES: f64 = 60.0;
pub const ZOOMS: [f64; 2] = [2.5, 12.0];

/// A parallel projection of what is shown into x and y from 0 to 1, with z towards the eye.
pub struct View {
    axes: Matrix3<f64>,
    centre: Point,
    width: f64,
    /// What has a larger z is cut away.
    pub near: f64,
}

impl View {
    pub fn project(&self, position: Point) -> Point {
        (self.axes * (position - self.centre) / self.width).add_scalar(0.5)
    }

    fn fitting(axes: Matrix3<f64>, points: impl Iterator<Item = Point>) -> Self {
        let (low, high) = bounds(points.map(|point| axes * point));
        let width = 1.06 * (high - low).xy().max();
        Self { axes, centre: axes.transpose() * (low + high) / 2.0, width, near: f64::INFINITY }
    }
}

/// The rows are right, up and towards the eye, which is a unit vector.
fn axes_towards(eye: Point, up: Point) -> Matrix3<f64> {
    let right = up.cross(&eye).try_normalize(0.1).unwrap_or_else(|| (Point::x() - eye.x * eye).normalize());
    Matrix3::from_columns(&[right, eye.cross(&right), eye]).transpose()
}

/// `change` weighs each vertex of `after`. `up` is along y or z. Gives the whole view, and the close-up.
pub fn views(before: &Shape, after: &Shape, change: impl Fn(usize) -> f64, up: Option<Point>) -> [View; 2] {
    let (surface, changed) = (after.samples(SURFACE_SAMPLES, |_| 1.0), after.samples(CHANGE_SAMPLES, change));
    let up = up.unwrap_or_else(|| guess_up(&surface));
    let axes = best_axes(&surface, &changed, up);
    let result = View::fitting(axes, after.seen_points());
    let both = View::fitting(axes, after.seen_points().chain(before.seen_points()));
    let whole = if result.width * MOST_SHRINKING < both.width { result } else { both };

    let edges_across = (after.triangles.len() / 2).max(after.positions.len()).isqrt() as f64;
    let width = whole.width / (edges_across / CLOSE_UP_EDGES).clamp(ZOOMS[0], ZOOMS[1]);
    let places = if changed.is_empty() {
        surface.iter().step_by(SURFACE_SAMPLES / CHANGE_SAMPLES).copied().collect()
    } else {
        changed
    };
    let round = |centre: Point| places.iter().filter(move |sample| (sample.point - centre).norm() < width / 3.0);
    let peak = places.iter().map(|sample| sample.point).max_by_key(|&centre| round(centre).count());
    let there: Vec<Sample> = round(peak.unwrap_or(whole.centre)).copied().collect();
    let centre = there.iter().map(|sample| sample.point).sum::<Point>() / there.len() as f64;
    // It leans towards the whole view, by which the place is found again.
    let eye = axes.row(2).transpose();
    let eye = (mean_normal(&there) + 0.4 * eye).try_normalize(0.2).unwrap_or(eye);
    [whole, View { axes: axes_towards(eye, up), centre, width, near: 1.2 }]
}

fn best_axes(surface: &[Sample], changed: &[Sample], up: Point) -> Matrix3<f64> {
    let front = Point::x().cross(&up);
    let candidate = |(elevation, liking): (f64, f64), step: usize| {
        // From a corner, a box shows three of its sides.
        let (azimuth, elevation) =
            (0.4 + std::f64::consts::TAU * step as f64 / AZIMUTHS as f64, elevation.to_radians());
        let eye = elevation.cos() * (azimuth.cos() * front + azimuth.sin() * Point::x()) + elevation.sin() * up;
        let axes = axes_towards(eye, up);
        (axes, liking * (1.0 - BACK_PENALTY * (1.0 - azimuth.cos()) / 2.0), in_sight(axes, surface, changed))
    };
    let candidates: Vec<_> =
        ELEVATIONS.into_iter().flat_map(|height| (0..AZIMUTHS).map(move |step| candidate(height, step))).collect();
    let most = [0, 1].map(|part| candidates.iter().map(|each| each.2[part]).fold(f64::MIN_POSITIVE, f64::max));
    let score =
        |&(_, liking, seen): &(_, f64, [f64; 2])| liking * (SURFACE_WEIGHT * seen[0] / most[0] + seen[1] / most[1]);
    candidates.iter().rev().max_by(|a, b| score(a).total_cmp(&score(b))).expect("there are candidates").0
}

/// How much of the surface and of the change is in sight, and how squarely.
fn in_sight(axes: Matrix3<f64>, surface: &[Sample], changed: &[Sample]) -> [f64; 2] {
    let view = View::fitting(axes, surface.iter().map(|sample| sample.point));
    let place = |sample: &Sample| {
        let at = view.project(sample.point) * CELLS as f64;
        ((at.y as usize).min(CELLS - 1) * CELLS + (at.x as usize).min(CELLS - 1), at.z)
    };
    let mut nearest = [f64::NEG_INFINITY; CELLS * CELLS];
    surface.iter().map(place).for_each(|(cell, depth)| nearest[cell] = nearest[cell].max(depth));
    let seen = |sample: &Sample| {
        let ((cell, depth), cosine) = (place(sample), axes.row(2).transpose().dot(&sample.normal));
        match () {
            () if depth < nearest[cell] - 2.0 => 0.0,
            () if sample.normal == Point::zeros() => 1.0,
            () => cosine.max(-BACK_FACE * cosine),
        }
    };
    [surface, changed].map(|samples| samples.iter().map(seen).sum())
}
