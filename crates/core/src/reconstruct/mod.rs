//! Meshes a point cloud: a first mesh through some of the points, which dictionary learning then fits to all.

mod learn;
mod run;
mod sheets;
mod sides;
mod station;

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Error, Input, InputKind};

use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::{Kind, Method, Scope, Side, parameters};
use crate::stored::Stored;

pub static OPERATION: Operation = Operation {
    name: "reconstruct",
    label: "Reconstruct",
    help: "Make a mesh from a point cloud",
    parameters: Options::PARAMETERS,
    steps: Scope::ALL,
    new_task: || Box::new(Options::default()),
};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        /// About how many vertices the mesh gets; one for three points unless it is set
        vertices("Vertices"): Option<usize> = Kind::Automatic { least: 4.0, most: 1e8, whole: true },
        /// Fill the gaps that the scanner missed, so that the mesh is closed
        close("Close gaps"): bool = Kind::Flag,
        /// A dictionary for clouds from the train command, in place of the built-in one
        dictionary("Dictionary"): Option<Stored> = Kind::File,
        ..side: Side,
        ..learning: Learning,
    }
}

parameters! {
    #[derive(Debug, Clone, PartialEq)]
    pub struct Learning in Method {
        /// The power of a point's distance from the mesh; the lower, the less far points pull
        q("Distance power"): f64 = Kind::Number { default: 0.3, least: 0.01, most: 2.0, usual_most: 2.0, whole: false },
        /// How much even triangles count
        edge_weight("Edge weight"): f64 =
            Kind::Number { default: 2.5, least: 0.0, most: 1000.0, usual_most: 25.0, whole: false },
        /// How much it counts that faces agree with the points' normals
        normal_weight("Normal weight"): f64 =
            Kind::Number { default: 1.6, least: 0.0, most: 100.0, usual_most: 10.0, whole: false },
        /// Rounds of learning, where 0 gives the first mesh; unless it is set, until the energy settles
        rounds("Rounds"): Option<usize> = Kind::Automatic { least: 0.0, most: 1000.0, whole: true },
    }
}

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        context.install(|| run::reconstruct(input, self, context))
    }

    fn run_on_depth(&self, _: &DepthImage, _: &Context) -> Result<DepthOutcome, Error> {
        Err(Error::Unsuitable("this is a depth image; restore it with --intrinsics to a .ply or .obj file".into()))
    }

    fn case(&self, _: InputKind) -> (InputKind, Method) {
        (InputKind::Cloud, Method::Trained)
    }

    fn memory(&self, size: Size) -> f64 {
        Work::Reconstruct.bytes(size)
    }

    fn makes_faces(&self) -> bool {
        true
    }
}
