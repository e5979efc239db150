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
        find_intersections(&faces, obstacles, 1).is_none_or(|found| !found.is_empty())
    }
}

/// Up to about `most` of the `faces` that intersect, each with the obstacle, or `None` for another of themselves.
/// Faces that lie in a heap give `None`, as trying all their pairs would take the square of their number.
pub fn find_intersections(
    faces: &[Corners],
    obstacles: Obstacles,
    most: usize,
) -> Option<Vec<(usize, Option<Corners>)>> {
    /// Even faces have about seven earlier neighbours each. A fan of a thousand slivers is within the rest.
    const PAIRS_PER_FACE: usize = 60;
    const SPARE_PAIRS: usize = 500_000;
    let mut pairs_left = PAIRS_PER_FACE * faces.len() + SPARE_PAIRS;
    let boxes: Vec<Aabb> = faces.iter().map(|&face| box_around(face)).collect();
    let (tree, whole) = (tree_of(&boxes), box_around(faces.iter().flatten().copied()));
    let walls =
        obstacles(whole).map(|face| (face, box_around(face), NONE)).filter(|(_, around, _)| around.intersects(&whole));
    let own = (0..faces.len()).map(|face| (faces[face], boxes[face], face as u32));
    let mut found = Vec::new();
    for (face, around, index) in walls.chain(own) {
        let earlier = tree.intersect_aabb(&around).filter(|&other| other < index).map(|other| other as usize);
        for other in earlier {
            pairs_left = pairs_left.checked_sub(usize::from(index != NONE))?;
            match index {
                _ if !cross(&face, &faces[other]) => (),
                NONE => found.push((other, Some(face))),
                _ => found.extend([(other, None), (index as usize, None)]),
            }
        }
        if found.len() >= most {
            break;
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heap_of_faces_is_given_up_and_a_row_is_not() {
        let face = |x: f64| [Point::new(x, 0.0, 0.0), Point::new(x + 1.0, 0.0, 0.0), Point::new(x, 1.0, 0.0)];
        let found = |step: f64| {
            let faces: Vec<Corners> = (0..20_000).map(|k| face(step * f64::from(k))).collect();
            find_intersections(&faces, &|_| Box::new(std::iter::empty()), usize::MAX)
        };
        assert_eq!((found(1e-5), found(1.0)), (None, Some(Vec::new())));
    }
}
