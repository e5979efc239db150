//! Puts the three reports in the output folder, but for any that the user has made their own.

use std::ffi::OsStr;
use std::fs;

use scanmend_io::replace_file;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::claim::{REMEDY, Standing, Written, claimed};
use crate::record::Content;
use crate::report::embedded;
use crate::row::{RunColumns, spreadsheet};
use crate::{Batch, Error, Failure};

pub const REPORTS: [&str; 3] = ["report.json", "report.html", "report.csv"];
/// The hash of the page's template that goes with records of version 1.
const UNCLAIMED_PAGE: u64 = 0x8cb4_0496_3de8_c5bf;

impl Batch {
    /// Takes the contents in the order of `REPORTS`, and returns those that it could not put there.
    pub(crate) fn write_reports(&self, contents: [&[u8]; 3]) -> Result<Vec<Failure>, Error> {
        let (mut kept, mut free) = (Vec::new(), Vec::new());
        for ((name, bytes), standing) in REPORTS.into_iter().zip(contents).zip(self.standing_reports()) {
            let path = self.output.join(name);
            if let Some(cause) = standing.cause().filter(|_| !self.options.overwrite) {
                let error = format!("it {cause}, so it is not brought up to date: {REMEDY}");
                kept.push(Failure { file: path.display().to_string(), error });
            } else {
                let source = Some(self.place(OsStr::new("")));
                let new = Written { content: Content::of(bytes), source, inputs: Vec::new() };
                self.claim(name.as_ref(), standing.written().into_iter().chain([new]).collect())?;
                free.push((path, bytes));
            }
        }
        // Only now, as reports without claims vouch for each other.
        free.iter().try_for_each(|(path, bytes)| replace_file(path, bytes, &|| false))?;
        Ok(kept)
    }

    /// Whether the last report in the output folder was on this input folder.
    pub(crate) fn has_reported(&self) -> bool {
        let input = self.place(OsStr::new(""));
        let last_source = |name: &str| claimed(&self.output, name.as_ref()).pop()?.source;
        REPORTS.into_iter().filter_map(last_source).any(|source| source.is(&input))
    }

    fn standing_reports(&self) -> Vec<Standing> {
        let mut claims = REPORTS.map(|name| claimed(&self.output, name.as_ref()));
        if claims.iter().any(Vec::is_empty) {
            let texts = REPORTS.map(|name| {
                let path = self.output.join(name);
                path.is_file().then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default()
            });
            for ((claim, text), _) in claims.iter_mut().zip(&texts).zip(untouched(&texts)).filter(|(_, own)| *own) {
                claim.push(Written { content: Content::of(text.as_bytes()), source: None, inputs: Vec::new() });
            }
        }
        REPORTS.into_iter().zip(claims).map(|(name, claim)| Standing::of(&self.output.join(name), claim)).collect()
    }
}

/// Which of the reports beside records of version 1 are as they were written. Nothing was kept about
/// them, but each follows from the same rows, so two that agree to the byte are both untouched.
fn untouched([json, page, table]: &[String; 3]) -> [bool; 3] {
    #[derive(Deserialize)]
    struct BatchReport {
        rows: Vec<RunColumns>,
    }
    let gives_table = |json: &str| {
        let rows = serde_json::from_str::<BatchReport>(json).map(|report| report.rows);
        rows.is_ok_and(|rows| spreadsheet(rows.iter().map(RunColumns::for_spreadsheet)) == table.as_bytes())
    };
    let in_page = page
        .split_once(r#"type="application/json">"#)
        .and_then(|(_, rest)| Some(rest.split_once("</script>")?.0))
        .filter(|data| xxh3_64(page.replacen(data, "{{report}}", 1).as_bytes()) == UNCLAIMED_PAGE);
    let json_and_page = in_page.is_some_and(|data| data == embedded(json));
    let page_and_table = in_page.is_some_and(gives_table);
    let json_and_table = gives_table(json);
    // The table shows nothing of the JSON's layout, so the page has the last word on it.
    let is_as_written = json.starts_with(r#"{"version":1,"rows":["#) && json.ends_with("}]}") && in_page.is_none();
    [
        json_and_page || json_and_table && is_as_written,
        json_and_page || page_and_table,
        json_and_table || page_and_table,
    ]
}
