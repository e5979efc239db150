//! Filling the holes of meshes: which are filled, and that the patches are sound.

mod shapes;
mod soundness;

use std::f64::consts::TAU;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use nalgebra::Matrix3;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scanmend_core::fill::{Options, Survey, fill_mesh, initial_fill, survey};
use scanmend_core::operation::{Outcome, Task};
use scanmend_core::parameters::Holes;
use scanmend_core::report::Figure;
use scanmend_geometry::{Context, Error, OrientedMesh, Point, area_normal};
use shapes::Mesh;
use soundness::run;

fn fill_with(mesh: &Mesh, holes: Holes, weights: Option<&[f32]>) -> (Mesh, Outcome) {
    let (filled, outcome) = run(&Options { holes, ..Options::default() }, mesh, weights);
    assert_eq!(filled.triangles[..mesh.triangles.len()], mesh.triangles);
    (filled, outcome)
}

fn fill(mesh: &Mesh) -> (Mesh, Outcome) {
    fill_with(mesh, Holes::default(), None)
}

fn filled_and_left(outcome: &Outcome) -> [f64; 2] {
    [Figure::HolesFilled, Figure::HolesLeft].map(|figure| outcome.report.values(figure).next().unwrap())
}

fn ball(x: f64, y: f64, z: f64, radius: f64) -> impl Fn(Point) -> bool {
    move |point| (point - Point::new(x, y, z)).norm() < radius
}

/// A cylinder round the z axis, with `around` edges of unit length at each open end.
fn tube(around: u32, rings: u32) -> Mesh {
    let place = |v: u32| {
        let (sine, cosine) = (TAU * f64::from(v % around) / f64::from(around)).sin_cos();
        [cosine * f64::from(around) / TAU, sine * f64::from(around) / TAU, f64::from(v / around)]
    };
    let cells = (0..around * (rings - 1)).map(|v| (v, v / around * around + (v + 1) % around));
    Mesh {
        positions: (0..around * rings).map(place).collect(),
        triangles: cells.flat_map(|(a, b)| [[a, b, b + around], [a, b + around, a + around]]).collect(),
    }
}

/// No edge passes through a face, where either is new. Each pair is solved as three linear equations.
fn assert_uncut(mesh: &Mesh, old: usize) {
    let faces = mesh.faces();
    for (new, other) in (old..faces.len()).flat_map(|new| (0..new).map(move |other| (new, other))) {
        if (faces[new][0] - faces[other][0]).norm_squared() > 25.0 {
            continue;
        }
        for (edges, [a, b, c]) in [(faces[new], faces[other]), (faces[other], faces[new])] {
            for [from, to] in [0, 1, 2].map(|k| [edges[k], edges[(k + 1) % 3]]) {
                let system = Matrix3::from_columns(&[b - a, c - a, from - to]);
                let inverse = system.try_inverse().filter(|_| system.determinant().abs() > 1e-6);
                let Some([u, v, along]) = inverse.map(|inverse| <[f64; 3]>::from(inverse * (from - a))) else {
                    continue;
                };
                let is_through = [u, v, 1.0 - u - v, along, 1.0 - along].iter().all(|&share| share > 1e-6);
                assert!(!is_through, "{edges:?} cuts {:?}", [a, b, c]);
            }
        }
    }
}

#[test]
fn randomly_punched_meshes_close_without_cuts() {
    let bumpy = Mesh::sphere(8.0).mapped(|p| p * (1.0 + 0.15 * (0.6 * p.x).sin() * (0.5 * p.y).cos()));
    let shapes = [Mesh::sphere(8.0), Mesh::cuboid([14, 11, 9]), bumpy, Mesh::sphere(8.0).noisy(0.15)];
    for seed in 0..36 {
        let (mut rng, whole) = (ChaCha8Rng::seed_from_u64(seed), &shapes[seed as usize % 4]);
        // Ragged rims have scraps that hang by a vertex, islands, and holes that touch.
        let (raggedness, mut punched) = ([0.01, 0.7, 1.5][seed as usize % 3], whole.clone());
        for _ in 0..3 {
            let (centre, radius) =
                (whole.points()[rng.random_range(0..whole.positions.len())], rng.random_range(1.0..3.5));
            punched = punched.without(|p| (p - centre).norm() < radius + rng.random_range(-raggedness..raggedness));
        }
        let (filled, outcome) = fill(&punched);
        println!("seed {seed}: {:?}", outcome.report);
        filled.assert_closed_manifold();
        assert_uncut(&filled, punched.triangles.len());
        assert!((filled.area() / whole.area() - 1.0).abs() < 0.06);
    }
}

#[test]
fn the_initial_fill_is_even_and_continues_a_sphere() {
    let punched = Mesh::sphere(20.0).without(ball(20.0, 0.0, 0.0, 7.0));
    let initial = initial_fill(&punched.input(), &Holes::default(), &Context::new(Some(1)).unwrap()).unwrap();
    let [hole] = &initial.caps[..] else { panic!("there is one hole") };
    // A flat lid would be 1.2 too low.
    assert!(initial.points[hole.points.clone()].iter().all(|point| (point.norm() - 20.0).abs() < 0.1));
    let missing = Mesh::sphere(20.0).triangles.len() - punched.triangles.len();
    assert!((0.8..1.3).contains(&(hole.triangles.len() as f64 / missing as f64)));
    for triangle in &initial.triangles[hole.triangles.clone()] {
        let [a, b, c] = triangle.map(|vertex| initial.points[vertex as usize]);
        assert!(
            [(b - a).angle(&(c - a)), (a - b).angle(&(c - b)), (a - c).angle(&(b - c))]
                .iter()
                .all(|&angle| angle > 0.3)
        );
    }
}

#[test]
fn a_winding_hole_with_islands_in_a_sheet_is_covered_once() {
    let islands = [ball(12.0, 12.0, 0.0, 2.0), ball(17.0, 8.0, 0.0, 1.0)];
    let in_hole = |p: Point| {
        (4.0..26.0).contains(&p.x)
            && (4.0..26.0).contains(&p.y)
            && (p.x < 20.0 && p.y < 18.0 || p.y > 22.0 || p.x < 7.0)
    };
    let mut punched = Mesh::square(31).without(|p| in_hole(p) && !islands.iter().any(|island| island(p)));
    for turned in [false, true] {
        for (face, triangle) in punched.faces().iter().zip(&mut punched.triangles) {
            if turned && ball(12.0, 12.0, 0.0, 4.0)(face[0]) {
                triangle.swap(0, 1);
            }
        }
        let (filled, outcome) = fill(&punched);
        assert_eq!((filled_and_left(&outcome), filled.open_edges()), ([1.0, 0.0], 120));
        assert!((filled.area() - 900.0).abs() < 0.5);
    }
}

#[test]
fn outer_borders_are_told_from_holes() {
    let count = |mesh: Mesh| {
        let Survey { holes, outer_borders } = survey(&mut OrientedMesh::new(&mesh.positions, &mesh.triangles));
        (holes.len(), outer_borders.len())
    };
    let sphere = Mesh::sphere(8.0);
    assert_eq!(count(Mesh::square(20).without(ball(9.5, 9.5, 0.0, 8.0))), (1, 1));
    assert_eq!(count(sphere.without(|p| p.z < 0.0)), (0, 1));
    assert_eq!(count(sphere.without(|p| p.z < -5.0)), (1, 0));
    assert_eq!(count(Mesh::cuboid([5; 3]).without(|p| p.z == 5.0)), (1, 0));
    assert_eq!(count(tube(40, 12).without(|p| p.x > 5.0)), (0, 1));
    assert_eq!(count(tube(12, 30)), (2, 0));
    assert_eq!(count(Mesh::square(5).joined(&Mesh::square(5).mapped(|p| p + Point::z()))), (0, 2));
    assert_eq!(count(sphere.soup()), (0, 0));
    assert_eq!(count(sphere.split(|p| p.x > 0.0).noisy(1e-7)), (0, 0));
}

#[test]
fn all_closes_open_scans_behind_them() {
    let rolling = Mesh::square(24).mapped(|p| p + Point::z() * 2.0 * (0.5 * p.x).sin() * (0.4 * p.y).sin());
    for scan in
        [Mesh::square(12), rolling, Mesh::sphere(8.0).without(|p| p.z < 0.0), tube(30, 8).without(|p| p.x > 3.0)]
    {
        assert_eq!(fill(&scan).0, scan);
        let (filled, _) = fill_with(&scan, Holes { all: true, ..Holes::default() }, None);
        filled.assert_closed_manifold();
        assert_uncut(&filled, scan.triangles.len());
        assert!(filled.faces().iter().map(|[a, b, c]| a.dot(&b.cross(c))).sum::<f64>() > 6.0);
    }
}

#[test]
fn a_level_cut_gets_a_flat_cap_through_noise_and_teeth_and_at_any_slope() {
    let toothed = tube(90, 40).mapped(|p| p + Point::z() * 0.6 * (1.7 * p.x + 2.3 * p.y).sin());
    let cone = tube(60, 30).mapped(|p| Point::new(p.x * (1.0 + 0.1 * p.z), p.y * (1.0 + 0.1 * p.z), p.z));
    let shaken = |sigma: f64| tube(90, 40).mapped(|p| p + Point::z() * sigma * (91.0 * p.x + 57.0 * p.y).sin());
    for open in [shaken(0.007), shaken(0.14), toothed, cone] {
        let lowest = open.points().iter().map(|p| p.z).fold(0.0, f64::min);
        let new = fill(&open).0.points().split_off(open.positions.len());
        let middle: Vec<f64> = new.iter().filter(|p| p.z < 15.0 && p.xy().norm() < 7.0).map(|p| p.z).collect();
        assert!(middle.len() > 50 && middle.iter().all(|z| (z - lowest).abs() < 0.1), "{middle:?}");
    }
}

#[test]
fn an_object_whose_sides_curve_in_to_the_ground_stands_flat() {
    let rounded = |p: Point| p * 16.0 / (p.xy().norm().powi(6) + (0.7 * p.z).powi(6)).powf(1.0 / 6.0);
    let open = Mesh::sphere(20.0).mapped(rounded).without(|p| p.z < -21.8);
    let lowest = |mesh: &Mesh| mesh.faces().as_flattened().iter().map(|p| p.z).fold(0.0, f64::min);
    // The whole shape reaches to -22.86.
    assert!((lowest(&fill(&open).0) - lowest(&open)).abs() < 0.05);
}

#[test]
fn all_gives_a_scan_of_the_ground_a_thin_flat_base() {
    let height = |p: Point| 8.0 * (-(p.xy().add_scalar(-15.0)).norm_squared() / 20.0).exp() + (0.4 * p.x).sin();
    let is_outside = |p: Point| p.xy().add_scalar(-15.0).norm() > 12.0 + (0.9 * p.x).sin();
    let ground = Mesh::square(31).without(is_outside).mapped(|p| p + Point::z() * height(p));
    let (filled, _) = fill_with(&ground, Holes { all: true, ..Holes::default() }, None);
    filled.assert_closed_manifold();
    assert_uncut(&filled, ground.triangles.len());
    let lowest = filled.faces().as_flattened().iter().map(|p| p.z).fold(0.0, f64::min);
    let base = filled.without(|middle| middle.z > lowest + 1e-9).area();
    assert!(lowest > -2.0 && base > 0.97 * ground.mapped(|p| p - Point::z() * p.z).area(), "{lowest} {base}");
}

#[test]
fn all_fails_if_an_opening_stays_and_the_partial_result_lists_it() {
    let rod = Mesh::cuboid([1, 1, 60]).mapped(|p| p + Point::new(0.4, 0.3, -5.2));
    let pierced = Mesh::sphere(8.0).without(|p| p.z > 7.0).without(ball(8.0, 0.0, 0.0, 2.0)).joined(&rod);
    let (holes, context) = (Holes { all: true, ..Holes::default() }, Context::new(Some(1)).unwrap());
    let filled = fill_mesh(&pierced.input(), &holes, None, &context).unwrap();
    let [left] = &filled.left[..] else { panic!("{:?}", filled.left) };
    assert!(
        filled_and_left(&filled.outcome) == [1.0, 1.0]
            && left.vertices.iter().all(|&v| pierced.positions[v as usize][2] > 6.0)
    );
    let error = Options { holes, ..Options::default() }.run(&pierced.input(), &context).unwrap_err();
    assert!(error.to_string().contains(&left.reason), "{error}");
}

#[test]
fn size_and_selection_choose_holes_and_the_rest_are_reported() {
    let punched = Mesh::square(30).without(ball(8.0, 8.0, 0.0, 5.0)).without(ball(22.0, 22.0, 0.0, 2.0));
    let is_in_small_hole =
        |filled: &Mesh| filled.faces()[punched.triangles.len()..].iter().all(|face| face[0].x > 18.0);
    let (filled, outcome) =
        fill_with(&punched, Holes { max_size: Some(8.0), group: Some("patch".into()), all: false }, None);
    assert!(is_in_small_hole(&filled) && filled_and_left(&outcome) == [1.0, 1.0]);
    assert!(outcome.report.undone[0].ends_with("at (8.0, 8.0, 0.0): it is wider than 8.00"), "{:?}", outcome.report);
    assert_eq!(outcome.remap.unwrap().group.as_deref(), Some("patch"));

    let weights: Vec<f32> = punched.positions.iter().map(|p| if p[0] > 9.0 { 0.5 } else { 0.0 }).collect();
    let (filled, outcome) = fill_with(&punched, Holes::default(), Some(&weights));
    assert!(is_in_small_hole(&filled) && outcome.report.undone[0].ends_with("only part of its rim is selected"));
}

#[test]
fn a_hole_with_a_rod_through_it_is_left_and_the_other_filled() {
    let rod = Mesh::cuboid([1, 1, 60]).mapped(|p| p + Point::new(7.4, 7.3, -30.2));
    let punched = Mesh::square(30).without(ball(8.0, 8.0, 0.0, 3.0)).without(ball(22.0, 22.0, 0.0, 2.0)).joined(&rod);
    let (_, outcome) = fill(&punched);
    assert_eq!(filled_and_left(&outcome), [1.0, 1.0]);
    assert!(outcome.report.undone[0].ends_with("a patch would cut through the mesh"), "{:?}", outcome.report);
}

#[test]
fn patches_keep_clear_of_a_wall_and_of_each_other() {
    let open = Mesh::sphere(8.0).without(|p| p.z > 6.0);
    let wall = Mesh::cuboid([20, 20, 1]).mapped(|p| p + Point::new(-10.1, -10.2, 7.0));
    for mesh in [open.joined(&wall), open.joined(&open.mapped(|p| Point::new(0.1 - p.x, p.y, 14.0 - p.z)))] {
        let (filled, _) = fill(&mesh);
        filled.assert_closed_manifold();
        assert_uncut(&filled, mesh.triangles.len());
    }
}

#[test]
fn rims_that_have_no_plain_shadow_close() {
    let spiral = |p: Point| p.z.abs() < 9.0 && (p.y.atan2(p.x) - 0.8 * p.z).rem_euclid(TAU) < 1.6;
    let band = |p: Point| (p.z - 10.0).abs() < 2.0 && p.x > 1.0;
    for whole_and_hole in [(Mesh::sphere(12.0), &spiral as &dyn Fn(Point) -> bool), (Mesh::cuboid([7, 7, 20]), &band)] {
        let punched = whole_and_hole.0.without(whole_and_hole.1);
        let (filled, _) = fill(&punched);
        filled.assert_closed_manifold();
        assert_uncut(&filled, punched.triangles.len());
        assert!((filled.area() / whole_and_hole.0.area() - 1.0).abs() < 0.06);
    }
}

#[test]
fn soups_fins_cracks_and_bad_winding_do_not_stop_it() {
    let punched = Mesh::sphere(8.0).without(ball(8.0, 0.0, 0.0, 3.0)).without(ball(-8.0, 0.3, 0.6, 0.4));
    let (filled, _) = fill(&punched.soup());
    filled.welded().assert_closed_manifold();
    let shared = |&[a, b]: &[u32; 2]| (a.max(b) as usize) < 3 * punched.triangles.len();
    let new = Mesh { triangles: filled.triangles[punched.triangles.len()..].to_vec(), ..filled };
    assert_eq!(
        new.edge_uses().into_keys().filter(shared).filter(|[a, b]| a / 3 == b / 3).count(),
        punched.open_edges()
    );

    let mut untidy = punched.clone();
    untidy.triangles.iter_mut().step_by(5).for_each(|triangle| triangle.swap(0, 1));
    let [a, b, _] = untidy.triangles[0];
    untidy.positions.extend([[f64::MAX; 3], (untidy.points()[a as usize] * 1.2).into()]);
    untidy.triangles.extend([[a, b, untidy.positions.len() as u32 - 1], [a, a, b], untidy.triangles[7]]);
    let (filled, outcome) = fill(&untidy);
    assert!(outcome.report.undone[0].starts_with("left 2 edges open"), "{:?}", outcome.report);
    Mesh { triangles: [&punched.triangles, &filled.triangles[untidy.triangles.len()..]].concat(), ..filled }
        .assert_closed_manifold();

    let mut cracked = Mesh::cuboid([2; 3]);
    let ([a, b, c], points) = (cracked.triangles.swap_remove(0), cracked.points());
    let middle = cracked.positions.len() as u32;
    cracked
        .positions
        .extend([0.25, 0.75].map(|share| <[f64; 3]>::from(points[a as usize].lerp(&points[b as usize], share))));
    cracked.triangles.extend([[a, middle, c], [middle, middle + 1, c], [middle + 1, b, c]]);
    let (filled, _) = fill(&cracked);
    filled.assert_closed_manifold();
    assert!((filled.area() - 24.0).abs() < 1e-9);
}

#[test]
fn a_long_rim_gets_triangles_that_grow_inward() {
    let cup = tube(3000, 3).mapped(|p| Point::new(p.x, p.y, 0.0) * (1.0 - p.z / 477.0));
    let initial = initial_fill(&cup.input(), &Holes::default(), &Context::new(Some(1)).unwrap()).unwrap();
    let filled =
        Mesh { positions: initial.points.iter().map(|&point| point.into()).collect(), triangles: initial.triangles };
    // At the rim's density there would be 800,000.
    assert!(initial.caps[0].points.len() < 30_000 && filled.open_edges() == 3000);
    assert!(filled.face_normals().iter().all(|normal| normal.z > 0.999));
}

/// Left of x = 15 the sheet has one chart, and right of it another that is turned and far away. The texture repeats.
fn atlas(is_right: bool, p: Point) -> [f64; 2] {
    if is_right { [15.0 + 0.02 * p.y, 5.0 - 0.02 * p.x] } else { [0.01 * p.x, 0.01 * p.y] }
}

fn assert_in_one_chart(face: &[Point; 3], uvs: [[f64; 2]; 3]) {
    for (point, uv) in face.iter().zip(uvs) {
        let due = atlas(uvs[0][0] > 2.0, *point);
        assert!((uv[0] - due[0]).hypot(uv[1] - due[1]) < 1e-3, "{uvs:?}");
    }
}

#[test]
fn uvs_go_on_within_each_chart_whether_seams_are_in_corners_or_vertices() {
    let across_seam = Mesh::square(30).without(ball(14.0, 15.0, 0.0, 6.0)).without(ball(15.0, 4.0, 0.0, 0.9));
    let foreign_island = Mesh::square(30).without(|p| ball(15.0, 15.0, 0.0, 7.0)(p) && !ball(15.0, 15.0, 0.0, 2.0)(p));
    let sides: [&dyn Fn(Point) -> bool; 2] = [&|p| p.x > 15.0, &|p| p.x > 27.0 || ball(15.0, 15.0, 0.0, 4.0)(p)];
    for (punched, is_right) in [across_seam, foreign_island].into_iter().zip(sides) {
        let corner_uvs = |mesh: &Mesh| -> Vec<[f64; 2]> {
            mesh.faces()
                .iter()
                .flat_map(|face| face.map(|p| atlas(is_right(face.iter().sum::<Point>() / 3.0), p)))
                .collect()
        };
        let (filled, outcome) = fill(&punched);
        let carried =
            outcome.remap.unwrap().transfer_to_corners(&punched.triangles, corner_uvs(&punched).as_flattened(), 2);
        assert_eq!(carried.len(), 6 * filled.triangles.len());
        for (face, uvs) in filled.faces().iter().zip(carried.as_chunks().0.as_chunks().0) {
            assert_in_one_chart(face, *uvs);
        }

        let split = punched.split(is_right);
        let mut uvs = vec![[0.0; 2]; split.positions.len()];
        split
            .triangles
            .as_flattened()
            .iter()
            .zip(corner_uvs(&split))
            .for_each(|(&vertex, uv)| uvs[vertex as usize] = uv);
        let (filled, outcome) = fill(&split);
        let carried = outcome.remap.unwrap().transfer_to_vertices(uvs.as_flattened(), 2);
        for (face, triangle) in filled.faces().iter().zip(&filled.triangles) {
            assert_in_one_chart(face, triangle.map(|vertex| carried.as_chunks().0[vertex as usize]));
        }
        assert_eq!(filled.welded().open_edges(), 116);
    }
}

#[test]
fn the_uvs_of_an_atlas_stay_on_the_faces_round_a_hole() {
    let punched = Mesh::square(30).without(ball(15.0, 15.0, 0.0, 6.0));
    let uvs: Vec<f64> = punched.faces().iter().flatten().flat_map(|p| [p.x / 30.0, p.y / 30.0]).collect();
    let carried = fill(&punched).1.remap.unwrap().transfer_to_corners(&punched.triangles, &uvs, 2);
    assert!(carried.len() > uvs.len() && carried.starts_with(&uvs));
    for &[a, b, c, d, e, f] in carried[uvs.len()..].as_chunks().0 {
        let from_middle = (10.0 * (a + c + e) - 15.0).hypot(10.0 * (b + d + f) - 15.0);
        assert!((5.5..8.0).contains(&from_middle), "{from_middle}");
    }
}

#[test]
fn the_cap_of_an_unrolled_tube_gets_uvs_with_area() {
    let open = tube(24, 30);
    let unrolled = |triangle: &[u32; 3]| {
        let wraps = triangle.iter().any(|vertex| vertex % 24 == 23);
        triangle.map(|v| [f64::from(if wraps && v % 24 == 0 { 24 } else { v % 24 }), f64::from(v / 24)])
    };
    let uvs: Vec<f64> = open.triangles.iter().flat_map(unrolled).flatten().collect();
    let (filled, outcome) = fill(&open);
    let carried = outcome.remap.unwrap().transfer_to_corners(&open.triangles, &uvs, 2);
    for (face, uvs) in filled.faces().into_iter().zip(carried.as_chunks::<2>().0.as_chunks::<3>().0) {
        let stretch = area_normal(uvs.map(|[u, v]| Point::new(u, v, 0.0))).z / area_normal(face).norm();
        assert!((0.2..5.0).contains(&stretch), "{stretch}");
    }
}

#[test]
fn colours_are_smooth_and_within_the_rim_s_range_even_in_a_soup() {
    let punched = Mesh::square(30).without(ball(14.0, 15.0, 0.0, 6.0));
    for mesh in [punched.soup(), punched] {
        let colours: Vec<f64> =
            mesh.positions.iter().flat_map(|p| [p[0] / 30.0, f64::from(p[1] > 15.0), 0.3, 1.0]).collect();
        let (filled, outcome) = fill(&mesh);
        let carried = outcome.remap.unwrap().transfer_to_vertices(&colours, 4);
        assert_eq!((&carried[..colours.len()], carried.len()), (&colours[..], 4 * filled.positions.len()));
        for (position, colour) in filled.positions.iter().zip(carried.chunks(4)) {
            assert!(
                (colour[0] - position[0] / 30.0).abs() < 2e-3
                    && (0.0..=1.0).contains(&colour[1])
                    && colour[2..] == [0.3, 1.0]
            );
        }
    }
}

#[test]
fn threads_units_and_origin_do_not_matter_and_it_can_be_cancelled() {
    let punched = Mesh::sphere(8.0).noisy(0.02).without(ball(8.0, 0.0, 0.0, 3.0)).without(ball(0.0, 8.0, 0.0, 4.0));
    let (filled, outcome) = fill(&punched);
    assert_eq!(Options::default().run(&punched.input(), &Context::new(Some(3)).unwrap()).unwrap(), outcome);
    for (scale, origin) in [(1e-9, 0.0), (1e3, 1e9)] {
        let moved = fill(&punched.mapped(|p| p * scale + Point::repeat(origin))).0;
        assert_eq!(moved.triangles.len(), filled.triangles.len());
        assert!(shapes::largest(&moved.mapped(|p| (p - Point::repeat(origin)) / scale).distances_to(&filled)) < 0.01);
    }
    let cancelled = Context::new(Some(1)).unwrap().with_cancel(Arc::new(AtomicBool::new(true)));
    assert_eq!(Options::default().run(&punched.input(), &cancelled), Err(Error::Cancelled));
}
