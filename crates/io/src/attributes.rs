//! What a mesh carries besides positions and faces, in a form that no format owns.

use crate::{polygons::Polygons, vector::Vector};

/// Marks a corner that has no value.
pub(crate) const ABSENT: u32 = u32::MAX;

/// Values that belong to vertices or to face corners.
#[derive(Clone)]
pub(crate) struct Attribute<T> {
    pub values: Vec<T>,
    /// Each corner's index into `values`, or `None` where there is one value per vertex.
    pub of_corner: Option<Vec<u32>>,
}

impl<T: Copy + PartialEq + Default> Attribute<T> {
    pub fn per_vertex(values: Vec<T>) -> Self {
        Self { values, of_corner: None }
    }

    #[inline]
    pub fn index(&self, corner: usize, polygons: &Polygons) -> Option<usize> {
        let index = self.of_corner.as_ref().unwrap_or(&polygons.corners)[corner];
        (index != ABSENT).then_some(index as usize)
    }

    /// One value per vertex, unless two corners at a vertex disagree.
    pub fn by_vertex(&self, polygons: &Polygons, vertex_count: usize) -> Option<Vec<T>> {
        if self.of_corner.is_none() {
            return Some(self.values.clone());
        }
        let mut chosen = vec![ABSENT; vertex_count];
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
}

/// What a conversion carries from one format to another.
#[derive(Default)]
pub(crate) struct Attributes {
    /// Red, green and blue of each vertex, from 0 to 1.
    pub colours: Option<Vec<Vector>>,
    /// A number for each vertex. Only PLY holds it, as `quality`.
    pub quality: Option<Vec<f64>>,
    pub uvs: Option<Attribute<[f64; 2]>>,
    pub normals: Option<Attribute<Vector>>,
    /// Names, for the user, of what the source holds and the target will not.
    pub left_out: Vec<String>,
}

/// Brings colours stored as floats into 0 to 1; some exporters write them from 0 to 255.
pub(crate) fn unit_colours(mut colours: Vec<Vector>) -> Vec<Vector> {
    // A little over 1 is an overexposed colour, not a nearly black model.
    if colours.as_flattened().iter().any(|&channel| channel >= 2.0) {
        colours.as_flattened_mut().iter_mut().for_each(|channel| *channel /= 255.0);
    }
    colours
}
