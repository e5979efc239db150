//! How far apart two meshes or clouds are.

use rayon::prelude::*;
use serde::Serialize;

use crate::geometry::{Closest, Point, Surface, area_normal, corners, enclosed_volume};
use crate::operation::Input;
use crate::{Context, Error};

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
        let per_vertex = a.distances_to(&b);
        context.report(0.5)?;
        let (a_to_b, b_to_a) = (summarise(&per_vertex), summarise(&b.distances_to(&a)));
        context.report(0.75)?;
        let (normal_error, volume_a, volume_b) = (a.normal_error(&b), volume(a.input)?, volume(b.input)?);
        let volume_change = volume_a.zip(volume_b).map(|(a, b)| b / a - 1.0).filter(|change| change.is_finite());
        context.report(1.0)?;
        Ok(Comparison { a_to_b, b_to_a, normal_error, volume_a, volume_b, volume_change, per_vertex })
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

    fn distances_to(&self, other: &Self) -> Vec<f64> {
        let distance = |point: &Point| if point.sum().is_finite() { other.closest.find(point).0 } else { f64::NAN };
        self.points.par_iter().map(distance).collect()
    }

    fn normal_error(&self, other: &Self) -> Option<f64> {
        let same_faces = self.input.triangles == other.input.triangles;
        let angle = |triangle| {
            let own = corners(&self.points, triangle);
            let theirs = if same_faces {
                area_normal(corners(&other.points, triangle)).try_normalize(0.0)
            } else {
                other.closest.find(&(own.iter().sum::<Point>() / 3.0)).1
            }?;
            let normal = area_normal(own).try_normalize(0.0)?;
            Some(normal.cross(&theirs).norm().atan2(normal.dot(&theirs)).to_degrees())
        };
        let angles: Vec<f64> = self.input.triangles.par_iter().filter_map(angle).collect();
        (!angles.is_empty()).then(|| angles.iter().sum::<f64>() / angles.len() as f64)
    }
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
