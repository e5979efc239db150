//! Moves a cloud's points onto their surface with the trained passes.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Offset, Point, Ring, Surface};

use crate::dictionaries::DictionaryKind;
use crate::model::{Model, TILE_VERTICES, area_round, gate, in_tiles, least_weights};
use crate::stored::Stored;

/// In rings: how far round a selection the passes look, so that its result is that of a whole run.
const MARGIN: usize = 32;
/// Noise above this many local edge lengths is thicker than a patch can see through.
const THICK_NOISE: f32 = 1.0;
/// A thick cloud is split into so many sparser ones, whose patches are twice as wide.
const SUBSETS: usize = 4;
const LEAST_SUBSET: usize = 500;

/// In the input's order and units.
#[derive(Debug, Clone, Default)]
pub struct Restored {
    pub points: Vec<Point>,
    /// Of unit length and either sign.
    pub normals: Vec<Offset>,
    /// The local distance between points.
    pub spacing: Vec<f32>,
    /// The noise's local RMS size. Where it is 0, nothing moved.
    pub noise: Vec<f32>,
}

impl Restored {
    pub fn mean_noise(&self) -> f64 {
        self.noise.iter().map(|&noise| f64::from(noise)).sum::<f64>() / self.noise.len() as f64
    }
}

/// What the passes say of one point.
#[derive(Clone, Copy, Default)]
struct Estimate {
    moved: Offset,
    normal: Offset,
    spacing: f32,
    noise: f32,
}

/// The points must be finite and distinct, and there must be at least two. `rings` may be empty.
pub fn restore(
    points: &[Point],
    rings: &[Ring],
    dictionary: Option<&Stored>,
    context: &Context,
) -> Result<Restored, Error> {
    restore_where(points, rings, None, dictionary, context)
}

/// The same, but points far from those with `weights` above 0 may stay as they are, with any normal.
pub fn restore_where(
    points: &[Point],
    rings: &[Ring],
    weights: Option<&[f32]>,
    dictionary: Option<&Stored>,
    context: &Context,
) -> Result<Restored, Error> {
    let dictionary = Model::chosen(dictionary, DictionaryKind::Clouds)?;
    let found = context.install(|| at_its_own_scale(points, rings, weights, &dictionary, context))?;
    Ok(Restored {
        points: moved(points, &found),
        normals: found.iter().map(|found| found.normal).collect(),
        spacing: found.iter().map(|found| found.spacing).collect(),
        noise: found.iter().map(|found| found.noise).collect(),
    })
}

fn moved(points: &[Point], found: &[Estimate]) -> Vec<Point> {
    points.iter().zip(found).map(|(point, found)| point + found.moved.cast()).collect()
}

fn at_its_own_scale(
    points: &[Point],
    rings: &[Ring],
    weights: Option<&[f32]>,
    dictionary: &Model,
    context: &Context,
) -> Result<Vec<Estimate>, Error> {
    let mut found =
        once(Surface::of_cloud(points, rings), weights, dictionary, TILE_VERTICES, &context.span(0.0, 0.9))?;
    let seen = found.iter().filter(|found| found.spacing > 0.0);
    let excess = seen.map(|found| f64::from(found.noise / found.spacing - THICK_NOISE)).sum::<f64>();
    if excess < 0.0 || points.len() < SUBSETS * LEAST_SUBSET {
        return Ok(found);
    }
    // A hash splits them, as every fourth sample of a scanner's grid would make stripes.
    let subset_of = |index: usize| (((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * SUBSETS as u64) >> 32;
    for subset in 0..SUBSETS as u64 {
        let members: Vec<usize> = (0..points.len()).filter(|&index| subset_of(index) == subset).collect();
        let sparse: Vec<Point> = members.iter().map(|&index| points[index]).collect();
        let restored = at_its_own_scale(&sparse, &[], None, dictionary, &context.span(0.9, 0.95))?;
        members.iter().zip(restored).for_each(|(&index, estimate)| found[index] = estimate);
    }
    let thinned = Surface::of_cloud(&moved(points, &found), &[]);
    let joined = once(thinned, weights, dictionary, TILE_VERTICES, &context.span(0.95, 1.0))?;
    let both =
        |(then, first): (Estimate, Estimate)| Estimate { moved: first.moved + then.moved, noise: first.noise, ..then };
    Ok(joined.into_iter().zip(found).map(both).collect())
}

/// One run of the passes, on `tile_points` at a time.
fn once(
    mut surface: Surface,
    weights: Option<&[f32]>,
    dictionary: &Model,
    tile_points: usize,
    context: &Context,
) -> Result<Vec<Estimate>, Error> {
    let area = weights.and_then(|weights| {
        let own = least_weights(&surface.index_of_input, surface.points.len(), weights);
        area_round(&surface, |point| own[point] > 0.0, MARGIN)
    });
    if let Some(area) = area {
        surface = area.surface;
    }
    let unit = surface.unit as f32;
    let found = in_tiles(&surface, tile_points, context, |tile, _, context| {
        let run = dictionary.run(tile, |done| context.report(done))?;
        let gated = gate::of_cloud(tile, &run.predictions()).into_par_iter().enumerate();
        let estimates = gated.map(|(point, found)| Estimate {
            moved: found.moved * unit,
            normal: run.normal(point),
            spacing: tile.spacing[point] * unit,
            noise: found.noise * unit,
        });
        Ok(estimates.collect())
    })?;
    let unseen = Estimate { normal: Offset::z(), ..Estimate::default() };
    Ok(surface.index_of_input.par_iter().map(|&index| *found.get(index as usize).unwrap_or(&unseen)).collect())
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;
    use rand_distr::{Distribution, StandardNormal};

    use super::*;

    /// On the unit sphere, with noise in units of the spacing.
    fn ball(count: usize, noise: f64) -> (Vec<Point>, f64) {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut draw = || Point::from_fn(|_, _| StandardNormal.sample(&mut rng));
        let noise = noise * (4.0 * std::f64::consts::PI / count as f64).sqrt();
        ((0..count).map(|_| draw().normalize() + draw() * noise).collect(), noise)
    }

    fn error(points: impl ExactSizeIterator<Item = Point>) -> f64 {
        let count = points.len() as f64;
        points.map(|point| (point.norm() - 1.0).abs()).sum::<f64>() / count
    }

    #[test]
    fn tiles_leave_no_seam() {
        let ((points, noise), context) = (ball(16_000, 0.5), Context::new(None).unwrap());
        let dictionary = Model::chosen(None, DictionaryKind::Clouds).unwrap();
        let run = |size| once(Surface::of_cloud(&points, &[]), None, &dictionary, size, &context).unwrap();
        let [one, many] = [usize::MAX, 4000].map(|size| moved(&points, &run(size)));
        assert!(one.iter().zip(&many).all(|(a, b)| (a.norm() - b.norm()).abs() < 0.02 * noise));
        assert!(error(many.into_iter()) < 0.2 * noise);
    }

    #[test]
    fn noise_far_wider_than_the_spacing_is_removed_and_measured() {
        let (points, noise) = ball(40_000, 4.0);
        let restored = restore(&points, &[], None, &Context::new(None).unwrap()).unwrap();
        assert!(error(restored.points.iter().copied()) < 0.2 * noise);
        // A patch is narrower than such noise is thick, so the estimate reads low: 0.72 of the truth.
        assert!((restored.mean_noise() / noise - 1.0).abs() < 0.35, "{} for {noise}", restored.mean_noise());
    }
}
