//! The dictionary update: moves the vertices while the triangles and the codes stay.
//!
//! Each residual is split, and shrinkage gives the l2,q part its share. What is left is a sparse
//! symmetric system. It departs from the paper twice. A residual counts only along its own direction,
//! so that vertices can slide into creases. And the edge term acts only along the surface, its creases
//! and its borders, so that it shrinks nothing.

use nalgebra::Matrix3;
use rayon::prelude::*;
use scanmend_geometry::{Offset, Point};

use super::coding::Code;
use super::energy::Energy;
use crate::cloud::samples::Sample;
use crate::meshing::groups::Groups;
use crate::meshing::mesh::{Mesh, next, previous, unit_normal};

/// Holds back a vertex in the directions that no point speaks for.
const DAMPING: f64 = 0.03;
/// The edge term fades in a direction that the faces' normals lean into by more than about this, squared.
const LEANING: f64 = 0.03;
const SOLVER_STEPS: usize = 6;
/// Rows in one parallel task. It is fixed, so that sums do not depend on the thread count.
const BLOCK: usize = 1024;

/// Some rows of the system. Each has a 3 × 3 block for its own vertex and one for each neighbour.
#[derive(Default)]
struct Rows {
    ends: Vec<u32>,
    blocks: Vec<(u32, Matrix3<f32>)>,
    diagonals: Vec<Matrix3<f32>>,
    forces: Vec<Offset>,
}

pub struct Fit<'a> {
    pub mesh: &'a Mesh,
    pub samples: &'a [Sample],
    pub codes: &'a [Code],
    pub points: &'a Groups,
    pub energy: &'a Energy,
}

impl Fit<'_> {
    /// A move for each vertex.
    pub fn moves(&self) -> Vec<Offset> {
        let rows = |exits: &[u32]| {
            let mut rows = Rows { blocks: Vec::with_capacity(6 * exits.len() + 64), ..Rows::default() };
            exits.iter().for_each(|&exit| self.add_row(exit as usize, &mut rows));
            rows
        };
        solve(&self.mesh.exits().par_chunks(BLOCK).map(rows).collect::<Vec<_>>())
    }

    fn add_row(&self, exit: usize, rows: &mut Rows) {
        let Self { mesh, energy, .. } = self;
        let (own, start) = (mesh.vertices[mesh.from(exit) as usize], rows.blocks.len());
        let (mut diagonal, mut force) = (Matrix3::zeros(), Offset::zeros());
        let (mut leaning, mut umbrella, mut faces) = (Matrix3::zeros(), Point::zeros(), 0.0);
        for edge in mesh.fan(exit) {
            let ends = [mesh.to(edge), mesh.from(previous(edge))];
            let sides = ends.map(|end| mesh.at(end) - own.position);
            let normal = unit_normal([Point::zeros(), sides[0], sides[1]]);
            let (mut blocks, short_sides) = ([Matrix3::zeros(); 2], sides.map(|side| side.cast::<f32>()));
            for &point in &self.points[edge / 3] {
                let (sample, code) = (&self.samples[point as usize], &self.codes[point as usize]);
                let [here, ahead, behind] = [edge, next(edge), previous(edge)].map(|corner| code.weights[corner % 3]);
                let per_area = energy.edge_length(sample.spacing).powi(-2) as f32;
                let residual =
                    (sample.position - own.position).cast() - short_sides[0] * ahead - short_sides[1] * behind;
                let squared = residual.norm_squared() * per_area;
                let direction = if squared > 1e-8 { residual.normalize() } else { normal.cast() };
                let distance = direction * (direction * (here * per_area)).transpose();
                let trusted = energy.normal_weight as f32 * sample.trust * per_area;
                let tilt = sample.normal * (sample.normal * trusted).transpose();
                diagonal += distance * here + tilt * 2.0;
                blocks[0] += distance * ahead - tilt;
                blocks[1] += distance * behind - tilt;
                force += residual * (here * per_area * energy.unshrunk(squared.into()) as f32);
                force += tilt * (short_sides[0] + short_sides[1]);
            }
            for (end, block) in ends.into_iter().zip(blocks) {
                match rows.blocks[start..].iter_mut().find(|known| known.0 == end) {
                    Some(known) => known.1 += block,
                    None => rows.blocks.push((end, block)),
                }
            }
            leaning += normal * normal.transpose();
            for (side, along) in [edge, previous(edge)].into_iter().zip(sides) {
                umbrella += along / 2.0;
                if mesh.twin(side).is_none() {
                    let outward = normal.cross(&along).try_normalize(0.0).unwrap_or_default();
                    leaning += outward * outward.transpose() * 4.0;
                }
            }
            faces += 1.0;
        }
        let free = (Matrix3::identity() + leaning / (faces * LEANING)).try_inverse().unwrap_or_default();
        let per_area = energy.edge_length(own.spacing).powi(-2);
        force += (free * (free * umbrella) * (energy.edge_weight * per_area)).cast();
        let stiffness = (energy.edge_weight * faces + DAMPING * energy.points_per_edge) * per_area;
        rows.diagonals.push(diagonal + Matrix3::identity() * stiffness as f32);
        rows.forces.push(force);
        rows.ends.push(rows.blocks.len() as u32);
    }
}

/// Conjugate gradients, preconditioned by the blocks on the diagonal.
fn solve(system: &[Rows]) -> Vec<Offset> {
    let dot = |a: &[Offset], b: &[Offset]| {
        let part = |(a, b): (&[Offset], &[Offset])| a.iter().zip(b).map(|(a, b)| f64::from(a.dot(b))).sum();
        a.par_chunks(BLOCK).zip(b.par_chunks(BLOCK)).map(part).collect::<Vec<f64>>().iter().sum::<f64>()
    };
    let inverse = |block: &Matrix3<f32>| block.cast::<f64>().try_inverse().unwrap_or_default().cast::<f32>();
    let inverses: Vec<_> = system.par_iter().flat_map_iter(|rows| rows.diagonals.iter().map(inverse)).collect();
    let mut residuals: Vec<Offset> = system.iter().flat_map(|rows| &rows.forces).copied().collect();
    let [mut moves, mut heading, mut work] = std::array::from_fn(|_| vec![Offset::zeros(); residuals.len()]);
    let mut last_size = f64::INFINITY;
    for _ in 0..SOLVER_STEPS {
        (&mut work, &inverses, &residuals)
            .into_par_iter()
            .for_each(|(out, inverse, residual)| *out = inverse * residual);
        let size = dot(&work, &residuals);
        let kept = (size / last_size) as f32;
        (&mut heading, &work).into_par_iter().for_each(|(heading, new)| *heading = new + *heading * kept);
        (work.par_chunks_mut(BLOCK), system, heading.par_chunks(BLOCK)).into_par_iter().for_each(|(out, rows, own)| {
            let mut start = 0;
            for (row, &end) in rows.ends.iter().enumerate() {
                let others =
                    rows.blocks[start..end as usize].iter().map(|(other, block)| block * heading[*other as usize]);
                out[row] = rows.diagonals[row] * own[row] + others.sum::<Offset>();
                start = end as usize;
            }
        });
        let step = (size / dot(&heading, &work)) as f32;
        if !step.is_normal() {
            break;
        }
        (&mut moves, &mut residuals, &heading, &work).into_par_iter().for_each(|(by, residual, heading, pushed)| {
            *by += heading * step;
            *residual -= pushed * step;
        });
        last_size = size;
    }
    moves
}
