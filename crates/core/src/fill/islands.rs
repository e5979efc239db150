//! Finds the scraps of surface that lie within holes, so that a cap joins them and does not bury them.

use std::f64::consts::PI;

use parry3d_f64::bounding_volume::BoundingVolume;
use scanmend_geometry::intersections::{box_around, tree_of};
use scanmend_geometry::{BoundaryEdge, OrientedMesh, Point};

use super::openings::Opening;
use super::projected::plane_axes;

/// How far an island may lie above or below the boundary, as a share of the hole's radius. The tip of a
/// cube's corner is at 0.8.
const HEIGHT: f64 = 0.8;
/// The same for one that is wound the other way, or seen from aside, and so may be part of another wall.
const HEIGHT_IN_DOUBT: f64 = 0.2;
const OUTLINE_SAMPLES: usize = 16;

/// How an island is wound, compared with the surface round its hole.
#[derive(Clone, Copy, PartialEq)]
enum Winding {
    Alike,
    Against,
}

/// Makes each outer border that lies within a hole a loop of that hole.
pub fn adopt_islands(mesh: &mut OrientedMesh, openings: Vec<Opening>) -> Vec<Opening> {
    let (borders, mut holes): (Vec<Opening>, Vec<Opening>) = openings.into_iter().partition(|opening| opening.is_outer);
    let reach = |hole: &Opening| {
        box_around(hole.edges().map(|edge| mesh.points[edge.from as usize])).loosened(HEIGHT * radius(hole))
    };
    let tree = tree_of(&holes.iter().map(reach).collect::<Vec<_>>());
    let (mut is_turned, mut outer) = (vec![false; mesh.areas.len()], Vec::new());
    for border in borders {
        let hosts = tree.intersect_aabb(&box_around([border.centre])).map(|hole| hole as usize).collect::<Vec<_>>();
        let hosts = hosts.into_iter().filter_map(|hole| Some((hole, winding_round(mesh, &holes[hole], &border)?)));
        let Some((host, winding)) = hosts.min_by(|a, b| radius(&holes[a.0]).total_cmp(&radius(&holes[b.0]))) else {
            outer.push(border);
            continue;
        };
        if winding == Winding::Against {
            border.components(mesh).into_iter().for_each(|component| is_turned[component as usize] = true);
        }
        holes[host].loops.extend(border.loops);
    }
    holes.extend(outer);
    if is_turned.contains(&true) {
        turn(mesh, &is_turned, &mut holes);
    }
    holes
}

fn radius(hole: &Opening) -> f64 {
    (hole.facing.norm() / PI).sqrt()
}

/// `None` unless the hole's boundary goes round the border.
fn winding_round(mesh: &OrientedMesh, hole: &Opening, border: &Opening) -> Option<Winding> {
    let own = border.components(mesh);
    if border.facing.norm() >= hole.facing.norm()
        || hole.components(mesh).iter().any(|component| own.contains(component))
    {
        return None;
    }
    let boundary = hole.samples(mesh, usize::MAX);
    let outline: Vec<Point> =
        border.samples(mesh, OUTLINE_SAMPLES).iter().map(|p| border.centre - hole.centre + p).collect();
    let share_within = |view: Point, height: f64| {
        let Some([right, up]) = plane_axes(&view) else { return 0.0 };
        let seen = |point: &Point| Point::new(point.dot(&right), point.dot(&up), point.dot(&right.cross(&up)));
        let boundary: Vec<Point> = boundary.iter().map(seen).collect();
        let extent = box_around(boundary.iter().copied()).loosened(height * radius(hole));
        let is_within =
            |point: &Point| (extent.mins.z..=extent.maxs.z).contains(&point.z) && turns(&boundary, point) > 0;
        outline.iter().map(seen).filter(is_within).count() as f64 / outline.len() as f64
    };
    // A outline runs against the boundary round it.
    let agreement = -border.facing.try_normalize(0.0)?.dot(&hole.facing.normalize());
    // Where a hole goes round a corner, an island on one of its walls is seen only from its own front.
    if agreement > 0.2 && share_within(hole.facing, HEIGHT) > 0.7 || share_within(-border.facing, HEIGHT_IN_DOUBT) > 0.5
    {
        return Some(Winding::Alike);
    }
    (agreement < -0.7 && share_within(hole.facing, HEIGHT_IN_DOUBT) > 0.7).then_some(Winding::Against)
}

/// How often a polygon goes anticlockwise round a point, seen down the z axis.
fn turns(polygon: &[Point], point: &Point) -> i32 {
    let passes_right = |(a, b): &(&Point, &Point)| {
        (a.y > point.y) != (b.y > point.y) && a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x) > point.x
    };
    polygon
        .iter()
        .zip(polygon.iter().cycle().skip(1))
        .filter(passes_right)
        .map(|(a, b)| if b.y > a.y { 1 } else { -1 })
        .sum()
}

/// Winds these components, and the loops along them, the other way.
fn turn(mesh: &mut OrientedMesh, is_turned: &[bool], openings: &mut [Opening]) {
    for face in 0..mesh.triangles.len() {
        if is_turned[mesh.component_of_face[face] as usize] {
            mesh.turn(face);
        }
    }
    for opening in openings {
        for (index, edges) in opening.loops.iter_mut().enumerate() {
            if edges.iter().all(|edge| is_turned[mesh.component_of_face[edge.face as usize] as usize]) {
                *edges = edges.iter().rev().map(BoundaryEdge::reversed).collect();
                opening.facing *= if index == 0 { -1.0 } else { 1.0 };
            }
        }
    }
}
