//! Nearest points, from a k-d tree.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};

pub struct Nearest {
    tree: ImmutableKdTree<f32, 3>,
}

impl Nearest {
    /// The points must be finite.
    pub fn new(points: &[[f32; 3]]) -> Self {
        Self { tree: ImmutableKdTree::new_from_slice(points).expect("an immutable tree takes any finite points") }
    }

    /// The indices of up to `count` points within `radius` of `point`, nearest first.
    pub fn find(&self, point: &[f32; 3], count: NonZero<usize>, radius: f32) -> impl Iterator<Item = u32> + use<> {
        let found = self.tree.query(point).nearest_n::<SquaredEuclidean<f32>>(count).within(radius * radius).execute();
        found.into_iter().map(|neighbour| neighbour.item)
    }
}
