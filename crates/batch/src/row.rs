//! One file's line in the report, and the lines as a spreadsheet.

use std::ffi::OsStr;

use serde::{Deserialize, Serialize};

use crate::Item;
use crate::record::Record;
use crate::review::Review;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Failed,
    #[default]
    Unfinished,
    Done,
}

#[derive(Default, Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub run: RunColumns,
    #[serde(flatten)]
    pub review: ReviewColumns,
}

/// The reports beside records of version 1 have exactly these.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunColumns {
    pub file: String,
    pub status: Status,
    /// From 1 up, the result deserves a look.
    pub concern: Option<f64>,
    vertices: Option<usize>,
    mean_edge: Option<f64>,
    noise: Option<f64>,
    mean_move: Option<f64>,
    largest_move: Option<f64>,
    holes_filled: Option<usize>,
    holes_left: Option<usize>,
    seconds: Option<f64>,
    pub error: String,
    notes: String,
    output: String,
    pub thumbnail: String,
}

#[derive(Clone, Default, Serialize)]
pub struct ReviewColumns {
    flags: String,
    triangles: Option<usize>,
    parts: Option<usize>,
    watertight: Option<bool>,
    self_intersections: Option<usize>,
    pub pictures: String,
    heat_top: Option<f64>,
}

fn shown(name: &OsStr) -> String {
    name.to_string_lossy().into()
}

impl Row {
    pub fn failed(item: &Item, error: String, seconds: Option<f64>) -> Self {
        let run = RunColumns { file: shown(&item.input), status: Status::Failed, error, seconds, ..Default::default() };
        Self { run, ..Self::default() }
    }

    pub fn new(item: &Item, record: Option<Record>) -> Self {
        let Some(Record { seconds, result, .. }) = record else {
            return Self { run: RunColumns { file: shown(&item.input), ..Default::default() }, ..Self::default() };
        };
        let done = match result {
            Ok(done) => done,
            Err(error) => return Self::failed(item, error, Some(seconds)),
        };
        let worst = done.review.as_ref().and_then(|review| review.flags.first());
        let run = RunColumns {
            file: shown(&item.input),
            status: Status::Done,
            concern: Some(worst.map_or(f64::from(done.left_undone), |flag| flag.severity)),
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
            thumbnail: item.picture(done.thumbnail),
        };
        Self { run, review: done.review.map_or_else(Default::default, |review| ReviewColumns::new(item, &review)) }
    }
}

impl ReviewColumns {
    fn new(item: &Item, review: &Review) -> Self {
        let mesh = review.mesh.as_ref();
        Self {
            flags: review.flags.iter().map(|flag| &*flag.reason).collect::<Vec<_>>().join("; "),
            triangles: mesh.map(|mesh| mesh.triangles),
            parts: mesh.map(|mesh| mesh.parts),
            watertight: mesh.map(|mesh| mesh.watertight),
            self_intersections: mesh.and_then(|mesh| mesh.self_intersections),
            pictures: item.picture(Some(review.sheet)),
            heat_top: review.heat_top,
        }
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn keep_as_text(cell: &mut String) {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']) {
        cell.insert(0, '\'');
    }
}

impl RunColumns {
    pub fn for_spreadsheet(&self) -> Self {
        let mut cells = self.clone();
        [&mut cells.file, &mut cells.error, &mut cells.notes, &mut cells.output].into_iter().for_each(keep_as_text);
        cells
    }
}

impl Row {
    pub fn for_spreadsheet(&self) -> (RunColumns, ReviewColumns) {
        let mut review = self.review.clone();
        keep_as_text(&mut review.flags);
        (self.run.for_spreadsheet(), review)
    }
}

pub fn spreadsheet(rows: impl IntoIterator<Item = impl Serialize>) -> Vec<u8> {
    // Excel reads UTF-8 only after a byte order mark.
    let mut table =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::from("\u{feff}"));
    rows.into_iter().try_for_each(|row| table.serialize(row)).expect("rows are plain data");
    table.into_inner().expect("it writes to memory")
}
