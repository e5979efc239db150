//! The order and the regions that a mesh's surface would have, so that a part of it can be given the same.

use rayon::prelude::*;

use crate::incident_edges::{has_open_edge, is_plain};
use crate::region_growing::grow_regions;
use crate::seams::{border_faces, snapped};
use crate::{Csr, NONE, Point, Triangle, Welded, places_in, weld};

pub struct VertexOrder {
    /// For each input vertex, its index in the surface, or [`NONE`] if no face touches its position.
    pub places: Vec<u32>,
    /// The place at which each region starts, and the last one ends.
    pub(crate) region_starts: Vec<u32>,
}

impl VertexOrder {
    /// Of a mesh that has passed [`Surface::check`](crate::Surface::check).
    pub fn new(positions: &[[f64; 3]], triangles: &[Triangle]) -> Self {
        let welded = weld(positions, triangles);
        let vertex_faces = Csr::vertex_faces(positions.len(), &welded.triangles);
        let (order, closed) = rayon::join(
            || Self::grown_over(&welded, &vertex_faces).0,
            || with_seams_closed(positions, &welded, &vertex_faces),
        );
        // One pair of vertices that a surface joins shifts every later region.
        closed.map_or(order, |closed| Self::grown(&weld(&closed, triangles)).0)
    }

    /// With the input vertex that stands at each place.
    pub(crate) fn grown(welded: &Welded) -> (Self, Vec<u32>) {
        Self::grown_over(welded, &Csr::vertex_faces(welded.representatives.len(), &welded.triangles))
    }

    fn grown_over(welded: &Welded, vertex_faces: &Csr) -> (Self, Vec<u32>) {
        let (vertices, starts) = grow_regions(welded.representatives.len(), &welded.triangles, vertex_faces);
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
        let own = places_in(vertices, welded.representatives.len());
        let place = |&representative: &u32| *own.get(representative as usize).unwrap_or(&NONE);
        Self { places: welded.representatives.par_iter().map(place).collect(), region_starts }
    }
}

fn with_seams_closed(positions: &[[f64; 3]], welded: &Welded, vertex_faces: &Csr) -> Option<Vec<[f64; 3]>> {
    let Welded { representatives, triangles } = welded;
    let is_open = |incident: &mut Vec<_>, vertex: usize| {
        let fan = &vertex_faces[vertex];
        !is_plain(vertex as u32, fan, triangles) && has_open_edge(vertex as u32, fan, triangles, incident)
    };
    let on_border: Vec<bool> = (0..positions.len()).into_par_iter().map_init(Vec::new, is_open).collect();
    let points: Vec<Point> = positions.par_iter().map(|&position| position.into()).collect();
    snapped(positions, representatives, &points, border_faces(triangles, vertex_faces, &on_border).into_iter())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Surface, corners, terrain};

    #[test]
    fn it_is_that_of_the_surface_though_a_hairline_crack_is_closed() {
        let (mut positions, mut triangles) = terrain(40, |x, y| (x / 5.0).sin() * (y / 7.0).cos());
        let own = triangles[500];
        triangles[500] = own.map(|vertex| {
            let [x, y, z] = positions[vertex as usize];
            positions.push([x, y, z + 1e-6]);
            positions.len() as u32 - 1
        });
        let places = VertexOrder::new(&positions, &triangles).places;
        assert_eq!(corners(&places, &triangles[500]), corners(&places, &own));
        assert_eq!(places, Surface::new(&positions, &triangles).unwrap().index_of_input);
    }
}
