//! Refreshes stored normals after vertices moved. Each keeps its length and its side.

mod cloud;
mod corners;
mod grown;

use crate::{
    attributes::Attribute,
    change::Change,
    movement::Movement,
    polygons::{Polygons, area_normal},
    vector::{Vector, dot, length, scale, unit},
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
    if !movement.any() || stored.of_corner.as_ref().is_some_and(Vec::is_empty) {
        Refreshed { normals: stored.clone(), parents: Vec::new() }
    } else if polygons.corners.is_empty() {
        Refreshed { normals: Attribute::per_vertex(cloud::refresh(&stored.values, movement)), parents: Vec::new() }
    } else {
        corners::refresh(stored, polygons, movement)
    }
}

/// The normals of a result's vertices or corners. Stored values keep their places; new ones follow.
pub(crate) fn follow(stored: Option<&Attribute<Vector>>, change: &Change) -> Option<Attribute<Vector>> {
    if let Some(given) = change.normals.filter(|_| stored.is_none_or(|stored| stored.of_corner.is_none())) {
        return Some(Attribute::per_vertex(given.iter().map(|normal| normal.map(f64::from)).collect()));
    }
    let (stored, movement) = (stored?, change.movement());
    let Some(remap) = change.remap else {
        return Some(refresh(stored, change.polygons(), movement).normals);
    };
    if remap.triangles.is_empty() && stored.of_corner.is_none() {
        let mut values: Vec<Vector> = change.vertices().map(|vertex| stored.values[change.source(vertex)]).collect();
        if movement.any() {
            values = cloud::refresh(&values, movement);
        }
        return Some(Attribute::per_vertex(values));
    }
    // New vertices get their normals first; to the refresh they have then always been there.
    let settled = [&movement.old[..remap.old_vertices], &movement.new[remap.old_vertices..]].concat();
    let grown = grown::normals(stored, change, remap);
    Some(refresh(&grown, change.polygons(), Movement { old: &settled, new: movement.new }).normals)
}

/// The same, for formats that have a normal on each vertex or none.
pub(crate) fn follow_vertices(stored: Option<Vec<Vector>>, change: &Change) -> Option<Vec<Vector>> {
    follow(stored.map(Attribute::per_vertex).as_ref(), change).map(|normals| normals.values)
}

/// A normal for each of a result's faces, given those of the first faces of the input.
pub(crate) fn follow_faces(stored: &[Vector], change: &Change) -> Vec<Vector> {
    let (movement, input) = (change.movement(), change.mesh);
    let normal = |face: usize| {
        let (vertices, origin) = (change.polygons().face(face), change.origin(face));
        let fresh = || area_normal(vertices, movement.new);
        match origin.face.filter(|&source| source < stored.len()) {
            None => unit(fresh()),
            Some(source) if origin.is_kept() && !vertices.iter().any(|&v| movement.moved(v as usize)) => stored[source],
            Some(source) => {
                redirect(stored[source], area_normal(input.polygons.face(source), &input.positions), fresh())
            }
        }
    };
    (0..change.polygons().len()).map(normal).collect()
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
