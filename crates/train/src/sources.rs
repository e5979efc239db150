//! The meshes in a folder.

use std::path::{Path, PathBuf};

use scanmend_geometry::Surface;
use scanmend_io::{Document, Format, Holds};

use crate::Error;
use crate::synthesis::Shape;

/// Reads every mesh in `folder` and below it.
pub fn read_shapes(folder: &Path) -> Result<Vec<Shape>, Error> {
    mesh_paths(folder)?.iter().map(|path| read_shape(path)).collect()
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

/// Welded and consistently wound, in the file's units.
pub fn read_shape(path: &Path) -> Result<Shape, Error> {
    let document = Document::read(path)?;
    let Surface { points, triangles, origin, unit, .. } =
        Surface::new(document.positions(), document.triangles()).map_err(|cause| Error::unreadable(path, cause))?;
    if triangles.is_empty() {
        return Err(Error::unreadable(path, "it has no faces, and training needs meshes"));
    }
    Ok(Shape { positions: points.iter().map(|point| origin + point * unit).collect(), triangles })
}
