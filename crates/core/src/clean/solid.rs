//! Makes a closed, outward manifold that does not cross itself: with caps if they will do, and else from a volume.

use scanmend_geometry::{Context, Error, Input, OrientedMesh, bounds, three_digits};

use super::steps::Steps;
use crate::fill;
use crate::parameters::Holes;
use crate::repair::{self, Extent, Intersections, Pass, rebuild, turn_outward};
use crate::report::{Figure, Report, counted};

/// Rings of faces that go round each place that is still at fault, round after round.
const MARGINS: [usize; 6] = [0, 0, 1, 1, 2, 0];
/// Rims of more vertices than this are widened again only if that has just helped.
const SHORT_RIMS: usize = 200;
/// No more than this share of the area is cut out to make caps fit: a volume keeps it all.
const MOST_CUT: f64 = 0.015;
/// Single precision holds a mesh that lies within so many of its own sizes from the origin.
const NEAR_ORIGIN: f64 = 100.0;

/// Fails unless the result is such a solid.
pub fn close(steps: &mut Steps, group: Option<&String>, context: &Context) -> Result<Report, Error> {
    let holes = Holes { all: true, group: group.cloned(), ..Holes::default() };
    let (Capped { openings: mut capped, left }, mut summary) =
        (cap(steps, &holes, &context.span(0.0, 0.3))?, String::new());
    let mut trial = steps.trial();
    if let Some(more) = mend(&mut trial, &holes, left, &context.span(0.3, 0.6))? {
        let (counts, outcome) = (trial.counts, trial.outcome(Report::default()));
        (steps.counts, capped) = (counts, capped + more);
        steps.adopt(outcome);
    } else {
        steps.chain.push(as_stored(&steps.input()), None, None);
        steps.repair(steps.pass(Intersections::Ignore), &context.span(0.6, 0.62))?;
        summary = match from_volume(steps, &holes, Extent::Places, &context.span(0.62, 0.9))? {
            Ok(summary) => summary,
            Err(_) => from_volume(steps, &holes, Extent::Whole, &context.span(0.9, 0.98))?
                .map_err(|reason| failure(&reason))?,
        };
    }
    let (change, counts) = turn_outward(&steps.input());
    steps.push(change);
    (steps.counts, steps.is_solid) = (steps.counts.then(counts), true);
    let volume = repair::volume(&OrientedMesh::new(steps.input().positions, steps.input().triangles));
    if volume <= 0.0 || volume.is_nan() {
        return Err(failure("it encloses no volume"));
    }
    if capped > 0 {
        summary.insert_str(0, &format!("closed {}; ", counted(capped, "opening")));
    }
    let figures = [(Figure::HolesLeft, 0.0), (Figure::Volume, volume)];
    Ok(Report::new(format!("{summary}it is a solid with a volume of {}", three_digits(volume)), figures))
}

/// Rebuilds what is at fault, and says so. Or else it changes nothing, and gives the reason.
fn from_volume(
    steps: &mut Steps,
    holes: &Holes,
    extent: Extent,
    context: &Context,
) -> Result<Result<String, String>, Error> {
    let input = steps.input();
    let mut mesh = OrientedMesh::new(input.positions, input.triangles);
    let open = fill::survey(&mut mesh);
    let Some(rebuilt) = rebuild(&input, &mesh, [&open.holes, &open.outer_borders], extent, &context.span(0.0, 0.75))?
    else {
        return Ok(Err("it encloses no volume".into()));
    };
    let mut summary =
        format!("rebuilt {} from a volume, in steps of {}", counted(rebuilt.parts, "part"), three_digits(rebuilt.cell));
    if rebuilt.kept_share > 0.0 {
        summary += &format!(", but for {:.0}% of the faces, which were sound", 100.0 * rebuilt.kept_share);
    }
    // What marching cubes leaves crossing is a cell wide, and is mended as in a scan.
    let mut trial = steps.trial();
    trial.is_scanned = true;
    trial.push(Some((rebuilt.positions, rebuilt.remap)));
    if mend(&mut trial, holes, Vec::new(), &context.span(0.75, 1.0))?.is_none() {
        let (open, crossing) = (counted(trial.counts.open_edges, "edge"), counted(trial.counts.crossing_faces, "face"));
        return Ok(Err(format!("{open} would stay open, and {crossing} would cross")));
    }
    let (counts, outcome) = (trial.counts, trial.outcome(Report::default()));
    steps.counts = counts;
    steps.adopt(outcome);
    Ok(Ok(summary + "; "))
}

fn failure(reason: &str) -> Error {
    Error::Unsuitable(format!("no solid can be made of this: {reason}"))
}

#[derive(Default)]
struct Capped {
    openings: usize,
    /// The vertices along those that stay open.
    left: Vec<u32>,
}

/// Closes the openings that it can.
fn cap(steps: &mut Steps, holes: &Holes, context: &Context) -> Result<Capped, Error> {
    if steps.counts.open_edges == 0 {
        return Ok(Capped::default());
    }
    let filled = fill::fill_mesh(&steps.input(), holes, None, context)?;
    let openings = steps.adopt(filled.outcome).values(Figure::HolesFilled).sum::<f64>() as usize;
    Ok(Capped { openings, left: filled.left.into_iter().flat_map(|open| open.vertices).collect() })
}

/// Repairs and caps in turn, until a pass finds no fault. Counts the caps; `None` if faults stay.
fn mend(steps: &mut Steps, holes: &Holes, mut left: Vec<u32>, context: &Context) -> Result<Option<usize>, Error> {
    let (mut openings, mut cut_share) = (0, 0.0);
    for (round, margin) in MARGINS.into_iter().enumerate() {
        let stage = context.span(1.0 - 0.5f64.powi(round as i32), 1.0 - 0.5f64.powi(round as i32 + 1));
        let (input, pass) = (steps.input(), Pass { margin, widened: &left, ..steps.pass(Intersections::Undo) });
        let stored = Input { positions: &as_stored(&input), ..input };
        let repaired = match repair::repair(&stored, steps.options, pass, &stage.span(0.0, 0.5)) {
            // Widening has left no face.
            Err(Error::Unsuitable(_)) => break,
            other => other?,
        };
        let (counts, is_settled) = (repaired.counts, repaired.change.is_none());
        steps.take(repaired);
        cut_share += counts.cut_share;
        if counts.crossing_faces > 0 || counts.is_heap || cut_share > MOST_CUT {
            break;
        } else if is_settled && counts.open_edges == 0 {
            return Ok(Some(openings));
        }
        let capped = cap(steps, holes, &stage.span(0.5, 1.0))?;
        if !left.is_empty() && capped.left.len() > left.len() * 3 / 4 && left.len() > SHORT_RIMS {
            break;
        }
        (openings, left) = (openings + capped.openings, capped.left);
    }
    Ok(None)
}

/// Rounded as STL and glTF hold them, since a solid must still be one in its file.
fn as_stored(&Input { positions, triangles, .. }: &Input) -> Vec<[f64; 3]> {
    let (low, high) = bounds(triangles.as_flattened().iter().map(|&vertex| positions[vertex as usize].into()));
    let size = (high - low).max();
    let fits = low.amax().max(high.amax()) < NEAR_ORIGIN * size && (1e-20..1e20).contains(&size);
    positions.iter().map(|position| position.map(|x| if fits { f64::from(x as f32) } else { x })).collect()
}
