//! Restores the shape of the caps from the dictionary.
//!
//! The passes move a cap's vertices while those round it stay pinned, and their latents carry what
//! the boundary knows inward. A hole too deep for that is shaped on a coarser copy first.

mod calm;
mod crease_flips;
mod level;
mod relief;
mod untangling;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use scanmend_geometry::{Context, Csr, Error, NONE, Offset, Surface};

use super::{CapRanges, InitialFill};
use crate::dictionaries::DictionaryKind;
use crate::model::{Model, Run};
use crate::patch::Reach;
use crate::stored::Stored;
use level::Level;
use relief::Relief;

/// The most edges between a new vertex and the boundary that the passes can bridge.
const DEEPEST: u32 = 8;
/// Rings of the old mesh that the passes see.
const CONTEXT_RINGS: u32 = 6;
/// In a rough surface the error is that of the grain, so a hole up to so many edges deep needs less effort.
const SHALLOW: u32 = 4;
const FEWEST_RINGS: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    Full,
    /// A narrow collar, and no second run.
    Brief,
    /// Nor the widest patches, which only a sharp crease in a very narrow collar needs.
    Least,
}

/// Gives the moves of a surface's vertices.
pub type Shaper<'a> = dyn FnMut(&Surface) -> Result<Vec<Offset>, Error> + 'a;

/// Moves new points, and flips edges between new triangles of one hole.
/// `vertex_faces` lists the old triangles at each old point.
pub fn restore(
    initial: &mut InitialFill,
    vertex_faces: &Csr,
    dictionary: Option<&Stored>,
    context: &Context,
) -> Result<(), Error> {
    // Only of the built-in one is it known what can be spared.
    let may_spare = dictionary.is_none();
    let dictionary = Model::chosen(dictionary, DictionaryKind::Holes)?;
    let done = AtomicUsize::new(0);
    let share = || done.load(Ordering::Relaxed) as f64 / (initial.points.len() - initial.old_points) as f64;
    let shape = |hole: &CapRanges| {
        let cap = Collared::new(initial, vertex_faces, hole, may_spare);
        let (passes, effort) = (&dictionary.passes, cap.effort);
        let level = cap.shaped(&mut |surface| {
            let mut run = Run::new(surface);
            for pass in (0..passes.len()).filter(|&pass| effort != Effort::Least || passes[pass].reach != Reach::Widest)
            {
                run.advance(passes, pass..pass + 1, |_| context.report(share()))?;
            }
            Ok(run.moves())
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
    let vertex_faces = Csr::vertex_faces(initial.old_points, &initial.triangles[..initial.old_triangles]);
    if hole.is_final { Ok(()) } else { Collared::new(initial, &vertex_faces, hole, true).shaped(shaper).map(drop) }
}

/// One cap with its collar.
struct Collared {
    level: Level,
    depth: u32,
    effort: Effort,
}

impl Collared {
    fn new(initial: &InitialFill, vertex_faces: &Csr, hole: &CapRanges, may_spare: bool) -> Self {
        let nearest = Level::round(initial, vertex_faces, hole, FEWEST_RINGS);
        let depth = nearest.depth();
        let (effort, rings) = if !may_spare || depth > SHALLOW || !calm::is_rough(&nearest) {
            (Effort::Full, (CONTEXT_RINGS * depth.div_ceil(DEEPEST).next_power_of_two()).min(2 * depth + 1))
        } else if depth == SHALLOW {
            (Effort::Least, depth)
        } else if calm::has_sharp_crease(&nearest) {
            (Effort::Brief, depth.max(FEWEST_RINGS))
        } else {
            (Effort::Least, FEWEST_RINGS)
        };
        let level = if rings == FEWEST_RINGS { nearest } else { Level::round(initial, vertex_faces, hole, rings) };
        Self { level, depth, effort }
    }

    fn shaped(self, shaper: &mut Shaper) -> Result<Level, Error> {
        let Self { mut level, depth, effort } = self;
        if depth <= DEEPEST && calm::is_calm(&level, depth) {
            return Ok(level);
        }
        from_coarse_to_fine(&mut level, shaper)?;
        // A crease needs edges along it, and they are easier to find once it is there.
        if crease_flips::follow_creases(&mut level) && effort == Effort::Full {
            run(&mut level, shaper)?;
            crease_flips::follow_creases(&mut level);
        }
        if depth > DEEPEST {
            untangling::untangle(&mut level);
        }
        Ok(level)
    }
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
    let triangles = level.within(CONTEXT_RINGS);
    let relief = Relief::new(&level.points, &triangles);
    let positions: Vec<[f64; 3]> = level.points.iter().map(|&point| relief.raised(point).into()).collect();
    let mut surface = Surface::new(&positions, &triangles)?;
    let placed = |(_, place): &(usize, u32)| *place != NONE;
    let places: Vec<(usize, u32)> = surface.index_of_input.iter().copied().enumerate().filter(placed).collect();
    places.iter().for_each(|&(vertex, place)| surface.pinned[place as usize] |= !level.is_new[vertex]);
    if surface.pinned.contains(&false) {
        let moves = shaper(&surface)?;
        for (vertex, place) in places.into_iter().filter(|&(vertex, _)| level.is_new[vertex]) {
            level.points[vertex] += relief.lowered(moves[place as usize].cast() * surface.unit);
        }
    }
    Ok(())
}
