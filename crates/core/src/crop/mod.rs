//! Cuts a selection and its margin out of a mesh, so that local work costs what it touches.

mod paste;
mod search;

use scanmend_geometry::{Context, Error, Input, NONE, Triangle, corners};

use crate::operation::Outcome;

/// How much of the mesh round a selection an operation looks at.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reach {
    /// Along the surface.
    pub edges: usize,
    /// The same in the input's units, if that is farther.
    pub length: f64,
    pub spans: Span,
}

/// What the result may stretch across. Other sheets that lie there are in its way, and so are in the crop.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Span {
    /// Vertices move by a few edges at most.
    #[default]
    Nothing,
    Selection,
    /// The openings whose rims the selection touches. Each is whole in the crop.
    Openings,
}

/// Some of a mesh's polygons, with their vertices and triangles in the order that they had.
pub struct Crop<'a> {
    whole: Input<'a>,
    /// The index in the whole of each vertex, and of each triangle.
    vertices: Vec<u32>,
    faces: Vec<u32>,
    positions: Vec<[f64; 3]>,
    triangles: Vec<Triangle>,
    weights: Vec<f32>,
    wedges: Option<Vec<u32>>,
    polygons: Option<Vec<u32>>,
}

/// What `run` gives for a mesh that has passed [`Input::check`], though it may be shown only a [`Crop`].
/// It must be a single step, which leaves what is not selected as it is.
pub fn locally(
    input: &Input,
    reach: Reach,
    context: &Context,
    run: impl FnOnce(&Input) -> Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    match context.install(|| Crop::round(input, reach)) {
        Some(crop) => Ok(crop.paste(run(&crop.input())?)),
        None => run(input),
    }
}

impl<'a> Crop<'a> {
    /// Round the vertices whose weights are above 0. `None` if there are none, or the whole is about as quick.
    ///
    /// Call it within [`Context::install`].
    pub fn round(input: &Input<'a>, reach: Reach) -> Option<Self> {
        let weights = input.weights.filter(|_| input.grid.is_none())?;
        let faces = whole_polygons(input, search::faces_within(input, weights, reach)?);
        let (vertices, triangles) = compacted(input, &faces);
        let of_faces = |all: &[u32], width: usize| {
            faces.iter().flat_map(|&face| &all[width * face as usize..][..width]).copied().collect()
        };
        Some(Self {
            whole: *input,
            positions: gathered(input.positions, &vertices),
            weights: gathered(weights, &vertices),
            wedges: input.wedges.map(|all| of_faces(all, 3)),
            polygons: input.polygons.map(|all| of_faces(all, 1)),
            vertices,
            faces,
            triangles,
        })
    }

    pub fn input(&self) -> Input<'_> {
        Input {
            positions: &self.positions,
            triangles: &self.triangles,
            weights: Some(&self.weights),
            wedges: self.wedges.as_deref(),
            polygons: self.polygons.as_deref(),
            ..Input::default()
        }
    }

    /// The index in the whole of one of its triangles.
    pub fn face(&self, own: u32) -> u32 {
        self.faces[own as usize]
    }

    /// From an index for each of its vertices, one for each of the whole's. The others get [`NONE`].
    pub fn widened(&self, indices: &[u32]) -> Vec<u32> {
        let mut all = vec![NONE; self.whole.positions.len()];
        self.vertices.iter().zip(indices).for_each(|(&vertex, &index)| all[vertex as usize] = index);
        all
    }
}

fn gathered<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
    indices.iter().map(|&index| values[index as usize]).collect()
}

/// The vertices that `faces` use, and their triangles over only those.
fn compacted(input: &Input, faces: &[u32]) -> (Vec<u32>, Vec<Triangle>) {
    let (triangles, mut places) = (gathered(input.triangles, faces), vec![0; input.positions.len()]);
    let is_new = |vertex: &u32| std::mem::replace(&mut places[*vertex as usize], NONE) == 0;
    let mut vertices: Vec<u32> = triangles.iter().flatten().copied().filter(is_new).collect();
    vertices.sort_unstable();
    vertices.iter().zip(0..).for_each(|(&vertex, place)| places[vertex as usize] = place);
    (vertices, triangles.iter().map(|triangle| corners(&places, triangle)).collect())
}

/// With the other triangles of each one's polygon, which stand beside it.
fn whole_polygons(input: &Input, faces: Vec<u32>) -> Vec<u32> {
    let Some(polygons) = input.polygons else { return faces };
    let mut all = Vec::with_capacity(faces.len());
    for face in faces {
        if all.last().is_none_or(|&last| last < face) {
            let is_own = |&other: &u32| polygons.get(other as usize) == Some(&polygons[face as usize]);
            all.extend(((0..face).rev().take_while(is_own).last().unwrap_or(face)..).take_while(is_own));
        }
    }
    all
}
