//! Algorithm 1 on a depth image: large patches fill the holes, and small ones remove the noise.
//!
//! Unlike in the paper, a patch holds only the pixels on its centre's side of any depth jump.

use rayon::prelude::*;
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::depth::discontinuities::Links;
use scanmend_geometry::{Context, Error};
use scanmend_sparse::Matrix;

use super::dictionary::{Coding, Learned, SAMPLES, Samples};
use super::options::Recipe;
use super::{FARTHEST_MOVE, Options};
use crate::stored::Stored;

/// A patch with less of its side known than this says nothing of the rest.
const LEAST_KNOWN_SHARE: f32 = 0.5;
/// Rows of patches coded between two looks at the context.
const BAND: usize = 32;

/// An image that patches are cut from.
pub struct Picture<'a> {
    depths: &'a DepthImage,
    noise: &'a DepthImage,
    links: Links,
}

impl<'a> Picture<'a> {
    pub fn new(depths: &'a DepthImage, noise: &'a DepthImage) -> Self {
        Self { depths, noise, links: Links::new(depths, noise) }
    }

    /// Up to `most` patches, evenly spread. Those with a hole or a jump are left out.
    pub fn samples(&self, size: usize, most: usize) -> Samples {
        let known: Vec<usize> =
            (0..self.depths.values.len()).filter(|&pixel| !self.depths.values[pixel].is_nan()).collect();
        let whole = |side: &mut Vec<_>, &centre: &usize| {
            self.links.side(centre, size, side);
            (side.len() == size * size).then(|| {
                let (mut patch, own) = (vec![0.0; size * size], self.depths.values[centre]);
                for &(place, pixel) in side.iter() {
                    patch[place] = (self.depths.values[pixel] - own) / self.noise.values[centre];
                }
                patch
            })
        };
        known.par_iter().step_by((known.len() / most) | 1).map_init(Vec::new, whole).flatten().collect()
    }

    /// Codes `values` in the patches round every `stride`th pixel for which `is_centre` holds, and
    /// merges what they say. NaN values are masked (equation 4); a patch needs `least_known` of its
    /// side unmasked. Pixels that no patch reaches are NaN.
    fn recoded(
        &self,
        values: &[f32],
        coding: &Coding,
        (stride, least_known): (usize, f32),
        is_centre: impl Fn(usize) -> bool + Sync,
        context: &Context,
    ) -> Result<Vec<f32>, Error> {
        let (width, size, columns) = (self.depths.width, coding.size, coding.atoms.rows.columns());
        let row = |&y: &usize| {
            let (mut signals, mut masks) = (Matrix::zeros(0, columns), Matrix::zeros(0, columns));
            let mut patches = Vec::new();
            for centre in (y * width..(y + 1) * width).step_by(stride) {
                if self.depths.values[centre].is_nan() || !is_centre(centre) {
                    continue;
                }
                let mut side = Vec::with_capacity(size * size);
                self.links.side(centre, size, &mut side);
                let known =
                    side.iter().map(|&(place, pixel)| (place, values[pixel])).filter(|(_, value)| !value.is_nan());
                let (count, own, noise) =
                    (known.clone().count() as f32, self.depths.values[centre], self.noise.values[centre]);
                if count == 0.0 || count < least_known * side.len() as f32 {
                    continue;
                }
                let mean = own + known.clone().map(|(_, value)| value - own).sum::<f32>() / count;
                let first = patches.len() * columns;
                signals.set_rows(patches.len() + 1);
                masks.set_rows(patches.len() + 1);
                for (place, value) in known {
                    signals.values_mut()[first + place] = coding.scale.raise((value - mean) / noise);
                    masks.values_mut()[first + place] = 1.0;
                }
                patches.push((side, mean, noise));
            }
            let codes = coding.atoms.pursue(&signals, Some(&masks), size * size, coding.stop);
            // For each pixel that this row of patches covers, the weighted sum of changes, and of weights.
            let first = y.saturating_sub(size / 2) * width;
            let (mut sums, mut decoded) = (vec![[0.0; 2]; size * width], vec![0.0; columns]);
            for ((side, mean, noise), code) in patches.iter().zip(&codes) {
                decoded.fill(0.0);
                coding.atoms.add_decoded(code, 1.0, &mut decoded);
                for &(place, pixel) in side {
                    let weight =
                        coding.weight([place % size, place / size].map(|k| k as f32 - (size / 2) as f32), code.len());
                    let [sum, total] = &mut sums[pixel - first];
                    *sum += weight * (mean - self.depths.values[pixel] + noise * coding.scale.lower(decoded[place]));
                    *total += weight;
                }
            }
            (first, sums)
        };
        let mut merged = vec![[0.0; 2]; values.len()];
        let rows: Vec<usize> = (0..self.depths.height).step_by(stride).collect();
        for band in rows.chunks(BAND) {
            context.report(band[0] as f64 / self.depths.height as f64)?;
            for (first, sums) in band.par_iter().map(row).collect::<Vec<_>>() {
                merged[first..]
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(all, [sum, total])| *all = [all[0] + sum, all[1] + total]);
            }
        }
        Ok(merged.iter().zip(&self.depths.values).map(|([sum, total], depth)| depth + sum / total).collect())
    }
}

/// Hole restoration. `guide` has a first guess at each pixel that is to be filled, which settles
/// the side of a jump that it lies on; the others are `known`. The dictionary is learned from
/// `examples` unless it is given. `known_share` is how much of a patch is known far from any large hole.
pub fn fill(
    guide: &Picture,
    (known, known_share): (&[bool], f32),
    examples: &Picture,
    given: Option<&Stored>,
    options: &Options,
    context: &Context,
) -> Result<DepthImage, Error> {
    let given = given.map(Learned::from_stored).transpose()?;
    let usual = options.recipe_for_holes();
    let recipe = Recipe { size: given.as_ref().map_or(usual.size, |given| given.size), ..usual };
    let samples = examples.samples(recipe.size, SAMPLES / 2);
    let coding = Learned::for_round(given, 0, &samples, &recipe, &context.span(0.0, 0.5))?.coding(&samples, &recipe);
    let guesses = &guide.depths.values;
    let mut values: Vec<f32> =
        guesses.iter().zip(known).map(|(&guess, &known)| if known { guess } else { f32::NAN }).collect();
    let (stride, context) = (recipe.size.div_ceil(5), context.span(0.5, 1.0));
    // Each sweep fills a hole from its rim as far as the patches reach.
    loop {
        let image = guide.depths.with(
            values.iter().zip(guesses).map(|(value, guess)| f32::from(value.is_nan() && !guess.is_nan())).collect(),
        );
        let reach = stride as isize;
        let is_near_hole = |centre: usize| {
            let mut offsets = (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| [dx, dy]));
            offsets.any(|offset| image.near(centre % image.width, centre / image.width, offset) == 1.0)
        };
        let recoded =
            guide.recoded(&values, &coding, (stride, LEAST_KNOWN_SHARE * known_share), is_near_hole, &context)?;
        let mut filled = 0;
        for (value, new) in values.iter_mut().zip(recoded).filter(|(value, new)| value.is_nan() && new.is_finite()) {
            *value = new;
            filled += 1;
        }
        if filled == 0 {
            let or_guess = |(value, &guess): (f32, &f32)| if value.is_nan() { guess } else { value };
            return Ok(guide.depths.with(values.into_iter().zip(guesses).map(or_guess).collect()));
        }
    }
}

/// The rounds of image restoration and dictionary update.
pub fn denoise(
    image: &DepthImage,
    noise: &DepthImage,
    given: Option<&Stored>,
    options: &Options,
    context: &Context,
) -> Result<DepthImage, Error> {
    let mut dictionary = given.map(Learned::from_stored).transpose()?;
    let usual = options.recipe();
    let recipe = Recipe { size: dictionary.as_ref().map_or(usual.size, |given| given.size), ..usual };
    let (mut restored, feedback) = (image.clone(), recipe.feedback());
    for round in 0..recipe.rounds {
        let context = context.span(round as f64 / recipe.rounds as f64, (round + 1) as f64 / recipe.rounds as f64);
        let share = recipe.noise_share(round);
        let levels = noise.with(noise.values.iter().map(|level| level * share).collect());
        let picture = Picture::new(&restored, &levels);
        let samples = picture.samples(recipe.size, SAMPLES);
        let learned = Learned::for_round(dictionary, round, &samples, &recipe, &context.span(0.0, 0.2))?;
        let values: Vec<f32> =
            restored.values.iter().zip(&image.values).map(|(now, first)| now + feedback * (first - now)).collect();
        let spacing = (recipe.size.div_ceil(5), 0.0);
        let recoded =
            picture.recoded(&values, &learned.coding(&samples, &recipe), spacing, |_| true, &context.span(0.2, 1.0))?;
        for (pixel, new) in recoded.into_iter().enumerate().filter(|(_, new)| new.is_finite()) {
            let (first, reach) = (image.values[pixel], FARTHEST_MOVE * noise.values[pixel]);
            restored.values[pixel] = new.max(first - reach).min(first + reach);
        }
        dictionary = Some(learned);
    }
    Ok(restored)
}
