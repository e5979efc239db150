//! Simplification, against analytic surfaces and a search of space for the closest point.

mod shapes;
mod soundness;

use scanmend_core::operation::{Outcome, Task};
use scanmend_core::report::Figure;
use scanmend_core::simplify::Options;
use scanmend_geometry::intersections::cross;
use scanmend_geometry::{Closest, Context, Error, Input, Point, area_normal};
use shapes::{Mesh, largest, mean};

fn to(faces: usize) -> Options {
    Options { faces: Some(faces), tolerance: None }
}

fn run_on(options: &Options, input: &Input, threads: usize) -> (Mesh, Outcome) {
    let outcome = options.run(input, &Context::new(Some(threads)).unwrap()).unwrap();
    let triangles = outcome.remap.as_ref().unwrap().triangles.clone();
    (Mesh { positions: outcome.positions.clone(), triangles }, outcome)
}

fn run(options: &Options, mesh: &Mesh) -> (Mesh, Outcome) {
    run_on(options, &mesh.input(), 1)
}

fn distances(points: &[Point], mesh: &Mesh) -> Vec<f64> {
    let closest = Closest::new(&mesh.points(), &mesh.triangles).unwrap();
    points.iter().map(|point| closest.find(point).0).collect()
}

fn centre([a, b, c]: [Point; 3]) -> Point {
    (a + b + c) / 3.0
}

fn crossings(mesh: &Mesh) -> usize {
    let faces = mesh.faces();
    faces.iter().enumerate().map(|(k, face)| faces[..k].iter().filter(|other| cross(face, other)).count()).sum()
}

#[test]
fn a_sphere_stays_closed_and_the_fit_brings_it_near_the_least_error() {
    let sphere = Mesh::sphere(20.0);
    let (light, outcome) = run(&to(500), &sphere);
    light.assert_closed_manifold();
    assert_eq!(light.triangles.len(), 500);
    // Equilateral faces that are fitted to a sphere lie about 0.026 edge² / radius from it on average.
    let least = 0.026 * (sphere.area() / 500.0 / 0.433) / 20.0;
    let error = mean(&distances(&sphere.points(), &light));
    assert!(error < 1.35 * least, "{error} against {least}");
    let [first, last] = [Figure::FirstError, Figure::Error].map(|figure| outcome.report.values(figure).sum::<f64>());
    assert!(last < 0.8 * first && (last / error - 1.0).abs() < 0.15, "{first} and {last} against {error}");
}

#[test]
fn a_box_comes_down_to_its_corners_and_a_sheet_to_its_outline() {
    let (light, _) = run(&Options::default(), &Mesh::cuboid([12, 9, 7]));
    light.assert_closed_manifold();
    assert_eq!(light.triangles.len(), 12);
    let is_corner = |point: &Point| (0..3).all(|k| point[k].abs().min((point[k] - [12.0, 9.0, 7.0][k]).abs()) < 1e-3);
    assert!(light.points().iter().all(is_corner), "{:?}", light.positions);

    let notched = Mesh::square(21).without(|at| at.x > 8.0 && at.x < 12.0 && at.y > 15.0);
    let (light, _) = run(&Options::default(), &notched);
    assert_eq!((light.triangles.len(), light.area()), (6, 380.0));
}

#[test]
fn a_tolerance_holds_both_ways_and_is_used() {
    let hills = Mesh::hills(60).noisy(0.01);
    let mut counts = Vec::new();
    for tolerance in [0.05, 0.2] {
        let (light, _) = run(&Options { faces: None, tolerance: Some(tolerance) }, &hills);
        let [there, back] = [(&hills, &light), (&light, &hills)].map(|(a, b)| largest(&distances(&a.points(), b)));
        assert!(there <= tolerance && there > 0.8 * tolerance && back <= tolerance, "{there} and {back}");
        counts.push(light.triangles.len());
    }
    assert!(counts[0] < 1500 && 3 * counts[1] < counts[0], "{counts:?}");
    let (light, outcome) = run(&Options { faces: Some(10), tolerance: Some(0.2) }, &hills);
    assert!(light.triangles.len() > 10 && outcome.report.undone[0].contains("tolerance"));
}

#[test]
fn no_face_mixes_two_uv_islands_whether_vertices_or_corners_hold_them() {
    let chart = |at: Point| u32::from(at.x + 0.3 * at.y > 1.0) + 2 * u32::from(at.z + (at.y / 3.0).sin() > 2.0);
    let sphere = Mesh::sphere(14.0);
    let wedges: Vec<u32> = sphere.faces().into_iter().flat_map(|face| [chart(centre(face)); 3]).collect();
    let split = sphere.split(chart);
    for input in [split.input(), Input { wedges: Some(&wedges), ..sphere.input() }] {
        let (light, outcome) = run_on(&to(400), &input, 1);
        light.welded().assert_closed_manifold();
        assert!(light.triangles.len() == 400 && (input.wedges.is_none() || light.open_edges() == 0));
        // Each corner's own position, and its island.
        let corners = sphere.faces().into_iter().flatten().zip(&wedges);
        let values: Vec<f64> = corners.flat_map(|(at, &chart)| [at.x, at.y, at.z, chart.into()]).collect();
        let remap = outcome.remap.unwrap();
        let carried = remap.transfer_to_corners(input.triangles, &values, 4);
        for ((face, values), &source) in light.faces().iter().zip(carried.chunks(12)).zip(&remap.source_faces) {
            for (corner, values) in face.iter().zip(values.chunks(4)) {
                assert_eq!(values[3], f64::from(wedges[3 * source as usize]));
                assert!((Point::from_column_slice(&values[..3]) - corner).norm() < 0.7);
            }
        }
    }
}

#[test]
fn the_sides_of_a_thin_shell_do_not_cross() {
    let outer = Mesh::sphere(10.0);
    let mut inner = outer.mapped(|p| Point::new(0.8 * p.x + 0.6 * p.y, 0.8 * p.y - 0.6 * p.x, p.z) * 0.985);
    inner.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let (light, _) = run(&to(500), &outer.joined(&inner));
    light.assert_closed_manifold();
    assert!(light.triangles.len() < 700, "{}", light.triangles.len());
    assert_eq!(crossings(&light), 0);
}

#[test]
fn a_dirty_soup_is_joined_and_wound_one_way_and_a_fin_stays() {
    let mut dirty = Mesh::sphere(10.0);
    (0..dirty.triangles.len()).step_by(17).for_each(|face| dirty.triangles[face].reverse());
    let [a, b, c] = dirty.triangles[40];
    dirty.triangles.extend([[a, b, c], [a, a, b]]);
    let (light, _) = run(&to(300), &dirty.soup());
    light.assert_closed_manifold();
    assert!(light.faces().into_iter().all(|face| area_normal(face).dot(&centre(face)) > 0.0));

    let tip = dirty.positions[a as usize].map(|x| 1.5 * x);
    dirty.triangles.push([a, b, dirty.positions.len() as u32]);
    dirty.positions.push(tip);
    let (light, _) = run(&to(300), &dirty);
    assert!(light.triangles.len() <= 300 && light.positions.contains(&tip) && light.open_edges() == 2);
}

#[test]
fn faces_outside_a_selection_and_vertices_on_a_border_stay_exactly() {
    let hills = Mesh::hills(40).mapped(|at| at * 0.37 + Point::repeat(4e6));
    let weights: Vec<f32> = (0..1600).map(|vertex| f32::from(vertex % 40 >= 10)).collect();
    let (light, _) = run_on(&to(1000), &Input { weights: Some(&weights), ..hills.input() }, 1);
    let outside = hills.triangles.iter().zip(hills.faces()).filter(|(corners, _)| corners.iter().all(|v| v % 40 < 10));
    let faces = light.faces();
    assert!(faces.len() <= 1000 && outside.into_iter().all(|(_, face)| faces.contains(&face)));
    let uses = light.edge_uses();
    let mut border = uses.keys().filter(|&&[a, b]| !uses.contains_key(&[b, a]));
    assert!(border.all(|&[a, _]| hills.positions.contains(&light.positions[a as usize])));
}

#[test]
fn a_fan_of_very_many_faces_comes_down_too() {
    let rim =
        (0..20_000).map(|k| f64::from(k) * std::f64::consts::TAU / 20_000.0).map(|turn| [turn.cos(), turn.sin(), 0.0]);
    let triangles = (0..20_000).map(|k| [20_000, k, (k + 1) % 20_000]).collect();
    let (light, _) = run(&to(64), &Mesh { positions: rim.chain([[0.0, 0.0, 1.0]]).collect(), triangles });
    assert!(light.triangles.len() <= 64 && (light.area() / (std::f64::consts::PI * 2f64.sqrt()) - 1.0).abs() < 0.01);
}

#[test]
fn any_thread_count_gives_the_same_result() {
    let hills = Mesh::hills(90).noisy(0.05);
    for options in [to(900), Options { faces: None, tolerance: Some(0.2) }] {
        assert_eq!(run_on(&options, &hills.input(), 1).1, run_on(&options, &hills.input(), 3).1);
    }
}

#[test]
fn what_cannot_be_done_is_said() {
    let (sphere, context) = (Mesh::sphere(4.0), Context::new(Some(1)).unwrap());
    let cloud = Input { triangles: &[], ..sphere.input() };
    assert_eq!(to(10).run(&cloud, &context), Err(Error::NoFaces));
    assert_eq!(to(9999).run(&sphere.input(), &context).unwrap().remap, None);
    let (light, outcome) = run(&to(2), &sphere);
    assert!(light.triangles.len() >= 4 && outcome.report.undone[0].starts_with("2 faces cannot be reached"));
}
