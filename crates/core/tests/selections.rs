//! A selection, or an analysis that is applied again, gives what a whole run gives.

mod shapes;

use scanmend_core::denoise::{Displacement, Options};
use scanmend_core::operation::{Outcome, Task};
use scanmend_core::report::Figure;
use scanmend_core::upsample;
use scanmend_geometry::{Context, Input, KdTree};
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
