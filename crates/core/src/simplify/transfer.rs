//! Finds where on the input each corner of the result takes its UVs and other values from.

use rayon::prelude::*;
use scanmend_geometry::half_edge::{Face, HalfEdge, Vertex};
use scanmend_geometry::projection::walk;
use scanmend_geometry::remap::{Place, RemapBuilder};
use scanmend_geometry::{Input, Map, NONE, Point, Remap};

use super::original::Original;
use crate::meshing::mesh::Mesh;

/// Where the corners of one wedge lie on the original.
#[derive(Clone, Copy)]
enum Anchor {
    /// At the corner that this half-edge leaves.
    Corner(HalfEdge),
    Within(Face, [f64; 3]),
}

pub fn remapped(input: &Input, original: &Original, mesh: &Mesh, survivors: &[Vertex]) -> (Vec<[f64; 3]>, Remap) {
    let nearest = nearest_vertices(original, mesh, survivors);
    let anchors = |vertex: Vertex| anchors(original, mesh, survivors, vertex, nearest[vertex]);
    let wedges: Vec<(HalfEdge, Anchor)> = mesh.par_vertex_slots().flat_map_iter(anchors).collect();

    let (mut builder, mut copies) = (RemapBuilder::new(input), Map::default());
    // For each half-edge, its vertex in the builder, its place, and a face of the original there.
    let mut corners = vec![(NONE, Place::corner(0), Face(0)); 3 * mesh.face_slots()];
    let mut users = vec![NONE; input.positions.len()];
    for (first, anchor) in wedges {
        let (vertex, site) = (mesh.from(first), Vertex(mesh.sites[mesh.from(first)]));
        let moved = (mesh.points[vertex] * original.unit + original.origin).into();
        let corner = match anchor {
            Anchor::Within(face, weights) => {
                let place = original.place(face, weights);
                (builder.add_vertex(moved, place), place, face)
            }
            Anchor::Corner(edge) => {
                let corner = original.corners[edge] as usize;
                let own = input.triangles.as_flattened()[corner];
                let position =
                    if mesh.points[vertex] == original.points[site] { input.positions[own as usize] } else { moved };
                // The fans of a pinched vertex part, unless it must stay as it is.
                let user = &mut users[own as usize];
                let index = if *user == NONE || *user == vertex.0 || original.locked[site] {
                    *user = vertex.0;
                    builder.move_vertex(own, position);
                    own
                } else {
                    *copies.entry((vertex, own)).or_insert_with(|| builder.copy_vertex(own, position))
                };
                (index, Place::corner(corner), edge.face())
            }
        };
        mesh.wedge(first).for_each(|edge| corners[edge] = corner);
    }

    let source = |face: Face| {
        let centre = mesh.face_points(face).iter().sum::<Point>() / 3.0;
        original.source(walk(&original.mesh, &original.points, &centre, corners[face.half_edges()[0]].2, 0.0).face)
    };
    let sources: Vec<u32> = mesh.par_face_slots().map(source).collect();
    for face in mesh.faces() {
        let own = face.half_edges().map(|edge| corners[edge]);
        match same_face(original, mesh, face) {
            Some(sides) => {
                let (mut vertices, places) = ([NONE; 3], sides.map(|side| original.corners[side] as usize));
                (0..3).for_each(|k| vertices[places[k] % 3] = own[k].0);
                builder.relink(places[0] as u32 / 3, vertices, places[1] % 3 != (places[0] + 1) % 3);
            }
            None => builder.replace(sources[face], own.map(|corner| corner.0), own.map(|corner| corner.1)),
        }
    }
    builder.finish()
}

/// If a face is still one of the original's, with no vertex moved: its half-edges there.
fn same_face(original: &Original, mesh: &Mesh, face: Face) -> Option<[HalfEdge; 3]> {
    let sites @ [a, b, c] = mesh.corners(face, &mesh.sites).map(Vertex);
    if mesh.face_points(face) != sites.map(|site| original.points[site]) {
        return None;
    }
    // From the end of whichever fan is smaller, since one may be huge.
    let whole = &original.mesh;
    let mut fans = whole.outgoing(a).zip(whole.outgoing(b));
    let edge = fans.find_map(|(from_a, from_b)| match () {
        () if whole.to(from_a) == b => Some(from_a),
        () => (whole.opposite(from_b) == a).then(|| from_b.previous()),
    })?;
    (whole.opposite(edge) == c).then(|| [edge, edge.next(), edge.previous()])
}

/// For each vertex, the nearest of those that it was merged from.
fn nearest_vertices(original: &Original, mesh: &Mesh, survivors: &[Vertex]) -> Vec<Vertex> {
    let mut nearest: Vec<Vertex> = mesh.sites.iter().copied().map(Vertex).collect();
    for (vertex, &survivor) in original.mesh.vertices().zip(survivors) {
        let distance = |other: Vertex| (original.points[other] - mesh.points[survivor]).norm_squared();
        if distance(vertex) < distance(nearest[survivor]) {
            nearest[survivor] = vertex;
        }
    }
    nearest
}

/// For each wedge of a vertex, one of its half-edges and its anchor.
fn anchors(
    original: &Original,
    mesh: &Mesh,
    survivors: &[Vertex],
    vertex: Vertex,
    nearest: Vertex,
) -> Vec<(HalfEdge, Anchor)> {
    let (whole, site) = (&original.mesh, Vertex(mesh.sites[vertex]));
    // A wedge begins at each border or seam, and that leads to the same vertex in both meshes.
    let is_left = |other: &Vertex| mesh.sites[survivors[*other]] == other.0;
    let wedge = |edge: HalfEdge| {
        let end = whole.along_seam(edge).map(|edge| whole.to(edge)).find(is_left).expect("it comes back at last");
        (mesh.find(vertex, survivors[end]).expect("seams are kept"), Anchor::Corner(edge))
    };
    let wedges: Vec<_> = whole.outgoing(site).filter(|&edge| whole.is_border_or_seam(edge)).map(wedge).collect();
    if !wedges.is_empty() {
        return wedges;
    }
    let [first, own] =
        [mesh.outgoing(vertex).next(), whole.outgoing(site).next()].map(|edge| edge.expect("it is used"));
    if mesh.points[vertex] == original.points[site] {
        return vec![(first, Anchor::Corner(own))];
    }
    let found = walk(whole, &original.points, &mesh.points[vertex], original.face_at(nearest), 0.0);
    vec![(first, Anchor::Within(found.face, found.weights))]
}
