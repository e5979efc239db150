//! Finds all self-intersections of a mesh, with a small BVH for each block of nearby faces.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::partitioning::BvhWorkspace;
use rayon::prelude::*;

use crate::intersections::{Face, box_around, cross, tree_of};
use crate::{Context, Error, Point, Triangle, corners, kd_order};

/// A surface needs about ten tests for each face. The search ends after so many, and so many for each face.
const MOST_TESTS: [usize; 2] = [100_000_000, 200];
/// A pair that crosses takes memory, and so counts as this many tests.
const TESTS_PER_PAIR: usize = 50;

/// The pairs of faces that [`cross`], sorted, each with its earlier face first. The corners must be finite.
///
/// `None` if the faces lie in such a heap that nearly each would have to be tried against each.
pub fn crossing_pairs(
    points: &[Point],
    triangles: &[Triangle],
    context: &Context,
) -> Result<Option<Vec<[u32; 2]>>, Error> {
    if triangles.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let face = |face: u32| corners(points, &triangles[face as usize]);
    let centres: Vec<Point> = triangles.par_iter().map(|triangle| corners(points, triangle).iter().sum()).collect();
    let (order, starts) = kd_order(&centres);
    drop(centres);
    let blocks: Vec<&[u32]> = starts.windows(2).map(|ends| &order[ends[0] as usize..ends[1] as usize]).collect();
    let extents: Vec<Aabb> = blocks.par_iter().map(|block| box_around(block.iter().flat_map(|&f| face(f)))).collect();
    let (all_blocks, tests) = (tree_of(&extents), AtomicUsize::new(0));
    let has_room = |more: usize| tests.fetch_add(more, Relaxed) + more <= MOST_TESTS[0] + MOST_TESTS[1] * order.len();

    // Two faces meet in the earlier one's block.
    let from_block = |(index, &own): (usize, &&[u32])| {
        let faces: Vec<Face> = own.iter().map(|&f| face(f)).collect();
        let tree = tree_of(&faces.iter().map(|&face| box_around(face)).collect::<Vec<_>>());
        let mut pairs = Vec::new();
        let mut test = |place: u32, other: u32, at: &Face| {
            let this = own[place as usize];
            let crosses = cross(&faces[place as usize], at);
            pairs.extend(crosses.then(|| [this.min(other), this.max(other)]));
            if crosses { TESTS_PER_PAIR } else { 1 }
        };
        let mut work = 0;
        tree.traverse_bvtt_single_tree::<false>(&mut BvhWorkspace::default(), &mut |a, b| {
            work += test(a, own[b as usize], &faces[b as usize]);
        });
        for later in all_blocks.intersect_aabb(&extents[index]).filter(|&other| other as usize > index) {
            if !has_room(std::mem::take(&mut work)) || context.is_cancelled() {
                return None;
            }
            for &other in blocks[later as usize] {
                let at = face(other);
                let around = box_around(at);
                if around.intersects(&extents[index]) {
                    work += tree.intersect_aabb(&around).map(|place| test(place, other, &at)).sum::<usize>();
                }
            }
        }
        has_room(work).then_some(pairs)
    };
    let found: Option<Vec<Vec<[u32; 2]>>> = blocks.par_iter().enumerate().map(from_block).collect();
    context.report(1.0)?;
    let mut pairs = found.map(|found| found.concat());
    pairs.iter_mut().for_each(|pairs| pairs.par_sort_unstable());
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::terrain;

    #[test]
    fn it_finds_the_pairs_that_trying_all_does() {
        let (mut rng, (positions, triangles)) = (rand::rngs::ChaCha8Rng::seed_from_u64(0), terrain(28, |_, _| 0.0));
        let shaken = |&position: &[f64; 3]| Point::from(position).map(|x| x + rng.random_range(-0.9..0.9));
        let points: Vec<Point> = positions.iter().map(shaken).collect();
        let found = crossing_pairs(&points, &triangles, &Context::new(None).unwrap()).unwrap().unwrap();
        let (face, count) = (|face: u32| corners(&points, &triangles[face as usize]), triangles.len() as u32);
        let all = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b]));
        let expected: Vec<_> = all.filter(|&[a, b]| cross(&face(a), &face(b))).collect();
        assert!(expected.len() > 100 && found == expected, "{} of {}", found.len(), expected.len());
    }

    #[test]
    fn a_heap_of_faces_is_given_up() {
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
        let points: Vec<Point> = (0..60_000).map(|_| Point::from_fn(|_, _| rng.random())).collect();
        let triangles: Vec<Triangle> = (0..20_000).map(|face| [0, 1, 2].map(|k| 3 * face + k)).collect();
        assert_eq!(crossing_pairs(&points, &triangles, &Context::new(None).unwrap()), Ok(None));
    }
}
