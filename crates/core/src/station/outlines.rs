//! Evens out the stairs that a scanner's rays leave in each outline.

use scanmend_geometry::half_edge::{HalfEdgeMesh, Vertex};
use scanmend_geometry::{Point, Triangle, area_normal};

/// Of the way to the middle of its neighbours, by which a vertex moves in each round. The steps back keep a small
/// part from shrinking (Taubin 1995).
const STEPS: [f64; 9] = [0.5, 0.5, -0.5, 0.5, -0.5, 0.5, -0.5, 0.5, -0.5];

/// Only the vertices from `first` on move, since no ray measured them. `offsets` lead from the scanner, and no face
/// is turned away from it.
pub fn straighten(offsets: &mut [Point], first: usize, triangles: &[Triangle]) {
    let (mesh, originals) = HalfEdgeMesh::cut(offsets.len(), triangles.to_vec());
    let site = |vertex: Vertex| originals[vertex].0 as usize;
    let loops = mesh.boundary_loops();
    let bends = loops.iter().flat_map(|edges| edges.iter().zip(edges.iter().cycle().skip(1)));
    let bends: Vec<[Vertex; 3]> = bends
        .map(|(&before, &after)| [mesh.from(before), mesh.from(after), mesh.to(after)])
        .filter(|&[_, own, _]| site(own) >= first)
        .collect();
    for step in STEPS {
        let stepped = |bend: &[Vertex; 3]| {
            let [before, own, after] = bend.map(|vertex| offsets[site(vertex)]);
            own.lerp(&((before + after) / 2.0), step)
        };
        let targets: Vec<Point> = bends.iter().map(stepped).collect();
        for (&[_, own, _], target) in bends.iter().zip(targets) {
            let far_side = |edge| [mesh.to(edge), mesh.opposite(edge)].map(|vertex| offsets[site(vertex)]);
            if mesh.outgoing(own).map(far_side).all(|[b, c]| area_normal([target, b, c]).dot(&target) < 0.0) {
                offsets[site(own)] = target;
            }
        }
    }
}
