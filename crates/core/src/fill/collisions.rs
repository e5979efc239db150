//! Works the folds and intersections out of a cap that is sound elsewhere.

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::partitioning::Bvh;
use scanmend_geometry::half_edge::{Face, Vertex};
use scanmend_geometry::intersections::{Face as Corners, box_around, facing, tree_of};
use scanmend_geometry::{Context, Point, sides};

use super::cap_mesh::CapMesh;
use super::local_search::Scene;
use super::soundness::{Obstacles, find_intersections};

const ROUNDS: usize = 16;
/// More unsound faces than these, and one for every other boundary edge, are no local matter. Nor are they if
/// their number does not fall.
const FEW_UNSOUND: usize = 30;
/// Work is given up after so many rounds that leave no fewer unsound faces than an earlier one did.
const PATIENCE: usize = 6;
/// The same for pushes, each of which remeshes the whole cap. They must leave less than the next share.
const PATIENCE_WITH_PUSHES: usize = 3;
const PROGRESS: f64 = 0.85;
/// How far past a face that it intersected a vertex is pushed, as a share of its edges' length.
const CLEARANCE: f64 = 0.5;
/// A cap that pushes have made so many times larger is ballooning through a tangle. A dome is twice its base.
const MOST_SWELLING: usize = 4;

/// Moves vertices and flips edges wherever the cap intersects, or bends more sharply than the cosine `sharpest`.
pub fn resolve(cap: &mut CapMesh, obstacles: Obstacles, sharpest: f64, context: &Context) {
    let mut unsound = unsound_faces(cap, obstacles, sharpest);
    if unsound.is_empty() || unsound.len() > FEW_UNSOUND + cap.boundary.count / 2 {
        return;
    }
    let troubles = tree_of(&unsound.iter().map(|&face| around(cap, face, 3.0)).collect::<Vec<_>>());
    let walls: Vec<Corners> = obstacles(troubles.root_aabb())
        .filter(|&face| troubles.intersect_aabb(&box_around(face)).next().is_some())
        .collect();
    let wall_tree = tree_of(&walls.iter().map(|&face| box_around(face)).collect::<Vec<_>>());
    // Each face has the leaf of its own number, and no round looks farther than what it has changed.
    let slots = |cap: &CapMesh| (0..cap.sized.mesh.face_slots() as u32).map(Face);
    let own_box = |cap: &CapMesh, face: Face| match cap.sized.mesh.has_face(face) {
        true => around(cap, face, 0.0),
        false => box_around([cap.sized.points[0]]),
    };
    let mut own_tree = tree_of(&slots(cap).map(|face| own_box(cap, face)).collect::<Vec<_>>());
    let scene = |cap: &CapMesh, own_tree: &Bvh, reach: Aabb| Scene {
        walls: wall_tree.intersect_aabb(&reach).map(|wall| walls[wall as usize]).collect(),
        own: own_tree.intersect_aabb(&reach).map(Face).filter(|&face| cap.sized.mesh.has_face(face)).collect(),
        sharpest,
    };
    let recheck = |cap: &CapMesh, own_tree: &Bvh, mut suspects: Vec<Face>| {
        suspects.sort_unstable();
        suspects.dedup();
        let faults = |face: Face| scene(cap, own_tree, around(cap, face, 0.0)).faults(cap, face);
        let mut unsound: Vec<Face> = suspects.into_iter().flat_map(faults).collect();
        unsound.sort_unstable();
        unsound.dedup();
        unsound
    };
    let (mut most, mut fewest) = (unsound.len() + FEW_UNSOUND, (usize::MAX, 0));
    for round in 0..ROUNDS {
        let mut suspects = unsound.clone();
        for &face in unsound.iter().take_while(|_| !context.is_cancelled()) {
            let vertices = cap.sized.mesh.triangle(face).map(Vertex);
            if scene(cap, &own_tree, around(cap, face, 1.0)).improve(cap, face, round) {
                for changed in
                    vertices.into_iter().flat_map(|vertex| cap.sized.mesh.outgoing(vertex)).map(|edge| edge.face())
                {
                    own_tree.insert(own_box(cap, changed), changed.0);
                    suspects.push(changed);
                }
            }
        }
        unsound = recheck(cap, &own_tree, suspects);
        fewest = fewest.min((unsound.len(), round));
        if unsound.is_empty() || unsound.len() > most || round >= fewest.1 + PATIENCE {
            return;
        }
        most = (most * 2 / 3).max(FEW_UNSOUND);
        if round % 4 == 2 {
            let first_new = cap.sized.points.len() as u32;
            split_longest_sides(cap, &unsound);
            cap.split_doubled_edges();
            let new = (first_new..cap.sized.points.len() as u32).map(Vertex);
            for changed in new.flat_map(|vertex| cap.sized.mesh.outgoing(vertex)).map(|edge| edge.face()) {
                own_tree.insert(own_box(cap, changed), changed.0);
                unsound.push(changed);
            }
            unsound = recheck(cap, &own_tree, unsound);
        }
    }
}

/// Gives what is stuck more vertices to move.
fn split_longest_sides(cap: &mut CapMesh, faces: &[Face]) {
    let sized = &mut cap.sized;
    let longest = |face: &Face| {
        let inner = face.half_edges().into_iter().filter(|&edge| !sized.mesh.is_border(edge));
        inner.map(|edge| sized.mesh.ends(edge)).max_by(|&a, &b| sized.length(a).total_cmp(&sized.length(b)))
    };
    for [a, b] in faces.iter().filter_map(longest).collect::<Vec<_>>() {
        sized.mesh.find(a, b).map(|edge| sized.split(edge));
    }
}

/// Bends the cap until it passes behind the faces that it intersects, or with a positive `side` before them.
/// `None` if there is nothing to push, or the cap is a heap.
pub fn push_clear(cap: &mut CapMesh, obstacles: Obstacles, side: f64, context: &Context) -> Option<()> {
    let most_faces = MOST_SWELLING * (cap.sized.mesh.face_count() + cap.boundary.points.len());
    let mut fewest = (usize::MAX, 0);
    for round in (0..ROUNDS).take_while(|_| !context.is_cancelled()) {
        // No such cap is accepted, and each further round would take longer than the last.
        if cap.sized.mesh.face_count() > most_faces || !cap.boundary.reaches(&cap.sized.points) {
            break;
        }
        let (sized, mut pushes) = (&cap.sized, vec![Point::zeros(); cap.sized.points.len()]);
        let found = intersections(cap, obstacles)?;
        if (found.len() as f64) < PROGRESS * fewest.0 as f64 {
            fewest = (found.len(), round);
        }
        if round >= fewest.1 + PATIENCE_WITH_PUSHES {
            break;
        }
        for (face, wall) in found {
            let edges = sides(sized.mesh.triangle(face)).map(|ends| ends.map(Vertex));
            let Some(wall) = wall.filter(|_| !edges.iter().any(|[vertex, _]| sized.is_pinned(*vertex))) else {
                continue;
            };
            let away = facing(wall) * side;
            for [vertex, next] in edges {
                let depth =
                    CLEARANCE * sized.length([vertex, next]) - (sized.points[vertex] - wall[0]).dot(&away).min(0.0);
                if depth > pushes[vertex].norm() {
                    pushes[vertex] = away * depth;
                }
            }
        }
        if pushes.iter().all(|push| *push == Point::zeros()) {
            return (round > 0).then_some(());
        }
        cap.displace(&pushes)?;
        cap.remesh();
    }
    Some(())
}

/// The face's box, widened by `margin` times its diagonal.
fn around(cap: &CapMesh, face: Face, margin: f64) -> Aabb {
    let tight = box_around(cap.corners(face));
    tight.loosened(margin * tight.extents().length())
}

fn intersections(cap: &CapMesh, obstacles: Obstacles) -> Option<Vec<(Face, Option<Corners>)>> {
    let (faces, corners): (Vec<Face>, Vec<Corners>) =
        cap.sized.mesh.faces().map(|face| (face, cap.corners(face))).unzip();
    let found = find_intersections(&corners, obstacles, usize::MAX)?;
    Some(found.into_iter().map(|(face, wall)| (faces[face], wall)).collect())
}

fn unsound_faces(cap: &CapMesh, obstacles: Obstacles, sharpest: f64) -> Vec<Face> {
    let Some(found) = intersections(cap, obstacles) else { return cap.sized.mesh.faces().collect() };
    let folded = cap.sized.mesh.faces().filter(|&face| cap.bends(face).iter().any(|&bend| bend <= sharpest));
    let mut faces: Vec<Face> = folded.chain(found.into_iter().map(|(face, _)| face)).collect();
    faces.sort_unstable();
    faces.dedup();
    faces
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::f64::consts::PI;

    use scanmend_geometry::OrientedMesh;

    use super::*;
    use crate::fill::boundary::Boundary;
    use crate::fill::least_area::triangulate_in_space;
    use crate::fill::openings::find_openings;

    #[test]
    fn a_cap_that_no_push_can_free_is_given_up_before_it_balloons() {
        const EDGES: u32 = 24;
        let on_ring = |vertex: u32| {
            let ((sine, cosine), radius) =
                ((2.0 * PI * f64::from(vertex) / f64::from(EDGES)).sin_cos(), f64::from(4 + vertex / EDGES));
            [radius * cosine, radius * sine, 0.0]
        };
        let positions: Vec<_> = (0..2 * EDGES).map(on_ring).collect();
        let quad = |(a, b)| [[a, a + EDGES, b + EDGES], [a, b + EDGES, b]];
        let triangles: Vec<_> = (0..EDGES).map(|a| (a, (a + 1) % EDGES)).flat_map(quad).collect();
        let mut mesh = OrientedMesh::new(&positions, &triangles);
        let hole = find_openings(&mut mesh).0.into_iter().find(|opening| !opening.is_outer).unwrap();
        let boundary = Boundary::new(&mesh, &hole);
        let mut cap = CapMesh::new(&boundary, triangulate_in_space(&boundary), &[]).unwrap();
        cap.remesh();

        // Behind each of these sloping sheets lies another.
        let sheet = |level: i32| {
            [[-1e3, -1e3], [1e3, -1e3], [0.0, 1e3]].map(|[x, y]| Point::new(x, y, 0.3 * x + 0.7 * f64::from(level)))
        };
        let rounds = Cell::new(0);
        let obstacles = |_| {
            rounds.set(rounds.get() + 1);
            Box::new((-60..60).map(sheet)) as _
        };
        push_clear(&mut cap, &obstacles, 1.0, &Context::new(Some(1)).unwrap()).unwrap();
        assert!((2..ROUNDS).contains(&rounds.get()), "{rounds:?}");
    }
}
