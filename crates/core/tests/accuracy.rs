//! Each operation, through the registry, against a surface that is known exactly.
//!
//! Each case records the error that it gives, so that a change which costs accuracy shows here. When a change gains
//! accuracy, record the new error: `--nocapture` prints them all.

mod shapes;

use std::collections::HashSet;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use scanmend_core::operation::Task;
use scanmend_core::parameters::Value;
use scanmend_core::registry::operation;
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::intersections::crossing_pairs;
use scanmend_geometry::{Closest, Context, Input, KdTree, Point, area_normal, corners, sides};
use shapes::{Mesh, mean};

/// Room for the rounding of other processors.
const SLACK: f64 = 1.1;
const RADIUS: f64 = 10.0;
const AREA: f64 = 6.0 * std::f64::consts::PI * RADIUS * RADIUS;

/// An operation's name, and then settings such as `factor=2`.
fn task(line: &str) -> Box<dyn Task> {
    let mut words = line.split(' ');
    let mut task = (operation(words.next().unwrap()).unwrap().new_task)();
    for (name, text) in words.map(|word| word.split_once('=').unwrap()) {
        task.set(name, text.parse().map_or(Value::Text(text), Value::Number)).unwrap();
    }
    task
}

fn assert_as_recorded(cases: &[(&str, f64)], error: impl Fn(&dyn Task) -> f64) {
    let mut worse = Vec::new();
    for &(line, recorded) in cases {
        let found = error(&*task(line));
        println!("{line}: {found:.4}, recorded {recorded}");
        if found > SLACK * recorded || found.is_nan() {
            worse.push((line, found));
        }
    }
    assert!(worse.is_empty(), "less accurate than recorded: {worse:?}");
}

/// A closed cylinder as high as it is wide, which has flat faces, a curve and creases.
fn cylinder(cells: u32) -> Mesh {
    Mesh::cuboid([cells; 3]).mapped(|p| {
        let p = (p * 2.0 / f64::from(cells)).add_scalar(-1.0) * RADIUS;
        (p.xy().try_normalize(0.0).unwrap_or_default() * p.xy().amax()).push(p.z)
    })
}

fn off_cylinder(p: Point) -> f64 {
    let [side, end] = [p.xy().norm() - RADIUS, p.z.abs() - RADIUS];
    if side.min(end) > 0.0 { side.hypot(end) } else { side.max(end).abs() }
}

/// With holes in its side and across its rim.
fn holed(mesh: &Mesh) -> Mesh {
    let points = mesh.points();
    let triangles = mesh.triangles.iter().filter(|triangle| !corners(&points, triangle).into_iter().any(in_hole));
    Mesh { triangles: triangles.copied().collect(), ..mesh.clone() }
}

fn in_hole(p: Point) -> bool {
    [Point::new(RADIUS, 0.0, 0.0), Point::new(-RADIUS, 0.0, RADIUS)].iter().any(|centre| (p - centre).norm() < 4.0)
}

fn run(task: &dyn Task, mesh: &Mesh) -> Mesh {
    let input = Input { positions: &mesh.positions, triangles: &mesh.triangles, ..Input::default() };
    let outcome = task.run(&input, &Context::new(None).unwrap()).unwrap();
    let triangles = outcome.remap.map_or_else(|| mesh.triangles.clone(), |remap| remap.triangles);
    Mesh { positions: outcome.positions, triangles }
}

/// The mean distance of the faces' centres that are `counted`, by area. No part of the surface may be missing.
fn surface_error(mesh: &Mesh, counted: impl Fn(Point) -> bool) -> f64 {
    let points = mesh.points();
    let faces = mesh.triangles.iter().map(|triangle| corners(&points, triangle));
    let faces = faces.map(|face| (face.iter().sum::<Point>() / 3.0, area_normal(face).norm() / 2.0));
    let area: f64 = faces.clone().map(|face| face.1).sum();
    assert!((0.94..1.1).contains(&(area / AREA)), "the area is {area}, not {AREA}");
    let faces = faces.filter(|face| counted(face.0));
    faces.clone().map(|(centre, area)| area * off_cylinder(centre)).sum::<f64>() / faces.map(|face| face.1).sum::<f64>()
}

/// Points at random on the cylinder, with noise in all directions.
fn cloud(count: usize, sigma: f64) -> Mesh {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut point = || {
        // The ends are a third of the area.
        let (turn, along): (f64, f64) = (rng.random_range(0.0..std::f64::consts::TAU), rng.random_range(-1.5..1.5));
        let radius = (3.0 - 2.0 * along.abs()).min(1.0).sqrt();
        let place = Point::new(radius * turn.cos(), radius * turn.sin(), along.clamp(-1.0, 1.0)) * RADIUS;
        (place + sigma * Point::from_fn(|_, _| rng.sample(StandardNormal))).into()
    };
    Mesh { positions: (0..count).map(|_| point()).collect(), triangles: Vec::new() }
}

fn cloud_error(cloud: &Mesh, least: usize) -> f64 {
    assert!(cloud.positions.len() >= least, "only {} points", cloud.positions.len());
    mean(&cloud.points().into_iter().map(off_cylinder).collect::<Vec<_>>())
}

/// A slanted, waving wall with a ridge, and a box before it, at the pixels' centres. It is in millimetres.
fn depth_image(side: usize, sigma: f64) -> DepthImage {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let depth = |pixel: usize| {
        let [x, y] = [pixel % side, pixel / side].map(|index| (index as f64 + 0.5) / side as f64);
        let wall = 2000.0 + 150.0 * x + 200.0 * (y - 0.7).abs() + 20.0 * (9.0 * x).sin();
        let truth = if (0.125..0.5).contains(&x) && (0.125..0.375).contains(&y) { 1500.0 + 60.0 * y } else { wall };
        (truth + sigma * rng.sample::<f64, _>(StandardNormal)) as f32
    };
    DepthImage { width: side, height: side, values: (0..side * side).map(depth).collect() }
}

/// Across the ridge.
fn in_depth_hole(pixel: usize) -> bool {
    ((pixel % 64) as f64 - 40.0).hypot((pixel / 64) as f64 - 45.0) < 6.0
}

fn holed_image(sigma: f64) -> DepthImage {
    let mut image = depth_image(64, sigma);
    (0..64 * 64).filter(|&pixel| in_depth_hole(pixel)).for_each(|pixel| image.values[pixel] = f32::NAN);
    image
}

/// The mean error of the pixels that are `counted`, in a result of 64 by 64.
fn depth_error(task: &dyn Task, image: &DepthImage, counted: impl Fn(usize) -> bool) -> f64 {
    let result = task.run_on_depth(image, &Context::new(None).unwrap()).unwrap().image;
    let truth = depth_image(64, 0.0);
    assert_eq!(result.values.len(), truth.values.len());
    let error = |pixel: usize| f64::from(result.values[pixel] - truth.values[pixel]).abs();
    mean(&(0..64 * 64).filter(|&pixel| counted(pixel)).map(error).collect::<Vec<_>>())
}

#[test]
fn denoising_a_mesh() {
    let noisy = cylinder(20).noisy(0.2);
    let cases = [
        ("denoise", 0.0149),
        ("denoise quality=fast", 0.0243),
        ("denoise quality=best", 0.0143),
        ("denoise method=local", 0.0422),
        ("denoise method=global", 0.0457),
        ("denoise method=local preset=paper", 0.0676),
    ];
    assert_as_recorded(&cases, |task| surface_error(&run(task, &noisy), |_| true));
}

#[test]
fn filling_a_mesh() {
    assert_as_recorded(&[("fill", 0.0106)], |task| surface_error(&run(task, &holed(&cylinder(20))), in_hole));
    let noisy = holed(&cylinder(20).noisy(0.1));
    assert_as_recorded(&[("restore", 0.0678)], |task| surface_error(&run(task, &noisy), in_hole));
}

/// With a speck beside it, and every seventh face turned over.
fn littered(mesh: &Mesh) -> Mesh {
    let mut mesh = mesh.joined(&Mesh::cuboid([1; 3]).mapped(|p| p * 0.3 + Point::x() * 1.5 * RADIUS));
    mesh.triangles.iter_mut().step_by(7).for_each(|triangle| triangle.swap(1, 2));
    mesh
}

/// Each edge must be used once each way.
fn assert_closed(mesh: &Mesh) {
    let edges: HashSet<[u32; 2]> = mesh.triangles.iter().copied().flat_map(sides).collect();
    assert!(edges.len() == 3 * mesh.triangles.len() && edges.iter().all(|&[from, to]| edges.contains(&[to, from])));
}

/// The result must be closed, and without the speck.
fn finished_error(task: &dyn Task, mesh: &Mesh) -> f64 {
    let result = run(task, mesh);
    assert_closed(&result);
    assert!(result.points().into_iter().all(|point| off_cylinder(point) < 2.0));
    surface_error(&result, |_| true)
}

#[test]
fn repairing_and_cleaning_a_mesh() {
    let noisy = cylinder(20).noisy(0.2);
    assert_as_recorded(&[("repair", 0.0903)], |task| finished_error(task, &littered(&noisy)));
    let cases = [("clean", 0.0202), ("clean faces=600", 0.0193)];
    assert_as_recorded(&cases, |task| finished_error(task, &littered(&holed(&noisy))));
}

#[test]
fn simplifying_a_mesh() {
    let cases = [("simplify faces=200", 0.0073), ("simplify tolerance=0.05", 0.0156)];
    assert_as_recorded(&cases, |task| finished_error(task, &cylinder(30)));
}

#[test]
fn upsampling_a_mesh() {
    let cases = [("upsample factor=2", 0.0155), ("upsample factor=4", 0.0053), ("upsample edge_length=1", 0.0093)];
    assert_as_recorded(&cases, |task| surface_error(&run(task, &cylinder(6)), |_| true));
}

#[test]
fn denoising_and_upsampling_a_cloud() {
    let cases = [("denoise", 0.0207), ("denoise quality=fast", 0.0245), ("denoise quality=best", 0.0207)];
    assert_as_recorded(&cases, |task| cloud_error(&run(task, &cloud(4000, 0.15)), 4000));
    assert_as_recorded(&[("upsample factor=2", 0.0125)], |task| cloud_error(&run(task, &cloud(2000, 0.02)), 7000));
}

#[test]
fn reconstructing_a_cloud() {
    let cases = [("reconstruct", 0.0152), ("reconstruct rounds=0", 0.0207), ("reconstruct vertices=300", 0.0173)];
    assert_as_recorded(&cases, |task| surface_error(&run(task, &cloud(4000, 0.1)), |_| true));
}

#[test]
fn denoising_a_depth_image() {
    let cases = [("denoise", 0.457), ("denoise method=local", 0.56), ("denoise method=global", 0.488)];
    assert_as_recorded(&cases, |task| depth_error(task, &depth_image(64, 3.0), |_| true));
}

#[test]
fn filling_a_depth_image() {
    let cases = [("fill", 1.56), ("fill method=global", 0.118)];
    assert_as_recorded(&cases, |task| depth_error(task, &holed_image(0.5), in_depth_hole));
    assert_as_recorded(&[("restore", 2.72)], |task| depth_error(task, &holed_image(3.0), in_depth_hole));
}

#[test]
fn upsampling_a_depth_image() {
    let cases = [("upsample factor=2", 0.515), ("upsample factor=2 method=global", 12.1)];
    assert_as_recorded(&cases, |task| depth_error(task, &depth_image(32, 1.0), |_| true));
}

/// So many places, each from three numbers between 0 and 1, and the same with noise.
fn strewn(count: usize, sigma: f64, place: impl Fn(usize, [f64; 3]) -> Point) -> (Vec<Point>, Mesh) {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    let truth: Vec<Point> = (0..count).map(|index| place(index, rng.random())).collect();
    let noisy = truth.iter().map(|place| (place + sigma * Point::from_fn(|_, _| rng.sample(StandardNormal))).into());
    let positions = noisy.collect();
    (truth, Mesh { positions, triangles: Vec::new() })
}

fn on_sphere(u: f64, v: f64) -> Point {
    let ((sine, cosine), z) = ((std::f64::consts::TAU * u).sin_cos(), 2.0 * v - 1.0);
    Point::new(cosine, sine, 0.0) * (1.0 - z * z).sqrt() + Point::z() * z
}

#[test]
fn the_ground_loses_its_noise_while_foliage_and_wires_stay() {
    let (_, given) = strewn(5200, 0.05, |index, [u, v, w]| match index {
        ..4000 => Point::new(63.0 * u, 63.0 * v, 0.0),
        4000..5000 => Point::new(20.0, 20.0, 18.0) + on_sphere(u, v) * 7.0 * w.cbrt(),
        _ => Point::new(0.3 * (index - 5000) as f64, 50.0 + 2.5 * (index % 2) as f64, 25.0),
    });
    let (before, after) = (given.points(), run(&*task("denoise"), &given).points());
    let moved = |part: std::ops::Range<usize>| mean(&part.map(|k| (after[k] - before[k]).norm()).collect::<Vec<_>>());
    let ground = mean(&after[..4000].iter().map(|point| point.z.abs()).collect::<Vec<_>>());
    let (foliage, wires) = (moved(4000..5000), moved(5000..5200));
    assert!(ground < 0.015 && foliage < 0.02 && wires < 0.02, "{ground} {foliage} {wires}");
}

#[test]
fn under_heavy_noise_a_wall_keeps_its_two_sides_and_the_points_even_out() {
    let (_, given) = strewn(5000, 1.0, |index, [u, v, _]| Point::new(50.0 * u, 50.0 * v, [-2.0, 2.0][index % 2]));
    let points = run(&*task("denoise"), &given).points();
    let error = mean(&points.iter().map(|point| (point.z.abs() - 2.0).abs()).collect::<Vec<_>>());
    let tree = KdTree::new(points.iter().copied());
    let gap = |point: &Point| (points[tree.nearest(point, 2).last().unwrap() as usize] - point).norm();
    // Points at random are half a spacing from the nearest.
    let gap = mean(&points.iter().map(gap).collect::<Vec<_>>());
    assert!(error < 0.25 && gap > 0.65, "{error} {gap}");
}

#[test]
fn a_fin_is_kept_on_a_closed_mesh() {
    let (truth, given) = strewn(5150, 0.02, |index, [u, v, _]| match index {
        ..5000 => on_sphere(u, v) * 20.0,
        _ => Point::new(8.0 * u - 4.0, 0.0, 20.0 + 19.0 * v),
    });
    let mesh = run(&*task("reconstruct"), &given);
    let closest = Closest::new(&mesh.points(), &mesh.triangles).unwrap();
    assert!(truth[5000..].iter().filter(|place| closest.find(place).0 > 2.0).count() < 15);
    assert_closed(&mesh);
    assert_eq!(crossing_pairs(&mesh.points(), &mesh.triangles, &Context::new(None).unwrap()), Ok(Some(Vec::new())));
}

/// How much of a `relief` on a slanted wall is left, in RMS, when there is also a grain of this size.
fn relief_left(line: &str, grain: f64, relief: impl Fn(f64, f64) -> f64) -> f64 {
    const SIDE: usize = 144;
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let wall = |pixel: usize| 2000.0 + (pixel / SIDE) as f64;
    let relief: Vec<f64> = (0..SIDE * SIDE).map(|pixel| relief((pixel % SIDE) as f64, (pixel / SIDE) as f64)).collect();
    let depth = |pixel: usize| (wall(pixel) + relief[pixel] + grain * rng.sample::<f64, _>(StandardNormal)) as f32;
    let image = DepthImage { width: SIDE, height: SIDE, values: (0..SIDE * SIDE).map(depth).collect() };
    let result = task(line).run_on_depth(&image, &Context::new(None).unwrap()).unwrap().image;
    let left = result.values.iter().enumerate().map(|(pixel, &depth)| (f64::from(depth) - wall(pixel)).powi(2));
    (left.sum::<f64>() / relief.iter().map(|rise| rise * rise).sum::<f64>()).sqrt()
}

/// Of RMS size 1, as white noise that is blurred over so many pixels.
fn waves(blur: f64) -> impl Fn(f64, f64) -> f64 {
    let mut rng = ChaCha8Rng::seed_from_u64(blur as u64);
    let mut wave = || Point::from_fn(|_, _| rng.sample(StandardNormal)) / (blur * 2f64.sqrt());
    let waves: Vec<Point> = (0..200).map(|_| wave()).collect();
    move |x, y| waves.iter().map(|wave| wave.dot(&Point::new(x, y, 1000.0)).sin()).sum::<f64>() / 10.0
}

#[test]
fn a_depth_camera_s_waves_go_and_terrain_stays() {
    let (camera, octaves) = (waves(2.0), [1.0, 2.0, 4.0, 8.0, 16.0].map(|width| (width, waves(width))));
    assert!(relief_left("denoise", 0.2, &camera) < 0.4);
    let terrain = |x, y| octaves.iter().map(|(width, waves)| width * waves(x, y)).sum::<f64>();
    assert!(relief_left("denoise", 0.2, terrain) > 0.99);
}

#[test]
fn on_a_depth_image_the_user_says_what_is_noise() {
    let bumps = |x: f64, y: f64| 5.0 * (0.6 * x).sin() * (0.6 * y).sin();
    assert!(relief_left("denoise", 0.2, bumps) > 0.95 && relief_left("denoise noise_width=7", 0.2, bumps) < 0.3);
    let ribs = |x: f64, _| 2.0 * (0.6 * x).sin();
    assert!(relief_left("denoise", 1.0, ribs) < 0.2);
    assert!((relief_left("denoise stripes=keep", 1.0, ribs) - 1.0).abs() < 0.1);
}
