//! Wavefront OBJ.

mod attributes;
mod blocks;
mod contents;
mod materials;
mod painting;
mod read;
mod reshape;
mod rewrite;
mod scanner;
mod write;

use scanmend_geometry::Wedges;

use crate::{attributes::Attributes, change::Change, error::Fault, layout, layout::Source, output::Output};
use contents::{Contents, OBJECT};
pub(crate) use read::read;
pub(crate) use write::write;

impl layout::Layout for read::Layout {
    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        attributes::attributes(source, self)
    }

    fn split_wedges(&self, source: Source, wedges: &mut Wedges) -> Result<(), Fault> {
        let (contents, polygons) = (Contents::gather(source.bytes, &self.blocks), &source.mesh.polygons);
        wedges.split_by(|corner| contents.states[contents.state_of_face[polygons.face_of(corner)] as usize][OBJECT]);
        Ok(())
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        match change.only_moves() {
            true => Ok(rewrite::rewrite(source, self, change.movement(), output)),
            false => Ok(reshape::reshape(source, self, change, output)),
        }
    }
}
