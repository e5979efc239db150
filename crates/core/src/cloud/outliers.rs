//! Tells the points that sample a surface from those that lie on none.
//!
//! Sparseness alone makes no outlier, as a far wall is sparse too. A point is on a surface if it is
//! about as crowded as most or amid a flat neighbourhood, and does not stand off its neighbours' planes.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Offset, Point, RING_SIZE, Ring, median};

use super::neighbours::{Neighbours, Plane};

const NEIGHBOURS: usize = RING_SIZE;
/// A neighbourhood up to this many times as wide as the median one is as crowded as most.
const CROWDED: f32 = 1.6;
/// Thickness over width. Points strewn through a volume come below it about once in a thousand.
const FLAT: f32 = 0.3;
/// A point whose neighbourhood is this much wider than those of its neighbours stands apart.
const APART: f32 = 1.15;
/// A surface lies within this many RMS thicknesses of a plane, and bends from it by this slope.
const THICKNESSES: f32 = 3.5;
const SLOPE: f32 = 0.3;
/// Steps from sure points into the creases and corners of a sparse surface, which are not flat.
const STEPS: usize = 3;

/// A neighbourhood's plane. Its middle is an offset from the point.
struct Slab {
    middle: Offset,
    normal: Offset,
    thickness: f32,
    width: f32,
    length: f32,
    radius: f32,
}

impl Slab {
    fn holds(&self, offset: Point) -> bool {
        let offset = offset.cast::<f32>() - self.middle;
        let height = self.normal.dot(&offset);
        height.abs() <= THICKNESSES * self.thickness + SLOPE * (offset - self.normal * height).norm()
    }
}

pub struct Findings {
    /// Empty if there are too few points.
    pub rings: Vec<Ring>,
    /// For each point.
    pub on_surface: Vec<bool>,
    /// The median neighbourhood's width over its length: about 0.8 on an evenly sampled surface.
    pub roundness: f64,
}

/// The points must be distinct. Among very few, none is an outlier.
pub fn find(points: &[Point], context: &Context) -> Result<Findings, Error> {
    if points.len() <= NEIGHBOURS {
        return Ok(Findings { on_surface: vec![true; points.len()], roundness: 1.0, rings: Vec::new() });
    }
    let neighbours = Neighbours::new(points, NEIGHBOURS, context)?;
    let around = |own: usize| neighbours[own].iter().map(|&other| other as usize);
    let all = || (0..points.len()).into_par_iter();
    let slab = |own: usize| {
        let plane = Plane::through(around(own).chain([own]).map(|other| points[other] - points[own]));
        Slab {
            middle: plane.middle.cast(),
            normal: plane.normal.cast(),
            thickness: plane.spread[0] as f32,
            width: plane.spread[1] as f32,
            length: plane.spread[2] as f32,
            radius: (points[neighbours.farthest(own)] - points[own]).norm() as f32,
        }
    };
    let slabs: Vec<Slab> = all().map(slab).collect();
    let mut radii: Vec<f32> = slabs.iter().map(|slab| slab.radius).collect();
    let usual = *radii.select_nth_unstable_by(points.len() / 2, f32::total_cmp).1;

    let holds = |holder: usize, point: usize| slabs[holder].holds(points[point] - points[holder]);
    let stands_off = |own: usize| {
        let tighter = || around(own).filter(|&other| APART * slabs[other].radius < slabs[own].radius);
        let count = tighter().count();
        2 * count > NEIGHBOURS && 3 * tighter().filter(|&other| holds(other, own)).count() < count
    };
    let off: Vec<bool> = all().map(stands_off).collect();
    let is_flat = |own: usize| slabs[own].thickness < FLAT * slabs[own].width;
    let is_likely = |own: usize| !off[own] && (slabs[own].radius <= CROWDED * usual || is_flat(own));
    // Two outliers and a dense spot are flat too, so only neighbours of a like size can vouch for a point.
    let can_vouch = |voucher: usize, point: usize| slabs[point].radius <= 2.0 * slabs[voucher].radius;
    let is_sure = |own: usize| {
        is_likely(own)
            && 2 * around(own).filter(|&other| is_likely(other) && can_vouch(other, own)).count() > NEIGHBOURS
    };
    let mut found: Vec<bool> = all().map(is_sure).collect();
    for _ in 0..STEPS {
        let joins = |own: usize, other: usize| {
            !found[other] && can_vouch(own, other) && holds(own, other) && (is_flat(own) || !off[other])
        };
        let reached = |own: usize| around(own).filter(move |&other| joins(own, other));
        let more: Vec<usize> = all().filter(|&own| found[own]).flat_map_iter(reached).collect();
        more.into_iter().for_each(|point| found[point] = true);
    }
    let roundness = median(slabs.iter().map(|slab| f64::from(slab.width / slab.length)).collect());
    Ok(Findings { rings: neighbours.rings, on_surface: found, roundness })
}
