//! The matrix product kernel.
//!
//! Every matrix here fits in the second-level cache and has aligned rows, so the kernel packs
//! nothing, which a general library must. Each sum runs in the order of the inner index.

use bytemuck::cast_slice;
use pulp::Simd;

use crate::arithmetic::{Arithmetic, Kernel, Precision, Register, in_floats};
use crate::lanes::{LANES, Lanes};

/// The left side of a product: a row-major matrix or its transpose.
#[derive(Debug, Clone, Copy)]
pub struct Factor<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> Factor<'a> {
    #[inline]
    pub fn new(lanes: &'a [Lanes], columns: usize) -> Self {
        Self::of_values(bytemuck::cast_slice(lanes), lanes.len() * LANES / columns, columns)
    }

    #[inline]
    pub(super) fn of_values(values: &'a [f32], rows: usize, columns: usize) -> Self {
        Self { values: &values[..rows * columns], rows, columns, row_step: columns, column_step: 1 }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_step: self.column_step, column_step: self.row_step, ..self }
    }
}

/// `out = left × right`, where `right` and `out` are row-major.
#[inline]
pub fn multiply(out: &mut [Lanes], left: Factor, right: &[Lanes]) {
    in_floats(Plain::<false>::new(out, left, right));
}

/// `out += left × right`, where `right` and `out` are row-major.
#[inline]
pub fn multiply_add(out: &mut [Lanes], left: Factor, right: &[Lanes]) {
    in_floats(Plain::<true>::new(out, left, right));
}

struct Plain<'a, const ADDS: bool>(Product<'a>);

impl<'a, const ADDS: bool> Plain<'a, ADDS> {
    #[inline]
    fn new(out: &'a mut [Lanes], left: Factor<'a>, right: &'a [Lanes]) -> Self {
        Self(Product::new(out, left, right, right.len() / left.columns * LANES))
    }
}

impl<const ADDS: bool> Kernel for Plain<'_, ADDS> {
    #[inline(always)]
    fn run<A: Arithmetic>(self, arithmetic: A) {
        self.0.run(arithmetic, if ADDS { Finish::Add } else { Finish::Store });
    }
}

/// What becomes of the sums.
#[derive(Clone, Copy)]
pub(super) enum Finish<'a> {
    Store,
    Add,
    /// From integers: `(sum - zero × total) × step × worth`, by the row's zero and worth and the column's total and step.
    Scale {
        zeros: &'a [f32],
        worths: &'a [f32],
        totals: &'a [Lanes],
        steps: &'a [Lanes],
    },
}

pub(super) struct Product<'a> {
    out: &'a mut [Lanes],
    left: Factor<'a>,
    right: &'a [Lanes],
    /// Columns of `right` and of `out`.
    columns: usize,
}

impl<'a> Product<'a> {
    #[inline]
    pub fn new(out: &'a mut [Lanes], left: Factor<'a>, right: &'a [Lanes], columns: usize) -> Self {
        let width = columns / LANES;
        assert!(right.len() == left.columns * width && out.len() == left.rows * width, "the shapes do not match");
        Self { out, left, right, columns: width * LANES }
    }

    #[inline(always)]
    pub fn run<A: Arithmetic>(mut self, arithmetic: A, finish: Finish) {
        let (mut register, registers) = (0, self.columns / A::Simd::F32_LANES);
        while A::Simd::REGISTER_COUNT >= 32 && register + 4 <= registers {
            self.panel::<A, 4>(arithmetic, register, finish);
            register += 4;
        }
        while register + 2 <= registers {
            self.panel::<A, 2>(arithmetic, register, finish);
            register += 2;
        }
        if register < registers {
            self.panel::<A, 1>(arithmetic, register, finish);
        }
    }

    /// All rows of `WIDTH` registers' worth of columns.
    #[inline(always)]
    fn panel<A: Arithmetic, const WIDTH: usize>(&mut self, arithmetic: A, register: usize, finish: Finish) {
        let mut row = 0;
        while row < self.left.rows {
            row += match self.left.rows - row {
                // Two tiles of four beat one of six and two single rows.
                6 | 7 | 9.. => self.tile::<A, 6, WIDTH>(arithmetic, row, register, finish),
                4.. => self.tile::<A, 4, WIDTH>(arithmetic, row, register, finish),
                _ => self.tile::<A, 1, WIDTH>(arithmetic, row, register, finish),
            };
        }
    }

    /// Keeps a `HEIGHT` × `WIDTH` block of sums in registers. Returns `HEIGHT`.
    #[inline(always)]
    fn tile<A: Arithmetic, const HEIGHT: usize, const WIDTH: usize>(
        &mut self,
        arithmetic: A,
        row: usize,
        register: usize,
        finish: Finish,
    ) -> usize {
        let (simd, left, stride) = (arithmetic.simd(), self.left, self.columns / A::Simd::F32_LANES);
        assert!(row + HEIGHT <= left.rows && register + WIDTH <= stride);
        let right = self.right.as_ptr().cast::<Register<A>>();
        let out = self.out.as_mut_ptr().cast::<Register<A>>();
        let mut sums = [[simd.splat_f32s(0.0); WIDTH]; HEIGHT];
        // SAFETY: `Product::new` checked that `right` has `left.columns` rows and `out` has
        // `left.rows` rows of `stride` registers, and the assertion keeps the tile within them.
        // A `Factor` holds `rows` × `columns` values. `Lanes` is aligned for every register type.
        unsafe {
            for inner in 0..left.columns {
                let across = right.add(inner * stride + register).cast::<[Register<A>; WIDTH]>().read();
                let down = left.values.as_ptr().add(row * left.row_step + inner * left.column_step);
                for (r, sums) in sums.iter_mut().enumerate() {
                    let factor = simd.splat_f32s(*down.add(r * left.row_step));
                    for c in 0..WIDTH {
                        sums[c] = arithmetic.step(factor, across[c], sums[c]);
                    }
                }
            }
        }
        let mut scaling = ([0.0; HEIGHT], [0.0; HEIGHT], sums[0], sums[0]);
        if let Finish::Scale { zeros, worths, totals, steps } = finish {
            scaling = (
                chunk(zeros, row),
                chunk(worths, row),
                chunk(cast_slice(totals), register),
                chunk(cast_slice(steps), register),
            );
        }
        let (zeros, worths, totals, steps) = scaling;
        // A column at a time, since the compiler unrolls only short loops, and the sums must stay in their registers.
        for c in 0..WIDTH {
            for r in 0..HEIGHT {
                let mut sum = arithmetic.value(sums[r][c]);
                if A::PRECISION == Precision::EightBits {
                    sum = simd.negate_mul_add_e_f32s(simd.splat_f32s(zeros[r]), totals[c], sum);
                }
                // SAFETY: as above.
                let out = unsafe { &mut *out.add((row + r) * stride + register + c) };
                *out = match finish {
                    Finish::Store => sum,
                    Finish::Add => simd.add_f32s(*out, sum),
                    Finish::Scale { .. } => simd.mul_f32s(simd.mul_f32s(sum, steps[c]), simd.splat_f32s(worths[r])),
                };
            }
        }
        HEIGHT
    }
}

#[inline(always)]
fn chunk<T: Copy, const COUNT: usize>(values: &[T], first: usize) -> [T; COUNT] {
    *values[first..].first_chunk().expect("each row and column has one")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Matrix;
    use crate::arithmetic::InFloats;

    fn wavy(rows: usize, columns: usize) -> Matrix {
        Matrix::from_fn(rows, columns, |row, column| ((row * 31 + column * 7) as f32).sin())
    }

    fn reference(matrix: &Matrix) -> nalgebra::DMatrix<f32> {
        nalgebra::DMatrix::from_row_slice(matrix.rows(), matrix.columns(), matrix.values())
    }

    #[test]
    fn every_instruction_set_agrees_with_nalgebra_at_every_tile_size() {
        let mut sets = vec![pulp::Arch::new(), pulp::Arch::Scalar];
        #[cfg(target_arch = "x86_64")]
        sets.extend(pulp::x86::V3::try_new().map(pulp::Arch::V3));
        for set in sets {
            for (rows, columns) in (1..15).flat_map(|rows| [16, 48, 112].map(|columns| (rows, columns))) {
                let (left, right, mut out) = (wavy(rows, 32), wavy(32, columns), wavy(rows, columns));
                let expected = reference(&out) + reference(&left) * reference(&right);
                set.dispatch(InFloats(Plain::<true>::new(out.lanes_mut(), left.factor(), right.lanes())));
                assert!((reference(&out) - expected).amax() < 1e-4, "{set:?} {rows} × {columns}");
            }
        }
    }

    #[test]
    fn a_transposed_factor_gives_the_transposed_product() {
        let (left, right, mut out) = (wavy(5, 16), wavy(5, 32), wavy(16, 32));
        multiply(out.lanes_mut(), left.factor().transposed(), right.lanes());
        assert!((reference(&out) - reference(&left).transpose() * reference(&right)).amax() < 1e-5);
    }
}
