//! Prepares a point cloud, and moves its points onto their surface, for the operations that take one.

mod clutter;
mod evening;
pub(crate) mod neighbours;
mod outliers;
pub mod passes;
pub(crate) mod prepared;
pub(crate) mod samples;
pub(crate) mod side;
