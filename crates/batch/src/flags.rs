//! Tells from a scan and its result whether someone should look at it, and why.

use scanmend_core::inspect::SurfaceInspection;
use scanmend_core::report::{Figure, Report, counted};
use scanmend_geometry::{Closest, Context, Error, Point, Triangle, area_normal, corners, median, three_digits, weld};
use scanmend_picture::Shape;
use serde::{Deserialize, Serialize};

/// Debris is less of a scan's area than this, and strays less of a cloud's points.
const REMOVED_AREA: f64 = 0.03;
const REMOVED_POINTS: f64 = 0.1;
/// A place has been removed if the result is farther from it than this share of the scan's size.
const REMOVED_REACH: f64 = 0.02;
const PROBES: usize = 2000;
const VOLUME_CHANGE: f64 = 0.02;
/// Removing noise moves a vertex by a little less than the noise's size.
const MOVE_IN_NOISES: f64 = 2.5;
/// Moves under this many edges cannot be seen.
const VISIBLE_MOVE: f64 = 0.1;
/// A result is uneven if this share of it was smoothed, and this share was left as rough.
const UNEVEN_SHARE: f64 = 0.15;
/// Roughness below this, which is about 2°, cannot be seen.
const VISIBLE_ROUGHNESS: f64 = 6e-4;

#[derive(Debug, Serialize, Deserialize)]
pub struct Flag {
    /// 1 at the limit, and more for worse trouble.
    pub severity: f64,
    pub reason: String,
}

fn flag(severity: f64, reason: impl FnOnce() -> String) -> Option<Flag> {
    (severity >= 1.0 && severity.is_finite()).then(|| Flag { severity, reason: reason() })
}

/// The severity of so many faults, where one is already trouble.
fn by_count(count: usize) -> f64 {
    1.0 + (count as f64).log10()
}

fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.1), 100.0 * share)
}

/// Holes have a line each, which one flag stands for.
pub fn left_undone(report: &Report) -> Vec<Flag> {
    let holes = report.values(Figure::HolesLeft).next_back().unwrap_or(0.0) as usize;
    let (of_holes, others): (Vec<_>, Vec<_>) =
        report.undone.iter().partition(|line| holes > 0 && line.contains("hole"));
    let open = of_holes.first().and_then(|_| flag(by_count(holes), || format!("{} left open", counted(holes, "hole"))));
    let other = others.first().and_then(|&first| flag(by_count(others.len()), || first.clone()));
    open.into_iter().chain(other).collect()
}

/// Faults that the scan did not have.
pub fn new_faults(before: &SurfaceInspection, after: &SurfaceInspection) -> impl Iterator<Item = Flag> {
    let (had, has) = (before.self_intersections.unwrap_or(0), after.self_intersections.unwrap_or(0));
    let crossing = || format!("self-intersections: {} against {had} in the scan", counted(has, "face"));
    let opened = || "the scan was watertight, and the result is not".into();
    [flag(by_count(has.saturating_sub(had)), crossing), flag(f64::from(before.watertight && !after.watertight), opened)]
        .into_iter()
        .flatten()
}

pub fn volume_change(before: f64, after: f64) -> Option<Flag> {
    let change = (after / before - 1.0).abs();
    let verb = if after < before { "shrank" } else { "grew" };
    flag(change / VOLUME_CHANGE, || format!("the volume {verb} by {}", percent(change)))
}

/// Whatever the steps counted, this measures how much of the scan has nothing of the result near it.
pub fn removed(before: &Shape, after: &Shape, context: &Context) -> Result<Option<Flag>, Error> {
    let probes = before.spread_points(PROBES);
    let middle = Point::from_fn(|axis, _| median(probes.iter().map(|probe| probe[axis]).collect()));
    // A far stray does not count towards it.
    let size = 2.0 * median(probes.iter().map(|probe| (probe - middle).norm()).collect());
    let points: Vec<Point> = after.positions.iter().map(|&position| position.into()).collect();
    let Some(closest) = Closest::new(&points, after.triangles) else { return Ok(None) };
    // So that the facets of a light mesh, and the gaps of a sparse cloud, are not taken for a loss.
    let reach = size * REMOVED_REACH.max(2.0 / (points.len() as f64).sqrt());
    let is_lost = closest.find_all(&probes, |_, distance, _| distance > reach, context)?;
    let share = is_lost.iter().filter(|&&lost| lost).count() as f64 / probes.len() as f64;
    let (limit, what) =
        if before.triangles.is_empty() { (REMOVED_POINTS, "points") } else { (REMOVED_AREA, "surface") };
    Ok(flag(share / limit, || format!("parts were removed: {} of the scan's {what}", percent(share))))
}

pub fn moved_too_far(mean_move: f64, report: &Report) -> Option<Flag> {
    let (noise, edge) = (report.values(Figure::Noise).next()?, report.values(Figure::MeanEdge).next().unwrap_or(0.0));
    flag(mean_move / (MOVE_IN_NOISES * noise).max(VISIBLE_MOVE * edge), || {
        let [mean_move, noise] = [mean_move, noise].map(three_digits);
        format!("detail may be lost: the surface moved by {mean_move} on average, and its noise was {noise}")
    })
}

/// `origins` has where each vertex of `after` was, or NaN.
pub fn uneven(origins: &[[f64; 3]], after: &Shape) -> Option<Flag> {
    let triangles = weld(after.positions, after.triangles).triangles;
    let was = roughness(origins, &triangles);
    let (moved, still): (Vec<usize>, Vec<usize>) = (0..was.len())
        .filter(|&vertex| !was[vertex].is_nan())
        .partition(|&vertex| origins[vertex] != after.positions[vertex]);
    let typical = median(moved.iter().map(|&vertex| was[vertex]).collect());
    let left = still.iter().filter(|&&vertex| was[vertex] > (typical / 2.0).max(VISIBLE_ROUGHNESS)).count();
    let [smoothed, left] = [moved.len(), left].map(|count| count as f64 / (moved.len() + still.len()) as f64);
    flag(smoothed.min(left) / UNEVEN_SHARE, || {
        format!("uneven: {} of the surface was smoothed, and {} was left as rough", percent(smoothed), percent(left))
    })
}

/// How much the normals round each vertex disagree: 0 on a plane, and NaN for one without faces.
fn roughness(positions: &[[f64; 3]], triangles: &[Triangle]) -> Vec<f64> {
    let mut sums = vec![(Point::zeros(), 0.0); positions.len()];
    for triangle in triangles {
        let normal = area_normal(corners(positions, triangle).map(Point::from));
        for &vertex in triangle {
            let (sum, area) = &mut sums[vertex as usize];
            (*sum, *area) = (*sum + normal, *area + normal.norm());
        }
    }
    sums.iter().map(|(sum, area)| 1.0 - sum.norm() / area).collect()
}

#[cfg(test)]
mod tests {
    use scanmend_geometry::terrain;

    use super::*;

    #[test]
    fn a_rough_half_that_stayed_is_uneven_and_a_smooth_one_is_not() {
        let reason = |is_rough: fn(f64) -> bool| {
            let bumps = |x: f64, y: f64| if is_rough(x) { 0.2 * (x * y).sin() } else { 0.0 };
            let (before, triangles) = terrain(40, bumps);
            let after = terrain(40, |x, y| if x < 20.0 { 1e-3 } else { bumps(x, y) }).0;
            uneven(&before, &Shape { positions: &after, triangles: &triangles }).map(|flag| flag.reason)
        };
        assert!(reason(|_| true).unwrap().starts_with("uneven: 50% of the surface was smoothed"));
        assert_eq!(reason(|x| x < 20.0), None);
    }

    #[test]
    fn a_lost_quarter_is_flagged_and_a_coarser_mesh_is_not() {
        let ((positions, triangles), context) = (terrain(101, |_, _| 0.0), Context::new(Some(1)).unwrap());
        let lost = |kept: &[Triangle]| {
            let [before, after] = [&triangles[..], kept].map(|triangles| Shape { positions: &positions, triangles });
            removed(&before, &after, &context).unwrap().map(|flag| flag.severity * REMOVED_AREA)
        };
        assert!((0.22..0.26).contains(&lost(&triangles[..15_000]).unwrap()));
        assert_eq!(lost(&[[0, 100, 10_100], [100, 10_200, 10_100]]), None);
    }
}
