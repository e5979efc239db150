//! The built-in dictionary on surfaces whose truth is known.

mod shapes;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scanmend_core::denoise::{DenoiseReport, Options, Quality, denoise};
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::model::Dictionary;
use scanmend_core::patch::{Neighbourhoods, Reach};
use scanmend_core::stored::Stored;
use scanmend_geometry::{Context, Deformed, Error, Input, Point, Surface};
use shapes::{Mesh, largest, mean};

fn run(mesh: &Mesh, strength: f64, weights: Option<&[f32]>, threads: usize) -> Result<(Mesh, DenoiseReport), Error> {
    let input = Input { positions: &mesh.positions, triangles: &mesh.triangles, weights, ..Input::default() };
    let result = denoise(&input, &Options { strength, ..Options::default() }, &Context::new(Some(threads))?)?;
    Ok((Mesh { positions: result.positions, ..mesh.clone() }, result.report))
}

fn denoised(mesh: &Mesh) -> Mesh {
    run(mesh, 1.0, None, 2).unwrap().0
}

#[test]
fn a_box_comes_back_flat_with_sharp_edges() {
    let truth = Mesh::cuboid([22, 17, 12]);
    let angles = denoised(&truth.noisy(0.2)).angles_to(&truth);
    assert!(mean(&angles) < 1.0 && largest(&angles) < 10.0, "{} {}", mean(&angles), largest(&angles));
}

#[test]
fn a_sphere_comes_back_round_at_its_radius_and_the_noise_is_measured() {
    for sigma in [0.05, 0.15, 0.4] {
        let (result, report) = run(&Mesh::sphere(14.0).noisy(sigma), 1.0, None, 2).unwrap();
        let misses: Vec<f64> = result.points().iter().map(|point| point.norm() - 14.0).collect();
        assert!(mean(&misses).abs() < 0.1 * sigma, "it shrank by {}", -mean(&misses));
        assert!(mean(&misses.iter().map(|miss| miss.abs()).collect::<Vec<_>>()) < 0.25 * sigma);
        assert!((report.noise.unwrap() / sigma - 1.0).abs() < 0.15, "{report:?}");
    }
}

#[test]
fn an_open_border_does_not_shrink() {
    let truth = Mesh::square(40);
    let result = denoised(&truth.noisy(0.25));
    assert!(largest(&result.mapped(|p| Point::new(p.x, p.y, 0.0)).distances_to(&truth)) < 0.15);
    assert!(largest(&result.distances_to(&truth)) < 0.3);
}

#[test]
fn clean_meshes_are_left_exactly_as_they_are() {
    let ripples = Mesh::square(40).mapped(|p| Point::new(p.x, p.y, (0.5 * p.x).sin()));
    for mesh in [Mesh::cuboid([1, 1, 1]), Mesh::cuboid([20, 9, 2]), Mesh::sphere(3.0), Mesh::sphere(12.0), ripples] {
        let (result, report) = run(&mesh, 1.0, None, 2).unwrap();
        assert!(result == mesh && report.noise == Some(0.0), "{report:?}");
    }
}

#[test]
fn modelled_cones_of_any_fineness_are_left_as_they_are() {
    for sides in [8, 32, 96, 200, 400, 1500] {
        let turn = |k: u32| std::f64::consts::TAU * f64::from(k) / f64::from(sides);
        let cone = Mesh {
            positions: (0..sides)
                .map(|k| [turn(k).cos(), turn(k).sin(), 0.0])
                .chain([[0.0, 0.0, 2.0], [0.0; 3]])
                .collect(),
            triangles: (0..sides)
                .flat_map(|k| [[k, (k + 1) % sides, sides], [(k + 1) % sides, k, sides + 1]])
                .collect(),
        };
        assert!(denoised(&cone) == cone, "{sides} sides");
    }
}

#[test]
fn a_clean_part_stays_still_beside_a_noisy_one() {
    let clean = Mesh::sphere(8.0);
    let result = denoised(&clean.joined(&Mesh::sphere(8.5).noisy(0.2)));
    assert_eq!(result.positions[..clean.positions.len()], clean.positions);
    let misses: Vec<f64> = result.points()[clean.positions.len()..].iter().map(|p| (p.norm() - 8.5).abs()).collect();
    assert!(mean(&misses) < 0.06);
}

#[test]
fn a_far_stray_vertex_does_not_disturb_its_neighbours() {
    let truth = Mesh::square(40);
    for (sigma, height) in [(0.0, 1e3), (0.2, 12.0), (0.2, 100.0), (0.2, 1e9)] {
        let mut mesh = if sigma > 0.0 { truth.noisy(sigma) } else { truth.clone() };
        mesh.positions[820][2] = height;
        let mut misses = denoised(&mesh).distances_to(&truth);
        misses.remove(820);
        assert!(largest(&misses) <= 4.0 * sigma, "{height}: {}", largest(&misses));
    }
}

#[test]
fn patches_keep_to_their_own_side_of_a_wall_and_to_their_own_part() {
    let plate = Mesh::cuboid([30, 30, 1]).mapped(|p| Point::new(p.x, p.y, 0.2 * p.z));
    // The sheet faces the same way as the plate's top, and lies nearer to it than an edge is long.
    let mesh = plate.joined(&Mesh::square(31).mapped(|p| p + Point::new(0.1, 0.1, 0.3)));
    let surface = Surface::new(&mesh.positions, &mesh.triangles).unwrap();
    let mut neighbourhoods = Neighbourhoods::new(&surface, &Deformed::at_rest(&surface));
    neighbourhoods.widen_to(Reach::Widest);
    let mut input_of = vec![[0.0; 3]; surface.points.len()];
    surface.index_of_input.iter().zip(&mesh.positions).for_each(|(&vertex, &at)| input_of[vertex as usize] = at);
    let off_the_rim = |[x, y, _]: [f64; 3]| (0.5..29.5).contains(&x) && (0.5..29.5).contains(&y);
    for centre in (0..input_of.len()).filter(|&centre| off_the_rim(input_of[centre])) {
        for reach in [Reach::Near, Reach::Wide, Reach::Widest] {
            let members = neighbourhoods.members(reach, centre).map(|member| input_of[member as usize]);
            assert!(members.iter().all(|&at| at[2] == members[0][2] || !off_the_rim(at)), "{reach:?} {members:?}");
        }
        let near = neighbourhoods.members(Reach::Near, centre);
        let full = near.iter().collect::<std::collections::BTreeSet<_>>().len() == near.len();
        assert!(
            full || input_of[centre][..2].iter().any(|at| !(2.5..27.5).contains(at)),
            "the other sheets took places"
        );
    }
}

#[test]
fn a_wall_thinner_than_an_edge_keeps_its_thickness() {
    let truth = Mesh::cuboid([30, 30, 1]).mapped(|p| Point::new(p.x, p.y, 0.4 * p.z));
    let result = denoised(&truth.noisy(0.1));
    assert!(mean(&result.distances_to(&truth)) < 0.025);
}

#[test]
fn the_bits_are_the_same_at_any_thread_count() {
    // More vertices than one thread codes between merges.
    let mesh = Mesh::sphere(25.0).noisy(0.2);
    let one = run(&mesh, 1.5, None, 1).unwrap();
    assert!([2, 5].iter().all(|&threads| run(&mesh, 1.5, None, threads).unwrap() == one));
}

#[test]
fn units_and_a_far_origin_do_not_change_the_result() {
    let mesh = Mesh::cuboid([14, 12, 9]).noisy(0.2);
    let expected = denoised(&mesh);
    for (scale, shift) in [(1e-6, 0.0), (25.4, 0.0), (1e9, 0.0), (0.01, 5e6)] {
        let shift = Point::new(0.1, 1.0, 0.0) * shift;
        let result = denoised(&mesh.mapped(|p| p * scale + shift)).mapped(|p| (p - shift) / scale);
        assert!(
            // Far from the origin the input's own rounding tips a few frames, which the coarse levels carry on.
            largest(&result.distances_to(&expected)) < if shift == Point::zeros() { 2e-3 } else { 1e-2 },
            "{scale} {}",
            largest(&result.distances_to(&expected))
        );
    }
}

#[test]
fn a_soup_with_mixed_winding_denoises_as_the_welded_mesh_does() {
    let truth = Mesh::sphere(9.0);
    let (mesh, mut rng) = (truth.noisy(0.2), ChaCha8Rng::seed_from_u64(2));
    let soup_of =
        |mesh: &Mesh| -> Vec<_> { mesh.triangles.as_flattened().iter().map(|&v| mesh.positions[v as usize]).collect() };
    let wind = |face| {
        if rng.random_bool(0.3) {
            [3 * face, 3 * face + 2, 3 * face + 1]
        } else {
            [3 * face, 3 * face + 1, 3 * face + 2]
        }
    };
    let soup =
        denoised(&Mesh { positions: soup_of(&mesh), triangles: (0..mesh.triangles.len() as u32).map(wind).collect() });
    let mut welded = mesh.clone();
    mesh.triangles.as_flattened().iter().zip(&soup.positions).for_each(|(&v, &at)| welded.positions[v as usize] = at);
    assert_eq!(soup_of(&welded), soup.positions, "a seam opened");
    assert!(mean(&welded.angles_to(&truth)) < 1.05 * mean(&denoised(&mesh).angles_to(&truth)));
}

#[test]
fn more_strength_smooths_more_and_none_changes_nothing() {
    let bumpy =
        Mesh::square(40).mapped(|p| Point::new(p.x, p.y, 0.4 * (0.7 * p.x).sin() * (0.5 * p.y).sin())).noisy(0.1);
    assert_eq!(run(&bumpy, 0.0, None, 2).unwrap().0, bumpy);
    let roughness = |strength| mean(&run(&bumpy, strength, None, 2).unwrap().0.angles_to(&Mesh::square(40)));
    assert!([0.0, 0.5, 1.0, 1.2, 2.0, 5.0].map(roughness).is_sorted_by(|a, b| a > b));
    let cuboid = Mesh::cuboid([15, 12, 9]);
    assert!(mean(&run(&cuboid.noisy(0.2), 10.0, None, 2).unwrap().0.angles_to(&cuboid)) < 1.0, "edges were lost");
}

#[test]
fn weights_scale_moves_and_a_pinned_vertex_holds_its_twin() {
    let mut mesh = Mesh::square(20).noisy(0.2);
    mesh.positions.extend([mesh.positions[50], [f64::NAN; 3]]);
    let mut weights = vec![1.0; 402];
    (weights[7], weights[90], weights[400]) = (0.0, 0.5, 0.0);
    let (free, held) = (denoised(&mesh), run(&mesh, 1.0, Some(&weights), 2).unwrap().0);
    assert!(
        [7, 50, 400].iter().all(|&v| held.positions[v] == mesh.positions[v] && free.positions[v] != mesh.positions[v])
    );
    assert!((held.distances_to(&mesh)[90] / free.distances_to(&mesh)[90] - 0.5).abs() < 1e-6);
    assert!(held.positions[200] == free.positions[200] && held.positions[401][0].is_nan());
}

#[test]
fn tangles_fans_and_wild_scales_give_finite_results() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let rim = (0..3000).map(|k| [f64::from(k).to_radians().cos(), (f64::from(k) * 0.12).to_radians().sin(), 0.0]);
    let fan = Mesh { positions: rim.collect(), triangles: (1..2999).map(|k| [0, k, k + 1]).collect() };
    let mut meshes =
        vec![fan, Mesh::square(9).mapped(|_| Point::zeros()), Mesh::square(9).mapped(|p| Point::x() * p.x)];
    meshes.extend((0..60).map(|round| {
        let (count, spread) = (rng.random_range(3..80), f64::from(round % 4) * 10.0 + 0.1);
        let mut coordinate = || f64::from(rng.random_range(-2..3)) * 10f64.powf(rng.random_range(-spread..spread));
        let positions = (0..count).map(|_| [coordinate(), coordinate(), coordinate()]).collect();
        Mesh { positions, triangles: (0..2 * count).map(|_| [(); 3].map(|()| rng.random_range(0..count))).collect() }
    }));
    for mesh in meshes {
        let (result, report) = run(&mesh, 1.5, None, 2).unwrap();
        assert!(result.positions.as_flattened().iter().all(|x| x.is_finite()), "{mesh:?}");
        assert!(
            scanmend_core::report::Report::from(report).figures.iter().all(|(_, figure)| figure.is_finite()),
            "{report:?}"
        );
    }
}

#[test]
fn a_cloud_and_bad_settings_are_refused() {
    let mesh = Mesh::square(3);
    assert_eq!(run(&Mesh { triangles: Vec::new(), ..mesh.clone() }, 1.0, None, 1), Err(Error::NoFaces));
    assert_eq!(run(&mesh, -1.0, None, 1).unwrap_err().to_string(), "strength must be from 0 to 10, not -1");
    assert_eq!(run(&mesh, 1.0, None, 0).unwrap_err().to_string(), "threads must be from 1 to 1024, not 0");
}

#[test]
fn a_dictionary_survives_its_file_and_a_damaged_one_is_refused_with_the_reason() {
    let built_in = Dictionary::chosen(None, DictionaryKind::Meshes).unwrap();
    let bytes = built_in.to_stored(DictionaryKind::Meshes).to_bytes();
    let read = |bytes: &[u8]| Dictionary::from_stored(&Stored::from_bytes(bytes)?, DictionaryKind::Meshes);
    assert!(bytes.len() < 10_000_000 && read(&bytes) == Ok(built_in));
    let refusal = |bytes: &[u8]| read(bytes).unwrap_err().to_string();
    let edited = |old: &str, new: &str| {
        let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
    };
    assert!(refusal(&bytes[..bytes.len() / 2]).contains("damaged"));
    assert!(refusal(&edited(r#"version\":2"#, r#"version\":7"#)).contains("version is 7"));
    assert!(refusal(&edited("denoise meshes", "denoise clouds")).contains("purpose"));
    assert!(refusal(&edited(r#"atoms\":128"#, r#"atoms\":256"#)).contains("shape"));
    assert!(refusal(&[&bytes[..bytes.len() - 2], &[0xff; 2]].concat()).contains("NaN"));
}

#[test]
fn a_small_ring_is_cleaned_only_if_noisy_and_lone_triangles_are_left_alone() {
    let place = |v: u32| {
        let (round, tube) =
            (f64::from(v / 6) * std::f64::consts::TAU / 12.0, f64::from(v % 6) * std::f64::consts::TAU / 6.0);
        [(2.5 + tube.cos()) * round.cos(), (2.5 + tube.cos()) * round.sin(), tube.sin()]
    };
    let cell = |v: u32| {
        let beside = v / 6 * 6 + (v + 1) % 6;
        [[v, (v + 6) % 72, (beside + 6) % 72], [v, (beside + 6) % 72, beside]]
    };
    let ring = Mesh { positions: (0..72).map(place).collect(), triangles: (0..72).flat_map(cell).collect() };
    assert_eq!(denoised(&ring), ring);
    let noisy = ring.noisy(0.1);
    assert!(mean(&denoised(&noisy).angles_to(&ring)) < 0.9 * mean(&noisy.angles_to(&ring)));
    let mut rng = ChaCha8Rng::seed_from_u64(6);
    for _ in 0..20 {
        let scraps = Mesh { positions: (0..6).map(|_| rng.random()).collect(), triangles: vec![[0, 1, 2], [3, 4, 5]] };
        assert_eq!(denoised(&scraps), scraps);
    }
}

fn at_quality(mesh: &Mesh, quality: Quality) -> Mesh {
    let input = Input { positions: &mesh.positions, triangles: &mesh.triangles, weights: None, ..Input::default() };
    let result = denoise(&input, &Options { quality, ..Options::default() }, &Context::new(None).unwrap()).unwrap();
    Mesh { positions: result.positions, ..mesh.clone() }
}

#[test]
fn each_quality_is_truer_than_the_last_and_leaves_a_clean_mesh_alone() {
    let truth = Mesh::cuboid([22, 17, 12]).joined(&Mesh::hills(50).mapped(|p| p + Point::z() * 30.0));
    let qualities = [Quality::Fast, Quality::Normal, Quality::Best];
    let errors = qualities.map(|quality| mean(&at_quality(&truth.noisy(0.2), quality).angles_to(&truth)));
    assert!(errors.is_sorted_by(|a, b| a > b) && errors[0] < 3.0, "{errors:?}");
    assert!(qualities.iter().all(|&quality| at_quality(&truth, quality) == truth));
}

#[test]
fn a_crease_on_a_wide_plain_stays_sharp_and_no_step_shows_where_the_plain_begins() {
    let truth = Mesh::square(320).mapped(|p| Point::new(p.x, p.y, 0.8 * (p.x - 300.0).max(0.0)));
    let angles = denoised(&truth.noisy(0.15)).angles_to(&truth);
    assert!(mean(&angles) < 0.5 && largest(&angles) < 8.0, "{} {}", mean(&angles), largest(&angles));
}

#[test]
fn stripes_that_bend_and_cross_are_relief_unless_a_noise_width_is_given() {
    let (truth, mut rng) = (Mesh::square(96), ChaCha8Rng::seed_from_u64(4));
    let bend = |along: f64, across: f64| (along + (across / 17.0).sin()).sin();
    let moire = |p: Point| 0.45 * bend(0.95 * p.x + 0.3 * p.y, p.y) * bend(p.y - 0.3 * p.x, p.x);
    let striped = truth.mapped(|p| p + Point::z() * (moire(p) + rng.random_range(-0.09..0.09)));
    let (result, report) = run(&striped, 1.0, None, 2).unwrap();
    let relief = truth.mapped(|p| p + Point::z() * moire(p));
    let miss = mean(&result.distances_to(&relief));
    assert!(!report.to_string().contains("stripes") && miss < 0.06, "{miss}: {report}");
    let input = Input { positions: &striped.positions, triangles: &striped.triangles, ..Input::default() };
    let told = denoise(&input, &Options { noise_width: Some(6.0), ..Options::default() }, &Context::new(None).unwrap());
    let angle = mean(&Mesh { positions: told.unwrap().positions, ..striped }.angles_to(&truth));
    assert!(angle < 1.0, "{angle}");
}

/// Rings and a straight cut, `width` edges wide and 0.6 deep.
fn engraved(mesh: &Mesh, width: f64) -> Mesh {
    let groove = |off: f64| (std::f64::consts::PI * (off / width).clamp(-0.5, 0.5)).cos();
    mesh.mapped(|p| {
        let ring = groove((p.xy() - Point::new(30.0, 25.0, 0.0).xy()).norm() % 11.0 - 5.5);
        p - Point::z() * 0.6 * ring.max(groove(0.6 * p.x + 0.8 * p.y - 40.0))
    })
}

#[test]
fn engraving_two_or_three_edges_wide_survives() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let uneven = Mesh::hills(60).mapped(|p| {
        let (x, y) = (p.x + rng.random_range(-0.25..0.25), p.y + rng.random_range(-0.25..0.25));
        Point::new(x, y, 5.0 * (x / 9.0).sin() * (y / 11.0).cos())
    });
    for (plain, width) in [Mesh::hills(60), uneven].iter().flat_map(|plain| [(plain, 2.0), (plain, 3.0)]) {
        let truth = engraved(plain, width);
        assert!(denoised(&truth) == truth, "clean engraving {width} wide was touched");
        let kept = |mesh: &Mesh| -> f64 {
            let heights = mesh.positions.iter().zip(&truth.positions).zip(&plain.positions);
            heights.map(|((result, truth), plain)| (result[2] - plain[2]) * (truth[2] - plain[2])).sum()
        };
        let share = kept(&denoised(&truth.noisy(0.1))) / kept(&truth);
        assert!(share > 0.8, "under noise, {share} of engraving {width} wide is left");
    }
}

#[test]
fn noise_that_grows_across_a_scan_is_judged_where_it_is() {
    let truth = engraved(&Mesh::hills(150), 3.0);
    let mut noisy = truth.noisy(1.0).points().into_iter();
    let scan = truth.mapped(|p| p.lerp(&noisy.next().unwrap(), 0.4 * ((p.x - 75.0) / 75.0).max(0.0)));
    let result = denoised(&scan);
    let miss_between = |mesh: &Mesh, from: f64, to: f64| {
        let misses = mesh.distances_to(&truth).into_iter().zip(&truth.positions);
        mean(&misses.filter(|(_, p)| (from..to).contains(&p[0])).map(|(miss, _)| miss).collect::<Vec<_>>())
    };
    assert_eq!(miss_between(&result, 0.0, 30.0), 0.0);
    assert!(miss_between(&result, 95.0, 110.0) < 0.8 * miss_between(&scan, 95.0, 110.0));
    assert!(miss_between(&result, 130.0, 150.0) < 0.55 * miss_between(&scan, 130.0, 150.0));
}
