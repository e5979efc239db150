//! The normals that a file is to hold after a change.

use scanmend_geometry::normals;

use crate::{attributes::Attribute, change::Change, vector::Vector};

/// The normals of a result's vertices or corners. Those of corners keep their places; new ones follow.
pub(crate) fn follow(stored: Option<&Attribute<Vector>>, change: &Change) -> Option<Attribute<Vector>> {
    if let Some(given) = change.normals.filter(|_| stored.is_none_or(|stored| stored.of_corner.is_none())) {
        return Some(Attribute::per_vertex(given.iter().map(|normal| normal.map(f64::from)).collect()));
    }
    Some(match &change.faces {
        Some(faces) => normals::follow(stored?, faces, change.positions),
        None => normals::refresh(stored?, change.polygons(), &change.mesh.positions, change.positions).normals,
    })
}

/// The same, for formats that have a normal on each vertex or none.
pub(crate) fn follow_vertices(stored: Option<Vec<Vector>>, change: &Change) -> Option<Vec<Vector>> {
    follow(stored.map(Attribute::per_vertex).as_ref(), change).map(|normals| normals.values)
}

/// A normal for each of a result's faces, given those of the first faces of the input.
pub(crate) fn follow_faces(stored: &[Vector], change: &Change) -> Vec<Vector> {
    match &change.faces {
        Some(faces) => normals::follow_faces(stored, faces, change.positions),
        None => normals::refresh_faces(stored, change.polygons(), &change.mesh.positions, change.positions),
    }
}
