//! The edges at one vertex, with the faces on them.

use crate::{NONE, Triangle};

/// One face's use of an edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IncidentEdge {
    pub far_end: u32,
    pub face: u32,
    /// Whether the face runs from the vertex to `far_end`.
    pub outward: bool,
}

/// Groups the faces in `fan` by the edge that they share with `vertex`. `incident` is scratch space.
pub fn edges_at<'a>(
    vertex: u32,
    fan: &[u32],
    triangles: &[Triangle],
    incident: &'a mut Vec<IncidentEdge>,
) -> impl Iterator<Item = &'a [IncidentEdge]> {
    incident.clear();
    for &face in fan {
        let [next, previous] = others(&triangles[face as usize], vertex);
        incident.push(IncidentEdge { far_end: next, face, outward: true });
        incident.push(IncidentEdge { far_end: previous, face, outward: false });
    }
    incident.sort_unstable_by_key(|spoke| (u64::from(spoke.far_end) << 32) | u64::from(spoke.face));
    incident.chunk_by(|a, b| a.far_end == b.far_end)
}

/// Whether an edge at `vertex` has only one face. `incident` is scratch space.
pub fn has_open_edge(vertex: u32, fan: &[u32], triangles: &[Triangle], incident: &mut Vec<IncidentEdge>) -> bool {
    edges_at(vertex, fan, triangles, incident).any(|edge| edge.len() == 1)
}

/// A quick test that each edge at `vertex` has two faces, wound alike. It may fail where that is so.
#[inline]
pub fn is_plain(vertex: u32, fan: &[u32], triangles: &[Triangle]) -> bool {
    const MOST: usize = 8;
    let (mut outward, mut inward) = ([NONE; MOST], [NONE; MOST]);
    for (slot, &face) in fan.iter().take(MOST).enumerate() {
        [outward[slot], inward[slot]] = others(&triangles[face as usize], vertex);
    }
    let once = |end: u32, ends: &[u32; MOST]| ends.iter().map(|&other| u32::from(other == end)).sum::<u32>() == 1;
    fan.len() <= MOST && outward[..fan.len()].iter().all(|&end| once(end, &outward) & once(end, &inward))
}

/// The corners after and before `vertex`, which must be one of the triangle's.
#[inline]
pub fn others(&[a, b, c]: &Triangle, vertex: u32) -> [u32; 2] {
    if vertex == a {
        [b, c]
    } else if vertex == b {
        [c, a]
    } else {
        [a, b]
    }
}
