//! One file of a batch, from its input to its output, pictures and record.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use scanmend_geometry::Context;
use scanmend_io::Encoded;
use scanmend_job::{FileRun, up_of};

use crate::claim::Written;
use crate::memory::{PIXEL, VERTEX};
use crate::record::{Content, Finished, Stamp, times};
use crate::{Batch, Error, Item, about};

impl Batch {
    /// Does one item and records how it went. Returns why it failed, if it did.
    pub fn work(&self, item: &Item, context: &Context) -> Result<Option<String>, Error> {
        let (began, input) = (Instant::now(), self.input.join(&item.input));
        // The folder may have changed since the plan was made.
        let standing = self.standing(item);
        if let Some(why) = self.obstacle(item, &standing) {
            return Ok(Some(format!("{}: {why}", input.display())));
        }
        let earlier = standing.written();
        // All that vouches for it may be the record that is about to be replaced.
        if let Some(written) = earlier.as_ref().filter(|written| written.source.is_none()) {
            self.claim(&item.output, vec![written.clone()])?;
        }
        let stamp = Stamp::of(&input).ok();
        let inputs = stamp.as_ref().map_or(Vec::new(), Stamp::contents);
        let result = match catch_unwind(AssertUnwindSafe(|| self.attempt(item, &input, inputs, context))) {
            Ok(result) => result.map_err(|fault| fault.to_string()),
            Err(_) => Err(format!("{}: it met a fault in scanmend", input.display())),
        };
        if result.is_err() && context.is_cancelled() {
            return Err(scanmend_geometry::Error::Cancelled.into());
        }
        let stale = if result.is_err() && earlier.is_some() { "; the output is from an earlier run" } else { "" };
        let result = result.map_err(|failure| failure + stale);
        let failure = result.as_ref().err().cloned();
        self.keep_record(item, stamp, began.elapsed().as_secs_f64(), result).map_err(about(&self.output))?;
        Ok(failure)
    }

    /// Claims the result's bytes and then writes them, unless the user has put something there meanwhile.
    fn save(&self, item: &Item, encoded: Encoded, inputs: Vec<Content>, context: &Context) -> Result<(), Error> {
        let output = self.output.join(&item.output);
        let glance = || output.metadata().ok().map(|found| (found.len(), times(&found)));
        let refusal = |why| Error::Refused(format!("{}: {why}", self.input.join(&item.input).display()));
        let (seen, standing) = (glance(), self.standing(item));
        if let Some(why) = self.obstacle(item, &standing) {
            return Err(refusal(why));
        }
        let new = Written { content: Content::of(&encoded.bytes), source: Some(self.place(&item.input)), inputs };
        self.claim(&item.output, standing.written().into_iter().chain([new]).collect())?;
        // Saving asks once more just before it replaces the file.
        match encoded.save(&output, &|| context.is_cancelled() || glance() != seen) {
            Err(scanmend_io::Error::Cancelled { .. }) if !context.is_cancelled() => {
                Err(refusal(format!("something else wrote {} at the same time", output.display())))
            }
            saved => Ok(saved?),
        }
    }

    fn attempt(
        &self,
        item: &Item,
        input: &Path,
        inputs: Vec<Content>,
        context: &Context,
    ) -> Result<Finished, Box<dyn std::error::Error>> {
        self.check_budget(item, 0, &VERTEX)?;
        let output = self.output.join(&item.output);
        output.parent().map(|folder| std::fs::create_dir_all(folder).map_err(about(folder))).transpose()?;
        let mut run = FileRun::open(input, &output, context)?;
        match run.document.depth() {
            Some(image) => self.check_budget(item, image.values.len(), &PIXEL)?,
            None => self.check_budget(item, run.document.positions().len(), &VERTEX)?,
        }
        let (written, unsaved) = run.mend(self.recipe.jobs(), context)?;
        self.save(item, unsaved.encoded, inputs, context)?;
        let stamp = Stamp::of(&output).map_err(about(&output))?;
        let (change, up) = (run.change(&written), up_of(&run.document));
        Ok(self.review(item, stamp, (&change, up), &written.report, &context.span(1.0, 1.0))?)
    }
}
