//! Surfaces, their connectivity and their neighbours.

mod borders;
mod closest;
mod cloud;
mod coarsening;
pub mod intersections;
mod lists;
mod nearest;
mod pose;
mod regions;
mod self_intersections;
mod spokes;
mod strays;
mod surface;
mod tiles;
mod volume;
mod weld;
mod winding;
mod winnowing;

pub use borders::count_borders;
pub use closest::Closest;
pub use cloud::{RING_SIZE, Ring, bounds, in_leaves, nearest_rings, scatter, thinnest};
pub use coarsening::{COARSE_SPACING, Coarsening, rank};
pub use lists::Lists;
pub use nearest::Nearest;
pub use pose::{Node, Pose, normal_softness, vertex_normal};
pub use regions::Regions;
pub use self_intersections::{SelfIntersections, is_disc};
pub(crate) use spokes::others;
pub use strays::without_strays;
pub use surface::Surface;
pub use tiles::Tile;
pub use volume::enclosed_volume;
pub use weld::{Welded, weld};

/// A position.
pub type Point = nalgebra::Vector3<f64>;
/// A direction or a short offset.
pub type Offset = nalgebra::Vector3<f32>;
/// Three vertex indices.
pub type Triangle = [u32; 3];

/// Stands where an index would, for "no such element".
pub const NONE: u32 = u32::MAX;

/// A triangle's normal, as long as twice its area.
#[inline]
pub fn area_normal([a, b, c]: [Point; 3]) -> Point {
    (b - a).cross(&(c - a))
}

/// The values at a triangle's three corners.
#[inline]
pub fn corners<T: Copy>(values: &[T], triangle: &Triangle) -> [T; 3] {
    [values[triangle[0] as usize], values[triangle[1] as usize], values[triangle[2] as usize]]
}

/// NaN if there are no values.
pub fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    if values.is_empty() { f64::NAN } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

/// A square grid of unit cells, with `side` vertices along each side.
#[cfg(test)]
pub(crate) fn terrain(side: u32, mut height: impl FnMut(f64, f64) -> f64) -> (Vec<[f64; 3]>, Vec<Triangle>) {
    let places = (0..side * side).map(|vertex| (f64::from(vertex % side), f64::from(vertex / side)));
    let cells = (0..side * (side - 1)).filter(|cell| cell % side < side - 1);
    let triangles = cells.flat_map(|a| [[a, a + 1, a + side], [a + 1, a + side + 1, a + side]]);
    (places.map(|(x, y)| [x, y, height(x, y)]).collect(), triangles.collect())
}
