//! Tells a registered set of scans from a scan by one station.
//!
//! The first of a set mostly stands at the origin, and most of the set is one layer from there too. But what the
//! others saw behind an object would tear that object's mesh.

use rayon::prelude::*;
use scanmend_geometry::{Csr, KdTree, Point, rank};

use crate::cloud::neighbours::Plane;

const SAMPLES: usize = 8000;
/// A ray is on a scan line if the step to its nearest, taken backwards, misses another by less than this share of it.
const LINE_MISS: f64 = 0.25;
/// In a real scan from one station, about 70% are. Where three overlap, about 10% are.
const LEAST_ON_LINES: f64 = 0.35;
const MOST_HIDDEN: f64 = 0.001;
const NEIGHBOURS: usize = 16;
/// A patch of surface has at most this thickness over its width, and at least the next width over its length.
const FLAT: f64 = 0.35;
const ROUND: f64 = 0.4;
/// In the RMS length of the patch that hides a site.
const LEAST_DEPTH: f64 = 3.0;

/// Neither sign is enough alone: some scanners draw no lines, and passers-by hide a wall from one station too.
/// `rings` list each site with those in the directions round it.
pub fn has_several_stations(offsets: &[Point], directions: &[Point], rings: &Csr) -> bool {
    let stride = offsets.len().div_ceil(SAMPLES) as u32;
    let is_sampled = |&site: &usize| rank(site as u32).is_multiple_of(stride) && !rings[site].is_empty();
    let sample: Vec<usize> = (0..offsets.len()).filter(is_sampled).collect();
    let share = |counts: &(dyn Fn(usize) -> bool + Sync)| {
        sample.par_iter().filter(|&&site| counts(site)).count() as f64 / sample.len() as f64
    };
    let ring = |site: usize| rings[site].iter().map(|&other| other as usize).filter(move |&other| other != site);
    let is_on_line = |site: usize| {
        let steps = || ring(site).map(|other| directions[other] - directions[site]);
        let least = steps().min_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or_default();
        steps().any(|step| (step + least).norm() < LINE_MISS * least.norm())
    };
    if share(&is_on_line) >= LEAST_ON_LINES {
        return false;
    }

    let tree = KdTree::new(offsets.iter().copied());
    let patch = |site: usize| {
        let near: Vec<Point> = tree.nearest(&offsets[site], NEIGHBOURS).map(|other| offsets[other as usize]).collect();
        let plane = Plane::through(near.iter().copied());
        let [thickness, width, length] = plane.spread;
        (thickness < FLAT * width && width > ROUND * length).then_some(plane)
    };
    let is_hidden = |site: usize| {
        let nearest = ring(site).min_by(|&a, &b| offsets[a].norm().total_cmp(&offsets[b].norm()));
        let hides = |Plane { middle, normal, spread: [_, width, length] }| {
            let pierced: Point = directions[site] * (normal.dot(&middle) / normal.dot(&directions[site]));
            let depth = normal.dot(&(offsets[site] - middle)) * normal.dot(&middle).signum();
            (pierced - middle).norm() < width && depth > LEAST_DEPTH * length
        };
        nearest.and_then(patch).is_some_and(hides) && patch(site).is_some()
    };
    share(&is_hidden) > MOST_HIDDEN
}
