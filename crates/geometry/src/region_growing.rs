//! Puts a mesh's vertices in regions.
//!
//! A large mesh is first cut into slabs, one for each stretch of its list of faces, and each thread takes one. No
//! position has a say, so the order is the same in any unit or pose.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rayon::prelude::*;

use crate::regions::REGION_SIZE;
use crate::{Csr, Triangle, prefetch};

const MOST_SLABS: usize = 16;
const LEAST_FACES_PER_SLAB: usize = 100_000;
/// Where faces are listed in little spatial order, there are fewer slabs, so that few regions are cut short.
const MOST_SHARED_FACES: f64 = 0.04;
/// Enough to judge that by.
const SAMPLES: usize = 10_000;
/// In place of a vertex's slab.
const TAKEN: u8 = u8::MAX;

/// The vertices that have faces in their new order, and where each region starts and the last one ends.
pub fn grow_regions(vertices: usize, triangles: &[Triangle], vertex_faces: &Csr) -> (Vec<u32>, Vec<u32>) {
    let slab_of =
        |vertex: usize, size: usize| vertex_faces[vertex].first().map_or(TAKEN, |&face| (face / size as u32) as u8);
    let is_compact = |&size: &usize| {
        let samples =
            (0..SAMPLES as u32).into_par_iter().map(|index| triangles[crate::rank(index) as usize % triangles.len()]);
        let shared = samples.map(|face| face.map(|v| slab_of(v as usize, size))).filter(|[a, b, c]| a != b || b != c);
        shared.count() as f64 <= MOST_SHARED_FACES * SAMPLES as f64
    };
    let sizes = (1..=MOST_SLABS.ilog2()).rev().map(|power| triangles.len().div_ceil(1 << power));
    let size = sizes.filter(|&size| size >= LEAST_FACES_PER_SLAB).find(is_compact).unwrap_or(triangles.len().max(1));
    let slabs: Vec<AtomicU8> = (0..vertices).into_par_iter().map(|vertex| slab_of(vertex, size).into()).collect();
    let grow = |(slab, own): (usize, &[Triangle])| grow_in_slab(slab as u8, own, &slabs, (triangles, vertex_faces));
    let (mut order, mut starts) = (Vec::with_capacity(vertices), vec![0]);
    for (own, ends) in triangles.par_chunks(size).enumerate().map(grow).collect::<Vec<_>>() {
        starts.extend(ends.into_iter().map(|end| (order.len() + end) as u32));
        order.extend(own);
    }
    (order, starts)
}

/// Grows regions breadth-first, each from the rim of an earlier one. Returns their vertices, and where each ends.
fn grow_in_slab(
    slab: u8,
    own: &[Triangle],
    slabs: &[AtomicU8],
    (triangles, vertex_faces): (&[Triangle], &Csr),
) -> (Vec<u32>, Vec<usize>) {
    let is_free = |vertex: u32| slabs[vertex as usize].load(Relaxed) == slab;
    let take = |order: &mut Vec<u32>, vertex: u32| {
        slabs[vertex as usize].store(TAKEN, Relaxed);
        order.push(vertex);
    };
    let (mut order, mut ends, mut seeds) = (Vec::with_capacity(own.len() / 2), Vec::new(), VecDeque::new());
    for &first in own.as_flattened().iter().filter(|&&first| is_free(first)) {
        seeds.push_back(first);
        while let Some(seed) = seeds.pop_front() {
            if !is_free(seed) {
                continue;
            }
            let (mut next, full) = (order.len(), order.len() + REGION_SIZE);
            take(&mut order, seed);
            while let Some(&vertex) = order.get(next) {
                // A file's own order may be any, so each of these reads would wait for memory.
                if let Some(&[soon, _, _, later]) = order.get(next + 3..next + 7) {
                    vertex_faces[soon as usize].iter().for_each(|&face| prefetch(&triangles[face as usize]));
                    prefetch(vertex_faces[later as usize].as_ptr());
                }
                for &other in vertex_faces[vertex as usize].iter().flat_map(|&face| &triangles[face as usize]) {
                    match is_free(other) {
                        true if order.len() < full => take(&mut order, other),
                        true => seeds.push_back(other),
                        false => {}
                    }
                }
                next += 1;
            }
            ends.push(order.len());
        }
    }
    (order, ends)
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, seq::SliceRandom};

    use super::*;
    use crate::{Context, terrain};

    #[test]
    fn a_large_mesh_gets_full_regions_on_any_threads_however_its_faces_are_listed() {
        let (positions, listed) = terrain(460, |_, _| 0.0);
        let mut shuffled = listed.clone();
        shuffled.shuffle(&mut rand::rngs::ChaCha8Rng::seed_from_u64(0));
        for triangles in [listed, shuffled] {
            let grow = || grow_regions(positions.len(), &triangles, &Csr::vertex_faces(positions.len(), &triangles));
            let [(mut order, starts), again] = [1, 3].map(|threads| Context::new(Some(threads)).unwrap().install(grow));
            assert!(order == again.0 && starts == again.1);
            order.sort_unstable();
            assert!(order.into_iter().eq(0..positions.len() as u32));
            let full = starts.windows(2).filter(|ends| (ends[1] - ends[0]) as usize == REGION_SIZE).count();
            assert!(full * REGION_SIZE > positions.len() * 9 / 10, "{full}");
        }
    }
}
