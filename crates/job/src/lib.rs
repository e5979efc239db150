//! Runs operations by name, on arrays or from file to file. The command, batches and the plug-in share it.

#![forbid(unsafe_code)]

mod analysis;
mod comparing;
mod files;
mod footprint;
mod info;
mod job;
mod learning;
mod named_files;
mod overwriting;
mod preview;
mod recipe;
mod scan;
mod training;

use std::path::{Path, PathBuf};

pub use comparing::{Compared, Heatmap, compare};
pub use files::{FileRun, Unsaved, Written};
pub use footprint::{check_reading, memory_needed, read, reading_bytes};
pub use info::{Info, info};
pub use job::{Job, parameter, set_file};
pub use learning::{Learned, draw_atlas, learn};
pub use named_files::{Reach, named_by};
pub use overwriting::{check_apart, check_spares};
pub use preview::{Preview, up_of};
pub use recipe::{Recipe, Step};
pub use scan::Scan;
pub use training::TrainingFiles;

/// Each message is one line, and names the file if there is one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Operation(#[from] scanmend_geometry::Error),
    #[error("{}: {cause}", path.display())]
    Content { path: PathBuf, cause: scanmend_geometry::Error },
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{}: {fault}", path.display())]
    Recipe { path: PathBuf, fault: String },
    #[error("{}: it would overwrite {victim}; choose another name", path.display())]
    Overwrites { path: PathBuf, victim: String },
    #[error("the key `operation` is missing; its keys are: {keys}")]
    NoOperation { keys: String },
    #[error(transparent)]
    File(#[from] scanmend_io::Error),
}

impl Error {
    pub(crate) fn unsuitable(why: String) -> Self {
        scanmend_geometry::Error::Unsuitable(why).into()
    }

    /// Gives a failure the name of the file that it is about.
    pub fn about(path: &Path) -> impl Fn(scanmend_geometry::Error) -> Self {
        move |cause| Self::Content { path: path.into(), cause }
    }
}
