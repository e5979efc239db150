//! Finds where a patch folds, or cuts through itself or the mesh.

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use scanmend_geometry::intersections::{Face, box_around, cross, facing, tree_of};
use scanmend_geometry::{Map, NONE, Point, Triangle, corners, sides};

use super::rim::Rim;

/// A patch stays within this share of its rim's diagonal from the rim's box.
const REACH: f64 = 0.6;

/// A face without area could hide a fold, so but in a crack it counts as a bend with this cosine.
pub const NO_AREA: f64 = -0.95;

/// Lists the faces that a patch must not cut, in its rim's units.
pub type Obstacles<'a> = &'a dyn Fn() -> Box<dyn Iterator<Item = Face> + 'a>;

/// The box that a patch on this rim must stay in.
pub fn reach(rim: impl IntoIterator<Item = Point>) -> Aabb {
    let around = box_around(rim);
    around.loosened(REACH * around.extents().length())
}

/// The cosine of the sharpest bend at any edge of the patch, the rim's included.
pub fn sharpest_bend(rim: &Rim, points: &[Point], triangles: &[Triangle]) -> f64 {
    let mut waiting: Map<[u32; 2], Point> = Map::default();
    let mut sharpest = 1.0f64;
    for triangle in triangles {
        let normal = facing(corners(points, triangle));
        if normal == Point::zeros() && !rim.is_crack() {
            sharpest = sharpest.min(NO_AREA);
        }
        for [a, b] in sides(*triangle) {
            match waiting.remove(&[b, a]).or_else(|| rim.beside.get(&[a, b]).copied()) {
                Some(other) => sharpest = sharpest.min(normal.dot(&other)),
                None => _ = waiting.insert([a, b], normal),
            }
        }
    }
    sharpest
}

/// Whether the patch cuts itself or one of the `obstacles`, which are in the same units.
pub fn cuts(points: &[Point], triangles: &[Triangle], obstacles: impl Iterator<Item = Face>) -> bool {
    !find_cuts(points, triangles, obstacles, 1).is_empty()
}

/// Up to `most` of the patch's triangles that cut, each with the obstacle, or `None` for another of its own.
pub fn find_cuts(
    points: &[Point],
    triangles: &[Triangle],
    obstacles: impl Iterator<Item = Face>,
    most: usize,
) -> Vec<(u32, Option<Face>)> {
    let faces: Vec<Face> = triangles.iter().map(|triangle| corners(points, triangle)).collect();
    let boxes: Vec<Aabb> = faces.iter().map(|&face| box_around(face)).collect();
    let (tree, whole) = (tree_of(&boxes), box_around(faces.iter().flatten().copied()));
    let walls = obstacles.map(|face| (face, box_around(face), NONE)).filter(|(_, around, _)| around.intersects(&whole));
    let own = (0..faces.len()).map(|face| (faces[face], boxes[face], face as u32));
    let mut found = Vec::new();
    for (face, around, index) in walls.chain(own) {
        for other in tree.intersect_aabb(&around).filter(|&other| other < index && cross(&face, &faces[other as usize]))
        {
            if index == NONE { found.push((other, Some(face))) } else { found.extend([(other, None), (index, None)]) }
        }
        if found.len() >= most {
            break;
        }
    }
    found
}
