//! What lies within some distance of a set of faces.

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::partitioning::Bvh;
use scanmend_geometry::Point;
use scanmend_geometry::intersections::{Face, box_around, tree_of};
use scanmend_geometry::projection::is_within;

use super::contour::samples;

pub struct Vicinity<'a> {
    faces: &'a [Face],
    tree: Bvh,
}

impl<'a> Vicinity<'a> {
    pub fn new(faces: &'a [Face]) -> Self {
        Self { faces, tree: tree_of(&faces.iter().map(|&face| box_around(face)).collect::<Vec<_>>()) }
    }

    fn meeting(&self, reach: Aabb) -> impl Iterator<Item = u32> {
        self.tree.leaves(move |node| node.aabb().intersects(&reach))
    }

    /// The faces within `distance` of a point.
    pub fn near(&self, point: Point, distance: f64) -> impl Iterator<Item = u32> {
        let found = self.meeting(box_around([point]).loosened(distance));
        found.filter(move |&face| is_within(&point, &self.faces[face as usize], distance))
    }

    /// Whether any comes within `distance` of a face, as far as points that are less than that apart on it tell.
    pub fn reaches(&self, face: Face, distance: f64) -> bool {
        let widest = (face[0] - face[1]).norm().max((face[0] - face[2]).norm());
        let offsets = || samples(face.map(|corner| (corner - face[0]) / distance));
        self.meeting(box_around(face).loosened(distance)).map(|other| &self.faces[other as usize]).any(|other| {
            is_within(&face[0], other, widest + distance)
                && offsets().any(|offset| is_within(&(face[0] + offset * distance), other, distance))
        })
    }
}
