//! Fills the unknown texels of an image. Fine detail is quilted from blocks of the known ones (Efros
//! and Freeman, 2001), and a membrane makes it meet their colours (Pérez, Gangnet and Blake, 2003).

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;

use super::{Colour, check};
use crate::Error;

/// A smaller block holds no detail worth copying.
const SMALLEST_BLOCK: usize = 4;
/// How many blocks are tried for each place.
const CANDIDATES: usize = 48;
/// Blocks must fit at this share of the known texels, or a few spots would speak for them all.
const FITTING_SHARE: f64 = 0.1;
/// A spot is copied so often as it is. Later copies fade, since they would show as a pattern.
const FULL_COPIES: f32 = 2.0;
/// A block has at most so many times the contrast of the one before, so that no lone mark stands in a faded area.
const RECOVERY: f32 = 1.5;
/// Of relaxation, at each scale of a membrane.
const SWEEPS: usize = 10;

/// A colour for every texel. Those that are `wanted` get detail, in blocks of the side `block`.
pub(super) fn inpaint(
    size: [usize; 2],
    known: &[Option<Colour>],
    wanted: &[bool],
    block: usize,
    cancel: &AtomicBool,
) -> Result<Vec<Colour>, Error> {
    check(cancel)?;
    let smooth = membrane(size, known);
    // Where the known band is narrow or torn, only smaller blocks fit in it.
    let mut sides = [block, block / 2, block / 4].into_iter().filter(|&side| side >= SMALLEST_BLOCK);
    let enough = CANDIDATES.max((FITTING_SHARE * known.iter().flatten().count() as f64) as usize);
    let fitting = |side| Some((side, known_blocks(size, known, side))).filter(|(_, found)| found.len() >= enough);
    let Some((block, sources)) = sides.find_map(fitting) else { return Ok(smooth) };
    check(cancel)?;
    let blurred = blur(size, blur(size, smooth, block / 3), block / 3);
    let own: Vec<Option<Colour>> = known.iter().zip(&blurred).map(|(colour, low)| Some((*colour)? - low)).collect();
    let detail = Quilt { size, block, sources, own: &own, blurred: &blurred }.fill(wanted, cancel)?;
    drop((own, blurred));
    let misfit: Vec<Option<Colour>> = known.iter().zip(&detail).map(|(colour, fine)| Some((*colour)? - fine)).collect();
    Ok(membrane(size, &misfit).iter().zip(detail).map(|(coarse, fine)| coarse + fine).collect())
}

/// The known values, and between them the smoothest. Solved from coarse to fine.
fn membrane([width, height]: [usize; 2], known: &[Option<Colour>]) -> Vec<Colour> {
    if known.len() == 1 || known.iter().all(Option::is_some) {
        return known.iter().map(|value| value.unwrap_or(Colour::repeat(255.0))).collect();
    }
    let half = [width, height].map(|length| length.div_ceil(2));
    let parent = |pixel: usize| pixel / width / 2 * half[0] + pixel % width / 2;
    let mut sums = vec![(Colour::zeros(), 0.0); half[0] * half[1]];
    for (pixel, value) in known.iter().enumerate().filter_map(|(pixel, value)| Some((pixel, (*value)?))) {
        let (sum, count) = &mut sums[parent(pixel)];
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    let means: Vec<_> = sums.into_iter().map(|(sum, count)| (count > 0.0).then(|| sum / count)).collect();
    let coarse = membrane(half, &means);
    let mut values: Vec<Colour> =
        known.iter().enumerate().map(|(at, value)| value.unwrap_or(coarse[parent(at)])).collect();
    for row in (0..SWEEPS).flat_map(|_| 0..height) {
        let [above, here, below] = [row.saturating_sub(1), row, (row + 1).min(height - 1)].map(|row| row * width);
        for column in (0..width).filter(|column| known[here + column].is_none()) {
            let beside = values[here + column.saturating_sub(1)] + values[here + (column + 1).min(width - 1)];
            values[here + column] = (beside + values[above + column] + values[below + column]) / 4.0;
        }
    }
    values
}

/// Means over a square.
fn blur([width, height]: [usize; 2], mut values: Vec<Colour>, radius: usize) -> Vec<Colour> {
    let mut sums = Vec::new();
    for (lines, gap, length, step) in [(height, width, width, 1), (width, 1, height, width)] {
        for start in (0..lines).map(|line| line * gap) {
            sums.clear();
            sums.push(Colour::zeros());
            (0..length).for_each(|at| sums.push(sums[at] + values[start + at * step]));
            for at in 0..length {
                let (from, to) = (at.saturating_sub(radius), (at + radius + 1).min(length));
                values[start + at * step] = (sums[to] - sums[from]) / (to - from) as f32;
            }
        }
    }
    values
}

/// The first texel of each square of this side that is wholly known.
fn known_blocks([width, _]: [usize; 2], known: &[Option<Colour>], side: usize) -> Vec<usize> {
    // For each texel, the side of the largest known square that ends at it.
    let mut sides = vec![0; known.len()];
    for pixel in (width..known.len()).filter(|&pixel| pixel % width > 0 && known[pixel].is_some()) {
        sides[pixel] = 1 + sides[pixel - 1].min(sides[pixel - width]).min(sides[pixel - width - 1]);
    }
    (0..known.len()).filter(|&pixel| sides[pixel] >= side).map(|pixel| pixel - (side - 1) * (width + 1)).collect()
}

struct Quilt<'a> {
    size: [usize; 2],
    block: usize,
    sources: Vec<usize>,
    /// The detail of the known texels.
    own: &'a [Option<Colour>],
    blurred: &'a [Colour],
}

impl Quilt<'_> {
    /// Overlapping blocks from the rim inwards, each the best fit to what is there by then.
    fn fill(&self, wanted: &[bool], cancel: &AtomicBool) -> Result<Vec<Colour>, Error> {
        let (&Self { size: [width, height], block, .. }, overlap) = (self, self.block / 4);
        let offsets = |step: usize| {
            (0..block).step_by(step).flat_map(move |row| (0..block).step_by(step).map(move |column| (column, row)))
        };
        let cells = self.size.map(|length| (length - block).div_ceil(block - overlap) + 1);
        let start = |cell: usize| {
            let [column, row] = [cell % cells[0], cell / cells[0]].map(|at| at * (block - overlap));
            row.min(height - block) * width + column.min(width - block)
        };
        let texels = |cell: usize| offsets(1).map(move |(column, row)| start(cell) + row * width + column);
        let mut is_left: Vec<bool> = (0..cells[0] * cells[1]).map(|cell| texels(cell).any(|at| wanted[at])).collect();
        let is_on_rim = |&cell: &usize| is_left[cell] && texels(cell).any(|at| self.own[at].is_some());
        let mut queue: VecDeque<_> = (0..is_left.len()).filter(is_on_rim).map(|cell| (cell, 1.0)).collect();
        let (mut detail, mut draw) = (vec![None::<Colour>; wanted.len()], 0u64);
        let probes: Vec<usize> = offsets(1 + block / 8).map(|(column, row)| row * width + column).collect();
        let spot = |source: usize| source / width / block * width.div_ceil(block) + source % width / block;
        let mut copies = vec![0.0f32; width.div_ceil(block) * height.div_ceil(block)];
        while let Some((cell, boldest)) = queue.pop_front() {
            check(cancel)?;
            if !is_left.get_mut(cell).is_some_and(std::mem::take) {
                continue;
            }
            let (target, middle) = (start(cell), block / 2 * (width + 1));
            let there = |&offset: &usize| Some((offset, self.own[target + offset].or(detail[target + offset])?));
            let there: Vec<(usize, Colour)> = probes.iter().filter_map(there).collect();
            let cost = |source: usize| {
                let gap = |(offset, value): &(usize, Colour)| {
                    self.own[source + offset].map_or(0.0, |it| (it - value).norm_squared())
                };
                let tone = (self.blurred[source + middle] - self.blurred[target + middle]).norm_squared();
                let misfit = there.iter().map(gap).sum::<f32>() / there.len().max(1) as f32 + tone / 4.0;
                misfit * (1.0 + copies[spot(source)])
            };
            let candidates = (0..CANDIDATES).map(|_| {
                // Steps of the golden ratio spread evenly, and are the same in every run.
                draw = draw.wrapping_add(0x9e37_79b9_7f4a_7c15);
                self.sources[(((draw >> 32) * self.sources.len() as u64) >> 32) as usize]
            });
            let best = candidates.map(|source| (cost(source), source)).min_by(|a, b| a.0.total_cmp(&b.0));
            let (_, source) = best.expect("there are candidates");
            copies[spot(source)] += 1.0;
            let contrast = (FULL_COPIES / copies[spot(source)]).powi(2).min(boldest);
            for (column, row) in offsets(1) {
                let (offset, depth) = (row * width + column, column.min(row).min(block - 1 - column.max(row)));
                let (new, share) = (
                    self.own[source + offset].unwrap_or_default() * contrast,
                    (depth + 1) as f32 / (overlap + 1) as f32,
                );
                detail[target + offset] =
                    Some(detail[target + offset].map_or(new, |old| old.lerp(&new, share.min(1.0))));
            }
            let beside = [cell + 1, cell.wrapping_sub(1), cell + cells[0], cell.wrapping_sub(cells[0])];
            queue.extend(beside.map(|next| (next, (RECOVERY * contrast).min(1.0))));
        }
        Ok(detail.into_iter().map(Option::unwrap_or_default).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A grey image of which only a corner is known, with one white dot in it.
    fn inpainted(is_cancelled: bool) -> Result<Vec<Colour>, Error> {
        let known = |at: usize| {
            let (column, row) = (at % 160, at / 160);
            let is_dot = column.abs_diff(12) < 2 && row.abs_diff(12) < 2;
            (column < 26 && row < 26).then(|| Colour::repeat(if is_dot { 250.0 } else { 100.0 }))
        };
        let known: Vec<_> = (0..160 * 160).map(known).collect();
        let wanted: Vec<bool> = known.iter().map(Option::is_none).collect();
        inpaint([160; 2], &known, &wanted, 16, &is_cancelled.into())
    }

    #[test]
    fn one_mark_does_not_become_a_pattern() {
        let bright = inpainted(false).unwrap().iter().filter(|colour| colour.x > 130.0).count();
        assert!((9..=6 * 9).contains(&bright), "{bright}");
    }

    #[test]
    fn a_cancel_ends_it() {
        assert_eq!(inpainted(true), Err(Error::Cancelled));
    }
}
