//! One file of a batch, from its input to its output, thumbnail and record.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use scanmend_core::Context;
use scanmend_core::geometry::{Surface, count_borders};
use scanmend_job::{FileRun, Written};
use scanmend_picture::Change;

use crate::record::{Finished, Stamp, write_with_folder};
use crate::{Batch, Error, Item, about};

/// A run's peak is about this for each vertex, and three times the file for reading and writing.
const BYTES_PER_VERTEX: u64 = 1000;
const COPIES_OF_FILE: u64 = 3;
/// In a binary mesh, the densest kind of file.
const LEAST_FILE_BYTES_PER_VERTEX: u64 = 36;

/// The most memory that a mesh file of this size can need.
pub fn memory_bound(file_bytes: u64) -> u64 {
    memory_needed(file_bytes, file_bytes / LEAST_FILE_BYTES_PER_VERTEX)
}

fn memory_needed(file_bytes: u64, vertices: u64) -> u64 {
    COPIES_OF_FILE * file_bytes + BYTES_PER_VERTEX * vertices
}

impl Item {
    /// Relative to the output folder.
    pub(crate) fn thumbnail(&self) -> String {
        format!("report-pictures/{}.png", self.key())
    }
}

impl Batch {
    /// Does one item and records how it went. Returns why it failed, if it did.
    pub fn work(&self, item: &Item, context: &Context) -> Result<Option<String>, Error> {
        let (began, input) = (Instant::now(), self.input.join(&item.input));
        self.claim(item).map_err(about(&self.output))?;
        let stamp = Stamp::of(&input).ok();
        let result = match catch_unwind(AssertUnwindSafe(|| self.attempt(item, &input, context))) {
            Ok(result) => result.map_err(|fault| fault.to_string()),
            Err(_) => Err(format!("{}: it met a fault in scanmend", input.display())),
        };
        if result.is_err() && context.is_cancelled() {
            return Err(scanmend_core::Error::Cancelled.into());
        }
        let stale = if self.output.join(&item.output).is_file() { "; the output is from an earlier run" } else { "" };
        let result = result.map_err(|failure| failure + stale);
        let failure = result.as_ref().err().cloned();
        self.keep_record(item, stamp, began.elapsed().as_secs_f64(), result).map_err(about(&self.output))?;
        Ok(failure)
    }

    fn attempt(&self, item: &Item, input: &Path, context: &Context) -> Result<Finished, Box<dyn std::error::Error>> {
        let within_budget = |vertices: usize| match memory_needed(item.bytes, vertices as u64) {
            needed if needed <= self.budget => Ok(()),
            needed => {
                let [needed, budget] =
                    [needed, self.budget].map(|bytes| scanmend_core::three_digits(bytes as f64 / 1e9));
                Err(format!(
                    "{}: it needs at least {needed} GB of memory, and the budget is {budget} GB",
                    input.display()
                ))
            }
        };
        within_budget(0)?;
        let output = self.output.join(&item.output);
        output.parent().map(|folder| std::fs::create_dir_all(folder).map_err(about(folder))).transpose()?;
        let run = FileRun::open(input, &output, context)?;
        let (before, triangles) = (run.document.positions(), run.document.triangles());
        within_budget(before.len())?;
        let Written { outcome, notes } = run.finish(self.recipe.jobs(), context)?;

        let change = Change { before, after: &outcome.positions, triangles };
        let thumbnail = self.output.join(item.thumbnail());
        write_with_folder(&thumbnail, &change.thumbnail()).map_err(about(&thumbnail))?;
        let surface = context.install(|| Surface::new(&outcome.positions, triangles))?;
        let moves: Vec<f64> = change.displacements().into_iter().filter(|length| length.is_finite()).collect();
        let figure = |name| outcome.account.figures.iter().find(|figure| figure.0 == name).map(|figure| figure.1);
        Ok(Finished {
            output: Stamp::of(&output).map_err(about(&output))?,
            vertices: outcome.positions.len(),
            mean_edge: figure("mean_edge"),
            noise: figure("noise"),
            mean_move: moves.iter().sum::<f64>() / moves.len().max(1) as f64,
            largest_move: moves.iter().copied().fold(0.0, f64::max),
            holes_filled: figure("holes_filled").unwrap_or(0.0) as usize,
            holes_left: count_borders(&surface),
            notes,
        })
    }
}
