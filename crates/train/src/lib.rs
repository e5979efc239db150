//! Trains a denoising dictionary on noisy copies of clean meshes.
//!
//! The forward pass is the one that `denoise` runs; this crate adds examples, gradients and an
//! optimiser.

mod backward;
mod checkpoint;
pub mod depth;
mod error;
mod learner;
mod lesson;
mod optimiser;
mod sources;
pub mod synthesis;
mod trainer;

pub use error::Error;
pub use sources::read_shapes;
pub use trainer::{Event, Options, Score, train};
