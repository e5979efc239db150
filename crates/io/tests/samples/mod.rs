//! Small seeded files of every format, damage to them, and results of every kind.

mod clouds;
pub mod compressed;
mod fbx;
mod gltf;
mod meshes;
mod outcomes;
mod points;
pub mod scenes;

use rand::{RngExt, rngs::ChaCha8Rng, seq::IndexedRandom};
use scanmend_geometry::depth::Camera;
use scanmend_io::{Document, Encoded, Error, Holds};

pub use outcomes::outcome;

pub type Vector = [f64; 3];

pub const SHAPES: [&str; 20] = [
    "a.usda", "a.usdc", "a.usdz", "a.3mf", "a.fbx", "a.txt", "a.pcd", "a.ptx", "a.obj", "a.ply", "a.stl", "a.off",
    "a.gltf", "a.glb", "a.xyz", "a.pts", "a.csv", "a.las", "a.laz", "a.e57",
];
pub const IMAGES: [&str; 4] = ["a.png", "a.tif", "a.pfm", "a.exr"];
/// These round their positions and give them another order.
pub const COMPRESSED: [&str; 2] = ["draco.gltf", "meshopt.gltf"];

pub struct Sample {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    /// Empty for a depth image.
    pub positions: Vec<Vector>,
    /// Empty unless the format holds them.
    pub triangles: Vec<[u32; 3]>,
}

pub fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Document, Error> {
    Document::from_encoded(Encoded { bytes: bytes.into(), beside: Vec::new(), notes: Vec::new() }, name.as_ref())
}

fn pick<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

pub fn converted(name: &str, bytes: Vec<u8>, target: &str) -> Vec<u8> {
    read(name, bytes).unwrap().convert(&Camera::default(), target.as_ref()).unwrap().bytes
}

pub fn sample(name: &'static str, random: &mut ChaCha8Rng) -> Sample {
    // Eighths are exact in every type and in three decimals.
    let count = random.random_range(5..12);
    let positions: Vec<Vector> =
        (0..count).map(|_| [0; 3].map(|_| f64::from(random.random_range(-80..80)) / 8.0)).collect();
    let faces = if matches!(name, "a.stl" | "a.3mf") || COMPRESSED.contains(&name) || random.random_bool(0.7) {
        count - 2
    } else {
        0
    };
    let mut triangles: Vec<[u32; 3]> = (0..faces).map(|k| [k + k % 2, k + 1 - k % 2, k + 2]).collect();
    let end = pick(random, &["\n", "\r\n"]);
    let bytes = match name {
        "a.obj" => meshes::obj(random, &positions, &triangles).replace('\n', end).into(),
        "a.ply" => meshes::ply(random, &positions, &triangles, end),
        "a.stl" => meshes::stl(random, &positions, &triangles, end),
        "a.off" => meshes::off(random, &positions, &triangles).replace('\n', end).into(),
        "a.gltf" => gltf::gltf(random, &positions, &triangles),
        "a.glb" => converted("a.gltf", gltf::gltf(random, &positions, &triangles), name),
        "a.usda" => scenes::usda(random, &positions, &triangles).replace('\n', end).into(),
        "a.usdc" | "a.usdz" => converted("a.usda", scenes::usda(random, &positions, &triangles).into(), name),
        "a.3mf" => scenes::three_mf(random, &positions, &triangles),
        "draco.gltf" => compressed::draco(&positions, &triangles),
        "meshopt.gltf" => compressed::meshopt(&positions, &triangles),
        "a.fbx" if random.random_bool(0.5) => converted(name, fbx::fbx(random, &positions, &triangles).into(), name),
        "a.fbx" => fbx::fbx(random, &positions, &triangles).replace('\n', end).into(),
        "a.pfm" => return Sample { name, bytes: points::pfm(random), positions: Vec::new(), triangles: Vec::new() },
        "a.png" | "a.tif" | "a.exr" => {
            let image = sample("a.pfm", random);
            return Sample { name, bytes: converted(image.name, image.bytes, name), ..image };
        }
        _ => {
            triangles.clear();
            match name {
                "a.pcd" => clouds::pcd(random, &positions),
                "a.ptx" => clouds::ptx(random, &positions).replace('\n', end).into(),
                "a.las" => points::las(random, &positions),
                "a.laz" => converted("a.las", points::las(random, &positions), name),
                "a.e57" => converted("a.csv", points::table(random, &positions, false).into(), name),
                _ => points::table(random, &positions, name == "a.pts").replace('\n', end).into(),
            }
        }
    };
    Sample { name, bytes, positions, triangles }
}

pub fn damaged(sample: &Sample, random: &mut ChaCha8Rng) -> Vec<u8> {
    // A package's checksums would keep most damage from what reads its entries.
    if sample.bytes.starts_with(b"PK") && random.random_bool(0.8) {
        let mut entries = scenes::unzip(&sample.bytes);
        let entry = pick(random, &[0, 0, 0, 1, 2]) % entries.len();
        entries[entry].1 = damage(std::mem::take(&mut entries[entry].1), random);
        return scenes::zip(entries);
    }
    damage(sample.bytes.clone(), random)
}

fn damage(mut bytes: Vec<u8>, random: &mut ChaCha8Rng) -> Vec<u8> {
    const WORDS: &[&str] = &[
        "\\\n",
        "\n",
        "\r",
        " ",
        "#",
        "-",
        "/",
        ",",
        ";",
        "\t",
        "\"",
        "0",
        "1",
        "9999999999",
        "nan",
        "e300",
        "e-300",
        "\nvn 0 1 0\n",
        "\nvt 0 1\n",
        "\nf\n",
        "\nl 1 -1\n",
        "\u{feff}",
    ];
    for _ in 0..pick(random, &[1, 1, 1, 2, 3]) {
        let at = random.random_range(0..bytes.len());
        let end = (at + random.random_range(1..40)).min(bytes.len());
        let digit = bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |after| at + after);
        match random.random_range(0..12) {
            0 => bytes.truncate(at + 1),
            1 | 2 => bytes[at] = random.random(),
            3 => bytes[at..end.min(at + 4)].fill(pick(random, &[0, 0x7f, 0xff])),
            4 => drop(bytes.drain(at + 1..end)),
            5 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            6..9 => bytes[digit] = random.random_range(b'0'..=b'9'),
            _ => drop(bytes.splice(at..at + random.random_range(0..2), pick(random, WORDS).bytes())),
        }
    }
    bytes
}

/// Panics unless the file is refused in one line, or can be changed, written and read again.
/// Says whether it was read.
pub fn exercise(name: &str, bytes: &[u8], random: &mut ChaCha8Rng) -> bool {
    let in_one_line = |refusal: Error| assert!(!refusal.to_string().contains(['\n', '\r']), "{refusal}");
    let Ok(document) = read(name, bytes).map_err(in_one_line) else { return false };
    let positions = document.positions();
    assert!(document.triangles().iter().flatten().all(|&k| positions[k as usize].iter().all(|v| v.is_finite())));
    if positions.is_empty() && document.depth().is_none() {
        return true;
    }
    let others = if document.format().holds() == Holds::Depth { &IMAGES[..] } else { &SHAPES[..SHAPES.len() - 2] };
    let target = if random.random_bool(0.7) { name } else { pick(random, others) };
    let encoded = if let Some(image) = document.depth() {
        let mut image = image.clone();
        image.values.iter_mut().for_each(|value| *value *= 0.9);
        document.encode_depth(&image, 0.0, &Camera::default(), target.as_ref())
    } else {
        document.encode_outcome(&outcome(&document, random), target.as_ref())
    };
    // Writing reads more of the file, and so may find more damage.
    if let Ok(encoded) = encoded.map_err(in_one_line) {
        let again = Document::from_encoded(encoded, target.as_ref());
        // How a table is read depends on what most of its rows are like, and a result may keep only the damaged ones.
        let is_table = target == name && matches!(name, "a.xyz" | "a.pts" | "a.csv" | "a.txt");
        if let Err(refusal) = again {
            assert!(is_table, "what was written cannot be read: {refusal}");
        }
    }
    true
}
