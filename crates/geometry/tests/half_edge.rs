//! The half-edge mesh, against what its bare triangles say.

use std::collections::BTreeSet;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use scanmend_geometry::half_edge::{HalfEdgeMesh, Vertex};
use scanmend_geometry::{NONE, Triangle};

const TETRAHEDRON: [Triangle; 4] = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];

/// A tube of 6 × 6 vertices, or a torus.
fn tube(is_closed: bool) -> HalfEdgeMesh {
    let at = |x: u32, y: u32| y % 6 * 6 + x % 6;
    let cell = |(x, y)| [[at(x, y), at(x + 1, y), at(x, y + 1)], [at(x + 1, y), at(x + 1, y + 1), at(x, y + 1)]];
    let cells = (0..if is_closed { 36 } else { 30 }).map(|cell| (cell % 6, cell / 6));
    HalfEdgeMesh::new(36, cells.flat_map(cell).collect()).unwrap()
}

/// Compares every answer with what the bare triangles give. Returns Euler's characteristic.
fn check(mesh: &HalfEdgeMesh) -> i64 {
    let sides: BTreeSet<[u32; 2]> = mesh.triangles().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    assert_eq!(sides.len(), 3 * mesh.face_count());
    for edge in mesh.half_edges() {
        let [a, b] = mesh.ends(edge);
        assert_eq!(mesh.find(a, b), Some(edge));
        assert_eq!(mesh.twin(edge), mesh.find(b, a));
        assert_eq!(mesh.is_border(edge), !sides.contains(&[b.0, a.0]));
        assert_eq!(mesh.is_border(edge), mesh.border_from(a) == Some(edge));
        assert!(mesh.twin(edge).is_none_or(|twin| mesh.is_seam(twin) == mesh.is_seam(edge)));
    }
    for vertex in mesh.vertices() {
        let ring: BTreeSet<u32> = sides.iter().filter(|side| side.contains(&vertex.0)).flatten().copied().collect();
        assert_eq!(mesh.neighbours(vertex).count() + 1, ring.len());
    }
    (mesh.vertices().count() + mesh.face_count()) as i64 - mesh.edges().count() as i64
}

#[test]
fn random_edits_keep_a_manifold_of_the_same_topology_and_a_seam_whole() {
    for seed in 0..8 {
        let (mut rng, mut mesh) = (ChaCha8Rng::seed_from_u64(seed), tube(seed % 2 == 0));
        (12..18).for_each(|a| mesh.set_seam(mesh.find(Vertex(a), Vertex(12 + (a + 1) % 6)).unwrap()));
        let seams_at = |mesh: &HalfEdgeMesh, vertex| mesh.outgoing(vertex).filter(|&edge| mesh.is_seam(edge)).count();
        let mut done = [0; 3];
        for _ in 0..600 {
            let edge = mesh.half_edges().nth(rng.random_range(0..3 * mesh.face_count())).unwrap();
            let on_lines = mesh.ends(edge).map(|end| seams_at(&mesh, end) > 0 || mesh.is_on_border(end));
            let may_collapse = mesh.can_collapse(edge) && (mesh.is_border_or_seam(edge) || on_lines != [true; 2]);
            let edit = rng.random_range(0..5);
            match edit {
                0 => _ = mesh.split(edge),
                1 if may_collapse => mesh.collapse(edge),
                2 if may_collapse => mesh.collapse_backwards(edge),
                3.. if mesh.can_flip(edge) => _ = mesh.flip(edge),
                _ => continue,
            }
            done[usize::div_ceil(edit, 2)] += 1;
            assert_eq!(check(&mesh), 0);
            assert!(mesh.vertices().all(|vertex| matches!(seams_at(&mesh, vertex), 0 | 2)));
        }
        assert!(done.iter().all(|&count| count > 30), "{done:?}");
        mesh.retain(|_| true);
        assert_eq!((check(&mesh), mesh.vertices().count()), (0, mesh.vertex_slots()));
        assert!(mesh.edges().filter(|&edge| mesh.is_seam(edge)).count() >= 3);
    }
}

#[test]
fn a_tetrahedron_and_a_triangle_allow_no_flip_or_collapse() {
    for triangles in [&TETRAHEDRON[..], &TETRAHEDRON[..1]] {
        let mesh = HalfEdgeMesh::new(4, triangles.to_vec()).unwrap();
        assert!(!mesh.half_edges().any(|edge| mesh.can_flip(edge) || mesh.can_collapse(edge)));
    }
}

#[test]
fn fins_bow_ties_and_turned_faces_are_refused_or_cut_apart() {
    let fin = [&TETRAHEDRON[..], &[[0, 1, 4]]].concat();
    for (triangles, copied) in
        [(fin, vec![0, 1]), (vec![[0, 1, 2], [0, 3, 4]], vec![0]), (vec![[0, 1, 2], [0, 1, 3]], vec![0, 1])]
    {
        assert!(HalfEdgeMesh::new(5, triangles.clone()).is_none());
        let (mesh, originals) = HalfEdgeMesh::cut(5, triangles.clone());
        assert!(originals[5..].iter().map(|vertex| vertex.0).eq(copied));
        assert!(mesh.faces().map(|face| mesh.corners(face, &originals).map(|vertex| vertex.0)).eq(triangles));
    }
}

#[test]
fn a_fan_of_many_faces_is_joined_all_round() {
    let mesh = HalfEdgeMesh::new(101, (0..100).map(|k| [100, k * 7 % 100, (k * 7 + 1) % 100]).collect()).unwrap();
    assert_eq!((check(&mesh), mesh.is_on_border(Vertex(100))), (1, false));
}

#[test]
fn dropping_faces_parts_the_fans_that_are_left() {
    let mut mesh = HalfEdgeMesh::new(5, vec![[4, 0, 1], [4, 1, 2], [4, 2, 3], [4, 3, 0]]).unwrap();
    let renumbering = mesh.retain(|face| face.0 % 2 == 1);
    assert_eq!(renumbering.faces, [NONE, 0, NONE, 1]);
    assert_eq!(renumbering.originals, [0, 1, 2, 3, 4, 4].map(Vertex));
    assert_eq!(check(&mesh), 2);
}
