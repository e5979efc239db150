//! Gradients through one pass. Each batch is coded again, which is cheaper than keeping them all.

use scanmend_core::model::batch::{BATCH, Batch, Decoded, MOST_CONFIDENCE, PatchVector, REGIONAL_VECTORS, reproject};
use scanmend_core::model::{Latent, ModelPass, Pass, State, pooling_weights};
use scanmend_core::patch::{FEATURES, MEMBERS, Merge, Neighbourhoods, Patch};
use scanmend_geometry::{Offset, Regions, Surface};
use scanmend_sparse::lanes::{LANES, Lanes, Vectors, barrier, vectorised};
use scanmend_sparse::{Factor, Matrix, multiply, multiply_add};

use super::DeformedGradient;
use super::features::through_features;
use super::lista::CoderBackward;

/// The loss for each unit of a patch's codes, which keeps most atoms at zero.
pub const SPARSITY: f32 = 1e-4;

/// One pass as it ran.
pub struct PassRecord<'a> {
    pub pass: &'a ModelPass,
    pub transposed: &'a Pass,
    pub patches: &'a Neighbourhoods,
    pub before: &'a State,
    pub merge: &'a Merge,
}

impl PassRecord<'_> {
    /// Takes gradients with respect to the moves and latents after the pass. Adds to the matrices'
    /// `gradient`, and returns the gradients with respect to the deformed surface and latents before it.
    pub fn backward(
        &self,
        surface: &Surface,
        by_moves: &[Offset],
        by_notes: &[Latent],
        gradient: &mut Pass,
    ) -> (DeformedGradient, Vec<Latent>) {
        let count = by_moves.len();
        let mut by_pose = DeformedGradient::of_moves(surface, by_moves.to_vec());
        let mut by_old_notes = by_notes.to_vec();
        let mut by_regional = vec![Latent::default(); surface.regions.count()];

        let (mut batch, mut coder) = (Batch::keeping_responses(self.pass), CoderBackward::new(&self.transposed.coder));
        let mut by_decoded = Matrix::zeros(0, Decoded::WIDTH);
        let mut by_features = [[Lanes::ZERO; FEATURES]; BATCH];
        for first in (0..count).step_by(BATCH) {
            batch.run(surface, self.patches, self.before, first..count.min(first + BATCH));
            by_decoded.set_rows(batch.patches.len());
            let rows: &mut [Decoded] = bytemuck::cast_slice_mut(by_decoded.lanes_mut());
            vectorised(
                #[inline(always)]
                || {
                    for (row, (patch, decoded)) in batch.patches.iter().zip(batch.decoded()).enumerate() {
                        rows[row].latent = by_notes[first + row].to_local(&patch.frame);
                        self.through_read_out(patch, decoded, by_moves, &mut rows[row], &mut by_features[row]);
                    }
                },
            );
            let sparsity = SPARSITY / count as f32;
            coder.run(&batch.vectors, &batch.codes, &by_decoded, sparsity, &mut gradient.coder);
            let by_vectors: &[PatchVector] = bytemuck::cast_slice(coder.by_patches.lanes());
            vectorised(
                #[inline(always)]
                || {
                    for (row, (patch, by_vector)) in batch.patches.iter().zip(by_vectors).enumerate() {
                        let (responses, by_features) = (&mut batch.responses[row], &mut by_features[row]);
                        through_pooling(patch, by_vector, responses);
                        self.through_filters(patch, responses, by_features, gradient);
                        through_features(patch, &self.before.deformed, self.pass.reach, by_features, &mut by_pose);

                        responses[0] = responses[0] + by_vector.own;
                        for (by_note, &member) in responses.iter().zip(&patch.members) {
                            let sum = &mut by_old_notes[member as usize];
                            *sum = *sum + by_note.to_world(&patch.frame);
                        }
                        let sum = &mut by_regional[surface.regions.of_vertex[first + row] as usize];
                        *sum = *sum + regional_part(by_vector, self.before.cues.is_none()).to_world(&patch.frame);
                    }
                },
            );
        }
        through_regional_means(&surface.regions, &by_regional, &mut by_old_notes);
        (by_pose, by_old_notes)
    }

    /// The reverse of sampling the fields, reprojecting and merging.
    #[inline(always)]
    fn through_read_out(
        &self,
        patch: &Patch,
        decoded: &Decoded,
        by_moves: &[Offset],
        by_decoded: &mut Decoded,
        by_features: &mut [Lanes; FEATURES],
    ) {
        let samples = decoded.sample(patch);
        let estimates = reproject(patch, samples);
        let (mut by_sum, mut merged) = (Vectors::default(), Vectors::default());
        for (slot, member) in patch.members.iter().map(|&member| member as usize).enumerate() {
            by_sum.set(slot, (by_moves[member] / self.merge.weight(member)).into());
            merged.set(slot, self.merge.mean(member).into());
        }
        barrier((&mut by_sum, &mut merged));
        let by_move = patch.frame.to_local(by_sum) * (estimates.weights * patch.move_unit);
        let by_weight = by_sum.dot(estimates.moves) - by_sum.dot(merged);
        let square = samples[3] * samples[3];
        let by_confidence = (by_weight * estimates.weights * 2.0 / (square + 1.0).sqrt())
            .gated(Lanes::splat(MOST_CONFIDENCE * MOST_CONFIDENCE) - square);
        let by_samples = barrier([by_move.x, by_move.y, by_move.z, by_confidence]);
        let mut by_member = [Lanes::ZERO; MEMBERS];
        for (slot, row) in by_member.iter_mut().enumerate() {
            row.0[..4].copy_from_slice(&by_samples.map(|by_sample| by_sample[slot]));
        }
        let mut by_fields = [Lanes::ZERO; FEATURES];
        multiply(&mut by_fields, Factor::new(&patch.features, MEMBERS), &by_member);
        for (index, by_feature) in by_features.iter_mut().enumerate() {
            let mut sum = Lanes::ZERO;
            for (field, &by_sample) in by_samples.iter().enumerate() {
                by_decoded.fields[field][index] = by_fields[index][field];
                sum += by_sample * decoded.fields[field][index];
            }
            *by_feature = barrier(sum);
        }
    }

    #[inline(always)]
    fn through_filters(
        &self,
        patch: &Patch,
        by_responses: &[Latent; MEMBERS],
        by_features: &mut [Lanes; FEATURES],
        gradient: &mut Pass,
    ) {
        let by_responses: &[Lanes] = bytemuck::cast_slice(by_responses);
        multiply_add(gradient.filters.lanes_mut(), Factor::new(&patch.features, MEMBERS), by_responses);
        let mut by_member = [[Lanes::ZERO; FEATURES.div_ceil(LANES)]; MEMBERS];
        multiply(
            by_member.as_flattened_mut(),
            Factor::new(by_responses, Latent::WIDTH),
            self.transposed.filters.lanes(),
        );
        for (index, by_feature) in by_features.iter_mut().enumerate() {
            *by_feature += Lanes::from_fn(|slot| by_member[slot][index / LANES][index % LANES]);
        }
    }
}

/// Replaces each response with the gradient with respect to its value before rectifying.
#[inline(always)]
fn through_pooling(patch: &Patch, by_vector: &PatchVector, responses: &mut [Latent; MEMBERS]) {
    let ([mean, first, second], [by_mean, by_first, by_second]) = (pooling_weights(patch), by_vector.pooled);
    for (slot, response) in responses.iter_mut().enumerate() {
        let by_response = by_mean * mean[slot] + by_first * first[slot] + by_second * second[slot];
        for (lanes, by) in response.rows_mut().iter_mut().zip(by_response.rows()) {
            *lanes = by.gated(*lanes);
        }
    }
}

#[inline(always)]
fn regional_part(by_vector: &PatchVector, has_vectors: bool) -> Latent {
    let mut latent = Latent { scalars: by_vector.regional_scalars, ..Latent::default() };
    for (k, &vector) in by_vector.context.0.as_chunks().0[..REGIONAL_VECTORS].iter().enumerate().filter(|_| has_vectors)
    {
        latent.vectors.set(k, vector);
    }
    latent
}

fn through_regional_means(regions: &Regions, by_regional: &[Latent], by_notes: &mut [Latent]) {
    for region in 0..regions.count() {
        let share =
            |&other: &u32| by_regional[other as usize] * (regions.vertices_around(other as usize) as f32).recip();
        let total = regions.around[region].iter().map(share).fold(Latent::default(), |total, share| total + share);
        by_notes[regions.vertices(region)].iter_mut().for_each(|sum| *sum = *sum + total);
    }
}
