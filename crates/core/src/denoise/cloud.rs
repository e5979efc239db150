//! Removes noise from a point cloud.

use rayon::prelude::*;
use scanmend_geometry::depth::Grid;
use scanmend_geometry::{Context, Error, Input, NONE, Offset, Point, Remap};

use super::{DenoiseReport, Options, cloud_normals, cloud_smoothing};
use crate::cloud::passes::{self, Restored};
use crate::cloud::prepared::PreparedCloud;
use crate::operation::Outcome;
use crate::parameters::{Kind, Method, parameters};
use crate::report::Figure;

parameters! {
    #[derive(Debug, Clone)]
    pub struct CloudOptions in Cloud for (Scope::CLOUDS) {
        /// Drop the points of a cloud that lie on no surface
        remove_outliers("Remove outliers"): bool = Kind::Flag,
        /// Give a cloud consistently oriented normals
        normals("Normals"): bool = Kind::Flag,
    }
}

impl CloudOptions {
    pub(crate) fn is_wanted(&self) -> bool {
        self.remove_outliers || self.normals
    }
}

/// Strays and points that are not finite stay as they are, and points at one position move together.
pub fn denoise(input: &Input, options: &Options, context: &Context) -> Result<Outcome, Error> {
    if matches!(options.method, Method::Local | Method::Global) {
        let reason = "the local and global methods need faces or a grid; on a point cloud use the trained method";
        return Err(Error::Unsuitable(reason.into()));
    }
    let mut outcome = Outcome {
        positions: input.positions.to_vec(),
        report: DenoiseReport::default().report(),
        ..Outcome::default()
    };
    if options.strength == 0.0 && !options.cloud.is_wanted() {
        return Ok(outcome);
    }
    context.install(|| {
        let cloud = PreparedCloud::new(input.positions, &context.span(0.0, 0.15))?;
        let rest = context.span(0.15, 1.0);
        if let Err(reason) = cloud.check_surface() {
            outcome.report.undone.push(format!("nothing was moved: {reason}"));
            if options.cloud.normals {
                let normal: Offset = cloud.common_normal().ok_or(reason)?.cast();
                outcome.normals = Some(vec![(normal * 1f32.copysign(normal.z)).into(); input.positions.len()]);
            }
        } else if options.strength > 0.0 || options.cloud.normals {
            let restoring = if options.cloud.normals { 0.75 } else { 1.0 };
            let restored = restore(&cloud, options, &rest.span(0.0, restoring))?;
            outcome.report = move_points(input, &cloud, &restored, options.strength, &mut outcome.positions).report();
            let orienting = rest.span(restoring, 1.0);
            if options.cloud.normals && cloud.is_anisotropic() {
                let thinned = PreparedCloud::for_meshing(input.positions, &orienting.span(0.0, 0.1))?;
                let restored = restore(&thinned, options, &orienting.span(0.1, 0.7))?;
                outcome.normals =
                    Some(cloud_normals::of_input(input.positions, &thinned, &restored, &orienting.span(0.7, 1.0))?);
            } else if options.cloud.normals {
                outcome.normals = Some(cloud_normals::of_input(input.positions, &cloud, &restored, &orienting)?);
            }
        }
        if options.cloud.remove_outliers {
            drop_outliers(input, &cloud, &mut outcome)?;
        } else {
            let finite = |position: &&[f64; 3]| position.iter().all(|x| x.is_finite());
            let strays = cloud.strays() - (input.positions.len() - input.positions.iter().filter(finite).count());
            outcome.report.figures.push((Figure::Outliers, strays as f64));
            if strays > 0 {
                outcome.report.summary += &format!("; left {} in place", outliers(strays));
            }
        }
        context.report(1.0)?;
        Ok(outcome)
    })
}

fn restore(cloud: &PreparedCloud, options: &Options, context: &Context) -> Result<Restored, Error> {
    let passes_end = if options.strength > 1.0 { 0.8 } else { 1.0 };
    let mut restored =
        passes::restore(&cloud.points, &cloud.rings, options.dictionary.as_ref(), &context.span(0.0, passes_end))?;
    if options.strength > 1.0 {
        let Restored { points, normals, .. } = &mut restored;
        cloud_smoothing::smooth_further(points, normals, options.strength - 1.0, &context.span(passes_end, 1.0))?;
    }
    Ok(restored)
}

/// A point that does not move keeps its exact bits.
fn move_points(
    input: &Input,
    cloud: &PreparedCloud,
    restored: &Restored,
    strength: f64,
    positions: &mut [[f64; 3]],
) -> DenoiseReport {
    let mut shares = vec![1.0f32; cloud.points.len()];
    for (&index, &weight) in cloud.index_of_input.iter().zip(input.weights.unwrap_or_default()) {
        if let Some(share) = shares.get_mut(index as usize) {
            *share = share.min(weight);
        }
    }
    let move_of = |index: usize| {
        (restored.points[index] - cloud.points[index]) * (f64::from(shares[index]) * strength.min(1.0) * cloud.unit)
    };
    positions.par_iter_mut().zip(&cloud.index_of_input).for_each(|(position, &index)| {
        if index != NONE && move_of(index as usize) != Point::zeros() {
            *position = (Point::from(*position) + move_of(index as usize)).into();
        }
    });
    let count = cloud.points.len();
    let lengths = (0..count).map(|index| move_of(index).norm());
    DenoiseReport {
        noise: Some(restored.noise * cloud.unit),
        mean_edge: restored.spacing.iter().sum::<f64>() / count as f64 * cloud.unit,
        mean_move: lengths.clone().sum::<f64>() / count as f64,
        largest_move: lengths.fold(0.0, f64::max),
        ..DenoiseReport::default()
    }
}

/// A stray with a weight of 0 is pinned, and stays.
fn drop_outliers(input: &Input, cloud: &PreparedCloud, outcome: &mut Outcome) -> Result<(), Error> {
    let count = input.positions.len();
    let stays = |&point: &u32| {
        cloud.index_of_input[point as usize] != NONE || input.weights.is_some_and(|all| all[point as usize] == 0.0)
    };
    let kept: Vec<u32> = (0..count as u32).filter(stays).collect();
    if kept.is_empty() && count > 0 {
        return Err(Error::Unsuitable("no point lies on a surface, so removing the outliers would leave none".into()));
    }
    outcome.report.summary += &format!("; removed {}", outliers(count - kept.len()));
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

fn outliers(count: usize) -> String {
    format!("{count} outlier{}", if count == 1 { "" } else { "s" })
}
