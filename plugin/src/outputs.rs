//! What a run made, as the arrays that a host can ask for.

use std::borrow::Cow;

use scanmend_geometry::depth::{Camera, DepthImage, to_mesh};
use scanmend_geometry::{Error, Remap};

use crate::arrays::HostArray;
use crate::faces::Triangulation;
use crate::rebuilt::Rebuilt;
use crate::status::Failure;

const OF_GEOMETRY: [&str; 13] = [
    "positions",
    "triangles",
    "corners",
    "face_sizes",
    "normals",
    "grid",
    "new_faces",
    "source_vertices",
    "source_faces",
    "source_corners",
    "source_edges",
    "blend_vertices",
    "blend_weights",
];
const OF_DEPTH: [&str; 4] = ["depth", "intrinsics", "positions", "triangles"];

pub enum Made {
    Geometry(Box<Geometry>),
    Depth(DepthImage, Camera),
    File,
}

pub struct Geometry {
    pub input_vertices: usize,
    pub input_faces: Triangulation,
    pub positions: Vec<[f64; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub remap: Remap,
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
            Self::Geometry(made) => made.remap.grid.as_ref().map_or([0; 2], |grid| [grid.columns, grid.rows]),
            Self::Depth(image, _) => [image.width, image.height],
            Self::File => [0; 2],
        }
    }

    /// # Safety
    /// Both arrays must be as described, with `channels` values in a row, and `result` writable.
    pub unsafe fn carry(&self, values: &HostArray, channels: usize, result: &HostArray) -> Result<(), Failure> {
        let Self::Geometry(made) = self else {
            return Err(Failure::argument("only a run on positions carries values"));
        };
        let expected = match values.name {
            "vertices" => made.input_vertices,
            "corners" => made.input_faces.corners.len(),
            name => return Err(Error::unknown("domain", name, ["vertices", "corners"]).into()),
        };
        if values.rows != expected || channels == 0 {
            return Err(values.refuse(&format!("the input has {expected}, not {} of {channels} values", values.rows)));
        }
        // SAFETY: passed on from the caller.
        let given = unsafe { values.read_reals(channels) }?;
        let carried = match values.name {
            "vertices" => Some(made.remap.transfer_to_vertices(&given, channels)),
            _ => made.faces().transfer_to_corners(&given, channels),
        };
        let carried = carried.ok_or_else(|| values.refuse("the new faces come from points, which have none"))?;
        // SAFETY: passed on from the caller.
        unsafe { result.write_reals(&carried, channels) }
    }
}

impl Geometry {
    fn faces(&self) -> Rebuilt<'_> {
        Rebuilt::new(&self.input_faces, &self.remap)
    }

    fn output(&self, name: &str) -> Result<Output<'_>, Failure> {
        let Remap { triangles, source_vertices, blends, grid, .. } = &self.remap;
        let list = |indices: Vec<u32>| Output::Indices(indices.into(), 1);
        Ok(match name {
            "positions" => Output::Reals(self.positions.as_flattened().into(), 3),
            "triangles" => Output::Indices(triangles.as_flattened().into(), 3),
            "corners" => list(self.faces().corners()),
            "face_sizes" => list(self.faces().sizes()),
            "normals" => widened(self.normals.iter().flatten().copied(), 3),
            "grid" => Output::Indices(grid.as_ref().map_or(&[][..], |grid| &grid.vertices).into(), 1),
            "new_faces" => list(self.faces().new_faces()),
            "source_vertices" => Output::Indices(source_vertices.into(), 1),
            "source_faces" => list(self.faces().source_faces()),
            "source_corners" => list(self.faces().source_corners()),
            "source_edges" => list(self.faces().source_edges()),
            "blend_vertices" => Output::Indices(blends.iter().flat_map(|blend| blend.vertices).collect(), 3),
            "blend_weights" => widened(blends.iter().flat_map(|blend| blend.weights), 3),
            _ => return Err(Error::unknown("output", name, OF_GEOMETRY).into()),
        })
    }
}
