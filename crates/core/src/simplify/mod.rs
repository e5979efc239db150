//! Gives a mesh fewer faces: quadric decimation, then dictionary learning that fits the result to the input.

mod crossings;
mod fit;
mod original;
mod reduce;
mod tolerance;
mod transfer;

use original::Original;
use reduce::{Goal, Reduced};
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Error, Input, Point, area_normal, corners, three_digits};

use crate::crop::{Reach, Span, locally};
use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::{Kind, Scope, parameters};
use crate::report::{Figure, Report};

/// Of the root of the surface's area: about a pixel where the model fills a screen.
const USUAL_TOLERANCE: f64 = 1.0 / 2000.0;
/// No vertex outside a selection moves, so only the faces next to it count.
const REACH: Reach = Reach { edges: 2, length: 0.0, spans: Span::Selection };
/// An error counts in units of this power of its range: nearly as the angle that a scanner sees it under.
const RANGE_POWER: f32 = 0.75;

pub static OPERATION: Operation = Operation {
    name: "simplify",
    label: "Simplify",
    help: "Give a mesh fewer faces, and keep its shape, seams, borders and creases",
    parameters: Options::PARAMETERS,
    steps: Scope::ALL,
    new_task: || Box::new(Options::default()),
};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        /// The most triangles that the result may have
        faces("Faces"): Option<usize> = Kind::Automatic { least: 1.0, most: 1e9, whole: true },
        /// How far the result may lie from the input; with neither setting, about 1/2000 of the model's size
        tolerance("Tolerance"): Option<f64> = Kind::Length,
    }
}

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        if input.triangles.is_empty() {
            return Err(Error::NoFaces);
        }
        context.install(|| locally(input, REACH, context, |part| simplify(part, input, self, None, context)))
    }

    fn run_on_depth(&self, _: &DepthImage, _: &Context) -> Result<DepthOutcome, Error> {
        Err(Error::Unsuitable("this is a depth image; restore it with --intrinsics to a .ply or .obj file".into()))
    }

    fn memory(&self, size: Size) -> f64 {
        Work::Simplify.bytes(size)
    }

    fn uses_wedges(&self) -> bool {
        true
    }
}

/// `input` may be a crop of the `whole`, for which the settings and the counts are.
/// What lies nearer to a `scanner` was measured more finely, and keeps more of its faces.
pub(crate) fn simplify(
    input: &Input,
    whole: &Input,
    options: &Options,
    scanner: Option<Point>,
    context: &Context,
) -> Result<Outcome, Error> {
    let (given, outside) = (whole.triangles.len(), whole.triangles.len() - input.triangles.len());
    let unchanged = |report| Outcome { positions: input.positions.to_vec(), report, ..Outcome::default() };
    if options.faces.is_some_and(|most| given <= most) {
        context.report(1.0)?;
        return Ok(unchanged(report(given, given, [0.0; 2], None)));
    }
    let mut original = Original::new(input, &context.span(0.0, 0.1))?;
    original.error_units = scanner.map(|scanner| {
        let scanner = (scanner - original.origin) / original.unit;
        original.points.iter().map(|point| ((point - scanner).norm() as f32).powf(RANGE_POWER)).collect()
    });
    let size = || if outside > 0 { area(whole).sqrt() } else { original.area.sqrt() * original.unit };
    let tolerance = options.tolerance.or_else(|| options.faces.is_none().then(|| USUAL_TOLERANCE * size()));
    let faces = options.faces.map_or(0, |most| most.saturating_sub(outside).max(1));
    let goal = Goal { faces, tolerance: tolerance.map(|length| length / original.unit) };
    let Reduced { mesh, survivors, error, was_watched } = reduce::reduce(&original, goal, &context.span(0.1, 0.97))?;

    let reached = mesh.face_count() + outside;
    let mut report = report(given, reached, error.map(|error| error * original.unit), tolerance);
    if let Some(most) = options.faces.filter(|&most| reached > most) {
        report.undone.push(format!("{most} faces cannot be reached {}", obstacle(input, &original, goal, was_watched)));
    } else if 2 * mesh.face_count() > input.triangles.len() && original.is_mostly_seams() {
        report.remarks.push(format!("few faces can go {}", obstacle(input, &original, goal, was_watched)));
    }
    let outcome = if reached == given {
        unchanged(report)
    } else {
        let (positions, remap) = transfer::remapped(input, &original, &mesh, &survivors);
        Outcome { positions, remap: Some(remap), normals: None, report }
    };
    context.report(1.0)?;
    Ok(outcome)
}

fn area(input: &Input) -> f64 {
    input.triangles.iter().map(|face| area_normal(corners(input.positions, face).map(Point::from)).norm() / 2.0).sum()
}

fn report(given: usize, faces: usize, [first_error, error]: [f64; 2], tolerance: Option<f64>) -> Report {
    let within = tolerance.map_or(String::new(), |length| format!(", with a tolerance of {}", three_digits(length)));
    let summary = match faces == given {
        true => format!("kept all {given} triangles{within}"),
        false => {
            format!("went from {given} to {faces} triangles, at a mean distance of {}{within}", three_digits(error))
        }
    };
    let mut figures =
        vec![(Figure::Triangles, faces as f64), (Figure::FirstError, first_error), (Figure::Error, error)];
    figures.extend(tolerance.map(|length| (Figure::Tolerance, length)));
    Report::new(summary, figures)
}

/// The likeliest reason why no more faces can go.
fn obstacle(input: &Input, original: &Original, goal: Goal, was_watched: bool) -> &'static str {
    match () {
        () if original.is_mostly_seams() => "while the seams stay: most edges part UVs, normals or materials",
        () if goal.tolerance.is_some() => "within the tolerance",
        () if input.weights.is_some_and(|weights| weights.contains(&0.0)) => "within the selection",
        () if was_watched => "without faces passing through each other, or a part, hole or seam going",
        () => "while every part, hole, seam and non-manifold edge stays; repair and fill the mesh first",
    }
}
