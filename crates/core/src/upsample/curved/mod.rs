//! The curved surface that a coarse mesh stands for.
//!
//! The trained passes move the middle of each edge. Each triangle then becomes the quadratic patch
//! through its corners and middles, so neighbours meet exactly, at whatever angle they like.

mod flats;
mod guards;

use crate::geometry::{NONE, Offset, Point, Triangle};
use crate::operation::Input;
use crate::passes::{Dictionary, Halved, Purpose};
use crate::stored::Stored;
use crate::{Context, Error};

#[derive(Default)]
pub struct Curved {
    middles: Vec<Triangle>,
    /// Of the halved mesh's vertices, in `unit`s.
    moves: Vec<Offset>,
    unit: f64,
}

impl Curved {
    /// `fineness` is the most pieces that any edge is cut into.
    pub fn new(input: &Input, fineness: usize, dictionary: Option<&Stored>, context: &Context) -> Result<Self, Error> {
        let dictionary = Dictionary::chosen(dictionary, Purpose::Upsampling)?;
        if fineness < 2 {
            return Ok(Self::default());
        }
        context.install(|| {
            let Halved { surface, middles } = Halved::new(input.positions, input.triangles)?;
            if surface.points.is_empty() {
                return Ok(Self::default());
            }
            let pose = dictionary.run(&surface, |done| context.report(0.9 * done))?.pose;
            let mut moves = guards::within_reason(&surface, &pose);
            let place = |vertex: u32| surface.index_of_input[vertex as usize];
            let faces = input.triangles.iter().zip(&middles).map(|(face, &middles)| [face.map(place), middles]);
            guards::unfold(&surface, faces.filter(|face| !face.as_flattened().contains(&NONE)).collect(), &mut moves);
            Ok(Self { middles, moves, unit: surface.unit })
        })
    }

    /// From a place in a flat input triangle to the surface.
    pub fn offset(&self, face: usize, barycentric: [f64; 3]) -> Point {
        let middles = self.middles.get(face).into_iter().flatten().zip(Halved::shares(barycentric));
        middles.filter_map(|(&middle, share)| Some(self.moves.get(middle as usize)?.cast() * (share * self.unit))).sum()
    }
}
