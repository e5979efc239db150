//! Cuts away the ground that an object stands on, which RANSAC finds.

use rand::{RngExt, SeedableRng};
use scanmend_geometry::{Point, bounds, median};

use super::draft::Draft;

const SAMPLES: usize = 3000;
const TRIALS: usize = 400;
/// The ground lies within this share of the scan's diagonal from its plane, and faces within 45° of up.
const TOLERANCE: f64 = 0.015;
const LEVEL_COSINE: f64 = 0.7;
/// Shares of the area: the least that the ground has, the least that stands on it, and the most that lies below.
const LEAST_GROUND: f64 = 0.1;
const LEAST_ABOVE: f64 = 0.02;
const MOST_BELOW: f64 = 0.1;
/// The cut is so many times the ground's median unevenness above it.
const CLEARANCE: f64 = 5.0;
/// What is left and less than so many times the cut's height is a bump of the ground.
const BUMP: f64 = 2.5;

#[derive(Clone, Copy)]
struct Plane {
    point: Point,
    up: Point,
}

impl Plane {
    fn height(&self, point: &Point) -> f64 {
        (point - self.point).dot(&self.up)
    }
}

/// Counts the faces that went. The new border is level, so that its cap will be flat. `None` if there is no ground.
pub fn cut_ground(draft: &mut Draft) -> Option<usize> {
    let (ground, cut) = find(draft)?;
    let top =
        |draft: &Draft, face: u32| draft.corners(face).iter().map(|at| ground.height(at)).fold(f64::MIN, f64::max);
    // A face that the cut only grazes would be left as a sliver.
    let is_below = |&face: &u32| top(draft, face) < cut + 0.1 * draft.edge_lengths(face).min();
    let below: Vec<u32> = draft.faces().filter(is_below).collect();
    let mut is_on_cut = vec![false; draft.mesh.points.len()];
    below.iter().flat_map(|&face| draft.triangle(face)).for_each(|vertex| is_on_cut[vertex as usize] = true);
    let mut removed = draft.remove(below);

    draft.find_parts();
    let mut tops = vec![f64::MIN; draft.mesh.areas.len()];
    let part = |draft: &Draft, face: u32| draft.mesh.component_of_face[face as usize] as usize;
    draft.faces().for_each(|face| tops[part(draft, face)] = tops[part(draft, face)].max(top(draft, face)));
    let least = (BUMP * cut).min(tops.iter().copied().fold(f64::MIN, f64::max));
    removed += draft.remove(draft.faces().filter(|&face| tops[part(draft, face)] < least).collect::<Vec<_>>());
    for vertex in draft.faces().flat_map(|face| draft.triangle(face)).collect::<Vec<_>>() {
        let (vertex, height) = (vertex as usize, ground.height(&draft.mesh.points[vertex as usize]));
        if !draft.is_pinned[vertex] && (height < cut || is_on_cut[vertex]) {
            draft.mesh.points[vertex] += ground.up * (cut - height);
        }
    }
    Some(removed)
}

/// The ground, and how far above it to cut.
fn find(draft: &Draft) -> Option<(Plane, f64)> {
    let samples = samples(draft);
    let (low, high) = bounds(samples.iter().map(|sample| sample.point));
    let tolerance = TOLERANCE * (high - low).norm();
    let on = |plane: Plane| {
        samples
            .iter()
            .filter(move |at| plane.height(&at.point).abs() < tolerance && at.up.dot(&plane.up) > LEVEL_COSINE)
    };
    let share = |count: usize| count as f64 / samples.len() as f64;
    let bears_the_rest = |plane: &Plane| {
        let beyond = |side: f64| samples.iter().filter(|at| side * plane.height(&at.point) > 2.0 * tolerance).count();
        share(beyond(1.0)) >= LEAST_ABOVE && share(beyond(-1.0)) <= MOST_BELOW
    };
    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
    let trials = (0..TRIALS).filter(|_| !samples.is_empty()).filter_map(|_| {
        let [a, b, c] = [(); 3].map(|()| samples[rng.random_range(0..samples.len())]);
        let up = (b.point - a.point).cross(&(c.point - a.point)).try_normalize(0.0)?;
        Some(Plane { point: a.point, up: up * up.dot(&a.up).signum() })
    });
    let mut ground = trials.filter(bears_the_rest).max_by_key(|&plane| on(plane).count())?;
    for _ in 0..3 {
        let count = Some(on(ground).count()).filter(|&count| share(count) >= LEAST_GROUND)?;
        let point = ground.point + on(ground).map(|at| at.point - ground.point).sum::<Point>() / count as f64;
        let offsets = on(ground).map(|at| (at.point - point) / tolerance);
        let axes = offsets.map(|offset| offset * offset.transpose()).sum::<nalgebra::Matrix3<f64>>().symmetric_eigen();
        let up: Point = axes.eigenvectors.column(axes.eigenvalues.imin()).into();
        ground = Plane { point, up: up * up.dot(&ground.up).signum() };
    }
    let unevenness = median(on(ground).map(|at| ground.height(&at.point).abs()).collect());
    Some((ground, (CLEARANCE * unevenness).max(0.05 * tolerance)))
}

/// The tangent planes of faces, evenly by area.
fn samples(draft: &Draft) -> Vec<Plane> {
    let step = 2.0 * draft.area() / SAMPLES as f64;
    let (mut samples, mut owed) = (Vec::new(), 0.5);
    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
    for face in draft.faces() {
        let ([a, b, c], normal) = (draft.corners(face), draft.mesh.normal(face));
        owed += normal.norm() / step;
        while owed >= 1.0 && samples.len() < SAMPLES {
            let point = a.lerp(&b.lerp(&c, rng.random()), rng.random::<f64>().sqrt());
            samples.push(Plane { point, up: normal.normalize() });
            owed -= 1.0;
        }
    }
    samples
}
