//! The weighted mean of what overlapping patches say about each vertex.

use scanmend_geometry::Offset;
use scanmend_sparse::lanes::{Lanes, Vectors};

use super::{MEMBERS, Members};

/// Where one patch would move each of its members, in world axes, and how sure it is.
#[derive(Debug, Clone, Copy, Default)]
pub struct Estimates {
    pub members: Members,
    pub moves: Vectors,
    pub weights: Lanes,
}

/// Sums depend on the order of [`Merge::add`], so patches are added in the order of their centres.
#[derive(Clone, Default)]
pub struct Merge {
    /// The weighted move, then the weight.
    sums: Vec<[f32; 4]>,
}

impl Merge {
    /// Starts afresh. A vertex that no patch speaks for stays where it is.
    pub fn reset(&mut self, vertices: usize) {
        self.sums.clear();
        self.sums.resize(vertices, [0.0, 0.0, 0.0, 1e-9]);
    }

    pub fn add(&mut self, estimates: &Estimates) {
        let weighted = estimates.moves * estimates.weights;
        for slot in 0..MEMBERS {
            let sum = &mut self.sums[estimates.members[slot] as usize];
            let term = [weighted.x[slot], weighted.y[slot], weighted.z[slot], estimates.weights[slot]];
            *sum = std::array::from_fn(|k| sum[k] + term[k]);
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
