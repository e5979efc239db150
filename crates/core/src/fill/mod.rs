//! Fills the holes of a mesh, a range scan or a depth image.
//!
//! On a mesh: find the loops of open edges, choose the holes among them, span each with a thin
//! plate, shape the plates with the dictionary, and stitch them to the input.

mod cholesky;
mod draft;
mod fair;
mod faults;
mod guess;
mod islands;
mod least_area;
mod loops;
mod mend;
mod openings;
mod patch;
mod plan;
mod projected;
mod remesh;
mod rim;
mod seams;
pub mod shaping;
mod sheets;
mod spread;
mod stitch;
mod web;

pub use draft::{Draft, DraftHole, draft};
pub use patch::Patch;
pub use shaping::rehearse;
pub(crate) use spread::Values;

use crate::depth::{self, Camera, DepthImage, Request};
use crate::operation::{
    Account, DepthOutcome, Input, InputKind, Kind, Method, Operation, Outcome, Scope, Task, parameters,
};
use crate::stored::Stored;
use crate::{Context, Error, published};

pub static OPERATION: Operation = Operation {
    name: "fill",
    label: "Fill Holes",
    help: "Fill the holes of a mesh or a depth image, and carry its creases through them",
    parameters: Options::PARAMETERS,
    steps: Scope::FILLING,
    new_task: || Box::new(Options::default()),
};

parameters! {
    /// Which holes to fill.
    #[derive(Debug, Clone)]
    pub struct Holes in Main {
        /// Leave holes that are wider than this; in a depth image it is in pixels
        max_size("Largest hole"): Option<f64> = Kind::Length,
        /// Close the outer border of an open scan too
        all("Close everything"): bool = Kind::Flag,
        /// Put the new faces in a group of this name
        group("Group" for Scope::MESHES.or(Scope::RANGE_SCANS)): Option<String> = Kind::Name,
    }
}

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        /// A dictionary from the train command, in place of the built-in one
        dictionary("Dictionary"): Option<Stored> = Kind::File,
        ..holes: Holes,
        ..depth: ForDepth,
        ..camera: Camera,
    }
}

parameters! {
    /// The choice of method, for operations that have it only on depth images and range scans.
    #[derive(Debug, Clone)]
    pub struct ForDepth in Depth for (Scope::GRIDS) {
        /// trained uses a dictionary trained on clean shapes; global learns one from the image itself; auto is trained unless a setting of that method is given
        method("Method"): Method = Method::KIND,
        ..published: published::Options,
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
            camera: self.camera,
        }
    }
}

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        if input.is_range_scan() {
            return depth::mend_scan(input, &self.request(), context);
        }
        fill(input, &self.holes, self.dictionary.as_ref(), context)
    }

    fn run_on_depth(&self, image: &DepthImage, context: &Context) -> Result<DepthOutcome, Error> {
        self.check()?;
        depth::mend_image(image, &self.request(), context)
    }

    fn case(&self, kind: InputKind) -> (InputKind, Method) {
        self.request().case(kind)
    }

    fn camera(&self) -> Camera {
        self.camera
    }
}

/// Fills the holes of a mesh that has passed [`Input::check`].
pub fn fill(input: &Input, holes: &Holes, dictionary: Option<&Stored>, context: &Context) -> Result<Outcome, Error> {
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
        let (positions, mut topology) = stitch::stitch(input, &plan);
        topology.group.clone_from(&holes.group);
        let account = account(plan, topology.triangles.len() - topology.old_triangles);
        context.report(1.0)?;
        Ok(Outcome { positions, topology: Some(topology), normals: None, account })
    })
}

fn account(plan: plan::Plan, new_faces: usize) -> Account {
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
    let figures = vec![("holes_filled", plan.sites.len() as f64), ("holes_left", plan.holes_left as f64)];
    Account { summary, figures, notes: plan.notes }
}

fn counted(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}

/// The openings of a mesh, as [`fill`] sees them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Survey {
    /// What is filled by default.
    pub holes: usize,
    /// What stays open by default.
    pub outer_borders: usize,
}

/// Counts the openings of a mesh that has passed [`Input::check`]. Call it within [`Context::install`].
pub fn survey(input: &Input) -> Survey {
    let (openings, _) = openings::find_openings(&mut sheets::Sheets::new(input));
    let outer_borders = openings.iter().filter(|opening| opening.is_outer).count();
    Survey { holes: openings.len() - outer_borders, outer_borders }
}
