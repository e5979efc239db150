//! Fits a decimated mesh to points on the original.

use rayon::prelude::*;
use scanmend_geometry::half_edge::{Face, Vertex};
use scanmend_geometry::{Context, Error, Offset, Point};

use super::crossings::{crossing_vertices, widened};
use super::original::Original;
use super::tolerance::Tolerance;
use crate::fitting::{Code, DataPoint, Energy, Fit, Freedom};
use crate::meshing::mesh::Mesh;

const ROUNDS: usize = 4;
/// For each point that a vertex has. Both are weak, so that vertices can slide to where they are needed.
const BEND_WEIGHT: f64 = 2e-5;
const DAMPING: f64 = 3e-4;
const LEAST_QUALITY: f64 = 0.15;
/// Points for each vertex of the result: the most that gain anything, and the fewest that are not overfitted.
const POINTS_PER_VERTEX: [f64; 2] = [48.0, 8.0];
/// A large mesh gets no more points than this share of its faces, nor a small one fewer than so many.
const POINTS_PER_FACE: f64 = 0.35;
const FEWEST_POINTS: f64 = 300_000.0;
/// Where more of the vertices are left, the error is too small to be worth the time of a fit.
const LARGEST_SHARE: f64 = 0.5;
const ATTEMPTS: usize = 2;
/// After so many rounds of taking back single moves, all are taken back.
const MOST_RETREATS: usize = 40;

/// `crosses` marks the vertices of faces that cross already. Returns the mean distance before and after.
pub fn fit(
    original: &Original,
    mesh: &mut Mesh,
    survivors: &[Vertex],
    crosses: &[bool],
    tolerance: Option<&Tolerance>,
    context: &Context,
) -> Result<[f64; 2], Error> {
    let freedom = |vertex: Vertex| match () {
        () if original.locked[mesh.sites[vertex] as usize] || crosses[vertex] => Freedom::Frozen,
        () if mesh.is_on_border(vertex) || mesh.sites[vertex] as usize >= original.distinct => Freedom::Pinned,
        () if mesh.outgoing(vertex).any(|edge| mesh.is_seam(edge)) => Freedom::AlongNormal,
        () => Freedom::Free,
    };
    let mut freedom: Vec<Freedom> = mesh.par_vertex_slots().map(freedom).collect();
    let locked = original.locked.iter().filter(|&&locked| locked).count();
    let [given, left] = [original.points.len(), mesh.points.len()].map(|count| (count - locked).max(1) as f64);
    let is_worthwhile = left <= LARGEST_SHARE * given;
    let points = (2.0 * POINTS_PER_FACE * given).max(FEWEST_POINTS);
    let density = (points / left).min(POINTS_PER_VERTEX[0]).max(if is_worthwhile { POINTS_PER_VERTEX[1] } else { 0.0 });
    let (data, codes) = data_points(original, mesh, survivors, density);
    // Least squares. A lower power gives up small features for the sake of the mean.
    let energy = Energy {
        q: 2.0,
        knee: f64::INFINITY,
        coarseness: 1.0,
        edge_weight: 0.0,
        normal_weight: 0.0,
        bend_weight: BEND_WEIGHT * density,
        damping: DAMPING * density,
        least_quality: LEAST_QUALITY,
    };
    for _ in 0..if is_worthwhile { ATTEMPTS } else { 0 } {
        // A tolerance knows which face holds each probe, and a flip would lose that.
        let flips_edges = tolerance.is_none();
        let fit = Fit { data: &data, energy: &energy, freedom: &freedom, flips_edges, rounds: Some(ROUNDS) };
        let mut fitted = mesh.clone();
        let learned = fit.learn(&mut fitted, codes.clone(), |_| None, &context.span(0.1, 0.9))?;
        let faults = retreat(&mut fitted, &mesh.points, crosses, tolerance, context)?;
        if !faults.contains(&true) {
            let (before, after) = (learned.error[0], energy.measure(&fitted, &data, &learned.codes).1);
            if after < before {
                *mesh = fitted;
            }
            return Ok([before, after.min(before)]);
        }
        let frozen = freedom.iter_mut().zip(widened(&fitted, &faults)).filter(|(_, is_near)| *is_near);
        frozen.for_each(|(freedom, _)| *freedom = Freedom::Frozen);
    }
    Ok([energy.measure(mesh, &data, &codes).1; 2])
}

/// Takes back the moves that made faces cross or exceed the tolerance. Returns the vertices where that
/// did not help, because a flip is at fault.
fn retreat(
    mesh: &mut Mesh,
    before: &[Point],
    crossed_before: &[bool],
    tolerance: Option<&Tolerance>,
    context: &Context,
) -> Result<Vec<bool>, Error> {
    // Marks the vertices that it has moved.
    let take_back = |mesh: &mut Mesh, marks: &[bool]| -> Vec<bool> {
        let all = mesh.points.iter_mut().zip(before).zip(marks);
        all.map(|((point, &before), &is_marked)| is_marked && std::mem::replace(point, before) != before).collect()
    };
    let mut have_moved = vec![true; before.len()];
    for _ in 0..MOST_RETREATS {
        context.report(0.9)?;
        if let Some(tolerance) = tolerance {
            let exceeded = tolerance.exceeded(mesh, &have_moved);
            have_moved = take_back(mesh, &exceeded);
            if have_moved.contains(&true) {
                continue;
            }
        }
        let mut faults = crossing_vertices(mesh.triangles(), &mesh.points, context)?;
        faults.iter_mut().zip(crossed_before).for_each(|(fault, before)| *fault &= !before);
        have_moved = take_back(mesh, &faults);
        if !have_moved.contains(&true) {
            return Ok(faults);
        }
    }
    Ok(vec![true; before.len()])
}

/// About `density` points on the part of the original that each vertex stands for, and their codes.
fn data_points(original: &Original, mesh: &Mesh, survivors: &[Vertex], density: f64) -> (Vec<DataPoint>, Vec<Code>) {
    /// Steps of a sequence that covers a square evenly (Roberts 2018).
    const STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
    let owner = |face: Face| {
        let mut corners = original.mesh.triangle(face).map(Vertex);
        corners.rotate_left(face.0 as usize % 3);
        corners.into_iter().find(|&vertex| !original.locked[vertex]).map(|vertex| survivors[vertex])
    };
    let shares: Vec<(Option<Vertex>, f64)> =
        original.mesh.par_face_slots().map(|face| (owner(face), original.face_area(face))).collect();
    let shares = || original.mesh.faces().filter_map(|face| Some((face, shares[face].0?, shares[face].1)));
    let mut areas = vec![f64::MIN_POSITIVE; mesh.points.len()];
    shares().for_each(|(_, vertex, area)| areas[vertex] += area);
    // A point's distance is measured in spacings, and should count by its area.
    let worth = |vertex: Vertex| areas[vertex] * f64::from(mesh.spacings[vertex]);
    let usual_worth = mesh.vertices().map(worth).sum::<f64>() / areas.len() as f64;

    let (mut owed, mut data, mut owners) = (vec![0.5; areas.len()], Vec::new(), Vec::new());
    for (face, vertex, area) in shares() {
        let due = density * area / areas[vertex];
        owed[vertex] += due.min(1.0);
        if owed[vertex] < 1.0 {
            continue;
        }
        owed[vertex] -= 1.0;
        let (count, [a, b, c]) = (due.round().max(1.0), original.face_points(face));
        let weight = (due.max(1.0) / count * (worth(vertex) / usual_worth).clamp(1e-3, 1e3)) as f32;
        for _ in 0..count as usize {
            let [s, t] = STEPS.map(|step| if count == 1.0 { 1.0 / 3.0 } else { (step * data.len() as f64).fract() });
            let [s, t] = if s + t > 1.0 { [1.0 - s, 1.0 - t] } else { [s, t] };
            let (position, spacing) = (a + (b - a) * s + (c - a) * t, mesh.spacings[vertex]);
            data.push(DataPoint { position, weight, spacing, normal: Offset::zeros(), confidence: 0.0 });
            owners.push(vertex);
        }
    }
    let codes = data.par_iter().zip(owners).map(|(point, vertex)| Code::near(mesh, point, vertex)).collect();
    (data, codes)
}
