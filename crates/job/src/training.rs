//! The files that a training run writes.

use std::path::{Path, PathBuf};

use scanmend_core::memory::{self, costs};
use scanmend_core::stored::Stored;
use scanmend_geometry::Context;
use scanmend_io::{check_target, replace_file};

use crate::learning::check_dictionary_name;
use crate::{Error, check_reading, check_spares, reading_bytes};

/// A dictionary that is yet to be written, and the checkpoint beside it.
pub struct TrainingFiles<'a> {
    output: &'a Path,
    pub checkpoint: PathBuf,
}

impl<'a> TrainingFiles<'a> {
    /// Refuses a run that would overwrite one of the `meshes` or the dictionary that it starts from, or would not fit.
    pub fn prepare(output: &'a Path, meshes: &[&Path], start: Option<&Path>, context: &Context) -> Result<Self, Error> {
        check_target(output)?;
        let checkpoint = output.with_added_extension("checkpoint");
        let inputs: Vec<&Path> = meshes.iter().copied().chain(start).collect();
        [output, &checkpoint].into_iter().try_for_each(|target| check_spares(target, &inputs))?;
        check_dictionary_name(output)?;
        meshes.iter().try_for_each(|mesh| check_reading(mesh))?;
        // Training holds all its meshes at once, each in about the memory that reading it takes.
        let bytes = costs::training(context.threads()) + meshes.iter().map(|mesh| reading_bytes(mesh)).sum::<f64>();
        memory::check(bytes).map_err(Error::about(output))?;
        Ok(Self { output, checkpoint })
    }

    /// Deletes the checkpoint once the dictionary is safe.
    pub fn save(self, dictionary: &Stored) -> Result<(), Error> {
        replace_file(self.output, &dictionary.to_bytes(), &|| false)?;
        if self.checkpoint.exists() {
            std::fs::remove_file(&self.checkpoint)
                .map_err(|cause| Error::Unreadable { path: self.checkpoint, cause })?;
        }
        Ok(())
    }
}
