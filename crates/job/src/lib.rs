//! Runs operations by name, on arrays or from file to file. The command, batches and the plug-in share it.

#![forbid(unsafe_code)]

mod files;
mod job;
mod learning;
mod origins;
mod recipe;

use std::path::PathBuf;

pub use files::{FileRun, Written, input_of};
pub use job::{Job, parameter, set_file};
pub use learning::{Scan, draw_atlas, learn};
pub use recipe::{Recipe, Step};

/// Each message is one line, and names the file if there is one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Operation(#[from] scanmend_core::Error),
    #[error("{}: {cause}", path.display())]
    Content { path: PathBuf, cause: scanmend_core::Error },
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{}: {fault}", path.display())]
    Recipe { path: PathBuf, fault: String },
    #[error("the key `operation` is missing; its keys are: {keys}")]
    NoOperation { keys: String },
    #[error(transparent)]
    File(#[from] scanmend_io::Error),
}
