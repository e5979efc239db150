//! Fills the holes of a mesh, a range scan or a depth image.

mod base;
mod boundary;
mod cap_mesh;
mod closure;
mod collisions;
mod initial_cap;
mod initial_fill;
mod islands;
mod least_area;
mod local_search;
mod mesh;
mod openings;
mod plan;
mod projected;
mod shaping;
mod site;
mod soundness;
mod stitch;

pub use initial_fill::{CapRanges, InitialFill, initial_fill};
pub use mesh::{Filled, LeftOpen, fill, fill_mesh};
pub use openings::{Survey, survey};
pub use shaping::rehearse;

use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Error, Input, InputKind};

use crate::depth::{self, ForDepth, Request};
use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::{CameraSettings, Holes, Kind, Method, Scope, parameters};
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
            noise_width: None,
            stripes_are_noise: None,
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
