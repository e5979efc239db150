//! A host's polygons, cut into the triangles that the command would get from a file of them.

use scanmend_core::memory;
use scanmend_geometry::{Polygons, Triangle};

use crate::status::{Failure, ScanmendStatus};

#[derive(Default)]
pub struct Faces {
    pub corners: Vec<u32>,
    /// `None` if all are triangles.
    pub sizes: Option<Vec<u32>>,
}

#[derive(Default)]
pub struct Triangulation {
    pub polygons: Polygons,
    /// The triangles and the face of each; `None` if each face is one triangle.
    cut: Option<(Vec<Triangle>, Vec<u32>)>,
}

impl Faces {
    pub fn triangulate(&self, positions: &[[f64; 3]]) -> Result<Triangulation, Failure> {
        let refuse = |cause| Err(Failure::new(ScanmendStatus::BadInput, cause));
        let (given, vertices) = (self.corners.len(), positions.len());
        let total =
            self.sizes.as_ref().map_or(given as u64 / 3 * 3, |sizes| sizes.iter().map(|&size| u64::from(size)).sum());
        if total != given as u64 {
            return refuse(format!("the face sizes add up to {total}, but there are {given} corners"));
        }
        // A copy of the corners; and for polygons, their triangles and where each came from.
        memory::check(given as f64 * if self.sizes.is_some() { 32.0 } else { 4.0 })?;
        let sizes = self.sizes.as_ref().filter(|sizes| sizes.iter().any(|&size| size != 3));
        if let Some(vertex) = self.corners.iter().find(|&&vertex| sizes.is_some() && vertex as usize >= vertices) {
            return refuse(format!("a face uses vertex {vertex}, but there are only {vertices} vertices"));
        }
        let (mut polygons, mut rest) = (Polygons::default(), &self.corners[..]);
        match sizes {
            Some(sizes) => {
                polygons.corners.reserve_exact(given);
                sizes.iter().filter_map(|&size| rest.split_off(..size as usize)).for_each(|it| polygons.push(it))
            }
            None => polygons = Polygons::from_triangles(rest.as_chunks().0),
        }
        Ok(Triangulation { cut: polygons.triangulate(positions), polygons })
    }
}

impl Triangulation {
    pub fn triangles(&self) -> &[Triangle] {
        self.cut.as_ref().map_or(self.polygons.corners.as_chunks().0, |cut| &cut.0)
    }

    pub fn face_of_triangle(&self) -> Option<&[u32]> {
        self.cut.as_ref().map(|cut| &cut.1[..])
    }
}
