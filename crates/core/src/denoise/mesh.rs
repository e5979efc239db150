//! Removes noise from a triangle mesh.

use rayon::prelude::*;

use super::{Method, Options, Quality, Report, guards, smoothing, trained};
use crate::geometry::{NONE, Offset, Surface, without_strays};
use crate::operation::Input;
use crate::passes::{Dictionary, Purpose};
use crate::stored::Stored;
use crate::{Context, Error, built_in, published};

/// The share of a run that goes on tidying the mesh, for progress reports.
const SET_UP_SHARE: f64 = 0.07;

#[derive(Debug, Clone, PartialEq)]
pub struct Denoised {
    /// One for each input vertex. A vertex that did not move keeps its exact bits.
    pub positions: Vec<[f64; 3]>,
    pub report: Report,
}

/// Denoises any triangle mesh: open, non-manifold, split at seams or inconsistently wound.
///
/// The result is the same at any thread count, and in any units.
pub fn denoise(input: &Input, options: &Options, context: &Context) -> Result<Denoised, Error> {
    options.check()?;
    input.check()?;
    let &Input { positions, triangles, weights, .. } = input;
    let unchanged = || Denoised { positions: positions.to_vec(), report: Report::default() };
    if options.strength == 0.0 {
        return Ok(unchanged());
    }
    if triangles.is_empty() {
        return Err(Error::NoFaces);
    }
    context.install(|| {
        context.report(0.0)?;
        let mut surface = Surface::new(positions, triangles)?;
        if let Some(sampled) = without_strays(&surface, triangles) {
            drop(surface);
            surface = Surface::new(positions, &sampled)?;
        }
        if surface.points.is_empty() {
            return Ok(unchanged());
        }
        let (given, method) = (options.dictionary.as_ref(), options.published.method(options.method, Method::Local));
        let (mut moves, noise) = if method == Method::Trained {
            let built_in = Stored::from_bytes(match options.quality {
                Quality::Fast => built_in::FAST,
                Quality::Normal => built_in::MESH,
                Quality::Best => built_in::BEST,
            })?;
            let dictionary = Dictionary::from_stored(given.unwrap_or(&built_in), Purpose::Meshes)?;
            trained::find(&mut surface, &dictionary, options.quality, &context.span(SET_UP_SHARE, 0.97))?
        } else {
            published::moves(&surface, method, given, &options.published, &context.span(0.0, 0.97))?
        };
        moves.par_iter_mut().for_each(|by: &mut Offset| *by *= options.strength.min(1.0) as f32);
        smoothing::smooth_further(&surface, &mut moves, (options.strength - 1.0).max(0.0), context)?;
        guards::guard(&surface, &mut moves);
        if let Some(weights) = weights {
            apply_weights(&surface, weights, &mut moves);
        }
        context.report(1.0)?;
        Ok(moved_input(positions, &surface, &moves, noise))
    })
}

fn apply_weights(surface: &Surface, weights: &[f32], moves: &mut [Offset]) {
    let mut least = vec![1.0f32; moves.len()];
    for (&vertex, &weight) in surface.index_of_input.iter().zip(weights).filter(|(vertex, _)| **vertex != NONE) {
        least[vertex as usize] = least[vertex as usize].min(weight);
    }
    moves.iter_mut().zip(least).for_each(|(by, weight)| *by *= weight);
}

fn moved_input(positions: &[[f64; 3]], surface: &Surface, moves: &[Offset], noise: f64) -> Denoised {
    let place = |(position, &vertex): (&[f64; 3], &u32)| match moves.get(vertex as usize) {
        Some(by) if *by != Offset::zeros() => {
            std::array::from_fn(|axis| position[axis] + f64::from(by[axis]) * surface.unit)
        }
        _ => *position,
    };
    let lengths = moves.iter().map(|by| f64::from(by.norm()) * surface.unit);
    Denoised {
        positions: positions.par_iter().zip(&surface.index_of_input).map(place).collect(),
        report: Report {
            noise: Some(noise * surface.unit),
            mean_edge: surface.unit,
            mean_move: lengths.clone().sum::<f64>() / moves.len() as f64,
            largest_move: lengths.fold(0.0, f64::max),
        },
    }
}
