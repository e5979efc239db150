//! From an input's points to the finished mesh.

use rayon::prelude::*;
use scanmend_geometry::{Blend, Context, Error, Input, NONE, Point, Remap, three_digits};

use super::Options;
use super::learn::{decimate, learn};
use crate::cloud::passes;
use crate::cloud::prepared::PreparedCloud;
use crate::cloud::samples::Samples;
use crate::fitting::Learned;
use crate::meshing::mesh::Mesh;
use crate::meshing::support::Support;
use crate::operation::Outcome;
use crate::parameters::Holes;
use crate::report::{Figure, Report};
use crate::{fill, meshing};

const POINTS_PER_VERTEX: usize = 3;
/// Sites for each vertex that is wanted. The collapses that remove the rest also remove slivers.
const SPARE_SITES: f64 = 1.05;

pub fn reconstruct(input: &Input, options: &Options, context: &Context) -> Result<Outcome, Error> {
    let selected = |(&position, &weight): (&[f64; 3], &f32)| if weight > 0.0 { position } else { [f64::NAN; 3] };
    let selection = input.weights.map(|weights| input.positions.iter().zip(weights).map(selected).collect::<Vec<_>>());
    let cloud = PreparedCloud::for_meshing(selection.as_deref().unwrap_or(input.positions), &context.span(0.0, 0.1))?;
    let restored = passes::restore(&cloud.points, &cloud.rings, options.dictionary.as_ref(), &context.span(0.1, 0.5))?;
    let samples = Samples::new(&restored.points, &restored.normals, &context.span(0.5, 0.55))?;
    let noise = restored.mean_noise() * cloud.unit;
    drop(restored);

    let count = cloud.points.len();
    let usual = count / POINTS_PER_VERTEX;
    let vertices = options.vertices.unwrap_or(usual);
    let sites = samples.subset(&samples.poisson_disk(SPARE_SITES * vertices.max(usual) as f64 / count as f64));
    let Samples { all: samples, neighbours } = samples;
    drop(neighbours);
    let mut mesh = meshing::first_mesh(&sites, &context.span(0.55, 0.7))?;
    drop(sites);
    let support = Support::new(&samples);
    context.report(0.7)?;
    support.remove_unsupported(&mut mesh);
    decimate(&mut mesh, vertices, &context.span(0.7, 0.73))?;
    let (learned, uncoded) = learn(&mut mesh, &support, &options.learning, &context.span(0.73, 0.95))?;

    let mut report = report(&cloud, &mesh, &learned, uncoded, noise);
    let mut positions: Vec<[f64; 3]> = mesh.points.iter().map(|point| cloud.position(point)).collect();
    let mut triangles: Vec<_> = mesh.triangles().collect();
    if options.close && !mesh.is_closed() {
        let open = Input { positions: &positions, triangles: &triangles, ..Input::default() };
        let filled =
            fill::fill_mesh(&open, &Holes { all: true, ..Holes::default() }, None, &context.span(0.95, 0.99))?.outcome;
        positions = filled.positions;
        triangles = filled.remap.map_or(triangles, |remap| remap.triangles);
        report = report.then(filled.report);
    }
    let blends = blends(&cloud, &support, &positions);
    context.report(1.0)?;
    let remap = Remap {
        source_vertices: blends.iter().map(|blend| blend.vertices[0]).collect(),
        source_faces: vec![NONE; triangles.len()],
        triangles,
        blends,
        ..Remap::default()
    };
    Ok(Outcome { positions, remap: Some(remap), normals: None, report })
}

/// Each vertex from the three nearest points on its own side of a wall, the nearest first.
fn blends(cloud: &PreparedCloud, Support { samples, tree }: &Support, positions: &[[f64; 3]]) -> Vec<Blend> {
    let blend = |&position: &[f64; 3]| {
        let point = (Point::from(position) - cloud.origin) / cloud.unit;
        let mut near: Vec<(f32, u32)> =
            tree.find(&point, 5).map(|index| (samples[index as usize].remoteness(&point), index)).collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let weights = [0, 1, 2].map(|k| if near[k].0 > near[0].0 { (near[0].0 / near[k].0).powi(2) } else { 1.0 });
        Blend {
            vertices: [0, 1, 2].map(|k| cloud.sources[near[k].1 as usize]),
            weights: weights.map(|weight| weight / weights.iter().sum::<f32>()),
        }
    };
    positions.par_iter().map(blend).collect()
}

fn report(cloud: &PreparedCloud, mesh: &Mesh, learned: &Learned, uncoded: usize, noise: f64) -> Report {
    let [first_error, error] = learned.error.map(|error| error * cloud.unit);
    let shape = if mesh.is_closed() { "a closed" } else { "an open" };
    let summary = format!(
        "made {shape} mesh of {} vertices from {} points; its mean distance to them went from {} to {}",
        mesh.points.len(),
        cloud.points.len(),
        three_digits(first_error),
        three_digits(error),
    );
    let figures = vec![
        (Figure::Noise, noise),
        (Figure::UnusedPoints, (cloud.strays() + uncoded) as f64),
        (Figure::Rounds, learned.rounds as f64),
        (Figure::FirstEnergy, learned.energy[0]),
        (Figure::Energy, learned.energy[1]),
        (Figure::FirstError, first_error),
        (Figure::Error, error),
    ];
    let left_out = (100 * uncoded > cloud.points.len())
        .then(|| format!("{uncoded} points were left out: they lie on parts too thin or too small for their spacing"));
    Report { undone: left_out.into_iter().collect(), ..Report::new(summary, figures) }
}
