//! Single vertices that stand far off an otherwise smooth surface.
//!
//! They are outliers, not noise: one would swamp the scale of every patch that holds it. So they are laid flat
//! before the passes run.

use rayon::prelude::*;
use scanmend_geometry::{Offset, Point, Surface, area_normal, corners, median};

/// A spike is higher than this share of its base's radius, plus so many times the roughness round the base.
const LEAST_HEIGHT: f64 = 0.45;
const ROUGHNESSES: f64 = 4.0;
/// In radii of the base. Single precision could not hold a longer move, and such a vertex is left as a stray.
const GREATEST_HEIGHT: f64 = 1000.0;
/// The surface goes on outside a spike's base, by at least this many radii. That of a cone does not.
const SURROUNDINGS: f64 = 1.3;
const LONGEST_RING: usize = 16;

/// Each spike's vertex, and its place as given.
#[derive(Default)]
pub struct Spikes(Vec<(usize, Point)>);

impl Spikes {
    pub fn flatten(surface: &mut Surface) -> Self {
        let all = (0..surface.points.len()).into_par_iter();
        let mut found: Vec<_> = all.filter_map(|vertex| Some((vertex, flat_place(surface, vertex)?))).collect();
        found.iter_mut().for_each(|(vertex, place)| std::mem::swap(&mut surface.points[*vertex], place));
        if !found.is_empty() {
            surface.measure_spacing();
        }
        Self(found)
    }

    /// Raises the spikes again, and gives the way back down for each.
    pub fn raise(self, surface: &mut Surface) -> Vec<(usize, Offset)> {
        let raise = |(vertex, given): (usize, Point)| {
            (vertex, (std::mem::replace(&mut surface.points[vertex], given) - given).cast())
        };
        self.0.into_iter().map(raise).collect()
    }
}

/// Where the vertex belongs, if it is a spike.
fn flat_place(surface: &Surface, vertex: usize) -> Option<Point> {
    let (ring, tip) = (&surface.rings[vertex], surface.points[vertex]);
    if surface.on_border[vertex] || !(3..=LONGEST_RING).contains(&ring.len()) {
        return None;
    }
    let base = || ring.iter().map(|&other| surface.points[other as usize]);
    let centre = base().sum::<Point>() / ring.len() as f64;
    let radius = (base().map(|place| (place - centre).norm_squared()).sum::<f64>() / ring.len() as f64).sqrt();
    if !(LEAST_HEIGHT * radius..GREATEST_HEIGHT * radius).contains(&(tip - centre).norm()) {
        return None;
    }
    let faces = surface.vertex_faces[vertex]
        .iter()
        .map(|&face| area_normal(corners(&surface.points, &surface.triangles[face as usize])));
    let normal = faces.sum::<Point>().try_normalize(0.0)?;
    let height = (tip - centre).dot(&normal);
    if height.abs() < LEAST_HEIGHT * radius {
        return None;
    }
    let mut outer: Vec<u32> =
        ring.iter().flat_map(|&other| surface.rings[other as usize].iter().take(LONGEST_RING)).copied().collect();
    outer.sort_unstable();
    outer.dedup();
    outer.retain(|other| *other as usize != vertex && !ring.contains(other));
    let typical = |measure: &dyn Fn(Point) -> f64| {
        median(outer.iter().map(|&other| measure(surface.points[other as usize] - centre)).collect())
    };
    let is_spike = outer.len() >= ring.len()
        && typical(&|offset| offset.cross(&normal).norm()) > SURROUNDINGS * radius
        && height.abs() > LEAST_HEIGHT * radius + ROUGHNESSES * typical(&|offset| offset.dot(&normal).abs());
    // On a parabola, the middle rises over the first ring by two fifths of what that does over the second.
    let (sideways, bulge) = (tip - centre - normal * height, -0.4 * typical(&|offset| offset.dot(&normal)));
    is_spike.then(|| centre + normal * bulge + if sideways.norm() < 0.3 * radius { sideways } else { Point::zeros() })
}
