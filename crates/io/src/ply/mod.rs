//! Stanford PLY: ASCII, and binary in both byte orders.

mod attributes;
mod body;
mod header;
mod read;
mod rewrite;
mod scalar;
mod write;

pub(crate) use attributes::attributes;
pub(crate) use read::{Layout, read};
pub(crate) use rewrite::rewrite;
pub(crate) use write::write;
