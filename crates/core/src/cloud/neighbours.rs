//! Each point's nearest others, and the plane that they lie in.

use std::ops::Index;

use nalgebra::Matrix3;
use rayon::prelude::*;
use scanmend_geometry::{Context, Error, NONE, Offset, Point, RING_SIZE, Ring, complete_rings, pca_normal};

/// The same number for each point, nearest first, without the point itself.
pub struct Neighbours {
    count: usize,
    pub rings: Vec<Ring>,
}

impl Neighbours {
    /// There must be more than `count` points, which is at most [`RING_SIZE`], and most must be near the origin.
    pub fn new(points: &[Point], count: usize, context: &Context) -> Result<Self, Error> {
        let narrowed: Vec<Offset> = points.par_iter().map(|point| point.cast()).collect();
        let mut rings = rayon::iter::repeat_n([NONE; RING_SIZE], points.len()).collect::<Vec<Ring>>();
        complete_rings(&narrowed, &mut rings, |done| context.report(done))?;
        Ok(Self { count, rings })
    }

    pub fn farthest(&self, point: usize) -> usize {
        self[point][self.count - 1] as usize
    }
}

impl Index<usize> for Neighbours {
    type Output = [u32];
    fn index(&self, point: usize) -> &[u32] {
        &self.rings[point][..self.count]
    }
}

/// The least-squares plane of some points.
pub struct Plane {
    pub middle: Point,
    pub normal: Point,
    /// The RMS spread of the points along the normal, and along the plane's short and long axes.
    pub spread: [f64; 3],
}

impl Plane {
    pub fn through(points: impl Iterator<Item = Point> + Clone) -> Self {
        let count = points.clone().count() as f64;
        let middle = points.clone().sum::<Point>() / count;
        let scatter: Matrix3<f64> = points.map(|point| (point - middle) * (point - middle).transpose()).sum();
        let size = scatter.trace().max(f64::MIN_POSITIVE);
        let unit = scatter / size;
        let normal = pca_normal(unit.cast()).cast::<f64>().normalize();
        // The other two eigenvalues follow from the trace, which is 1, and the sum of all three's squares.
        let least = normal.dot(&(unit * normal));
        let half = (1.0 - least) / 2.0;
        let gap = ((unit.norm_squared() - least * least) / 2.0 - half * half).max(0.0).sqrt();
        let spread = [least, half - gap, half + gap].map(|share| (share.max(0.0) * size / count).sqrt());
        Self { middle, normal, spread }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_box_gives_its_half_sides_and_its_thin_axis() {
        let turn = nalgebra::Rotation3::from_euler_angles(0.3, 1.1, -0.7);
        let corner = |k: usize| turn * Point::from_fn(|axis, _| [5.0, 2.0, 0.5][axis] * [-1.0, 1.0][k >> axis & 1]);
        let plane = Plane::through((0..8).map(corner));
        assert!((Point::from(plane.spread) - Point::new(0.5, 2.0, 5.0)).norm() < 1e-5);
        assert!(plane.normal.cross(&(turn * Point::z())).norm() < 1e-5);
    }
}
