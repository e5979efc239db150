//! Chooses where to look from.

use nalgebra::{Matrix3, Rotation3};
use scanmend_geometry::{Point, Triangle, area_normal, corners};

/// A mesh whose normals add up to this share of its area is one view of a scanner.
const ONE_SIDED: f64 = 0.2;

/// A parallel projection that fits the model into x and y from 0 to 1, with z towards the eye.
pub struct View {
    axes: Matrix3<f64>,
    centre: Point,
}

impl View {
    /// Faces a one-sided scan, and shows any other model's broad side, a little from above.
    pub fn of(positions: &[[f64; 3]], triangles: &[Triangle]) -> Self {
        let shown = if triangles.is_empty() { positions.len() } else { 3 * triangles.len() };
        let vertex = |k: usize| triangles.as_flattened().get(k).map_or(k, |&vertex| vertex as usize);
        let points =
            (0..shown).map(|k| Point::from(positions[vertex(k)])).filter(|point| point.norm_squared().is_finite());
        let mean = points.clone().sum::<Point>() / points.clone().count().max(1) as f64;
        let spread: Matrix3<f64> = points.clone().map(|point| (point - mean) * (point - mean).transpose()).sum();
        let principal = (spread / spread.trace()).try_symmetric_eigen(1e-12, 200);
        let [long, short] = principal.map_or([Point::x(), Point::z()], |eigen| {
            [eigen.eigenvalues.imax(), eigen.eigenvalues.imin()].map(|k| eigen.eigenvectors.column(k).into_owned())
        });
        let normals = triangles.iter().map(|triangle| area_normal(corners(positions, triangle).map(Point::from)));
        let (facing, area) =
            normals.fold((Point::zeros(), 0.0), |(sum, area), normal| (sum + normal, area + normal.norm()));
        let eye = facing.try_normalize(ONE_SIDED * area).unwrap_or(short);
        let sideways = [long, Point::x(), Point::y()].into_iter().find_map(|axis| eye.cross(&axis).try_normalize(0.3));
        let up = sideways.unwrap_or_else(Point::y);
        let axes = Rotation3::from_euler_angles(0.35, 0.3, 0.0)
            * Matrix3::from_columns(&[up.cross(&eye), up, eye]).transpose();

        let unbounded = (Point::repeat(f64::INFINITY), Point::repeat(f64::NEG_INFINITY));
        let (low, high) =
            points.map(|point| axes * (point - mean)).fold(unbounded, |(low, high), at| (low.inf(&at), high.sup(&at)));
        Self { axes: axes / (1.06 * (high - low).xy().max()), centre: mean + axes.transpose() * (low + high) / 2.0 }
    }

    pub fn project(&self, position: [f64; 3]) -> Point {
        (self.axes * (Point::from(position) - self.centre)).add_scalar(0.5)
    }
}
