//! Trains dictionaries on damaged copies of clean meshes.
//!
//! The forward pass is the one that the operations run; this crate adds examples, gradients and an
//! optimiser.

mod backward;
mod checkpoint;
mod curriculum;
pub mod depth;
mod divergence;
mod error;
pub mod fine_tuning;
mod hole_samples;
mod learner;
mod mesh_samples;
mod optimiser;
mod sample;
mod sources;
pub mod synthesis;
mod trainer;

pub use curriculum::Options;
pub use error::Error;
pub use learner::Event;
pub use sources::{Source, mesh_paths, paired_paths, read_shapes};
pub use trainer::train;
