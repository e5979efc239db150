//! Divides the triangles and quads of a mesh, and lifts the new vertices onto the curved surface.

use rayon::prelude::*;
use scanmend_geometry::memory::check_room;
use scanmend_geometry::{Blend, Context, Error, Input, Place, Point, Remap, Triangle, corners};

use super::Options;
use super::curved::Curved;
use super::cuts::Cuts;
use super::pattern::Pattern;
use super::quads::Quad;
use crate::memory::costs;
use crate::operation::Outcome;
use crate::report::{Figure, Report};

/// About so many vertices are made by one thread at a time, and so many blocks between reports.
const BLOCK: usize = 4096;
const WAVE: usize = 64;

/// New vertices and triangles.
#[derive(Default)]
struct Block {
    positions: Vec<[f64; 3]>,
    blends: Vec<Blend>,
    triangles: Vec<Triangle>,
    source_faces: Vec<u32>,
    /// As in a [`Remap`], but counted from the block's first triangle.
    quads: Vec<u32>,
    places: Vec<(u32, [Place; 3])>,
}

/// Upsamples a mesh that has passed [`Input::check`].
pub fn upsample(input: &Input, options: &Options, context: &Context) -> Result<Outcome, Error> {
    context.install(|| {
        context.report(0.0)?;
        let cuts = Cuts::new(input, options.factor, options.edge_length);
        check_room(cuts.expected_triangles(), "triangles", costs::NEW_TRIANGLE)?;
        let mut positions = input.positions.to_vec();
        let remap = match cuts.fineness() {
            1 => Remap::unchanged(positions.len(), input.triangles),
            fineness => {
                let curved = Curved::new(input, fineness, options.dictionary.as_ref(), &context.span(0.02, 0.6))?;
                Divider::new(input, cuts, curved).run(&mut positions, &context.span(0.6, 1.0))?
            }
        };
        context.report(1.0)?;
        let whole = remap.source_faces.chunk_by(|a, b| a == b).filter(|pieces| pieces.len() == 1).count();
        let (added, triangles) = (positions.len() - input.positions.len(), remap.triangles.len() - whole);
        let summary = match added {
            0 => "added no vertices: no edge needs cutting".into(),
            _ => format!("divided {} triangles into {triangles}; new vertices: {added}", input.triangles.len() - whole),
        };
        let report = Report::new(summary, [(Figure::VerticesAdded, added as f64)]);
        Ok(Outcome { positions, remap: Some(remap), normals: None, report })
    })
}

/// Numbers the new vertices face by face. A face makes those within it, and those on each side
/// that it is the first to use.
struct Divider<'a> {
    input: &'a Input<'a>,
    cuts: Cuts<'a>,
    curved: Curved,
    /// For each side, three to a face, the first side with the same vertices, and the one whose
    /// face places the points for all sides with the same positions.
    leaders: Vec<[u32; 2]>,
    /// The first vertex that each face makes, and then the count of all.
    starts: Vec<u32>,
}

impl<'a> Divider<'a> {
    fn new(input: &'a Input<'a>, cuts: Cuts<'a>, curved: Curved) -> Self {
        let mut divider = Self { input, leaders: cuts.leaders(), cuts, curved, starts: Vec::new() };
        let made = |face: usize| divider.made_on_sides(3 * face..3 * face + 3) + divider.made_within(face);
        let counts: Vec<u32> = (0..input.triangles.len()).into_par_iter().map(made).collect();
        divider.starts.push(input.positions.len() as u32);
        counts.iter().enumerate().for_each(|(face, count)| divider.starts.push(divider.starts[face] + count));
        divider
    }

    fn made_on_sides(&self, sides: std::ops::Range<usize>) -> u32 {
        sides.filter(|&side| self.leaders[side][0] as usize == side).map(|side| self.cuts.pieces(side) - 1).sum()
    }

    fn run(&self, positions: &mut Vec<[f64; 3]>, context: &Context) -> Result<Remap, Error> {
        let (faces, old_vertices) = (self.input.triangles.len(), positions.len());
        let mut remap = Remap::unchanged(old_vertices, &[]);
        let mut ends = vec![0];
        for face in 1..=faces {
            let first = ends[ends.len() - 1];
            if face == faces || (self.starts[face] - self.starts[first]) as usize + face - first >= BLOCK {
                ends.push(face);
            }
        }
        let blocks: Vec<&[usize]> = ends.windows(2).collect();
        for wave in blocks.chunks(WAVE) {
            context.report(wave[0][0] as f64 / faces as f64)?;
            for block in wave.par_iter().map(|ends| self.divide(ends[0]..ends[1])).collect::<Vec<_>>() {
                let first = remap.triangles.len() as u32;
                remap.quads.extend(block.quads.iter().map(|triangle| first + triangle));
                remap.places.extend(block.places.iter().map(|&(triangle, places)| (first + triangle, places)));
                remap.source_vertices.extend(block.blends.iter().map(Blend::nearest_vertex));
                positions.extend(block.positions);
                remap.blends.extend(block.blends);
                remap.triangles.extend(block.triangles);
                remap.source_faces.extend(block.source_faces);
            }
        }
        Ok(remap)
    }

    /// The same as [`Cuts::grid`], unless the quad stays whole.
    fn grid(&self, face: usize) -> Option<(Quad, [u32; 2])> {
        self.cuts.grid(face).filter(|(_, pieces)| *pieces != [1, 1])
    }

    /// Those within a quad are made by its first triangle.
    fn made_within(&self, face: usize) -> u32 {
        match self.grid(face) {
            Some((quad, [n, m])) => u32::from(face == quad.first()) * (n - 1) * (m - 1),
            None => self.cuts.division(face).inner_count() as u32,
        }
    }

    /// Gives the vertex so many steps along a side, short of its end.
    fn side_vertices(&self, side: usize, pieces: u32) -> impl Fn(u32) -> u32 + use<> {
        let (from, leader) = (self.cuts.ends(side)[0], self.leaders[side][0] as usize);
        let first = self.starts[leader / 3] + self.made_on_sides(leader / 3 * 3..leader);
        let is_along = self.cuts.ends(leader)[0] == from;
        move |step| if step == 0 { from } else { first + if is_along { step } else { pieces - step } - 1 }
    }

    fn divide(&self, faces: std::ops::Range<usize>) -> Block {
        let (mut block, mut pattern, mut vertices) = (Block::default(), Pattern::default(), Vec::new());
        for face in faces {
            let division = self.cuts.division(face);
            vertices.clear();
            for (side, pieces) in (3 * face..).zip(division.pieces) {
                let [from, to] = self.cuts.ends(side);
                vertices.extend((0..pieces).map(self.side_vertices(side, pieces)));
                for step in (1..pieces).filter(|_| self.leaders[side][0] as usize == side) {
                    let share = step as f32 / pieces as f32;
                    block.positions.push(self.on_side(side, step, pieces).into());
                    block.blends.push(Blend { vertices: [from, to, from], weights: [1.0 - share, share, 0.0] });
                }
            }
            if let Some((quad, pieces)) = self.grid(face) {
                self.divide_quad(face, quad, pieces, &mut block);
            } else {
                division.lay_out(&mut pattern);
                vertices.extend(self.starts[face + 1] - pattern.inner.len() as u32..self.starts[face + 1]);
                pattern.inner.iter().for_each(|&place| self.add_inner_vertex(face, place, &mut block));
                block.triangles.extend(pattern.triangles.iter().map(|triangle| corners(&vertices, triangle)));
            }
            block.source_faces.resize(block.triangles.len(), face as u32);
        }
        block
    }

    fn add_inner_vertex(&self, face: usize, place: [f64; 3], block: &mut Block) {
        block.positions.push((self.flat(face, place) + self.curved.offset(face, place)).into());
        block.blends.push(Blend { vertices: self.input.triangles[face], weights: place.map(|share| share as f32) });
    }

    /// Adds the cells whose middles lie in `face`.
    fn divide_quad(&self, face: usize, quad: Quad, [n, m]: [u32; 2], block: &mut Block) {
        let places = quad.places(self.input);
        let at = |i: f64, j: f64| places(i / f64::from(n), j / f64::from(m));
        if face == quad.first() {
            for (i, j) in (1..m).flat_map(|j| (1..n).map(move |i| (i, j))) {
                let (half, place) = at(i.into(), j.into());
                self.add_inner_vertex(half, place, block);
            }
        }
        let first_inner = self.starts[quad.first() + 1] - (n - 1) * (m - 1);
        let along = [0, 1, 2, 3].map(|k| self.side_vertices(quad.sides[k], [n, m][k % 2]));
        // Each place is to the bit what its vertex's blend gives, or rounding would open seams.
        let on_side = |k: usize, step: u32| {
            let (side, pieces) = (quad.sides[k], [n, m][k % 2]);
            let is_along = step == 0 || self.cuts.ends(self.leaders[side][0] as usize)[0] == self.cuts.ends(side)[0];
            let share = (if is_along { step } else { pieces - step }) as f32 / pieces as f32;
            let mut weights = if is_along { [1.0 - share, share, 0.0] } else { [share, 1.0 - share, 0.0] };
            weights.rotate_right(side % 3);
            (along[k](step), Place { triangle: (side / 3) as u32, weights }.normalised())
        };
        let corner = |[i, j]: [u32; 2]| match (i, j) {
            (_, 0) if i < n => on_side(0, i),
            _ if i == n && j < m => on_side(1, j),
            (1.., _) if j == m => on_side(2, n - i),
            (0, _) => on_side(3, m - j),
            _ => {
                let (half, place) = at(i.into(), j.into());
                let place = Place { triangle: half as u32, weights: place.map(|share| share as f32) };
                (first_inner + (j - 1) * (n - 1) + i - 1, place.normalised())
            }
        };
        let cells = (0..m).flat_map(|j| (0..n).map(move |i| (i, j)));
        for (i, j) in cells.filter(|&(i, j)| at(f64::from(i) + 0.5, f64::from(j) + 0.5).0 == face) {
            let [a, b, c, d] = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]].map(corner);
            block.quads.push(block.triangles.len() as u32);
            for half in [[a, b, c], [a, c, d]] {
                if half.iter().any(|(_, place)| place.triangle as usize != face) {
                    block.places.push((block.triangles.len() as u32, half.map(|(_, place)| place)));
                }
                block.triangles.push(half.map(|(vertex, _)| vertex));
            }
        }
    }

    /// The same to the bit from every side with these ends' positions.
    fn on_side(&self, side: usize, step: u32, pieces: u32) -> Point {
        let placer = self.leaders[side][1] as usize;
        let [[from, to], [own, _]] = [placer, side].map(|side| self.cuts.ends(side).map(|end| self.at(end)));
        if from == to {
            return from;
        }
        let share = f64::from(if own == from { step } else { pieces - step }) / f64::from(pieces);
        let mut place = [1.0 - share, share, 0.0];
        place.rotate_right(placer % 3);
        from + (to - from) * share + self.curved.offset(placer / 3, place)
    }

    /// As steps from a corner, so that a coordinate which the three share stays exact.
    fn flat(&self, face: usize, [_, to_b, to_c]: [f64; 3]) -> Point {
        let [a, b, c] = self.input.triangles[face].map(|vertex| self.at(vertex));
        a + (b - a) * to_b + (c - a) * to_c
    }

    fn at(&self, vertex: u32) -> Point {
        self.input.positions[vertex as usize].into()
    }
}
