//! Remeshing and fairing, each called alone.

use std::f64::consts::TAU;

use scanmend_geometry::fairing::thin_plate;
use scanmend_geometry::half_edge::HalfEdgeMesh;
use scanmend_geometry::remeshing::{Remeshing, SizedMesh};
use scanmend_geometry::{Point, area_normal, terrain};

#[test]
fn a_fan_over_a_disc_becomes_even_and_keeps_its_border_and_area() {
    let on_circle = |k: u32| Point::new((TAU * f64::from(k) / 60.0).cos(), (TAU * f64::from(k) / 60.0).sin(), 0.0);
    let border: Vec<Point> = (0..60).map(|k| on_circle(k) * 60.0 / TAU).collect();
    let mesh = HalfEdgeMesh::new(60, (1..59).map(|k| [0, k, k + 1]).collect()).unwrap();
    let mut disc = SizedMesh { mesh, points: border.clone(), targets: vec![1.0; 60] };
    (0..3).for_each(|_| Remeshing::default().run(&mut disc));
    assert_eq!(disc.points[..60], border);
    let lengths = disc.mesh.edges().map(|edge| disc.length(disc.mesh.ends(edge)));
    let uneven: Vec<f64> = lengths.filter(|length| !(0.5..1.7).contains(length)).collect();
    assert!(uneven.len() * 12 < disc.mesh.edges().count() && uneven.iter().all(|&length| length < 2.0), "{uneven:?}");
    let area: f64 = disc.mesh.faces().map(|face| area_normal(disc.mesh.corners(face, &disc.points)).norm() / 2.0).sum();
    assert!((area - 30.0 * border[0].cross(&border[1]).z).abs() < 1e-9);
}

#[test]
fn a_thin_plate_continues_a_bowl_where_a_membrane_spans_it() {
    let (bowl, triangles) = terrain(21, |x, y| ((x - 10.0).powi(2) + (y - 10.0).powi(2)) / 200.0);
    let free: Vec<u32> = (0..441).filter(|&vertex| bowl[vertex as usize][2] < 0.18).collect();
    for (stiffness, heights) in [(1e6, -0.002..0.002), (0.0, 0.18..0.22)] {
        let mut points: Vec<Point> = bowl.iter().map(|&position| position.into()).collect();
        free.iter().for_each(|&vertex| points[vertex as usize].z = 0.1);
        thin_plate(&mut points, &triangles, &free, stiffness, |_| false).unwrap();
        assert!(heights.contains(&points[220].z), "{}", points[220].z);
    }
}
