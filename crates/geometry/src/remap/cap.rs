//! What a result keeps of a filled hole, to give it values later.

use crate::{Point, Triangle};

/// One filled hole, welded, in a numbering and units of its own.
#[derive(Debug, Clone, PartialEq)]
pub struct Cap {
    /// Where its triangles start among the result's.
    pub first_triangle: usize,
    pub points: Vec<Point>,
    pub triangles: Vec<Triangle>,
    /// For each triangle, the rim edge whose face it continues.
    pub owners: Vec<u32>,
    /// Loop after loop.
    pub rim: Vec<RimEdge>,
    /// How many edges each loop has.
    pub loops: Vec<usize>,
    /// Whether the result winds the triangles the other way, as most of the faces along the rim are.
    pub is_turned: bool,
    /// Whether the new vertices are split between the rim and the islands.
    pub has_split_shores: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RimEdge {
    pub ends: [u32; 2],
    /// The input's corners, three to a triangle, at the two ends and at `far`.
    pub corners: [usize; 3],
    /// The third corner of the edge's face.
    pub far: Point,
}

impl Cap {
    /// The order in which the result lists a triangle's corners.
    pub fn winding(&self) -> [usize; 3] {
        if self.is_turned { [0, 2, 1] } else { [0, 1, 2] }
    }

    /// Numbers the stretches of the rim between seams, and gives each edge's. Without seams, islands
    /// share the rim's number unless they are `apart`.
    pub fn charts(&self, is_seam: impl Fn(&RimEdge, &RimEdge) -> bool, apart: bool, input: &[Triangle]) -> Vec<u32> {
        let vertex = |edge: &RimEdge, end: usize| input.as_flattened()[edge.corners[end]];
        let (mut charts, mut count) = (Vec::new(), 0);
        for &length in &self.loops {
            let edges = &self.rim[charts.len()..][..length];
            let before = |place: usize| &edges[(place + length - 1) % length];
            let mut seams: Vec<usize> = (0..length).filter(|&place| is_seam(before(place), &edges[place])).collect();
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
        if count == self.loops.len() && !apart {
            charts.fill(0);
        }
        charts
    }
}
