//! The vertices and faces of a result, and how they stand to the input's.

mod patch;
mod spread;
mod transfer;

pub use patch::{Patch, RimEdge};

use crate::Triangle;
use crate::depth::Grid;

/// A weighted mean of input vertices. The weights are not negative and sum to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Blend {
    pub vertices: [u32; 3],
    pub weights: [f32; 3],
}

/// Values that cannot be mixed, such as materials and labels, follow the source maps. The rest go
/// through [`Remap::transfer_to_vertices`] and [`Remap::transfer_to_corners`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Remap {
    pub triangles: Vec<Triangle>,
    /// So many vertices at the start are input vertices, in their order; some may have been
    /// dropped, but only from an input without faces. The rest are new.
    pub old_vertices: usize,
    /// All of the input's triangles, which then stand unchanged at the start, or 0 if they were
    /// replaced. Replacements are in the order of their sources, and each lies within its source.
    pub old_triangles: usize,
    /// For each vertex, the input vertex that it is, or for a new one the nearest.
    pub source_vertices: Vec<u32>,
    /// For each triangle, the input triangle that it is, lies in or continues;
    /// [`NONE`](crate::NONE) if the input had none.
    pub source_faces: Vec<u32>,
    /// For each new vertex, where it lies among the input's.
    pub blends: Vec<Blend>,
    /// The filled holes of a mesh, over which values are spread from the whole rim and not by `blends`.
    pub patches: Vec<Patch>,
    /// A range scan's new grid.
    pub grid: Option<Grid>,
    /// The name of a group to put the new triangles in.
    pub group: Option<String>,
}

impl Remap {
    /// That of an operation which adds nothing.
    pub fn unchanged(vertices: usize, triangles: &[Triangle]) -> Self {
        Self {
            triangles: triangles.to_vec(),
            old_vertices: vertices,
            old_triangles: triangles.len(),
            source_vertices: (0..vertices as u32).collect(),
            source_faces: (0..triangles.len() as u32).collect(),
            ..Self::default()
        }
    }
}
