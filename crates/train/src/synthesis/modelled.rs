//! Meshes as modellers and CAD programs make them. Their facets are meant, however coarse or thin.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::crop::Croppable;
use super::decimate::{Decimation, decimate};
use super::field::log_uniform;
use super::polycube::polycube;
use super::polyhedra::{levels_within, polyhedron, random_sphere};
use super::pose::{bend, direction};
use super::recipes::Maker;
use super::subdivide::{Scheme, subdivide};
use super::sweep::{extrusion, lathe, torus};
use super::{DataPool, Origin, Shape, Vector};

impl DataPool {
    /// A model with up to about `vertices` vertices and unit edges, and whether it is to pass for symmetric.
    pub fn modelled(&self, vertices: usize, rng: &mut ChaCha8Rng) -> (Shape, bool) {
        let mut is_symmetric = rng.random_bool(0.45);
        let mut shape = match rng.random_range(0..100) {
            0..25 => self.piece_of(Origin::LowPoly, vertices, rng).0,
            25..28 => {
                let mut scrap = Shape {
                    positions: (0..4).map(|_| Vector::from_fn(|_, _| rng.random())).collect(),
                    triangles: vec![[0, 1, 2]],
                };
                scrap.triangles.extend(rng.random_bool(0.3).then_some([0, 2, 3]));
                scrap
            }
            28..34 => Croppable::new(self.piece_of(Origin::LowPoly, vertices, rng).0)
                .piece(log_uniform(3.0, 60.0, rng) as usize, rng),
            34..45 => stretched(lathe(rng), rng),
            45..52 => stretched(extrusion(log_uniform(1.0, 10.0, rng), rng), rng),
            // CAD tessellation spends no vertex on a flat face.
            52..64 => {
                let part = Maker { sources: &self.sources, rng }.machined(2500);
                let (keep, quality) = (log_uniform(0.04, 0.3, rng), log_uniform(0.01, 0.2, rng));
                stretched(decimate(&part, Decimation { keep, evenness: 1e-9, quality }), rng)
            }
            64..74 => subdivide(self.piece_of(Origin::LowPoly, vertices / 5, rng).0, Scheme::Loop, 1),
            // Vertices that were placed by hand look like noise, but for their mirror images.
            draw => {
                let mut shape = match draw % 5 {
                    0 => subdivide(polycube(1.0, rng), Scheme::Loop, rng.random_range(1..3)),
                    1 => subdivide(polyhedron(rng), Scheme::Loop, 1),
                    2 => torus(log_uniform(0.8, 3.0, rng), rng),
                    3 => random_sphere(log_uniform(40.0, 900.0, rng) as usize, rng),
                    _ => self.piece_of(Origin::LowPoly, vertices, rng).0,
                };
                shape.normalise();
                bend(&mut shape, log_uniform(4.0, 20.0, rng), rng.random_range(0.1..0.55), rng);
                if rng.random_bool(0.6) {
                    let (jitter, edges) = (log_uniform(0.03, 0.45, rng), shape.local_edges());
                    shape
                        .positions
                        .iter_mut()
                        .zip(edges)
                        .for_each(|(p, edge)| *p += direction(rng) * jitter * edge * rng.random::<f64>());
                    is_symmetric = true;
                }
                shape
            }
        };
        shape = Croppable::new(shape.retain(|_| true)).training_piece(vertices, None, rng);
        shape.normalise();
        (shape, is_symmetric)
    }
}

/// A closed, rounded part of about 40 to 300 evenly spaced vertices, with unit edges.
pub(crate) fn even_part(rng: &mut ChaCha8Rng) -> Shape {
    let mut shape = match rng.random_range(0..10) {
        0..5 => torus(log_uniform(0.8, 1.6, rng), rng),
        5..8 => random_sphere(log_uniform(60.0, 300.0, rng) as usize, rng),
        _ => {
            let coarse = polyhedron(rng);
            let levels = levels_within(&coarse, 300).max(1);
            subdivide(coarse, Scheme::Loop, levels)
        }
    };
    shape.normalise();
    if rng.random() {
        bend(&mut shape, log_uniform(7.0, 20.0, rng), rng.random_range(0.1..0.4), rng);
    }
    shape.normalise();
    shape
}

fn stretched(mut shape: Shape, rng: &mut ChaCha8Rng) -> Shape {
    let length = if rng.random() { log_uniform(0.2, 25.0, rng) } else { 1.0 };
    shape.transform(|p| Vector::new(p.x, p.y, p.z * length));
    shape
}
