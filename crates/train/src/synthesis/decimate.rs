//! Decimates shapes as users' tools do, from even triangles to slivers.

use std::convert::Infallible;

use scanmend_geometry::decimation::{self, Placement, Target};
use scanmend_geometry::half_edge::HalfEdgeMesh;

use super::shape::Shape;

#[derive(Clone, Copy)]
pub struct Decimation {
    /// The share of triangles to keep.
    pub keep: f64,
    /// As in [`decimation::Decimation`].
    pub evenness: f64,
    pub quality: f64,
}

/// Collapses edges until the share to keep is reached or no collapse is allowed.
pub fn decimate(shape: &Shape, options: Decimation) -> Shape {
    decimate_with(shape, options, Placement::Optimal)
}

/// The same, but every vertex that remains stays where it was.
pub fn thin_out(shape: &Shape, options: Decimation) -> Shape {
    decimate_with(shape, options, Placement::Endpoint)
}

fn decimate_with(shape: &Shape, Decimation { keep, evenness, quality }: Decimation, placement: Placement) -> Shape {
    let target = Target::Faces(((shape.triangles.len() as f64 * keep) as usize).max(4));
    let options = decimation::Decimation { placement, evenness, quality, ..decimation::Decimation::to(target) };
    let triangles = shape.triangles.iter().copied().filter(|[a, b, c]| a != b && b != c && c != a).collect();
    let (mut mesh, originals) = HalfEdgeMesh::cut(shape.positions.len(), triangles);
    let mut positions: Vec<_> = originals.into_iter().map(|vertex| shape.positions[vertex]).collect();
    let Ok(_) = decimation::decimate(&mut mesh, &mut positions, &options, |_, _, _| Ok::<_, Infallible>(()));
    Shape { positions, triangles: mesh.triangles().collect() }.retain(|_| true)
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::{cube, sphere};
    use super::super::subdivide::{Scheme, subdivide};
    use super::*;

    const OPTIONS: Decimation = Decimation { keep: 0.25, evenness: 1e-4, quality: 0.6 };

    #[test]
    fn a_sphere_stays_closed_and_round() {
        let coarse = decimate(&sphere(4), OPTIONS);
        assert_eq!(coarse.triangles.len(), 1280);
        assert!(coarse.positions.iter().all(|p| (p.norm() - 1.0).abs() < 0.01));
        assert!(coarse.closed_volume() > 4.1);
    }

    #[test]
    fn creases_and_borders_stay_in_place() {
        let fine = subdivide(cube(), Scheme::Midpoint, 3);
        assert!((decimate(&fine, OPTIONS).closed_volume() - 8.0).abs() < 0.01);
        let open = fine.retain(|t| fine.area_normal(t).z <= 0.0);
        assert!((decimate(&open, OPTIONS).area() - 20.0).abs() < 0.02);
    }
}
