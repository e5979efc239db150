//! Each point's sparse code: its nearest triangle, and its barycentric coordinates there.

use rayon::prelude::*;
use scanmend_geometry::{NONE, Point};

use super::energy::Energy;
use crate::cloud::neighbours::Tree;
use crate::cloud::samples::Sample;
use crate::meshing::groups::Groups;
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
    pub fn face(&self) -> Option<usize> {
        (self.face != NONE).then_some(self.face as usize)
    }
}

/// The squared distance from a point to a triangle, and the barycentric coordinates of the closest place.
pub fn closest(point: &Point, [a, b, c]: &[Point; 3]) -> (f64, [f64; 3]) {
    let (u, v, offset) = (b - a, c - a, point - a);
    let (uu, uv, vv, along_u, along_v) = (u.dot(&u), u.dot(&v), v.dot(&v), u.dot(&offset), v.dot(&offset));
    let at = |s: f64, t: f64| ((offset - u * s - v * t).norm_squared(), [1.0 - s - t, s, t]);
    let (s, t, whole) = (vv * along_u - uv * along_v, uu * along_v - uv * along_u, uu * vv - uv * uv);
    if s >= 0.0 && t >= 0.0 && s + t < whole {
        return at(s / whole, t / whole);
    }
    let share = |along: f64, squared: f64| (along / squared.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let far = share(along_v - along_u + uu - uv, uu + vv - 2.0 * uv);
    let nearer = |a: (f64, [f64; 3]), b: (f64, [f64; 3])| if b.0 < a.0 { b } else { a };
    nearer(nearer(at(share(along_u, uu), 0.0), at(0.0, share(along_v, vv))), at(1.0 - far, far))
}

/// Searches from several vertices, since the nearest may be on the far side of a thin wall.
pub fn first_codes(mesh: &Mesh, samples: &[Sample], energy: &Energy) -> Vec<Code> {
    let (tree, exits) = (Tree::new(mesh.vertices.iter().map(|vertex| &vertex.position)), mesh.exits());
    let code = |sample: &Sample| {
        let mut best = (f64::INFINITY, Code { face: NONE, weights: [0.0; 3] });
        for vertex in tree.find(&sample.position, 4) {
            let faces = mesh.fan(exits[vertex as usize] as usize).map(|edge| edge / 3);
            let tried = faces.map(|face| (closest(&sample.position, &mesh.corners(face)).0, face));
            let found = tried.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, face)| walk(mesh, sample, face));
            best = found.filter(|found| found.0 < best.0).unwrap_or(best);
            if best.0.sqrt() < 2.0 * CLOSE_ENOUGH * f64::from(sample.spacing) {
                break;
            }
        }
        let is_near = !sample.is_loose && best.0.sqrt() < FARTHEST * energy.edge_length(sample.spacing);
        Code { face: if is_near { best.1.face } else { NONE }, ..best.1 }
    };
    samples.par_iter().map(code).collect()
}

/// After the mesh has changed a little.
pub fn recode(mesh: &Mesh, samples: &[Sample], codes: &mut [Code]) {
    codes.par_iter_mut().zip(samples).for_each(|(code, sample)| {
        if let Some(face) = code.face() {
            *code = walk(mesh, sample, face).1;
        }
    });
}

/// For each face, the points that it codes.
pub fn points_by_face(mesh: &Mesh, codes: &[Code]) -> Groups {
    Groups::new(mesh.triangles.len(), codes.iter().map(|code| code.face))
}

/// After faces were removed: `places` has each one's new index. A point that lost its own takes the
/// nearest that is left.
pub fn renumber(mesh: &Mesh, samples: &[Sample], codes: &mut [Code], places: &[u32], energy: &Energy) {
    let is_lost = |&point: &usize| codes[point].face().is_some_and(|face| places[face] == NONE);
    let lost: Vec<usize> = (0..codes.len()).filter(is_lost).collect();
    codes.iter_mut().for_each(|code| code.face = code.face().map_or(NONE, |face| places[face]));
    let found = first_codes(mesh, &lost.iter().map(|&point| samples[point]).collect::<Vec<_>>(), energy);
    lost.into_iter().zip(found).for_each(|(point, code)| codes[point] = code);
}

/// Steps from face to face while that brings the point closer.
fn walk(mesh: &Mesh, sample: &Sample, start: usize) -> (f64, Code) {
    let tried = |face: usize| (closest(&sample.position, &mesh.corners(face)), face);
    let mut best = tried(start);
    loop {
        let ((squared, weights), face) = best;
        let is_above = weights.iter().all(|&weight| weight > 1e-9);
        if !(is_above && squared < (CLOSE_ENOUGH * f64::from(sample.spacing)).powi(2)) {
            let mut consider =
                |other: usize| best = Some(tried(other)).filter(|new| new.0.0 < best.0.0).unwrap_or(best);
            match weights.iter().position(|&weight| weight > 1.0 - 1e-9) {
                Some(corner) => mesh.fan(3 * face + corner).skip(1).for_each(|edge| consider(edge / 3)),
                None => (3 * face..3 * face + 3).filter_map(|edge| mesh.twin(edge)).for_each(|edge| consider(edge / 3)),
            }
        }
        if best.1 == face {
            return (squared, Code { face: face as u32, weights: weights.map(|weight| weight as f32) });
        }
    }
}
