//! A host's polygons, cut into the triangles that the command would get from a file of them.

use std::borrow::Cow;

use crate::status::{Failure, ScanmendStatus};

#[derive(Default)]
pub struct Faces {
    pub corners: Vec<u32>,
    /// `None` if all are triangles.
    pub sizes: Option<Vec<u32>>,
}

pub struct Triangulation<'a> {
    pub triangles: Cow<'a, [[u32; 3]]>,
    /// `None` if each face is one triangle.
    face_of_triangle: Option<Vec<u32>>,
}

impl Faces {
    pub fn triangulate(&self, positions: &[[f64; 3]]) -> Result<Triangulation<'_>, Failure> {
        let refuse = |cause| Err(Failure::new(ScanmendStatus::BadInput, cause));
        let (given, vertices) = (self.corners.len(), positions.len());
        let total =
            self.sizes.as_ref().map_or(given as u64 / 3 * 3, |sizes| sizes.iter().map(|&size| u64::from(size)).sum());
        if total != given as u64 {
            return refuse(format!("the face sizes add up to {total}, but there are {given} corners"));
        }
        let Some(sizes) = self.sizes.as_ref().filter(|sizes| sizes.iter().any(|&size| size != 3)) else {
            return Ok(Triangulation { triangles: self.corners.as_chunks().0.into(), face_of_triangle: None });
        };
        if let Some(vertex) = self.corners.iter().find(|&&vertex| vertex as usize >= vertices) {
            return refuse(format!("a face uses vertex {vertex}, but there are only {vertices} vertices"));
        }
        let (mut rest, mut face, mut face_of_triangle) = (&self.corners[..], 0, Vec::new());
        let faces = sizes.iter().map(|&size| rest.split_off(..size as usize).expect("the sizes add up"));
        let triangles = scanmend_io::triangulate(faces, positions, |triangles| {
            face_of_triangle.resize(triangles, face);
            face += 1;
        });
        Ok(Triangulation { triangles: triangles.into(), face_of_triangle: Some(face_of_triangle) })
    }
}

impl Triangulation<'_> {
    /// Turns indices of triangles into indices of the host's faces.
    pub fn name_faces(&self, triangles: &mut [u32]) {
        if let Some(faces) = &self.face_of_triangle {
            triangles.iter_mut().for_each(|triangle| *triangle = faces[*triangle as usize]);
        }
    }
}
