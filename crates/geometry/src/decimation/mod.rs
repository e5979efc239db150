//! Edge-collapse decimation with quadric error metrics (Garland and Heckbert 1997).
//!
//! There is no queue. Each pass takes the cheapest edges, picks those of them that share no face, tests
//! them in parallel, and collapses them together. The result is the same at any thread count.
//!
//! The topology stays. A vertex on a border or a seam never moves, and is only removed along it.

mod collapse;
mod costs;
mod quadric;

pub use collapse::Collapse;
use costs::Costs;
use rayon::prelude::*;

use crate::Point;
use crate::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};

/// The share of the edges that a pass chooses among: while far from the target, and at least.
const WIDEST_SHARE: f64 = 0.5;
const NARROWEST_SHARE: f64 = 0.01;
/// So many faces tell the spread of the costs.
const SURVEYED_FACES: usize = 2048;
/// Faces whose edges are sorted together. It keeps a pass within the cache.
const BLOCK: usize = 2048;
/// The most neighbours that an edge's two ends may have. It keeps a large fan from taking quadratic time.
const MOST_NEIGHBOURS: usize = 96;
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

#[derive(Debug, Clone, Copy)]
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
        let faces = decimator.faces.len();
        let surplus = match options.target {
            Target::Faces(most) => faces.saturating_sub(most).div_ceil(2),
            Target::Vertices(most) => vertices.saturating_sub(most),
        };
        if surplus == 0 {
            break;
        }
        if (faces as f64) < RETRY_AT * faces_at_retry {
            decimator.cost_the_rest();
            faces_at_retry = faces as f64;
        }
        let Some(mut collapses) = decimator.propose(surplus) else {
            if faces as f64 >= LEAST_PROGRESS * faces_at_retry {
                break;
            }
            faces_at_retry = f64::INFINITY;
            continue;
        };
        veto(decimator.mesh, decimator.points, &mut collapses)?;
        decimator.apply(&collapses);
        merges.extend(collapses.iter().map(|collapse| [collapse.gone, collapse.kept]));
        vertices -= collapses.len();
    }
    let mut survivors: Vec<Vertex> = decimator.mesh.par_vertex_slots().collect();
    merges.into_iter().rev().for_each(|[gone, kept]| survivors[gone] = survivors[kept]);
    Ok(survivors)
}

struct Decimator<'a> {
    mesh: &'a mut HalfEdgeMesh,
    points: &'a mut [Point],
    costs: Costs<'a>,
    /// Those that are left.
    faces: Vec<Face>,
    /// At the first half of each edge. It is infinite at the other, and at an edge that was refused.
    edge_costs: Vec<f32>,
    /// For each vertex, the last pass in which a collapse beside it was picked.
    claims: Vec<u32>,
    pass: u32,
}

impl<'a> Decimator<'a> {
    fn new(mesh: &'a mut HalfEdgeMesh, points: &'a mut [Point], options: &'a Decimation) -> Self {
        let (costs, faces) = (Costs::new(mesh, points, options), mesh.faces().collect());
        let (edge_costs, claims) = (vec![f32::INFINITY; 3 * mesh.face_slots()], vec![0; mesh.vertex_slots()]);
        Self { mesh, points, costs, faces, edge_costs, claims, pass: 0 }
    }

    /// Gives a cost to each edge that has none.
    fn cost_the_rest(&mut self) {
        let Self { mesh, points, costs, .. } = self;
        let faces = mesh.par_face_slots().zip(self.edge_costs.par_chunks_mut(3)).with_min_len(BLOCK);
        faces.filter(|(face, _)| mesh.has_face(*face)).for_each(|(face, own)| {
            for (edge, cost) in face.half_edges().into_iter().zip(own) {
                if *cost == f32::INFINITY && mesh.is_first_half(edge) {
                    *cost = costs.offer(mesh, points, edge).map_or(f32::INFINITY, |offer| offer.1);
                }
            }
        });
    }

    /// The highest cost that this pass accepts.
    fn threshold(&self, surplus: usize) -> f32 {
        let surveyed = self.faces.iter().step_by(self.faces.len().div_ceil(SURVEYED_FACES));
        let mut costs: Vec<f32> =
            surveyed.flat_map(|face| face.half_edges()).map(|edge| self.edge_costs[edge]).collect();
        let edges = costs.len() as f64 / 2.0;
        costs.retain(|&cost| cost < f32::INFINITY);
        let widest = WIDEST_SHARE * costs.len() as f64;
        // The share of the faces that are still to go.
        let share = 2.0 * surplus as f64 / self.faces.len() as f64;
        let rank = (share * edges).min(widest).max(NARROWEST_SHARE * edges) as usize;
        if rank < costs.len() { *costs.select_nth_unstable_by(rank, f32::total_cmp).1 } else { f32::MAX }
    }

    /// At most `surplus` sound collapses that share no face. `None` if no edge is left to try.
    fn propose(&mut self, surplus: usize) -> Option<Vec<Collapse>> {
        let threshold = self.threshold(surplus);
        let picked = self.pick(threshold)?;
        let test = |&(_, edge): &(f32, HalfEdge)| {
            let (collapse, cost) = self.costs.offer(self.mesh, self.points, edge)?;
            Some((collapse, cost * self.costs.penalty(self.mesh, self.points, &collapse)?))
        };
        let mut sound: Vec<(Collapse, f32)> = picked.par_iter().with_min_len(64).filter_map(test).collect();
        if sound.len() > surplus {
            sound.sort_by(|a, b| a.1.total_cmp(&b.1));
        }
        let mut collapses = Vec::with_capacity(sound.len());
        for (collapse, cost) in sound {
            if cost <= threshold && collapses.len() < surplus {
                collapses.push(collapse);
            } else {
                self.edge_costs[collapse.edge] = cost;
            }
        }
        Some(collapses)
    }

    /// Edges within the threshold, the cheaper first, such that no two have ends that are neighbours.
    /// They count as refused until they get a new cost.
    fn pick(&mut self, threshold: f32) -> Option<Vec<(f32, HalfEdge)>> {
        let cheap_edges = |faces: &[Face]| {
            let edges = faces.iter().flat_map(|face| face.half_edges()).map(|edge| (self.edge_costs[edge], edge));
            let mut edges: Vec<_> = edges.filter(|&(cost, _)| cost <= threshold).collect();
            edges.sort_unstable_by_key(|&(cost, edge)| u64::from(cost.to_bits()) << 32 | u64::from(edge.0));
            edges
        };
        let blocks: Vec<_> = self.faces.par_chunks(BLOCK).map(cheap_edges).collect();
        blocks.iter().find(|block| !block.is_empty())?;
        self.pass += 1;
        let (mut picked, mut around) = (Vec::new(), Vec::with_capacity(MOST_NEIGHBOURS));
        for (cost, edge) in blocks.into_iter().flatten() {
            let [a, b] = self.mesh.ends(edge);
            if self.claims[a] == self.pass || self.claims[b] == self.pass {
                continue;
            }
            self.edge_costs[edge] = f32::INFINITY;
            around.clear();
            self.mesh
                .neighbours(a)
                .chain(self.mesh.neighbours(b))
                .take(MOST_NEIGHBOURS)
                .for_each(|vertex| around.push(vertex));
            if around.len() < MOST_NEIGHBOURS {
                around.iter().for_each(|&vertex| self.claims[vertex] = self.pass);
                picked.push((cost, edge));
            }
        }
        Some(picked)
    }

    fn apply(&mut self, collapses: &[Collapse]) {
        let Self { mesh, points, costs, edge_costs, .. } = self;
        for collapse in collapses {
            costs.merge(points, collapse);
            points[collapse.kept] = collapse.position;
            match mesh.from(collapse.edge) == collapse.gone {
                true => mesh.collapse(collapse.edge),
                false => mesh.collapse_backwards(collapse.edge),
            }
        }
        let recost = |collapses: &[Collapse]| {
            let mut found = Vec::with_capacity(14 * collapses.len());
            for outgoing in collapses.iter().flat_map(|collapse| mesh.outgoing(collapse.kept)) {
                for edge in [outgoing, outgoing.previous()] {
                    let offer = mesh.is_first_half(edge).then(|| costs.offer(mesh, points, edge)).flatten();
                    found.push((edge, offer.map_or(f32::INFINITY, |offer| offer.1)));
                }
            }
            found
        };
        let found: Vec<_> = collapses.par_chunks(256).map(recost).collect();
        found.into_iter().flatten().for_each(|(edge, cost)| edge_costs[edge] = cost);
        self.faces.retain(|&face| self.mesh.has_face(face));
    }
}
