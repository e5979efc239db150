//! Runs an operation by name, on arrays or from file to file. The command and the plug-in share it.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};

use scanmend_core::Context;
use scanmend_core::operation::{Input, Kind, Operation, Outcome, Task, Value};
use scanmend_io::{Document, Format, check_target, replace_file};

/// Each message is one line, and names the file if there is one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Operation(#[from] scanmend_core::Error),
    #[error("{}: {cause}", path.display())]
    Content { path: PathBuf, cause: scanmend_core::Error },
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    File(#[from] scanmend_io::Error),
}

/// An operation and its settings.
pub struct Job {
    operation: &'static Operation,
    task: Box<dyn Task>,
}

/// What [`Job::run_on_file`] did.
pub struct Written {
    pub outcome: Outcome,
    /// What the user should know about the output file, a line each.
    pub notes: Vec<String>,
}

impl Job {
    pub fn new(operation: &str) -> Result<Self, Error> {
        let operation = Operation::named(operation)?;
        Ok(Self { operation, task: (operation.new_task)() })
    }

    pub fn set_number(&mut self, name: &str, value: f64) -> Result<(), Error> {
        Ok(self.task.set(name, Value::Number(value))?)
    }

    /// Reads and checks the file now.
    pub fn set_file(&mut self, name: &str, path: &Path) -> Result<(), Error> {
        if !self.operation.parameters.iter().any(|parameter| parameter.name == name && parameter.kind == Kind::File) {
            // The task says what is wrong with the name, which matters more than any file.
            return Ok(self.task.set(name, Value::File(&[]))?);
        }
        let bytes = std::fs::read(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
        self.task.set(name, Value::File(&bytes)).map_err(|cause| Error::Content { path: path.into(), cause })
    }

    pub fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        Ok(self.task.run(input, context)?)
    }

    /// Replaces `output` whole, or on any error leaves it as it was.
    pub fn run_on_file(&self, input: &Path, output: &Path, context: &Context) -> Result<Written, Error> {
        Format::of(input)?;
        Format::of(output)?;
        check_target(output)?;
        context.install(|| {
            let document = Document::read(input)?;
            let mesh = Input { positions: document.positions(), triangles: document.triangles(), weights: None };
            let outcome =
                self.task.run(&mesh, context).map_err(|cause| Error::Content { path: input.into(), cause })?;
            let encoded = document.encode(&outcome.positions, output)?;
            replace_file(output, &encoded.bytes, &|| context.is_cancelled())?;
            Ok(Written { outcome, notes: encoded.notes })
        })
    }
}
