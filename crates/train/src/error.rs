//! Why training stopped.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] scanmend_geometry::Error),
    #[error(transparent)]
    File(#[from] scanmend_io::Error),
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("{}: {cause}; delete it to start afresh", path.display())]
    Checkpoint { path: PathBuf, cause: String },
    #[error("training has diverged by step {step}; delete {}, and try another seed or fewer steps", checkpoint.display())]
    Diverged { step: usize, checkpoint: PathBuf },
    #[error("there is no mesh to train on")]
    NoShapes,
}

impl Error {
    pub(crate) fn unreadable(path: &Path, cause: impl ToString) -> Self {
        Self::Unreadable { path: path.into(), cause: cause.to_string() }
    }
}
