//! Many short lists of indices in one allocation.

use std::ops::{Index, IndexMut};

use rayon::prelude::*;

use crate::Triangle;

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
        Self::of_pairs(vertices, triangles.iter().zip(0..).flat_map(|(corners, face)| corners.map(|v| (v, face))))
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
        const BLOCK: usize = 4096;
        let blocks: Vec<(Vec<u32>, Vec<u32>)> = (0..count.div_ceil(BLOCK))
            .into_par_iter()
            .map(|block| {
                let (mut ends, mut items, mut list) = (Vec::new(), Vec::new(), Vec::new());
                for k in block * BLOCK..count.min((block + 1) * BLOCK) {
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
        let total = blocks.iter().map(|(_, items)| items.len()).sum();
        let mut lists = Self { starts: vec![0], items: Vec::with_capacity(total) };
        for (ends, items) in blocks {
            let before = lists.items.len() as u32;
            lists.starts.extend(ends.iter().map(|end| before + end));
            lists.items.extend(items);
        }
        lists
    }

    /// `items` holds lists of one `size`, which is above 0, one after another.
    pub fn of_equal_lists(size: usize, items: Vec<u32>) -> Self {
        Self { starts: (0..=items.len() as u32).step_by(size).collect(), items }
    }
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
    fn sets_are_sorted_and_unique_across_blocks() {
        let sets = Csr::of_sets(9000, |k, list| list.extend([k as u32 + 1, 0, 0]));
        assert!((0..9000).all(|k| sets[k] == [0, k as u32 + 1]));
    }
}
