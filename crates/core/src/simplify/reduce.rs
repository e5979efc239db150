//! Decimates and fits, and goes back over the places where that made faces cross.

use scanmend_geometry::decimation::{Collapse, Decimation, Target, decimate};
use scanmend_geometry::half_edge::{HalfEdgeMesh, Vertex};
use scanmend_geometry::{Context, Error, NONE, Point, Triangle};

use super::crossings::{CrossingVeto, crossing_vertices, widened};
use super::fit::fit;
use super::original::Original;
use super::tolerance::Tolerance;
use crate::meshing::mesh::Mesh;

/// Most of the work is done, and few faces cross yet, at so many times the goal's faces, or once its
/// tolerance refuses the next share of the collapses. A new attempt starts from there.
const CHECKPOINT: usize = 4;
const REFUSED_AT_CHECKPOINT: f64 = 0.1;
/// What the attempts after the first do, in turn.
const RETRIES: [Retry; 4] = [Retry::FromCheckpoint, Retry::FromCheckpoint, Retry::FromStart, Retry::WatchingAll];

/// All but the last watch only where the earlier attempts crossed.
#[derive(Clone, Copy, PartialEq)]
enum Retry {
    FromCheckpoint,
    FromStart,
    WatchingAll,
}

#[derive(Clone, Copy)]
pub struct Goal {
    pub faces: usize,
    /// In the original's units.
    pub tolerance: Option<f64>,
}

pub struct Reduced {
    /// Its sites are the original's vertices.
    pub mesh: Mesh,
    /// For each of the original's vertices, the one of `mesh` that it became.
    pub survivors: Vec<Vertex>,
    /// The mean distance from the original, before and after the fit.
    pub error: [f64; 2],
    /// Whether collapses were watched, so that faces would not cross.
    pub was_watched: bool,
}

/// A mesh on its way down, in the original's numbering.
#[derive(Clone)]
struct Decimated<'a> {
    mesh: HalfEdgeMesh,
    points: Vec<Point>,
    survivors: Vec<Vertex>,
    tolerance: Option<Tolerance<'a>>,
}

pub fn reduce(original: &Original, goal: Goal, context: &Context) -> Result<Reduced, Error> {
    let (part_way, whole_way) = ((CHECKPOINT * goal.faces, REFUSED_AT_CHECKPOINT), (goal.faces, 1.0));
    let start = |watched: &[bool]| {
        Decimated::new(original, goal).towards(original, part_way, watched, &context.span(0.0, 0.45))
    };
    let (mut watched, mut retries) = (vec![false; original.points.len()], RETRIES.into_iter());
    let mut checkpoint = start(&watched)?;
    loop {
        let decimated = checkpoint.clone().towards(original, whole_way, &watched, &context.span(0.45, 0.6))?;
        let (mut mesh, survivors, tolerance) = decimated.compacted();
        let crosses = crossing_vertices(mesh.triangles(), &mesh.points, context)?;
        let inherited = inherited_crossings(original, &mesh, &survivors, &crosses, context)?;
        let new: Vec<bool> = crosses.iter().zip(&inherited).map(|(crosses, inherited)| crosses & !inherited).collect();
        // Watching all takes several times as long, which only a mesh that did not cross itself is worth.
        let is_worthwhile =
            |&retry: &Retry| new.contains(&true) && !(retry == Retry::WatchingAll && inherited.contains(&true));
        let Some(retry) = retries.next().filter(is_worthwhile) else {
            drop(checkpoint);
            let error = fit(original, &mut mesh, &survivors, &crosses, tolerance.as_ref(), &context.span(0.6, 1.0))?;
            return Ok(Reduced { mesh, survivors, error, was_watched: watched.contains(&true) });
        };
        let near = widened(&mesh, &widened(&mesh, &new));
        for (watched, &survivor) in watched.iter_mut().zip(&survivors) {
            *watched |= near[survivor] || retry == Retry::WatchingAll;
        }
        if retry != Retry::FromCheckpoint {
            checkpoint = start(&watched)?;
        }
    }
}

/// The vertices at or beside which the original crosses itself, as far as they are near one that `crosses`.
fn inherited_crossings(
    original: &Original,
    mesh: &Mesh,
    survivors: &[Vertex],
    crosses: &[bool],
    context: &Context,
) -> Result<Vec<bool>, Error> {
    let mut inherited = vec![false; crosses.len()];
    if crosses.contains(&true) {
        let near = widened(mesh, crosses);
        let is_near = |triangle: &Triangle| triangle.iter().any(|&vertex| near[survivors[vertex as usize]]);
        let found = crossing_vertices(original.mesh.triangles().filter(is_near), &original.points, context)?;
        found.into_iter().zip(survivors).for_each(|(crosses, &survivor)| inherited[survivor] |= crosses);
    }
    Ok(widened(mesh, &widened(mesh, &inherited)))
}

impl<'a> Decimated<'a> {
    fn new(original: &'a Original, goal: Goal) -> Self {
        Self {
            mesh: original.mesh.clone(),
            points: original.points.clone(),
            survivors: original.mesh.vertices().collect(),
            tolerance: goal.tolerance.map(|distance| Tolerance::new(original, distance)),
        }
    }

    fn towards(
        mut self,
        original: &Original,
        (faces, most_refused): (usize, f64),
        watched: &[bool],
        context: &Context,
    ) -> Result<Self, Error> {
        let tolerance = self.tolerance.as_ref();
        let judge = tolerance.map(|tolerance| {
            |mesh: &HalfEdgeMesh, points: &[Point], collapse: &Collapse| tolerance.allows(mesh, points, collapse)
        });
        let options = Decimation {
            evenness: 1e-8,
            quality: 0.05,
            least_quality: 1e-3,
            least_cosine: 0.5,
            locked: Some(&original.locked),
            spacings: original.error_units.as_deref(),
            judge: judge.as_ref().map(|judge| judge as _),
            most_refused,
            ..Decimation::to(Target::Faces(faces))
        };
        let mut marks = vec![false; watched.len()];
        watched.iter().zip(&self.survivors).for_each(|(watched, &survivor)| marks[survivor] |= watched);
        let (mut crossings, given) = (CrossingVeto::new(marks), self.mesh.face_count());
        let veto = |mesh: &HalfEdgeMesh, points: &[Point], collapses: &mut Vec<Collapse>| {
            crossings.veto(mesh, points, collapses, context);
            tolerance.inspect(|tolerance| tolerance.commit(mesh, collapses));
            context.report((given - mesh.face_count()) as f64 / (given - faces) as f64)
        };
        let merged = decimate(&mut self.mesh, &mut self.points, &options, veto)?;
        self.survivors.iter_mut().for_each(|survivor| *survivor = merged[*survivor]);
        Ok(self)
    }

    fn compacted(self) -> (Mesh, Vec<Vertex>, Option<Tolerance<'a>>) {
        let Self { mesh: mut connectivity, points, survivors, tolerance } = self;
        let renumbering = connectivity.retain(|_| true);
        let mut places = vec![Vertex(NONE); points.len()];
        renumbering.originals.iter().zip(0..).for_each(|(&vertex, place)| places[vertex] = Vertex(place));
        let points: Vec<Point> = renumbering.originals.iter().map(|&vertex| points[vertex]).collect();
        let spacing = |vertex: Vertex| {
            let lengths = connectivity.neighbours(vertex).map(|other| (points[other] - points[vertex]).norm());
            (lengths.clone().sum::<f64>() / lengths.count() as f64).max(1e-6) as f32
        };
        let spacings = connectivity.vertices().map(spacing).collect();
        let sites = renumbering.originals.iter().map(|vertex| vertex.0).collect();
        (
            Mesh { connectivity, points, spacings, sites },
            survivors.into_iter().map(|vertex| places[vertex]).collect(),
            tolerance.map(|tolerance| tolerance.renumbered(&renumbering.faces)),
        )
    }
}
