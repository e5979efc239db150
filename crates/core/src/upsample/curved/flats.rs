//! Tells the faces that are meant to be flat from those that stand for a curved surface.

use crate::geometry::{Point, Surface, area_normal, corners};

/// Normals this close, 0.06°, differ only by a file's rounding.
const SAME_PLANE: f64 = 1.0 - 5e-7;
/// The cosine of 40°. Across a gentler bend, two planes may be facets of one curve.
const GENTLE: f64 = 0.766;
/// A plane this many times larger than all that it meets gently is a face beside its fillets.
const FAR_LARGER: f64 = 4.0;

#[derive(Clone, Default)]
struct Plane {
    area: f64,
    /// In the halved mesh, where each input triangle is four.
    triangles: usize,
    has_inner_vertex: bool,
    largest_gentle_neighbour: f64,
}

/// For each triangle of a halved mesh, whether it must stay in its plane.
pub fn flat_faces(surface: &Surface, normals: &[Point]) -> Vec<bool> {
    let beside = |face: usize| {
        let middles = surface.triangles[face].iter().filter(|&&vertex| !surface.pinned[vertex as usize]);
        middles.flat_map(|&vertex| &surface.fans[vertex as usize]).map(|&other| other as usize)
    };
    let (mut plane_of, mut planes) = (vec![usize::MAX; normals.len()], Vec::new());
    let mut front = Vec::new();
    for seed in 0..normals.len() {
        if plane_of[seed] != usize::MAX {
            continue;
        }
        let mut plane = Plane::default();
        plane_of[seed] = planes.len();
        front.push(seed);
        while let Some(face) = front.pop() {
            plane.area += area_normal(corners(&surface.points, &surface.triangles[face])).norm();
            plane.triangles += 1;
            for other in beside(face) {
                if plane_of[other] == usize::MAX && normals[other].dot(&normals[seed]) > SAME_PLANE {
                    plane_of[other] = planes.len();
                    front.push(other);
                }
            }
        }
        planes.push(plane);
    }
    for vertex in 0..surface.points.len() {
        let fan = &surface.fans[vertex];
        let (first, last) =
            (fan[0] as usize, fan.iter().find(|&&face| plane_of[face as usize] != plane_of[fan[0] as usize]));
        match (surface.pinned[vertex], last.map(|&face| face as usize)) {
            (true, None) => planes[plane_of[first]].has_inner_vertex |= !surface.on_border[vertex],
            (false, Some(last)) if normals[first].dot(&normals[last]) > GENTLE => {
                for [own, other] in [[first, last], [last, first]].map(|pair| pair.map(|face| plane_of[face])) {
                    planes[own].largest_gentle_neighbour = planes[own].largest_gentle_neighbour.max(planes[other].area);
                }
            }
            _ => {}
        }
    }
    let is_flat = |plane: &Plane| {
        plane.has_inner_vertex
            || plane.largest_gentle_neighbour == 0.0
            || plane.triangles > 4 && plane.area > FAR_LARGER * plane.largest_gentle_neighbour
    };
    plane_of.iter().map(|&plane| is_flat(&planes[plane])).collect()
}
