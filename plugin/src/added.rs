//! A scan that a host has added to a job that takes several.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use scanmend_job::Scan;

use crate::faces::Triangulation;
use crate::inputs::Inputs;
use crate::status::Failure;

pub enum Added {
    File(PathBuf),
    Arrays(Box<(Inputs, Arc<Triangulation>)>),
}

impl Added {
    /// Without a path it takes the inputs.
    pub fn new(path: Option<&Path>, inputs: &mut Inputs) -> Result<Self, Failure> {
        if let Some(path) = path {
            return Ok(Self::File(path.into()));
        }
        let faces = inputs.faces_of_scan()?;
        Ok(Self::Arrays(Box::new((std::mem::take(inputs), faces))))
    }

    pub fn scan(&self) -> Result<Scan<'_>, Failure> {
        Ok(match self {
            Self::File(path) => Scan::File(path),
            Self::Arrays(arrays) => arrays.0.scan(&arrays.1)?,
        })
    }
}
