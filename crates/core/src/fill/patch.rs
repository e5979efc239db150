//! What a result keeps of a filled hole, to give it values later.

use crate::geometry::{Point, Triangle};

/// One filled hole, welded, in a numbering and units of its own.
#[derive(Debug, Clone, PartialEq)]
pub struct Patch {
    /// Where its triangles start among the result's.
    pub(crate) first_triangle: usize,
    pub(crate) points: Vec<Point>,
    pub(crate) triangles: Vec<Triangle>,
    /// For each triangle, the rim edge whose face it continues.
    pub(crate) owners: Vec<u32>,
    /// Loop after loop.
    pub(crate) rim: Vec<RimEdge>,
    /// How many edges each loop has.
    pub(crate) loops: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RimEdge {
    pub ends: [u32; 2],
    /// The input's corners, three to a triangle, at the two ends and at `far`.
    pub corners: [usize; 3],
    /// The third corner of the edge's face.
    pub far: Point,
}

impl Patch {
    /// Numbers the stretches of the rim between seams, and gives each edge's. Whatever `continues`
    /// says, edges that share a vertex of the `input` stay together or part at the same places.
    pub(crate) fn charts(&self, continues: impl Fn(&RimEdge, &RimEdge) -> bool, input: &[Triangle]) -> Vec<u32> {
        let vertex = |edge: &RimEdge, end: usize| input.as_flattened()[edge.corners[end]];
        let (mut charts, mut count) = (Vec::new(), 0);
        for &length in &self.loops {
            let edges = &self.rim[charts.len()..][..length];
            let before = |place: usize| &edges[(place + length - 1) % length];
            let mut seams: Vec<usize> = (0..length).filter(|&place| !continues(before(place), &edges[place])).collect();
            // A seam that ends in the hole is led on to the far side, along split vertices if there are any.
            if let [only] = seams[..] {
                let is_whole = |place: usize| vertex(before(place), 1) == vertex(&edges[place], 0);
                let rank = |step: &usize| (is_whole((only + step) % length), step.abs_diff(length / 2));
                seams.extend((1..length).min_by_key(rank).map(|step| (only + step) % length));
                seams.sort_unstable();
            }
            let stretches = seams.len().max(1);
            charts.extend(
                (0..length).map(|place| (count + seams.partition_point(|&seam| seam <= place) % stretches) as u32),
            );
            count += stretches;
        }
        // An island in a mesh without split vertices must not be cut loose by a seam round it.
        if count == self.loops.len() {
            charts.fill(0);
        }
        charts
    }
}
