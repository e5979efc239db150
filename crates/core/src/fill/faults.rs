//! Finds where a patch folds, or cuts through itself or the mesh.

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::math::Vector;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use super::rim::{Map, Rim};
use super::sheets::sides;
use crate::geometry::{Point, Triangle, area_normal, corners};

/// In rim edges: what comes no farther through a face only touches it.
const TOUCH: f64 = 1e-7;

pub fn bounds(points: impl IntoIterator<Item = Point>) -> Aabb {
    Aabb::from_points(points.into_iter().map(|point| Vector::from_array(point.into())))
}

pub fn tree_of(boxes: &[Aabb]) -> Bvh {
    Bvh::from_leaves(BvhBuildStrategy::Binned, boxes)
}

/// The cosine of the sharpest bend at any edge of the patch, the rim's included.
pub fn sharpest_bend(rim: &Rim, points: &[Point], triangles: &[Triangle]) -> f64 {
    let mut waiting: Map<[u32; 2], Point> = Map::default();
    let mut sharpest = 1.0f64;
    for triangle in triangles {
        // A face without area, which closes a crack, faces no way.
        let normal = area_normal(corners(points, triangle)).try_normalize(TOUCH).unwrap_or_default();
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
pub fn cuts(points: &[Point], triangles: &[Triangle], obstacles: impl Iterator<Item = [Point; 3]>) -> bool {
    let faces: Vec<[Point; 3]> = triangles.iter().map(|triangle| corners(points, triangle)).collect();
    let boxes: Vec<Aabb> = faces.iter().map(|&face| bounds(face)).collect();
    let (tree, whole) = (tree_of(&boxes), bounds(faces.iter().flatten().copied()));
    let meets = |face: &[Point; 3], around: &Aabb, before: usize| {
        let mut near = tree.intersect_aabb(around).map(|other| other as usize).filter(|&other| other < before);
        near.any(|other| pierces(face, &faces[other]) || pierces(&faces[other], face))
    };
    let mut obstacles = obstacles.map(|face| (face, bounds(face))).filter(|(_, around)| around.intersects(&whole));
    obstacles.any(|(face, around)| meets(&face, &around, faces.len()))
        || (0..faces.len()).any(|face| meets(&faces[face], &boxes[face], face))
}

/// Whether an edge of `face` passes through `other`. An edge from a shared corner never does.
fn pierces(face: &[Point; 3], other: &[Point; 3]) -> bool {
    let normal = area_normal(*other);
    let heights = face.map(|corner| (corner - other[0]).dot(&normal));
    let least = TOUCH * TOUCH * normal.norm_squared();
    [(0, 1), (1, 2), (2, 0)].into_iter().any(|(a, b)| {
        if heights[a] * heights[b] >= 0.0 || heights[a].powi(2).min(heights[b].powi(2)) <= least {
            return false;
        }
        let through = face[a].lerp(&face[b], heights[a] / (heights[a] - heights[b]));
        !other.contains(&face[a])
            && !other.contains(&face[b])
            && (0..3).all(|k| area_normal([other[k], other[(k + 1) % 3], through]).dot(&normal) >= 0.0)
    })
}
