//! Removes noise from a triangle mesh: first the analysis, and then its application.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Input, InputKind, Offset, Surface, rank, without_outlier_faces};

use super::samples::Samples;
use super::spikes::Spikes;
use super::trained::Trained;
use super::unstriping::Unstriped;
use super::{DenoiseReport, Options, StripesFound, SurfaceKind, crossings, guards, wide_noise};
use crate::crop::{Crop, Reach};
use crate::model::{Cues, Hints, NoiseEstimate, WIDEST_NOISE};
use crate::operation::Outcome;
use crate::parameters::Method;
use crate::published;

/// The share of the analysis that is done when the mesh is tidied, for progress reports.
const SET_UP: f64 = 0.07;
/// A strength above 1 also takes off bumps this many mean edges wide, for each unit of it from 2 on.
const WIDTH_PER_STRENGTH: f64 = 2.5;
/// In edges: how far round a selection the passes look, so that its result is that of a whole run.
const MARGIN: f32 = 56.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Denoised {
    /// One for each input vertex. A vertex that did not move keeps its exact bits.
    pub positions: Vec<[f64; 3]>,
    pub report: DenoiseReport,
}

impl From<Denoised> for Outcome {
    fn from(Denoised { positions, report }: Denoised) -> Self {
        Self { positions, report: report.into(), ..Self::default() }
    }
}

/// Denoises any triangle mesh: open, non-manifold, split at seams or inconsistently wound.
///
/// The result is the same at any thread count, and in any units.
pub fn denoise(input: &Input, options: &Options, context: &Context) -> Result<Denoised, Error> {
    options.check()?;
    input.check()?;
    if options.strength == 0.0 || input.weights.is_some_and(|weights| weights.iter().all(|&weight| weight == 0.0)) {
        return Ok(Denoised { positions: input.positions.to_vec(), report: DenoiseReport::default() });
    }
    if input.triangles.is_empty() {
        return Err(Error::NoFaces);
    }
    let split = if options.strength > 1.0 { 0.5 } else { 0.92 };
    context.install(|| {
        Analysis::new(input, options, &context.span(0.0, split))?.apply(input, options, &context.span(split, 1.0))
    })
}

pub struct Analysis {
    /// The whole mesh, or the area round a selection.
    surface: Surface,
    cues: Cues,
    /// `None` for the published methods.
    trained: Option<Trained>,
    moves: Vec<Offset>,
    noise: Vec<f32>,
    stripes: StripesFound,
    /// Even if they are kept on request, and so not reported.
    has_stripes: bool,
    /// The way down for each spike of a modelled part, which only a strength above 1 takes.
    meant_spikes: Vec<(usize, Offset)>,
    /// What the last such strength took off besides, with the width of its bumps.
    further: Option<(f32, Vec<Offset>)>,
}

impl Analysis {
    pub fn new(input: &Input, options: &Options, context: &Context) -> Result<Self, Error> {
        context.report(0.0)?;
        // The published methods learn from the whole scan, and stripes are measured across all of it.
        if let Some(crop) = is_trained(options).then(|| Crop::round(input, reach(options))).flatten() {
            let local = Self::of(&crop.input(), Some(&crop), options, context)?;
            if !local.has_stripes {
                return Ok(local);
            }
        }
        Self::of(input, None, options, context)
    }

    /// If `input` is that of a `crop`, the analysis is still applied to the whole.
    fn of(input: &Input, crop: Option<&Crop>, options: &Options, context: &Context) -> Result<Self, Error> {
        let is_trained = is_trained(options);
        let trained = is_trained.then(|| Trained::new(options.dictionary.as_ref(), options.quality)).transpose()?;
        let tidied = |triangles| {
            let mut surface = Surface::new(input.positions, triangles)?;
            Ok::<_, Error>((if is_trained { Spikes::flatten(&mut surface) } else { Spikes::default() }, surface))
        };
        let (mut spikes, mut surface) = tidied(input.triangles)?;
        if let Some(sampled) = without_outlier_faces(&surface, input.triangles) {
            drop(surface);
            (spikes, surface) = tidied(&sampled)?;
        }
        let ranks = ranks_by_corner(&surface, input, crop);
        let cues = Cues { ranks, ..Cues::new(&surface, hints(options, &surface)) };
        if let Some(crop) = crop {
            surface.index_of_input = crop.widened(&surface.index_of_input);
        }
        let found = find(&mut surface, &cues, trained.as_ref(), options, &context.span(SET_UP, 1.0))?;

        let has_stripes = found.stripes != StripesFound::None || found.taken.is_some();
        let (stripes, found) = (found.stripes, found.into_estimates());
        let (mut moves, mut meant_spikes) = (NoiseEstimate::moves(&found), Vec::new());
        for (vertex, down) in spikes.raise(&mut surface) {
            match found[vertex].is_modelled {
                true => meant_spikes.push((vertex, down)),
                false => moves[vertex] += down,
            }
        }
        let noise = found.par_iter().map(|found| found.noise).collect();
        Ok(Self { surface, cues, trained, moves, noise, stripes, has_stripes, meant_spikes, further: None })
    }

    pub fn apply(&mut self, input: &Input, options: &Options, context: &Context) -> Result<Denoised, Error> {
        let share = options.strength.min(1.0) as f32;
        let mut moves: Vec<Offset> = self.moves.par_iter().map(|by| by * share).collect();
        if let Some(width) = further_width(options, &self.cues.hints).filter(|_| !moves.is_empty()) {
            self.meant_spikes.iter().for_each(|&(vertex, down)| moves[vertex] += down);
            // The effect grows steadily from nothing at a strength of 1.
            let share = (options.strength - 1.0).min(1.0) as f32;
            let further = self.further(width, &moves, options, &context.span(0.0, 0.85))?;
            moves.par_iter_mut().zip(further).for_each(|(by, more)| *by += more * share);
        }
        let samples = self.samples();
        guards::guard(&self.surface, &mut moves, self.trained.is_some());
        let weights = samples.weigh(&mut moves, input.weights);
        crossings::retreat(&self.surface, &mut moves, context)?;
        context.report(1.0)?;
        let mut report = DenoiseReport { stripes: self.stripes, ..samples.report(&moves, weights.as_deref()) };
        if weights.is_none() && report.noise.is_some() {
            report.mean_edge = self.surface.unit;
        }
        Ok(Denoised { positions: samples.displaced(input.positions, &moves), report })
    }

    pub fn noise(&self) -> Vec<f64> {
        self.samples().noise_of_input()
    }

    fn samples(&self) -> Samples<'_> {
        let Surface { index_of_input, unit, spacing, .. } = &self.surface;
        Samples { index_of_input, unit: *unit, spacing, noise: &self.noise }
    }

    /// What takes bumps up to `width` off the surface after `moves`.
    fn further(
        &mut self,
        width: f32,
        moves: &[Offset],
        options: &Options,
        context: &Context,
    ) -> Result<&[Offset], Error> {
        if self.further.as_ref().is_none_or(|(known, _)| *known != width) {
            let built_in;
            let trained = match &self.trained {
                Some(trained) if trained.dictionary.has_levels() => trained,
                _ => {
                    built_in = Trained::new(None, options.quality)?;
                    &built_in
                }
            };
            let (hints, ranks) = (Hints { noise_width: Some(width), ..self.cues.hints }, self.cues.ranks.clone());
            let found = self.surface.while_moved(moves, |moved| {
                let cues = Cues { ranks, ..Cues::new(moved, hints) };
                wide_noise::find(moved, trained, &cues, context)
            })?;
            self.further = Some((width, NoiseEstimate::moves(&found)));
        }
        Ok(self.further.as_ref().map_or(&[], |(_, moves)| moves))
    }
}

fn is_trained(options: &Options) -> bool {
    options.published.method(options.method, InputKind::Mesh) == Method::Trained
}

/// Wider bumps take a wider margin.
fn reach(options: &Options) -> Reach {
    let (per_width, steps) = (f64::from(MARGIN / WIDEST_NOISE), options.strength.max(2.0));
    let edges = f64::from(MARGIN).max(per_width * WIDTH_PER_STRENGTH * steps) as usize;
    Reach { edges, length: per_width * options.noise_width.unwrap_or(0.0) * steps / 2.0, ..Reach::default() }
}

/// By each vertex's first corner in the whole. A crop orders its vertices otherwise, and must get the same coarse levels.
fn ranks_by_corner(surface: &Surface, input: &Input, crop: Option<&Crop>) -> Vec<u32> {
    let mut corners = vec![0; surface.points.len()];
    for (face, triangle) in input.triangles.iter().enumerate().rev() {
        let first = 3 * crop.map_or(face as u32, |crop| crop.face(face as u32));
        for (corner, &vertex) in (first..).zip(triangle) {
            if let Some(own) = corners.get_mut(surface.index_of_input[vertex as usize] as usize) {
                *own = corner;
            }
        }
    }
    corners.into_iter().map(rank).collect()
}

fn hints(options: &Options, surface: &Surface) -> Hints {
    Hints {
        noise_width: options.noise_width.map(|width| (width / surface.unit) as f32),
        is_hard: (options.surface != SurfaceKind::Auto).then_some(options.surface == SurfaceKind::Hard),
        stripes_are_noise: options.stripes.are_noise(),
    }
}

/// Of the bumps that a strength above 1 takes off too, in mean edges.
fn further_width(options: &Options, given: &Hints) -> Option<f32> {
    let steps = options.strength.max(2.0);
    let width = ((WIDTH_PER_STRENGTH * steps) as f32).max(given.noise_width.unwrap_or(0.0) * steps as f32 / 2.0);
    (options.strength > 1.0).then_some(width)
}

fn find(
    surface: &mut Surface,
    cues: &Cues,
    trained: Option<&Trained>,
    options: &Options,
    context: &Context,
) -> Result<Unstriped, Error> {
    let takes_hints = trained.is_some_and(|trained| trained.dictionary.has_levels());
    if !takes_hints && (cues.hints.noise_width.is_some() || cues.hints.is_hard.is_some()) {
        let needed = "the trained method, with a built-in dictionary or one that this version of scanmend has trained";
        return Err(Error::Unsuitable(format!("noise_width and surface need {needed}")));
    }
    match trained {
        _ if surface.points.is_empty() => Ok(Unstriped::without_stripes(Vec::new())),
        None => Unstriped::before(surface, options.stripes, &context.span(0.0, 0.05), |surface| {
            let (method, given) =
                (options.published.method(options.method, InputKind::Mesh), options.dictionary.as_ref());
            let (moves, noise) = published::moves(surface, method, given, &options.published, context)?;
            Ok(moves
                .into_iter()
                .map(|moved| NoiseEstimate { moved, noise, blend_weight: 1.0, is_modelled: false })
                .collect())
        }),
        Some(trained) if cues.hints.noise_width.is_some() => {
            wide_noise::find(surface, trained, cues, context).map(Unstriped::without_stripes)
        }
        Some(trained) => Unstriped::by_passes(surface, trained, cues, options.stripes, context),
    }
}
