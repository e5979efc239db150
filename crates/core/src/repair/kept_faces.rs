//! Carries the faces that a graft keeps into the result, with their own vertices and values.

use scanmend_geometry::half_edge::HalfEdge;
use scanmend_geometry::remap::{Place, RemapBuilder};
use scanmend_geometry::{Input, Map, OrientedMesh, Point, corners};

use super::graft::Graft;
use super::sources::Sources;

/// Gives the `builder` those of the `faulty` faces that stay, cut where their border has more points. Returns the
/// vertex of each of those points, by the point and its [piece](Sources::piece).
pub fn keep_faces(
    input: &Input,
    mesh: &OrientedMesh,
    faulty: &[u32],
    grafted: &Graft,
    positions: &[Point],
    sources: &Sources,
    builder: &mut RemapBuilder,
) -> Map<[u32; 2], u32> {
    let shore: Map<usize, &(HalfEdge, Vec<u32>)> =
        grafted.shore.iter().map(|own| (own.0.face().0 as usize, own)).collect();
    let mut vertices = Map::default();
    for (index, is_turned) in grafted.fates.iter().enumerate().filter_map(|(index, fate)| Some((index, (*fate)?))) {
        let (source, welded) = (mesh.sources[faulty[index] as usize], mesh.triangles[faulty[index] as usize]);
        let given = input.triangles[source as usize];
        // The input's corner for each of the face's.
        let order = if welded == corners(&mesh.representatives, &given) { [0, 1, 2] } else { [0, 2, 1] };
        let Some((edge, along)) = shore.get(&index) else {
            builder.relink(source, given, is_turned != (order[1] == 2));
            continue;
        };
        let ([from, to, far], last) =
            ([*edge, edge.next(), edge.previous()].map(|side| order[side.corner()]), along.len() - 1);
        let on_edge = |(step, &point): (usize, &u32)| {
            let mut place = Place { triangle: source, weights: [0.0; 3] };
            place.weights[to] = step as f32 / last as f32;
            place.weights[from] = 1.0 - place.weights[to];
            let vertex = match step {
                0 => given[from],
                _ if step == last => given[to],
                _ => builder.add_vertex(positions[point as usize].into(), place),
            };
            vertices.insert([point, sources.piece(place)], vertex);
            (vertex, place)
        };
        let on_edge: Vec<(u32, Place)> = along.iter().enumerate().map(on_edge).collect();
        let apex = (given[far], Place::corner(3 * source as usize + far));
        for pair in on_edge.windows(2) {
            let own = if is_turned { [apex, pair[1], pair[0]] } else { [apex, pair[0], pair[1]] };
            builder.replace(source, own.map(|corner| corner.0), own.map(|corner| corner.1));
        }
    }
    vertices
}
