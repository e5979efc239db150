//! `repair` and `clean`, on shapes whose faults are known.

mod shapes;
mod soundness;

use scanmend_core::inspect::{SurfaceInspection, inspect};
use scanmend_core::operation::{Outcome, Task};
use scanmend_core::repair::Origin;
use scanmend_core::report::Figure;
use scanmend_core::{clean, repair};
use scanmend_geometry::intersections::cross;
use scanmend_geometry::{Context, Input, Point, area_normal};
use shapes::Mesh;

fn run_with(task: &impl Task, input: &Input, threads: usize) -> (Mesh, Outcome) {
    let outcome = task.run(input, &Context::new(Some(threads)).unwrap()).unwrap();
    let triangles = outcome.remap.as_ref().map_or(input.triangles, |remap| &remap.triangles).to_vec();
    (Mesh { positions: outcome.positions.clone(), triangles }, outcome)
}

fn run(task: &impl Task, mesh: &Mesh) -> (Mesh, Outcome) {
    run_with(task, &mesh.input(), 1)
}

fn as_scan() -> repair::Options {
    repair::Options { treat_as: Origin::Scanned, ..Default::default() }
}

fn solid() -> clean::Options {
    clean::Options { solid: true, ..Default::default() }
}

fn figure(outcome: &Outcome, figure: Figure) -> f64 {
    outcome.report.values(figure).sum()
}

fn info(mesh: &Mesh) -> SurfaceInspection {
    inspect(&mesh.input(), &Context::new(Some(1)).unwrap()).unwrap().surface.unwrap()
}

fn shifted(mesh: &Mesh, by: [f64; 3]) -> Mesh {
    mesh.mapped(|point| point + Point::from(by))
}

fn volume(mesh: &Mesh) -> f64 {
    mesh.faces().into_iter().map(|face| area_normal(face).dot(&face[0]) / 6.0).sum()
}

/// By trying all pairs.
fn crosses_itself(mesh: &Mesh) -> bool {
    let faces = mesh.faces();
    (0..faces.len()).any(|a| faces[..a].iter().any(|b| cross(&faces[a], b)))
}

/// A noisy ball, and the same with a floater, a fin, a repeat, a collapsed face and a turned one.
fn dirty_ball() -> [Mesh; 2] {
    let ball = Mesh::sphere(10.0).noisy(0.1);
    let mut dirty = ball.joined(&shifted(&Mesh::cuboid([1; 3]), [15.0, 0.0, 0.0]));
    let [a, b, c] = dirty.triangles[40];
    dirty.positions.push(dirty.positions[c as usize].map(|x| 1.1 * x));
    dirty.triangles.extend([[a, b, dirty.positions.len() as u32 - 1], dirty.triangles[7], [a, a, c]]);
    dirty.triangles[300].swap(1, 2);
    [ball, dirty]
}

#[test]
fn repair_gives_back_the_scan_that_was_dirtied() {
    let [ball, dirty] = dirty_ball();
    let (repaired, outcome) = run(&repair::Options::default(), &dirty);
    assert_eq!(repaired, ball);
    let counts = [Figure::PartsRemoved, Figure::FacesRemoved, Figure::FacesTurned].map(|name| figure(&outcome, name));
    assert_eq!(counts, [2.0, 15.0, 1.0]);
    assert_eq!(run(&repair::Options::default(), &ball).1.remap, None);
}

#[test]
fn a_soup_is_repaired_as_the_mesh_is() {
    let [ball, dirty] = dirty_ball();
    assert_eq!(run(&as_scan(), &dirty.soup()).0.faces(), ball.faces());
}

#[test]
fn what_is_not_selected_stays() {
    let [_, dirty] = dirty_ball();
    let weights: Vec<f32> = dirty.positions.iter().map(|position| f32::from(position[0] < 14.0)).collect();
    let (repaired, outcome) = run_with(&as_scan(), &Input { weights: Some(&weights), ..dirty.input() }, 1);
    assert_eq!((figure(&outcome, Figure::PartsRemoved), info(&repaired).parts), (1.0, 2));
}

#[test]
fn a_model_keeps_its_small_parts_and_its_openings() {
    let open_box =
        Mesh::cuboid([12; 3]).without(|centre| centre.z == 12.0 && centre.xy().add_scalar(-6.0).amax() < 2.0);
    let model = open_box.joined(&shifted(&Mesh::cuboid([1; 3]), [14.0, 0.0, 0.0]));
    let (cleaned, outcome) = run(&clean::Options::default(), &model);
    assert_eq!(cleaned, model);
    assert!(outcome.report.remarks.iter().any(|line| line.contains("left 1 opening open")), "{:?}", outcome.report);
    for options in [
        repair::Options { largest: true, ..Default::default() },
        repair::Options { min_size: Some(2.0), ..Default::default() },
    ] {
        assert_eq!(run(&options, &model).0.faces(), open_box.faces());
    }
}

#[test]
fn solids_that_touch_are_parted_and_lose_no_face() {
    let cube = Mesh::cuboid([2; 3]);
    for by in [[2.0, 2.0, 0.0], [2.0, 2.0, 2.0]] {
        let touching = cube.joined(&shifted(&cube, by)).welded();
        let parted = run(&repair::Options::default(), &touching).0.welded();
        parted.assert_closed_manifold();
        assert!(parted.triangles.len() == 96 && (volume(&parted) - 16.0).abs() < 1e-3 && !crosses_itself(&parted));
    }
}

#[test]
fn a_one_sided_strip_is_cut() {
    let twisted = |point: Point| {
        let turn = (point.x % 20.0) * std::f64::consts::TAU / 20.0;
        let across = (point.y - 1.0) * if point.x == 20.0 { -1.0 } else { 1.0 };
        let radius = 4.0 + across * (turn / 2.0).cos();
        Point::new(radius * turn.cos(), radius * turn.sin(), across * (turn / 2.0).sin() + 1.0)
    };
    let strip = Mesh::square(21).without(|centre| centre.y > 2.0).welded().mapped(twisted).welded();
    assert!(info(&strip).miswound_edges > 0);
    let cut = run(&as_scan(), &strip).0.welded();
    assert!(cut.edge_uses().values().all(|&uses| uses == 1) && cut.triangles.len() == strip.triangles.len());
}

#[test]
fn self_intersections_are_undone_and_the_rest_stays() {
    let ball = Mesh::sphere(8.0).noisy(0.05);
    let mut tangled = ball.clone();
    for [a, b, _] in [100, 700, 1300].map(|face| ball.triangles[face]) {
        tangled.positions.swap(a as usize, b as usize);
    }
    assert!(crosses_itself(&tangled));
    let (repaired, outcome) = run(&as_scan(), &tangled);
    repaired.assert_closed_manifold();
    assert!(!crosses_itself(&repaired) && figure(&outcome, Figure::IntersectionsLeft) == 0.0);
    assert!(tangled.positions.iter().filter(|position| !repaired.positions.contains(position)).count() < 30);
}

#[test]
fn a_thin_wall_whose_sides_have_changed_places_is_untangled() {
    let pressed =
        |p: Point| Point::new(p.x, p.y, p.z - 1.6 * p.z * (-(p.xy().add_scalar(-8.2).norm_squared()) / 12.0).exp());
    let wall = Mesh::cuboid([16, 16, 1]).mapped(pressed).noisy(0.02);
    assert!(crosses_itself(&wall));
    let (repaired, _) = run(&as_scan(), &wall);
    repaired.assert_closed_manifold();
    assert!(!crosses_itself(&repaired));
}

#[test]
fn the_ground_is_cut_away_at_any_tilt() {
    let mound = |p: Point| Point::new(p.x, p.y, (6.0 - p.xy().add_scalar(-20.0).norm_squared() / 8.0).max(0.0));
    let tilt = nalgebra::Rotation3::from_euler_angles(0.7, 2.0, 0.3);
    let scan = Mesh::square(41).mapped(mound).noisy(0.03).mapped(|point| tilt * point);
    let object =
        run(&repair::Options { cut_ground: true, ..as_scan() }, &scan).0.mapped(|point| tilt.inverse() * point);
    assert!(object.points().iter().all(|point| point.z > 0.03 && point.xy().add_scalar(-20.0).norm() < 8.5));
    assert!(object.points().iter().any(|point| point.z < 0.3) && info(&object).parts == 1);
    let (_, outcome) = run(&repair::Options { cut_ground: true, ..as_scan() }, &Mesh::sphere(6.0));
    assert!(outcome.remap.is_none() && outcome.report.undone[0].contains("no flat ground"));
}

#[test]
fn trimming_takes_the_stretched_fringe() {
    let sheet = Mesh::square(20).mapped(|p| Point::new(p.x, p.y, -8.0 * (p.x - 17.0).max(0.0)));
    let (trimmed, _) = run(&repair::Options { trim: true, ..as_scan() }, &sheet);
    assert!(trimmed.points().iter().all(|point| point.z == 0.0) && trimmed.area() > 0.98 * 17.0 * 19.0);
}

#[test]
fn clean_closes_and_smooths_a_scan_alike_at_any_thread_count() {
    let dirty = dirty_ball()[1].without(|centre| (centre - Point::new(6.0, 8.0, 0.0)).norm() < 2.5);
    let (cleaned, outcome) = run(&clean::Options::default(), &dirty);
    cleaned.assert_closed_manifold();
    let errors: Vec<f64> = cleaned.points().iter().map(|point| (point.norm() - 10.0).abs()).collect();
    assert!(shapes::mean(&errors) < 0.05, "{}", shapes::mean(&errors));
    assert_eq!(run_with(&clean::Options::default(), &dirty.input(), 3).1, outcome);
    let (before, after) = (info(&dirty), info(&cleaned));
    assert_eq!((before.debris, before.holes, before.watertight), (2, 1, false));
    assert!(before.next.unwrap().starts_with("run clean,") && after.printable && after.next.is_none());
}

#[test]
fn a_solid_of_an_open_scan_stands_on_a_flat_base() {
    let (result, _) = run(&solid(), &Mesh::hills(24).noisy(0.05));
    result.welded().assert_closed_manifold();
    assert!(volume(&result) > 0.0 && !crosses_itself(&result));
    let faces = result.faces();
    let down = faces.iter().map(|&face| area_normal(face)).max_by(|a, b| a.norm().total_cmp(&b.norm()));
    let flat = |up: Point| {
        faces.iter().map(|&face| area_normal(face)).filter(|own| own.angle(&up) < 1e-3).sum::<Point>().norm() / 2.0
    };
    let widest = faces.iter().step_by(7).map(|&face| area_normal(face)).chain(down).map(flat).fold(0.0, f64::max);
    assert!(widest > 0.9 * 23.0 * 23.0, "{widest}");
}

#[test]
fn overlapping_shapes_are_merged_into_their_union() {
    let cube = Mesh::cuboid([4; 3]);
    let apart = shifted(&cube, [9.0, 0.0, 0.0]);
    let (result, outcome) = run(&solid(), &cube.joined(&shifted(&cube, [1.5, 2.5, 0.5])).joined(&apart));
    result.welded().assert_closed_manifold();
    let union = 3.0 * 64.0 - 2.5 * 1.5 * 3.5;
    assert!(
        (volume(&result) / union - 1.0).abs() < 0.005 && (figure(&outcome, Figure::Volume) / union - 1.0).abs() < 0.005
    );
    assert!(apart.positions.iter().all(|position| result.positions.contains(position)), "a sound part stays");
    let found = info(&result);
    assert!(found.printable && found.parts == 2);
}

#[test]
fn only_the_place_where_scans_overlap_is_rebuilt_whichever_way_they_are_wound() {
    let (ball, apart) = (Mesh::sphere(10.0), Point::new(12.0, 1.0, 0.5));
    let both = ball.joined(&shifted(&ball, apart.into()));
    let turned = Mesh { triangles: both.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect(), ..both.clone() };
    let key = |face: &[Point; 3]| {
        face.iter().map(|corner| corner.map(|x| u64::from((x as f32).to_bits()))).sum::<nalgebra::Vector3<u64>>().data.0
    };
    let lens = std::f64::consts::PI * (40.0 + apart.norm()) * (20.0 - apart.norm()).powi(2) / 12.0;
    for given in [both.clone(), turned] {
        let result = run(
            &clean::Options {
                repair: repair::Options { treat_as: repair::Origin::Modelled, ..Default::default() },
                ..solid()
            },
            &given,
        )
        .0
        .welded();
        result.assert_closed_manifold();
        assert!(info(&result).printable && (volume(&result) / (volume(&both) - lens) - 1.0).abs() < 0.005);
        let kept: std::collections::BTreeSet<_> = result.faces().iter().map(key).collect();
        let is_clear = |face: &&[Point; 3]| face[0].norm().max((face[0] - apart).norm()) > 14.0;
        assert!(both.faces().iter().filter(is_clear).all(|face| kept.contains(&key(face))));
    }
}

#[test]
fn a_solid_faces_outward_keeps_its_cavity_and_drops_what_is_buried() {
    let turned =
        |mesh: &Mesh| Mesh { triangles: mesh.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect(), ..mesh.clone() };
    let inner = |x: f64| shifted(&Mesh::cuboid([2; 3]), [x, 2.0, 2.0]);
    let hollow = Mesh::cuboid([8; 3]).joined(&turned(&inner(1.0))).joined(&inner(5.0));
    for given in [turned(&hollow), hollow] {
        assert!((volume(&run(&solid(), &given).0) - 504.0).abs() < 1e-9);
    }
}

#[test]
fn what_has_no_area_makes_no_solid() {
    let line = Mesh { positions: vec![[0.0; 3], [1.0, 0.0, 0.0], [2.0, 0.0, 0.0]], triangles: vec![[0, 1, 2]] };
    let refusal = solid().run(&line.input(), &Context::new(Some(1)).unwrap()).unwrap_err();
    assert!(refusal.to_string().starts_with("no solid can be made"), "{refusal}");
}

#[test]
fn a_cloud_becomes_a_light_solid() {
    let cloud = Mesh { triangles: Vec::new(), ..Mesh::sphere(12.0).noisy(0.05) };
    let (result, _) = run(&clean::Options { faces: Some(300), ..solid() }, &cloud);
    result.welded().assert_closed_manifold();
    assert!(result.triangles.len() <= 300 && (volume(&result) / 7238.0 - 1.0).abs() < 0.03 && !crosses_itself(&result));
}
