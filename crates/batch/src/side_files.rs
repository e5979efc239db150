//! Files that go with a scan and are none themselves: materials, textures, buffers and photos.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use scanmend_io::{Document, Format, Holds};

const ENDINGS: [&str; 8] = [".mtl", ".bin", ".png", ".tif", ".tiff", ".pfm", ".jpg", ".jpeg"];
const LONGEST_STATEMENT: usize = 1000;

/// Empty if the file cannot be read, which its own attempt will report.
fn head(path: &Path, most: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
    bytes
}

/// Where the files that `model` names really lie. It reads only the start of a model, so that
/// planning a batch takes no longer for large scans.
pub fn named_by(model: &Path) -> Vec<PathBuf> {
    let mut found = match model.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj" | "ply") => names_in(model, 16 << 10),
        Some("glb") => names_in(model, 1 << 20),
        Some("gltf") => names_in(model, 1 << 30),
        _ => Vec::new(),
    };
    let is_library = |file: &&PathBuf| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mtl"));
    found.extend(found.iter().filter(is_library).flat_map(|library| names_in(library, 1 << 30)).collect::<Vec<_>>());
    found
}

/// In all these formats a name ends its line or its quotes, and may hold blanks.
fn names_in(file: &Path, most_bytes: u64) -> Vec<PathBuf> {
    let bytes = head(file, most_bytes);
    let find = |piece: &[u8]| {
        let ends_in =
            |ending: &str| piece[piece.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes());
        let statement = ENDINGS.into_iter().any(ends_in).then(|| String::from_utf8_lossy(piece).replace('\\', "/"))?;
        let decoded = percent_decode_str(&statement).decode_utf8_lossy();
        // Only relative names, as even looking at a network path would contact its host.
        let mut names = [&*statement, &*decoded]
            .into_iter()
            .flat_map(tails)
            .filter(|name| !name.starts_with('/') && !name.contains(':'));
        names.find_map(|name| file.with_file_name(name).canonicalize().ok().filter(|real| real.is_file()))
    };
    let pieces = bytes.split(|byte| b"\n\r\"".contains(byte)).map(<[u8]>::trim_ascii);
    pieces.filter(|piece| piece.len() <= LONGEST_STATEMENT).filter_map(find).collect()
}

/// All of a statement, then what follows each blank or slash in it.
fn tails(statement: &str) -> impl Iterator<Item = &str> {
    [statement].into_iter().chain(statement.match_indices([' ', '\t', '/']).map(|(at, _)| &statement[at + 1..]))
}

pub fn is_picture(path: &Path) -> bool {
    Format::of(path).is_ok_and(|format| format.holds() == Holds::Depth)
}

/// Whether a picture is in colour, and so holds no depth.
pub fn is_photo(picture: &Path) -> bool {
    // The commonest kinds show in the header: a PNG's has the bits in a sample, then the colour type.
    match head(picture, 26)[..] {
        [0x89, b'P', b'N', b'G', .., 0 | 4] | [b'P', b'f', ..] => false,
        [0x89, b'P', b'N', b'G', .., ..=8, _] => true,
        _ => matches!(Document::read(picture), Err(scanmend_io::Error::NotDepth { .. })),
    }
}
