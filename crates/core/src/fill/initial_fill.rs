//! The mesh with its initial caps, which the dictionary then shapes.

use std::ops::Range;

use rayon::prelude::*;
use scanmend_geometry::folds::FOLDED;
use scanmend_geometry::{Context, Error, Input, Map, Point, Triangle, sides};

use super::cap_mesh::CapMesh;
use super::collisions::resolve;
use super::plan::Plan;
use super::site::{CappedSite, clashes};
use super::soundness::SoundCap;
use crate::parameters::Holes;

/// A shaped cap has a spike if its longest edge is so many times the initial cap's. A corner that comes back needs
/// less. In a wide hole vertices have farther to go, so between these it is a third of the radius in edges.
const MOST_STRETCH: [f64; 2] = [2.2, 3.0];

/// The welded, consistently wound input, followed by the caps. In the input's units.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct InitialFill {
    /// The old ones are the input's, under their own indices. Those that no triangle uses may hold anything.
    pub points: Vec<Point>,
    pub triangles: Vec<Triangle>,
    pub old_points: usize,
    pub old_triangles: usize,
    pub caps: Vec<CapRanges>,
}

/// The new points and triangles of one hole.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CapRanges {
    pub points: Range<usize>,
    pub triangles: Range<usize>,
    /// Whether it is flat on purpose, and so not to be shaped.
    pub is_final: bool,
}

/// Spans the chosen holes of a mesh that has passed [`Input::check`], with thin plates where they fit.
pub fn initial_fill(input: &Input, holes: &Holes, context: &Context) -> Result<InitialFill, Error> {
    context.install(|| Ok(InitialFill::new(&Plan::new(input, holes, context)?)))
}

impl InitialFill {
    pub(super) fn new(plan: &Plan) -> Self {
        let (mut points, mut triangles) = (plan.mesh.points.clone(), plan.mesh.triangles.clone());
        let (old_points, old_triangles, mut caps) = (points.len(), triangles.len(), Vec::new());
        for capped in &plan.capped {
            let (first_point, first_triangle, old) = (points.len(), triangles.len(), &capped.site.boundary.vertices);
            let vertex = |local: u32| {
                old.get(local as usize).copied().unwrap_or_else(|| (first_point + local as usize - old.len()) as u32)
            };
            points.extend(capped.new_points());
            triangles.extend(capped.cap.triangles.iter().map(|triangle| triangle.map(vertex)));
            let is_final = capped.cap.is_final;
            caps.push(CapRanges {
                points: first_point..points.len(),
                triangles: first_triangle..triangles.len(),
                is_final,
            });
        }
        Self { points, triangles, old_points, old_triangles, caps }
    }

    /// Gives the plan each cap that is still sound, or can be made so. The others stay as they started.
    pub(super) fn hand_back(&self, plan: &mut Plan, context: &Context) {
        let mesh = &plan.mesh;
        let adopt = |(capped, ranges): (&mut CappedSite, &CapRanges)| {
            let (mut cap, obstacles) = (self.cap_mesh(capped, ranges)?, |within| capped.site.obstacles(mesh, within));
            let sharpest = FOLDED.min(capped.cap.sharpest_bend);
            let shaped = SoundCap::of(&cap, sharpest, &obstacles).or_else(|| {
                resolve(&mut cap, &obstacles, sharpest, context);
                SoundCap::of(&cap, sharpest, &obstacles)
            })?;
            let stretch = (capped.site.boundary.radius() / 3.0).clamp(MOST_STRETCH[0], MOST_STRETCH[1]);
            let has_no_spike = longest_edge(&shaped) < stretch * longest_edge(&capped.cap);
            has_no_spike.then(|| std::mem::replace(&mut capped.cap, shaped))
        };
        let mut starts: Vec<Option<SoundCap>> = plan.capped.par_iter_mut().zip(&self.caps).map(adopt).collect();
        // Initial caps do not intersect each other, so this ends without a clash.
        let mut has_changed = starts.iter().any(Option::is_some);
        while std::mem::take(&mut has_changed) {
            for index in clashes(&plan.capped).into_iter().flat_map(<[usize; 2]>::from) {
                if let Some(start) = starts[index].take() {
                    (plan.capped[index].cap, has_changed) = (start, true);
                }
            }
        }
    }

    /// One hole's cap in its boundary's terms; `None` if it is unchanged, or no longer a manifold.
    fn cap_mesh<'a>(&self, capped: &'a CappedSite, ranges: &CapRanges) -> Option<CapMesh<'a>> {
        let (boundary, new) = (&capped.site.boundary, &self.points[ranges.points.clone()]);
        if capped.new_points().eq(new.iter().copied()) || !new.iter().all(|point| point.norm().is_finite()) {
            return None;
        }
        let old: Map<u32, u32> = boundary.vertices[..boundary.count].iter().copied().zip(0..).collect();
        let local = |vertex: u32| match (vertex as usize).checked_sub(ranges.points.start) {
            Some(new) => (boundary.points.len() + new) as u32,
            None => old[&vertex],
        };
        let triangles = self.triangles[ranges.triangles.clone()].iter().map(|triangle| triangle.map(local)).collect();
        let new: Vec<Point> = new.iter().map(|&point| boundary.local(point)).collect();
        CapMesh::new(boundary, triangles, &new).filter(|cap| !cap.has_barred_edge())
    }
}

fn longest_edge(cap: &SoundCap) -> f64 {
    let edges = cap.triangles.iter().flat_map(|&triangle| sides(triangle));
    edges.map(|[a, b]| (cap.points[a as usize] - cap.points[b as usize]).norm()).fold(0.0, f64::max)
}
