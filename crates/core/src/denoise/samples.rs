//! The way from moves of a surface's or a cloud's samples to the input's vertices, and to the report.

use rayon::prelude::*;
use scanmend_geometry::Offset;

use super::DenoiseReport;
use crate::model::least_weights;

/// The distinct vertices or points that the passes saw. Lengths are in `unit`.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub index_of_input: &'a [u32],
    pub unit: f64,
    pub spacing: &'a [f32],
    pub noise: &'a [f32],
}

impl Samples<'_> {
    /// Scales `moves` by the input's weights, and returns each sample's.
    pub fn weigh(&self, moves: &mut [Offset], weights: Option<&[f32]>) -> Option<Vec<f32>> {
        let least = least_weights(self.index_of_input, moves.len(), weights?);
        moves.par_iter_mut().zip(&least).for_each(|(by, &weight)| *by *= weight);
        Some(least)
    }

    /// A vertex that does not move keeps its exact bits.
    pub fn displaced(&self, positions: &[[f64; 3]], moves: &[Offset]) -> Vec<[f64; 3]> {
        let place = |(position, &sample): (&[f64; 3], &u32)| match moves.get(sample as usize) {
            Some(by) if *by != Offset::zeros() => {
                std::array::from_fn(|axis| position[axis] + f64::from(by[axis]) * self.unit)
            }
            _ => *position,
        };
        positions.par_iter().zip(self.index_of_input).map(place).collect()
    }

    /// Of the samples whose weight is above 0.
    pub fn report(&self, moves: &[Offset], weights: Option<&[f32]>) -> DenoiseReport {
        let selected = || (0..moves.len()).filter(|&sample| weights.is_none_or(|weights| weights[sample] > 0.0));
        let count = selected().count() as f64;
        if count == 0.0 {
            return DenoiseReport::default();
        }
        let (mut sums, mut largest) = ([0.0; 3], 0f32);
        for sample in selected() {
            let values = [self.noise[sample], self.spacing[sample], moves[sample].norm()];
            (sums, largest) = ([0, 1, 2].map(|k| sums[k] + f64::from(values[k])), largest.max(values[2]));
        }
        let [noise, mean_edge, mean_move] = sums.map(|sum| sum / count * self.unit);
        let largest_move = f64::from(largest) * self.unit;
        DenoiseReport { noise: Some(noise), mean_edge, mean_move, largest_move, ..DenoiseReport::default() }
    }

    /// In the input's units; 0 at a vertex that is no sample.
    pub fn noise_of_input(&self) -> Vec<f64> {
        let at = |&sample: &u32| self.noise.get(sample as usize).map_or(0.0, |&noise| f64::from(noise) * self.unit);
        self.index_of_input.iter().map(at).collect()
    }
}
