//! glTF 2 and GLB. The JSON is edited as it is, so what we do not know of survives.

mod accessor;
mod asset;
mod attributes;
mod compression;
mod nodes;
mod rewrite;
mod rows;
mod scene;
mod write;

use crate::{
    attributes::Attributes,
    change::Change,
    conventions::Conventions,
    error::Fault,
    format::Format,
    layout,
    layout::Source,
    mesh::Mesh,
    output::Output,
    set_aside::{Reason, Remainder},
};
pub(crate) use scene::read;
pub(crate) use write::write;

impl layout::Layout for scene::Layout {
    fn attributes(&self, _: Source) -> Result<Attributes, Fault> {
        attributes::attributes(self)
    }

    fn conventions(&self) -> Conventions {
        Conventions::of(Format::Gltf)
    }

    fn remainder(&self, mesh: &Mesh) -> Option<Remainder> {
        if mesh.polygons.len() > 0 {
            return None;
        }
        let mut is_undrawn = vec![true; mesh.positions.len()];
        for piece in &self.pieces {
            let own = &mut is_undrawn[self.instances[piece.instance].vertices.clone()];
            match &piece.points {
                Some(points) => points.iter().for_each(|&point| own[point as usize] = false),
                None => own.fill(false),
            }
        }
        Remainder::new(mesh, &is_undrawn, Reason::Undrawn)
    }

    /// A mesh made from points belongs to none of their primitives, and none may become empty.
    fn can_rewrite(&self, change: &Change) -> bool {
        let survivors = change.survivors();
        let is_emptied = |piece: &scene::Piece| {
            let own = &survivors[self.instances[piece.instance].vertices.clone()];
            let is_gone = |&survivor: &u32| change.is_new(survivor as usize);
            match &piece.points {
                Some(points) => points.iter().all(|&point| is_gone(&own[point as usize])),
                None => own.iter().all(is_gone),
            }
        };
        let gains_faces = change.mesh.polygons.len() == 0 && change.polygons().len() > 0;
        !(gains_faces || change.drops_vertices() && self.pieces.iter().any(is_emptied))
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        rewrite::rewrite(source, self, change, output)
    }
}
