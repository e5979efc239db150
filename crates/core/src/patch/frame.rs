//! A patch's tangent frame.

use scanmend_geometry::Offset;
use scanmend_sparse::lanes::{Lanes, Vectors};

/// Three orthonormal axes in world coordinates: two tangents, then the normal.
#[derive(Debug, Clone, Copy, Default)]
pub struct Frame([[f32; 3]; 3]);

impl Frame {
    /// The normal is the members' mean. The first tangent runs across any crease and points
    /// towards it, so that the atoms need not cover every rotation.
    #[inline(always)]
    pub fn fit(offsets: Vectors, normals: Vectors, weights: Lanes) -> Self {
        Self::level(&normals, &weights).across_crease(&normals, &weights).towards_crease(&offsets, &normals, &weights)
    }

    /// The first step of [`Frame::fit`], with any tangents.
    #[inline(always)]
    pub(super) fn level(normals: &Vectors, weights: &Lanes) -> Self {
        let normal = (*normals * *weights).sum().try_normalize(1e-12).unwrap_or_else(Offset::z);
        let helper = if normal.x.abs() < 0.7 { Offset::x() } else { Offset::y() };
        Self::of(normal.cross(&helper).normalize(), normal)
    }

    #[inline(always)]
    pub(super) fn across_crease(&self, normals: &Vectors, &weights: &Lanes) -> Self {
        let [first, second, normal] = self.0.map(Offset::from);
        let (x, y) = (normals.along(first.into()), normals.along(second.into()));
        let (cosine, sine) = ((weights * (x * x - y * y)).sum(), 2.0 * (weights * x * y).sum());
        // Halves the angle of (cosine, sine), by whichever form does not cancel.
        let length = (cosine * cosine + sine * sine).sqrt();
        let (a, b) = if cosine >= 0.0 { (length + cosine, sine) } else { (sine, length - cosine) };
        Self::of((a * first + b * second).try_normalize(1e-15).unwrap_or(first), normal)
    }

    #[inline(always)]
    pub(super) fn towards_crease(&self, offsets: &Vectors, normals: &Vectors, &weights: &Lanes) -> Self {
        let [across, _, normal] = self.0;
        let bend = normals.along(across);
        Self::of(Offset::from(across) * (weights * bend * bend * offsets.along(across)).sum().signum(), normal.into())
    }

    #[inline(always)]
    fn of(first: Offset, normal: Offset) -> Self {
        Self([first.into(), normal.cross(&first).into(), normal.into()])
    }

    #[inline(always)]
    pub fn to_local(&self, world: Vectors) -> Vectors {
        Vectors { x: world.along(self.0[0]), y: world.along(self.0[1]), z: world.along(self.0[2]) }
    }

    #[inline(always)]
    pub fn to_world(&self, local: Vectors) -> Vectors {
        let [u, v, n] = self.0;
        Self([[u[0], v[0], n[0]], [u[1], v[1], n[1]], [u[2], v[2], n[2]]]).to_local(local)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_tangent_points_at_a_crease() {
        let towards = Offset::new(0.6, -0.8, 0.0);
        let (mut offsets, mut normals) = (Vectors::default(), Vectors::default());
        for lane in 0..16 {
            let offset = Offset::new((lane % 4) as f32 - 1.5, (lane / 4) as f32 - 1.5, 0.0);
            let tilt = if offset.dot(&towards) > 1.0 { 0.3 } else { 0.0 };
            offsets.set(lane, offset.into());
            normals.set(lane, (Offset::z() + tilt * towards).normalize().into());
        }
        let frame = Frame::fit(offsets, normals, Lanes::splat(1.0));
        assert!(Offset::from(frame.0[0]).dot(&towards) > 0.99);
        assert!((frame.to_world(frame.to_local(offsets)).get(3) - offsets.get(3)).norm() < 1e-5);
    }
}
