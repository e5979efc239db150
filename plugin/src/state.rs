//! A job's settings, inputs and result, and each kind of run.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use scanmend_core::denoise::Displacement;
use scanmend_core::operation::Outcome;
use scanmend_core::parameters::{Conversion, TeachingSettings};
use scanmend_core::parameters::{Parameter, Parameters, Value};
use scanmend_core::registry::OPERATIONS;
use scanmend_core::report::Report;
use scanmend_core::{learn, memory};
use scanmend_geometry::depth::Camera;
use scanmend_geometry::{Context, Error, Input, InputKind};
use scanmend_job::{FileRun, Job, Preview};

use crate::added::Added;
use crate::describe::{CONVERT, LEARN, TEACH};
use crate::inputs::Inputs;
use crate::inspecting::{COMPARE, INFO, Inspecting};
use crate::job::Callback;
use crate::outputs::{Geometry, Made, Output};
use crate::status::Failure;
use crate::teaching::Teaching;

#[derive(Default)]
enum Work {
    /// For batches, and after an unknown name.
    #[default]
    None,
    Mend(Job),
    Convert(Conversion),
    Learn(learn::Options, Vec<Added>),
    /// With the scans, and their models.
    Teach(Teaching, Vec<Added>, Vec<Added>),
    Inspect(Inspecting, Vec<Added>),
}

#[derive(Default)]
pub struct State {
    work: Work,
    pub threads: Option<usize>,
    pub callback: Option<Callback>,
    pub inputs: Inputs,
    preview: Option<PathBuf>,
    result: Option<(Made, Report)>,
    /// It holds for as long as only the strength and the weights change.
    pub analysis: Option<Displacement>,
}

impl Work {
    fn cannot(&self, what: &str) -> Failure {
        match self {
            Self::None => Failure::argument("the job was made without a known operation"),
            _ => Failure::argument(format!("this job's operation does not {what}")),
        }
    }

    fn options(&mut self) -> Result<(&'static [Parameter], &mut dyn Parameters), Failure> {
        Ok(match self {
            Self::None | Self::Inspect(..) => return Err(self.cannot("take parameters")),
            Self::Mend(job) => (job.parameters(), job),
            Self::Convert(options) => (Conversion::PARAMETERS, options),
            Self::Learn(options, _) => (learn::Options::PARAMETERS, options),
            Self::Teach(teaching, ..) => (TeachingSettings::PARAMETERS, &mut teaching.settings),
        })
    }
}

impl State {
    pub fn choose(&mut self, operation: &str) -> Result<(), Failure> {
        let known = OPERATIONS.iter().map(|each| each.name).chain([LEARN, TEACH, CONVERT, INFO, COMPARE]);
        self.work = match operation {
            LEARN => Work::Learn(learn::Options::default(), Vec::new()),
            INFO => Work::Inspect(Inspecting::Info { no_noise: false }, Vec::new()),
            COMPARE => Work::Inspect(Inspecting::Compare { heatmap: None }, Vec::new()),
            TEACH => Work::Teach(Teaching::default(), Vec::new(), Vec::new()),
            CONVERT => Work::Convert(Conversion::default()),
            _ => Work::Mend(Job::new(operation).map_err(|_| Error::unknown("operation", operation, known))?),
        };
        Ok(())
    }

    pub fn set(&mut self, name: &str, value: Value) -> Result<(), Failure> {
        if let Work::Inspect(inspecting, _) = &mut self.work {
            return inspecting.set(name, value);
        }
        self.analysis.take_if(|_| name != "strength");
        Ok(self.work.options()?.1.set(name, value)?)
    }

    pub fn set_file(&mut self, name: &str, path: &Path) -> Result<(), Failure> {
        match &mut self.work {
            Work::Inspect(inspecting, _) => return inspecting.set_file(name, path),
            Work::Mend(_) if name == "preview" => {
                self.preview = Some(path.into());
                return Ok(());
            }
            _ => {}
        }
        self.analysis = None;
        let (declared, options) = self.work.options()?;
        scanmend_job::set_file(options, scanmend_job::parameter(declared, name)?, path)?;
        match &mut self.work {
            Work::Mend(job) => job.add_source(path),
            Work::Teach(teaching, ..) => teaching.start = Some(path.into()),
            _ => {}
        }
        Ok(())
    }

    pub fn add_scan(&mut self, path: Option<&Path>) -> Result<(), Failure> {
        let (Work::Learn(_, scans) | Work::Teach(_, scans, _) | Work::Inspect(_, scans)) = &mut self.work else {
            return Err(self.work.cannot("take scans"));
        };
        scans.push(Added::new(path, &mut self.inputs)?);
        Ok(())
    }

    pub fn add_model(&mut self, path: Option<&Path>) -> Result<(), Failure> {
        let Work::Teach(_, _, models) = &mut self.work else { return Err(self.work.cannot("take models")) };
        models.push(Added::new(path, &mut self.inputs)?);
        Ok(())
    }

    pub fn forget_result(&mut self) {
        self.result = None;
    }

    /// Returns the job's message.
    fn keep(&mut self, made: Made, report: Report) -> String {
        let report = &self.result.insert((made, report)).1;
        [std::slice::from_ref(&report.summary), &report.notes()].concat().join("\n")
    }

    pub fn analyse(&mut self, context: &Context) -> Result<String, Failure> {
        self.analysis = None;
        let (Work::Mend(job), None) = (&self.work, &self.inputs.depth) else {
            return Err(self.work.cannot("keep an analysis of these arrays"));
        };
        self.analysis = Some(job.analyse(&self.inputs.with(&*self.inputs.triangulate()?)?, context)?);
        Ok(String::new())
    }

    pub fn output(&self, name: &str) -> Result<Output<'_>, Failure> {
        match &self.analysis {
            Some(kept) if name == "noise" => Ok(Output::Reals(kept.noise().into(), 1)),
            _ => self.made()?.output(name),
        }
    }

    /// On the scans that were added, and on the inputs if one more is needed.
    fn inspect(&mut self, context: &Context) -> Result<String, Failure> {
        let Work::Inspect(inspecting, added) = &mut self.work else { return Err(self.work.cannot("inspect")) };
        let added = std::mem::take(added);
        let mut scans = added.iter().map(Added::scan).collect::<Result<Vec<_>, _>>()?;
        let faces;
        if scans.len() < inspecting.scans() {
            faces = self.inputs.faces_of_scan()?;
            scans.push(self.inputs.scan(&faces)?);
        }
        let (findings, report) = inspecting.run(&scans, context)?;
        Ok(self.keep(Made::Findings(findings), report))
    }

    pub fn run_on_arrays(&mut self, context: &Context) -> Result<String, Failure> {
        let preview = match &self.work {
            Work::Inspect(..) => return self.inspect(context),
            Work::Mend(job) => self.preview.as_ref().map(|path| Preview::open(path, job.sources())).transpose()?,
            _ => None,
        };
        let (made, report) = match (&self.work, &self.inputs.depth) {
            (Work::Mend(job), Some(image)) => {
                let mut outcome = job.run_on_depth(image, Camera::default(), context)?;
                outcome.report.remarks.extend(job.idle_settings(InputKind::DepthImage));
                preview.map(|preview| preview.save_depth(image, &outcome.image, context)).transpose()?;
                (Made::Depth(outcome.image, outcome.camera), outcome.report)
            }
            (Work::Mend(job), None) => {
                let input_faces = self.inputs.triangulate()?;
                let wedges = if job.uses_wedges() { self.inputs.wedges(&input_faces)? } else { None };
                let input = Input { wedges: wedges.as_deref(), ..self.inputs.with(&input_faces)? };
                let Outcome { positions, remap, normals, mut report } = match &mut self.analysis {
                    Some(kept) => job.apply(kept, &input, context),
                    None => job.run(&input, context),
                }?;
                report.remarks.extend(job.idle_settings(input.kind()));
                preview
                    .map(|preview| preview.save_geometry(&input, &positions, remap.as_ref(), context))
                    .transpose()?;
                let made = Geometry {
                    coordinates: self.inputs.coordinates()?.clone(),
                    input_grid: input.grid.cloned(),
                    input_faces: input_faces.clone(),
                    positions,
                    normals: normals.unwrap_or_default(),
                    remap: remap.map(OnceLock::from).unwrap_or_default(),
                    painting: Default::default(),
                    face_lists: Default::default(),
                };
                (Made::Geometry(made.into()), report)
            }
            (Work::Convert(options), Some(image)) => {
                memory::check(size_of_val(&image.values[..]) as f64)?;
                (Made::Depth(image.clone(), options.camera.into()), Report::default())
            }
            (work, _) => return Err(work.cannot("run on these arrays")),
        };
        Ok(self.keep(made, report))
    }

    pub fn run_on_file(&mut self, input: &Path, output: &Path, context: &Context) -> Result<String, Failure> {
        let report = match &self.work {
            Work::Mend(job) => {
                let mut run = FileRun::open_with_preview(input, output, self.preview.as_deref(), context)?;
                run.finish(std::slice::from_ref(job), context)?.report
            }
            Work::Convert(options) => {
                let run = FileRun::open(input, output, context)?;
                let (report, unsaved) = run.convert(options, context)?;
                run.save(&unsaved, context)?;
                report
            }
            work => return Err(work.cannot("run from file to file")),
        };
        Ok(self.keep(Made::File, report))
    }

    pub fn learn(
        &mut self,
        dictionary: Option<&Path>,
        atlas: Option<&Path>,
        context: &Context,
    ) -> Result<String, Failure> {
        if let (Work::Teach(teaching, scans, models), Some(output), None) = (&self.work, dictionary, atlas) {
            let [scans, models] =
                [scans, models].map(|added| added.iter().map(Added::scan).collect::<Result<Vec<_>, _>>());
            let report = teaching.run(&scans?, &models?, output, context)?;
            return Ok(self.keep(Made::File, report));
        }
        let Work::Learn(options, added) = &self.work else { return Err(self.work.cannot("learn into these files")) };
        let scans = added.iter().map(Added::scan).collect::<Result<Vec<_>, _>>()?;
        let report = match (scans.is_empty(), dictionary, atlas) {
            (false, Some(output), _) => {
                scanmend_job::learn(&scans, options, (output, atlas), context, drop)?.save(context)?
            }
            (false, None, _) => return Err(Failure::argument("the dictionary's path is null")),
            (true, _, Some(atlas)) => scanmend_job::draw_atlas(dictionary, atlas).map(|()| Report::default())?,
            (true, _, None) => return Err(Failure::argument("there are no scans to learn from")),
        };
        Ok(self.keep(Made::File, report))
    }

    fn result(&self) -> Result<&(Made, Report), Failure> {
        let none = || Failure::argument("there is no result: the job has not run, or its last run failed");
        self.result.as_ref().ok_or_else(none)
    }

    pub fn made(&self) -> Result<&Made, Failure> {
        Ok(&self.result()?.0)
    }

    pub fn geometry(&mut self) -> Result<&mut Geometry, Failure> {
        self.result()?;
        match &mut self.result {
            Some((Made::Geometry(made), _)) => Ok(made),
            _ => Err(Failure::argument("only a run on positions has faces")),
        }
    }

    pub fn figures(&self) -> serde_json::Value {
        let of_report = self.result.iter().flat_map(|(_, report)| &report.figures);
        match &self.result {
            Some((Made::Findings(findings), _)) => findings.figures.clone(),
            _ => of_report.map(|&(figure, value)| (figure.name(), value)).collect(),
        }
    }

    pub fn figure(&self, name: &str) -> Result<f64, Failure> {
        if let Made::Findings(findings) = self.made()? {
            return findings.figure(name);
        }
        let figures = &self.result()?.1.figures;
        let unknown = || Error::unknown("figure", name, figures.iter().map(|figure| figure.0.name()));
        Ok(figures.iter().rfind(|figure| figure.0.name() == name).ok_or_else(unknown)?.1)
    }
}
