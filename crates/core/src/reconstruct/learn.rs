//! Sparse coding and the dictionary update, in turn.

use super::coding::{first_codes, points_by_face, recode, remove_unsupported};
use super::energy::Energy;
use super::mesh::Mesh;
use super::update::Fit;
use super::{Learning, flips, guard};
use crate::cloud::samples::Sample;
use crate::{Context, Error};

/// The energy has settled when a round lowers it by less than this share.
const SETTLED: f64 = 0.01;
const MOST_ROUNDS: usize = 20;

/// The energy and the points' mean distance to the mesh, before and after.
pub struct Learned {
    pub energy: [f64; 2],
    pub error: [f64; 2],
    pub rounds: usize,
}

pub fn learn(mesh: &mut Mesh, samples: &[Sample], options: &Learning, context: &Context) -> Result<Learned, Error> {
    let energy = Energy::new(options, mesh, samples.len());
    let mut codes = first_codes(mesh, samples, &energy);
    remove_unsupported(mesh, &mut codes);
    let first = energy.measure(mesh, samples, &codes);
    let (mut last, mut rounds) = (first, 0);
    while rounds < options.rounds.unwrap_or(MOST_ROUNDS) {
        let expected = options.rounds.unwrap_or((rounds + 2).max(8));
        let report = |share: f64| context.report((rounds as f64 + share) / expected as f64);
        report(0.0)?;
        flips::flip_edges(mesh, samples, &points_by_face(mesh, &codes), &energy);
        recode(mesh, samples, &mut codes);
        if remove_unsupported(mesh, &mut codes) {
            recode(mesh, samples, &mut codes);
        }
        report(0.5)?;
        let points = points_by_face(mesh, &codes);
        let moves = Fit { mesh, samples, codes: &codes, points: &points, energy: &energy }.moves();
        guard::move_vertices(mesh, &moves, &energy);
        recode(mesh, samples, &mut codes);
        let before = std::mem::replace(&mut last, energy.measure(mesh, samples, &codes));
        rounds += 1;
        if options.rounds.is_none() && last.0 > (1.0 - SETTLED) * before.0 {
            break;
        }
    }
    Ok(Learned { energy: [first.0, last.0], error: [first.1, last.1], rounds })
}
