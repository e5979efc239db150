//! Where each vertex of a result lay on the input, followed through changes of topology.

use std::num::NonZero;

use scanmend_geometry::{Nearest, Point, Remap};

type Places = [[f64; 3]];

/// `None` while the vertices are the input's. A vertex that fills a hole has NaN.
#[derive(Default)]
pub struct Origins(Option<Vec<[f64; 3]>>);

impl Origins {
    pub fn places<'a>(&'a self, input: &'a Places) -> &'a Places {
        self.0.as_deref().unwrap_or(input)
    }

    pub fn follow(&mut self, input: &Places, remap: &Remap) {
        let before = self.places(input);
        let mut places = match remap.old_triangles {
            0 => remap.transfer_to_vertices(before.as_flattened(), 3).as_chunks().0.to_vec(),
            _ => before.to_vec(),
        };
        places.resize(remap.source_vertices.len(), [f64::NAN; 3]);
        self.0 = Some(places);
    }

    /// A format may split, weld or reorder the vertices that are `written` to it.
    pub fn renumber(&mut self, input: &Places, written: &Places, read: &Places) {
        let is_finite = |vertex: &usize| Point::from(written[*vertex]).sum().is_finite();
        let finite: Vec<usize> = (0..written.len()).filter(is_finite).collect();
        let centre = finite.first().map_or(Point::zeros(), |&vertex| written[vertex].into());
        let offset = |place: [f64; 3]| -> [f32; 3] {
            (Point::from(place) - centre).map(|x| if x.is_nan() { 0.0 } else { x.clamp(-1e18, 1e18) as f32 }).into()
        };
        let tree = Nearest::new(&finite.iter().map(|&vertex| offset(written[vertex])).collect::<Vec<_>>());
        let places = self.places(input);
        let origin = |&place: &[f64; 3]| {
            let nearest = tree.find(&offset(place), NonZero::<usize>::MIN, f32::INFINITY).next();
            nearest.map_or([f64::NAN; 3], |found| places[finite[found as usize]])
        };
        self.0 = Some(read.iter().map(origin).collect());
    }
}
