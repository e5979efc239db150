//! Removes stripes that run the whole way along rows or columns, before anything can learn them.

use std::ops::Range;

use nalgebra::DVector;
use rayon::prelude::*;

use super::DepthImage;
use crate::{conjugate_gradients, median};

/// The fewest pixels in a row, and the fewest such rows, that can tell stripes from shape.
const LEAST_PIXELS: usize = 16;
const LEAST_ROWS: usize = 20;
const MOST_PIXELS: usize = 400;
/// Both halves of the image must show the same stripes, with at least this correlation.
const AGREEMENT: f64 = 0.6;
/// In noise units, the least bend worth removing.
const FAINTEST: f64 = 0.3;
/// Bends beyond this many noise units, and beyond this share of the image's range, are stairs.
const STRONGEST: f64 = 25.0;
const STRONGEST_SHARE: f64 = 0.03;
/// The fourth power of the angular frequency at which a wave is half kept: a period of 27 rows.
const CUT_OFF: f64 = 3e-3;
const SOLVER_STEPS: usize = 600;
/// Stripes whose RMS size is more than so many times the other noise's are ribs.
const HIGHEST: f64 = 4.0;

/// But for those that could be relief.
pub fn without_stripes(image: &DepthImage, noise: &DepthImage) -> DepthImage {
    without_stripes_up_to(HIGHEST, image, noise)
}

/// Those whose RMS size is at most `highest` times the other noise's.
pub fn without_stripes_up_to(highest: f64, image: &DepthImage, noise: &DepthImage) -> DepthImage {
    let level = noise.values.iter().map(|&level| f64::from(level)).sum::<f64>() / noise.values.len() as f64;
    let [low, high] = image.range();
    let strongest = (STRONGEST * level).max(STRONGEST_SHARE * f64::from(high - low));
    let [rows, columns] = [image, &image.transposed()].map(|image| row_offsets(image, level, strongest));
    let is_low = |offsets: &DVector<f64>| offsets.norm() <= highest * level * (offsets.len() as f64).sqrt();
    let [rows, columns] = [rows, columns].map(|offsets| if is_low(&offsets) { offsets } else { offsets * 0.0 });
    DepthImage::from_fn(image.width, image.height, |x, y| image.at(x, y) - (rows[y] + columns[x]) as f32)
}

/// The mean of a row's bends, without those at edges.
fn typical(bends: &[f32], noise: f64) -> f64 {
    let (middle, mut bends) = (median(bends.to_vec()), bends.to_vec());
    bends.retain(|bend| f64::from((bend - middle).abs()) <= 6.0 * noise);
    bends.iter().map(|&bend| f64::from(bend)).sum::<f64>() / bends.len() as f64
}

/// A size that the values mostly keep within, even if only every few rows have a stripe.
fn spread(values: impl Iterator<Item = f64>) -> f64 {
    let mut sizes: Vec<f64> = values.map(f64::abs).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    sizes.get(sizes.len() * 85 / 100).copied().unwrap_or(0.0)
}

fn row_offsets(image: &DepthImage, noise: f64, strongest: f64) -> DVector<f64> {
    // The second difference from row to row, for the whole of each row and for its two halves.
    let measure = |y: usize| {
        let bend = |x| (image.near(x, y, [0, -1]) - image.at(x, y)) + (image.near(x, y, [0, 1]) - image.at(x, y));
        let columns = (0..image.width).step_by(image.width.div_ceil(MOST_PIXELS));
        let bends: Vec<f32> = columns.map(bend).filter(|bend| bend.is_finite()).collect();
        let (count, part) = (bends.len(), |part: Range<usize>| typical(&bends[part], noise));
        (count >= LEAST_PIXELS).then(|| (y, [0..count, 0..count / 2, count / 2..count].map(part)))
    };
    let mut rows: Vec<(usize, [f64; 3])> = (0..image.height).into_par_iter().filter_map(measure).collect();
    let usual = rows.iter().map(|(_, bends)| bends[0] as f32).collect::<Vec<_>>();
    let size = spread(usual.iter().map(|&bend| bend.into()));
    // An edge that crosses the whole image is no stripe.
    rows.retain(|(_, bends)| bends[0].abs() <= 3.0 * size);

    let changes: Vec<[f64; 3]> = rows.windows(2).map(|pair| [0, 1, 2].map(|k| pair[1].1[k] - pair[0].1[k])).collect();
    let change = spread(changes.iter().map(|change| change[0]));
    let product = |a: usize, b: usize| {
        changes
            .iter()
            .map(|parts| [a, b].map(|k| parts[k].clamp(-2.0 * change, 2.0 * change)))
            .map(|[a, b]| a * b)
            .sum::<f64>()
    };
    let are_stripes = rows.len() >= LEAST_ROWS
        && change > (FAINTEST * noise).max(0.3 * size)
        && size < strongest
        && product(1, 2) > AGREEMENT * (product(1, 1) * product(2, 2)).sqrt();
    if !are_stripes {
        return DVector::zeros(image.height);
    }
    let bends_of = |offsets: &DVector<f64>| {
        rows.iter().map(|&(y, _)| offsets[y - 1] - 2.0 * offsets[y] + offsets[y + 1]).collect()
    };
    let spread_back = |bends: Vec<f64>| {
        let mut sums = DVector::zeros(image.height);
        for (&(y, _), bend) in rows.iter().zip(bends) {
            [(y - 1, 1.0), (y, -2.0), (y + 1, 1.0)].into_iter().for_each(|(y, share)| sums[y] += share * bend);
        }
        sums
    };
    // The least offsets that have these bends. A second time, it lets still less of the shape through.
    let system = |offsets: &DVector<f64>| spread_back(bends_of(offsets)) + offsets * CUT_OFF;
    let fit = |bends| conjugate_gradients(system, DVector::clone, spread_back(bends), SOLVER_STEPS, 1e-14);
    let mean = rows.iter().map(|(_, bends)| bends[0]).sum::<f64>() / rows.len() as f64;
    fit(bends_of(&fit(rows.iter().map(|(_, bends)| bends[0] - mean).collect())))
}
