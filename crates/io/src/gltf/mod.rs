//! glTF 2 and GLB. The JSON is edited as it is, so what we do not know of survives.

mod accessor;
mod asset;
mod attributes;
mod rewrite;
mod rows;
mod scene;
mod write;

use crate::{attributes::Attributes, change::Change, error::Fault, layout, layout::Source, output::Output};
pub(crate) use scene::read;
pub(crate) use write::write;

impl layout::Layout for scene::Layout {
    fn attributes(&self, _: Source) -> Result<Attributes, Fault> {
        attributes::attributes(self)
    }

    /// A mesh made from points belongs to none of their primitives, and none may become empty.
    fn can_rewrite(&self, change: &Change) -> bool {
        let survivors = change.survivors();
        let is_emptied = |instance: &scene::Instance| {
            survivors[instance.vertices.clone()].iter().all(|&at| change.is_new(at as usize))
        };
        let gains_faces = change.mesh.polygons.len() == 0 && change.polygons().len() > 0;
        !(gains_faces || change.drops_vertices() && self.instances.iter().any(is_emptied))
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        rewrite::rewrite(source, self, change, output)
    }
}
