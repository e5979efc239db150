//! The nodes of a unit grid that lie near a surface.

use scanmend_geometry::NONE;
use scanmend_geometry::marching_cubes::Lattice;

use crate::synthesis::{Shape, Vector};

/// Bounds the memory for sprawling shapes.
const MOST_NODES: usize = 24_000_000;

/// Values on it are plain lists, in the order of its nodes. NaN stands for a value that is not known.
pub struct Band {
    origin: Vector,
    lattice: Lattice,
    nodes: Vec<usize>,
    /// Each grid node's place in `nodes`.
    slots: Vec<u32>,
}

impl Band {
    /// All nodes within about `reach` steps of `shape`, along each axis. `None` if the grid would be too large.
    pub fn around(shape: &Shape, reach: usize) -> Option<Self> {
        let (low, high) = shape.bounds();
        let origin = low.add_scalar(-(reach as f64 + 2.37));
        let size = (high - origin).map(|x| x as usize + reach + 4);
        let count =
            Some(size.iter().fold(1usize, |all, &side| all.saturating_mul(side))).filter(|&all| all <= MOST_NODES)?;
        let lattice = Lattice { strides: [1, size.x, size.x * size.y] };
        let (mut slots, mut nodes) = (vec![NONE; count], Vec::new());
        let mut take = |nodes: &mut Vec<usize>, node: usize| {
            if std::mem::replace(&mut slots[node], 0) == NONE {
                nodes.push(node);
            }
        };
        shape.for_each_sample(1.0, |sample, _, _| take(&mut nodes, lattice.node((sample - origin).add_scalar(0.5))));
        for stride in lattice.strides {
            for index in 0..nodes.len() {
                let first = nodes[index] - reach * stride;
                (0..=2 * reach).for_each(|step| take(&mut nodes, first + step * stride));
            }
        }
        nodes.sort_unstable();
        nodes.iter().zip(0..).for_each(|(&node, slot)| slots[node] = slot);
        Some(Self { origin, lattice, nodes, slots })
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn places(&self) -> impl Iterator<Item = Vector> {
        self.nodes.iter().map(|&node| self.origin + self.lattice.position(node))
    }

    /// Each pair of nodes that are neighbours along `axis`, the lower first.
    pub fn edges(&self, axis: usize) -> impl Iterator<Item = [usize; 2]> {
        let next = self.nodes.iter().map(move |&node| self.slots[node + self.lattice.strides[axis]]);
        next.enumerate().filter(|&(_, next)| next != NONE).map(|(slot, next)| [slot, next as usize])
    }

    /// The eight nodes round `place` and their trilinear weights, if all are in the band.
    pub fn corners(&self, place: Vector) -> Option<[(u32, f32); 8]> {
        let inside = (place - self.origin).map(f64::fract);
        let (nodes, mut corners) = (self.lattice.cube(self.lattice.node(place - self.origin)), [(0, 0.0); 8]);
        for (index, (corner, node)) in corners.iter_mut().zip(nodes).enumerate() {
            let share = |axis: usize| if index >> axis & 1 == 1 { inside[axis] } else { 1.0 - inside[axis] };
            *corner = (*self.slots.get(node).filter(|&&slot| slot != NONE)?, (share(0) * share(1) * share(2)) as f32);
        }
        Some(corners)
    }

    /// Blurs by a kernel with this `variance` along each axis, in squared steps.
    pub fn blur(&self, values: &mut [f32], variance: f32) {
        let rounds = (2.0 * variance).ceil();
        for axis in (0..3 * rounds as usize).map(|round| round % 3) {
            let before = values.to_vec();
            for [low, high] in self.edges(axis) {
                let flow = 0.5 * variance / rounds * (before[high] - before[low]);
                if flow.is_finite() {
                    values[low] += flow;
                    values[high] -= flow;
                }
            }
        }
    }

    /// The surface between negative and other `values`. See [`Lattice::trace`] for `table`.
    pub fn contour(&self, values: &[f32], table: u32) -> Shape {
        let value = |node: usize| values.get(self.slots[node] as usize).copied().unwrap_or(f32::NAN);
        let (positions, triangles) = self.lattice.trace(self.nodes.iter().copied(), value, table);
        let mut surface = Shape { positions, triangles };
        surface.transform(|p| self.origin + p);
        surface
    }
}
