//! The input as a manifold with seams, and the way back to its own corners.

use rayon::prelude::*;
use scanmend_geometry::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use scanmend_geometry::remap::Place;
use scanmend_geometry::{Context, Csr, Error, Input, NONE, OrientedMesh, Point, area_normal, corners, kd_order};

/// Welded, wound one way, cut apart where it is no manifold, and in an order that keeps neighbours close in memory.
pub struct Original {
    pub mesh: HalfEdgeMesh,
    /// From `origin`, in `unit`s, which are about an edge long.
    pub points: Vec<Point>,
    pub origin: Point,
    pub unit: f64,
    pub area: f64,
    /// For each half-edge, the input's corner that it leaves.
    pub corners: Vec<u32>,
    /// The vertices outside the selection, and on edges of more than two faces.
    pub locked: Vec<bool>,
    /// So many vertices come first. The rest are copies, for the further fans of a pinched vertex.
    pub distinct: usize,
    /// For each vertex, the unit that its error counts in, if not all count alike.
    pub error_units: Option<Vec<f32>>,
}

impl Original {
    pub fn new(input: &Input, context: &Context) -> Result<Self, Error> {
        let oriented = OrientedMesh::new(input.positions, input.triangles);
        let area: f64 = oriented.areas.iter().sum();
        if !area.is_normal() {
            return Err(Error::Unsuitable("none of the faces has any area".into()));
        }
        context.report(0.5)?;
        let is_used = |&vertex: &u32| !oriented.vertex_faces[vertex as usize].is_empty();
        let used: Vec<u32> = (0..oriented.points.len() as u32).filter(is_used).collect();
        let (order, _) = kd_order(&used.iter().map(|&vertex| oriented.points[vertex as usize]).collect::<Vec<_>>());
        let order: Vec<usize> = order.into_iter().map(|index| used[index as usize] as usize).collect();
        let mut places = vec![NONE; oriented.points.len()];
        order.iter().zip(0..).for_each(|(&vertex, place)| places[vertex] = place);
        let earliest = |triangle| corners(&places, triangle).into_iter().fold(NONE, u32::min);
        let by_vertex = Csr::grouped(order.len(), oriented.triangles.iter().map(earliest));
        let faces =
            || (0..order.len()).into_par_iter().flat_map_iter(|vertex| &by_vertex[vertex]).map(|&face| face as usize);

        let triangles = faces().map(|face| corners(&places, &oriented.triangles[face])).collect();
        let (mesh, copied) = HalfEdgeMesh::cut(order.len(), triangles);
        let input_corners = |face: usize| {
            let (source, own) = (oriented.sources[face], oriented.triangles[face]);
            let given = corners(&oriented.representatives, &input.triangles[source as usize]);
            own.map(|vertex| 3 * source + given.iter().position(|&other| other == vertex).unwrap_or(0) as u32)
        };
        let input_corners = faces().map(input_corners).collect::<Vec<_>>().into_flattened();
        context.report(0.9)?;

        let mut locked = vec![false; oriented.points.len()];
        for (&weight, &vertex) in input.weights.unwrap_or_default().iter().zip(&oriented.representatives) {
            if weight == 0.0 && vertex != NONE {
                locked[vertex as usize] = true;
            }
        }
        let sides = oriented.triangles.iter().copied().flat_map(scanmend_geometry::sides);
        for (ends, _) in sides.zip(oriented.across.as_flattened()).filter(|side| *side.1 == OrientedMesh::NON_MANIFOLD)
        {
            ends.into_iter().for_each(|end| locked[end as usize] = true);
        }
        let origin = oriented.points[order[order.len() / 2]];
        let unit = (2.0 * area / mesh.face_count() as f64).sqrt();
        let mut original = Self {
            points: copied.par_iter().map(|&vertex| (oriented.points[order[vertex]] - origin) / unit).collect(),
            locked: copied.iter().map(|&vertex| locked[order[vertex]]).collect(),
            corners: input_corners,
            area: area / (unit * unit),
            distinct: order.len(),
            error_units: None,
            mesh,
            origin,
            unit,
        };
        if input.wedges.is_some() || oriented.representatives.iter().zip(0..).any(|(&first, vertex)| first != vertex) {
            original.mark_seams(input);
        }
        Ok(original)
    }

    fn mark_seams(&mut self, input: &Input) {
        let (mesh, vertices) = (&self.mesh, input.triangles.as_flattened());
        // At each end of an edge, the two corners that meet there.
        let meeting = |edge: HalfEdge| {
            let twin = mesh.twin(edge).filter(|&twin| edge < twin)?;
            Some([[edge, twin.next()], [twin, edge.next()]].map(|pair| pair.map(|half| self.corners[half] as usize)))
        };
        let position = |corner: usize| input.positions[vertices[corner] as usize];
        let differ = |[a, b]: [usize; 2]| input.wedge(a) != input.wedge(b);
        let is_parted = |&edge: &HalfEdge| meeting(edge).is_some_and(|ends| ends.into_iter().any(differ));
        let seams: Vec<HalfEdge> = mesh.par_half_edges().filter(is_parted).collect();
        // A triangle soup has no seams, nor has a mesh that only rounding has parted.
        let is_soup = input.wedges.is_none() && 4 * seams.len() > 3 * mesh.edges().count();
        let is_exact = |[a, b]: [usize; 2]| differ([a, b]) && position(a) == position(b);
        if !is_soup && seams.iter().filter_map(|&edge| meeting(edge)).flatten().any(is_exact) {
            seams.into_iter().for_each(|edge| self.mesh.set_seam(edge));
        }
    }

    pub fn is_mostly_seams(&self) -> bool {
        2 * self.mesh.edges().filter(|&edge| self.mesh.is_seam(edge)).count() > self.mesh.edges().count()
    }

    pub fn face_points(&self, face: Face) -> [Point; 3] {
        self.mesh.corners(face, &self.points)
    }

    pub fn face_area(&self, face: Face) -> f64 {
        area_normal(self.face_points(face)).norm() / 2.0
    }

    /// One of the faces at a vertex.
    pub fn face_at(&self, vertex: Vertex) -> Face {
        self.mesh.outgoing(vertex).next().expect("every vertex is used").face()
    }

    /// Barycentric coordinates in a face, as a place on the input.
    pub fn place(&self, face: Face, weights: [f64; 3]) -> Place {
        let mut place = Place { triangle: self.source(face), weights: [0.0; 3] };
        for (edge, weight) in face.half_edges().into_iter().zip(weights) {
            place.weights[self.corners[edge] as usize % 3] = weight.max(0.0) as f32;
        }
        place
    }

    /// The input's triangle that a face is.
    pub fn source(&self, face: Face) -> u32 {
        self.corners[face.half_edges()[0]] / 3
    }
}
