//! Takes moves back until no face is folded or crosses another, unless it did so in the input.

use rayon::prelude::*;
use scanmend_geometry::intersections::cross;
use scanmend_geometry::{Context, Error, Offset, Point, SelfIntersections, Surface, area_normal, corners, is_disc};

/// A vertex's share of its move, after each time that it is found at fault. The input itself is always sound.
const RETREAT: [f32; 6] = [0.85, 0.65, 0.45, 0.25, 0.1, 0.0];
/// Two faces on one edge are folded if their normals are over 140° apart.
const FOLDED_COSINE: f64 = -0.77;
/// Bounds the work at the hub of a huge fan.
const LARGEST_FAN: usize = 64;

pub fn retreat(surface: &Surface, moves: &mut [Offset], context: &Context) -> Result<(), Error> {
    let (triangles, has_moved) = (&surface.triangles, |vertex: &u32| moves[*vertex as usize] != Offset::zeros());
    let mut is_changed: Vec<bool> = triangles.par_iter().map(|face| face.iter().any(has_moved)).collect();
    if !is_changed.contains(&true) {
        return Ok(());
    }
    let (mut intersections, mut points) = (SelfIntersections::new(surface, moves), surface.moved_points(moves));
    let mut discs: Vec<bool> =
        (0..points.len()).into_par_iter().map(|vertex| is_disc(surface, &points, vertex)).collect();
    let mut faults = vec![0u8; moves.len()];
    let face = |points: &[Point], face: u32| corners(points, &triangles[face as usize]);
    loop {
        let mut pairs = intersections.find(&points, &is_changed, &discs, context)?;
        pairs.retain(|&[a, b]| !cross(&face(&surface.points, a), &face(&surface.points, b)));
        let changed = (0..triangles.len() as u32).into_par_iter().filter(|&face| is_changed[face as usize]);
        let changed = changed
            .filter(|&face| corners(&discs, &triangles[face as usize]).iter().filter(|&&is_disc| !is_disc).count() > 1);
        pairs.par_extend(changed.flat_map_iter(|face| new_folds(surface, &points, face, &is_changed)));
        let mut culprits: Vec<u32> = pairs.as_flattened().iter().flat_map(|&face| triangles[face as usize]).collect();
        culprits.sort_unstable();
        culprits.dedup();
        culprits.retain(|&vertex| moves[vertex as usize] != Offset::zeros());
        if culprits.is_empty() {
            return Ok(());
        }
        is_changed.fill(false);
        for vertex in culprits.into_iter().map(|vertex| vertex as usize) {
            let times = usize::from(faults[vertex]);
            moves[vertex] *= RETREAT[times] / times.checked_sub(1).map_or(1.0, |last| RETREAT[last]);
            (faults[vertex], points[vertex]) = (faults[vertex] + 1, surface.points[vertex] + moves[vertex].cast());
            surface.vertex_faces[vertex].iter().for_each(|&face| is_changed[face as usize] = true);
            surface.rings[vertex].iter().for_each(|&other| discs[other as usize] = false);
            discs[vertex] = false;
        }
    }
}

/// The faces beside `face` that are folded onto it at `points`, and were not.
fn new_folds(surface: &Surface, points: &[Point], face: u32, is_changed: &[bool]) -> impl Iterator<Item = [u32; 2]> {
    let own = surface.triangles[face as usize];
    let normal = |points: &[Point], face: u32| area_normal(corners(points, &surface.triangles[face as usize]));
    let are_folded = |a: Point, b: Point| {
        a.dot(&b) < 0.0 && a.dot(&b).powi(2) > FOLDED_COSINE.powi(2) * a.norm_squared() * b.norm_squared()
    };
    let beside = (0..3).flat_map(move |side| {
        let fan = surface.vertex_faces[own[side] as usize].iter().take(LARGEST_FAN).copied();
        // Two changed faces are looked at from the later one.
        let is_due = move |&other: &u32| other < face || !is_changed[other as usize];
        fan.filter(is_due).filter(move |&other| surface.triangles[other as usize].contains(&own[(side + 1) % 3]))
    });
    let now = normal(points, face);
    let is_new = move |&other: &u32| {
        are_folded(now, normal(points, other))
            && !are_folded(normal(&surface.points, face), normal(&surface.points, other))
    };
    beside.filter(is_new).map(move |other| [face, other])
}
