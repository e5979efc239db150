//! Tells the faces that are meant to be flat from the facets that stand for a curved surface.
//!
//! The angle between two planes does not say which they are: a low roof bends less than a coarse cylinder. What
//! marks a curve is that its bend goes on, from facet to facet, about hinges that run the same way.

use rayon::prelude::*;

use scanmend_geometry::{Components, Point, Surface, area_normal, corners};

use super::guards::LONGEST_FAN;

/// Normals this close, 0.06°, differ only by a file's rounding.
const SAME_PLANE: f64 = 1.0 - 5e-7;
/// The cosine of 40°. Across a gentler bend, two planes may be facets of one curve.
const GENTLE: f64 = 0.766;
/// A plane this many times larger than all that it meets gently is a face beside its fillets.
const FAR_LARGER: f64 = 4.0;
/// The cosine of 38°, between the hinges of one curve. Those of a low cone of ten sides are at 36°, a hip roof's at 45°.
const ALIGNED: f64 = 0.788;
/// So few triangles between sharp edges are no sample of a free-form surface.
const FEW_PLANES: usize = 8;

#[derive(Clone, Default)]
struct Plane {
    area: f64,
    /// In the subdivided mesh, where each input triangle is four.
    triangles: usize,
    has_inner_vertex: bool,
}

impl Plane {
    fn is_polygon(&self) -> bool {
        self.triangles > 4
    }
}

/// A gentle bend from one plane to another.
struct Hinge {
    planes: [u32; 2],
    /// The unit axis about which the normal turns on the way.
    axis: Point,
}

/// The triangles that share a midpoint with `face`. No plane runs on through an edge that is crowded
/// with faces, where each would have to be held against all the others.
fn beside(surface: &Surface, face: usize) -> impl Iterator<Item = usize> {
    let midpoints = surface.triangles[face].iter().filter(|&&vertex| !surface.pinned[vertex as usize]);
    let fans = midpoints.map(|&vertex| &surface.vertex_faces[vertex as usize]).filter(|fan| fan.len() <= LONGEST_FAN);
    fans.flatten().map(|&other| other as usize)
}

/// The planes, and that of each face.
fn find_planes(surface: &Surface, normals: &[Point]) -> (Vec<Plane>, Vec<u32>) {
    let (mut plane_of, mut planes, mut front) = (vec![u32::MAX; normals.len()], Vec::new(), Vec::new());
    for seed in 0..normals.len() {
        if plane_of[seed] != u32::MAX {
            continue;
        }
        let mut plane = Plane::default();
        plane_of[seed] = planes.len() as u32;
        front.push(seed);
        while let Some(face) = front.pop() {
            plane.area += area_normal(corners(&surface.points, &surface.triangles[face])).norm();
            plane.triangles += 1;
            for other in beside(surface, face) {
                if plane_of[other] == u32::MAX && normals[other].dot(&normals[seed]) > SAME_PLANE {
                    plane_of[other] = planes.len() as u32;
                    front.push(other);
                }
            }
        }
        planes.push(plane);
    }
    (planes, plane_of)
}

/// For each triangle of a midpoint subdivision, whether it must stay in its plane.
pub fn flat_faces(surface: &Surface, normals: &[Point]) -> Vec<bool> {
    let (mut planes, plane_of) = find_planes(surface, normals);
    let mut hinges = Vec::new();
    for vertex in 0..surface.points.len() {
        let fan = &surface.vertex_faces[vertex];
        let first = fan[0] as usize;
        let other = fan.iter().map(|&face| face as usize).find(|&face| plane_of[face] != plane_of[first]);
        match (surface.pinned[vertex], other) {
            (true, None) => planes[plane_of[first] as usize].has_inner_vertex |= !surface.on_border[vertex],
            (false, Some(other)) if normals[first].dot(&normals[other]) > GENTLE => {
                let axis = normals[first].cross(&normals[other]).try_normalize(0.0).unwrap_or_default();
                hinges.push(Hinge { planes: [plane_of[first], plane_of[other]], axis });
                hinges.push(Hinge { planes: [plane_of[other], plane_of[first]], axis: -axis });
            }
            _ => {}
        }
    }
    hinges.par_sort_by_key(|hinge| hinge.planes);
    hinges.dedup_by_key(|hinge| hinge.planes);
    let is_flat = flat_planes(&planes, &hinges);
    plane_of.iter().map(|&plane| is_flat[plane as usize]).collect()
}

/// `hinges` are sorted, and hold each both ways.
fn flat_planes(planes: &[Plane], hinges: &[Hinge]) -> Vec<bool> {
    let of_planes = || hinges.chunk_by(|a, b| a.planes[0] == b.planes[0]).map(|own| (own[0].planes[0] as usize, own));
    let beyond = |hinge: &Hinge| hinge.planes[1] as usize;
    let regions = Components::of_links(planes.len(), hinges.iter().map(|hinge| hinge.planes));
    let mut region_sizes = vec![0; regions.count];
    regions.labels.iter().for_each(|&region| region_sizes[region as usize] += 1);

    let (mut is_surely_flat, mut is_curved) = (vec![true; planes.len()], vec![false; planes.len()]);
    for (index, own) in of_planes() {
        let plane = &planes[index];
        let largest = own.iter().map(|hinge| planes[beyond(hinge)].area).fold(0.0, f64::max);
        is_surely_flat[index] = plane.has_inner_vertex || plane.is_polygon() && plane.area > FAR_LARGER * largest;
        if is_surely_flat[index] {
            continue;
        }
        let is_free_form = !plane.is_polygon()
            && region_sizes[regions.labels[index] as usize] > FEW_PLANES
            && own.iter().any(|hinge| !planes[beyond(hinge)].is_polygon());
        for hinge in own {
            // Out by the far side, the normal turns the opposite way.
            let goes_on = || own.iter().take(LONGEST_FAN).any(|other| other.axis.dot(&hinge.axis) < -ALIGNED);
            if is_free_form || goes_on() {
                (is_curved[index], is_curved[beyond(hinge)]) = (true, true);
            }
        }
    }
    is_surely_flat.into_iter().zip(is_curved).map(|(is_surely_flat, is_curved)| is_surely_flat || !is_curved).collect()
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
