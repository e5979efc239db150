//! Tells the faces that are meant to be flat from those that stand for a curved surface.

use scanmend_geometry::{Point, Surface, area_normal, corners};

use super::guards::LONGEST_FAN;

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

/// The triangles that share a middle with `face`. No plane runs on through an edge that is crowded
/// with faces, where each would have to be held against all the others.
fn beside(surface: &Surface, face: usize) -> impl Iterator<Item = usize> {
    let middles = surface.triangles[face].iter().filter(|&&vertex| !surface.pinned[vertex as usize]);
    let vertex_faces =
        middles.map(|&vertex| &surface.vertex_faces[vertex as usize]).filter(|fan| fan.len() <= LONGEST_FAN);
    vertex_faces.flatten().map(|&other| other as usize)
}

/// For each triangle of a halved mesh, whether it must stay in its plane.
pub fn flat_faces(surface: &Surface, normals: &[Point]) -> Vec<bool> {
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
            for other in beside(surface, face) {
                if plane_of[other] == usize::MAX && normals[other].dot(&normals[seed]) > SAME_PLANE {
                    plane_of[other] = planes.len();
                    front.push(other);
                }
            }
        }
        planes.push(plane);
    }
    for vertex in 0..surface.points.len() {
        let fan = &surface.vertex_faces[vertex];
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MidpointSubdivision;

    #[test]
    fn the_work_is_linear_in_the_faces_on_one_edge() {
        let pages = 300;
        let tips = (0..pages).map(|page| [f64::from(page).cos(), f64::from(page).sin(), 0.5]);
        let positions: Vec<[f64; 3]> = [[0.0; 3], [0.0, 0.0, 1.0]].into_iter().chain(tips).collect();
        let triangles: Vec<_> = (0..pages).map(|page| [0, 1, page + 2]).collect();
        let surface = MidpointSubdivision::new(&positions, &triangles).unwrap().surface;
        let faces = 0..surface.triangles.len();
        assert!(faces.clone().flat_map(|face| beside(&surface, face)).count() < 10 * faces.len());
        let normal = |face| area_normal(corners(&surface.points, face)).normalize();
        let normals: Vec<Point> = surface.triangles.iter().map(normal).collect();
        assert_eq!(flat_faces(&surface, &normals), vec![true; faces.len()]);
    }
}
