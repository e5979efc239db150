//! Turns a cap's edges to run along its creases, not across them.

use scanmend_geometry::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use scanmend_geometry::{Point, area_normal};

use super::level::Level;

/// In radians. A cap with no sharper bend has no crease.
const CREASE: f64 = 0.45;
/// A flip must save this much bending, in radians over the edge's length.
const LEAST_GAIN: f64 = 0.25;
/// Twice the area over the longest side squared, below which no triangle is made.
const THINNEST: f64 = 0.1;
const MOST_SWEEPS: usize = 6;

/// Returns whether the cap has a crease.
pub fn follow_creases(level: &mut Level) -> bool {
    let (mut mesh, originals) = HalfEdgeMesh::cut(level.points.len(), level.triangles.clone());
    let (cap_faces, points) = (level.cap_triangles as u32, &level.points);
    let normal = |face: [Vertex; 3]| area_normal(face.map(|vertex| points[originals[vertex]]));
    let length = |[a, b]: [Vertex; 2]| (points[originals[a]] - points[originals[b]]).norm();
    let mut has_crease = false;
    for _ in 0..MOST_SWEEPS {
        let mut has_flipped = false;
        for edge in (0..3 * cap_faces).map(HalfEdge) {
            let Some(twin) = mesh.twin(edge).filter(|&twin| edge < twin && twin.face().0 < cap_faces) else { continue };
            let ([a, b], c, d) = (mesh.ends(edge), mesh.opposite(edge), mesh.opposite(twin));
            let (old, new) = ([[a, b, c], [b, a, d]].map(normal), [[d, c, a], [c, d, b]]);
            has_crease |= old[0].angle(&old[1]) > CREASE;
            // The sides b c, c a, a d and d b, with the normal beyond each.
            let outer = [edge.next(), edge.previous(), twin.next(), twin.previous()].map(|side| {
                let beyond =
                    mesh.twin(side).map_or_else(Point::zeros, |far| normal(mesh.triangle(far.face()).map(Vertex)));
                (length(mesh.ends(side)), beyond)
            });
            let bending = |pair: [Point; 2], owners: [usize; 4], diagonal: [Vertex; 2]| {
                let at_sides = outer.iter().zip(owners).map(|((length, beyond), own)| length * pair[own].angle(beyond));
                at_sides.sum::<f64>() + length(diagonal) * pair[0].angle(&pair[1])
            };
            let (before, least_gain) = (bending(old, [0, 0, 1, 1], [a, b]), LEAST_GAIN * length([a, b]));
            let is_sound = |[a, b, c]: [Vertex; 3]| {
                let longest = [[a, b], [b, c], [c, a]].map(length).into_iter().fold(0.0, f64::max);
                normal([a, b, c]).norm() > THINNEST * longest * longest
            };
            if before > least_gain
                && new.into_iter().all(is_sound)
                && before - bending(new.map(normal), [1, 0, 0, 1], [c, d]) > least_gain
                && mesh.can_flip(edge)
            {
                mesh.flip(edge);
                has_flipped = true;
            }
        }
        if !has_flipped {
            break;
        }
    }
    for face in (0..cap_faces).map(Face) {
        level.triangles[face] = mesh.corners(face, &originals).map(|vertex| vertex.0);
    }
    has_crease
}
