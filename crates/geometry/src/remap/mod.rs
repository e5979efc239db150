//! The vertices and faces of a result, and how they stand to the input's.

mod builder;
pub mod cap;
mod chain;
mod compose;
mod faces;
mod place;
mod spread;
mod transfer;

use std::ops::Range;

pub use builder::RemapBuilder;
pub use cap::{Cap, RimEdge};
pub use chain::Chain;
pub use faces::{Origin, RemappedFaces};
pub use place::Place;
pub use transfer::is_atlas;

use crate::depth::Grid;
use crate::{NONE, Triangle};

/// A weighted mean of input vertices. The weights are not negative and sum to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Blend {
    pub vertices: [u32; 3],
    pub weights: [f32; 3],
}

/// A map from a result to its input. Input vertices and faces that it does not name were dropped.
///
/// Values that cannot be mixed, such as materials and labels, follow the source maps. The rest go
/// through [`Remap::transfer_to_vertices`] and [`Remap::transfer_to_corners`]. [`RemapBuilder`] makes one from
/// edits, [`Chain`] joins several, and [`RemappedFaces`] applies one to polygons.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Remap {
    /// Those that stand for the input's surface come first, in the order of their sources.
    pub triangles: Vec<Triangle>,
    /// So many vertices at the start are input vertices, in their order. The rest are new.
    pub old_vertices: usize,
    /// So many triangles at the end lie where the input had no surface.
    pub added_triangles: usize,
    /// For each vertex, the input vertex that it is, or for a new one the nearest.
    pub source_vertices: Vec<u32>,
    /// For each triangle, the input triangle that it is, lies in or continues. All are [`NONE`] if
    /// the faces were made from points.
    pub source_faces: Vec<u32>,
    /// For each new vertex, where it lies among the input's.
    pub blends: Vec<Blend>,
    /// The triangles, in order, whose vertices do not tell their [places](Remap::places_of).
    pub places: Vec<(u32, [Place; 3])>,
    /// The triangles, in order, that face the other way than their sources.
    pub turned: Vec<u32>,
    /// The triangles, in order, that make a quad with the next one.
    pub quads: Vec<u32>,
    /// The filled holes of a mesh, over which values are spread from the whole rim and not by `blends`.
    pub caps: Vec<Cap>,
    /// A range scan's new grid.
    pub grid: Option<Grid>,
    /// The name of a group to put the added triangles in.
    pub group: Option<String>,
    /// If it was [composed](Remap::then), its parts. Values go through each in turn.
    pub steps: Vec<Remap>,
}

impl Remap {
    /// That of an operation which changes nothing.
    pub fn unchanged(vertices: usize, triangles: &[Triangle]) -> Self {
        Self {
            triangles: triangles.to_vec(),
            old_vertices: vertices,
            source_vertices: (0..vertices as u32).collect(),
            source_faces: (0..triangles.len() as u32).collect(),
            ..Self::default()
        }
    }

    /// Whether the faces were made from points, and so have no sources.
    pub fn is_from_points(&self) -> bool {
        self.source_faces.first() == Some(&NONE)
    }

    /// Where the triangles start that do not stand for any of the input's.
    pub fn first_added(&self) -> usize {
        if self.is_from_points() { 0 } else { self.triangles.len() - self.added_triangles }
    }

    pub fn is_turned(&self, triangle: usize) -> bool {
        self.turned.binary_search(&(triangle as u32)).is_ok()
    }

    /// What any of the result's vertices is a mean of.
    #[inline]
    pub fn blend_of(&self, vertex: u32) -> Blend {
        match (vertex as usize).checked_sub(self.old_vertices) {
            Some(new) => self.blends[new],
            None => Blend { vertices: [self.source_vertices[vertex as usize]; 3], weights: [1.0, 0.0, 0.0] },
        }
    }

    /// For each of the input's `count` vertices, its index in the result, or [`NONE`].
    pub fn survivors(&self, count: usize) -> Vec<u32> {
        let mut survivors = vec![NONE; count];
        (0..).zip(&self.source_vertices[..self.old_vertices]).for_each(|(new, &old)| survivors[old as usize] = new);
        survivors
    }

    /// The result's range grid, given the input's.
    pub fn grid_after(&self, input: Option<&Grid>) -> Option<Grid> {
        let old = &self.source_vertices[..self.old_vertices];
        self.grid.clone().or_else(|| {
            let (grid, survivors) = (input?, self.survivors(*old.last()? as usize + 1));
            let vertices = grid.vertices.iter().map(|&vertex| *survivors.get(vertex as usize).unwrap_or(&NONE));
            Some(Grid { vertices: vertices.collect(), ..*grid })
        })
    }

    /// The triangles that each step wants in a group, and its name. None is empty.
    pub fn groups(&self) -> Vec<(Range<usize>, &str)> {
        let mut groups: Vec<(Range<usize>, &str)> = Vec::new();
        for step in self.parts() {
            let sources = &step.source_faces[..step.first_added()];
            let moved = |triangle: usize| sources.partition_point(|&source| (source as usize) < triangle);
            groups.iter_mut().for_each(|(span, _)| *span = moved(span.start)..moved(span.end));
            groups.extend(step.group.as_deref().map(|name| (sources.len()..step.triangles.len(), name)));
        }
        groups.retain(|(span, _)| !span.is_empty());
        groups
    }

    /// Whether it is well formed, for an input of so many vertices and triangles.
    pub fn fits(&self, vertices: usize, triangles: usize) -> bool {
        let (count, faces) = (self.source_vertices.len(), self.triangles.len());
        let below = |indices: &[u32], end: usize| indices.iter().all(|&index| (index as usize) < end);
        self.old_vertices + self.blends.len() == count
            && self.source_faces.len() == faces
            && self.added_triangles <= faces
            && below(&self.source_vertices, vertices)
            && self.source_vertices[..self.old_vertices].is_sorted_by(|a, b| a < b)
            && below(self.triangles.as_flattened(), count)
            && below(&self.quads, faces.saturating_sub(1))
            && self.source_faces[..self.first_added()].is_sorted()
            && match self.is_from_points() {
                true => self.source_faces.iter().all(|&source| source == NONE),
                false => below(&self.source_faces, triangles),
            }
    }

    fn parts(&self) -> &[Self] {
        if self.steps.is_empty() { std::slice::from_ref(self) } else { &self.steps }
    }
}
