//! Chains the open edges into loops.

use std::f64::consts::TAU;

use crate::half_edge::{HalfEdge, HalfEdgeMesh, Vertex};
use crate::{NONE, OrientedMesh, Point, sides};

/// Where more open edges than this meet, they are paired as they come.
const MOST_GAPS: usize = 64;
/// A longer way round may be a real limb.
const LONGEST_TWIST: usize = 12;

/// An open edge, directed as a cap would run along it: against its one face.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BoundaryEdge {
    pub from: u32,
    pub to: u32,
    pub face: u32,
}

pub type BoundaryLoop = Vec<BoundaryEdge>;

/// The loops, and the open edges that are in none, such as those of a fin.
///
/// A loop goes round one gap in the surface. So two holes that touch at a vertex are two loops,
/// and the loop of a hole passes twice through the vertex by which a scrap hangs in it.
pub fn boundary_loops(mesh: &OrientedMesh) -> (Vec<BoundaryLoop>, Vec<BoundaryEdge>) {
    let mut edges = Vec::new();
    for ((triangle, across), face) in mesh.triangles.iter().zip(&mesh.across).zip(0..) {
        let open = sides(*triangle).into_iter().zip(across).filter(|(_, other)| **other == NONE);
        edges.extend(open.map(|([to, from], _)| BoundaryEdge { from, to, face }));
    }
    edges.sort_unstable();
    let mut loose = take_dead_ends(&mut edges);
    let (next, mut loops) = (successors(mesh, &edges), Vec::new());
    for (chain, is_closed) in chains(edges.len(), |edge| Some((edges[edge], next[edge]))) {
        if is_closed { loops.extend(untwisted(mesh, chain)) } else { loose.extend(chain) }
    }
    (loops, loose)
}

impl HalfEdgeMesh {
    /// The half-edges of each border, in turn. On a manifold, one leaves each of its vertices.
    pub fn boundary_loops(&self) -> Vec<Vec<HalfEdge>> {
        let link = |vertex| self.border_from(Vertex(vertex as u32)).map(|edge| (edge, Some(self.to(edge).0 as usize)));
        chains(self.vertex_slots(), link).map(|(edges, _)| edges).collect()
    }
}

/// Strings edges together, and says of each chain whether it closes. `link` gives the edge in one of so many `slots`,
/// and the slot of the next.
fn chains<Edge>(
    slots: usize,
    link: impl Fn(usize) -> Option<(Edge, Option<usize>)>,
) -> impl Iterator<Item = (Vec<Edge>, bool)> {
    let mut seen = vec![false; slots];
    (0..slots).filter_map(move |first| {
        let (mut chain, mut at) = (Vec::new(), Some(first));
        while let Some((edge, next)) = at.filter(|&slot| !std::mem::replace(&mut seen[slot], true)).and_then(&link) {
            chain.push(edge);
            at = next;
        }
        (!chain.is_empty()).then_some((chain, at == Some(first)))
    })
}

/// Parts the small holes from a loop that meets them where one component touches itself. Spanning both
/// in one would take a tiny handle.
fn untwisted(mesh: &OrientedMesh, chain: BoundaryLoop) -> Vec<BoundaryLoop> {
    let component = |edge: &BoundaryEdge| mesh.component_of_face[edge.face as usize];
    let (mut loops, mut rest) = (Vec::new(), chain);
    // Twice, for a twist that the loop starts in.
    for _ in 0..2 {
        let half = rest.len() / 2;
        rest.rotate_left(half);
        for edge in std::mem::take(&mut rest) {
            let is_twist = |earlier: &BoundaryEdge| earlier.from == edge.from && component(earlier) == component(&edge);
            if let Some(back) = rest.iter().rev().take(LONGEST_TWIST).position(is_twist) {
                loops.push(rest.split_off(rest.len() - 1 - back));
            }
            rest.push(edge);
        }
    }
    loops.push(rest);
    loops
}

/// Where the edges that leave `vertex` stand among the sorted `edges`.
fn leaving(edges: &[BoundaryEdge], vertex: u32) -> std::ops::Range<usize> {
    edges.partition_point(|edge| edge.from < vertex)..edges.partition_point(|edge| edge.from <= vertex)
}

/// Removes the chains that start or end nowhere, so that they lead no loop astray.
fn take_dead_ends(edges: &mut Vec<BoundaryEdge>) -> Vec<BoundaryEdge> {
    let mut dead = Vec::new();
    // Forwards, then backwards.
    for _ in 0..2 {
        let mut arriving = vec![0u32; edges.len()];
        for onward in edges.iter().map(|edge| leaving(edges, edge.to)).filter(|onward| !onward.is_empty()) {
            arriving[onward.start] += 1;
        }
        let is_start = |&index: &usize| arriving[leaving(edges, edges[index].from).start] == 0;
        let mut front: Vec<usize> = (0..edges.len()).filter(is_start).collect();
        let mut alive = vec![true; edges.len()];
        while let Some(index) = front.pop() {
            alive[index] = false;
            dead.push(edges[index]);
            let onward = leaving(edges, edges[index].to);
            if !onward.is_empty() {
                arriving[onward.start] -= 1;
                if arriving[onward.start] == 0 {
                    front.extend(onward);
                }
            }
        }
        let kept = edges.iter().zip(alive).filter(|(_, alive)| *alive);
        *edges = kept.map(|(edge, _)| edge.reversed()).collect();
        edges.sort_unstable();
    }
    dead
}

impl BoundaryEdge {
    pub fn reversed(&self) -> Self {
        Self { from: self.to, to: self.from, face: self.face }
    }
}

fn successors(mesh: &OrientedMesh, edges: &[BoundaryEdge]) -> Vec<Option<usize>> {
    let mut by_end: Vec<usize> = (0..edges.len()).collect();
    by_end.sort_by_key(|&index| edges[index].to);
    let (mut next, mut taken) = (vec![None; edges.len()], vec![false; edges.len()]);
    for arriving in by_end.chunk_by(|&a, &b| edges[a].to == edges[b].to) {
        let onward = leaving(edges, edges[arriving[0]].to);
        let pairs = if (3..=2 * MOST_GAPS).contains(&(arriving.len() + onward.len())) {
            likeliest_first(mesh, edges, arriving, onward)
        } else {
            arriving.iter().copied().zip(onward).collect()
        };
        for (before, after) in pairs {
            if next[before].is_none() && !std::mem::replace(&mut taken[after], true) {
                next[before] = Some(after);
            }
        }
    }
    next
}

/// Pairs of edges at one vertex, by the angle of the gap between them.
fn likeliest_first(
    mesh: &OrientedMesh,
    edges: &[BoundaryEdge],
    arriving: &[usize],
    onward: std::ops::Range<usize>,
) -> Vec<(usize, usize)> {
    let vertex = edges[arriving[0]].to;
    let unit = |vector: Point| vector.try_normalize(0.0).unwrap_or_default();
    let towards = |other: u32| unit(mesh.points[other as usize] - mesh.points[vertex as usize]);
    let up = unit(mesh.vertex_faces[vertex as usize].iter().map(|&face| unit(mesh.normal(face))).sum());
    let mut pairs = Vec::new();
    for &before in arriving {
        let own_end = mesh.fan_from(edges[before].face, vertex).last();
        for after in onward.clone() {
            let (back, on) = (towards(edges[before].from), towards(edges[after].to));
            let gap = on.cross(&back).dot(&up).atan2(on.dot(&back) - on.dot(&up) * back.dot(&up)).rem_euclid(TAU);
            let faces = [before, after].map(|index| edges[index].face);
            let [a, b] = faces.map(|face| mesh.component_of_face[face as usize]);
            let [first, second] = faces.map(|face| unit(mesh.normal(face)));
            // Going round the end of a fan would leave the vertex pinched, but is better than joining strangers.
            let rank = if a != b && first.dot(&second) < -0.9 { 2 } else { u8::from(own_end == Some(faces[1])) };
            pairs.push((f64::from(rank) * TAU + gap, before, after));
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs.into_iter().map(|(_, before, after)| (before, after)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terrain;

    fn lengths(positions: &[[f64; 3]], triangles: &[[u32; 3]]) -> (Vec<usize>, usize) {
        let (loops, loose) = boundary_loops(&OrientedMesh::new(positions, triangles));
        let mut lengths: Vec<usize> = loops.iter().map(Vec::len).collect();
        lengths.sort_unstable();
        (lengths, loose.len())
    }

    #[test]
    fn holes_that_touch_at_a_vertex_are_two_loops() {
        let (positions, mut triangles) = terrain(5, |_, _| 0.0);
        triangles.retain(|triangle| ![[7, 12, 11], [12, 13, 17]].contains(triangle));
        assert_eq!(lengths(&positions, &triangles), (vec![3, 3, 16], 0));
    }

    #[test]
    fn the_free_edges_of_a_fin_are_in_no_loop() {
        let (mut positions, mut triangles) = terrain(4, |_, _| 0.0);
        positions.push([1.5, 1.0, 1.0]);
        triangles.push([5, 6, 16]);
        assert_eq!(lengths(&positions, &triangles), (vec![12], 2));
    }
}
