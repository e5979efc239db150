//! The trained passes that denoising, hole filling and upsampling share.
//!
//! Each pass cuts a patch round every vertex, sparse-codes it, and merges the patches' estimates.

pub mod batch;
mod cues;
mod dictionary;
mod halved;
mod hierarchy;
mod notes;
mod run;
mod settling;
mod stage;
mod tiling;

pub use cues::{Cues, Hints, Signs, WIDEST_NOISE};
pub use dictionary::{Dictionary, Layout, Pass, Purpose};
pub use halved::Halved;
pub use hierarchy::{Entry, Hierarchy, Step};
pub use notes::{Note, PackedNote};
pub use run::{Run, new_patches};
pub(crate) use settling::{later_shares, unsettled};
pub use stage::Stage;
pub(crate) use tiling::{TILE_VERTICES, in_tiles};
