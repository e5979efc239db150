//! Platonic, stellated and random polyhedra.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::pose::direction;
use super::shape::unit;
use super::subdivide::{Scheme, subdivide};
use super::{Shape, Vector};

const GOLDEN: f64 = 1.618_033_988_749_895;

/// All sign changes and cyclic shifts of the given coordinates.
fn orbit(seeds: &[[f64; 3]]) -> Vec<Vector> {
    let mut points = Vec::new();
    for seed in seeds {
        for case in 0..24 {
            let point =
                Vector::from_fn(|axis, _| seed[(axis + case / 8) % 3] * if case >> axis & 1 == 1 { -1.0 } else { 1.0 });
            if !points.contains(&point) {
                points.push(point);
            }
        }
    }
    points
}

/// The faces of the convex hull of a few points, no three in line, anticlockwise from outside.
fn hull(points: &[Vector]) -> Vec<Vec<u32>> {
    let (count, mut faces) = (points.len(), Vec::new());
    let inside = points.iter().sum::<Vector>() / count as f64;
    for (a, b, c) in (0..count).flat_map(|a| (a + 1..count).flat_map(move |b| (b + 1..count).map(move |c| (a, b, c)))) {
        let normal = unit((points[b] - points[a]).cross(&(points[c] - points[a])));
        let normal = normal * normal.dot(&(points[a] - inside)).signum();
        let height = |v: usize| normal.dot(&(points[v] - points[a]));
        if (0..count).any(|v| height(v) > 1e-9) {
            continue;
        }
        let mut face: Vec<_> = (0..count).filter(|&v| height(v) > -1e-9).collect();
        // A polygon is met once for every three of its corners.
        if face.starts_with(&[a, b, c]) {
            let centre = face.iter().map(|&v| points[v]).sum::<Vector>() / face.len() as f64;
            let x = points[a] - centre;
            let angle = |v: usize| normal.cross(&x).dot(&(points[v] - centre)).atan2(x.dot(&(points[v] - centre)));
            face.sort_by(|&u, &v| angle(u).total_cmp(&angle(v)));
            faces.push(face.into_iter().map(|v| v as u32).collect());
        }
    }
    faces
}

/// The hull of `points`. With a `lift`, each face is a pyramid that many times its radius high.
fn solid(points: Vec<Vector>, lift: Option<f64>) -> Shape {
    let faces = hull(&points);
    let mut shape = Shape { positions: points, triangles: Vec::new() };
    for face in faces {
        let count = face.len();
        if let Some(lift) = lift {
            let centre = face.iter().map(|&v| shape.positions[v as usize]).sum::<Vector>() / count as f64;
            let radius = (shape.positions[face[0] as usize] - centre).norm();
            let apex = shape.positions.len() as u32;
            shape.positions.push(centre + unit(shape.area_normal([face[0], face[1], face[2]])) * lift * radius);
            shape.triangles.extend((0..count).map(|i| [apex, face[i], face[(i + 1) % count]]));
        } else {
            shape.triangles.extend((2..count).map(|i| [face[0], face[i - 1], face[i]]));
        }
    }
    shape
}

/// The cube from -1 to 1.
pub fn cube() -> Shape {
    solid(orbit(&[[1.0; 3]]), None)
}

fn inflate(mut shape: Shape, levels: usize) -> Shape {
    for _ in 0..levels {
        shape.transform(unit);
        shape = subdivide(shape, Scheme::Midpoint, 1);
    }
    shape.transform(unit);
    shape
}

/// The unit sphere as an icosahedron subdivided `levels` times.
pub fn sphere(levels: usize) -> Shape {
    inflate(solid(orbit(&[[0.0, 1.0, GOLDEN]]), None), levels)
}

/// The unit sphere from an icosahedron, octahedron or cube, with at most about `vertices` vertices.
pub fn random_sphere(vertices: usize, rng: &mut ChaCha8Rng) -> Shape {
    let base = match rng.random_range(0..3) {
        0 => sphere(0),
        1 => solid(orbit(&[[1.0, 0.0, 0.0]]), None),
        _ => cube(),
    };
    let levels = levels_within(&base, vertices);
    inflate(base, levels)
}

/// How often `shape` can be subdivided without passing `vertices` vertices.
pub fn levels_within(shape: &Shape, vertices: usize) -> usize {
    (2 * vertices / shape.triangles.len().max(1)).max(1).ilog(4) as usize
}

/// A polyhedron of radius about 1, whose creases range from shallow to acute.
pub fn polyhedron(rng: &mut ChaCha8Rng) -> Shape {
    let kind = rng.random_range(0..9);
    let points = match kind {
        0 => orbit(&[[1.0; 3]]).into_iter().filter(|p| p.product() > 0.0).collect(),
        1 => orbit(&[[1.0, 0.0, 0.0]]),
        2 => orbit(&[[1.0; 3]]),
        3 => orbit(&[[0.0, 1.0, GOLDEN]]),
        4 => orbit(&[[1.0; 3], [0.0, 1.0 / GOLDEN, GOLDEN]]),
        5 => orbit(&[[1.0, 1.0, 0.0]]),
        6 => sphere(1).positions,
        _ => {
            // Keeping the corners apart avoids needles.
            let mut points: Vec<Vector> = Vec::new();
            let count = rng.random_range(6..16);
            while points.len() < count {
                let point = direction(rng);
                if points.iter().all(|p| (p - point).norm() > 0.5) {
                    points.push(point);
                }
            }
            points
        }
    };
    let lift = match rng.random_range(0..10) {
        0..3 if kind < 6 => Some(rng.random_range(0.2..2.2)),
        3 if (2..6).contains(&kind) => Some(rng.random_range(-0.35..-0.15)),
        _ if kind == 4 && rng.random() => Some(0.0),
        _ => None,
    };
    let mut shape = solid(points.into_iter().map(unit).collect(), lift);
    if rng.random_bool(0.3) {
        shape.positions.iter_mut().for_each(|p| *p *= rng.random_range(0.8..1.25));
    }
    shape
}

#[cfg(test)]
mod tests {
    use super::super::test_rng;
    use super::*;

    #[test]
    fn the_dodecahedron_has_its_known_volume() {
        let volume = solid(orbit(&[[1.0; 3], [0.0, 1.0 / GOLDEN, GOLDEN]]), None).closed_volume();
        assert!((volume - (15.0 + 7.0 * 5.0_f64.sqrt()) / 4.0 * (2.0 / GOLDEN).powi(3)).abs() < 1e-9);
    }

    #[test]
    fn polyhedra_are_closed_and_face_outwards() {
        assert!((0..100).all(|seed| polyhedron(&mut test_rng(seed)).closed_volume() > 0.0));
    }
}
