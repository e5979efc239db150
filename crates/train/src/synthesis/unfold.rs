//! Lays a piece of a surface flat, so that a pattern can pass from one piece to another unstretched.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nalgebra::Vector2;

use scanmend_geometry::Csr;

use super::{Shape, Vector};

/// Each vertex's direction and distance along the surface from the middle: the discrete exponential map
/// (Schmidt and others 2006). What is not connected to the middle lies on it.
pub fn unfolded(shape: &Shape) -> Vec<Vector2<f64>> {
    let (points, normals) = (&shape.positions, shape.vertex_normals());
    let vertex_faces = Csr::vertex_faces(points.len(), &shape.triangles);
    let ring = |vertex: usize| {
        let corners = vertex_faces[vertex].iter().flat_map(|&face| shape.triangles[face as usize]);
        corners.map(|other| other as usize).filter(move |&other| other != vertex)
    };
    let tangent = |along: Vector, vertex: usize| {
        (along - normals[vertex] * normals[vertex].dot(&along)).try_normalize(0.0).unwrap_or_default()
    };
    let centre = points.iter().sum::<Vector>() / points.len() as f64;
    let from_centre = |&vertex: &usize| (points[vertex] - centre).norm().to_bits();
    let middle = (0..points.len()).min_by_key(from_centre).expect("a piece has vertices");
    // With the direction on the surface that the flat x axis has there.
    let mut placed: Vec<Option<(Vector2<f64>, Vector)>> = vec![None; points.len()];
    let mut front = BinaryHeap::from([Reverse((0, middle))]);
    while let Some(Reverse((_, vertex))) = front.pop() {
        if placed[vertex].is_some() {
            continue;
        }
        let (mut place, mut east, mut count) = (Vector2::zeros(), Vector::zeros(), 0.0);
        for (other, (there, its_east)) in ring(vertex).filter_map(|other| Some((other, placed[other]?))) {
            let step = points[vertex] - points[other];
            let (leaving, arriving) = (tangent(step, other), tangent(step, vertex));
            let heading = Vector2::new(leaving.dot(&its_east), leaving.dot(&normals[other].cross(&its_east)));
            place += there + heading * step.norm();
            east += arriving * heading.x - normals[vertex].cross(&arriving) * heading.y;
            count += 1.0;
        }
        let (place, east) =
            if count > 0.0 { (place / count, east) } else { (place, Vector::ith(normals[vertex].iamin(), 1.0)) };
        placed[vertex] = Some((place, tangent(east, vertex)));
        // Non-negative floats sort like their bits.
        let distance = |other: usize| (place.norm() + (points[other] - points[vertex]).norm()).to_bits();
        front.extend(
            ring(vertex).filter(|&other| placed[other].is_none()).map(|other| Reverse((distance(other), other))),
        );
    }
    placed.into_iter().map(|placed| placed.unwrap_or_default().0).collect()
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::sphere;
    use super::*;

    #[test]
    fn a_hemisphere_keeps_its_distances_from_the_pole() {
        let whole = sphere(4);
        let cap = whole.retain(|face| whole.corners(face).iter().all(|p| p.z > 0.0));
        let (flat, pole) = (unfolded(&cap), cap.positions.iter().sum::<Vector>() / cap.positions.len() as f64);
        let middle = flat.iter().position(|place| place.norm() == 0.0).unwrap();
        assert!(cap.positions.iter().all(|p| (p - pole).norm() >= (cap.positions[middle] - pole).norm()));
        for (place, p) in flat.iter().zip(&cap.positions) {
            assert!((place.norm() - p.angle(&cap.positions[middle])).abs() < 0.03, "{place} {p}");
        }
    }
}
