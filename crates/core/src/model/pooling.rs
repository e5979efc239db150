//! Turns a patch's members into sums of fixed length: each responds to its features and its latent.

use pulp::Simd;
use scanmend_sparse::lanes::{LANES, Lanes};
use scanmend_sparse::{Arithmetic, Quantised, Register};

use super::{Latent, PackedLatent};
use crate::patch::{FEATURES, MEMBERS, Patch, feature};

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
