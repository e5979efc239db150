//! Finds stripes that run across a whole scan, as fringes and laser lines leave them.
//!
//! A patch cannot tell a stripe from a ridge, so the passes take off only some of it. But all the
//! vertices on one stripe are off by the same amount, along the view, and their mean move shows it.

use nalgebra::Matrix3;
use rayon::prelude::*;
use scanmend_geometry::{Offset, Point, Surface};

use crate::model::NoiseEstimate;

/// The share of the moves' power that must lie along one view, and that stripes must explain.
const LEAST_ALONG_VIEW: f64 = 0.5;
const LEAST_EXPLAINED: f64 = 0.2;
/// How much more a move along the view must explain than one along the normals, for stripes not to be relief.
const LEAST_ADVANTAGE: f64 = 1.015;
/// Fewer vertices make stripes of their own by chance.
const LEAST_VERTICES: usize = 1000;
/// The search starts on so many vertices in one place, and then looks at ever larger areas.
const FIRST_AREA: usize = 1200;
const MOST_SAMPLES: usize = 30_000;
const SLABS_PER_EDGE: f64 = 4.0;
/// A slab's mean is drawn towards zero as if it held so many more vertices that did not move.
const DOUBT: f64 = 1.0;
/// In edges, how far along the axis a stripe is averaged, and the slow drift that is shape.
const STRIPE_BLUR: f64 = 0.4;
const DRIFT_BLUR: f64 = 6.0;

/// A vertex's place after its move, and the move along the view. Its noisy place would tell the move on its own.
type Sample = (Point, f64);

pub struct Stripes {
    view: Point,
    /// Across the stripes.
    axis: Point,
}

/// The normal equations of a slab's common move, in either direction: the weighted sum, then the weight.
#[derive(Clone, Default)]
struct Sums {
    along_view: [f64; 2],
    along_normal: [f64; 2],
}

/// Parallel slices through a scan.
struct Slabs {
    axis: Point,
    least: f64,
    count: usize,
}

impl Stripes {
    pub fn find(surface: &Surface, found: &[NoiseEstimate]) -> Option<Self> {
        let noisy = || surface.points.iter().zip(found).filter(|(_, found)| found.blend_weight > 0.0);
        let count = Some(noisy().count()).filter(|&count| count >= LEAST_VERTICES)?;
        let moves = noisy().step_by(count.div_ceil(MOST_SAMPLES)).map(|(_, found)| found.moved.cast::<f64>());
        let spread = moves.map(|by| by * by.transpose()).sum::<Matrix3<f64>>().symmetric_eigen();
        let (main, power) = spread.eigenvalues.argmax();
        if power <= LEAST_ALONG_VIEW * spread.eigenvalues.sum() {
            return None;
        }
        let view: Point = spread.eigenvectors.column(main).into();
        let samples =
            noisy().map(|(point, found)| (point + found.moved.cast(), found.moved.cast().dot(&view))).collect();
        Some(Self { view, axis: stripes_axis(samples, view)? })
    }

    /// With the axis that other estimates give, if they show stripes.
    pub fn aligned_with(self, surface: &Surface, found: &[NoiseEstimate]) -> Self {
        Self { axis: Self::find(surface, found).map_or(self.axis, |other| other.axis), ..self }
    }

    /// Relief stands as high on a slope as anywhere, but a scanner's stripes lie along its view, and are lower there.
    /// On a surface that does not turn, the two are the same.
    pub fn lie_along_the_view(&self, surface: &Surface, found: &[NoiseEstimate]) -> bool {
        let Some((_, _, sums)) = self.slab_sums(surface, found) else { return false };
        let explained = |fit: fn(&Sums) -> [f64; 2]| {
            sums.iter().map(fit).map(|[sum, weight]| sum * sum / (weight + DOUBT)).sum::<f64>()
        };
        explained(|sums| sums.along_view) > LEAST_ADVANTAGE * explained(|sums| sums.along_normal)
    }

    /// The moved points, their slabs, and the sums over each slab.
    fn slab_sums(&self, surface: &Surface, found: &[NoiseEstimate]) -> Option<(Vec<Point>, Slabs, Vec<Sums>)> {
        let moves = NoiseEstimate::moves(found);
        let (points, normals) = (surface.moved_points(&moves), surface.vertex_normals(&surface.area_normals(&moves)));
        let noisy = || (0..found.len()).filter(|&vertex| found[vertex].blend_weight > 0.0);
        let slabs = Slabs::new(noisy().map(|vertex| &points[vertex]), self.axis, found.len())?;
        let mut sums = vec![Sums::default(); slabs.count];
        for vertex in noisy() {
            // Only the part of a move that leaves the surface can be known, and a slope sees less of a stripe.
            let normal: Point = normals[vertex].cast();
            let (facing, rise) = (normal.dot(&self.view), normal.dot(&moves[vertex].cast()));
            let Sums { along_view, along_normal } = &mut sums[slabs.place(&points[vertex]) as usize];
            *along_view = [along_view[0] + facing * rise, along_view[1] + facing * facing];
            *along_normal = [along_normal[0] + rise, along_normal[1] + 1.0];
        }
        Some((points, slabs, sums))
    }

    /// At each vertex, the move along the view that is common to its stripe.
    pub fn common_moves(&self, surface: &Surface, found: &[NoiseEstimate]) -> Vec<Offset> {
        let Some((points, slabs, sums)) = self.slab_sums(surface, found) else {
            return vec![Offset::zeros(); found.len()];
        };
        let (sums, weights): (Vec<f64>, Vec<f64>) = sums.iter().map(|sums| <(f64, f64)>::from(sums.along_view)).unzip();
        let mean = |place, blur| blurred(&sums, place, blur) / (blurred(&weights, place, blur) + DOUBT);
        let drift: Vec<f64> = (0..slabs.count).map(|slab| mean(slab as f64 + 0.5, DRIFT_BLUR)).collect();
        let common = |(point, found): (&Point, &NoiseEstimate)| {
            let place = slabs.place(point);
            (self.view * (mean(place, STRIPE_BLUR) - drift.get(place as usize).unwrap_or(&0.0))).cast()
                * found.blend_weight
        };
        points.par_iter().zip(found).map(common).collect()
    }
}

/// The sum of the slabs' `values` under a tent at `place`.
fn blurred(values: &[f64], place: f64, edges: f64) -> f64 {
    let reach = edges * SLABS_PER_EDGE;
    let near = values.iter().enumerate().skip((place - reach) as usize).take(2 * reach as usize + 3);
    near.map(|(slab, value)| value * (1.0 - (slab as f64 + 0.5 - place).abs() / reach).max(0.0)).sum()
}

/// The direction across the stripes.
fn stripes_axis(mut samples: Vec<Sample>, view: Point) -> Option<Point> {
    let mean = samples.iter().map(|sample| sample.0).sum::<Point>() / samples.len() as f64;
    let square_from = |centre: Point| move |sample: &Sample| (sample.0 - centre).norm_squared();
    let middle = samples.iter().min_by(|a, b| square_from(mean)(a).total_cmp(&square_from(mean)(b)))?.0;
    let square = square_from(middle);
    let (mut axis, mut area) = (None, FIRST_AREA);
    loop {
        area = area.min(samples.len());
        let (inside, rim, _) = samples.select_nth_unstable_by(area - 1, |a, b| square(a).total_cmp(&square(b)));
        let chosen: Vec<Sample> = inside.iter().step_by(area.div_ceil(MOST_SAMPLES)).copied().collect();
        // A turn by this angle shifts the rim by about an edge.
        let step = square(rim).sqrt().max(1.0).recip();
        let (best, share) = refined(&chosen, axis.unwrap_or_else(|| roughly(&chosen, view)), step);
        if share < LEAST_EXPLAINED * if area < samples.len() { 0.5 } else { 1.0 } {
            return None;
        } else if area == samples.len() {
            return Some(best);
        }
        (axis, area) = (Some(best), 4 * area);
    }
}

/// Two unit vectors at right angles to `axis` and to each other.
fn across(axis: Point) -> [Point; 2] {
    let first = axis.cross(&Point::ith(axis.iamin(), 1.0)).normalize();
    [first, axis.cross(&first)]
}

/// The best of a grid of axes. A projector beside the camera tilts the axis towards the view.
fn roughly(samples: &[Sample], view: Point) -> Point {
    let [first, second] = across(view);
    let axis = |index: u32| {
        let (sine, cosine) = (3.0 * f64::from(index % 60)).to_radians().sin_cos();
        (first * cosine + second * sine + view * 0.15 * (f64::from(index / 60) - 3.0)).normalize()
    };
    let scored: Vec<_> = (0..7 * 60).into_par_iter().map(axis).map(|axis| (axis, explained(samples, axis))).collect();
    scored.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("the grid has axes").0
}

/// Climbs from `axis`, by ever smaller turns.
fn refined(samples: &[Sample], axis: Point, step: f64) -> (Point, f64) {
    let mut best = (axis, explained(samples, axis));
    for size in [2.0, 2.0, 1.0, 1.0, 1.0, 0.5, 0.5, 0.25, 0.25, 0.12] {
        for turn in across(best.0).into_iter().flat_map(|turn| [turn, -turn]) {
            let axis = (best.0 + turn * size * step).normalize();
            let share = explained(samples, axis);
            best = if share > best.1 { (axis, share) } else { best };
        }
    }
    best
}

/// The share of the moves' power that two vertices in one slab have in common.
fn explained(samples: &[Sample], axis: Point) -> f64 {
    let Some(slabs) = Slabs::new(samples.iter().map(|sample| &sample.0), axis, samples.len()) else { return 0.0 };
    let (mut sums, mut power) = (vec![(0.0, 0.0); slabs.count], f64::MIN_POSITIVE);
    for (point, by) in samples {
        let (sum, count) = &mut sums[slabs.place(point) as usize];
        (*sum, *count, power) = (*sum + by, *count + 1.0, power + by * by);
    }
    sums.retain(|&(_, count)| count > 0.0);
    let between: f64 = sums.iter().map(|(sum, count)| sum * sum / count).sum();
    let by_chance = sums.len() as f64 / samples.len() as f64;
    (between / power - by_chance) / (1.0 - by_chance).max(0.5)
}

impl Slabs {
    /// `None` if the points lie too far apart for so many `vertices` to fill the slabs.
    fn new<'a>(points: impl Iterator<Item = &'a Point>, axis: Point, vertices: usize) -> Option<Self> {
        let axis = axis * SLABS_PER_EDGE;
        let places = points.map(|point| point.dot(&axis));
        let (least, most) = places.fold((f64::MAX, f64::MIN), |(least, most), at| (least.min(at), most.max(at)));
        (most - least < 4.0 * vertices as f64).then(|| Self { axis, least, count: (most - least) as usize + 1 })
    }

    /// In slabs.
    fn place(&self, point: &Point) -> f64 {
        point.dot(&self.axis) - self.least
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use scanmend_geometry::terrain;

    #[test]
    fn a_grid_has_stripes_only_if_its_rows_are_off_together() {
        for ripple in [0.0, 0.3] {
            let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
            let (positions, triangles) = terrain(80, |_, y| ripple * y.sin() + rng.random_range(-0.3..0.3));
            let surface = Surface::new(&positions, &triangles).unwrap();
            let flatten = |point: &Point| NoiseEstimate {
                moved: Offset::z() * -point.z as f32,
                blend_weight: 1.0,
                ..NoiseEstimate::default()
            };
            let mut found: Vec<_> = surface.points.iter().map(flatten).collect();
            found.iter_mut().for_each(|found| found.moved.z -= (surface.origin.z / surface.unit) as f32);
            assert_eq!(Stripes::find(&surface, &found).is_some(), ripple > 0.0);
        }
    }
}
