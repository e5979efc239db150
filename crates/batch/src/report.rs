//! `report.html`, `report.json` and `report.csv`: the same rows, those that most need a look first.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;

use scanmend_io::is_draft;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::record::{Record, Times};
use crate::{Batch, Error, Item, PassedOver, Plan};

const FORMAT_VERSION: u32 = 1;
const PAGE: &str = include_str!("report.html");
/// Moves beyond these many edges deserve a look.
const LARGE_MEAN_MOVE: f64 = 0.25;
const LARGE_SINGLE_MOVE: f64 = 2.0;

/// How a batch stands.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tally {
    /// Written by this run.
    pub done: usize,
    /// Up to date before it.
    pub skipped: usize,
    pub unfinished: usize,
    pub failures: Vec<Failure>,
    /// Files that are not scans.
    pub other_files: usize,
    /// Those, and every other file or folder that was not taken.
    pub passed_over: usize,
    /// False if the output folder was left as it was.
    #[serde(skip)]
    pub has_report: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Failure {
    pub file: String,
    pub error: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Failed,
    #[default]
    Unfinished,
    Done,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    file: String,
    status: Status,
    /// From 1 up, the result deserves a look.
    concern: Option<f64>,
    vertices: Option<usize>,
    mean_edge: Option<f64>,
    noise: Option<f64>,
    mean_move: Option<f64>,
    largest_move: Option<f64>,
    holes_filled: Option<usize>,
    holes_left: Option<usize>,
    seconds: Option<f64>,
    error: String,
    notes: String,
    output: String,
    thumbnail: String,
}

#[derive(Serialize)]
struct BatchReport<'a> {
    version: u32,
    rows: &'a [Row],
    passed_over: &'a [PassedOver],
}

impl std::fmt::Display for Tally {
    fn fmt(&self, line: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(line, "{} done, {} already up to date, {} failed", self.done, self.skipped, self.failures.len())?;
        let rest = [
            (self.unfinished, "unfinished"),
            (self.other_files, "passed over as not scans"),
            (self.passed_over - self.other_files, "left out"),
        ];
        rest.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, what)| write!(line, ", {count} {what}"))
    }
}

fn shown(name: &OsStr) -> String {
    name.to_string_lossy().into()
}

impl Row {
    fn failed(item: &Item, error: String) -> Self {
        Self { file: shown(&item.input), status: Status::Failed, error, ..Self::default() }
    }

    fn new(item: &Item, record: Option<Record>) -> Self {
        let Some(Record { seconds, result, .. }) = record else {
            return Self { file: shown(&item.input), ..Self::default() };
        };
        let done = match result {
            Ok(done) => done,
            Err(error) => return Self { seconds: Some(seconds), ..Self::failed(item, error) },
        };
        let concern = |edge| (done.mean_move / LARGE_MEAN_MOVE).max(done.largest_move / LARGE_SINGLE_MOVE) / edge;
        Self {
            file: shown(&item.input),
            status: Status::Done,
            concern: Some(done.mean_edge.map_or(0.0, concern).max(f64::from(done.left_undone))),
            vertices: Some(done.vertices),
            mean_edge: done.mean_edge,
            noise: done.noise,
            mean_move: Some(done.mean_move),
            largest_move: Some(done.largest_move),
            holes_filled: Some(done.holes_filled),
            holes_left: Some(done.holes_left),
            seconds: Some(seconds),
            error: String::new(),
            notes: done.notes.join("; "),
            output: shown(&item.output),
            thumbnail: item.thumbnail(done.thumbnail),
        }
    }
}

impl Batch {
    /// Writes the report from the records, and clears away what killed runs left. Of the finished
    /// items, `skipped` were so before this run. `lost` are failures that may have left no record.
    pub fn report(&self, plan: &Plan, skipped: usize, lost: &[(Item, String)]) -> Result<Tally, Error> {
        let lost: HashMap<_, _> = lost.iter().map(|(item, error)| (&item.input, error)).collect();
        let row = |item: &Item| match (self.current_record(item, Times::Renew), lost.get(&item.input)) {
            (None, Some(&error)) => Row::failed(item, error.clone()),
            (record, _) => Row::new(item, record),
        };
        let recorded = plan.finished.iter().chain(&plan.to_do).map(row);
        let mut rows: Vec<Row> =
            recorded.chain(plan.refused.iter().map(|(item, why)| Row::failed(item, why.clone()))).collect();
        let concern = |row: &Row| row.concern.unwrap_or(0.0);
        rows.sort_by(|a, b| {
            a.status.cmp(&b.status).then(concern(b).total_cmp(&concern(a))).then_with(|| a.file.cmp(&b.file))
        });

        let has_report = !self.is_shut_out(plan);
        let kept_reports = if has_report { self.publish(&rows, plan)? } else { Vec::new() };
        let with = |status| rows.iter().filter(move |row| row.status == status);
        let failed = with(Status::Failed).map(|row| Failure { file: row.file.clone(), error: row.error.clone() });
        Ok(Tally {
            done: with(Status::Done).count().saturating_sub(skipped),
            skipped,
            unfinished: with(Status::Unfinished).count(),
            failures: failed.chain(kept_reports).collect(),
            other_files: plan.other_files,
            passed_over: plan.passed_over.len(),
            has_report,
        })
    }

    /// Returns the reports that are the user's, and were kept.
    fn publish(&self, rows: &[Row], plan: &Plan) -> Result<Vec<Failure>, Error> {
        let report = BatchReport { version: FORMAT_VERSION, rows, passed_over: &plan.passed_over };
        let json = serde_json::to_string(&report).expect("rows are plain data");
        let page = PAGE.replace("{{report}}", &embedded(&json));
        let table = spreadsheet(rows).expect("rows are plain data");
        let kept = self.write_reports([json.as_bytes(), page.as_bytes(), &table])?;
        plan.finished.iter().for_each(|item| self.locate_input(item));
        // A report that was kept may still show the earlier pictures.
        if kept.is_empty() {
            self.clear_thumbnails(&rows.iter().map(|row| &*row.thumbnail).collect(), &plan.protected);
        }
        // While items are unfinished, a cluster's workers may still be writing.
        if rows.iter().all(|row| row.status != Status::Unfinished) {
            for draft in WalkDir::new(&self.output).into_iter().flatten().filter(|entry| is_draft(entry.path())) {
                // One that cannot be deleted does no harm.
                let _ = std::fs::remove_file(draft.path());
            }
        }
        Ok(kept)
    }
}

/// Without a `<`, nothing can end the script element that holds the data.
pub fn embedded(json: &str) -> String {
    json.replace('<', "\\u003c")
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> Cow<'_, str> {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']) {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

pub fn spreadsheet(rows: &[Row]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    // Excel reads UTF-8 only after a byte order mark.
    let mut table =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::from("\u{feff}"));
    for mut row in rows.iter().cloned() {
        for cell in [&mut row.file, &mut row.error, &mut row.notes, &mut row.output] {
            *cell = as_text(cell).into_owned();
        }
        table.serialize(row)?;
    }
    Ok(table.into_inner()?)
}
