//! USD as text, binary or a USDZ package. One layer is read and edited; others that it names are not opened.

mod assets;
mod attributes;
mod binary;
mod carry;
mod container;
mod layer;
mod material;
mod network;
mod numbers;
mod painting;
mod primvar;
mod reindex;
mod rewrite;
mod scene;
mod stage;
mod text;
mod transform;
mod value;
mod walk;
mod write;

use crate::{
    attributes::Attributes,
    change::Change,
    colour::ColourSpace,
    conventions::{Conventions, Up},
    error::Fault,
    layout::{self, Source},
    output::Output,
};
pub use binary::usd_tokens;
pub(crate) use scene::read;
pub(crate) use write::write;

/// The unit of a layer that declares none.
const CENTIMETRE: f64 = 0.01;

impl layout::Layout for scene::Scene {
    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        Ok(attributes::attributes(self, source)?.0)
    }

    fn conventions(&self) -> Conventions {
        let root = &self.layer.specs[layer::ROOT];
        let up = if root.word("upAxis") == Some("Z") { Up::Z } else { Up::Y };
        let unit = root.get("metersPerUnit").and_then(value::Value::number).filter(|unit| (1e-20..1e20).contains(unit));
        Conventions::new(Some(up), Some(unit.unwrap_or(CENTIMETRE)), ColourSpace::Linear)
    }

    /// A mesh made from points belongs to none of their prims.
    fn can_rewrite(&self, change: &Change) -> bool {
        let gains_faces = change.mesh.triangles().is_empty() && !change.polygons().is_empty();
        change.remap.is_none() || !gains_faces && !self.is_entangled()
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        let edited = (!change.is_nothing()).then(|| rewrite::edit(self, source, change, output)).transpose()?;
        self.container.rewrite(source, &self.layer, edited, output)
    }
}
