//! Re-triangulates a surface as volumetric reconstruction does, slivers included.
//!
//! Contours are traced over each cube's faces, so no case table is needed.

use std::collections::HashMap;

use scanmend_geometry::rank;

use super::Vector;
use super::shape::Shape;

/// How far a sample reaches, in cells: beyond a cube's diagonal, so cut cubes have all corners.
const REACH: f64 = 1.9;
/// Bounds the grid's memory for sprawling shapes.
const MOST_CELLS_ACROSS: f64 = 120.0;
/// Each face's corners, anticlockwise from outside. Bit `a` of a corner is its offset on axis `a`.
const FACES: [[usize; 4]; 6] = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];

/// The numbering of a grid's nodes.
pub struct Lattice {
    pub strides: [usize; 3],
}

/// Weighted sums of signed distances, and the sums of the weights.
struct Grid {
    strides: [usize; 3],
    nodes: Vec<(f32, f32)>,
}

/// Contours `shape` on cubes `cell` wide. A higher `sharpness` (3 to 12) rounds creases less.
pub fn contour(shape: &Shape, cell: f64, sharpness: i32) -> Shape {
    let (low, high) = shape.bounds();
    let cell = cell.max((high - low).max() / MOST_CELLS_ACROSS);
    let origin = low.add_scalar(-(REACH + 1.37) * cell);
    let size = ((high - origin) / cell).map(|x| (x + REACH) as usize + 3);
    let lattice = Lattice { strides: [1, size.x, size.x * size.y] };
    let mut grid = Grid { strides: lattice.strides, nodes: vec![(0.0, 0.0); size.product()] };
    shape.for_each_sample(cell / 1.2, |sample, normal, area| {
        grid.splat((sample - origin) / cell, normal, area, sharpness)
    });
    // The outermost nodes are out of every sample's reach, so no cube wraps around.
    let reached = (0..grid.nodes.len()).filter(|&node| grid.nodes[node].1 > 0.0);
    let mut surface = lattice.trace(reached, |node| grid.nodes[node].0 / grid.nodes[node].1, 0);
    surface.transform(|p| origin + p * cell);
    surface
}

impl Grid {
    fn splat(&mut self, sample: Vector, normal: Vector, weight: f64, sharpness: i32) {
        let span = |axis: usize| (sample[axis] - REACH) as usize + 1..(sample[axis] + REACH) as usize + 1;
        for z in span(2) {
            for y in span(1) {
                for x in span(0) {
                    let offset = Vector::new(x as f64, y as f64, z as f64) - sample;
                    let closeness = 1.0 - offset.norm_squared() / (REACH * REACH);
                    if closeness > 0.0 {
                        let weight = weight * closeness.powi(sharpness);
                        let node = &mut self.nodes[x + y * self.strides[1] + z * self.strides[2]];
                        node.0 += (weight * normal.dot(&offset)) as f32;
                        node.1 += weight as f32;
                    }
                }
            }
        }
    }
}

impl Lattice {
    /// The lowest corner of the cube that holds `place`.
    pub fn node(&self, place: Vector) -> usize {
        (0..3).map(|axis| place[axis] as usize * self.strides[axis]).sum()
    }

    /// The corners of the cube whose lowest is `base`.
    pub fn cube(&self, base: usize) -> [usize; 8] {
        std::array::from_fn(|c| base + (0..3).map(|a| (c >> a & 1) * self.strides[a]).sum::<usize>())
    }

    pub fn position(&self, node: usize) -> Vector {
        let [_, row, slab] = self.strides;
        Vector::new((node % row) as f64, (node % slab / row) as f64, (node / slab) as f64)
    }

    /// The surface where `value` changes sign, in those cubes over `bases` whose values are all finite.
    /// Programs differ in how they cut each case's polygon into triangles. `table` picks one way, and 0 makes fans.
    pub fn trace(&self, bases: impl Iterator<Item = usize>, value: impl Fn(usize) -> f32, table: u32) -> Shape {
        let (mut surface, mut names) = (Shape::default(), HashMap::new());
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
                    surface.positions.push(self.position(nodes[a]).lerp(&self.position(nodes[b]), t));
                    surface.positions.len() as u32 - 1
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
                    surface.triangles.push([count - 1, 0, 1].map(|by| polygon[(ear + by) % count]));
                    polygon.remove(ear);
                }
            }
        }
        surface
    }
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::sphere;
    use super::*;

    #[test]
    fn a_sphere_is_rebuilt_closed_and_round() {
        let surface = contour(&sphere(4), 0.1, 6);
        assert!(surface.positions.iter().all(|p| (p.norm() - 1.0).abs() < 0.01));
        assert!((surface.closed_volume() - 4.189).abs() < 0.05);
    }
}
