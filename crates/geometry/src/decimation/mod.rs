//! Edge-collapse decimation with quadric error metrics (Garland and Heckbert 1997).
//!
//! There is no queue. Each pass takes the cheapest edges, picks sound ones that share no face, block by block
//! in parallel, and collapses them together. The result is the same at any thread count.
//!
//! The topology stays. A vertex on a border or a seam never moves, and is only removed along it.

mod collapse;
mod costs;
mod passes;
mod quadric;

pub use collapse::Collapse;
use passes::Decimator;
use rayon::prelude::*;

use crate::Point;
use crate::half_edge::{HalfEdgeMesh, Vertex};

/// Refused edges are tried again once so many of the faces are left, or when nothing else is.
const RETRY_AT: f64 = 0.85;
const LEAST_PROGRESS: f64 = 0.99;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Faces(usize),
    Vertices(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// Where the quadric error is least.
    Optimal,
    /// At the better end of the edge, so that every vertex that remains is where it was.
    Endpoint,
}

/// Whether a collapse may be made. Two that share a face are never judged at once, nor is one after another that
/// shares a face with it was allowed in the same pass.
pub type Judge<'a> = &'a (dyn Fn(&HalfEdgeMesh, &[Point], &Collapse) -> bool + Sync);

#[derive(Clone, Copy)]
pub struct Decimation<'a> {
    /// It stops with at most so many, or where no collapse is allowed.
    pub target: Target,
    pub placement: Placement,
    /// The weight of an edge's length to the fourth power in its cost. Near 0.1 the density is even.
    pub evenness: f64,
    /// A collapse that leaves a face of lower [quality](crate::triangle_quality) costs more.
    pub quality: f64,
    /// No face is made thinner than this, or than it was.
    pub least_quality: f64,
    /// Of the angle by which one collapse may turn a face.
    pub least_cosine: f64,
    /// For each vertex, the unit of length of its costs. An uneven density then stays uneven.
    pub spacings: Option<&'a [f32]>,
    /// The vertices that neither move nor go. No new edge joins two of them.
    pub locked: Option<&'a [bool]>,
    pub judge: Option<Judge<'a>>,
    /// It stops after a pass in which the judge refuses more than this share of what it sees.
    pub most_refused: f64,
}

impl Decimation<'_> {
    pub fn to(target: Target) -> Self {
        Self {
            target,
            placement: Placement::Optimal,
            evenness: 1e-6,
            quality: 0.0,
            least_quality: 0.05,
            least_cosine: 0.34,
            spacings: None,
            locked: None,
            judge: None,
            most_refused: 1.0,
        }
    }
}

/// Nothing is renumbered: [`HalfEdgeMesh::retain`] does that. Returns, for each vertex, the one that it became.
///
/// `veto` sees the collapses of each pass before they are made, and removes those that it refuses. The
/// rest are all made. Its error ends the work, so it is also the place to report progress.
pub fn decimate<E>(
    mesh: &mut HalfEdgeMesh,
    points: &mut [Point],
    options: &Decimation,
    mut veto: impl FnMut(&HalfEdgeMesh, &[Point], &mut Vec<Collapse>) -> Result<(), E>,
) -> Result<Vec<Vertex>, E> {
    let mut decimator = Decimator::new(mesh, points, options);
    let (mut merges, mut vertices) = (Vec::new(), decimator.mesh.vertices().count());
    let mut faces_at_retry = f64::INFINITY;
    loop {
        let faces = decimator.mesh.face_count();
        let surplus = match options.target {
            Target::Faces(most) => faces.saturating_sub(most).div_ceil(2),
            Target::Vertices(most) => vertices.saturating_sub(most),
        };
        if surplus == 0 {
            break;
        }
        if (faces as f64) < RETRY_AT * faces_at_retry {
            decimator.retry();
            faces_at_retry = faces as f64;
        }
        let Some((mut collapses, refused)) = decimator.propose(surplus) else {
            if faces as f64 >= LEAST_PROGRESS * faces_at_retry {
                break;
            }
            faces_at_retry = f64::INFINITY;
            continue;
        };
        let is_last = refused as f64 > options.most_refused * (refused + collapses.len()) as f64;
        veto(decimator.mesh, decimator.points, &mut collapses)?;
        decimator.apply(&collapses);
        merges.extend(collapses.iter().map(|collapse| [collapse.gone, collapse.kept]));
        vertices -= collapses.len();
        if is_last {
            break;
        }
    }
    let mut survivors: Vec<Vertex> = decimator.mesh.par_vertex_slots().collect();
    merges.into_iter().rev().for_each(|[gone, kept]| survivors[gone] = survivors[kept]);
    Ok(survivors)
}
