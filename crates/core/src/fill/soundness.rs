//! Whether a cap folds, or intersects itself or the mesh.

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use scanmend_geometry::intersections::{Face as Corners, box_around, cross, tree_of};
use scanmend_geometry::{NONE, Point, Triangle, corners};

use super::cap_mesh::CapMesh;

/// Lists the faces that a cap must not intersect, in its boundary's units. It may leave out those outside the box.
pub type Obstacles<'a> = &'a dyn Fn(Aabb) -> Box<dyn Iterator<Item = Corners> + 'a>;

/// A cap that neither folds nor intersects, in its boundary's numbering and units.
pub struct SoundCap {
    /// The boundary's come first.
    pub points: Vec<Point>,
    pub triangles: Vec<Triangle>,
    pub sharpest_bend: f64,
    /// Whether it closes the mesh off rather than continues it, so that the dictionary has nothing to add.
    pub is_final: bool,
}

impl SoundCap {
    /// `None` if the cap intersects, or bends as sharply as the cosine `sharpest`.
    pub fn of(cap: &CapMesh, sharpest: f64, obstacles: Obstacles) -> Option<Self> {
        let sharpest_bend = Some(cap.sharpest_bend()).filter(|&bend| bend > sharpest)?;
        let (points, triangles) = cap.to_arrays()?;
        let sound = Self { points, triangles, sharpest_bend, is_final: false };
        (cap.boundary.reaches(&sound.points) && !sound.intersects(obstacles)).then_some(sound)
    }

    /// Whether it intersects itself or one of the `obstacles`, which are in the same units.
    pub fn intersects(&self, obstacles: Obstacles) -> bool {
        let faces: Vec<Corners> = self.triangles.iter().map(|triangle| corners(&self.points, triangle)).collect();
        !find_intersections(&faces, obstacles, 1).is_empty()
    }
}

/// Up to about `most` of the `faces` that intersect, each with the obstacle, or `None` for another of themselves.
pub fn find_intersections(faces: &[Corners], obstacles: Obstacles, most: usize) -> Vec<(usize, Option<Corners>)> {
    let boxes: Vec<Aabb> = faces.iter().map(|&face| box_around(face)).collect();
    let (tree, whole) = (tree_of(&boxes), box_around(faces.iter().flatten().copied()));
    let walls =
        obstacles(whole).map(|face| (face, box_around(face), NONE)).filter(|(_, around, _)| around.intersects(&whole));
    let own = (0..faces.len()).map(|face| (faces[face], boxes[face], face as u32));
    let mut found = Vec::new();
    for (face, around, index) in walls.chain(own) {
        let earlier = tree.intersect_aabb(&around).filter(|&other| other < index).map(|other| other as usize);
        for other in earlier.filter(|&other| cross(&face, &faces[other])) {
            match index {
                NONE => found.push((other, Some(face))),
                _ => found.extend([(other, None), (index as usize, None)]),
            }
        }
        if found.len() >= most {
            break;
        }
    }
    found
}
