//! What the trained passes make of holes and of coarse meshes, against analytic surfaces.

mod shapes;

use std::f64::consts::TAU;

use scanmend_core::operation::Task;
use scanmend_core::{fill, restore, upsample};
use scanmend_geometry::{Context, Input, Point, Triangle, area_normal, corners};
use shapes::{Mesh, largest, mean};

fn run(task: &impl Task, mesh: &Mesh) -> Mesh {
    let input = Input { positions: &mesh.positions, triangles: &mesh.triangles, ..Input::default() };
    let outcome = task.run(&input, &Context::new(Some(2)).unwrap()).unwrap();
    Mesh { positions: outcome.positions, triangles: outcome.remap.unwrap().triangles }
}

fn punched(mesh: &Mesh, centre: [f64; 3], radius: f64) -> Mesh {
    let points = mesh.points();
    let stays = |face: &Triangle| corners(&points, face).iter().all(|p| (p - Point::from(centre)).norm() > radius);
    Mesh { triangles: mesh.triangles.iter().copied().filter(stays).collect(), ..mesh.clone() }
}

/// The middles of the faces from `first` on.
fn middles(mesh: &Mesh, first: usize) -> Vec<Point> {
    let points = mesh.points();
    mesh.triangles[first..].iter().map(|face| corners(&points, face).iter().sum::<Point>() / 3.0).collect()
}

fn off_cube(point: &Point, side: f64) -> f64 {
    (point.add_scalar(-side / 2.0).amax() - side / 2.0).abs()
}

fn upsampled(mesh: &Mesh, factor: usize) -> Mesh {
    run(&upsample::Options { factor, ..Default::default() }, mesh)
}

#[test]
fn holes_over_a_cube_s_edge_and_corner_come_back_sharp() {
    for (centre, radius) in [([0.0, 0.4, 15.3], 4.5), ([0.0, 1.0, 0.5], 5.5), ([0.0, 0.0, 15.0], 10.5)] {
        let holed = punched(&Mesh::cuboid([30; 3]), centre, radius);
        let filled = run(&fill::Options::default(), &holed);
        let gaps: Vec<f64> = middles(&filled, holed.triangles.len()).iter().map(|p| off_cube(p, 30.0)).collect();
        let tilts =
            filled.face_normals().into_iter().skip(holed.triangles.len()).map(|normal| normal.amax().min(1.0).acos());
        let tilt = mean(&tilts.collect::<Vec<_>>()).to_degrees();
        assert!(
            mean(&gaps) < 0.02 && largest(&gaps) < 0.3 && tilt < 2.0,
            "{centre:?}: {} {} {tilt}",
            mean(&gaps),
            largest(&gaps)
        );
    }
}

#[test]
fn a_frayed_hole_across_a_rough_room_s_corner_gets_the_corner() {
    let mut room = punched(&Mesh::cuboid([24; 3]), [0.0; 3], 8.5).mapped(|p| {
        let phase = p.dot(&Point::new(91.0, 57.0, 33.0));
        p + (Point::new(1.0, 2.0, 3.0) * phase).map(f64::sin) * if p.norm() < 9.8 { 0.4 } else { 0.15 }
    });
    room.triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
    let filled = run(&fill::Options::default(), &room);
    let gaps: Vec<f64> = middles(&filled, room.triangles.len()).iter().map(|p| off_cube(p, 24.0)).collect();
    let to_corner = filled.points()[room.positions.len()..].iter().map(|p| p.norm()).fold(f64::INFINITY, f64::min);
    assert!(mean(&gaps) < 0.16 && to_corner < 0.8, "{} {to_corner}", mean(&gaps));
}

#[test]
fn a_hole_in_a_sphere_comes_back_round() {
    for radius in [4.0, 11.0] {
        let holed = punched(&Mesh::sphere(20.0), [12.0, 16.0, 0.0], radius);
        let filled = run(&fill::Options::default(), &holed);
        let gaps: Vec<f64> = filled.points()[holed.positions.len()..].iter().map(|p| (p.norm() - 20.0).abs()).collect();
        assert!(largest(&gaps) < 0.015 * radius, "{radius}: {}", largest(&gaps));
    }
}

#[test]
fn a_hole_comes_back_true_in_a_gentle_bowl_and_over_a_shallow_crease() {
    let bowl: fn(Point) -> f64 = |p| p.norm_squared() / 200.0;
    for (height, limit) in [(bowl, 0.002), (|p| 0.12 * p.x.abs(), 0.004)] {
        let sheet = Mesh::square(41).mapped(|p| p - Point::new(20.0, 20.0, 0.0));
        let holed = punched(&sheet, [0.5, 0.0, 0.0], 5.0).mapped(|p| p + Point::z() * height(p));
        let new = run(&fill::Options::default(), &holed).points().split_off(holed.positions.len());
        let gaps: Vec<f64> = new.iter().map(|p| (p.z - height(Point::new(p.x, p.y, 0.0))).abs()).collect();
        assert!(mean(&gaps) < limit, "{}", mean(&gaps));
    }
}

#[test]
fn restore_fills_and_denoises_a_noisy_cube() {
    let holed = punched(&Mesh::cuboid([20; 3]).noisy(0.2), [0.0, 0.0, 10.0], 4.0);
    let restored = run(&restore::Options::default(), &holed);
    let gaps: Vec<f64> = middles(&restored, 0).iter().map(|p| off_cube(p, 20.0)).collect();
    assert!(restored.triangles.len() > holed.triangles.len());
    assert!(mean(&gaps) < 0.03 && largest(&gaps) < 0.5, "{} {}", mean(&gaps), largest(&gaps));
}

#[test]
fn a_coarse_sphere_gains_its_curve() {
    let coarse = Mesh::sphere(4.0);
    let error = |mesh: &Mesh| mean(&middles(mesh, 0).iter().map(|p| (p.norm() - 4.0).abs()).collect::<Vec<_>>());
    for factor in [3, 4] {
        let ratio = error(&upsampled(&coarse, factor)) / error(&coarse);
        assert!(ratio < 0.25, "{factor}: {ratio}");
    }
}

#[test]
fn a_large_mesh_gains_its_curve_where_it_is_gentle_and_where_it_is_tight() {
    let height = |p: &Point| {
        let knoll = 4.0 * (-((p.x - 30.0).powi(2) + (p.y - 30.0).powi(2)) / 25.0).exp();
        8.0 * (p.x / 17.0).sin() * (p.y / 21.0 + 0.5).cos() + knoll
    };
    let coarse = Mesh::square(165).mapped(|p| p + Point::z() * height(&p));
    let new = upsampled(&coarse, 2).points().split_off(coarse.positions.len());
    for (is_tight, limit) in [(false, 0.001), (true, 0.004)] {
        let here = new.iter().filter(|p| ((p.x - 30.0).hypot(p.y - 30.0) < 8.0) == is_tight);
        let gap = mean(&here.map(|p| (p.z - height(p)).abs()).collect::<Vec<_>>());
        assert!(gap < limit, "{gap}");
    }
}

#[test]
fn a_cube_stays_exactly_a_cube() {
    for side in [1, 3] {
        let fine = upsampled(&Mesh::cuboid([side; 3]), 4);
        assert!(fine.points().iter().all(|point| off_cube(point, side.into()) < 1e-12));
    }
}

#[test]
fn low_roofs_and_folded_sheets_keep_their_flat_faces() {
    for rise in [0.03, 0.2, 0.33] {
        let eaves = [[-2.0, -1.0, 0.0], [2.0, -1.0, 0.0], [2.0, 1.0, 0.0], [-2.0, 1.0, 0.0]];
        let roof = |half_ridge: f64| Mesh {
            positions: eaves.into_iter().chain([[-half_ridge, 0.0, rise], [half_ridge, 0.0, rise]]).collect(),
            triangles: vec![[0, 1, 5], [0, 5, 4], [1, 2, 5], [2, 3, 4], [2, 4, 5], [3, 0, 4], [0, 2, 1], [0, 3, 2]],
        };
        for half_ridge in [0.0, 1.0, 1.999] {
            let height = |p: &Point| rise * (1.0 - p.y.abs()).min((2.0 - p.x.abs()) / (2.0 - half_ridge));
            let fine = upsampled(&roof(half_ridge), 4).points();
            assert!(fine.iter().all(|p| p.z.min(height(p) - p.z).abs() < 1e-6), "{rise} {half_ridge}");
        }
        let zigzag = |x: f64| rise * (x.rem_euclid(2.0) - 1.0).abs();
        let fine = upsampled(&Mesh::square(14).mapped(|p| p + Point::z() * zigzag(p.x)), 4).points();
        assert!(fine.iter().all(|p| (p.z - zigzag(p.x)).abs() < 1e-6), "{rise}");
    }
}

#[test]
fn a_prism_of_many_sides_becomes_a_cylinder_with_flat_ends() {
    const SIDES: u32 = 16;
    let ring = |z: f64| {
        (0..SIDES).map(move |k| (TAU * f64::from(k) / f64::from(SIDES)).sin_cos()).map(move |(y, x)| [x, y, z])
    };
    let positions = ring(0.0).chain(ring(1.0)).chain([[0.0; 3], [0.0, 0.0, 1.0]]).collect();
    let wedge = |a: u32| {
        let b = (a + 1) % SIDES;
        [[a, b, b + SIDES], [a, b + SIDES, a + SIDES], [b, a, 2 * SIDES], [a + SIDES, b + SIDES, 2 * SIDES + 1]]
    };
    let fine = upsampled(&Mesh { positions, triangles: (0..SIDES).flat_map(wedge).collect() }, 4);
    let (points, mut gaps) = (fine.points(), Vec::new());
    for face in fine.triangles.iter().map(|face| corners(&points, face)) {
        if area_normal(face).normalize().z.abs() > 0.5 {
            assert!(face.iter().all(|point| point.z.min(1.0 - point.z).abs() < 1e-9));
        } else {
            gaps.extend(face.map(|point| (point.xy().norm() - 1.0).abs()));
        }
    }
    let sag = 1.0 - (TAU / f64::from(2 * SIDES)).cos();
    assert!(mean(&gaps) < 0.25 * sag, "{}", mean(&gaps) / sag);
}
