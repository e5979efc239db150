//! The welded mesh while it is repaired, and the way back to the input's own vertices and faces.

use std::collections::BTreeMap;

use scanmend_geometry::intersections::crossing_pairs;
use scanmend_geometry::remap::RemapBuilder;
use scanmend_geometry::{Context, Error, Input, NONE, OrientedMesh, Point, Triangle, corners, sides};

use super::Edit;

pub struct Draft {
    /// A removed face keeps its place, with three equal corners and no neighbours.
    pub mesh: OrientedMesh,
    /// Vertices with a weight of 0, which keep their places and their faces.
    pub is_pinned: Vec<bool>,
    /// For each vertex that splitting added to `mesh.points`, the one that it was split from.
    pub split_from: Vec<u32>,
}

impl Draft {
    pub fn new(input: &Input) -> Self {
        Self::of(OrientedMesh::new(input.positions, input.triangles), input)
    }

    pub fn of(mesh: OrientedMesh, input: &Input) -> Self {
        let mut is_pinned = vec![false; mesh.points.len()];
        for (&welded, _) in
            mesh.representatives.iter().zip(input.weights.unwrap_or_default()).filter(|(_, weight)| **weight == 0.0)
        {
            is_pinned.get_mut(welded as usize).into_iter().for_each(|is_pinned| *is_pinned = true);
        }
        Self { mesh, is_pinned, split_from: Vec::new() }
    }

    pub fn triangle(&self, face: u32) -> Triangle {
        self.mesh.triangles[face as usize]
    }

    pub fn corners(&self, face: u32) -> [Point; 3] {
        corners(&self.mesh.points, &self.triangle(face))
    }

    pub fn exists(&self, face: u32) -> bool {
        self.triangle(face)[0] != self.triangle(face)[1]
    }

    pub fn faces(&self) -> impl Iterator<Item = u32> {
        (0..self.mesh.triangles.len() as u32).filter(|&face| self.exists(face))
    }

    /// It holds until vertices are split.
    pub fn faces_at(&self, vertex: u32) -> impl Iterator<Item = u32> + Clone {
        self.mesh.vertex_faces[vertex as usize].iter().copied().filter(|&face| self.exists(face))
    }

    pub fn area(&self) -> f64 {
        self.faces().map(|face| self.mesh.normal(face).norm() / 2.0).sum()
    }

    pub fn open_sides(&self, face: u32) -> usize {
        self.mesh.across[face as usize].iter().filter(|&&other| other == NONE).count()
    }

    pub fn is_held(&self, face: u32) -> bool {
        self.triangle(face).iter().any(|&vertex| self.is_pinned[vertex as usize])
    }

    pub fn edge_lengths(&self, face: u32) -> Point {
        let [a, b, c] = self.corners(face);
        Point::new((b - a).norm(), (c - b).norm(), (a - c).norm())
    }

    /// Which of the face's sides joins the `ends`, in either direction.
    pub fn side(&self, face: u32, [a, b]: [u32; 2]) -> Option<usize> {
        sides(self.triangle(face)).iter().position(|&side| side == [a, b] || side == [b, a])
    }

    /// Makes `other` the neighbour of `face` across the edge between the `ends`.
    pub fn link(&mut self, face: u32, ends: [u32; 2], other: u32) {
        if let Some(side) = self.side(face, ends) {
            self.mesh.across[face as usize][side] = other;
        }
    }

    /// Removes those of the `faces` that it may, and counts them.
    pub fn remove(&mut self, faces: impl IntoIterator<Item = u32>) -> usize {
        let mut count = 0;
        for face in faces {
            if !self.exists(face) || self.is_held(face) {
                continue;
            }
            let neighbours = std::mem::replace(&mut self.mesh.across[face as usize], [NONE; 3]);
            for (ends, other) in sides(self.triangle(face)).into_iter().zip(neighbours) {
                if other < OrientedMesh::NON_MANIFOLD {
                    self.link(other, ends, NONE);
                }
            }
            self.mesh.triangles[face as usize] = [self.triangle(face)[0]; 3];
            count += 1;
        }
        count
    }

    /// Brings the mesh's components up to date. The faces are wound alike by now, so none turns.
    pub fn find_parts(&mut self) {
        self.mesh.orient();
    }

    /// Of the faces that exist.
    pub fn crossing_pairs(&self, context: &Context) -> Result<Option<Vec<[u32; 2]>>, Error> {
        let (faces, triangles): (Vec<u32>, Vec<Triangle>) =
            self.faces().map(|face| (face, self.triangle(face))).unzip();
        let pairs = crossing_pairs(&self.mesh.points, &triangles, context)?;
        Ok(pairs.map(|pairs| pairs.into_iter().map(|pair| pair.map(|place| faces[place as usize])).collect()))
    }

    /// The result, or `None` if it is the input; and how many faces it turned over.
    pub fn finish(&self, input: &Input) -> (Option<Edit>, usize) {
        let (mesh, given) = (&self.mesh, input.positions.len());
        let unsplit = |vertex: u32| (vertex as usize).checked_sub(given).map_or(vertex, |new| self.split_from[new]);
        let is_pinned = |vertex: u32| input.weights.is_some_and(|weights| weights[vertex as usize] == 0.0);
        let (mut builder, mut copies) = (RemapBuilder::new(input), BTreeMap::new());
        let (mut is_changed, mut turned, mut sources) = (false, 0, mesh.sources.iter().zip(0..).peekable());
        for (own, source) in input.triangles.iter().zip(0..) {
            let face = sources.next_if(|(next, _)| **next == source).map(|(_, face)| face);
            let Some(face) = face.filter(|&face| self.exists(face)) else {
                if own.iter().any(|&vertex| is_pinned(vertex)) {
                    builder.keep(source)
                } else {
                    is_changed = true
                }
                continue;
            };
            let mut welded = self.triangle(face);
            let is_turned = welded.map(unsplit) != corners(&mesh.representatives, own);
            if is_turned {
                welded.swap(1, 2);
            }
            let vertices = [0, 1, 2].map(|corner| {
                let (vertex, position) = (own[corner], mesh.points[welded[corner] as usize].into());
                if welded[corner] as usize >= given {
                    let copy = || builder.copy_vertex(vertex, position);
                    return *copies.entry([vertex, welded[corner]]).or_insert_with(copy);
                }
                if position != input.positions[vertex as usize] && !is_pinned(vertex) {
                    builder.move_vertex(vertex, position);
                    is_changed = true;
                }
                vertex
            });
            let is_turned = is_turned && !self.is_held(face);
            builder.relink(source, vertices, is_turned);
            turned += usize::from(is_turned);
        }
        ((is_changed || turned > 0 || !copies.is_empty()).then(|| builder.finish()), turned)
    }
}
