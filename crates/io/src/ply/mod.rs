//! Stanford PLY: ASCII, and binary in both byte orders.

mod attributes;
mod blocks;
mod body;
mod header;
mod painting;
mod read;
mod reshape;
mod rewrite;
mod rows;
mod write;

use crate::{attributes::Attributes, change::Change, error::Fault, layout, layout::Source, output::Output};
pub(crate) use read::read;
pub(crate) use write::write;

impl layout::Layout for read::Layout {
    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        attributes::attributes(source, self)
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        match change.only_moves() {
            true => rewrite::rewrite(source, self, change, output),
            false => reshape::reshape(source, self, change, output),
        }
    }
}
