//! Nearest points, from a k-d tree.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};

use crate::{Point, median};

/// The frame is chosen from so many of the points.
const SAMPLES: usize = 99;
/// In units: squares of larger coordinates would overflow.
const FARTHEST: f64 = 1e15;

/// It holds the points in single precision, in a frame of its own. So they may lie anywhere, in any unit.
pub struct KdTree {
    tree: ImmutableKdTree<f32, 3>,
    origin: Point,
    scale: f64,
}

impl KdTree {
    /// The points must be finite, and few may be at one place.
    pub fn new(points: impl IntoIterator<Item = Point>) -> Self {
        let points: Vec<Point> = points.into_iter().collect();
        // Medians, since an outlier can be anywhere.
        let some = || points.iter().step_by(points.len().div_ceil(SAMPLES).max(1));
        let origin = Point::from_fn(|axis, _| median(some().map(|point| point[axis]).collect()));
        let unit = median(some().map(|point| (point - origin).amax()).filter(|&reach| reach > 0.0).collect());
        // A power of two adds no rounding.
        let scale = if unit.is_normal() { (-unit.log2().round()).exp2() } else { 1.0 };
        let placed: Vec<[f32; 3]> = points.iter().map(|point| placed(point, &origin, scale)).collect();
        let tree = ImmutableKdTree::new_from_slice(&placed).expect("an immutable tree takes any finite points");
        Self { tree, origin, scale }
    }

    /// The indices of up to `count` points, nearest first.
    pub fn nearest(&self, point: &Point, count: usize) -> impl Iterator<Item = u32> + use<> {
        self.within(point, count, f64::INFINITY)
    }

    /// Those of them within `radius`, and any that only the tree's rounding could put beyond it.
    pub fn within(&self, point: &Point, count: usize, radius: f64) -> impl Iterator<Item = u32> + use<> {
        let (place, count) =
            (placed(point, &self.origin, self.scale), NonZero::new(count).unwrap_or(NonZero::<usize>::MIN));
        let rounding = 4.0 * f32::EPSILON * place.iter().fold(f32::MIN_POSITIVE.sqrt(), |most, x| x.abs().max(most));
        let square = ((radius * self.scale) as f32 + rounding).powi(2);
        let found = self.tree.query(&place).nearest_n::<SquaredEuclidean<f32>>(count).within(square).execute();
        found.into_iter().map(|neighbour| neighbour.item)
    }
}

fn placed(point: &Point, origin: &Point, scale: f64) -> [f32; 3] {
    (point - origin).map(|x| (x * scale).clamp(-FARTHEST, FARTHEST) as f32).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn millimetres_are_told_apart_far_from_the_origin() {
        let at = |step: f64| Point::new(5e6 + 1e-3 * step, 4e5, 30.0);
        let tree = KdTree::new((0..500).map(|step| at(step.into())));
        assert_eq!(tree.nearest(&at(200.2), 3).collect::<Vec<_>>(), [200, 201, 199]);
        assert_eq!(tree.within(&at(0.0), 9, 2.5e-3).count(), 3);
    }
}
