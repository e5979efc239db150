//! A hole's cap as a half-edge mesh, while it is remeshed and faired.

use scanmend_geometry::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use scanmend_geometry::intersections::facing;
use scanmend_geometry::remeshing::{Remeshing, SizedMesh};
use scanmend_geometry::{NONE, Point, Triangle, fairing};

use super::boundary::Boundary;

/// A cap is even up to a boundary of so many edges, where it has some 4,000 vertices. In a larger one
/// edges grow with the distance from the boundary, so that their count grows no faster than the boundary's.
const EVEN_BOUNDARY: f64 = 200.0;
const GROWTH_PER_EDGE: f64 = 1.0 / 8000.0;
const MOST_GROWTH: f64 = 0.3;
/// Ends the work on a cap that has ballooned.
const MOST_VERTICES_PER_EDGE: usize = 100;
/// A face without area could hide a fold, so but in a crack it counts as a bend with this cosine.
const NO_AREA: f64 = -0.95;

/// In the boundary's numbering and units.
#[derive(Clone)]
pub struct CapMesh<'a> {
    pub boundary: &'a Boundary,
    pub sized: SizedMesh,
    /// Where the boundary passes twice through a vertex, the mesh has a copy of it.
    originals: Vec<Vertex>,
    /// So many of the `originals`, the last, are those of copies.
    copies: usize,
    /// See [`Remeshing::growth`].
    pub growth: f64,
}

impl<'a> CapMesh<'a> {
    /// `new_points` are numbered after the boundary's. `None` unless the triangles are a manifold with just that boundary.
    pub fn new(boundary: &'a Boundary, triangles: Vec<Triangle>, new_points: &[Point]) -> Option<Self> {
        if triangles.iter().any(|[a, b, c]| a == b || b == c || c == a) {
            return None;
        }
        let given = [&boundary.points, new_points].concat();
        let (mesh, originals) = HalfEdgeMesh::cut(given.len(), triangles);
        let points = originals.iter().map(|&original| given[original]).collect();
        let targets =
            originals.iter().map(|original| *boundary.spacing.get(original.0 as usize).unwrap_or(&1.0)).collect();
        let growth = ((boundary.count as f64 - EVEN_BOUNDARY) * GROWTH_PER_EDGE).clamp(0.0, MOST_GROWTH);
        let copies = originals.len() - given.len();
        let cap = Self { boundary, sized: SizedMesh { mesh, points, targets }, originals, copies, growth };
        let borders = || cap.sized.mesh.half_edges().filter(|&edge| cap.sized.mesh.is_border(edge));
        (borders().count() == boundary.beside.len() && borders().all(|edge| cap.beside(edge).is_some())).then_some(cap)
    }

    fn original(&self, vertex: Vertex) -> u32 {
        self.originals.get(vertex.0 as usize).unwrap_or(&vertex).0
    }

    fn beside(&self, edge: HalfEdge) -> Option<&Point> {
        self.boundary.beside.get(&self.sized.mesh.ends(edge).map(|end| self.original(end)))
    }

    pub fn is_barred(&self, a: Vertex, b: Vertex) -> bool {
        self.boundary.bars(self.original(a), self.original(b))
    }

    /// The other vertices that are one with this in the end.
    fn namesakes(&self, vertex: Vertex) -> impl Iterator<Item = Vertex> {
        let (original, first_copy) = (Vertex(self.original(vertex)), self.originals.len() - self.copies);
        let copies = (first_copy as u32..self.originals.len() as u32).map(Vertex);
        let all = copies.filter(move |&copy| self.originals[copy] == original).chain([original]);
        all.filter(move |&other| other != vertex)
    }

    /// Whether an edge between these would lie on another once the copies are joined to their originals.
    pub fn is_doubled(&self, a: Vertex, b: Vertex) -> bool {
        let meets = |own: Vertex, far: Vertex| {
            self.namesakes(own)
                .any(|other| self.sized.mesh.neighbours(other).any(|end| self.original(end) == self.original(far)))
        };
        self.copies > 0 && (meets(a, b) || meets(b, a))
    }

    /// Splits the edges that are [doubled](Self::is_doubled). No mesh could hold them.
    pub fn split_doubled_edges(&mut self) {
        for copy in (self.originals.len() - self.copies..self.originals.len()).map(|copy| Vertex(copy as u32)) {
            for end in self.sized.mesh.neighbours(copy).collect::<Vec<_>>() {
                let inner = self.sized.mesh.find(copy, end).filter(|&edge| !self.sized.mesh.is_border(edge));
                inner.filter(|_| self.is_doubled(copy, end)).map(|edge| self.sized.split(edge));
            }
        }
    }

    pub fn has_ballooned(&self) -> bool {
        self.sized.points.len() > self.most_vertices()
    }

    fn most_vertices(&self) -> usize {
        self.boundary.points.len() + MOST_VERTICES_PER_EDGE * self.boundary.count
    }

    pub fn has_barred_edge(&self) -> bool {
        self.sized.inner_edges().map(|edge| self.sized.mesh.ends(edge)).any(|[a, b]| self.is_barred(a, b))
    }

    pub fn corners(&self, face: Face) -> [Point; 3] {
        self.sized.mesh.corners(face, &self.sized.points)
    }

    /// The cosine of the bend at each side of a face.
    pub fn bends(&self, face: Face) -> [f64; 3] {
        let own = facing(self.corners(face));
        if own == Point::zeros() && !self.boundary.is_crack() {
            return [NO_AREA; 3];
        }
        face.half_edges().map(|edge| match self.sized.mesh.twin(edge) {
            Some(twin) => own.dot(&facing(self.corners(twin.face()))),
            None => self.beside(edge).map_or(1.0, |other| own.dot(other)),
        })
    }

    /// The cosine of the sharpest bend at any edge, the boundary's included.
    pub fn sharpest_bend(&self) -> f64 {
        self.sized.mesh.faces().flat_map(|face| self.bends(face)).fold(1.0, f64::min)
    }

    fn with_remeshing<T>(&mut self, work: impl FnOnce(Remeshing, &mut SizedMesh) -> T) -> T {
        let most_vertices = self.most_vertices();
        let Self { boundary, sized, originals, growth, .. } = self;
        let original = |vertex: Vertex| originals.get(vertex.0 as usize).unwrap_or(&vertex).0;
        let is_barred = &|a, b| boundary.bars(original(a), original(b));
        work(Remeshing { growth: *growth, most_vertices, is_barred }, sized)
    }

    /// Whether the triangles are too coarse as they are, or join vertices that they must not.
    pub fn needs_remeshing(&mut self) -> bool {
        self.with_remeshing(|remeshing, sized| remeshing.is_needed(sized))
    }

    pub fn remesh(&mut self) {
        self.with_remeshing(|remeshing, sized| remeshing.run(sized));
        self.split_doubled_edges();
    }

    fn welded_triangles(&self) -> impl Iterator<Item = Triangle> {
        self.sized.mesh.triangles().map(|triangle| triangle.map(|vertex| self.original(Vertex(vertex))))
    }

    fn free(&self) -> Vec<u32> {
        self.sized.free_vertices().map(|vertex| vertex.0).collect()
    }

    /// Makes it a [thin plate](fairing::thin_plate) that is clamped to the faces round it.
    pub fn fair(&mut self, stiffness: f64) -> Option<()> {
        let triangles: Vec<Triangle> = self.welded_triangles().chain(self.boundary.one_ring.iter().copied()).collect();
        // A vertex that stays on an open border has no curvature to speak of.
        let (free, is_hinged) = (self.free(), |vertex: usize| self.boundary.is_shared.get(vertex) == Some(&true));
        fairing::thin_plate(&mut self.sized.points, &triangles, &free, stiffness, is_hinged)
    }

    pub fn displace(&mut self, pushes: &[Point]) -> Option<()> {
        let (triangles, free) = (self.welded_triangles().collect::<Vec<_>>(), self.free());
        fairing::displace(&mut self.sized.points, &triangles, &free, pushes)
    }

    /// The boundary's points and then the new ones, and the triangles. `None` if joining the copies to their
    /// originals would give an edge four faces.
    pub fn to_arrays(&self) -> Option<(Vec<Point>, Vec<Triangle>)> {
        let (mut points, old) = (self.boundary.points.clone(), self.boundary.points.len() as u32);
        let mut places: Vec<u32> = (0..old).collect();
        places.resize(self.sized.points.len(), NONE);
        for vertex in self.sized.mesh.vertices().filter(|&vertex| self.original(vertex) >= old) {
            places[vertex] = points.len() as u32;
            points.push(self.sized.points[vertex]);
        }
        let triangles: Vec<Triangle> = self.welded_triangles().map(|face| face.map(|v| places[v as usize])).collect();
        if self.boundary.beside.len() > self.boundary.count {
            Self::new(self.boundary, triangles.clone(), &points[old as usize..])?;
        }
        Some((points, triangles))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use scanmend_geometry::{OrientedMesh, terrain};

    use super::*;
    use crate::fill::least_area::triangulate_in_space;
    use crate::fill::openings::find_openings;

    #[test]
    fn a_cap_that_reaches_both_sides_of_a_hanging_scrap_can_be_joined_to_the_mesh() {
        let (positions, mut triangles) = terrain(12, |_, _| 0.0);
        let is_cut = |&vertex: &u32| (3..9).contains(&(vertex % 12)) && (3..9).contains(&(vertex / 12));
        triangles.retain(|triangle| !triangle.iter().any(is_cut));
        triangles.push([29, 42, 41]);
        let mut mesh = OrientedMesh::new(&positions, &triangles);
        let hole = find_openings(&mut mesh).0.into_iter().find(|opening| !opening.is_outer).unwrap();
        let boundary = Boundary::new(&mesh, &hole);
        let mut cap = CapMesh::new(&boundary, triangulate_in_space(&boundary), &[]).unwrap();
        cap.remesh();
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
        let is_doubled = (0..5000).any(|_| {
            let edges: Vec<HalfEdge> = cap.sized.inner_edges().collect();
            let (mesh, edge) = (&cap.sized.mesh, edges[rng.random_range(0..edges.len())]);
            if mesh.can_flip(edge) && !cap.is_barred(mesh.opposite(edge), mesh.opposite(mesh.twin(edge).unwrap())) {
                cap.sized.mesh.flip(edge);
            }
            cap.to_arrays().is_none()
        });
        assert!(is_doubled);
        cap.split_doubled_edges();
        assert!(cap.to_arrays().is_some());
    }
}
