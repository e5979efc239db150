//! Takes stripes off a scan before the passes, unless that puts ripples on.

use rayon::prelude::*;

use super::finding::Finding;
use super::stripes::Stripes;
use crate::geometry::{Offset, Surface};
use crate::{Context, Error};

/// Each takes off what the last run found of the stripes, and runs the passes again. More add drift.
const ROUNDS: usize = 2;
/// Detail that comes back from under stripes is rougher too, by up to a fifth.
const MOST_ROUGHENING: f64 = 1.25;
/// In radians: all that is smoother counts as flat.
const LEAST_RIPPLE: f32 = 1e-3;

/// `first` is what `run` found on the striped `surface`, which is changed on the way, and put back unless this fails.
pub fn unstripe(
    surface: &mut Surface,
    stripes: &Stripes,
    first: Vec<Finding>,
    context: &Context,
    run: impl Fn(&Surface, &Context) -> Result<Vec<Finding>, Error>,
) -> Result<Vec<Finding>, Error> {
    let (given, roughest) = (surface.points.clone(), MOST_ROUGHENING * roughness(surface, &first));
    let mut found = first.clone();
    for round in 0..ROUNDS {
        let share = |done: usize| done as f64 / ROUNDS as f64;
        surface.points = surface.moved_points(&stripes.common_moves(surface, &found));
        found = run(surface, &context.span(share(round), share(round + 1)))?;
        for (found, first) in found.iter_mut().zip(&first) {
            (found.moved, found.trust) = (found.moved * f32::from(first.trust > 0.0), first.trust);
        }
        // The true stripes bend away from the straight ones, or the passes needed no help.
        if roughness(surface, &found) > roughest {
            surface.points = given;
            return Ok(first);
        }
    }
    let unstriped = std::mem::replace(&mut surface.points, given);
    for (found, (after, before)) in found.iter_mut().zip(unstriped.iter().zip(&surface.points)) {
        found.moved += (after - before).cast();
    }
    Ok(found)
}

/// How far the result's normals are from their rings' mean. The mean is geometric, so that creases weigh little.
fn roughness(surface: &Surface, found: &[Finding]) -> f64 {
    let normals = surface.vertex_normals(&surface.area_normals(&Finding::moves(found)));
    let ripple = |(own, mean): (&Offset, Offset)| f64::from(((own - mean).norm() + LEAST_RIPPLE).ln());
    let logarithms: Vec<f64> = normals.par_iter().zip(surface.ring_mean(&normals)).map(ripple).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
