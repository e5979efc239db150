//! Matrix products in 16-bit or 8-bit integers.
//!
//! For 16 bits, each row of the left side, and the longest column of the right, is scaled to the length [`FULL`]. So no sum
//! can overflow, and a result is off by about 1/10,000 of its typical size. For 8 bits, the range of each row and column is scaled to
//! that of a byte, and a result is off by about a hundredth.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use crate::arithmetic::{Arithmetic, Kernel, Precision};
use crate::lanes::{LANES, Lanes, barrier, vectorised};
use crate::packing::{FULL, Scales, load, merged, ranges_of, word};
use crate::product::{Finish, Product};
use crate::shuffles::transposed;
use crate::{Factor, Matrix};

/// How the left side of a product lies in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryOrder {
    RowByRow,
    /// Sixteen rows, one to a lane.
    ColumnByColumn,
}

/// The right side of many products.
#[derive(Debug, Clone)]
pub struct Quantised {
    lying: MemoryOrder,
    precision: Precision,
    /// Row `k` has the words of the matrix's rows `k`, `k + right.rows()`, and so on. The left side is packed likewise.
    right: Matrix,
    /// What one unit of each column is worth, and the sum of its units.
    steps: Vec<Lanes>,
    totals: Vec<Lanes>,
    /// What each value of the left side is multiplied by, and its row of `right` divided by, to even out their ranges.
    gains: Vec<Lanes>,
}

/// Room for the left side of a product.
#[derive(Default)]
pub struct Packed {
    words: Vec<f32>,
    worths: Vec<Lanes>,
    zeros: Vec<Lanes>,
}

impl Quantised {
    /// In that `precision`, or the next higher that is [available](Precision::available).
    pub fn new(matrix: &Matrix, lying: MemoryOrder, precision: Precision) -> Self {
        let (precision, width) = (precision.available(), matrix.columns() / LANES);
        let spread = if lying == MemoryOrder::RowByRow { 1 } else { LANES };
        let (group, per_word) = (matrix.rows() * spread, precision.per_word());
        let (words, bits) = ((group / per_word).max(LANES), 32 / per_word);
        let (steps, totals, gains) =
            (vec![Lanes::ZERO; width], vec![Lanes::ZERO; width], vec![Lanes::splat(1.0); group / LANES]);
        let mut this = Self { lying, precision, right: matrix.clone(), steps, totals, gains };
        if precision == Precision::Single {
            return this;
        }
        let mut evened = std::mem::replace(&mut this.right, Matrix::zeros(words / spread, matrix.columns()));
        if precision == Precision::EightBits {
            let gains;
            (evened, gains) = self::evened(matrix);
            this.gains =
                (0..group / LANES).map(|k| Lanes::from_fn(|lane| gains[(k * LANES + lane) / spread])).collect();
        }
        vectorised(
            #[inline(always)]
            || {
                this.steps = steps_of(&evened, precision);
                for column in 0..width {
                    let (scale, apart) = (Lanes::splat(1.0) / this.steps[column], words / spread);
                    for (row, &lanes) in evened.lanes().iter().skip(column).step_by(width).enumerate() {
                        let (units, shift) = ((lanes * scale).rounded_in_low_bits(), row / apart * bits);
                        let word = &mut this.right.row_mut(row % apart)[column];
                        let placed = |lane: usize| (units[lane].to_bits() & u32::MAX >> (32 - bits)) << shift;
                        *word = Lanes::from_fn(|lane| f32::from_bits(word[lane].to_bits() | placed(lane)));
                        this.totals[column] += units - Lanes::ZERO.rounded_in_low_bits();
                    }
                }
            },
        );
        this
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.right.columns()
    }

    /// For the kernels that call [`Quantised::multiply_columns`].
    #[inline]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// `out = left × self`, where `left` lies row by row.
    pub fn multiply(&self, out: &mut [Lanes], left: &[Lanes], packed: &mut Packed) {
        self.precision.dispatch(Multiplying { right: self, out, left, packed });
    }

    #[inline(always)]
    fn multiply_rows<A: Arithmetic>(&self, arithmetic: A, out: &mut [Lanes], left: &[Lanes], packed: &mut Packed) {
        assert!(A::PRECISION == self.precision && self.lying == MemoryOrder::RowByRow);
        let (simd, lanes, width) = (arithmetic.simd(), A::Simd::F32_LANES, self.gains.len());
        let (rows, inner, right) = (left.len() / width, self.right.rows(), self.right.lanes());
        if A::PRECISION == Precision::Single {
            return Product::new(out, Factor::new(left, inner), right, self.columns()).run(arithmetic, Finish::Store);
        }
        // The scales of sixteen rows are found at once.
        let Packed { words, worths, zeros } = packed;
        words.resize(rows * inner, 0.0);
        [&mut *worths, &mut *zeros].into_iter().for_each(|values| values.resize(rows.div_ceil(LANES), Lanes::ZERO));
        let blocks = left.chunks(LANES * width).zip(words.chunks_mut(LANES * inner));
        for ((left, words), (worths, zeros)) in blocks.zip(worths.iter_mut().zip(zeros.iter_mut())) {
            let mut ranges = [[Lanes::ZERO; LANES]; 2];
            for (row, values) in left.chunks_exact(width).enumerate() {
                [ranges[0][row % LANES], ranges[1][row % LANES]] = ranges_of::<A>(simd, values, &self.gains);
            }
            let scales = barrier(Scales::new::<A>(merged::<A>(simd, &transposed(&ranges[0]), &transposed(&ranges[1]))));
            (*worths, *zeros) = (scales.worths, scales.zeros);
            for (row, (values, words)) in left.chunks_exact(width).zip(words.chunks_exact_mut(inner)).enumerate() {
                let scale = [simd.splat_f32s(scales.units[row % LANES]), simd.splat_f32s(scales.zeros[row % LANES])];
                let mut first = 0;
                while first < inner {
                    // The last register may overlap the one before it.
                    first = first.min(inner - lanes);
                    let word = word::<A>(simd, (values, &self.gains), first, inner, scale);
                    words[first..][..lanes].copy_from_slice(cast_slice(&[word]));
                    first += lanes;
                }
            }
        }
        let finish = self.finish(cast_slice(zeros), cast_slice(worths));
        Product::new(out, Factor::of_values(words, rows, inner), right, self.columns()).run(arithmetic, finish);
    }

    /// `out = left × self` within a kernel, where `left` has sixteen rows and lies column by column. `words` is scratch.
    #[inline(always)]
    pub fn multiply_columns<A: Arithmetic, const INNER: usize>(
        &self,
        arithmetic: A,
        out: &mut [Lanes],
        left: &[Lanes; INNER],
        words: &mut [Lanes; INNER],
    ) {
        assert!(
            A::PRECISION == self.precision && self.lying == MemoryOrder::ColumnByColumn && self.gains.len() == INNER
        );
        let (simd, columns, right) = (arithmetic.simd(), out.len(), self.right.lanes());
        if A::PRECISION == Precision::Single {
            return Product::new(out, Factor::new(left, LANES).transposed(), right, columns)
                .run(arithmetic, Finish::Store);
        }
        let scales = barrier(Scales::new::<A>(ranges_of::<A>(simd, left, &self.gains)));
        let (words, lanes) = (&mut words[..INNER / A::PRECISION.per_word()], A::Simd::F32_LANES);
        let apart = words.len() * LANES;
        for (index, out) in cast_slice_mut(words).iter_mut().enumerate() {
            let scale =
                [load::<A>(&scales.units.0, index * lanes % LANES), load::<A>(&scales.zeros.0, index * lanes % LANES)];
            *out = word::<A>(simd, (left, &self.gains[..INNER]), index * lanes, apart, scale);
        }
        let finish = self.finish(&scales.zeros.0, &scales.worths.0);
        Product::new(out, Factor::new(words, LANES).transposed(), right, columns).run(arithmetic, finish);
    }

    #[inline(always)]
    fn finish<'a>(&'a self, zeros: &'a [f32], worths: &'a [f32]) -> Finish<'a> {
        Finish::Scale { zeros, worths, totals: &self.totals, steps: &self.steps }
    }
}

/// The matrix with each row divided by a gain, and those gains. The left side takes them, which evens out both ranges.
pub(crate) fn evened(matrix: &Matrix) -> (Matrix, Vec<f32>) {
    let length = |row: usize| matrix.row(row).iter().map(|&lanes| (lanes * lanes).sum()).sum::<f32>().sqrt();
    let gains: Vec<f32> = (0..matrix.rows()).map(|row| length(row).max(1e-6).sqrt()).collect();
    let mut evened = matrix.clone();
    for (row, &gain) in gains.iter().enumerate() {
        evened.row_mut(row).iter_mut().for_each(|lanes| *lanes = *lanes / gain);
    }
    (evened, gains)
}

/// What one unit of each column is to be worth.
#[inline(always)]
fn steps_of(matrix: &Matrix, precision: Precision) -> Vec<Lanes> {
    let mut sizes = vec![Lanes::splat(1e-20); matrix.columns() / LANES];
    for row in 0..matrix.rows() {
        for (size, &values) in sizes.iter_mut().zip(matrix.row(row)) {
            *size = match precision {
                Precision::EightBits => Lanes::from_fn(|lane| size[lane].max(values[lane].abs())),
                _ => *size + values * values,
            };
        }
    }
    let longest = sizes.iter().flat_map(|squares| squares.0).fold(0.0, f32::max).sqrt();
    let step =
        |&size: &Lanes| if precision == Precision::EightBits { size / 127.0 } else { Lanes::splat(longest / FULL) };
    sizes.iter().map(step).collect()
}

struct Multiplying<'a> {
    right: &'a Quantised,
    out: &'a mut [Lanes],
    left: &'a [Lanes],
    packed: &'a mut Packed,
}

impl Kernel for Multiplying<'_> {
    #[inline(always)]
    fn run<A: Arithmetic>(self, arithmetic: A) {
        self.right.multiply_rows(arithmetic, self.out, self.left, self.packed);
    }
}

#[cfg(test)]
mod tests {
    use super::MemoryOrder::{ColumnByColumn, RowByRow};
    use super::*;

    fn wavy(row: usize, column: usize) -> f32 {
        ((row * 31 + column * column * 7) as f32).sin()
    }

    fn product(left: &Matrix, right: &Quantised) -> Matrix {
        let mut out = Matrix::zeros(LANES, right.columns());
        struct Columns<'a>(&'a Quantised, &'a mut [Lanes], &'a [Lanes; 24]);
        impl Kernel for Columns<'_> {
            fn run<A: Arithmetic>(self, arithmetic: A) {
                self.0.multiply_columns(arithmetic, self.1, self.2, &mut Default::default());
            }
        }
        match right.lying {
            RowByRow => right.multiply(out.lanes_mut(), left.lanes(), &mut Packed::default()),
            ColumnByColumn => {
                right.precision.dispatch(Columns(right, out.lanes_mut(), left.lanes().try_into().unwrap()))
            }
        }
        out
    }

    #[test]
    fn it_agrees_with_floats_whatever_the_size_of_a_row() {
        let precisions = [(Precision::Single, 1e-5), (Precision::SixteenBits, 1e-3), (Precision::EightBits, 2e-2)];
        for (precision, bound) in precisions {
            for (lying, inner) in
                [(RowByRow, 16), (RowByRow, 48), (RowByRow, 80), (RowByRow, 288), (ColumnByColumn, 24)]
            {
                let size = |row: usize| 10f32.powi(row as i32 - 5);
                let (right, mut exact) = (Matrix::from_fn(inner, 80, wavy), Matrix::zeros(16, 80));
                let columns = Matrix::from_fn(inner, 16, |column, row| size(row) * wavy(row, column));
                let left = if lying == RowByRow { columns.transposed() } else { columns.clone() };
                crate::multiply(exact.lanes_mut(), columns.factor().transposed(), right.lanes());
                let narrow = product(&left, &Quantised::new(&right, lying, precision));
                for (index, (a, b)) in exact.values().iter().zip(narrow.values()).enumerate() {
                    let most = bound * size(index / 80) * (inner as f32).sqrt();
                    assert!((a - b).abs() < most, "{precision:?} {lying:?} {inner}: {a} and {b}");
                }
            }
        }
    }

    #[test]
    fn a_row_that_equals_a_column_does_not_overflow() {
        for precision in [Precision::SixteenBits, Precision::EightBits] {
            let right = Quantised::new(&Matrix::from_fn(512, 16, |_, _| -2.0), RowByRow, precision);
            let out = product(&Matrix::from_fn(16, 512, |_, _| -3.0), &right);
            assert!((out.values()[0] / 3072.0 - 1.0).abs() < 1e-3, "{precision:?}");
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[test]
    fn avx2_gives_the_bits_of_the_widest_instructions() {
        let left = Matrix::from_fn(16, 288, wavy);
        let right = Quantised::new(&Matrix::from_fn(288, 48, wavy), RowByRow, Precision::SixteenBits);
        let (mut avx2, packed) = (Matrix::zeros(16, 48), &mut Packed::default());
        let (simd, out) = (pulp::x86::V3::try_new().unwrap(), avx2.lanes_mut());
        // SAFETY: `simd` vouches for the instructions.
        unsafe {
            crate::arithmetic::x86::avx2_pairs(simd, Multiplying { right: &right, out, left: left.lanes(), packed })
        };
        assert!(avx2 == product(&left, &right) && avx2.values()[700] != 0.0);
    }
}
