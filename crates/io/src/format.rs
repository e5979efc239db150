//! The file formats, and the things that get saved under their names by mistake.

use std::path::Path;

use crate::error::Error;

/// The UTF-8 byte order mark, which Windows editors put before the first line.
pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A mesh file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Wavefront OBJ.
    Obj,
    /// Stanford PLY, ASCII or binary.
    Ply,
}

impl Format {
    /// The format that the extension of `path` names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("obj") => Ok(Self::Obj),
            Some(extension) if extension.eq_ignore_ascii_case("ply") => Ok(Self::Ply),
            _ => Err(Error::UnknownFormat { path: path.into() }),
        }
    }
}

/// What an unreadable file really is, where that says more than the reader's own complaint.
pub(crate) fn mistaken_content(bytes: &[u8], format: Format) -> Option<&'static str> {
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start();
    Some(match text {
        [] => "the file is empty",
        [b'<', ..] => "this is a web page (HTML or XML), not a model; download the raw file again",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "this is UTF-16 text; save it as UTF-8",
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => "this is a compressed archive; unpack it first",
        _ if text.starts_with(b"version https://git-lfs") => {
            "this is a Git LFS pointer, not a model; fetch the file with `git lfs pull`"
        }
        [b'p', b'l', b'y', b'\r' | b'\n', ..] if format != Format::Ply => {
            "this is a PLY file; rename it to end in .ply"
        }
        _ => return None,
    })
}
