//! Puts the result of a crop back into the whole mesh.

use scanmend_geometry::{NONE, Place, Remap};

use super::Crop;
use crate::operation::Outcome;

impl Crop<'_> {
    /// The `outcome` of a single step on [`Crop::input`], as if it had run on the whole.
    pub fn paste(&self, outcome: Outcome) -> Outcome {
        let mut positions = self.whole.positions.to_vec();
        let sources = outcome.remap.as_ref().map(|remap| &remap.source_vertices[..remap.old_vertices]);
        let (old, new) = outcome.positions.split_at(sources.map_or(self.vertices.len(), <[u32]>::len));
        for (index, &position) in old.iter().enumerate() {
            positions[self.vertices[sources.map_or(index, |sources| sources[index] as usize)] as usize] = position;
        }
        let remap = outcome.remap.map(|own| self.widened_remap(own));
        if let Some(remap) = &remap {
            let survivors = &remap.source_vertices[..remap.old_vertices];
            survivors.iter().enumerate().for_each(|(place, &vertex)| positions[place] = positions[vertex as usize]);
            positions.truncate(survivors.len());
            positions.extend_from_slice(new);
        }
        Outcome { positions, remap, normals: None, report: outcome.report }
    }

    fn widened_remap(&self, mut own: Remap) -> Remap {
        assert!(own.steps.is_empty() && !own.is_from_points(), "a crop takes a single step on its faces");
        let vertex = |own: u32| self.vertices[own as usize];
        let face = |own: u32| self.face(own);
        let mut whole = Remap { source_vertices: self.survivors(&own), group: own.group.take(), ..Remap::default() };
        (whole.old_vertices, whole.added_triangles) = (whole.source_vertices.len(), own.added_triangles);
        let places = whole.survivors(self.whole.positions.len());
        let placed = |own_vertex: u32| match (own_vertex as usize).checked_sub(own.old_vertices) {
            Some(new) => (whole.old_vertices + new) as u32,
            None => places[vertex(own.source_vertices[own_vertex as usize]) as usize],
        };

        // Both lists are in the order of their sources, and so is the one that they merge into.
        let (mut outside, mut numbers) = (self.faces_outside().peekable(), Vec::with_capacity(own.triangles.len()));
        whole.triangles.reserve(self.whole.triangles.len() + own.triangles.len());
        whole.source_faces.reserve(whole.triangles.capacity());
        for index in 0..=own.triangles.len() {
            let end = if index < own.first_added() { face(own.source_faces[index]) } else { NONE };
            while let Some(kept) = outside.next_if(|&kept| kept < end) {
                whole.triangles.push(self.whole.triangles[kept as usize].map(|vertex| places[vertex as usize]));
                whole.source_faces.push(kept);
            }
            numbers.push(whole.triangles.len() as u32);
            whole.triangles.extend(own.triangles.get(index).map(|triangle| triangle.map(placed)));
            whole.source_faces.extend(own.source_faces.get(index).copied().map(face));
        }

        let number = |&own: &u32| numbers[own as usize];
        let place = |place: Place| Place { triangle: face(place.triangle), ..place };
        whole.source_vertices.extend(own.source_vertices[own.old_vertices..].iter().copied().map(vertex));
        whole.places = own.places.iter().map(|(triangle, places)| (number(triangle), places.map(place))).collect();
        [whole.turned, whole.quads] = [&own.turned, &own.quads].map(|triangles| triangles.iter().map(number).collect());
        (whole.blends, whole.caps) = (own.blends, own.caps);
        whole.blends.iter_mut().for_each(|blend| blend.vertices = blend.vertices.map(vertex));
        for cap in &mut whole.caps {
            cap.first_triangle = numbers[cap.first_triangle] as usize;
            for corner in cap.rim.iter_mut().flat_map(|edge| &mut edge.corners) {
                *corner = 3 * self.faces[*corner / 3] as usize + *corner % 3;
            }
        }
        whole
    }

    fn faces_outside(&self) -> impl Iterator<Item = u32> {
        let mut inside = self.faces.iter().peekable();
        (0..self.whole.triangles.len() as u32).filter(move |face| inside.next_if_eq(&face).is_none())
    }

    /// The whole's vertices, less those that the crop's result dropped and no face outside uses.
    fn survivors(&self, own: &Remap) -> Vec<u32> {
        let mut stays = vec![true; self.whole.positions.len()];
        if own.old_vertices < self.vertices.len() {
            let places = own.survivors(self.vertices.len());
            self.vertices.iter().zip(places).for_each(|(&vertex, place)| stays[vertex as usize] = place != NONE);
            let used = self.faces_outside().flat_map(|face| self.whole.triangles[face as usize]);
            used.for_each(|vertex| stays[vertex as usize] = true);
        }
        (0..stays.len() as u32).filter(|&vertex| stays[vertex as usize]).collect()
    }
}
