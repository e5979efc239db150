//! The loss on one example, and its gradient by hand.

use std::ops::Range;

use scanmend_core::depth::trained::upsampling::{AXES, CHOICES, GAINS, Planes, TAPS, slope_side};
use scanmend_core::depth::trained::{ANSWERS, Answer, Dictionary, LatentGrid, Latents, ROUTES, Window};
use scanmend_geometry::depth::DepthImage;
use scanmend_sparse::lanes::{LANES, Lanes, vectorised};
use scanmend_sparse::{Codes, Lista, Matrix};

use super::example::{Example, PROBES};
use crate::backward::lista::CoderBackward;

/// The loss is the logarithm of each mean squared error, in noise units, plus these. Below them
/// nothing is gained.
const DENOISED_FLOOR: f32 = 0.015;
const ENLARGED_FLOOR: f32 = 0.04;
const ENLARGED_WEIGHT: f32 = 1.5;

/// Logarithms of mean squared errors.
#[derive(Debug, Clone, Copy)]
pub struct Losses {
    pub denoised: f32,
    pub enlarged: Option<f32>,
}

impl Losses {
    pub fn total(self) -> f32 {
        self.denoised + ENLARGED_WEIGHT * self.enlarged.unwrap_or(0.0)
    }
}

/// What a coder saw and did.
struct Record {
    sheet: LatentGrid,
    window: Window,
    batches: Vec<(Range<usize>, Codes)>,
}

impl Record {
    fn new(coder: &Lista, sheet: &LatentGrid, window: Window) -> Self {
        let mut patches = Matrix::zeros(0, coder.analysis.rows());
        let code = |batch: Range<usize>| {
            let mut codes = Codes::new(coder);
            window.cut(sheet, batch.clone(), &mut patches);
            codes.run(&patches);
            (batch, codes)
        };
        Self { batches: window.batches(sheet).into_iter().map(code).collect(), sheet: sheet.clone(), window }
    }

    /// `by_decoded` has a matrix for each batch.
    fn backward(&self, transposed: &Lista, by_decoded: &[Matrix], gradient: &mut Lista, by_sheet: &mut LatentGrid) {
        let (mut patches, mut backward) = (Matrix::zeros(0, gradient.analysis.rows()), CoderBackward::new(transposed));
        for ((batch, codes), by_decoded) in self.batches.iter().zip(by_decoded) {
            self.window.cut(&self.sheet, batch.clone(), &mut patches);
            backward.run(&patches, codes, by_decoded, 0.0, gradient);
            self.window.merge(by_sheet, batch.clone(), &backward.by_patches);
        }
    }
}

/// `transposed` is `dictionary` with each matrix transposed.
pub fn gradient(dictionary: &Dictionary, transposed: &Dictionary, example: &Example) -> (Losses, Dictionary) {
    let Example { given, noise, clean, .. } = example;
    let mut latents = Latents::new(given, noise);
    let mut records = Vec::new();
    for (route, coder) in ROUTES.iter().zip(&dictionary.passes) {
        let record = Record::new(coder, &latents.sheets[route.from.0], route.from.1);
        for (batch, codes) in &record.batches {
            route.to.1.merge(&mut latents.sheets[route.to.0], batch.clone(), &codes.decoded);
        }
        records.push(record);
    }

    let mut gradient = Dictionary::zeros();
    let mut by_sheets = latents.sheets.clone();
    by_sheets.iter_mut().for_each(|sheet| sheet.latents.values_mut().fill(0.0));
    let pixels = (0..given.height).flat_map(|y| (0..given.width).map(move |x| (x, y)));
    let known: Vec<_> = pixels.filter(|&(x, y)| !given.at(x, y).is_nan()).collect();
    let denoised = latents.answer(Answer::Denoised);
    let miss = |&(x, y): &(usize, usize)| (denoised.at(x, y) - clean.at(x, y)) / noise.at(x, y);
    let count = known.len() as f32;
    let error = known.iter().map(|pixel| miss(pixel).powi(2)).sum::<f32>() / count + DENOISED_FLOOR;
    for pixel in &known {
        by_sheets[ANSWERS].latents.values_mut()[latents.corrections_of(pixel.0, pixel.1)] =
            2.0 * miss(pixel) / (count * error);
    }
    let mut losses = Losses { denoised: error.ln(), enlarged: None };

    if !example.probes.is_empty() {
        let record = Record::new(&dictionary.enlarging, &latents.sheets[0], Window::Around);
        let (squares, mut by_decoded, by_depths) = vectorised(
            #[inline(always)]
            || probe(example, &known, &Planes::new(latents.answer(Answer::ForEnlarging)), &record),
        );
        let error = squares / (count * PROBES as f32) + ENLARGED_FLOOR;
        let share = ENLARGED_WEIGHT / (count * PROBES as f32 * error);
        by_decoded.iter_mut().flat_map(Matrix::lanes_mut).for_each(|by| *by = *by * share);
        record.backward(&transposed.enlarging, &by_decoded, &mut gradient.enlarging, &mut by_sheets[0]);
        for &(x, y) in &known {
            let both = &mut by_sheets[ANSWERS].latents.values_mut()[latents.corrections_of(x, y)..][..2];
            both.iter_mut().for_each(|by| *by += share * by_depths.at(x, y) * noise.at(x, y));
        }
        losses.enlarged = Some(error.ln());
    }

    for (pass, (route, record)) in ROUTES.iter().zip(&records).enumerate().rev() {
        let cut = |(batch, _): &(Range<usize>, Codes)| {
            let mut by_decoded = Matrix::zeros(0, route.to.1.width());
            route.to.1.cut(&by_sheets[route.to.0], batch.clone(), &mut by_decoded);
            by_decoded
        };
        let by_decoded: Vec<Matrix> = record.batches.iter().map(cut).collect();
        record.backward(
            &transposed.passes[pass],
            &by_decoded,
            &mut gradient.passes[pass],
            &mut by_sheets[route.from.0],
        );
    }
    (losses, gradient)
}

/// The sum of the probes' squared errors, and its gradient by the decoded choices and by the planes' depths.
#[inline(always)]
fn probe(
    example: &Example,
    known: &[(usize, usize)],
    planes: &Planes,
    record: &Record,
) -> (f32, Vec<Matrix>, DepthImage) {
    let (depths, batch_size) = (&planes.depths, record.batches[0].0.len());
    let blank = |(_, codes): &(_, Codes)| Matrix::zeros(codes.decoded.rows(), codes.decoded.columns());
    let mut by_decoded: Vec<Matrix> = record.batches.iter().map(blank).collect();
    // By each pixel's depth and its two slopes.
    let mut by_planes = vec![[0.0; 3]; depths.values.len()];
    let index =
        |x: usize, y: usize, [dx, dy]: [isize; 2]| y.wrapping_add_signed(dy) * depths.width + x.wrapping_add_signed(dx);
    let mut squares = 0.0;
    for &(x, y) in known {
        let (cell, first) = (record.sheet.cell(x, y), LatentGrid::place(x, y) * CHOICES);
        let (batch, row) = (cell / batch_size, cell % batch_size);
        let candidates = planes.candidates(x, y, &record.batches[batch].1.decoded.row(row)[first..]);
        let by_choices = &mut by_decoded[batch].row_mut(row)[first..][..CHOICES];
        let (noise, mut by_candidates) = (example.noise.at(x, y), [Lanes::ZERO; CHOICES]);
        for probe in &example.probes[y * depths.width + x] {
            let (rises, weights) = candidates.at(probe.offset);
            let rise = (rises * weights).sum();
            let miss = (depths.at(x, y) - probe.depth + rise) / noise;
            squares += miss * miss;
            let by_rises = weights * (2.0 * miss / noise);
            for (k, factor) in [1.0, probe.offset[0], probe.offset[1]].into_iter().enumerate() {
                by_choices[k] += by_rises * (rises - rise) * (factor * GAINS[k]);
                by_candidates[k] += by_rises * factor;
            }
        }
        let [by_level, by_across, by_down] = by_candidates;
        for (lane, tap) in TAPS.into_iter().enumerate().filter(|&(_, tap)| !depths.near(x, y, tap).is_nan()) {
            let by = &mut by_planes[index(x, y, tap)];
            by[0] += by_level[lane];
            by[1] += by_across[lane] - by_level[lane] * tap[0] as f32;
            by[2] += by_down[lane] - by_level[lane] * tap[1] as f32;
        }
        by_planes[index(x, y, [0, 0])][0] += by_level[TAPS.len()];
        for (lane, [dx, dy]) in (LANES - 2..).zip(AXES).filter(|&(lane, _)| by_level[lane] != 0.0) {
            for (side, share) in [(-1, -1.0), (0, 3.0), (1, -1.0)] {
                by_planes[index(x, y, [side * dx, side * dy])][0] += share * by_level[lane];
            }
        }
    }
    for &(x, y) in known {
        for (axis, [dx, dy]) in AXES.into_iter().enumerate() {
            let side = slope_side(depths, x, y, [dx, dy]);
            let by = side as f32 * by_planes[index(x, y, [0, 0])][1 + axis];
            by_planes[index(x, y, [side * dx, side * dy])][0] += by;
            by_planes[index(x, y, [0, 0])][0] -= by;
        }
    }
    (squares, by_decoded, depths.with(by_planes.iter().map(|by| by[0]).collect()))
}

#[cfg(test)]
mod tests {
    use super::super::{random_dictionary, scene::scene, stream};
    use super::*;
    use crate::learner::Trainable;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let rng = &mut stream(1, 0);
        let scene = scene(&[], rng);
        let suits = |example: &Example| !example.probes.is_empty() && example.noise.at(0, 0) > 5.0;
        let example = std::iter::repeat_with(|| Example::new(&scene, 40, rng)).find(suits).unwrap();
        let dictionary = random_dictionary(rng, 0.1);
        let (_, found) = gradient(&dictionary, &dictionary.transposed(), &example);
        for (index, slope) in found.matrices().enumerate() {
            let length = slope.values().iter().map(|by| by * by).sum::<f32>().sqrt();
            let step = (2e-3 / length).min(0.03);
            let loss = |step: f32| {
                let mut moved = dictionary.clone();
                let weights = moved.matrices_mut().nth(index).unwrap().values_mut();
                weights.iter_mut().zip(slope.values()).for_each(|(weight, by)| *weight += step * by / length);
                gradient(&moved, &moved.transposed(), &example).0.total()
            };
            // Over several steps, the rounding of the products averages out.
            let steps = [0.6, 0.8, 1.0, 1.2, 1.4].map(|share| share * step);
            let measured = steps.iter().map(|&step| loss(step) - loss(-step)).sum::<f32>() / (10.0 * step);
            assert!((measured / length - 1.0).abs() < 0.1, "matrix {index}: {measured} against {length}");
        }
    }
}
