//! Refreshes stored normals after vertices moved. Each keeps its length and its side.

mod cloud;
mod corners;

use crate::{
    attributes::Attribute,
    movement::Movement,
    polygons::{Polygons, area_normal},
    vector::{Vector, dot, length, scale},
};

/// Stored normals after a refresh.
pub(crate) struct Refreshed {
    /// The original values in their places, followed by those split off from them.
    pub normals: Attribute<Vector>,
    /// For each value split off, the original that its corners used to share.
    pub parents: Vec<u32>,
}

/// Refreshes the normals of vertices or corners. Those of vertices are never split.
pub(crate) fn refresh(stored: &Attribute<Vector>, polygons: &Polygons, movement: Movement) -> Refreshed {
    if !movement.any() {
        Refreshed { normals: stored.clone(), parents: Vec::new() }
    } else if polygons.corners.is_empty() {
        Refreshed { normals: Attribute::per_vertex(cloud::refresh(&stored.values, movement)), parents: Vec::new() }
    } else {
        corners::refresh(stored, polygons, movement)
    }
}

/// Refreshes one normal per face.
pub(crate) fn refresh_faces(stored: &[Vector], polygons: &Polygons, movement: Movement) -> Vec<Vector> {
    let refreshed = stored.iter().enumerate().map(|(face, &normal)| {
        let face = polygons.face(face);
        if !face.iter().any(|&vertex| movement.moved(vertex as usize)) {
            return normal;
        }
        redirect(normal, area_normal(face, movement.old), area_normal(face, movement.new))
    });
    refreshed.collect()
}

/// Points `stored` along `new`, or against it if it pointed against `old`. A stored normal with
/// no direction, or a surface with none, leaves it as it is.
fn redirect(stored: Vector, old: Vector, new: Vector) -> Vector {
    let reference = if old == [0.0; 3] { new } else { old };
    let factor = length(stored) / length(new);
    if !factor.is_normal() {
        return stored;
    }
    scale(new, if dot(stored, reference) < 0.0 { -factor } else { factor })
}
