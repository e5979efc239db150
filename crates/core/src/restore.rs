//! The one-step repair: fill, then denoise.

use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Chain, Context, Error, Input, InputKind};

use crate::depth::{self, Request};
use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::{Holes, Method, Scope, parameters};
use crate::{denoise, fill};

pub static OPERATION: Operation = Operation {
    name: "restore",
    label: "Restore",
    help: "Fill the holes and remove the noise of a mesh, a range scan or a depth image",
    parameters: Options::PARAMETERS,
    steps: Scope::ALL,
    new_task: || Box::new(Options::default()),
};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        ..denoise: denoise::Options,
        ..holes for (Scope::MESHES.or(Scope::GRIDS)): Holes,
    }
}

impl Options {
    fn request(&self) -> Request<'_> {
        Request { fill: Some(&self.holes), ..self.denoise.request() }
    }
}

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        if input.is_range_scan() {
            return depth::restore_scan(input, &self.request(), context);
        }
        if input.triangles.is_empty() {
            return self.denoise.run(input, context);
        }
        let filled = fill::fill(input, &self.holes, None, &context.span(0.0, 0.3))?;
        let mut chain = Chain::new(*input);
        chain.push(filled.positions, filled.remap, filled.normals);
        let denoised = self.denoise.run(&chain.input(), &context.span(0.3, 1.0))?;
        chain.push(denoised.positions, denoised.remap, denoised.normals);
        let (positions, remap, normals) = chain.finish();
        Ok(Outcome { positions, remap, normals, report: filled.report.then(denoised.report) })
    }

    fn run_on_depth(&self, image: &DepthImage, context: &Context) -> Result<DepthOutcome, Error> {
        self.check()?;
        depth::restore_image(image, &self.request(), context)
    }

    fn case(&self, kind: InputKind) -> (InputKind, Method) {
        (kind, self.denoise.published.method(self.denoise.method, kind))
    }

    fn memory(&self, size: Size) -> f64 {
        Work::Fill.bytes(size).max(Work::Copy.bytes(size) + self.denoise.memory(size))
    }

    fn camera(&self) -> Camera {
        self.denoise.camera.into()
    }
}
