//! Materials, textures and buffers.

use std::fs;

use scanmend_geometry::depth::Camera;
use scanmend_io::{Document, Encoded};

use crate::{Scratch, text};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl clay\nf 1/1 2/1 3/1\n";
const PICTURE: &[u8] = b"\x89PNG skin";

fn folder(files: &[(&str, &[u8])]) -> Scratch {
    let scratch = Scratch::new();
    ["in/maps", "out"].into_iter().for_each(|name| fs::create_dir_all(scratch.path(name)).unwrap());
    files.iter().for_each(|(name, bytes)| fs::write(scratch.path(name), bytes).unwrap());
    scratch
}

fn textured() -> Scratch {
    let obj = format!("mtllib my look.mtl absent.mtl\n{TRIANGLE}");
    let library = b"newmtl clay\nmap_Kd -s 2 2 -clamp on .\\maps\\skin 0.png\n";
    folder(&[("in/a.obj", obj.as_bytes()), ("in/my look.mtl", library), ("in/maps/skin 0.png", PICTURE)])
}

fn convert(scratch: &Scratch, source: &str, target: &str) -> Encoded {
    let encoded =
        Document::read(&scratch.path(source)).unwrap().convert(&Camera::default(), &scratch.path(target)).unwrap();
    encoded.save(&scratch.path(target), &|| false).unwrap();
    encoded
}

fn listing(scratch: &Scratch) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(scratch.path("out")).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn materials_and_textures_go_along_to_another_folder() {
    let scratch = textured();
    assert_eq!(convert(&scratch, "in/a.obj", "out/b.obj").bytes, fs::read(scratch.path("in/a.obj")).unwrap());
    assert!(fs::read_to_string(scratch.path("out/my look.mtl")).unwrap().ends_with("on maps/skin 0.png\n"));
    assert_eq!(fs::read(scratch.path("out/maps/skin 0.png")).unwrap(), PICTURE);
    assert!(convert(&scratch, "in/a.obj", "out/c.obj").beside.is_empty());
    assert!(convert(&scratch, "in/a.obj", "in/b.obj").beside.is_empty());
}

#[test]
fn a_texture_survives_every_format_that_has_them() {
    let scratch = textured();
    for step in ["in/a.obj", "in/b.ply", "in/c.glb", "in/d.gltf", "out/e.gltf", "out/f.obj"].windows(2) {
        convert(&scratch, step[0], step[1]);
    }
    let materials = tobj::load_obj(scratch.path("out/f.obj"), &Default::default()).unwrap().1.unwrap();
    assert_eq!(fs::read(scratch.path("out").join(materials[0].diffuse_texture.as_ref().unwrap())).unwrap(), PICTURE);
}

#[test]
fn a_different_file_of_the_same_name_is_never_replaced() {
    let scratch = textured();
    fs::write(scratch.path("out/my look.mtl"), "someone's work").unwrap();
    let encoded = convert(&scratch, "in/a.obj", "out/b.obj");
    assert_eq!(fs::read(scratch.path("out/my look.mtl")).unwrap(), b"someone's work");
    let name = &text(&encoded)["mtllib ".len()..text(&encoded).find(" absent").unwrap()];
    assert!(fs::read(scratch.path("out").join(name)).unwrap().starts_with(b"newmtl clay"));
}

#[test]
fn a_cancelled_save_leaves_no_side_file() {
    let (scratch, looks) = (textured(), std::cell::Cell::new(0));
    let target = scratch.path("out/b.obj");
    let encoded = Document::read(&scratch.path("in/a.obj")).unwrap().convert(&Camera::default(), &target).unwrap();
    assert!(encoded.save(&target, &|| looks.replace(looks.get() + 1) >= 4).is_err());
    assert_eq!(listing(&scratch), [""; 0]);
}

#[test]
fn side_files_pass_through_a_step_that_is_not_saved() {
    let (scratch, camera) = (textured(), Camera::default());
    let target = scratch.path("out/b.gltf");
    let first = Document::read(&scratch.path("in/a.obj")).unwrap().convert(&camera, &target).unwrap();
    let document = Document::from_encoded(first, &target).unwrap();
    document.encode(&[[0.0; 3], [2.0, 0.0, 0.0], [0.0, 2.0, 0.0]], &target).unwrap().save(&target, &|| false).unwrap();
    assert_eq!(listing(&scratch), ["b.bin", "b.gltf"]);
    assert_eq!(Document::read(&target).unwrap().positions()[1], [2.0, 0.0, 0.0]);
}

#[test]
#[cfg(unix)]
fn only_the_models_own_materials_and_textures_are_copied() {
    let library = b"newmtl clay\nmap_Kd ../private.png\nmap_Ks notes.txt\nbump link.png\nnorm maps/n.png\n";
    let obj = format!("mtllib a.mtl\nmtllib notes.txt\n{TRIANGLE}");
    let scratch = folder(&[
        ("in/a.obj", obj.as_bytes()),
        ("in/a.mtl", library),
        ("in/notes.txt", b"private"),
        ("in/maps/n.png", PICTURE),
        ("private.png", b"\x89PNG private"),
    ]);
    std::os::unix::fs::symlink(scratch.path("private.png"), scratch.path("in/link.png")).unwrap();
    std::os::unix::fs::symlink(scratch.path(""), scratch.path("out/maps")).unwrap();
    convert(&scratch, "in/a.obj", "out/b.obj");
    assert_eq!(listing(&scratch), ["a.mtl", "b.obj", "maps", "n.png"]);
    assert!(
        fs::read_to_string(scratch.path("out/a.mtl"))
            .unwrap()
            .contains("map_Kd ../private.png\nmap_Ks ../in/notes.txt")
    );
    assert!(!convert(&scratch, "in/a.obj", "out/b.glb").bytes.windows(11).any(|part| part == b"PNG private"));
}

#[test]
fn a_buffer_must_be_a_bin_file_in_the_models_folder() {
    let scratch = folder(&[("private.bin", b"private"), ("in/notes.txt", b"private")]);
    for (uri, cause) in [
        ("../private.bin", "must be a .bin"),
        ("notes.txt", "must be a .bin"),
        ("https://example.invalid/a.bin", "URL"),
    ] {
        let file = format!(r#"{{"asset": {{"version": "2.0"}}, "buffers": [{{"byteLength": 7, "uri": "{uri}"}}]}}"#);
        assert!(scratch.read("in/a.gltf", file).err().unwrap().to_string().contains(cause));
    }
}

#[test]
fn numbered_materials_stay_apart_and_share_their_atlas() {
    let obj =
        "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl M #1\nf 1/1 2/1 3/1\nusemtl M #2\nf 3/1 2/1 1/1\n";
    let library = b"newmtl M #1\nmap_Kd scan #2.png\nnewmtl M #2\nmap_Kd scan #2.png\n";
    let scratch = folder(&[("in/a.obj", obj.as_bytes()), ("in/a.mtl", library), ("in/scan #2.png", PICTURE)]);
    let json: serde_json::Value = serde_json::from_slice(&convert(&scratch, "in/a.obj", "out/b.gltf").bytes).unwrap();
    assert_eq!(["materials", "images"].map(|name| json[name].as_array().unwrap().len()), [2, 1]);
}
