//! Which cells are inside. The facets between inside and outside have no border, whatever the labels.

use rayon::prelude::*;

use super::space::Space;

const SPREADING_ROUNDS: usize = 5;
/// What a neighbour's belief counts for, where a sure corner's vote counts 1: across any facet, and
/// more where the two balls are the same. Three corners outvote all the neighbours on their side.
const BOND: f32 = 0.15;
const OVERLAP_BOND: f32 = 0.5;

/// For each cell, a belief: below 0 inside, above 0 outside. `signs` turn the sites' normals outward.
pub fn beliefs(space: &Space, signs: &[f32]) -> Vec<f32> {
    let cells = || (0..space.sides.len()).into_par_iter();
    let slots = |cell: usize| [0, 1, 2, 3].map(|k| 4 * cell + k);
    let votes_of = |cell: usize| {
        // A cell between two open layers may be behind one and before the other. Only the layer on
        // which it has a facet can lose by a wrong label, so that layer decides.
        let short = slots(cell).map(|slot| space.is_short(slot));
        let lone = short.iter().filter(|&&short| short).count() == 1;
        let sign = |k: usize| signs.get(space.delaunay.cells[cell][k] as usize).unwrap_or(&1.0);
        (0..4).filter(|&k| !(lone && short[k])).map(|k| sign(k) * space.sides[cell][k]).sum::<f32>()
    };
    let bond = |slot: usize| {
        space.delaunay.next_cell(slot).map_or(0.0, |next| BOND + OVERLAP_BOND * space.overlap(slot, next).max(0.0))
    };
    let (votes, bonds): (Vec<f32>, Vec<[f32; 4]>) = cells().map(|cell| (votes_of(cell), slots(cell).map(bond))).unzip();
    let mut beliefs = votes.clone();
    for _ in 0..SPREADING_ROUNDS {
        let heard = |slot: usize| {
            let belief = space.delaunay.next_cell(slot).map_or(0.0, |next| beliefs[next].clamp(-1.0, 1.0));
            bonds[slot / 4][slot % 4] * belief
        };
        beliefs = cells().map(|cell| votes[cell] + slots(cell).map(heard).iter().sum::<f32>()).collect();
    }
    beliefs
}

/// Whether a facet has the inside on one side and the outside on the other.
pub fn parts(space: &Space, beliefs: &[f32], slot: usize) -> bool {
    space.delaunay.next_cell(slot).is_some_and(|next| (beliefs[next] < 0.0) != (beliefs[slot / 4] < 0.0))
}

pub fn is_surface(space: &Space, beliefs: &[f32], slot: usize) -> bool {
    space.is_short(slot) && parts(space, beliefs, slot)
}
