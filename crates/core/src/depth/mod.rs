//! Depth images and range scans.

mod image;

pub use image::{Camera, DepthImage, Grid};

use crate::denoise::Method;
use crate::geometry::Triangle;
use crate::operation::{DepthOutcome, Input, Kind, Outcome, choices, parameters};
use crate::stored::Stored;
use crate::{Context, Error, published};

choices! {
    pub enum Way {
        Auto = "auto",
        Project = "project",
        Insert = "insert",
    }
}

parameters! {
    #[derive(Debug, Clone)]
    pub struct Enlarging in Depth {
        /// How a depth image gains pixels
        way("Way"): Way = Way::KIND,
        /// Align the first pixels' centres
        align_corners("Align corners"): bool = Kind::Flag,
    }
}

/// What an operation wants of a depth image or a range scan.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// 0 leaves known pixels as they are.
    pub strength: f64,
    pub fill: Option<&'a crate::fill::Holes>,
    /// How many times as many rows and columns.
    pub enlarge: Option<(usize, &'a Enlarging)>,
    pub method: Method,
    pub dictionary: Option<&'a Stored>,
    pub published: &'a published::Options,
    pub camera: Camera,
}

pub fn mend_image(_: &DepthImage, _: &Request, _: &Context) -> Result<DepthOutcome, Error> {
    todo!()
}

/// The input must have a grid.
pub fn mend_scan(_: &Input, _: &Request, _: &Context) -> Result<Outcome, Error> {
    todo!()
}

/// The image as a mesh that breaks at depth jumps.
pub fn to_mesh(_: &DepthImage, _: &Camera) -> Result<(Vec<[f64; 3]>, Vec<Triangle>), Error> {
    todo!()
}
