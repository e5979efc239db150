//! Runs a recipe over a folder tree: resumably, within a memory budget, and with a report.
//!
//! All state is a record and a claim for each file, under the output folder. So any process that sees the
//! folders can take any item, which is all that a cluster needs.

#![forbid(unsafe_code)]

mod claim;
mod flags;
mod memory;
mod pictures;
mod plan;
mod record;
mod report;
mod report_files;
mod review;
mod row;
mod schedule;
mod side_files;
mod walk;
mod work;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::mpsc::channel;

use scanmend_geometry::Context;
use scanmend_job::Recipe;
use serde::{Deserialize, Serialize};

pub use plan::{Item, Plan};
pub use report::{Failure, Tally};
pub use walk::PassedOver;

/// Under the output folder: the records, the claims and the lock.
const STATE_FOLDER: &str = ".scanmend";
/// The share of the machine's memory that is the default budget.
const DEFAULT_MEMORY_SHARE: f64 = 0.75;

/// What stops a whole batch. A bad file does not: it is recorded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] scanmend_geometry::Error),
    #[error(transparent)]
    File(#[from] scanmend_io::Error),
    #[error("{}: {cause}", path.display())]
    Folder { path: PathBuf, cause: std::io::Error },
    #[error("{0}")]
    Refused(String),
}

fn about(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::Folder { path: path.into(), cause }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Patterns of which a file must match one, if there are any.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// The outputs' extension; `None` keeps each input's.
    pub format: Option<String>,
    /// In gigabytes; `None` is most of the machine's.
    pub memory: Option<f64>,
    /// Whether files in the output folder may be replaced that a batch did not write for the same input.
    pub overwrite: bool,
}

pub struct Batch {
    recipe: Recipe,
    fingerprint: String,
    /// As the user gave them, for messages.
    input: PathBuf,
    output: PathBuf,
    /// Where the two really lie, once that has been asked.
    resolved: OnceLock<[PathBuf; 2]>,
    options: Options,
    /// In bytes.
    budget: f64,
}

impl Batch {
    /// Touches no file.
    pub fn new(recipe: Recipe, input: &Path, output: &Path, mut options: Options) -> Result<Self, Error> {
        if let Some(format) = &mut options.format {
            *format = format.trim_start_matches('.').to_ascii_lowercase();
            if format.contains(['.', '/', '\\']) || scanmend_io::Format::of(format!("output.{format}")).is_err() {
                return Err(Error::Refused(format!(
                    "format must be the extension of one that scanmend writes, such as ply, not {format:?}"
                )));
            }
        }
        let budget = match options.memory {
            Some(gigabytes) if gigabytes > 0.0 => gigabytes * 1e9,
            Some(other) => {
                return Err(scanmend_geometry::Error::out_of_range("memory", "above 0 gigabytes", other).into());
            }
            None => DEFAULT_MEMORY_SHARE * machine_memory() as f64,
        };
        Ok(Self {
            fingerprint: recipe.fingerprint(),
            recipe,
            input: input.into(),
            output: output.into(),
            resolved: OnceLock::new(),
            options,
            budget,
        })
    }

    /// Does all that is not yet done, and writes the report. A cancelled run writes it too.
    pub fn run(&self, context: &Context, on_failure: impl Fn(&str) + Sync) -> Result<Tally, Error> {
        let plan = self.plan_with_files()?;
        let _lock = (!self.is_shut_out(&plan)).then(|| self.lock()).transpose()?;
        for (item, why) in &plan.refused {
            on_failure(&format!("{}: {why}", self.input.join(&item.input).display()));
        }
        let (failed, failures) = channel();
        self.work_through(&plan.to_do, context, |item, failure| {
            on_failure(failure);
            failed.send((item.clone(), failure.to_owned())).expect("the receiver outlives the work");
        })?;
        let tally = self.report(&plan, plan.finished.len(), &failures.try_iter().collect::<Vec<_>>())?;
        let reports = report_files::REPORTS.map(|name| self.output.join(name).display().to_string());
        for Failure { file, error } in tally.failures.iter().filter(|failure| reports.contains(&failure.file)) {
            on_failure(&format!("{file}: {error}"));
        }
        context.report(1.0)?;
        Ok(tally)
    }

    /// Refuses a plan without files, which would only wipe the last report.
    pub fn plan_with_files(&self) -> Result<Plan, Error> {
        let (plan, Options { include, exclude, .. }) = (self.plan()?, &self.options);
        if plan.to_do.len() + plan.finished.len() + plan.refused.len() > 0 {
            return Ok(plan);
        }
        let chosen =
            if include.len() + exclude.len() > 0 { " that the include and exclude patterns choose" } else { "" };
        let passed: Vec<_> = plan.passed_over.iter().filter(|passed| !passed.is_unchosen).collect();
        let example = passed.first().map_or(String::new(), |PassedOver { file, reason, .. }| {
            format!("; {} passed over, such as {file:?} ({reason})", passed.len())
        });
        Err(Error::Refused(format!("{}: it holds no scan{chosen}{example}", self.input.display())))
    }

    /// Changes with anything in the recipe that could change a result.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Two batches in one folder would delete each other's drafts.
    fn lock(&self) -> Result<File, Error> {
        let folder = self.output.join(STATE_FOLDER);
        fs::create_dir_all(&folder).map_err(about(&self.output))?;
        let lock = File::create(folder.join("lock")).map_err(about(&folder))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                Err(Error::Refused(format!("{}: another batch is writing there", self.output.display())))
            }
            // Some cluster file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(lock),
        }
    }
}

fn machine_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory())
}
