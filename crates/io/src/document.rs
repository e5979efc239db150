//! A mesh file in memory, whatever its format.

use std::path::{Path, PathBuf};

use crate::{
    attributes::Attributes,
    error::{Error, Fault},
    format::{Format, mistaken_content},
    movement::Movement,
    normals, obj, ply,
    polygons::Polygons,
    references::{Relocation, folder_of, resolve},
    vector::{Vector, is_finite},
};

/// The most vertices, and the most face corners, in a file: what a signed 32-bit index can count.
pub(crate) const MOST_ITEMS: usize = i32::MAX as usize;

/// The geometry that a reader found. Every corner is a valid index.
#[derive(Default)]
pub(crate) struct Mesh {
    pub positions: Vec<Vector>,
    pub polygons: Polygons,
}

impl Mesh {
    /// The first vertex that a face uses and that is NaN or infinite.
    pub fn unusable_vertex(&self) -> Option<usize> {
        if self.positions.iter().all(|&position| is_finite(position)) {
            return None;
        }
        let used = self.polygons.corners.iter().map(|&vertex| vertex as usize);
        used.filter(|&vertex| !is_finite(self.positions[vertex])).min()
    }
}

enum Layout {
    Obj(obj::Layout),
    Ply(ply::Layout),
}

/// A mesh or point cloud together with everything else its file holds.
pub struct Document {
    path: PathBuf,
    /// Resolved on reading, as the working directory may change before encoding.
    folder: PathBuf,
    bytes: Vec<u8>,
    layout: Layout,
    mesh: Mesh,
    /// `None` where every face is a triangle already.
    triangles: Option<Vec<[u32; 3]>>,
}

/// The content of an output file.
#[derive(Debug)]
pub struct Encoded {
    pub bytes: Vec<u8>,
    /// One line each on what the user should know, such as what a conversion left out.
    pub notes: Vec<String>,
}

impl Document {
    /// Reads a file in the format that its extension names.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let format = Format::of(path)?;
        let bytes = std::fs::read(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
        let (mesh, layout) = parse(&bytes, format).map_err(|Fault(fault)| Error::Damaged {
            path: path.into(),
            fault: mistaken_content(&bytes, format).map_or(fault, String::from),
        })?;
        let triangles = mesh.polygons.triangulate(&mesh.positions);
        Ok(Self { path: path.into(), folder: resolve(folder_of(path)), bytes, layout, mesh, triangles })
    }

    /// The vertices in file order. Only those that no face uses can be NaN or infinite.
    pub fn positions(&self) -> &[[f64; 3]] {
        &self.mesh.positions
    }

    /// The faces cut into triangles, with their winding. Empty for a point cloud.
    pub fn triangles(&self) -> &[[u32; 3]] {
        self.triangles.as_deref().unwrap_or(self.mesh.polygons.corners.as_chunks().0)
    }

    /// The file with its vertices at `positions`, in the format that `target`'s extension names.
    ///
    /// Nothing is written. `target`'s folder decides how materials and textures are referred to.
    pub fn encode(&self, positions: &[[f64; 3]], target: &Path) -> Result<Encoded, Error> {
        let format = Format::of(target)?;
        let movement = self.movement(positions).map_err(|fault| Error::Positions { path: target.into(), fault })?;
        let relocation = Relocation { from: &self.folder, to: &resolve(folder_of(target)) };
        let (bytes, polygons) = (&self.bytes, &self.mesh.polygons);
        match (&self.layout, format) {
            (Layout::Obj(layout), Format::Obj) => Ok(obj::rewrite(bytes, layout, polygons, movement, &relocation)),
            (Layout::Ply(layout), Format::Ply) => ply::rewrite(bytes, layout, polygons, movement, &relocation),
            _ => self.convert(movement, format),
        }
        .map_err(|Fault(fault)| Error::Damaged { path: self.path.clone(), fault })
    }

    /// A PLY of the bare vertices and faces, with a colour (0 to 1) and a `quality` for each vertex.
    pub fn encode_coloured(&self, colours: Vec<[f64; 3]>, quality: &[f64]) -> Vec<u8> {
        let mut attributes =
            Attributes { colours: Some(colours), quality: Some(quality.into()), ..Attributes::default() };
        ply::write(self.positions(), &self.mesh.polygons, &mut attributes)
    }

    fn movement<'a>(&'a self, new: &'a [Vector]) -> Result<Movement<'a>, String> {
        let old = self.positions();
        if new.len() != old.len() {
            return Err(format!("{} positions were given for {} vertices", new.len(), old.len()));
        }
        let movement = Movement { old, new };
        match (0..new.len()).find(|&vertex| !is_finite(new[vertex]) && movement.moved(vertex)) {
            Some(vertex) => Err(format!("the new position of vertex {vertex} is not finite")),
            None => Ok(movement),
        }
    }

    fn convert(&self, movement: Movement, format: Format) -> Result<Encoded, Fault> {
        let polygons = &self.mesh.polygons;
        let mut attributes = match &self.layout {
            Layout::Obj(layout) => obj::attributes(&self.bytes, layout)?,
            Layout::Ply(layout) => ply::attributes(&self.bytes, layout, polygons)?,
        };
        attributes.normals = attributes.normals.map(|stored| normals::refresh(&stored, polygons, movement).normals);
        let bytes = write(movement, polygons, &mut attributes, format);
        let mut notes = Vec::new();
        if !attributes.left_out.is_empty() {
            notes.push(format!("left out in the conversion: {}", attributes.left_out.join(", ")));
        }
        Ok(Encoded { bytes, notes })
    }
}

/// A new file that holds only these vertices and triangles, whose indices must be in range.
///
/// PLY is binary, in floats if they hold every coordinate exactly and in doubles otherwise. OBJ
/// has the shortest digits that read back the same, so round positions first for a small file.
pub fn encode_mesh(positions: &[[f64; 3]], triangles: &[[u32; 3]], format: Format) -> Vec<u8> {
    let still = Movement { old: positions, new: positions };
    write(still, &Polygons::from_triangles(triangles), &mut Attributes::default(), format)
}

fn parse(bytes: &[u8], format: Format) -> Result<(Mesh, Layout), Fault> {
    let (mesh, layout) = match format {
        Format::Obj => obj::read(bytes).map(|(mesh, layout)| (mesh, Layout::Obj(layout)))?,
        Format::Ply => ply::read(bytes).map(|(mesh, layout)| (mesh, Layout::Ply(layout)))?,
    };
    if mesh.positions.is_empty() {
        return Err(Fault("the file has no vertices".into()));
    }
    if mesh.positions.len().max(mesh.polygons.corners.len()) > MOST_ITEMS {
        return Err(Fault(format!("too many vertices or face corners; the limit is {MOST_ITEMS}")));
    }
    Ok((mesh, layout))
}

fn write(movement: Movement, polygons: &Polygons, attributes: &mut Attributes, format: Format) -> Vec<u8> {
    match format {
        Format::Obj => obj::write(movement, polygons, attributes),
        Format::Ply => ply::write(movement.new, polygons, attributes),
    }
}
