//! The report's pictures. Each is named for its content, so that writing one replaces nothing.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use scanmend_io::replace_file;
use xxhash_rust::xxh3::xxh3_64;

use crate::record::key;
use crate::walk::resolved;
use crate::{Batch, Error, Item, about};

pub const PICTURES: &str = "report-pictures";

fn ending(hash: u64) -> String {
    format!("-{hash:016x}.png")
}

impl Item {
    /// Relative to the output folder. A record of version 1 has no `hash`.
    pub(crate) fn picture(&self, hash: Option<u64>) -> String {
        format!("{PICTURES}/{}{}", key(&self.output), hash.map_or(".png".into(), ending))
    }
}

impl Batch {
    /// Returns the picture's hash.
    pub(crate) fn keep_picture(&self, item: &Item, picture: &[u8]) -> Result<u64, Error> {
        let (hash, folder) = (xxh3_64(picture), self.output.join(PICTURES));
        let path = self.output.join(item.picture(Some(hash)));
        if path.symlink_metadata().is_err() {
            fs::create_dir_all(&folder).map_err(about(&folder))?;
            replace_file(&path, picture, &|| false)?;
        }
        Ok(hash)
    }

    /// Deletes the earlier pictures of the files that now have `current` ones, unless they have
    /// been edited or are `protected`.
    pub(crate) fn clear_pictures(&self, current: &HashSet<&str>, protected: &HashSet<PathBuf>) {
        let file_of = |name: &str| name.rsplit_once('-').map(|(file, _)| file.to_owned());
        let redrawn: HashSet<_> = current.iter().filter_map(|name| file_of(name)).collect();
        for entry in fs::read_dir(self.output.join(PICTURES)).into_iter().flatten().flatten() {
            let (name, path) = (format!("{PICTURES}/{}", entry.file_name().display()), entry.path());
            if !current.contains(&*name)
                && file_of(&name).is_some_and(|file| redrawn.contains(&file))
                && !protected.contains(&resolved(&path))
                && fs::read(&path).is_ok_and(|picture| name.ends_with(&ending(xxh3_64(&picture))))
            {
                // One that cannot be deleted does no harm.
                let _ = fs::remove_file(path);
            }
        }
    }
}
