//! Scans of a room with a pillar, from a simulated laser.

use std::collections::HashSet;
use std::f64::consts::{SQRT_2, TAU};

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Distribution, Normal};
use scanmend_core::operation::{Outcome, Task};
use scanmend_core::parameters::Side;
use scanmend_core::{clean, denoise, reconstruct};
use scanmend_geometry::intersections::crossing_pairs;
use scanmend_geometry::{Context, Input, Point, area_normal, corners, sides};

const HALF: Point = Point::new(5.0, 3.5, 1.5);
/// The pillar stands on this place, with this radius.
const PILLAR: ([f64; 2], f64) = ([2.0, 1.0], 0.4);
const NOISE: f64 = 0.01;

fn range(station: &Point, ray: &Point) -> f64 {
    let (centre, flat) = (Point::new(PILLAR.0[0], PILLAR.0[1], station.z) - station, Point::new(ray.x, ray.y, 0.0));
    let nearest = flat.dot(&centre) / flat.norm_squared();
    let pillar = nearest - (PILLAR.1.powi(2) - (flat * nearest - centre).norm_squared()).sqrt() / flat.norm();
    let walls = Point::from_fn(|k, _| (HALF[k].copysign(ray[k]) - station[k]) / ray[k]).min();
    if nearest > 0.0 { walls.min(pillar) } else { walls }
}

fn miss(point: &Point) -> f64 {
    let pillar = (point.x - PILLAR.0[0]).hypot(point.y - PILLAR.0[1]) - PILLAR.1;
    (point.abs() - HALF).max().abs().min(pillar.abs())
}

/// From the middle of a room that lies at `from`.
fn scan(rings: usize, turns: usize, frames: usize, from: Point) -> Vec<[f64; 3]> {
    scan_at(Point::zeros(), rings, turns, frames).into_iter().map(|point| (from + point).into()).collect()
}

fn scan_at(station: Point, rings: usize, turns: usize, frames: usize) -> Vec<Point> {
    let (mut rng, noise) = (ChaCha8Rng::seed_from_u64(0), Normal::new(0.0, NOISE).unwrap());
    let shot = |shot: usize| {
        let tilt = 2.2 * ((shot / turns % rings) as f64 / rings as f64 - 0.5);
        let turn = TAU * (shot % turns) as f64 / turns as f64;
        let ray = Point::new(tilt.cos() * turn.cos(), tilt.cos() * turn.sin(), tilt.sin());
        station + ray * (range(&station, &ray) + noise.sample(&mut rng))
    };
    (0..rings * turns * frames).map(shot).collect()
}

fn run(task: &dyn Task, input: Input) -> Outcome {
    task.run(&input, &Context::new(None).unwrap()).unwrap()
}

fn cloud(positions: &[[f64; 3]]) -> Input<'_> {
    Input { positions, ..Input::default() }
}

/// Each face's middle, from the scanner, and its area normal.
fn faces(mesh: &Outcome, from: Point) -> Vec<(Point, Point)> {
    let places = mesh.remap.iter().flat_map(|remap| &remap.triangles).map(|face| corners(&mesh.positions, face));
    let face = |at: [Point; 3]| (at.iter().sum::<Point>() / 3.0 - from, area_normal(at));
    places.map(|at| face(at.map(Point::from))).collect()
}

fn share(faces: &[(Point, Point)], counts: impl Fn(&(Point, Point)) -> bool) -> f64 {
    let area = |face: &(Point, Point)| face.1.norm();
    faces.iter().filter(|face| counts(face)).map(area).sum::<f64>() / faces.iter().map(area).sum::<f64>()
}

fn inward(mesh: &Outcome, from: Point) -> f64 {
    share(&faces(mesh, from), |(middle, normal)| middle.dot(normal) < 0.0)
}

#[test]
fn rings_give_a_whole_room_that_faces_the_scanner_and_keeps_its_shadow_open() {
    let mesh = run(&reconstruct::Options::default(), cloud(&scan(40, 500, 1, Point::zeros())));
    let faces = faces(&mesh, Point::zeros());
    assert!(inward(&mesh, Point::zeros()) > 0.995 && share(&faces, |(middle, _)| miss(middle) < 0.2) > 0.999);
    // The walls, the floor and the ceiling have 242 square metres, less the shadow and two blind spots.
    let area = faces.iter().map(|face| face.1.norm() / 2.0).sum::<f64>();
    assert!((200.0..236.0).contains(&area), "{area}");
    let points: Vec<Point> = mesh.positions.iter().map(|&position| position.into()).collect();
    let crossing = crossing_pairs(&points, &mesh.remap.unwrap().triangles, &Context::new(None).unwrap());
    assert_eq!(crossing.unwrap(), Some(Vec::new()));
}

#[test]
fn a_shadow_is_as_wide_as_what_casts_it() {
    // Seen from the scanner, the faces cover the horizon but for a sliver beside each of the pillar's outlines.
    let mesh = run(&reconstruct::Options::default(), cloud(&scan(60, 160, 1, Point::zeros())));
    let span = |face| {
        let at = corners(&mesh.positions, face).map(Point::from);
        let crossing = |k: usize| {
            let (a, b) = (at[k], at[(k + 1) % 3]);
            (a.z * b.z < 0.0).then(|| a.lerp(&b, a.z / (a.z - b.z)))
        };
        let ends: Vec<Point> = (0..3).filter_map(crossing).collect();
        if let [from, to] = ends[..] { from.angle(&to) } else { 0.0 }
    };
    let open = TAU - mesh.remap.iter().flat_map(|remap| &remap.triangles).map(span).sum::<f64>();
    assert!((0.0..0.6).contains(&(open / (TAU / 160.0))), "{open}");
}

#[test]
fn the_side_follows_the_viewpoint_the_normals_or_the_density_and_can_be_flipped() {
    let from = Point::new(40.0, -25.0, 7.0);
    let points = scan(60, 160, 1, from);
    let meshed = |viewpoint, flip, normals: Option<&[[f32; 3]]>| {
        let options = reconstruct::Options { side: Side { viewpoint, flip }, ..Default::default() };
        inward(&run(&options, Input { normals, ..cloud(&points) }), from)
    };
    let outward: Vec<[f32; 3]> = points.iter().map(|&point| (Point::from(point) - from).cast().into()).collect();
    assert!(meshed(Some(from.into()), false, None) > 0.99 && meshed(Some(from.into()), true, None) < 0.01);
    assert!(meshed(None, false, None) > 0.9 && meshed(None, false, Some(&outward)) < 0.1);
}

#[test]
fn cleaning_takes_the_side_too() {
    let from = Point::new(40.0, -25.0, 7.0);
    let points = scan(40, 100, 1, from);
    let cleaned = |flip| {
        let options = clean::Options { side: Side { viewpoint: Some(from.into()), flip }, ..Default::default() };
        inward(&run(&options, cloud(&points)), from)
    };
    assert!(cleaned(false) > 0.9 && cleaned(true) < 0.1);
}

#[test]
fn the_scanner_s_own_mount_is_not_joined_to_what_lies_behind_it() {
    // Its rays end well within ten noises of the scanner, in a ragged rim.
    let mut points = scan(80, 200, 1, Point::zeros());
    for (shot, point) in points.iter_mut().enumerate().filter(|(shot, _)| shot / 200 < 6 + shot * shot % 7 / 3) {
        let range = if shot / 200 < 6 { 0.08 } else { 0.2 } + NOISE * (shot * shot % 5) as f64 / 2.0;
        *point = (Point::from(*point).normalize() * range).into();
    }
    let side = Side { viewpoint: Some([0.0; 3]), flip: false };
    let mesh = run(&reconstruct::Options { side, vertices: Some(100_000), ..Default::default() }, cloud(&points));
    for face in &mesh.remap.unwrap().triangles {
        let [a, b, c] = corners(&mesh.positions, face).map(|corner| Point::from(corner).norm());
        assert!(a.max(b).max(c) < 1.8 * a.min(b).min(c), "{a} {b} {c}");
    }
}

#[test]
fn a_slanted_outline_has_no_stairs() {
    // A board stands on its corner before the wall. Its sides are 4.8 long in all.
    let mut points = scan(120, 340, 1, Point::zeros());
    for point in points.iter_mut().filter(|[x, y, z]| y.abs() + z.abs() < -x * 0.3 * SQRT_2) {
        *point = point.map(|along| along * -2.0 / point[0]);
    }
    let mesh = run(&reconstruct::Options::default(), cloud(&points));
    let is_on_board = |&vertex: &u32| matches!(mesh.positions[vertex as usize], [x, y, z] if x < -1.9 && x > -2.1 && y.abs() + z.abs() < 1.0);
    let board = mesh.remap.iter().flat_map(|remap| &remap.triangles).filter(|face| face.iter().all(is_on_board));
    let edges: HashSet<[u32; 2]> = board.copied().flat_map(sides).collect();
    let at = |vertex: u32| Point::from(mesh.positions[vertex as usize]);
    let outline = edges.iter().filter(|&&[a, b]| !edges.contains(&[b, a])).map(|&[a, b]| (at(a) - at(b)).norm());
    let length = outline.sum::<f64>();
    assert!((length / 4.8 - 1.0).abs() < 0.03, "{length}");
}

#[test]
fn what_a_second_station_saw_behind_the_pillar_does_not_tear_it() {
    let stations = [Point::zeros(), Point::new(0.9, -0.9, 0.1)];
    let points: Vec<[f64; 3]> = stations.into_iter().flat_map(|at| scan_at(at, 120, 340, 1)).map(Into::into).collect();
    let mesh = run(&reconstruct::Options::default(), cloud(&points));
    let is_on_pillar = |at: &Point| (at.x - PILLAR.0[0]).hypot(at.y - PILLAR.0[1]) < 1.1 * PILLAR.1 && at.z.abs() < 1.0;
    let faces = faces(&mesh, Point::zeros());
    let area = faces.iter().filter(|face| is_on_pillar(&face.0)).map(|face| face.1.norm() / 2.0).sum::<f64>();
    // The two see half way round it between them, less the rims that they only graze.
    assert!(area > 0.4 * 2.0 * TAU * PILLAR.1, "{area}");
    assert!(!mesh.report.summary.contains("as a scanner"), "{}", mesh.report.summary);
}

#[test]
fn more_frames_leave_less_noise() {
    let left = |frames| {
        let mut options = denoise::Options::default();
        options.cloud.normals = true;
        let result = run(&options, cloud(&scan(60, 160, frames, Point::zeros())));
        let pairs = result.positions.iter().zip(result.normals.as_ref().unwrap());
        assert!(pairs.into_iter().all(|(&at, normal)| Point::from(at).dot(&Point::from(normal.map(f64::from))) < 0.0));
        result.positions.iter().map(|&at| miss(&at.into())).sum::<f64>() / result.positions.len() as f64
    };
    let (one, many) = (left(1), left(9));
    assert!(one < 0.4 * NOISE && many < one, "{one} {many}");
}
