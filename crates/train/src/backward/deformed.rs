//! Gradients through a deformed surface: from normals and umbrellas back to the moves that they follow from.

use nalgebra::Matrix3;
use scanmend_geometry::{Deformed, Offset, Surface, VertexState, normal_softness, scatter};

/// The loss's gradient with respect to each part of a [`Deformed`].
pub struct DeformedGradient {
    /// Positions count here too, as they differ from moves by a constant.
    pub moved: Vec<Offset>,
    pub normals: Vec<Offset>,
    pub umbrellas: Vec<Offset>,
    pub area_normals: Vec<Offset>,
}

/// Takes a gradient with respect to `vector / sqrt(|vector|² + softness)` back to `vector`.
#[inline(always)]
pub fn through_normalising(vector: Offset, softness: f32, gradient: Offset) -> Offset {
    let per_length = (vector.norm_squared() + softness).sqrt().recip();
    let unit = vector * per_length;
    (gradient - unit * unit.dot(&gradient)) * per_length
}

impl DeformedGradient {
    pub fn new(surface: &Surface) -> Self {
        let zeros = vec![Offset::zeros(); surface.points.len()];
        Self {
            moved: zeros.clone(),
            normals: zeros.clone(),
            umbrellas: zeros,
            area_normals: vec![Offset::zeros(); surface.triangles.len()],
        }
    }

    /// Of a loss that depends on the moves alone.
    pub fn of_moves(surface: &Surface, moved: Vec<Offset>) -> Self {
        Self { moved, ..Self::new(surface) }
    }

    /// The whole gradient with respect to the moves.
    pub fn into_moves(mut self, surface: &Surface, deformed: &Deformed) -> Vec<Offset> {
        for vertex in 0..surface.points.len() {
            let (fan, ring) = (&surface.vertex_faces[vertex], &surface.rings[vertex]);
            let sum = fan.iter().map(|&face| deformed.area_normals[face as usize]).sum();
            let by_sum = through_normalising(sum, normal_softness(surface.spacing[vertex]), self.normals[vertex]);
            fan.iter().for_each(|&face| self.area_normals[face as usize] += by_sum);
            if surface.is_cloud() {
                self.through_plane(vertex, ring, surface.spacing[vertex], deformed);
            }
            let by_neighbour = self.umbrellas[vertex] / ring.len().max(1) as f32;
            ring.iter().for_each(|&other| self.moved[other as usize] += by_neighbour);
            self.moved[vertex] -= by_neighbour * ring.len() as f32;
        }
        for (triangle, by_normal) in surface.triangles.iter().zip(&self.area_normals) {
            let [a, b, c] = triangle.map(|vertex| deformed.nodes[vertex as usize].position);
            for (&vertex, opposite) in triangle.iter().zip([b - c, c - a, a - b]) {
                self.moved[vertex as usize] += opposite.cast::<f32>().cross(by_normal);
            }
        }
        self.moved.iter_mut().zip(&surface.pinned).filter(|(_, pinned)| **pinned).for_each(|(by, _)| by.fill(0.0));
        self.moved
    }

    /// A cloud's normal tilts as a least-squares plane does when its ring's heights change.
    fn through_plane(&mut self, vertex: usize, ring: &[u32], spacing: f32, deformed: &Deformed) {
        let VertexState { position, normal, .. } = deformed.nodes[vertex];
        let offset = |&other: &u32| (deformed.nodes[other as usize].position - position).cast();
        let (spread, mean) = scatter(ring.iter().map(offset));
        // A ring that has shrunk to a line or a point would have a boundless gradient.
        let floor = 0.04 * spread.trace() + spacing * spacing;
        let stiff = spread + normal * normal.transpose() * spread.trace() + Matrix3::identity() * floor;
        let by_tilt = self.normals[vertex] - normal * normal.dot(&self.normals[vertex]);
        let by_slope = stiff.try_inverse().unwrap_or_default() * by_tilt;
        for other in ring.iter().chain(&[vertex as u32]) {
            self.moved[*other as usize] -= normal * by_slope.dot(&(offset(other) - mean));
        }
    }
}
