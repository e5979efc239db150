//! Gives new geometry the values that vary smoothly over the old: colours, UVs, weights, normals.

use std::borrow::Cow;

use super::spread::Values;
use super::{Place, Remap};
use crate::Triangle;

/// How far from a rim edge towards the middle of its face a cap takes its texels. At the edge
/// itself, filtering would mix in those beyond it.
const INSET: f32 = 0.4;
/// UVs are rounded, so a chart may reach this far past the side of its image.
const TILE_MARGIN: f64 = 1e-3;

impl Remap {
    /// Takes `channels` values for each input vertex, and gives as many for each of the result's.
    /// Old vertices keep theirs exactly. Across a filled hole values stay within the range of those
    /// round it.
    ///
    /// Two channels, or three whose last is constant, are taken for UVs. If their texture repeats,
    /// they go on changing across a filled hole. If it is an atlas, they stay on the rim's texels.
    pub fn transfer_to_vertices(&self, values: &[f64], channels: usize) -> Vec<f64> {
        let mut values = Cow::Borrowed(values);
        for step in self.parts() {
            let of = |vertex: u32| &values[vertex as usize * channels..][..channels];
            let mut carried: Vec<f64> =
                step.source_vertices[..step.old_vertices].iter().flat_map(|&vertex| of(vertex)).copied().collect();
            step.blends.iter().for_each(|blend| carried.extend(mixed(blend.vertices.map(of), blend.weights)));
            if !step.caps.is_empty() && channels > 0 {
                step.spread_to_vertices(&values, channels, &mut carried);
            }
            values = carried.into();
        }
        values.into_owned()
    }

    /// The same for each corner of the `input` triangles and of the result's. Where corners differ
    /// at one vertex there is a seam, and no new triangle mixes its two sides.
    pub fn transfer_to_corners(&self, input: &[Triangle], values: &[f64], channels: usize) -> Vec<f64> {
        let given = Values::new(input, values, channels, false);
        let keeps_to_rim = self.added_triangles > 0 && !self.is_from_points() && given.is_atlas();
        let (mut triangles, mut carried) = (input, Cow::Borrowed(values));
        for step in self.parts() {
            carried = step.step_corners(triangles, &carried, channels, !keeps_to_rim).into();
            triangles = &step.triangles;
        }
        let mut carried = carried.into_owned();
        if keeps_to_rim {
            carried.truncate(3 * self.first_added() * channels);
            for place in (self.first_added()..triangles.len()).filter_map(|t| self.places_of(input, t)).flatten() {
                let weights = place.weights.map(|weight| weight + INSET * (1.0 / 3.0 - weight));
                carried.extend(at_place(input, values, channels, Place { weights, ..place }));
            }
        }
        carried
    }

    /// A map with caps only adds, so its first triangles are the input's.
    fn spread_to_vertices(&self, values: &[f64], channels: usize, carried: &mut [f64]) {
        let given = Values::new(&self.triangles[..self.first_added()], values, channels, true);
        if given.is_atlas() {
            return;
        }
        for cap in &self.caps {
            let vertices = self.triangles[cap.first_triangle..].as_flattened().iter().map(|&vertex| vertex as usize);
            for (vertex, set) in vertices.zip(cap.spread(&given).chunks(channels)) {
                if vertex >= self.old_vertices {
                    carried[vertex * channels..][..channels].copy_from_slice(set);
                }
            }
        }
    }

    fn step_corners(&self, input: &[Triangle], values: &[f64], channels: usize, spreads: bool) -> Vec<f64> {
        let mut carried = Vec::with_capacity(3 * channels * self.triangles.len());
        for triangle in 0..self.triangles.len() {
            match self.places_of(input, triangle) {
                Some(places) => carried.extend(places.into_iter().flat_map(|at| at_place(input, values, channels, at))),
                None => carried.resize(carried.len() + 3 * channels, 0.0),
            }
        }
        if spreads && !self.caps.is_empty() && channels > 0 {
            let given = Values::new(input, values, channels, false);
            for cap in &self.caps {
                let spread = cap.spread(&given);
                carried[3 * channels * cap.first_triangle..][..spread.len()].copy_from_slice(&spread);
            }
        }
        carried
    }
}

/// Whether the faces lie each within one image, and so may have nothing between their charts. Those
/// of a texture that repeats cross from one tile to the next, or go on past the ten tiles of a UDIM row.
pub fn is_atlas(faces: impl Iterator<Item = [[f64; 2]; 3]>) -> bool {
    let is_in_tile = |[a, b, c]: [f64; 3]| {
        let tile = (a.min(b).min(c) + TILE_MARGIN).floor();
        tile.abs() < 10.0 && a.max(b).max(c) <= tile + 1.0 + TILE_MARGIN
    };
    let (mut all, mut astray) = (0, 0);
    for uvs in faces {
        all += 1;
        astray += usize::from(!(0..2).all(|axis| is_in_tile(uvs.map(|uv| uv[axis]))));
    }
    100 * astray < all
}

impl Values<'_> {
    fn is_atlas(&self) -> bool {
        let uvs = |triangle: usize| [0, 1, 2].map(|k| self.at(3 * triangle + k)).map(|set| [set[0], set[1]]);
        self.are_uvs && is_atlas((0..self.triangles.len()).map(uvs))
    }
}

/// Summed in the order of the vertices, so that the two faces of an edge get the very same values on it.
#[inline]
fn at_place<'a>(
    input: &[Triangle],
    values: &'a [f64],
    channels: usize,
    place: Place,
) -> impl Iterator<Item = f64> + use<'a> {
    let (first, mut order) = (3 * place.triangle as usize, [0, 1, 2]);
    order.sort_unstable_by_key(|&corner| (place.weights[corner] <= 0.0, input.as_flattened()[first + corner]));
    mixed(order.map(|corner| &values[(first + corner) * channels..][..channels]), order.map(|k| place.weights[k]))
}

/// As steps from the first values, so that equal values stay exact whatever the weights' rounding.
#[inline]
fn mixed([a, b, c]: [&[f64]; 3], weights: [f32; 3]) -> impl Iterator<Item = f64> {
    let [_, to_b, to_c] = weights.map(f64::from);
    let step = |share: f64, from: f64, to: f64| if share == 0.0 || from == to { 0.0 } else { share * (to - from) };
    a.iter().zip(b).zip(c).map(move |((&a, &b), &c)| a + step(to_b, a, b) + step(to_c, a, c))
}
