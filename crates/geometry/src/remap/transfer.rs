//! Gives new geometry the values that vary smoothly over the old: colours, UVs, weights, normals.

use super::spread::Values;
use crate::{Blend, NONE, Remap, Triangle};

impl Remap {
    /// Takes `channels` values for each input vertex, and gives as many for each of the result's.
    /// Old vertices keep theirs exactly.
    ///
    /// Two channels, or three whose last is constant, are taken for UVs: beside a seam they go on
    /// changing across a filled hole. Other values stay within the range of those round them.
    pub fn transfer_to_vertices(&self, values: &[f64], channels: usize) -> Vec<f64> {
        let of = |vertex: u32| &values[vertex as usize * channels..][..channels];
        let mut carried: Vec<f64> =
            self.source_vertices[..self.old_vertices].iter().flat_map(|&vertex| of(vertex)).copied().collect();
        self.blends.iter().for_each(|blend| carried.extend(mixed(blend, of)));
        let given = Values::new(&self.triangles[..self.old_triangles], values, channels, true);
        for patch in self.patches.iter().filter(|_| channels > 0) {
            let vertices = self.triangles[patch.first_triangle..].as_flattened().iter().map(|&vertex| vertex as usize);
            for (vertex, set) in vertices.zip(patch.spread(&given).chunks(channels)) {
                if vertex >= self.old_vertices {
                    carried[vertex * channels..][..channels].copy_from_slice(set);
                }
            }
        }
        carried
    }

    /// The same for each corner of the `input` triangles and of the result's. Where corners differ
    /// at one vertex there is a seam, and no new triangle mixes its two sides.
    pub fn transfer_to_corners(&self, input: &[Triangle], values: &[f64], channels: usize) -> Vec<f64> {
        let mut carried = values[..3 * self.old_triangles * channels].to_vec();
        if !self.patches.is_empty() && channels > 0 {
            let given = Values::new(input, values, channels, false);
            carried.extend(self.patches.iter().flat_map(|patch| patch.spread(&given)));
            return carried;
        }
        for (triangle, &source) in self.triangles.iter().zip(&self.source_faces).skip(self.old_triangles) {
            if source == NONE {
                carried.resize(carried.len() + 3 * channels, 0.0);
                continue;
            }
            let of = |vertex: u32| {
                let corner = input[source as usize].iter().position(|&other| other == vertex).unwrap_or(0);
                &values[(3 * source as usize + corner) * channels..][..channels]
            };
            for &vertex in triangle {
                match (vertex as usize).checked_sub(self.old_vertices) {
                    None => carried.extend_from_slice(of(vertex)),
                    Some(new) => carried.extend(mixed(&self.blends[new], of)),
                }
            }
        }
        carried
    }
}

/// As steps from the first vertex's values, so that equal values stay exact whatever the weights' rounding.
fn mixed<'a>(blend: &Blend, of: impl Fn(u32) -> &'a [f64]) -> impl Iterator<Item = f64> {
    let ([a, b, c], [_, to_b, to_c]) = (blend.vertices.map(of), blend.weights.map(f64::from));
    let step = |share: f64, from: f64, to: f64| if share == 0.0 || from == to { 0.0 } else { share * (to - from) };
    a.iter().zip(b).zip(c).map(move |((&a, &b), &c)| a + step(to_b, a, b) + step(to_c, a, c))
}
