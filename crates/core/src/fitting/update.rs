//! The dictionary update: moves the vertices while the triangles and the codes stay.
//!
//! Each residual is split, and shrinkage gives the l2,q part its share. What is left is a sparse
//! symmetric system. It departs from the paper twice. A residual counts only along its own direction,
//! so that vertices can slide into creases. And the edge term acts only along the surface, its creases
//! and its borders, so that it shrinks nothing.

use nalgebra::{DVector, Matrix3};
use rayon::prelude::*;
use scanmend_geometry::half_edge::Vertex;
use scanmend_geometry::{Csr, Offset, Point, conjugate_gradients, unit_normal};

use super::coding::points_by_face;
use super::{Code, Fit, Freedom};
use crate::meshing::mesh::Mesh;

/// The edge term fades in a direction that the faces' normals lean into by more than about this, squared.
const LEANING: f64 = 0.03;
const SOLVER_STEPS: usize = 6;
/// Rows in one parallel task.
const BLOCK: usize = 1024;

/// Some rows of the system. Each has a 3 × 3 block for its own vertex and one for each neighbour.
#[derive(Default)]
struct Rows {
    ends: Vec<u32>,
    blocks: Vec<(Vertex, Matrix3<f32>)>,
    diagonals: Vec<Matrix3<f32>>,
    /// Of the diagonal blocks, within the directions in which each vertex may move.
    inverses: Vec<Matrix3<f32>>,
    forces: Vec<Offset>,
}

impl Fit<'_> {
    /// A move for each vertex.
    pub(super) fn dictionary_update(&self, mesh: &Mesh, codes: &[Code]) -> Vec<Point> {
        let points = points_by_face(mesh, codes);
        let rows = |vertices: Vec<Vertex>| {
            let mut rows = Rows { blocks: Vec::with_capacity(6 * vertices.len() + 64), ..Rows::default() };
            vertices.into_iter().for_each(|vertex| self.add_row(mesh, codes, &points, vertex, &mut rows));
            rows
        };
        solve(&mesh.par_vertex_slots().chunks(BLOCK).map(rows).collect::<Vec<_>>())
    }

    fn add_row(&self, mesh: &Mesh, codes: &[Code], points: &Csr, vertex: Vertex, rows: &mut Rows) {
        let (energy, own, start) = (self.energy, mesh.points[vertex], rows.blocks.len());
        rows.blocks.extend(mesh.neighbours(vertex).map(|other| (other, Matrix3::zeros())));
        let (neighbours, is_on_border) = (&mut rows.blocks[start..], mesh.is_on_border(vertex));
        let (mut diagonal, mut force) = (Matrix3::zeros(), Offset::zeros());
        // Their ratio is the points' mean weight, or 1 without points.
        let (mut total_weight, mut count) = (1e-6, 1e-6);
        let (mut leaning, mut umbrella, mut up, mut faces) = (Matrix3::zeros(), Point::zeros(), Point::zeros(), 0);
        for edge in mesh.outgoing(vertex) {
            let sides = [mesh.to(edge), mesh.opposite(edge)].map(|end| mesh.points[end] - own);
            let normal = unit_normal([Point::zeros(), sides[0], sides[1]]);
            let (mut blocks, short_sides) = ([Matrix3::zeros(); 2], sides.map(|side| side.cast::<f32>()));
            let corners = [edge, edge.next(), edge.previous()].map(|side| side.corner());
            for &index in &points[edge.face().0 as usize] {
                let (point, weights) = (&self.data[index as usize], &codes[index as usize].weights);
                let (here, ahead, behind) = (weights[corners[0]], weights[corners[1]], weights[corners[2]]);
                let per_area = energy.edge_length(point.spacing).powi(-2) as f32;
                let residual = (point.position - own).cast() - short_sides[0] * ahead - short_sides[1] * behind;
                let squared = residual.norm_squared() * per_area;
                let direction = if squared > 1e-8 { residual.normalize() } else { normal.cast() };
                let (pull, unshrunk) = (here * per_area * point.weight, energy.unshrunk(squared.into()) as f32);
                let distance = direction * (direction * pull).transpose();
                diagonal += distance * here;
                blocks[0] += distance * ahead;
                blocks[1] += distance * behind;
                force += residual * (pull * unshrunk);
                (total_weight, count) = (total_weight + point.weight, count + 1.0);
                if point.confidence > 0.0 {
                    let weight = energy.normal_weight as f32 * point.confidence * point.weight * per_area;
                    let tilt = point.normal * (point.normal * weight).transpose();
                    diagonal += tilt * 2.0;
                    blocks.iter_mut().for_each(|block| *block -= tilt);
                    force += tilt * (short_sides[0] + short_sides[1]);
                }
            }
            // The neighbours are in the same turn as the faces.
            let place = faces + usize::from(is_on_border);
            neighbours[(place + neighbours.len() - 1) % neighbours.len()].1 += blocks[0];
            neighbours[place].1 += blocks[1];
            leaning += normal * normal.transpose();
            for (side, along) in [edge, edge.previous()].into_iter().zip(sides) {
                umbrella += along / 2.0;
                if mesh.is_border(side) {
                    let outward = normal.cross(&along).try_normalize(0.0).unwrap_or_default();
                    leaning += outward * outward.transpose() * 4.0;
                }
            }
            (up, faces) = (up + sides[0].cross(&sides[1]), faces + 1);
        }
        let free = (Matrix3::identity() + leaning / (faces as f64 * LEANING)).try_inverse().unwrap_or_default();
        let per_area = energy.edge_length(mesh.spacings[vertex]).powi(-2);
        force += (free * (free * umbrella) * (energy.edge_weight * per_area)).cast();
        let stiffness = energy.edge_weight * faces as f64 + energy.damping * f64::from(total_weight / count);
        let diagonal = diagonal.cast::<f64>() + Matrix3::identity() * (stiffness * per_area);
        // A solver never leaves the range of its preconditioner, so that is all that holds a vertex.
        let inverse = match self.freedom(vertex) {
            Freedom::Free => diagonal.try_inverse().unwrap_or_default(),
            Freedom::AlongNormal => up * up.transpose() / up.dot(&(diagonal * up)).max(f64::MIN_POSITIVE),
            Freedom::Pinned | Freedom::Frozen => Matrix3::zeros(),
        };
        rows.diagonals.push(diagonal.cast());
        rows.inverses.push(inverse.cast());
        rows.forces.push(force);
        rows.ends.push(rows.blocks.len() as u32);
    }
}

fn solve(system: &[Rows]) -> Vec<Point> {
    let at = |values: &DVector<f64>, vertex: usize| values.fixed_rows::<3>(3 * vertex).into_owned().cast::<f32>();
    let forces = system.iter().flat_map(|rows| &rows.forces).flatten().map(|&force| f64::from(force));
    let forces = DVector::from_vec(forces.collect());
    // A vector with the three values that `of_row` gives for each vertex, from its rows and its place in them.
    let by_rows = |length: usize, of_row: &(dyn Fn(usize, &Rows, usize) -> Offset + Sync)| {
        let mut values = DVector::zeros(length);
        values.as_mut_slice().par_chunks_mut(3 * BLOCK).zip(system).enumerate().for_each(|(block, (values, rows))| {
            for (row, value) in values.as_chunks_mut().0.iter_mut().enumerate() {
                *value = of_row(block * BLOCK + row, rows, row).cast::<f64>().into();
            }
        });
        values
    };
    let product = |moves: &DVector<f64>| {
        by_rows(moves.len(), &|vertex, rows, row| {
            let start = row.checked_sub(1).map_or(0, |last| rows.ends[last]);
            let blocks = rows.blocks[start as usize..rows.ends[row] as usize].iter();
            let others: Offset = blocks.map(|(other, block)| block * at(moves, other.0 as usize)).sum();
            rows.diagonals[row] * at(moves, vertex) + others
        })
    };
    let precondition = |residual: &DVector<f64>| {
        by_rows(residual.len(), &|vertex, rows, row| rows.inverses[row] * at(residual, vertex))
    };
    let moves = conjugate_gradients(product, precondition, forces, SOLVER_STEPS, 0.0);
    moves.as_slice().chunks(3).map(Point::from_column_slice).collect()
}
