//! Space cut into cells, and the side of each site's tangent plane that its cells lie on.
//!
//! A cell's ball is empty, so it lies beside the surface and its centre shows on which side
//! (Amenta and Bern 1999). That fails between layers that are closer than their sites. There, an edge
//! that runs from one layer to the other shows the side instead.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use scanmend_geometry::delaunay::Delaunay;
use scanmend_geometry::{Context, Csr, Error, Offset, Point};

use crate::cloud::samples::Sample;

/// In spacings. Among millions of points strewn at random, the widest gap takes an edge of about 6.
const LONGEST_EDGE: f64 = 8.0;
/// In spacings. It gives a ball to four sites on one circle, as a grid has them.
const JITTER: f64 = 1e-3;
/// Balls, with radii in spacings, and edges, with sines to both tangent planes, from where they
/// begin to count as between two layers to where they wholly do.
const BALL_IN_WALL: [f32; 2] = [5.0, 2.5];
const EDGE_THROUGH_WALL: [f32; 2] = [0.25, 0.6];

pub struct Space<'a> {
    pub sites: &'a [Sample],
    pub delaunay: Delaunay,
    /// For each site, its slots.
    pub stars: Csr,
    /// For each cell, from its first corner to the centre of its ball.
    centres: Vec<Offset>,
    /// For each slot: 1 if the cell is surely where the corner's normal points, -1 if surely behind.
    pub sides: Vec<[f32; 4]>,
    /// For each cell, a bit for each facet that is short enough to be surface.
    short_facets: Vec<u8>,
}

impl<'a> Space<'a> {
    pub fn new(sites: &'a [Sample], context: &Context) -> Result<Self, Error> {
        if sites.len() < 4 {
            return Err(Error::Unsuitable("the points do not lie on a surface".into()));
        }
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut jitter = || Point::from_fn(|_, _| rng.random_range(-JITTER..JITTER));
        let points = sites.iter().map(|site| site.position + jitter() * f64::from(site.spacing)).collect();
        let delaunay = Delaunay::new(points, &context.span(0.0, 0.8))?;
        let stars = Csr::grouped(sites.len(), delaunay.cells.as_flattened().iter().copied());
        let centres = delaunay.cells.par_iter().map(|cell| centre(cell.map(|k| delaunay.points[k as usize]))).collect();
        let mut space = Self { sites, delaunay, stars, centres, sides: Vec::new(), short_facets: Vec::new() };
        (space.sides, space.short_facets) =
            (0..space.centres.len()).into_par_iter().map(|cell| space.study(cell)).unzip();
        context.report(1.0)?;
        Ok(space)
    }

    /// An edge's length over the longest that a surface may have there. Infinite to a far corner.
    pub fn stretch(&self, a: u32, b: u32) -> f32 {
        let (Some(a), Some(b)) = (self.sites.get(a as usize), self.sites.get(b as usize)) else { return f32::INFINITY };
        ((a.position - b.position).norm() / LONGEST_EDGE) as f32 / a.spacing.max(b.spacing)
    }

    pub fn is_short(&self, slot: usize) -> bool {
        self.short_facets[slot / 4] >> (slot % 4) & 1 == 1
    }

    /// Makes a facet count as too long from both sides.
    pub fn rule_out(&mut self, slot: usize) {
        for slot in [slot, self.delaunay.across[slot] as usize] {
            self.short_facets[slot / 4] &= !(1 << (slot % 4));
        }
    }

    /// From 1 where two cells' balls are the same to -1 where they only touch.
    pub fn overlap(&self, slot: usize, next: usize) -> f32 {
        let point = |corner: u32| self.delaunay.points[corner as usize];
        let shared = point(self.delaunay.facet(slot)[0]);
        let radius = |cell: usize| self.centres[cell] + (point(self.delaunay.cells[cell][0]) - shared).cast();
        let (own, other) = (radius(slot / 4), radius(next));
        own.dot(&other) / (own.norm() * other.norm()).max(f32::MIN_POSITIVE)
    }

    fn study(&self, cell: usize) -> ([f32; 4], u8) {
        let corners = self.delaunay.cells[cell];
        let points = corners.map(|corner| self.delaunay.points[corner as usize]);
        let sites = corners.map(|corner| self.sites.get(corner as usize));
        let (mut short_facets, mut through) = (0b1111, [0.0f32; 4]);
        for (a, b) in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)] {
            let (Some(from), Some(to), ..=1.0) = (sites[a], sites[b], self.stretch(corners[a], corners[b])) else {
                short_facets &= 1 << a | 1 << b;
                continue;
            };
            let along = (points[b] - points[a]).normalize().cast::<f32>();
            let (out, back, facing) = (from.normal.dot(&along), -to.normal.dot(&along), from.normal.dot(&to.normal));
            // On one bent layer, this product is positive.
            if out * back * facing < 0.0 {
                let sine = out.abs().min(back.abs()) * facing.abs();
                for (corner, sign) in [(a, out), (b, back)] {
                    if sine > through[corner].abs() {
                        through[corner] = sine.copysign(sign);
                    }
                }
            }
        }
        let ramp = |value: f32, [from, to]: [f32; 2]| ((value - from) / (to - from)).clamp(0.0, 1.0);
        let (radius, steepest) = (self.centres[cell].norm(), nalgebra::Vector4::from(through).amax());
        let side = |k: usize| {
            let Some(site) = sites[k] else { return 1.0 };
            let by_ball = site.normal.dot(&(self.centres[cell] + (points[0] - points[k]).cast())) / radius;
            let in_wall = ramp(steepest, EDGE_THROUGH_WALL) * ramp(radius / site.spacing, BALL_IN_WALL);
            let side = (1.0 - in_wall) * by_ball + in_wall * through[k] / steepest.max(EDGE_THROUGH_WALL[0]);
            if side.is_finite() { side } else { 0.0 }
        };
        ([0, 1, 2, 3].map(side), short_facets)
    }
}

fn centre([a, b, c, d]: [Point; 4]) -> Offset {
    let (b, c, d) = (b - a, c - a, d - a);
    let scaled = c.cross(&d) * b.norm_squared() + d.cross(&b) * c.norm_squared() + b.cross(&c) * d.norm_squared();
    let centre = scaled / (2.0 * b.dot(&c.cross(&d)));
    if centre.norm() < 1e9 { centre.cast() } else { Offset::zeros() }
}
