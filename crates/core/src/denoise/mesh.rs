//! Removes noise from a triangle mesh.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Input, InputKind, NONE, Offset, Surface, without_outlier_faces};

use super::spikes::Spikes;
use super::stripes::Stripes;
use super::trained::Trained;
use super::unstriping::Unstriped;
use super::{DenoiseReport, Options, StripeHandling, StripesFound, SurfaceKind, crossings, guards, wide_noise};
use crate::model::{Hints, NoiseEstimate};
use crate::parameters::Method;
use crate::published;

/// The shares of a run that are done when the mesh is tidied and when its noise is found, for progress reports.
const SET_UP: f64 = 0.07;
const FOUND: f64 = 0.92;
/// A strength above 1 also takes off bumps this many mean edges wide, for each unit of it from 2 on.
const WIDTH_PER_STRENGTH: f64 = 2.5;

#[derive(Debug, Clone, PartialEq)]
pub struct Denoised {
    /// One for each input vertex. A vertex that did not move keeps its exact bits.
    pub positions: Vec<[f64; 3]>,
    pub report: DenoiseReport,
}

/// Denoises any triangle mesh: open, non-manifold, split at seams or inconsistently wound.
///
/// The result is the same at any thread count, and in any units.
pub fn denoise(input: &Input, options: &Options, context: &Context) -> Result<Denoised, Error> {
    options.check()?;
    input.check()?;
    let &Input { positions, triangles, weights, .. } = input;
    let unchanged = || Denoised { positions: positions.to_vec(), report: DenoiseReport::default() };
    if options.strength == 0.0 {
        return Ok(unchanged());
    }
    if triangles.is_empty() {
        return Err(Error::NoFaces);
    }
    context.install(|| {
        context.report(0.0)?;
        let method = options.published.method(options.method, InputKind::Mesh);
        let tidied = |triangles| {
            let mut surface = Surface::new(positions, triangles)?;
            Ok::<_, Error>(((method == Method::Trained).then(|| Spikes::flatten(&mut surface)), surface))
        };
        let (mut spikes, mut surface) = tidied(triangles)?;
        let sampled = without_outlier_faces(&surface, triangles);
        if let Some(sampled) = &sampled {
            drop(surface);
            (spikes, surface) = tidied(sampled)?;
        }
        if surface.points.is_empty() {
            return Ok(unchanged());
        }
        let first_end = if options.strength > 1.0 { 0.5 } else { FOUND };
        let (found, mut report) = find(&mut surface, method, options, &context.span(SET_UP, first_end))?;
        let mut moves = NoiseEstimate::moves(&found);
        if options.strength > 1.0 {
            smooth_further(&mut surface, &mut moves, method, options, &context.span(first_end, FOUND))?;
        }
        if let Some(spikes) = spikes {
            spikes.restore(&mut surface, &mut moves, |vertex| options.strength > 1.0 || !found[vertex].is_modelled);
        }
        drop(found);
        moves.par_iter_mut().for_each(|by| *by *= options.strength.min(1.0) as f32);
        guards::guard(&surface, &mut moves, method == Method::Trained);
        if let Some(weights) = weights {
            apply_weights(&surface, weights, &mut moves);
        }
        crossings::retreat(&surface, &mut moves, context)?;
        context.report(1.0)?;
        let lengths = moves.iter().map(|by| f64::from(by.norm()) * surface.unit);
        report.mean_move = lengths.clone().sum::<f64>() / moves.len() as f64;
        report.largest_move = lengths.fold(0.0, f64::max);
        Ok(Denoised { positions: moved_input(positions, &surface, &moves), report })
    })
}

fn hints(options: &Options, surface: &Surface) -> Hints {
    Hints {
        noise_width: options.noise_width.map(|width| (width / surface.unit) as f32),
        is_hard: (options.surface != SurfaceKind::Auto).then_some(options.surface == SurfaceKind::Hard),
        stripes_are_noise: (options.stripes != StripeHandling::Auto)
            .then_some(options.stripes == StripeHandling::Remove),
    }
}

/// The report has yet to tell the moves.
fn find(
    surface: &mut Surface,
    method: Method,
    options: &Options,
    context: &Context,
) -> Result<(Vec<NoiseEstimate>, DenoiseReport), Error> {
    let (given, hints) = (options.dictionary.as_ref(), hints(options, surface));
    let trained = (method == Method::Trained).then(|| Trained::new(given, options.quality)).transpose()?;
    let takes_hints = trained.as_ref().is_some_and(|trained| trained.dictionary.has_levels());
    if !takes_hints && (hints.noise_width.is_some() || hints.is_hard.is_some()) {
        let needed = "the trained method, with a built-in dictionary or one that this version of scanmend has trained";
        return Err(Error::Unsuitable(format!("noise_width and surface need {needed}")));
    }
    let unstriped = match trained {
        None => Unstriped::before(surface, options.stripes, &context.span(0.0, 0.05), |surface| {
            let (moves, noise) = published::moves(surface, method, given, &options.published, context)?;
            Ok(moves
                .into_iter()
                .map(|moved| NoiseEstimate { moved, noise, blend_weight: 1.0, is_modelled: false })
                .collect())
        })?,
        Some(trained) if hints.noise_width.is_some() => Unstriped {
            stripes: StripesFound::None,
            taken: None,
            found: wide_noise::find(surface, &trained, hints, context)?,
        },
        Some(trained) => {
            let (first, rest) = (trained.find(surface, hints, &context.span(0.0, 0.9))?, context.span(0.9, 1.0));
            let run = |surface: &mut Surface, context: &Context| trained.find(surface, hints, context);
            let mut unstriped = Unstriped::new(surface, first, options.stripes, &rest, run)?;
            if unstriped.stripes == StripesFound::Kept && takes_hints {
                unstriped.found = trained.find(surface, Hints { stripes_are_noise: Some(false), ..hints }, &rest)?;
                // The passes still take off terraces, and stripes that are no higher than the other noise.
                if Stripes::find(surface, &unstriped.found).is_some() {
                    unstriped.stripes = StripesFound::Removed;
                }
            }
            unstriped
        }
    };
    let (stripes, found) = (unstriped.stripes, unstriped.into_estimates());
    let noise = found.iter().map(|found| f64::from(found.noise)).sum::<f64>() / found.len() as f64;
    Ok((
        found,
        DenoiseReport {
            noise: Some(noise * surface.unit),
            mean_edge: surface.unit,
            stripes,
            ..DenoiseReport::default()
        },
    ))
}

/// Adds to `moves`. The effect grows steadily from nothing at a strength of 1.
fn smooth_further(
    surface: &mut Surface,
    moves: &mut [Offset],
    method: Method,
    options: &Options,
    context: &Context,
) -> Result<(), Error> {
    let own = options.dictionary.as_ref().filter(|_| method == Method::Trained);
    let trained = match Trained::new(own, options.quality)? {
        trained if trained.dictionary.has_levels() => trained,
        _ => Trained::new(None, options.quality)?,
    };
    let (given, steps) = (hints(options, surface), options.strength.max(2.0));
    let width = (WIDTH_PER_STRENGTH * steps) as f32;
    let hints = Hints {
        noise_width: Some(given.noise_width.map_or(width, |own| width.max(own * steps as f32 / 2.0))),
        ..given
    };
    let further = surface.while_moved(moves, |moved| wide_noise::find(moved, &trained, hints, context))?;
    let share = (options.strength - 1.0).min(1.0) as f32;
    moves.par_iter_mut().zip(further).for_each(|(by, found)| *by += found.moved * share);
    Ok(())
}

fn apply_weights(surface: &Surface, weights: &[f32], moves: &mut [Offset]) {
    let mut least = vec![1.0f32; moves.len()];
    for (&vertex, &weight) in surface.index_of_input.iter().zip(weights).filter(|(vertex, _)| **vertex != NONE) {
        least[vertex as usize] = least[vertex as usize].min(weight);
    }
    moves.iter_mut().zip(least).for_each(|(by, weight)| *by *= weight);
}

fn moved_input(positions: &[[f64; 3]], surface: &Surface, moves: &[Offset]) -> Vec<[f64; 3]> {
    let place = |(position, &vertex): (&[f64; 3], &u32)| match moves.get(vertex as usize) {
        Some(by) if *by != Offset::zeros() => {
            std::array::from_fn(|axis| position[axis] + f64::from(by[axis]) * surface.unit)
        }
        _ => *position,
    };
    positions.par_iter().zip(&surface.index_of_input).map(place).collect()
}
