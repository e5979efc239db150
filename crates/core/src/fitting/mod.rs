//! Fits a mesh to points by dictionary learning (Xiong and others 2014).
//!
//! The vertices are the dictionary, and a point's barycentric coordinates are its sparse code. Sparse
//! coding, which flips edges too, and the dictionary update take turns.

mod coding;
mod collisions;
mod energy;
mod flips;
mod guard;
mod update;

pub use coding::{Code, nearest_codes};
pub use collisions::CollisionCandidates;
pub use energy::Energy;
use scanmend_geometry::half_edge::Vertex;
use scanmend_geometry::{Context, Error, Offset, Point};

use crate::meshing::mesh::Mesh;

/// The energy has converged when a round lowers it by less than this share.
const CONVERGED: f64 = 0.003;
const MOST_ROUNDS: usize = 20;

/// A point of the surface that the mesh is fitted to.
#[derive(Debug, Clone, Copy)]
pub struct DataPoint {
    pub position: Point,
    /// About 1. A point of weight 0 gets no code.
    pub weight: f32,
    /// Of the points round it.
    pub spacing: f32,
    /// It faces either way, and counts by its confidence, from 0 to 1.
    pub normal: Offset,
    pub confidence: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    Free,
    AlongNormal,
    /// It does not move.
    Pinned,
    /// Nor does it gain or lose an edge.
    Frozen,
}

pub struct Fit<'a> {
    pub data: &'a [DataPoint],
    pub energy: &'a Energy,
    /// For each vertex; all are free if it is empty.
    pub freedom: &'a [Freedom],
    pub flips_edges: bool,
    /// `None` goes on until the energy has converged.
    pub rounds: Option<usize>,
}

/// The energy and the points' mean distance to the mesh, before and after.
pub struct Learned {
    pub energy: [f64; 2],
    pub error: [f64; 2],
    pub rounds: usize,
    /// The points' codes on the fitted mesh.
    pub codes: Vec<Code>,
}

impl Fit<'_> {
    /// `prune` may remove faces in each round, if no freedom is given. It then returns each face's new index.
    pub fn learn(
        &self,
        mesh: &mut Mesh,
        mut codes: Vec<Code>,
        mut prune: impl FnMut(&mut Mesh) -> Option<Vec<u32>>,
        context: &Context,
    ) -> Result<Learned, Error> {
        let Self { data, energy, .. } = *self;
        context.report(0.0)?;
        let first = energy.measure(mesh, data, &codes);
        let mut candidates = CollisionCandidates::new(mesh, &mesh.points);
        let (mut last, mut rounds) = (first, 0);
        while rounds < self.rounds.unwrap_or(MOST_ROUNDS) {
            let expected = self.rounds.unwrap_or((rounds + 2).max(8));
            let report = |share: f64| context.report((rounds as f64 + share) / expected as f64);
            report(0.0)?;
            if self.flips_edges {
                self.flip_edges(mesh, &coding::points_by_face(mesh, &codes), &candidates);
                report(0.2)?;
                coding::recode(mesh, data, &mut codes);
            }
            report(0.35)?;
            if let Some(places) = prune(mesh) {
                coding::renumber(mesh, data, &mut codes, &places, energy);
                candidates = CollisionCandidates::new(mesh, &mesh.points);
            }
            report(0.5)?;
            let moves = self.dictionary_update(mesh, &codes);
            report(0.7)?;
            guard::move_vertices(mesh, moves, &candidates, energy);
            report(0.85)?;
            coding::recode(mesh, data, &mut codes);
            rounds += 1;
            if self.rounds.is_none_or(|last_round| last_round == rounds) {
                let before = std::mem::replace(&mut last, energy.measure(mesh, data, &codes));
                if last.0 > (1.0 - CONVERGED) * before.0 {
                    break;
                }
            }
        }
        Ok(Learned { energy: [first.0, last.0], error: [first.1, last.1], rounds, codes })
    }

    fn freedom(&self, vertex: Vertex) -> Freedom {
        self.freedom.get(vertex.0 as usize).copied().unwrap_or(Freedom::Free)
    }
}
