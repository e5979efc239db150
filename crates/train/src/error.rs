//! Why training stopped.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] scanmend_core::Error),
    #[error(transparent)]
    File(#[from] scanmend_io::Error),
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("{}: {cause}; delete it to start afresh", path.display())]
    Checkpoint { path: PathBuf, cause: String },
    #[error("there is no mesh to train on")]
    NoShapes,
}
