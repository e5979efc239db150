//! Finds the files that a model names: materials, textures and buffers.

use std::{
    borrow::Cow,
    fs, io,
    path::{Component, Path, PathBuf},
};

use bstr::ByteSlice;

use crate::{limits, output::SideFile};

/// The extensions of files that count as textures.
pub(crate) const PICTURES: &[&str] = &[
    "png", "jpg", "jpeg", "tif", "tiff", "tga", "bmp", "exr", "hdr", "webp", "avif", "gif", "dds", "ktx", "ktx2",
    "psd", "ppm", "pgm", "tx",
];

/// The media type and extension of a picture that glTF can hold.
pub(crate) fn picture_kind(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some(("image/png", "png")),
        [0xff, 0xd8, ..] => Some(("image/jpeg", "jpg")),
        _ => None,
    }
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `folder` without links or `..`, so that a relative path from it leads where it seems to.
pub(crate) fn resolve(folder: &Path) -> PathBuf {
    folder.canonicalize().or_else(|_| std::path::absolute(folder)).unwrap_or_else(|_| folder.into())
}

/// Reads a whole file, unless it is too large to hold.
pub(crate) fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    limits::check_bytes(fs::metadata(path)?.len()).map_err(|fault| io::Error::other(fault.0))?;
    fs::read(path)
}

/// A model's folder.
#[derive(Default)]
pub(crate) struct Folder {
    /// Resolved on reading, as the working directory may change before encoding.
    pub path: PathBuf,
    /// Files that would be there, had the model been saved.
    pub unsaved: Vec<SideFile>,
}

pub(crate) enum Found {
    /// A file of the expected kind, in the folder or below it: its name there. It may be copied.
    Own(PathBuf),
    /// Any other file: its full path. It is never opened.
    Other(PathBuf),
}

impl Folder {
    /// What `name` leads to, from the subfolder `base` or else from the model. As in other
    /// programs, a path from another machine falls back on its last part. A file that an absolute
    /// name leads to needs no finding, unless it is the model's own.
    pub fn find(&self, base: &Path, name: &[u8], extensions: &[&str]) -> Option<Found> {
        let portable = name.replace("\\", "/");
        let name = portable.to_path_lossy();
        let is_absolute = name.has_root() || portable.contains(&b':');
        // Even looking at a network path would contact its host.
        if name.is_absolute() && !portable.starts_with(b"//") && name.is_file() {
            return self.look_at(&name, extensions).filter(|found| matches!(found, Found::Own(_)));
        }
        let relative = [base.join(&name), name.to_path_buf()].into_iter().filter(|_| !is_absolute);
        relative.chain([base.join(name.file_name()?)]).find_map(|name| self.look_at(&name, extensions))
    }

    fn look_at(&self, name: &Path, extensions: &[&str]) -> Option<Found> {
        let name: PathBuf = name.components().filter(|part| *part != Component::CurDir).collect();
        if self.unsaved.iter().any(|file| file.name == name) {
            return Some(Found::Own(name));
        }
        let named = self.path.join(&name);
        let real = named.canonicalize().ok().filter(|real| real.is_file())?;
        let is_expected =
            real.extension().is_some_and(|found| extensions.iter().any(|e| found.eq_ignore_ascii_case(e)));
        Some(match real.strip_prefix(&self.path) {
            Ok(inner) if is_expected => Found::Own(inner.into()),
            _ => Found::Other(resolve(folder_of(&named)).join(named.file_name()?)),
        })
    }

    /// The content of a file that was found to be the model's own.
    pub fn load(&self, name: &Path) -> io::Result<Cow<'_, [u8]>> {
        match self.unsaved.iter().find(|file| file.name == name) {
            Some(file) => Ok(Cow::Borrowed(&file.bytes)),
            None => read_whole(&self.path.join(name)).map(Cow::Owned),
        }
    }
}
