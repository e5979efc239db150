//! Joins vertices that share a position, so that seams and triangle soups act as one surface.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use rayon::prelude::*;

use crate::{NONE, Triangle};

pub struct Welded {
    /// For each input vertex, the first one at its position; [`NONE`] if a coordinate is not finite.
    pub representatives: Vec<u32>,
    /// The triangles over those first vertices, less collapsed and repeated ones.
    pub triangles: Vec<Triangle>,
}

/// The triangles must use only vertices that exist and are finite.
pub fn weld(positions: &[[f64; 3]], triangles: &[Triangle]) -> Welded {
    // Adding zero turns -0 into 0.
    let mut representatives = first_equal(positions, |position| position.map(|x| (x + 0.0).to_bits()));
    for (representative, position) in representatives.iter_mut().zip(positions) {
        if !position.iter().all(|x| x.is_finite()) {
            *representative = NONE;
        }
    }
    let mut triangles: Vec<Triangle> =
        triangles.par_iter().map(|triangle| super::corners(&representatives, triangle)).collect();
    let first = first_equal(&triangles, |&[a, b, c]| [a.min(b).min(c), a ^ b ^ c, a.max(b).max(c)]);
    let mut keep = first.iter().zip(0..).map(|(&first, face)| first == face);
    triangles.retain(|[a, b, c]| keep.next() == Some(true) && a != b && b != c && c != a);
    Welded { representatives, triangles }
}

/// For each item, the index of the first item with the same key.
fn first_equal<T: Sync, Key: Ord + Hash>(items: &[T], key: impl Fn(&T) -> Key + Sync) -> Vec<u32> {
    // A hash above the index sorts several times faster than the key itself.
    let tagged = |(index, item)| FixedState::default().hash_one(key(item)) << 32 | index as u64;
    let mut tags: Vec<u64> = items.par_iter().enumerate().map(tagged).collect();
    tags.par_sort_unstable();
    let mut first: Vec<u32> = (0..items.len() as u32).collect();
    let key_of = |&tag: &u64| key(&items[tag as u32 as usize]);
    for alike in tags.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|alike| alike.len() > 1) {
        alike.sort_by_key(key_of);
        for equal in alike.chunk_by(|a, b| key_of(a) == key_of(b)) {
            equal.iter().for_each(|&tag| first[tag as u32 as usize] = equal[0] as u32);
        }
    }
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_equal_positions_and_drops_collapsed_and_repeated_triangles() {
        let positions = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-0.0, 0.0, 0.0], [f64::NAN; 3]];
        let welded = weld(&positions, &[[3, 1, 2], [0, 3, 1], [2, 1, 0]]);
        assert_eq!(welded.representatives, [0, 1, 2, 0, NONE]);
        assert_eq!(welded.triangles, [[0, 1, 2]]);
    }
}
