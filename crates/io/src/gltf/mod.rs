//! glTF 2 and GLB. The JSON is edited as it is, so what we do not know of survives.

mod accessor;
mod asset;
mod attributes;
mod compression;
mod images;
mod nodes;
mod painting;
mod removal;
mod rewrite;
mod rows;
mod scene;
mod write;

use scanmend_geometry::Wedges;

use crate::{
    attributes::{Attribute, Attributes},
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

    fn split_wedges(&self, source: Source, wedges: &mut Wedges) -> Result<(), Fault> {
        for set in 0.. {
            let name = format!("TEXCOORD_{set}");
            let Some(uvs) = self.gather((None, &name), [0.0; 2], |_, array, at| array.first(at))? else { break };
            wedges.split_by_values(&Attribute::per_vertex(uvs));
        }
        wedges.split_by(|corner| self.instance_of(source.mesh.polygons.corners[corner] as usize));
        Ok(())
    }

    fn remainder(&self, mesh: &Mesh) -> Option<Remainder> {
        if !mesh.polygons.is_empty() {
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
        if !change.mesh.polygons.is_empty() {
            return !change.polygons().is_empty();
        }
        let survivors = change.survivors();
        let is_emptied = |piece: &scene::Piece| {
            let own = &survivors[self.instances[piece.instance].vertices.clone()];
            let is_gone = |&survivor: &u32| change.is_new(survivor as usize);
            match &piece.points {
                Some(points) => points.iter().all(|&point| is_gone(&own[point as usize])),
                None => own.iter().all(is_gone),
            }
        };
        let gains_faces = !change.polygons().is_empty();
        !(gains_faces || change.drops_vertices() && self.pieces.iter().any(is_emptied))
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        rewrite::rewrite(source, self, change, output)
    }
}
