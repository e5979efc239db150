//! Cuts connected, roundish pieces out of a mesh.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use scanmend_geometry::{Components, sides};

use super::edges::edges_of;
use super::field::Field;
use super::{Shape, Vector};
use scanmend_geometry::Csr;

/// The cosine of 20 degrees, the shallowest dihedral that counts as a crease.
const CREASE_FLATNESS: f64 = 0.94;

/// A non-empty mesh without unused vertices, with what cropping needs cached.
pub struct Croppable {
    shape: Shape,
    vertex_faces: Csr,
    creases: Vec<u32>,
    mean_edge: f64,
}

impl Croppable {
    pub fn new(shape: Shape) -> Self {
        let vertex_faces = Csr::vertex_faces(shape.positions.len(), &shape.triangles);
        let edges = edges_of(&shape);
        let creases = edges.iter().filter(|e| e.flatness(&shape) < CREASE_FLATNESS).map(|e| e.ends[0]).collect();
        Self { mean_edge: shape.mean_edge(), shape, vertex_faces, creases }
    }

    /// One vertex of each crease edge.
    pub fn creases(&self) -> &[u32] {
        &self.creases
    }

    /// The share of edges that are creases, taking three edges to every two triangles.
    pub fn crease_share(&self) -> f64 {
        self.creases.len() as f64 / (1.5 * self.shape.triangles.len() as f64)
    }

    pub fn vertices(&self) -> usize {
        self.shape.positions.len()
    }

    pub fn mean_edge(&self) -> f64 {
        self.mean_edge
    }

    /// A piece of about `vertices` vertices at a random place.
    pub fn piece(&self, vertices: usize, rng: &mut ChaCha8Rng) -> Shape {
        self.piece_with_sources(vertices, rng).0
    }

    /// The same, with each vertex's index in the whole.
    pub fn piece_with_sources(&self, vertices: usize, rng: &mut ChaCha8Rng) -> (Shape, Vec<u32>) {
        let centre = rng.random_range(0..self.shape.positions.len() as u32);
        // Reaching the last vertex would stop the growth short of the last triangles.
        let whole = vertices >= self.shape.positions.len();
        self.grow(centre, if whole { usize::MAX } else { vertices }, |_| 0.0)
    }

    /// A piece with at most about `vertices` vertices, listed outward from its middle.
    pub fn around(&self, vertices: usize, at_crease: bool, rng: &mut ChaCha8Rng) -> Shape {
        let crease = self.creases.choose(rng).copied().filter(|_| at_crease);
        let centre = crease.unwrap_or_else(|| rng.random_range(0..self.shape.positions.len() as u32));
        self.grow(centre, if vertices >= self.shape.positions.len() { usize::MAX } else { vertices }, |_| 0.0).0
    }

    /// A piece around one of `centres` (or any vertex), at times with a scan's ragged border and holes.
    pub fn training_piece(&self, vertices: usize, centres: Option<&[u32]>, rng: &mut ChaCha8Rng) -> Shape {
        let count = self.shape.positions.len();
        let centre = centres.and_then(|c| c.choose(rng).copied()).unwrap_or_else(|| rng.random_range(0..count as u32));
        if count <= vertices.saturating_add(vertices / 2) {
            return self.shape.clone();
        }
        if rng.random_bool(0.7) {
            return self.grow(centre, vertices, |_| 0.0).0;
        }
        let field = Field::new(self.mean_edge * rng.random_range(1.5..6.0), rng);
        let depth = self.mean_edge * rng.random_range(0.5..2.0);
        let piece = self.grow(centre, vertices, |p| depth * field.at(p)).0;
        let holes: Vec<_> = (0..rng.random_range(0..5))
            .filter_map(|_| {
                Some((*piece.positions.choose(rng)?, (self.mean_edge * rng.random_range(0.1..2.0)).powi(2)))
            })
            .collect();
        let outside =
            |v: u32| holes.iter().all(|(at, reach)| (piece.positions[v as usize] - at).norm_squared() > *reach);
        let holed = largest_component(&piece.retain(|t| t.into_iter().all(outside)));
        if 2 * holed.triangles.len() > piece.triangles.len() { holed } else { piece }
    }

    /// Takes the triangles around the nearest reached vertex until there are enough vertices.
    fn grow(&self, centre: u32, vertices: usize, detour: impl Fn(Vector) -> f64) -> (Shape, Vec<u32>) {
        let positions = &self.shape.positions;
        let mut renamed = vec![u32::MAX; positions.len()];
        let mut taken = vec![false; self.shape.triangles.len()];
        let mut front = BinaryHeap::from([Reverse((0, centre))]);
        let (mut piece, mut sources) = (Shape::default(), Vec::new());
        while piece.positions.len() < vertices.max(1)
            && let Some(Reverse((_, vertex))) = front.pop()
        {
            for &face in &self.vertex_faces[vertex as usize] {
                if std::mem::replace(&mut taken[face as usize], true) {
                    continue;
                }
                piece.triangles.push(self.shape.triangles[face as usize].map(|v| {
                    if renamed[v as usize] == u32::MAX {
                        let p = positions[v as usize];
                        renamed[v as usize] = piece.positions.len() as u32;
                        piece.positions.push(p);
                        sources.push(v);
                        let distance = (p - positions[centre as usize]).norm() + detour(p);
                        // Non-negative floats sort like their bits.
                        front.push(Reverse(((distance.max(0.0) as f32).to_bits(), v)));
                    }
                    renamed[v as usize]
                }));
            }
        }
        (piece, sources)
    }
}

/// The connected part with the most vertices.
pub fn largest_component(shape: &Shape) -> Shape {
    let parts = Components::of_links(shape.positions.len(), shape.triangles.iter().copied().flat_map(sides));
    let mut sizes = vec![0; parts.count];
    parts.labels.iter().for_each(|&part| sizes[part as usize] += 1);
    let largest = (0..parts.count as u32).max_by_key(|&part| sizes[part as usize]);
    shape.retain(|t| Some(parts.labels[t[0] as usize]) == largest)
}

#[cfg(test)]
mod tests {
    use super::super::{polyhedra::sphere, test_rng};
    use super::*;

    #[test]
    fn pieces_are_connected_and_near_the_asked_size() {
        let mesh = Croppable::new(sphere(4));
        for seed in 0..30 {
            let piece = mesh.training_piece(600, None, &mut test_rng(seed));
            assert!((480..610).contains(&piece.positions.len()));
            assert_eq!(largest_component(&piece).positions.len(), piece.positions.len());
        }
    }

    #[test]
    fn a_piece_as_large_as_the_mesh_has_every_triangle() {
        let piece = Croppable::new(sphere(2)).piece(162, &mut test_rng(0));
        assert_eq!(piece.triangles.len(), 320);
    }

    #[test]
    fn a_small_mesh_is_kept_whole() {
        let piece = Croppable::new(sphere(2)).training_piece(120, None, &mut test_rng(0));
        assert!((piece.closed_volume() - sphere(2).closed_volume()).abs() < 1e-12);
    }
}
