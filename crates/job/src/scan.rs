//! A scan that is given as a file or as arrays.

use std::path::Path;

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Input};
use scanmend_io::Document;

use crate::{Error, read};

pub enum Scan<'a> {
    File(&'a Path),
    Geometry(Input<'a>),
    Depth(&'a DepthImage),
}

/// A scan whose file, if it has one, has been read.
pub(crate) struct Opened<'a> {
    scan: &'a Scan<'a>,
    pub document: Option<Document>,
}

impl<'a> Scan<'a> {
    pub(crate) fn file(&self) -> Option<&'a Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub(crate) fn open(&'a self, context: &Context) -> Result<Opened<'a>, Error> {
        Ok(Opened { scan: self, document: self.file().map(|path| read(path, context)).transpose()? })
    }

    /// Gives a failure the name of the file, if there is one.
    pub(crate) fn blame(&self, cause: scanmend_geometry::Error) -> Error {
        match self.file() {
            Some(path) => Error::about(path)(cause),
            None => cause.into(),
        }
    }
}

impl Opened<'_> {
    pub fn depth(&self) -> Option<&DepthImage> {
        if let Scan::Depth(image) = self.scan { Some(image) } else { self.document.as_ref()?.depth() }
    }

    /// Empty for a depth image.
    pub fn input(&self) -> Input<'_> {
        if let Scan::Geometry(input) = self.scan {
            *input
        } else {
            self.document.as_ref().map(Document::input).unwrap_or_default()
        }
    }

    pub fn check_measurable(&self) -> Result<(), scanmend_io::Error> {
        self.document.iter().try_for_each(Document::check_measurable)
    }
}
