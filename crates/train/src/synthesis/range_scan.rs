//! A surface as a depth camera looking down the z axis triangulates it.

use nalgebra::Vector2;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use scanmend_geometry::raster::{Fragment, rasterise};

use super::sweep::Diagonals;
use super::{Shape, Vector};

/// Bounds the depth buffer's memory for sprawling shapes.
const MOST_PIXELS_ACROSS: f64 = 300.0;

/// The z of a triangle at `place`. Minus infinity beside it, or if it faces away.
pub fn depth_in([a, b, c]: [Vector; 3], place: Vector2<f64>) -> f64 {
    let (p, twice_area) = (place - a.xy(), (b - a).xy().perp(&(c - a).xy()));
    let (s, t) = (p.perp(&(c - a).xy()) / twice_area, (b - a).xy().perp(&p) / twice_area);
    let is_seen = twice_area > 0.0 && s.min(t).min(1.0 - s - t) > -1e-9;
    if is_seen { a.z + s * (b.z - a.z) + t * (c.z - a.z) } else { f64::NEG_INFINITY }
}

/// The highest z over each pixel, row by row, or minus infinity. `shape` is in pixels, and lies within `size`.
pub fn depth_image(shape: &Shape, size: Vector2<usize>) -> Vec<f64> {
    let mut depths = vec![f64::NEG_INFINITY; size.x * size.y];
    for &triangle in &shape.triangles {
        if shape.area_normal(triangle).z > 0.0 {
            let keep = |Fragment { pixel, depth, .. }| depths[pixel] = depths[pixel].max(depth);
            rasterise(shape.corners(triangle), size.into(), keep);
        }
    }
    depths
}

/// An orthographic view with about `samples` vertices, in units of pixels, cut at depth jumps.
pub fn range_scan(shape: &Shape, samples: usize, rng: &mut ChaCha8Rng) -> Shape {
    let (low, high) = shape.bounds();
    let facing: f64 = shape.triangles.iter().map(|&t| shape.area_normal(t).z.max(0.0) / 2.0).sum();
    let pixel = (facing / samples as f64).sqrt().max((high - low).max() / MOST_PIXELS_ACROSS);
    let size = ((high - low) / pixel).map(|x| x as usize + 2);
    let mut in_pixels = shape.clone();
    in_pixels.transform(|p| (p - low) / pixel);
    let depths = depth_image(&in_pixels, size.xy());
    let positions =
        depths.iter().enumerate().map(|(i, &z)| Vector::new((i % size.x) as f64, (i / size.x) as f64, z)).collect();
    let mut grid = Shape { positions, triangles: Vec::new() };
    let diagonals = if rng.random_bool(0.8) { Diagonals::Uniform } else { Diagonals::Random };
    for corner in (0..size.y - 1).flat_map(|y| (0..size.x - 1).map(move |x| y * size.x + x)) {
        let quad = [0, 1, size.x + 1, size.x].map(|by| (corner + by) as u32);
        grid.triangles.extend(diagonals.split(quad, 0, rng));
    }
    let jump = rng.random_range(2.5..5.0);
    // A missed pixel makes a difference infinite or NaN, and either fails the comparison.
    grid.retain(|t| (0..3).all(|i| (depths[t[i] as usize] - depths[t[(i + 1) % 3] as usize]).abs() < jump))
}

#[cfg(test)]
mod tests {
    use super::super::{polyhedra::sphere, test_rng};
    use super::*;

    #[test]
    fn a_scan_of_a_sphere_is_its_near_half() {
        let scan = range_scan(&sphere(5), 2000, &mut test_rng(0));
        let radius = (2000.0 / std::f64::consts::PI).sqrt();
        assert!((1750..2020).contains(&scan.positions.len()));
        assert!(scan.positions.iter().all(|p| p.z > radius && (p.add_scalar(-radius).norm() - radius).abs() < 0.05));
        assert!(scan.triangles.iter().all(|&t| scan.area_normal(t).z > 0.0));
    }
}
