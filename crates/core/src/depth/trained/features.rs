//! What the passes are told of each pixel. All of it is in units of the noise, and none depends on
//! the depth itself.

use rayon::prelude::*;
use scanmend_geometry::depth::DepthImage;
use scanmend_sparse::lanes::{LANES, Lanes, barrier, vectorised};

use super::latent_grid::{CELL, LatentGrid, NOTES};

pub const FEATURES: usize = NOTES / (CELL * CELL);
/// Round by round, the difference in noise units at which a neighbour stops counting.
const TOLERANCES: [f32; 4] = [5.0, 2.5, 1.3, 0.8];
/// The last round's reach.
const MARGIN: usize = 1 << (TOLERANCES.len() - 1);

/// An image with holes all round it, so that sixteen pixels can be read at any small offset.
struct Framed {
    stride: usize,
    values: Vec<f32>,
}

impl Framed {
    fn new(image: &DepthImage) -> Self {
        let mut framed = Self::empty(image);
        for (row, values) in framed.values.chunks_mut(framed.stride).skip(MARGIN).zip(image.values.chunks(image.width))
        {
            row[MARGIN..][..image.width].copy_from_slice(values);
        }
        framed
    }

    fn empty(image: &DepthImage) -> Self {
        let stride = image.width.next_multiple_of(LANES) + 2 * MARGIN;
        Self { stride, values: vec![f32::NAN; stride * (image.height + 2 * MARGIN)] }
    }

    #[inline(always)]
    fn run(&self, x: usize, y: usize, [dx, dy]: [isize; 2]) -> Lanes {
        let start = (y + MARGIN).wrapping_add_signed(dy) * self.stride + (x + MARGIN).wrapping_add_signed(dx);
        Lanes(self.values[start..][..LANES].try_into().expect("the run is that long"))
    }
}

/// The first latents, and a smooth image that keeps its edges, which the passes correct.
pub fn describe(image: &DepthImage, noise: &DepthImage) -> (LatentGrid, DepthImage) {
    let (given, levels) = (Framed::new(image), Framed::new(noise));
    let round = |from: &Framed, round| smoothed(image, from, &levels, round);
    let fine = round(&round(&given, 0), 1);
    let middle = round(&fine, 2);
    let coarse = round(&middle, 3);
    let mut sheet = LatentGrid::covering(image, 0);
    let row_length = sheet.columns * NOTES;
    sheet.latents.values_mut().par_chunks_mut(row_length).enumerate().with_min_len(8).for_each(|(row, latents)| {
        vectorised(
            #[inline(always)]
            || {
                for y in CELL * row..(CELL * row + CELL).min(image.height) {
                    for x in (0..image.width).step_by(LANES) {
                        let (own, scale) = (given.run(x, y, [0, 0]), Lanes::splat(1.0) / levels.run(x, y, [0, 0]));
                        let (left, right) = (given.run(x, y, [-1, 0]) - own, given.run(x, y, [1, 0]) - own);
                        let (up, down) = (given.run(x, y, [0, -1]) - own, given.run(x, y, [0, 1]) - own);
                        let (fine, middle) = (fine.run(x, y, [0, 0]), middle.run(x, y, [0, 0]));
                        let features: [Lanes; FEATURES] = barrier([
                            squashed(right * scale),
                            squashed(down * scale),
                            squashed((left + right) * scale * 0.5),
                            squashed((up + down) * scale * 0.5),
                            or_zero((own - fine) * scale),
                            or_zero((fine - middle) * scale * 4.0),
                            or_zero((middle - coarse.run(x, y, [0, 0])) * scale * 8.0),
                            Lanes::from_fn(|lane| if own[lane].is_nan() { 0.0 } else { 1.0 }),
                        ]);
                        for lane in 0..LANES.min(image.width - x) {
                            let start = (x + lane) / CELL * NOTES + LatentGrid::place(x + lane, y) * FEATURES;
                            for (latent, feature) in latents[start..][..FEATURES].iter_mut().zip(&features) {
                                *latent = feature[lane];
                            }
                        }
                    }
                }
            },
        );
    });
    let rows = coarse.values.chunks(coarse.stride).skip(MARGIN).take(image.height);
    (sheet, image.with(rows.map(|row| &row[MARGIN..][..image.width]).collect::<Vec<_>>().concat()))
}

/// One round of an edge-avoiding à-trous filter (Dammertz and others 2010). Two opposite
/// neighbours also count if they agree on average, so that steep slopes are smoothed too.
fn smoothed(image: &DepthImage, from: &Framed, levels: &Framed, round: usize) -> Framed {
    let (mut to, reach) = (Framed::empty(image), 1isize << round);
    let rows = to.values.par_chunks_mut(from.stride).skip(MARGIN).take(image.height);
    rows.enumerate().with_min_len(16).for_each(|(y, row)| {
        vectorised(
            #[inline(always)]
            || {
                for x in (0..image.width).step_by(LANES) {
                    let own = from.run(x, y, [0, 0]);
                    let scale = Lanes::splat(1.0 / TOLERANCES[round]) / levels.run(x, y, [0, 0]);
                    let (mut sum, mut total) = (Lanes::ZERO, Lanes::splat(1.0));
                    for ([dx, dy], share) in [([1, 0], 0.7), ([0, 1], 0.7), ([1, 1], 0.5), ([1, -1], 0.5)] {
                        let ahead = from.run(x, y, [dx * reach, dy * reach]) - own;
                        let behind = from.run(x, y, [-dx * reach, -dy * reach]) - own;
                        let together = closeness((ahead + behind) * scale * 0.7);
                        for difference in [ahead, behind] {
                            let alone = closeness(difference * scale);
                            let weight =
                                Lanes::from_fn(|k| if alone[k] > together[k] { alone[k] } else { together[k] });
                            sum = barrier(sum + (difference * weight * share).gated(weight));
                            total = barrier(total + weight * share);
                        }
                    }
                    row[MARGIN + x..][..LANES].copy_from_slice(&(own + sum / total).0);
                }
            },
        );
    });
    to
}

/// Tukey's biweight; 0 for NaN.
#[inline(always)]
fn closeness(difference: Lanes) -> Lanes {
    let rest = (Lanes::splat(1.0) - difference * difference).at_least(0.0);
    rest * rest
}

#[inline(always)]
fn or_zero(values: Lanes) -> Lanes {
    Lanes::from_fn(|lane| if values[lane].is_nan() { 0.0 } else { values[lane] })
}

/// Straight for differences that could be noise, and a fourth root for jumps.
#[inline(always)]
fn squashed(difference: Lanes) -> Lanes {
    let difference = or_zero(difference).within(3000.0);
    let root = (difference * difference * (1.0 / 25.0) + 1.0).sqrt().sqrt();
    difference * 0.6 / (root * root.sqrt())
}
