//! What can go wrong, each as one line that names the file.

use std::{io, path::PathBuf};

use bstr::ByteSlice;

/// A failure to read, encode or write a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The extension is not that of a format we handle.
    #[error("{path}: {}", crate::format::unsupported(path))]
    UnknownFormat { path: PathBuf },
    /// The system refused to read the file.
    #[error("{path}: cannot read: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    /// The content is not a usable model. `fault` gives the place and the cause.
    #[error("{path}: {fault}")]
    Damaged { path: PathBuf, fault: String },
    /// A sound picture, but not of depth.
    #[error(
        "{path}: this is a colour picture, not a depth image; depth has one channel, with a distance in each pixel"
    )]
    NotDepth { path: PathBuf },
    /// The target's format cannot hold the result.
    #[error("{path}: {fault}")]
    Unfit { path: PathBuf, fault: String },
    /// The positions to encode do not fit the document.
    #[error("{path}: cannot write: {fault}")]
    Positions { path: PathBuf, fault: String },
    /// The system refused to write the file.
    #[error("{path}: cannot write: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    /// The caller cancelled; the target is as it was.
    #[error("{path}: cancelled, nothing was written")]
    Cancelled { path: PathBuf },
}

/// The place and cause of damage, before the file's name is known.
#[derive(Debug)]
pub(crate) struct Fault(pub String);

impl Fault {
    /// A fault on the line of `text` that holds byte `at`.
    #[cold]
    pub fn on_line(text: &[u8], at: usize, cause: impl std::fmt::Display) -> Self {
        let ends = memchr::memchr2_iter(b'\n', b'\r', &text[..at])
            .filter(|&end| text[end] == b'\n' || text.get(end + 1) != Some(&b'\n'));
        Self(format!("line {}: {cause}", ends.count() + 1))
    }
}

/// A name or another library's complaint as it may stand in one line.
pub(crate) fn printable(text: impl AsRef<[u8]>) -> String {
    text.as_ref().to_str_lossy().replace(char::is_control, "?")
}

/// File content made fit for a message: short, and with control characters escaped.
pub(crate) fn quoted(word: &[u8]) -> String {
    format!("{:?}", word[..word.len().min(40)].as_bstr())
}
