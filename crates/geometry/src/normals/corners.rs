//! Normals at the corners of faces.
//!
//! Corners that had the same position and the same normal were shaded as one smooth fan, whatever
//! their indices. Each fan gets the area-weighted normal of its faces, so a UV seam stays smooth
//! and a hard edge stays hard.

use super::{FANS_SEARCHED, Movement, Refreshed, Vector, redirect};
use crate::{Attribute, Map, Point, Polygons, exact_key, polygon_normal};

/// Normals this close, relative to their length, are one normal rounded twice to four decimals.
const SAME_NORMAL: f64 = 2e-4;

pub(super) fn refresh(stored: &Attribute<Vector>, polygons: &Polygons, movement: Movement) -> Refreshed {
    let surface = Surface::new(polygons, movement);
    let (starts, corners) = surface.corners_by_place();
    let places = || starts.windows(2).map(|span| &corners[span[0] as usize..span[1] as usize]);
    let mut slots = Slots::new(stored);
    // Corners where nothing moved keep their value and their index.
    for &corner in places().filter(|place| !surface.moved(place)).flatten() {
        if let Some(index) = stored.index(corner as usize, polygons) {
            slots.taken[index] = true;
        }
    }
    let (mut members, mut leaders, mut fan, mut edges) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for place in places().filter(|place| surface.moved(place)) {
        members.clear();
        leaders.clear();
        for &corner in place {
            let Some(index) = stored.index(corner as usize, polygons) else {
                continue;
            };
            members.push((join_fan(&mut leaders, stored.values[index]), corner, index));
        }
        members.sort_unstable();
        for group in members.chunk_by(|a, b| a.0 == b.0) {
            fan.clear();
            fan.extend(group.iter().map(|member| member.1));
            let fresh = surface.moved(&fan).then(|| surface.fan_normal(&fan, leaders[group[0].0], &mut edges));
            for &(_, corner, index) in group {
                slots.assign(corner as usize, index, fresh.unwrap_or(stored.values[index]));
            }
        }
    }
    slots.result
}

/// The fan that `normal` belongs to, given each fan's first normal; starts one if need be.
fn join_fan(leaders: &mut Vec<Vector>, normal: Vector) -> usize {
    let tolerance = SAME_NORMAL * SAME_NORMAL * Point::from(normal).norm_squared();
    let close = |&fan: &usize| (Point::from(leaders[fan]) - Point::from(normal)).norm_squared() <= tolerance;
    (0..leaders.len()).rev().take(FANS_SEARCHED).find(close).unwrap_or_else(|| {
        leaders.push(normal);
        leaders.len() - 1
    })
}

/// The faces, with coincident vertices joined into places.
struct Surface<'a> {
    polygons: &'a Polygons,
    movement: Movement<'a>,
    /// For each vertex, the first vertex at its old position.
    place: Vec<u32>,
    face_moved: Vec<bool>,
}

impl<'a> Surface<'a> {
    fn new(polygons: &'a Polygons, movement: Movement<'a>) -> Self {
        let mut order: Vec<_> = movement.old.iter().map(|&position| exact_key(position)).zip(0u32..).collect();
        order.sort_unstable();
        let mut place = vec![0; order.len()];
        for coincident in order.chunk_by(|a, b| a.0 == b.0) {
            coincident.iter().for_each(|entry| place[entry.1 as usize] = coincident[0].1);
        }
        let face_moved = (0..polygons.len())
            .map(|face| polygons.face(face).iter().any(|&vertex| movement.moved(vertex as usize)))
            .collect();
        Self { polygons, movement, place, face_moved }
    }

    fn place_of(&self, corner: usize) -> usize {
        self.place[self.polygons.corners[corner] as usize] as usize
    }

    /// All corners sorted by place, and where each place's corners start.
    fn corners_by_place(&self) -> (Vec<u32>, Vec<u32>) {
        let count = self.polygons.corners.len();
        let mut starts = vec![0u32; self.place.len() + 1];
        (0..count).for_each(|corner| starts[self.place_of(corner)] += 1);
        (1..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
        let mut corners = vec![0; count];
        for corner in (0..count).rev() {
            let start = &mut starts[self.place_of(corner)];
            *start -= 1;
            corners[*start as usize] = corner as u32;
        }
        (starts, corners)
    }

    fn moved(&self, corners: &[u32]) -> bool {
        corners.iter().any(|&corner| self.face_moved[self.polygons.face_of(corner as usize)])
    }

    /// Whether the fan's faces wind the same way: then no edge is walked twice in one direction.
    fn winds_alike(&self, fan: &[u32], edges: &mut Vec<usize>) -> bool {
        edges.clear();
        for &corner in fan {
            let corner = corner as usize;
            let span = self.polygons.span(self.polygons.face_of(corner));
            let next = if corner + 1 == span.end { span.start } else { corner + 1 };
            let previous = if corner == span.start { span.end - 1 } else { corner - 1 };
            edges.extend([2 * self.place_of(next), 2 * self.place_of(previous) + 1]);
        }
        edges.sort_unstable();
        edges.windows(2).all(|pair| pair[0] != pair[1])
    }

    fn fan_normal(&self, fan: &[u32], stored: Vector, edges: &mut Vec<usize>) -> Vector {
        let (mut old_sum, mut new_sum, mut alike) = (Point::zeros(), Point::zeros(), None);
        for &corner in fan {
            let face = self.polygons.face(self.polygons.face_of(corner as usize));
            let old = polygon_normal(face, self.movement.old);
            // A face against the stored normal is either folded by noise, and then counts as it
            // is wound, or wound against its neighbours, and then would cancel them.
            let turn =
                old.dot(&Point::from(stored)) < 0.0 && !*alike.get_or_insert_with(|| self.winds_alike(fan, edges));
            let side = if turn { -1.0 } else { 1.0 };
            old_sum += old * side;
            new_sum += polygon_normal(face, self.movement.new) * side;
        }
        redirect(stored, old_sum, new_sum)
    }
}

/// Hands out stored values to corners, and splits one whose corners no longer agree.
struct Slots {
    result: Refreshed,
    taken: Vec<bool>,
    split: Map<(usize, [u64; 3]), u32>,
}

impl Slots {
    fn new(stored: &Attribute<Vector>) -> Self {
        Self {
            result: Refreshed { normals: stored.clone(), parents: Vec::new() },
            taken: vec![false; stored.values.len()],
            split: Map::default(),
        }
    }

    fn assign(&mut self, corner: usize, index: usize, normal: Vector) {
        let Refreshed { normals: Attribute { values, of_corner }, parents } = &mut self.result;
        if !std::mem::replace(&mut self.taken[index], true) {
            values[index] = normal;
        } else if let Some(of_corner) = of_corner
            && exact_key(values[index]) != exact_key(normal)
        {
            of_corner[corner] = *self.split.entry((index, exact_key(normal))).or_insert_with(|| {
                values.push(normal);
                parents.push(index as u32);
                values.len() as u32 - 1
            });
        }
    }
}
