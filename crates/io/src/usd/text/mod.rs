//! The text encoding of a layer, `.usda`.

mod metadata;
mod print;
mod read;
mod scanner;
mod values;
mod write;

pub(super) use read::read;
pub(super) use write::{rewrite, write};
