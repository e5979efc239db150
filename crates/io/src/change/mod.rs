//! An operation's result, in terms of a file's own vertices and polygons.

mod carry;
mod faces;
#[allow(dead_code)]
mod parts;

use std::{borrow::Cow, ops::Range};

use scanmend_core::operation::Outcome;
use scanmend_geometry::depth::Grid;
use scanmend_geometry::{NONE, Remap};

use crate::{
    mesh::Mesh,
    movement::Movement,
    polygons::Polygons,
    vector::{Vector, is_finite},
};
use faces::Faces;
pub(crate) use faces::Origin;
#[allow(unused_imports)]
pub(crate) use parts::{Extent, Part};

pub(crate) struct Change<'a> {
    /// The input.
    pub mesh: &'a Mesh,
    pub positions: &'a [Vector],
    /// `None` if the vertices only moved.
    pub remap: Option<&'a Remap>,
    /// Normals that the operation found.
    pub normals: Option<&'a [[f32; 3]]>,
    /// Where each of the result's vertices was.
    before: Cow<'a, [Vector]>,
    faces: Option<Faces>,
}

impl<'a> Change<'a> {
    /// Fails, with the reason, if the result does not belong to `mesh`.
    pub fn new(
        mesh: &'a Mesh,
        positions: &'a [Vector],
        remap: Option<&'a Remap>,
        normals: Option<&'a [[f32; 3]]>,
    ) -> Result<Self, String> {
        let expected = remap.map_or(mesh.positions.len(), |remap| remap.source_vertices.len());
        if positions.len() != expected || normals.is_some_and(|normals| normals.len() != expected) {
            return Err(format!("{} positions were given for {expected} vertices", positions.len()));
        }
        if positions.is_empty() {
            return Err("no vertices are left".into());
        }
        if remap.is_some_and(|remap| !fits(remap, mesh)) {
            return Err("the result's vertices and faces do not derive from this file's".into());
        }
        let remap = remap.filter(|remap| !is_unchanged(remap, mesh));
        let before = remap.map_or(Cow::Borrowed(&mesh.positions[..]), |remap| {
            let old = remap.source_vertices[..remap.old_vertices].iter().map(|&v| mesh.positions[v as usize]);
            old.chain(remap.blends.iter().map(|_| [f64::NAN; 3])).collect()
        });
        let faces = remap.map(|remap| Faces::new(mesh, remap));
        let change = Self { mesh, positions, remap, normals, before, faces };
        let is_lost = |v: usize| !is_finite(positions[v]) && (change.is_new(v) || change.movement().moved(v));
        match change.vertices().find(|&vertex| is_lost(vertex)) {
            Some(vertex) => Err(format!("the new position of vertex {vertex} is not finite")),
            None => Ok(change),
        }
    }

    pub fn of(mesh: &'a Mesh, outcome: &'a Outcome) -> Result<Self, String> {
        Self::new(mesh, &outcome.positions, outcome.remap.as_ref(), outcome.normals.as_deref())
    }

    #[inline]
    pub fn movement(&self) -> Movement<'_> {
        Movement { old: &self.before, new: self.positions }
    }

    /// Whether every record of the file stays, with the same fields.
    pub fn only_moves(&self) -> bool {
        self.remap.is_none() && self.normals.is_none()
    }

    pub fn is_nothing(&self) -> bool {
        self.only_moves() && !self.movement().any()
    }

    pub fn vertices(&self) -> Range<usize> {
        0..self.positions.len()
    }

    /// So many of the result's vertices, at the start, are the input's.
    #[inline]
    pub fn old_vertices(&self) -> usize {
        self.remap.map_or(self.positions.len(), |remap| remap.old_vertices)
    }

    #[inline]
    pub fn is_new(&self, vertex: usize) -> bool {
        vertex >= self.old_vertices()
    }

    /// The input vertex that `vertex` is, or is nearest to.
    #[inline]
    pub fn source(&self, vertex: usize) -> usize {
        self.remap.map_or(vertex, |remap| remap.source_vertices[vertex] as usize)
    }

    /// Whether a mesh was made anew from its vertices, so that nothing of its faces applies.
    pub fn is_remeshed(&self) -> bool {
        self.old_vertices() == 0 && !self.mesh.triangles().is_empty()
    }

    pub fn drops_vertices(&self) -> bool {
        self.old_vertices() < self.mesh.positions.len()
    }

    /// For each input vertex, its index in the result, or [`NONE`].
    pub fn survivors(&self) -> Vec<u32> {
        let mut survivors = vec![NONE; self.mesh.positions.len()];
        (0..self.old_vertices()).for_each(|vertex| survivors[self.source(vertex)] = vertex as u32);
        survivors
    }

    /// The result's faces: first those that stand where the input's did, in their order.
    #[inline]
    pub fn polygons(&self) -> &Polygons {
        self.faces.as_ref().map_or(&self.mesh.polygons, |faces| &faces.polygons)
    }

    /// Where the faces start that were added after them.
    pub fn first_appended(&self) -> usize {
        self.faces.as_ref().map_or(self.mesh.polygons.len(), |faces| faces.first_appended)
    }

    #[inline]
    pub fn origin(&self, face: usize) -> Origin {
        self.faces.as_ref().map_or(Origin { face: Some(face), triangle: None }, |faces| faces.origin(face))
    }

    /// Whether any of the input's faces was cut up.
    pub fn replaces_faces(&self) -> bool {
        (0..self.first_appended()).any(|face| !self.origin(face).is_kept())
    }

    /// The group that the appended faces are to be in.
    pub fn group(&self) -> Option<&'a str> {
        self.remap?.group.as_deref().filter(|_| self.first_appended() < self.polygons().len())
    }

    pub fn grid(&self) -> Option<Cow<'a, Grid>> {
        if let Some(grid) = self.remap.and_then(|remap| remap.grid.as_ref()) {
            return Some(Cow::Borrowed(grid));
        }
        let grid = self.mesh.grid.as_ref().filter(|_| self.old_vertices() > 0)?;
        if !self.drops_vertices() {
            return Some(Cow::Borrowed(grid));
        }
        let survivors = self.survivors();
        let vertices = grid.vertices.iter().map(|&vertex| *survivors.get(vertex as usize).unwrap_or(&NONE)).collect();
        Some(Cow::Owned(Grid { vertices, ..*grid }))
    }
}

fn fits(remap: &Remap, mesh: &Mesh) -> bool {
    let (count, triangles) = (remap.source_vertices.len(), mesh.triangles().len());
    let below = |indices: &[u32], end: usize| indices.iter().all(|&index| (index as usize) < end);
    remap.old_vertices + remap.blends.len() == count
        && remap.source_faces.len() == remap.triangles.len()
        && [0, triangles].contains(&remap.old_triangles)
        && below(&remap.source_vertices, mesh.positions.len())
        && below(remap.triangles.as_flattened(), count)
        && (triangles == 0
            || remap.old_vertices == 0
            || remap.old_vertices == mesh.positions.len() && below(&remap.source_faces, triangles))
}

fn is_unchanged(remap: &Remap, mesh: &Mesh) -> bool {
    remap.old_vertices == mesh.positions.len()
        && remap.blends.is_empty()
        && remap.triangles == mesh.triangles()
        && (remap.grid.is_none() || remap.grid == mesh.grid)
}
