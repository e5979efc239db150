//! Operations on point clouds.

mod denoise;
pub(crate) mod neighbours;
mod normals;
pub mod passes;
pub(crate) mod samples;
pub(crate) mod sifted;
mod smoothing;
mod strays;
mod upsample;

pub use denoise::denoise;
pub use upsample::upsample;

use crate::operation::{Kind, parameters};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Cloud for (Scope::CLOUDS) {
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
