//! The clean meshes in a folder.

use std::path::Path;

use scanmend_core::geometry::Surface;
use scanmend_io::{Document, Format, Holds};

use crate::Error;
use crate::synthesis::Shape;

/// Reads every mesh in `folder` and below it, in the order of their names, passing over hidden
/// files and other formats.
pub fn read_shapes(folder: &Path) -> Result<Vec<Shape>, Error> {
    let unreadable = |path: &Path, cause: String| Error::Unreadable { path: path.into(), cause };
    let hidden =
        |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut shapes = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !hidden(entry))
    {
        let entry = entry.map_err(|cause| {
            unreadable(cause.path().unwrap_or(folder), cause.io_error().map_or(cause.to_string(), ToString::to_string))
        })?;
        if !entry.file_type().is_file() || !Format::of(entry.path()).is_ok_and(|format| format.holds() == Holds::Mesh) {
            continue;
        }
        let document = Document::read(entry.path())?;
        let surface = Surface::new(document.positions(), document.triangles())
            .map_err(|cause| unreadable(entry.path(), cause.to_string()))?;
        if surface.triangles.is_empty() {
            return Err(unreadable(entry.path(), "it has no faces, and training needs clean meshes".into()));
        }
        shapes.push(Shape { positions: surface.points, triangles: surface.triangles });
    }
    if shapes.is_empty() {
        return Err(unreadable(folder, "it holds no mesh".into()));
    }
    Ok(shapes)
}
