//! `report.html`, `report.json` and `report.csv`: the same rows, those that most need a look first.

use std::collections::HashMap;

use scanmend_io::is_draft;
use scanmend_job::Job;
use serde::Serialize;
use walkdir::WalkDir;

use crate::record::Times;
use crate::row::{Row, RunColumns, Status, spreadsheet};
use crate::{Batch, Error, Item, PassedOver, Plan};

const FORMAT_VERSION: u32 = 1;
const PAGE: &str = include_str!("report.html");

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

#[derive(Serialize)]
struct BatchReport<'a> {
    version: u32,
    rows: &'a [Row],
    scanmend: &'static str,
    steps: Vec<serde_json::Value>,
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

impl Batch {
    /// Writes the report from the records, and clears away what killed runs left. Of the finished
    /// items, `skipped` were so before this run. `lost` are failures that may have left no record.
    pub fn report(&self, plan: &Plan, skipped: usize, lost: &[(Item, String)]) -> Result<Tally, Error> {
        let lost: HashMap<_, _> = lost.iter().map(|(item, error)| (&item.input, error)).collect();
        let row = |item: &Item| match (self.current_record(item, Times::Renew), lost.get(&item.input)) {
            (None, Some(&error)) => Row::failed(item, error.clone(), None),
            (record, _) => Row::new(item, record),
        };
        let recorded = plan.finished.iter().chain(&plan.to_do).map(row);
        let mut rows: Vec<Row> =
            recorded.chain(plan.refused.iter().map(|(item, why)| Row::failed(item, why.clone(), None))).collect();
        let concern = |row: &RunColumns| row.concern.unwrap_or(0.0);
        rows.sort_by(|Row { run: a, .. }, Row { run: b, .. }| {
            a.status.cmp(&b.status).then(concern(b).total_cmp(&concern(a))).then_with(|| a.file.cmp(&b.file))
        });

        let has_report = !self.is_shut_out(plan);
        let kept_reports = if has_report { self.publish(&rows, plan)? } else { Vec::new() };
        let with = |status| rows.iter().map(|row| &row.run).filter(move |row| row.status == status);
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
        let (scanmend, steps) = (env!("CARGO_PKG_VERSION"), self.recipe.jobs().iter().map(Job::described).collect());
        let report = BatchReport { version: FORMAT_VERSION, rows, scanmend, steps, passed_over: &plan.passed_over };
        let json = serde_json::to_string(&report).expect("rows are plain data");
        let page = PAGE.replace("{{report}}", &embedded(&json));
        let table = spreadsheet(rows.iter().map(Row::for_spreadsheet));
        let kept = self.write_reports([json.as_bytes(), page.as_bytes(), &table])?;
        plan.finished.iter().for_each(|item| self.locate_input(item));
        // A report that was kept may still show the earlier pictures.
        if kept.is_empty() {
            let current = rows.iter().flat_map(|row| [&*row.run.thumbnail, &*row.review.pictures]);
            self.clear_pictures(&current.collect(), &plan.protected);
        }
        // While items are unfinished, a cluster's workers may still be writing.
        if rows.iter().all(|row| row.run.status != Status::Unfinished) {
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
