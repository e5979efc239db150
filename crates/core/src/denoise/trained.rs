//! Finds a mesh's noise with the trained passes, at the quality that was asked for.

use rayon::prelude::*;

use super::Quality;
use super::verdict::Verdict;
use crate::geometry::{Offset, Surface};
use crate::passes::Dictionary;
use crate::{Context, Error};

/// The passes need about 800 bytes for each vertex of a tile.
const TILE_VERTICES: usize = 1 << 20;

pub struct Found {
    /// What takes the noise off each vertex: exactly zero where the surface is clean.
    pub moves: Vec<Offset>,
    /// The mean of the noise's local RMS size.
    pub noise: f64,
}

/// `surface` is changed on the way, and left as it was to within rounding.
pub fn find(surface: &mut Surface, mut dictionary: Dictionary, quality: Quality, context: &Context) -> Result<Found, Error> {
    let stop = match quality {
        Quality::Fast => dictionary.stops.first(),
        Quality::Normal => dictionary.stops.last(),
        Quality::Best => None,
    };
    dictionary.passes.truncate(stop.copied().unwrap_or(usize::MAX));
    let views = std::env::var("VIEWS").map_or(1, |v| v.parse().unwrap());
    let mut found = in_tiles(surface, &dictionary, TILE_VERTICES, context)?;
    for view in 1..views {
        let flip = |surface: &mut Surface| {
            if view & 1 == 1 { surface.points.iter_mut().for_each(|p| *p = -*p); }
            if view != 3 { surface.triangles.iter_mut().for_each(|t| t.swap(1, 2)); }
        };
        flip(surface);
        let other = in_tiles(surface, &dictionary, TILE_VERTICES, context)?;
        flip(surface);
        let sign = if view & 1 == 1 { -1.0 } else { 1.0 };
        found.moves.iter_mut().zip(other.moves).for_each(|(a, b)| *a = a.lerp(&(b * sign), 1.0 / (view + 1) as f32));
    }
    Ok(found)
}

fn in_tiles(surface: &Surface, dictionary: &Dictionary, size: usize, context: &Context) -> Result<Found, Error> {
    let count = surface.points.len();
    let judge = |surface: &Surface, context: &Context| -> Result<Vec<(Offset, f32)>, Error> {
        let stage = dictionary.run(surface, |done| context.report(done))?;
        let verdict = Verdict::of_mesh(surface, &stage);
        let at = |vertex: usize| {
            (stage.pose.nodes[vertex].moved * verdict.trust[vertex], verdict.noise_at(surface, &stage, vertex) as f32)
        };
        Ok((0..surface.points.len()).into_par_iter().map(at).collect())
    };
    let all = if count <= size {
        judge(surface, context)?
    } else {
        let (mut all, tiles) = (vec![Default::default(); count], surface.tiles(size));
        for (index, own) in tiles.iter().enumerate() {
            let (tile, share) = (surface.tile(own), |done: usize| done as f64 / tiles.len() as f64);
            let judged = judge(&tile.surface, &context.span(share(index), share(index + 1)))?;
            tile.own.iter().for_each(|&(whole, here)| all[whole as usize] = judged[here as usize]);
        }
        all
    };
    let noise = all.iter().map(|&(_, noise)| f64::from(noise)).sum::<f64>() / count as f64;
    Ok(Found { moves: all.into_iter().map(|(by, _)| by).collect(), noise })
}
