//! The matrix product kernel.
//!
//! Every matrix here fits in the second-level cache and has aligned rows, so the kernel packs
//! nothing, which a general library must. Each sum runs in the order of the inner index.

use pulp::{Simd, WithSimd};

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
        let values: &[f32] = bytemuck::cast_slice(lanes);
        Self { values, rows: values.len() / columns, columns, row_step: columns, column_step: 1 }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_step: self.column_step, column_step: self.row_step, ..self }
    }
}

/// `out = left × right`, where `right` and `out` are row-major.
#[inline]
pub fn multiply(out: &mut [Lanes], left: Factor, right: &[Lanes]) {
    pulp::Arch::new().dispatch(Product::new(out, left, right, Floats { accumulate: false }));
}

/// `out += left × right`, where `right` and `out` are row-major.
#[inline]
pub fn multiply_add(out: &mut [Lanes], left: Factor, right: &[Lanes]) {
    pulp::Arch::new().dispatch(Product::new(out, left, right, Floats { accumulate: true }));
}

/// What the bits in a register of factors or sums mean.
pub(super) trait Arithmetic<S: Simd> {
    fn start(&self, simd: S, out: &S::f32s) -> S::f32s;
    /// `a × b + sum`.
    fn step(simd: S, a_b_sum: [S::f32s; 3]) -> S::f32s;
    fn finish(&self, simd: S, row: usize, sum: S::f32s, out: &mut S::f32s);
}

struct Floats {
    accumulate: bool,
}

impl<S: Simd> Arithmetic<S> for Floats {
    #[inline(always)]
    fn start(&self, simd: S, out: &S::f32s) -> S::f32s {
        if self.accumulate { *out } else { simd.splat_f32s(0.0) }
    }

    #[inline(always)]
    fn step(simd: S, [a, b, sum]: [S::f32s; 3]) -> S::f32s {
        simd.mul_add_e_f32s(a, b, sum)
    }

    #[inline(always)]
    fn finish(&self, _: S, _: usize, sum: S::f32s, out: &mut S::f32s) {
        *out = sum;
    }
}

pub(super) struct Product<'a, A> {
    out: &'a mut [Lanes],
    left: Factor<'a>,
    right: &'a [Lanes],
    /// Columns of `right` and of `out`.
    columns: usize,
    arithmetic: A,
}

impl<'a, A> Product<'a, A> {
    #[inline]
    pub fn new(out: &'a mut [Lanes], left: Factor<'a>, right: &'a [Lanes], arithmetic: A) -> Self {
        let width = right.len() / left.columns;
        assert!(right.len() == left.columns * width && out.len() == left.rows * width, "the shapes do not match");
        Self { out, left, right, columns: width * LANES, arithmetic }
    }

    #[inline(always)]
    pub fn run<S: Simd>(mut self, simd: S)
    where
        A: Arithmetic<S>,
    {
        let (mut register, registers) = (0, self.columns / S::F32_LANES);
        while S::REGISTER_COUNT >= 32 && register + 4 <= registers {
            self.panel::<S, 4>(simd, register);
            register += 4;
        }
        while register + 2 <= registers {
            self.panel::<S, 2>(simd, register);
            register += 2;
        }
        if register < registers {
            self.panel::<S, 1>(simd, register);
        }
    }

    /// All rows of `WIDTH` registers' worth of columns.
    #[inline(always)]
    fn panel<S: Simd, const WIDTH: usize>(&mut self, simd: S, register: usize)
    where
        A: Arithmetic<S>,
    {
        let mut row = 0;
        while row < self.left.rows {
            row += match self.left.rows - row {
                // Two tiles of four beat one of six and two single rows.
                6 | 7 | 9.. => self.tile::<S, 6, WIDTH>(simd, row, register),
                4.. => self.tile::<S, 4, WIDTH>(simd, row, register),
                _ => self.tile::<S, 1, WIDTH>(simd, row, register),
            };
        }
    }

    /// Keeps a `HEIGHT` × `WIDTH` block of sums in registers. Returns `HEIGHT`.
    #[inline(always)]
    fn tile<S: Simd, const HEIGHT: usize, const WIDTH: usize>(&mut self, simd: S, row: usize, register: usize) -> usize
    where
        A: Arithmetic<S>,
    {
        let (left, stride) = (self.left, self.columns / S::F32_LANES);
        assert!(row + HEIGHT <= left.rows && register + WIDTH <= stride);
        let right = self.right.as_ptr().cast::<S::f32s>();
        let out = self.out.as_mut_ptr().cast::<S::f32s>();
        let mut sums = [[simd.splat_f32s(0.0); WIDTH]; HEIGHT];
        // SAFETY: `Product::new` checked that `right` has `left.columns` rows and `out` has
        // `left.rows` rows of `stride` registers, and the assertion keeps the tile within them.
        // A `Factor` holds `rows` × `columns` values. `Lanes` is aligned for every register type.
        unsafe {
            let out = out.add(row * stride + register);
            for (r, sums) in sums.iter_mut().enumerate() {
                for (c, sum) in sums.iter_mut().enumerate() {
                    *sum = self.arithmetic.start(simd, &*out.add(r * stride + c));
                }
            }
            for inner in 0..left.columns {
                let across = right.add(inner * stride + register).cast::<[S::f32s; WIDTH]>().read();
                let down = left.values.as_ptr().add(row * left.row_step + inner * left.column_step);
                for (r, sums) in sums.iter_mut().enumerate() {
                    let factor = simd.splat_f32s(*down.add(r * left.row_step));
                    for c in 0..WIDTH {
                        sums[c] = A::step(simd, [factor, across[c], sums[c]]);
                    }
                }
            }
            for (r, sums) in sums.iter().enumerate() {
                for (c, &sum) in sums.iter().enumerate() {
                    self.arithmetic.finish(simd, row + r, sum, &mut *out.add(r * stride + c));
                }
            }
        }
        HEIGHT
    }
}

impl WithSimd for Product<'_, Floats> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.run(simd);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Matrix;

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
                set.dispatch(Product::new(out.lanes_mut(), left.factor(), right.lanes(), Floats { accumulate: true }));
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
