//! A result divided among the meshes of a scene that the input was gathered from.

use std::{collections::BTreeMap, ops::Range};

use foldhash::HashMap;

use super::Change;
use crate::{polygons::Polygons, vector::distance};

/// Where one mesh, as it is placed once, lies in the input.
#[derive(Clone)]
pub(crate) struct Extent {
    pub vertices: Range<usize>,
    pub faces: Range<usize>,
}

/// What became of one mesh.
#[derive(Default)]
pub(crate) struct Part {
    /// The result's vertices that it has: first its own that are left, in their order.
    pub vertices: Vec<u32>,
    /// So many are its own.
    pub old_vertices: usize,
    /// For each of `vertices`, the mesh's old vertex that it is or is most like, counted within the mesh.
    pub like: Vec<u32>,
    /// The result's faces that it has.
    pub faces: Vec<u32>,
    /// For each of `faces`, the mesh's old face that it is, lies in or continues, counted within the mesh.
    pub sources: Vec<u32>,
    /// The same faces, as indices into `vertices`.
    pub polygons: Polygons,
    /// Whether it has other vertices or faces than before.
    pub is_reshaped: bool,
}

impl Change<'_> {
    /// A part for each extent. They must be in order, and cover the input. A face that comes from
    /// none of the input's, as in a mesh made from points, is in no part.
    pub fn parts(&self, extents: &[Extent]) -> Vec<Part> {
        let mut parts: Vec<Part> = extents.iter().map(|_| Part::default()).collect();
        let count = if self.polygons().is_empty() { self.positions.len() } else { self.old_vertices() };
        // The part that each vertex first entered, and its index there.
        let mut homes = vec![[u32::MAX; 2]; self.positions.len()];
        for (vertex, home) in homes.iter_mut().enumerate().take(count) {
            let number = extents.partition_point(|extent| extent.vertices.end <= self.source(vertex));
            let part = &mut parts[number];
            *home = [number as u32, part.add(vertex, self.source(vertex) - extents[number].vertices.start)];
            part.old_vertices += usize::from(!self.is_new(vertex));
        }
        let mut borrowed = HashMap::default();
        for face in 0..self.polygons().len() {
            let Some(source) = self.origin(face).face else { continue };
            let number = extents.partition_point(|extent| extent.faces.end <= source);
            let (part, own) = (&mut parts[number], &extents[number].vertices);
            for vertex in self.polygons().face(face).iter().map(|&vertex| vertex as usize) {
                let mut add = || {
                    let near = Some(self.source(vertex)).filter(|near| own.contains(near));
                    part.add(vertex, near.unwrap_or_else(|| self.nearest_vertex(source, vertex)) - own.start)
                };
                if homes[vertex][0] == u32::MAX {
                    homes[vertex] = [number as u32, add()];
                }
                let index = match homes[vertex] {
                    [home, index] if home as usize == number => index,
                    _ => *borrowed.entry((number, vertex)).or_insert_with(add),
                };
                part.polygons.corners.push(index);
            }
            part.polygons.close_face();
            part.faces.push(face as u32);
            part.sources.push((source - extents[number].faces.start) as u32);
            let was = self.mesh.polygons.face(source).iter().map(|&vertex| Some(vertex as usize));
            let is =
                self.polygons().face(face).iter().map(|&v| (!self.is_new(v as usize)).then(|| self.source(v as usize)));
            part.is_reshaped |= !self.origin(face).is_kept() || !is.eq(was);
        }
        for (part, extent) in parts.iter_mut().zip(extents) {
            let counts = [part.vertices.len(), part.old_vertices, part.faces.len()];
            part.is_reshaped |= counts != [extent.vertices.len(), extent.vertices.len(), extent.faces.len()];
        }
        parts
    }

    /// The corner of the input's `face` that is at the result's `vertex`, or else nearest to it.
    pub fn nearest_corner(&self, face: usize, vertex: usize) -> usize {
        let (input, at) = (self.mesh, self.positions[vertex]);
        let distance = |&corner: &usize| match input.polygons.corners[corner] as usize {
            own if own == self.source(vertex) => -1.0,
            other => distance(input.positions[other], at),
        };
        input.polygons.span(face).min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("a source has corners")
    }

    /// The input's vertex at that corner.
    pub fn nearest_vertex(&self, face: usize, vertex: usize) -> usize {
        self.mesh.polygons.corners[self.nearest_corner(face, vertex)] as usize
    }
}

/// For each mesh that is stored once, the part whose result it takes: the first of which anything is
/// left. `mesh_of` says which mesh a part is an instance of.
pub(crate) fn leaders<Key: Ord>(parts: &[Part], mesh_of: impl Fn(usize) -> Key) -> BTreeMap<Key, usize> {
    let (mut leaders, size) =
        (BTreeMap::new(), |part: usize| (parts[part].faces.len().min(1), parts[part].vertices.len().min(1)));
    for part in 0..parts.len() {
        let leader = leaders.entry(mesh_of(part)).or_insert(part);
        if size(part) > size(*leader) {
            *leader = part;
        }
    }
    leaders
}

impl Part {
    fn add(&mut self, vertex: usize, like: usize) -> u32 {
        self.vertices.push(vertex as u32);
        self.like.push(like as u32);
        self.like.len() as u32 - 1
    }
}
