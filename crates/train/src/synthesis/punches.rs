//! Clean meshes and simulated scans with a hole punched in them.

use std::sync::Arc;

use nalgebra::Matrix3;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;
use scanmend_geometry::{Closest, Csr};

use super::edges::edges_of;
use super::field::{Field, log_uniform};
use super::scanners::{Scan, Subject};
use super::shape::unit;
use super::{DataPool, Origin, Shape, Vector, pose};

pub struct Punched {
    /// Keeps the vertices of the missing faces.
    pub holed: Shape,
    /// 1 at the vertices of the missing faces, and 0 elsewhere.
    pub selection: Vec<f32>,
    pub truth: Arc<Closest>,
    /// A place on the truth for each missing face, and the face's area.
    pub missing: Vec<(Vector, f64)>,
}

/// In edges.
fn hole_radius(rng: &mut ChaCha8Rng) -> f64 {
    log_uniform(1.5, 11.0, rng).max(log_uniform(1.5, 11.0, rng))
}

/// Enough for a hole and the rings round it.
fn piece_vertices(radius: f64) -> usize {
    (3.6 * (1.7 * radius + 7.0).powi(2)) as usize
}

/// An ellipsoid round a vertex near the middle of a piece, with a wavy surface.
struct Punch {
    centre: usize,
    /// The mean edge there.
    edge: f64,
    radius: f64,
    squeeze: Matrix3<f64>,
    waves: Field,
    raggedness: f64,
}

impl Punch {
    /// `piece` lists its vertices outward from its middle.
    fn new(piece: &Shape, radius: f64, stretch: f64, raggedness: f64, rng: &mut ChaCha8Rng) -> Self {
        let edges = piece.local_edges();
        let near = &edges[..edges.len().min((1.5 * radius * radius) as usize)];
        let (edge, centre) = (near.iter().sum::<f64>() / near.len() as f64, rng.random_range(0..near.len()));
        let squeeze = Matrix3::from_diagonal(&Vector::from_fn(|_, _| log_uniform(1.0 / stretch, stretch, rng)));
        Self { centre, edge, radius, squeeze, waves: Field::new(edge * rng.random_range(2.0..6.0), rng), raggedness }
    }

    /// Removes the faces at the vertices inside it that `may_go`. `None` unless they are a disc within the piece.
    fn punch(&self, piece: &Shape, truth: Arc<Closest>, may_go: impl Fn(usize) -> bool) -> Option<Punched> {
        let is_inside = |vertex: usize| {
            let point = piece.positions[vertex];
            let distance = (self.squeeze * (point - piece.positions[self.centre])).norm() / self.edge;
            distance + self.raggedness * self.waves.at(point) < self.radius - 0.5 && may_go(vertex)
        };
        let vertex_faces = Csr::vertex_faces(piece.positions.len(), &piece.triangles);
        let (mut is_gone, mut front) = (vec![false; piece.positions.len()], vec![self.centre as u32]);
        while let Some(vertex) = front.pop() {
            if !is_gone[vertex as usize] && is_inside(vertex as usize) {
                is_gone[vertex as usize] = true;
                front.extend(vertex_faces[vertex as usize].iter().flat_map(|&face| piece.triangles[face as usize]));
            }
        }
        let (gone, triangles): (Vec<[u32; 3]>, Vec<_>) =
            piece.triangles.iter().partition(|face| face.iter().any(|&vertex| is_gone[vertex as usize]));
        let mut selection = vec![0.0; is_gone.len()];
        gone.as_flattened().iter().for_each(|&vertex| selection[vertex as usize] = 1.0);
        let gone = Shape { positions: piece.positions.clone(), triangles: gone }.retain(|_| true);
        let is_disc = gone.positions.len() + gone.triangles.len() == edges_of(&gone).len() + 1;
        let is_selected = |&vertex: &u32| selection[vertex as usize] > 0.0;
        let meets_border = edges_of(piece).iter().any(|e| e.is_border() && e.ends.iter().any(is_selected));
        if !is_disc || meets_border || 2 * gone.triangles.len() > triangles.len() {
            return None;
        }
        let sample = |&face: &[u32; 3]| {
            let middle = gone.corners(face).iter().sum::<Vector>() / 3.0;
            Some((truth.on_mesh(&middle)?.0, gone.area_normal(face).norm()))
        };
        let missing = gone.triangles.iter().map(sample).collect::<Option<_>>()?;
        Some(Punched { holed: Shape { positions: piece.positions.clone(), triangles }, selection, truth, missing })
    }
}

impl Punched {
    /// Moves each vertex along its normal by what `height` gives for it, its place and whether it is on the rim.
    fn roughen(&mut self, normals: &[Vector], mut height: impl FnMut(Vector, bool) -> f64) {
        for ((point, normal), &selected) in self.holed.positions.iter_mut().zip(normals).zip(&self.selection) {
            *point += normal * height(*point, selected > 0.0);
        }
    }
}

impl DataPool {
    /// `None` if the hole that was drawn is not a disc within the mesh.
    pub fn punched(&self, rng: &mut ChaCha8Rng) -> Option<Punched> {
        let (mesh, origin) = self.meshes.choose(rng)?;
        // Creases are where most is to be gained.
        if matches!(origin, Origin::LowPoly | Origin::Coarse) || !origin.is_machined() && rng.random_bool(0.65) {
            return None;
        }
        let (radius, at_crease) = (hole_radius(rng), origin.is_machined() && rng.random_bool(0.92));
        let mut piece = mesh.around(piece_vertices(radius), at_crease, rng);
        pose::deform(&mut piece, *origin, rng);
        let mirrored = rng.random_bool(0.5);
        let motion = pose::rotation(rng) * if mirrored { -1.0 } else { 1.0 };
        let middle = piece.positions[0];
        piece.transform(|p| motion * (p - middle));
        if mirrored != rng.random_bool(0.3) {
            piece.triangles.iter_mut().for_each(|t| t.swap(1, 2));
        }
        let (stretch, raggedness) = (if rng.random_bool(0.4) { 1.6 } else { 1.001 }, rng.random_range(-1.0..1.0f64));
        let punch = Punch::new(&piece, radius, stretch, raggedness.max(0.0), rng);
        let mut punched = punch.punch(&piece, Arc::new(Closest::new(&piece.positions, &piece.triangles)?), |_| true)?;
        let level = if rng.random_bool(0.12) { punch.edge * log_uniform(0.03, 0.3, rng) } else { 0.0 };
        punched.roughen(&piece.vertex_normals(), |_, _| level * rng.sample::<f64, _>(StandardNormal));
        Some(punched)
    }
}

impl Scan {
    /// A hole as scanners leave them: long or round, at times just where the surface is turned from the view, and
    /// with a rim that is toothed and frayed. `None` if the hole that was drawn is not a disc within the scan.
    pub fn punched(&self, rng: &mut ChaCha8Rng) -> Option<Punched> {
        let radius = hole_radius(rng).max(2.0);
        let tries = if self.subject == Subject::Machined { rng.random_range(2..12) } else { 1 };
        let pieces = (0..tries).map(|_| self.mesh.around(piece_vertices(radius), false, rng));
        let scored = pieces.map(|piece| (self.flatness(&piece, radius), piece));
        let mut piece = scored.min_by(|a, b| a.0.total_cmp(&b.0))?.1;
        // Seen from inside, a part's corner is a room's.
        if rng.random_bool(if self.subject == Subject::Machined { 0.5 } else { 0.15 }) {
            piece.triangles.iter_mut().for_each(|t| t.swap(1, 2));
        }
        let (stretch, raggedness) = (rng.random_range(1.1..2.4), rng.random_range(0.2..1.5));
        let (punch, normals) = (Punch::new(&piece, radius, stretch, raggedness, rng), piece.smooth_normals());
        let hidden = unit(normals[punch.centre] + pose::direction(rng) * 0.7);
        let least = if rng.random_bool(0.25) { rng.random_range(0.0..0.6) } else { -1.0 };
        let mut punched = punch.punch(&piece, Arc::clone(&self.truth), |v| normals[v].dot(&hidden) >= least)?;

        let mut level = |chance: f64, most: f64| {
            punch.edge * log_uniform(0.1 * most, most, rng) * f64::from(rng.random_bool(chance))
        };
        let (grain, fraying, curl) = (level(0.4, 0.3), level(0.7, 0.5), level(0.6, 0.8));
        let waves = Field::new(punch.edge * rng.random_range(3.0..15.0), rng);
        punched.roughen(&normals, |point, is_on_rim| {
            let draw: f64 = rng.sample(StandardNormal);
            if is_on_rim { grain.hypot(fraying) * draw + curl * waves.at(point) } else { grain * draw }
        });
        Some(punched)
    }

    /// The length of the mean true normal within `radius` edges of a piece's middle: 1 on a plane, 0.58 at a corner.
    fn flatness(&self, piece: &Shape, radius: f64) -> f64 {
        let near = &piece.positions[..piece.positions.len().min((3.0 * radius * radius) as usize)];
        let samples = near.iter().step_by(near.len().div_ceil(24));
        let normals: Vec<Vector> = samples.filter_map(|place| self.truth.find(place).1).collect();
        // Shorter means come from the two sides of a thin wall.
        (normals.iter().sum::<Vector>().norm() / normals.len() as f64 - 0.55).abs() + 0.55
    }
}
