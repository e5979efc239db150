//! Takes off bumps up to a given width, however many edges that is.
//!
//! The passes are trained for widths of a few edges. Wider noise is first taken off a coarser mesh, on which it is
//! that narrow, and each finer mesh then starts from that result, as in full multigrid.

use rayon::prelude::*;
use scanmend_geometry::{Coarsening, Context, Error, Offset, Surface};

use super::trained::Trained;
use crate::memory::costs::TILE_VERTICES;
use crate::model::gate::{self, Prediction};
use crate::model::{Cues, Hints, NoiseEstimate, WIDEST_NOISE};

/// Wider noise than this, in edges, goes to the next coarser mesh first.
const WIDE: f32 = 0.7 * WIDEST_NOISE;
/// On fewer vertices, the shape itself would be taken for a bump.
const LEAST_VERTICES: usize = 200;

/// The hints give the width.
pub fn find(
    surface: &mut Surface,
    trained: &Trained,
    cues: &Cues,
    context: &Context,
) -> Result<Vec<NoiseEstimate>, Error> {
    Ok(gate::unconditional(&read(surface, trained, cues, context)?))
}

fn read(surface: &mut Surface, trained: &Trained, cues: &Cues, context: &Context) -> Result<Vec<Prediction>, Error> {
    let spacing = surface.spacing.iter().map(|&edge| f64::from(edge)).sum::<f64>() / surface.spacing.len() as f64;
    let is_wide = cues.hints.noise_width.is_some_and(|width| width > WIDE * spacing as f32);
    let coarser = is_wide.then(|| Coarsening::new(surface, &cues.ranks)).flatten();
    let Some(mut coarsening) = coarser.filter(|coarser| coarser.seeds.len() >= LEAST_VERTICES) else {
        return trained.read(surface, cues, TILE_VERTICES, context);
    };
    // Coarsening rounds creases that the finer mesh still has, so they must not be sharpened again.
    let coarse_cues =
        Cues { hints: Hints { is_hard: Some(false), ..cues.hints }, ..cues.restricted(surface, &coarsening) };
    let coarse = &mut coarsening.surface;
    let moves: Vec<Offset> =
        read(coarse, trained, &coarse_cues, &context.span(0.0, 0.25))?.iter().map(|at| at.moved).collect();
    let normals = coarse.vertex_normals(&coarse.area_normals(&moves));
    let rises: Vec<Offset> = moves.par_iter().zip(normals).map(|(by, normal)| normal * normal.dot(by)).collect();
    let head_start = coarsening.prolong(surface, &rises);
    drop(coarsening);

    let mut predictions =
        surface.while_moved(&head_start, |moved| trained.read(moved, cues, TILE_VERTICES, &context.span(0.25, 1.0)))?;
    let squares = surface.regions.means_around(|vertex| head_start[vertex].norm_squared());
    for ((prediction, ahead), &region) in predictions.iter_mut().zip(head_start).zip(&surface.regions.of_vertex) {
        (prediction.moved, prediction.noise) =
            (prediction.moved + ahead, prediction.noise.hypot(squares[region as usize].sqrt()));
    }
    Ok(predictions)
}
