//! A scanner's noise, as pieces of its scans with each vertex's true place.

use std::sync::Arc;

use nalgebra::{Matrix3, SMatrix, SVector};
use rayon::prelude::*;
use scanmend_geometry::{Closest, Context, Point, median};

use super::samples::{Pair, Recorded};
use crate::Error;
use crate::sources::Source;
use crate::synthesis::crop::Croppable;
use crate::synthesis::{Shape, stream};

const PIECE_VERTICES: usize = 1400;
const LEAST_PIECE: usize = 100;
/// Over all scans.
const MOST_PIECES: usize = 600;
const LEAST_VERTICES: usize = 1000;
/// This share of each scan, at one end, is kept for the test.
const HELD_OUT: f64 = 0.2;
/// What is farther from the truth than this many edges is another thing, such as a stand or a clamp.
const FARTHEST: f64 = 4.0;
/// In edges: bounds on the median distance from the truth.
const FAINTEST_NOISE: f64 = 1e-3;
const STRONGEST_NOISE: f64 = 1.5;
/// The mean of a one-sided scan's unit normals is longer than this.
const ONE_SIDED: f64 = 0.5;
/// Below this cosine to the view, a surface's noise is taken along its normal.
const GRAZING: f64 = 0.3;
/// A board may sag by this share of its width, both as RMS.
const MOST_SAG: f64 = 0.1;

#[derive(Default)]
pub struct Recordings {
    pub(super) studied: Vec<Pair>,
    pub(super) held_out: Vec<Pair>,
    /// Whether the pieces have no shape to learn from.
    pub(super) are_flat: bool,
}

impl Recordings {
    /// From scans, each with a clean mesh that it lies on.
    pub fn of_pairs(pairs: &[[Source; 2]], context: &Context) -> Result<Self, Error> {
        let mut recordings = Self::default();
        for [noisy, clean] in pairs {
            context.report(0.0)?;
            let (scan, truth) = (noisy.read()?, clean.read()?);
            let astray = format!("it does not lie on {}; align them first, in the same units", clean.name().display());
            let truth = Closest::new(&truth.positions, &truth.triangles).map(Arc::new);
            let places = truth.as_ref().and_then(|truth| on_truth(&scan, truth)).ok_or(astray.clone());
            places
                .and_then(|places| recordings.add(&scan, &places, truth, MOST_PIECES.div_ceil(pairs.len()), &astray))
                .map_err(|cause| Error::unreadable(noisy.name(), cause))?;
        }
        Ok(recordings)
    }

    pub fn of_boards(boards: &[Source], context: &Context) -> Result<Self, Error> {
        let mut recordings = Self { are_flat: true, ..Self::default() };
        let bent = "it is not a scan of one flat board; crop it to the board";
        for board in boards {
            context.report(0.0)?;
            let scan = board.read()?;
            on_board(&scan)
                .ok_or(bent.to_owned())
                .and_then(|places| recordings.add(&scan, &places, None, MOST_PIECES.div_ceil(boards.len()), bent))
                .map_err(|cause| Error::unreadable(board.name(), cause))?;
        }
        Ok(recordings)
    }

    /// `places` are the vertices' true ones, where known. `astray` is the fault if most are not near.
    fn add(
        &mut self,
        scan: &Shape,
        places: &[Option<Point>],
        truth: Option<Arc<Closest>>,
        most_pieces: usize,
        astray: &str,
    ) -> Result<(), String> {
        if scan.positions.len() < LEAST_VERTICES {
            return Err(format!("it has {} vertices, and teaching needs {LEAST_VERTICES}", scan.positions.len()));
        }
        let edge = median(scan.local_edges());
        let gap = |vertex: usize| {
            places[vertex].map_or(f64::INFINITY, |place| (place - scan.positions[vertex]).norm() / edge)
        };
        match median((0..places.len()).map(gap).collect()) {
            ..FAINTEST_NOISE => return Err("it shows no noise to learn from".into()),
            ..STRONGEST_NOISE => {}
            _ => return Err(astray.into()),
        }
        let (view, (low, high)) = (view_of(scan), scan.bounds());
        let along = |vertex: u32| scan.positions[vertex as usize][(high - low).imax()];
        let mut known: Vec<f64> = (0..places.len()).filter(|&v| gap(v) < FARTHEST).map(|v| along(v as u32)).collect();
        let rank = (HELD_OUT * known.len() as f64) as usize;
        let divide = *known.select_nth_unstable_by(rank, f64::total_cmp).1;
        for (is_held_out, pieces) in [(false, &mut self.studied), (true, &mut self.held_out)] {
            let belongs = |vertex: u32| gap(vertex as usize) < FARTHEST && (along(vertex) < divide) == is_held_out;
            let (side, in_scan) = scan.retain_with_sources(|face| face.into_iter().all(belongs));
            // Each vertex is in several pieces.
            let count = (8 * side.positions.len())
                .div_ceil(PIECE_VERTICES)
                .min(most_pieces / if is_held_out { 4 } else { 1 } + 1);
            let (side, before) = (Croppable::new(side), pieces.len());
            let piece = |index: usize| {
                let (noisy, in_side) = side.piece_with_sources(PIECE_VERTICES, &mut stream(0, index as u64));
                let clean = in_side.iter().filter_map(|&vertex| places[in_scan[vertex as usize] as usize]).collect();
                let recorded = truth.clone().map(|truth| Recorded { scan: noisy.clone(), truth });
                (noisy.positions.len() >= LEAST_PIECE).then(|| Pair::normalised(noisy, clean, view, recorded))
            };
            pieces.par_extend((0..count).into_par_iter().filter_map(piece));
            if pieces.len() == before {
                return Err(format!("it falls apart into scraps of under {LEAST_PIECE} vertices"));
            }
        }
        Ok(())
    }
}

/// The side from which a scan was taken, if it has one.
fn view_of(scan: &Shape) -> Option<Point> {
    let normals = scan.triangles.iter().map(|&face| scan.area_normal(face));
    normals.clone().sum::<Point>().try_normalize(ONE_SIDED * normals.map(|normal| normal.norm()).sum::<f64>())
}

/// The true place under each vertex, along the view if there is one, unless that is on the other side of a wall.
fn on_truth(scan: &Shape, closest: &Closest) -> Option<Vec<Option<Point>>> {
    let view = view_of(scan);
    let under = |(position, normal): (&Point, Point)| {
        let gap = position - closest.on_mesh(position)?.0;
        let steep_enough = |view: &Point| gap.dot(view).abs() > GRAZING * gap.norm();
        let step = view.filter(steep_enough).map_or(gap, |view| view * gap.norm_squared() / gap.dot(&view));
        closest.on_mesh(&(position - step)).map(|(place, true_normal, _)| (place, true_normal.dot(&normal)))
    };
    let found: Vec<(Point, f64)> =
        scan.positions.par_iter().zip(scan.smooth_normals()).map(under).collect::<Option<_>>()?;
    // Either mesh may be inside out.
    let sign = found.iter().map(|(_, agreement)| agreement).sum::<f64>().signum();
    Some(found.into_iter().map(|(place, agreement)| (sign * agreement > -0.2).then_some(place)).collect())
}

/// Each vertex's place on a cubic surface, since no board and no lens is quite true.
fn on_board(scan: &Shape) -> Option<Vec<Option<Point>>> {
    let count = scan.positions.len() as f64;
    let centre = scan.positions.iter().sum::<Point>() / count;
    let scatter: Matrix3<f64> = scan.positions.iter().map(|p| (p - centre) * (p - centre).transpose()).sum();
    let spread = (scatter / count).symmetric_eigen();
    let (thin, long) = (spread.eigenvalues.imin(), spread.eigenvalues.imax());
    let (normal, first): (Point, Point) =
        (spread.eigenvectors.column(thin).into(), spread.eigenvectors.column(long).into());
    let width = spread.eigenvalues[long].sqrt();
    let terms = |p: &Point| {
        let (u, v) = ((p - centre).dot(&first) / width, (p - centre).dot(&normal.cross(&first)) / width);
        SVector::from([1.0, u, v, u * u, u * v, v * v, u * u * u, u * u * v, u * v * v, v * v * v])
    };
    let (mut fit, mut limit) = (SVector::<f64, 10>::zeros(), f64::INFINITY);
    let height = |p: &Point, fit: &SVector<f64, 10>| (p - centre).dot(&normal) - terms(p).dot(fit);
    for _ in 0..6 {
        let (mut gram, mut right) = (SMatrix::<f64, 10, 10>::zeros(), SVector::zeros());
        for p in scan.positions.iter().filter(|p| height(p, &fit).abs() <= limit) {
            gram += terms(p) * terms(p).transpose();
            right += terms(p) * (p - centre).dot(&normal);
        }
        fit = gram.cholesky()?.solve(&right);
        limit = 5.0 * median(scan.positions.iter().map(|p| height(p, &fit).abs()).collect()) + 1e-9 * width;
    }
    let sag = (scan.positions.iter().map(|p| terms(p).dot(&fit).powi(2)).sum::<f64>() / count).sqrt();
    let facing: f64 = scan.triangles.iter().map(|&face| scan.area_normal(face).dot(&normal)).sum();
    (sag < MOST_SAG * width && facing.abs() > 0.5 * scan.area())
        .then(|| scan.positions.iter().map(|p| Some(p - normal * height(p, &fit))).collect())
}
