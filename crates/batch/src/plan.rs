//! Which files there are, where each result goes, and which are still to do. It writes nothing.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use scanmend_io::{Format, Holds};
use scanmend_job::Job;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::record::Times;
use crate::report::REPORTS;
use crate::side_files::{is_photo, is_picture, named_by};
use crate::work::PICTURES;
use crate::{Batch, Error, STATE_FOLDER, about};

const NOT_OURS: &str = "exists and no batch made it: move it away, or ask to overwrite";

/// One file. Names are relative to their folders, and need not be text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Item {
    pub input: OsString,
    pub output: OsString,
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// New or changed, or failed last time.
    pub to_do: Vec<Item>,
    pub finished: Vec<Item>,
    /// What cannot be attempted, and why.
    pub refused: Vec<(Item, String)>,
    /// Files that are not scans.
    pub other_files: usize,
}

/// `path` with its links resolved, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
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

impl Batch {
    pub fn plan(&self) -> Result<Plan, Error> {
        std::fs::read_dir(&self.input).map_err(about(&self.input))?;
        let (input, output) = (resolved(&self.input), resolved(&self.output));
        self.check_output(&input, &output)?;
        let mut plan = Plan::default();
        let (mut items, originals) = self.find(&input, &output, &mut plan)?;
        if items.iter().any(|item| is_picture(item.input.as_ref())) {
            let (textures, found): (HashSet<_>, _) =
                (originals.iter().flat_map(|scan| named_by(scan)).collect(), items.len());
            items.retain(|item| {
                let path = input.join(&item.input);
                // A picture that an earlier run finished need not be looked at again.
                let is_known = || self.current_record(item, Times::Keep).is_some_and(|record| record.result.is_ok());
                !is_picture(&path) || !textures.contains(&resolved(&path)) && (is_known() || !is_photo(&path))
            });
            plan.other_files += found - items.len();
        }

        // Two names can be one file through a link, or on a file system that ignores case.
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        let place = |item: &Item| resolved(&output.join(&item.output));
        let key = |item: &Item| {
            if ignores_case { place(item).into_os_string().to_ascii_lowercase() } else { place(item).into() }
        };
        let shared = |items: &[Item]| {
            let (keys, mut claims): (Vec<_>, HashMap<_, usize>) = (items.iter().map(key).collect(), HashMap::new());
            keys.iter().for_each(|key| *claims.entry(key).or_default() += 1);
            keys.iter().map(|key| claims[key] > 1).collect::<Vec<bool>>()
        };
        // `a.obj` and `a.ply` become `a.obj.ply` and `a.ply`.
        for (shared, item) in shared(&items).into_iter().zip(&mut items) {
            if let Some(format) = self.new_format(item.input.as_ref()).filter(|_| shared && item.input != item.output) {
                item.output = Path::new(&item.input).with_added_extension(format).into();
            }
        }
        for (shared, item) in shared(&items).into_iter().zip(items) {
            let place = place(&item);
            let among_inputs = place.starts_with(&input) && !(output.starts_with(&input) && place.starts_with(&output));
            let target = self.output.join(&item.output);
            if among_inputs || originals.contains(&place) {
                plan.refused
                    .push((item, format!("its result, {}, would be written among the inputs", target.display())));
            } else if REPORTS.iter().any(|name| item.output.eq_ignore_ascii_case(name)) {
                plan.refused.push((item, format!("its result, {}, is the report's name: rename it", target.display())));
            } else if shared {
                plan.refused
                    .push((item, format!("another input has the same result, {}: rename one", target.display())));
            } else if !self.options.overwrite && !self.has_claimed(&item) && target.exists() {
                plan.refused.push((item, format!("{} {NOT_OURS}", target.display())));
            } else if self.current_record(&item, Times::Keep).is_some_and(|record| record.result.is_ok()) {
                plan.finished.push(item);
            } else {
                plan.to_do.push(item);
            }
        }
        Ok(plan)
    }

    /// The extension of an input's result, unless it keeps its own.
    fn new_format(&self, input: &Path) -> Option<&str> {
        let holds_no_faces = Format::of(input).is_ok_and(|format| format.holds() == Holds::Points);
        let needs_faces = holds_no_faces && self.recipe.jobs().iter().any(Job::makes_faces);
        self.options.format.as_deref().or(needs_faces.then(|| Format::Ply.extension()))
    }

    fn check_output(&self, input: &Path, output: &Path) -> Result<(), Error> {
        let holds_scans = || WalkDir::new(output).into_iter().flatten().any(|entry| Format::of(entry.path()).is_ok());
        let is_new = !output.join(STATE_FOLDER).is_dir();
        let foreign_report =
            REPORTS.into_iter().find(|name| is_new && !self.options.overwrite && output.join(name).exists());
        let cause = if input == output {
            "it is the input folder, and inputs are never overwritten"
        } else if output.starts_with(input) && is_new && holds_scans() {
            "it is inside the input folder and holds scans that no batch made; choose a new folder"
        } else if let Some(name) = foreign_report {
            &format!("{name} {NOT_OURS}")
        } else {
            return Ok(());
        };
        Err(Error::Refused(format!("{}: {cause}", self.output.display())))
    }

    /// The chosen files in the order of their names, and where every scan, chosen or not, really lies.
    fn find(&self, input: &Path, output: &Path, plan: &mut Plan) -> Result<(Vec<Item>, HashSet<PathBuf>), Error> {
        let (include, exclude) = (patterns(&self.options.include)?, patterns(&self.options.exclude)?);
        let is_result =
            |path: &Path| path.starts_with(output) && !(input.starts_with(output) && path.starts_with(input));
        let enter = |entry: &DirEntry| {
            // macOS leaves a `._` twin of each file on foreign disks.
            let junk = entry.file_name() == STATE_FOLDER || entry.file_name().as_encoded_bytes().starts_with(b"._");
            let holds_results = || entry.path().join(STATE_FOLDER).is_dir() || is_result(&resolved(entry.path()));
            // One batch's results may be the next one's inputs, but its report is no scan.
            let is_report = REPORTS.iter().chain([&PICTURES]).any(|name| entry.file_name() == *name)
                && entry.path().with_file_name(STATE_FOLDER).is_dir();
            entry.depth() == 0 || !(junk || is_report || entry.file_type().is_dir() && holds_results())
        };
        let (mut items, mut originals) = (Vec::new(), HashSet::new());
        for entry in WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter().filter_entry(enter) {
            let path = entry.as_ref().map_or_else(|fault| fault.path().unwrap_or(input), DirEntry::path);
            let name = path.strip_prefix(input).unwrap_or(path);
            let chosen = (include.is_empty() || include.is_match(name)) && !exclude.is_match(name);
            let output = self.new_format(name).map_or(name.into(), |format| name.with_extension(format));
            let mut item = Item { input: name.into(), output: output.into(), bytes: 0 };
            match &entry {
                Err(fault) => {
                    // What cannot be read may be a folder full of chosen files.
                    let may_be_folder = name.extension().is_none() || path.is_dir();
                    let matters =
                        if may_be_folder { !exclude.is_match(name) } else { chosen && Format::of(name).is_ok() };
                    // A link back to a folder above it leads to nothing new, and has no I/O error.
                    plan.refused.extend(
                        fault.io_error().filter(|_| matters).map(|cause| (item, format!("cannot read: {cause}"))),
                    );
                }
                Ok(entry) if !entry.file_type().is_file() => {}
                Ok(_) if Format::of(path).is_err() => plan.other_files += usize::from(chosen),
                Ok(entry) => {
                    originals.insert(resolved(path));
                    item.bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                    items.extend(chosen.then_some(item));
                }
            }
        }
        Ok((items, originals))
    }
}
