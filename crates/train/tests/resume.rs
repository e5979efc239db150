//! A run's result depends on its meshes, settings and seed, and on nothing else.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::model::{Dictionary, Layout};
use scanmend_core::patch::Reach;
use scanmend_geometry::Context;
use scanmend_train::synthesis::Shape;
use scanmend_train::{Error, Event, Options, train};

fn run(seed: u64, threads: usize, stop_at: f64, checkpoint: &Path) -> (Result<Dictionary, Error>, Vec<Event>) {
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let shape = Shape {
        positions: corners.map(Into::into).into(),
        triangles: vec![[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]],
    };
    let options = Options {
        kind: DictionaryKind::Meshes,
        steps: 8,
        seed,
        start: None,
        pace_from_start: 1.0,
        layout: Layout { reaches: vec![Reach::Near; 2], levels: vec![0, 1], stops: Vec::new(), atoms: 16, steps: 2 },
    };
    let cancel = Arc::new(AtomicBool::new(false));
    let context = Context::new(Some(threads)).unwrap().with_cancel(cancel.clone());
    let context = context.with_progress(move |done| cancel.store(done >= stop_at, Ordering::Relaxed));
    let mut events = Vec::new();
    (train(&[shape], &options, checkpoint, &context, |event| events.push(event)), events)
}

#[test]
fn a_stopped_run_goes_on_to_the_same_dictionary_at_another_thread_count() {
    let folder = tempfile::tempdir().unwrap();
    let checkpoint = folder.path().join("checkpoint");
    let unbroken = run(5, 1, 2.0, &checkpoint).0.unwrap();
    assert!(unbroken != run(6, 1, 2.0, &checkpoint).0.unwrap());

    assert!(matches!(run(5, 2, 0.6, &checkpoint).0, Err(Error::Core(scanmend_geometry::Error::Cancelled))));
    let other_seed = run(6, 2, 2.0, &checkpoint).0.unwrap_err().to_string();
    assert!(other_seed.contains("seed 5"), "{other_seed}");
    let (resumed, events) = run(5, 3, 2.0, &checkpoint);
    assert!(resumed.unwrap() == unbroken && events[0] == Event::Resumed { step: 5 });

    std::fs::write(&checkpoint, &std::fs::read(&checkpoint).unwrap()[..5000]).unwrap();
    assert!(run(5, 2, 2.0, &checkpoint).0.unwrap_err().to_string().contains("damaged"));
}
