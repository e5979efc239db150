//! Each stage of denoising, on one thread. An element is a vertex.

#[path = "../../crates/core/tests/shapes/mod.rs"]
mod shapes;

use criterion::{Criterion, Throughput};
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::model::batch::{BATCH, Batch, GROUP};
use scanmend_core::model::{Model, PackedLatent, State};
use scanmend_core::patch::{Merge, Neighbourhoods, Reach, Terms};
use scanmend_geometry::{Context, Deformed, Surface};

fn states(criterion: &mut Criterion) {
    let (mesh, dictionary) =
        (shapes::Mesh::sphere(86.0).noisy(0.2), Model::chosen(None, DictionaryKind::Meshes).unwrap());
    let surface = Surface::new(&mesh.positions, &mesh.triangles).unwrap();
    let (pass, state) = (&dictionary.passes[0], State::new(&surface, None));
    let neighbourhoods = Neighbourhoods::new(&surface, &state.deformed);

    let mut group = criterion.benchmark_group("mesh");
    group.sample_size(10).throughput(Throughput::Elements(surface.points.len() as u64));
    group.bench_function("surface", |timer| timer.iter(|| Surface::new(&mesh.positions, &mesh.triangles)));
    group.bench_function("neighbours", |timer| {
        timer.iter(|| Neighbourhoods::new(&surface, &state.deformed).widen_to(Reach::Widest))
    });
    group.bench_function("pose", |timer| timer.iter(|| Deformed::at_rest(&surface)));
    let mut next = state.clone();
    group.bench_function("pass", |timer| timer.iter(|| next.advance(&surface, &neighbourhoods, pass, |_| Ok(()))));
    group.finish();

    let (mut batch, mut merge) = (Batch::new(pass), Merge::default());
    merge.reset(surface.points.len());
    let (mut estimates, mut latents) = ([Terms::default(); BATCH], [PackedLatent::default(); BATCH]);
    batch.run(&surface, &neighbourhoods, &state, 0..BATCH);
    batch.read_out(&state, &mut estimates, &mut latents);
    let mut group = criterion.benchmark_group("batch");
    group.throughput(Throughput::Elements(BATCH as u64));
    let groups = || (0..BATCH).step_by(GROUP).map(|first| first..first + GROUP);
    group.bench_function("cut", |timer| {
        timer.iter(|| groups().for_each(|rows| batch.cut(&surface, &neighbourhoods, &state, rows.clone(), rows.start)))
    });
    group.bench_function("pool", |timer| timer.iter(|| groups().for_each(|rows| batch.pool(&surface, &state, rows))));
    group.bench_function("code", |timer| timer.iter(|| batch.codes.run(&batch.vectors)));
    group.bench_function("reproject", |timer| timer.iter(|| batch.read_out(&state, &mut estimates, &mut latents)));
    group.bench_function("merge", |timer| timer.iter(|| merge.add(&estimates)));
    group.finish();
}

fn main() {
    Context::new(Some(1)).unwrap().install(|| states(&mut Criterion::default().configure_from_args()));
}
