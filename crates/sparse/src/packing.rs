//! Turns the left side of a product into integers, with a scale for each row, and packs them into words.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use crate::arithmetic::{Arithmetic, Precision, Register};
use crate::lanes::{LANES, Lanes};

/// The length of a row or column in 16-bit integers.
pub const FULL: f32 = 32_700.0;

/// How sixteen rows become integers.
pub struct Scales {
    /// In 1, and its inverse.
    pub units: Lanes,
    pub worths: Lanes,
    /// The integer that stands for zero.
    pub zeros: Lanes,
}

impl Scales {
    #[inline(always)]
    pub fn new<A: Arithmetic>([high, low]: [Lanes; 2]) -> Self {
        // Rounding the zero may take up one of a byte's steps.
        let (size, full) = if A::PRECISION == Precision::EightBits { (high - low, 254.0) } else { (high.sqrt(), FULL) };
        let worths = size.at_least(1e-10) * full.recip();
        let units = Lanes::splat(1.0) / worths;
        let zeros = (Lanes::splat(0.5) - low * units).rounded_in_low_bits() - Lanes::ZERO.rounded_in_low_bits();
        Self { units, worths, zeros: if A::PRECISION == Precision::EightBits { zeros } else { Lanes::ZERO } }
    }
}

/// In each lane, the highest and lowest of zero and the `values` times their `gains`. For 16 bits, the sum of squares.
#[inline(always)]
pub fn ranges_of<A: Arithmetic>(simd: A::Simd, values: &[Lanes], gains: &[Lanes]) -> [Lanes; 2] {
    let (mut ranges, count) = ([Lanes::ZERO; 2], LANES / A::Simd::F32_LANES);
    for register in 0..count {
        let (mut high, mut low) = (simd.splat_f32s(0.0), simd.splat_f32s(0.0));
        for (values, gains) in values.iter().zip(gains) {
            let value = load::<A>(&values.0, register * A::Simd::F32_LANES);
            if A::PRECISION == Precision::EightBits {
                let value = simd.mul_f32s(value, load::<A>(&gains.0, register * A::Simd::F32_LANES));
                (high, low) = (simd.max_f32s(high, value), simd.min_f32s(low, value));
            } else {
                high = simd.mul_add_e_f32s(value, value, high);
            }
        }
        let ranges: &mut [Register<A>] = cast_slice_mut(&mut ranges);
        (ranges[register], ranges[count + register]) = (high, low);
    }
    ranges
}

/// The ranges that hold sixteen others.
#[inline(always)]
pub fn merged<A: Arithmetic>(simd: A::Simd, highs: &[Lanes; LANES], lows: &[Lanes; LANES]) -> [Lanes; 2] {
    if A::PRECISION != Precision::EightBits {
        return [highs.iter().fold(Lanes::ZERO, |sum, &squares| sum + squares), Lanes::ZERO];
    }
    let ones = &[Lanes::splat(1.0); LANES];
    [ranges_of::<A>(simd, highs, ones)[0], ranges_of::<A>(simd, lows, ones)[1]]
}

/// Packs the values from `first` on with those that lie multiples of `apart` later.
#[inline(always)]
pub fn word<A: Arithmetic>(
    simd: A::Simd,
    (values, gains): (&[Lanes], &[Lanes]),
    first: usize,
    apart: usize,
    [units, zero]: [Register<A>; 2],
) -> Register<A> {
    let (values, gains): (&[f32], &[f32]) = (cast_slice(values), cast_slice(&gains[..values.len()]));
    let (bits, mut word) = (32 / A::PRECISION.per_word() as u32, simd.splat_u32s(0));
    let zero = simd.add_f32s(zero, simd.splat_f32s(Lanes::ZERO.rounded_in_low_bits()[0]));
    for part in 0..A::PRECISION.per_word() {
        let at = first + part * apart;
        if at < values.len() {
            let mut value = load::<A>(values, at);
            if A::PRECISION == Precision::EightBits {
                value = simd.mul_f32s(value, load::<A>(gains, at));
            }
            let integer = bytemuck::cast(simd.mul_add_e_f32s(value, units, zero));
            let integer = simd.and_u32s(integer, simd.splat_u32s(u32::MAX >> (32 - bits)));
            word = simd.or_u32s(word, simd.wrapping_dyn_shl_u32s(integer, simd.splat_u32s(part as u32 * bits)));
        }
    }
    bytemuck::cast(word)
}

#[inline(always)]
pub fn load<A: Arithmetic>(values: &[f32], first: usize) -> Register<A> {
    bytemuck::pod_read_unaligned(cast_slice(&values[first..first + A::Simd::F32_LANES]))
}
