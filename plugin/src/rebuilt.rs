//! A result's triangles as the host's polygons: a face that was not split stays whole.

use scanmend_geometry::{NONE, Remap};

use crate::faces::Triangulation;

#[derive(Clone, Copy)]
enum Face {
    /// One of the input's polygons.
    Kept(usize),
    /// One of the result's triangles.
    New(usize),
}

pub struct Rebuilt<'a> {
    input: &'a Triangulation,
    remap: &'a Remap,
    faces: Vec<Face>,
}

fn index(found: Option<usize>) -> u32 {
    found.map_or(NONE, |found| found as u32)
}

impl<'a> Rebuilt<'a> {
    pub fn new(input: &'a Triangulation, remap: &'a Remap) -> Self {
        let mut rebuilt = Self { input, remap, faces: Vec::new() };
        let (mut old, mut new, count) = (0, 0, remap.triangles.len());
        for face in 0..input.face_count() {
            let before = (old..).take_while(|&triangle| input.face_of(triangle) == Some(face)).count();
            let after = match remap.old_triangles {
                0 => (new..count).take_while(|&triangle| rebuilt.source(triangle) == Some(face)).count(),
                _ => before,
            };
            let is_old = |&vertex: &u32| (vertex as usize) < remap.old_vertices;
            if after == before && remap.triangles[new..new + after].as_flattened().iter().all(is_old) {
                rebuilt.faces.push(Face::Kept(face));
            } else {
                rebuilt.faces.extend((new..new + after).map(Face::New));
            }
            (old, new) = (old + before, new + after);
        }
        rebuilt.faces.extend((new..count).map(Face::New));
        rebuilt
    }

    /// The input polygon that a triangle lies in or continues.
    fn source(&self, triangle: usize) -> Option<usize> {
        self.input.face_of(self.remap.source_faces[triangle] as usize)
    }

    /// A value for each corner, from its input corner if its face was kept, and else from its triangle and place.
    fn by_corner<T>(&self, kept: impl Fn(usize) -> T, new: impl Fn(usize, usize) -> T) -> Vec<T> {
        let mut values = Vec::new();
        for &face in &self.faces {
            match face {
                Face::Kept(face) => values.extend(self.input.span(face).map(&kept)),
                Face::New(triangle) => values.extend((0..3).map(|place| new(triangle, place))),
            }
        }
        values
    }

    /// The input vertices that a vertex is a blend of, the heaviest first.
    fn parents(&self, vertex: u32) -> impl Iterator<Item = u32> + use<> {
        let mut parts = match (vertex as usize).checked_sub(self.remap.old_vertices) {
            Some(new) => [0, 1, 2].map(|k| (self.remap.blends[new].weights[k], self.remap.blends[new].vertices[k])),
            None => [1.0, 0.0, 0.0].map(|weight| (weight, self.remap.source_vertices[vertex as usize])),
        };
        parts.sort_by(|a, b| b.0.total_cmp(&a.0));
        parts.into_iter().filter(|part| part.0 > 0.0).map(|part| part.1)
    }

    pub fn corners(&self) -> Vec<u32> {
        self.by_corner(|corner| self.input.corners[corner], |triangle, place| self.remap.triangles[triangle][place])
    }

    pub fn sizes(&self) -> Vec<u32> {
        let size = |face: &Face| if let Face::Kept(face) = *face { self.input.span(face).len() as u32 } else { 3 };
        self.faces.iter().map(size).collect()
    }

    pub fn new_faces(&self) -> Vec<u32> {
        (0..self.faces.len() as u32).filter(|&face| matches!(self.faces[face as usize], Face::New(_))).collect()
    }

    pub fn source_faces(&self) -> Vec<u32> {
        let source = |face: &Face| match *face {
            Face::Kept(face) => face as u32,
            Face::New(triangle) => index(self.source(triangle)),
        };
        self.faces.iter().map(source).collect()
    }

    /// For each corner, the nearest corner of its source face.
    pub fn source_corners(&self) -> Vec<u32> {
        let nearest = |triangle: usize, place: usize| {
            let (face, mut parents) = (self.source(triangle)?, self.parents(self.remap.triangles[triangle][place]));
            parents.find_map(|parent| self.input.corner_at(face, parent)).or(self.input.span(face).next())
        };
        self.by_corner(|corner| corner as u32, |triangle, place| index(nearest(triangle, place)))
    }

    /// For the edge that leaves each corner, the input corner whose edge it is, or is a piece of.
    pub fn source_edges(&self) -> Vec<u32> {
        let along = |triangle: usize, place: usize| {
            // A patch lies outside its source face.
            let span = self.input.span(self.source(triangle).filter(|_| self.remap.old_triangles == 0)?);
            let ends = [place, (place + 1) % 3].map(|place| self.remap.triangles[triangle][place]);
            span.clone().find(|&corner| {
                let next = if corner + 1 == span.end { span.start } else { corner + 1 };
                let edge = [corner, next].map(|corner| self.input.corners[corner]);
                ends.iter().flat_map(|&end| self.parents(end)).all(|parent| edge.contains(&parent))
            })
        };
        self.by_corner(|corner| corner as u32, |triangle, place| index(along(triangle, place)))
    }

    /// From `channels` values for each of the input's corners, as many for each of the result's.
    /// `None` if a face has no source.
    pub fn transfer_to_corners(&self, values: &[f64], channels: usize) -> Option<Vec<f64>> {
        (0..self.remap.triangles.len()).try_for_each(|triangle| self.source(triangle).map(drop))?;
        let row = |corner: usize| &values[corner * channels..][..channels];
        let mut by_triangle = Vec::with_capacity(3 * channels * self.input.triangles().len());
        for (triangle, vertices) in self.input.triangles().iter().enumerate() {
            for &vertex in vertices {
                by_triangle.extend(row(self.input.corner_at(self.input.face_of(triangle)?, vertex)?));
            }
        }
        let carried = self.remap.transfer_to_corners(self.input.triangles(), &by_triangle, channels);
        Some(self.by_corner(row, |triangle, place| &carried[(3 * triangle + place) * channels..][..channels]).concat())
    }
}
