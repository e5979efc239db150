//! A result's triangles as faces of a file: a polygon stays one unless it was cut up.

use scanmend_geometry::{NONE, Remap};

use crate::{mesh::Mesh, polygons::Polygons};

/// Where one of a result's faces comes from.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    /// The input face that it is, lies in or continues.
    pub face: Option<usize>,
    /// Which of the topology's triangles it is, if it is new.
    pub triangle: Option<usize>,
}

impl Origin {
    pub fn is_kept(self) -> bool {
        self.triangle.is_none()
    }
}

#[derive(Default)]
pub(super) struct Faces {
    pub polygons: Polygons,
    pub first_appended: usize,
    /// For each input triangle, which of the input's corners it joins.
    pub input_corners: Vec<[u32; 3]>,
    /// For each face, the two parts of its [`Origin`].
    origins: Vec<[u32; 2]>,
}

impl Faces {
    pub fn new(mesh: &Mesh, remap: &Remap) -> Self {
        let input_corners = mesh.polygons.triangle_corners(&mesh.positions);
        let face_of = |triangle: usize| input_corners.get(triangle).map(|at| mesh.polygons.face_of(at[0] as usize));
        let source_of = |triangle: usize| face_of(*remap.source_faces.get(triangle)? as usize);
        let mut faces = Self::default();
        let add = |faces: &mut Self, triangle: usize| {
            faces.polygons.push(&remap.triangles[triangle]);
            faces.origins.push([source_of(triangle).map_or(NONE, |face| face as u32), triangle as u32]);
        };
        // A cloud's only faces have one or two corners, which may have been dropped.
        let old_faces = if remap.old_vertices < mesh.positions.len() { 0 } else { mesh.polygons.len() };
        let (mut input, mut result) = (0, 0);
        for face in 0..old_faces {
            let old = (input..).take_while(|&triangle| face_of(triangle) == Some(face)).count();
            let new = match remap.old_triangles {
                0 => (result..).take_while(|&triangle| source_of(triangle) == Some(face)).count(),
                _ => old,
            };
            if remap.triangles[result..result + new] == mesh.triangles()[input..input + old] {
                faces.polygons.push(mesh.polygons.face(face));
                faces.origins.push([face as u32, NONE]);
            } else {
                (result..result + new).for_each(|triangle| add(&mut faces, triangle));
            }
            (input, result) = (input + old, result + new);
        }
        faces.first_appended = faces.polygons.len();
        (result..remap.triangles.len()).for_each(|triangle| add(&mut faces, triangle));
        Self { input_corners, ..faces }
    }

    #[inline]
    pub fn origin(&self, face: usize) -> Origin {
        let [face, triangle] = self.origins[face].map(|index| (index != NONE).then_some(index as usize));
        Origin { face, triangle }
    }
}
