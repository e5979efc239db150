//! Restores the shape of the patches from the dictionary.
//!
//! The passes move a patch's vertices while those round it stay pinned, and their latents carry what
//! the rim knows inward. A hole too deep for that is shaped on a coarser copy first.

mod calm;
mod flips;
mod ironing;
mod level;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use scanmend_geometry::{Context, Csr, Error, NONE, Offset, Surface};

use super::{Draft, DraftHole};
use crate::dictionaries::DictionaryKind;
use crate::model::Dictionary;
use crate::stored::Stored;
use level::Level;

/// The most edges between a new vertex and the rim that the passes can bridge.
const DEEPEST: u32 = 8;
/// Rings of the old mesh that the passes see.
const COLLAR: u32 = 6;

/// Gives the moves of a surface's vertices.
pub type Shaper<'a> = dyn FnMut(&Surface) -> Result<Vec<Offset>, Error> + 'a;

/// Moves new points, and flips edges between new triangles of one hole.
pub fn restore(draft: &mut Draft, dictionary: Option<&Stored>, context: &Context) -> Result<(), Error> {
    let dictionary = Dictionary::chosen(dictionary, DictionaryKind::Holes)?;
    let (vertex_faces, done) = (old_fans(draft), AtomicUsize::new(0));
    let share = || done.load(Ordering::Relaxed) as f64 / (draft.points.len() - draft.old_points) as f64;
    let shape = |hole: &DraftHole| {
        let level = shaped(draft, &vertex_faces, hole, &mut |surface| {
            Ok(dictionary.run(surface, |_| context.report(share()))?.moves())
        })?;
        done.fetch_add(hole.points.len(), Ordering::Relaxed);
        Ok(level.into_patch())
    };
    let holes: Vec<DraftHole> = draft.holes.iter().filter(|hole| !hole.points.is_empty()).cloned().collect();
    let patches: Vec<_> = holes.par_iter().map(shape).collect::<Result<_, Error>>()?;
    for (hole, (points, triangles)) in holes.into_iter().zip(patches) {
        points.into_iter().for_each(|(vertex, point)| draft.points[vertex as usize] = point);
        draft.triangles[hole.triangles].copy_from_slice(&triangles);
    }
    Ok(())
}

/// Shows `shaper` the very surfaces that [`restore`] would, for training.
pub fn rehearse(draft: &Draft, hole: &DraftHole, shaper: &mut Shaper) -> Result<(), Error> {
    shaped(draft, &old_fans(draft), hole, shaper).map(drop)
}

fn old_fans(draft: &Draft) -> Csr {
    Csr::vertex_faces(draft.points.len(), &draft.triangles[..draft.old_triangles])
}

fn shaped(draft: &Draft, vertex_faces: &Csr, hole: &DraftHole, shaper: &mut Shaper) -> Result<Level, Error> {
    let depth = Level::round(draft, vertex_faces, hole, 0).depth();
    let mut level = Level::round(
        draft,
        vertex_faces,
        hole,
        (COLLAR * depth.div_ceil(DEEPEST).next_power_of_two()).min(2 * depth + 1),
    );
    if depth <= DEEPEST && calm::is_calm(&level) {
        return Ok(level);
    }
    from_coarse_to_fine(&mut level, shaper)?;
    // A crease needs edges along it, and they are easier to find once it is there.
    if flips::follow_creases(&mut level) {
        run(&mut level, shaper)?;
        flips::follow_creases(&mut level);
    }
    if depth > DEEPEST {
        ironing::iron(&mut level);
    }
    Ok(level)
}

fn from_coarse_to_fine(level: &mut Level, shaper: &mut Shaper) -> Result<(), Error> {
    if level.depth() > DEEPEST {
        let (mut coarse, parents) = level.coarsened();
        if coarse.points.len() < level.points.len() {
            from_coarse_to_fine(&mut coarse, shaper)?;
            ironing::iron(&mut coarse);
            level.follow(&coarse, &parents);
        }
    }
    run(level, shaper)
}

fn run(level: &mut Level, shaper: &mut Shaper) -> Result<(), Error> {
    let positions: Vec<[f64; 3]> = level.points.iter().map(|&point| point.into()).collect();
    let mut surface = Surface::new(&positions, &level.within(COLLAR))?;
    let placed = |(_, place): &(usize, u32)| *place != NONE;
    let places: Vec<(usize, u32)> = surface.index_of_input.iter().copied().enumerate().filter(placed).collect();
    places.iter().for_each(|&(vertex, place)| surface.pinned[place as usize] |= !level.is_new[vertex]);
    if surface.pinned.contains(&false) {
        let moves = shaper(&surface)?;
        for (vertex, place) in places.into_iter().filter(|&(vertex, _)| level.is_new[vertex]) {
            level.points[vertex] += moves[place as usize].cast() * surface.unit;
        }
    }
    Ok(())
}
