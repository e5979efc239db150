//! Gives a result the attributes of its input.

use super::Change;
use crate::attributes::{Attribute, is_smooth};

impl Change<'_> {
    /// Values that vary smoothly, for each of the result's vertices.
    pub fn transfer_to_vertices<const N: usize>(&self, values: &[[f64; N]]) -> Vec<[f64; N]> {
        match self.remap {
            Some(remap) => remap.transfer_to_vertices(values.as_flattened(), N).as_chunks().0.to_vec(),
            None => values.to_vec(),
        }
    }

    /// The same where NaN marks a missing value. That enters no mean, and a new vertex lacks a value
    /// only if its nearest does.
    pub fn carry_known<const N: usize>(&self, values: &[[f64; N]]) -> Vec<[f64; N]> {
        let is_known = |value: &[f64; N]| !value.iter().any(|part| part.is_nan());
        if values.iter().all(is_known) {
            return self.transfer_to_vertices(values);
        }
        let (known, shares): (Vec<_>, Vec<_>) =
            values.iter().map(|value| if is_known(value) { (*value, [1.0]) } else { ([0.0; N], [0.0]) }).unzip();
        let (sums, shares) = (self.transfer_to_vertices(&known), self.transfer_to_vertices(&shares));
        let mean = |vertex: usize| match (values[self.source(vertex)], shares[vertex]) {
            (nearest, [share]) if is_known(&nearest) && share > 0.0 => sums[vertex].map(|sum| sum / share),
            (nearest, _) => nearest,
        };
        self.vertices().map(mean).collect()
    }

    /// The same for colours that have a channel in each byte.
    pub fn carry_packed(&self, colours: impl Iterator<Item = u32>) -> Vec<u32> {
        let channels: Vec<[f64; 4]> = colours.map(|colour| colour.to_le_bytes().map(f64::from)).collect();
        let packed = |channels: [f64; 4]| u32::from_le_bytes(channels.map(|channel| channel.round() as u8));
        self.transfer_to_vertices(&channels).into_iter().map(packed).collect()
    }

    /// The same for one named column, if there are new vertices and it is of a kind to be mixed.
    pub fn mix(&self, name: &str, values: &[f64]) -> Option<Vec<f64>> {
        self.remap.filter(|remap| !remap.blends.is_empty() && is_smooth(name, values))?;
        Some(self.carry_known::<1>(values.as_chunks().0).into_flattened())
    }

    /// The same for each column that is not empty. The two that are `uv` are carried as a pair.
    pub fn mix_columns<'a>(
        &self,
        columns: &[Vec<f64>],
        name: impl Fn(usize) -> &'a str,
        uv: Option<[usize; 2]>,
    ) -> Vec<Option<Vec<f64>>> {
        let mix = |(index, values): (usize, &Vec<f64>)| (!values.is_empty()).then(|| self.mix(name(index), values))?;
        let mut mixed: Vec<_> = columns.iter().enumerate().map(mix).collect();
        if let Some([u, v]) = uv {
            let pairs: Vec<[f64; 2]> = columns[u].iter().zip(&columns[v]).map(|(&u, &v)| [u, v]).collect();
            let (us, vs) = self.transfer_to_vertices(&pairs).into_iter().map(|[u, v]| (u, v)).unzip();
            (mixed[u], mixed[v]) = (Some(us), Some(vs));
        }
        mixed
    }

    /// For each of the result's faces, the value of its source.
    pub fn carry_faces<T: Copy>(&self, values: &[T], otherwise: T) -> Vec<T> {
        let value = |face| self.origin(face).face.and_then(|source| values.get(source).copied()).unwrap_or(otherwise);
        (0..self.polygons().len()).map(value).collect()
    }

    /// The input corner that a corner of `face` is, or is nearest to.
    #[inline]
    pub fn source_corner(&self, face: usize, corner: usize) -> Option<usize> {
        self.faces.as_ref().map_or(Some(corner), |faces| faces.source_corner(face, corner))
    }

    /// For the edge that leaves a corner of `face`, the input corner whose edge it is, or is a piece of.
    pub fn source_edge(&self, face: usize, corner: usize) -> Option<usize> {
        self.faces.as_ref().map_or(Some(corner), |faces| faces.source_edge(face, corner))
    }

    /// Values of vertices or corners. Those of corners keep their places, and new ones follow.
    pub fn carry<const N: usize>(&self, stored: &Attribute<[f64; N]>) -> Attribute<[f64; N]> {
        match (&stored.of_corner, &self.faces) {
            (Some(_), Some(faces)) => faces.reindexed(stored, &faces.transfer_indexed(stored)),
            (Some(_), None) => stored.clone(),
            (None, _) => Attribute::per_vertex(self.transfer_to_vertices(&stored.values)),
        }
    }
}
