//! Re-triangulates a surface as volumetric reconstruction does, slivers included.

use scanmend_geometry::marching_cubes::Lattice;

use super::Vector;
use super::shape::Shape;

/// How far a sample reaches, in cells: beyond a cube's diagonal, so cut cubes have all corners.
const REACH: f64 = 1.9;
/// Bounds the grid's memory for sprawling shapes.
const MOST_CELLS_ACROSS: f64 = 120.0;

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
    let (positions, triangles) = lattice.trace(reached, |node| grid.nodes[node].0 / grid.nodes[node].1, 0);
    let mut surface = Shape { positions, triangles };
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
