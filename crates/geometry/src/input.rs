//! What every operation works on.

use crate::depth::Grid;
use crate::{Error, NONE, Surface, Triangle};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    Mesh,
    Cloud,
    RangeScan,
    DepthImage,
}

impl InputKind {
    pub const ALL: [Self; 4] = [Self::Mesh, Self::Cloud, Self::RangeScan, Self::DepthImage];

    pub fn name(self) -> &'static str {
        ["mesh", "point cloud", "range scan", "depth image"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Input<'a> {
    pub positions: &'a [[f64; 3]],
    pub triangles: &'a [Triangle],
    /// For each vertex, the share of its move that it makes, from 0 (pinned exactly) to 1.
    /// Vertices at one position move together, by the least of their weights.
    /// Operations that add geometry add it only where the weights are above 0.
    pub weights: Option<&'a [f32]>,
    pub grid: Option<&'a Grid>,
    /// For each corner, three to a triangle, what [`Input::wedge`] gives.
    pub wedges: Option<&'a [u32]>,
    /// For each triangle, the polygon that it was cut from. `None` if all faces are triangles.
    pub polygons: Option<&'a [u32]>,
    /// For each point of a cloud, a direction on its front side, of any length: its stored normal, or the way to
    /// its scanner.
    pub normals: Option<&'a [[f32; 3]]>,
    /// Where the file says that its one scanner stood. Converters write any place there, so it is only a hint.
    pub viewpoint: Option<[f64; 3]>,
    /// Whether the file holds scans that were taken from different places.
    pub has_several_stations: bool,
}

impl Input<'_> {
    /// A scan that has faces as well as its grid counts as a mesh.
    pub fn is_range_scan(&self) -> bool {
        self.grid.is_some() && self.triangles.is_empty()
    }

    pub fn kind(&self) -> InputKind {
        match self.grid {
            _ if !self.triangles.is_empty() => InputKind::Mesh,
            Some(_) => InputKind::RangeScan,
            None => InputKind::Cloud,
        }
    }

    /// Two corners at one point have the same number unless a seam parts them: of UVs, normals,
    /// materials or objects. Where none of those is known, seams are where the vertices are split.
    #[inline]
    pub fn wedge(&self, corner: usize) -> u32 {
        self.wedges.unwrap_or(self.triangles.as_flattened())[corner]
    }

    pub fn check(&self) -> Result<(), Error> {
        Surface::check(self.positions, self.triangles)?;
        if let Some(grid) = self.grid {
            let exists = |&vertex: &u32| vertex == NONE || (vertex as usize) < self.positions.len();
            if grid.rows.checked_mul(grid.columns) != Some(grid.vertices.len()) || !grid.vertices.iter().all(exists) {
                return Err(Error::Unsuitable("the range grid does not match its size or the vertices".into()));
            }
        }
        if let Some(normals) = self.normals.filter(|normals| normals.len() != self.positions.len()) {
            let (normals, points) = (normals.len(), self.positions.len());
            return Err(Error::Unsuitable(format!("there are {normals} normals for {points} points")));
        }
        let Some(weights) = self.weights else { return Ok(()) };
        if weights.len() != self.positions.len() {
            return Err(Error::WeightCount { weights: weights.len(), vertices: self.positions.len() });
        }
        match weights.iter().position(|weight| !(0.0..=1.0).contains(weight)) {
            Some(vertex) => Err(Error::BadWeight { vertex, weight: weights[vertex] }),
            None => Ok(()),
        }
    }
}
