//! What every operation is and gives, for front ends that treat them all alike.

use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Error, Input, InputKind, Remap};
use serde::Serialize;

use crate::memory::Size;
use crate::parameters::{Method, Parameter, Parameters, Scope};
use crate::report::Report;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Operation {
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub parameters: &'static [Parameter],
    /// Which of denoising and filling it does.
    #[serde(skip)]
    pub steps: Scope,
    /// Makes the options, at their defaults.
    #[serde(skip)]
    pub new_task: fn() -> Box<dyn Task>,
}

impl Operation {
    /// A line for each parameter that `is_set` in `task`, and has no effect on this `kind` of input.
    pub fn idle_settings(&self, task: &dyn Task, kind: InputKind, is_set: impl Fn(&str) -> bool) -> Vec<String> {
        let (kind, method) = task.case(kind);
        let line = |&Parameter { name, scope, unless, .. }: &Parameter| {
            let (scope, input) = (scope.and(self.steps), kind.name());
            let reason = if !scope.meets(Scope::of_kind(kind)) {
                format!("when {} works on a {input}", self.name)
            } else if !scope.meets(Scope::of(kind, method)) {
                format!("on a {input} with the {} method", Method::NAMED[method as usize].1)
            } else {
                format!("beside {}", unless.iter().find(|other| is_set(other))?)
            };
            Some(format!("the setting {name} has no effect {reason}"))
        };
        self.parameters.iter().filter(|parameter| is_set(parameter.name)).filter_map(line).collect()
    }
}

/// An operation with its options.
pub trait Task: Parameters + Send + Sync {
    /// On a mesh, a point cloud or a range scan.
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error>;

    fn run_on_depth(&self, image: &DepthImage, context: &Context) -> Result<DepthOutcome, Error>;

    /// What took a depth image that is given to this task, as far as the user has said.
    fn camera(&self) -> Camera {
        Camera::default()
    }

    /// What this kind of input is treated as, and the method that runs on it, which is never `Auto`.
    fn case(&self, kind: InputKind) -> (InputKind, Method) {
        (kind, Method::Trained)
    }

    /// The bytes that a run takes at its peak, on top of its input.
    fn memory(&self, size: Size) -> f64;

    /// The bytes of a larger result. A run on geometry checks them itself, as they depend on the selection.
    fn result_memory(&self, _: Size) -> f64 {
        0.0
    }

    /// Whether it makes a mesh of points.
    fn makes_faces(&self) -> bool {
        false
    }

    /// Whether it needs to know where the seams are, as [`Input::wedges`].
    fn uses_wedges(&self) -> bool {
        false
    }

    /// Whether it reads a cloud's [`Input::normals`], which take time to get from a file.
    fn uses_normals(&self) -> bool {
        self.makes_faces()
    }

    /// About how many times as many vertices or pixels the result has. `None` if only the input can tell.
    fn growth(&self) -> Option<f64> {
        Some(1.0)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outcome {
    pub positions: Vec<[f64; 3]>,
    /// `None` if the vertices only moved.
    pub remap: Option<Remap>,
    /// A unit normal for each vertex, if they were asked for.
    pub normals: Option<Vec<[f32; 3]>>,
    pub report: Report,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DepthOutcome {
    pub image: DepthImage,
    /// The task's camera, adjusted to the new image's size.
    pub camera: Camera,
    /// How far the image's outline moved to the right and down, in the input's pixels.
    pub offset: f64,
    pub report: Report,
}
