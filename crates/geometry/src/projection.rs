//! The closest place on a triangle, and on a mesh by walking from a face that is near it.

use crate::Point;
use crate::half_edge::{Face, HalfEdgeMesh};

/// A barycentric coordinate within this of 0 or 1 lies on an edge or a corner.
const ON_SIDE: f64 = 1e-9;
/// The squared sine of an angle below which a triangle has no plane to speak of.
const SLIVER: f64 = 1e-8;

/// The squared distance from a point to a triangle, and the barycentric coordinates of the closest place.
#[inline]
pub fn onto_triangle(point: &Point, [a, b, c]: &[Point; 3]) -> (f64, [f64; 3]) {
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

/// Whether [`onto_triangle`] would give at most this `distance`. The triangle's plane and the lines of its sides
/// mostly tell, without a division.
#[inline(always)]
pub fn is_within(point: &Point, corners @ [a, b, c]: &[Point; 3], distance: f64) -> bool {
    let (u, v, offset) = (b - a, c - a, point - a);
    let (uu, uv, vv, along_u, along_v) = (u.dot(&u), u.dot(&v), v.dot(&v), u.dot(&offset), v.dot(&offset));
    let (s, t, whole) = (vv * along_u - uv * along_v, uu * along_v - uv * along_u, uu * vv - uv * uv);
    if whole > SLIVER * uu * vv {
        let room = distance * distance * whole - u.cross(&v).dot(&offset).powi(2);
        let is_beyond = |weight: f64, side: f64| weight * weight.abs() < -room * side;
        let rest = whole - s - t;
        if (room < 0.0) | is_beyond(s, vv) | is_beyond(t, uu) | is_beyond(rest, uu + vv - 2.0 * uv) {
            return false;
        } else if s.min(t).min(rest) >= 0.0 {
            return true;
        }
    }
    onto_triangle(point, corners).0 <= distance * distance
}

#[derive(Debug, Clone, Copy)]
pub struct Projection {
    pub squared_distance: f64,
    pub face: Face,
    pub weights: [f64; 3],
}

/// Steps from face to face while that brings `point` closer. Unlike a search of space, it stays on its
/// own side of a thin wall, and of a seam. It stops at once above a face that is within `close_enough`.
pub fn walk(mesh: &HalfEdgeMesh, points: &[Point], point: &Point, start: Face, close_enough: f64) -> Projection {
    let onto = |face: Face| {
        let (squared_distance, weights) = onto_triangle(point, &mesh.corners(face, points));
        Projection { squared_distance, face, weights }
    };
    let (mut best, mut last) = (onto(start), start);
    loop {
        let Projection { squared_distance, face, weights } = best;
        if squared_distance < close_enough * close_enough && weights.iter().all(|&weight| weight > ON_SIDE) {
            return best;
        }
        let mut consider = |other: Face| {
            if other != face && other != last {
                best = Some(onto(other)).filter(|new| new.squared_distance < best.squared_distance).unwrap_or(best);
            }
        };
        let sides = face.half_edges();
        match weights.iter().position(|&weight| weight > 1.0 - ON_SIDE) {
            Some(corner) => mesh.wedge(sides[corner]).for_each(|edge| consider(edge.face())),
            None => sides.into_iter().filter_map(|side| mesh.smooth_twin(side)).for_each(|twin| consider(twin.face())),
        }
        if best.face == face {
            return best;
        }
        last = face;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::half_edge::Vertex;
    use crate::terrain;

    #[test]
    fn the_quick_test_agrees_with_the_distance() {
        use rand::{RngExt, SeedableRng};
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
        for round in 0..20_000 {
            let [point, a, b, c] = [(); 4].map(|()| Point::from_fn(|_, _| rng.random_range(-1.0..1.0)));
            let corners = [a, b, if round % 10 == 0 { a.lerp(&b, 0.3) } else { c }];
            let distance = onto_triangle(&point, &corners).0.sqrt();
            assert!(is_within(&point, &corners, distance + 1e-6) && !is_within(&point, &corners, distance * 0.99));
        }
    }

    #[test]
    fn a_walk_crosses_a_sheet_but_not_a_seam() {
        let (positions, triangles) = terrain(6, |_, _| 0.0);
        let points: Vec<Point> = positions.into_iter().map(Point::from).collect();
        let mut mesh = HalfEdgeMesh::new(36, triangles).unwrap();
        let reached = |mesh: &HalfEdgeMesh| {
            let found = walk(mesh, &points, &Point::new(4.3, 3.4, 2.0), Face(0), 0.0);
            mesh.corners(found.face, &points).iter().zip(found.weights).map(|(at, weight)| at * weight).sum::<Point>()
        };
        assert!((reached(&mesh) - Point::new(4.3, 3.4, 0.0)).norm() < 1e-12);
        (0..5).for_each(|row| mesh.set_seam(mesh.find(Vertex(6 * row + 2), Vertex(6 * row + 8)).unwrap()));
        assert!((reached(&mesh) - Point::new(2.0, 3.4, 0.0)).norm() < 1e-12);
    }
}
