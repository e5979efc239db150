//! Draco rounds each primitive to a lattice of its own, which opens a crack wherever two meet.
//!
//! Operations would take its sides for borders and move them apart, so they are put together again.

use foldhash::HashSet;
use scanmend_geometry::KdTree;

use crate::{
    gltf::accessor::Array,
    vector::{Vector, key},
};

/// The copies of a vertex in its own and in other primitives are among so many nearest.
const NEIGHBOURS: usize = 6;

pub(super) struct Sheet {
    pub positions: Array,
    pub indices: Vec<u32>,
    /// Of its lattice; 0 if it has none.
    pub step: f64,
}

impl Sheet {
    /// Round an inner vertex, the corners that follow it are those that precede it.
    fn border(&self) -> impl Iterator<Item = usize> {
        let mut sums = vec![0u32; self.positions.len()];
        for &[a, b, c] in self.indices.as_chunks().0 {
            for [vertex, next, previous] in [[a, b, c], [b, c, a], [c, a, b]] {
                sums[vertex as usize] = sums[vertex as usize].wrapping_add(next).wrapping_sub(previous);
            }
        }
        (0..sums.len()).filter(move |&vertex| sums[vertex] != 0)
    }
}

/// Moves each border vertex onto one of an earlier sheet that was the same point before rounding.
/// The sheets are in one frame, the finest first. Returns the pairs of sheets that meet.
pub(super) fn close(sheets: &mut [Sheet]) -> HashSet<[usize; 2]> {
    let of_sheet = |(number, sheet): (usize, &Sheet)| {
        Vec::from_iter(sheet.border().map(|vertex| (number, vertex, sheet.positions.first::<3>(vertex))))
    };
    let mut border: Vec<_> = sheets.iter().enumerate().flat_map(of_sheet).collect();
    border.retain(|entry| entry.2.iter().all(|value| (*value as f32).is_finite()));
    // The tree does not take many copies of one point.
    let mut seen = HashSet::default();
    let distinct: Vec<_> = border.iter().filter(|entry| seen.insert(key(entry.2))).collect();
    let tree = KdTree::new(distinct.iter().map(|entry| entry.2.into()));
    let mut links = HashSet::default();
    for &(sheet, vertex, position) in &border {
        let near = tree.within(&position.into(), NEIGHBOURS, 2.0 * sheets[sheet].step + f64::from(f32::EPSILON));
        let is_same = |&&(other, _, at): &&(usize, usize, Vector)| {
            // With room for the rounding of floats.
            let reach = 0.51 * (sheets[sheet].step + sheets[other].step);
            other < sheet && (0..3).all(|axis| (at[axis] - position[axis]).abs() <= reach)
        };
        if let Some(&(other, twin, _)) = near.map(|found| distinct[found as usize]).find(is_same) {
            let joined = sheets[other].positions.first::<3>(twin);
            sheets[sheet].positions.values[3 * vertex..][..3].copy_from_slice(&joined);
            links.insert([other, sheet]);
        }
    }
    links
}
