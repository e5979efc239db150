//! The trained passes that denoising, hole filling and upsampling share.
//!
//! Each pass cuts a patch round every vertex, sparse-codes it, and merges the patches' estimates.

mod area;
pub mod batch;
mod cues;
mod dictionary;
mod early_exit;
mod estimate;
pub(crate) mod gate;
mod hierarchy;
mod latent;
mod midpoints;
mod pooling;
mod quantised;
mod run;
mod state;
mod tiling;

pub(crate) use area::{area_round, least_weights};
pub use cues::{Cues, Hints, Signs, WIDEST_NOISE};
pub use dictionary::{Dictionary, Layout, Pass};
pub(crate) use early_exit::later_shares;
pub(crate) use estimate::NoiseEstimate;
pub use hierarchy::{Entry, Hierarchy, Step};
pub use latent::{Latent, PackedLatent};
pub use midpoints::MidpointSubdivision;
pub use pooling::pooling_weights;
pub use quantised::{Model, ModelPass};
pub use run::{Run, new_patches};
pub use state::State;
pub(crate) use tiling::in_tiles;
