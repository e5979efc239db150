//! Fills the holes of a mesh, a range scan or a depth image.
//!
//! On a mesh: find the loops of open edges, choose the holes among them, span each with a thin
//! plate, shape the plates with the dictionary, and stitch them to the input.

mod draft;
mod fair;
mod faults;
mod guess;
mod islands;
mod least_area;
mod loops;
mod mend;
mod openings;
mod plan;
mod projected;
mod remesh;
mod rim;
mod seams;
pub mod shaping;
mod sheets;
mod stitch;
mod web;

pub use draft::{Draft, DraftHole, draft};
pub use shaping::rehearse;

use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Error, Input, InputKind};

use crate::depth::{self, ForDepth, Request};
use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::{CameraSettings, Holes, Kind, Method, Scope, parameters};
use crate::report::{Figure, Report, counted};
use crate::stored::Stored;

pub static OPERATION: Operation = Operation {
    name: "fill",
    label: "Fill Holes",
    help: "Fill the holes of a mesh or a depth image, and carry its creases through them",
    parameters: Options::PARAMETERS,
    steps: Scope::FILLING,
    new_task: || Box::new(Options::default()),
};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        /// A dictionary from the train command, in place of the built-in one
        dictionary("Dictionary"): Option<Stored> = Kind::File,
        ..holes: Holes,
        ..depth: ForDepth,
        ..camera: CameraSettings,
    }
}

impl Options {
    fn request(&self) -> Request<'_> {
        Request {
            strength: 0.0,
            fill: Some(&self.holes),
            enlarge: None,
            method: self.depth.method,
            dictionary: self.dictionary.as_ref(),
            published: &self.depth.published,
            camera: self.camera.into(),
        }
    }
}

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        if input.is_range_scan() {
            return depth::restore_scan(input, &self.request(), context);
        }
        fill(input, &self.holes, self.dictionary.as_ref(), context)
    }

    fn run_on_depth(&self, image: &DepthImage, context: &Context) -> Result<DepthOutcome, Error> {
        self.check()?;
        depth::restore_image(image, &self.request(), context)
    }

    fn case(&self, kind: InputKind) -> (InputKind, Method) {
        self.request().case(kind)
    }

    fn memory(&self, size: Size) -> f64 {
        Work::Fill.bytes(size)
    }

    fn camera(&self) -> Camera {
        self.camera.into()
    }
}

/// Fills the holes of a mesh that has passed [`Input::check`].
pub fn fill_mesh(
    input: &Input,
    holes: &Holes,
    dictionary: Option<&Stored>,
    context: &Context,
) -> Result<Filled, Error> {
    if input.triangles.is_empty() {
        return Err(Error::NoFaces);
    }
    context.install(|| {
        let mut plan = plan::Plan::new(input, holes, &context.span(0.0, 0.45))?;
        let mut draft = Draft::new(&plan);
        shaping::restore(&mut draft, dictionary, &context.span(0.45, 0.9))?;
        draft.hand_back(&mut plan, context);
        drop(draft);
        context.report(0.95)?;
        let (positions, mut remap) = stitch::stitch(input, &plan);
        remap.group.clone_from(&holes.group);
        let left = std::mem::take(&mut plan.left);
        let report = report(plan, remap.added_triangles);
        context.report(1.0)?;
        Ok(Filled { outcome: Outcome { positions, remap: Some(remap), normals: None, report }, left })
    })
}

fn report(plan: plan::Plan, new_faces: usize) -> Report {
    let mut summary = match (plan.sites.len(), plan.holes_left) {
        (0, 0) => "found no holes".into(),
        (0, _) => "filled no holes".into(),
        (filled, _) => format!("filled {} with {}", counted(filled, "hole"), counted(new_faces, "triangle")),
    };
    let left = [(plan.holes_left, "hole"), (plan.borders_left, "outer border")];
    let left: Vec<String> =
        left.iter().filter(|(count, _)| *count > 0).map(|&(count, what)| counted(count, what)).collect();
    if !left.is_empty() {
        summary += &format!("; left {} open", left.join(" and "));
    }
    let figures = vec![(Figure::HolesFilled, plan.sites.len() as f64), (Figure::HolesLeft, plan.holes_left as f64)];
    Report { undone: plan.notes, ..Report::new(summary, figures) }
}

/// The openings of a mesh, as [`fill`] sees them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Survey {
    /// The edges of what is filled by default.
    pub holes: Vec<Vec<[u32; 2]>>,
    /// Those of what stays open by default.
    pub outer_borders: Vec<Vec<[u32; 2]>>,
}

/// Call it within [`Context::install`].
pub fn survey(mesh: &mut scanmend_geometry::OrientedMesh) -> Survey {
    let positions: Vec<[f64; 3]> = mesh.points.iter().map(|&point| point.into()).collect();
    let input = Input { positions: &positions, triangles: &mesh.triangles, ..Input::default() };
    let mut survey = Survey::default();
    for opening in openings::find_openings(&mut sheets::Sheets::new(&input)).0 {
        let own = if opening.is_outer { &mut survey.outer_borders } else { &mut survey.holes };
        own.push(opening.edges().map(|edge| [edge.from, edge.to]).collect());
    }
    survey
}

pub struct Filled {
    pub outcome: Outcome,
    pub left: Vec<LeftOpen>,
}

/// An opening that could not be closed.
pub struct LeftOpen {
    /// The input's, along it.
    pub vertices: Vec<u32>,
}

/// The outcome of [`fill_mesh`].
pub fn fill(input: &Input, holes: &Holes, dictionary: Option<&Stored>, context: &Context) -> Result<Outcome, Error> {
    Ok(fill_mesh(input, holes, dictionary, context)?.outcome)
}
