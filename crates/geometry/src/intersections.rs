//! Whether two faces pass through each other, decided exactly with Shewchuk's adaptive predicates.

use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::math::Vector;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};
use robust::{Coord, Coord3D};

pub use crate::crossing_pairs::crossing_pairs;
use crate::{Point, area_normal};

/// In edges: a face with less area than this has none.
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

/// Whether an edge of one face passes through the other, or the two overlap in one plane.
///
/// Faces that only touch do not cross, so neighbours need no special care. A face without area acts as its edges.
pub fn cross(a: &Face, b: &Face) -> bool {
    let only_touches = |sides: [i8; 3]| sides.contains(&1) != sides.contains(&-1);
    let of_a = sides_of(a, b);
    if only_touches(of_a) {
        return false;
    }
    match sides_of(b, a) {
        of_b if only_touches(of_b) => false,
        [0, 0, 0] if of_a == [0; 3] => overlap_in_plane(a, b),
        of_b => an_edge_passes(a, of_a, b) || an_edge_passes(b, of_b, a),
    }
}

fn sign(value: f64) -> i8 {
    i8::from(value > 0.0) - i8::from(value < 0.0)
}

fn orientation(points: [Point; 4]) -> i8 {
    let [a, b, c, d] = points.map(|point| Coord3D { x: point.x, y: point.y, z: point.z });
    sign(robust::orient3d(a, b, c, d))
}

/// On which side of `other` each corner of `face` lies.
fn sides_of(face: &Face, other: &Face) -> [i8; 3] {
    let (along, across) = (other[1] - other[0], other[2] - other[0]);
    // Twice Shewchuk's first bound on the rounding, with one normal for all three corners.
    let (normal, rounding) = (along.cross(&across), 1e-14 * along.amax() * across.amax());
    let side = |corner: Point| {
        let offset = corner - other[0];
        let height = normal.dot(&offset);
        if height.abs() > rounding * offset.amax() {
            -sign(height)
        } else if corner == other[0] || corner == other[1] || corner == other[2] {
            // The predicate is slowest where the answer is zero.
            0
        } else {
            orientation([other[0], other[1], other[2], corner])
        }
    };
    [side(face[0]), side(face[1]), side(face[2])]
}

fn an_edge_passes(face: &Face, sides: [i8; 3], other: &Face) -> bool {
    const EDGES: [(usize, usize); 3] = [(0, 1), (1, 2), (2, 0)];
    EDGES.into_iter().filter(|&(from, to)| sides[from] * sides[to] < 0).any(|(from, to)| {
        let turns = EDGES.map(|(a, b)| orientation([face[from], face[to], other[a], other[b]]));
        !(turns.contains(&1) && turns.contains(&-1))
    })
}

/// Two triangles in a plane overlap unless an edge of one has all of the other outside it.
fn overlap_in_plane(a: &Face, b: &Face) -> bool {
    let axis = area_normal(*a).iamax();
    let flat = |point: Point| Coord { x: point[(axis + 1) % 3], y: point[(axis + 2) % 3] };
    let turn = |from: Point, to: Point, point: Point| sign(robust::orient2d(flat(from), flat(to), flat(point)));
    let reaches_into = |face: &Face, other: &Face| {
        let inward = turn(face[0], face[1], face[2]);
        inward != 0 && (0..3).all(|k| other.iter().any(|&corner| turn(face[k], face[(k + 1) % 3], corner) == inward))
    };
    reaches_into(a, b) && reaches_into(b, a)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOOR: [[f64; 3]; 3] = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]];

    fn crosses_floor(face: [[f64; 3]; 3]) -> bool {
        let [face, floor] = [face, FLOOR].map(|corners| corners.map(Point::from));
        assert_eq!(cross(&face, &floor), cross(&floor, &face));
        cross(&face, &floor)
    }

    #[test]
    fn the_least_depth_crosses_and_touching_does_not() {
        let spike = |tip: f64| [[1.0, 1.0, tip], [1.0, 2.0, 1.0], [2.0, 1.0, 1.0]];
        assert_eq!([-1e-30, 0.0, 1e-30].map(|tip| crosses_floor(spike(tip))), [true, false, false]);
    }

    #[test]
    fn neighbours_cross_only_beyond_what_they_share() {
        assert!(crosses_floor([FLOOR[0], [1.0, 1.0, 1.0], [1.0, 1.0, -1.0]]));
        assert!(!crosses_floor([FLOOR[0], [-1.0, -1.0, 1.0], [-1.0, -1.0, -1.0]]));
        assert!(!crosses_floor([FLOOR[1], FLOOR[0], [1.0, 1.0, 1e-9]]));
    }

    #[test]
    fn in_one_plane_only_an_overlap_counts() {
        assert!(crosses_floor([FLOOR[1], FLOOR[0], [1.0, 1.0, 0.0]]));
        assert!(!crosses_floor([FLOOR[1], FLOOR[0], [1.0, -1.0, 0.0]]));
        assert!(!crosses_floor([[2.0, 2.0, 0.0], [5.0, 2.0, 0.0], [2.0, 5.0, 0.0]]));
    }

    #[test]
    fn a_face_without_area_acts_as_its_edge() {
        assert!(crosses_floor([[1.0, 1.0, -1.0], [1.0, 1.0, 1.0], [1.0, 1.0, 1.0]]));
        assert!(!crosses_floor([[1.0, 1.0, 0.0], [2.0, 1.0, 0.0], [2.0, 1.0, 0.0]]));
    }
}
