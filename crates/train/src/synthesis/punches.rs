//! Clean meshes with a hole punched in them.

use nalgebra::Matrix3;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::adjacency::Adjacency;
use super::field::{Field, log_uniform};
use super::{DataPool, Origin, Shape, Vector, pose};

pub struct Punched {
    /// Holds all of the truth's vertices, at times with noise.
    pub holed: Shape,
    /// 1 at the vertices of the missing faces, and 0 elsewhere.
    pub selection: Vec<f32>,
    pub truth: Shape,
    pub missing: Shape,
}

impl DataPool {
    /// `None` if the hole that was drawn is not a disc within the mesh.
    pub fn punched(&self, rng: &mut ChaCha8Rng) -> Option<Punched> {
        let (mesh, origin) = self.meshes.choose(rng)?;
        // Creases are where most is to be gained.
        if matches!(origin, Origin::LowPoly | Origin::Coarse) || !origin.is_machined() && rng.random_bool(0.65) {
            return None;
        }
        let radius = log_uniform(1.5, 11.0, rng).max(log_uniform(1.5, 11.0, rng));
        let at_crease = origin.is_machined() && rng.random_bool(0.92);
        let reach = 1.7 * radius + 7.0;
        let mut truth = mesh.around((3.6 * reach * reach) as usize, at_crease, rng);
        pose::deform(&mut truth, *origin, rng);
        let mirrored = rng.random_bool(0.5);
        let motion = pose::rotation(rng) * if mirrored { -1.0 } else { 1.0 };
        let middle = truth.positions[0];
        truth.transform(|p| motion * (p - middle));
        if mirrored != rng.random_bool(0.3) {
            truth.triangles.iter_mut().for_each(|t| t.swap(1, 2));
        }

        let edges = truth.local_edges();
        let near = (0..edges.len().min((1.5 * radius * radius) as usize)).collect::<Vec<_>>();
        let edge = near.iter().map(|&vertex| edges[vertex]).sum::<f64>() / near.len() as f64;
        let centre = *near.choose(rng)?;
        let stretch = if rng.random_bool(0.4) { 1.6 } else { 1.001 };
        let squeeze = Matrix3::from_diagonal(&Vector::from_fn(|_, _| log_uniform(1.0 / stretch, stretch, rng)));
        let (field, raggedness) = (Field::new(edge * rng.random_range(2.0..6.0), rng), rng.random_range(-1.0..1.0f64));
        let is_inside = |point: Vector| {
            (squeeze * (point - truth.positions[centre])).norm() / edge + raggedness.max(0.0) * field.at(point)
                < radius - 0.5
        };
        let adjacency = Adjacency::new(&truth);
        let (mut is_gone, mut front) = (vec![false; edges.len()], vec![centre as u32]);
        while let Some(vertex) = front.pop() {
            if is_inside(truth.positions[vertex as usize]) && !std::mem::replace(&mut is_gone[vertex as usize], true) {
                front.extend(adjacency.around(vertex).iter().flat_map(|&face| truth.triangles[face as usize]));
            }
        }
        let (gone, triangles): (Vec<[u32; 3]>, Vec<_>) =
            truth.triangles.iter().partition(|face| face.iter().any(|&vertex| is_gone[vertex as usize]));
        let mut selection = vec![0.0; edges.len()];
        gone.as_flattened().iter().for_each(|&vertex| selection[vertex as usize] = 1.0);
        let missing = Shape { positions: truth.positions.clone(), triangles: gone }.retain(|_| true);
        let is_disc =
            missing.positions.len() + missing.triangles.len() == Adjacency::new(&missing).edges(&missing).len() + 1;
        let meets_border = adjacency
            .edges(&truth)
            .iter()
            .any(|e| e.is_border() && e.ends.iter().any(|&v| selection[v as usize] > 0.0));
        if !is_disc || meets_border || 2 * missing.triangles.len() > triangles.len() {
            return None;
        }

        let level = if rng.random_bool(0.15) { edge * log_uniform(0.03, 0.3, rng) } else { 0.0 };
        let shaken =
            |(point, normal): (&Vector, Vector)| point + normal * (level * rng.sample::<f64, _>(StandardNormal));
        let positions = truth.positions.iter().zip(truth.vertex_normals()).map(shaken).collect();
        Some(Punched { holed: Shape { positions, triangles }, selection, truth, missing })
    }
}
