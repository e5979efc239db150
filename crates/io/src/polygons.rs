//! Faces of any size, with the plain vectors that readers and writers use.

pub(crate) use scanmend_geometry::Polygons;

use crate::vector::Vector;

/// A face's normal, with twice its area as length.
#[inline]
pub(crate) fn area_normal(face: &[u32], positions: &[Vector]) -> Vector {
    scanmend_geometry::polygon_normal(face, positions).into()
}
