//! Cuts off parts that are too thin to show two sides.
//!
//! The tip of a sharp wedge is a single layer. The cells on one side of it count as inside, though they
//! are in the air, and so they stand under a tent of long facets that would leave the mesh open.

use rayon::prelude::*;
use scanmend_geometry::{area_normal, corners};

use super::labels::{is_surface, parts};
use super::space::Space;

/// The share of the surface's faces that may change in all.
const MOST_LOST: f64 = 0.08;
/// A tent's area over that of the surface under it. The lid of a hole in an object is far smaller.
const LEAST_TENT: f64 = 0.4;
/// A belief that unpinching does not undo lightly.
const SURE: f32 = 10.0;
const ROUNDS: usize = 4;

/// Cells of one label that are joined by long facets.
#[derive(Default)]
struct Room {
    cells: Vec<usize>,
    /// Its short facets, surface or not: a layer of flat cells may lie between it and the surface.
    faces: usize,
    face_area: f64,
    tent_area: f64,
}

/// Relabels the small rooms under tents. Returns whether there were any.
pub fn strike_tents(space: &Space, beliefs: &mut [f32]) -> bool {
    let slots = || (0..4 * beliefs.len()).into_par_iter();
    let faces = slots().filter(|&slot| beliefs[slot / 4] < 0.0 && is_surface(space, beliefs, slot)).count();
    let (mut allowance, mut struck) = ((MOST_LOST * faces as f64) as usize, false);
    for _ in 0..ROUNDS {
        let is_tent = |&slot: &usize| !space.is_short(slot) && parts(space, beliefs, slot);
        let tents: Vec<usize> = (0..4 * beliefs.len()).into_par_iter().filter(is_tent).collect();
        let mut seen = vec![false; beliefs.len()];
        let mut rooms: Vec<Room> = tents.iter().filter_map(|slot| room(space, beliefs, slot / 4, &mut seen)).collect();
        rooms.retain(|room| room.faces <= allowance && room.tent_area > LEAST_TENT * room.face_area);
        if rooms.is_empty() {
            break;
        }
        rooms.sort_by_key(|room| room.faces);
        // Two rooms that share a tent must not both change.
        let mut changed = vec![false; beliefs.len()];
        for room in rooms {
            let beside =
                room.cells.iter().flat_map(|cell| 4 * cell..4 * cell + 4).filter(|&slot| !space.is_short(slot));
            if room.faces > allowance
                || beside.filter_map(|slot| space.delaunay.next_cell(slot)).any(|next| changed[next])
            {
                continue;
            }
            (allowance, struck) = (allowance - room.faces, true);
            for cell in room.cells {
                changed[cell] = true;
                beliefs[cell] = if beliefs[cell] < 0.0 { SURE } else { -SURE };
            }
        }
    }
    struck
}

/// `None` if the seed's room has been seen.
fn room(space: &Space, beliefs: &[f32], seed: usize, seen: &mut [bool]) -> Option<Room> {
    if std::mem::replace(&mut seen[seed], true) {
        return None;
    }
    let (mut room, mut done) = (Room { cells: vec![seed], ..Room::default() }, 0);
    while let Some(&cell) = room.cells.get(done) {
        done += 1;
        for slot in 4 * cell..4 * cell + 4 {
            let area = || area_normal(corners(&space.delaunay.points, &space.delaunay.facet(slot))).norm();
            match (parts(space, beliefs, slot), space.is_short(slot)) {
                (_, true) => (room.faces, room.face_area) = (room.faces + 1, room.face_area + area()),
                (true, false) => room.tent_area += area(),
                (false, false) => {
                    let next = space.delaunay.next_cell(slot);
                    room.cells.extend(next.filter(|&next| !std::mem::replace(&mut seen[next], true)));
                }
            }
        }
    }
    Some(room)
}
