//! Makes a [`Remap`] from edits in any order.

use parry3d_f64::math::Vector;
use parry3d_f64::query::PointQueryWithLocation;

use super::{Blend, Place, Remap};
use crate::{Input, NONE, Triangle, corners};

struct Face {
    source: u32,
    vertices: Triangle,
    /// Where its places are, or [`NONE`] if they are its source's corners.
    places: u32,
    is_turned: bool,
    is_added: bool,
}

/// Starts with the input's vertices under their own indices, and with no faces.
///
/// ```
/// use scanmend_geometry::{Input, remap::RemapBuilder};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
/// let input = Input { positions: &positions, triangles: &[[0, 1, 2], [2, 1, 3]], ..Input::default() };
/// let mut builder = RemapBuilder::new(&input);
/// builder.keep(1);
/// let (_, remap) = builder.finish();
/// assert_eq!((remap.triangles, remap.source_vertices), (vec![[1, 0, 2]], vec![1, 2, 3]));
/// ```
pub struct RemapBuilder<'a> {
    input: Input<'a>,
    positions: Vec<[f64; 3]>,
    blends: Vec<Blend>,
    faces: Vec<Face>,
    places: Vec<[Place; 3]>,
}

impl<'a> RemapBuilder<'a> {
    pub fn new(input: &Input<'a>) -> Self {
        let positions = input.positions.to_vec();
        Self { input: *input, positions, blends: Vec::new(), faces: Vec::new(), places: Vec::new() }
    }

    pub fn move_vertex(&mut self, vertex: u32, position: [f64; 3]) {
        self.positions[vertex as usize] = position;
    }

    /// Adds a vertex with the values of any other, and returns its index.
    pub fn copy_vertex(&mut self, vertex: u32, position: [f64; 3]) -> u32 {
        let own = Blend { vertices: [vertex; 3], weights: [1.0, 0.0, 0.0] };
        let new = (vertex as usize).checked_sub(self.input.positions.len());
        self.push_vertex(position, new.map_or(own, |new| self.blends[new]))
    }

    /// Adds a vertex with the values that the input has at `place`, and returns its index.
    pub fn add_vertex(&mut self, position: [f64; 3], place: Place) -> u32 {
        let vertices = self.input.triangles[place.triangle as usize];
        self.push_vertex(position, Blend { vertices, weights: place.normalised().weights })
    }

    /// An input triangle as it is.
    pub fn keep(&mut self, triangle: u32) {
        self.relink(triangle, self.input.triangles[triangle as usize], false);
    }

    /// An input triangle with other vertices at its corners, which keep their values. It is then
    /// reversed if `turn_over`.
    pub fn relink(&mut self, triangle: u32, vertices: Triangle, turn_over: bool) {
        self.faces.push(Face { source: triangle, vertices, places: NONE, is_turned: turn_over, is_added: false });
    }

    /// A new triangle with the labels of `source`, and at each corner the values of a place.
    pub fn replace(&mut self, source: u32, vertices: Triangle, places: [Place; 3]) {
        self.faces.push(Face { source, vertices, places: self.places.len() as u32, is_turned: false, is_added: false });
        self.places.push(places.map(Place::normalised));
    }

    /// The same, with the places on `source` that are nearest to the vertices as they now lie.
    pub fn cover(&mut self, source: u32, vertices: Triangle) {
        let [a, b, c] = corners(self.input.positions, &self.input.triangles[source as usize]).map(Vector::from_array);
        let nearest = |position: [f64; 3]| {
            let shape = parry3d_f64::shape::Triangle::new(a, b, c);
            let (_, location) = shape.project_local_point_and_get_location(Vector::from_array(position), false);
            let weights = location.barycentric_coordinates().unwrap_or([1.0; 3]);
            Place { triangle: source, weights: weights.map(|weight| weight as f32) }
        };
        self.replace(source, vertices, corners(&self.positions, &vertices).map(nearest));
    }

    /// The same where the input had no surface, and `source` is the nearest.
    pub fn add(&mut self, source: u32, vertices: Triangle) {
        self.cover(source, vertices);
        self.faces.last_mut().expect("it was just made").is_added = true;
    }

    /// The result's positions, without the vertices that are left with no face, and its map.
    pub fn finish(mut self) -> (Vec<[f64; 3]>, Remap) {
        let (old, input) = (self.input.positions.len(), self.input.triangles);
        let mut stays = vec![true; old];
        stays.resize(self.positions.len(), false);
        input.as_flattened().iter().for_each(|&vertex| stays[vertex as usize] = false);
        self.faces.iter().flat_map(|face| face.vertices).for_each(|vertex| stays[vertex as usize] = true);

        let (mut remap, mut positions, mut numbers) = (Remap::default(), Vec::new(), vec![NONE; stays.len()]);
        for vertex in (0..stays.len()).filter(|&vertex| stays[vertex]) {
            numbers[vertex] = positions.len() as u32;
            positions.push(self.positions[vertex]);
            let blend = vertex.checked_sub(old).map(|new| self.blends[new]);
            remap.source_vertices.push(blend.map_or(vertex as u32, |blend| blend.nearest_vertex()));
            remap.blends.extend(blend);
        }
        remap.old_vertices = positions.len() - remap.blends.len();

        self.faces.sort_by_key(|face| if face.is_added { NONE } else { face.source });
        for (triangle, face) in self.faces.iter().enumerate() {
            let order = if face.is_turned { [0, 2, 1] } else { [0, 1, 2] };
            remap.triangles.push(order.map(|corner| numbers[face.vertices[corner] as usize]));
            remap.source_faces.push(face.source);
            remap.added_triangles += usize::from(face.is_added);
            remap.turned.extend(face.is_turned.then_some(triangle as u32));
            let own = || order.map(|corner| Place::corner(3 * face.source as usize + corner));
            let places = self.places.get(face.places as usize).copied().unwrap_or_else(own);
            if remap.implied_places(input, triangle) != Some(places) {
                remap.places.push((triangle as u32, places));
            }
        }
        (positions, remap)
    }

    fn push_vertex(&mut self, position: [f64; 3], blend: Blend) -> u32 {
        self.positions.push(position);
        self.blends.push(blend);
        self.positions.len() as u32 - 1
    }
}
