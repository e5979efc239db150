//! Faces of any size, with the plain vectors that readers and writers use.

pub(crate) use scanmend_geometry::Polygons;

use crate::{blocks, vector::Vector};

/// Appends the faces of the `parts`.
pub(crate) fn append<'a>(all: &mut Polygons, parts: impl IntoIterator<Item = &'a Polygons> + Clone) {
    let mut start = all.corners.len();
    blocks::append(&mut all.corners, parts.clone().into_iter().map(|part| &part.corners));
    for part in parts {
        all.close_faces_like(part, start);
        start += part.corners.len();
    }
}

/// A face's normal, with twice its area as length.
#[inline]
pub(crate) fn area_normal(face: &[u32], positions: &[Vector]) -> Vector {
    scanmend_geometry::polygon_normal(face, positions).into()
}
