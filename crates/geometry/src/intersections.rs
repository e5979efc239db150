//! Which faces pass through each other.

use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::math::Vector;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use crate::{Point, area_normal};

/// In edges: what comes no farther through a face only touches it.
pub const TOUCH: f64 = 1e-7;

pub type Face = [Point; 3];

/// The unit normal. A face without area, which closes a crack, faces no way.
pub fn facing(face: Face) -> Point {
    area_normal(face).try_normalize(TOUCH).unwrap_or_default()
}

pub fn box_around(points: impl IntoIterator<Item = Point>) -> Aabb {
    Aabb::from_points(points.into_iter().map(|point| Vector::from_array(point.into())))
}

pub fn tree_of(boxes: &[Aabb]) -> Bvh {
    Bvh::from_leaves(BvhBuildStrategy::Binned, boxes)
}

pub fn cross(a: &Face, b: &Face) -> bool {
    pierces(a, b) || pierces(b, a)
}

/// Whether an edge of `face` passes through `other`. An edge from a shared corner never does.
fn pierces(face: &Face, other: &Face) -> bool {
    let normal = area_normal(*other);
    let heights =
        [(face[0] - other[0]).dot(&normal), (face[1] - other[0]).dot(&normal), (face[2] - other[0]).dot(&normal)];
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
