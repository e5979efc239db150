//! Normals of new faces, shaded as the faces are that they lie in or continue.

use scanmend_geometry::Remap;

use crate::{
    attributes::Attribute,
    change::Change,
    polygons::area_normal,
    vector::{Vector, add, dot, key, length, scale, unit},
};

/// Cosine between normals that were carried to the two sides of a smooth edge.
const SAME_NORMAL: f64 = 0.99999;
/// Cosine of 35°: a patch is shaded smooth across edges that bend less.
const CREASE: f64 = 0.82;
/// With this share of its faces shaded flat, a mesh is meant to be.
const FLAT_SHARE: f64 = 0.9;
/// Bounds the work at a pole.
const FANS_SEARCHED: usize = 32;

pub(super) fn normals(stored: &Attribute<Vector>, change: &Change, remap: &Remap) -> Attribute<Vector> {
    let (input, by_corner) = (&change.mesh.polygons, stored.of_corner.is_some());
    let mut carried =
        if by_corner { change.transfer_to_corners(stored) } else { change.transfer_to_vertices(&stored.values) };
    let vertex_at = |corner: usize| remap.triangles[corner / 3][corner % 3] as usize;
    let slot = |corner: usize| if by_corner { corner } else { vertex_at(corner) };
    let stored_at = |corner: usize| stored.index(corner, input).map(|index| stored.values[index]);
    let is_flat = |face: usize| input.span(face).all(|corner| stored_at(corner) == stored_at(input.span(face).start));
    let shaded_flat =
        by_corner && (0..input.len()).filter(|&face| is_flat(face)).count() as f64 >= FLAT_SHARE * input.len() as f64;

    // A triangle's normal on the side that its source's are on, and how long those are.
    let source_normals: Vec<Vector> =
        input.spans().map(|span| area_normal(&input.corners[span], &change.mesh.positions)).collect();
    let mut shading = vec![([0.0; 3], 0.0); remap.triangles.len()];
    let mut corners = Vec::new();
    for origin in (0..change.polygons().len()).map(|face| change.origin(face)) {
        let Some(triangle) = origin.triangle else { continue };
        let (like, side) = match origin.face {
            Some(face) => {
                let like = stored_at(input.span(face).start).unwrap_or_default();
                (like, if dot(like, source_normals[face]) < 0.0 { -1.0 } else { 1.0 })
            }
            None if by_corner => continue,
            None => (stored.values[change.source(vertex_at(3 * triangle))], 1.0),
        };
        let normal = scale(area_normal(&remap.triangles[triangle], change.positions), side);
        shading[triangle] = (normal, length(like));
        if !shaded_flat {
            let new = (3 * triangle..3 * triangle + 3).filter(|&corner| change.is_new(vertex_at(corner)));
            corners.extend(new.map(|corner| (key(change.positions[vertex_at(corner)]), corner)));
        } else {
            let is_level = unit(normal) == [0.0; 3] || dot(unit(normal), unit(like)) > 1.0 - 1e-10;
            carried[3 * triangle..][..3].fill(if is_level { like } else { scale(unit(normal), length(like)) });
        }
    }

    corners.sort_unstable();
    let (mut fans, mut members) = (Vec::<(Vector, Vector)>::new(), Vec::new());
    for place in corners.chunk_by(|a, b| a.0 == b.0) {
        fans.clear();
        members.clear();
        for &(_, corner) in place {
            let normal = shading[corner / 3].0;
            let (mark, least) = match (remap.old_triangles, by_corner) {
                (0, _) => (unit(carried[slot(corner)]), SAME_NORMAL),
                (_, true) => (unit(normal), CREASE),
                (_, false) => ([0.0; 3], 0.0),
            };
            let mut recent = (0..fans.len()).rev().take(FANS_SEARCHED);
            let fan = recent.find(|&fan| fans[fan].0 == mark || dot(fans[fan].0, mark) >= least).unwrap_or_else(|| {
                fans.push((mark, [0.0; 3]));
                fans.len() - 1
            });
            fans[fan].1 = add(fans[fan].1, normal);
            members.push((fan, corner));
        }
        let size = shading[place[0].1 / 3].1;
        for &(fan, corner) in members.iter().filter(|member| unit(fans[member.0].1) != [0.0; 3]) {
            carried[slot(corner)] = scale(unit(fans[fan].1), size);
        }
    }
    if by_corner { change.indexed(stored, &carried) } else { Attribute::per_vertex(carried) }
}
