//! Matrix products in 16-bit integers, of which x86 multiplies twice as many at a time as floats.
//!
//! Each row of the left side, and the longest column of the right, is scaled to the length
//! [`FULL`]. So no sum can overflow, and a result is off by about 1/10,000 of its typical size.
//! Two values share the bits of one `f32`. Other processors multiply the floats themselves.

use super::{Factor, Matrix, multiply_add};
use crate::lanes::{LANES, Lanes, settled, vectorised};

const FULL: f32 = 32_700.0;

/// How the left side of a product lies in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lying {
    RowByRow,
    /// Sixteen rows, one to a lane.
    ColumnByColumn,
}

/// The right side of many products, with room for the left.
pub struct Narrow {
    lying: Lying,
    rows: usize,
    /// The matrix in pairs, or as it was given if `step` is `None`.
    right: Matrix,
    /// What one unit of `right` is worth.
    step: Option<f32>,
    left: Vec<Lanes>,
    /// What one unit of a sum is worth, for each row.
    worths: Vec<f32>,
}

#[inline(always)]
fn paired(low: Lanes, high: Lanes, scale: Lanes) -> Lanes {
    let (low, high) = settled(((low * scale).rounded_in_low_bits(), (high * scale).rounded_in_low_bits()));
    Lanes::from_fn(|lane| f32::from_bits(low[lane].to_bits() & 0xffff | high[lane].to_bits() << 16))
}

impl Narrow {
    pub fn new(matrix: &Matrix, lying: Lying) -> Self {
        let (rows, mut right, mut step) = (matrix.rows(), matrix.clone(), None);
        if integers::are_faster() {
            // Two rows share their bits if the left side's values for them lie one vector apart.
            let apart = if lying == Lying::RowByRow { LANES } else { 1 };
            right.set_rows(rows.div_ceil(2 * apart) * apart);
            let mut squares = vec![Lanes::ZERO; matrix.columns() / LANES];
            vectorised(
                #[inline(always)]
                || {
                    for row in 0..rows {
                        squares.iter_mut().zip(matrix.row(row)).for_each(|(sum, &lanes)| *sum += lanes * lanes);
                    }
                    let scale = FULL / squares.iter().flat_map(|sums| sums.0).fold(1e-20, f32::max).sqrt();
                    for pair in 0..right.rows() {
                        let low = pair / apart * 2 * apart + pair % apart;
                        for (column, out) in right.row_mut(pair).iter_mut().enumerate() {
                            let high = if low + apart < rows { matrix.row(low + apart)[column] } else { Lanes::ZERO };
                            *out = paired(matrix.row(low)[column], high, Lanes::splat(scale));
                        }
                    }
                    step = Some(scale.recip());
                },
            );
        }
        Self { lying, rows, right, step, left: Vec::new(), worths: Vec::new() }
    }

    /// `out += left × self`.
    #[inline(always)]
    pub fn multiply_add(&mut self, out: &mut [Lanes], left: &[Lanes]) {
        let factor = |lanes, columns| match self.lying {
            Lying::RowByRow => Factor::new(lanes, columns),
            Lying::ColumnByColumn => Factor::new(lanes, LANES).transposed(),
        };
        let Some(step) = self.step else { return multiply_add(out, factor(left, self.rows), self.right.lanes()) };
        let width = if self.lying == Lying::RowByRow { self.rows / LANES } else { self.rows };
        self.left.resize(left.len() / width * width.div_ceil(2), Lanes::ZERO);
        self.worths.clear();
        vectorised(
            #[inline(always)]
            || {
                for (values, pairs) in left.chunks(width).zip(self.left.chunks_mut(width.div_ceil(2))) {
                    let mut squares = Lanes::splat(1e-20);
                    for &lanes in values {
                        squares = settled(squares + lanes * lanes);
                    }
                    let (squares, rows) = match self.lying {
                        Lying::RowByRow => (Lanes::splat(squares.sum()), 1),
                        Lying::ColumnByColumn => (squares, LANES),
                    };
                    let lengths = settled(squares.sqrt());
                    let scale = settled(Lanes::splat(FULL) / lengths);
                    self.worths.extend_from_slice(&settled(lengths * (step / FULL)).0[..rows]);
                    for (two, pair) in values.chunks(2).zip(pairs) {
                        *pair = paired(two[0], two.get(1).copied().unwrap_or_default(), scale);
                    }
                }
            },
        );
        integers::multiply_add(out, factor(&self.left, self.right.rows()), self.right.lanes(), &self.worths);
    }
}

#[cfg(target_arch = "x86_64")]
mod integers {
    use pulp::x86::{V3, V4};
    use pulp::{Simd, cast};

    use super::super::product::{Arithmetic, Product};
    use super::{Factor, Lanes};

    /// With the worth of one unit in each row's sums.
    struct Pairs<'a>(&'a [f32]);

    macro_rules! pairs_on {
        ($($simd:ident $multiply:ident $add:ident $set:ident $convert:ident),*) => {$(
            impl Arithmetic<$simd> for Pairs<'_> {
                #[inline(always)]
                fn start(&self, simd: $simd, _: &<$simd as Simd>::f32s) -> <$simd as Simd>::f32s {
                    simd.splat_f32s(0.0)
                }

                #[inline(always)]
                fn step(simd: $simd, [a, b, sum]: [<$simd as Simd>::f32s; 3]) -> <$simd as Simd>::f32s {
                    cast(simd.$add(cast(sum), simd.$multiply(cast(a), cast(b))))
                }

                #[inline(always)]
                fn finish(&self, simd: $simd, row: usize, sum: <$simd as Simd>::f32s, out: &mut <$simd as Simd>::f32s) {
                    *out = simd.mul_add_f32s(cast(simd.$set.$convert(cast(sum))), simd.splat_f32s(self.0[row]), *out);
                }
            }
        )*};
    }
    pairs_on!(
        V3 multiply_wrapping_add_adjacent_i16x16 add_i32s avx _mm256_cvtepi32_ps,
        V4 multiply_wrapping_add_adjacent_i16x32 add_i32s avx512f _mm512_cvtepi32_ps
    );

    pub fn are_faster() -> bool {
        V3::is_available()
    }

    pub fn multiply_add(out: &mut [Lanes], left: Factor, right: &[Lanes], worths: &[f32]) {
        // A closure that only borrowed this would be called through a shim, which is not inlined.
        let product = Product::new(out, left, right, Pairs(worths));
        if let Some(simd) = V4::try_new() {
            simd.vectorize(
                #[inline(always)]
                || product.run(simd),
            );
        } else {
            let simd = V3::try_new().expect("pairs are made only where they are faster");
            simd.vectorize(
                #[inline(always)]
                || product.run(simd),
            );
        }
    }

    #[test]
    fn avx2_gives_the_bits_of_the_widest_instructions() {
        let bits = |seed: u32| Lanes::from_fn(|lane| f32::from_bits((seed * 7919 + lane as u32) & 0x03ff_03ff));
        let (left, right): (Vec<_>, Vec<_>) = ((0..7).map(bits).collect(), (7..55).map(bits).collect());
        let (mut widest, mut avx2, worths) = ([Lanes::ZERO; 21], [Lanes::ZERO; 21], [0.5; 7]);
        multiply_add(&mut widest, Factor::new(&left, 16), &right, &worths);
        Product::new(&mut avx2, Factor::new(&left, 16), &right, Pairs(&worths)).run(V3::try_new().unwrap());
        assert!(widest == avx2 && widest[20][15] > 0.0);
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod integers {
    pub fn are_faster() -> bool {
        false
    }

    pub fn multiply_add(_: &mut [super::Lanes], _: super::Factor, _: &[super::Lanes], _: &[f32]) {
        unreachable!("pairs are made only where they are faster")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_floats_whatever_the_size_of_a_row() {
        let wavy = |row: usize, column: usize| ((row * 31 + column * column * 7) as f32).sin();
        for (lying, inner) in [(Lying::RowByRow, 48), (Lying::RowByRow, 288), (Lying::ColumnByColumn, 24)] {
            let size = |row: usize| 10f32.powi(row as i32 - 5);
            let (right, mut exact) = (Matrix::from_fn(inner, 80, wavy), Matrix::from_fn(16, 80, |row, _| size(row)));
            let columns = Matrix::from_fn(inner, 16, |column, row| size(row) * wavy(row, column));
            let left = if lying == Lying::RowByRow { columns.transposed() } else { columns.clone() };
            let mut narrow = exact.clone();
            multiply_add(exact.lanes_mut(), columns.factor().transposed(), right.lanes());
            Narrow::new(&right, lying).multiply_add(narrow.lanes_mut(), left.lanes());
            for (index, (a, b)) in exact.values().iter().zip(narrow.values()).enumerate() {
                assert!((a - b).abs() < 1e-3 * size(index / 80) * (inner as f32).sqrt(), "{lying:?}: {a} and {b}");
            }
        }
    }

    #[test]
    fn a_row_that_equals_a_column_does_not_overflow() {
        let (left, mut out) = (Matrix::from_fn(1, 512, |_, _| -3.0), Matrix::zeros(1, 16));
        Narrow::new(&Matrix::from_fn(512, 16, |_, _| -2.0), Lying::RowByRow)
            .multiply_add(out.lanes_mut(), left.lanes());
        assert!((out.values()[0] / 3072.0 - 1.0).abs() < 1e-3);
    }
}
