//! Seeded properties of generated files and of damaged copies of them.

use rand::{SeedableRng, rngs::ChaCha8Rng};
use scanmend_geometry::depth::Camera;
use scanmend_io::{Document, Format, Holds, encode_mesh};

use crate::{
    Vector, assert_close, ply_columns, ply_rs,
    samples::{COMPRESSED, IMAGES, SHAPES, Sample, damaged, exercise, outcome, read, sample},
};

/// The corners of the triangles, or else the points: what every format keeps in order.
fn geometry(positions: &[Vector], triangles: &[[u32; 3]]) -> Vec<Vector> {
    if triangles.is_empty() {
        positions.into()
    } else {
        triangles.as_flattened().iter().map(|&k| positions[k as usize]).collect()
    }
}

fn sorted(corners: Vec<Vector>) -> Vec<Vector> {
    let mut triangles = corners.as_chunks::<3>().0.to_vec();
    triangles.sort_by_key(|corners| corners.map(|corner| [0, 1].map(|axis| (corner[axis] * 32.0).round() as i32)));
    triangles.into_flattened()
}

#[test]
fn generated_files_are_read_right_and_come_back_byte_for_byte() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for name in SHAPES.into_iter().chain(IMAGES).flat_map(|name| [name; 30]) {
        let Sample { bytes, positions, triangles, .. } = sample(name, &mut random);
        let document = read(name, &bytes[..]).unwrap();
        assert_close(&geometry(document.positions(), document.triangles()), &geometry(&positions, &triangles), 1e-12);
        // FBX is always written as binary.
        if !bytes.starts_with(b"; FBX") {
            assert_eq!(document.convert(&Camera::default(), name.as_ref()).unwrap().bytes, bytes);
        }
    }
}

#[test]
fn every_kind_of_result_goes_from_any_format_to_any_with_its_colours() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for name in SHAPES {
        for target in SHAPES.into_iter().flat_map(|target| vec![target; if target == name { 60 } else { 3 }]) {
            let document = read(name, sample(name, &mut random).bytes).unwrap();
            let outcome = outcome(&document, &mut random);
            let holds_faces = Format::of(target).unwrap().holds() == Holds::Mesh;
            let triangles = if holds_faces { &outcome.remap.as_ref().unwrap().triangles[..] } else { &[] };
            let encoded = document.encode_outcome(&outcome, target.as_ref());
            if matches!(target, "a.stl" | "a.3mf") && triangles.is_empty() {
                assert!(encoded.unwrap_err().to_string().contains("only triangles"));
                continue;
            }
            let again = Document::from_encoded(encoded.unwrap(), target.as_ref()).unwrap();
            let reframed = again.positions_in(document.frame());
            let [mut found, mut expected] = [
                geometry(reframed.as_deref().unwrap_or(again.positions()), again.triangles()),
                geometry(&outcome.positions, triangles),
            ];
            if ["a.gl", "a.usd", "a.3mf", "a.fbx"].iter().any(|start| target.starts_with(start))
                && !triangles.is_empty()
            {
                // Its faces stand by their materials or objects.
                (found, expected) = (sorted(found), sorted(expected));
            }
            println!("{name} to {target}");
            assert_close(&found, &expected, 1e-4);
            if ![name, target].contains(&"a.stl") {
                let ply = Document::from_encoded(
                    again.convert_stating(&Camera::default(), document.frame(), "b.obj".as_ref()).unwrap(),
                    "b.obj".as_ref(),
                );
                let ply = ply_rs(&ply.unwrap().convert(&Camera::default(), "b.ply".as_ref()).unwrap().bytes);
                for [x, red, blue] in ply_columns(&ply, "vertex", ["x", "red", "blue"]) {
                    assert!((red - 100.0 - 8.0 * x).abs() <= 0.51 && blue == 255.0, "{red} at {x}");
                }
                assert!(
                    outcome.normals.is_none()
                        || target == "a.3mf"
                        || target == "a.ptx"
                        || ply_columns(&ply, "vertex", ["nx"]).iter().all(|[nx]| (nx - 0.6).abs() < 1e-5)
                );
            }
        }
    }
}

#[test]
fn damaged_copies_are_refused_in_one_line_or_stay_usable() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for name in SHAPES.into_iter().chain(IMAGES).chain(COMPRESSED) {
        let mut accepted = 0;
        for _ in 0..25 {
            let sound = sample(name, &mut random);
            accepted += (0..12).filter(|_| exercise(name, &damaged(&sound, &mut random), &mut random)).count();
        }
        assert!(accepted < 300, "no damage to {name} was noticed");
    }
}

#[test]
fn a_binary_file_that_is_cut_anywhere_is_refused() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    for name in ["a.usdc", "a.usdz", "a.3mf", "a.glb", "a.las", "a.e57", "a.pfm"] {
        let bytes = sample(name, &mut random).bytes;
        assert!((0..bytes.len()).all(|end| read(name, &bytes[..end]).is_err()), "{name}");
    }
}

#[test]
fn a_new_mesh_reads_back_exactly() {
    let (positions, triangles) = ([[0.1, 0.2, 0.3], [1e-9, 5.0, 0.0], [1.0 / 3.0, 0.0, -2.0]], [[0, 2, 1]]);
    for (name, format) in [("a.obj", Format::Obj), ("a.ply", Format::Ply)] {
        let document = read(name, encode_mesh(&positions, &triangles, format)).unwrap();
        assert_eq!((document.positions(), document.triangles()), (&positions[..], &triangles[..]));
    }
}
