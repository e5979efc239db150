use std::f64::consts::FRAC_1_SQRT_2 as HALF;

use crate::{Vector, assert_close, edit, ply_columns, ply_rs, text, tobj_mesh};

const UP: Vector = [0.0, 0.0, 1.0];
/// Two triangles that share the y axis.
const WINGS: &str = "v 0 0 0\nv 0 1 0\nv -1 0 0\nv 1 0 0\n";
/// The normals of the wings once folded.
const LEFT: Vector = [-HALF, 0.0, HALF];
const RIGHT: Vector = [HALF, 0.0, HALF];

fn fold(_: usize, [x, y, _]: Vector) -> Vector {
    [x, y, -x.abs()]
}

fn corner_normals(bytes: &[u8]) -> Vec<Vector> {
    let mesh = tobj_mesh(bytes);
    mesh.normal_indices.iter().map(|&k| mesh.normals.as_chunks::<3>().0[k as usize].map(f64::from)).collect()
}

#[test]
fn a_shared_normal_is_split_where_faces_no_longer_agree() {
    for faces in ["f 1//1 2//1 3//1\nf 1//1 4//1 2//1\n", "f 1//-1 2//-1 3//-1\nvn 0 0 1\nf 1//-2 4//2 2//-1\n"] {
        let encoded = edit("a.obj", format!("{WINGS}vn 0 0 1\n{faces}"), "b.obj", fold);
        assert_close(&corner_normals(&encoded.bytes), &[UP, UP, LEFT, UP, RIGHT, UP], 1e-5);
    }
}

#[test]
fn hard_edges_stay_hard() {
    let file = "v 0 0 0\nv 0 1 0\nv -1 0 -2\nv 1 0 -2\nvn -0.8944 0 0.4472\nvn 0.8944 0 0.4472\n\
        f 1//1 2//1 3//1\nf 1//2 4//2 2//2\n";
    let encoded = edit("a.obj", file, "b.obj", fold);
    assert_close(&corner_normals(&encoded.bytes), &[LEFT, LEFT, LEFT, RIGHT, RIGHT, RIGHT], 1e-4);
    assert_eq!(text(&encoded).matches("vn").count(), 2);
}

#[test]
fn faces_that_did_not_move_keep_a_shared_normal() {
    let still = "v 5 0 0\nv 6 0 0\nv 5 1 0\nf 5//1 6//1 7//1\n";
    let file = format!("{WINGS}vn 0 0 1\nf 1//1 2//1 3//1\n{still}");
    let encoded = edit("a.obj", file, "b.obj", |k, p| if k < 4 { fold(k, p) } else { p });
    assert_close(&corner_normals(&encoded.bytes), &[LEFT, LEFT, LEFT, UP, UP, UP], 1e-5);
    assert!(text(&encoded).ends_with(still));
}

#[test]
fn seams_stay_smooth_and_normals_keep_their_side_at_any_winding() {
    for (side, second) in [(1.0, "3 4 5"), (-1.0, "3 4 5"), (1.0, "5 4 3")] {
        let normal = "property float nx\nproperty float ny\nproperty float nz\n";
        let rows = ["0 0", "0 1", "-1 0", "0 0", "1 0", "0 1"].map(|xy| format!("{xy} 0 0 0 {side}\n")).concat();
        let file = format!(
            "ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n{normal}\
            element face 2\nproperty list uchar int vertex_indices\n{normal}end_header\n\
            {rows}3 0 1 2 0 0 {side}\n3 {second} 0 0 {side}\n"
        );
        let ply = ply_rs(&edit("a.ply", file, "b.ply", fold).bytes);
        let [up, left, right] = [UP, LEFT, RIGHT].map(|normal| normal.map(|value| value * side));
        assert_close(&ply_columns(&ply, "vertex", ["nx", "ny", "nz"]), &[up, up, left, up, right, up], 1e-5);
        assert_close(&ply_columns(&ply, "face", ["nx", "ny", "nz"]), &[left, right], 1e-5);
    }
}

#[test]
fn a_cloud_gets_the_normals_of_its_new_plane() {
    let file: String = (0..1400).map(|k| format!("v {} {} 0\nvn 0 0 1\n", k.min(399) % 20, k.min(399) / 20)).collect();
    let ply = ply_rs(&edit("a.obj", file, "b.ply", |_, [x, y, _]| [x, y, x + 1.0]).bytes);
    assert_close(&ply_columns(&ply, "vertex", ["nx", "ny", "nz"]), &[LEFT; 1400], 1e-5);
}
