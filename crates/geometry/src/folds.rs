//! Tells when faces are folded, and takes back the moves that spoil a mesh.

use nalgebra::{RealField, Vector3};

use crate::Point;

/// Two faces on one edge are folded if their normals are farther apart than this cosine, of 148°.
pub const FOLDED: f64 = -0.85;

/// Whether two normals, of any length, are farther apart than `cosine`. One without length is apart from none.
#[inline]
pub fn are_apart(a: &Point, b: &Point, cosine: f64) -> bool {
    let agreement = a.dot(b);
    agreement * agreement.abs() < cosine * cosine.abs() * a.norm_squared() * b.norm_squared()
}

/// Shortens moves until none is at fault. Each time that one is, it keeps the next of the falling `shares` of what it
/// was at first, and after the last of them nothing.
///
/// `culprits` lists those at fault. It is told which have been shortened since its last call, if there was one.
pub fn retreat<T: RealField + Copy>(
    moves: &mut [Vector3<T>],
    shares: &[T],
    mut culprits: impl FnMut(&[Vector3<T>], Option<&[u32]>) -> Vec<u32>,
) {
    let (mut faults, mut found) = (vec![0u8; moves.len()], culprits(moves, None));
    loop {
        found.sort_unstable();
        found.dedup();
        found.retain(|&vertex| moves[vertex as usize] != Vector3::zeros());
        if found.is_empty() {
            return;
        }
        for vertex in found.iter().map(|&vertex| vertex as usize) {
            let times = usize::from(faults[vertex]);
            let so_far = times.checked_sub(1).map_or(T::one(), |last| shares[last]);
            moves[vertex] = shares.get(times).map_or(Vector3::zeros(), |&share| moves[vertex] * (share / so_far));
            faults[vertex] += 1;
        }
        found = culprits(moves, Some(&found));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normals_are_apart_as_their_angle_says() {
        for (degrees, limit) in (5..180).step_by(10).flat_map(|degrees| [60, 150].map(|limit| (degrees, limit))) {
            let ((sine, cosine), least) =
                (f64::from(degrees).to_radians().sin_cos(), f64::from(limit).to_radians().cos());
            assert_eq!(are_apart(&(Point::x() * 7.0), &(Point::new(cosine, sine, 0.0) * 0.1), least), degrees > limit);
        }
    }

    #[test]
    fn each_move_keeps_the_largest_share_that_is_sound() {
        let (mut moves, longest) = ([Point::x(); 3], [2.0, 0.3, -1.0]);
        retreat(&mut moves, &[0.5, 0.25], |moves, _| {
            (0..3).filter(|&k| moves[k as usize].x > longest[k as usize]).collect()
        });
        assert_eq!(moves.map(|by| by.x), [1.0, 0.25, 0.0]);
    }
}
