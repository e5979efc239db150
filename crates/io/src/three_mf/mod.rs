//! 3MF: a zip package of XML models, whose text is edited in place.

mod attributes;
mod looks;
mod model;
mod properties;
mod read;
mod rewrite;
mod scene;
mod slicer;
mod write;
mod xml;

use crate::{
    attributes::Attributes,
    change::Change,
    colour::ColourSpace,
    conventions::{Conventions, Up},
    error::Fault,
    layout::{self, Source},
    output::Output,
};
pub(crate) use scene::read;
pub(crate) use write::write;

const RELATIONSHIPS: &str = "_rels/.rels";
const MODEL_RELATIONSHIP: &str = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel";

impl layout::Layout for scene::Scene {
    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        attributes::attributes(self, source)
    }

    fn conventions(&self) -> Conventions {
        Conventions::new(Some(Up::Z), Some(self.models[0].unit), ColourSpace::Srgb)
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        if change.is_nothing() { Ok(source.bytes.into()) } else { rewrite::rewrite(self, source, change, output) }
    }
}
