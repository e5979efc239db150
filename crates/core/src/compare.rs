//! How far apart two meshes or clouds are.

use rayon::prelude::*;
use scanmend_geometry::{
    Closest, Context, Error, Input, Point, Surface, area_normal, corners, enclosed_volume, three_digits,
};
use serde::Serialize;

/// How many of the first unit make the second.
const UNITS: [(f64, &str, &str); 9] = [
    (1000.0, "millimetres", "metres"),
    (100.0, "centimetres", "metres"),
    (10.0, "millimetres", "centimetres"),
    (25.4, "millimetres", "inches"),
    (2.54, "centimetres", "inches"),
    (39.37, "inches", "metres"),
    (3.281, "feet", "metres"),
    (304.8, "millimetres", "feet"),
    (12.0, "inches", "feet"),
];
/// Two scans of one thing agree in size to about this share.
const SAME_SIZE: f64 = 0.05;

/// Of the distances from one side's vertices to the other's surface, in their units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Distances {
    pub mean: f64,
    pub rms: f64,
    pub largest: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub a_to_b: Distances,
    pub b_to_a: Distances,
    /// The mean angle, in degrees, from each face of A to the same face of B if their triangles
    /// are the same, and else to the closest. `None` for a cloud.
    pub normal_error: Option<f64>,
    /// `None` unless the mesh is closed.
    pub volume_a: Option<f64>,
    pub volume_b: Option<f64>,
    /// From A to B, as a share of A's.
    pub volume_change: Option<f64>,
    /// One line for a user, if their sizes suggest different units.
    pub hint: Option<String>,
    /// From each vertex of A to B; NaN for one that is not part of A's surface.
    #[serde(skip)]
    pub per_vertex: Vec<f64>,
}

struct Side<'a> {
    input: &'a Input<'a>,
    points: Vec<Point>,
    closest: Closest,
}

/// Both must be in the same units and already aligned.
pub fn compare(a: &Input, b: &Input, context: &Context) -> Result<Comparison, Error> {
    context.install(|| {
        let (a, b) = rayon::join(|| Side::new(a), || Side::new(b));
        let (a, b) = (a?, b?);
        context.report(0.25)?;
        let per_vertex = a.distances_to(&b, context)?;
        context.report(0.5)?;
        let (a_to_b, b_to_a) = (summarise(&per_vertex), summarise(&b.distances_to(&a, context)?));
        context.report(0.75)?;
        let normal_error = a.normal_error(&b, context)?;
        let hint = hint_at_units([(a.size(), a_to_b), (b.size(), b_to_a)]);
        let inputs = [a, b].map(|side| side.input);
        context.report(0.85)?;
        let (volume_a, volume_b) = (volume(inputs[0])?, volume(inputs[1])?);
        let volume_change = volume_a.zip(volume_b).map(|(a, b)| b / a - 1.0).filter(|change| change.is_finite());
        context.report(1.0)?;
        Ok(Comparison { a_to_b, b_to_a, normal_error, volume_a, volume_b, volume_change, hint, per_vertex })
    })
}

impl<'a> Side<'a> {
    /// A mesh's unused vertices become NaN, as they are no part of its surface.
    fn new(input: &'a Input) -> Result<Self, Error> {
        input.check()?;
        let mut used = vec![input.triangles.is_empty(); input.positions.len()];
        input.triangles.as_flattened().iter().for_each(|&vertex| used[vertex as usize] = true);
        let point = |(&position, used): (&[f64; 3], bool)| if used { position.into() } else { Point::repeat(f64::NAN) };
        let points: Vec<Point> = input.positions.iter().zip(used).map(point).collect();
        let closest = Closest::new(&points, input.triangles).ok_or(Error::BadPosition(0))?;
        Ok(Self { input, points, closest })
    }

    /// The diagonal of the box round it.
    fn size(&self) -> f64 {
        let boxes = self.points.iter().filter(|point| point.sum().is_finite()).map(|&point| [point; 2]);
        let whole = boxes.reduce(|[low, high], [point, _]| [low.inf(&point), high.sup(&point)]);
        whole.map_or(0.0, |[low, high]| (high - low).norm())
    }

    fn distances_to(&self, other: &Self, context: &Context) -> Result<Vec<f64>, Error> {
        other.closest.find_all(&self.points, |_, distance, _| distance, context)
    }

    fn normal_error(&self, other: &Self, context: &Context) -> Result<Option<f64>, Error> {
        let faces = self.input.triangles;
        let angle = |face: usize, theirs: Option<Point>| {
            let (normal, theirs) = (area_normal(corners(&self.points, &faces[face])).try_normalize(0.0)?, theirs?);
            Some(normal.cross(&theirs).norm().atan2(normal.dot(&theirs)).to_degrees())
        };
        let angles: Vec<Option<f64>> = if faces == other.input.triangles {
            let theirs = faces.par_iter().map(|face| area_normal(corners(&other.points, face)).try_normalize(0.0));
            theirs.enumerate().map(|(face, normal)| angle(face, normal)).collect()
        } else if other.input.triangles.is_empty() {
            Vec::new()
        } else {
            let centres: Vec<Point> =
                faces.par_iter().map(|face| corners(&self.points, face).iter().sum::<Point>() / 3.0).collect();
            other.closest.find_all(&centres, |face, _, normal| angle(face, normal), context)?
        };
        let count = angles.iter().flatten().count();
        Ok((count > 0).then(|| angles.iter().flatten().sum::<f64>() / count as f64))
    }
}

/// From the size of A and of B, each with its distances to the other.
fn hint_at_units([a, b]: [(f64, Distances); 2]) -> Option<String> {
    let ([(small, gaps), (large, _)], [lesser, greater]) =
        if a.0 < b.0 { ([a, b], ["A", "B"]) } else { ([b, a], ["B", "A"]) };
    let ratio = Some(large / small).filter(|ratio| ratio.is_finite() && *ratio > 2.0)?;
    let advice = match UNITS.iter().find(|unit| (ratio / unit.0 - 1.0).abs() < SAME_SIZE) {
        Some((_, short, long)) => {
            format!("their units may differ, such as {long} in {lesser} and {short} in {greater}")
        }
        // A part of a model is smaller too, but lies on it.
        None if gaps.mean < SAME_SIZE * small => return None,
        None => "their units may differ".into(),
    };
    Some(format!("{greater} is {} times as large as {lesser}; {advice}", three_digits(ratio)))
}

/// NaN distances are left out.
pub fn summarise(distances: &[f64]) -> Distances {
    let known = distances.iter().copied().filter(|distance| !distance.is_nan());
    let count = known.clone().count() as f64;
    Distances {
        mean: known.clone().sum::<f64>() / count,
        rms: (known.clone().map(|distance| distance * distance).sum::<f64>() / count).sqrt(),
        largest: known.fold(0.0, f64::max),
    }
}

fn volume(input: &Input) -> Result<Option<f64>, Error> {
    Ok(enclosed_volume(&Surface::new(input.positions, input.triangles)?))
}
