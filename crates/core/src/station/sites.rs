//! Merges the points that lie in one direction from the scanner: repeated frames, and the crowd at its poles.

use rayon::prelude::*;
use scanmend_geometry::{Context, Csr, Error, KdTree, NONE, Point, median, weld};

/// Directions merge within this share of the angle that usually holds so many others.
const NEIGHBOURS: usize = 32;
const MERGED_SHARE: f64 = 0.13;
/// In radians: finer than any scanner, and coarser than the rounding of a file.
const LEAST_ANGLE: f64 = 2e-6;
/// A point farther from its site's median range than this share of it is on another surface.
const SAME_SURFACE: f64 = 0.05;
/// A round that leaves more than this share of the sites is the last.
const FEW_MERGED: f64 = 0.4;
const FEWEST_SITES: usize = 200;
const SAMPLES: usize = 1000;
/// Squares of ranges must neither overflow nor vanish.
const RANGES: std::ops::Range<f64> = 1e-100..1e100;

pub struct Sites {
    /// From the scanner.
    pub offsets: Vec<Point>,
    /// [`NONE`] for a point that is in none.
    pub of_input: Vec<u32>,
}

impl Sites {
    /// `None` if there are too few directions.
    pub fn new(positions: &[[f64; 3]], viewpoint: &Point, context: &Context) -> Result<Option<Self>, Error> {
        let (representatives, mut sites) =
            (weld(positions, &[]).representatives, Self { offsets: Vec::new(), of_input: Vec::new() });
        for (point, (&position, first)) in positions.iter().zip(representatives).enumerate() {
            let offset = Point::from(position) - viewpoint;
            sites.of_input.push(match first as usize {
                _ if !RANGES.contains(&offset.norm()) => NONE,
                first if first < point => sites.of_input[first],
                _ => {
                    sites.offsets.push(offset);
                    sites.offsets.len() as u32 - 1
                }
            });
        }
        loop {
            let before = sites.offsets.len();
            if before < FEWEST_SITES {
                return Ok(None);
            }
            context.report(0.5)?;
            sites.merge();
            if sites.offsets.len() as f64 > FEW_MERGED * before as f64 {
                return Ok(Some(sites));
            }
        }
    }

    fn merge(&mut self) {
        let directions: Vec<Point> = self.offsets.par_iter().map(Point::normalize).collect();
        let tree = KdTree::new(directions.iter().copied());
        let reach =
            |own: &Point| tree.nearest(own, NEIGHBOURS + 1).last().map(|far| (directions[far as usize] - own).norm());
        let usual = median(directions.iter().step_by(directions.len().div_ceil(SAMPLES)).filter_map(reach).collect());
        let angle = (MERGED_SHARE * usual).max(LEAST_ANGLE);
        let near =
            Csr::of_sets(directions.len(), |own, list| list.extend(tree.within(&directions[own], NEIGHBOURS, angle)));

        let (mut merged, mut places, mut members) = (Vec::new(), vec![None; directions.len()], Vec::new());
        for seed in 0..directions.len() {
            if places[seed].is_some() {
                continue;
            }
            members.clear();
            let others = near[seed].iter().map(|&other| other as usize).filter(|&other| other != seed);
            members.extend(others.filter(|&other| places[other].is_none()).chain([seed]));
            let range = |member: &usize| self.offsets[*member].norm();
            members.sort_by(|a, b| range(a).total_cmp(&range(b)));
            let (middle, mut sum, mut count) = (range(&members[members.len() / 2]), Point::zeros(), 0.0);
            for member in &members {
                let is_alike = (range(member) - middle).abs() <= SAME_SURFACE * middle;
                places[*member] = Some(if is_alike { merged.len() as u32 } else { NONE });
                if is_alike {
                    (sum, count) = (sum + self.offsets[*member], count + 1.0);
                }
            }
            merged.push(sum / count);
        }
        self.of_input
            .par_iter_mut()
            .filter(|site| **site != NONE)
            .for_each(|site| *site = places[*site as usize].unwrap_or(NONE));
        self.offsets = merged;
    }
}
