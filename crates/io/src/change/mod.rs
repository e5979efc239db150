//! An operation's result, in terms of a file's own vertices and polygons.

mod carry;
mod parts;

use std::{borrow::Cow, ops::Range};

pub(crate) use scanmend_geometry::remap::Origin;
use scanmend_geometry::{Remap, depth::Grid, remap::RemappedFaces};

use crate::{
    encode::Edited,
    mesh::Mesh,
    movement::Movement,
    polygons::Polygons,
    vector::{Vector, is_finite},
};
pub(crate) use parts::{Extent, Part, leaders};

pub(crate) struct Change<'a> {
    /// The input.
    pub mesh: &'a Mesh,
    pub positions: &'a [Vector],
    /// `None` if the vertices only moved.
    pub remap: Option<&'a Remap>,
    /// Normals that the operation found.
    pub normals: Option<&'a [[f32; 3]]>,
    /// There if `remap` is.
    pub faces: Option<RemappedFaces<'a>>,
    /// The appended faces that are to be in a group, and its name.
    pub groups: Vec<(Range<usize>, &'a str)>,
    /// Where each of the result's vertices was.
    before: Cow<'a, [Vector]>,
    replaces_faces: bool,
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
        if remap.is_some_and(|remap| !remap.fits(mesh.positions.len(), mesh.triangles().len())) {
            return Err("the result's vertices and faces do not derive from this file's".into());
        }
        let remap = remap.filter(|remap| !is_unchanged(remap, mesh));
        let before = remap.map_or(Cow::Borrowed(&mesh.positions[..]), |remap| {
            let old = remap.source_vertices[..remap.old_vertices].iter().map(|&v| mesh.positions[v as usize]);
            old.chain(remap.blends.iter().map(|_| [f64::NAN; 3])).collect()
        });
        let faces = remap.map(|remap| RemappedFaces::new(&mesh.polygons, &mesh.positions, mesh.triangles(), remap));
        let groups = faces.as_ref().map(RemappedFaces::groups).unwrap_or_default();
        let mut change = Self { mesh, positions, remap, normals, before, faces, groups, replaces_faces: false };
        change.replaces_faces = change.remap.is_some()
            && (change.first_appended() != mesh.polygons.len()
                || (0..mesh.polygons.len())
                    .any(|face| !change.is_as_it_was(face) || change.origin(face).face != Some(face)));
        let is_lost = |v: usize| !is_finite(positions[v]) && (change.is_new(v) || change.movement().moved(v));
        match change.vertices().find(|&vertex| is_lost(vertex)) {
            Some(vertex) => Err(format!("the new position of vertex {vertex} is not finite")),
            None => Ok(change),
        }
    }

    pub fn of(mesh: &'a Mesh, outcome: &'a Edited) -> Result<Self, String> {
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
        self.remap.is_some_and(Remap::is_from_points) && !self.mesh.triangles().is_empty()
    }

    pub fn drops_vertices(&self) -> bool {
        self.old_vertices() < self.mesh.positions.len()
    }

    /// For each input vertex, its index in the result, or [`NONE`](scanmend_geometry::NONE).
    pub fn survivors(&self) -> Vec<u32> {
        let count = self.mesh.positions.len();
        self.remap.map_or_else(|| (0..count as u32).collect(), |remap| remap.survivors(count))
    }

    /// The result's faces: first those that stand where the input's did, in their order.
    #[inline]
    pub fn polygons(&self) -> &Polygons {
        self.faces.as_ref().map_or(&self.mesh.polygons, |faces| &faces.polygons)
    }

    /// Where the faces start that were added after them.
    pub fn first_appended(&self) -> usize {
        self.faces.as_ref().map_or(self.mesh.polygons.len(), |faces| faces.first_added)
    }

    #[inline]
    pub fn origin(&self, face: usize) -> Origin {
        let same = Origin { face: Some(face), is_whole: true, is_turned: false };
        self.faces.as_ref().map_or(same, |faces| faces.origin(face))
    }

    /// The first of the result's faces that stands where this one of the input did, or after it.
    pub fn first_from(&self, source: usize) -> usize {
        let Range { mut start, mut end } = 0..self.first_appended();
        while start < end {
            let middle = start.midpoint(end);
            (start, end) = if self.origin(middle).face < Some(source) { (middle + 1, end) } else { (start, middle) };
        }
        start
    }

    /// Whether a face is one of the input's, with the same vertex indices.
    #[inline]
    pub fn is_as_it_was(&self, face: usize) -> bool {
        let origin = self.origin(face);
        origin.is_kept() && origin.face.is_some_and(|old| self.mesh.polygons.face(old) == self.polygons().face(face))
    }

    /// Whether any of the input's faces was dropped, cut up, turned over or given other indices.
    pub fn replaces_faces(&self) -> bool {
        self.replaces_faces
    }

    /// Whether all old vertices and faces stand as they did.
    pub fn only_appends(&self) -> bool {
        !self.replaces_faces && !self.drops_vertices()
    }

    /// The last group that any appended faces are to be in.
    pub fn group(&self) -> Option<&'a str> {
        self.groups.last().map(|group| group.1)
    }

    pub fn grid(&self) -> Option<Cow<'a, Grid>> {
        match self.remap {
            Some(remap) => remap.grid_after(self.mesh.grid.as_ref()).map(Cow::Owned),
            None => self.mesh.grid.as_ref().map(Cow::Borrowed),
        }
    }
}

fn is_unchanged(remap: &Remap, mesh: &Mesh) -> bool {
    remap.old_vertices == mesh.positions.len()
        && remap.blends.is_empty()
        && remap.places.is_empty()
        && remap.triangles == mesh.triangles()
        && (remap.grid.is_none() || remap.grid == mesh.grid)
}
