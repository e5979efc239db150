//! Holds the result within a distance of the original.
//!
//! Each of the original's vertices and edge midpoints belongs to a face of the result that is near enough
//! (Klein, Liebich and Straßer 1996). A collapse must find them all a new one.

use std::sync::Arc;

use rayon::prelude::*;
use scanmend_geometry::decimation::Collapse;
use scanmend_geometry::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use scanmend_geometry::projection::{onto_triangle, walk};
use scanmend_geometry::{NONE, Point};

use super::original::Original;
use crate::meshing::mesh::Mesh;

#[derive(Clone)]
pub struct Tolerance<'a> {
    original: &'a Original,
    pub distance: f64,
    probes: Arc<Vec<Point>>,
    /// A linked list of probes for each face.
    first: Vec<u32>,
    next: Vec<u32>,
}

impl<'a> Tolerance<'a> {
    pub fn new(original: &'a Original, distance: f64) -> Self {
        let Original { mesh, points, .. } = original;
        let (mut probes, mut first, mut next) = (Vec::new(), vec![NONE; mesh.face_slots()], Vec::new());
        for edge in mesh.half_edges() {
            let [from, to] = mesh.ends(edge);
            let vertex = (original.face_at(from) == edge.face()).then(|| points[from]);
            let middle = mesh.is_first_half(edge).then(|| (points[from] + points[to]) / 2.0);
            for probe in vertex.into_iter().chain(middle) {
                next.push(std::mem::replace(&mut first[edge.face()], probes.len() as u32));
                probes.push(probe);
            }
        }
        Self { original, distance, probes: Arc::new(probes), first, next }
    }

    /// It must be the last veto, since it takes what it allows for done.
    pub fn veto(&mut self, mesh: &HalfEdgeMesh, points: &[Point], collapses: &mut Vec<Collapse>) {
        let judge = |collapse: &Collapse| Some((*collapse, self.changes(mesh, points, collapse)?));
        let allowed: Vec<(Collapse, Vec<(u32, Face)>)> = collapses.par_iter().filter_map(judge).collect();
        collapses.clear();
        for (collapse, owners) in allowed {
            collapse.faces(mesh).for_each(|face| self.first[face] = NONE);
            for (probe, face) in owners {
                self.next[probe as usize] = std::mem::replace(&mut self.first[face], probe);
            }
            collapses.push(collapse);
        }
    }

    /// `places` has each face's new index.
    pub fn renumbered(mut self, places: &[u32]) -> Self {
        self.first =
            self.first.iter().zip(places).filter(|(_, place)| **place != NONE).map(|(first, _)| *first).collect();
        self
    }

    /// For each vertex of a decimated mesh whose vertices have since moved, whether it or one of its faces is too far.
    pub fn exceeded(&self, mesh: &Mesh) -> Vec<bool> {
        let is_far = |face: Face| {
            let corners = mesh.face_points(face);
            !self.probes_of(face).all(|probe| self.is_near(probe, &corners))
        };
        let far: Vec<bool> = mesh.par_face_slots().map(is_far).collect();
        let is_exceeded = |vertex: Vertex| {
            mesh.outgoing(vertex).any(|edge| far[edge.face()])
                || !self.is_near_original(&mesh.points[vertex], Vertex(mesh.sites[vertex]))
        };
        mesh.par_vertex_slots().map(is_exceeded).collect()
    }

    /// Each probe round a collapse with its new face. `None` if the collapse goes too far.
    fn changes(&self, mesh: &HalfEdgeMesh, points: &[Point], collapse: &Collapse) -> Option<Vec<(u32, Face)>> {
        let stays = collapse.position == points[collapse.kept];
        if !(stays || self.is_near_original(&collapse.position, collapse.kept)) || !self.keeps_line(mesh, collapse) {
            return None;
        }
        let after = |face| Some((face, collapse.corners_after(mesh, points, face)?));
        let new: Vec<(Face, [Point; 3])> = collapse.faces(mesh).filter_map(after).collect();
        let (mut owners, mut last) = (Vec::with_capacity(64), 0);
        for face in collapse.faces(mesh) {
            let own = new.iter().position(|shape| shape.0 == face);
            for probe in self.probes_of(face) {
                let mut likeliest_first = own.into_iter().chain(last..new.len()).chain(0..last);
                let found = likeliest_first.find(|&index| self.is_near(probe, &new[index].1))?;
                last = if Some(found) == own { last } else { found };
                owners.push((probe, new[found].0));
            }
        }
        Some(owners)
    }

    /// Whether the border or seam that a collapse shortens stays near its vertices. Those of a notch
    /// would lie on the face that covers it.
    fn keeps_line(&self, mesh: &HalfEdgeMesh, collapse: &Collapse) -> bool {
        let (Original { mesh: whole, points, .. }, gone) = (self.original, collapse.gone);
        let Some(ahead) = whole.outgoing(gone).find(|&edge| whole.is_border_or_seam(edge)) else { return true };
        let sides = mesh.outgoing(gone).map(HalfEdge::previous).filter(|&edge| mesh.is_border_or_seam(edge));
        let end = whole.along_seam(ahead).map(|edge| whole.to(edge)).find(|&vertex| mesh.has_vertex(vertex));
        let start = sides.map(|edge| mesh.from(edge)).find(|&vertex| Some(vertex) != end);
        let (Some(start), Some(end)) = (start, end) else { return false };
        let segment = [points[start], points[end], points[end]];
        let is_near = |vertex: Vertex| onto_triangle(&points[vertex], &segment).0 <= self.distance * self.distance;
        let path = |first| whole.along_seam(first).map(|edge| whole.to(edge));
        let leads_here = |&first: &HalfEdge| path(first).find(|&vertex| mesh.has_vertex(vertex)) == Some(gone);
        let first = whole.outgoing(start).filter(|&edge| whole.is_border_or_seam(edge)).find(leads_here);
        first.is_some_and(|first| path(first).take_while(|&vertex| vertex != end).all(is_near))
    }

    fn is_near_original(&self, point: &Point, near: Vertex) -> bool {
        let Original { mesh, points, .. } = self.original;
        (point - points[near]).norm() <= self.distance
            || walk(mesh, points, point, self.original.face_at(near), self.distance).squared_distance
                <= self.distance * self.distance
    }

    #[inline]
    fn is_near(&self, probe: u32, corners: &[Point; 3]) -> bool {
        onto_triangle(&self.probes[probe as usize], corners).0 <= self.distance * self.distance
    }

    fn probes_of(&self, face: Face) -> impl Iterator<Item = u32> {
        let linked = |probe: u32| (probe != NONE).then_some(probe);
        std::iter::successors(linked(self.first[face]), move |&probe| linked(self.next[probe as usize]))
    }
}
