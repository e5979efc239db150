//! PCD and PTX, with gaps in their grids.

use rand::{RngExt, rngs::ChaCha8Rng};

use super::{Vector, meshes::red, pick};

pub fn pcd(random: &mut ChaCha8Rng, positions: &[Vector]) -> Vec<u8> {
    let (height, data) = (random.random_range(1..3), pick(random, &["ascii", "binary", "binary_compressed"]));
    let mut points = positions.to_vec();
    (positions.len()..height * positions.len()).for_each(|_| points.insert(random.random_range(0..5), [f64::NAN; 3]));
    let (count, width) = (points.len(), positions.len());
    let mut bytes = format!(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z rgb shape\nSIZE 4 4 8 4 1\nTYPE F F F F U\nCOUNT 1 1 1 1 2\n\
        WIDTH {width}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA {data}\n"
    )
    .into_bytes();
    let colour = |position: Vector| f32::from_bits((red(position) as u32) << 16 | 255);
    let fields = |&[x, y, z]: &Vector| -> [Vec<u8>; 5] {
        let single = |value: f32| value.to_le_bytes().into();
        [single(x as f32), single(y as f32), z.to_le_bytes().into(), single(colour([x, y, z])), vec![7, 9]]
    };
    match data {
        "ascii" => {
            let row =
                |&[x, y, z]: &Vector| format!("{x:.4} {y:.4} {z:.4} {:e} 7 9\n", colour([x, y, z])).to_lowercase();
            bytes.extend(points.iter().map(row).collect::<String>().bytes());
        }
        "binary" => bytes.extend(points.iter().flat_map(fields).flatten()),
        _ => {
            let plain = Vec::from_iter((0..5).flat_map(|at| points.iter().flat_map(move |it| fields(it)[at].clone())));
            let runs = Vec::from_iter(plain.chunks(32).flat_map(|run| [&[run.len() as u8 - 1], run].concat()));
            bytes.extend([runs.len(), plain.len()].map(|size| (size as u32).to_le_bytes()).concat());
            bytes.extend(runs);
        }
    }
    bytes
}

/// The first scan is from the origin, and the last from a quarter turn away.
pub fn ptx(random: &mut ChaCha8Rng, positions: &[Vector]) -> String {
    let (first, last) = positions.split_at(random.random_range(0..3));
    let row = |at: Vector, [x, y, z]: Vector| format!("{x:.4} {y:.4} {z:.4} 0.25 {} 0 255\n", red(at));
    let mut text = format!("{}\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", first.len());
    text.extend(first.iter().map(|&at| row(at, at)));
    text += &format!("{}\n2\n20 0 0\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n20 0 0 1\n", last.len());
    text.extend(last.iter().map(|&[x, y, z]| "0 0 0 0.5\n".to_owned() + &row([x, y, z], [y, 20.0 - x, z])));
    text
}
