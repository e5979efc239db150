//! A patch's tangent frame.

use scanmend_sparse::lanes::{LANES, Lanes, Vectors, barrier};
use scanmend_sparse::shuffles::sums;

/// Three orthonormal axes in world coordinates: two tangents, then the normal.
#[derive(Debug, Clone, Copy, Default)]
pub struct Frame([[f32; 3]; 3]);

impl Frame {
    /// The normal is the members' mean. The first tangent runs across any crease and points
    /// towards it, so that the atoms need not cover every rotation.
    #[inline(always)]
    pub fn fit(offsets: Vectors, normals: Vectors, weights: Lanes) -> Self {
        Self::fit_each(1, |_| (&offsets, &normals, weights))[0]
    }

    /// The same for up to sixteen patches. Each has a lane, so that they share the roots and divisions.
    #[inline(always)]
    pub fn fit_each<'a>(count: usize, patch: impl Fn(usize) -> (&'a Vectors, &'a Vectors, Lanes)) -> [Self; LANES] {
        let (patches, mut terms) = (0..count.min(LANES), [[Lanes::ZERO; LANES]; 3]);
        for index in patches.clone() {
            let (_, &normals, weights) = patch(index);
            let Vectors { x, y, z } = normals * weights;
            (terms[0][index], terms[1][index], terms[2][index]) = (x, y, z);
            barrier(&mut terms);
        }
        let (zero, one) = (Lanes::ZERO, Lanes::splat(1.0));
        let mean = Vectors { x: sums(&terms[0]), y: sums(&terms[1]), z: sums(&terms[2]) };
        let normal = unit_or(mean, 1e-12, Vectors { x: zero, y: zero, z: one });
        let x = one.gated(Lanes::splat(0.49) - normal.x * normal.x);
        let first = unit_or(normal.cross(Vectors { x, y: one - x, z: zero }), 0.0, normal);
        let second = barrier(normal.cross(first));

        for index in patches.clone() {
            let (_, normals, weights) = patch(index);
            let (x, y) = (normals.along(first.get(index).into()), normals.along(second.get(index).into()));
            (terms[0][index], terms[1][index]) = (weights * (x * x - y * y), weights * x * y);
            barrier(&mut terms);
        }
        // Halves the angle of (cosine, sine), by whichever form does not cancel.
        let (cosine, sine) = (sums(&terms[0]), sums(&terms[1]) * 2.0);
        let length = (cosine * cosine + sine * sine).sqrt();
        let (a, b) = ((length + cosine).or(sine, cosine), sine.or(length - cosine, cosine));
        let across = unit_or(first * a + second * b, 1e-15, first);

        for index in patches.clone() {
            let ((offsets, normals, weights), across) = (patch(index), across.get(index).into());
            let bend = normals.along(across);
            terms[0][index] = weights * bend * bend * offsets.along(across);
            barrier(&mut terms);
        }
        let lean = barrier(sums(&terms[0]));
        let towards = barrier(across * Lanes::from_fn(|index| 1f32.copysign(lean[index])));
        let (along, mut frames) = (barrier(normal.cross(towards)), [Self::default(); LANES]);
        for index in patches {
            frames[index] = Self([towards.get(index).into(), along.get(index).into(), normal.get(index).into()]);
        }
        frames
    }

    #[inline(always)]
    pub fn axes(&self) -> [[f32; 3]; 3] {
        self.0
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

/// The `vectors` at unit length, or `others` where they are no longer than `least`.
#[inline(always)]
fn unit_or(vectors: Vectors, least: f32, others: Vectors) -> Vectors {
    let length = barrier(vectors.dot(vectors).sqrt());
    let (unit, is_long) = (barrier(vectors * (Lanes::splat(1.0) / length)), length - least);
    barrier(Vectors {
        x: unit.x.or(others.x, is_long),
        y: unit.y.or(others.y, is_long),
        z: unit.z.or(others.z, is_long),
    })
}

#[cfg(test)]
mod tests {
    use scanmend_geometry::Offset;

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
