//! What each format of meshes or points provides.

use scanmend_geometry::{Wedges, depth::Grid};

use crate::{
    attributes::Attributes, change::Change, conventions::Conventions, e57, error::Fault, fbx, folder::Folder,
    format::Format, gltf, las, mesh::Mesh, movement::Movement, obj, off, output::Output, pcd, ply, polygons::Polygons,
    ptx, set_aside::Remainder, stl, table, three_mf, usd, vector::is_finite,
};

/// A file that has been read.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub bytes: &'a [u8],
    pub mesh: &'a Mesh,
    pub folder: &'a Folder,
}

/// Where a scanner stood, and the file's points that it took.
pub(crate) type Station = ([f64; 3], std::ops::Range<usize>);

/// Where things are in such a file.
pub(crate) trait Layout: Send + Sync {
    /// What a conversion carries out of it, and the names of the rest.
    fn attributes(&self, source: Source) -> Result<Attributes, Fault>;

    /// Its up axis and unit, and the space that the colours of `attributes` are in.
    fn conventions(&self) -> Conventions {
        Conventions::default()
    }

    /// Adds the seams that [`Layout::attributes`] does not show, such as those of further UV sets.
    fn split_wedges(&self, _: Source, _: &mut Wedges) -> Result<(), Fault> {
        Ok(())
    }

    /// Whether x and y are longitude and latitude.
    fn is_in_degrees(&self, _: &Mesh) -> bool {
        false
    }

    /// The scanners that it names.
    fn stations(&self) -> Vec<Station> {
        Vec::new()
    }

    /// The points that operations work on, if that is not all of them.
    fn remainder(&self, _: &Mesh) -> Option<Remainder> {
        None
    }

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

impl Model<'_> {
    /// The vertices that have a position, for formats that cannot hold the others.
    pub fn placed_vertices(&mut self) -> Result<Vec<usize>, Fault> {
        let positions = self.movement.new;
        let placed: Vec<usize> = (0..positions.len()).filter(|&vertex| is_finite(positions[vertex])).collect();
        if placed.len() < positions.len() {
            self.attributes.leave_out("points whose position is NaN");
        }
        if placed.is_empty() { Err(Fault("no point has a position: all are NaN".into())) } else { Ok(placed) }
    }

    /// The triangles as corners of the polygons, for formats that have no others.
    pub fn triangle_corners(&mut self) -> Vec<[u32; 3]> {
        let (polygons, mut is_used) = (self.polygons, vec![false; self.movement.new.len()]);
        for face in (0..polygons.len()).map(|face| polygons.face(face)) {
            match face.len() {
                0..3 => self.attributes.leave_out("faces with fewer than three corners"),
                3 => {}
                _ => self.attributes.leave_out("polygons (they were cut into triangles)"),
            }
            face.iter().for_each(|&vertex| is_used[vertex as usize] = true);
        }
        let triangles = polygons.triangle_corners(self.movement.new);
        if !triangles.is_empty() && is_used.contains(&false) {
            self.attributes.leave_out("vertices that no face uses");
        }
        triangles
    }
}

pub(crate) fn read(bytes: &[u8], format: Format, folder: &Folder) -> Result<(Mesh, Box<dyn Layout>), Fault> {
    fn boxed((mesh, layout): (Mesh, impl Layout + 'static)) -> (Mesh, Box<dyn Layout>) {
        (mesh, Box::new(layout))
    }
    match format {
        Format::Obj => obj::read(bytes).map(boxed),
        Format::Ply => ply::read(bytes).map(boxed),
        Format::Stl => stl::read(bytes).map(boxed),
        Format::Off => off::read(bytes).map(boxed),
        Format::Gltf | Format::Glb => gltf::read(bytes, folder).map(boxed),
        Format::Xyz | Format::Pts | Format::Csv | Format::Txt => table::read(bytes, format).map(boxed),
        Format::Las | Format::Laz => las::read(bytes).map(boxed),
        Format::E57 => e57::read(bytes).map(boxed),
        Format::Usd | Format::Usda | Format::Usdc | Format::Usdz => usd::read(bytes).map(boxed),
        Format::ThreeMf => three_mf::read(bytes).map(boxed),
        Format::Pcd => pcd::read(bytes).map(boxed),
        Format::Ptx => ptx::read(bytes).map(boxed),
        Format::Fbx => fbx::read(bytes).map(boxed),
        Format::Png | Format::Tiff | Format::Pfm | Format::Exr => unreachable!("depth images have no layout"),
    }
}

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    match output.format {
        Format::Obj => Ok(obj::write(model, output)),
        Format::Ply => Ok(ply::write(model, output)),
        Format::Stl => stl::write(model, output),
        Format::Off => Ok(off::write(model)),
        Format::Gltf | Format::Glb => gltf::write(model, output),
        Format::Xyz | Format::Pts | Format::Csv | Format::Txt => Ok(table::write(model, output.format)),
        Format::Las | Format::Laz => las::write(model, output),
        Format::E57 => e57::write(model),
        Format::Usd | Format::Usda | Format::Usdc | Format::Usdz => usd::write(model, output),
        Format::ThreeMf => three_mf::write(model),
        Format::Pcd => pcd::write(model, output),
        Format::Ptx => ptx::write(model),
        Format::Fbx => fbx::write(model, output),
        Format::Png | Format::Tiff | Format::Pfm | Format::Exr => unreachable!("the pair of formats was checked"),
    }
}
