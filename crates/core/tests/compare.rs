//! Comparisons whose answers follow from geometry.

mod shapes;

use scanmend_core::compare::{Comparison, compare};
use scanmend_geometry::{Context, Input, Point};
use shapes::Mesh;

fn compared(a: &Mesh, b: &Mesh) -> Comparison {
    let [a, b] =
        [a, b].map(|mesh| Input { positions: &mesh.positions, triangles: &mesh.triangles, ..Input::default() });
    compare(&a, &b, &Context::new(None).unwrap()).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

#[test]
fn a_box_in_a_larger_one_far_from_the_origin() {
    let far = Point::repeat(4e6);
    let (inner, outer) =
        (Mesh::cuboid([4; 3]).mapped(|p| p + far), Mesh::cuboid([1; 3]).mapped(|p| (p * 6.0).add_scalar(-1.0) + far));
    let found = compared(&inner, &outer);
    [found.a_to_b.mean, found.a_to_b.rms, found.a_to_b.largest].into_iter().for_each(|figure| assert_near(figure, 1.0));
    assert_near(found.b_to_a.mean, 3f64.sqrt());
    assert_near(found.normal_error.unwrap(), 0.0);
    assert_near(found.volume_a.unwrap(), 64.0);
    assert_near(found.volume_change.unwrap(), 216.0 / 64.0 - 1.0);
}

#[test]
fn a_tilted_sheet_has_no_volume_and_its_stray_vertices_do_not_count() {
    let mut flat = Mesh::square(3);
    flat.positions.extend([[f64::NAN; 3], [99.0; 3]]);
    let found = compared(&flat.mapped(|p| Point::new(p.x, p.y, p.x)), &flat);
    assert_near(found.a_to_b.mean, 1.0);
    assert_near(found.a_to_b.rms, (5.0f64 / 3.0).sqrt());
    assert_near(found.b_to_a.largest, 2f64.sqrt());
    assert_near(found.normal_error.unwrap(), 45.0);
    assert!(found.volume_change.is_none() && found.per_vertex[10].is_nan());
}

#[test]
fn a_cloud_is_measured_to_by_its_points() {
    let sheet = Mesh::square(4);
    let found = compared(&Mesh { positions: vec![[0.0, 0.0, 4.0], [f64::NAN; 3]], triangles: Vec::new() }, &sheet);
    assert_near(found.a_to_b.largest, 4.0);
    assert_near(found.b_to_a.largest, 34f64.sqrt());
    assert_eq!(found.normal_error, None);
}

#[test]
fn a_stray_first_point_does_not_blur_a_survey_cloud() {
    let cloud = |lift: f64| {
        let mut positions = Mesh::square(30).mapped(|p| p * 0.01 + Point::new(5e5, 5e6, lift)).positions;
        positions.insert(0, [0.0; 3]);
        Mesh { positions, triangles: Vec::new() }
    };
    assert_near(compared(&cloud(0.0), &cloud(0.002)).a_to_b.largest, 0.002);
}

#[test]
fn a_mirrored_part_adds_to_the_volume_and_a_cavity_takes_from_it() {
    let (solid, inside_out) = (Mesh::cuboid([12; 3]), Mesh::cuboid([2; 3]).mapped(|p| -p));
    let [beside, within] = [-1.0, 5.0].map(|shift| solid.joined(&inside_out.mapped(|p| p.add_scalar(shift))));
    let found = compared(&beside, &within);
    assert_near(found.volume_a.unwrap(), 1736.0);
    assert_near(found.volume_b.unwrap(), 1720.0);
}
