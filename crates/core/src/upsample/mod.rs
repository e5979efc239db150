//! Raises the resolution of a mesh, a point cloud, a range scan or a depth image.

mod cloud;
pub mod curved;
mod cuts;
mod mesh;
mod pattern;
mod quads;

use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Error, Input, InputKind};

use crate::crop::{Reach, Span, locally};
use crate::depth::{self, ForDepth, GridUpsampling, Request};
use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::{CameraSettings, Kind, Method, Scope, parameters};
use crate::stored::Stored;

/// How far round a selection the passes look.
const REACH: Reach = Reach { edges: 20, length: 0.0, spans: Span::Nothing };

pub static OPERATION: Operation = Operation {
    name: "upsample",
    label: "Upsample",
    help: "Raise the resolution of a mesh, a point cloud or a depth image, and keep its edges",
    parameters: Options::PARAMETERS,
    steps: Scope::ALL,
    new_task: || Box::new(Options::default()),
};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        /// How many times shorter edges become
        factor("Factor", unless edge_length): usize = Kind::Number { default: 2.0, least: 1.0, most: 1000.0, usual_most: 8.0, whole: true },
        /// In place of a factor: add vertices only where they are farther apart than about this
        edge_length("Edge length" for Scope::MESHES.or(Scope::CLOUDS)): Option<f64> = Kind::Length,
        /// A dictionary from the train command, in place of the built-in one
        dictionary("Dictionary"): Option<Stored> = Kind::File,
        ..enlarging: GridUpsampling,
        ..depth: ForDepth,
        ..camera: CameraSettings,
    }
}

impl Options {
    fn request(&self) -> Result<Request<'_>, Error> {
        if self.edge_length.is_some() {
            return Err(Error::Unsuitable("a depth image or range scan takes a factor, not an edge length".into()));
        }
        Ok(Request {
            strength: 1.0,
            fill: None,
            enlarge: Some((self.factor, &self.enlarging)),
            noise_width: None,
            stripes_are_noise: None,
            method: self.depth.method,
            dictionary: self.dictionary.as_ref(),
            published: &self.depth.published,
            camera: self.camera.into(),
        })
    }
}

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        if input.is_range_scan() {
            depth::restore_scan(input, &self.request()?, context)
        } else if input.triangles.is_empty() {
            cloud::upsample(input, self.factor, self.edge_length, self.dictionary.as_ref(), context)
        } else {
            locally(input, REACH, context, |input| mesh::upsample(input, self, context))
        }
    }

    fn run_on_depth(&self, image: &DepthImage, context: &Context) -> Result<DepthOutcome, Error> {
        self.check()?;
        depth::restore_image(image, &self.request()?, context)
    }

    fn case(&self, kind: InputKind) -> (InputKind, Method) {
        self.request().map_or((kind, Method::Trained), |request| request.case(kind))
    }

    fn memory(&self, size: Size) -> f64 {
        Work::Upsample.bytes(size)
    }

    fn result_memory(&self, size: Size) -> f64 {
        let is_published = size.kind == InputKind::DepthImage && self.case(size.kind).1 != Method::Trained;
        let work = if is_published { Work::UpsampledByPublished } else { Work::Upsampled };
        work.bytes(size.times(self.growth().unwrap_or(1.0)))
    }

    fn camera(&self) -> Camera {
        self.camera.into()
    }

    fn growth(&self) -> Option<f64> {
        self.edge_length.is_none().then(|| (self.factor as f64).powi(2))
    }
}
