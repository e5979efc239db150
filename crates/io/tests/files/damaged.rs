use rand::{SeedableRng, rngs::ChaCha8Rng};

use crate::{
    Scratch,
    samples::{IMAGES, SHAPES, exercise, sample},
};

#[track_caller]
pub fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    let message = Scratch::new().read(name, bytes).err().expect("a refusal").to_string();
    assert!(message.contains(name) && message.contains(expected) && !message.contains('\n'), "{message}");
}

#[test]
fn things_that_are_not_models_are_named() {
    for name in SHAPES.into_iter().chain(IMAGES) {
        assert_refused(name, "", "empty");
        assert_refused(name, "\n<!DOCTYPE html>\n<p>404", "web page");
        assert_refused(name, "version https://git-lfs.github.com/spec/v1\nsize 9\n", "Git LFS");
    }
    assert_refused("a.obj", b"\xff\xfev\0 \0", "UTF-16");
    assert_refused("a.stl", "ply\nformat ascii 1.0\n", "rename the file to end in .ply");
    assert_refused("a.abc", "", "Alembic is not supported");
    assert_refused("a.fbx", "FBXHeaderExtension: {\nFBXVersion: 6100\n}", "FBX 6.1, from before 2011");
}

#[test]
fn a_damaged_obj_gets_its_line_and_cause() {
    for (tail, expected) in [
        ("f 1 2 3\n", "line 3: vertex index 3 is out of range"),
        ("f 0 1 2\n", "counts from 1"),
        ("f -1 -2 -3\n", "line 3: vertex index -3"),
        ("vn 0 0 1\nf 1//1 2//2 1//1\n", "line 4: normal index 2"),
        ("v 0 nan 0\nf 1 2 3\n", "line 3: vertex 3 is NaN"),
        ("v 0,5 1,5 0\n", "decimal points"),
        ("v 0 1", "cut short"),
        ("f 1 2", "cut short"),
        ("\0\0\0\0", "line 3: binary data"),
    ] {
        assert_refused("a.obj", format!("v 0 0 0\r\nv 1 0 0\r\n{tail}"), expected);
    }
}

#[test]
fn a_damaged_ply_gets_its_place_and_cause() {
    let file = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
        element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1.5 0 0\n0 1 0\n3 0 1 2\n";
    for (good, bad, expected) in [
        ("3 0 1 2", "3 0 1", "line 13: face 1 of 1: the file is cut short"),
        ("3 0 1 2", "3 0 1 3", "vertex index 3 is out of range"),
        ("3 0 1 2", "-3 0 1 2", "not a valid count"),
        ("3 0 1 2", "3 0 1 2\n3 0 1 2", "line 14: more rows"),
        ("1.5 0 0", "1.5 0", "line 11: vertex 2 of 3: the number of values"),
        ("1.5", "1,5", "decimal points"),
        ("1.5", "nan", "index 1 is NaN"),
        ("vertex 3", "vertex 4000000000", "declares 4000000000"),
        ("float x", "float red", "no position"),
        ("float x", "real x", "line 4: unknown property type"),
    ] {
        assert_refused("a.ply", file.replace(good, bad), expected);
    }
    assert_refused("a.ply", &file[..40], "cut short");
}

#[test]
fn other_damaged_text_gets_its_line_and_cause() {
    let facet = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n";
    for (name, file, expected) in [
        ("a.stl", &*format!("{facet}vertex 0 1"), "line 6: the file is cut short"),
        ("a.stl", &format!("{facet}vertex 0 nan 0\n"), "line 6: a vertex is NaN"),
        ("a.stl", &format!("{facet}endloop\nendfacet\n"), "line 7: a facet has too few"),
        ("a.stl", "solid afacet normal 0 0 1\nouter loop\n", "line 2: \"outer\" is out of place"),
        ("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 3\n", "line 6: vertex index 3 is out of range"),
        ("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n", "cut short"),
        ("a.off", "OFF\n4000000000 1 0\n0 0 0\n", "line 2: it declares 4000000000"),
        ("a.pts", "3\n1 2 3\n4 5 6\n", "line 1: it declares 3 points, but 2 follow"),
        ("a.xyz", "1 2 3 9\n4 5 6 9\n7 8 9\n1 1 1 9\n", "line 3: the row is cut short"),
        ("a.xyz", "1,234\t2,345\t3,456\n", "decimal comma or a thousands separator"),
        ("a.csv", "1,2,3,9\n4,5,6,\n7,8,9,9\n", "line 2: the row is cut short"),
        ("a.csv", "1,05,2,5,3,25\n", "both cells and decimals"),
        ("a.csv", "x,y,z\n1,2,3\n4,n/a,6\n7,8,9\n", "line 3: \"n/a\" is not a number"),
        ("a.csv", "x,y,intensity\n1,2,3\n", "line 1: no column is named z"),
        ("a.csv", "lat,lon,alt\n51.2,7.1,3\n", "not lengths"),
    ] {
        assert_refused(name, file, expected);
    }
}

#[test]
fn sizes_past_the_limits_are_refused_before_memory_is_taken() {
    let nodes = vec![r#"{"mesh": 0}"#; 1000].join(",");
    let scene = format!(
        r#"{{"asset": {{"version": "2.0"}}, "nodes": [{nodes}], "accessors": [{{"count": 1000000}}],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}}}]}}]}}"#
    );
    assert_refused("a.gltf", scene, "1000000000 vertices, and the limit is 500000000");
    for (side, expected) in [(20_000, "400000000 pixels, and the limit is"), (4000, "cannot hold")] {
        let mut png = Vec::new();
        png::Encoder::new(&mut png, side, side).write_header().unwrap();
        assert_refused("a.png", png, expected);
    }
}

#[test]
fn parts_of_a_file_that_overlap_are_refused() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    let mut samples = |name, is_wanted: fn(&[u8]) -> bool| {
        std::iter::repeat_with(|| sample(name, &mut random).bytes).find(|bytes| is_wanted(bytes)).unwrap()
    };
    // The waveforms of version 1.3 start within its header.
    let mut las = samples("a.las", |bytes| bytes[25] == 3);
    let mut undercounted = las.clone();
    undercounted[107] = 2;
    assert_refused("a.las", undercounted, "declares 2 points");
    las[227] = 157;
    assert_refused("a.las", las, "metadata does not fit");
    let gltf = String::from_utf8(samples("a.gltf", |bytes| bytes.windows(7).any(|word| word == b"indices"))).unwrap();
    let strided =
        gltf.replace(r#""byteOffset":0,"componentType":5121,"count":"#, r#""componentType":5121,"count":3,"unused":"#);
    assert_refused("a.gltf", strided.replacen(r#""bufferView":1"#, r#""bufferView":0"#, 1), "among the vertices");
}

#[test]
fn a_cloud_may_have_a_face_of_two_corners_with_normals() {
    let mut random = ChaCha8Rng::seed_from_u64(6);
    let file = b"vn 0 0 1\nv 0 0 0\nv 1 0 0\nv 2 1 0\nv 1 3 1\nf 1//1 2//1\n";
    assert!((0..60).all(|_| exercise("a.obj", file, &mut random)));
}
