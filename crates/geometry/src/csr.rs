//! Many short lists of indices in one allocation.

use std::ops::{Index, IndexMut};

use rayon::prelude::*;

use crate::Triangle;

/// The least work that a thread takes.
const BLOCK: usize = 4096;
/// A few sets may each be much work, as those of regions are. So they are shared out in smaller blocks.
const LEAST_BLOCKS: usize = 64;

#[derive(Debug, Clone)]
pub struct Csr {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Csr {
    /// List `k` has, in rising order, the places at which `keys` gives `k`. Larger keys join no list.
    pub fn grouped(count: usize, keys: impl Iterator<Item = u32> + Clone) -> Self {
        Self::of_pairs(count, keys.zip(0..).filter(|&(key, _)| (key as usize) < count))
    }

    /// For each vertex, the triangles that use it, in rising order.
    pub fn vertex_faces(vertices: usize, triangles: &[Triangle]) -> Self {
        Self::of_keys(vertices, triangles, |&corners| corners)
    }

    /// List `k` has, in rising order, the places of the `items` that have `k` among their `keys`.
    ///
    /// Each thread fills a range of the lists, and passes over the blocks of items that have no key in it.
    pub fn of_keys<T: Sync, const KEYS: usize>(
        count: usize,
        items: &[T],
        keys: impl Fn(&T) -> [u32; KEYS] + Sync,
    ) -> Self {
        let span = |block: &[T]| {
            block.iter().flat_map(&keys).fold((u32::MAX, 0), |(low, high), key| (low.min(key), high.max(key)))
        };
        let spans: Vec<(u32, u32)> = items.par_chunks(BLOCK).map(span).collect();
        let share = count.div_ceil(rayon::current_num_threads()).max(BLOCK);
        let blocks_of = |part: usize| {
            let meets = move |(_, (low, high)): &(_, &(u32, u32))| {
                (*low as usize / share..=*high as usize / share).contains(&part)
            };
            items.chunks(BLOCK).zip((0..).step_by(BLOCK)).zip(&spans).filter(meets).map(|(block, _)| block)
        };
        let mut starts = vec![0u32; count + 1];
        let count_part = |(part, starts): (usize, &mut [u32])| {
            blocks_of(part).flat_map(|(block, _)| block).flat_map(&keys).for_each(|key| {
                if let Some(size) = starts.get_mut((key as usize).wrapping_sub(part * share)) {
                    *size += 1;
                }
            });
            starts.iter_mut().fold(0, |total, size| total + std::mem::replace(size, total)) as usize
        };
        let totals: Vec<usize> = starts[1..].par_chunks_mut(share).enumerate().map(count_part).collect();
        let mut places = vec![0; totals.iter().sum()];
        let parts = starts[1..].par_chunks_mut(share).zip(pieces(&mut places, totals));
        parts.enumerate().for_each(|(part, (ends, (before, places)))| {
            for (block, first) in blocks_of(part) {
                for (item, place) in block.iter().zip(first..) {
                    for key in keys(item) {
                        if let Some(end) = ends.get_mut((key as usize).wrapping_sub(part * share)) {
                            places[*end as usize] = place;
                            *end += 1;
                        }
                    }
                }
            }
            ends.iter_mut().for_each(|end| *end += before);
        });
        Self { starts, items: places }
    }

    /// Each pair names a list, and an item that is appended to it.
    pub fn of_pairs(count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0u32; count + 2];
        pairs.clone().for_each(|(list, _)| starts[list as usize + 2] += 1);
        for list in 1..=count {
            starts[list + 1] += starts[list];
        }
        let mut items = vec![0; starts[count + 1] as usize];
        pairs.for_each(|(list, item)| {
            items[starts[list as usize + 1] as usize] = item;
            starts[list as usize + 1] += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    /// List `k` is what `fill(k, list)` pushes, sorted and without repeats.
    pub fn of_sets(count: usize, fill: impl Fn(usize, &mut Vec<u32>) + Sync) -> Self {
        let size = count.div_ceil(LEAST_BLOCKS).clamp(LEAST_BLOCKS, BLOCK);
        let blocks: Vec<(Vec<u32>, Vec<u32>)> = (0..count.div_ceil(size))
            .into_par_iter()
            .map(|block| {
                let (mut ends, mut items, mut list) = (Vec::with_capacity(size), Vec::new(), Vec::new());
                for k in block * size..count.min((block + 1) * size) {
                    list.clear();
                    fill(k, &mut list);
                    list.sort_unstable();
                    list.dedup();
                    items.extend_from_slice(&list);
                    ends.push(items.len() as u32);
                }
                (ends, items)
            })
            .collect();
        let sizes = || blocks.iter().map(|(_, items)| items.len());
        let mut lists = Self { starts: vec![0; count + 1], items: vec![0; sizes().sum()] };
        let places = lists.starts[1..].par_chunks_mut(size).zip(pieces(&mut lists.items, sizes()));
        places.zip(blocks).for_each(|((ends, (before, items)), block)| {
            ends.iter_mut().zip(block.0).for_each(|(end, within)| *end = before + within);
            items.copy_from_slice(&block.1);
        });
        lists
    }

    /// `items` holds lists of one `size`, which is above 0, one after another.
    pub fn of_equal_lists(size: usize, items: Vec<u32>) -> Self {
        Self { starts: (0..=items.len() as u32).step_by(size).collect(), items }
    }

    /// A list and the items after it, if it is no longer than `SIZE` and there are so many.
    #[inline]
    pub fn padded<const SIZE: usize>(&self, list: usize) -> Option<&[u32; SIZE]> {
        self.items[self.starts[list] as usize..].first_chunk().filter(|_| self[list].len() <= SIZE)
    }

    /// The items of all lists, one list after another.
    pub fn items(&self) -> &[u32] {
        &self.items
    }
}

/// `items` cut into pieces of these `sizes`, each with where it starts.
pub(crate) fn pieces(mut items: &mut [u32], sizes: impl IntoIterator<Item = usize>) -> Vec<(u32, &mut [u32])> {
    let total = items.len();
    let piece = |size: usize| ((total - items.len()) as u32, items.split_off_mut(..size).expect("the sizes add up"));
    sizes.into_iter().map(piece).collect()
}

impl Index<usize> for Csr {
    type Output = [u32];
    #[inline]
    fn index(&self, list: usize) -> &[u32] {
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}

impl IndexMut<usize> for Csr {
    fn index_mut(&mut self, list: usize) -> &mut [u32] {
        &mut self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fans_list_each_vertex_s_triangles_in_order() {
        let vertex_faces = Csr::vertex_faces(5, &[[0, 1, 2], [2, 1, 4]]);
        let expected: [&[u32]; 5] = [&[0], &[0, 1], &[0, 1], &[], &[1]];
        assert_eq!([0, 1, 2, 3, 4].map(|vertex| &vertex_faces[vertex]), expected);
    }

    #[test]
    fn keys_give_the_lists_that_pairs_do_on_any_threads() {
        let items: Vec<[u32; 2]> =
            (0..30_000).map(|k| [k / 2, crate::rank(k) % 20_000 * u32::from(k > 9000)]).collect();
        let expected =
            Csr::of_pairs(20_000, items.iter().zip(0..).flat_map(|(keys, place)| keys.map(|key| (key, place))));
        for threads in [1, 3] {
            let found =
                crate::Context::new(Some(threads)).unwrap().install(|| Csr::of_keys(20_000, &items, |&keys| keys));
            assert!(found.starts == expected.starts && found.items == expected.items);
        }
    }

    #[test]
    fn sets_are_sorted_and_unique_across_blocks() {
        let sets = Csr::of_sets(9000, |k, list| list.extend([k as u32 + 1, 0, 0]));
        assert!((0..9000).all(|k| sets[k] == [0, k as u32 + 1]));
    }
}
