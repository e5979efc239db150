//! Keeps simplification from making faces pass through each other.

use rayon::prelude::*;
use scanmend_geometry::decimation::Collapse;
use scanmend_geometry::half_edge::{Face, HalfEdgeMesh};
use scanmend_geometry::intersections::{box_around, cross, crossing_pairs, tree_of};
use scanmend_geometry::{Context, Error, Point, Triangle};

/// A face whose box meets more than so many lies in a heap, where nothing is gained by care.
const MOST_TESTS: usize = 2000;

/// For each vertex, whether one of its faces crosses another. None does in a heap that is too dense to search.
pub fn crossing_vertices(
    triangles: impl Iterator<Item = Triangle>,
    points: &[Point],
    context: &Context,
) -> Result<Vec<bool>, Error> {
    let (triangles, mut crosses) = (triangles.collect::<Vec<_>>(), vec![false; points.len()]);
    let pairs = crossing_pairs(points, &triangles, &context.span(0.0, 0.0))?.unwrap_or_default();
    let faces = pairs.as_flattened().iter().map(|&face| triangles[face as usize]);
    faces.flatten().for_each(|vertex| crosses[vertex as usize] = true);
    Ok(crosses)
}

/// The marked vertices and their neighbours.
pub fn widened(mesh: &HalfEdgeMesh, marks: &[bool]) -> Vec<bool> {
    mesh.par_vertex_slots().map(|vertex| marks[vertex] || mesh.neighbours(vertex).any(|other| marks[other])).collect()
}

/// Refuses collapses that would make the faces at watched vertices cross. Watching all would take
/// several times as long as the decimation itself.
pub struct CrossingVeto {
    watched: Vec<bool>,
    is_idle: bool,
}

impl CrossingVeto {
    pub fn new(watched: Vec<bool>) -> Self {
        Self { is_idle: !watched.contains(&true), watched }
    }

    pub fn veto(&mut self, mesh: &HalfEdgeMesh, points: &[Point], collapses: &mut Vec<Collapse>, context: &Context) {
        if self.is_idle {
            return;
        }
        let is_watched = |face: Face| mesh.corners(face, &self.watched).contains(&true);
        let is_near = |collapse: &Collapse| collapse.faces(mesh).any(is_watched);
        let near: Vec<bool> = collapses.par_iter().map(is_near).collect();
        // Any of the other collapses may yet be refused, so a new face must clear both their old and new faces.
        let old = mesh.faces().filter(|&face| is_watched(face)).map(|face| (face, false, mesh.corners(face, points)));
        let new_faces = |collapse: &Collapse| {
            let collapse = *collapse;
            let faces: Vec<Face> = collapse.faces(mesh).collect();
            faces.into_iter().filter_map(move |face| Some((face, true, collapse.corners_after(mesh, points, face)?)))
        };
        let new = collapses.iter().zip(&near).filter(|(_, near)| **near).flat_map(|(collapse, _)| new_faces(collapse));
        let shapes: Vec<(Face, bool, [Point; 3])> = old.chain(new).collect();
        let tree = tree_of(&shapes.par_iter().map(|shape| box_around(shape.2)).collect::<Vec<_>>());
        let meets = |corners: &[Point; 3], counts: &dyn Fn(Face, bool) -> bool| {
            let extent = box_around(*corners);
            let mut others = tree.intersect_aabb(&extent).take(MOST_TESTS).map(|index| &shapes[index as usize]);
            others.any(|(face, is_new, other)| counts(*face, *is_new) && other != corners && cross(corners, other))
        };
        let is_clear = |collapse: &Collapse| {
            let own: Vec<Face> = collapse.faces(mesh).collect();
            let would_cross = |(_, _, corners)| meets(&corners, &|face, is_new| is_new || !own.contains(&face));
            let crosses_now = |&face: &Face| meets(&mesh.corners(face, points), &|_, is_new| !is_new);
            !new_faces(collapse).any(would_cross) || own.iter().any(crosses_now)
        };
        let allowed = collapses
            .par_iter()
            .zip(near)
            .filter(|(collapse, near)| !near || context.is_cancelled() || is_clear(collapse));
        *collapses = allowed.map(|(collapse, _)| *collapse).collect();
        for &Collapse { gone, kept, .. } in collapses.iter() {
            self.watched[kept] |= self.watched[gone];
        }
    }
}
