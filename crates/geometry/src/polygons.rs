//! Faces of any size, and their triangles.

use std::ops::Range;

use earcut::Earcut;

use crate::{Point, Triangle};

type Vector = [f64; 3];

/// Faces as one flat list of corners, each a vertex index.
#[derive(Default, Clone)]
pub struct Polygons {
    pub corners: Vec<u32>,
    /// Where each face's corners end. Empty while all are triangles, as in most scans.
    ends: Vec<usize>,
    count: usize,
}

impl Polygons {
    pub fn from_triangles(triangles: &[[u32; 3]]) -> Self {
        Self { corners: triangles.as_flattened().to_vec(), ends: Vec::new(), count: triangles.len() }
    }

    /// Makes a face of the corners pushed since the last one.
    #[inline]
    pub fn close_face(&mut self) {
        self.close_face_at(self.corners.len());
    }

    /// Makes the faces of `part`, whose corners were pushed from `start` on.
    pub fn close_faces_like(&mut self, part: &Self, start: usize) {
        if self.ends.is_empty() && part.ends.is_empty() {
            self.count += part.count;
        } else {
            part.spans().for_each(|span| self.close_face_at(start + span.end));
        }
    }

    #[inline]
    fn close_face_at(&mut self, end: usize) {
        if !self.ends.is_empty() || end != 3 * (self.count + 1) {
            self.ends.extend((self.ends.len()..self.count).map(|face| 3 * (face + 1)));
            self.ends.push(end);
        }
        self.count += 1;
    }

    #[inline]
    pub fn push(&mut self, face: &[u32]) {
        self.corners.extend_from_slice(face);
        self.close_face();
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The corner that follows this one round `face`.
    #[inline]
    pub fn next(&self, face: usize, corner: usize) -> usize {
        let span = self.span(face);
        if corner + 1 == span.end { span.start } else { corner + 1 }
    }

    /// The positions of a face's corners in `corners`.
    #[inline]
    pub fn span(&self, face: usize) -> Range<usize> {
        match face {
            _ if self.ends.is_empty() => 3 * face..3 * face + 3,
            0 => 0..self.ends[0],
            _ => self.ends[face - 1]..self.ends[face],
        }
    }

    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count).map(|face| self.span(face))
    }

    #[inline]
    pub fn face(&self, face: usize) -> &[u32] {
        &self.corners[self.span(face)]
    }

    #[inline]
    pub fn face_of(&self, corner: usize) -> usize {
        if self.ends.is_empty() { corner / 3 } else { self.ends.partition_point(|&end| end <= corner) }
    }

    /// For each of the triangles, which of these corners it joins.
    pub fn triangle_corners(&self, positions: &[Vector]) -> Vec<[u32; 3]> {
        if self.ends.is_empty() {
            return (0..self.count as u32).map(|face| [0, 1, 2].map(|k| 3 * face + k)).collect();
        }
        let mut ends = Vec::with_capacity(self.count);
        let faces = self.spans().map(|span| &self.corners[span]);
        let mut triangles = triangulate(faces, positions, |end| ends.push(end));
        let (mut corner_at, mut start) = (vec![0; positions.len()], 0);
        for (span, end) in self.spans().zip(ends) {
            span.for_each(|corner| corner_at[self.corners[corner] as usize] = corner as u32);
            triangles[start..end]
                .as_flattened_mut()
                .iter_mut()
                .for_each(|vertex| *vertex = corner_at[*vertex as usize]);
            start = end;
        }
        triangles
    }

    /// The triangles, wound like their faces, and the face of each. `None` where `corners` already lists them.
    pub fn triangulate(&self, positions: &[Vector]) -> Option<(Vec<Triangle>, Vec<u32>)> {
        (!self.ends.is_empty()).then(|| {
            let (mut faces, mut face) = (Vec::new(), 0);
            let triangles = triangulate(self.spans().map(|span| &self.corners[span]), positions, |end| {
                faces.resize(end, face);
                face += 1;
            });
            (triangles, faces)
        })
    }
}

/// After each face, `face_done` gets the count of triangles so far. Every index must be within `positions`.
fn triangulate<'a>(
    faces: impl Iterator<Item = &'a [u32]>,
    positions: &[Vector],
    mut face_done: impl FnMut(usize),
) -> Vec<Triangle> {
    let (mut triangles, mut earcut) = (Vec::new(), Earcut::new());
    for face in faces {
        match *face {
            [] | [_] | [_, _] => {}
            [a, b, c] => triangles.push([a, b, c]),
            [a, b, c, d] => triangles.extend(split_quad([a, b, c, d], positions)),
            _ => clip_ears(face, positions, &mut earcut, &mut triangles),
        }
        face_done(triangles.len());
    }
    triangles
}

/// A face's normal, with twice its area as length. Right for concave faces too.
#[inline]
pub fn polygon_normal(face: &[u32], positions: &[Vector]) -> Point {
    let Some((&first, rest)) = face.split_first() else {
        return Point::zeros();
    };
    let spoke = |vertex: u32| Point::from(positions[vertex as usize]) - Point::from(positions[first as usize]);
    rest.windows(2).map(|pair| spoke(pair[0]).cross(&spoke(pair[1]))).sum()
}

/// Cuts along the first diagonal, as viewers do, unless that folds the quad and the other does not.
fn split_quad([a, b, c, d]: [u32; 4], positions: &[Vector]) -> [[u32; 3]; 2] {
    let folds = |[p, q]: [[u32; 3]; 2]| polygon_normal(&p, positions).dot(&polygon_normal(&q, positions)) <= 0.0;
    let (first, second) = ([[a, b, c], [a, c, d]], [[a, b, d], [b, c, d]]);
    if folds(first) && !folds(second) { second } else { first }
}

fn clip_ears(face: &[u32], positions: &[Vector], earcut: &mut Earcut<f64>, triangles: &mut Vec<[u32; 3]>) {
    let normal = polygon_normal(face, positions);
    let up = (0..3).max_by(|&a, &b| normal[a].abs().total_cmp(&normal[b].abs())).unwrap_or(2);
    let outline = face.iter().map(|&vertex| {
        let offset = Point::from(positions[vertex as usize]) - Point::from(positions[face[0] as usize]);
        [offset[(up + 1) % 3], offset[(up + 2) % 3]]
    });
    let mut ears: Vec<u32> = Vec::new();
    // Products of larger coordinates overflow, and ear clipping cannot order infinities.
    if outline.clone().flatten().all(|value| value.abs() < 1e100) {
        earcut.earcut(outline, &[], &mut ears);
    }
    let mut used = vec![false; face.len()];
    for ear in ears.as_chunks::<3>().0 {
        let [a, b, c] = ear.map(|corner| face[corner as usize]);
        let agrees = polygon_normal(&[a, b, c], positions)[up] * normal[up] >= 0.0;
        triangles.push(if agrees { [a, b, c] } else { [a, c, b] });
        ear.iter().for_each(|&corner| used[corner as usize] = true);
    }
    // Ear clipping skips corners on a straight side. A flat triangle keeps each in the surface.
    for corner in (0..face.len()).filter(|&corner| !used[corner]) {
        triangles.push([face.len() - 1, 0, 1].map(|step| face[(corner + step) % face.len()]));
    }
}
