//! Gives new geometry the values that vary smoothly over the old: colours, UVs, weights, normals.

use super::Topology;
use crate::geometry::Triangle;

impl Topology {
    /// Takes `channels` values for each input vertex, and gives as many for each of the result's.
    /// Old vertices keep theirs exactly.
    pub fn carry_vertices(&self, values: &[f64], channels: usize) -> Vec<f64> {
        let of = |vertex: u32| &values[vertex as usize * channels..][..channels];
        let mut carried: Vec<f64> =
            self.source_vertices[..self.old_vertices].iter().flat_map(|&vertex| of(vertex)).copied().collect();
        for blend in &self.blends {
            let mixed = |k: usize| (0..3).map(|n| f64::from(blend.weights[n]) * of(blend.vertices[n])[k]).sum::<f64>();
            carried.extend((0..channels).map(mixed));
        }
        carried
    }

    /// The same for each corner of the `input` triangles and of the result's. Where corners differ
    /// at one vertex there is a seam, and no new triangle mixes its two sides.
    pub fn carry_corners(&self, input: &[Triangle], values: &[f64], channels: usize) -> Vec<f64> {
        let mut carried = values[..3 * self.old_triangles * channels].to_vec();
        for (triangle, &source) in self.triangles.iter().zip(&self.source_faces).skip(self.old_triangles) {
            let at = |vertex: u32, k: usize| {
                let corner = input[source as usize].iter().position(|&other| other == vertex).unwrap_or(0);
                values[(3 * source as usize + corner) * channels + k]
            };
            for &vertex in triangle {
                carried.extend((0..channels).map(|k| match (vertex as usize).checked_sub(self.old_vertices) {
                    None => at(vertex, k),
                    Some(new) => {
                        let blend = &self.blends[new];
                        (0..3).map(|n| f64::from(blend.weights[n]) * at(blend.vertices[n], k)).sum()
                    }
                }));
            }
        }
        carried
    }
}
