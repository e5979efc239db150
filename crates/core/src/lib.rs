//! Restores 3D scans with learned sparse dictionaries.
//!
//! Data flows one way: surface → patches → codes → estimates → merge → displacement → surface.
//! No module imports one that imports it; `docs/architecture.md` draws the layers.

pub mod clean;
pub mod cloud;
pub mod compare;
mod crop;
pub mod denoise;
pub mod depth;
pub mod dictionaries;
pub mod fill;
mod fitting;
pub mod inspect;
pub mod learn;
pub mod memory;
mod meshing;
pub mod model;
pub mod operation;
pub mod parameters;
pub mod patch;
pub mod published;
pub mod reconstruct;
pub mod registry;
pub mod repair;
pub mod report;
pub mod restore;
pub mod simplify;
mod station;
pub mod stored;
pub mod upsample;
