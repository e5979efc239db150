//! Which cells are inside. The facets between inside and outside have no border, whatever the labels.

use rayon::prelude::*;

use super::space::Space;

const SPREADING_ROUNDS: usize = 5;
const MENDING_ROUNDS: usize = 12;
/// What a neighbour's belief counts for, where a sure corner's vote counts 1: across any facet, and
/// more where the two balls are the same. Three corners outvote all the neighbours on their side.
const BOND: f32 = 0.15;
const OVERLAP_BOND: f32 = 0.5;

/// For each cell, a belief: below 0 inside, above 0 outside. `signs` turn the sites' normals outward.
pub fn beliefs(space: &Space, signs: &[f32]) -> Vec<f32> {
    let cells = || (0..space.sides.len()).into_par_iter();
    let slots = |cell: usize| [0, 1, 2, 3].map(|k| 4 * cell + k);
    let votes_of = |cell: usize| {
        // A cell between two open sheets may be behind one and before the other. Only the sheet on
        // which it has a facet can lose by a wrong label, so that sheet decides.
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
    unpinch(space, &mut beliefs);
    beliefs
}

/// Where the surface touches itself at a site, relabels the least sure of the regions that meet there.
fn unpinch(space: &Space, beliefs: &mut [f32]) {
    let sites = space.sites.len();
    let is_pinched = |&site: &usize| weakest_region(space, beliefs, site).is_some();
    let mut suspects: Vec<usize> = (0..sites).into_par_iter().filter(is_pinched).collect();
    for _ in 0..MENDING_ROUNDS {
        for site in std::mem::take(&mut suspects) {
            for cell in weakest_region(space, beliefs, site).unwrap_or_default() {
                // Surer than before, so that the next site tries another region.
                beliefs[cell] = (2.0 * beliefs[cell].abs() + 1.0) * if beliefs[cell] < 0.0 { 1.0 } else { -1.0 };
                suspects.extend(space.delaunay.cells[cell].iter().map(|&k| k as usize).filter(|&k| k < sites));
            }
        }
        suspects.sort_unstable();
        suspects.dedup();
    }
}

/// The cells round a site fall into regions of one label. `None` if at most two of them touch the surface.
fn weakest_region(space: &Space, beliefs: &[f32], site: usize) -> Option<Vec<usize>> {
    let star = &space.stars[site];
    let inside = |cell: usize| beliefs[cell] < 0.0;
    let (mut seen, mut cells, mut regions) = (vec![false; star.len()], Vec::with_capacity(star.len()), Vec::new());
    for seed in 0..star.len() {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        let (start, mut touches) = (cells.len(), false);
        cells.push(star[seed] as usize / 4);
        let mut done = start;
        while let Some(&cell) = cells.get(done) {
            done += 1;
            for slot in (4 * cell..4 * cell + 4).filter(|&slot| space.delaunay.corner(slot) as usize != site) {
                let Some(next) = space.delaunay.next_cell(slot) else { continue };
                if inside(next) != inside(cell) {
                    touches |= space.is_short(slot);
                } else if !std::mem::replace(&mut seen[star.partition_point(|&own| own as usize / 4 < next)], true) {
                    cells.push(next);
                }
            }
        }
        if touches {
            regions.push(start..done);
        }
    }
    if regions.len() <= 2 {
        return None;
    }
    let sureness = |cells: &[usize]| cells.iter().map(|&cell| beliefs[cell].abs()).sum::<f32>();
    regions.into_iter().map(|region| &cells[region]).min_by(|a, b| sureness(a).total_cmp(&sureness(b))).map(Vec::from)
}
