//! Meshes a point cloud by dictionary learning (Xiong and others 2014).

use crate::depth::{Camera, DepthImage};
use crate::operation::{DepthOutcome, Input, Kind, Operation, Outcome, Task, parameters};
use crate::{Context, Error};

pub static OPERATION: Operation = Operation {
    name: "reconstruct",
    label: "Reconstruct",
    help: "Make a mesh from a point cloud",
    parameters: Options::PARAMETERS,
    new_task: || Box::new(Options::default()),
};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        /// About how many vertices the mesh gets
        vertices("Vertices"): Option<usize> = Kind::Automatic { least: 4.0, most: 1e8, whole: true },
        /// Fill the gaps that the scanner missed
        close("Close gaps"): bool = Kind::Flag,
    }
}

impl Task for Options {
    fn run(&self, _: &Input, _: &Context) -> Result<Outcome, Error> {
        todo!()
    }

    fn run_on_depth(&self, _: &DepthImage, _: &Context) -> Result<DepthOutcome, Error> {
        Err(Error::Unsuitable("this is a depth image; restore it with --intrinsics to a .ply or .obj file".into()))
    }

    fn camera(&self) -> Camera {
        Camera::default()
    }
}
