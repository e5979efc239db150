use scanmend_io::{Format, encode_mesh};

use crate::{Scratch, edit, ply_columns, ply_rs};

const POINTS: &str = "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\n";
const ROWS: &str = "end_header\n0 0 0\n0 1 0\n1 0 0\n1 1 0\n.5 2 -.5\n";

#[test]
fn strips_become_triangles_of_one_winding() {
    let file =
        format!("{POINTS}element tristrips 1\nproperty list int int vertex_indices\n{ROWS}9 0 1 2 3 -1 1 1 4 3\n");
    assert_eq!(Scratch::new().read("a.ply", file).unwrap().triangles(), [[0, 1, 2], [2, 1, 3], [4, 1, 3]]);
}

#[test]
fn a_range_grid_is_a_cloud() {
    let file = format!("{POINTS}element range_grid 2\nproperty list uchar int vertex_indices\n{ROWS}0\n1 4");
    let document = Scratch::new().read("a.ply", file).unwrap();
    assert_eq!((document.positions()[4], document.triangles().len()), ([0.5, 2.0, -0.5], 0));
}

#[test]
fn integer_coordinates_widen_only_when_they_must() {
    let header = "ply\nformat binary_big_endian 1.0\nelement vertex 2\nproperty short x\n\
        property uchar id\nproperty short y\nproperty short z\nend_header\n";
    let file = [header.as_bytes(), &[0, 1, 7, 0, 2, 0, 3, 0, 4, 8, 0, 5, 0, 6]].concat();
    for (by, notes) in [(2.0, 0), (0.25, 1), (40000.0, 1)] {
        let encoded = edit("a.ply", &file, "b.ply", |k, [x, y, z]| [if k == 0 { x + by } else { x }, y, z]);
        let rows = ply_columns(&ply_rs(&encoded.bytes), "vertex", ["x", "y", "z", "id"]);
        assert_eq!(rows, [[1.0 + by, 2.0, 3.0, 7.0], [4.0, 5.0, 6.0, 8.0]]);
        assert_eq!(encoded.notes.len(), notes);
    }
}

#[test]
fn floats_too_coarse_for_the_movement_get_a_note() {
    for (origin, notes) in [(1.0, 0), (5_000_000.0, 1)] {
        let file = encode_mesh(&[[origin; 3]], &[], Format::Ply);
        assert_eq!(edit("a.ply", file, "b.ply", |_, p| p.map(|value| value + 0.001)).notes.len(), notes);
    }
}
