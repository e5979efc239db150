//! Fills the holes of a mesh.
//!
//! Finds the boundary loops, chooses the holes among them, gives each an initial cap, shapes the
//! caps with the dictionary, and stitches them to the input.

use scanmend_geometry::{Context, Error, Input};

use super::initial_fill::InitialFill;
use super::plan::Plan;
use super::{shaping, stitch};
use crate::crop::{Reach, Span, locally};
use crate::operation::Outcome;
use crate::parameters::Holes;
use crate::report::{Figure, Report, counted};
use crate::stored::Stored;

/// Beyond the surroundings that a cap is shaped with.
const REACH: Reach = Reach { edges: 32, length: 0.0, spans: Span::Openings };

#[derive(Debug)]
pub struct Filled {
    pub outcome: Outcome,
    /// What was to be closed and could not be. What the settings or the weights leave open is not listed.
    pub left: Vec<LeftOpen>,
}

/// A hole, an outer border, or all the open edges that form no loop.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOpen {
    /// The input's, along it.
    pub vertices: Vec<u32>,
    pub is_outer: bool,
    /// A sentence for a user, with the place.
    pub reason: String,
}

/// The same as [`fill_mesh`], but if it was to close everything and cannot, it fails.
pub fn fill(input: &Input, holes: &Holes, dictionary: Option<&Stored>, context: &Context) -> Result<Outcome, Error> {
    // A base lies behind the whole of its part.
    if !holes.all {
        return locally(input, REACH, context, |input| Ok(fill_mesh(input, holes, dictionary, context)?.outcome));
    }
    let Filled { outcome, left } = fill_mesh(input, holes, dictionary, context)?;
    let Some(first) = left.first() else { return Ok(outcome) };
    let more = if left.len() > 1 { format!(", and {} more", left.len() - 1) } else { String::new() };
    Err(Error::Unsuitable(format!(
        "cannot close everything: {}{more}; clean --solid repairs the mesh first, and rebuilds such places",
        first.reason
    )))
}

/// Closes all that it can of the chosen openings of a mesh that has passed [`Input::check`].
pub fn fill_mesh(
    input: &Input,
    holes: &Holes,
    dictionary: Option<&Stored>,
    context: &Context,
) -> Result<Filled, Error> {
    if input.triangles.is_empty() {
        return Err(Error::NoFaces);
    }
    context.install(|| {
        let mut plan = Plan::new(input, holes, &context.span(0.0, 0.45))?;
        let mut filled = InitialFill::new(&plan);
        shaping::restore(&mut filled, &plan.mesh.vertex_faces, dictionary, &context.span(0.45, 0.9))?;
        filled.hand_back(&mut plan, context);
        drop(filled);
        context.report(0.95)?;
        let (positions, mut remap) = stitch::stitch(input, &plan);
        remap.group.clone_from(&holes.group);
        let left = std::mem::take(&mut plan.failures);
        let report = report(plan, remap.added_triangles);
        context.report(1.0)?;
        Ok(Filled { outcome: Outcome { positions, remap: Some(remap), normals: None, report }, left })
    })
}

fn report(plan: Plan, new_faces: usize) -> Report {
    let mut summary = match (plan.capped.len(), plan.holes_left) {
        (0, 0) => "found no holes".into(),
        (0, _) => "filled no holes".into(),
        (filled, _) => format!("filled {} with {}", counted(filled, "hole"), counted(new_faces, "triangle")),
    };
    let left = [(plan.holes_left, "hole"), (plan.borders_left, "outer border")];
    let left: Vec<String> =
        left.iter().filter(|(count, _)| *count > 0).map(|&(count, what)| counted(count, what)).collect();
    if !left.is_empty() {
        summary += &format!("; left {} open", left.join(" and "));
    }
    let figures = vec![(Figure::HolesFilled, plan.capped.len() as f64), (Figure::HolesLeft, plan.holes_left as f64)];
    Report { undone: plan.notes, ..Report::new(summary, figures) }
}
