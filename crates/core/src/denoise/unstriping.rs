//! Takes stripes off a scan before it is denoised, unless they could be relief or that puts ripples on.

use rayon::prelude::*;
use scanmend_geometry::{Context, Deformed, Error, Offset, Surface, median};

use super::stripes::Stripes;
use super::trained::Trained;
use super::{StripeHandling, StripesFound};
use crate::model::{Cues, Hints, NoiseEstimate};

/// Each takes off what is left of the stripes. More add drift.
const ROUNDS: usize = 2;
/// Detail that comes back from under stripes is rougher too, by up to a fifth.
const MOST_ROUGHENING: f64 = 1.25;
/// In radians: all that is smoother counts as flat.
const LEAST_RIPPLE: f32 = 1e-3;
/// Rounds of averaging in the high-pass filter, which then lets waves of up to about ten edges through.
const SMOOTHING_ROUNDS: usize = 12;
/// What that filter finds is cut off at so many times its median, since creases give far more than stripes do.
const MOST_RISE: f64 = 3.0;

/// What was done about stripes, and what is found once they are off.
pub struct Unstriped {
    pub stripes: StripesFound,
    /// The moves that take them off, if there are any.
    pub taken: Option<Vec<Offset>>,
    pub found: Vec<NoiseEstimate>,
}

impl Unstriped {
    pub fn without_stripes(found: Vec<NoiseEstimate>) -> Self {
        Self { stripes: StripesFound::None, taken: None, found }
    }

    /// With the trained passes, which are told when stripes are relief.
    pub fn by_passes(
        surface: &mut Surface,
        trained: &Trained,
        cues: &Cues,
        wish: StripeHandling,
        context: &Context,
    ) -> Result<Self, Error> {
        let (first, rest) = (trained.find(surface, cues, &context.span(0.0, 0.9))?, context.span(0.9, 1.0));
        let mut unstriped =
            Self::new(surface, first, wish, &rest, |surface, context| trained.find(surface, cues, context))?;
        if unstriped.stripes == StripesFound::Kept && trained.dictionary.has_levels() {
            let as_relief = cues.with(Hints { stripes_are_noise: Some(false), ..cues.hints });
            unstriped.found = trained.find(surface, &as_relief, &rest)?;
            // The passes still take off terraces, and stripes that are no higher than the other noise.
            if Stripes::find(surface, &unstriped.found).is_some() && !leaves_stripes(surface, &unstriped.found) {
                unstriped.stripes = StripesFound::Removed;
            }
        }
        Ok(unstriped)
    }

    /// Looks for stripes in what `run` found at `first`, and takes them off if that is wished or they cannot be relief.
    /// Those that are to be kept are taken off too, but only for as long as it runs.
    fn new(
        surface: &mut Surface,
        first: Vec<NoiseEstimate>,
        wish: StripeHandling,
        context: &Context,
        run: impl Fn(&mut Surface, &Context) -> Result<Vec<NoiseEstimate>, Error>,
    ) -> Result<Self, Error> {
        let Some(stripes) = Stripes::find(surface, &first) else {
            return Ok(Self::without_stripes(first));
        };
        if wish == StripeHandling::Auto && !stripes.lie_along_the_view(surface, &first) {
            return Ok(Self { stripes: StripesFound::Kept, taken: None, found: first });
        }
        // The passes take a part of each stripe for shape, so a plain filter measures them first. It takes some shape
        // for stripes in turn, which the passes then find.
        let (mut taken, mut found) = (vec![Offset::zeros(); first.len()], ripples(surface));
        let stripes = stripes.aligned_with(surface, &found);
        for round in 0..ROUNDS {
            let share = |done: usize| done as f64 / ROUNDS as f64;
            let common = surface.while_moved(&taken, |moved| stripes.common_moves(moved, &found));
            taken.iter_mut().zip(common).zip(&first).for_each(|((by, more), first)| *by += more * first.blend_weight);
            found = surface.while_moved(&taken, |moved| run(moved, &context.span(share(round), share(round + 1))))?;
            for (found, first) in found.iter_mut().zip(&first) {
                *found = NoiseEstimate { moved: found.moved * f32::from(first.blend_weight > 0.0), ..*first };
            }
        }
        // The true stripes may bend away from the straight ones, or `run` may have needed no help.
        let helps = surface.while_moved(&taken, |moved| roughness(moved, &found))
            <= MOST_ROUGHENING * roughness(surface, &first);
        Ok(Self {
            stripes: if wish == StripeHandling::Keep { StripesFound::None } else { StripesFound::Removed },
            taken: helps.then_some(taken),
            found: if helps { found } else { first },
        })
    }

    /// Then what `run` finds. It is for a method that would learn stripes as shape, and so cannot help to find them.
    pub fn before(
        surface: &mut Surface,
        wish: StripeHandling,
        context: &Context,
        run: impl Fn(&Surface) -> Result<Vec<NoiseEstimate>, Error>,
    ) -> Result<Self, Error> {
        let first = ripples(surface);
        let Self { stripes, taken, .. } = Self::new(surface, first, wish, context, |surface, _| Ok(ripples(surface)))?;
        let found = match &taken {
            Some(taken) => surface.while_moved(taken, |moved| run(moved)),
            None => run(surface),
        }?;
        Ok(Self {
            stripes: if taken.is_some() || stripes == StripesFound::Kept { stripes } else { StripesFound::None },
            taken,
            found,
        })
    }

    /// With the moves that take the stripes off, if they are removed.
    pub fn into_estimates(mut self) -> Vec<NoiseEstimate> {
        let taken = self.taken.filter(|_| self.stripes == StripesFound::Removed);
        self.found.iter_mut().zip(taken.into_iter().flatten()).for_each(|(found, by)| found.moved += by);
        self.found
    }
}

/// The moves along the normals that a plain high-pass filter would make. It is applied twice, so curvature gives none.
fn ripples(surface: &Surface) -> Vec<NoiseEstimate> {
    let nodes = Deformed::at_rest(surface).nodes;
    let step = |vertex: usize| nodes[vertex].umbrella * (1.0 - 1.0 / (surface.rings[vertex].len() + 1) as f32);
    let mut moves = vec![Offset::zeros(); nodes.len()];
    for _ in 0..SMOOTHING_ROUNDS {
        moves =
            surface.ring_mean(&moves).into_par_iter().enumerate().map(|(vertex, mean)| mean + step(vertex)).collect();
    }
    let slow = (0..SMOOTHING_ROUNDS).fold(moves.clone(), |slow, _| surface.ring_mean(&slow));
    let normals = surface.vertex_normals(&surface.area_normals(&moves));
    let rises: Vec<f32> = (0..nodes.len()).map(|vertex| normals[vertex].dot(&(moves[vertex] - slow[vertex]))).collect();
    let most = (MOST_RISE * median(rises.iter().map(|rise| f64::from(rise.abs())).collect())) as f32;
    let estimate = |(rise, normal): (f32, Offset)| NoiseEstimate {
        moved: normal * rise.clamp(-most, most),
        blend_weight: 1.0,
        ..NoiseEstimate::default()
    };
    rises.into_iter().zip(normals).map(estimate).collect()
}

/// Whether the result still has stripes, which stand higher than what was taken off.
fn leaves_stripes(surface: &mut Surface, found: &[NoiseEstimate]) -> bool {
    let power = |found: &[NoiseEstimate]| found.iter().map(|at| f64::from(at.moved.norm_squared())).sum::<f64>();
    surface.while_moved(&NoiseEstimate::moves(found), |moved| {
        let left = ripples(moved);
        power(&left) > power(found) && Stripes::find(moved, &left).is_some()
    })
}

/// How far the result's normals are from their rings' mean. The mean is geometric, so that creases weigh little.
fn roughness(surface: &Surface, found: &[NoiseEstimate]) -> f64 {
    let normals = surface.vertex_normals(&surface.area_normals(&NoiseEstimate::moves(found)));
    let ripple = |(own, mean): (&Offset, Offset)| f64::from(((own - mean).norm() + LEAST_RIPPLE).ln());
    let logarithms: Vec<f64> = normals.par_iter().zip(surface.ring_mean(&normals)).map(ripple).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
