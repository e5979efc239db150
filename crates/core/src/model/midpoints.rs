//! A mesh with a free vertex in the middle of each edge, which the upsampling passes move.

use rayon::prelude::*;
use scanmend_geometry::{Error, NONE, Surface, Triangle, corners};

pub struct MidpointSubdivision {
    pub surface: Surface,
    /// For each input triangle, the surface's vertex on the edge from each corner to the next.
    /// It is [`NONE`] for a triangle that has no area and touches no other.
    pub midpoints: Vec<Triangle>,
}

impl MidpointSubdivision {
    pub fn new(positions: &[[f64; 3]], triangles: &[Triangle]) -> Result<Self, Error> {
        let middles_of = |triangle: &Triangle| {
            let ends = corners(positions, triangle);
            [0, 1, 2].map(|side| std::array::from_fn(|axis| (ends[side][axis] + ends[(side + 1) % 3][axis]) / 2.0))
        };
        // Both faces on an edge find the very same middle, and the surface welds them.
        let mut all = positions.to_vec();
        all.par_extend(triangles.par_iter().flat_map_iter(middles_of));
        let quarters = |(face, &[a, b, c]): (usize, &Triangle)| {
            let [ab, bc, ca] = [0, 1, 2].map(|side| (positions.len() + 3 * face + side) as u32);
            [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
        };
        let quarters: Vec<Triangle> = triangles.par_iter().enumerate().flat_map_iter(quarters).collect();
        let mut surface = Surface::new(&all, &quarters)?;
        let (old, new) = surface.index_of_input.split_at(positions.len());
        for &vertex in triangles.as_flattened().iter().map(|&vertex| &old[vertex as usize]).filter(|&&v| v != NONE) {
            surface.pinned[vertex as usize] = true;
        }
        Ok(Self { midpoints: new.as_chunks().0.to_vec(), surface })
    }

    /// The weight of each middle's move at a place in a triangle. This makes it a quadratic patch.
    pub fn shares([a, b, c]: [f64; 3]) -> [f64; 3] {
        [4.0 * a * b, 4.0 * b * c, 4.0 * c * a]
    }
}
