//! Matrix products in 16-bit integers, of which x86 multiplies twice as many at a time as floats.
//!
//! Each row of the left side, and the longest column of the right, is scaled to the length
//! [`FULL`]. So no sum can overflow, and a result is off by about 1/10,000 of its typical size.
//! Two values share the bits of one `f32`. Other processors multiply the floats themselves.

use pulp::{Simd, WithSimd};

use crate::lanes::{LANES, Lanes, barrier, vectorised};
use crate::{Factor, Matrix, multiply_add};

const FULL: f32 = 32_700.0;

/// How the left side of a product lies in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryOrder {
    RowByRow,
    /// Sixteen rows, one to a lane.
    ColumnByColumn,
}

impl MemoryOrder {
    #[inline(always)]
    fn factor(self, lanes: &[Lanes], columns: usize) -> Factor<'_> {
        match self {
            Self::RowByRow => Factor::new(lanes, columns),
            Self::ColumnByColumn => Factor::new(lanes, LANES).transposed(),
        }
    }
}

/// The right side of many products, with room for the left.
pub struct Quantised {
    lying: MemoryOrder,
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
    let (low, high) = barrier(((low * scale).rounded_in_low_bits(), (high * scale).rounded_in_low_bits()));
    Lanes::from_fn(|lane| f32::from_bits(low[lane].to_bits() & 0xffff | high[lane].to_bits() << 16))
}

impl Quantised {
    pub fn new(matrix: &Matrix, lying: MemoryOrder) -> Self {
        let (rows, mut right, mut step) = (matrix.rows(), matrix.clone(), None);
        if integers::are_faster() {
            // Two rows share their bits if the left side's values for them lie one vector apart.
            let apart = if lying == MemoryOrder::RowByRow { LANES } else { 1 };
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
        let Some(step) = self.step else {
            return multiply_add(out, self.lying.factor(left, self.rows), self.right.lanes());
        };
        let width = if self.lying == MemoryOrder::RowByRow { self.rows / LANES } else { self.rows };
        self.left.resize(left.len() / width * width.div_ceil(2), Lanes::ZERO);
        self.worths.resize(if self.lying == MemoryOrder::RowByRow { left.len() / width } else { LANES }, 0.0);
        pulp::Arch::new().dispatch(Pairing { narrow: self, values: left, width, step });
        let left = self.lying.factor(&self.left, self.right.rows());
        integers::multiply_add(out, left, self.right.lanes(), &self.worths);
    }
}

/// Fills `left` and `worths` from `values`, of which each `width` lanes are scaled together.
struct Pairing<'a> {
    narrow: &'a mut Quantised,
    values: &'a [Lanes],
    width: usize,
    step: f32,
}

impl WithSimd for Pairing<'_> {
    type Output = ();

    /// Three short loops, whose turns overlap, are three times as fast as one long one.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { narrow: Quantised { lying, left, worths, .. }, values, width, step } = self;
        let registers = LANES / S::F32_LANES;
        let groups = || values.chunks_exact(width).map(bytemuck::cast_slice::<_, S::f32s>);
        for (row, group) in groups().enumerate() {
            let mut squares = Lanes::ZERO;
            for (register, sum) in bytemuck::cast_slice_mut(std::slice::from_mut(&mut squares)).iter_mut().enumerate() {
                *sum = simd.splat_f32s(1e-20);
                for lanes in group.chunks_exact(registers) {
                    *sum = simd.mul_add_f32s(lanes[register], lanes[register], *sum);
                }
            }
            match lying {
                MemoryOrder::RowByRow => worths[row] = squares.sum(),
                MemoryOrder::ColumnByColumn => worths.copy_from_slice(&squares.0),
            }
        }
        worths.iter_mut().for_each(|square| *square = FULL / square.sqrt());
        let rounding = simd.splat_f32s(Lanes::ZERO.rounded_in_low_bits()[0]);
        for (row, (group, pairs)) in groups().zip(left.chunks_exact_mut(width.div_ceil(2))).enumerate() {
            let pairs: &mut [S::u32s] = bytemuck::cast_slice_mut(pairs);
            for register in 0..registers {
                let scale = match lying {
                    MemoryOrder::RowByRow => simd.splat_f32s(worths[row]),
                    MemoryOrder::ColumnByColumn => S::as_simd_f32s(worths).0[register],
                };
                for (two, pair) in group.chunks(2 * registers).zip(pairs.chunks_exact_mut(registers)) {
                    let high = two.get(registers + register).copied().unwrap_or(simd.splat_f32s(0.0));
                    let low = bytemuck::cast(simd.mul_add_f32s(two[register], scale, rounding));
                    let high = bytemuck::cast(simd.mul_add_f32s(high, scale, rounding));
                    let high = simd.wrapping_dyn_shl_u32s(high, simd.splat_u32s(16));
                    pair[register] = simd.or_u32s(simd.and_u32s(low, simd.splat_u32s(0xffff)), high);
                }
            }
        }
        worths.iter_mut().for_each(|scale| *scale = step / *scale);
    }
}

#[cfg(target_arch = "x86_64")]
mod integers {
    use pulp::x86::{V3, V4};
    use pulp::{Simd, cast, f32x16};

    use super::{Factor, Lanes};
    use crate::product::{Arithmetic, Product};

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

    /// The same sums, by the one instruction that VNNI has for a step. Only [`with_vnni`] makes it.
    struct Fused<'a>(Pairs<'a>);

    impl Arithmetic<V4> for Fused<'_> {
        #[inline(always)]
        fn start(&self, simd: V4, out: &f32x16) -> f32x16 {
            self.0.start(simd, out)
        }

        #[inline(always)]
        fn step(_: V4, [a, b, sum]: [f32x16; 3]) -> f32x16 {
            // SAFETY: this runs only within `with_vnni`, whose caller has found the instruction.
            cast(unsafe { std::arch::x86_64::_mm512_dpwssd_epi32(cast(sum), cast(a), cast(b)) })
        }

        #[inline(always)]
        fn finish(&self, simd: V4, row: usize, sum: f32x16, out: &mut f32x16) {
            self.0.finish(simd, row, sum, out);
        }
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vnni")]
    fn with_vnni(simd: V4, out: &mut [Lanes], left: Factor, right: &[Lanes], worths: &[f32]) {
        Product::new(out, left, right, Fused(Pairs(worths))).run(simd);
    }

    pub fn are_faster() -> bool {
        V3::is_available()
    }

    pub fn multiply_add(out: &mut [Lanes], left: Factor, right: &[Lanes], worths: &[f32]) {
        if let Some(simd) = V4::try_new().filter(|_| is_x86_feature_detected!("avx512vnni")) {
            // SAFETY: the processor has AVX-512 and VNNI.
            return unsafe { with_vnni(simd, out, left, right, worths) };
        }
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
        for (lying, inner) in
            [(MemoryOrder::RowByRow, 48), (MemoryOrder::RowByRow, 288), (MemoryOrder::ColumnByColumn, 24)]
        {
            let size = |row: usize| 10f32.powi(row as i32 - 5);
            let (right, mut exact) = (Matrix::from_fn(inner, 80, wavy), Matrix::from_fn(16, 80, |row, _| size(row)));
            let columns = Matrix::from_fn(inner, 16, |column, row| size(row) * wavy(row, column));
            let left = if lying == MemoryOrder::RowByRow { columns.transposed() } else { columns.clone() };
            let mut narrow = exact.clone();
            multiply_add(exact.lanes_mut(), columns.factor().transposed(), right.lanes());
            Quantised::new(&right, lying).multiply_add(narrow.lanes_mut(), left.lanes());
            for (index, (a, b)) in exact.values().iter().zip(narrow.values()).enumerate() {
                assert!((a - b).abs() < 1e-3 * size(index / 80) * (inner as f32).sqrt(), "{lying:?}: {a} and {b}");
            }
        }
    }

    #[test]
    fn a_row_that_equals_a_column_does_not_overflow() {
        let (left, mut out) = (Matrix::from_fn(1, 512, |_, _| -3.0), Matrix::zeros(1, 16));
        Quantised::new(&Matrix::from_fn(512, 16, |_, _| -2.0), MemoryOrder::RowByRow)
            .multiply_add(out.lanes_mut(), left.lanes());
        assert!((out.values()[0] / 3072.0 - 1.0).abs() < 1e-3);
    }
}
