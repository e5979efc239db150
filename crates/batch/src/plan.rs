//! Where each result goes, and which files are still to do. It writes nothing.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use scanmend_io::{Format, Holds};
use scanmend_job::Job;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::claim::{NOT_OURS, REMEDY};
use crate::record::Times;
use crate::report_files::REPORTS;
use crate::side_files::why_no_table;
use crate::walk::{PassedOver, resolved};
use crate::{Batch, Error, STATE_FOLDER, about};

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
    /// Those, and everything else that is not taken.
    pub passed_over: Vec<PassedOver>,
    /// Where every scan, chosen or not, and every file that one names really lies.
    pub(crate) protected: HashSet<PathBuf>,
}

impl Batch {
    pub fn plan(&self) -> Result<Plan, Error> {
        std::fs::read_dir(&self.input).map_err(about(&self.input))?;
        let (input, output) = (resolved(&self.input), resolved(&self.output));
        self.check_output(&input, &output)?;
        let mut plan = Plan::default();
        let mut items = self.find(&input, &output, &mut plan)?;
        if let Some(name) = REPORTS.iter().find(|name| plan.protected.contains(&resolved(&output.join(name)))) {
            let report = self.output.join(name);
            return Err(Error::Refused(format!(
                "{}: it is one of the inputs; choose another folder",
                report.display()
            )));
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
            if among_inputs || plan.protected.contains(&place) {
                let why = format!(
                    "its result, {}, would be written among the inputs or the files that they name",
                    target.display()
                );
                plan.refused.push((item, why));
            } else if REPORTS.iter().any(|name| item.output.eq_ignore_ascii_case(name)) {
                plan.refused.push((item, format!("its result, {}, is the report's name: rename it", target.display())));
            } else if shared {
                plan.refused
                    .push((item, format!("another input has the same result, {}: rename one", target.display())));
            } else if self.current_record(&item, Times::Keep).is_some_and(|record| record.result.is_ok()) {
                plan.finished.push(item);
            } else if let Some(why) = self.obstacle(&item, &self.standing(&item)) {
                plan.refused.push((item, why));
            } else {
                plan.to_do.push(item);
            }
        }
        Ok(plan)
    }

    /// The extension of an input's result, unless it keeps its own.
    pub(crate) fn new_format(&self, input: &Path) -> Option<&str> {
        let holds_no_faces = Format::of(input).is_ok_and(|format| format.holds() == Holds::Points);
        let needs_faces = holds_no_faces && self.recipe.jobs().iter().any(Job::makes_faces);
        self.options.format.as_deref().or(needs_faces.then(|| Format::Ply.extension()))
    }

    fn check_output(&self, input: &Path, output: &Path) -> Result<(), Error> {
        let is_scan = |path: &Path| Format::of(path).is_ok() && (!path.is_file() || why_no_table(path).is_none());
        let holds_scans = || WalkDir::new(output).into_iter().flatten().any(|entry| is_scan(entry.path()));
        let is_new = !output.join(STATE_FOLDER).is_dir();
        let foreign_report =
            REPORTS.into_iter().find(|name| is_new && !self.options.overwrite && output.join(name).exists());
        let cause = if input == output {
            "it is the input folder, and inputs are never overwritten"
        } else if output.starts_with(input) && is_new && holds_scans() {
            "it is inside the input folder and holds scans that no batch made; choose a new folder"
        } else if let Some(name) = foreign_report {
            &format!("{name} {NOT_OURS}: {REMEDY}")
        } else {
            return Ok(());
        };
        Err(Error::Refused(format!("{}: {cause}", self.output.display())))
    }

    /// Whether every file is refused by an output folder that holds someone else's work. Then not
    /// even a report or a lock goes there.
    pub(crate) fn is_shut_out(&self, plan: &Plan) -> bool {
        let entries = || std::fs::read_dir(&self.output).into_iter().flatten().flatten();
        let is_in_use = || entries().any(|entry| entry.file_name() != crate::STATE_FOLDER);
        plan.to_do.is_empty() && plan.finished.is_empty() && is_in_use() && !self.has_reported()
    }
}
