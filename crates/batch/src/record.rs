//! What is kept about each file, so that a rerun can skip it and the report can list it.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::review::Review;
use crate::side_files::named_by;
use crate::{Batch, Item, STATE_FOLDER};

/// In version 1 a record also stood for a claim, and a thumbnail's name had no hash.
const FORMAT_VERSION: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// The recipe's fingerprint.
    recipe: String,
    /// `None` if the input could not be read.
    pub input: Option<Stamp>,
    pub seconds: f64,
    pub result: Result<Finished, String>,
}

/// Lengths are in the file's units.
#[derive(Debug, Serialize, Deserialize)]
pub struct Finished {
    pub output: Stamp,
    pub vertices: usize,
    pub mean_edge: Option<f64>,
    pub noise: Option<f64>,
    pub mean_move: f64,
    pub largest_move: f64,
    pub holes_filled: usize,
    pub holes_left: usize,
    /// Whether a step left something undone.
    pub left_undone: bool,
    pub notes: Vec<String>,
    /// The picture's hash.
    pub thumbnail: Option<u64>,
    /// `None` in an older record.
    pub review: Option<Review>,
}

/// Tells whether a scan, and the files that it names, still have the contents that they had.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stamp {
    own: FileStamp,
    beside: Vec<FileStamp>,
}

#[derive(Debug, Serialize, Deserialize)]
struct FileStamp {
    #[serde(flatten)]
    content: Content,
    /// While these times stay, the file need not be read.
    times: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub bytes: u64,
    hash: String,
}

fn hexadecimal(hash: u128) -> String {
    format!("{hash:032x}")
}

impl Content {
    pub fn of(bytes: &[u8]) -> Self {
        Self { bytes: bytes.len() as u64, hash: hexadecimal(xxh3_128(bytes)) }
    }

    pub fn read(path: &Path) -> io::Result<Self> {
        Ok(FileStamp::of(path)?.content)
    }
}

pub fn times(metadata: &Metadata) -> String {
    // A copy that keeps the old modification time still changes the inode's.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = ();
    format!(
        "{:?} {changed:?}",
        metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
    )
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let beside = named_by(path).iter().filter_map(|file| FileStamp::of(file).ok()).collect();
        Ok(Self { own: FileStamp::of(path)?, beside })
    }

    pub fn content(&self) -> Content {
        self.own.content.clone()
    }

    /// The scan's, then those of the files that it names.
    pub fn contents(&self) -> Vec<Content> {
        [&self.own].into_iter().chain(&self.beside).map(|stamp| stamp.content.clone()).collect()
    }

    fn holds_for(&mut self, path: &Path) -> bool {
        let files = named_by(path);
        self.own.holds_for(path)
            && files.len() == self.beside.len()
            && self.beside.iter_mut().zip(files).all(|(stamp, file)| stamp.holds_for(&file))
    }
}

impl FileStamp {
    fn of(path: &Path) -> io::Result<Self> {
        let (mut file, mut hasher, mut buffer) = (File::open(path)?, Xxh3::new(), vec![0; 1 << 16]);
        let metadata = file.metadata()?;
        while let count @ 1.. = io::Read::read(&mut file, &mut buffer)? {
            hasher.update(&buffer[..count]);
        }
        let content = Content { bytes: metadata.len(), hash: hexadecimal(hasher.digest128()) };
        Ok(Self { content, times: times(&metadata) })
    }

    /// Takes on the file's times if only they have changed.
    fn holds_for(&mut self, path: &Path) -> bool {
        let Some(now) = fs::metadata(path).ok().filter(|now| now.len() == self.content.bytes) else { return false };
        times(&now) == self.times
            || Self::of(path).ok().filter(|now| now.content == self.content).map(|now| *self = now).is_some()
    }
}

/// What to call the record, claim and pictures of an output: a name that is safe in any path or page.
pub fn key(name: &OsStr) -> String {
    hexadecimal(xxh3_128(name.as_encoded_bytes()))
}

fn record_path(output: &Path, name: &OsStr) -> PathBuf {
    output.join(STATE_FOLDER).join(key(name)).with_extension("json")
}

impl Record {
    /// That of the result `name` under `output`.
    pub fn read(output: &Path, name: &OsStr) -> Option<Self> {
        Self::parse(&fs::read(record_path(output, name)).ok()?)
    }

    fn parse(stored: &[u8]) -> Option<Self> {
        serde_json::from_slice(stored).ok().filter(|record: &Self| (1..=FORMAT_VERSION).contains(&record.version))
    }
}

impl Batch {
    /// `input` must have been stamped before it was read.
    pub(crate) fn keep_record(
        &self,
        item: &Item,
        input: Option<Stamp>,
        seconds: f64,
        result: Result<Finished, String>,
    ) -> io::Result<()> {
        let record = Record { version: FORMAT_VERSION, recipe: self.fingerprint.clone(), input, seconds, result };
        // Not synced: a record that a crash cuts short only means that the file is done again.
        fs::create_dir_all(self.output.join(STATE_FOLDER))?;
        fs::write(record_path(&self.output, &item.output), serde_json::to_vec(&record)?)
    }

    /// The item's record, unless its input, its output or the recipe has changed since.
    /// `Times::Renew` saves later runs from reading a file whose times alone have changed.
    pub(crate) fn current_record(&self, item: &Item, times: Times) -> Option<Record> {
        let (path, input) = (record_path(&self.output, &item.output), self.input.join(&item.input));
        let stored = fs::read(&path).ok()?;
        let mut record = Record::parse(&stored)?;
        let current = record.recipe == self.fingerprint
            && record.input.as_mut().map_or(record.result.is_err(), |stamp| stamp.holds_for(&input))
            && record.result.as_mut().ok().is_none_or(|done| done.output.holds_for(&self.output.join(&item.output)));
        if current
            && times == Times::Renew
            && let Some(renewed) = serde_json::to_vec(&record).ok().filter(|bytes| *bytes != stored)
        {
            // If this fails, the file is merely read or done again.
            let _ = fs::write(path, renewed);
        }
        current.then_some(record)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Times {
    Keep,
    Renew,
}
