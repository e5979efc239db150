//! Matrix products in 16-bit fixed point, which pass over the zeros of their left side.
//!
//! At most a quarter of a code's atoms are active, so this beats a dense product by about as much. The left side is
//! scaled so that no sum can overflow, and a result is off by about a thousandth of its typical size.

use crate::Matrix;
use crate::fixed_point::{Doubled, FixedPoint, ONE, Shorts, doubled};
use crate::lanes::{LANES, Lanes, barrier, vectorised};
use crate::shuffles::sums;

/// The most that the terms of a sum may add up to. It leaves room for their rounding.
const FULL: f32 = 32_400.0;
/// The widest block of sums that stays in registers.
const PANEL: usize = 10;
const MOST_ROWS: usize = 512;
/// Rows whose zeros one word marks.
const MARKED: usize = u64::BITS as usize;

type Factors = [[Doubled; LANES]; MOST_ROWS / LANES];

/// The right side of many products.
#[derive(Debug, Clone)]
pub struct FixedMatrix {
    fixed: FixedPoint,
    /// Panel by panel. Each row is divided by its gain, which brings its largest value to just under 1.
    values: Vec<Shorts>,
    gains: Vec<Lanes>,
    rows: usize,
    width: usize,
}

impl FixedMatrix {
    /// `None` unless the rows are whole vectors, and few enough.
    pub fn new(matrix: &Matrix, fixed: FixedPoint) -> Option<Self> {
        let (rows, width) = (matrix.rows(), matrix.columns() / LANES);
        if rows > MOST_ROWS || !rows.is_multiple_of(LANES) {
            return None;
        }
        let scale = |cells: &[f32]| f32::from(i16::MAX) / cells.iter().fold(1e-20, |most, cell| cell.abs().max(most));
        let (scales, mut values): (Vec<f32>, _) =
            (matrix.values().chunks(width * LANES).map(scale).collect(), Vec::new());
        for first in (0..width).step_by(PANEL) {
            for (row, &scale) in scales.iter().enumerate() {
                values.extend(matrix.row(row)[first..].iter().take(PANEL).map(|&lanes| Shorts::rounded(lanes * scale)));
            }
        }
        let gains = scales.as_chunks().0.iter().map(|&scales| Lanes::splat(ONE) / Lanes(scales)).collect();
        Some(Self { fixed, values, gains, rows, width })
    }

    pub fn columns(&self) -> usize {
        self.width * LANES
    }

    /// `out = left × self`, where `left` lies row by row.
    pub fn multiply(&self, out: &mut [Lanes], left: &[Lanes]) {
        let inner = self.gains.len();
        let (mut factors, mut marks) = ([[0; LANES]; MOST_ROWS / LANES], [0u16; MOST_ROWS / LANES]);
        vectorised(
            #[inline(always)]
            || {
                // The scales of sixteen rows are found at once.
                for (left, out) in left.chunks(LANES * inner).zip(out.chunks_mut(LANES * self.width)) {
                    let mut sizes = [Lanes::ZERO; LANES];
                    for (size, left) in sizes.iter_mut().zip(left.chunks_exact(inner)) {
                        for (&values, &gains) in left.iter().zip(&self.gains) {
                            *size = self.fixed.add_sizes(*size, values, gains);
                        }
                    }
                    let sizes = barrier(sums(&sizes));
                    let worths = barrier(sizes.at_least(1e-20) / FULL);
                    let units = barrier(Lanes::splat(1.0) / worths);
                    let rows = left.chunks_exact(inner).zip(out.chunks_exact_mut(self.width));
                    for (row, (left, out)) in (0..LANES).zip(rows) {
                        if sizes[row] == 0.0 {
                            out.fill(Lanes::ZERO);
                            continue;
                        }
                        for index in 0..inner {
                            marks[index] = self.fixed.nonzero(left[index]);
                            *barrier(&mut factors[index]) = doubled(left[index] * self.gains[index] * units[row]);
                        }
                        let marks = marks.as_chunks().0[..inner.div_ceil(MARKED / LANES)].iter().map(joined);
                        self.row(out, (marks, &factors), worths[row]);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn row(&self, out: &mut [Lanes], terms: (impl Iterator<Item = u64> + Clone, &Factors), worth: f32) {
        for (index, out) in out.chunks_mut(PANEL).enumerate() {
            macro_rules! by_width {
                ($($width:literal)+) => {
                    match out.len() {
                        $($width => self.panel::<$width>(out, index * PANEL, terms.clone(), worth),)+
                        _ => unreachable!("no panel is wider"),
                    }
                };
            }
            by_width!(1 2 3 4 5 6 7 8 9 10);
        }
    }

    /// `WIDTH` vectors of one row of a product, from the `first` on. `marks` has a bit for each factor that counts.
    #[inline(always)]
    fn panel<const WIDTH: usize>(
        &self,
        out: &mut [Lanes],
        first: usize,
        (marks, factors): (impl Iterator<Item = u64>, &Factors),
        worth: f32,
    ) {
        let (fixed, mut sums) = (self.fixed, [Shorts::default(); WIDTH]);
        let rows = self.values[first * self.rows..][..WIDTH * self.rows].as_chunks::<WIDTH>().0;
        for (word, mut marks) in marks.enumerate() {
            while marks != 0 {
                let row = word * MARKED + marks.trailing_zeros() as usize;
                marks &= marks - 1;
                let factor = fixed.splat(factors.as_flattened()[row % MOST_ROWS]);
                for (sum, &value) in sums.iter_mut().zip(&rows[row]) {
                    *sum = fixed.wrapping_sum(*sum, fixed.product(factor, value));
                }
            }
        }
        for (out, sum) in out.iter_mut().zip(sums) {
            *out = fixed.floats(sum, worth);
        }
    }
}

#[inline(always)]
fn joined(&[a, b, c, d]: &[u16; MARKED / LANES]) -> u64 {
    u64::from(a) | u64::from(b) << 16 | u64::from(c) << 32 | u64::from(d) << 48
}
