//! Any triangle mesh, welded and consistently wound, with the way back to its own vertices and faces.

use rayon::prelude::*;

use crate::seams::snapped;
use crate::winding::{self, face_adjacency, turn_over};
use crate::{Csr, Point, Triangle, area_normal, corners, weld};

/// It may be open or non-manifold. A component is what hangs together by edges that have exactly two faces.
pub struct OrientedMesh {
    /// The input's positions, under their own indices.
    pub points: Vec<Point>,
    /// For each input vertex, the one that stands for it in `triangles`.
    pub representatives: Vec<u32>,
    /// Without the collapsed and repeated ones.
    pub triangles: Vec<Triangle>,
    /// For each triangle, the input triangle that it is. They rise.
    pub sources: Vec<u32>,
    pub vertex_faces: Csr,
    /// The face across the edge that leaves each corner: [`NONE`](crate::NONE) at an open edge, and
    /// [`Self::NON_MANIFOLD`] at one of more than two faces.
    pub across: Vec<[u32; 3]>,
    pub component_of_face: Vec<u32>,
    /// Of each component.
    pub areas: Vec<f64>,
}

impl OrientedMesh {
    pub const NON_MANIFOLD: u32 = winding::NON_MANIFOLD;

    /// Joins vertices at one position, and those that rounding has parted along a seam.
    /// The triangles must use only vertices that exist and are finite.
    pub fn new(positions: &[[f64; 3]], triangles: &[Triangle]) -> Self {
        let mut mesh = Self::welded(positions, triangles);
        let faces = mesh.triangles.iter().copied().zip(mesh.across.iter().copied());
        if let Some(snapped) = snapped(positions, &mesh.representatives, &mesh.points, faces) {
            mesh = Self { points: mesh.points, ..Self::welded(&snapped, triangles) };
        }
        mesh.orient();
        mesh
    }

    fn welded(positions: &[[f64; 3]], given: &[Triangle]) -> Self {
        let welded = weld(positions, given);
        let (representatives, triangles) = (welded.representatives, welded.triangles);
        let mut sources = Vec::with_capacity(triangles.len());
        for (triangle, face) in given.iter().zip(0..) {
            if triangles.get(sources.len()) == Some(&corners(&representatives, triangle)) {
                sources.push(face);
            }
        }
        let vertex_faces = Csr::vertex_faces(positions.len(), &triangles);
        Self {
            points: positions.par_iter().map(|&position| position.into()).collect(),
            across: face_adjacency(&triangles, &vertex_faces),
            representatives,
            triangles,
            sources,
            vertex_faces,
            component_of_face: Vec::new(),
            areas: Vec::new(),
        }
    }

    /// Finds the components and turns over the minority of each. Call it again after a change to `across`.
    pub fn orient(&mut self) {
        let components = winding::orient(&mut self.triangles, &mut self.across);
        let mut areas = vec![0.0; components.count];
        for (&component, face) in components.labels.iter().zip(0..) {
            areas[component as usize] += self.normal(face).norm() / 2.0;
        }
        (self.component_of_face, self.areas) = (components.labels, areas);
    }

    /// As long as twice the face's area.
    pub fn normal(&self, face: u32) -> Point {
        area_normal(corners(&self.points, &self.triangles[face as usize]))
    }

    pub fn turn(&mut self, face: usize) {
        turn_over(&mut self.triangles, &mut self.across, face);
    }

    /// The faces met on going round `vertex` from `face`, against their winding, up to an open or non-manifold edge.
    pub fn fan_from(&self, face: u32, vertex: u32) -> impl Iterator<Item = u32> {
        let next = move |&face: &u32| {
            let corner = self.triangles[face as usize].iter().position(|&other| other == vertex)?;
            Some(self.across[face as usize][(corner + 2) % 3]).filter(|&next| next < Self::NON_MANIFOLD)
        };
        std::iter::successors(Some(face), next).take(self.vertex_faces[vertex as usize].len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{NONE, Surface};

    #[test]
    fn a_soup_that_rounding_has_parted_is_one_closed_surface() {
        let tips = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let corners = [0, 2, 1, 0, 1, 3, 1, 3, 2, 2, 0, 3].into_iter().zip(0..);
        let positions: Vec<_> =
            corners.map(|(tip, k): (usize, u8)| tips[tip].map(|x| x + 1e-7 * f64::from(k))).collect();
        let triangles = [0, 3, 6, 9].map(|first| [first, first + 1, first + 2]);
        let mesh = OrientedMesh::new(&positions, &triangles);
        assert!(mesh.areas.len() == 1 && !mesh.across.as_flattened().contains(&NONE));
        assert!(mesh.normal(2).min() > 0.0, "the odd face is turned");
        assert_eq!(Surface::new(&positions, &triangles).unwrap().on_border, [false; 4]);
    }
}
