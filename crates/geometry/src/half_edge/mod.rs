//! An oriented triangle manifold, with or without borders, whose edits keep it one.
//!
//! These are directed edges (Campagna, Kobbelt and Seidel 1998): a face's three half-edges stand
//! together, and a border has none on its open side. Only connectivity is held. Positions and other
//! values stay in the caller's arrays, and no edit but [`HalfEdgeMesh::retain`] renumbers anything.
//!
//! ```
//! use scanmend_geometry::half_edge::{HalfEdgeMesh, Vertex};
//!
//! let mut square = HalfEdgeMesh::new(4, vec![[0, 1, 2], [0, 2, 3]]).unwrap();
//! square.flip(square.find(Vertex(0), Vertex(2)).unwrap());
//! assert!(square.are_joined(Vertex(1), Vertex(3)));
//! ```

mod building;
mod edits;
mod indices;
mod seams;

pub use building::Renumbering;
pub use indices::{Face, HalfEdge, Vertex};
use rayon::prelude::*;

use crate::{NONE, Triangle};

#[derive(Debug, Clone, Default)]
pub struct HalfEdgeMesh {
    /// A removed face has [`NONE`] at its corners.
    triangles: Vec<Triangle>,
    /// For each half-edge, the one that runs the other way; [`NONE`] on a border.
    twins: Vec<u32>,
    /// For each vertex, a half-edge that leaves it, along the border if it is on one; [`NONE`] if it has no face.
    outgoing: Vec<u32>,
    /// For each half-edge; empty until a seam is set.
    seams: Vec<bool>,
    removed_faces: usize,
}

#[inline]
fn half_edge(index: u32) -> Option<HalfEdge> {
    (index != NONE).then_some(HalfEdge(index))
}

impl HalfEdgeMesh {
    /// The length of an array of values by vertex. It counts those without a face too.
    pub fn vertex_slots(&self) -> usize {
        self.outgoing.len()
    }

    /// The length of an array of values by face. It counts removed ones too.
    pub fn face_slots(&self) -> usize {
        self.triangles.len()
    }

    pub fn face_count(&self) -> usize {
        self.triangles.len() - self.removed_faces
    }

    #[inline]
    pub fn has_face(&self, face: Face) -> bool {
        self.triangles[face][0] != NONE
    }

    /// Whether a face uses it.
    #[inline]
    pub fn has_vertex(&self, vertex: Vertex) -> bool {
        self.outgoing[vertex] != NONE
    }

    /// Those that a face uses.
    pub fn vertices(&self) -> impl Iterator<Item = Vertex> + Clone {
        (0..self.outgoing.len() as u32).map(Vertex).filter(|&vertex| self.has_vertex(vertex))
    }

    pub fn faces(&self) -> impl Iterator<Item = Face> + Clone {
        (0..self.triangles.len() as u32).map(Face).filter(|&face| self.has_face(face))
    }

    pub fn half_edges(&self) -> impl Iterator<Item = HalfEdge> + Clone {
        self.faces().flat_map(Face::half_edges)
    }

    /// One half of each edge.
    pub fn edges(&self) -> impl Iterator<Item = HalfEdge> + Clone {
        self.half_edges().filter(|&edge| self.is_first_half(edge))
    }

    pub fn triangles(&self) -> impl Iterator<Item = Triangle> + Clone {
        self.faces().map(|face| self.triangles[face])
    }

    /// Every slot, so that what is collected can be indexed by vertex.
    pub fn par_vertex_slots(&self) -> impl IndexedParallelIterator<Item = Vertex> + use<> {
        (0..self.outgoing.len() as u32).into_par_iter().map(Vertex)
    }

    /// Every slot, so that what is collected can be indexed by face.
    pub fn par_face_slots(&self) -> impl IndexedParallelIterator<Item = Face> + use<> {
        (0..self.triangles.len() as u32).into_par_iter().map(Face)
    }

    pub fn par_half_edges(&self) -> impl ParallelIterator<Item = HalfEdge> {
        (0..self.twins.len() as u32).into_par_iter().map(HalfEdge).filter(|edge| self.has_face(edge.face()))
    }

    /// Whether it is the half that stands for its edge in [`Self::edges`].
    #[inline]
    pub fn is_first_half(&self, edge: HalfEdge) -> bool {
        edge.0 < self.twins[edge]
    }

    #[inline]
    pub fn triangle(&self, face: Face) -> Triangle {
        self.triangles[face]
    }

    /// The values at a face's three vertices.
    #[inline]
    pub fn corners<T: Copy>(&self, face: Face, values: &[T]) -> [T; 3] {
        crate::corners(values, &self.triangles[face])
    }

    #[inline]
    pub fn from(&self, edge: HalfEdge) -> Vertex {
        Vertex(self.triangles.as_flattened()[edge])
    }

    #[inline]
    pub fn to(&self, edge: HalfEdge) -> Vertex {
        self.from(edge.next())
    }

    #[inline]
    pub fn ends(&self, edge: HalfEdge) -> [Vertex; 2] {
        [self.from(edge), self.to(edge)]
    }

    /// Asks for its face to be brought into the cache.
    #[inline]
    pub fn prefetch(&self, edge: HalfEdge) {
        crate::prefetch(&raw const self.twins[edge]);
        crate::prefetch(&raw const self.triangles[edge.face()]);
    }

    /// The third vertex of its face.
    #[inline]
    pub fn opposite(&self, edge: HalfEdge) -> Vertex {
        self.from(edge.previous())
    }

    #[inline]
    pub fn twin(&self, edge: HalfEdge) -> Option<HalfEdge> {
        half_edge(self.twins[edge])
    }

    /// The faces that share an edge with this one.
    #[inline]
    pub fn adjacent(&self, face: Face) -> impl Iterator<Item = Face> + Clone {
        face.half_edges().into_iter().filter_map(|edge| Some(self.twin(edge)?.face()))
    }

    #[inline]
    pub fn is_border(&self, edge: HalfEdge) -> bool {
        self.twins[edge] == NONE
    }

    #[inline]
    pub fn is_on_border(&self, vertex: Vertex) -> bool {
        self.border_from(vertex).is_some()
    }

    /// The border half-edge that leaves a vertex.
    #[inline]
    pub fn border_from(&self, vertex: Vertex) -> Option<HalfEdge> {
        half_edge(self.outgoing[vertex]).filter(|&edge| self.is_border(edge))
    }

    pub fn is_closed(&self) -> bool {
        !self.vertices().any(|vertex| self.is_on_border(vertex))
    }

    /// The half-edges that leave a vertex, one in each of its faces: anticlockwise, and from the border if there is one.
    #[inline]
    pub fn outgoing(&self, vertex: Vertex) -> impl Iterator<Item = HalfEdge> + Clone {
        let first = self.outgoing[vertex];
        let mut coming = first;
        std::iter::from_fn(move || {
            let edge = half_edge(coming)?;
            coming = self.twins[edge.previous()];
            if coming == first {
                coming = NONE;
            }
            Some(edge)
        })
    }

    /// A vertex's one-ring, anticlockwise.
    #[inline]
    pub fn neighbours(&self, vertex: Vertex) -> impl Iterator<Item = Vertex> + Clone {
        let first = self.border_from(vertex).map(|edge| self.to(edge));
        first.into_iter().chain(self.outgoing(vertex).map(|edge| self.opposite(edge)))
    }

    /// On a border, only one of the two directions exists.
    #[inline]
    pub fn find(&self, from: Vertex, to: Vertex) -> Option<HalfEdge> {
        self.outgoing(from).find(|&edge| self.to(edge) == to)
    }

    #[inline]
    pub fn are_joined(&self, a: Vertex, b: Vertex) -> bool {
        self.neighbours(a).any(|other| other == b)
    }

    /// Makes two half-edges twins, or one a border.
    #[inline]
    fn join(&mut self, a: Option<HalfEdge>, b: Option<HalfEdge>, is_seam: bool) {
        for (own, other) in [(a, b), (b, a)] {
            let Some(own) = own else { continue };
            self.twins[own] = other.map_or(NONE, |other| other.0);
            if let Some(seam) = self.seams.get_mut(own.0 as usize) {
                *seam = is_seam;
            }
        }
    }

    /// The first half-edge of the fan that this one leaves its vertex in. In a closed fan it is the same one.
    fn first_of_fan(&self, start: HalfEdge) -> HalfEdge {
        let mut edge = start;
        while let Some(twin) = self.twin(edge) {
            edge = twin.next();
            if edge == start {
                break;
            }
        }
        edge
    }
}
