//! OBJ, PLY, STL and OFF as different programs write them. Each vertex's red is 100 + 8x.

use rand::{RngExt, rngs::ChaCha8Rng};

use super::{Vector, pick};

pub fn red(position: Vector) -> f64 {
    100.0 + 8.0 * position[0]
}

pub fn obj(random: &mut ChaCha8Rng, positions: &[Vector], triangles: &[[u32; 3]]) -> String {
    let mut text = String::from("# scan\nmtllib absent.mtl\nvt 0 1\nvn 0 0 1\n");
    let mut written = 0;
    let mut write_up_to = |text: &mut String, count: usize| {
        for &[x, y, z] in &positions[written..count] {
            *text += &format!("v {x} {y:e}\t{z:.3} {} 0 255\n", red([x, y, z]));
        }
        written = count;
    };
    let is_interleaved = random.random_bool(0.5);
    for (face, triangle) in triangles.iter().enumerate() {
        let count = if is_interleaved { face + 3 } else { positions.len() };
        write_up_to(&mut text, count);
        text += pick(random, &["", "", "", "o lid\n", "g top\n", "usemtl clay\n", "s 1\n", "vn 1 0 0\n", "l -1 1\n"]);
        let (base, tail) = (pick(random, &[1, -(count as i32)]), pick(random, &["", "/1", "//1", "/-1/-1"]));
        text += &triangle.iter().fold("f".to_owned(), |line, &k| format!("{line} {}{tail}", k as i32 + base));
        text += "\n";
    }
    write_up_to(&mut text, positions.len());
    text.truncate(text.len() - random.random_range(0..2));
    text
}

pub fn ply(random: &mut ChaCha8Rng, positions: &[Vector], triangles: &[[u32; 3]], end: &str) -> Vec<u8> {
    let format = pick(random, &["ascii", "binary_little_endian", "binary_big_endian"]);
    let (real, index) = (pick(random, &["float", "double"]), pick(random, &["int", "uchar"]));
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
    let declare = |kind: &str, names: &[&str]| -> String {
        names.iter().map(|name| format!("property {kind} {name}\n")).collect()
    };
    let reals = &["x", "z", "y", "nx", "ny", "nz"][..pick(random, &[3, 6])];
    let columns = declare("uchar", &["red", "green", "blue"]) + &declare(real, reals);
    let vertex_rows = positions.iter().flat_map(|&[x, y, z]| {
        let colour = [red([x, y, z]), 0.0, 255.0].map(|value| ("uchar", value));
        row(colour
            .into_iter()
            .chain([x, z, y, 0.0, 0.0, 1.0].map(|value| (real, value)))
            .take(3 + reals.len())
            .collect())
    });
    let face_rows = triangles.iter().flat_map(|face| {
        let uvs = [("uchar", 6.0)].into_iter().chain([("float", 0.5); 6]);
        row([("uchar", 3.0)].into_iter().chain(face.map(|k| (index, k.into()))).chain(uvs).collect())
    });
    let lists = format!("property list uchar {index} vertex_indices\nproperty list uchar float texcoord\n");
    let cells =
        (0..positions.len()).flat_map(|k| [row(vec![("uchar", 1.0), ("int", k as f64)]), row(vec![("uchar", 0.0)])]);
    let grid = format!("element range_grid {}\nproperty list uchar int vertex_indices\n", 2 * positions.len());
    let mut elements: Vec<(String, Vec<u8>)> = vec![
        (format!("element vertex {}\n{columns}", positions.len()), vertex_rows.collect()),
        ("element camera 1\nproperty float focal\n".into(), row(vec![("float", 35.0)])),
    ];
    if !triangles.is_empty() || random.random_bool(0.5) {
        elements.push((format!("element face {}\n{lists}", triangles.len()), face_rows.collect()));
    }
    elements.extend(random.random_bool(0.3).then(|| (grid, cells.flatten().collect())));
    elements.rotate_left(random.random_range(0..3));
    let (declarations, rows): (String, Vec<_>) = elements.into_iter().unzip();
    let size = format!("obj_info num_cols 2\nobj_info num_rows {}\n", positions.len());
    let header = format!("ply\nformat {format} 1.0\ncomment scan\n{size}{declarations}end_header\n").replace('\n', end);
    [header.into_bytes(), rows.concat()].concat()
}

pub fn stl(random: &mut ChaCha8Rng, positions: &[Vector], triangles: &[[u32; 3]], end: &str) -> Vec<u8> {
    let corners = |triangle: &[u32; 3]| triangle.map(|k| positions[k as usize]);
    if random.random_bool(0.5) {
        let mut bytes =
            [format!("{:80}", "solid, but binary").as_bytes(), &(triangles.len() as u32).to_le_bytes()].concat();
        for triangle in triangles {
            let values = [[0.0, 0.0, 1.0]].into_iter().chain(corners(triangle)).flatten();
            bytes.extend(values.flat_map(|value| (value as f32).to_le_bytes()).chain([31, 128]));
        }
        return bytes;
    }
    let mut text = String::from("solid first part\n");
    for triangle in triangles {
        let vertices = corners(triangle).map(|[x, y, z]| format!("   vertex {x:e} {y} {z:.3}\n")).concat();
        text += pick(random, &["", "", "endsolid\nsolid next\n"]);
        text += &format!(" facet normal 0 0 1\n  outer loop\n{vertices}  endloop\n endfacet\n");
    }
    (text + "endsolid\n").replace('\n', end).into()
}

pub fn off(random: &mut ChaCha8Rng, positions: &[Vector], triangles: &[[u32; 3]]) -> String {
    let (keyword, normal, uv) = pick(random, &[("COFF", "", ""), ("CNOFF", " 0 0 1", ""), ("STCOFF", "", " 0.5 1")]);
    let mut text = format!(
        "{keyword}{}{} {} 0\n",
        pick(random, &["\n", " ", "", "\n# scan\n\n"]),
        positions.len(),
        triangles.len()
    );
    for &[x, y, z] in positions {
        text += &format!("{x} {y} {z}{normal} {} 0 255 255{uv}\n", red([x, y, z]));
    }
    for [a, b, c] in triangles {
        text += &format!("3 {a} {b} {c}{}\n", pick(random, &["", " 255 0 0", " # seam"]));
    }
    text.truncate(text.len() - random.random_range(0..2));
    text
}
