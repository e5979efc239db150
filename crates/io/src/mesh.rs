//! The geometry that a reader found.

use scanmend_geometry::depth::Grid;

use crate::{
    polygons::Polygons,
    vector::{Vector, is_finite},
};

/// Every corner is a valid index.
#[derive(Default)]
pub(crate) struct Mesh {
    pub positions: Vec<Vector>,
    pub polygons: Polygons,
    pub grid: Option<Grid>,
    /// The triangles and the face of each; `None` where every face is a triangle already.
    cut: Option<(Vec<[u32; 3]>, Vec<u32>)>,
}

impl Mesh {
    pub fn new(positions: Vec<Vector>, polygons: Polygons) -> Self {
        Self { positions, polygons, ..Self::default() }
    }

    pub fn triangulated(self) -> Self {
        Self { cut: self.polygons.triangulate(&self.positions), ..self }
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        self.cut.as_ref().map_or(self.polygons.corners.as_chunks().0, |cut| &cut.0)
    }

    pub fn face_of_triangle(&self) -> Option<&[u32]> {
        self.cut.as_ref().map(|cut| &cut.1[..])
    }

    /// The first vertex that a face uses and that is NaN or infinite.
    pub fn unusable_vertex(&self) -> Option<usize> {
        if self.positions.iter().all(|&position| is_finite(position)) {
            return None;
        }
        let used = self.polygons.corners.iter().map(|&vertex| vertex as usize);
        used.filter(|&vertex| !is_finite(self.positions[vertex])).min()
    }
}
