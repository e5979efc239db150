//! Keeps stored normals true to a surface that changed. Each keeps its length and its side.

mod cloud;
mod corners;
mod new_faces;

use crate::remap::RemappedFaces;
use crate::{Attribute, Point, Polygons, polygon_normal};

type Vector = [f64; 3];

/// How many of a place's latest fans a corner is compared with; bounds the work at a pole.
const FANS_SEARCHED: usize = 32;

/// Stored normals after a refresh.
pub struct Refreshed {
    /// The original values in their places, followed by those split off from them.
    pub normals: Attribute<Vector>,
    /// For each value split off, the original that its corners used to share.
    pub parents: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Movement<'a> {
    old: &'a [Vector],
    new: &'a [Vector],
}

impl Movement<'_> {
    /// NaN that stays NaN did not.
    #[inline]
    fn moved(&self, vertex: usize) -> bool {
        self.old[vertex].iter().zip(self.new[vertex]).any(|(&old, new)| old != new && !(old.is_nan() && new.is_nan()))
    }

    fn any(&self) -> bool {
        (0..self.old.len()).any(|vertex| self.moved(vertex))
    }
}

/// The normals of vertices or corners after the vertices went from `old` to `new`. Those of vertices
/// are never split. Without faces they are those of a cloud.
pub fn refresh(stored: &Attribute<Vector>, polygons: &Polygons, old: &[Vector], new: &[Vector]) -> Refreshed {
    let movement = Movement { old, new };
    if !movement.any() || stored.of_corner.as_ref().is_some_and(Vec::is_empty) {
        Refreshed { normals: stored.clone(), parents: Vec::new() }
    } else if polygons.corners.is_empty() {
        Refreshed { normals: Attribute::per_vertex(cloud::refresh(&stored.values, movement)), parents: Vec::new() }
    } else {
        corners::refresh(stored, polygons, movement)
    }
}

/// The same for a result with other vertices or faces. Values of corners keep their places; new ones follow.
pub fn follow(stored: &Attribute<Vector>, faces: &RemappedFaces, positions: &[Vector]) -> Attribute<Vector> {
    let (remap, old) = (faces.remap, &faces.remap.source_vertices[..faces.remap.old_vertices]);
    let before = old.iter().map(|&vertex| faces.input_positions[vertex as usize]);
    let is_cloud = remap.triangles.is_empty() && stored.of_corner.is_none();
    // New vertices on faces get their normals first; to the refresh they have then always been there.
    let new = positions[old.len()..].iter().map(|&position| if is_cloud { [f64::NAN; 3] } else { position });
    let carried = match is_cloud {
        true => Attribute::per_vertex(remap.source_vertices.iter().map(|&v| stored.values[v as usize]).collect()),
        false => new_faces::normals(stored, faces, positions),
    };
    refresh(&carried, &faces.polygons, &before.chain(new).collect::<Vec<_>>(), positions).normals
}

/// A normal for each face after the vertices went from `old` to `new`, given those of the first faces.
pub fn refresh_faces(stored: &[Vector], polygons: &Polygons, old: &[Vector], new: &[Vector]) -> Vec<Vector> {
    let normal = |face: usize| {
        let (vertices, movement) = (polygons.face(face), Movement { old, new });
        match stored.get(face) {
            None => unit(polygon_normal(vertices, new)).into(),
            Some(&stored) if !vertices.iter().any(|&vertex| movement.moved(vertex as usize)) => stored,
            Some(&stored) => redirect(stored, polygon_normal(vertices, old), polygon_normal(vertices, new)),
        }
    };
    (0..polygons.len()).map(normal).collect()
}

/// The same for a result with other vertices or faces. One that was turned over faces as it is now wound.
pub fn follow_faces(stored: &[Vector], faces: &RemappedFaces, positions: &[Vector]) -> Vec<Vector> {
    let normal = |face: usize| {
        let (origin, new) = (faces.origin(face), polygon_normal(faces.polygons.face(face), positions));
        let Some(source) = origin.face.filter(|&source| source < stored.len()) else { return unit(new).into() };
        match polygon_normal(faces.input.face(source), faces.input_positions) {
            _ if origin.is_turned => redirect(stored[source], stored[source].into(), new),
            old if origin.is_whole && old == new => stored[source],
            old => redirect(stored[source], old, new),
        }
    };
    (0..faces.polygons.len()).map(normal).collect()
}

/// Points `stored` along `new`, or against it if it pointed against `old`. A stored normal with
/// no direction, or a surface with none, leaves it as it is.
fn redirect(stored: Vector, old: Point, new: Point) -> Vector {
    let reference = if old == Point::zeros() { new } else { old };
    let factor = Point::from(stored).norm() / new.norm();
    if !factor.is_normal() {
        return stored;
    }
    (new * if reference.dot(&Point::from(stored)) < 0.0 { -factor } else { factor }).into()
}

/// Zero stays zero.
fn unit(vector: Point) -> Point {
    let factor = vector.norm().recip();
    if factor.is_normal() { vector * factor } else { Point::zeros() }
}
