//! Matrix products of bytes that are summed in 16 bits, which AVX2 does twice as fast as any other.
//!
//! The inner index is cut into blocks. Each block of a row has its own scale, at which its length times that of any
//! column's block stays within 16 bits. So no sum can overflow, and a result is off by about a hundredth.

use crate::fixed_point::{Doubled, FixedPoint, ONE, Shorts, doubled};
use crate::lanes::{LANES, Lanes, barrier, vectorised};
use crate::quantised::evened;
use crate::shuffles::transposed;
use crate::{Matrix, Precision};

const BLOCK: usize = 24;
const PAIRS: usize = BLOCK / 2;
/// The largest size of a byte, and what is added to those on the left, which have no sign.
const LARGEST: f32 = 127.0;
const OFFSET: i16 = 128;
/// The most that a sum may be. It leaves room for rounding.
const FULL: f32 = 32_700.0;
/// Rows whose sums are in registers at once.
const HEIGHT: usize = 4;

/// The right side of many products.
#[derive(Debug, Clone)]
pub struct ByteMatrix {
    pub fixed: FixedPoint,
    /// For each vector of columns, all its blocks.
    blocks: Vec<RightBlock>,
    /// What a unit of each column is worth, as a share of `step`.
    shares: Vec<Shorts>,
    step: f32,
    /// For each block, what the left values are multiplied by, and how long they may be as bytes.
    gains: Vec<([f32; BLOCK], f32)>,
}

#[derive(Debug, Clone, Copy, Default)]
struct RightBlock {
    /// What makes up for the [`OFFSET`].
    start: Shorts,
    pairs: [Shorts; PAIRS],
}

/// A block of sixteen rows of the left side.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct LeftBlock {
    pairs: [[Doubled; LANES]; PAIRS],
    worths: Lanes,
    /// Of its sums in the result.
    shares: [Doubled; LANES],
}

impl ByteMatrix {
    /// `None` unless so coarse a `precision` will do, and the processor has neither bytes' dot products nor only floats.
    pub fn if_fastest(matrix: &Matrix, precision: Precision) -> Option<Self> {
        Self::new(
            matrix,
            FixedPoint::if_fastest(precision).filter(|_| precision.available() == Precision::SixteenBits)?,
        )
    }

    /// `None` unless the rows are whole blocks.
    pub fn new(matrix: &Matrix, fixed: FixedPoint) -> Option<Self> {
        if !matrix.rows().is_multiple_of(BLOCK) {
            return None;
        }
        let ((matrix, gains), count) = (evened(matrix), matrix.rows() / BLOCK);
        let (mut blocks, mut steps, mut longest) = (Vec::new(), Vec::new(), vec![1f32; count]);
        for column in 0..matrix.columns() / LANES {
            let values: Vec<Lanes> = (0..matrix.rows()).map(|row| matrix.row(row)[column]).collect();
            // The sum of a pair's two products must not saturate, however each is rounded.
            let size = |&[a, b]: &[Lanes; 2], lane: usize| a[lane].abs().max(b[lane].abs()).max((a + b)[lane].abs());
            let largest = |lane| values.as_chunks().0.iter().fold(1e-20, |most, pair| size(pair, lane).max(most));
            let step = Lanes::from_fn(largest) / LARGEST;
            for (values, longest) in values.chunks(BLOCK).zip(&mut longest) {
                let (mut block, mut squares) = (RightBlock::default(), [0.0; LANES]);
                for (row, &lanes) in values.iter().enumerate() {
                    for (lane, word) in doubled(lanes / step).into_iter().enumerate() {
                        let byte = word as i16;
                        block.pairs[row / 2].0[lane] |= (byte & 0xff) << (row % 2 * 8);
                        block.start.0[lane] = block.start.0[lane].wrapping_sub(OFFSET * byte);
                        squares[lane] += f32::from(byte).powi(2);
                    }
                }
                *longest = longest.max(Lanes(squares).highest().sqrt());
                blocks.push(block);
            }
            steps.push(step);
        }
        let step = steps.iter().fold(0.0, |most, steps| steps.highest().max(most)) * ONE / f32::from(i16::MAX);
        let shares = steps.iter().map(|&steps| Shorts::rounded(steps * (ONE / step))).collect();
        let room = |longest: f32| FULL / longest - 0.5 * (BLOCK as f32).sqrt();
        let gains = gains.as_chunks().0.iter().copied().zip(longest.into_iter().map(room)).collect();
        Some(Self { fixed, blocks, shares, step, gains })
    }

    pub fn columns(&self) -> usize {
        self.shares.len() * LANES
    }

    /// `out = left × self`, where `left` lies row by row.
    pub fn multiply(&self, out: &mut [Lanes], left: &[Lanes], scratch: &mut ByteScratch) {
        let (inner, width) = (self.gains.len() * BLOCK / LANES, self.shares.len());
        let ByteScratch { columns, blocks, sums } = scratch;
        columns.resize(inner, [Lanes::ZERO; LANES]);
        blocks.resize(self.gains.len(), LeftBlock::default());
        sums.resize(width, [Shorts::default(); LANES]);
        vectorised(
            #[inline(always)]
            || {
                let mut square = [Lanes::ZERO; LANES];
                for (left, out) in left.chunks(LANES * inner).zip(out.chunks_mut(LANES * width)) {
                    for (index, columns) in columns.iter_mut().enumerate() {
                        square.iter_mut().zip(left.chunks_exact(inner)).for_each(|(to, row)| *to = row[index]);
                        *columns = transposed(&square);
                    }
                    let worths = self.multiply_columns(sums, columns.as_flattened(), blocks, |least| least);
                    for (row, out) in (0..LANES).zip(out.chunks_exact_mut(width)) {
                        for (out, sums) in out.iter_mut().zip(&*sums) {
                            *out = self.fixed.floats(sums[row], worths[row]);
                        }
                    }
                }
            },
        );
    }

    /// `out = left × self` within a kernel, where `left` has sixteen rows and both lie column by column.
    /// `raised` is given the least that a unit of each row of `out` can be worth. What it makes of that is returned.
    #[inline(always)]
    pub fn multiply_columns(
        &self,
        out: &mut [[Shorts; LANES]],
        left: &[Lanes],
        blocks: &mut [LeftBlock],
        raised: impl FnOnce(Lanes) -> Lanes,
    ) -> Lanes {
        let count = self.gains.len();
        assert!(left.len() == count * BLOCK && blocks.len() == count && out.len() == self.shares.len());
        let mut total = Lanes::ZERO;
        for ((block, values), (gains, room)) in blocks.iter_mut().zip(left.as_chunks().0).zip(&self.gains) {
            self.pack(block, values, gains, *room);
            *barrier(&mut total) += block.worths;
        }
        let worths = barrier(raised(total * (self.step * ONE / f32::from(i16::MAX))));
        let to_shares = barrier(Lanes::splat(self.step * ONE) / worths);
        for block in &mut *blocks {
            barrier(&mut *block).shares = doubled(block.worths * to_shares);
        }
        let (twos, last) = out.as_chunks_mut::<2>();
        for (index, out) in twos.iter_mut().enumerate() {
            self.panel(out, 2 * index, blocks);
        }
        if let Ok(out) = <&mut [_; 1]>::try_from(last) {
            self.panel(out, self.shares.len() - 1, blocks);
        }
        worths
    }

    #[inline(always)]
    fn pack(&self, block: &mut LeftBlock, values: &[Lanes; BLOCK], gains: &[f32; BLOCK], room: f32) {
        let [squares, largest] = self.fixed.squares_and_largest(values, gains);
        let (by_length, by_size) = (squares.sqrt() * room.recip(), largest * LARGEST.recip());
        barrier(&mut *block).worths = by_length.or(by_size, by_length - by_size).at_least(1e-12);
        let units = barrier(Lanes::splat(1.0) / block.worths);
        for (index, pair) in block.pairs.iter_mut().enumerate() {
            let (low, high) = (2 * index, 2 * index + 1);
            *pair = self.fixed.bytes([values[low], values[high]], [gains[low], gains[high]], units, OFFSET);
        }
    }

    /// All rows of `WIDTH` vectors of columns, from the `first` on.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "plain indices let the sums stay in registers")]
    fn panel<const WIDTH: usize>(&self, out: &mut [[Shorts; LANES]; WIDTH], first: usize, left: &[LeftBlock]) {
        let fixed = self.fixed;
        let right: [&[RightBlock]; WIDTH] =
            std::array::from_fn(|column| &self.blocks[(first + column) * left.len()..][..left.len()]);
        for top in (0..LANES).step_by(HEIGHT) {
            let mut totals = [[Shorts::default(); HEIGHT]; WIDTH];
            for (index, left) in left.iter().enumerate() {
                let mut sums = [[Shorts::default(); HEIGHT]; WIDTH];
                for column in 0..WIDTH {
                    sums[column] = [right[column][index].start; HEIGHT];
                }
                for pair in 0..PAIRS {
                    for row in 0..HEIGHT {
                        let bytes = fixed.splat(left.pairs[pair][top + row]);
                        for column in 0..WIDTH {
                            let products = fixed.pair_products(bytes, right[column][index].pairs[pair]);
                            sums[column][row] = fixed.wrapping_sum(sums[column][row], products);
                        }
                    }
                }
                for row in 0..HEIGHT {
                    for column in 0..WIDTH {
                        let share = fixed.product(sums[column][row], fixed.splat(left.shares[top + row]));
                        totals[column][row] = fixed.wrapping_sum(totals[column][row], share);
                    }
                }
            }
            for column in 0..WIDTH {
                for row in 0..HEIGHT {
                    out[column][top + row] = fixed.product(totals[column][row], self.shares[first + column]);
                }
            }
        }
    }
}

/// What a product of rows works in.
#[derive(Default)]
pub struct ByteScratch {
    columns: Vec<[Lanes; LANES]>,
    blocks: Vec<LeftBlock>,
    sums: Vec<[Shorts; LANES]>,
}
