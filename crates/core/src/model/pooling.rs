//! Turns a patch's members into sums of fixed length: each responds to its features and its latent.

use pulp::Simd;
use scanmend_sparse::fixed_point::{ONE, Shorts, doubled};
use scanmend_sparse::lanes::{LANES, Lanes, barrier};
use scanmend_sparse::{Arithmetic, ByteMatrix, LeftBlock, Matrix, MemoryOrder, Precision, Quantised, Register};

use super::{Latent, PackedLatent};
use crate::patch::{FEATURES, MEMBERS, Patch, feature};

/// The sizes of each of the [`pooling_weights`] add up to less than this, so that no sum can overflow.
/// A moment's is greatest when 15 members are 2.6 edges out, where it is 2.26.
const MOST_WEIGHTS: [f32; 3] = [1.01, 2.3, 2.3];

/// Features × responses, in the form that this processor multiplies fastest.
pub enum Filters {
    Dense(Quantised),
    Bytes(ByteMatrix),
}

impl Filters {
    pub fn new(filters: &Matrix, precision: Precision) -> Self {
        let dense = || Self::Dense(Quantised::new(filters, MemoryOrder::ColumnByColumn, precision));
        ByteMatrix::if_fastest(filters, precision).map_or_else(dense, Self::Bytes)
    }
}

/// What [`pool_in_fixed_point`] works in.
#[derive(Default)]
pub struct FixedScratch {
    features: [LeftBlock; 1],
    responses: [[Shorts; MEMBERS]; 4],
}

/// Gives the members' mean and their first moments along both tangents.
#[inline(always)]
pub fn pooling_weights(patch: &Patch) -> [Lanes; 3] {
    let moment = patch.window * 2.0;
    [patch.window, moment * patch.features[feature::PLACE], moment * patch.features[feature::PLACE + 1]]
}

/// Fills `responses` with each member's, rectified, and `pooled` with their sums under the [`pooling_weights`].
#[inline(always)]
pub fn pool<A: Arithmetic>(
    arithmetic: A,
    (patch, latents): (&Patch, &[PackedLatent]),
    (filters, scratch): (&Quantised, &mut [Lanes; FEATURES]),
    responses: &mut [Latent; MEMBERS],
    pooled: &mut [Latent; 3],
) {
    filters.multiply_columns(arithmetic, bytemuck::cast_slice_mut(responses), &patch.features, scratch);
    let (simd, lanes, weights) = (arithmetic.simd(), A::Simd::F32_LANES, pooling_weights(patch));
    let (zero, count) = (simd.splat_f32s(0.0), LANES / lanes);
    let mut axes = [[zero; 3]; 3];
    for (registers, axis) in axes.iter_mut().zip(patch.frame.axes()) {
        for (register, component) in registers.iter_mut().zip(axis) {
            *register = simd.splat_f32s(component * PackedLatent::STEP);
        }
    }
    for register in 0..count {
        let mut sums = [[zero; 4]; 3];
        for (slot, response) in responses.iter_mut().enumerate() {
            let response: &mut [Register<A>] = bytemuck::cast_slice_mut(response.rows_mut());
            let mut given = [zero; 4];
            for (given, row) in given.iter_mut().zip(latents[patch.members[slot] as usize].rows()) {
                *given = arithmetic.widened(&row[register * lanes..]);
            }
            for row in 0..4 {
                let mut value = response[row * count + register];
                if let Some(axis) = axes.get(row) {
                    for (&given, &component) in given.iter().zip(axis) {
                        value = simd.mul_add_e_f32s(given, component, value);
                    }
                } else {
                    value = simd.mul_add_e_f32s(given[row], simd.splat_f32s(PackedLatent::STEP), value);
                }
                value = simd.max_f32s(value, zero);
                response[row * count + register] = value;
                for (sums, weights) in sums.iter_mut().zip(&weights) {
                    sums[row] = simd.mul_add_e_f32s(value, simd.splat_f32s(weights[slot]), sums[row]);
                }
            }
        }
        for (pooled, sums) in pooled.iter_mut().zip(sums) {
            let pooled: &mut [Register<A>] = bytemuck::cast_slice_mut(pooled.rows_mut());
            for (row, sum) in sums.into_iter().enumerate() {
                pooled[row * count + register] = sum;
            }
        }
    }
}

/// The same `pooled`, to about a hundredth. Sixteen bits take half the instructions, and the latents need no unpacking.
#[inline(always)]
pub fn pool_in_fixed_point(
    (patch, latents): (&Patch, &[PackedLatent]),
    (filters, scratch): (&ByteMatrix, &mut FixedScratch),
    pooled: &mut [Latent; 3],
) {
    // A unit is worth a little more than a latent's, since a factor cannot be 1.
    let common = |least: Lanes| Lanes::splat(least.highest().max(1.001 * PackedLatent::STEP));
    let worth = filters.multiply_columns(&mut scratch.responses, &patch.features, &mut scratch.features, common)[0];
    let (fixed, mut factors) = (filters.fixed, Lanes::splat(1.0));
    factors.0[..9].copy_from_slice(patch.frame.axes().as_flattened());
    let factors = barrier(doubled(factors * (ONE * PackedLatent::STEP / worth)));
    let [mean, along_u, along_v] = pooling_weights(patch);
    let [a, b, c] = MOST_WEIGHTS;
    let weights = barrier([doubled(mean * (ONE / a)), doubled(along_u * (ONE / b)), doubled(along_v * (ONE / c))]);
    let mut given = [&latents[0]; MEMBERS];
    given.iter_mut().zip(patch.members).for_each(|(given, member)| *given = &latents[member as usize]);
    for (row, responses) in scratch.responses.iter().enumerate() {
        let (mut sums, factors) = ([Shorts::default(); 3], &factors[3 * row..][..3]);
        let axis = [fixed.splat(factors[0]), fixed.splat(factors[1]), fixed.splat(factors[2])];
        for slot in 0..MEMBERS {
            let (mut value, given) = (responses[slot], given[slot].rows());
            if row < 3 {
                for (&given, component) in given.iter().zip(axis) {
                    value = fixed.saturating_sum(value, fixed.product(Shorts(given), component));
                }
            } else {
                value = fixed.saturating_sum(value, fixed.product(Shorts(given[row]), axis[0]));
            }
            value = fixed.max(value, Shorts::default());
            for (sum, weights) in sums.iter_mut().zip(&weights) {
                *sum = fixed.wrapping_sum(*sum, fixed.product(value, fixed.splat(weights[slot])));
            }
        }
        for ((pooled, sum), most) in pooled.iter_mut().zip(sums).zip(MOST_WEIGHTS) {
            pooled.rows_mut()[row] = fixed.floats(sum, worth * most);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use scanmend_sparse::fixed_point::FixedPoint;
    use scanmend_sparse::lanes::Vectors;

    use super::*;
    use crate::patch::Frame;

    #[test]
    fn fixed_point_gives_the_sums_that_floats_do_even_for_the_most_lopsided_patch() {
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
        let mut draw = |size: f32| Lanes::from_fn(|_| size * rng.random_range(-1.0..1.0));
        let mut filters = Matrix::zeros(FEATURES, Latent::WIDTH);
        filters.lanes_mut().fill_with(|| draw(0.5));
        let bytes = ByteMatrix::new(&filters, FixedPoint::found().unwrap()).unwrap();
        for (size, shift) in [(1.0, 0.0), (0.01, 0.0), (0.01, 17.0), (12.0, 0.0)] {
            let mut vectors = |size: f32| Vectors { x: draw(size) + shift, y: draw(size), z: draw(size) };
            let latents: Vec<_> =
                (0..MEMBERS).map(|_| Latent { vectors: vectors(size), scalars: vectors(size).x }.pack()).collect();
            let (reach, frame) = (
                Lanes::from_fn(|slot| 2.58 * f32::from(slot > 0)),
                Frame::fit(vectors(1.0), vectors(1.0), Lanes::splat(1.0)),
            );
            let falloff = reach * reach * 0.3 + 1.0;
            let window = Lanes::splat(1.0) / (falloff * falloff);
            let (members, features) =
                (std::array::from_fn(|slot| 15 - slot as u32), [(); FEATURES].map(|()| draw(size)));
            let mut patch = Patch { members, frame, window: window / window.sum(), features, ..Patch::default() };
            patch.features[feature::PLACE] = reach * feature::TANGENT_GAIN;
            patch.features[feature::PLACE + 1] = reach * -feature::TANGENT_GAIN;

            let mut expected = [Latent::default(); 3];
            for slot in 0..MEMBERS {
                let mut response = latents[15 - slot].unpack().to_local(&frame);
                for (row, lanes) in response.rows_mut().iter_mut().enumerate() {
                    (0..FEATURES).for_each(|k| *lanes += filters.row(k)[row] * patch.features[k][slot]);
                    *lanes = lanes.at_least(0.0);
                }
                expected
                    .iter_mut()
                    .zip(pooling_weights(&patch))
                    .for_each(|(sum, by)| *sum = *sum + response * by[slot]);
            }
            let mut found = [Latent::default(); 3];
            pool_in_fixed_point((&patch, &latents), (&bytes, &mut FixedScratch::default()), &mut found);
            let [found, expected] = [found, expected].map(bytemuck::cast::<_, [f32; 3 * Latent::WIDTH]>);
            let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            let largest = expected.into_iter().map(f32::abs).fold(0.0, f32::max);
            assert!(worst < 0.02 * largest, "{worst} of {largest}");
        }
    }
}
