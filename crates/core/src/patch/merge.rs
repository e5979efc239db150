//! The weighted mean of what overlapping patches say about each vertex.

use rayon::prelude::*;
use scanmend_geometry::Offset;
use scanmend_sparse::lanes::{Lanes, Vectors, barrier};
use scanmend_sparse::shuffles::interleaved;

use super::{MEMBERS, Members};

/// Where one patch would move each of its members, in world axes, and how sure it is.
#[derive(Debug, Clone, Copy, Default)]
pub struct Estimates {
    pub members: Members,
    pub moves: Vectors,
    pub weights: Lanes,
}

/// The same as what is added to each member's sums: the weighted move, then the weight.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Terms {
    members: Members,
    terms: [[f32; 4]; MEMBERS],
}

impl Terms {
    #[inline(always)]
    pub fn set(&mut self, estimates: &Estimates) {
        let Vectors { x, y, z } = estimates.moves * estimates.weights;
        self.members = estimates.members;
        interleaved(barrier(&[x, y, z, estimates.weights]), &mut self.terms);
    }
}

/// Sums depend on the order of [`Merge::add`], so patches are added in the order of their centres.
#[derive(Clone, Default)]
pub struct Merge {
    sums: Vec<[f32; 4]>,
}

impl Merge {
    /// Starts afresh. A vertex that no patch speaks for stays where it is.
    pub fn reset(&mut self, vertices: usize) {
        rayon::iter::repeat_n([0.0, 0.0, 0.0, 1e-9], vertices).collect_into_vec(&mut self.sums);
    }

    pub fn add(&mut self, patches: &[Terms]) {
        let sums = &mut self.sums[..];
        for Terms { members, terms } in patches {
            for (&member, term) in members.iter().zip(terms) {
                let sum = &mut sums[member as usize];
                *sum = std::array::from_fn(|k| sum[k] + term[k]);
            }
        }
    }

    #[inline]
    pub fn weight(&self, vertex: usize) -> f32 {
        self.sums[vertex][3]
    }

    #[inline]
    pub fn mean(&self, vertex: usize) -> Offset {
        let [x, y, z, weight] = self.sums[vertex];
        Offset::new(x, y, z) / weight
    }
}
