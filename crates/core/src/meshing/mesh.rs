//! A half-edge mesh with what meshing and fitting know of each vertex.

use std::ops::Deref;

use scanmend_geometry::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use scanmend_geometry::{Components, Point};

/// A component with fewer faces is noise, unless none is larger.
const FEWEST_FACES: f64 = 16.0;

/// It has no removed faces and no unused vertices, except during a decimation.
#[derive(Clone)]
pub struct Mesh {
    pub connectivity: HalfEdgeMesh,
    pub points: Vec<Point>,
    /// That of the data points round each vertex.
    pub spacings: Vec<f32>,
    /// The site, or the vertex of a finer mesh, that each vertex began at or beside.
    pub sites: Vec<u32>,
}

impl Deref for Mesh {
    type Target = HalfEdgeMesh;
    #[inline]
    fn deref(&self) -> &HalfEdgeMesh {
        &self.connectivity
    }
}

impl Mesh {
    #[inline]
    pub fn face_points(&self, face: Face) -> [Point; 3] {
        self.corners(face, &self.points)
    }

    #[inline]
    pub fn along(&self, edge: HalfEdge) -> Point {
        self.points[self.to(edge)] - self.points[self.from(edge)]
    }

    /// Gives each vertex the values of its original.
    pub fn follow(&mut self, originals: &[Vertex]) {
        self.points = originals.iter().map(|&vertex| self.points[vertex]).collect();
        self.spacings = originals.iter().map(|&vertex| self.spacings[vertex]).collect();
        self.sites = originals.iter().map(|&vertex| self.sites[vertex]).collect();
    }

    /// As [`HalfEdgeMesh::retain`]. Returns each face's new index, or [`NONE`](scanmend_geometry::NONE).
    pub fn retain(&mut self, keep: impl Fn(Face) -> bool) -> Vec<u32> {
        let renumbering = self.connectivity.retain(keep);
        self.follow(&renumbering.originals);
        renumbering.faces
    }

    /// For each face, the sum of a face's `value` over its connected component.
    pub fn component_totals(&self, value: impl Fn(Face) -> f64) -> Vec<f64> {
        let links = self.edges().filter_map(|edge| Some([edge.face().0, self.twin(edge)?.face().0]));
        let Components { labels, count } = Components::of_links(self.face_slots(), links);
        let mut totals = vec![0.0; count];
        self.faces().for_each(|face| totals[labels[face] as usize] += value(face));
        labels.into_iter().map(|label| totals[label as usize]).collect()
    }

    /// For each face, whether its component has a border.
    pub fn in_open_component(&self) -> Vec<bool> {
        let borders = self.component_totals(|face| f64::from(self.adjacent(face).count() < 3));
        borders.into_iter().map(|count| count > 0.0).collect()
    }

    /// Returns what [`Self::retain`] does.
    pub fn drop_small_components(&mut self) -> Vec<u32> {
        let sizes = self.component_totals(|_| 1.0);
        let fewest = sizes.iter().copied().fold(0.0, f64::max).min(FEWEST_FACES);
        self.retain(|face| sizes[face] >= fewest)
    }
}
