//! What each format of meshes or points provides.

use scanmend_core::depth::Grid;

use crate::{
    attributes::Attributes, change::Change, error::Fault, folder::Folder, format::Format, mesh::Mesh,
    movement::Movement, obj, output::Output, ply, polygons::Polygons,
};

/// A file that has been read.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub bytes: &'a [u8],
    pub mesh: &'a Mesh,
    pub folder: &'a Folder,
}

/// Where things are in such a file.
pub(crate) trait Layout: Send + Sync {
    /// What a conversion carries out of it, and the names of the rest.
    fn attributes(&self, source: Source) -> Result<Attributes, Fault>;

    /// Whether the file's structure has a place for the result. If not, it is written anew.
    fn can_rewrite(&self, _: &Change) -> bool {
        true
    }

    /// The same file with the change made.
    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault>;
}

/// What a new file is to hold. A writer takes from `attributes` those that it writes.
pub(crate) struct Model<'a> {
    pub movement: Movement<'a>,
    pub polygons: &'a Polygons,
    pub grid: Option<&'a Grid>,
    pub attributes: Attributes,
    /// Where its textures are.
    pub folder: &'a Folder,
}

pub(crate) fn read(bytes: &[u8], format: Format, _: &Folder) -> Result<(Mesh, Box<dyn Layout>), Fault> {
    fn boxed((mesh, layout): (Mesh, impl Layout + 'static)) -> (Mesh, Box<dyn Layout>) {
        (mesh, Box::new(layout))
    }
    match format {
        Format::Obj => obj::read(bytes).map(boxed),
        Format::Ply => ply::read(bytes).map(boxed),
        Format::Png | Format::Tiff | Format::Pfm => unreachable!("depth images have no layout"),
    }
}

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    match output.format {
        Format::Obj => Ok(obj::write(model, output)),
        Format::Ply => Ok(ply::write(model, output)),
        Format::Png | Format::Tiff | Format::Pfm => unreachable!("the pair of formats was checked"),
    }
}
