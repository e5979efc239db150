//! Makes a half-edge mesh of triangles, and of some of another's faces.

use rayon::prelude::*;

use super::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use crate::{Csr, NONE, Triangle};

/// Half-edges in one parallel task, so that a small mesh is built on the caller's thread.
const LEAST_TASK: usize = 8192;

/// How a mesh's new numbering stands to its old one.
#[derive(Debug, Clone)]
pub struct Renumbering {
    /// For each old face, its new index, or [`NONE`].
    pub faces: Vec<u32>,
    /// For each new vertex, the old one.
    pub originals: Vec<Vertex>,
}

impl HalfEdgeMesh {
    /// `None` unless the triangles form an oriented manifold. Vertices need not be used.
    pub fn new(vertices: usize, triangles: Vec<Triangle>) -> Option<Self> {
        if triangles.iter().any(|[a, b, c]| a == b || b == c || c == a) {
            return None;
        }
        let (mesh, originals) = Self::cut(vertices, triangles);
        let is_doubled = |edge: HalfEdge| mesh.find(mesh.to(edge), mesh.from(edge)).is_some();
        let is_sound = originals.len() == vertices
            && !mesh.vertices().filter_map(|vertex| mesh.border_from(vertex)).any(is_doubled);
        is_sound.then_some(mesh)
    }

    /// Takes any triangles that have three different corners, and keeps their order. An edge becomes a
    /// border unless it has one face each way. A vertex stays with its first fan of faces, and a copy is
    /// appended for each further fan. Also returns, for each vertex, the given one that it is or copies.
    pub fn cut(vertices: usize, triangles: Vec<Triangle>) -> (Self, Vec<Vertex>) {
        let twins = twins(vertices, &triangles);
        Self::with_twins(vertices, triangles, twins)
    }

    /// The same, where the caller knows each half-edge's twin, or [`NONE`].
    pub fn with_twins(vertices: usize, triangles: Vec<Triangle>, twins: Vec<u32>) -> (Self, Vec<Vertex>) {
        let mut mesh = Self { triangles, twins, outgoing: vec![NONE; vertices], ..Self::default() };
        let originals = mesh.separate_fans();
        (mesh, originals)
    }

    /// Drops the other faces, and vertices without a face. Each fan that is left gets a vertex of its own.
    /// Faces and vertices keep their order, and copies come last.
    pub fn retain(&mut self, keep: impl Fn(Face) -> bool) -> Renumbering {
        let kept: Vec<Face> = self.faces().filter(|&face| keep(face)).collect();
        let (mut faces, mut places) = (vec![NONE; self.face_slots()], vec![NONE; self.vertex_slots()]);
        for (&face, place) in kept.iter().zip(0..) {
            faces[face] = place;
            self.triangles[face].iter().for_each(|&vertex| places[vertex as usize] = 0);
        }
        let used: Vec<Vertex> = self.vertices().filter(|&vertex| places[vertex] != NONE).collect();
        used.iter().zip(0..).for_each(|(&vertex, place)| places[vertex] = place);
        let twin = |edge: HalfEdge| match self.twin(edge) {
            Some(twin) if faces[twin.face()] != NONE => 3 * faces[twin.face()] + twin.corner() as u32,
            _ => NONE,
        };
        let edges = || kept.iter().flat_map(|face| face.half_edges());
        *self = Self {
            triangles: kept.iter().map(|&face| self.corners(face, &places)).collect(),
            twins: edges().map(twin).collect(),
            outgoing: vec![NONE; used.len()],
            seams: if self.seams.is_empty() { Vec::new() } else { edges().map(|edge| self.seams[edge]).collect() },
            removed_faces: 0,
        };
        Renumbering { faces, originals: self.separate_fans().into_iter().map(|vertex| used[vertex]).collect() }
    }

    /// Sets `outgoing`, which must hold no half-edge yet.
    fn separate_fans(&mut self) -> Vec<Vertex> {
        let mut originals: Vec<Vertex> = (0..self.outgoing.len() as u32).map(Vertex).collect();
        let mut seen = vec![false; self.twins.len()];
        for start in (0..self.twins.len() as u32).map(HalfEdge) {
            if seen[start] {
                continue;
            }
            let mut vertex = self.from(start);
            if self.has_vertex(vertex) {
                originals.push(vertex);
                vertex = Vertex(self.outgoing.len() as u32);
                self.outgoing.push(NONE);
            }
            let mut claim = |mesh: &mut Self, first: HalfEdge| {
                let mut coming = Some(first);
                while let Some(edge) = coming.filter(|&edge| !seen[edge]) {
                    (seen[edge], mesh.triangles.as_flattened_mut()[edge]) = (true, vertex.0);
                    coming = mesh.twin(edge.previous());
                }
                mesh.outgoing[vertex] = first.0;
                coming.is_some()
            };
            if !claim(self, start) {
                let first = self.first_of_fan(start);
                claim(self, first);
            }
        }
        originals
    }
}

/// For each half-edge, the one that runs the other way, if each is the only one of its direction.
fn twins(vertices: usize, triangles: &[Triangle]) -> Vec<u32> {
    /// A longer list is searched by halving.
    const SHORT: usize = 16;
    let from = triangles.as_flattened();
    let to = |edge: u32| from[HalfEdge(edge).next()];
    let mut leaving = Csr::grouped(vertices, from.iter().copied());
    for vertex in 0..vertices {
        if leaving[vertex].len() > SHORT {
            leaving[vertex].sort_unstable_by_key(|&edge| to(edge));
        }
    }
    let only = |start: u32, end: u32| {
        let mut list = &leaving[start as usize];
        if list.len() > SHORT {
            list = &list[list.partition_point(|&edge| to(edge) < end)..];
            list = &list[..list.len().min(2)];
        }
        let add = |(count, found), &edge| if to(edge) == end { (count + 1, edge) } else { (count, found) };
        let (count, found) = list.iter().fold((0, NONE), add);
        if count == 1 { found } else { NONE }
    };
    let edges = || (0..from.len() as u32).into_par_iter().with_min_len(LEAST_TASK);
    let found: Vec<u32> = edges().map(|edge| only(to(edge), from[edge as usize])).collect();
    let mutual = |edge: u32| Some(found[edge as usize]).filter(|&twin| found.get(twin as usize) == Some(&edge));
    edges().map(|edge| mutual(edge).unwrap_or(NONE)).collect()
}
