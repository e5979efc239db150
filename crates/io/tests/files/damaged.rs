use crate::Scratch;

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    let message = Scratch::new().read(name, bytes).err().expect("a refusal").to_string();
    assert!(message.contains(name) && message.contains(expected) && !message.contains('\n'), "{message}");
}

#[test]
fn things_that_are_not_models_are_named() {
    for name in ["a.obj", "a.ply"] {
        assert_refused(name, "", "empty");
        assert_refused(name, "\n<!DOCTYPE html>\n<p>404", "web page");
        assert_refused(name, "version https://git-lfs.github.com/spec/v1\nsize 9\n", "Git LFS");
        assert_refused(name, b"\xff\xfev\0 \0", "UTF-16");
    }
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
