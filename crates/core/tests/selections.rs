//! A selection, or an analysis that is applied again, gives what a whole run gives.

mod shapes;
mod soundness;

use scanmend_core::denoise::{Displacement, Options};
use scanmend_core::operation::{Outcome, Task};
use scanmend_core::report::Figure;
use scanmend_core::{fill, simplify, upsample};
use scanmend_geometry::{Context, Input, KdTree, Point, corners};
use shapes::{Mesh, largest};

fn input<'a>(mesh: &'a Mesh, weights: Option<&'a [f32]>) -> Input<'a> {
    Input { positions: &mesh.positions, triangles: &mesh.triangles, weights, ..Input::default() }
}

fn run(mesh: &Mesh, weights: Option<&[f32]>, options: &dyn Task) -> Outcome {
    options.run(&input(mesh, weights), &Context::new(None).unwrap()).unwrap()
}

fn disc(mesh: &Mesh, centre: f64, radius: f64) -> Vec<f32> {
    mesh.positions.iter().map(|p| f32::from((p[0] - centre).hypot(p[1] - centre) < radius)).collect()
}

fn with_and_without_faces(mesh: Mesh) -> [Mesh; 2] {
    [Mesh { triangles: Vec::new(), ..mesh.clone() }, mesh]
}

#[test]
fn a_small_selection_gets_a_whole_run_s_result_and_its_own_figures() {
    let (faint, heavy) = (Mesh::hills(260).noisy(0.1), Mesh::hills(260).noisy(0.3));
    let by_side = heavy.positions.iter().zip(&faint.positions).map(|(a, b)| if a[0] < 100.0 { *a } else { *b });
    for scan in with_and_without_faces(Mesh { positions: by_side.collect(), ..heavy.clone() }) {
        let (weights, options) = (disc(&scan, 45.0, 10.0), Options::default());
        let [whole, local] = [None, Some(&weights[..])].map(|weights| run(&scan, weights, &options));
        let expected =
            (0..weights.len()).map(|v| if weights[v] > 0.0 { whole.positions[v] } else { scan.positions[v] });
        let [expected, found] =
            [expected.collect(), local.positions].map(|positions| Mesh { positions, ..Mesh::default() });
        let worst = largest(&found.distances_to(&expected));
        assert!(worst < 0.01, "{worst}");
        let noise = local.report.values(Figure::Noise).next().unwrap();
        assert!((noise / 0.3 - 1.0).abs() < 0.2, "{noise}");
    }
}

#[test]
fn a_kept_analysis_gives_what_each_run_gives() {
    for scan in with_and_without_faces(Mesh::hills(50).noisy(0.2)) {
        let (context, weights) = (Context::new(None).unwrap(), disc(&scan, 25.0, 15.0));
        let mut kept =
            Displacement::new(&input(&scan, Some(&disc(&scan, 5.0, 3.0))), &Options::default(), &context).unwrap();
        for (strength, weights) in [(1.5, None), (0.4, Some(&weights[..])), (3.0, None), (1.8, None), (1.0, None)] {
            let options = Options { strength, ..Options::default() };
            assert_eq!(kept.apply(&input(&scan, weights), &options, &context).unwrap(), run(&scan, weights, &options));
        }
        assert!((shapes::mean(&kept.noise()) / 0.2 - 1.0).abs() < 0.2);
    }
}

#[test]
fn a_selection_is_upsampled_as_in_a_whole_run() {
    let (coarse, options) = (Mesh::hills(90), upsample::Options::default());
    let [whole, local] = [None, Some(&disc(&coarse, 20.0, 5.0)[..])]
        .map(|weights| Mesh { positions: run(&coarse, weights, &options).positions, ..Mesh::default() }.points());
    let (tree, new) = (KdTree::new(whole.iter().copied()), &local[coarse.positions.len()..]);
    let gap = |point| (whole[tree.nearest(point, 1).next().unwrap() as usize] - point).norm();
    assert!((100..600).contains(&new.len()) && new.iter().map(gap).all(|gap| gap < 0.01));
}

/// Each triangle that is not the input's own, by its corners.
fn new_triangles(mesh: &Mesh, outcome: &Outcome) -> Vec<[[f64; 3]; 3]> {
    let remap = outcome.remap.as_ref().unwrap();
    assert!(remap.fits(mesh.positions.len(), mesh.triangles.len()));
    let pairs = remap.triangles.iter().zip(&remap.source_faces).map(|(triangle, &source)| {
        [corners(&outcome.positions, triangle), corners(&mesh.positions, &mesh.triangles[source as usize])]
    });
    pairs.filter(|[new, old]| new != old).map(|[new, _]| new).collect()
}

#[test]
fn a_selected_hole_is_filled_as_in_a_whole_run_and_only_selected_ones_are_counted() {
    let is_in = |centre: f64, radius: f64| move |p: Point| (p.x - centre).hypot(p.y - centre) < radius;
    let punched = Mesh::hills(200).without(is_in(60.0, 4.0)).without(is_in(75.0, 3.0));
    let [whole, local, partly] = [None, Some(disc(&punched, 60.0, 7.0)), Some(disc(&punched, 57.0, 3.0))]
        .map(|weights| run(&punched, weights.as_deref(), &fill::Options::default()));
    let [mut expected, found] = [&whole, &local].map(|outcome| new_triangles(&punched, outcome));
    expected.retain(|face| is_in(60.0, 7.0)(face[0].into()));
    assert!(found.len() > 50 && found.len() == expected.len());
    let gaps = found.iter().flatten().zip(expected.iter().flatten()).map(|(&a, &b)| Point::from(a) - Point::from(b));
    assert!(gaps.map(|gap| gap.norm()).fold(0.0, f64::max) < 0.01);
    let cap = |outcome: &Outcome| {
        let first = &outcome.remap.as_ref().unwrap().caps[0];
        (first.first_triangle, first.rim.iter().map(|edge| edge.corners).collect::<Vec<_>>())
    };
    assert_eq!(cap(&local), cap(&whole));
    assert_eq!(local.report.summary, format!("filled 1 hole with {} triangles", found.len()));
    assert!(partly.report.undone[0].ends_with("only part of its rim is selected"));
}

#[test]
fn a_selection_is_simplified_to_a_count_of_the_whole_and_the_rest_stays() {
    let mesh = Mesh::hills(160);
    let most = mesh.triangles.len() - 300;
    let options = simplify::Options { faces: Some(most), ..Default::default() };
    let outcome = run(&mesh, Some(&disc(&mesh, 50.0, 10.0)), &options);
    let count = outcome.remap.as_ref().unwrap().triangles.len();
    assert!((most - 1..=most).contains(&count) && outcome.report.values(Figure::Triangles).eq([count as f64]));
    let new = new_triangles(&mesh, &outcome);
    assert!(new.len() > 100 && new.iter().flatten().all(|p| (p[0] - 50.0).hypot(p[1] - 50.0) < 12.0));
    assert_eq!(outcome.positions.len(), mesh.positions.len() - (mesh.triangles.len() - count) / 2);
}
