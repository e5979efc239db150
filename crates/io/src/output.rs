//! An output file, with the files that belong beside it.
//!
//! A side file never replaces a different one: it takes another name. So all are written first, and
//! the model, which alone names them, is then replaced in one step.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
};

use bstr::{ByteSlice, ByteVec};

use crate::{
    attributes::Texture,
    conventions::Frame,
    error::{Error, printable},
    folder::{Folder, Found, PICTURES, folder_of, resolve},
    format::Format,
    replace::{create_file, holds, replace_file},
    text::one_word,
};

/// The content of an output file.
#[derive(Debug)]
pub struct Encoded {
    pub bytes: Vec<u8>,
    /// Materials, textures and buffers that it names and that are not in its folder yet.
    pub beside: Vec<SideFile>,
    /// One line each on what the user should know, such as what a conversion left out.
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct SideFile {
    /// A relative path that stays within the output's folder.
    pub name: PathBuf,
    pub bytes: Vec<u8>,
}

impl Encoded {
    /// Writes everything, or on an error or once `cancelled` returns true leaves all as it was.
    /// `target` must be the one that it was encoded for.
    pub fn save(&self, target: &Path, cancelled: &dyn Fn() -> bool) -> Result<(), Error> {
        let mut made = Vec::new();
        let saved = self.save_beside(folder_of(target), &mut made, cancelled);
        saved.and_then(|()| replace_file(target, &self.bytes, cancelled)).inspect_err(|_| {
            for path in made.iter().rev() {
                fs::remove_file(path).or_else(|_| fs::remove_dir(path)).ok();
            }
        })
    }

    fn save_beside(&self, folder: &Path, made: &mut Vec<PathBuf>, cancelled: &dyn Fn() -> bool) -> Result<(), Error> {
        for file in &self.beside {
            let mut path = folder.to_path_buf();
            for part in file.name.parent().into_iter().flatten() {
                path.push(part);
                // If this fails for any reason but that it exists, so does the file, which says why.
                made.extend(fs::create_dir(&path).is_ok().then(|| path.clone()));
            }
            let path = folder.join(&file.name);
            if create_file(&path, &file.bytes, cancelled)? {
                made.push(path);
            }
        }
        Ok(())
    }
}

/// What a writer needs to know of its target, and what it leaves besides the file's bytes.
pub(crate) struct Output {
    pub format: Format,
    /// The target's name without its extension, as one word.
    pub stem: String,
    pub notes: Vec<String>,
    /// That of a new file's coordinates, for a format that records it.
    pub frame: Frame,
    /// Once it is set, painting is given up.
    pub cancel: Arc<AtomicBool>,
    /// Why painting could not start.
    pub failure: Option<String>,
    folder: PathBuf,
    beside: Vec<SideFile>,
}

impl Output {
    pub fn new(format: Format, target: &Path) -> Self {
        let stem = one_word(&target.file_stem().unwrap_or_default().to_string_lossy());
        Self {
            format,
            stem,
            notes: Vec::new(),
            frame: Frame::default(),
            cancel: Arc::default(),
            failure: None,
            folder: resolve(folder_of(target)),
            beside: Vec::new(),
        }
    }

    pub fn finish(self, bytes: Vec<u8>) -> Encoded {
        Encoded { bytes, beside: self.beside, notes: self.notes }
    }

    /// Whether every name in a model from `folder` leads to the same file from here.
    pub fn is_in(&self, folder: &Folder) -> bool {
        self.folder == folder.path && folder.unsaved.is_empty()
    }

    /// Puts a file beside the output, and returns what to call it: `name` if that is free.
    pub fn place(&mut self, name: &Path, bytes: &[u8]) -> Vec<u8> {
        // A link or a file in the way could lead out of the folder.
        let is_blocked = |part: &Path| fs::symlink_metadata(self.folder.join(part)).is_ok_and(|found| !found.is_dir());
        let mut name = match name.ancestors().skip(1).any(is_blocked) {
            true => name.file_name().unwrap_or_default().into(),
            false => name.to_path_buf(),
        };
        if self.has(&name, bytes) == Some(false) {
            let mut stem = name.file_stem().unwrap_or_default().to_owned();
            stem.push(format!("-{:012x}.", xxhash_rust::xxh3::xxh3_64(bytes) >> 16));
            stem.push(name.extension().unwrap_or_default());
            name.set_file_name(stem);
        }
        if self.has(&name, bytes) != Some(true) {
            self.beside.push(SideFile { name: name.clone(), bytes: bytes.into() });
        }
        portable(&name)
    }

    /// Whether the file of this name has this content; `None` if there is none.
    fn has(&self, name: &Path, bytes: &[u8]) -> Option<bool> {
        let (planned, path) = (self.beside.iter().find(|file| file.name == name), self.folder.join(name));
        planned
            .map(|file| file.bytes == bytes)
            .or_else(|| fs::symlink_metadata(&path).ok().map(|_| holds(&path, bytes)))
    }

    /// What to call a file that stays where it is.
    pub fn refer_to(&mut self, file: &Path) -> Vec<u8> {
        let name = portable(pathdiff::diff_paths(file, &self.folder).as_deref().unwrap_or(file));
        let note = format!("{} was not copied; the output refers to it where it is", printable(&name));
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
        name
    }

    /// What to call a texture, which is copied if it is the model's own.
    pub fn adopt(&mut self, folder: &Folder, found: Found) -> Vec<u8> {
        match found {
            Found::Own(name) if self.is_in(folder) => portable(&name),
            Found::Own(name) => match folder.load(&name) {
                Ok(bytes) => self.place(&name, &bytes),
                Err(_) => self.refer_to(&folder.path.join(name)),
            },
            Found::Other(file) => self.refer_to(&file),
        }
    }

    /// What the name of a texture in a rewritten model must become, if anything.
    pub fn relocate(&mut self, folder: &Folder, name: &[u8]) -> Option<Vec<u8>> {
        let found = (!self.is_in(folder)).then(|| folder.find(Path::new(""), name, PICTURES))??;
        Some(self.adopt(folder, found))
    }

    /// What a new file calls the texture of its material `number`.
    pub fn name_texture(&mut self, folder: &Folder, texture: &Texture, number: usize) -> Vec<u8> {
        match texture {
            Texture::Embedded { bytes, extension } => match self.beside.iter().find(|file| file.bytes == *bytes) {
                Some(file) => portable(&file.name),
                None => self.place(Path::new(&format!("{}-{number}.{extension}", self.stem)), bytes),
            },
            Texture::Named { base, name } => match folder.find(base, name, PICTURES) {
                Some(found) => self.adopt(folder, found),
                None => name.clone(),
            },
        }
        .replace("\n", "_")
        .replace("\r", "_")
    }
}

pub(crate) fn portable(path: &Path) -> Vec<u8> {
    portable_name(&Vec::from_path_lossy(path), std::path::MAIN_SEPARATOR_STR)
}

/// On Windows, resolved paths are verbatim (`\\?\D:\`, `\\?\UNC\host\`), which few programs read.
/// One shows where no relative path leads to the file: on another drive or a share.
fn portable_name(path: &[u8], separator: &str) -> Vec<u8> {
    let name = path.replace(separator, "/");
    match name.strip_prefix(b"//?/") {
        Some(plain @ [_, b':', ..]) => plain.into(),
        Some([b'U', b'N', b'C', share @ ..]) => [b"/", share].concat(),
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verbatim_paths_get_the_names_that_other_programs_read() {
        for (path, name) in [
            (r"\\?\D:\maps\skin.png", "D:/maps/skin.png"),
            (r"\\?\UNC\nas\maps\skin.png", "//nas/maps/skin.png"),
            (r"\\?\Volume{1}\skin.png", "//?/Volume{1}/skin.png"),
            (r"..\maps\skin.png", "../maps/skin.png"),
        ] {
            assert_eq!(portable_name(path.as_bytes(), r"\").as_bstr(), name);
        }
    }
}
