//! Each point's sparse code: its nearest triangle, and its barycentric coordinates there.

use rayon::prelude::*;
use scanmend_geometry::half_edge::{Face, Vertex};
use scanmend_geometry::projection::{Projection, onto_triangle, walk};
use scanmend_geometry::{Csr, KdTree, NONE};

use super::{DataPoint, Energy};
use crate::meshing::mesh::Mesh;

/// In edge lengths. A point that is farther from the first mesh is no part of its surface.
const FARTHEST: f64 = 2.0;
/// In spacings. A point this close above its triangle does not look for a closer one.
const CLOSE_ENOUGH: f64 = 0.1;

#[derive(Debug, Clone, Copy)]
pub struct Code {
    /// [`NONE`] if the point has no triangle.
    face: u32,
    pub weights: [f32; 3],
}

impl Code {
    const NONE: Self = Self { face: NONE, weights: [0.0; 3] };

    /// That of a point which is known to lie by a vertex.
    pub fn near(mesh: &Mesh, point: &DataPoint, vertex: Vertex) -> Self {
        search_from(mesh, point, vertex).map_or(Self::NONE, Self::from)
    }

    #[inline]
    pub fn face(&self) -> Option<Face> {
        (self.face != NONE).then_some(Face(self.face))
    }
}

impl From<Projection> for Code {
    #[inline]
    fn from(Projection { face, weights: [a, b, c], .. }: Projection) -> Self {
        Self { face: face.0, weights: [a as f32, b as f32, c as f32] }
    }
}

/// Searches from several vertices, since the nearest may be on the far side of a thin wall.
pub fn nearest_codes(mesh: &Mesh, data: &[DataPoint], energy: &Energy) -> Vec<Code> {
    let tree = KdTree::new(mesh.points.iter().copied());
    let code = |point: &DataPoint| {
        let mut best = (f64::INFINITY, Code::NONE);
        for found in tree.nearest(&point.position, 4).filter_map(|vertex| search_from(mesh, point, Vertex(vertex))) {
            if found.squared_distance < best.0 {
                best = (found.squared_distance, found.into());
            }
            if best.0.sqrt() < 2.0 * CLOSE_ENOUGH * f64::from(point.spacing) {
                break;
            }
        }
        let is_near = point.weight > 0.0 && best.0.sqrt() < FARTHEST * energy.edge_length(point.spacing);
        if is_near { best.1 } else { Code::NONE }
    };
    data.par_iter().map(code).collect()
}

/// After the mesh has changed a little.
pub fn recode(mesh: &Mesh, data: &[DataPoint], codes: &mut [Code]) {
    codes.par_iter_mut().zip(data).for_each(|(code, point)| {
        if let Some(face) = code.face() {
            *code = walk_from(mesh, point, face).into();
        }
    });
}

/// For each face, the points that it codes.
pub fn points_by_face(mesh: &Mesh, codes: &[Code]) -> Csr {
    Csr::grouped(mesh.face_slots(), codes.iter().map(|code| code.face))
}

/// After faces were removed: `places` has each one's new index. A point that lost its own takes the
/// nearest that is left.
pub fn renumber(mesh: &Mesh, data: &[DataPoint], codes: &mut [Code], places: &[u32], energy: &Energy) {
    let is_lost = |&point: &usize| codes[point].face().is_some_and(|face| places[face] == NONE);
    let lost: Vec<usize> = (0..codes.len()).filter(is_lost).collect();
    codes.iter_mut().for_each(|code| code.face = code.face().map_or(NONE, |face| places[face]));
    let found = nearest_codes(mesh, &lost.iter().map(|&point| data[point]).collect::<Vec<_>>(), energy);
    lost.into_iter().zip(found).for_each(|(point, code)| codes[point] = code);
}

fn search_from(mesh: &Mesh, point: &DataPoint, vertex: Vertex) -> Option<Projection> {
    /// Of a larger fan, the walk tries the rest.
    const MOST_FACES: usize = 32;
    let faces = mesh.outgoing(vertex).take(MOST_FACES).map(|edge| edge.face());
    let tried = faces.map(|face| (onto_triangle(&point.position, &mesh.face_points(face)).0, face));
    tried.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, face)| walk_from(mesh, point, face))
}

#[inline]
fn walk_from(mesh: &Mesh, point: &DataPoint, start: Face) -> Projection {
    walk(mesh, &mesh.points, &point.position, start, CLOSE_ENOUGH * f64::from(point.spacing))
}
