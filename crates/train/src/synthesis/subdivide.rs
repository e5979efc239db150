//! One-to-four subdivision.

use super::edges::edges_of;
use super::{Shape, Vector};

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    /// Leaves the surface as it is.
    Midpoint,
    /// Loop's smooth scheme with Warren's weights. Border vertices stay in place.
    Loop,
}

pub fn subdivide(shape: Shape, scheme: Scheme, times: usize) -> Shape {
    (0..times).fold(shape, |shape, _| split(&shape, scheme))
}

fn split(shape: &Shape, scheme: Scheme) -> Shape {
    let edges = edges_of(shape);
    let mut positions = shape.positions.clone();
    let mut rings = vec![(Vector::zeros(), 0.0_f64, false); positions.len()];
    for edge in &edges {
        let [a, b] = edge.ends.map(|v| shape.positions[v as usize]);
        if scheme == Scheme::Loop && !edge.is_border() {
            let both: Vector = edge.faces.iter().flat_map(|&f| shape.corners(shape.triangles[f as usize])).sum();
            positions.push((both + a + b) / 8.0);
        } else {
            positions.push((a + b) / 2.0);
        }
        for (v, other) in edge.ends.into_iter().zip([b, a]) {
            let (sum, count, on_border) = rings[v as usize];
            rings[v as usize] = (sum + other, count + 1.0, on_border || edge.is_border());
        }
    }
    for (position, (sum, count, on_border)) in positions.iter_mut().zip(rings) {
        if scheme == Scheme::Loop && !on_border && count >= 3.0 {
            *position = position.lerp(&(sum / count), if count > 3.0 { 3.0 / 8.0 } else { 9.0 / 16.0 });
        }
    }
    let middle =
        |a: u32, b: u32| (shape.positions.len() + edges.partition_point(|e| e.ends < [a.min(b), a.max(b)])) as u32;
    let quarters = |&[a, b, c]: &[u32; 3]| {
        let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
        [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
    };
    Shape { positions, triangles: shape.triangles.iter().flat_map(quarters).collect() }
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::cube;
    use super::*;

    #[test]
    fn midpoints_keep_the_volume() {
        let fine = subdivide(cube(), Scheme::Midpoint, 2);
        assert_eq!(fine.triangles.len(), 12 * 16);
        assert!((fine.closed_volume() - 8.0).abs() < 1e-12);
    }

    #[test]
    fn loop_rounds_off_every_crease() {
        let fine = subdivide(cube(), Scheme::Loop, 4);
        assert!(edges_of(&fine).iter().all(|e| e.flatness(&fine) > 0.95));
    }
}
