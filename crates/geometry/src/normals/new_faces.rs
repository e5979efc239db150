//! Normals of new faces, shaded as the faces are that they lie in or continue.

use super::{FANS_SEARCHED, Vector, unit};
use crate::remap::RemappedFaces;
use crate::{Attribute, Point, exact_key, polygon_normal};

/// Cosine between normals that were carried to the two sides of a smooth edge.
const SAME_NORMAL: f64 = 0.99999;
/// Cosine of 35°: added surface is shaded smooth across edges that bend less.
const CREASE: f64 = 0.82;

pub(super) fn normals(stored: &Attribute<Vector>, faces: &RemappedFaces, positions: &[Vector]) -> Attribute<Vector> {
    let (remap, polygons, by_corner) = (faces.remap, &faces.polygons, stored.of_corner.is_some());
    let mut carried = match by_corner {
        true => faces.transfer_indexed(stored),
        false => remap.transfer_to_vertices(stored.values.as_flattened(), 3).as_chunks().0.to_vec(),
    };
    let vertex_at = |corner: usize| polygons.corners[corner] as usize;
    let slot = |corner: usize| if by_corner { corner } else { vertex_at(corner) };
    turn_over(faces, positions, &mut carried, slot);
    let shaded_flat = by_corner && stored.is_flat(faces.input);

    // A face's normal on the side that its source's are on, and how long those are.
    let mut shading = vec![(Point::zeros(), 0.0); polygons.len()];
    let (mut corners, mut latest) = (Vec::new(), None);
    for (face, span) in polygons.spans().enumerate().filter(|(face, _)| !faces.origin(*face).is_whole) {
        let origin = faces.origin(face);
        let (like, side) = match origin.face {
            Some(source) => {
                let like = Point::from(stored.at(faces.input.span(source).start, faces.input).unwrap_or_default());
                let normal = || (source, polygon_normal(faces.input.face(source), faces.input_positions));
                let (_, old) = *latest.insert(latest.filter(|&(known, _)| known == source).unwrap_or_else(normal));
                (like, if like.dot(&old) < 0.0 && !origin.is_turned { -1.0 } else { 1.0 })
            }
            None if by_corner => continue,
            None => (stored.values[remap.source_vertices[vertex_at(span.start)] as usize].into(), 1.0),
        };
        let normal = polygon_normal(polygons.face(face), positions) * side;
        shading[face] = (normal, like.norm());
        if shaded_flat {
            let is_level = unit(normal) == Point::zeros() || unit(normal).dot(&unit(like)) > 1.0 - 1e-10;
            carried[span].fill(if is_level { like } else { unit(normal) * like.norm() }.into());
        } else {
            let new = span.filter(|&corner| vertex_at(corner) >= remap.old_vertices);
            corners.extend(new.map(|corner| (exact_key(positions[vertex_at(corner)]), corner as u32, face as u32)));
        }
    }

    corners.sort_unstable();
    let (mut fans, mut members) = (Vec::<(Point, Point)>::new(), Vec::new());
    for place in corners.chunk_by(|a, b| a.0 == b.0) {
        fans.clear();
        members.clear();
        for (corner, face) in place.iter().map(|entry| (entry.1 as usize, entry.2 as usize)) {
            let normal = shading[face].0;
            let (mark, least) = match (face < faces.first_added || remap.is_from_points(), by_corner) {
                (true, _) => (unit(carried[slot(corner)].into()), SAME_NORMAL),
                (_, true) => (unit(normal), CREASE),
                (_, false) => (Point::zeros(), 0.0),
            };
            let mut recent = (0..fans.len()).rev().take(FANS_SEARCHED);
            let fan = recent.find(|&fan| fans[fan].0 == mark || fans[fan].0.dot(&mark) >= least).unwrap_or_else(|| {
                fans.push((mark, Point::zeros()));
                fans.len() - 1
            });
            fans[fan].1 += normal;
            members.push((fan, corner));
        }
        let size = shading[place[0].2 as usize].1;
        for &(fan, corner) in members.iter().filter(|member| unit(fans[member.0].1) != Point::zeros()) {
            carried[slot(corner)] = (unit(fans[fan].1) * size).into();
        }
    }
    if by_corner { faces.reindexed(stored, &carried) } else { Attribute::per_vertex(carried) }
}

/// On faces that were turned over, normals that followed the old winding follow the new one.
fn turn_over(faces: &RemappedFaces, positions: &[Vector], carried: &mut [Vector], slot: impl Fn(usize) -> usize) {
    if faces.remap.turned.is_empty() {
        return;
    }
    let (polygons, mut outward) = (&faces.polygons, vec![Point::zeros(); positions.len()]);
    let turned = || (0..polygons.len()).filter(|&face| faces.origin(face).is_turned);
    for vertices in turned().map(|face| polygons.face(face)) {
        let normal = polygon_normal(vertices, positions);
        vertices.iter().for_each(|&vertex| outward[vertex as usize] += normal);
    }
    for corner in turned().flat_map(|face| polygons.span(face)) {
        let normal = &mut carried[slot(corner)];
        if outward[polygons.corners[corner] as usize].dot(&Point::from(*normal)) < 0.0 {
            *normal = normal.map(|value| 0.0 - value);
        }
    }
}
