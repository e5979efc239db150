//! Autodesk's FBX 7, binary or text. Its tree of records is edited as it is, so what we do not know of survives.

mod attributes;
mod binary;
mod deformers;
mod layers;
mod node;
mod painting;
mod read;
mod records;
mod reshape;
mod rewrite;
mod scene;
mod text;
mod text_types;
mod textures;
mod write;

use scanmend_geometry::Wedges;

use crate::{
    attributes::Attributes,
    change::Change,
    conventions::Conventions,
    error::Fault,
    layout::{self, Source},
    output::Output,
};
pub(crate) use read::read;
pub(crate) use write::write;

fn check_version(version: u32) -> Result<(), Fault> {
    let cause = || format!("it is FBX {:.1}, from before 2011; export it again as FBX 7", f64::from(version) / 1000.0);
    if version < 7000 { Err(Fault(cause())) } else { Ok(()) }
}

impl layout::Layout for read::Layout {
    fn conventions(&self) -> Conventions {
        Conventions { frame: self.frame, ..Conventions::default() }
    }

    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        attributes::attributes(source, self)
    }

    fn split_wedges(&self, source: Source, wedges: &mut Wedges) -> Result<(), Fault> {
        attributes::split_by_further_uvs(source, self, wedges)
    }

    /// A mesh made from points belongs to none of their nodes.
    fn can_rewrite(&self, change: &Change) -> bool {
        let gains_faces = change.mesh.triangles().is_empty() && change.polygons().spans().any(|face| face.len() >= 3);
        !gains_faces && (change.normals.is_none() || self.has_normals)
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        rewrite::rewrite(source, self, change, output)
    }
}
