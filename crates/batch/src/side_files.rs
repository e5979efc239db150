//! Files that go with a scan and are none themselves: materials, textures, buffers and photos.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use scanmend_io::{Document, Format, Holds};
use scanmend_job::Reach;

/// So many bytes at its start show whether a text is a table of points.
const TABLE_HEAD: u64 = 64 << 10;

/// Empty if the file cannot be read, which its own attempt will report.
pub fn head(path: &Path, most: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
    bytes
}

/// Where the files that `model` names really lie. It reads only the start of a model, so that
/// planning a batch takes no longer for large scans.
pub fn named_by(model: &Path) -> Vec<PathBuf> {
    scanmend_job::named_by(model, Reach::Start)
}

pub fn is_picture(path: &Path) -> bool {
    Format::of(path).is_ok_and(|format| format.holds() == Holds::Depth)
}

/// Why a file with a name that any text may have is no scan, if it is none.
pub fn why_no_table(path: &Path) -> Option<String> {
    let head = Format::of(path).is_ok_and(|format| format == Format::Txt).then(|| head(path, TABLE_HEAD))?;
    scanmend_io::why_no_points(&head)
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
