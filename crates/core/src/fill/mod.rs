//! Fills the holes of a mesh, a range scan or a depth image.

use crate::denoise::Method;
use crate::depth::{self, Camera, DepthImage, Request};
use crate::operation::{DepthOutcome, Input, Kind, Operation, Outcome, Task, parameters};
use crate::stored::Stored;
use crate::{Context, Error, published};

pub static OPERATION: Operation = Operation {
    name: "fill",
    label: "Fill Holes",
    help: "Fill the holes of a mesh or a depth image, and carry its creases through them",
    parameters: Options::PARAMETERS,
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
        group("Group"): Option<String> = Kind::Name,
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
    pub struct ForDepth in Depth {
        /// trained uses a dictionary trained on clean shapes; global learns one from the image itself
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

    fn camera(&self) -> Camera {
        self.camera
    }
}

/// Fills the holes of a mesh that has passed [`Input::check`].
pub fn fill(_: &Input, _: &Holes, _: Option<&Stored>, _: &Context) -> Result<Outcome, Error> {
    todo!()
}
