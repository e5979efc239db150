//! Which way each site's normal must point to face outward.
//!
//! Two sites agree if they see the cells that they share on the same side. Groups of sites join
//! along their strongest summed agreement, so a few bad normals cannot turn over a whole area, as
//! they can along a spanning tree.

use rayon::prelude::*;
use scanmend_geometry::Point;

use super::space::Space;

/// A component whose normals have a mean at least this long was seen from one side.
const ONE_SIDED: f64 = 0.5;

/// Two nodes, and how surely their signs are equal (above 0) or opposite.
type Link = (u32, u32, f32);
/// A node's group, and its sign within it.
type Place = (u32, f32);

/// Integrals over a component. `height` is that of the position along the normal.
#[derive(Clone, Default)]
struct Moments {
    area: f64,
    normal: Point,
    position: Point,
    height: f64,
}

/// 1 or -1 for each site.
pub fn outward_signs(space: &Space) -> Vec<f32> {
    let outside = space.sites.len() as u32;
    // Short edges orient each component. Only then do long ones, which may pass an open component's border,
    // orient the components against each other and against the far corners.
    let (mut near, mut far): (Vec<Link>, Vec<Link>) = (0..outside)
        .into_par_iter()
        .flat_map_iter(|site| links_of(space, site))
        .partition(|&(a, b, _)| space.stretch(a, b) <= 1.0);
    near.par_iter_mut().for_each(|(a, b, weight)| *weight /= 0.1 + space.stretch(*a, *b).powi(2));
    let components = join(space.sites.len() + 1, near);
    regroup(&mut far, &components);
    let whole = join(components.len(), far);
    let sign = |&(component, sign): &Place| sign * whole[component as usize].1;
    let outward = sign(&components[outside as usize]);
    let mut signs: Vec<f32> = components[..outside as usize].iter().map(|place| sign(place) * outward).collect();
    face_the_scanner(space, &components, &mut signs);
    signs
}

/// To later sites, with the far corners as one node after them all.
fn links_of(space: &Space, site: u32) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::with_capacity(16);
    for &slot in &space.stars[site as usize] {
        let (cell, own) = (slot as usize / 4, slot as usize % 4);
        for (&other, side) in space.delaunay.cells[cell].iter().zip(space.sides[cell]).filter(|pair| *pair.0 > site) {
            let (other, weight) = (other.min(space.sites.len() as u32), side * space.sides[cell][own]);
            match links.iter_mut().find(|link| link.1 == other) {
                Some(link) => link.2 += weight,
                None => links.push((site, other, weight)),
            }
        }
    }
    links
}

/// Borůvka's rounds, with the links between two groups summed after each.
fn join(nodes: usize, mut links: Vec<Link>) -> Vec<Place> {
    let mut places: Vec<Place> = (0..nodes as u32).map(|node| (node, 1.0)).collect();
    let mut groups = nodes;
    while !links.is_empty() {
        // Each group points along its strongest link. Ties go to the earlier link, so the only
        // cycles are pairs, and the lower of a pair becomes a root.
        let mut parents: Vec<Place> = (0..groups as u32).map(|group| (group, -0.0)).collect();
        for &(a, b, weight) in &links {
            for (own, other) in [(a, b), (b, a)] {
                let parent = &mut parents[own as usize];
                if parent.0 == own || weight.abs() > parent.1.abs() {
                    *parent = (other, weight);
                }
            }
        }
        let mut merged: Vec<Option<Place>> = vec![None; groups];
        groups = 0;
        for (own, &(parent, _)) in parents.iter().enumerate() {
            if own <= parent as usize && parents[parent as usize].0 as usize == own {
                merged[own] = Some((groups as u32, 1.0));
                groups += 1;
            }
        }
        let mut path = Vec::new();
        let place = |mut node: usize| loop {
            if let Some((group, mut sign)) = merged[node] {
                while let Some(child) = path.pop() {
                    let (_, weight): Place = parents[child];
                    sign *= weight.signum();
                    merged[child] = Some((group, sign));
                }
                break (group, sign);
            }
            path.push(node);
            node = parents[node].0 as usize;
        };
        let step: Vec<Place> = (0..parents.len()).map(place).collect();
        places
            .par_iter_mut()
            .for_each(|(group, sign)| (*group, *sign) = (step[*group as usize].0, *sign * step[*group as usize].1));
        regroup(&mut links, &step);
    }
    places
}

fn regroup(links: &mut Vec<Link>, places: &[Place]) {
    links.retain_mut(|link| {
        let ((a, sign), (b, other_sign)) = (places[link.0 as usize], places[link.1 as usize]);
        *link = (a.min(b), a.max(b), link.2 * sign * other_sign);
        a != b
    });
    links.par_sort_by_key(|&(a, b, _)| u64::from(a) << 32 | u64::from(b));
    links.dedup_by(|link, kept| {
        let same = (link.0, link.1) == (kept.0, kept.1);
        kept.2 += if same { link.2 } else { 0.0 };
        same
    });
}

/// A scan from one side has no inside, and its pieces hide each other. They all face the way that the
/// largest does: up the z axis if it lies across that axis, and otherwise the way that it bulges.
fn face_the_scanner(space: &Space, components: &[Place], signs: &mut [f32]) {
    let count = components.iter().map(|&(component, _)| component as usize + 1).max().unwrap_or(0);
    let mut sums = vec![Moments::default(); count];
    for ((site, &(component, _)), &sign) in space.sites.iter().zip(components).zip(signs.iter()) {
        let (area, sum) = (f64::from(site.spacing).powi(2), &mut sums[component as usize]);
        let normal = (site.normal * sign).cast() * area;
        sum.area += area;
        sum.normal += normal;
        sum.position += site.position * area;
        sum.height += normal.dot(&site.position);
    }
    let facing = |sum: &Moments| (sum.normal.norm() > ONE_SIDED * sum.area).then(|| sum.normal / sum.area);
    let Some(largest) = sums.iter().max_by(|a, b| a.area.total_cmp(&b.area)) else { return };
    let Some(mut view) = facing(largest) else { return };
    let bulge = largest.height - view.dot(&largest.position);
    view *= if view.z.abs() > ONE_SIDED { view.z } else { bulge }.signum();
    for (sign, &(component, _)) in signs.iter_mut().zip(components) {
        if facing(&sums[component as usize]).is_some_and(|normal| normal.dot(&view) < 0.0) {
            *sign = -*sign;
        }
    }
}
