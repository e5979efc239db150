//! The order and the regions that a mesh's surface would have, so that a part of it can be given the same.

use rayon::prelude::*;

use crate::regions::grow_regions;
use crate::{Csr, NONE, Triangle, Welded, weld};

pub struct VertexOrder {
    /// For each input vertex, its index in the surface, or [`NONE`] if no face touches its position.
    pub places: Vec<u32>,
    /// The place at which each region starts, and the last one ends.
    pub(crate) region_starts: Vec<u32>,
}

impl VertexOrder {
    /// Of a mesh that has passed [`Surface::check`](crate::Surface::check).
    pub fn new(positions: &[[f64; 3]], triangles: &[Triangle]) -> Self {
        Self::grown(&weld(positions, triangles)).0
    }

    /// With the input vertex that stands at each place.
    pub(crate) fn grown(welded: &Welded) -> (Self, Vec<u32>) {
        let count = welded.representatives.len();
        let (vertices, starts) = grow_regions(count, &welded.triangles, &Csr::vertex_faces(count, &welded.triangles));
        (Self::of(welded, &vertices, starts), vertices)
    }

    /// For the input that has only these `vertices`.
    pub fn among(self, vertices: &[u32]) -> Self {
        Self { places: vertices.iter().map(|&vertex| self.places[vertex as usize]).collect(), ..self }
    }

    /// As [`VertexOrder::grown`], but in this order and these regions, less the places that no face has.
    pub(crate) fn closed_up(&self, welded: &Welded) -> (Self, Vec<u32>) {
        let mut vertices = welded.triangles.as_flattened().to_vec();
        vertices.par_sort_unstable_by_key(|&vertex| (self.places[vertex as usize], vertex));
        vertices.dedup();
        let start = |&first: &u32| vertices.partition_point(|&vertex| self.places[vertex as usize] < first) as u32;
        let mut starts: Vec<u32> = self.region_starts.iter().map(start).chain([vertices.len() as u32]).collect();
        starts.dedup();
        (Self::of(welded, &vertices, starts), vertices)
    }

    fn of(welded: &Welded, vertices: &[u32], region_starts: Vec<u32>) -> Self {
        let mut own = vec![NONE; welded.representatives.len()];
        vertices.iter().zip(0..).for_each(|(&vertex, place)| own[vertex as usize] = place);
        let place = |&representative: &u32| *own.get(representative as usize).unwrap_or(&NONE);
        Self { places: welded.representatives.par_iter().map(place).collect(), region_starts }
    }
}
