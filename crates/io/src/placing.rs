//! Where a scene puts a mesh that is stored in a frame of its own.

use nalgebra::{Matrix3, Matrix4, Vector3};

use crate::vector::{Vector, unit};

#[derive(Clone, Copy)]
pub(crate) struct Placing {
    linear: Matrix3<f64>,
    inverse: Matrix3<f64>,
    shift: Vector3<f64>,
}

impl Placing {
    /// `None` if it squashes the mesh flat, which is a way to hide one.
    pub fn new(matrix: Matrix4<f64>) -> Option<Self> {
        let linear: Matrix3<f64> = matrix.fixed_view::<3, 3>(0, 0).into();
        let inverse = linear.try_inverse().filter(|inverse| inverse.iter().all(|value| value.is_finite()))?;
        Some(Self { linear, inverse, shift: matrix.fixed_view::<3, 1>(0, 3).into() })
    }

    pub fn position(&self, local: Vector) -> Vector {
        (self.linear * Vector3::from(local) + self.shift).into()
    }

    pub fn local_position(&self, position: Vector) -> Vector {
        (self.inverse * (Vector3::from(position) - self.shift)).into()
    }

    pub fn normal(&self, local: Vector) -> Vector {
        unit(self.inverse.tr_mul(&Vector3::from(local)).into())
    }

    pub fn local_normal(&self, normal: Vector) -> Vector {
        unit(self.linear.tr_mul(&Vector3::from(normal)).into())
    }

    pub fn is_mirror(&self) -> bool {
        self.linear.determinant() < 0.0
    }

    /// A mirror turns the winding over, in either direction.
    pub fn wound(&self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        if self.is_mirror() { [a, c, b] } else { [a, b, c] }
    }
}
