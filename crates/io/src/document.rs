//! A file in memory, whatever its format.

use std::path::{Path, PathBuf};

use scanmend_geometry::depth::{DepthImage, Grid};
use scanmend_geometry::{Input, Wedges};

use crate::{
    conventions::{Frame, Reframing},
    depth::{self, Picture},
    error::{Error, Fault},
    file_bytes::FileBytes,
    folder::{Folder, folder_of, read_whole, resolve},
    format::{Format, Holds, mistaken_content},
    layout::{self, Layout, Source},
    limits,
    mesh::Mesh,
    output::Encoded,
    set_aside::Remainder,
};

pub(crate) enum Content {
    Shape(Box<dyn Layout>),
    Depth(Picture),
}

/// A mesh, a point cloud or a depth image, together with everything else its file holds.
pub struct Document {
    pub(crate) path: PathBuf,
    pub(crate) content: Content,
    pub(crate) remainder: Option<Remainder>,
    format: Format,
    folder: Folder,
    bytes: FileBytes,
    pub(crate) mesh: Mesh,
}

impl Document {
    /// Reads a file in the format that its extension names.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Format::of(path)?;
        let bytes = read_whole(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
        Self::from_encoded(Encoded { bytes, beside: Vec::new(), notes: Vec::new() }, path)
    }

    /// What reading `path` would give, had `encoded` been saved there.
    pub fn from_encoded(encoded: Encoded, path: &Path) -> Result<Self, Error> {
        let (format, bytes) = (Format::of(path)?, encoded.bytes);
        let folder = Folder { path: resolve(folder_of(path)), unsaved: encoded.beside };
        let damaged = |Fault(fault)| Error::Damaged {
            path: path.into(),
            fault: mistaken_content(&bytes, format).unwrap_or(fault),
        };
        let (mesh, content) = if format.holds() == Holds::Depth {
            let picture = depth::read(&bytes, format).map_err(damaged)?;
            (Mesh::default(), Content::Depth(picture.ok_or_else(|| Error::NotDepth { path: path.into() })?))
        } else {
            let (mesh, layout) = layout::read(&bytes, format, &folder).map_err(damaged)?;
            check_size(&mesh).map_err(damaged)?;
            (mesh.triangulated(), Content::Shape(layout))
        };
        let remainder = match &content {
            Content::Shape(layout) => layout.remainder(&mesh),
            Content::Depth(_) => None,
        };
        Ok(Self { path: path.into(), content, remainder, format, folder, bytes: FileBytes::new(bytes), mesh })
    }

    /// Frees a large file's bytes until they are next needed, when they are read again. It must come from
    /// [`Document::read`].
    pub fn release_bytes(&mut self) {
        self.bytes.release(&self.path);
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The vertices in file order, without those [set aside](Self::set_aside). Only those that no
    /// face uses can be NaN or infinite.
    pub fn positions(&self) -> &[[f64; 3]] {
        &self.remainder.as_ref().map_or(&self.mesh, |remainder| &remainder.mesh).positions
    }

    /// How many points are not to be processed: LAS's withheld ones, PCD's NaN, and those that a glTF does not draw.
    pub fn set_aside(&self) -> usize {
        self.mesh.positions.len() - self.positions().len()
    }

    /// Refuses a file that can be converted, but not measured or restored.
    pub fn check_measurable(&self) -> Result<(), Error> {
        let fault = match &self.content {
            _ if self.is_in_degrees() => {
                "its longitude and latitude are degrees, not lengths; project the points to x, y and z first"
            }
            Content::Shape(_) if self.positions().is_empty() => "all of its points are NaN, withheld or not drawn",
            _ => return Ok(()),
        };
        Err(self.damaged(Fault(fault.into())))
    }

    pub(crate) fn is_in_degrees(&self) -> bool {
        matches!(&self.content, Content::Shape(layout) if layout.is_in_degrees(&self.mesh))
    }

    /// The up axis and the unit, as far as the file declares them.
    pub fn frame(&self) -> Frame {
        match &self.content {
            Content::Shape(layout) if !self.is_in_degrees() => layout.conventions().frame,
            _ => Frame::default(),
        }
    }

    /// The positions as they would be in `frame`, if that differs from the file's.
    pub fn positions_in(&self, frame: Frame) -> Option<Vec<[f64; 3]>> {
        let reframing = Reframing::new(self.frame(), frame);
        (!reframing.is_nothing()).then(|| reframing.positions(self.positions()))
    }

    /// The faces cut into triangles, with their winding. Empty for a point cloud.
    pub fn triangles(&self) -> &[[u32; 3]] {
        self.mesh.triangles()
    }

    /// How many faces the file has, of any size.
    pub fn face_count(&self) -> usize {
        self.mesh.polygons.len()
    }

    /// The `range_grid` of a PLY range scan.
    pub fn grid(&self) -> Option<&Grid> {
        self.mesh.grid.as_ref()
    }

    /// The image, if this is one; there are then no positions or triangles.
    pub fn depth(&self) -> Option<&DepthImage> {
        match &self.content {
            Content::Depth(picture) => Some(&picture.image),
            Content::Shape(_) => None,
        }
    }

    /// The names of what the file holds besides positions and faces.
    pub fn attribute_names(&self) -> Result<Vec<String>, Error> {
        match &self.content {
            Content::Depth(picture) => Ok(picture.metadata.clone()),
            Content::Shape(layout) => {
                Ok(layout.attributes(self.source()?).map_err(|fault| self.damaged(fault))?.names())
            }
        }
    }

    /// What an operation takes of a mesh or a cloud, but for the [`Document::wedges`].
    pub fn input(&self) -> Input<'_> {
        let (triangles, polygons) = (self.triangles(), self.mesh.face_of_triangle());
        Input {
            positions: self.positions(),
            triangles,
            polygons,
            grid: self.grid(),
            viewpoint: self.viewpoint(),
            has_several_stations: self.has_several_stations(),
            ..Input::default()
        }
    }

    /// Where the seams of the UVs, normals, materials and objects are, as [`Input::wedges`]. `None` without faces.
    pub fn wedges(&self) -> Result<Option<Vec<u32>>, Error> {
        let (Content::Shape(layout), false) = (&self.content, self.triangles().is_empty()) else { return Ok(None) };
        let mut wedges = Wedges::new(&self.mesh.polygons);
        let found = layout.attributes(self.source()?).map_err(|fault| self.damaged(fault))?;
        found.uvs.iter().for_each(|uvs| wedges.split_by_values(uvs));
        found.normals.iter().for_each(|normals| wedges.split_by_normals(normals));
        found.materials.iter().for_each(|materials| wedges.split_by_faces(&materials.of_face));
        found.groups.iter().for_each(|groups| wedges.split_by_faces(&groups.of_face));
        layout.split_wedges(self.source()?, &mut wedges).map_err(|fault| self.damaged(fault))?;
        Ok(Some(wedges.of_triangles(&self.mesh.positions)))
    }

    pub(crate) fn source(&self) -> Result<Source<'_>, Error> {
        let bytes = self.bytes.get().map_err(|cause| Error::Read { path: self.path.clone(), cause })?;
        Ok(Source { bytes, mesh: &self.mesh, folder: &self.folder })
    }

    pub(crate) fn damaged(&self, Fault(fault): Fault) -> Error {
        Error::Damaged { path: self.path.clone(), fault }
    }
}

fn check_size(mesh: &Mesh) -> Result<(), Fault> {
    if mesh.positions.is_empty() {
        return Err(Fault("the file has no vertices".into()));
    }
    limits::check_vertices(mesh.positions.len() as u64, 0)?;
    limits::check_corners(mesh.polygons.corners.len() as u64, 0)
}
