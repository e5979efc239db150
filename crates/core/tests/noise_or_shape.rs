//! What denoising takes for noise and what for shape, by itself and when it is told.

mod shapes;

use std::f64::consts::TAU;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scanmend_core::denoise::{DenoiseReport, Options, StripeHandling, StripesFound, SurfaceKind, denoise};
use scanmend_core::parameters::Method;
use scanmend_geometry::intersections::cross;
use scanmend_geometry::{Context, Input, Point, corners};
use shapes::{Mesh, largest, mean};

fn run(mesh: &Mesh, options: Options, weights: Option<&[f32]>) -> (Mesh, DenoiseReport) {
    let input = Input { positions: &mesh.positions, triangles: &mesh.triangles, weights, ..Input::default() };
    let result = denoise(&input, &options, &Context::new(None).unwrap()).unwrap();
    (Mesh { positions: result.positions, ..mesh.clone() }, result.report)
}

fn denoised(mesh: &Mesh) -> Mesh {
    run(mesh, Options::default(), None).0
}

fn lifted(mesh: &Mesh, mut height: impl FnMut(Point) -> f64) -> Mesh {
    mesh.mapped(|p| p + Point::z() * height(p))
}

/// The share of a `relief` over `plain` that `result` has.
fn kept(result: &Mesh, plain: &Mesh, relief: impl Fn(Point) -> f64) -> f64 {
    let pairs = || result.points().into_iter().zip(plain.points()).map(|(result, p)| ((result - p).z, relief(p)));
    let middle = mean(&pairs().map(|(_, relief)| relief).collect::<Vec<_>>());
    pairs().map(|(own, relief)| own * (relief - middle)).sum::<f64>()
        / pairs().map(|(_, relief)| (relief - middle).powi(2)).sum::<f64>()
}

fn wave(turn: f64, period: f64) -> impl Fn(Point) -> f64 + Copy {
    move |p| ((p.x * turn.cos() + p.y * turn.sin()) * TAU / period).sin()
}

fn with_grain(mesh: &Mesh, size: f64) -> Mesh {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    lifted(mesh, |_| rng.random_range(-size..size))
}

#[test]
fn a_regular_relief_stays_whether_it_is_clean_or_stands_above_noise() {
    let plain = Mesh::square(80);
    let reliefs: [&dyn Fn(Point) -> f64; 3] =
        [&|p| 0.8 * wave(0.4, 7.0)(p), &|p| 0.6 * wave(0.0, 8.0)(p) * wave(TAU / 4.0, 8.0)(p), &|p| {
            -f64::from(p.x % 11.0 < 2.0 || (p.y + 9.0 * (p.x / 11.0).floor()) % 18.0 < 2.0)
        }];
    for relief in reliefs {
        let truth = lifted(&plain, relief);
        assert!(denoised(&truth) == truth);
        let result = denoised(&with_grain(&truth, 0.2));
        let (share, miss) = (kept(&result, &plain, relief), mean(&result.distances_to(&truth)));
        assert!(share > 0.85 && miss < 0.065, "{share} {miss}");
    }
}

#[test]
fn stripes_go_by_default_only_where_they_lie_along_the_view() {
    let ball = Mesh::sphere(45.0);
    let is_seen = |face: &&[u32; 3]| face.iter().all(|&vertex| ball.positions[vertex as usize][2] > 12.0);
    let dome = Mesh { triangles: ball.triangles.iter().filter(is_seen).copied().collect(), ..ball.clone() };
    let stripes = |p: Point| 0.2 * wave(0.5, 6.5)(p) * f64::from(p.z > 12.0);
    let (result, report) = run(&with_grain(&lifted(&dome, stripes), 0.2), Options::default(), None);
    assert!(report.to_string().contains("removed stripes") && kept(&result, &dome, stripes).abs() < 0.15, "{report}");

    let (board, ribs) = (Mesh::square(80), |p: Point| 0.2 * wave(0.5, 6.5)(p));
    let (result, report) = run(&with_grain(&lifted(&board, ribs), 0.2), Options::default(), None);
    assert!(report.stripes != StripesFound::Removed && kept(&result, &board, ribs) > 0.75, "{report}");
}

#[test]
fn stripes_that_mostly_stay_are_not_said_to_be_removed() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let offsets: Vec<f64> = (0..102).map(|_| rng.random_range(-0.37..0.37)).collect();
    let stripes = |p: Point| offsets[p.y.round() as usize] + offsets[p.y.round() as usize + 1];
    let bent = lifted(&Mesh::square(100), |p| -(p.x - 60.0).max(0.0).powi(2) / 40.0);
    let (result, report) = run(&with_grain(&lifted(&bent, stripes), 0.1), Options::default(), None);
    let left = kept(&result, &bent, stripes);
    assert!(left > 0.5 && report.stripes == StripesFound::Kept, "{left}: {report}");
}

#[test]
fn the_user_decides_about_stripes_whichever_way_they_run() {
    let truth = Mesh::hills(90);
    for (turn, period) in [(0.0, 4.0), (0.5, 6.5), (1.9, 9.0)] {
        let stripes = |p: Point| 0.3 * wave(turn, period)(p);
        let left = |stripes_are| {
            let options = Options { stripes: stripes_are, ..Options::default() };
            kept(&run(&with_grain(&lifted(&truth, stripes), 0.15), options, None).0, &truth, stripes)
        };
        let (removed, kept) = (left(StripeHandling::Remove), left(StripeHandling::Keep));
        assert!(removed.abs() < 0.1 && kept > 0.8, "at a period of {period}, {removed} and {kept} are left");
    }
}

#[test]
fn the_published_methods_take_stripes_off_too() {
    let (truth, stripes) = (Mesh::hills(70), |p: Point| 0.3 * wave(0.5, 6.5)(p));
    for method in [Method::Local, Method::Global] {
        let options = Options { method, stripes: StripeHandling::Remove, ..Options::default() };
        let (result, report) = run(&with_grain(&lifted(&truth, stripes), 0.15), options, None);
        assert!(report.stripes == StripesFound::Removed && kept(&result, &truth, stripes).abs() < 0.25, "{report}");
    }
}

#[test]
fn spikes_go_from_a_noisy_scan_and_from_a_finished_one_which_is_otherwise_untouched() {
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let uneven =
        Mesh::square(70).mapped(|p| p + Point::new(rng.random_range(-0.3..0.3), rng.random_range(-0.3..0.3), 0.0));
    let height = |p: Point| 3.0 * (p.x / 7.0 + (p.y / 9.0).sin()).sin() + (p.y / 5.0).cos();
    let (truth, spikes) =
        (lifted(&uneven, height), [(720, 1.4), (1530, -2.5), (2340, 8.0), (3185, 30.0), (3960, -400.0)]);
    for (mut scan, is_clean) in [(truth.clone(), true), (truth.noisy(0.15), false)] {
        spikes.iter().for_each(|&(vertex, by)| scan.positions[vertex][2] += by);
        let result = denoised(&scan);
        assert!(largest(&result.points().iter().map(|&p| (p.z - height(p)).abs()).collect::<Vec<_>>()) < 0.45);
        assert!(!is_clean || result.distances_to(&scan).iter().filter(|&&moved| moved > 0.0).count() == spikes.len());
    }
}

#[test]
fn wide_lumps_go_on_request_and_a_crease_among_them_stays() {
    let (gable, mut rng) = (|p: Point| 0.6 * (p.x - 60.0).abs(), ChaCha8Rng::seed_from_u64(8));
    let waves: Vec<_> = (0..30)
        .map(|_| (rng.random_range(0.0..TAU), rng.random_range(14.0..36.0), rng.random_range(0.0..99.0)))
        .collect();
    let lumps = |p: Point| {
        0.12 * waves.iter().map(|&(turn, period, shift)| wave(turn, period)(p.add_scalar(shift))).sum::<f64>()
    };
    let scan = lifted(&Mesh::square(121), |p| gable(p) + lumps(p));
    let result = run(&scan, Options { noise_width: Some(20.0), ..Options::default() }, None).0;
    let miss_within = |mesh: &Mesh, reach: f64| {
        let near = mesh.points().into_iter().filter(|p| (p.x - 60.0).abs() < reach);
        mean(&near.map(|p| (p.z - gable(p)).abs()).collect::<Vec<_>>())
    };
    let left = [99.0, 4.0].map(|reach| miss_within(&result, reach) / miss_within(&scan, reach));
    assert!(left[0] < 0.4 && left[1] < 0.7, "{left:?}");
}

/// The angle at each inner edge, in degrees.
fn bends(mesh: &Mesh) -> Vec<f64> {
    let (normals, mut waiting) = (mesh.face_normals(), std::collections::BTreeMap::new());
    let sides = mesh
        .triangles
        .iter()
        .enumerate()
        .flat_map(|(face, &[a, b, c])| [(a, b), (b, c), (c, a)].map(|side| (face, side)));
    let bend = |(face, (a, b)): (usize, (u32, u32))| {
        Some(normals[face].angle(&normals[waiting.insert((a.min(b), a.max(b)), face)?]).to_degrees())
    };
    sides.filter_map(bend).collect()
}

#[test]
fn hard_sharpens_a_rounded_crease_and_organic_does_not() {
    let scan = with_grain(&lifted(&Mesh::square(60), |p| 0.8 * (0.95 * p.x + 0.3 * p.y - 38.0).hypot(0.9)), 0.17);
    let sharp_edges = |surface| {
        let result = run(&scan, Options { surface, ..Options::default() }, None).0;
        bends(&result).iter().filter(|&&bend| bend > 45.0).count()
    };
    let (hard, organic) = (sharp_edges(SurfaceKind::Hard), sharp_edges(SurfaceKind::Organic));
    assert!(hard > 20 && hard > 3 * organic, "{hard} {organic}");
}

#[test]
fn a_high_strength_puts_no_creases_on_round_things() {
    for truth in [Mesh::sphere(14.0), Mesh::hills(70)] {
        let result = run(&truth.noisy(0.2), Options { strength: 6.0, ..Options::default() }, None).0;
        assert!(largest(&bends(&result)) < 2.0 * largest(&bends(&truth)), "{}", largest(&bends(&result)));
    }
}

#[test]
fn no_face_comes_to_cross_or_fold_at_any_strength_or_weight() {
    // Two sheets that share their ripples and nearly touch. Flattening one alone would drive it through the other.
    let lower = with_grain(&lifted(&Mesh::square(22), |p| 0.5 * wave(0.3, 5.0)(p)), 0.4);
    let both = lower.joined(&lifted(&lower, |_| 0.05));
    let mut rng = ChaCha8Rng::seed_from_u64(9);
    let patchy: Vec<f32> = both.positions.iter().map(|_| rng.random_range(-0.5..1.5f32).clamp(0.0, 1.0)).collect();
    let only_lower: Vec<f32> = (0..both.positions.len()).map(|vertex| f32::from(vertex < 484)).collect();
    for (strength, weights) in [(1.0, None), (10.0, None), (1.0, Some(&patchy)), (4.0, Some(&only_lower))] {
        let result = run(&both, Options { strength, ..Options::default() }, weights.map(Vec::as_slice)).0;
        let faces: Vec<_> = result.triangles.iter().map(|face| corners(&result.points(), face)).collect();
        assert!(result != both && (0..faces.len()).all(|a| faces[..a].iter().all(|b| !cross(&faces[a], b))));
        assert!(largest(&bends(&result)) < 141.0);
    }
}
