//! Brings the first mesh down to its number of vertices, and fits it to the points.

use rayon::prelude::*;
use scanmend_geometry::decimation::{self, Collapse, Decimation, Placement, Target};
use scanmend_geometry::half_edge::HalfEdgeMesh;
use scanmend_geometry::{Context, Error, Point};

use super::Learning;
use crate::cloud::samples::Sample;
use crate::fitting::{CollisionCandidates, DataPoint, Energy, Fit, Learned, nearest_codes};
use crate::meshing::mesh::Mesh;
use crate::meshing::support::Support;

/// In edge lengths. A chamfered crease is about this far from its points, and must still be pulled out.
const KNEE: f64 = 0.15;
/// These bring the paper's weights to lengths in edges.
const EDGE_SCALE: f64 = 0.002;
const NORMAL_SCALE: f64 = 0.01;
/// For each point that an edge has.
const BEND_WEIGHT: f64 = 0.04;
const DAMPING: f64 = 0.03;
/// Collision candidates are found anew once this share of the faces is left.
const CANDIDATES_LAST: f64 = 0.85;

/// A mesh made directly on few vertices would join thin walls and close tunnels. This keeps its topology.
pub fn decimate(mesh: &mut Mesh, vertices: usize, context: &Context) -> Result<(), Error> {
    let options = Decimation {
        placement: Placement::Endpoint,
        evenness: 0.02,
        least_quality: 0.15,
        least_cosine: 0.5,
        spacings: Some(&mesh.spacings),
        ..Decimation::to(Target::Vertices(vertices))
    };
    let (surplus, mut done, mut known) = (mesh.points.len().saturating_sub(vertices), 0, None);
    let veto = |mesh: &HalfEdgeMesh, points: &[Point], collapses: &mut Vec<Collapse>| {
        let faces = mesh.face_count() as f64;
        known.take_if(|(_, faces_then)| faces < CANDIDATES_LAST * *faces_then);
        let (candidates, _) = &*known.get_or_insert_with(|| (CollisionCandidates::new(mesh, points), faces));
        let is_clear = |collapse: &&Collapse| {
            let changed = mesh.outgoing(collapse.gone).filter_map(|edge| collapse.triangle_after(mesh, edge.face()));
            let mut crossed =
                changed.flat_map(|triangle| candidates.crossed_by(mesh, triangle, |v| points[v as usize]));
            crossed.all(|face| mesh.triangle(face).contains(&collapse.gone.0))
        };
        *collapses = collapses.par_iter().filter(is_clear).copied().collect();
        done += collapses.len();
        context.report(done as f64 / surplus as f64)
    };
    decimation::decimate(&mut mesh.connectivity, &mut mesh.points, &options, veto)?;
    mesh.retain(|_| true);
    Ok(())
}

/// Also returns the samples that lie too far from the mesh to count.
pub fn learn(
    mesh: &mut Mesh,
    support: &Support,
    options: &Learning,
    context: &Context,
) -> Result<(Learned, Vec<Sample>), Error> {
    let data_point = |&Sample { position, normal, spacing, trust, is_loose, .. }: &Sample| DataPoint {
        position,
        weight: f32::from(!is_loose),
        spacing,
        normal,
        confidence: trust,
    };
    let data: Vec<DataPoint> = support.samples.par_iter().map(data_point).collect();
    let points_per_edge = data.len() as f64 / (1.5 * mesh.face_count() as f64);
    let energy = Energy {
        q: options.q,
        knee: KNEE,
        coarseness: (12f64.sqrt() * points_per_edge).sqrt(),
        edge_weight: options.edge_weight * EDGE_SCALE * points_per_edge,
        normal_weight: options.normal_weight * NORMAL_SCALE / 3.0,
        bend_weight: BEND_WEIGHT * points_per_edge,
        damping: DAMPING * points_per_edge,
        least_quality: 0.2,
    };
    let codes = nearest_codes(mesh, &data, &energy);
    let uncoded = support.samples.iter().zip(&codes).filter(|(_, code)| code.face().is_none());
    let uncoded: Vec<Sample> = uncoded.map(|(&sample, _)| sample).collect();
    if 2 * uncoded.len() > data.len() {
        return Err(Error::Unsuitable("most of the points do not lie on a surface".into()));
    }
    let fit = Fit { data: &data, energy: &energy, freedom: &[], flips_edges: true, rounds: options.rounds };
    Ok((fit.learn(mesh, codes, |mesh| support.remove_unsupported(mesh), context)?, uncoded))
}
