//! Moves a cloud's points onto their surface with the trained passes.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Offset, Point, Ring, Surface};

use super::clutter;
use super::evening::evened;
use crate::dictionaries::DictionaryKind;
use crate::memory::costs::TILE_VERTICES;
use crate::model::{Model, NoiseEstimate, Run, area_round, gate, in_tiles, least_weights};
use crate::parameters::Quality;
use crate::stored::Stored;

/// In rings: how far round a selection the passes look, so that its result is that of a whole run.
const MARGIN: usize = 32;
/// Noise above this many local edge lengths gets all the passes at the normal quality too.
const HEAVY_NOISE: f32 = 0.55;
/// Noise above this many local edge lengths is thicker than a patch can see through.
const THICK_NOISE: f32 = 1.6;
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

/// At the normal quality, everywhere, and without evening the points out. See [`Passes::restore`].
pub fn restore(
    points: &[Point],
    rings: &[Ring],
    dictionary: Option<&Stored>,
    context: &Context,
) -> Result<Restored, Error> {
    Passes { evens: false, ..Passes::new(dictionary, Quality::Normal)? }.restore(points, rings, None, context)
}

pub struct Passes {
    dictionary: Model,
    quality: Quality,
    /// Whether points may even out along the surface.
    evens: bool,
}

impl Passes {
    /// With the user's dictionary, or else the built-in one.
    pub fn new(given: Option<&Stored>, quality: Quality) -> Result<Self, Error> {
        Ok(Self { dictionary: Model::chosen(given, DictionaryKind::Clouds)?, quality, evens: true })
    }

    /// The points must be finite and distinct, and there must be at least two. `rings` may be empty. Points far from
    /// those with `weights` above 0 may stay as they are, with any normal.
    pub fn restore(
        &self,
        points: &[Point],
        rings: &[Ring],
        weights: Option<&[f32]>,
        context: &Context,
    ) -> Result<Restored, Error> {
        let found = context.install(|| self.at_its_own_scale(points, rings, weights, context))?;
        Ok(Restored {
            points: moved(points, &found),
            normals: found.par_iter().map(|found| found.normal).collect(),
            spacing: found.par_iter().map(|found| found.spacing).collect(),
            noise: found.par_iter().map(|found| found.noise).collect(),
        })
    }

    fn at_its_own_scale(
        &self,
        points: &[Point],
        rings: &[Ring],
        weights: Option<&[f32]>,
        context: &Context,
    ) -> Result<Vec<Estimate>, Error> {
        let mut found = self.once(Surface::of_cloud(points, rings), weights, TILE_VERTICES, &context.span(0.0, 0.9))?;
        let seen = found.iter().filter(|found| found.spacing > 0.0);
        let excess = seen.map(|found| f64::from(found.noise / found.spacing - THICK_NOISE)).sum::<f64>();
        if excess < 0.0 || points.len() < SUBSETS * LEAST_SUBSET {
            return Ok(found);
        }
        // A hash splits them, as every fourth sample of a scanner's grid would make stripes.
        let subset_of =
            |index: usize| (((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * SUBSETS as u64) >> 32;
        for subset in 0..SUBSETS as u64 {
            let members: Vec<usize> = (0..points.len()).filter(|&index| subset_of(index) == subset).collect();
            let sparse: Vec<Point> = members.iter().map(|&index| points[index]).collect();
            let restored = self.at_its_own_scale(&sparse, &[], None, &context.span(0.9, 0.95))?;
            members.iter().zip(restored).for_each(|(&index, estimate)| found[index] = estimate);
        }
        let thinned = Surface::of_cloud(&moved(points, &found), &[]);
        let joined = self.once(thinned, weights, TILE_VERTICES, &context.span(0.95, 1.0))?;
        let both = |(then, first): (Estimate, Estimate)| Estimate {
            moved: first.moved + then.moved,
            noise: first.noise,
            ..then
        };
        Ok(joined.into_iter().zip(found).map(both).collect())
    }

    /// One run of the passes, on `tile_points` at a time.
    fn once(
        &self,
        mut surface: Surface,
        weights: Option<&[f32]>,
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
        let found = in_tiles(&surface, tile_points, context, |tile, _, context| {
            self.on_tile(tile, surface.unit as f32, context)
        })?;
        let unseen = Estimate { normal: Offset::z(), ..Estimate::default() };
        Ok(surface.index_of_input.par_iter().map(|&index| *found.get(index as usize).unwrap_or(&unseen)).collect())
    }

    fn on_tile(&self, tile: &Surface, unit: f32, context: &Context) -> Result<Vec<Estimate>, Error> {
        let (passes, first, mut run) = (&self.dictionary.passes, self.dictionary.stop(0), Run::new(tile));
        run.advance(passes, 0..first, |done| context.report(0.5 * done))?;
        // Such a dictionary has not learned to tell clutter.
        if first == passes.len() {
            return Ok(estimates(tile, tile, &run, None, unit));
        }
        let is_heavy = clutter::usual_thickness(tile, &run) > HEAVY_NOISE;
        let end = match self.quality {
            Quality::Fast => first,
            Quality::Normal if !is_heavy => self.dictionary.stop(1),
            Quality::Normal | Quality::Best => passes.len(),
        };
        // The later passes put back on the surface what has slid off it.
        let slid = (self.evens && end > first).then(|| evened(tile, &run, is_heavy)).flatten();
        if let Some(slid) = &slid {
            run = run.on_slid(slid);
        }
        run.advance(passes, first..end, |done| context.report(0.5 + 0.5 * done))?;
        // Under heavy noise a limb looks like foliage. But a scanner's noise is not heavy in its trees alone.
        let shares = (!is_heavy).then(|| clutter::surface_shares(tile, &run));
        Ok(estimates(tile, slid.as_ref().unwrap_or(tile), &run, shares.as_deref(), unit))
    }
}

/// From the `given` points to where a `run` on the `slid` ones has put them. Each makes its share of that
/// move, or all of it.
fn estimates(given: &Surface, slid: &Surface, run: &Run, shares: Option<&[f32]>, unit: f32) -> Vec<Estimate> {
    let estimate = |(point, found): (usize, NoiseEstimate)| {
        let share = shares.map_or(1.0, |shares| shares[point]);
        let slide = (slid.points[point] - given.points[point]).cast::<f32>() * found.blend_weight;
        Estimate {
            moved: (found.moved + slide) * (share * unit),
            normal: run.normal(point),
            spacing: given.spacing[point] * unit,
            noise: found.noise * share * unit,
        }
    };
    gate::of_cloud(given, &run.predictions()).into_par_iter().enumerate().map(estimate).collect()
}

fn moved(points: &[Point], found: &[Estimate]) -> Vec<Point> {
    points.par_iter().zip(found).map(|(point, found)| point + found.moved.cast()).collect()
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
        let passes = Passes::new(None, Quality::Normal).unwrap();
        let run = |size| passes.once(Surface::of_cloud(&points, &[]), None, size, &context).unwrap();
        let [one, many] = [usize::MAX, 4000].map(|size| moved(&points, &run(size)));
        let gaps = || one.iter().zip(&many).map(|(a, b)| (a.norm() - b.norm()).abs() / noise);
        let (worst, mean) = (gaps().fold(0.0, f64::max), gaps().sum::<f64>() / points.len() as f64);
        // A tile sums in another order, and 8-bit products then round some points another way.
        assert!(worst < 0.1 && mean < 0.005, "{worst} {mean}");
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
