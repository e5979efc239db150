//! Files of many blocks, which threads read and write apart.

use std::fmt::Write;

use scanmend_geometry::{Context, terrain};

use super::*;

const SIDE: u32 = 250;

/// Its coordinates are short in text, and exact in single precision.
fn model() -> (Vec<Vector>, Vec<[u32; 3]>) {
    terrain(SIDE, |x, y| (x * y) % 13.0 / 8.0)
}

fn lifted(vertex: usize, [x, y, z]: Vector) -> Vector {
    [x, y, z + (vertex % 3) as f64]
}

/// On three threads, `file` must read as the model, and come back as the file of the lifted one.
fn assert_round_trip(name: &str, triangles: &[[u32; 3]], file: impl Fn(&[Vector]) -> Vec<u8> + Sync) {
    let (positions, scratch) = (model().0, Scratch::new());
    let moved: Vec<Vector> = positions.iter().enumerate().map(|(vertex, &at)| lifted(vertex, at)).collect();
    Context::new(Some(3)).unwrap().install(|| {
        let document = scratch.read(name, file(&positions)).unwrap();
        assert!(document.positions() == positions && document.triangles() == triangles, "{name}");
        let (written, expected) = (document.encode(&moved, &scratch.path(name)).unwrap().bytes, file(&moved));
        let words = |text: &[u8]| {
            let word = |word: &str| word.parse().map_or(word.into(), |number: f64| number.to_string());
            Vec::from_iter(
                str::from_utf8(text)
                    .unwrap()
                    .split_inclusive('\n')
                    .flat_map(|line| line.split_whitespace().map(word).chain(["|".into()])),
            )
        };
        assert!(written == expected || words(&written) == words(&expected), "{name}");
    });
}

fn header(encoding: &str, faces: usize) -> String {
    let vertices = format!("element vertex {}\nproperty float x\nproperty float y\nproperty float z", SIDE * SIDE);
    format!(
        "ply\nformat {encoding} 1.0\n{vertices}\nelement face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    )
}

/// `gap` comes before each vertex's line.
fn text_ply(positions: &[Vector], gap: impl Fn(usize) -> &'static str) -> Vec<u8> {
    let triangles = model().1;
    let mut text = header("ascii", triangles.len());
    positions.iter().enumerate().for_each(|(row, [x, y, z])| writeln!(text, "{}{x} {y} {z}", gap(row)).unwrap());
    triangles.iter().for_each(|[a, b, c]| writeln!(text, "3 {a} {b} {c}").unwrap());
    text.into()
}

fn binary_ply(positions: &[Vector], faces: &[Vec<u32>]) -> Vec<u8> {
    let mut bytes = header("binary_little_endian", faces.len()).into_bytes();
    bytes.extend(positions.as_flattened().iter().flat_map(|&value| (value as f32).to_le_bytes()));
    for face in faces {
        bytes.push(face.len() as u8);
        bytes.extend(face.iter().flat_map(|index| index.to_le_bytes()));
    }
    bytes
}

#[test]
fn ply_rows_need_not_be_alike() {
    let triangles = model().1;
    for gap in ["", "\n", "# a remark\n"] {
        let at = |row: usize| if row == 40_000 { gap } else { "" };
        assert_round_trip("a.ply", &triangles, |positions| text_ply(positions, at));
    }
    let mut faces: Vec<Vec<u32>> = triangles.iter().map(|face| face.to_vec()).collect();
    assert_round_trip("b.ply", &triangles, |positions| binary_ply(positions, &faces));
    faces.insert(50_000, vec![0, 1]);
    assert_round_trip("c.ply", &triangles, |positions| binary_ply(positions, &faces));
}

#[test]
fn obj_indices_count_across_blocks_and_lines_go_on_across_them() {
    let triangles = model().1;
    for blank in [" ", " \\\n"] {
        assert_round_trip("a.obj", &triangles, |positions| {
            let (mut text, mut faces) = (String::new(), triangles.iter().peekable());
            for (count, [x, y, z]) in (1..).zip(positions) {
                writeln!(text, "v {x} {y}{blank}{z}").unwrap();
                while let Some(face) = faces.next_if(|face| face.iter().all(|&corner| corner < count)) {
                    let [a, b, c] = face.map(|corner| i64::from(corner) - i64::from(count));
                    writeln!(text, "f {a}{blank}{b} {c}").unwrap();
                }
            }
            text.into()
        });
    }
}

#[test]
fn a_table_may_have_remarks_among_its_points() {
    assert_round_trip("a.xyz", &[], |positions| {
        let gap = |row: usize| if row % 25_000 == 7 { "# 1 2\n\n" } else { "" };
        String::from_iter(positions.iter().enumerate().map(|(row, [x, y, z])| format!("{}{x} {y} {z}\n", gap(row))))
            .into()
    });
}

#[test]
fn the_first_fault_is_named_by_its_line() {
    let (positions, scratch) = (model().0, Scratch::new());
    let lines = |start: &str| {
        let line = |(row, [x, y, z]): (usize, &Vector)| match row {
            45_000 | 60_000 => format!("{start}{x} oops {z}\n"),
            _ => format!("{start}{x} {y} {z}\n"),
        };
        String::from_iter(positions.iter().enumerate().map(line))
    };
    let files = [
        ("a.obj", lines("v "), 45_001),
        ("a.xyz", lines(""), 45_001),
        ("a.ply", header("ascii", 0) + &lines(""), 45_010),
    ];
    for (name, text, line) in files {
        let fault = Context::new(Some(3)).unwrap().install(|| scratch.read(name, text)).err().unwrap().to_string();
        assert!(fault.contains(&format!("line {line}:")) && fault.contains("oops"), "{fault}");
    }
}
