//! Every point's nearest others.
//!
//! A search for each point would spend its time on branches. Here the points of one small cell share a list of
//! candidates, which plain loops measure and rank. The few that this leaves open are looked up in a [`KdTree`].

use std::ops::Range;

use rayon::prelude::*;

use crate::{KdTree, NONE, Offset};

/// Neighbours that stand in for a point's ring.
pub const RING_SIZE: usize = 15;

/// A point's nearest others, nearest first. If one is [`NONE`], they are not known.
pub type Ring = [u32; RING_SIZE];

/// The most points in a cell.
const CELL: usize = 24;
/// Cells that one thread takes in a row, each starting from the reach of the last.
const BLOCK: usize = 64;
const BLOCKS_PER_REPORT: usize = 64;
/// The most points that are ranked for one ring. Their places fill the low bits of their distances.
const RANKED: usize = 64;
const MOST_CANDIDATES: usize = 1500;
const ATTEMPTS: usize = 5;
/// Beside a usual ring's squared radius: that of a cell's search, and that of a point's first one.
const CELL_REACH: f32 = 1.8;
const POINT_REACH: f32 = 1.45;

type Item = (Offset, u32);
type Bounds = (Offset, Offset);

/// Finds those of the `rings` that are not known. Among too few points, they end in [`NONE`].
/// `report` gets the share that is done, and may stop the search.
pub fn complete_rings<E>(
    points: &[Offset],
    rings: &mut [Ring],
    report: impl Fn(f64) -> Result<(), E>,
) -> Result<(), E> {
    let is_open = |ring: &Ring| ring.contains(&NONE);
    if !rings.par_iter().any(is_open) {
        return Ok(());
    }
    let cells = Cells::new(points);
    for first in (0..cells.count).step_by(BLOCK * BLOCKS_PER_REPORT) {
        report(first as f64 / cells.count as f64)?;
        let starts = (first..cells.count.min(first + BLOCK * BLOCKS_PER_REPORT)).into_par_iter().step_by(BLOCK);
        let block =
            |start: usize| cells.rings(start..cells.count.min(start + BLOCK), |own| is_open(&rings[own as usize]));
        let found: Vec<Vec<(u32, Ring)>> = starts.map(block).collect();
        found.into_iter().flatten().for_each(|(own, ring)| rings[own as usize] = ring);
    }
    drop(cells);
    if rings.par_iter().any(is_open) {
        let tree = KdTree::new(points.iter().map(|point| point.cast()));
        rings.par_iter_mut().enumerate().filter(|(_, ring)| is_open(ring)).for_each(|(own, ring)| {
            let mut others = tree.nearest(&points[own].cast(), RING_SIZE + 1).filter(|&other| other as usize != own);
            ring.fill_with(|| others.next().unwrap_or(NONE));
        });
    }
    Ok(())
}

/// Halves of halves. Node 1 is the whole, node `n` has the halves `2n` and `2n + 1`, and the last `count` are cells.
struct Cells {
    count: usize,
    items: Vec<Item>,
    bounds: Vec<Bounds>,
}

fn bounds_of(items: &[Item]) -> Bounds {
    let far = Offset::repeat(f32::INFINITY);
    items.iter().fold((far, -far), |(low, high), (point, _)| (low.inf(point), high.sup(point)))
}

#[inline(always)]
fn squared_gap((low, high): &Bounds, (other_low, other_high): &Bounds) -> f32 {
    (low - other_high).sup(&(other_low - high)).sup(&Offset::zeros()).norm_squared()
}

impl Cells {
    fn new(points: &[Offset]) -> Self {
        /// `items` are those of `cells`, of which each `count` hold `all`.
        fn split(items: &mut [Item], cells: Range<usize>, (all, count): (usize, usize)) {
            if cells.len() > 1 {
                let ((low, high), middle) = (bounds_of(items), cells.start + cells.len() / 2);
                let (axis, half) = ((high - low).imax(), middle * all / count - cells.start * all / count);
                items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
                let (below, above) = items.split_at_mut(half);
                let (mut first, mut second) = (
                    || split(below, cells.start..middle, (all, count)),
                    || split(above, middle..cells.end, (all, count)),
                );
                if cells.len() > BLOCK {
                    rayon::join(first, second)
                } else {
                    (first(), second())
                };
            }
        }
        let count = points.len().div_ceil(CELL).next_power_of_two();
        let mut items: Vec<Item> = points.par_iter().enumerate().map(|(index, &point)| (point, index as u32)).collect();
        split(&mut items, 0..count, (points.len(), count));
        let mut cells = Self { count, items, bounds: Vec::new() };
        cells.bounds = (0..2 * count)
            .into_par_iter()
            .map(|node| bounds_of(node.checked_sub(count).map_or(&[], |cell| cells.cell(cell))))
            .collect();
        for node in (1..count).rev() {
            let [(low, high), (other_low, other_high)] = [cells.bounds[2 * node], cells.bounds[2 * node + 1]];
            cells.bounds[node] = (low.inf(&other_low), high.sup(&other_high));
        }
        cells
    }

    fn cell(&self, cell: usize) -> &[Item] {
        &self.items[cell * self.items.len() / self.count..(cell + 1) * self.items.len() / self.count]
    }

    /// Most of the rings that are wanted in some cells.
    fn rings(&self, cells: Range<usize>, is_wanted: impl Fn(u32) -> bool) -> Vec<(u32, Ring)> {
        let (mut found, mut open, mut candidates) =
            (Vec::with_capacity(CELL * BLOCK), Vec::new(), Candidates::default());
        let mut usual = None;
        for cell in cells {
            open.clear();
            open.extend(self.cell(cell).iter().filter(|item| is_wanted(item.1)));
            let (low, high) = self.bounds[self.count + cell];
            let mut guess = usual.take().unwrap_or((high - low).norm_squared() / 5.0);
            for _ in 0..ATTEMPTS {
                if open.is_empty() {
                    break;
                }
                candidates.count = 0;
                if !self.gather(1, &bounds_of(&open), CELL_REACH * guess, &mut candidates) {
                    guess /= 6.0;
                    continue;
                }
                // A harmonic mean, which an outlier does not upset.
                let (before, mut inverses) = (found.len(), 0.0);
                open.retain(|item| {
                    let Some((ring, square)) = candidates.ring(item, POINT_REACH * guess, CELL_REACH * guess) else {
                        return true;
                    };
                    found.push((item.1, ring));
                    inverses += square.recip();
                    false
                });
                if inverses > 0.0 {
                    usual.get_or_insert((found.len() - before) as f32 / inverses);
                }
                guess *= 2.5;
            }
        }
        found
    }

    /// Adds a node's points whose squared distance from `around` is at most `reach`. False if they are too many.
    fn gather(&self, node: usize, around: &Bounds, reach: f32, candidates: &mut Candidates) -> bool {
        if let Some(cell) = node.checked_sub(self.count) {
            for &(point, index) in self.cell(cell) {
                let at = candidates.count;
                (0..3).for_each(|axis| candidates.places[axis][at] = point[axis]);
                candidates.indices[at] = index;
                candidates.count += usize::from(squared_gap(around, &(point, point)) <= reach);
            }
            return candidates.count < MOST_CANDIDATES;
        }
        [2 * node, 2 * node + 1]
            .into_iter()
            .all(|half| squared_gap(around, &self.bounds[half]) > reach || self.gather(half, around, reach, candidates))
    }
}

struct Candidates {
    count: usize,
    places: [Vec<f32>; 3],
    indices: Vec<u32>,
    squares: Vec<f32>,
    /// Those that are near enough to the point in hand.
    near: Vec<u32>,
}

impl Default for Candidates {
    fn default() -> Self {
        let (floats, integers) = (vec![0.0; MOST_CANDIDATES + CELL], vec![0; MOST_CANDIDATES + CELL]);
        let places = [(); 3].map(|()| floats.clone());
        Self { count: 0, places, indices: integers.clone(), squares: floats, near: integers }
    }
}

impl Candidates {
    /// A ring and its squared radius, if that is at most `most`. It is likely to be less than `likely`.
    #[inline]
    fn ring(&mut self, &(point, own): &Item, likely: f32, most: f32) -> Option<(Ring, f32)> {
        let ([xs, ys, zs], squares) = (&self.places, &mut self.squares[..self.count]);
        for (square, ((x, y), z)) in squares.iter_mut().zip(xs.iter().zip(ys).zip(zs)) {
            *square = (x - point.x).powi(2) + (y - point.y).powi(2) + (z - point.z).powi(2);
        }
        let within = |reach: f32| squares.iter().map(|&square| u32::from(square <= reach)).sum::<u32>() as usize;
        let reaches = [likely, most, likely / 3.0, likely / 9.0];
        let reach = reaches.into_iter().find(|&reach| (RING_SIZE + 1..=RANKED).contains(&within(reach)))?;
        let mut count = 0;
        for (candidate, &square) in (0..).zip(&*squares) {
            self.near[count] = candidate;
            count += usize::from(square <= reach);
        }
        // Squares compare as their bits do.
        let mut keys = [i32::MAX; RANKED];
        for (slot, (key, &candidate)) in (0..).zip(keys.iter_mut().zip(&self.near[..count])) {
            *key = squares[candidate as usize].to_bits() as i32 & -(RANKED as i32) | slot;
        }
        let mut sorted = [0; RANKED];
        for (group, near) in keys.as_chunks::<8>().0.iter().zip(self.near[..count].chunks(8)) {
            let mut ranks = [0; 8];
            for key in &keys[..count] {
                ranks.iter_mut().zip(group).for_each(|(rank, own)| *rank += u32::from(key < own));
            }
            near.iter().zip(ranks).for_each(|(&candidate, rank)| sorted[rank as usize % RANKED] = candidate as usize);
        }
        // Only another point at the very same place can come before the point itself.
        (self.indices[sorted[0]] == own)
            .then(|| (std::array::from_fn(|rank| self.indices[sorted[rank + 1]]), squares[sorted[RING_SIZE]]))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn rings_are_the_nearest_points_among_a_sheet_a_dense_spot_a_grid_and_outliers() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut place = |index: usize| match (index % 20, Offset::from_fn(|_, _| rng.random())) {
            (0, draw) => draw * 1000.0,
            (1..5, draw) => draw * 0.001,
            (5..9, _) => Offset::new((index % 23) as f32, (index % 29) as f32, 5.0),
            (_, draw) => Offset::new(draw.x, draw.y, 0.0),
        };
        for count in [2, 16, 17, 2000] {
            let points: Vec<Offset> = (0..count).map(&mut place).collect();
            let mut rings = vec![[NONE; RING_SIZE]; count];
            assert_eq!(complete_rings(&points, &mut rings, |_| Ok::<_, ()>(())), Ok(()));
            for (own, ring) in rings.iter().enumerate() {
                let distance = |other: usize| (points[other] - points[own]).norm();
                let mut all: Vec<f32> = (0..count).filter(|&other| other != own).map(distance).collect();
                all.sort_by(f32::total_cmp);
                assert!(!ring.contains(&(own as u32)));
                assert!(
                    ring.iter()
                        .zip(all)
                        .all(|(&other, truth)| (distance(other as usize) - truth).abs() <= 1e-3 * truth)
                );
            }
        }
    }
}
