//! The curved surface that a coarse mesh stands for.
//!
//! The trained passes move the midpoint of each edge. Each face then becomes the quadratic triangle
//! through its corners and midpoints, so neighbours meet exactly, at whatever angle they like.

mod flats;
mod guards;

use scanmend_geometry::{Context, Error, Input, NONE, Offset, Point, Surface, Triangle};

use crate::dictionaries::DictionaryKind;
use crate::memory::costs::TILE_VERTICES;
use crate::model::{MidpointSubdivision, Model, Run, in_tiles, later_shares};
use crate::stored::Stored;

/// In degrees: a region is done early if no face of the midpoint subdivision is farther from a corner's normal.
const EARLY_EXIT_BEND: f32 = 2.0;

#[derive(Default)]
pub struct Curved {
    midpoints: Vec<Triangle>,
    /// Of the midpoint subdivision's vertices, in `unit`s.
    moves: Vec<Offset>,
    unit: f64,
}

impl Curved {
    /// `fineness` is the most pieces that any edge is cut into.
    pub fn new(input: &Input, fineness: usize, dictionary: Option<&Stored>, context: &Context) -> Result<Self, Error> {
        let dictionary = Model::chosen(dictionary, DictionaryKind::Upsampling)?;
        if fineness < 2 {
            return Ok(Self::default());
        }
        context.install(|| {
            let MidpointSubdivision { surface, midpoints } =
                MidpointSubdivision::new(input.positions, input.triangles)?;
            if surface.points.is_empty() {
                return Ok(Self::default());
            }
            let run = |tile: &Surface, _: Option<&[u32]>, context: &Context| lift(tile, &dictionary, context);
            let lifted = in_tiles(&surface, TILE_VERTICES, &context.span(0.0, 0.9), run)?;
            let mut moves = guards::limit_moves(&surface, &lifted);
            context.report(0.95)?;
            let place = |vertex: u32| surface.index_of_input[vertex as usize];
            let faces = input.triangles.iter().zip(&midpoints).map(|(face, &midpoints)| [face.map(place), midpoints]);
            guards::unfold(&surface, faces.filter(|face| !face.as_flattened().contains(&NONE)).collect(), &mut moves);
            Ok(Self { midpoints, moves, unit: surface.unit })
        })
    }

    /// From a place in a flat input triangle to the surface.
    pub fn offset(&self, face: usize, barycentric: [f64; 3]) -> Point {
        let midpoints = self.midpoints.get(face).into_iter().flatten().zip(MidpointSubdivision::shares(barycentric));
        midpoints
            .filter_map(|(&midpoint, share)| Some(self.moves.get(midpoint as usize)?.cast() * (share * self.unit)))
            .sum()
    }
}

/// The moves that the passes give the vertices of a midpoint subdivision.
fn lift(surface: &Surface, dictionary: &Model, context: &Context) -> Result<Vec<Offset>, Error> {
    let (passes, early) = (&dictionary.passes, dictionary.stop(0));
    let (mut run, share) = (Run::new(surface), early as f64 / passes.len() as f64);
    run.advance(passes, 0..early, |done| context.report(done * share))?;
    let rest = context.span(share, 1.0);
    let finish =
        |mut run: Run| run.advance(passes, early..passes.len(), |done| rest.report(done)).map(|()| run.moves());
    let Some(tile) = run.unfinished(EARLY_EXIT_BEND) else { return finish(run) };
    let mut moves = run.moves();
    if !tile.own.is_empty() {
        for ((vertex, share), late) in later_shares(&tile).zip(finish(run.on_part(&tile.surface, &tile.members))?) {
            moves[vertex] = moves[vertex].lerp(&late, share);
        }
    }
    Ok(moves)
}

#[cfg(test)]
mod tests {
    use super::*;
    use scanmend_geometry::terrain;

    #[test]
    fn tiles_leave_no_seam() {
        let (positions, triangles) = terrain(70, |x, y| 2.0 * (x / 3.0).sin() * (y / 4.0).cos());
        let surface = MidpointSubdivision::new(&positions, &triangles).unwrap().surface;
        let (dictionary, context) =
            (Model::chosen(None, DictionaryKind::Upsampling).unwrap(), Context::new(None).unwrap());
        let run = |tile: &Surface, _: Option<&[u32]>, context: &Context| lift(tile, &dictionary, context);
        let [whole, tiled] = [usize::MAX, 5000].map(|size| in_tiles(&surface, size, &context, run).unwrap());
        let worst = whole.iter().zip(&tiled).map(|(a, b)| (a - b).norm()).fold(0.0, f32::max);
        assert!(worst > 0.0 && worst < 0.02, "{worst}");
    }
}
