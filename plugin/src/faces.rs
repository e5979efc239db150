//! A host's polygons, cut into the triangles that the command would get from a file of them.

use std::ops::Range;

use scanmend_core::memory;
use scanmend_geometry::Triangle;

use crate::status::{Failure, ScanmendStatus};

#[derive(Default)]
pub struct Faces {
    pub corners: Vec<u32>,
    /// `None` if all are triangles.
    pub sizes: Option<Vec<u32>>,
}

#[derive(Default)]
pub struct Triangulation {
    pub corners: Vec<u32>,
    /// `None` if each face is one triangle.
    polygons: Option<Polygons>,
}

struct Polygons {
    triangles: Vec<Triangle>,
    face_of_triangle: Vec<u32>,
    /// Where each face's corners start, and where the last one's end.
    starts: Vec<usize>,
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
        let corners = self.corners.clone();
        let Some(sizes) = self.sizes.as_ref().filter(|sizes| sizes.iter().any(|&size| size != 3)) else {
            return Ok(Triangulation { corners, polygons: None });
        };
        if let Some(vertex) = corners.iter().find(|&&vertex| vertex as usize >= vertices) {
            return refuse(format!("a face uses vertex {vertex}, but there are only {vertices} vertices"));
        }
        let (mut starts, mut face, mut face_of_triangle) = (vec![0], 0, Vec::new());
        sizes.iter().for_each(|&size| starts.push(starts[starts.len() - 1] + size as usize));
        let faces = starts.windows(2).map(|span| &corners[span[0]..span[1]]);
        let triangles = scanmend_io::triangulate(faces, positions, |triangles| {
            face_of_triangle.resize(triangles, face);
            face += 1;
        });
        Ok(Triangulation { corners, polygons: Some(Polygons { triangles, face_of_triangle, starts }) })
    }
}

impl Triangulation {
    pub fn triangles(&self) -> &[Triangle] {
        self.polygons.as_ref().map_or(self.corners.as_chunks().0, |polygons| &polygons.triangles)
    }

    pub fn face_count(&self) -> usize {
        self.polygons.as_ref().map_or(self.corners.len() / 3, |polygons| polygons.starts.len() - 1)
    }

    /// `None` if there is no such triangle.
    pub fn face_of(&self, triangle: usize) -> Option<usize> {
        match &self.polygons {
            Some(polygons) => polygons.face_of_triangle.get(triangle).map(|&face| face as usize),
            None => (triangle < self.face_count()).then_some(triangle),
        }
    }

    /// The places of a face's corners in `corners`.
    pub fn span(&self, face: usize) -> Range<usize> {
        self.polygons.as_ref().map_or(3 * face..3 * face + 3, |cut| cut.starts[face]..cut.starts[face + 1])
    }

    /// The corner of `face` at `vertex`.
    pub fn corner_at(&self, face: usize, vertex: u32) -> Option<usize> {
        self.span(face).find(|&corner| self.corners[corner] == vertex)
    }
}
