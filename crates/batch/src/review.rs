//! What the report says about one result: its figures, its flags and its pictures.

use scanmend_core::inspect::{SurfaceInspection, measure};
use scanmend_core::memory::{self, Work, costs};
use scanmend_core::report::{Figure, Report};
use scanmend_geometry::{Context, Input, Point, Surface, enclosed_volume};
use scanmend_picture::{Change, Shape};
use serde::{Deserialize, Serialize};

use crate::flags::{self, Flag};
use crate::record::{Finished, Stamp};
use crate::{Batch, Error, Item};

/// Moves tell of smoothing only while the number of vertices changes by less than this share.
const SAME_RESOLUTION: f64 = 0.25;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Review {
    /// The hash of the large pictures.
    pub sheet: u64,
    /// The displacement at which their colours end.
    pub heat_top: Option<f64>,
    /// `None` unless the result is a mesh.
    pub mesh: Option<MeshFigures>,
    /// The worst first.
    pub flags: Vec<Flag>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct MeshFigures {
    pub triangles: usize,
    pub parts: usize,
    pub watertight: bool,
    pub self_intersections: Option<usize>,
}

fn inspected(&Shape { positions, triangles }: &Shape, context: &Context) -> Result<Option<SurfaceInspection>, Error> {
    if triangles.is_empty() {
        return Ok(None);
    }
    let input = Input { positions, triangles, ..Input::default() };
    memory::check_run(&input, context, |size| Work::Inspect.bytes(size))?;
    Ok(Some(measure(&input, context)?))
}

fn volume(shape: &Shape) -> Option<f64> {
    enclosed_volume(&Surface::new(shape.positions, shape.triangles).ok()?)
}

impl Review {
    /// Returns the number of the result's openings.
    fn judge(&mut self, change: &Change, context: &Context) -> Result<usize, Error> {
        let Change::Geometry { before, after, origins } = change else { return Ok(0) };
        let only_moved = before.triangles == after.triangles && before.positions.len() == after.positions.len();
        let only_added = after.triangles.starts_with(before.triangles) && !before.triangles.is_empty();
        if !only_moved && !only_added {
            self.flags.extend(flags::removed(before, after, context)?);
        }
        let Some(found) = inspected(after, context)? else { return Ok(0) };
        let SurfaceInspection { parts, watertight, self_intersections, .. } = found;
        self.mesh = Some(MeshFigures { triangles: after.triangles.len(), parts, watertight, self_intersections });
        if (self_intersections > Some(0) || !watertight && !only_moved)
            && let Some(given) = inspected(before, context)?
        {
            self.flags.extend(flags::new_faults(&given, &found));
        }
        if !before.triangles.is_empty() {
            self.flags.extend(flags::uneven(origins, after));
            let volumes = watertight.then(|| Some((volume(before)?, volume(after)?))).flatten();
            self.flags.extend(volumes.and_then(|(before, after)| flags::volume_change(before, after)));
        }
        Ok(found.holes + found.outer_borders)
    }
}

impl Batch {
    /// Measures and draws a result that has been saved as `output`.
    pub(crate) fn review(
        &self,
        item: &Item,
        output: Stamp,
        (change, up): (&Change, Option<Point>),
        report: &Report,
        context: &Context,
    ) -> Result<Finished, Error> {
        let mut moves = change.displacements();
        let vertices = moves.len();
        moves.retain(|length| length.is_finite());
        let mean_move = moves.iter().sum::<f64>() / moves.len().max(1) as f64;
        let largest_move = moves.into_iter().fold(0.0, f64::max);

        let mut review = Review { flags: flags::left_undone(report), ..Review::default() };
        let openings = match context.install(|| review.judge(change, context)) {
            Ok(openings) => openings,
            // The result is good all the same.
            Err(cause) => {
                review.flags.push(Flag { severity: 1.0, reason: format!("the result was not checked: {cause}") });
                0
            }
        };
        let given = match change {
            Change::Geometry { before, .. } => before.positions.len(),
            Change::Depth { before, .. } => before.values.len(),
        };
        if (vertices as f64 / given as f64 - 1.0).abs() < SAME_RESOLUTION {
            review.flags.extend(flags::moved_too_far(mean_move, report));
        }
        review.flags.sort_by(|a, b| b.severity.total_cmp(&a.severity));

        memory::check(costs::PREVIEW)?;
        let pictures = change.pictures(up, context);
        // A cancel leaves them unfinished.
        context.report(1.0)?;
        (review.sheet, review.heat_top) = (self.keep_picture(item, &pictures.sheet)?, Some(pictures.heat_top));
        Ok(Finished {
            output,
            vertices,
            mean_edge: report.values(Figure::MeanEdge).next(),
            noise: report.values(Figure::Noise).next(),
            mean_move,
            largest_move,
            holes_filled: report.values(Figure::HolesFilled).sum::<f64>() as usize,
            holes_left: report.values(Figure::HolesLeft).next_back().map_or(openings, |count| count as usize),
            left_undone: !report.undone.is_empty(),
            notes: report.notes(),
            thumbnail: Some(self.keep_picture(item, &pictures.thumbnail)?),
            review: Some(review),
        })
    }
}
