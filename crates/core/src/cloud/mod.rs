//! Operations on point clouds.

pub mod passes;

use crate::operation::{Input, Kind, Outcome, parameters};
use crate::{Context, Error, denoise};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Cloud {
        /// Drop the points of a cloud that lie on no surface
        remove_outliers("Remove outliers"): bool = Kind::Flag,
        /// Give a cloud consistently oriented normals
        normals("Normals"): bool = Kind::Flag,
    }
}

impl Options {
    pub(crate) fn is_wanted(&self) -> bool {
        self.remove_outliers || self.normals
    }
}

pub fn denoise(_: &Input, _: &denoise::Options, _: &Context) -> Result<Outcome, Error> {
    todo!()
}

/// Adds points until they are `factor` times closer, or no farther apart than `spacing` if it is given.
pub fn upsample(_: &Input, _factor: usize, _spacing: Option<f64>, _: &Context) -> Result<Outcome, Error> {
    todo!()
}
