use crate::{edit, ply_columns, ply_rs, tobj_mesh};

const TEXTURED: &str = "g lid\nusemtl clay\nv 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 1 1 0 0 0 1\nv 0 1 0 0.2 0.4 0.6\n\
    v 2 0 0 0 0 0\nvt 0 0\nvt 1 0\nvt 0.3 1\nvn 0 0 1\nf 1/1/1 2/2/1 3/3/1 4/1/1\nf 2/2/1 5/1/1 3/3/1\n";

#[test]
fn polygons_colours_uvs_and_normals_survive_both_ways() {
    let ply = edit("a.obj", TEXTURED, "b.ply", |_, p| p);
    assert_eq!(ply.notes, ["left out in the conversion: materials, object and group names"]);
    assert_eq!(ply_columns(&ply_rs(&ply.bytes), "vertex", ["red", "green", "blue"])[3], [51.0, 102.0, 153.0]);
    let obj = edit("b.ply", &ply.bytes, "c.obj", |_, p| p);
    assert!(obj.notes.is_empty());
    let summary = |bytes: &[u8]| {
        let mesh = tobj_mesh(bytes);
        let uvs: Vec<_> =
            mesh.texcoord_indices.iter().map(|&k| mesh.texcoords.as_chunks::<2>().0[k as usize]).collect();
        let normals: Vec<_> =
            mesh.normal_indices.iter().map(|&k| mesh.normals.as_chunks::<3>().0[k as usize]).collect();
        (mesh.positions, mesh.indices, mesh.face_arities, mesh.vertex_color, uvs, normals)
    };
    assert_eq!(summary(&obj.bytes), summary(TEXTURED.as_bytes()));
}

#[test]
fn survey_coordinates_are_not_rounded() {
    let file = "v 512344.928564 5612344.90869 230.985011\n";
    let ply = edit("a.obj", file, "b.ply", |_, p| p);
    assert_eq!(edit("b.ply", ply.bytes, "c.obj", |_, p| p).bytes, file.as_bytes());
}

#[test]
fn a_polygon_of_300_corners_fits_a_ply() {
    let points: String = (0..300).map(|k| format!("v {k} {} 0\n", k * k)).collect();
    let face: String = (1..=300).map(|k| format!(" {k}")).collect();
    let ply = edit("a.obj", format!("{points}f{face}\n"), "b.ply", |_, p| p);
    assert_eq!(tobj_mesh(&edit("b.ply", ply.bytes, "c.obj", |_, p| p).bytes).face_arities, [300]);
}
