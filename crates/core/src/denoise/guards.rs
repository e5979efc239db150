//! Two things that no result may do, whatever the dictionary says: pull a border in, or fold a face.

use rayon::prelude::*;
use scanmend_geometry::{Offset, Point, Surface, area_normal, corners};

/// A face counts as folded once it is 60° from the surface round it, and clearly worse than it was.
const FOLDED_COSINE: f64 = 0.5;
const CLEARLY_WORSE: f64 = 0.2;
/// A face with less area than this, in squared local edges, is held to 37°. It is too small to be
/// the side of a crease.
const SLIVER_AREA: f32 = 0.04;
const FOLDED_SLIVER_COSINE: f64 = 0.8;
/// Bounds the work beside the hub of a huge fan.
const LONGEST_RING: usize = 32;
const UNFOLDING_ROUNDS: usize = 24;
const RELAXING_ROUNDS: usize = 12;

/// Amends `moves`. Vertices that stay still are not touched, and the others keep their direction unless they `may_slide`.
pub fn guard(surface: &Surface, moves: &mut [Offset], may_slide: bool) {
    let area_normals = surface.area_normals(moves);
    let normals = surface.vertex_normals(&area_normals);
    hold_borders(surface, &normals, moves);
    unfold(surface, &area_normals, &normals, moves, may_slide);
}

/// The sum of the ways from a vertex to those of its ring, after `moves`.
fn umbrella(surface: &Surface, moves: &[Offset], vertex: usize) -> Offset {
    let place = |vertex: usize| surface.points[vertex] + moves[vertex].cast();
    surface.rings[vertex].iter().map(|&other| place(other as usize) - place(vertex)).sum::<Point>().cast()
}

/// A scan's ragged border looks like noise. Its vertices may move onto the surface, but not across it.
fn hold_borders(surface: &Surface, normals: &[Offset], moves: &mut [Offset]) {
    let border = (0..moves.len()).into_par_iter().filter(|&vertex| surface.on_border[vertex]);
    for (vertex, umbrella) in
        border.map(|vertex| (vertex, umbrella(surface, moves, vertex))).collect::<Vec<(_, Offset)>>()
    {
        let normal = normals[vertex].try_normalize(0.0).unwrap_or_default();
        if let Some(inward) = (umbrella - normal * normal.dot(&umbrella)).try_normalize(0.0) {
            moves[vertex] -= inward * inward.dot(&moves[vertex]);
        }
    }
}

/// The least difference between its corners' moves turns a sliver over. Spreading its corners along
/// the surface mostly opens it. Failing that, making their moves more alike brings back the normal that it had.
fn unfold(surface: &Surface, area_normals: &[Offset], normals: &[Offset], moves: &mut [Offset], may_slide: bool) {
    let is_sliver = |face: u32| {
        let spacing = surface.spacing[surface.triangles[face as usize][0] as usize];
        area_normals[face as usize].norm() < 2.0 * SLIVER_AREA * spacing * spacing
    };
    let is_folded = |face: u32, moves: &[Offset]| {
        let (triangle, is_sliver) = (&surface.triangles[face as usize], is_sliver(face));
        let normals = |vertices: &[u32]| vertices.iter().map(|&vertex| normals[vertex as usize]).sum::<Offset>();
        // Among slivers, the corners' own normals may have turned with the face.
        let ring =
            |&vertex: &u32| normals(surface.rings[vertex as usize].chunks(LONGEST_RING).next().unwrap_or_default());
        let around = if is_sliver { triangle.iter().map(ring).sum() } else { normals(triangle) };
        // NaN, for a face without area, fails both comparisons.
        let cosine = |corners: [Point; 3]| area_normal(corners).normalize().dot(&around.cast::<f64>().normalize());
        let now = cosine(triangle.map(|vertex| surface.points[vertex as usize] + moves[vertex as usize].cast()));
        now < (if is_sliver { FOLDED_SLIVER_COSINE } else { FOLDED_COSINE })
            && now < cosine(corners(&surface.points, triangle)) - CLEARLY_WORSE
    };
    let is_plainly_sound = |face: u32| {
        let (triangle, normal) = (&surface.triangles[face as usize], area_normals[face as usize]);
        let agrees = |&vertex: &u32| normal.dot(&normals[vertex as usize]) > 0.9 * normal.norm();
        !is_sliver(face) && triangle.iter().all(|vertex| !surface.on_border[*vertex as usize] && agrees(vertex))
    };
    let faces = (0..surface.triangles.len() as u32).into_par_iter();
    let mut suspects: Vec<u32> = faces.filter(|&face| !is_plainly_sound(face) && is_folded(face, moves)).collect();
    let is_free: Vec<bool> = moves.par_iter().map(|by| *by != Offset::zeros()).collect();
    for round in 0..UNFOLDING_ROUNDS {
        let mut touched = Vec::new();
        for &face in &suspects {
            if is_folded(face, moves) {
                let triangle = &surface.triangles[face as usize];
                let mean = corners(moves, triangle).iter().sum::<Offset>() / 3.0;
                for vertex in triangle.iter().map(|&vertex| vertex as usize).filter(|&vertex| is_free[vertex]) {
                    let (ring, normal) = (&surface.rings[vertex], normals[vertex]);
                    let slides = may_slide && round < RELAXING_ROUNDS;
                    if !slides || surface.on_border[vertex] || ring.len() > LONGEST_RING {
                        moves[vertex] = moves[vertex].lerp(&mean, 0.3);
                    } else {
                        let towards = umbrella(surface, moves, vertex) / ring.len() as f32;
                        moves[vertex] += (towards - normal * (0.7 * normal.dot(&towards))) * 0.15;
                    }
                }
                touched.extend(triangle);
            }
        }
        touched.sort_unstable();
        touched.dedup();
        suspects = touched.iter().flat_map(|&vertex: &u32| &surface.vertex_faces[vertex as usize]).copied().collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A square of four faces, with its middle vertex almost on one side.
    fn square_with_a_sliver() -> (Surface, usize) {
        let positions = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 2.0, 0.0], [0.0, 2.0, 0.0], [1.0, 0.01, 0.0]];
        let surface = Surface::new(&positions, &[[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]).unwrap();
        let middle = surface.index_of_input[4] as usize;
        (surface, middle)
    }

    #[test]
    fn a_sliver_is_not_turned_over() {
        let (surface, middle) = square_with_a_sliver();
        let mut moves = vec![Offset::zeros(); 5];
        moves[middle] = Offset::new(0.0, -0.03, 0.02);
        guard(&surface, &mut moves, false);
        assert!(surface.area_normals(&moves).iter().all(|normal| normal.normalize().z > 0.45));
    }

    #[test]
    fn a_border_may_rise_but_not_close_in() {
        let (surface, middle) = square_with_a_sliver();
        let centre = surface.points.iter().sum::<Point>() / 5.0;
        let mut moves: Vec<Offset> =
            surface.points.iter().map(|point| (centre - point).cast() * 0.1 + Offset::z()).collect();
        moves[middle] = Offset::z();
        hold_borders(&surface, &[Offset::z(); 5], &mut moves);
        assert!(moves.iter().all(|by| by.z == 1.0 && by.xy().norm() < 0.03), "{moves:?}");
    }
}
