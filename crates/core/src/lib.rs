//! Restores 3D scans with learned sparse dictionaries.
//!
//! Data flows one way: surface → patches → codes → estimates → merge → surface.
//! [`geometry`] knows nothing of patches, [`patch`] nothing of dictionaries, and [`coding`] sees
//! only matrices. An operation such as [`denoise`] composes the three.

pub mod coding;
pub mod compare;
mod context;
pub mod denoise;
mod digits;
mod error;
pub mod geometry;
pub mod lanes;
pub mod operation;
pub mod patch;

pub use context::Context;
pub use digits::three_digits;
pub use error::Error;
