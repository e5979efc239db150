//! Analytic surfaces with edges of about unit length, for tests and benchmarks.
#![allow(dead_code, reason = "each program uses only some")]

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Distribution, Normal};
use scanmend_geometry::{Point, Triangle, area_normal, corners};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub positions: Vec<[f64; 3]>,
    pub triangles: Vec<Triangle>,
}

impl Mesh {
    /// A square of the plane z = 0, with `side` vertices along each side.
    pub fn square(side: u32) -> Self {
        let cells = (0..side * (side - 1)).filter(|v| v % side + 1 < side);
        Self {
            positions: (0..side * side).map(|v| [f64::from(v % side), f64::from(v / side), 0.0]).collect(),
            triangles: cells.flat_map(|v| [[v, v + 1, v + side + 1], [v, v + side + 1, v + side]]).collect(),
        }
    }

    /// Such a square, with slopes of up to about a half.
    pub fn hills(side: u32) -> Self {
        Self::square(side).mapped(|p| Point::new(p.x, p.y, 5.0 * (p.x / 9.0).sin() * (p.y / 11.0).cos()))
    }

    /// A closed box from the origin to `size`.
    pub fn cuboid(size: [u32; 3]) -> Self {
        let (mut mesh, mut known) = (Self::default(), BTreeMap::new());
        for (axis, far) in (0..3).flat_map(|axis| [(axis, false), (axis, true)]) {
            let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
            for (i, j) in (0..size[u]).flat_map(|i| (0..size[v]).map(move |j| (i, j))) {
                let [a, b, c, d] = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(|(i, j)| {
                    let mut at = [0; 3];
                    (at[axis], at[u], at[v]) = (size[axis] * u32::from(far), i, j);
                    *known.entry(at).or_insert_with(|| {
                        mesh.positions.push(at.map(f64::from));
                        mesh.positions.len() as u32 - 1
                    })
                });
                mesh.triangles.extend(if far { [[a, b, c], [a, c, d]] } else { [[a, c, b], [a, d, c]] });
            }
        }
        mesh
    }

    /// A sphere round the origin.
    pub fn sphere(radius: f64) -> Self {
        let side = (1.5 * radius) as u32;
        Self::cuboid([side; 3]).mapped(|p| (p - Point::repeat(f64::from(side) / 2.0)).normalize() * radius)
    }

    pub fn points(&self) -> Vec<Point> {
        self.positions.iter().map(|&position| position.into()).collect()
    }

    pub fn mapped(&self, map: impl FnMut(Point) -> Point) -> Self {
        Self { positions: self.points().into_iter().map(map).map(Into::into).collect(), ..self.clone() }
    }

    pub fn joined(&self, other: &Self) -> Self {
        let shifted = other.triangles.iter().map(|triangle| triangle.map(|v| v + self.positions.len() as u32));
        Self {
            positions: [&self.positions[..], &other.positions].concat(),
            triangles: self.triangles.iter().copied().chain(shifted).collect(),
        }
    }

    pub fn face_normals(&self) -> Vec<Point> {
        let points = self.points();
        self.triangles.iter().map(|triangle| area_normal(corners(&points, triangle)).normalize()).collect()
    }

    /// With Gaussian noise along the vertex normals.
    pub fn noisy(&self, sigma: f64) -> Self {
        let mut normals = vec![Point::zeros(); self.positions.len()];
        for (triangle, normal) in self.triangles.iter().zip(self.face_normals()) {
            triangle.iter().for_each(|&vertex| normals[vertex as usize] += normal);
        }
        let (mut rng, law, mut normals) =
            (ChaCha8Rng::seed_from_u64(1), Normal::new(0.0, sigma).unwrap(), normals.iter());
        self.mapped(|point| point + normals.next().unwrap().normalize() * law.sample(&mut rng))
    }

    /// Each face's angle, in degrees, to the same face of `truth`.
    pub fn angles_to(&self, truth: &Self) -> Vec<f64> {
        self.face_normals().iter().zip(truth.face_normals()).map(|(a, b)| a.angle(&b).to_degrees()).collect()
    }

    pub fn distances_to(&self, other: &Self) -> Vec<f64> {
        self.points().iter().zip(other.points()).map(|(a, b)| (a - b).norm()).collect()
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn largest(values: &[f64]) -> f64 {
    values.iter().copied().max_by(f64::total_cmp).unwrap()
}
