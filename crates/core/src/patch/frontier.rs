//! The vertices that could join a patch next, nearest first.

use scanmend_sparse::lanes::{LANES, barrier};

const MOST: usize = 4 * LANES;
const RECENT: usize = 256;

/// Aligned, since a store that spans two cache lines holds up the next load.
#[repr(C, align(64))]
pub struct Frontier {
    /// Centres and vertices that were offered, by a hash of the vertex. A clash only lets one in twice.
    recent: [(u32, u32); RECENT],
    vertices: [u32; MOST],
    /// The bits of each squared distance, which sort as it does. The lowest carry the slot.
    keys: [u32; MOST],
    centre: u32,
    offered: usize,
    taken: usize,
}

impl Frontier {
    pub fn new() -> Self {
        let (recent, vertices, keys) = ([(u32::MAX, 0); RECENT], [0; MOST], [u32::MAX; MOST]);
        Self { centre: 0, recent, vertices, keys, offered: 0, taken: 0 }
    }

    /// Each centre may be started once.
    #[inline(always)]
    pub fn start(&mut self, centre: u32, members: &[u32]) {
        (self.centre, self.keys, self.offered, self.taken) = (centre, [u32::MAX; MOST], 0, 0);
        members.iter().for_each(|&member| _ = self.is_new(member));
    }

    #[inline(always)]
    fn is_new(&mut self, vertex: u32) -> bool {
        let entry = &mut self.recent[(vertex.wrapping_mul(0x9e37_79b9) >> 24) as usize];
        std::mem::replace(entry, (self.centre, vertex)) != (self.centre, vertex)
    }

    /// It does not branch, since half the offers are repeats, in no order that can be foreseen.
    #[inline(always)]
    pub fn offer(&mut self, vertex: u32, square: f32) {
        let (slot, is_new) = (self.offered % MOST, self.is_new(vertex) & (self.offered < MOST - 1));
        self.vertices[slot] = vertex;
        self.keys[slot] = square.to_bits() & !(MOST as u32 - 1) | slot as u32 | u32::from(is_new).wrapping_sub(1);
        self.offered += usize::from(is_new);
    }

    #[inline(always)]
    pub fn waiting(&self) -> usize {
        self.offered - self.taken
    }

    /// With its squared distance.
    #[inline(always)]
    pub fn take_nearest(&mut self) -> Option<(u32, f32)> {
        let key = barrier(&self.keys).iter().fold(u32::MAX, |least, &key| least.min(key));
        let slot = (key != u32::MAX).then_some(key as usize % MOST)?;
        // A store as wide as the next load, which need not wait for it then.
        self.keys.iter_mut().for_each(|other| *other = if *other == key { u32::MAX } else { *other });
        self.taken += 1;
        Some((self.vertices[slot], f32::from_bits(key)))
    }
}
