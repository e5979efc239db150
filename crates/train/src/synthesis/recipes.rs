//! How each family of clean meshes is made. A dictionary generalises only to the kinds of
//! triangulation it has seen, so these vary more than the shapes do.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use super::crop::{Croppable, largest_component};
use super::decimate::{Decimation, decimate};
use super::field::log_uniform;
use super::marching_cubes::contour;
use super::polycube::polycube;
use super::polyhedra::{levels_within, polyhedron, random_sphere, sphere};
use super::pose::{bend, direction, rotation};
use super::range_scan::range_scan;
use super::relief::emboss;
use super::sources::Sources;
use super::subdivide::{Scheme, subdivide};
use super::sweep::{extrusion, torus, turned_part};
use super::{Origin, Shape};

/// Bounds a data pool mesh's memory.
const MOST_VERTICES: usize = 8000;

/// A connected clean mesh with unit mean edge.
pub fn make(sources: &Sources, rng: &mut ChaCha8Rng) -> (Shape, Origin) {
    // Some draws leave only scraps, such as the scan of a plate seen edge-on. Generated families
    // need no source, so the loop ends whatever the sources are.
    loop {
        let origin = *Origin::ALL.choose_weighted(rng, |o| o.percentage()).expect("the shares are positive");
        let mut shape = largest_component(&Maker { sources, rng }.family(origin));
        if shape.positions.len() > MOST_VERTICES {
            shape = Croppable::new(shape).piece(MOST_VERTICES, rng);
        }
        shape.normalise();
        let least = match origin {
            Origin::LowPoly => 8,
            Origin::Coarse => 60,
            _ => 200,
        };
        if shape.positions.len() >= least && shape.area().is_normal() {
            return (shape, origin);
        }
    }
}

pub struct Maker<'a> {
    pub sources: &'a Sources,
    pub rng: &'a mut ChaCha8Rng,
}

impl Maker<'_> {
    fn family(&mut self, origin: Origin) -> Shape {
        match origin {
            Origin::Organic => {
                let shape = self.organic(4000);
                self.embossed(shape, 0.4, 1.0)
            }
            Origin::Decimated => self.decimated(),
            Origin::Subdivided => {
                let times = [1, 1, 1, 2, 2, 3][self.rng.random_range(0..6)];
                let shape = self.organic(4500 >> (2 * times));
                let shape = self.embossed(shape, 0.3, 0.8);
                let shape = subdivide(shape, Scheme::Loop, times);
                self.embossed(shape, 0.25, 1.3)
            }
            Origin::Smooth => {
                let vertices = log_uniform(1500.0, 12_000.0, self.rng) as usize;
                let shape = self.smooth(vertices);
                self.embossed(shape, 0.45, 1.0)
            }
            Origin::Machined => self.remeshed_part(),
            Origin::Structured => self.structured(),
            Origin::Gridded => {
                let shape = self.scanned_object(0.0);
                range_scan(&shape, 4000, self.rng)
            }
            Origin::RangeScan => {
                let shape = self.scanned_object(0.35);
                range_scan(&shape, 4000, self.rng)
            }
            Origin::OneView => {
                let family = [Origin::Organic, Origin::Decimated, Origin::Machined][self.rng.random_range(0..3)];
                let (mut shape, turn) = (self.family(family), rotation(self.rng));
                shape.transform(|p| turn * p);
                let grazing = self.rng.random_range(0.05..0.4);
                let faces_camera = |triangle| {
                    let normal = shape.area_normal(triangle);
                    normal.z > grazing * normal.norm()
                };
                shape.retain(faces_camera)
            }
            Origin::MarchingCubes => {
                let shape = self.scanned_object(0.4);
                // A surface crosses 1.5 grid edges for each square cell of its area.
                let cell = (1.5 * shape.area() / self.rng.random_range(3000.0..6000.0)).sqrt();
                contour(&shape, cell, self.rng.random_range(3..12))
            }
            Origin::Coarse => self.coarse(),
            Origin::LowPoly => self.low_poly(),
        }
    }

    /// A piece of an organic source with up to `vertices` vertices.
    pub fn organic(&mut self, vertices: usize) -> Shape {
        match self.sources.pick_organic(self.rng) {
            Some(source) => source.mesh.piece(vertices, self.rng),
            None => self.smooth(2 * vertices),
        }
    }

    pub fn machined(&mut self, vertices: usize) -> Shape {
        match self.sources.machined.choose(self.rng) {
            Some(source) => source.mesh.piece(vertices, self.rng),
            None => Croppable::new(self.structured()).piece(vertices, self.rng),
        }
    }

    /// With probability `chance`, adds relief sized for edges `coarsening` times the present ones.
    fn embossed(&mut self, mut shape: Shape, chance: f64, coarsening: f64) -> Shape {
        if self.rng.random_bool(chance) {
            let edge = shape.mean_edge() * coarsening;
            emboss(&mut shape, edge, self.rng);
        }
        shape
    }

    fn decimated(&mut self) -> Shape {
        let keep = self.rng.random_range(0.15..0.8_f64).min(self.rng.random_range(0.15..1.2));
        let vertices = (2400.0 / keep) as usize;
        let mut shape = self.organic(vertices);
        // A small source would leave too little, or keep too much of its own triangulation.
        if 2 * shape.positions.len() < vertices || self.rng.random_bool(0.15) {
            shape = subdivide(Croppable::new(shape).piece(vertices / 4, self.rng), Scheme::Loop, 1);
            shape = self.embossed(shape, 0.8, 0.85 / keep.sqrt());
        } else {
            shape = self.embossed(shape, 0.45, 0.85 / keep.sqrt());
        }
        let (evenness, quality) = (log_uniform(1e-5, 1e-2, self.rng), self.rng.random_range(0.3..0.85));
        decimate(&shape, Decimation { keep, evenness, quality })
    }

    pub fn smooth(&mut self, vertices: usize) -> Shape {
        let mut shape = if self.rng.random_bool(0.3) {
            torus((vertices as f64 / 130.0).sqrt(), self.rng)
        } else {
            random_sphere(vertices, self.rng)
        };
        if self.rng.random_bool(0.6) {
            let (low, high) = shape.bounds();
            bend(
                &mut shape,
                (high - low).max() * self.rng.random_range(0.4..1.0),
                self.rng.random_range(0.2..0.55),
                self.rng,
            );
        }
        shape
    }

    fn remeshed_part(&mut self) -> Shape {
        match self.rng.random_range(0..10) {
            0..5 => self.machined(5000),
            5..7 => subdivide(self.machined(1200), Scheme::Midpoint, 1),
            _ => {
                let shape = if self.rng.random_bool(0.75) { self.machined(4500) } else { self.structured() };
                let (keep, evenness) = (self.rng.random_range(0.35..0.85), log_uniform(1e-6, 1e-3, self.rng));
                decimate(&shape, Decimation { keep, evenness, quality: self.rng.random_range(0.3..0.8) })
            }
        }
    }

    pub fn structured(&mut self) -> Shape {
        let mut shape = match self.rng.random_range(0..20) {
            0..5 => polycube(log_uniform(4.0, 13.0, self.rng), self.rng),
            5..11 => {
                let shape = polyhedron(self.rng);
                let levels = levels_within(&shape, self.rng.random_range(2500..10_000));
                subdivide(shape, Scheme::Midpoint, levels)
            }
            11..15 => turned_part(log_uniform(8.0, 20.0, self.rng), self.rng),
            _ => extrusion(log_uniform(4.0, 16.0, self.rng), self.rng),
        };
        if self.rng.random_bool(0.2) {
            // A perspective map grades the density, here up to fourfold, and keeps planes flat.
            shape.normalise();
            let axis = direction(self.rng);
            let reach = shape.positions.iter().map(|p| p.dot(&axis).abs()).fold(1.0, f64::max);
            let slope = axis * self.rng.random_range(0.15..0.4) / reach;
            shape.transform(|p| p / (1.0 + slope.dot(&p)));
        }
        shape
    }

    /// Something to resample, in a random attitude; machined with probability `machined`.
    fn scanned_object(&mut self, machined: f64) -> Shape {
        let mut shape = if !self.rng.random_bool(machined) {
            let vertices = log_uniform(3000.0, 16_000.0, self.rng) as usize;
            let shape = self.organic(vertices);
            // The source's own facets must not show through the new samples.
            let times = usize::from(shape.positions.len() < 6000);
            self.embossed(subdivide(shape, Scheme::Loop, times), 0.45, 1.7)
        } else if self.rng.random_bool(0.7) {
            self.machined(MOST_VERTICES)
        } else {
            self.structured()
        };
        let turn = rotation(self.rng);
        shape.transform(|p| turn * p);
        shape
    }

    fn coarse(&mut self) -> Shape {
        let vertices = log_uniform(100.0, 1000.0, self.rng);
        match self.rng.random_range(0..10) {
            0..6 => self.smooth(vertices as usize),
            6 => polycube(self.rng.random_range(2.0..4.0), self.rng),
            7 => turned_part(self.rng.random_range(4.0..8.0), self.rng),
            _ => {
                let shape = self.organic(3 * vertices as usize);
                decimate(&shape, Decimation { keep: 0.33, evenness: 0.1, quality: 0.8 })
            }
        }
    }

    fn low_poly(&mut self) -> Shape {
        let shape = match self.rng.random_range(0..20) {
            0 => return polyhedron(self.rng),
            1 => return polycube(1.0, self.rng),
            2 => return turned_part(self.rng.random_range(1.5..4.0), self.rng),
            3 => return extrusion(self.rng.random_range(1.0..3.0), self.rng),
            4..9 => self.machined(MOST_VERTICES),
            // A carved figure at a tenth of its faces looks much like noise, and must be learned.
            9..15 => {
                let (vertices, coarsening) = (self.rng.random_range(6000..16_000), self.rng.random_range(1.0..3.0));
                let shape = self.organic(vertices);
                self.embossed(shape, 0.75, coarsening)
            }
            _ => self.sources.pick_organic(self.rng).and_then(|s| s.coarse.clone()).unwrap_or_else(|| sphere(3)),
        };
        let keep = (log_uniform(300.0, 4000.0, self.rng) / shape.triangles.len() as f64).min(0.4);
        decimate(
            &shape,
            Decimation { keep, evenness: log_uniform(1e-7, 1e-4, self.rng), quality: self.rng.random_range(0.1..0.5) },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::test_rng;
    use super::*;

    #[test]
    fn every_family_can_be_made_without_sources() {
        for origin in Origin::ALL {
            let shape = Maker { sources: &Sources::default(), rng: &mut test_rng(3) }.family(origin);
            assert!(shape.area().is_normal(), "{origin:?}");
        }
    }
}
