//! Removes noise from a point cloud.

use std::borrow::Cow;

use rayon::prelude::*;
use scanmend_geometry::depth::Grid;
use scanmend_geometry::{Context, Error, Input, NONE, Offset, Point, Remap};

use super::samples::Samples;
use super::station;
use super::{DenoiseReport, Options, cloud_normals, cloud_smoothing};
use crate::cloud::passes::{self, Passes, Restored};
use crate::cloud::prepared::PreparedCloud;
use crate::model::least_weights;
use crate::operation::Outcome;
use crate::parameters::Side;
use crate::parameters::{Kind, Method, parameters};
use crate::report::Figure;
use crate::report::counted;
use crate::station::StationScan;

parameters! {
    #[derive(Debug, Clone)]
    pub struct CloudOptions in Cloud for (Scope::CLOUDS) {
        /// Drop the points of a cloud that lie on no surface
        remove_outliers("Remove outliers"): bool = Kind::Flag,
        /// Give a cloud consistently oriented normals
        normals("Normals"): bool = Kind::Flag,
        ..side: Side,
    }
}

impl CloudOptions {
    pub(crate) fn is_wanted(&self) -> bool {
        self.remove_outliers || self.normals
    }
}

/// Outliers and points that are not finite stay as they are, and points at one position move together.
pub fn denoise(input: &Input, options: &Options, context: &Context) -> Result<Outcome, Error> {
    check_method(options)?;
    if options.strength == 0.0 && !options.cloud.is_wanted() {
        return Ok(unmoved(input));
    }
    let split = if options.cloud.normals || options.strength > 1.0 { 0.75 } else { 1.0 };
    let is_needed = options.strength > 0.0 || options.cloud.normals;
    context.install(|| {
        let analysis = Analysis::with_passes(is_needed, input, options, &context.span(0.0, split))?;
        analysis.apply(input, options, &context.span(split, 1.0))
    })
}

fn check_method(options: &Options) -> Result<(), Error> {
    let reason = "the local and global methods need faces or a grid; on a point cloud use the trained method";
    if matches!(options.method, Method::Local | Method::Global) {
        Err(Error::Unsuitable(reason.into()))
    } else {
        Ok(())
    }
}

fn unmoved(input: &Input) -> Outcome {
    Outcome { positions: input.positions.to_vec(), report: DenoiseReport::default().into(), ..Outcome::default() }
}

pub struct Analysis {
    cloud: PreparedCloud,
    /// Empty if the points have no surface, or only outliers were looked for.
    restored: Restored,
    /// Where the scanner stood, if there was one station.
    station: Option<Point>,
}

impl Analysis {
    pub fn new(input: &Input, options: &Options, context: &Context) -> Result<Self, Error> {
        check_method(options)?;
        Self::with_passes(true, input, options, context)
    }

    fn with_passes(are_needed: bool, input: &Input, options: &Options, context: &Context) -> Result<Self, Error> {
        // Normals are for all the points.
        let weights = input.weights.filter(|_| !options.cloud.normals);
        // A dictionary for clouds asks for the passes on points.
        if options.dictionary.is_none()
            && let Some(scan) = StationScan::find(input, options.cloud.side.viewpoint, &context.span(0.0, 0.1))?
        {
            let cloud = station::prepared(input, &scan);
            let restored =
                are_needed.then(|| station::restore(&scan, &cloud, weights, options.quality, &context.span(0.1, 1.0)));
            return Ok(Self {
                restored: restored.transpose()?.unwrap_or_default(),
                cloud,
                station: Some(scan.viewpoint),
            });
        }
        let cloud = PreparedCloud::new(input.positions, &context.span(0.0, 0.15))?;
        if !are_needed || cloud.check_surface().is_err() {
            return Ok(Self { cloud, restored: Restored::default(), station: None });
        }
        let weights = weights.map(|weights| least_weights(&cloud.index_of_input, cloud.points.len(), weights));
        let passes = Passes::new(options.dictionary.as_ref(), options.quality)?;
        let restored = passes.restore(&cloud.points, &cloud.rings, weights.as_deref(), &context.span(0.15, 1.0))?;
        Ok(Self { cloud, restored, station: None })
    }

    pub fn apply(&self, input: &Input, options: &Options, context: &Context) -> Result<Outcome, Error> {
        let (cloud, mut outcome) = (&self.cloud, unmoved(input));
        if let Err(reason) = cloud.check_surface() {
            outcome.report.undone.push(format!("nothing was moved: {reason}"));
            if options.cloud.normals {
                let normal: Offset = cloud.common_normal().ok_or(reason)?.cast();
                outcome.normals = Some(vec![(normal * 1f32.copysign(normal.z)).into(); input.positions.len()]);
            }
        } else if !self.restored.points.is_empty() {
            let (samples, share) = (self.samples(), options.strength.min(1.0));
            let restored = smoothed(&self.restored, options.strength, &context.span(0.0, 0.4))?;
            let pairs = restored.points.par_iter().zip(&cloud.points);
            let mut moves: Vec<Offset> = pairs.map(|(to, from)| ((to - from) * share).cast()).collect();
            let weights = samples.weigh(&mut moves, input.weights);
            outcome.positions = samples.displaced(input.positions, &moves);
            outcome.report = samples.report(&moves, weights.as_deref()).into();
            if options.cloud.normals {
                outcome.normals = Some(self.normals(input, &restored, options, &context.span(0.4, 1.0))?);
            }
        }
        if let Some(normals) = &mut outcome.normals {
            cloud_normals::turn_to_front(input, &options.cloud.side, self.station, normals);
        }
        if options.cloud.remove_outliers {
            drop_outliers(input, cloud, &mut outcome)?;
        } else {
            let is_lost = |position: &&[f64; 3]| !position.iter().all(|x| x.is_finite());
            let outliers = cloud.outlier_count() - input.positions.iter().filter(is_lost).count();
            outcome.report.figures.push((Figure::Outliers, outliers as f64));
            if outliers > 0 {
                outcome.report.summary += &format!("; left {} in place", counted(outliers, "outlier"));
            }
        }
        context.report(1.0)?;
        Ok(outcome)
    }

    pub fn noise(&self) -> Vec<f64> {
        self.samples().noise_of_input()
    }

    fn samples(&self) -> Samples<'_> {
        let Self { cloud: PreparedCloud { index_of_input, unit, .. }, restored, .. } = self;
        Samples { index_of_input, unit: *unit, spacing: &restored.spacing, noise: &restored.noise }
    }

    fn normals(
        &self,
        input: &Input,
        restored: &Restored,
        options: &Options,
        context: &Context,
    ) -> Result<Vec<[f32; 3]>, Error> {
        if let Some(station) = self.station {
            let normal = |(&position, &index): (&[f64; 3], &u32)| {
                let to_scanner = || (station - Point::from(position)).normalize().cast::<f32>();
                let normal = restored.normals.get(index as usize).copied().unwrap_or_else(to_scanner);
                if normal.sum().is_finite() { normal } else { Offset::z() }.into()
            };
            return Ok(input.positions.par_iter().zip(&self.cloud.index_of_input).map(normal).collect());
        }
        if !self.cloud.is_anisotropic() {
            return cloud_normals::of_input(input.positions, &self.cloud, restored, context);
        }
        let thinned = PreparedCloud::for_meshing(input.positions, &context.span(0.0, 0.1))?;
        let restored =
            passes::restore(&thinned.points, &thinned.rings, options.dictionary.as_ref(), &context.span(0.1, 0.6))?;
        let restored = smoothed(&restored, options.strength, &context.span(0.6, 0.7))?;
        cloud_normals::of_input(input.positions, &thinned, &restored, &context.span(0.7, 1.0))
    }
}

fn smoothed<'a>(restored: &'a Restored, strength: f64, context: &Context) -> Result<Cow<'a, Restored>, Error> {
    let mut restored = Cow::Borrowed(restored);
    if strength > 1.0 {
        let Restored { points, normals, .. } = restored.to_mut();
        cloud_smoothing::smooth_further(points, normals, strength - 1.0, context)?;
    }
    Ok(restored)
}

/// An outlier with a weight of 0 is pinned, and stays.
fn drop_outliers(input: &Input, cloud: &PreparedCloud, outcome: &mut Outcome) -> Result<(), Error> {
    let count = input.positions.len();
    let stays = |&point: &u32| {
        cloud.index_of_input[point as usize] != NONE || input.weights.is_some_and(|all| all[point as usize] == 0.0)
    };
    let kept: Vec<u32> = (0..count as u32).filter(stays).collect();
    if kept.is_empty() && count > 0 {
        return Err(Error::Unsuitable("no point lies on a surface, so removing the outliers would leave none".into()));
    }
    outcome.report.summary += &format!("; removed {}", counted(count - kept.len(), "outlier"));
    outcome.report.figures.push((Figure::Outliers, (count - kept.len()) as f64));
    if kept.len() == count {
        return Ok(());
    }
    outcome.positions = kept.iter().map(|&point| outcome.positions[point as usize]).collect();
    outcome.normals = outcome.normals.take().map(|all| kept.iter().map(|&point| all[point as usize]).collect());
    let renumbered = |point: &u32| kept.binary_search(point).map_or(NONE, |index| index as u32);
    let grid = input.grid.map(|grid| Grid { vertices: grid.vertices.iter().map(renumbered).collect(), ..*grid });
    outcome.remap = Some(Remap { old_vertices: kept.len(), source_vertices: kept, grid, ..Remap::default() });
    Ok(())
}
