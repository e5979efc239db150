//! The arrays that a host gives a job.

use std::sync::{Arc, OnceLock};

use scanmend_geometry::depth::{DepthImage, Grid};
use scanmend_geometry::{Attribute, Error, Input, Wedges, exact_key};
use scanmend_job::Scan;

use crate::arrays::HostArray;
use crate::faces::{Faces, Triangulation};
use crate::status::Failure;

#[derive(Default)]
pub struct Inputs {
    positions: Option<Arc<Vec<f64>>>,
    faces: Faces,
    /// Kept for a run with other weights or settings.
    triangulation: OnceLock<Arc<Triangulation>>,
    weights: Option<Vec<f32>>,
    grid: Option<Grid>,
    normals: Option<Vec<f32>>,
    /// A row for each corner, and its length.
    seams: Option<(Vec<f64>, usize)>,
    corner_normals: Option<Vec<f64>>,
    /// While there is one, it stands in place of all the above.
    pub depth: Option<DepthImage>,
}

impl Inputs {
    /// # Safety
    /// The array must be as described, with as many values in a row as its name calls for.
    pub unsafe fn set_array(&mut self, array: &HostArray) -> Result<(), Failure> {
        if array.name != "weights" {
            self.triangulation.take();
        }
        // SAFETY: passed on from the caller.
        unsafe {
            match array.name {
                "positions" => (self.positions, self.depth) = (Some(array.read_reals(3)?.into()), None),
                "triangles" => self.faces = Faces { corners: array.read_indices(3, false)?, sizes: None },
                "corners" => self.faces.corners = array.read_indices(1, false)?,
                "face_sizes" => self.faces.sizes = Some(array.read_indices(1, false)?),
                "weights" if array.is_absent() => self.weights = None,
                "weights" => self.weights = Some(array.read_reals(1)?.iter().map(|&weight| weight as f32).collect()),
                "normals" if array.is_absent() => self.normals = None,
                "normals" => self.normals = Some(array.read_reals(3)?.iter().map(|&x| x as f32).collect()),
                "corner_normals" if array.is_absent() => self.corner_normals = None,
                "corner_normals" => self.corner_normals = Some(array.read_reals(3)?),
                name => {
                    let known =
                        ["positions", "triangles", "corners", "face_sizes", "weights", "normals", "corner_normals"];
                    return Err(Error::unknown("input", name, known).into());
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// The array must be as described, with `columns` values in a row.
    pub unsafe fn set_image(&mut self, array: &HostArray, columns: usize) -> Result<(), Failure> {
        let known_or_hole = |depth: f32| if depth != 0.0 && depth.is_finite() { depth } else { f32::NAN };
        // SAFETY: passed on from the caller.
        unsafe {
            match array.name {
                "grid" if array.is_absent() => self.grid = None,
                "seams" if array.is_absent() => self.seams = None,
                "grid" | "depth" | "seams" if columns.min(array.rows) == 0 => return Err(array.refuse("it is empty")),
                "grid" => {
                    self.grid = Some(Grid { columns, rows: array.rows, vertices: array.read_indices(columns, true)? })
                }
                "seams" => self.seams = Some((array.read_reals(columns)?, columns)),
                "depth" => {
                    let values = array.read_reals(columns)?.iter().map(|&depth| known_or_hole(depth as f32)).collect();
                    self.depth = Some(DepthImage { width: columns, height: array.rows, values });
                }
                name => return Err(Error::unknown("image", name, ["depth", "grid", "seams"]).into()),
            }
        }
        Ok(())
    }

    pub fn coordinates(&self) -> Result<&Arc<Vec<f64>>, Failure> {
        self.positions.as_ref().ok_or_else(|| Failure::argument("positions were not set"))
    }

    fn positions(&self) -> Result<&[[f64; 3]], Failure> {
        Ok(self.coordinates()?.as_chunks().0)
    }

    pub fn triangulate(&self) -> Result<Arc<Triangulation>, Failure> {
        if let Some(known) = self.triangulation.get() {
            return Ok(known.clone());
        }
        let new = self.faces.triangulate(self.positions()?)?;
        Ok(self.triangulation.get_or_init(|| new.into()).clone())
    }

    /// None for a depth image.
    pub fn faces_of_scan(&self) -> Result<Arc<Triangulation>, Failure> {
        if self.depth.is_some() { Ok(Arc::default()) } else { self.triangulate() }
    }

    pub fn scan<'a>(&'a self, faces: &'a Triangulation) -> Result<Scan<'a>, Failure> {
        self.depth.as_ref().map_or_else(|| self.with(faces).map(Scan::Geometry), |image| Ok(Scan::Depth(image)))
    }

    pub fn with<'a>(&'a self, faces: &'a Triangulation) -> Result<Input<'a>, Failure> {
        let (weights, grid) = (self.weights.as_deref(), self.grid.as_ref());
        let normals = self.normals.as_ref().map(|values| values.as_chunks().0);
        Ok(Input {
            viewpoint: None,
            has_several_stations: false,
            normals,
            positions: self.positions()?,
            triangles: faces.triangles(),
            weights,
            grid,
            wedges: None,
            polygons: faces.face_of_triangle(),
        })
    }

    /// `None` if the host told of no seams.
    pub fn wedges(&self, faces: &Triangulation) -> Result<Option<Vec<u32>>, Failure> {
        let (mut wedges, corners) = (Wedges::new(&faces.polygons), faces.polygons.corners.len());
        let check = |name: &str, rows: usize| match rows == corners {
            true => Ok(()),
            false => Err(Failure::argument(format!("{name} has {rows} rows, but there are {corners} corners"))),
        };
        if let Some((values, width)) = &self.seams {
            check("seams", values.len() / width)?;
            (0..*width).for_each(|column| wedges.split_by(|corner| exact_key([values[corner * width + column]])));
        }
        if let Some(normals) = &self.corner_normals {
            check("corner_normals", normals.len() / 3)?;
            wedges.split_by_normals(&Attribute::per_corner(normals.as_chunks().0.to_vec()));
        }
        let is_known = self.seams.is_some() || self.corner_normals.is_some();
        is_known.then(|| Ok(wedges.of_triangles(self.positions()?))).transpose()
    }
}
