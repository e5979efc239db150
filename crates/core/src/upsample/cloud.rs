//! Adds points to a cloud, on its restored surface.
//!
//! The restored points are meshed, and each triangle gets the points that it lacks at one density
//! for the whole cloud. So sparse areas get most, and holes and the space between objects get none.

use rayon::prelude::*;
use scanmend_geometry::memory::check_room;
use scanmend_geometry::{Blend, Context, Error, Input, Point, Remap, Triangle, area_normal, corners};

use crate::cloud::passes;
use crate::cloud::prepared::PreparedCloud;
use crate::cloud::samples::{Sample, Samples};
use crate::memory::costs;
use crate::meshing;
use crate::operation::Outcome;
use crate::report::{Figure, Report};
use crate::stored::Stored;

/// The share of the points that is meshed; the rest lie too close to these to add anything.
const MESHED_SHARE: f64 = 0.7;
/// Normals more than 40° apart have a crease between them.
const SMOOTH_FACE_COSINE: f32 = 0.77;

/// Adds points until they are `factor` times closer, or no farther apart than `spacing` if it is given.
/// The input's points come first, unmoved.
pub fn upsample(
    input: &Input,
    factor: usize,
    spacing: Option<f64>,
    dictionary: Option<&Stored>,
    context: &Context,
) -> Result<Outcome, Error> {
    let old = input.positions.len();
    let mut outcome = Outcome { positions: input.positions.to_vec(), ..Outcome::default() };
    let mut remap = Remap::unchanged(old, &[]);
    if spacing.is_none() {
        check_room(old as f64 + gain(input, factor), "points", costs::NEW_POINT)?;
    }
    if factor > 1 || spacing.is_some() {
        context
            .install(|| add_points(input, factor, spacing, dictionary, &mut outcome.positions, &mut remap, context))?;
    }
    context.report(1.0)?;
    let added = outcome.positions.len() - old;
    let (summary, figures) = (format!("added {added} points to {old}"), vec![(Figure::AddedPoints, added as f64)]);
    Ok(Outcome { remap: Some(remap), report: Report::new(summary, figures), ..outcome })
}

/// How many points `factor` adds. Those that are NaN, as an organised cloud's gaps are, do not count.
fn gain(input: &Input, factor: usize) -> f64 {
    let placed = input.positions.iter().filter(|position| position.iter().all(|value| value.is_finite())).count();
    placed as f64 * ((factor as f64).powi(2) - 1.0)
}

fn add_points(
    input: &Input,
    factor: usize,
    spacing: Option<f64>,
    dictionary: Option<&Stored>,
    positions: &mut Vec<[f64; 3]>,
    remap: &mut Remap,
    context: &Context,
) -> Result<(), Error> {
    let cloud = PreparedCloud::for_meshing(input.positions, &context.span(0.0, 0.1))?;
    let restored = passes::restore(&cloud.points, &cloud.rings, dictionary, &context.span(0.1, 0.6))?;
    let samples = Samples::new(&restored.points, &restored.normals, &context.span(0.6, 0.7))?;
    let chosen = samples.poisson_disk(MESHED_SHARE);
    let sites = samples.subset(&chosen);
    let sources: Vec<u32> = chosen.iter().map(|&index| cloud.sources[index as usize]).collect();
    let mut triangles: Vec<Triangle> = meshing::triangles_on(&sites, &samples.all, &context.span(0.7, 0.95))?;

    let old_each = cloud.points.len() as f64 / triangles.len() as f64;
    let area = |triangle: &Triangle| area_normal(corners(&sites, triangle).map(|site| site.position)).norm() / 2.0;
    let lacking = |area: f64, density: f64| (area * density - old_each).max(0.0);
    let density = spacing.map(|spacing| (cloud.unit / spacing).powi(2)).unwrap_or_else(|| {
        let areas: Vec<f64> = triangles.iter().map(area).collect();
        let wanted = cloud.points.len() as f64 + gain(input, factor);
        // Newton's method, from above: the count is convex in the density.
        (0..12).fold(wanted / areas.iter().sum::<f64>(), |density, _| {
            let excess = areas.iter().map(|&area| old_each + lacking(area, density)).sum::<f64>() - wanted;
            density - excess / areas.iter().filter(|&&area| lacking(area, density) > 0.0).sum::<f64>()
        })
    });
    if let Some(weights) = input.weights {
        triangles.retain(|triangle| corners(&sources, triangle).iter().all(|&source| weights[source as usize] > 0.0));
    }
    let lacks: Vec<f64> = triangles.iter().map(|triangle| lacking(area(triangle), density)).collect();
    check_room(positions.len() as f64 + lacks.iter().sum::<f64>(), "points", costs::NEW_POINT)?;
    // Each triangle hands its rounding error to the next, so that the total is right.
    let round = |owed: &mut f64, lack: &f64| {
        let count = (*owed + lack).round().max(0.0);
        *owed += lack - count;
        Some(count as usize)
    };
    let counts: Vec<usize> = lacks.iter().scan(0.0, round).collect();

    let new_points = |(triangle, &count): (&Triangle, &usize)| {
        let (corners, vertices, mut places) = (corners(&sites, triangle), corners(&sources, triangle), Vec::new());
        spread(&corners, [Point::x(), Point::y(), Point::z()], count, &mut places);
        let cloud = &cloud;
        places.into_iter().map(move |weights| {
            let blend = Blend { vertices, weights: weights.cast::<f32>().into() };
            (cloud.position(&on_surface(&corners, &weights)), (blend, vertices[weights.imax()]))
        })
    };
    let (added, (blends, nearest)): (Vec<_>, (Vec<_>, Vec<_>)) =
        triangles.par_iter().zip(&counts).flat_map_iter(new_points).unzip();
    positions.extend(added);
    remap.source_vertices.extend(nearest);
    remap.blends = blends;
    Ok(())
}

fn flat(corners: &[Sample; 3], weights: &Point) -> Point {
    (0..3).map(|k| corners[k].position * weights[k]).sum()
}

/// Cuts a `piece` of a triangle into `count` equal parts, always across its longest edge, and gives
/// their middles. All are in barycentric coordinates.
fn spread(corners: &[Sample; 3], mut piece: [Point; 3], count: usize, places: &mut Vec<Point>) {
    if count <= 1 {
        return places.extend((count == 1).then(|| piece.iter().sum::<Point>() / 3.0));
    }
    let lengths = Point::from_fn(|k, _| flat(corners, &(piece[(k + 1) % 3] - piece[k])).norm_squared());
    piece.rotate_left(lengths.imax());
    let ([a, b, c], first) = (piece, count / 2);
    let cut = a.lerp(&b, first as f64 / count as f64);
    spread(corners, [a, cut, c], first, places);
    spread(corners, [cut, b, c], count - first, places);
}

/// A smooth surface lies half way from a triangle to its corners' tangent planes. At a crease it is
/// the nearest of those planes.
fn on_surface(corners: &[Sample; 3], weights: &Point) -> Point {
    let point = flat(corners, weights);
    let to_planes =
        corners.map(|Sample { position, normal, .. }| normal.cast() * normal.cast().dot(&(position - point)));
    if (0..3).all(|k| corners[k].normal.dot(&corners[(k + 1) % 3].normal).abs() > SMOOTH_FACE_COSINE) {
        point + (0..3).map(|k| to_planes[k] * weights[k]).sum::<Point>() / 2.0
    } else {
        point + to_planes[Point::from(to_planes.map(|step: Point| step.norm_squared())).imin()]
    }
}
