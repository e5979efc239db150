//! Tells a modelled mesh from a scan.

use scanmend_geometry::{Context, Error, Input, Surface};

use super::Quality;
use super::trained::Trained;
use crate::memory::costs::TILE_VERTICES;
use crate::model::{Cues, Hints, gate};

/// A larger mesh is judged by so many tiles of so many vertices, each with a halo of so many edges.
const TILES: usize = 10;
const TILE: usize = 2000;
const HALO: usize = 8;
/// A mesh without noise is taken for modelled if it has fewer vertices than this, or if this share have a mirror image.
const FEW_VERTICES: usize = 5000;
const SYMMETRIC: f64 = 0.3;

/// Whether most of a mesh is modelled. In doubt it is, as nothing is removed from a model.
///
/// Call it within [`Context::install`].
pub fn is_modelled(input: &Input, context: &Context) -> Result<bool, Error> {
    let surface = Surface::new(input.positions, input.triangles)?;
    if surface.points.is_empty() {
        return Ok(false);
    }
    let (judge, cues) = (Trained::new(None, Quality::Normal)?, Cues::new(&surface, Hints::default()));
    let tiles = surface.tiles(TILE);
    let own: Vec<_> = tiles.iter().step_by(tiles.len().div_ceil(TILES).max(1)).flatten().cloned().collect();
    let sample = surface.tile(&own, HALO);
    let predictions = judge.read(&sample.surface, &cues.of_part(&sample.members), TILE_VERTICES, context)?;
    let found = gate::of_mesh(&sample.surface, &predictions, false);
    let share = |is_so: &dyn Fn(usize) -> bool| {
        sample.own.iter().filter(|&&vertex| is_so(vertex as usize)).count() as f64 / sample.own.len() as f64
    };
    let is_clean = share(&|vertex| found[vertex].blend_weight == 0.0) > 0.5;
    let is_symmetric = share(&|vertex| cues.signs[sample.members[vertex] as usize].symmetry > 0.0) > SYMMETRIC;
    Ok(share(&|vertex| found[vertex].is_modelled) > 0.5
        || is_clean && (is_symmetric || surface.points.len() < FEW_VERTICES))
}
