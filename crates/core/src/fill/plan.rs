//! Chooses the openings, and gives each a cap that keeps clear of the mesh and of the other caps.

use std::sync::atomic::{AtomicUsize, Ordering};

use parry3d_f64::bounding_volume::BoundingVolume;
use rayon::prelude::*;
use scanmend_geometry::memory::check_room;
use scanmend_geometry::{BoundaryEdge, Context, Csr, Error, Input, OrientedMesh, three_digits};

use super::mesh::LeftOpen;
use super::openings::{Opening, find_openings, place};
use super::site::{CappedSite, Site, clashes, faces_near, reach_of};
use crate::memory::costs;
use crate::parameters::Holes;
use crate::report::counted;

/// No cap has many more vertices than this for each edge of its boundary.
const VERTICES_PER_EDGE: usize = 25;
/// Any machine has room for so many, and asking takes longer than filling a small hole.
const FEW_VERTICES: usize = 100_000;

pub struct Plan {
    pub mesh: OrientedMesh,
    pub capped: Vec<CappedSite>,
    pub holes_left: usize,
    pub borders_left: usize,
    /// What was to be closed, and could not be.
    pub failures: Vec<LeftOpen>,
    pub notes: Vec<String>,
}

impl Plan {
    pub fn new(input: &Input, holes: &Holes, context: &Context) -> Result<Self, Error> {
        context.report(0.0)?;
        let mut mesh = OrientedMesh::new(input.positions, input.triangles);
        context.report(0.3)?;
        let (openings, loose) = find_openings(&mut mesh);
        let mut plan =
            Self { mesh, capped: Vec::new(), holes_left: 0, borders_left: 0, failures: Vec::new(), notes: Vec::new() };
        plan.note_loose(&loose, input);
        let chosen: Vec<Opening> = openings.into_iter().filter(|opening| plan.admit(opening, input, holes)).collect();
        let edges = chosen.iter().map(|opening| opening.edges().count());
        let vertices: usize = edges.map(|edges| edges * VERTICES_PER_EDGE.min(edges / 8 + 1)).sum();
        if vertices > FEW_VERTICES {
            check_room(vertices as f64, "new vertices", costs::NEW_PATCH_VERTEX)?;
        }
        let strays = plan.cap_all(chosen, &context.span(0.4, 0.95))?;
        let strays = strays.into_iter().filter(|opening| plan.admit(opening, input, holes)).collect();
        plan.cap_all(strays, &context.span(0.95, 1.0))?;
        plan.separate(context);
        context.report(1.0)?;
        Ok(plan)
    }

    fn is_selected(&self, edge: &BoundaryEdge, input: &Input) -> bool {
        let Some(weights) = input.weights else { return true };
        let own = input.triangles[self.mesh.sources[edge.face as usize] as usize];
        own.iter().any(|&v| self.mesh.representatives[v as usize] == edge.from && weights[v as usize] > 0.0)
    }

    fn note_loose(&mut self, loose: &[BoundaryEdge], input: &Input) {
        let Some(edge) = loose.first() else { return };
        let [from, to] = [edge.from, edge.to].map(|end| self.mesh.points[end as usize]);
        let reason = format!(
            "left {} open, the first at {}: they form no loop, as at a fin or on a one-sided surface",
            counted(loose.len(), "edge"),
            place(from, (to - from).norm())
        );
        if loose.iter().any(|edge| self.is_selected(edge, input)) {
            self.notes.push(reason.clone());
            let vertices = loose.iter().flat_map(|edge| [edge.from, edge.to]).collect();
            self.failures.push(LeftOpen { vertices, is_outer: false, reason });
        }
    }

    /// Whether to fill an opening. If not, it is counted, unless it lies outside the selection.
    fn admit(&mut self, opening: &Opening, input: &Input, holes: &Holes) -> bool {
        let selected = opening.loops[0].iter().filter(|edge| self.is_selected(edge, input)).count();
        if selected == 0 {
            return false;
        } else if opening.is_outer && !holes.all {
            self.borders_left += 1;
        } else if selected < opening.loops[0].len() {
            self.leave(opening, "only part of its rim is selected");
        } else if let Some(most) = holes.max_size.filter(|&most| opening.width(&self.mesh) > most) {
            self.leave(opening, &format!("it is wider than {}", three_digits(most)));
        } else {
            return true;
        }
        false
    }

    fn leave(&mut self, opening: &Opening, reason: &str) {
        self.holes_left += 1;
        let what = if opening.is_outer { "an outer border" } else { "a hole" };
        self.notes.push(format!("left {what} of {}: {reason}", opening.describe(&self.mesh)));
    }

    fn fail(&mut self, opening: &Opening, reason: &str) {
        self.leave(opening, reason);
        let (vertices, reason) =
            (opening.edges().map(|edge| edge.from).collect(), self.notes[self.notes.len() - 1].clone());
        self.failures.push(LeftOpen { vertices, is_outer: opening.is_outer, reason });
    }

    /// Returns the outer borders of what looked like islands, but lies before or behind its hole.
    fn cap_all(&mut self, openings: Vec<Opening>, context: &Context) -> Result<Vec<Opening>, Error> {
        if openings.is_empty() {
            return Ok(openings);
        }
        let (mesh, done) = (&self.mesh, AtomicUsize::new(0));
        let members = Csr::grouped(mesh.areas.len(), mesh.component_of_face.iter().copied());
        let (nearby, total) = (faces_near(mesh, &openings), openings.iter().flat_map(Opening::edges).count());
        let attempt = |(opening, nearby): (Opening, Vec<u32>)| {
            let edges = opening.edges().count();
            let (mut site, mut strays) = (Site::new(mesh, &members, opening, nearby), Vec::new());
            let mut cap = site.find_cap(mesh, &[], context);
            if cap.is_err() && site.opening.loops.len() > 1 {
                strays = site.opening.loops.split_off(1);
                site = Site::new(mesh, &members, site.opening, site.nearby);
                cap = site.find_cap(mesh, &[], context);
            }
            context.report((done.fetch_add(edges, Ordering::Relaxed) + edges) as f64 / total as f64)?;
            Ok((site, cap, strays))
        };
        let attempts: Vec<_> = openings.into_par_iter().zip(nearby).map(attempt).collect::<Result<_, Error>>()?;
        let mut borders = Vec::new();
        for (site, cap, strays) in attempts {
            borders
                .extend(strays.into_iter().map(|edges| Opening { is_outer: true, ..Opening::new(&self.mesh, edges) }));
            match cap {
                Ok(cap) => self.capped.push(CappedSite { site, cap }),
                Err(reason) => self.fail(&site.opening, reason),
            }
        }
        Ok(borders)
    }

    /// Gives the later of two caps that intersect another try, with the rest in its way.
    fn separate(&mut self, context: &Context) {
        let mut clashing: Vec<usize> = clashes(&self.capped).into_iter().map(|(_, later)| later).collect();
        clashing.dedup();
        let taken: Vec<Site> = clashing.into_iter().rev().map(|index| self.capped.remove(index).site).collect();
        for site in taken.into_iter().rev() {
            let reach = reach_of(&self.mesh, &site.opening);
            let others = self.capped.iter().filter(|other| other.bounds().intersects(&reach));
            let others: Vec<_> = others.flat_map(|other| other.faces_for(&site.boundary)).collect();
            match site.find_cap(&self.mesh, &others, context) {
                Ok(cap) => self.capped.push(CappedSite { site, cap }),
                Err(_) => self.fail(&site.opening, "its patch would cut through that of another hole"),
            }
        }
    }
}
