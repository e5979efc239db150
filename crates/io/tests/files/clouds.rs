//! PCD and PTX keep their grids and poses, and texts that are no scans are told from those that are.

use scanmend_geometry::Remap;
use scanmend_io::{Document, Edited, why_no_points};

use crate::{
    edit, ply_columns, ply_rs,
    samples::{converted, read},
    text,
};

const ORGANISED: &str = "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nWIDTH 2\nHEIGHT 2\nPOINTS 4\nDATA ascii\n\
    1.0 2.0 3.0 4278255873\nnan nan nan 0\n4.0 5.0 6.0 255\n7.0 8.0 9.0 16711680\n";
/// A quarter turn about z, ten along x.
const POSED: &str = "3\n1\n10 0 0\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 0 0 1\n\
    1.000 2.000 3.000 0.25\n0 0 0 0.5\n4.000 5.000 6.000 0.75\n";

fn without_first(document: &Document) -> Edited {
    let count = document.positions().len();
    let remap = Remap { old_vertices: count - 1, source_vertices: (1..count as u32).collect(), ..Remap::default() };
    Edited { positions: document.positions()[1..].into(), remap: Some(remap), normals: None }
}

#[test]
fn an_organised_cloud_keeps_its_pixels_when_a_point_is_dropped() {
    let document = read("a.pcd", ORGANISED).unwrap();
    assert_eq!((document.positions().len(), document.set_aside()), (3, 1));
    let encoded = document.encode_outcome(&without_first(&document), "b.pcd".as_ref()).unwrap();
    assert_eq!(text(&encoded), ORGANISED.replace("1.0 2.0 3.0", "nan nan nan"));
}

#[test]
fn a_packed_colour_has_red_in_its_third_byte() {
    let ply = ply_rs(&converted("a.pcd", ORGANISED.into(), "b.ply"));
    let colours = ply_columns(&ply, "vertex", ["red", "green", "blue"]);
    assert_eq!(colours, [[1.0, 1.0, 1.0], [0.0, 0.0, 255.0], [255.0, 0.0, 0.0]]);
}

#[test]
fn a_scan_is_read_in_its_pose_and_written_in_its_own_frame() {
    let document = read("a.ptx", POSED).unwrap();
    assert_eq!(document.positions(), [[8.0, 1.0, 3.0], [5.0, 4.0, 6.0]]);
    let moved = edit("a.ptx", POSED, "b.ptx", |k, [x, y, z]| [x + k as f64, y, z]);
    assert_eq!(text(&moved), POSED.replace("5.000", "4.00000"));
    let encoded = document.encode_outcome(&without_first(&document), "b.ptx".as_ref()).unwrap();
    assert_eq!(text(&encoded), POSED.replace("1.000 2.000 3.000", "0 0 0"));
}

#[test]
fn stray_quotes_do_not_join_rows() {
    let quoted = POSED.replace("0.25\n", "\" 7\n").replace("0.75\n", "\" 7\n");
    assert_eq!(read("a.ptx", quoted).unwrap().positions().len(), 2);
}

#[test]
fn damage_gets_its_place_and_cause() {
    for (name, file, expected) in [
        ("a.pcd", ORGANISED.replace("HEIGHT 2", "HEIGHT 3"), "line 6: it declares 4 POINTS, but WIDTH × HEIGHT is 6"),
        ("a.pcd", ORGANISED.replace("7.0 8.0 9.0 16711680\n", ""), "has 3; the file is cut short"),
        ("a.pcd", ORGANISED.replace("5.0", "5,0"), "line 10: \"5,0\" is not a number"),
        ("a.pcd", ORGANISED.replace("ascii", "binary_compressed"), "compressed points"),
        ("a.ptx", POSED.replace("3\n1\n", "3\n2\n"), "has 3 of its 6 rows"),
        ("a.ptx", POSED.replace("0 0 1 0", "0 0 0 0"), "line 10: the scan's matrix is no pose"),
        ("a.asc", "ncols 3\nnrows 2\n1 2 3\n4 5 6\n".into(), "Esri grid"),
    ] {
        let message = read(name, file).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn notes_and_matrices_are_no_tables_of_points() {
    let table: String = (0..12).map(|k| format!("{} {k}.5 0.25\n", (k * 7 % 5) as f64 + 0.1)).collect();
    assert_eq!(why_no_points(format!("North wall\n{table}").as_bytes()), None);
    let log = "Scanned on 2 March, 14 stations, 3 targets\n".repeat(20);
    for other in ["", "Read me first.\n", "1 0 0 0.5\n0 1 0 0.1\n0 0 1 0.2\n0 0 0 1\n", &(log + &table)] {
        assert!(why_no_points(other.as_bytes()).is_some(), "{other}");
    }
}
