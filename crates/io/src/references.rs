//! Keeps a model's materials and textures within reach when it is written to another folder.

use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `folder` without links or `..`, so that a relative path from it leads where it seems to.
pub(crate) fn resolve(folder: &Path) -> PathBuf {
    folder.canonicalize().or_else(|_| std::path::absolute(folder)).unwrap_or_else(|_| folder.into())
}

/// The resolved folders that a model is read from and written to.
pub(crate) struct Relocation<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

impl Relocation<'_> {
    /// What `name` must become, if anything. Absolute names and names of missing files stay.
    pub fn rename(&self, name: &[u8], notes: &mut Vec<String>) -> Option<Vec<u8>> {
        let portable = name.replace("\\", "/");
        let relative = portable.to_path_lossy();
        let file = self.from.join(&relative);
        if self.from == self.to || relative.is_absolute() || !file.is_file() {
            return None;
        }
        let file = resolve(folder_of(&file)).join(file.file_name()?);
        let path = pathdiff::diff_paths(&file, self.to).unwrap_or(file);
        let renamed = Vec::from_path_lossy(&path).replace(std::path::MAIN_SEPARATOR_STR, "/");
        notes.push(format!(
            "{} stays with the input; the output refers to it as {}",
            relative.display(),
            renamed.as_bstr()
        ));
        Some(renamed)
    }
}
