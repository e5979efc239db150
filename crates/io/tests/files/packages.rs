//! Damaged and oversized USD, USDZ and 3MF files, and what may leave or enter a package.

use std::fs;

use rand::{SeedableRng, rngs::ChaCha8Rng};
use scanmend_geometry::depth::Camera;

use crate::{
    Scratch,
    damaged::assert_refused,
    samples::{
        read, sample,
        scenes::{unzip, zip},
    },
};

const TRIANGLE: &str = r#"#usda 1.0
def Mesh "a" {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    asset[] maps = []
}
"#;

#[test]
fn damaged_usd_text_gets_its_place_and_cause() {
    for (good, bad, expected) in [
        ("[0, 1, 2]", "[0, 1, 3]", "/a: vertex index 3 is out of range"),
        ("[3]", "[4]", "declares 4 corners, but there are 3"),
        ("(1, 0, 0)", "(1, 0)", "line 3: a value should have 3 numbers"),
        ("(1, 0, 0)", "(1, nan, 0)", "point 1 is NaN"),
        ("(1, 0, 0)", "(1, x, 0)", "stands where a number should"),
        ("}", "", "cut short"),
        ("points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]", "points.timeSamples = {1: [(0, 0, 0)], 2: []}", "animated"),
        (r#"Mesh "a""#, r#""a" (references = @b.usda@)"#, "other layers"),
        ("asset[] maps = []", r#"def "b" (references = </a>) {}"#, "without end"),
    ] {
        assert_refused("a.usda", TRIANGLE.replace(good, bad), expected);
    }
}

#[test]
fn references_that_multiply_are_refused() {
    let level = |k: u32| {
        format!("class \"c{k}\" {{ def \"a\" (inherits = </c{0}>) {{}} def \"b\" (inherits = </c{0}>) {{}} }}\n", k + 1)
    };
    let file = format!("#usda 1.0\ndef \"top\" (inherits = </c0>) {{}}\n{}", String::from_iter((0..40).map(level)));
    assert_refused("a.usda", file, "too many prims");
}

#[test]
fn a_size_that_a_package_cannot_hold_is_refused() {
    let mut bytes = zip(vec![("a.usda".into(), TRIANGLE.into())]);
    let listing = bytes.windows(4).position(|word| word == b"PK\x01\x02").unwrap();
    bytes[listing + 24..][..4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    for name in ["a.usdz", "a.3mf"] {
        assert_refused(name, &bytes, "declares 4000000000 bytes");
    }
    assert_refused("a.usdz", zip(vec![("a.png".into(), Vec::new())]), "does not start with a USD layer");
    assert_refused("a.3mf", zip(vec![("a.stl".into(), Vec::new())]), "no 3MF");
}

#[test]
fn a_damaged_3mf_gets_its_part_and_cause() {
    let sound = unzip(&sample("a.3mf", &mut ChaCha8Rng::seed_from_u64(1)).bytes);
    for (entry, good, bad, expected) in [
        (0, "v1=\"0\"", "v1=\"99\"", "vertex index 99 is out of range"),
        (0, "</model>", "", "/3D/part.model: the text is cut short"),
        (1, "objectid=\"2\"", "objectid=\"7\"", "object 7 is missing"),
        (1, "p:path=\"/3D/part.model\" objectid=\"2\"", "objectid=\"1\"", "without end"),
        (1, "millimeter", "furlong", "line 1: \"furlong\" is no unit"),
    ] {
        let mut entries = sound.clone();
        entries[entry].1 = String::from_utf8_lossy(&sound[entry].1).replace(good, bad).into();
        assert_refused("a.3mf", zip(entries), expected);
    }
}

#[test]
fn nothing_is_unpacked_outside_the_outputs_folder() {
    let names = ["../up.png", "/root.png", "maps/../../up.png", ".hidden/a.png", "run.sh", "maps/skin.png"];
    let entries = [("a.usda", TRIANGLE)].into_iter().chain(names.map(|name| (name, "picture")));
    let package = read("a.usdz", zip(entries.map(|(name, text)| (name.into(), text.into())).collect())).unwrap();
    let encoded = package.convert(&Camera::default(), &Scratch::new().path("b.usda")).unwrap();
    assert_eq!(Vec::from_iter(encoded.beside.iter().map(|file| file.name.to_str().unwrap())), ["maps/skin.png"]);
    assert_eq!(encoded.notes.len(), 5);
}

#[test]
fn only_the_models_own_pictures_are_packed() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("in")).unwrap();
    for name in ["private.png", "in/notes.txt", "in/skin.png", "in/tile.1001.png", "in/tile.1012.png"] {
        fs::write(scratch.path(name), name).unwrap();
    }
    let maps = "[@../private.png@, @notes.txt@, @./skin.png@, @tile.<UDIM>.png@]\n}";
    let document = scratch.read("in/a.usda", TRIANGLE.replace("[]\n}", maps)).unwrap();
    let entries = unzip(&document.convert(&Camera::default(), &scratch.path("b.usdz")).unwrap().bytes);
    assert_eq!(
        Vec::from_iter(entries.iter().map(|it| &it.0)),
        ["scene.usdc", "skin.png", "tile.1001.png", "tile.1012.png"]
    );
}
