//! Clears away what would keep the labels' boundary from being a manifold.

use rayon::prelude::*;
use scanmend_geometry::{corners, unit_normal};

use super::labels::is_surface;
use super::space::Space;

const UNPINCHING_ROUNDS: usize = 12;
/// A facet stands in the air if it is this long, as a share of the longest allowed, and meets a
/// corner's normal at less than this cosine.
const FLAP_STRETCH: f32 = 0.35;
const FLAP_COSINE: f32 = 0.3;

/// Where open layers end or branch, the boundary goes on through the air. This rules out such flaps
/// from their free edges inward, so it cannot open a closed surface.
pub fn trim_flaps(space: &mut Space, beliefs: &[f32], signs: &[f32]) {
    let edges = |space: &Space, slot: usize| {
        let [a, b, c] = space.delaunay.facet(slot);
        [[a, b], [b, c], [c, a]]
    };
    let is_in_air = |space: &Space, slot: usize| {
        let facet = space.delaunay.facet(slot);
        let normal = unit_normal(corners(&space.delaunay.points, &facet)).cast();
        edges(space, slot).iter().any(|&[a, b]| space.stretch(a, b) > FLAP_STRETCH)
            && facet.iter().any(|&k| signs[k as usize] * space.sites[k as usize].normal.dot(&normal) < FLAP_COSINE)
    };
    let is_suspect = |space: &Space, slot: usize| {
        beliefs[slot / 4] < 0.0 && is_surface(space, beliefs, slot) && is_in_air(space, slot)
    };
    let mut suspects: Vec<usize> =
        (0..4 * beliefs.len()).into_par_iter().filter(|&slot| is_suspect(space, slot)).collect();
    while let Some(slot) = suspects.pop() {
        let beside = |ends| space.delaunay.round_edge(slot, ends).filter(|&other| is_surface(space, beliefs, other));
        if is_suspect(space, slot) && edges(space, slot).into_iter().any(|ends| beside(ends).next().is_none()) {
            let others = edges(space, slot).into_iter().flat_map(beside);
            suspects.extend(others.flat_map(|other| [other, space.delaunay.across[other] as usize]));
            space.rule_out(slot);
        }
    }
}

/// Where the surface touches itself at a site, relabels the least sure of the regions that meet there.
pub fn unpinch(space: &Space, beliefs: &mut [f32]) {
    let sites = space.sites.len();
    let mut suspects: Vec<usize> =
        (0..sites).into_par_iter().filter(|&site| is_pinched(space, beliefs, site)).collect();
    for _ in 0..UNPINCHING_ROUNDS {
        for site in std::mem::take(&mut suspects) {
            if !is_pinched(space, beliefs, site) {
                continue;
            }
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

/// Whether two of a site's faces leave it by one edge, or its faces make a full ring and more.
fn is_pinched(space: &Space, beliefs: &[f32], site: usize) -> bool {
    let inner = space.stars[site].iter().map(|&slot| slot as usize).filter(|slot| beliefs[slot / 4] < 0.0);
    let facets = inner.flat_map(|own| (own / 4 * 4..own / 4 * 4 + 4).filter(move |&slot| slot != own));
    let far_edge = |slot: usize| {
        let [a, b, c] = space.delaunay.facet(slot);
        if a as usize == site {
            (b, c)
        } else if b as usize == site {
            (c, a)
        } else {
            (a, b)
        }
    };
    let link: Vec<(u32, u32)> = facets.filter(|&slot| is_surface(space, beliefs, slot)).map(far_edge).collect();
    let following = |&(_, to): &(u32, u32)| link.iter().find(|edge| edge.0 == to);
    let forks = |k: usize| link[..k].iter().any(|other| other.0 == link[k].0 || other.1 == link[k].1);
    let closes_early = |start: &(u32, u32)| {
        std::iter::successors(following(start), |&edge| following(edge)).take(link.len() - 1).any(|edge| edge == start)
    };
    (0..link.len()).any(forks) || link.iter().any(closes_early)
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
