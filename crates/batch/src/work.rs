//! One file of a batch, from its input to its output, thumbnail and record.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use scanmend_core::Context;
use scanmend_core::geometry::{Surface, count_borders};
use scanmend_job::FileRun;
use scanmend_picture::Change;

use crate::memory::{PIXEL, VERTEX};
use crate::record::{Finished, Stamp, write_with_folder};
use crate::{Batch, Error, Item, about};

pub(crate) const PICTURES: &str = "report-pictures";

impl Item {
    /// Relative to the output folder.
    pub(crate) fn thumbnail(&self) -> String {
        format!("{PICTURES}/{}.png", self.key())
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
        self.check_budget(item, 0, &VERTEX)?;
        let output = self.output.join(&item.output);
        output.parent().map(|folder| std::fs::create_dir_all(folder).map_err(about(folder))).transpose()?;
        let run = FileRun::open(input, &output, context)?;
        match run.document.depth() {
            Some(image) => self.check_budget(item, image.values.len(), &PIXEL)?,
            None => self.check_budget(item, run.document.positions().len(), &VERTEX)?,
        }
        let written = run.finish(self.recipe.jobs(), context)?;

        let (change, account) = (run.change(&written), &written.account);
        let thumbnail = self.output.join(item.thumbnail());
        write_with_folder(&thumbnail, &context.install(|| change.thumbnail())).map_err(about(&thumbnail))?;
        let mut moves = change.displacements();
        let vertices = moves.len();
        moves.retain(|length| length.is_finite());
        let figures = |name| account.figures.iter().filter(move |figure| figure.0 == name).map(|figure| figure.1);
        let holes_left = match (figures("holes_left").next_back(), &change) {
            (Some(count), _) => count as usize,
            (None, Change::Geometry { after, .. }) if !after.triangles.is_empty() => {
                count_borders(&context.install(|| Surface::new(after.positions, after.triangles))?)
            }
            _ => 0,
        };
        Ok(Finished {
            output: Stamp::of(&output).map_err(about(&output))?,
            vertices,
            mean_edge: figures("mean_edge").next(),
            noise: figures("noise").next(),
            mean_move: moves.iter().sum::<f64>() / moves.len().max(1) as f64,
            largest_move: moves.iter().copied().fold(0.0, f64::max),
            holes_filled: figures("holes_filled").sum::<f64>() as usize,
            holes_left,
            left_undone: written.left_undone,
            notes: account.notes.clone(),
        })
    }
}
