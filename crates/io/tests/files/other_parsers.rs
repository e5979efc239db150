//! Why PLY headers and material files have parsers of their own: what users' programs write, and the crates misread.

use std::panic::catch_unwind;

use ply_rs_bw::{
    parser::{Parser, Reader},
    ply::DefaultElement,
};
use scanmend_geometry::depth::Camera;

use crate::{Scratch, samples::read};

const PLY: &str = "ply\nformat ascii 1.0\ncomment scan\nelement vertex 1\n\
    property float x\nproperty float y\nproperty float z\nproperty int label\nend_header\n1 2 3 4\n";
const MTL: &str = "newmtl clay\nKa 0 0 0\nKd 0.5 0.5 0.5\nmap_Kd clay.png\n";

fn changed(text: &str, old: &str, new: &[u8]) -> Vec<u8> {
    let (before, after) = text.split_once(old).unwrap();
    [before.as_bytes(), new, after.as_bytes()].concat()
}

#[test]
fn ply_rs_refuses_headers_that_are_read_here() {
    let is_read = |bytes: &[u8]| Parser::<DefaultElement>::new().read_header(&mut Reader::new(bytes)).is_ok();
    assert!(is_read(PLY.as_bytes()));
    for (old, new) in [
        ("ply", &b"\xef\xbb\xbfply"[..]),
        ("scan", b"M\xfcnster"),
        ("comment scan", b"Created by a scanner"),
        ("int label", b"uint64 time"),
        ("label", b"scalar_Illuminance_(PCV)"),
        ("label", b"return number"),
    ] {
        let bytes = changed(PLY, old, new);
        assert!(!is_read(&bytes), "{}", String::from_utf8_lossy(new));
        assert_eq!(read("a.ply", bytes).unwrap().positions(), [[1.0, 2.0, 3.0]]);
    }
}

#[test]
fn tobj_misreads_materials_that_are_read_here() {
    let is_read = |bytes: &[u8]| {
        let materials = catch_unwind(|| tobj::load_mtl_buf(&mut &bytes[..])).ok().and_then(Result::ok);
        let first = materials.and_then(|materials| materials.0.into_iter().next());
        first.is_some_and(|it| it.diffuse == Some([0.5; 3]) && it.diffuse_texture.as_deref() == Some("clay.png"))
    };
    assert!(is_read(MTL.as_bytes()));
    for (old, new) in [
        ("newmtl", &b"\xef\xbb\xbfnewmtl"[..]),
        ("newmtl", b"# M\xfcnster\nnewmtl"),
        ("0.5 0.5 0.5", b"0.5"),
        ("Ka 0 0 0", b"map_Ka"),
        ("map_Kd", b"map_kd"),
        ("clay.png", b"-s 1 1 1 clay.png"),
        ("clay.png", b"\"clay.png\""),
    ] {
        let (bytes, scratch) = (changed(MTL, old, new), Scratch::new());
        assert!(!is_read(&bytes), "{}", String::from_utf8_lossy(new));
        std::fs::write(scratch.path("a.mtl"), bytes).unwrap();
        let document = scratch
            .read("a.obj", "mtllib a.mtl\nusemtl clay\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n")
            .unwrap();
        let ply = document.convert(&Camera::default(), &scratch.path("b.ply")).unwrap().bytes;
        assert!(String::from_utf8_lossy(&ply).contains("TextureFile clay.png\n"));
    }
}
