//! Sends degenerate inputs through every operation. An error is a fine outcome; a panic, a hang, a
//! NaN or an index that leads nowhere is not.
//!
//! `SCANMEND_FUZZ=0..100000` gives the seeds of a longer run.

mod degenerate;

use std::ops::Range;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use degenerate::{Case, Given, Scan, Shape};
use scanmend_core::operation::{DepthOutcome, Outcome};
use scanmend_core::parameters::Value;
use scanmend_core::report::Report;
use scanmend_geometry::{Context, Error, Input, NONE};

const SHORT_RUN: Range<u64> = 0..400;
/// Thousands of times what a case takes.
const HANG: Duration = Duration::from_secs(300);

fn seeds() -> Range<u64> {
    let Ok(given) = std::env::var("SCANMEND_FUZZ") else { return SHORT_RUN };
    let (first, end) = given.split_once("..").expect("SCANMEND_FUZZ is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn check_account(report: &Report) {
    assert!(report.figures.iter().all(|figure| !figure.1.is_nan()), "{:?}", report.figures);
    assert!(report.notes().iter().chain([&report.summary]).all(|line| !line.contains("NaN")), "{report:?}");
}

fn check_shape(input: &Shape, outcome: &Outcome) {
    let all_below = |indices: &[u32], count: usize| indices.iter().all(|&index| (index as usize) < count);
    let none_or_below = |indices: &[u32], count| indices.iter().all(|&index| index == NONE || (index as usize) < count);
    let (before, after) = (input.positions.len(), outcome.positions.len());
    check_account(&outcome.report);
    assert!(outcome.positions.as_flattened().iter().all(|value| value.is_finite()), "a position is not finite");
    if let Some(normals) = &outcome.normals {
        assert!(normals.len() == after && normals.as_flattened().iter().all(|value| value.is_finite()), "bad normals");
    }
    let Some(remap) = &outcome.remap else { return assert_eq!(before, after) };
    assert!(all_below(remap.triangles.as_flattened(), after), "a corner is no vertex");
    assert!(remap.source_vertices.len() == after && all_below(&remap.source_vertices, before), "bad source vertices");
    assert_eq!(remap.source_faces.len(), remap.triangles.len());
    assert!(none_or_below(&remap.source_faces, input.triangles.len()), "bad source faces");
    assert_eq!(remap.old_vertices + remap.blends.len(), after);
    for blend in &remap.blends {
        let is_mean =
            blend.weights.iter().all(|&weight| weight >= 0.0) && (blend.weights.iter().sum::<f32>() - 1.0).abs() < 1e-3;
        assert!(is_mean && all_below(&blend.vertices, before), "{blend:?}");
    }
    if let Some(grid) = &remap.grid {
        assert!(grid.vertices.len() == grid.columns * grid.rows && none_or_below(&grid.vertices, after), "a bad grid");
    }
    let carried = remap.transfer_to_vertices(input.positions.as_flattened(), 3);
    assert!(carried.len() == 3 * after && carried.iter().all(|value| value.is_finite()), "bad carried values");
}

/// NaN is a hole in an image, so only infinity is wrong there.
fn check_image(DepthOutcome { image, report, .. }: &DepthOutcome) {
    check_account(report);
    assert_eq!(image.values.len(), image.width * image.height);
    assert!(!image.values.iter().any(|depth| depth.is_infinite()), "a depth is infinite");
}

fn run(Case { operation, settings, scan }: Case) -> Result<(), Error> {
    let (mut task, context) = ((operation.new_task)(), Context::new(Some(1))?);
    for (name, given) in &settings {
        let value = match given {
            Given::Number(number) => Value::Number(*number),
            Given::Numbers(numbers) => Value::Numbers(numbers),
            Given::Text(text) => Value::Text(text),
        };
        task.set(name, value)?;
    }
    match &scan {
        Scan::Shape(shape @ Shape { positions, triangles, weights, grid }) => {
            let input =
                Input { positions, triangles, weights: weights.as_deref(), grid: grid.as_ref(), ..Input::default() };
            check_shape(shape, &task.run(&input, &context)?);
        }
        Scan::Depth(image) => check_image(&task.run_on_depth(image, &context)?),
    }
    Ok(())
}

#[test]
fn degenerate_inputs_give_a_sound_result_or_an_error() {
    let (mut results, mut faults) = (0, Vec::new());
    for seed in seeds() {
        let (case, (sender, receiver)) = (Case::new(seed), channel());
        let name = format!("seed {seed}: {} with {:?}", case.operation.name, case.settings);
        std::thread::spawn(move || sender.send(run(case).is_ok()));
        match receiver.recv_timeout(HANG) {
            Ok(gave_result) => results += usize::from(gave_result),
            Err(RecvTimeoutError::Disconnected) => {
                eprintln!("that was {name}");
                faults.push(seed);
            }
            Err(RecvTimeoutError::Timeout) => panic!("{name} hangs"),
        }
    }
    assert!(faults.is_empty(), "these seeds fail: {faults:?}");
    assert!(results >= seeds().count() / 8, "only {results} cases got past the checks of their input");
}
