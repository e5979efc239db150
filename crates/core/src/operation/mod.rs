//! Operations by name, for front ends that treat them all alike.
//!
//! To add one: declare its options with `parameters!`, implement [`Task`], and list it in
//! [`OPERATIONS`].

mod input;
mod parameter;

use serde::Serialize;

pub use input::Input;
pub(crate) use parameter::parameters;
pub use parameter::{Kind, Parameter, Parameters, Setting, Value};

use crate::geometry::Triangle;
use crate::{Context, Error};

pub static OPERATIONS: &[Operation] = &[crate::denoise::OPERATION];

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Operation {
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub parameters: &'static [Parameter],
    /// The embedded dictionaries that results depend on.
    #[serde(skip)]
    pub built_in: &'static [u8],
    /// Makes the options, at their defaults.
    #[serde(skip)]
    pub new_task: fn() -> Box<dyn Task>,
}

impl Operation {
    pub fn named(name: &str) -> Result<&'static Self, Error> {
        let known = OPERATIONS.iter().map(|operation| operation.name);
        OPERATIONS
            .iter()
            .find(|operation| operation.name == name)
            .ok_or_else(|| Error::unknown("operation", name, known))
    }
}

/// An operation with its options.
pub trait Task: Parameters + Send + Sync {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub positions: Vec<[f64; 3]>,
    /// `None` if the vertices only moved.
    pub topology: Option<Topology>,
    /// One line that tells a user what was found and done.
    pub summary: String,
    /// The same for programs. Lengths are in the input's units.
    pub figures: Vec<(&'static str, f64)>,
}

/// The triangles of a result, and where its elements should take their attributes from.
#[derive(Debug, Clone, PartialEq)]
pub struct Topology {
    pub triangles: Vec<Triangle>,
    /// For each vertex, the input vertex that it is, or for a new one the nearest.
    pub source_vertices: Vec<u32>,
    /// The same for each triangle.
    pub source_faces: Vec<u32>,
}

impl Topology {
    /// That of an operation which adds nothing.
    pub fn unchanged(vertices: usize, triangles: &[Triangle]) -> Self {
        Self {
            triangles: triangles.to_vec(),
            source_vertices: (0..vertices as u32).collect(),
            source_faces: (0..triangles.len() as u32).collect(),
        }
    }
}
