//! Wavefront OBJ.

mod attributes;
mod read;
mod rewrite;
mod scanner;
mod write;

pub(crate) use attributes::attributes;
pub(crate) use read::{Layout, read};
pub(crate) use rewrite::rewrite;
pub(crate) use write::write;
