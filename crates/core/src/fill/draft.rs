//! The mesh with its starting guesses, which the dictionary then shapes.

use std::ops::Range;

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Input, Map, Point, Triangle, sides};

use super::guess::{Guess, SHARPEST_CREASE};
use super::mend::mend;
use super::plan::{Plan, Site, clashes};
use super::web::Web;
use crate::parameters::Holes;

/// The welded, consistently wound input, followed by the patches. In the input's units.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    /// The old ones are the input's, under their own indices. Those that no triangle uses may hold anything.
    pub points: Vec<Point>,
    pub triangles: Vec<Triangle>,
    pub old_points: usize,
    pub old_triangles: usize,
    pub holes: Vec<DraftHole>,
}

/// The new points and triangles of one hole.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DraftHole {
    pub points: Range<usize>,
    pub triangles: Range<usize>,
}

/// Spans the chosen holes of a mesh that has passed [`Input::check`], with thin plates where they fit.
pub fn draft(input: &Input, holes: &Holes, context: &Context) -> Result<Draft, Error> {
    context.install(|| Ok(Draft::new(&Plan::new(input, holes, context)?)))
}

impl Draft {
    pub(super) fn new(plan: &Plan) -> Self {
        let (mut points, mut triangles) = (plan.sheets.points.clone(), plan.sheets.triangles.clone());
        let (old_points, old_triangles, mut holes) = (points.len(), triangles.len(), Vec::new());
        for site in &plan.sites {
            let (first_point, first_triangle, old) = (points.len(), triangles.len(), &site.rim.vertices);
            let vertex = |local: u32| {
                old.get(local as usize).copied().unwrap_or_else(|| (first_point + local as usize - old.len()) as u32)
            };
            points.extend(site.new_points());
            triangles.extend(site.patch.triangles.iter().map(|triangle| triangle.map(vertex)));
            holes.push(DraftHole { points: first_point..points.len(), triangles: first_triangle..triangles.len() });
        }
        Self { points, triangles, old_points, old_triangles, holes }
    }

    /// Gives the plan each patch that is still sound, or can be mended. The others keep their starting guess.
    pub(super) fn hand_back(&self, plan: &mut Plan, context: &Context) {
        let sheets = &plan.sheets;
        let adopt = |(site, hole): (&mut Site, &DraftHole)| {
            let (mut web, obstacles) = (self.patch(site, hole)?, || site.obstacles(sheets));
            let sharpest = SHARPEST_CREASE.min(site.patch.sharpest_bend);
            let shaped = Guess::of(&web, sharpest, &obstacles).or_else(|| {
                mend(&mut web, &obstacles, sharpest, context);
                Guess::of(&web, sharpest, &obstacles)
            })?;
            Some(std::mem::replace(&mut site.patch, shaped))
        };
        let mut starts: Vec<Option<Guess>> = plan.sites.par_iter_mut().zip(&self.holes).map(adopt).collect();
        // Starting guesses do not cut each other, so this ends without a clash.
        let mut has_changed = starts.iter().any(Option::is_some);
        while std::mem::take(&mut has_changed) {
            for index in clashes(&plan.sites).into_iter().flat_map(<[usize; 2]>::from) {
                if let Some(start) = starts[index].take() {
                    (plan.sites[index].patch, has_changed) = (start, true);
                }
            }
        }
    }

    /// One hole's patch in its rim's terms; `None` if it is unchanged, or no longer a manifold.
    fn patch<'a>(&self, site: &'a Site, hole: &DraftHole) -> Option<Web<'a>> {
        let (rim, new) = (&site.rim, &self.points[hole.points.clone()]);
        let old: Map<u32, u32> = rim.vertices[..rim.count].iter().copied().zip(0..).collect();
        let local = |vertex: u32| match (vertex as usize).checked_sub(hole.points.start) {
            Some(new) => (rim.points.len() + new) as u32,
            None => old[&vertex],
        };
        let triangles: Vec<Triangle> =
            self.triangles[hole.triangles.clone()].iter().map(|triangle| triangle.map(local)).collect();
        let is_barred = |[a, b]: [u32; 2]| rim.bars(a, b) && !rim.beside.contains_key(&[a, b]);
        if triangles == site.patch.triangles && site.new_points().eq(new.iter().copied())
            || triangles.iter().flat_map(|&triangle| sides(triangle)).any(is_barred)
            || !new.iter().all(|point| point.norm().is_finite())
        {
            return None;
        }
        Some(Web::new(rim, triangles)?.with_points(new.iter().map(|point| (point - rim.origin) / rim.unit)))
    }
}
