//! Seeded properties of generated files and of damaged copies of them.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use scanmend_io::{Format, encode_mesh};

use crate::{Scratch, Vector, assert_close, ply_columns, ply_rs, tobj_mesh};

struct Sample {
    name: &'static str,
    bytes: Vec<u8>,
    positions: Vec<Vector>,
}

fn sample(random: &mut ChaCha8Rng) -> Sample {
    let count = random.random_range(3..20);
    // Eighths are exact in every type and in three decimals.
    let positions: Vec<Vector> =
        (0..count).map(|_| [0; 3].map(|_| f64::from(random.random_range(-80..80)) / 8.0)).collect();
    let faces: Vec<Vec<i32>> = (0..random.random_range(0..12))
        .map(|_| (0..random.random_range(3..8)).map(|_| random.random_range(0..count)).collect())
        .collect();
    let end = ["\n", "\r\n"][random.random_range(0..2)];
    match ["obj", "ascii", "binary_little_endian", "binary_big_endian"][random.random_range(0..4)] {
        "obj" => Sample { name: "a.obj", bytes: obj(random, &positions, &faces, end), positions },
        format => Sample { name: "a.ply", bytes: ply(random, &positions, &faces, format, end), positions },
    }
}

fn obj(random: &mut ChaCha8Rng, positions: &[Vector], faces: &[Vec<i32>], end: &str) -> Vec<u8> {
    let mut lines = ["# scan", "mtllib a.mtl", "vt 0 1", "vn 0 0 1", "vn 1 0 0"].map(String::from).to_vec();
    lines.extend(positions.iter().map(|[x, y, z]| format!("v {x} {y:e}\t{z:.3}")));
    for face in faces {
        let base = [1, -(positions.len() as i32)][random.random_range(0..2)];
        let tail = ["", "/1", "//1", "/-1/-1"][random.random_range(0..4)];
        lines.push(face.iter().fold("f".into(), |line, k| format!("{line} {}{tail}", k + base)));
    }
    lines.join(end).into_bytes()
}

fn ply(random: &mut ChaCha8Rng, positions: &[Vector], faces: &[Vec<i32>], format: &str, end: &str) -> Vec<u8> {
    let real = ["float", "double"][random.random_range(0..2)];
    let row = |values: Vec<(&str, f64)>| -> Vec<u8> {
        if format == "ascii" {
            return (values.iter().map(|cell| cell.1.to_string()).collect::<Vec<_>>().join(" ") + end).into_bytes();
        }
        let cells = values.into_iter().flat_map(|(kind, value)| {
            let mut bytes = match kind {
                "uchar" => vec![value as u8],
                "int" => (value as i32).to_le_bytes().to_vec(),
                "float" => (value as f32).to_le_bytes().to_vec(),
                _ => value.to_le_bytes().to_vec(),
            };
            if format == "binary_big_endian" {
                bytes.reverse();
            }
            bytes
        });
        cells.collect()
    };
    let columns = ["x", "z", "y", "nx", "ny", "nz"].map(|name| format!("property {real} {name}\n")).concat();
    let vertex_rows = positions.iter().zip(0..).flat_map(|(&[x, y, z], id)| {
        row([("uchar", f64::from(id))].into_iter().chain([x, z, y, 0.0, 0.0, 1.0].map(|v| (real, v))).collect())
    });
    let face_rows = faces.iter().flat_map(|face| {
        row([("uchar", face.len() as f64)].into_iter().chain(face.iter().map(|&k| ("int", k.into()))).collect())
    });
    let mut elements: [(String, Vec<u8>); 3] = [
        (format!("element vertex {}\nproperty uchar id\n{columns}", positions.len()), vertex_rows.collect()),
        (format!("element face {}\nproperty list uchar int vertex_indices\n", faces.len()), face_rows.collect()),
        ("element camera 1\nproperty float focal\n".into(), row(vec![("float", 35.0)])),
    ];
    elements.rotate_left(random.random_range(0..3));
    let (declarations, rows): (String, Vec<_>) = elements.into_iter().unzip();
    let header = format!("ply\nformat {format} 1.0\ncomment scan\n{declarations}end_header\n").replace('\n', end);
    [header.into_bytes(), rows.concat()].concat()
}

#[test]
fn generated_files_round_trip() {
    let (mut random, scratch) = (ChaCha8Rng::seed_from_u64(1), Scratch::new());
    for _ in 0..300 {
        let Sample { name, bytes, positions } = sample(&mut random);
        let document = scratch.read(name, &bytes).unwrap();
        assert_eq!(document.positions(), positions);
        assert_eq!(document.encode(&positions, &scratch.path(name)).unwrap().bytes, bytes);
        let moved: Vec<_> = positions.iter().map(|p| p.map(|value| value + random.random_range(-0.01..0.01))).collect();
        for target in ["b.obj", "b.ply"] {
            let output = document.encode(&moved, &scratch.path(target)).unwrap().bytes;
            assert_close(scratch.read(target, &output).unwrap().positions(), &moved, 1e-4);
            match (name, target) {
                ("a.ply", "b.ply") => {
                    let (before, after) = (ply_rs(&bytes), ply_rs(&output));
                    assert_close(&ply_columns(&after, "vertex", ["x", "y", "z"]), &moved, 1e-4);
                    assert_eq!(ply_columns(&after, "vertex", ["id"]), ply_columns(&before, "vertex", ["id"]));
                    assert_eq!(after.header, before.header);
                    assert!(["face", "camera"].iter().all(|&name| after.payload[name] == before.payload[name]));
                }
                ("a.obj", "b.obj") => {
                    assert_eq!(tobj_mesh(&output).indices, tobj_mesh(&bytes).indices)
                }
                _ => {}
            }
        }
    }
}

#[test]
fn damaged_copies_are_refused_in_one_line_or_stay_usable() {
    let (mut random, scratch) = (ChaCha8Rng::seed_from_u64(2), Scratch::new());
    let insertions =
        ["\\\n", "\n", "\r", " ", "#", "-", "/", "9999999999", "nan", "e300", "e-300", "\nvn 0 1 0\n", "\nf\n"];
    for _ in 0..5000 {
        let Sample { name, mut bytes, .. } = sample(&mut random);
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..bytes.len());
            match random.random_range(0..6) {
                0 => bytes.truncate(at + 1),
                1 | 2 => bytes[at] = random.random(),
                _ => drop(bytes.splice(
                    at..at + random.random_range(0..2),
                    insertions[random.random_range(0..insertions.len())].bytes(),
                )),
            }
        }
        let document = match scratch.read(name, &bytes) {
            Ok(document) => document,
            Err(refusal) => {
                assert!(!refusal.to_string().contains(['\n', '\r']), "{refusal}");
                continue;
            }
        };
        let positions = document.positions();
        assert!(document.triangles().iter().flatten().all(|&k| positions[k as usize].iter().all(|v| v.is_finite())));
        assert_eq!(document.encode(positions, &scratch.path(name)).unwrap().bytes, bytes);
        let moved: Vec<_> =
            positions.iter().map(|&p| if p.iter().all(|v| v.is_finite()) { p.map(|v| v * 0.9) } else { p }).collect();
        let output = document.encode(&moved, &scratch.path(name)).unwrap().bytes;
        assert_eq!(scratch.read(name, output).unwrap().positions().len(), positions.len());
        // A conversion reads more of the file, and so may find more damage.
        let other = if name == "a.obj" { "b.ply" } else { "b.obj" };
        if let Ok(converted) = document.encode(&moved, &scratch.path(other)) {
            assert_eq!(scratch.read(other, converted.bytes).unwrap().positions().len(), positions.len());
        }
    }
}

#[test]
fn a_new_mesh_reads_back_exactly() {
    let (positions, triangles) = ([[0.1, 0.2, 0.3], [1e-9, 5.0, 0.0], [1.0 / 3.0, 0.0, -2.0]], [[0, 2, 1]]);
    for (name, format) in [("a.obj", Format::Obj), ("a.ply", Format::Ply)] {
        let document = Scratch::new().read(name, encode_mesh(&positions, &triangles, format)).unwrap();
        assert_eq!((document.positions(), document.triangles()), (&positions[..], &triangles[..]));
    }
}
