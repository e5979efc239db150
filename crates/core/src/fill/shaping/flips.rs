//! Turns a patch's edges to run along its creases, not across them.

use std::collections::HashMap;

use scanmend_geometry::{Point, Triangle, area_normal, corners};

use super::level::Level;

/// In radians. A patch with no sharper bend has no crease.
const CREASE: f64 = 0.45;
/// A flip must save this much bending, in radians over the edge's length.
const LEAST_GAIN: f64 = 0.25;
/// Twice the area over the longest side squared, below which no triangle is made.
const THINNEST: f64 = 0.1;
const MOST_SWEEPS: usize = 6;

/// Returns whether the patch has a crease.
pub fn follow_creases(level: &mut Level) -> bool {
    let Level { points, triangles, patch_triangles, .. } = level;
    let sides = |[a, b, c]: Triangle| [[a, b], [b, c], [c, a]];
    let mut left_of: HashMap<[u32; 2], usize> = HashMap::new();
    triangles.iter().enumerate().for_each(|(face, &corners)| left_of.extend(sides(corners).map(|side| (side, face))));
    let normal = |face: Triangle| area_normal(corners(points, &face));
    let length = |[a, b]: [u32; 2]| (points[a as usize] - points[b as usize]).norm();
    let mut has_crease = false;
    for _ in 0..MOST_SWEEPS {
        let mut has_flipped = false;
        for (face, turn) in (0..*patch_triangles).flat_map(|face| (0..3).map(move |turn| (face, turn))) {
            let [a, b, c] = [0, 1, 2].map(|corner| triangles[face][(corner + turn) % 3]);
            let Some(&other) = left_of.get(&[b, a]).filter(|&&other| face < other && other < *patch_triangles) else {
                continue;
            };
            let Some(d) = triangles[other].into_iter().find(|&corner| corner != a && corner != b) else { continue };
            // Each triangle of a pair starts with the edge that they share.
            let bending = |pair: [Triangle; 2]| {
                let outer = pair.into_iter().flat_map(|own| [1, 2].map(|side| (own, sides(own)[side])));
                let at_side = |(own, [from, to]): (Triangle, [u32; 2])| {
                    let beyond = left_of.get(&[to, from]).map_or_else(Point::zeros, |&face| normal(triangles[face]));
                    length([from, to]) * normal(own).angle(&beyond)
                };
                outer.map(at_side).sum::<f64>() + length(sides(pair[0])[0]) * normal(pair[0]).angle(&normal(pair[1]))
            };
            let (old, new) = ([[a, b, c], [b, a, d]], [[d, c, a], [c, d, b]]);
            has_crease |= normal(old[0]).angle(&normal(old[1])) > CREASE;
            let (before, least_gain) = (bending(old), LEAST_GAIN * length([a, b]));
            let is_sound = |face: Triangle| {
                let longest = sides(face).map(length).into_iter().fold(0.0, f64::max);
                normal(face).norm() > THINNEST * longest * longest
            };
            if before > least_gain
                && c != d
                && !left_of.contains_key(&[c, d])
                && !left_of.contains_key(&[d, c])
                && new.into_iter().all(is_sound)
                && before - bending(new) > least_gain
            {
                left_of.remove(&[a, b]);
                left_of.remove(&[b, a]);
                for (face, corners) in [face, other].into_iter().zip(new) {
                    triangles[face] = corners;
                    left_of.extend(sides(corners).map(|side| (side, face)));
                }
                has_flipped = true;
            }
        }
        if !has_flipped {
            break;
        }
    }
    has_crease
}
