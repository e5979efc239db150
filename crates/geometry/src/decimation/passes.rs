//! One pass of decimation: which edges it takes, and their collapse.
//!
//! The time goes into fetching vertices, so a block of faces is costed, sorted, picked and tested in one visit.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::costs::Costs;
use super::{Collapse, Decimation};
use crate::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use crate::{Csr, NONE, Point};

/// The share of the edges that a pass chooses among: while far from the target, and at least.
const WIDEST_SHARE: f64 = 0.5;
const NARROWEST_SHARE: f64 = 0.01;
/// So many faces tell the spread of the costs.
const SURVEYED_FACES: usize = 2048;
/// Faces that are visited together. They fit the cache, and few of them lie at their block's rim.
const BLOCK: usize = 8192;
/// The most neighbours that an edge's two ends may have. It keeps a large fan from taking quadratic time.
const MOST_NEIGHBOURS: usize = 96;
/// A block's edges are sorted into so many classes of cost, an eighth of an octave wide. So many low bits do not count.
const CLASSES: u32 = 96;
const CLASS_BITS: u32 = 20;
/// So many edges ahead of the one at hand, their ends are fetched.
const LOOKAHEAD: usize = 6;

struct Stamps {
    /// A face slot. Only the block that holds it may claim the vertex while others are at work.
    home: u32,
    /// The last pass in which a collapse at or beside it was picked.
    claimed: AtomicU32,
}

/// What some edges have come to.
#[derive(Default)]
struct Picks {
    sound: Vec<(Collapse, f32)>,
    /// Those that reach into another block.
    put_off: Vec<HalfEdge>,
    /// By the judge.
    refused: usize,
    has_tried: bool,
}

pub struct Decimator<'a> {
    pub mesh: &'a mut HalfEdgeMesh,
    pub points: &'a mut [Point],
    /// The faces in order, with those that the last pass removed.
    blocks: Vec<Vec<Face>>,
    options: &'a Decimation<'a>,
    costs: Costs<'a>,
    /// The bits of an `f32`, at the first half of each edge. It is infinite at the other, and at a refused edge.
    edge_costs: Vec<AtomicU32>,
    stamps: Vec<Stamps>,
    /// The vertices that the last pass kept, whose edges need new costs.
    is_merged: Vec<bool>,
    pass: u32,
    /// The next pass tries refused edges again if their surroundings have changed since this one.
    retries_since: Option<u32>,
    last_retry: u32,
}

impl<'a> Decimator<'a> {
    pub fn new(mesh: &'a mut HalfEdgeMesh, points: &'a mut [Point], options: &'a Decimation) -> Self {
        let stamps = |vertex: Vertex| {
            let home = mesh.outgoing(vertex).next().map_or(NONE, |edge| edge.face().0);
            Stamps { home, claimed: AtomicU32::new(0) }
        };
        let edge_costs = (0..3 * mesh.face_slots()).into_par_iter().map(|_| f32::INFINITY.to_bits().into());
        Self {
            blocks: regrouped(mesh.faces()),
            is_merged: vec![false; mesh.vertex_slots()],
            costs: Costs::new(mesh, points, options),
            edge_costs: edge_costs.collect(),
            stamps: mesh.par_vertex_slots().map(stamps).collect(),
            pass: 1,
            retries_since: None,
            last_retry: 0,
            mesh,
            points,
            options,
        }
    }

    /// Lets the next pass give a cost to the edges that have none.
    pub fn retry(&mut self) {
        self.retries_since = Some(std::mem::replace(&mut self.last_retry, self.pass));
    }

    fn set_cost(&self, edge: HalfEdge, cost: f32) {
        self.edge_costs[edge].store(cost.to_bits(), Relaxed);
    }

    fn cost(&self, edge: HalfEdge) -> f32 {
        f32::from_bits(self.edge_costs[edge].load(Relaxed))
    }

    /// Brings the costs of these faces' edges up to date.
    fn refresh(&self, faces: &[Face]) {
        let (mut due, mut count) = (vec![HalfEdge(0); 3 * faces.len()], 0);
        for &face in faces {
            let are_merged = self.mesh.corners(face, &self.is_merged);
            // Without branches, which could not be foreseen.
            for (side, edge) in face.half_edges().into_iter().enumerate() {
                let mut is_due = are_merged[side] | are_merged[(side + 1) % 3];
                if let Some(since) = self.retries_since {
                    let has_changed = |end: &Vertex| self.stamps[*end].claimed.load(Relaxed) >= since;
                    is_due |= self.cost(edge) == f32::INFINITY && self.mesh.ends(edge).iter().any(has_changed);
                }
                self.set_cost(edge, [self.cost(edge), f32::INFINITY][usize::from(is_due)]);
                due[count] = edge;
                count += usize::from(is_due & self.mesh.is_first_half(edge));
            }
        }
        for (index, &edge) in due[..count].iter().enumerate() {
            let ahead = due[(index + LOOKAHEAD).min(count - 1)];
            self.mesh.ends(ahead).into_iter().for_each(|end| self.costs.prefetch(self.points, end));
            self.set_cost(edge, self.costs.offer(self.mesh, self.points, edge).map_or(f32::INFINITY, |offer| offer.1));
        }
    }

    /// The highest cost that this pass accepts.
    fn threshold(&self, surplus: usize) -> f32 {
        let step = self.mesh.face_count().div_ceil(SURVEYED_FACES);
        let surveyed = self.blocks.iter().flat_map(|faces| faces.iter().step_by(step));
        let surveyed: Vec<Face> = surveyed.copied().filter(|&face| self.mesh.has_face(face)).collect();
        surveyed.par_chunks(256).for_each(|faces| self.refresh(faces));
        let mut costs: Vec<f32> =
            surveyed.iter().flat_map(|face| face.half_edges()).map(|edge| self.cost(edge)).collect();
        let edges = costs.len() as f64 / 2.0;
        costs.retain(|&cost| cost < f32::INFINITY);
        let widest = WIDEST_SHARE * costs.len() as f64;
        // The share of the faces that are still to go.
        let share = 2.0 * surplus as f64 / self.mesh.face_count() as f64;
        let rank = (share * edges).min(widest).max(NARROWEST_SHARE * edges) as usize;
        if rank < costs.len() { *costs.select_nth_unstable_by(rank, f32::total_cmp).1 } else { f32::MAX }
    }

    /// At most `surplus` sound collapses that share no face, and how many the judge refused. `None` if no edge is
    /// left to try.
    pub fn propose(&mut self, surplus: usize) -> Option<(Vec<Collapse>, usize)> {
        let threshold = self.threshold(surplus);
        let mut blocks = std::mem::take(&mut self.blocks);
        let visit = |this: &Self, faces: &mut Vec<Face>| {
            let mut count = 0;
            for index in 0..faces.len() {
                faces[count] = faces[index];
                count += usize::from(this.mesh.has_face(faces[index]));
            }
            faces.truncate(count);
            this.refresh(faces);
        };
        // A retry reads the claims, so none may be made while it lasts.
        let is_retry = self.retries_since.is_some();
        if is_retry {
            blocks.par_iter_mut().for_each(|faces| visit(self, faces));
            self.retries_since = None;
        }
        let pick = |faces: &mut Vec<Face>| {
            if !is_retry {
                visit(self, faces);
            }
            self.pick(faces, threshold)
        };
        let mut picks: Vec<Picks> = blocks.par_iter_mut().map(pick).collect();
        let is_sparse = blocks.len() > 1 && 2 * self.mesh.face_count() < BLOCK * blocks.len();
        self.blocks = if is_sparse { regrouped(blocks.into_iter().flatten()) } else { blocks };
        self.is_merged.fill(false);
        let (mut left, mut around) = (Vec::new(), Vec::new());
        for &edge in picks.iter().flat_map(|picks| &picks.put_off) {
            if !self.is_claimed(edge) && self.surround(edge, &mut around) {
                self.claim(&around);
                left.push(edge);
            }
        }
        picks.par_extend(left.par_chunks(64).map(|edges| {
            let mut picks = Picks::default();
            edges.iter().for_each(|&edge| _ = self.test(edge, threshold, &mut picks));
            picks
        }));
        self.pass += 1;
        picks.iter().find(|picks| picks.has_tried)?;
        let refused = picks.iter().map(|picks| picks.refused).sum();
        if picks.iter().map(|picks| picks.sound.len()).sum::<usize>() > surplus {
            let mut sound: Vec<_> = picks.into_iter().flat_map(|picks| picks.sound).collect();
            sound.sort_by(|a, b| a.1.total_cmp(&b.1));
            sound.drain(surplus..).for_each(|(collapse, cost)| self.set_cost(collapse.edge, cost));
            picks = vec![Picks { sound, ..Picks::default() }];
        }
        Some((picks.iter().flat_map(|picks| &picks.sound).map(|sound| sound.0).collect(), refused))
    }

    /// Of a block's edges within the threshold, the cheaper first, such that no two have ends that are neighbours.
    fn pick(&self, faces: &[Face], threshold: f32) -> Picks {
        let (mut cheap, mut count) = (vec![(0, 0); 3 * faces.len()], 0);
        for edge in faces.iter().flat_map(|face| face.half_edges()) {
            cheap[count] = (self.cost(edge).to_bits() >> CLASS_BITS, edge.0);
            count += usize::from(self.cost(edge) <= threshold);
        }
        let Some(dearest) = cheap[..count].iter().map(|&(class, _)| class).max() else { return Picks::default() };
        let classed = cheap[..count].iter().map(|&(class, edge)| ((class + CLASSES - 1).saturating_sub(dearest), edge));
        let classes = Csr::of_pairs(CLASSES as usize, classed);
        let slots = faces[0].0..faces[faces.len() - 1].0 + 1;
        let is_alone = faces.len() == self.mesh.face_count();
        let is_own = |vertex: &Vertex| is_alone || slots.contains(&self.stamps[*vertex].home);
        let (mut picks, mut around) = (Picks { has_tried: true, ..Picks::default() }, Vec::new());
        for edge in (0..CLASSES as usize).flat_map(|class| &classes[class]).map(|&edge| HalfEdge(edge)) {
            let [a, b] = self.mesh.ends(edge);
            if !(is_own(&a) & is_own(&b)) {
                picks.put_off.push(edge);
            } else if self.is_claimed(edge) || !self.surround(edge, &mut around) {
                continue;
            } else if !around.iter().all(is_own) {
                picks.put_off.push(edge);
            } else if self.test(edge, threshold, &mut picks) {
                self.claim(&around);
            }
        }
        picks
    }

    #[inline]
    fn is_claimed(&self, edge: HalfEdge) -> bool {
        let [a, b] = self.mesh.ends(edge);
        (self.stamps[a].claimed.load(Relaxed) == self.pass) | (self.stamps[b].claimed.load(Relaxed) == self.pass)
    }

    fn claim(&self, vertices: &[Vertex]) {
        vertices.iter().for_each(|&vertex| self.stamps[vertex].claimed.store(self.pass, Relaxed));
    }

    /// Lists an edge's ends and their neighbours, or refuses it if they are too many.
    fn surround(&self, edge: HalfEdge, around: &mut Vec<Vertex>) -> bool {
        around.clear();
        for end in self.mesh.ends(edge) {
            self.mesh.neighbours(end).take(MOST_NEIGHBOURS).for_each(|vertex| around.push(vertex));
        }
        if around.len() >= MOST_NEIGHBOURS {
            self.set_cost(edge, f32::INFINITY);
        }
        around.len() < MOST_NEIGHBOURS
    }

    /// Whether the edge joins the sound ones. It counts as refused until it gets a new cost.
    fn test(&self, edge: HalfEdge, threshold: f32, picks: &mut Picks) -> bool {
        self.set_cost(edge, f32::INFINITY);
        let Some((collapse, cost)) = self.costs.offer(self.mesh, self.points, edge) else { return false };
        let Some(penalty) = self.costs.penalty(self.mesh, self.points, &collapse) else { return false };
        if cost * penalty > threshold {
            self.set_cost(edge, cost * penalty);
            return false;
        }
        let is_allowed = self.options.judge.is_none_or(|judge| judge(self.mesh, self.points, &collapse));
        picks.refused += usize::from(!is_allowed);
        picks.sound.extend(is_allowed.then_some((collapse, cost * penalty)));
        is_allowed
    }

    /// Of the last pass.
    pub fn apply(&mut self, collapses: &[Collapse]) {
        let Self { mesh, points, costs, is_merged, .. } = self;
        let rewire = || {
            for (index, collapse) in collapses.iter().enumerate() {
                collapses.get(index + LOOKAHEAD).inspect(|ahead| mesh.prefetch(ahead.edge));
                match mesh.from(collapse.edge) == collapse.gone {
                    true => mesh.collapse(collapse.edge),
                    false => mesh.collapse_backwards(collapse.edge),
                }
            }
        };
        rayon::join(rewire, || {
            for (index, collapse) in collapses.iter().enumerate() {
                let ahead = collapses.get(index + LOOKAHEAD).unwrap_or(collapse);
                [ahead.gone, ahead.kept].into_iter().for_each(|end| costs.prefetch(points, end));
                costs.merge(points, collapse);
                (points[collapse.kept], is_merged[collapse.kept]) = (collapse.position, true);
            }
        });
    }
}

fn regrouped(mut faces: impl Iterator<Item = Face>) -> Vec<Vec<Face>> {
    std::iter::repeat_with(|| faces.by_ref().take(BLOCK).collect::<Vec<_>>())
        .take_while(|own| !own.is_empty())
        .collect()
}
