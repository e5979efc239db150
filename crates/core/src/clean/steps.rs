//! The steps that `repair` and `clean` share, each on the result of the one before.

use scanmend_geometry::{Chain, Context, Error, Input};

use crate::operation::{Outcome, Task};
use crate::parameters::Holes;
use crate::repair::{self, Counts, Edit, Intersections, Origin, Pass, Repaired};
use crate::report::{Figure, Report, counted};
use crate::{denoise, fill};

/// A cut that cannot be filled is widened by a ring of faces, so many times.
const WIDENINGS: usize = 3;

pub struct Steps<'a> {
    pub chain: Chain<'a>,
    pub options: &'a repair::Options,
    pub is_scanned: bool,
    pub counts: Counts,
    is_first: bool,
    /// Of the holes that repairing cut.
    unfilled: usize,
    /// Whether all openings have been closed since.
    pub is_solid: bool,
}

impl<'a> Steps<'a> {
    pub fn new(input: Input<'a>, options: &'a repair::Options) -> Self {
        let (chain, counts) = (Chain::new(input), Counts::default());
        Self { chain, options, is_scanned: true, counts, is_first: true, unfilled: 0, is_solid: false }
    }

    /// Steps that go on from here, and that may be dropped or [adopted](Self::adopt).
    pub fn trial(&self) -> Steps<'_> {
        Steps { chain: Chain::new(self.input()), ..*self }
    }

    pub fn input(&self) -> Input<'_> {
        self.chain.input()
    }

    pub fn push(&mut self, change: Option<Edit>) {
        if let Some((positions, remap)) = change {
            self.chain.push(positions, Some(remap), None);
        }
    }

    pub fn adopt(&mut self, outcome: Outcome) -> Report {
        self.chain.push(outcome.positions, outcome.remap, outcome.normals);
        outcome.report
    }

    pub fn run(&mut self, task: &impl Task, context: &Context) -> Result<Report, Error> {
        let outcome = task.run(&self.input(), context)?;
        Ok(self.adopt(outcome))
    }

    /// Tells a scan from a model.
    pub fn judge(&mut self, context: &Context) -> Result<(), Error> {
        self.is_scanned = match self.options.treat_as {
            Origin::Auto => !denoise::is_modelled(&self.input(), context)?,
            origin => origin == Origin::Scanned,
        };
        Ok(())
    }

    pub fn pass(&self, intersections: Intersections) -> Pass<'static> {
        Pass { is_scanned: self.is_scanned, is_first: self.is_first, intersections, ..Pass::default() }
    }

    /// Takes the result of a pass, and gives the weights of its cuts.
    pub fn take(&mut self, repaired: Repaired) -> Option<Vec<f32>> {
        (self.counts, self.is_first) = (self.counts.then(repaired.counts), false);
        self.push(repaired.change);
        repaired.cuts
    }

    pub fn repair(&mut self, pass: Pass, context: &Context) -> Result<Option<Vec<f32>>, Error> {
        let repaired = repair::repair(&self.input(), self.options, pass, context)?;
        Ok(self.take(repaired))
    }

    /// All of repairing that must come before filling. Most crossings go with the noise, so they wait.
    pub fn tidy(&mut self, context: &Context) -> Result<(), Error> {
        self.repair(Pass { precedes_fill: true, ..self.pass(Intersections::Ignore) }, context).map(drop)
    }

    pub fn fill(&mut self, holes: &Holes, context: &Context) -> Result<Report, Error> {
        let outcome = fill::fill(&self.input(), holes, None, context)?;
        Ok(self.adopt(outcome))
    }

    /// Repairs, self-intersections included, and closes the holes that this cuts.
    pub fn untangle(&mut self, context: &Context) -> Result<(), Error> {
        let intersections = if self.is_scanned { Intersections::Undo } else { Intersections::Count };
        let mut cut = self.repair(self.pass(intersections), &context.span(0.0, 0.6))?;
        for widening in 0..=WIDENINGS {
            let Some(weights) = cut.take() else { break };
            let stage = context.span(0.6 + 0.1 * widening as f64, 0.7 + 0.1 * widening as f64);
            let along_cuts = Input { weights: Some(&weights), ..self.input() };
            let mut filled = fill::fill_mesh(&along_cuts, &Holes::default(), None, &stage)?;
            // A cut at a border only makes that longer.
            filled.left.retain(|open| open.vertices.iter().all(|&vertex| weights[vertex as usize] > 0.0));
            self.adopt(filled.outcome);
            self.unfilled = filled.left.len();
            if self.unfilled > 0 && widening < WIDENINGS {
                let widened: Vec<u32> = filled.left.into_iter().flat_map(|open| open.vertices).collect();
                cut = self.repair(Pass { widened: &widened, ..self.pass(Intersections::Ignore) }, &stage)?;
            } else if self.counts.pinches_left > 0 {
                self.repair(self.pass(Intersections::Ignore), &stage)?;
            }
        }
        Ok(())
    }

    pub fn outcome(self, report: Report) -> Outcome {
        let (positions, remap, normals) = self.chain.finish();
        Outcome { positions, remap, normals, report }
    }

    /// The report of all repairing goes in at `place` among those of the other steps.
    pub fn finish(self, mut reports: Vec<Report>, place: usize) -> Outcome {
        let mut own = self.counts.report(self.is_scanned);
        let unfilled = format!("left {} open where self-intersections were cut out", counted(self.unfilled, "hole"));
        own.undone.extend((self.unfilled > 0 && !self.is_solid).then_some(unfilled));
        reports.insert(place, own);
        let mut whole = Report::default();
        for mut report in reports {
            if self.is_solid && report.values(Figure::HolesLeft).any(|left| left > 0.0) {
                report.undone.clear();
            }
            let summaries = [&whole.summary, &report.summary].map(String::as_str);
            let summary = summaries.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; then ");
            whole = Report { summary, ..whole.then(report) };
        }
        self.outcome(whole)
    }
}
