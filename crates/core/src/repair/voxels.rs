//! Which nodes of a unit grid lie inside a closed surface, by its winding number along each column.

use rayon::prelude::*;
use robust::{Coord, orient2d};
use scanmend_geometry::intersections::Face;
use scanmend_geometry::marching_cubes::Lattice;
use scanmend_geometry::{Point, bounds};

/// Nodes are numbered along z first, and each column fills whole words.
pub struct Voxels {
    pub lattice: Lattice,
    inside: Vec<u64>,
}

/// The height at which the line along z through a point passes a face, and 1 if it enters there or else -1.
pub fn passage(face: Face, [x, y]: [f64; 2]) -> Option<(f64, i32)> {
    let flat = |corner: usize| Coord { x: face[corner % 3].x, y: face[corner % 3].y };
    let weights = Point::from([0, 1, 2].map(|corner| orient2d(flat(corner + 1), flat(corner + 2), Coord { x, y })));
    let height = weights.dot(&Point::from(face.map(|corner| corner.z))) / weights.sum();
    (weights.min() > 0.0 || weights.max() < 0.0).then_some((height, if weights.x < 0.0 { 1 } else { -1 }))
}

impl Voxels {
    /// The faces must keep three nodes clear of the grid's sides. They may cross, but must leave no edge open.
    pub fn new(faces: &[Face], size: [usize; 3]) -> Self {
        let column = size[2].next_multiple_of(64);
        let lattice = Lattice { strides: [column * size[1], column, 1] };
        let of_face = |&face: &Face| {
            let (low, high) = bounds(face);
            let nodes =
                (low.x.ceil() as usize..=high.x as usize).flat_map(move |x| span(face, x as f64).map(move |y| [x, y]));
            nodes.filter_map(move |[x, y]| {
                let (height, step) = passage(face, [x as f64, y as f64])?;
                Some(((x * size[1] + y) * column + height.ceil() as usize, step))
            })
        };
        let mut passages: Vec<(usize, i32)> = faces.par_iter().flat_map_iter(of_face).collect();
        passages.par_sort_unstable();
        let mut voxels = Self { inside: vec![0; size[0] * size[1] * column / 64], lattice };
        for along in passages.chunk_by(|a, b| a.0 / column == b.0 / column) {
            let mut winding = 0;
            for pair in along.windows(2) {
                winding += pair[0].1;
                (pair[0].0..pair[1].0).filter(|_| winding != 0).for_each(|node| voxels.set(node));
            }
        }
        voxels
    }

    pub fn is_inside(&self, node: usize) -> bool {
        self.inside[node / 64] >> (node % 64) & 1 == 1
    }

    pub fn set(&mut self, node: usize) {
        self.inside[node / 64] |= 1 << (node % 64);
    }

    /// Whether a node of the cube round `place`, or of one beside it, is inside.
    pub fn is_near(&self, place: Point) -> bool {
        let (base, [x, y, z]) = (self.lattice.node(place.add_scalar(-1.0)), self.lattice.strides);
        (0..64).any(|k| self.is_inside(base + k / 16 * x + k / 4 % 4 * y + k % 4 * z))
    }

    /// The lowest nodes of the cubes that the surface passes through, in order.
    pub fn cut_cubes(&self) -> Vec<usize> {
        let [x, y, _] = self.lattice.strides.map(|stride| stride / 64);
        let in_word = |word: usize| {
            let (mut any, mut all) = (0, u64::MAX);
            for column in [word, word + x, word + y, word + x + y] {
                let (own, above) = (self.inside[column], self.inside[column] >> 1 | self.inside[column + 1] << 63);
                (any, all) = (any | own | above, all & own & above);
            }
            let cut = any & !all;
            (0..if cut == 0 { 0 } else { 64 }).filter(move |bit| cut >> bit & 1 == 1).map(move |bit| 64 * word + bit)
        };
        (0..self.inside.len() - x - y - 1).into_par_iter().flat_map_iter(in_word).collect()
    }
}

/// The rows that a face may cover at `x`.
fn span(face: Face, x: f64) -> std::ops::RangeInclusive<usize> {
    let edges = [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (face[a], face[b]));
    let met = edges.into_iter().filter(|(a, b)| (a.x - x) * (b.x - x) <= 0.0 && a.x != b.x);
    let (low, high) = bounds(met.map(|(a, b)| a.lerp(&b, (x - a.x) / (b.x - a.x))));
    low.y as usize..=high.y.ceil() as usize
}
