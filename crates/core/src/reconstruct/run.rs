//! From an input's points to the finished mesh.

use rayon::prelude::*;
use scanmend_geometry::{Blend, Context, Error, Input, NONE, Point, Remap, Triangle, three_digits};

use super::learn::{decimate, learn};
use super::sheets::Sheets;
use super::{Learning, Options, sides, station};
use crate::cloud::passes;
use crate::cloud::prepared::PreparedCloud;
use crate::cloud::samples::Samples;
use crate::cloud::side::Evidence;
use crate::fitting::Learned;
use crate::meshing::support::Support;
use crate::operation::Outcome;
use crate::parameters::Holes;
use crate::report::{Figure, Report};
use crate::station::StationScan;
use crate::{fill, meshing};

pub const POINTS_PER_VERTEX: usize = 3;
/// Sites for each vertex that is wanted. The collapses that remove the rest also remove slivers.
const SPARE_SITES: f64 = 1.05;

pub struct Reconstructed {
    pub positions: Vec<[f64; 3]>,
    pub triangles: Vec<Triangle>,
    pub report: Report,
}

pub fn reconstruct(input: &Input, options: &Options, context: &Context) -> Result<Outcome, Error> {
    let selected = |(&position, &weight): (&[f64; 3], &f32)| if weight > 0.0 { position } else { [f64::NAN; 3] };
    let selection = input.weights.map(|weights| input.positions.iter().zip(weights).map(selected).collect::<Vec<_>>());
    let input = &Input { positions: selection.as_deref().unwrap_or(input.positions), ..*input };
    // The settings of the learning, and a dictionary for clouds, ask for the way that uses them.
    let is_free = options.learning == Learning::default() && options.dictionary.is_none();
    let scan = if is_free { StationScan::find(input, options.side.viewpoint, &context.span(0.0, 0.1))? } else { None };
    let (made, blends) = match &scan {
        Some(scan) => {
            let made = closed(station::reconstruct(scan, options, &context.span(0.1, 0.95))?, options, context)?;
            let blends = station::blends(input, scan, &made.positions);
            (made, blends)
        }
        None => from_all_sides(input, options, context)?,
    };
    let Reconstructed { positions, mut triangles, mut report } = made;
    let evidence = Evidence::of(input, &options.side, scan.as_ref().map(|scan| scan.viewpoint));
    sides::turn_to_front(input, (&evidence, options.side.flip), (&positions, &blends), &mut triangles);
    let unused = report.values(Figure::UnusedPoints).sum::<f64>()
        - input.positions.iter().filter(|at| !Point::from(**at).sum().is_finite()).count() as f64;
    if 100.0 * unused > input.positions.len() as f64 {
        report.summary += &format!("; it misses {:.0}% of the points", 100.0 * unused / input.positions.len() as f64);
    }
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

/// With its gaps filled, if that is asked for.
fn closed(open: Reconstructed, options: &Options, context: &Context) -> Result<Reconstructed, Error> {
    if !options.close {
        return Ok(open);
    }
    let input = Input { positions: &open.positions, triangles: &open.triangles, ..Input::default() };
    let filled =
        fill::fill_mesh(&input, &Holes { all: true, ..Holes::default() }, None, &context.span(0.95, 0.99))?.outcome;
    let triangles = filled.remap.map_or(open.triangles, |remap| remap.triangles);
    Ok(Reconstructed { positions: filled.positions, triangles, report: open.report.then(filled.report) })
}

/// Of points that have no one viewpoint.
fn from_all_sides(input: &Input, options: &Options, context: &Context) -> Result<(Reconstructed, Vec<Blend>), Error> {
    let cloud = PreparedCloud::for_meshing(input.positions, &context.span(0.0, 0.1))?;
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
    let support = Support::new(&samples);
    let sheets = Sheets::find(&mesh, sites, &support, &context.span(0.7, 0.7))?;
    context.report(0.7)?;
    support.remove_unsupported(&mut mesh);
    // Where few vertices are asked for, the body comes first.
    let sheets = sheets.filter(|sheets| 2 * sheets.vertex_count() < vertices);
    decimate(&mut mesh, vertices - sheets.as_ref().map_or(0, Sheets::vertex_count), &context.span(0.7, 0.73))?;
    let (learned, mut uncoded) = learn(&mut mesh, &support, &options.learning, &context.span(0.73, 0.95))?;
    let (is_closed, mut triangles, mut points) = (mesh.is_closed(), mesh.triangles().collect(), mesh.points);
    if let Some(sheets) = sheets {
        sheets.add_to((&mut points, &mut triangles), &mut uncoded, &context.span(0.95, 0.95))?;
    }

    let mut made = Reconstructed {
        positions: points.iter().map(|point| cloud.position(point)).collect(),
        triangles,
        report: report(&cloud, (points.len(), is_closed), &learned, uncoded.len(), noise),
    };
    if !is_closed {
        made = closed(made, options, context)?;
    }
    let blends = blends(&cloud, &support, &made.positions);
    Ok((made, blends))
}

/// Each vertex from the three nearest points on its own side of a wall, the nearest first.
fn blends(cloud: &PreparedCloud, Support { samples, tree }: &Support, positions: &[[f64; 3]]) -> Vec<Blend> {
    let blend = |&position: &[f64; 3]| {
        let point = (Point::from(position) - cloud.origin) / cloud.unit;
        let mut near: Vec<(f32, u32)> =
            tree.nearest(&point, 5).map(|index| (samples[index as usize].remoteness(&point), index)).collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let weights = [0, 1, 2].map(|k| if near[k].0 > near[0].0 { (near[0].0 / near[k].0).powi(2) } else { 1.0 });
        Blend {
            vertices: [0, 1, 2].map(|k| cloud.sources[near[k].1 as usize]),
            weights: weights.map(|weight| weight / weights.iter().sum::<f32>()),
        }
    };
    positions.par_iter().map(blend).collect()
}

fn report(
    cloud: &PreparedCloud,
    (vertices, is_closed): (usize, bool),
    learned: &Learned,
    uncoded: usize,
    noise: f64,
) -> Report {
    let [first_error, error] = learned.error.map(|error| error * cloud.unit);
    let shape = if is_closed { "a closed" } else { "an open" };
    let summary = format!(
        "made {shape} mesh of {vertices} vertices from {} points; its mean distance to them went from {} to {}",
        cloud.points.len(),
        three_digits(first_error),
        three_digits(error),
    );
    let figures = vec![
        (Figure::Noise, noise),
        (Figure::UnusedPoints, (cloud.outlier_count() + uncoded) as f64),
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
