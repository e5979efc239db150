//! Restores 3D scans with learned sparse dictionaries.
//!
//! Data flows one way: surface → patches → codes → estimates → merge → surface.
//! [`geometry`] knows nothing of patches, [`patch`] nothing of dictionaries, and [`coding`] sees
//! only matrices. An operation such as [`denoise`] composes the three.

pub mod coding;
mod context;
pub mod denoise;
mod error;
pub mod geometry;
pub mod lanes;
pub mod operation;
pub mod patch;

pub use context::Context;
pub use error::Error;
