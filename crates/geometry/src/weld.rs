//! Joins vertices that share a position, so that seams and triangle soups act as one surface.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use rayon::prelude::*;

use crate::{Csr, NONE, Triangle};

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
    let unsound = representatives.par_iter_mut().zip(positions).filter(|(_, at)| !at.iter().all(|x| x.is_finite()));
    unsound.for_each(|(representative, _)| *representative = NONE);
    let mut triangles: Vec<Triangle> =
        triangles.par_iter().map(|triangle| super::corners(&representatives, triangle)).collect();
    let mut spoilt = repeated_faces(&triangles, positions.len());
    let collapsed = triangles.par_iter().enumerate().filter(|(_, [a, b, c])| a == b || b == c || c == a);
    spoilt.par_extend(collapsed.map(|(face, _)| face as u32));
    if !spoilt.is_empty() {
        spoilt.into_iter().for_each(|face| triangles[face as usize][0] = NONE);
        triangles.retain(|triangle| triangle[0] != NONE);
    }
    Welded { representatives, triangles }
}

/// The triangles that have the corners of an earlier one.
fn repeated_faces(triangles: &[Triangle], vertices: usize) -> Vec<u32> {
    let by_least = Csr::of_keys(vertices, triangles, |&[a, b, c]| [a.min(b).min(c)]);
    let key = |face: u32| {
        let [a, b, c] = triangles[face as usize];
        (u64::from(a ^ b ^ c) << 32 | u64::from(a.max(b).max(c)), face)
    };
    let add = |(mut repeats, mut keys): (Vec<u32>, Vec<(u64, u32)>), vertex: usize| {
        keys.clear();
        keys.extend(by_least[vertex].iter().copied().map(key));
        keys.sort_unstable();
        repeats.extend(keys.array_windows().filter(|[a, b]| a.0 == b.0).map(|[_, later]| later.1));
        (repeats, keys)
    };
    (0..vertices).into_par_iter().fold(Default::default, add).flat_map_iter(|(repeats, _)| repeats).collect()
}

/// For each item, the index of the first item with the same key.
fn first_equal<T: Sync, Key: Ord + Hash>(items: &[T], key: impl Fn(&T) -> Key + Sync) -> Vec<u32> {
    // A hash above the index sorts several times faster than the key itself.
    let tagged = |(index, item)| FixedState::default().hash_one(key(item)) << 32 | index as u64;
    let mut tags: Vec<u64> = items.par_iter().enumerate().map(tagged).collect();
    tags.par_sort_unstable();
    let mut first: Vec<u32> = (0..items.len() as u32).into_par_iter().collect();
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
