//! The trained passes that denoising, hole filling and upsampling share.
//!
//! Each pass cuts a patch round every vertex, sparse-codes it, and merges the patches' estimates.

pub mod batch;
mod dictionary;
mod notes;
mod stage;

pub use dictionary::{Dictionary, Layout, Pass, Purpose};
pub use notes::{Note, PackedNote};
pub use stage::Stage;
