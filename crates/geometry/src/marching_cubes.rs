//! Marching cubes. Contours are traced over each cube's faces, so no case table is needed.

use crate::{Map, Point, Triangle, rank};

/// Each face's corners, anticlockwise from outside. Bit `a` of a corner is its offset on axis `a`.
const FACES: [[usize; 4]; 6] = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];

/// The numbering of a grid's nodes. It has at least two along each axis.
pub struct Lattice {
    pub strides: [usize; 3],
}

impl Lattice {
    /// The lowest corner of the cube that holds `place`.
    pub fn node(&self, place: Point) -> usize {
        (0..3).map(|axis| place[axis] as usize * self.strides[axis]).sum()
    }

    /// The corners of the cube whose lowest is `base`.
    pub fn cube(&self, base: usize) -> [usize; 8] {
        std::array::from_fn(|c| base + (0..3).map(|a| (c >> a & 1) * self.strides[a]).sum::<usize>())
    }

    pub fn position(&self, node: usize) -> Point {
        let next = |stride: usize| self.strides.into_iter().filter(|&other| other > stride).min().unwrap_or(usize::MAX);
        self.strides.map(|stride| (node % next(stride) / stride) as f64).into()
    }

    /// The surface where `value` changes sign, in those cubes over `bases` whose values are all finite.
    /// Programs differ in how they cut each case's polygon into triangles. `table` picks one way, and 0 makes fans.
    pub fn trace(
        &self,
        bases: impl Iterator<Item = usize>,
        value: impl Fn(usize) -> f32,
        table: u32,
    ) -> (Vec<Point>, Vec<Triangle>) {
        let (mut points, mut triangles, mut names) = (Vec::new(), Vec::new(), Map::default());
        let (mut links, mut polygon) = (Vec::new(), Vec::new());
        for base in bases {
            let nodes = self.cube(base);
            let values = nodes.map(|node| f64::from(value(node)));
            if values.iter().any(|v| !v.is_finite()) {
                continue;
            }
            let mut crossing = |a: usize, b: usize| {
                *names.entry((nodes[a.min(b)], nodes[a.max(b)])).or_insert_with(|| {
                    // Keeping off the nodes leaves every triangle some area.
                    let t = (values[a] / (values[a] - values[b])).clamp(0.005, 0.995);
                    points.push(self.position(nodes[a]).lerp(&self.position(nodes[b]), t));
                    points.len() as u32 - 1
                })
            };
            // Each run of inside corners is cut off on its own, as the neighbouring cube also does.
            for face in FACES {
                let inside = |i: usize| values[face[i % 4]] < 0.0;
                for entry in (0..4).filter(|&i| !inside(i) && inside(i + 1)) {
                    let exit = entry + (1..4).take_while(|by| inside(entry + by)).count();
                    links.push([entry, exit].map(|i| crossing(face[i % 4], face[(i + 1) % 4])));
                }
            }
            while let Some([first, mut next]) = links.pop() {
                polygon.clear();
                while let Some(link) = links.iter().position(|link| link[0] == next) {
                    polygon.push(next);
                    next = links.swap_remove(link)[1];
                }
                polygon.insert(0, first);
                let mut choice = values.iter().fold(table, |case, &value| case.rotate_left(1) ^ u32::from(value < 0.0));
                while polygon.len() > 2 {
                    choice = rank(choice);
                    let (ear, count) = (if table == 0 { 1 } else { choice as usize % polygon.len() }, polygon.len());
                    triangles.push([count - 1, 0, 1].map(|by| polygon[(ear + by) % count]));
                    polygon.remove(ear);
                }
            }
        }
        (points, triangles)
    }
}
