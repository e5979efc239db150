//! Restores 3D scans with learned sparse dictionaries.
//!
//! Data flows one way: surface → patches → codes → estimates → merge → surface.
//! [`geometry`] knows nothing of patches, [`patch`] nothing of dictionaries, and [`coding`] sees
//! only matrices. An operation such as [`denoise`] composes the three.

pub mod built_in;
pub mod cloud;
pub mod coding;
pub mod compare;
mod context;
pub mod denoise;
pub mod depth;
mod digits;
mod error;
pub mod fill;
pub mod geometry;
pub mod inspect;
pub mod lanes;
pub mod memory;
pub mod operation;
pub mod passes;
pub mod patch;
pub mod published;
pub mod reconstruct;
pub mod restore;
pub mod stored;
pub mod upsample;

pub use context::Context;
pub use digits::three_digits;
pub use error::Error;
