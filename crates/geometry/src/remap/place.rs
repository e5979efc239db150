//! Where on the input each of a result's corners takes its values from.

use std::ops::Range;

use super::{Blend, Remap};
use crate::{NONE, Triangle};

/// A point on one of the input's triangles, in barycentric coordinates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Place {
    pub triangle: u32,
    pub weights: [f32; 3],
}

impl Place {
    /// Corners are counted three to a triangle.
    #[inline]
    pub fn corner(corner: usize) -> Self {
        Self { triangle: (corner / 3) as u32, weights: std::array::from_fn(|k| f32::from(k == corner % 3)) }
    }

    #[inline]
    pub fn nearest_corner(&self) -> usize {
        3 * self.triangle as usize + heaviest(self.weights)
    }

    /// The corners that have a share in it, with their weights.
    pub fn parts(self) -> impl Iterator<Item = (usize, f32)> + Clone {
        (3 * self.triangle as usize..).zip(self.weights).filter(|part| part.1 > 0.0)
    }

    #[inline]
    pub fn is_corner(&self) -> bool {
        self.weights.iter().filter(|&&weight| weight > 0.0).count() == 1
    }

    /// With weights that are not negative and sum to 1; at the first corner if none is above 0.
    pub fn normalised(self) -> Self {
        let weights = self.weights.map(|weight| weight.max(0.0));
        let sum: f32 = weights.iter().sum();
        Self { weights: if sum.is_normal() { weights.map(|weight| weight / sum) } else { [1.0, 0.0, 0.0] }, ..self }
    }
}

impl Blend {
    pub fn nearest_vertex(&self) -> u32 {
        self.vertices[heaviest(self.weights)]
    }

    /// The vertices that have a share in it, with their weights.
    pub fn parts(self) -> impl Iterator<Item = (u32, f32)> {
        self.vertices.into_iter().zip(self.weights).filter(|part| part.1 > 0.0)
    }
}

#[inline]
fn heaviest([a, b, c]: [f32; 3]) -> usize {
    if a >= b.max(c) { 0 } else { 1 + usize::from(c > b) }
}

impl Remap {
    /// The places of a triangle's corners among the `input` triangles. `None` if it has no source.
    #[inline]
    pub fn places_of(&self, input: &[Triangle], triangle: usize) -> Option<[Place; 3]> {
        match self.places.binary_search_by_key(&(triangle as u32), |entry| entry.0) {
            Ok(found) => Some(self.places[found].1),
            Err(_) => self.implied_places(input, triangle),
        }
    }

    /// Those on its source that its vertices stand for.
    #[inline]
    pub(super) fn implied_places(&self, input: &[Triangle], triangle: usize) -> Option<[Place; 3]> {
        let source = Some(self.source_faces[triangle]).filter(|&source| source != NONE)?;
        let own = input[source as usize];
        Some([0, 1, 2].map(|corner| {
            let mut weights = [0.0; 3];
            for (vertex, weight) in self.blend_of(self.triangles[triangle][corner]).parts() {
                // A collapsed triangle has one vertex at several corners.
                [corner, 0, 1, 2]
                    .into_iter()
                    .find(|&k| own[k] == vertex)
                    .into_iter()
                    .for_each(|k| weights[k] += weight);
            }
            Place { triangle: source, weights }.normalised()
        }))
    }

    /// If the triangles `new` are the input's triangles `old`, one for one and corner for corner:
    /// whether they are all turned over, or none.
    pub(super) fn as_whole(&self, input: &[Triangle], old: Range<usize>, new: Range<usize>) -> Option<bool> {
        let mut is_turned = None;
        (old.len() == new.len()).then_some(())?;
        for (old, new) in old.zip(new) {
            let places = self.places_of(input, new)?;
            places.iter().all(|place| place.is_corner() && place.triangle as usize == old).then_some(())?;
            let [a, b, c] = places.map(|place| place.nearest_corner() % 3);
            let is_odd = (a + 1) % 3 != b;
            (a != b && b != c && c != a && *is_turned.get_or_insert(is_odd) == is_odd).then_some(())?;
        }
        is_turned
    }

    /// The corners, three to a triangle, round the quad that `triangle` makes with the next one.
    pub(super) fn quad(&self, triangle: usize) -> Option<[usize; 4]> {
        self.quads.binary_search(&(triangle as u32)).ok()?;
        let [first, second] = [self.triangles[triangle], self.triangles[triangle + 1]];
        let mut pairs = (0..3).flat_map(|k| (0..3).map(move |j| (k, j)));
        let (k, j) = pairs.find(|&(k, j)| first[k] == second[j] && first[(k + 2) % 3] == second[(j + 1) % 3])?;
        Some([k, (k + 1) % 3, (k + 2) % 3, 3 + (j + 2) % 3].map(|corner| 3 * triangle + corner))
    }
}
