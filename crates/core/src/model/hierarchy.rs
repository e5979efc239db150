//! Ever coarser copies of a mesh, on which a pass sees farther and costs less.
//!
//! The passes go down and up through them as a multigrid V-cycle does. Going down averages the moves and
//! latents, and going up adds what the coarse passes changed.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use scanmend_geometry::{Coarsening, Deformed, Offset, Surface};
use scanmend_sparse::lanes::{barrier, vectorised};

use super::{Cues, Latent, ModelPass, PackedLatent, State};
use crate::patch::Neighbourhoods;

/// Vertices whose latents one thread transfers in a row.
const BLOCK: usize = 2048;

/// The levels from 1 on. A small mesh has fewer than the passes ask for, and those passes are left out.
#[derive(Default)]
pub struct Hierarchy(Vec<Level>);

pub struct Level {
    pub coarsening: Coarsening,
    pub patches: Neighbourhoods,
    cues: Arc<Cues>,
}

/// One step of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// The pass with this index.
    Pass(usize),
    /// To this level, from the next finer one.
    Down(usize),
    /// From this level, to the next finer one.
    Up(usize),
}

/// The moves and latents with which a level was entered.
pub struct Entry {
    moves: Vec<Offset>,
    latents: Vec<PackedLatent>,
}

impl Hierarchy {
    pub fn new(finest: &Surface, cues: &Cues, passes: &[ModelPass]) -> Self {
        let mut levels = Vec::<Level>::new();
        for _ in 0..passes.iter().map(|pass| pass.level).max().unwrap_or(0) {
            let (fine, cues) = levels.last().map_or((finest, cues), |last| (&last.coarsening.surface, &last.cues));
            let Some(coarsening) = Coarsening::new(fine, &cues.ranks) else { break };
            let mut patches = Neighbourhoods::new(&coarsening.surface, &Deformed::at_rest(&coarsening.surface));
            patches.stop_widening();
            levels.push(Level { cues: Arc::new(cues.restricted(fine, &coarsening)), coarsening, patches });
        }
        Self(levels)
    }

    /// `None` for level 0, which is the mesh itself.
    pub fn level(&self, level: usize) -> Option<&Level> {
        self.0.get(level.checked_sub(1)?)
    }

    pub fn surface<'a>(&'a self, finest: &'a Surface, level: usize) -> &'a Surface {
        self.level(level).map_or(finest, |level| &level.coarsening.surface)
    }

    /// The way through those of `passes` that are `due`, which starts and ends on level 0.
    pub fn steps(&self, passes: &[ModelPass], due: Range<usize>) -> Vec<Step> {
        let (mut steps, mut here) = (Vec::new(), 0);
        for index in due.filter(|&index| passes[index].level <= self.0.len()) {
            let level = passes[index].level;
            steps.extend((here + 1..=level).map(Step::Down).chain((level + 1..=here).rev().map(Step::Up)));
            steps.push(Step::Pass(index));
            here = level;
        }
        steps.extend((1..=here).rev().map(Step::Up));
        steps
    }

    /// The state on `level` that stands for the `finer` one.
    pub fn descend(&self, finest: &Surface, level: usize, finer: &State) -> (State, Entry) {
        let (Level { coarsening, cues, .. }, fine) = (&self.0[level - 1], self.surface(finest, level - 1));
        let moves = coarsening.restrict(fine, |vertex| finer.moves[vertex]);
        let mut latents: Vec<_> = rayon::iter::repeat_n(PackedLatent::default(), moves.len()).collect();
        for_each_latent(
            &mut latents,
            #[inline(always)]
            |coarse, latent| *latent = mean_latent(coarsening.support(fine, coarse), &finer.latents).pack(),
        );
        let entry = Entry { moves: moves.clone(), latents: latents.par_iter().copied().collect() };
        (State { moves, latents, cues: Some(cues.clone()), ..State::default() }, entry)
    }

    /// Adds to the `finer` state what the passes on `level` have changed since their `entry`.
    pub fn ascend(&self, finest: &Surface, level: usize, (coarse, entry): (&State, Entry), finer: &mut State) {
        let (coarsening, fine) = (&self.0[level - 1].coarsening, self.surface(finest, level - 1));
        let Entry { mut moves, mut latents } = entry;
        moves.par_iter_mut().enumerate().for_each(|(vertex, by)| *by = coarse.moves[vertex] - *by);
        for_each_latent(
            &mut latents,
            #[inline(always)]
            |vertex, latent| *latent = (coarse.latents[vertex].unpack() + latent.unpack() * -1.0).pack(),
        );
        for_each_latent(
            &mut finer.latents,
            #[inline(always)]
            |vertex, latent| {
                let parents = coarsening.parents[vertex].iter().map(|&parent| parent as usize);
                *latent = (latent.unpack() + mean_latent(parents, &latents)).pack();
            },
        );
        let steps = coarsening.prolong(fine, &moves);
        finer.shift(fine, |vertex| steps[vertex]);
    }
}

fn for_each_latent(latents: &mut [PackedLatent], change: impl Fn(usize, &mut PackedLatent) + Sync) {
    latents.par_chunks_mut(BLOCK).enumerate().for_each(|(block, latents)| {
        vectorised(
            #[inline(always)]
            || {
                for (vertex, latent) in (block * BLOCK..).zip(latents) {
                    change(vertex, latent);
                }
            },
        );
    });
}

#[inline(always)]
fn mean_latent(vertices: impl Iterator<Item = usize>, latents: &[PackedLatent]) -> Latent {
    let (mut sum, mut count) = (Latent::default(), 0.0f32);
    for vertex in vertices {
        *barrier(&mut sum) = sum + latents[vertex].unpack();
        count += 1.0;
    }
    sum * count.recip()
}
