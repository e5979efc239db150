//! Jobs in a row from one file to another, with none in between.

use std::path::Path;

use scanmend_core::Context;
use scanmend_core::operation::{Input, Outcome};
use scanmend_io::{Document, Format, check_target, replace_file};

use crate::{Error, Job};

/// An input that has been read, and an output that can be written.
pub struct FileRun<'a> {
    input: &'a Path,
    output: &'a Path,
    pub document: Document,
}

pub struct Written {
    /// The last job's positions, with every job's summary and figures.
    pub outcome: Outcome,
    /// What the user should know about the output file, a line each.
    pub notes: Vec<String>,
}

impl<'a> FileRun<'a> {
    /// Refuses a bad output before any time goes on the input.
    pub fn open(input: &'a Path, output: &'a Path, context: &Context) -> Result<Self, Error> {
        Format::of(input)?;
        Format::of(output)?;
        check_target(output)?;
        Ok(Self { input, output, document: context.install(|| Document::read(input))? })
    }

    /// Replaces the output whole, or on any error leaves it as it was. `jobs` must not be empty.
    pub fn finish(&self, jobs: &[Job], context: &Context) -> Result<Written, Error> {
        let mut so_far: Option<Outcome> = None;
        for (job, done) in jobs.iter().zip(0..) {
            let count = jobs.len() as f64;
            let step =
                (count > 1.0).then(|| context.part(context.threads(), move |share| (f64::from(done) + share) / count));
            let step = step.transpose()?;
            let positions = so_far.as_ref().map_or(self.document.positions(), |outcome| &outcome.positions);
            let input = Input { positions, triangles: self.document.triangles(), ..Input::default() };
            let mut outcome = job
                .run(&input, step.as_ref().unwrap_or(context))
                .map_err(|cause| Error::Content { path: self.input.into(), cause })?;
            if let Some(earlier) = so_far {
                outcome.account = earlier.account.then(outcome.account);
            }
            so_far = Some(outcome);
        }
        let outcome = so_far.expect("there is a job");
        let encoded = context.install(|| self.document.encode(&outcome.positions, self.output))?;
        replace_file(self.output, &encoded.bytes, &|| context.is_cancelled())?;
        Ok(Written { outcome, notes: encoded.notes })
    }
}
