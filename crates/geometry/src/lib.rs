//! Meshes, point clouds and depth images, and the algorithms on them that need no dictionary.

mod attribute;
mod boundary_loops;
mod bounds;
pub mod cholesky;
mod closest;
mod cloud;
mod coarsening;
mod components;
mod conjugate_gradients;
mod context;
mod crossing_pairs;
mod csr;
pub mod decimation;
mod deformed;
pub mod delaunay;
pub mod depth;
mod digits;
mod error;
pub mod fairing;
pub mod folds;
pub mod half_edge;
mod incident_edges;
mod input;
pub mod intersections;
mod kd_tree;
pub mod laplacian;
pub mod marching_cubes;
pub mod memory;
pub mod normals;
mod oriented_mesh;
mod outlier_faces;
mod polygons;
mod prefetch;
pub mod projection;
pub mod raster;
mod region_growing;
mod regions;
pub mod remap;
pub mod remeshing;
mod rings;
mod seams;
mod self_intersections;
mod surface;
pub mod texture;
mod tiles;
mod vertex_order;
mod volume;
mod wedges;
mod weld;
mod winding;
mod winnowing;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

pub use attribute::{Attribute, exact_key};
pub use boundary_loops::{BoundaryEdge, BoundaryLoop, boundary_loops};
pub use bounds::bounds;
pub use closest::Closest;
pub use cloud::{kd_order, nearest_rings, pca_normal, scatter};
pub use coarsening::{COARSE_SPACING, Coarsening, rank};
pub use components::Components;
pub use conjugate_gradients::conjugate_gradients;
pub use context::Context;
pub use csr::Csr;
pub use deformed::{Deformed, VertexState, normal_softness, vertex_normal};
pub use digits::three_digits;
pub use error::Error;
pub use incident_edges::others;
pub use input::{Input, InputKind};
pub use kd_tree::KdTree;
pub use oriented_mesh::OrientedMesh;
pub use outlier_faces::without_outlier_faces;
pub use polygons::{Polygons, polygon_normal};
pub use prefetch::prefetch;
pub use regions::Regions;
pub use remap::{Blend, Chain, Place, Remap, RemapBuilder};
pub use rings::{RING_SIZE, Ring, complete_rings};
pub use self_intersections::{SelfIntersections, is_disc};
pub use surface::Surface;
pub use tiles::Tile;
pub use vertex_order::VertexOrder;
pub use volume::enclosed_volume;
pub use wedges::Wedges;
pub use weld::{Welded, weld};

/// A position.
pub type Point = nalgebra::Vector3<f64>;
/// A direction or a short offset.
pub type Offset = nalgebra::Vector3<f32>;
/// Three vertex indices.
pub type Triangle = [u32; 3];

/// A hash map that is the same in every run.
pub type Map<Key, Value> = std::collections::HashMap<Key, Value, foldhash::fast::FixedState>;

/// Stands where an index would, for "no such element".
pub const NONE: u32 = u32::MAX;

/// A triangle's normal, as long as twice its area.
#[inline]
pub fn area_normal([a, b, c]: [Point; 3]) -> Point {
    (b - a).cross(&(c - a))
}

/// Zero if the triangle has no area.
#[inline]
pub fn unit_normal(corners: [Point; 3]) -> Point {
    area_normal(corners).try_normalize(0.0).unwrap_or_default()
}

/// 1 for an equilateral triangle, 0 for one without area.
#[inline]
pub fn triangle_quality([a, b, c]: [Point; 3]) -> f64 {
    let squares = (b - a).norm_squared() + (c - b).norm_squared() + (a - c).norm_squared();
    12f64.sqrt() * area_normal([a, b, c]).norm() / squares.max(f64::MIN_POSITIVE)
}

/// The values at a triangle's three corners.
#[inline]
pub fn corners<T: Copy>(values: &[T], triangle: &Triangle) -> [T; 3] {
    [values[triangle[0] as usize], values[triangle[1] as usize], values[triangle[2] as usize]]
}

/// For each index below `count`, its place in `list`, or [`NONE`]. None may be listed twice.
pub fn places_in(list: &[u32], count: usize) -> Vec<u32> {
    let places: Vec<AtomicU32> = (0..count).into_par_iter().map(|_| NONE.into()).collect();
    list.par_iter().enumerate().for_each(|(place, &index)| places[index as usize].store(place as u32, Relaxed));
    places.into_iter().map(AtomicU32::into_inner).collect()
}

/// Runs `work`, which must be `#[inline(always)]`, compiled for the best instructions that the processor has.
/// Given straight to pulp, a closure would be called through a shim that is not.
#[inline(always)]
fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// The edge that leaves each corner.
pub fn sides([a, b, c]: Triangle) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// NaN if there are no values.
pub fn median<T: Copy + From<f32> + Into<f64>>(mut values: Vec<T>) -> T {
    let (middle, order) = (values.len() / 2, |a: &T, b: &T| f64::total_cmp(&(*a).into(), &(*b).into()));
    if values.is_empty() { f32::NAN.into() } else { *values.select_nth_unstable_by(middle, order).1 }
}

/// A square grid of unit cells, with `side` vertices along each side, for tests and examples.
pub fn terrain(side: u32, mut height: impl FnMut(f64, f64) -> f64) -> (Vec<[f64; 3]>, Vec<Triangle>) {
    let places = (0..side * side).map(|vertex| (f64::from(vertex % side), f64::from(vertex / side)));
    let cells = (0..side * (side - 1)).filter(|cell| cell % side < side - 1);
    let triangles = cells.flat_map(|a| [[a, a + 1, a + side], [a + 1, a + side + 1, a + side]]);
    (places.map(|(x, y)| [x, y, height(x, y)]).collect(), triangles.collect())
}
