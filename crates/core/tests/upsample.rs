//! Upsampling meshes: how they are divided, and that nothing cracks.

mod shapes;
mod soundness;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scanmend_core::operation::Task;
use scanmend_core::upsample::Options;
use scanmend_geometry::{Context, Error, Input, Point, area_normal};
use shapes::{Mesh, largest, mean};
use soundness::run;

fn by_factor(factor: usize) -> Options {
    Options { factor, ..Options::default() }
}

fn to_length(length: f64) -> Options {
    Options { edge_length: Some(length), ..Options::default() }
}

fn edge_lengths(mesh: &Mesh) -> Vec<f64> {
    mesh.faces().iter().flat_map(|[a, b, c]| [a - b, b - c, c - a].map(|edge| edge.norm())).collect()
}

#[test]
fn any_factor_divides_each_triangle_into_its_square() {
    let cube = Mesh::cuboid([2, 3, 1]);
    for factor in [1, 2, 3, 4, 7] {
        let (fine, outcome) = run(&by_factor(factor), &cube, None);
        fine.assert_closed_manifold();
        let sources: Vec<u32> = (0..fine.triangles.len()).map(|face| (face / factor / factor) as u32).collect();
        assert_eq!(fine.triangles.len(), factor * factor * cube.triangles.len());
        assert_eq!(outcome.remap.unwrap().source_faces, sources);
        assert!((mean(&edge_lengths(&fine)) * factor as f64 / mean(&edge_lengths(&cube)) - 1.0).abs() < 1e-9);
        assert!(fine.positions.iter().all(|p| p.contains(&0.0) || p[0] == 2.0 || p[1] == 3.0 || p[2] == 1.0));
    }
}

#[test]
fn an_edge_length_evens_out_a_mesh_and_leaves_its_dense_part() {
    let graded = Mesh::square(12).mapped(|p| p.map(|x| 1.5f64.powf(x)));
    let (even, outcome) = run(&to_length(1.0), &graded, None);
    let lengths = edge_lengths(&even);
    assert!(
        largest(&lengths) < 2.0 && (0.85..1.15).contains(&mean(&lengths)),
        "{} {}",
        largest(&lengths),
        mean(&lengths)
    );
    assert!(even.triangles.contains(&graded.triangles[0]) && (even.area() / graded.area() - 1.0).abs() < 1e-12);
    let is_sliver = |&[a, b, c]: &[Point; 3]| {
        [(b - a).angle(&(c - a)), (a - b).angle(&(c - b)), (a - c).angle(&(b - c))].iter().any(|&angle| angle < 0.2)
    };
    // Away from the diagonal the input's triangles are slivers themselves.
    assert!(!even.without(|p| !(0.5..2.0).contains(&(p.x / p.y))).faces().iter().any(is_sliver));
    assert!(outcome.remap.unwrap().source_faces.is_sorted());
    assert_eq!(run(&to_length(100.0), &graded, None).0, graded);
}

#[test]
fn triangles_of_any_shape_are_covered_once() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for _ in 0..300 {
        let apex = [rng.random_range(-1.0..2.0), 10f64.powf(rng.random_range(-6.0..0.5)), 0.0];
        let lone = Mesh { positions: vec![[0.0; 3], [1.0, 0.0, 0.0], apex], triangles: vec![[0, 1, 2]] };
        let (fine, _) = run(&to_length(rng.random_range(0.05..1.0)), &lone, None);
        assert!(fine.faces().into_iter().all(|face| area_normal(face).z > 1e-5 * apex[1]), "{apex:?}");
        assert!((fine.area() / lone.area() - 1.0).abs() < 1e-6);
        assert_eq!(fine.triangles.len() + fine.open_edges() + 2, 2 * fine.positions.len());
    }
}

#[test]
fn seams_soups_fins_and_selections_leave_no_cracks() {
    let egg = Mesh::sphere(3.0).mapped(|p| Point::new(p.x * 2.3, p.y, p.z));
    for (mesh, options) in
        [egg.split(|p| p.z > 0.0), egg.soup()].iter().flat_map(|m| [(m, by_factor(3)), (m, to_length(0.4))])
    {
        run(&options, mesh, None).0.welded().assert_closed_manifold();
        // Twins disagree about some vertices.
        let weights: Vec<f32> =
            mesh.positions.iter().zip(0..).map(|(p, v)| f32::from(p[0] > 0.0 && v % 37 > 0)).collect();
        let (fine, _) = run(&options, mesh, Some(&weights));
        fine.welded().assert_closed_manifold();
        assert!(
            fine.positions.len() > mesh.positions.len()
                && fine.positions[mesh.positions.len()..].iter().all(|p| p[0] > 0.0)
        );
    }
    let mut finned = egg.clone();
    let [a, b, _] = egg.triangles[5];
    finned.positions.push((egg.points()[a as usize] * 1.5).into());
    finned.triangles.splice(0..0, [[a, a, b], [a, b, egg.positions.len() as u32]]);
    let (mut fine, _) = run(&by_factor(3), &finned.soup(), None);
    fine.triangles.drain(..9);
    assert_eq!(fine.welded().open_edges(), 6);
}

#[test]
fn values_follow_each_face_s_own_corners() {
    let sheet = Mesh::square(5).mapped(|p| p.map(|x| x * x + x));
    let value = |face: u32, p: Point| [p.x + 100.0 * f64::from(face), p.y];
    let values: Vec<f64> =
        sheet.faces().iter().zip(0..).flat_map(|(at, face)| at.map(|p| value(face, p))).flatten().collect();
    for options in [by_factor(3), to_length(1.1)] {
        let (fine, outcome) = run(&options, &sheet, None);
        let remap = outcome.remap.unwrap();
        let due = fine
            .faces()
            .into_iter()
            .zip(&remap.source_faces)
            .flat_map(|(at, &face)| at.map(|p| value(face, p)))
            .flatten();
        let carried = remap.transfer_to_corners(&sheet.triangles, &values, 2);
        assert!(
            carried.len() == 6 * fine.triangles.len() && carried.iter().zip(due).all(|(a, b)| (a - b).abs() < 1e-5)
        );
        let places = remap.transfer_to_vertices(sheet.positions.as_flattened(), 3);
        assert!(places.iter().zip(fine.positions.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}

#[test]
fn too_much_is_refused_with_its_size_and_threads_do_not_matter() {
    let (sphere, context) = (Mesh::sphere(10.0), Context::new(Some(3)).unwrap());
    let refusal = by_factor(1000).run(&sphere.input(), &context).unwrap_err();
    assert!(matches!(refusal, Error::NoRoom { count, .. } if count == 1e6 * sphere.triangles.len() as f64));
    assert!(matches!(to_length(1e-30).run(&sphere.input(), &context), Err(Error::NoRoom { .. })));
    assert_eq!(to_length(0.4).run(&sphere.input(), &context).unwrap(), run(&to_length(0.4), &sphere, None).1);
}

#[test]
fn quads_become_straight_grids_of_quads_whose_corner_values_stay_in_place() {
    let trapezoids = Mesh::square(4).mapped(|p| Point::new(p.x * (1.0 + 0.4 * p.y), p.y, 0.0));
    // The last two triangles are faces of their own.
    let polygons: Vec<u32> = (0..18).map(|triangle| triangle / 2 + u32::from(triangle == 17)).collect();
    let input = Input { polygons: Some(&polygons), ..trapezoids.input() };
    let outcome = by_factor(3).run(&input, &Context::new(Some(1)).unwrap()).unwrap();
    let remap = outcome.remap.unwrap();
    assert!(remap.fits(16, 18) && remap.quads.len() == 8 * 9 && remap.triangles.len() == 18 * 9);
    let fine = Mesh { positions: outcome.positions, triangles: remap.triangles.clone() };
    assert!(fine.open_edges() == 36 && (fine.area() - trapezoids.area()).abs() < 1e-9);
    for point in remap.quads.iter().flat_map(|&triangle| fine.faces()[triangle as usize]) {
        let steps = Point::new(point.x / (1.0 + 0.4 * point.y), point.y, 0.0) * 3.0;
        assert!((steps - steps.map(f64::round)).norm() < 1e-9, "{point}");
    }
    // Each quad has a chart of its own.
    let uvs = |mesh: &Mesh, sources: &[u32]| -> Vec<f64> {
        let of_face = |(face, &source): ([Point; 3], &u32)| face.map(|p| [p.x + f64::from(source / 2), p.y]);
        mesh.faces().into_iter().zip(sources).flat_map(of_face).flatten().collect()
    };
    let carried = remap.transfer_to_corners(&trapezoids.triangles, &uvs(&trapezoids, &Vec::from_iter(0..18)), 2);
    assert!(carried.iter().zip(uvs(&fine, &remap.source_faces)).all(|(got, due)| (got - due).abs() < 1e-5));
}
