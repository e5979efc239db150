//! Jobs in a row from one file to another, with none in between.

use std::path::Path;
use std::sync::OnceLock;

use scanmend_core::memory::{self, Size, Work, costs};
use scanmend_core::operation::DepthOutcome;
use scanmend_core::parameters::{Conversion, UpAxis};
use scanmend_core::report::Report;
use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Chain, Context, Input, InputKind};
use scanmend_io::{Document, Edited, Encoded, Format, Frame, Up, check_target, replace_file};
use scanmend_picture::{Change, Shape};

use crate::footprint::writing_bytes;
use crate::overwriting::{check_unnamed, is_same_file};
use crate::preview::{check_preview, origins, up_of};
use crate::{Error, Job, check_apart, check_spares, memory_needed, read};

/// An input that has been read, and an output that can be written.
pub struct FileRun<'a> {
    input: &'a Path,
    output: &'a Path,
    preview: Option<&'a Path>,
    pub document: Document,
}

/// All that a run will write, in memory.
pub struct Unsaved {
    pub encoded: Encoded,
    preview: Option<Vec<u8>>,
}

pub struct Written {
    /// Every job's, with what the user should know about the output file among its remarks.
    pub report: Report,
    after: After,
}

enum After {
    /// `origins` has where each vertex lay, once a picture needs it.
    Geometry {
        edited: Box<Edited>,
        origins: OnceLock<Vec<[f64; 3]>>,
    },
    Depth(DepthImage),
}

/// Each job with its share of the progress.
fn steps<'a>(jobs: &'a [Job], context: &Context) -> impl Iterator<Item = (&'a Job, Context)> {
    let share = |done: usize| done as f64 / jobs.len() as f64;
    jobs.iter().enumerate().map(move |(done, job)| (job, context.span(share(done), share(done + 1))))
}

impl Written {
    fn new(reports: Vec<Report>, after: After) -> Self {
        let report = reports.into_iter().reduce(Report::then).expect("there is a job");
        Self { report, after }
    }
}

impl<'a> FileRun<'a> {
    /// Refuses a bad output before any time goes on the input. It may be the input itself.
    pub fn open(input: &'a Path, output: &'a Path, context: &Context) -> Result<Self, Error> {
        Self::open_with_preview(input, output, None, context)
    }

    /// The same, for a run that also draws its change as a PNG.
    pub fn open_with_preview(
        input: &'a Path,
        output: &'a Path,
        preview: Option<&'a Path>,
        context: &Context,
    ) -> Result<Self, Error> {
        Format::of(input)?;
        Format::of(output)?;
        check_target(output)?;
        if !is_same_file(input, output) {
            check_spares(output, &[input])?;
        }
        if let Some(preview) = preview {
            check_apart(preview, output)?;
            check_preview(preview, &[input])?;
        }
        Ok(Self { input, output, preview, document: read(input, context)? })
    }

    /// Replaces the output whole, or on any error leaves it as it was. `jobs` must not be empty.
    pub fn finish(&mut self, jobs: &[Job], context: &Context) -> Result<Written, Error> {
        let (written, unsaved) = self.mend(jobs, context)?;
        self.save(&unsaved, context)?;
        Ok(written)
    }

    /// All of [`FileRun::finish`] but the saving.
    pub fn mend(&mut self, jobs: &[Job], context: &Context) -> Result<(Written, Unsaved), Error> {
        for job in jobs {
            [self.output].into_iter().chain(self.preview).try_for_each(|target| check_spares(target, job.sources()))?;
        }
        let camera = jobs.iter().map(Job::camera).find(|camera| camera.intrinsics.is_some()).unwrap_or_default();
        // Reconstruction has its own word for a depth image.
        let makes_faces = jobs.iter().any(Job::makes_faces) && self.document.depth().is_none();
        self.document.check_measurable()?;
        self.document.check_output(self.output, makes_faces, &camera)?;
        self.check_memory(jobs, context)?;
        let (mut written, encoded) = match self.document.depth() {
            Some(image) => self.mend_depth(image, jobs, context)?,
            None => self.mend_geometry(jobs, context)?,
        };
        written.report.remarks.extend_from_slice(&encoded.notes);
        let preview = self.preview.map(|path| {
            check_unnamed(path, self.output, &encoded)?;
            self.change(&written).preview(up_of(&self.document), context).map_err(Error::about(path))
        });
        let preview = preview.transpose()?;
        Ok((written, Unsaved { encoded, preview }))
    }

    /// The input as it is, in the output's format.
    pub fn convert(&self, options: &Conversion, context: &Context) -> Result<(Report, Unsaved), Error> {
        let up = match options.up {
            UpAxis::Auto => None,
            UpAxis::Y => Some(Up::Y),
            UpAxis::Z => Some(Up::Z),
        };
        let (camera, stated) = (&options.camera.into(), Frame { up, unit: options.unit.metres() });
        self.document.check_output(self.output, false, camera)?;
        self.check_memory(&[], context)?;
        let encoded = context.install(|| self.document.convert_stating(camera, stated, self.output))?;
        let summary =
            format!("converted from {} to {}", self.document.format().name(), Format::of(self.output)?.name());
        Ok((
            Report { summary, remarks: encoded.notes.clone(), ..Report::default() },
            Unsaved { encoded, preview: None },
        ))
    }

    /// Once the output is there, a cancel no longer keeps its preview from following.
    pub fn save(&self, unsaved: &Unsaved, context: &Context) -> Result<(), Error> {
        unsaved.encoded.save(self.output, &|| context.is_cancelled())?;
        self.preview.zip(unsaved.preview.as_ref()).map(|(path, png)| replace_file(path, png, &|| false)).transpose()?;
        Ok(())
    }

    /// For the jobs, the writing and the preview, so that no work is done in vain.
    fn check_memory(&self, jobs: &[Job], context: &Context) -> Result<(), Error> {
        let (formats, input) = ([self.document.format(), Format::of(self.output)?], self.document.input());
        let file = std::fs::metadata(self.input).map_or(0.0, |found| found.len() as f64);
        let bytes = |size: Size| {
            let result = jobs.iter().fold(size, |size, job| job.result_size(size));
            let held = if jobs.is_empty() { 0.0 } else { Work::Copy.bytes(result) };
            let drawing = self.preview.map_or(0.0, |_| costs::PREVIEW + Work::Draw.bytes(result));
            memory_needed(jobs, size).max(held + writing_bytes(formats, file, [size, result]) + drawing)
        };
        let verdict = match self.document.depth() {
            Some(image) => memory::check(costs::overhead(context.threads()) + bytes(Size::of_image(image))),
            None => memory::check_run(&input, context, bytes),
        };
        verdict.map_err(|cause| self.blame(cause))
    }

    /// What to draw.
    pub fn change<'b>(&'b self, written: &'b Written) -> Change<'b> {
        let before = Shape { positions: self.document.positions(), triangles: self.document.triangles() };
        match &written.after {
            After::Geometry { edited, origins: known } => {
                let triangles = edited.remap.as_ref().map_or(before.triangles, |remap| &remap.triangles);
                let origins = edited
                    .remap
                    .as_ref()
                    .map_or(before.positions, |remap| known.get_or_init(|| origins(before.positions, remap)));
                Change::Geometry { before, after: Shape { positions: &edited.positions, triangles }, origins }
            }
            After::Depth(after) => {
                Change::Depth { before: self.document.depth().expect("a depth image gave it"), after }
            }
        }
    }

    fn blame(&self, cause: scanmend_geometry::Error) -> Error {
        Error::Content { path: self.input.into(), cause }
    }

    fn mend_depth(&self, image: &DepthImage, jobs: &[Job], context: &Context) -> Result<(Written, Encoded), Error> {
        let (mut last, mut reports) = (None::<DepthOutcome>, Vec::new());
        let width = image.width as f64;
        for (job, step) in steps(jobs, context) {
            let (image, camera) = last.as_ref().map_or((image, Camera::default()), |last| (&last.image, last.camera));
            let mut outcome = job.run_on_depth(image, camera, &step).map_err(|cause| self.blame(cause))?;
            outcome.offset =
                last.as_ref().map_or(0.0, |last| last.offset) + outcome.offset * width / image.width as f64;
            reports.push(last.insert(outcome).report.clone());
        }
        let last = last.expect("there is a job");
        let mut encoded =
            context.install(|| self.document.encode_depth(&last.image, last.offset, &last.camera, self.output))?;
        encoded.notes.splice(..0, jobs.iter().flat_map(|job| job.idle_settings(InputKind::DepthImage)));
        Ok((Written::new(reports, After::Depth(last.image)), encoded))
    }

    fn mend_geometry(&mut self, jobs: &[Job], context: &Context) -> Result<(Written, Encoded), Error> {
        let (uses_wedges, uses_normals) = (jobs.iter().any(Job::uses_wedges), jobs.iter().any(Job::uses_normals));
        let wedges = if uses_wedges { context.install(|| self.document.wedges())? } else { None };
        let normals = if uses_normals { context.install(|| self.document.front_sides())? } else { None };
        self.document.release_bytes();
        let mut chain =
            Chain::new(Input { wedges: wedges.as_deref(), normals: normals.as_deref(), ..self.document.input() });
        let (mut reports, mut notes) = (Vec::new(), Vec::new());
        for (job, step) in steps(jobs, context) {
            notes.extend(job.idle_settings(chain.input().kind()));
            let outcome = job.run(&chain.input(), &step).map_err(|cause| self.blame(cause))?;
            chain.push(outcome.positions, outcome.remap, outcome.normals);
            reports.push(outcome.report);
        }
        let (positions, remap, normals) = chain.finish();
        let edited = Box::new(Edited { positions, remap, normals });
        let mut encoded =
            context.install(|| self.document.encode_outcome_until(&edited, self.output, context.cancel_flag()))?;
        encoded.notes.splice(..0, notes);
        Ok((Written::new(reports, After::Geometry { edited, origins: OnceLock::new() }), encoded))
    }
}
