//! Sixteen 16-bit fixed-point numbers handled as one value, and the instructions for them.

use pulp::Simd;

use crate::Precision;
use crate::lanes::{LANES, Lanes};
use crate::processor::has_wide_dot_products;

#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Shorts(pub [i16; LANES]);

impl Shorts {
    /// They must be within the range of the numbers.
    pub fn rounded(values: Lanes) -> Self {
        Self(doubled(values).map(|word| word as i16))
    }
}

/// One number in both halves of a word, since x86 spreads a word over a register without a shuffle.
pub type Doubled = u32;

/// What stands for 1 in the second factor of a [`FixedPoint::product`].
pub const ONE: f32 = 32768.0;

/// Rounded. They must be within the range of the numbers.
#[inline(always)]
pub fn doubled(values: Lanes) -> [Doubled; LANES] {
    let (rounded, mut words) = (values.rounded_in_low_bits(), [0; LANES]);
    for (word, value) in words.iter_mut().zip(rounded.0) {
        *word = value.to_bits() << 16 | value.to_bits() & 0xffff;
    }
    words
}

/// Shows that the processor has the instructions. Its methods are quick only within [`vectorised`](crate::lanes::vectorised).
#[derive(Debug, Clone, Copy)]
pub struct FixedPoint(arch::Simd);

type Floats = [<arch::Simd as Simd>::f32s; LANES / arch::Simd::F32_LANES];

impl FixedPoint {
    pub fn found() -> Option<Self> {
        arch::Simd::try_new().map(Self)
    }

    /// `None` unless so coarse a `precision` will do, and the processor has nothing faster.
    pub(crate) fn if_fastest(precision: Precision) -> Option<Self> {
        Self::found().filter(|_| precision == Precision::EightBits && !has_wide_dot_products())
    }

    /// `sums + |values| × gains`. The compiler would carry a plain sum of [`Lanes`] through memory.
    #[inline(always)]
    pub(crate) fn add_sizes(self, sums: Lanes, values: Lanes, gains: Lanes) -> Lanes {
        let [mut sums, values, gains]: [Floats; 3] = [pulp::cast(sums), pulp::cast(values), pulp::cast(gains)];
        for ((sum, value), gain) in sums.iter_mut().zip(values).zip(gains) {
            *sum = self.0.mul_add_e_f32s(self.0.abs_f32s(value), gain, *sum);
        }
        pulp::cast(sums)
    }

    /// In each lane, of the `values` times their `gains`: the sum of squares, and the largest size.
    #[inline(always)]
    pub(crate) fn squares_and_largest(self, values: &[Lanes], gains: &[f32]) -> [Lanes; 2] {
        let (simd, [mut squares, mut largest]) = (self.0, pulp::cast::<_, [Floats; 2]>([Lanes::ZERO; 2]));
        for (&values, &gain) in values.iter().zip(gains) {
            for (index, value) in pulp::cast::<_, Floats>(values).into_iter().enumerate() {
                let value = simd.mul_f32s(value, simd.splat_f32s(gain));
                squares[index] = simd.mul_add_e_f32s(value, value, squares[index]);
                largest[index] = simd.max_f32s(largest[index], simd.abs_f32s(value));
            }
        }
        pulp::cast([squares, largest])
    }

    /// Pairs of bytes: `values × gains × units + offset`, rounded.
    #[inline(always)]
    pub(crate) fn bytes(self, values: [Lanes; 2], gains: [f32; 2], units: Lanes, offset: i16) -> [Doubled; LANES] {
        let (simd, [low, high], mut words) =
            (self.0, pulp::cast::<_, [Floats; 2]>(values), pulp::cast::<_, Floats>(units));
        let offset = simd.splat_f32s(Lanes::splat(offset.into()).rounded_in_low_bits()[0]);
        for (index, word) in words.iter_mut().enumerate() {
            let low = simd.mul_add_e_f32s(simd.mul_f32s(low[index], simd.splat_f32s(gains[0])), *word, offset);
            let high = simd.mul_add_e_f32s(simd.mul_f32s(high[index], simd.splat_f32s(gains[1])), *word, offset);
            let shifted = |bits, by| simd.wrapping_dyn_shl_u32s(bits, simd.splat_u32s(by));
            let pair = simd.or_u32s(shifted(pulp::cast(low), 16), shifted(pulp::cast(high), 24));
            *word = pulp::cast(simd.or_u32s(pair, simd.wrapping_dyn_shr_u32s(pair, simd.splat_u32s(16))));
        }
        pulp::cast(words)
    }
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident: $x86:ident, $arm:ident;)+) => {
        impl FixedPoint {$(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name(self, a: Shorts, b: Shorts) -> Shorts {
                #[cfg(target_arch = "x86_64")]
                return pulp::cast(self.0.avx2.$x86(pulp::cast(a), pulp::cast(b)));
                #[cfg(target_arch = "aarch64")]
                {
                    let ([a, c], [b, d]): (arch::Halves, arch::Halves) = (pulp::cast(a), pulp::cast(b));
                    pulp::cast([self.0.neon.$arm(a, b), self.0.neon.$arm(c, d)])
                }
            }
        )+}
    };
}

binary! {
    /// `a × b /` [`ONE`], rounded.
    product: _mm256_mulhrs_epi16, vqrdmulhq_s16;
    /// Twice as quick as the other sum, on some processors.
    wrapping_sum: _mm256_add_epi16, vaddq_s16;
    saturating_sum: _mm256_adds_epi16, vqaddq_s16;
    max: _mm256_max_epi16, vmaxq_s16;
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::{__m128i, __m256};

    use pulp::cast;
    pub use pulp::x86::V3 as Simd;

    use super::{Doubled, FixedPoint, Lanes, Shorts};

    impl FixedPoint {
        #[inline(always)]
        pub fn splat(self, value: Doubled) -> Shorts {
            cast(self.0.avx._mm256_set1_epi32(value as i32))
        }

        /// In each lane, the dot product of two unsigned bytes and two signed ones.
        #[inline(always)]
        pub fn pair_products(self, unsigned: Shorts, signed: Shorts) -> Shorts {
            cast(self.0.avx2._mm256_maddubs_epi16(cast(unsigned), cast(signed)))
        }

        #[inline(always)]
        pub fn floats(self, values: Shorts, worth: f32) -> Lanes {
            let (Simd { avx, avx2, .. }, [low, high]) = (self.0, cast::<_, [__m128i; 2]>(values));
            let (low, high) = (avx2._mm256_cvtepi16_epi32(low), avx2._mm256_cvtepi16_epi32(high));
            let (low, high, worth) =
                (avx._mm256_cvtepi32_ps(low), avx._mm256_cvtepi32_ps(high), avx._mm256_set1_ps(worth));
            cast([avx._mm256_mul_ps(low, worth), avx._mm256_mul_ps(high, worth)])
        }

        /// A bit for each lane that is not zero.
        #[inline(always)]
        pub fn nonzero(self, values: Lanes) -> u16 {
            const UNEQUAL: i32 = std::arch::x86_64::_CMP_NEQ_OQ;
            let (avx, [low, high]) = (self.0.avx, cast::<_, [__m256; 2]>(values));
            let low = avx._mm256_movemask_ps(avx._mm256_cmp_ps::<UNEQUAL>(low, avx._mm256_setzero_ps()));
            let high = avx._mm256_movemask_ps(avx._mm256_cmp_ps::<UNEQUAL>(high, avx._mm256_setzero_ps()));
            (low | high << 8) as u16
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    pub use pulp::aarch64::Neon as Simd;

    use super::{Doubled, FixedPoint, LANES, Lanes, Shorts};

    pub type Halves = [std::arch::aarch64::int16x8_t; 2];

    impl FixedPoint {
        #[inline(always)]
        pub fn splat(self, value: Doubled) -> Shorts {
            pulp::cast([self.0.neon.vdupq_n_u32(value); 2])
        }

        /// In each lane, the dot product of two unsigned bytes and two signed ones. NEON has no instruction for it.
        #[inline(always)]
        pub fn pair_products(self, unsigned: Shorts, signed: Shorts) -> Shorts {
            let pair = |[a, b]: [u8; 2], [c, d]: [u8; 2]| {
                (i16::from(a) * i16::from(c as i8)).saturating_add(i16::from(b) * i16::from(d as i8))
            };
            Shorts(std::array::from_fn(|lane| pair(unsigned.0[lane].to_le_bytes(), signed.0[lane].to_le_bytes())))
        }

        #[inline(always)]
        pub fn floats(self, values: Shorts, worth: f32) -> Lanes {
            Lanes::from_fn(|lane| values.0[lane].into()) * worth
        }

        /// A bit for each lane that is not zero.
        #[inline(always)]
        pub fn nonzero(self, values: Lanes) -> u16 {
            (0..LANES).fold(0, |bits, lane| bits | u16::from(values[lane] != 0.0) << lane)
        }
    }
}
