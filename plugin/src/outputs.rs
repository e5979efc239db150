//! What a run made, as the arrays that a host can ask for.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use scanmend_geometry::depth::{Camera, DepthImage, Grid, to_mesh};
use scanmend_geometry::remap::RemappedFaces;
use scanmend_geometry::{Attribute, Error, NONE, Remap, normals};

use crate::arrays::HostArray;
use crate::faces::Triangulation;
use crate::inspecting::Findings;
use crate::painting::Painting;
use crate::status::Failure;

const OF_GEOMETRY: [&str; 18] = [
    "positions",
    "triangles",
    "corners",
    "face_sizes",
    "normals",
    "grid",
    "new_faces",
    "added_faces",
    "source_vertices",
    "source_faces",
    "source_corners",
    "source_edges",
    "blend_vertices",
    "blend_weights",
    "painted_faces",
    "painted_uvs",
    "painted_size",
    "painted_pixels",
];
const DOMAINS: [&str; 5] = ["vertices", "corners", "vertex_normals", "corner_normals", "face_normals"];
const OF_DEPTH: [&str; 4] = ["depth", "intrinsics", "positions", "triangles"];

pub enum Made {
    Geometry(Box<Geometry>),
    Depth(DepthImage, Camera),
    Findings(Findings),
    File,
}

pub struct Geometry {
    /// The input's.
    pub coordinates: Arc<Vec<f64>>,
    pub input_grid: Option<Grid>,
    pub input_faces: Arc<Triangulation>,
    pub positions: Vec<[f64; 3]>,
    pub normals: Vec<[f32; 3]>,
    /// If the vertices only moved, it is made once a host asks for it.
    pub remap: OnceLock<Remap>,
    pub painting: Painting,
    pub face_lists: FaceLists,
}

/// The outputs that are about polygons. A host asks for each one's size and then its values, and most want only the
/// first two.
#[derive(Default)]
pub struct FaceLists {
    shapes: OnceLock<[Vec<u32>; 2]>,
    sources: OnceLock<[Vec<u32>; 5]>,
}

/// Values, and how many of them make a row.
pub enum Output<'a> {
    Reals(Cow<'a, [f64]>, usize),
    Indices(Cow<'a, [u32]>, usize),
}

impl Output<'_> {
    pub fn rows(&self) -> usize {
        match self {
            Self::Reals(values, width) => values.len() / width,
            Self::Indices(values, width) => values.len() / width,
        }
    }

    /// # Safety
    /// The array must be as described, and writable.
    pub unsafe fn copy_to(&self, array: &HostArray) -> Result<(), Failure> {
        // SAFETY: passed on from the caller.
        unsafe {
            match self {
                Self::Reals(values, width) => array.write_reals(values, *width),
                Self::Indices(values, width) => array.write_indices(values, *width),
            }
        }
    }
}

fn widened<'a>(values: impl IntoIterator<Item = f32>, width: usize) -> Output<'a> {
    Output::Reals(values.into_iter().map(f64::from).collect(), width)
}

impl Made {
    pub fn output(&self, name: &str) -> Result<Output<'_>, Failure> {
        let (image, camera) = match self {
            Self::Geometry(geometry) => return geometry.output(name),
            Self::Depth(image, camera) => (image, camera),
            Self::Findings(findings) => return findings.output(name),
            Self::File => return Err(Failure::argument("a run on files has no outputs")),
        };
        Ok(match name {
            "depth" => widened(image.values.iter().copied(), 1),
            "intrinsics" => Output::Reals(camera.intrinsics.as_slice().as_flattened().into(), 4),
            "positions" => Output::Reals(to_mesh(image, camera)?.0.into_flattened().into(), 3),
            "triangles" => Output::Indices(to_mesh(image, camera)?.1.into_flattened().into(), 3),
            _ => return Err(Error::unknown("output", name, OF_DEPTH).into()),
        })
    }

    /// The columns and rows of the depth image or the grid; 0 if there is neither.
    pub fn size(&self) -> [usize; 2] {
        match self {
            Self::Geometry(made) => made.remap().grid.as_ref().map_or([0; 2], |grid| [grid.columns, grid.rows]),
            Self::Depth(image, _) => [image.width, image.height],
            Self::Findings(_) | Self::File => [0; 2],
        }
    }

    /// # Safety
    /// Both arrays must be as described, with `channels` values in a row, and `result` writable.
    pub unsafe fn carry(&self, values: &HostArray, channels: usize, result: &HostArray) -> Result<(), Failure> {
        let Self::Geometry(made) = self else {
            return Err(Failure::argument("only a run on positions carries values"));
        };
        let expected = match values.name {
            "vertices" | "vertex_normals" => made.input_positions().len(),
            "corners" | "corner_normals" => made.input_faces.polygons.corners.len(),
            "face_normals" => made.input_faces.polygons.len(),
            name => return Err(Error::unknown("domain", name, DOMAINS).into()),
        };
        if values.name.ends_with("normals") && channels != 3 {
            return Err(values.refuse(&format!("a normal has 3 values, not {channels}")));
        }
        if values.name.starts_with("corner") && made.remap().is_from_points() {
            return Err(values.refuse("the new faces come from points, which have none"));
        }
        if values.rows != expected || channels == 0 {
            return Err(values.refuse(&format!("the input has {expected}, not {} of {channels} values", values.rows)));
        }
        // SAFETY: passed on from the caller.
        let given = unsafe { values.read_reals(channels) }?;
        let carried = made.carry(values.name, &given, channels);
        // SAFETY: passed on from the caller.
        unsafe { result.write_reals(&carried, channels) }
    }
}

impl Geometry {
    fn input_positions(&self) -> &[[f64; 3]] {
        self.coordinates.as_chunks().0
    }

    fn remap(&self) -> &Remap {
        let unchanged = || Remap::unchanged(self.input_positions().len(), self.input_faces.triangles());
        self.remap.get_or_init(|| Remap { grid: self.input_grid.clone(), ..unchanged() })
    }

    pub fn faces(&self) -> RemappedFaces<'_> {
        RemappedFaces::new(
            &self.input_faces.polygons,
            self.input_positions(),
            self.input_faces.triangles(),
            self.remap(),
        )
    }

    fn carry(&self, domain: &str, values: &[f64], channels: usize) -> Vec<f64> {
        let stored = || values.as_chunks().0.to_vec();
        match domain {
            "vertices" => self.remap().transfer_to_vertices(values, channels),
            "corners" => self.faces().transfer_to_corners(values, channels),
            "face_normals" => normals::follow_faces(&stored(), &self.faces(), &self.positions).into_flattened(),
            "vertex_normals" => normals::follow(&Attribute::per_vertex(stored()), &self.faces(), &self.positions)
                .values
                .into_flattened(),
            _ => {
                let faces = self.faces();
                let fresh = normals::follow(&Attribute::per_corner(stored()), &faces, &self.positions);
                faces.corners().flat_map(|(_, corner)| fresh.at(corner, &faces.polygons).unwrap_or_default()).collect()
            }
        }
    }

    fn face_list(&self, name: &str) -> Option<&[u32]> {
        let shapes = || {
            let polygons = self.faces().polygons;
            let sizes = polygons.spans().map(|span| span.len() as u32).collect();
            [polygons.corners, sizes]
        };
        let sources = || {
            let (faces, index) = (self.faces(), |found: Option<usize>| found.map_or(NONE, |found| found as u32));
            let all = 0..faces.polygons.len();
            [
                all.clone().filter(|&face| !faces.origin(face).is_whole).map(|face| face as u32).collect(),
                (faces.first_added as u32..all.end as u32).collect(),
                all.map(|face| index(faces.origin(face).face)).collect(),
                faces.corners().map(|(face, corner)| index(faces.source_corner(face, corner))).collect(),
                faces.corners().map(|(face, corner)| index(faces.source_edge(face, corner))).collect(),
            ]
        };
        let place = |names: &[&str]| names.iter().position(|&own| own == name);
        if let Some(place) = place(&["corners", "face_sizes"]) {
            return Some(&self.face_lists.shapes.get_or_init(shapes)[place]);
        }
        let place = place(&["new_faces", "added_faces", "source_faces", "source_corners", "source_edges"])?;
        Some(&self.face_lists.sources.get_or_init(sources)[place])
    }

    fn output(&self, name: &str) -> Result<Output<'_>, Failure> {
        if let Some(painted) = self.painting.output(name) {
            return Ok(painted);
        }
        let blends = || self.remap().blends.iter();
        Ok(match name {
            "positions" => Output::Reals(self.positions.as_flattened().into(), 3),
            "triangles" => Output::Indices(self.remap().triangles.as_flattened().into(), 3),
            "normals" => widened(self.normals.iter().flatten().copied(), 3),
            "grid" => Output::Indices(self.remap().grid.as_ref().map_or(&[][..], |grid| &grid.vertices).into(), 1),
            "source_vertices" => Output::Indices(self.remap().source_vertices[..].into(), 1),
            "blend_vertices" => Output::Indices(blends().flat_map(|blend| blend.vertices).collect(), 3),
            "blend_weights" => widened(blends().flat_map(|blend| blend.weights), 3),
            _ => Output::Indices(
                self.face_list(name).ok_or_else(|| Error::unknown("output", name, OF_GEOMETRY))?.into(),
                1,
            ),
        })
    }
}
