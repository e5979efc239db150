//! Sums of squared distances to planes.

use crate::Point;

/// The error at `x` is `x·Ax + 2 b·x + c`. `x` is measured from a point nearby, so that no digits cancel.
#[derive(Debug, Clone, Copy, Default)]
pub struct Quadric {
    /// Of the symmetric `A`: the diagonal, and the entries `yz`, `zx` and `xy`.
    diagonal: Point,
    off_diagonal: Point,
    b: Point,
    c: f64,
}

impl Quadric {
    /// Adds the plane through the origin. The distance to it is scaled by the length of `normal`.
    #[inline]
    pub fn add_plane(&mut self, normal: &Point, weight: f64) {
        let scaled = normal * weight;
        self.diagonal += scaled.component_mul(normal);
        self.off_diagonal += scaled.yzx().component_mul(&normal.zxy());
    }

    #[inline]
    pub fn plus(&self, other: &Self) -> Self {
        Self {
            diagonal: self.diagonal + other.diagonal,
            off_diagonal: self.off_diagonal + other.off_diagonal,
            b: self.b + other.b,
            c: self.c + other.c,
        }
    }

    /// The same errors, with `origin` as the origin.
    #[inline]
    pub fn seen_from(&self, origin: &Point) -> Self {
        let b = product(&self.diagonal, &self.off_diagonal, origin) + self.b;
        Self { b, c: origin.dot(&(b + self.b)) + self.c, ..*self }
    }

    #[inline]
    pub fn error(&self, at: &Point) -> f64 {
        self.seen_from(at).c.max(0.0)
    }

    /// Where the error is least. A pull to the origin, of this share of the planes' weight, settles the
    /// directions in which a flat or a crease is free. It is not finite without planes.
    #[inline]
    pub fn minimum(&self, damping: f64) -> Point {
        let (d, o) = (self.diagonal.add_scalar(damping * self.diagonal.sum()), self.off_diagonal);
        // The adjugate.
        let diagonal = d.yzx().component_mul(&d.zxy()) - o.component_mul(&o);
        let off_diagonal = o.yzx().component_mul(&o.zxy()) - d.component_mul(&o);
        let determinant = d.x * diagonal.x + o.z * off_diagonal.z + o.y * off_diagonal.y;
        product(&diagonal, &off_diagonal, &self.b) * (-1.0 / determinant)
    }
}

#[inline]
fn product(diagonal: &Point, off_diagonal: &Point, x: &Point) -> Point {
    diagonal.component_mul(x) + off_diagonal.zxy().component_mul(&x.yzx()) + off_diagonal.yzx().component_mul(&x.zxy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_planes_give_their_distances_and_the_point_where_they_meet() {
        let normals = [Point::new(1.0, 2.0, 0.5), Point::new(-1.0, 0.3, 2.0), Point::new(0.7, -2.0, 1.0)];
        let (meeting, mut quadric) = (Point::new(3.0, -1.0, 2.0), Quadric::default());
        normals.iter().for_each(|normal| quadric.add_plane(normal, 2.0));
        let (quadric, at) = (quadric.seen_from(&-meeting), Point::new(0.2, 0.4, -0.9));
        let expected: f64 = normals.iter().map(|normal| 2.0 * normal.dot(&(at - meeting)).powi(2)).sum();
        assert!((quadric.error(&at) - expected).abs() < 1e-9 && (quadric.minimum(0.0) - meeting).norm() < 1e-9);
    }
}
