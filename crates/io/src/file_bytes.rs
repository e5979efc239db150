//! A file's bytes, which may be let go of during long work and read again after it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use xxhash_rust::xxh3::xxh3_128;

/// Fewer are not worth reading twice.
const LEAST_RELEASED: usize = 64 << 20;

pub(crate) struct FileBytes {
    held: OnceLock<Vec<u8>>,
    /// While none are held. An open file outlives its name, so it may be moved, deleted or replaced meanwhile.
    released: Mutex<Option<Released>>,
}

struct Released {
    file: File,
    length: usize,
    hash: u128,
}

impl FileBytes {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { held: bytes.into(), released: Mutex::default() }
    }

    /// Frees them if they are many. They must have been read from `path`.
    pub fn release(&mut self, path: &Path) {
        self.release_above(LEAST_RELEASED, path);
    }

    fn release_above(&mut self, least: usize, path: &Path) {
        let Some(bytes) = self.held.get().filter(|bytes| bytes.len() > least) else { return };
        let length = bytes.len();
        // A pipe cannot be read again.
        if path.metadata().is_ok_and(|found| found.is_file() && found.len() == length as u64)
            && let Ok(file) = File::open(path)
        {
            *self =
                Self { released: Some(Released { file, length, hash: xxh3_128(bytes) }).into(), held: OnceLock::new() };
        }
    }

    pub fn get(&self) -> io::Result<&[u8]> {
        let changed = || io::Error::other("it was changed during the run; run again");
        let mut released = self.released.lock().expect("reading does not panic");
        if let Some(Released { file, length, hash }) = released.take() {
            let mut bytes = Vec::with_capacity(length);
            file.take(length as u64).read_to_end(&mut bytes)?;
            if xxh3_128(&bytes) == hash {
                self.held.get_or_init(|| bytes);
            }
        }
        self.held.get().map(Vec::as_slice).ok_or_else(changed)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn after(meanwhile: impl Fn(&Path)) -> io::Result<Vec<u8>> {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut bytes) = (folder.path().join("scan.ply"), FileBytes::new(b"as read".into()));
        fs::write(&path, "as read").unwrap();
        bytes.release_above(0, &path);
        assert!(bytes.held.get().is_none());
        meanwhile(&path);
        bytes.get().map(<[u8]>::to_vec)
    }

    #[test]
    fn released_bytes_come_back_as_they_were_or_not_at_all() {
        assert_eq!(after(|_| ()).unwrap(), b"as read");
        assert_eq!(after(|path| fs::remove_file(path).unwrap()).unwrap(), b"as read");
        for other in ["", "as READ"] {
            assert!(after(|path| fs::write(path, other).unwrap()).unwrap_err().to_string().contains("changed"));
        }
    }
}
