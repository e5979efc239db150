//! Which bytes in the output folder are a batch's own, and so may be replaced.
//!
//! A claim lists contents, and is on the disk before they are. So wherever a kill or a crash
//! falls, the file holds either what it held or something that the claim lists.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use scanmend_io::replace_file;
use serde::{Deserialize, Serialize};

use crate::record::{Content, Record, Stamp, key};
use crate::walk::resolved;
use crate::{Batch, Error, Item, STATE_FOLDER, about};

const FORMAT_VERSION: u32 = 1;
pub const NOT_OURS: &str = "exists and no batch made it";
const EDITED: &str = "has been changed since a batch wrote it";
pub const REMEDY: &str = "move it away, or ask to overwrite";

#[derive(Serialize, Deserialize)]
struct Claim {
    version: u32,
    written: Vec<Written>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Written {
    pub content: Content,
    /// Where the input lay, if that is known. A report's input is the whole folder.
    pub source: Option<Place>,
    /// The input's contents, then those of the files that it names.
    pub inputs: Vec<Content>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    path: String,
    /// This stays when both folders move together, or are mounted elsewhere.
    from_output: String,
}

impl Place {
    pub fn is(&self, other: &Self) -> bool {
        self.path == other.path || self.from_output == other.from_output
    }
}

/// What lies at a path in the output folder.
pub enum Standing {
    Absent,
    Written(Written),
    Edited,
    Foreign,
}

impl Standing {
    pub fn of(path: &Path, claimed: Vec<Written>) -> Self {
        let Ok(found) = fs::metadata(path) else { return Self::Absent };
        if claimed.is_empty() || !found.is_file() {
            return Self::Foreign;
        }
        let may_match = claimed.iter().any(|written| written.content.bytes == found.len());
        let content = may_match.then(|| Content::read(path).ok()).flatten();
        let same = claimed.into_iter().rfind(|written| Some(&written.content) == content.as_ref());
        same.map_or(Self::Edited, Self::Written)
    }

    /// Why it is the user's, if it is.
    pub fn cause(&self) -> Option<&'static str> {
        match self {
            Self::Absent | Self::Written(_) => None,
            Self::Edited => Some(EDITED),
            Self::Foreign => Some(NOT_OURS),
        }
    }

    pub fn written(self) -> Option<Written> {
        if let Self::Written(written) = self { Some(written) } else { None }
    }
}

fn claim_path(output: &Path, name: &OsStr) -> PathBuf {
    output.join(STATE_FOLDER).join("claims").join(key(name)).with_extension("json")
}

/// What batches have written as `name` under `output`. A claim that cannot be read lists nothing.
pub fn claimed(output: &Path, name: &OsStr) -> Vec<Written> {
    let claim = fs::read(claim_path(output, name)).ok().and_then(|bytes| serde_json::from_slice::<Claim>(&bytes).ok());
    claim.filter(|claim| claim.version == FORMAT_VERSION).map_or(Vec::new(), |claim| claim.written)
}

/// A record of version 1 has no claim beside it, and knows its input by content alone.
fn claimed_by_record(output: &Path, name: &OsStr) -> Option<Written> {
    let record = Record::read(output, name).filter(|record| record.version == 1)?;
    Some(Written { content: record.result.ok()?.output.content(), source: None, inputs: record.input?.contents() })
}

/// Whether a batch has put a result at `name` under `output`, whatever has become of it.
pub fn is_result(output: &Path, name: &OsStr) -> bool {
    claim_path(output, name).exists() || claimed_by_record(output, name).is_some()
}

impl Batch {
    /// Of a file in the input folder, or with an empty name of the folder itself.
    pub(crate) fn place(&self, name: &OsStr) -> Place {
        let [input, output] = self.resolved.get_or_init(|| [&self.input, &self.output].map(|folder| resolved(folder)));
        let path = input.join(name);
        let from_output = pathdiff::diff_paths(&path, output).unwrap_or_else(|| path.clone());
        let from_output = from_output.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        Place { path: path.to_string_lossy().into(), from_output }
    }

    /// `written` must list what is there now, if that is a batch's, and what is about to be.
    pub(crate) fn claim(&self, name: &OsStr, written: Vec<Written>) -> Result<(), Error> {
        let path = claim_path(&self.output, name);
        path.parent().map(fs::create_dir_all).transpose().map_err(about(&self.output))?;
        let bytes = serde_json::to_vec(&Claim { version: FORMAT_VERSION, written }).expect("claims are plain data");
        Ok(replace_file(&path, &bytes, &|| false)?)
    }

    fn claims_on(&self, item: &Item) -> Vec<Written> {
        let by_record = claimed_by_record(&self.output, &item.output);
        by_record.into_iter().chain(claimed(&self.output, &item.output)).collect()
    }

    pub(crate) fn standing(&self, item: &Item) -> Standing {
        Standing::of(&self.output.join(&item.output), self.claims_on(item))
    }

    /// Why the item's result may not take the place of what stands there.
    pub(crate) fn obstacle(&self, item: &Item, standing: &Standing) -> Option<String> {
        let cause = match standing {
            _ if self.options.overwrite => return None,
            Standing::Written(written) if self.is_from(item, written) => return None,
            Standing::Written(Written { source: Some(source), .. }) => &format!("is the result of {}", source.path),
            Standing::Written(_) => "is the result of a scan with other contents",
            _ => standing.cause()?,
        };
        Some(format!("{} {cause}: {REMEDY}", self.output.join(&item.output).display()))
    }

    /// An input is the same if it has changed or moved, but not if both.
    fn is_from(&self, item: &Item, written: &Written) -> bool {
        let has_same_contents = |now: Vec<Content>| {
            written.inputs.first() == now.first() && written.inputs.iter().all(|content| now.contains(content))
        };
        written.source.as_ref().is_some_and(|source| source.is(&self.place(&item.input)))
            || Stamp::of(&self.input.join(&item.input)).is_ok_and(|now| has_same_contents(now.contents()))
    }

    /// Notes where the input of an up-to-date result lies, if it has moved or the record did not
    /// say, so that it may next change there.
    pub(crate) fn locate_input(&self, item: &Item) {
        let (mut written, now) = (self.claims_on(item), self.place(&item.input));
        let has_moved = |source: &Place| *source != now && (source.is(&now) || !Path::new(&source.path).exists());
        if let Some(last) = written.last_mut().filter(|last| last.source.as_ref().is_none_or(has_moved)) {
            last.source = Some(now);
            // If this fails, a later run merely keeps the result and says so.
            let _ = self.claim(&item.output, written);
        }
    }
}
