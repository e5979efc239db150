//! Caps that end on a plane, so that a scan can stand.

use scanmend_geometry::half_edge::Vertex;
use scanmend_geometry::{Point, Triangle};

use super::boundary::Boundary;
use super::cap_mesh::CapMesh;
use super::closure::Plane;
use super::projected::{UNTANGLING_ROUNDS, triangulate_shadow};

/// A flat base needs few triangles.
const GROWTH: f64 = 0.15;
/// These take the teeth off a base's outline.
const SMOOTHING_ROUNDS: usize = 2;

/// Walls that run straight from an outer border to `plane`, and a flat base between them.
pub fn extruded<'a>(boundary: &'a Boundary, plane: Plane) -> Option<CapMesh<'a>> {
    let [border] = &boundary.loops[..] else { return None };
    let (count, first) = (border.len(), boundary.points.len() as u32);
    let mut outline: Vec<Point> = border.iter().map(|&vertex| boundary.points[vertex as usize]).collect();
    // Round a model of few faces, they would take its corners off.
    for _ in 0..SMOOTHING_ROUNDS.min(count / 24) {
        let mean = |k: usize| (outline[(k + count - 1) % count] + outline[k] * 2.0 + outline[(k + 1) % count]) / 4.0;
        outline = (0..count).map(mean).collect();
    }
    let (shadow, base) = triangulate_shadow(&outline, &[(0..count as u32).collect()], &plane.down, UNTANGLING_ROUNDS)?;
    let feet: Vec<Point> = shadow.iter().map(|point| point + plane.down * plane.level).collect();
    let foot = |k: usize| first + (k % count) as u32;
    let wall = |k: usize| [[border[k], border[(k + 1) % count], foot(k + 1)], [border[k], foot(k + 1), foot(k)]];
    let base = base.into_iter().map(|triangle: Triangle| triangle.map(|corner| first + corner));
    let mut cap = CapMesh::new(boundary, (0..count).flat_map(wall).chain(base).collect(), &feet)?;
    if !boundary.reaches(&cap.sized.points) {
        return None;
    }
    for (k, &above) in border.iter().enumerate() {
        let edge = cap.sized.mesh.find(Vertex(foot(k)), Vertex(foot(k + 1)))?;
        cap.sized.mesh.set_seam(edge);
        cap.sized.targets[Vertex(foot(k))] = boundary.spacing[above as usize];
    }
    cap.growth = cap.growth.max(GROWTH);
    cap.remesh();
    Some(cap)
}

/// Presses a membrane onto `plane`, as far as sides with this `slope` allow.
pub fn press(cap: &mut CapMesh, plane: Plane, slope: f64) {
    let free: Vec<Vertex> = cap.sized.free_vertices().collect();
    if free.is_empty() {
        return;
    }
    let distance = cap.sized.distance_to_border();
    for vertex in free {
        let point = &mut cap.sized.points[vertex];
        *point += plane.down * plane.height_of(point).min(slope * distance(point));
    }
}
