//! Goes through the input folder, and accounts for everything in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use scanmend_io::Format;
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use crate::claim::is_result;
use crate::pictures::PICTURES;
use crate::record::Times;
use crate::report_files::REPORTS;
use crate::side_files::{is_photo, is_picture, named_by, why_no_table};
use crate::{Batch, Error, Item, Plan, STATE_FOLDER};

/// A file or folder under the input folder that a batch does not take.
#[derive(Debug, Clone, Serialize)]
pub struct PassedOver {
    pub file: String,
    pub reason: String,
    /// Whether the user's patterns ask for that.
    #[serde(skip)]
    pub is_unchosen: bool,
}

impl Plan {
    fn pass_over(&mut self, name: &Path, reason: impl Into<String>) {
        self.passed_over.push(PassedOver {
            file: name.display().to_string(),
            reason: reason.into(),
            is_unchosen: false,
        });
    }

    fn leave_out(&mut self, name: &Path) {
        let reason = "the include and exclude patterns leave it out".into();
        self.passed_over.push(PassedOver { file: name.display().to_string(), reason, is_unchosen: true });
    }
}

/// `path` with its links resolved, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(if parent == "" { Path::new(".") } else { parent }).join(name),
        _ => path.into(),
    })
}

/// As in `.gitignore`, a pattern without a slash matches a name at any depth, and one that matches
/// a folder matches all within it.
fn patterns(given: &[String]) -> Result<GlobSet, Error> {
    let refuse = |fault: globset::Error| Error::Refused(fault.to_string());
    let mut set = GlobSet::builder();
    for pattern in given.iter().map(|pattern| pattern.trim_end_matches('/')) {
        let rooted = pattern.strip_prefix("./").or(pattern.strip_prefix('/'));
        let pattern = if pattern.contains('/') { rooted.unwrap_or(pattern).into() } else { format!("**/{pattern}") };
        for pattern in [format!("{pattern}/**"), pattern] {
            set.add(GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(true).build().map_err(refuse)?);
        }
    }
    set.build().map_err(refuse)
}

/// Why an entry is not looked into, if it is not. Both folders must be resolved.
fn reason_to_skip(entry: &DirEntry, input: &Path, output: &Path) -> Option<&'static str> {
    let in_output = |path: &Path| path.starts_with(output) && !(input.starts_with(output) && path.starts_with(input));
    // One batch's results may be the next one's inputs, but its report is no scan.
    if REPORTS.iter().chain([&PICTURES]).any(|name| entry.file_name() == *name)
        && entry.path().with_file_name(STATE_FOLDER).is_dir()
    {
        Some("it is part of a batch's report")
    } else if entry.file_type().is_dir() {
        in_output(&resolved(entry.path())).then_some("it is the output folder, or lies in it")
    } else if !entry.file_type().is_file() {
        Some("it is not a regular file")
    } else {
        entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(b"._")
            .then_some("macOS keeps another file's attributes under such a name")
    }
}

/// The remedy for a file of another format.
fn unsupported(name: &Path) -> Option<String> {
    let message = Format::of(name).err()?.to_string();
    Some(message.strip_prefix(&format!("{}: ", name.display())).unwrap_or(&message).into())
}

impl Batch {
    /// The chosen scans in the order of their names. All else goes into `plan`.
    pub(crate) fn find(&self, input: &Path, output: &Path, plan: &mut Plan) -> Result<Vec<Item>, Error> {
        let (include, exclude) = (patterns(&self.options.include)?, patterns(&self.options.exclude)?);
        let (mut items, mut named, mut other_outputs) = (Vec::new(), HashSet::new(), Vec::<PathBuf>::new());
        let walk = WalkDir::new(input).min_depth(1).follow_links(true).sort_by_file_name();
        let mut entries = walk.into_iter().filter_entry(|entry| entry.file_name() != STATE_FOLDER);
        while let Some(entry) = entries.next() {
            let path = entry.as_ref().map_or_else(|fault| fault.path().unwrap_or(input), DirEntry::path);
            let name = path.strip_prefix(input).unwrap_or(path);
            let chosen = (include.is_empty() || include.is_match(name)) && !exclude.is_match(name);
            let result = self.new_format(name).map_or(name.into(), |format| name.with_extension(format));
            let item = Item { input: name.into(), output: result.into(), bytes: 0 };
            let entry = match &entry {
                Ok(entry) => entry,
                Err(fault) => {
                    // What cannot be read may be a folder full of chosen files.
                    let may_be_folder = name.extension().is_none() || path.is_dir();
                    let matters =
                        if may_be_folder { !exclude.is_match(name) } else { chosen && Format::of(name).is_ok() };
                    match fault.io_error().map(|cause| format!("cannot read: {cause}")) {
                        Some(cause) if matters => plan.refused.push((item, cause)),
                        Some(cause) => plan.pass_over(name, cause),
                        None => plan.pass_over(name, "it links back to a folder above it"),
                    }
                    continue;
                }
            };
            other_outputs.retain(|folder| path.starts_with(folder));
            if let Some(reason) = reason_to_skip(entry, input, output) {
                plan.pass_over(name, reason);
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
            } else if entry.file_type().is_dir() {
                other_outputs.extend(path.join(STATE_FOLDER).is_dir().then(|| path.into()));
            } else if let Some(reason) = unsupported(name).or_else(|| why_no_table(path)) {
                plan.other_files += usize::from(chosen);
                if chosen { plan.pass_over(name, reason) } else { plan.leave_out(name) }
            } else {
                let real = resolved(path);
                named.extend(named_by(path));
                named.extend(entry.path_is_symlink().then(|| named_by(&real)).into_iter().flatten());
                plan.protected.insert(real);
                let is_from =
                    |folder: &PathBuf| path.strip_prefix(folder).is_ok_and(|inner| is_result(folder, inner.as_ref()));
                if !chosen {
                    plan.leave_out(name);
                } else if other_outputs.iter().any(is_from) {
                    plan.pass_over(name, "it is another batch's result");
                } else {
                    items.push(Item { bytes: entry.metadata().map_or(0, |metadata| metadata.len()), ..item });
                }
            }
        }
        items.retain(|item| {
            let Some(reason) = self.why_no_depth(item, &input.join(&item.input), &named) else { return true };
            plan.other_files += 1;
            plan.pass_over(item.input.as_ref(), reason);
            false
        });
        plan.protected.extend(named);
        plan.passed_over.sort_by(|a, b| a.file.cmp(&b.file));
        Ok(items)
    }

    /// Why a picture is not a depth image. `named` has the files that models name.
    fn why_no_depth(&self, item: &Item, path: &Path, named: &HashSet<PathBuf>) -> Option<&'static str> {
        // A picture that an earlier run finished need not be looked at again.
        let is_known = || self.current_record(item, Times::Keep).is_some_and(|record| record.result.is_ok());
        if !is_picture(path) {
            None
        } else if named.contains(&resolved(path)) {
            Some("it is a model's texture")
        } else {
            (!is_known() && is_photo(path)).then_some("it is a colour picture")
        }
    }
}
