//! The operation `repair`, which is a chain because it fills what it has had to cut out.

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Error, Input};

use super::steps::Steps;
use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::Scope;
use crate::repair::Options;

pub static OPERATION: Operation = Operation {
    name: "repair",
    label: "Repair",
    help: "Remove a mesh's debris, fins and broken faces, make it manifold and undo its self-intersections",
    parameters: Options::PARAMETERS,
    steps: Scope::MESHES,
    new_task: || Box::new(Options::default()),
};

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        if input.triangles.is_empty() {
            return Err(Error::NoFaces);
        }
        context.install(|| {
            let mut steps = Steps::new(*input, self);
            steps.judge(&context.span(0.0, 0.2))?;
            steps.untangle(&context.span(0.2, 1.0))?;
            context.report(1.0)?;
            Ok(steps.finish(Vec::new(), 0))
        })
    }

    fn run_on_depth(&self, _: &DepthImage, _: &Context) -> Result<DepthOutcome, Error> {
        Err(Error::Unsuitable("this is a depth image, which has no faces to repair: restore it".into()))
    }

    fn memory(&self, size: Size) -> f64 {
        Work::Repair.bytes(size)
    }
}
