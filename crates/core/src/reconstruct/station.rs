//! The mesh of a scan from one station: as its scanner saw it, then denoised and simplified.

use rayon::prelude::*;
use scanmend_geometry::{Blend, Context, Error, Input, KdTree, NONE, Point, three_digits};

use super::Options;
use super::run::{POINTS_PER_VERTEX, Reconstructed};
use crate::report::{Figure, Report};
use crate::station::{StationScan, uncrossed};
use crate::{denoise, simplify};

pub fn reconstruct(scan: &StationScan, options: &Options, context: &Context) -> Result<Reconstructed, Error> {
    let denoised = denoise::denoise(&scan.mesh(), &denoise::Options::default(), &context.span(0.0, 0.6))?;
    let used = scan.site_of_input.iter().filter(|&&site| site != NONE).count();
    let vertices = options.vertices.unwrap_or(used / POINTS_PER_VERTEX);
    let (positions, triangles) = scan.with_margins(denoised.positions, &context.span(0.6, 0.6))?;
    let smooth = Input { positions: &positions, triangles: &triangles, ..Input::default() };
    let goal = simplify::Options { faces: Some(2 * vertices), ..Default::default() };
    let light = simplify::simplify(&smooth, &smooth, &goal, Some(scan.viewpoint), &context.span(0.6, 1.0))?;
    let triangles = light.remap.map_or(triangles, |remap| remap.triangles);
    // A vertex that touches another face may pass through it once a file has rounded it. An open mesh can spare a face.
    // Scaling by a power of two keeps that rounding, and any unit within single precision.
    let offset = |&position: &[f64; 3]| Point::from(position) - scan.viewpoint;
    let unit =
        light.positions.iter().map(|at| offset(at).amax()).fold(f64::MIN_POSITIVE, f64::max).log2().round().exp2();
    let rounded = |position: &[f64; 3]| (offset(position) / unit).cast::<f32>().cast();
    let offsets: Vec<Point> = light.positions.iter().map(rounded).collect();
    let mut triangles = uncrossed(&offsets, triangles, &context.span(1.0, 1.0))?;

    let (mut places, mut positions) = (vec![NONE; light.positions.len()], Vec::new());
    for corner in triangles.as_flattened_mut() {
        if places[*corner as usize] == NONE {
            places[*corner as usize] = positions.len() as u32;
            positions.push(light.positions[*corner as usize]);
        }
        *corner = places[*corner as usize];
    }
    let [x, y, z] = [0, 1, 2].map(|axis| three_digits(scan.viewpoint[axis]));
    let summary = format!(
        "made a mesh of {} vertices from {used} points, as a scanner at {x}, {y}, {z} saw them",
        positions.len()
    );
    let errors =
        light.report.figures.into_iter().filter(|(figure, _)| matches!(figure, Figure::FirstError | Figure::Error));
    let found = [
        (Figure::Noise, denoised.report.noise.unwrap_or(0.0)),
        (Figure::UnusedPoints, (scan.site_of_input.len() - used) as f64),
    ];
    Ok(Reconstructed { positions, triangles, report: Report::new(summary, found.into_iter().chain(errors)) })
}

/// Each of the `positions` takes its values from the nearest point that is in a face.
pub fn blends(input: &Input, scan: &StationScan, positions: &[[f64; 3]]) -> Vec<Blend> {
    let used: Vec<u32> =
        (0..).zip(&scan.site_of_input).filter(|(_, site)| **site != NONE).map(|(point, _)| point).collect();
    let tree = KdTree::new(used.iter().map(|&point| Point::from(input.positions[point as usize])));
    let nearest = |&position: &[f64; 3]| used[tree.nearest(&position.into(), 1).next().unwrap_or(0) as usize];
    positions.par_iter().map(|position| Blend { vertices: [nearest(position); 3], weights: [1.0, 0.0, 0.0] }).collect()
}
