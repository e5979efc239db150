//! The vertices that could join a patch, and their order by distance.

use scanmend_geometry::Csr;
use scanmend_sparse::lanes::{LANES, barrier};

const MOST: usize = 4 * LANES;
/// Bounds the work beside the hub of a huge fan.
const LONGEST_RING: usize = 32;

/// Each step is one loop without branches, since half the offers are repeats, in no order that can be foreseen.
pub struct Frontier {
    is_known: Vec<bool>,
    offers: Vec<u32>,
    /// All that `is_known` marks: the first members, and then the candidates.
    known: Vec<u32>,
    first: usize,
    /// The bits of each candidate's squared distance, which sort as it does. The lowest carry its index.
    keys: [u32; MOST],
    count: usize,
    allowed: usize,
}

impl Frontier {
    pub fn new(vertices: usize) -> Self {
        let (is_known, keys) = (vec![false; vertices], [u32::MAX; MOST]);
        Self { is_known, offers: Vec::new(), known: Vec::new(), first: 0, keys, count: 0, allowed: 0 }
    }

    #[inline(always)]
    pub fn start(&mut self, members: &[u32]) {
        self.known.drain(..).for_each(|vertex| self.is_known[vertex as usize] = false);
        self.known.extend_from_slice(members);
        members.iter().for_each(|&member| self.is_known[member as usize] = true);
        (self.first, self.keys, self.count, self.allowed) = (members.len(), [u32::MAX; MOST], 0, 0);
    }

    /// Adds the `rings` of some `vertices`. `square` gives each new one's squared distance, and whether it may join.
    #[inline(always)]
    pub fn offer(&mut self, rings: &Csr, vertices: &[u32], square: impl Fn(u32) -> (f32, bool)) {
        self.offers.clear();
        for &vertex in vertices {
            let ring = &rings[vertex as usize];
            // A copy of a fixed size needs neither a call nor a branch.
            if let Some(padded) = rings.padded::<8>(vertex as usize) {
                self.offers.extend_from_slice(padded);
                self.offers.truncate(self.offers.len() - padded.len() + ring.len());
            } else {
                self.offers.extend_from_slice(&ring[..ring.len().min(LONGEST_RING)]);
            }
        }
        let (offers, is_known, mut new) = (&mut self.offers[..], &mut self.is_known[..], 0);
        for index in 0..offers.len() {
            offers[new] = offers[index];
            new += usize::from(!std::mem::replace(&mut is_known[offers[index] as usize], true));
        }
        self.known.extend_from_slice(&offers[..new]);
        let mut allowed = 0;
        for (index, (key, &vertex)) in (self.count as u32..).zip(self.keys[self.count..].iter_mut().zip(&offers[..new]))
        {
            let (square, may_join) = square(vertex);
            *key = square.to_bits() & !(MOST as u32 - 1) | index | u32::from(may_join).wrapping_sub(1);
            allowed += usize::from(may_join);
        }
        (self.count, self.allowed) = (MOST.min(self.count + new), self.allowed + allowed);
    }

    /// How many of the candidates may join.
    #[inline(always)]
    pub fn allowed(&self) -> usize {
        self.allowed
    }

    /// The nearest of those, in rising order. Each has its vertex and squared distance.
    #[inline(always)]
    pub fn nearest(&self) -> impl Iterator<Item = (u32, f32)> {
        let (keys, mut sorted) = (&self.keys[..self.count], [0; LANES + 1]);
        for block in &self.keys.as_chunks::<LANES>().0[..self.count.div_ceil(LANES)] {
            let mut ranks = [0u32; LANES];
            for &other in keys {
                let other = barrier(other);
                ranks.iter_mut().zip(block).for_each(|(rank, &key)| *rank += u32::from(other < key));
            }
            ranks.iter().zip(block).for_each(|(&rank, &key)| sorted[LANES.min(rank as usize)] = key);
        }
        let candidate = |key: u32| (self.known[self.first + key as usize % MOST], f32::from_bits(key));
        sorted.into_iter().take(LANES.min(self.allowed)).map(candidate)
    }
}
