//! Each operation, through the registry, against a surface that is known exactly.
//!
//! Each case records the error that it gives, so that a change which costs accuracy shows here. When a change gains
//! accuracy, record the new error: `--nocapture` prints them all.

mod shapes;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use scanmend_core::operation::Task;
use scanmend_core::parameters::Value;
use scanmend_core::registry::operation;
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Input, Point, area_normal, corners};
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

#[test]
fn upsampling_a_mesh() {
    let cases = [("upsample factor=2", 0.0155), ("upsample factor=4", 0.0053), ("upsample edge_length=1", 0.0093)];
    assert_as_recorded(&cases, |task| surface_error(&run(task, &cylinder(6)), |_| true));
}

#[test]
fn denoising_and_upsampling_a_cloud() {
    assert_as_recorded(&[("denoise", 0.0207)], |task| cloud_error(&run(task, &cloud(4000, 0.15)), 4000));
    assert_as_recorded(&[("upsample factor=2", 0.0125)], |task| cloud_error(&run(task, &cloud(2000, 0.02)), 7000));
}

#[test]
fn reconstructing_a_cloud() {
    let cases = [("reconstruct", 0.0152), ("reconstruct rounds=0", 0.0207), ("reconstruct vertices=300", 0.0157)];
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
