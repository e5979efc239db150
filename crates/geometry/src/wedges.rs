//! Numbers the corners of a mesh by their values, which shows where its seams are.

use crate::{Attribute, Map, Polygons, exact_key};

/// Normals are compared in steps of this, as programs round them.
const NORMAL_STEP: f64 = 1e-3;

/// For each corner of some polygons a number, equal where all the values that were told are.
pub struct Wedges<'a> {
    polygons: &'a Polygons,
    numbers: Vec<u32>,
}

impl<'a> Wedges<'a> {
    pub fn new(polygons: &'a Polygons) -> Self {
        Self { polygons, numbers: vec![0; polygons.corners.len()] }
    }

    /// Tells apart the corners whose keys differ.
    pub fn split_by<Key: std::hash::Hash + Eq>(&mut self, key: impl Fn(usize) -> Key) {
        let mut known = Map::default();
        for (corner, number) in self.numbers.iter_mut().enumerate() {
            let count = known.len() as u32;
            *number = *known.entry((*number, key(corner))).or_insert(count);
        }
    }

    pub fn split_by_values<const N: usize>(&mut self, values: &Attribute<[f64; N]>) {
        let polygons = self.polygons;
        self.split_by(|corner| values.at(corner, polygons).map(exact_key));
    }

    /// Flat shading has no seams, or every edge would be one.
    pub fn split_by_normals(&mut self, normals: &Attribute<[f64; 3]>) {
        let polygons = self.polygons;
        if !normals.is_flat(polygons) {
            self.split_by(|corner| normals.at(corner, polygons).map(|it| it.map(|x| (x / NORMAL_STEP).round() as i32)));
        }
    }

    pub fn split_by_faces(&mut self, labels: &[u32]) {
        let polygons = self.polygons;
        self.split_by(|corner| labels.get(polygons.face_of(corner)));
    }

    /// Those of the triangles' corners, for [`Input::wedges`](crate::Input::wedges).
    pub fn of_triangles(&self, positions: &[[f64; 3]]) -> Vec<u32> {
        self.polygons.triangle_corners(positions).as_flattened().iter().map(|&at| self.numbers[at as usize]).collect()
    }
}
