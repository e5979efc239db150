//! The number formats of matrix products, and the instructions that each processor has for them.
//!
//! Integers share the bits of an `f32` word, two or four at a time, so that one kernel serves all formats.

use pulp::{Simd, WithSimd};

use crate::processor::instructions;

/// In falling order. x86 multiplies twice as many values at a time with each step down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    SixteenBits,
    EightBits,
}

pub type Register<A> = <<A as Arithmetic>::Simd as Simd>::f32s;

/// One precision on one instruction set.
pub trait Arithmetic: Copy {
    type Simd: Simd;
    const PRECISION: Precision;

    fn simd(self) -> Self::Simd;
    /// Adds to each lane of `sum` the dot product of a word of `left` and one of `right`.
    /// Eight-bit values are unsigned on the left.
    fn step(self, left: Register<Self>, right: Register<Self>, sum: Register<Self>) -> Register<Self>;
    /// A sum as floats.
    fn value(self, sum: Register<Self>) -> Register<Self>;
    /// A register's worth of `values` as floats.
    fn widened(self, values: &[i16]) -> Register<Self>;
}

/// Work that is compiled for each arithmetic. Mark `run` and what it calls `#[inline(always)]`.
pub trait Kernel {
    fn run<A: Arithmetic>(self, arithmetic: A);
}

#[derive(Clone, Copy)]
struct Floats<S>(S);

impl<S: Simd> Arithmetic for Floats<S> {
    type Simd = S;
    const PRECISION: Precision = Precision::Single;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn step(self, left: S::f32s, right: S::f32s, sum: S::f32s) -> S::f32s {
        self.0.mul_add_e_f32s(left, right, sum)
    }

    #[inline(always)]
    fn value(self, sum: S::f32s) -> S::f32s {
        sum
    }

    #[inline(always)]
    fn widened(self, values: &[i16]) -> S::f32s {
        let mut register = [self.0.splat_f32s(0.0)];
        let floats: &mut [f32] = bytemuck::cast_slice_mut(&mut register);
        floats.iter_mut().zip(&values[..S::F32_LANES]).for_each(|(float, &value)| *float = value.into());
        register[0]
    }
}

pub(crate) struct InFloats<K>(pub K);

impl<K: Kernel> WithSimd for InFloats<K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.0.run(Floats(simd));
    }
}

/// Runs `kernel` in single precision.
#[inline]
pub(crate) fn in_floats(kernel: impl Kernel) {
    instructions().dispatch(InFloats(kernel));
}

impl Precision {
    #[inline]
    pub const fn per_word(self) -> usize {
        1 << self as usize
    }

    /// This one, or the next higher for which the processor has faster instructions than for floats.
    pub fn available(self) -> Self {
        #[cfg(target_arch = "x86_64")]
        return x86::available(self);
        #[cfg(not(target_arch = "x86_64"))]
        Self::Single
    }

    /// Runs `kernel` in the [`Precision::available`].
    #[inline]
    pub fn dispatch(self, kernel: impl Kernel) {
        #[cfg(target_arch = "x86_64")]
        x86::dispatch(self, kernel);
        #[cfg(not(target_arch = "x86_64"))]
        in_floats(kernel);
    }
}

#[cfg(target_arch = "x86_64")]
pub(crate) mod x86 {
    use std::arch::x86_64::*;

    use pulp::x86::{V3, V4};
    use pulp::{Arch, cast};

    use super::{Arithmetic, Kernel, Precision, Register, in_floats};
    use crate::processor::{has_dot_products, instructions};

    macro_rules! arithmetics {
        ($(
            $name:ident, $run:ident: $precision:ident on $simd:ident with $features:literal,
            |$sum:ident, $left:ident, $right:ident| $step:expr, $convert:ident, $extend:ident;
        )+) => {$(
            /// Only the function of that name makes one, so its instructions are there.
            #[derive(Clone, Copy)]
            struct $name($simd);

            #[target_feature(enable = $features)]
            pub(crate) fn $run(simd: $simd, kernel: impl Kernel) {
                kernel.run($name(simd));
            }

            impl Arithmetic for $name {
                type Simd = $simd;
                const PRECISION: Precision = Precision::$precision;

                #[inline(always)]
                fn simd(self) -> $simd {
                    self.0
                }

                #[inline(always)]
                fn step(self, left: Register<Self>, right: Register<Self>, sum: Register<Self>) -> Register<Self> {
                    let ($sum, $left, $right) = (cast(sum), cast(left), cast(right));
                    // SAFETY: `self` shows that the processor has the instructions.
                    cast(unsafe { $step })
                }

                #[inline(always)]
                fn value(self, sum: Register<Self>) -> Register<Self> {
                    // SAFETY: as above.
                    cast(unsafe { $convert(cast(sum)) })
                }

                #[inline(always)]
                fn widened(self, values: &[i16]) -> Register<Self> {
                    let values = bytemuck::cast_slice(&values[..size_of::<Register<Self>>() / size_of::<f32>()]);
                    // SAFETY: as above.
                    cast(unsafe { $convert($extend(bytemuck::pod_read_unaligned(values))) })
                }
            }
        )+};
    }

    arithmetics! {
        Avx2Pairs, avx2_pairs: SixteenBits on V3 with "avx2,fma",
        |sum, a, b| _mm256_add_epi32(sum, _mm256_madd_epi16(a, b)), _mm256_cvtepi32_ps, _mm256_cvtepi16_epi32;
        Avx2Quads, avx2_quads: EightBits on V3 with "avx2,fma,avxvnni",
        |sum, a, b| _mm256_dpbusd_avx_epi32(sum, a, b), _mm256_cvtepi32_ps, _mm256_cvtepi16_epi32;
        Avx512Pairs, avx512_pairs: SixteenBits on V4 with "avx512f,avx512bw,avx512cd,avx512dq,avx512vl",
        |sum, a, b| _mm512_add_epi32(sum, _mm512_madd_epi16(a, b)), _mm512_cvtepi32_ps, _mm512_cvtepi16_epi32;
        VnniPairs, vnni_pairs: SixteenBits on V4 with "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vnni",
        |sum, a, b| _mm512_dpwssd_epi32(sum, a, b), _mm512_cvtepi32_ps, _mm512_cvtepi16_epi32;
        VnniQuads, vnni_quads: EightBits on V4 with "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vnni",
        |sum, a, b| _mm512_dpbusd_epi32(sum, a, b), _mm512_cvtepi32_ps, _mm512_cvtepi16_epi32;
    }

    #[inline]
    pub fn available(wish: Precision) -> Precision {
        match (wish, instructions()) {
            (_, Arch::Scalar) => Precision::Single,
            (Precision::EightBits, _) if !has_dot_products() => Precision::SixteenBits,
            _ => wish,
        }
    }

    #[inline]
    pub fn dispatch(wish: Precision, kernel: impl Kernel) {
        // SAFETY: each `simd` vouches for its level, and dot products are used only where they were found.
        unsafe {
            match (available(wish), instructions()) {
                (Precision::EightBits, Arch::V4(simd)) => vnni_quads(simd, kernel),
                (Precision::EightBits, Arch::V3(simd)) => avx2_quads(simd, kernel),
                (Precision::SixteenBits, Arch::V4(simd)) if has_dot_products() => vnni_pairs(simd, kernel),
                (Precision::SixteenBits, Arch::V4(simd)) => avx512_pairs(simd, kernel),
                (Precision::SixteenBits, Arch::V3(simd)) => avx2_pairs(simd, kernel),
                _ => in_floats(kernel),
            }
        }
    }
}
