//! Tables, LAS and PFM.

use rand::{RngExt, rngs::ChaCha8Rng};

use super::{Vector, meshes::red, pick};

pub fn table(random: &mut ChaCha8Rng, positions: &[Vector], is_counted: bool) -> String {
    let (separator, mark) = pick(random, &[(" ", "."), (",", "."), (", ", "."), ("\t", "."), (";", ","), ("\t", ",")]);
    let (has_names, has_normals) = (!is_counted && random.random_bool(0.5), random.random_bool(0.5));
    let mut text = pick(random, &["", "\u{feff}", "# north wall\n"]).to_owned();
    let mut add = |cells: Vec<String>| text += &(cells[..if has_normals { 10 } else { 7 }].join(separator) + "\n");
    if has_names {
        add("id,X,Y,Z,Red,Green,Blue,Nx,Ny,Nz".split(',').map(String::from).collect());
    }
    for (number, &[x, y, z]) in positions.iter().enumerate() {
        let mut cells: Vec<String> = [x, y, z].iter().map(|value| format!("{value:.4}").replace('.', mark)).collect();
        cells.insert(if has_names { 0 } else { 3 }, (1000 + number).to_string());
        cells.extend([red([x, y, z]), 0.0, 255.0, 0.0, 0.0, 1.0].map(|value| value.to_string()));
        add(cells);
    }
    if is_counted { format!("{}\n{}", positions.len(), text.replace('\u{feff}', "")) } else { text }
}

pub fn las(random: &mut ChaCha8Rng, positions: &[Vector]) -> Vec<u8> {
    let (version, header, format, size, colour) = pick(
        random,
        &[(2, 227, 2, 26, 20), (2, 227, 3, 36, 28), (3, 235, 3, 34, 28), (4, 375, 7, 36, 30), (4, 375, 8, 38, 30)],
    );
    let start = header + 54 + 4;
    let mut bytes = vec![0; start + size * positions.len()];
    let mut put = |at: usize, part: &[u8]| bytes[at..][..part.len()].copy_from_slice(part);
    put(0, b"LASF");
    put(24, &[1, version]);
    put(94, &(header as u16).to_le_bytes());
    put(96, &(start as u32).to_le_bytes());
    put(100, &[1, 0, 0, 0, format, size as u8]);
    put(if version == 4 { 247 } else { 107 }, &[positions.len() as u8]);
    put(131, &[0.0001, 0.0001, 0.0001, 0.0, 0.0, 0.0].map(f64::to_le_bytes).concat());
    put(header + 2, b"LASF_Projection\0\x40\x08\x04\0");
    put(header + 54, b"WKT\0");
    for (&position, at) in positions.iter().zip((start..).step_by(size)) {
        put(at, &position.map(|value| ((value * 1e4) as i32).to_le_bytes()).concat());
        put(at + 12, &[7, 0, 1]);
        put(at + colour, &[red(position) as u8, red(position) as u8, 0, 0, 255, 255]);
    }
    bytes
}

pub fn pfm(random: &mut ChaCha8Rng) -> Vec<u8> {
    let (width, height, is_little) = (random.random_range(1..7), random.random_range(1..7), random.random_bool(0.5));
    let mut bytes = format!("Pf\n{width} {height}\n{}\n", if is_little { "-1.0" } else { "1" }).into_bytes();
    for _ in 0..width * height {
        let value = pick(random, &[0.0, f32::NAN, f32::INFINITY, 900.0, 1000.0, 1100.0, 1200.0]);
        bytes.extend(if is_little { value.to_le_bytes() } else { value.to_be_bytes() });
    }
    bytes
}
