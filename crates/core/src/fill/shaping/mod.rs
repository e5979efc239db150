//! Restores the shape of the caps from the dictionary.
//!
//! The passes move a cap's vertices while those round it stay pinned, and their latents carry what
//! the boundary knows inward. A hole too deep for that is shaped on a coarser copy first.

mod calm;
mod crease_flips;
mod level;
mod untangling;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use scanmend_geometry::{Context, Csr, Error, NONE, Offset, Surface};

use super::{CapRanges, InitialFill};
use crate::dictionaries::DictionaryKind;
use crate::model::Model;
use crate::stored::Stored;
use level::Level;

/// The most edges between a new vertex and the boundary that the passes can bridge.
const DEEPEST: u32 = 8;
/// Rings of the old mesh that the passes see.
const CONTEXT_RINGS: u32 = 6;

/// Gives the moves of a surface's vertices.
pub type Shaper<'a> = dyn FnMut(&Surface) -> Result<Vec<Offset>, Error> + 'a;

/// Moves new points, and flips edges between new triangles of one hole.
pub fn restore(initial: &mut InitialFill, dictionary: Option<&Stored>, context: &Context) -> Result<(), Error> {
    let dictionary = Model::chosen(dictionary, DictionaryKind::Holes)?;
    let (vertex_faces, done) = (old_vertex_faces(initial), AtomicUsize::new(0));
    let share = || done.load(Ordering::Relaxed) as f64 / (initial.points.len() - initial.old_points) as f64;
    let shape = |hole: &CapRanges| {
        let level = shaped(initial, &vertex_faces, hole, &mut |surface| {
            Ok(dictionary.run(surface, |_| context.report(share()))?.moves())
        })?;
        done.fetch_add(hole.points.len(), Ordering::Relaxed);
        Ok(level.into_cap())
    };
    let holes: Vec<CapRanges> =
        initial.caps.iter().filter(|hole| !hole.points.is_empty() && !hole.is_final).cloned().collect();
    let caps: Vec<_> = holes.par_iter().map(shape).collect::<Result<_, Error>>()?;
    for (hole, (points, triangles)) in holes.into_iter().zip(caps) {
        points.into_iter().for_each(|(vertex, point)| initial.points[vertex as usize] = point);
        initial.triangles[hole.triangles].copy_from_slice(&triangles);
    }
    Ok(())
}

/// Shows `shaper` the very surfaces that [`restore`] would, for training.
pub fn rehearse(initial: &InitialFill, hole: &CapRanges, shaper: &mut Shaper) -> Result<(), Error> {
    if hole.is_final { Ok(()) } else { shaped(initial, &old_vertex_faces(initial), hole, shaper).map(drop) }
}

fn old_vertex_faces(initial: &InitialFill) -> Csr {
    Csr::vertex_faces(initial.points.len(), &initial.triangles[..initial.old_triangles])
}

fn shaped(initial: &InitialFill, vertex_faces: &Csr, hole: &CapRanges, shaper: &mut Shaper) -> Result<Level, Error> {
    let depth = Level::round(initial, vertex_faces, hole, 0).depth();
    let mut level = Level::round(
        initial,
        vertex_faces,
        hole,
        (CONTEXT_RINGS * depth.div_ceil(DEEPEST).next_power_of_two()).min(2 * depth + 1),
    );
    if depth <= DEEPEST && calm::is_calm(&level, depth) {
        return Ok(level);
    }
    from_coarse_to_fine(&mut level, shaper)?;
    // A crease needs edges along it, and they are easier to find once it is there.
    if crease_flips::follow_creases(&mut level) {
        run(&mut level, shaper)?;
        crease_flips::follow_creases(&mut level);
    }
    if depth > DEEPEST {
        untangling::untangle(&mut level);
    }
    Ok(level)
}

fn from_coarse_to_fine(level: &mut Level, shaper: &mut Shaper) -> Result<(), Error> {
    if level.depth() > DEEPEST {
        let (mut coarse, parents) = level.coarsened();
        if coarse.points.len() < level.points.len() {
            from_coarse_to_fine(&mut coarse, shaper)?;
            untangling::untangle(&mut coarse);
            level.follow(&coarse, &parents);
        }
    }
    run(level, shaper)
}

fn run(level: &mut Level, shaper: &mut Shaper) -> Result<(), Error> {
    let positions: Vec<[f64; 3]> = level.points.iter().map(|&point| point.into()).collect();
    let mut surface = Surface::new(&positions, &level.within(CONTEXT_RINGS))?;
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
