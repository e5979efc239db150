//! Compressed glTF stays compressed, and holds a result more finely than it held its input.

use scanmend_io::Document;

use crate::{
    Vector, ply_columns, ply_rs,
    samples::{compressed, converted, read},
};

const SIDE: u32 = 40;

fn wavy_sheet() -> (Vec<Vector>, Vec<[u32; 3]>) {
    let place = |k: u32| [k % SIDE, k / SIDE].map(|at| f64::from(at) * 0.3 + 0.05 * f64::from(k * k).sin());
    let positions = (0..SIDE * SIDE).map(place).map(|[x, y]| [x, y, x.sin() * y.cos()]).collect();
    let cells = (0..SIDE * (SIDE - 1)).filter(|k| k % SIDE < SIDE - 1);
    (positions, cells.flat_map(|k| [[k, k + 1, k + SIDE], [k + 1, k + SIDE + 1, k + SIDE]]).collect())
}

/// The largest difference in any coordinate between one of `found` and the nearest of `expected`.
fn farthest<const N: usize>(found: &[[f64; N]], expected: &[[f64; N]]) -> f64 {
    let gap = |a: &[f64; N], b: &[f64; N]| (0..N).map(|axis| (a[axis] - b[axis]).abs()).fold(0.0, f64::max);
    found.iter().map(|a| expected.iter().map(|b| gap(a, b)).fold(f64::INFINITY, f64::min)).fold(0.0, f64::max)
}

#[test]
fn a_result_is_packed_again_within_an_eighth_of_the_inputs_step() {
    let (positions, triangles) = wavy_sheet();
    let files = [
        (compressed::draco(&positions, &triangles), "KHR_draco_mesh_compression", 11.8 / 16383.0),
        (compressed::meshopt(&positions, &triangles), "EXT_meshopt_compression", 1.0 / 512.0),
    ];
    for (bytes, extension, step) in files {
        let document = read("a.gltf", bytes).unwrap();
        assert!(farthest(document.positions(), &positions) <= 0.51 * step);
        let moved: Vec<Vector> = document.positions().iter().map(|&[x, y, z]| [x, y, z + 0.01 * y.sin()]).collect();
        let encoded = document.encode(&moved, "b.glb".as_ref()).unwrap();
        let plain = 12 * positions.len() + 6 * triangles.len();
        assert!(2 * encoded.bytes.len() < plain, "{extension}: {} bytes", encoded.bytes.len());
        assert!(String::from_utf8_lossy(&encoded.bytes).contains(&format!(r#""extensionsRequired":["{extension}"]"#)));
        let again = Document::from_encoded(encoded, "b.glb".as_ref()).unwrap();
        assert_eq!((again.positions().len(), again.triangles().len()), (positions.len(), triangles.len()));
        assert!(farthest(again.positions(), &moved) <= step / 8.0, "{extension}");
    }
}

#[test]
fn uvs_are_not_rounded_a_second_time() {
    let (positions, triangles) = wavy_sheet();
    let bytes = compressed::draco(&positions, &triangles);
    let uvs = |name, bytes| ply_columns(&ply_rs(&converted(name, bytes, "c.ply")), "vertex", ["s", "t"]);
    let document = read("a.gltf", bytes.clone()).unwrap();
    let moved: Vec<Vector> = document.positions().iter().map(|&[x, y, z]| [x, y, 0.9 * z]).collect();
    let result = document.encode(&moved, "b.glb".as_ref()).unwrap().bytes;
    assert!(farthest(&uvs("b.glb", result), &uvs("a.gltf", bytes)) < 4e-6);
}

#[test]
fn a_mesh_that_did_not_change_keeps_its_packed_bytes() {
    let (positions, triangles) = wavy_sheet();
    for bytes in [compressed::draco(&positions, &triangles), compressed::meshopt(&positions, &triangles)] {
        let [before, after] = [read("a.gltf", bytes.clone()), read("b.glb", converted("a.gltf", bytes, "b.glb"))];
        let (before, after) = (before.unwrap(), after.unwrap());
        assert_eq!((before.positions(), before.triangles()), (after.positions(), after.triangles()));
    }
}
