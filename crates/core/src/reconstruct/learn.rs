//! Sparse coding and the dictionary update, in turn.

use scanmend_geometry::{Context, Error};

use super::coding::{Code, first_codes, points_by_face, recode, renumber};
use super::contact::Rivals;
use super::energy::Energy;
use super::update::Fit;
use super::{Learning, flips, guard};
use crate::meshing::mesh::Mesh;
use crate::meshing::support::Support;

/// The energy has settled when a round lowers it by less than this share.
const SETTLED: f64 = 0.003;
const MOST_ROUNDS: usize = 20;

/// The energy and the points' mean distance to the mesh, before and after.
pub struct Learned {
    pub energy: [f64; 2],
    pub error: [f64; 2],
    pub rounds: usize,
    /// How many points lie too far from the mesh to count.
    pub uncoded: usize,
}

pub fn learn(mesh: &mut Mesh, support: &Support, options: &Learning, context: &Context) -> Result<Learned, Error> {
    let samples = support.samples;
    let energy = Energy::new(options, mesh, samples.len());
    let mut codes = first_codes(mesh, samples, &energy);
    let uncoded = samples.len() - codes.iter().filter_map(Code::face).count();
    if 2 * uncoded > samples.len() {
        return Err(Error::Unsuitable("most of the points do not lie on a surface".into()));
    }
    context.report(0.0)?;
    let first = energy.measure(mesh, samples, &codes);
    let mut rivals = Rivals::new(mesh);
    let (mut last, mut rounds) = (first, 0);
    while rounds < options.rounds.unwrap_or(MOST_ROUNDS) {
        let expected = options.rounds.unwrap_or((rounds + 2).max(8));
        let report = |share: f64| context.report((rounds as f64 + share) / expected as f64);
        report(0.0)?;
        flips::flip_edges(mesh, samples, &points_by_face(mesh, &codes), &rivals, &energy);
        report(0.2)?;
        recode(mesh, samples, &mut codes);
        report(0.35)?;
        if let Some(places) = support.remove_unsupported(mesh) {
            renumber(mesh, samples, &mut codes, &places, &energy);
            rivals = Rivals::new(mesh);
        }
        report(0.5)?;
        let points = points_by_face(mesh, &codes);
        let moves = Fit { mesh, samples, codes: &codes, points: &points, energy: &energy }.moves();
        report(0.7)?;
        guard::move_vertices(mesh, &moves, &rivals, &energy);
        report(0.85)?;
        recode(mesh, samples, &mut codes);
        let before = std::mem::replace(&mut last, energy.measure(mesh, samples, &codes));
        rounds += 1;
        if options.rounds.is_none() && last.0 > (1.0 - SETTLED) * before.0 {
            break;
        }
    }
    Ok(Learned { energy: [first.0, last.0], error: [first.1, last.1], rounds, uncoded })
}
