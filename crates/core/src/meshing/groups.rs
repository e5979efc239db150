//! Items sorted into numbered groups.

use std::ops::Index;

pub struct Groups {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Groups {
    /// Group `k` lists, in rising order, the places at which `keys` gives `k`. Larger keys join no group.
    pub fn new(count: usize, keys: impl Iterator<Item = u32> + Clone) -> Self {
        let grouped = keys.zip(0..).filter(|&(key, _)| (key as usize) < count);
        let mut starts = vec![0u32; count + 2];
        grouped.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        for group in 1..=count {
            starts[group + 1] += starts[group];
        }
        let mut items = vec![0; starts[count + 1] as usize];
        for (key, place) in grouped {
            items[starts[key as usize + 1] as usize] = place;
            starts[key as usize + 1] += 1;
        }
        Self { starts, items }
    }
}

impl Index<usize> for Groups {
    type Output = [u32];
    fn index(&self, group: usize) -> &[u32] {
        &self.items[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}
