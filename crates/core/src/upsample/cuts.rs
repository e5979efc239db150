//! How many pieces each edge is cut into. That depends only on the positions of its ends, so the
//! faces at a seam, in a soup or round a crowded edge all agree.

use rayon::prelude::*;
use scanmend_geometry::{Input, Point, area_normal, corners, weld};

use super::pattern::Division;
use super::quads::Quad;

/// Keeps an edge of exactly one and a half lengths, as grids have, from going either way by rounding.
const TIE_BREAK: f64 = 1e-4;

/// Sides are numbered three to a face, each from the corner of that number.
pub struct Cuts<'a> {
    input: &'a Input<'a>,
    factor: usize,
    edge_length: Option<f64>,
    representatives: Vec<u32>,
    /// For the first vertex at each position, whether all those there are selected.
    is_selected: Vec<bool>,
    /// For each side, whether it is the diagonal of a quad that stays quads. Empty if there are only triangles.
    is_diagonal: Vec<bool>,
}

impl<'a> Cuts<'a> {
    pub fn new(input: &'a Input<'a>, factor: usize, edge_length: Option<f64>) -> Self {
        let representatives = weld(input.positions, &[]).representatives;
        let mut is_selected = vec![true; representatives.len()];
        if let Some(weights) = input.weights {
            let unselected = input.triangles.as_flattened().iter().filter(|&&vertex| weights[vertex as usize] == 0.0);
            unselected.for_each(|&vertex| is_selected[representatives[vertex as usize] as usize] = false);
        }
        let mut cuts = Self { input, factor, edge_length, representatives, is_selected, is_diagonal: Vec::new() };
        let diagonals = |face: usize| {
            let grid = cuts.grid(face);
            [0, 1, 2].map(|corner| grid.is_some_and(|(quad, _)| !quad.sides.contains(&(3 * face + corner))))
        };
        let faces = (0..input.polygons.map_or(0, <[u32]>::len)).into_par_iter();
        cuts.is_diagonal = faces.flat_map_iter(diagonals).collect();
        cuts
    }

    /// The quad that `face` is a half of, and the pieces of its sides 0 and 1, if the opposite sides have as many.
    pub fn grid(&self, face: usize) -> Option<(Quad, [u32; 2])> {
        let quad = Quad::of(self.input, face)?;
        let [a, b, c, d] = quad.sides.map(|side| self.pieces(side));
        (a == c && b == d).then_some((quad, [a, b]))
    }

    pub fn ends(&self, side: usize) -> [u32; 2] {
        let triangle = self.input.triangles[side / 3];
        [triangle[side % 3], triangle[(side + 1) % 3]]
    }

    pub fn pieces(&self, side: usize) -> u32 {
        self.wanted(side) as u32
    }

    pub fn division(&self, face: usize) -> Division {
        let sides = [0, 1, 2].map(|corner| 3 * face + corner);
        let spacing = self.edge_length.filter(|_| self.are_selected(&self.input.triangles[face]));
        Division { pieces: sides.map(|side| self.pieces(side)), lengths: sides.map(|side| self.length(side)), spacing }
    }

    /// The most pieces of any edge.
    pub fn fineness(&self) -> usize {
        (0..3 * self.input.triangles.len()).into_par_iter().map(|side| self.pieces(side)).max().unwrap_or(1) as usize
    }

    /// Exact for a factor, and within a few per cent for a short edge length.
    pub fn expected_triangles(&self) -> f64 {
        let of_face = |(face, triangle): (usize, &[u32; 3])| {
            if let Some((quad, _)) = self.grid(face) {
                return self.wanted(quad.sides[0]) * self.wanted(quad.sides[1]);
            }
            let [a, b, c] = [0, 1, 2].map(|corner| self.wanted(3 * face + corner));
            let by_area = self.edge_length.filter(|_| self.are_selected(triangle)).map_or(0.0, |length| {
                area_normal(corners(self.input.positions, triangle).map(Point::from)).norm()
                    / 0.75f64.sqrt()
                    / length
                    / length
            });
            if a == b && b == c { a * a } else { by_area.max(a + b + c - 2.0) }
        };
        self.input.triangles.iter().enumerate().map(of_face).sum()
    }

    /// For each side that is cut, the first side with the same vertices, and the first with the same
    /// positions whose face has not collapsed.
    pub fn leaders(&self) -> Vec<[u32; 2]> {
        let count = 3 * self.input.triangles.len() as u32;
        let key = |[a, b]: [u32; 2]| u64::from(a.min(b)) << 32 | u64::from(a.max(b));
        let entry = |side: u32| {
            let ends = self.ends(side as usize);
            (key(ends.map(|end| self.representatives[end as usize])), key(ends), side)
        };
        let mut sides: Vec<_> =
            (0..count).into_par_iter().filter(|&side| self.pieces(side as usize) > 1).map(entry).collect();
        sides.par_sort_unstable();
        let has_collapsed = |side: u32| {
            let [a, b, c] = corners(&self.representatives, &self.input.triangles[side as usize / 3]);
            a == b || b == c || c == a
        };
        let mut leaders: Vec<[u32; 2]> = (0..count).map(|side| [side; 2]).collect();
        for edge in sides.chunk_by(|a, b| a.0 == b.0) {
            let placer = edge.iter().map(|entry| entry.2).min_by_key(|&side| (has_collapsed(side), side));
            for same in edge.chunk_by(|a, b| a.1 == b.1) {
                same.iter().for_each(|entry| leaders[entry.2 as usize] = [same[0].2, placer.unwrap_or(same[0].2)]);
            }
        }
        leaders
    }

    fn wanted(&self, side: usize) -> f64 {
        match self.edge_length {
            _ if self.is_diagonal.get(side) == Some(&true) || !self.are_selected(&self.ends(side)) => 1.0,
            Some(length) => (self.length(side) / length + TIE_BREAK).round().max(1.0),
            None => self.factor as f64,
        }
    }

    fn are_selected(&self, vertices: &[u32]) -> bool {
        self.input.weights.is_none()
            || vertices.iter().all(|&vertex| self.is_selected[self.representatives[vertex as usize] as usize])
    }

    fn length(&self, side: usize) -> f64 {
        let [from, to] = self.ends(side).map(|end| Point::from(self.input.positions[end as usize]));
        (to - from).norm()
    }
}
