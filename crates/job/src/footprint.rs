//! The memory that it takes to read a file, to run jobs on it and to write the result.
//!
//! What the work itself takes is in [`memory::costs`]; only what depends on a format is here.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;
use scanmend_core::memory::{self, Size, Work};
use scanmend_geometry::{Context, InputKind};
use scanmend_io::{Document, Format, Holds};

use crate::{Error, Job};

/// The lines of a text file are counted in so many pieces, of so many bytes.
const SAMPLES: u64 = 16;
const SAMPLE: u64 = 8 << 10;
/// What is kept of a vertex, a face and a line of text, with the room that a growing list has spare.
const VERTEX: f64 = 40.0;
const FACE: f64 = 24.0;
const LINE: f64 = 48.0;

/// What writing takes for each vertex of an FBX with normals and UVs.
const FBX_VERTEX: f64 = 1000.0;
/// The same for Draco and meshopt, and the least bytes that a vertex has in a file without them.
const COMPRESSED_GLTF_VERTEX: f64 = 600.0;
const PLAIN_GLTF_VERTEX: f64 = 20.0;

/// Reads a file, unless it would not fit in memory.
pub fn read(path: &Path, context: &Context) -> Result<Document, Error> {
    check_reading(path)?;
    Ok(context.install(|| Document::read(path))?)
}

pub fn check_reading(path: &Path) -> Result<(), Error> {
    memory::check(reading_bytes(path)).map_err(Error::about(path))
}

/// For a format that packs its content, it is only the file's size: the reader checks what that
/// unpacks to. It is 0 for a file that cannot be read, as the reader will say why.
pub fn reading_bytes(path: &Path) -> f64 {
    let estimate = || {
        let (format, length) = (Format::of(path).ok()?, path.metadata().ok().filter(|found| found.is_file())?.len());
        let (mut file, bytes) = (File::open(path).ok()?, length as f64);
        let mut sample = |start: u64| {
            let mut piece = Vec::new();
            file.seek(SeekFrom::Start(start)).and_then(|_| (&file).take(SAMPLE).read_to_end(&mut piece)).ok()?;
            Some(piece)
        };
        let parsed = match format {
            Format::Ply => {
                let header = String::from_utf8_lossy(&sample(0)?).into_owned();
                let count = |element: &str| {
                    let mut lines = header.split(['\n', '\r']).map(|line| line.split_whitespace().collect::<Vec<_>>());
                    let declared = lines.find_map(|words| match words[..] {
                        ["element", name, count] if name == element => count.parse::<f64>().ok(),
                        _ => None,
                    });
                    // A count that the file cannot hold is damage, and no shortage.
                    declared.filter(|&count| count <= bytes).unwrap_or(0.0)
                };
                VERTEX * count("vertex") + FACE * count("face") + FACE * count("range_grid")
            }
            Format::Stl => 1.3 * bytes,
            // The layer's arrays, and a copy of it out of its package. The reader checks for the mesh.
            Format::Usd | Format::Usda | Format::Usdc | Format::Usdz => 2.0 * bytes,
            Format::Pcd => {
                let header = sample(0)?;
                let declared = header
                    .lines()
                    .find_map(|line| line.strip_prefix(b"POINTS")?.trim_ascii().to_str().ok()?.parse().ok());
                VERTEX * declared.filter(|&count: &f64| count <= bytes).unwrap_or(0.0)
            }
            // Text is first made binary, with eight bytes for a coordinate.
            Format::Fbx if !sample(0)?.starts_with(b"Kaydara") => 3.0 * bytes,
            Format::Obj | Format::Off | Format::Xyz | Format::Pts | Format::Csv | Format::Txt | Format::Ptx => {
                let pieces: Vec<u8> = (0..SAMPLES).filter_map(|k| sample(length / SAMPLES * k)).flatten().collect();
                let lines = [b"\n", b"\r"].map(|end| pieces.find_iter(end).count());
                LINE * bytes * lines[0].max(lines[1]) as f64 / pieces.len().max(1) as f64
            }
            _ => 0.0,
        };
        Some(bytes + parsed)
    };
    estimate().unwrap_or(0.0)
}

/// At the peak of `jobs` in a row, on top of their input.
pub fn memory_needed(jobs: &[Job], mut size: Size) -> f64 {
    let (mut peak, mut held) = (0.0, 0.0);
    for job in jobs {
        peak = f64::max(peak, held + job.memory_needed(size));
        size = job.result_size(size);
        // A step may hand its result on as a file in memory, with all that reading it takes.
        held = 2.0 * Work::Copy.bytes(size);
    }
    peak
}

/// For each vertex of a bare mesh or cloud: its bytes in a file, and what writing them anew takes.
fn vertex_bytes(format: Format, kind: InputKind) -> [f64; 2] {
    match (format, kind == InputKind::Mesh) {
        (Format::Ply, true) => [38.0, 80.0],
        (Format::Ply, false) => [12.0, 30.0],
        (Format::Obj | Format::Off, true) => [70.0, 170.0],
        (Format::Stl, _) => [100.0, 220.0],
        (Format::Gltf | Format::Glb, true) => [36.0, 330.0],
        (Format::Usda, true) => [90.0, 300.0],
        (Format::Usd | Format::Usdc | Format::Usdz, true) => [16.0, 220.0],
        (Format::ThreeMf, _) => [30.0, 500.0],
        (Format::Fbx, true) => [20.0, 330.0],
        (Format::Pcd, _) => [12.0, 90.0],
        (Format::Laz, _) => [8.0, 110.0],
        _ => [30.0, 110.0],
    }
}

/// What encoding takes, from the `file` of so many bytes with the `given` content to the `result`.
pub(crate) fn writing_bytes([from, to]: [Format; 2], file: f64, [given, result]: [Size; 2]) -> f64 {
    let [before, after] = [given, result].map(|size| (size.elements + size.spares).max(1.0));
    match given.kind {
        InputKind::DepthImage if to.holds() == Holds::Depth => Work::Copy.bytes(result),
        InputKind::DepthImage => {
            after * (Work::Copy.bytes(Size::new(InputKind::Mesh, 1)) + vertex_bytes(to, InputKind::Mesh)[1])
        }
        // Its arrays are unpacked, and each corner has an index into several.
        _ if from == Format::Fbx => before.max(after) * FBX_VERTEX + 2.0 * file,
        // Its plain floats and indices would take more room.
        InputKind::Mesh if matches!(from, Format::Gltf | Format::Glb) && file < PLAIN_GLTF_VERTEX * before => {
            before.max(after) * COMPRESSED_GLTF_VERTEX
        }
        // The file is copied with new numbers in it, which in text may be longer.
        _ if from == to && given == result && from != Format::Laz && from != Format::ThreeMf && !from.is_usd() => {
            2.0 * file
        }
        _ => {
            // The file's other values are widened on their way to the new one.
            let attributes = (file / before - vertex_bytes(from, given.kind)[0]).max(0.0);
            after * (vertex_bytes(to, result.kind)[1] + 3.0 * attributes)
        }
    }
}
