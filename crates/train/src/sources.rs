//! The meshes to train on, from folders, files and arrays.

use std::path::{Path, PathBuf};

use scanmend_geometry::{Input, Surface};
use scanmend_io::{Document, Format, Holds};

use crate::Error;
use crate::synthesis::Shape;

/// Reads every mesh in `folder` and below it.
pub fn read_shapes(folder: &Path) -> Result<Vec<Shape>, Error> {
    mesh_paths(folder)?.into_iter().map(|path| Source::File(path).read()).collect()
}

/// In the order of their names, passing over hidden files and other formats.
pub fn mesh_paths(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let hidden =
        |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut paths = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !hidden(entry))
    {
        let entry = entry.map_err(|cause| {
            Error::unreadable(
                cause.path().unwrap_or(folder),
                cause.io_error().map_or(cause.to_string(), ToString::to_string),
            )
        })?;
        if entry.file_type().is_file() && Format::of(entry.path()).is_ok_and(|format| format.holds() == Holds::Mesh) {
            paths.push(entry.into_path());
        }
    }
    if paths.is_empty() { Err(Error::unreadable(folder, "it holds no mesh")) } else { Ok(paths) }
}

/// Each mesh in the folder `noisy`, with the one in `clean` that has its name, in any format.
pub fn paired_paths(noisy: &Path, clean: &Path) -> Result<Vec<[Source<'static>; 2]>, Error> {
    let (scans, truths) = (mesh_paths(noisy)?, mesh_paths(clean)?);
    let name = |path: &Path, folder| path.strip_prefix(folder).expect("it was found there").with_extension("");
    let paired = |scan: PathBuf| {
        let namesakes: Vec<_> = truths.iter().filter(|truth| name(truth, clean) == name(&scan, noisy)).collect();
        match namesakes[..] {
            [truth] => Ok([scan, truth.clone()].map(Source::File)),
            [] => Err(Error::unreadable(&scan, format!("{} holds no mesh of that name", clean.display()))),
            [a, b, ..] => {
                Err(Error::unreadable(&scan, format!("both {} and {} have its name", a.display(), b.display())))
            }
        }
    };
    scans.into_iter().map(paired).collect()
}

/// Where a mesh comes from.
pub enum Source<'a> {
    File(PathBuf),
    /// With the name that messages give it.
    Arrays(PathBuf, Input<'a>),
}

impl Source<'_> {
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub(crate) fn name(&self) -> &Path {
        let (Self::File(name) | Self::Arrays(name, _)) = self;
        name
    }

    /// Welded and consistently wound, in the source's units.
    pub(crate) fn read(&self) -> Result<Shape, Error> {
        let surface = match self {
            Self::File(path) => {
                let document = Document::read(path)?;
                Surface::new(document.positions(), document.triangles())
            }
            Self::Arrays(_, input) => input.check().and_then(|()| Surface::new(input.positions, input.triangles)),
        };
        let Surface { points, triangles, origin, unit, .. } =
            surface.map_err(|cause| Error::unreadable(self.name(), cause))?;
        if triangles.is_empty() {
            return Err(Error::unreadable(self.name(), "it has no faces, and training needs meshes"));
        }
        Ok(Shape { positions: points.iter().map(|point| origin + point * unit).collect(), triangles })
    }
}
