//! Values on the vertices or the face corners of a mesh.

use crate::{NONE, Polygons};

#[derive(Clone)]
pub struct Attribute<T> {
    pub values: Vec<T>,
    /// Each corner's index into `values`, which is [`NONE`] if it has no value. `None` where there
    /// is one value per vertex.
    pub of_corner: Option<Vec<u32>>,
}

impl<T: Copy + PartialEq> Attribute<T> {
    pub fn per_vertex(values: Vec<T>) -> Self {
        Self { values, of_corner: None }
    }

    pub fn per_corner(values: Vec<T>) -> Self {
        Self { of_corner: Some((0..values.len() as u32).collect()), values }
    }

    #[inline]
    pub fn index(&self, corner: usize, polygons: &Polygons) -> Option<usize> {
        let index = self.of_corner.as_ref().unwrap_or(&polygons.corners)[corner];
        (index != NONE).then_some(index as usize)
    }

    #[inline]
    pub fn at(&self, corner: usize, polygons: &Polygons) -> Option<T> {
        self.index(corner, polygons).map(|index| self.values[index])
    }

    /// One value per vertex, unless two corners at a vertex disagree.
    pub fn by_vertex(&self, polygons: &Polygons, vertex_count: usize) -> Option<Vec<T>>
    where
        T: Default,
    {
        if self.of_corner.is_none() {
            return Some(self.values.clone());
        }
        let mut chosen = vec![NONE; vertex_count];
        for (corner, &vertex) in polygons.corners.iter().enumerate() {
            let Some(index) = self.index(corner, polygons) else {
                continue;
            };
            let earlier = std::mem::replace(&mut chosen[vertex as usize], index as u32) as usize;
            if earlier != index && self.values.get(earlier).is_some_and(|&value| value != self.values[index]) {
                return None;
            }
        }
        Some(chosen.iter().map(|&index| self.values.get(index as usize).copied().unwrap_or_default()).collect())
    }

    /// Whether nearly every face has one value at all of its corners, as normals do under flat shading.
    pub fn is_flat(&self, polygons: &Polygons) -> bool {
        let is_flat = |span: &std::ops::Range<usize>| {
            span.clone().all(|corner| self.at(corner, polygons) == self.at(span.start, polygons))
        };
        10 * polygons.spans().filter(is_flat).count() >= 9 * polygons.len()
    }

    /// Drops the values that no corner uses, unless `is_wanted`. Returns each one's new index, or [`NONE`].
    pub fn prune(&mut self, is_wanted: impl Fn(usize) -> bool) -> Vec<u32> {
        let Some(of_corner) = &mut self.of_corner else { return (0..self.values.len() as u32).collect() };
        let mut stays: Vec<bool> = (0..self.values.len()).map(is_wanted).collect();
        of_corner.iter().filter(|&&index| index != NONE).for_each(|&index| stays[index as usize] = true);
        let (mut numbers, mut count) = (vec![NONE; stays.len()], 0);
        for index in (0..stays.len()).filter(|&index| stays[index]) {
            (self.values[count], numbers[index]) = (self.values[index], count as u32);
            count += 1;
        }
        self.values.truncate(count);
        of_corner.iter_mut().filter(|index| **index != NONE).for_each(|index| *index = numbers[*index as usize]);
        numbers
    }
}

/// A key that is equal for equal values, with 0 and -0 alike.
#[inline]
pub fn exact_key<const N: usize>(values: [f64; N]) -> [u64; N] {
    values.map(|value| (value + 0.0).to_bits())
}
