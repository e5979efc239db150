//! From a raw scan to a finished mesh or a printable solid: repair, fill, denoise and simplify in a row.

pub mod repairing;
mod solid;
mod steps;

use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Error, Input, InputKind, OrientedMesh};

use self::steps::Steps;
use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::{Holes, Kind, Method, Scope, Side, parameters};
use crate::repair::{self, Origin};
use crate::report::{Figure, Report, counted};
use crate::{fill, reconstruct, restore, simplify};

pub static OPERATION: Operation = Operation {
    name: "clean",
    label: "Clean",
    help: "Finish a raw scan in one step: remove its debris, fill its holes and remove its noise",
    parameters: Options::PARAMETERS,
    steps: Scope::ALL,
    new_task: || Box::new(Options::default()),
};

const SHAPES: Scope = Scope::MESHES.or(Scope::CLOUDS).or(Scope::RANGE_SCANS);

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        /// Make a closed solid that can be printed, with a flat base where the scan is open; or else fail
        solid("Printable solid" for SHAPES): bool = Kind::Flag,
        /// The most triangles that the result may have
        faces("Faces" for SHAPES): Option<usize> = Kind::Automatic { least: 1.0, most: 1e9, whole: true },
        ..repair: repair::Options,
        ..side: Side,
        ..restore for (Scope::MESHES.or(Scope::DEPTH_IMAGES)): restore::Options,
    }
}

impl Options {
    fn clean(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        let mut steps = Steps::new(*input, &self.repair);
        let (is_cloud, end) = (input.triangles.is_empty(), if self.solid || self.faces.is_some() { 0.6 } else { 1.0 });
        let stage = |from: f64, to: f64| context.span(from * end, to * end);
        let mut reports = Vec::new();
        if is_cloud {
            let meshing = reconstruct::Options { close: self.solid, side: self.side.clone(), ..Default::default() };
            reports.push(steps.run(&meshing, &stage(0.0, 0.7))?);
            steps.is_scanned = self.repair.treat_as != Origin::Modelled;
            steps.tidy(&stage(0.7, 0.75))?;
            reports.push(steps.fill(&Holes::default(), &stage(0.75, 0.85))?);
        } else {
            steps.judge(&stage(0.0, 0.05))?;
            steps.tidy(&stage(0.05, 0.15))?;
            // A solid's outer borders wait until the noise is gone, so that its base stays flat.
            let holes = &self.restore.holes;
            let is_asked = holes.all || holes.max_size.is_some();
            if steps.is_scanned || is_asked {
                reports
                    .push(steps.fill(&Holes { all: holes.all && !self.solid, ..holes.clone() }, &stage(0.15, 0.35))?);
            } else if !self.solid {
                reports.push(left_open(&steps.input()));
            }
            if self.repair.treat_as != Origin::Modelled {
                reports.push(steps.run(&self.restore.denoise, &stage(0.35, 0.85))?);
            }
        }
        steps.untangle(&stage(0.85, 1.0))?;

        let simplifies_from = if self.solid { 0.8 } else { end };
        if self.solid {
            let last = if self.faces.is_some() { simplifies_from } else { 1.0 };
            reports.push(solid::close(&mut steps, self.restore.holes.group.as_ref(), &context.span(end, last))?);
        }
        if let Some(most) = self.faces {
            let lighter = simplify::Options { faces: self.faces, tolerance: None };
            let mut report = steps.run(&lighter, &context.span(simplifies_from, 0.97))?;
            if self.solid {
                let reached = steps.input().triangles.len();
                let closed = solid::close(&mut steps, self.restore.holes.group.as_ref(), &context.span(0.97, 1.0))?;
                report.figures.extend(closed.values(Figure::Volume).map(|volume| (Figure::Volume, volume)));
                let count = steps.input().triangles.len();
                if count > most.max(reached) {
                    report.undone.push(format!("it has {count} faces, as with {reached} it was no solid"));
                }
            }
            reports.push(report);
        }
        context.report(1.0)?;
        Ok(steps.finish(reports, usize::from(is_cloud)))
    }
}

/// Says that the openings of a modelled mesh stay.
fn left_open(input: &Input) -> Report {
    let survey = fill::survey(&mut OrientedMesh::new(input.positions, input.triangles));
    let count = survey.holes.len() + survey.outer_borders.len();
    let remark = format!(
        "left {} open, as the mesh is modelled; set treat_as to scanned if it is not, or solid to close it",
        counted(count, "opening")
    );
    Report { remarks: (count > 0).then_some(remark).into_iter().collect(), ..Report::default() }
}

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        if self.solid && input.weights.is_some_and(|weights| weights.contains(&0.0)) {
            return Err(Error::Unsuitable(
                "a solid is made of the whole mesh: select all of it, or set no weights".into(),
            ));
        }
        context.install(|| self.clean(input, context))
    }

    fn run_on_depth(&self, image: &DepthImage, context: &Context) -> Result<DepthOutcome, Error> {
        self.check()?;
        if self.solid {
            let advice = "this is a depth image; clean it with --intrinsics to a .ply file, and make a solid of that";
            return Err(Error::Unsuitable(advice.into()));
        }
        self.restore.run_on_depth(image, context)
    }

    fn case(&self, kind: InputKind) -> (InputKind, Method) {
        match kind {
            InputKind::Cloud | InputKind::RangeScan => (InputKind::Cloud, Method::Trained),
            _ => self.restore.case(kind),
        }
    }

    fn memory(&self, size: Size) -> f64 {
        match size.kind {
            InputKind::DepthImage => self.restore.memory(size),
            InputKind::Mesh => {
                let lighter = self.faces.map_or(0.0, |_| simplify::Options::default().memory(size));
                self.repair.memory(size).max(2.0 * Work::Copy.bytes(size) + self.restore.memory(size).max(lighter))
            }
            _ => Work::Reconstruct.bytes(size),
        }
    }

    fn camera(&self) -> Camera {
        self.restore.camera()
    }

    fn makes_faces(&self) -> bool {
        true
    }

    fn uses_wedges(&self) -> bool {
        self.solid || self.faces.is_some()
    }
}
