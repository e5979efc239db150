//! Edge-collapse decimation (Garland and Heckbert 1997, "Surface simplification using quadric
//! error metrics"), with costs raised for long edges and for thin resulting triangles.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nalgebra::{Matrix3, Matrix4};

use super::Vector;
use super::adjacency::Adjacency;
use super::shape::{Shape, unit};

/// A collapse may turn a triangle by 70 degrees at most.
const LEAST_NORMAL_COSINE: f64 = 0.34;
/// Triangles thinner than this are never made from better ones.
const LEAST_QUALITY: f64 = 0.05;
/// How much more a border resists moving sideways than the surface resists moving off its plane.
const BORDER_WEIGHT: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct Decimation {
    /// The share of triangles to keep.
    pub keep: f64,
    /// Weight of an edge's length to the fourth power in its cost. Near 0.1 the density is even.
    pub evenness: f64,
    /// Results of a lower quality (1 is equilateral, 0 degenerate) cost more.
    pub quality: f64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The bits of a non-negative `f32`, which sort as it does.
    cost: u32,
    ends: [u32; 2],
    /// The sum of the ends' versions when it was costed.
    version: u32,
    /// Triangle quality is slow to find, so it joins the cost only at the head of the queue.
    has_quality: bool,
}

struct Collapser {
    shape: Shape,
    options: Decimation,
    keeps_places: bool,
    faces: Vec<Vec<u32>>,
    quadrics: Vec<Matrix4<f64>>,
    on_border: Vec<bool>,
    versions: Vec<u32>,
    remaining: usize,
    queue: BinaryHeap<Reverse<Candidate>>,
    rings: [Vec<u32>; 2],
}

/// Collapses edges until the share to keep is reached or no collapse is allowed.
pub fn decimate(shape: &Shape, options: Decimation) -> Shape {
    collapse_all(shape, options, false)
}

/// The same, but every vertex that remains stays where it was.
pub fn thin_out(shape: &Shape, options: Decimation) -> Shape {
    collapse_all(shape, options, true)
}

fn collapse_all(shape: &Shape, options: Decimation, keeps_places: bool) -> Shape {
    let target = (shape.triangles.len() as f64 * options.keep) as usize;
    let mut collapser = Collapser::new(shape.clone(), options, keeps_places);
    while collapser.remaining > target.max(4)
        && let Some(Reverse(candidate)) = collapser.queue.pop()
    {
        collapser.consider(candidate);
    }
    collapser.shape.retain(|[a, b, _]| a != b)
}

fn plane_quadric(normal: Vector, through: Vector, weight: f64) -> Matrix4<f64> {
    let plane = normal.push(-normal.dot(&through));
    plane * plane.transpose() * weight
}

fn quality([a, b, c]: [Vector; 3], twice_area: f64) -> f64 {
    let squares = (b - a).norm_squared() + (c - b).norm_squared() + (a - c).norm_squared();
    12.0_f64.sqrt() * twice_area / squares.max(f64::MIN_POSITIVE)
}

impl Collapser {
    fn new(shape: Shape, options: Decimation, keeps_places: bool) -> Self {
        let (count, adjacency) = (shape.positions.len(), Adjacency::new(&shape));
        let mut quadrics = vec![Matrix4::zeros(); count];
        for &triangle in &shape.triangles {
            let normal = shape.area_normal(triangle);
            let quadric = plane_quadric(unit(normal), shape.corners(triangle)[0], normal.norm() / 2.0);
            triangle.iter().for_each(|&v| quadrics[v as usize] += quadric);
        }
        let (edges, mut on_border) = (adjacency.edges(&shape), vec![false; count]);
        for edge in edges.iter().filter(|e| e.is_border()) {
            let [a, b] = edge.ends.map(|v| shape.positions[v as usize]);
            let across = unit(shape.area_normal(shape.triangles[edge.faces[0] as usize]).cross(&(b - a)));
            for v in edge.ends {
                quadrics[v as usize] += plane_quadric(across, a, BORDER_WEIGHT * (b - a).norm_squared());
                on_border[v as usize] = true;
            }
        }
        let mut collapser = Self {
            faces: (0..count as u32).map(|v| adjacency.around(v).to_vec()).collect(),
            versions: vec![0; count],
            remaining: shape.triangles.len(),
            queue: BinaryHeap::new(),
            rings: Default::default(),
            shape,
            options,
            keeps_places,
            quadrics,
            on_border,
        };
        collapser.queue = edges.iter().map(|e| collapser.candidate(e.ends)).collect();
        collapser
    }

    /// The best position for the merged vertex, and its cost.
    fn placement(&self, ends: [u32; 2]) -> (Vector, f64) {
        let quadric = self.quadrics[ends[0] as usize] + self.quadrics[ends[1] as usize];
        let [a, b] = ends.map(|v| self.shape.positions[v as usize]);
        let length = (b - a).norm_squared();
        let cost =
            |at: Vector| at.push(1.0).dot(&(quadric * at.push(1.0))).max(0.0) + self.options.evenness * length * length;
        if self.keeps_places {
            return if cost(a) <= cost(b) { (a, cost(a)) } else { (b, cost(b)) };
        }
        let (middle, curvature) = ((a + b) / 2.0, quadric.fixed_view::<3, 3>(0, 0));
        // A weak pull to the midpoint settles the directions in which a flat or a crease is free.
        let damped = curvature + Matrix3::identity() * (1e-4 * curvature.trace());
        let step = damped.try_inverse().map(|inverse| inverse * (quadric * middle.push(1.0)).xyz());
        let best = middle - step.filter(|s| s.norm_squared() < length).unwrap_or_default();
        (best, cost(best))
    }

    fn version(&self, [a, b]: [u32; 2]) -> u32 {
        self.versions[a as usize] + self.versions[b as usize]
    }

    fn candidate(&self, ends: [u32; 2]) -> Reverse<Candidate> {
        let cost = (self.placement(ends).1 as f32).to_bits();
        Reverse(Candidate { cost, ends, version: self.version(ends), has_quality: false })
    }

    fn consider(&mut self, candidate: Candidate) {
        if candidate.version != self.version(candidate.ends) {
            return;
        }
        let (position, cost) = self.placement(candidate.ends);
        let Some(worst) = self.worst_quality(candidate.ends, position) else {
            return;
        };
        if !candidate.has_quality && worst < self.options.quality {
            let cost = ((cost * (self.options.quality / worst).powi(2)) as f32).to_bits();
            self.queue.push(Reverse(Candidate { cost, has_quality: true, ..candidate }));
        } else if self.keeps_topology(candidate.ends) {
            self.collapse(candidate.ends, position);
        }
    }

    /// The lowest quality among the triangles that move, unless one would flip or degenerate.
    fn worst_quality(&self, [a, b]: [u32; 2], position: Vector) -> Option<f64> {
        let mut worst = 1.0_f64;
        for (moved, other) in [(a, b), (b, a)] {
            for &face in &self.faces[moved as usize] {
                let triangle = self.shape.triangles[face as usize];
                if triangle.contains(&other) {
                    continue;
                }
                let corners = triangle.map(|v| if v == moved { position } else { self.shape.positions[v as usize] });
                let (before, after) =
                    (self.shape.area_normal(triangle), (corners[1] - corners[0]).cross(&(corners[2] - corners[0])));
                let new = quality(corners, after.norm());
                if before.dot(&after) < LEAST_NORMAL_COSINE * before.norm() * after.norm()
                    || new < LEAST_QUALITY && new <= quality(self.shape.corners(triangle), before.norm())
                {
                    return None;
                }
                worst = worst.min(new);
            }
        }
        Some(worst)
    }

    /// The link condition. Leaves both ends' neighbours in `rings`.
    fn keeps_topology(&mut self, [a, b]: [u32; 2]) -> bool {
        for (ring, v) in self.rings.iter_mut().zip([a, b]) {
            ring.clear();
            for &face in &self.faces[v as usize] {
                for other in self.shape.triangles[face as usize] {
                    if other != a && other != b && !ring.contains(&other) {
                        ring.push(other);
                    }
                }
            }
        }
        let shared = self.faces[a as usize].iter().filter(|f| self.faces[b as usize].contains(f)).count();
        let common = self.rings[0].iter().filter(|v| self.rings[1].contains(v)).count();
        let pinches = self.on_border[a as usize] && self.on_border[b as usize];
        common == shared
            && (shared == 1 || shared == 2 && !pinches)
            && self.rings[0].len() + self.rings[1].len() > 2 * common
    }

    /// Merges `b` into `a`, after `keeps_topology`. Removed triangles repeat one vertex.
    fn collapse(&mut self, [a, b]: [u32; 2], position: Vector) {
        for face in std::mem::take(&mut self.faces[b as usize]) {
            let triangle = &mut self.shape.triangles[face as usize];
            if triangle.contains(&a) {
                triangle.iter().for_each(|&v| self.faces[v as usize].retain(|&f| f != face));
                *triangle = [a; 3];
                self.remaining -= 1;
            } else {
                *triangle = triangle.map(|v| if v == b { a } else { v });
                self.faces[a as usize].push(face);
            }
        }
        let absorbed = self.quadrics[b as usize];
        self.quadrics[a as usize] += absorbed;
        self.shape.positions[a as usize] = position;
        self.on_border[a as usize] |= self.on_border[b as usize];
        self.versions[a as usize] += 1;
        self.versions[b as usize] += 1;
        let [first, second] = &self.rings;
        for &v in first.iter().chain(second.iter().filter(|v| !first.contains(v))) {
            self.queue.push(self.candidate([a, v]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::{cube, sphere};
    use super::super::subdivide::{Scheme, subdivide};
    use super::*;

    const OPTIONS: Decimation = Decimation { keep: 0.25, evenness: 1e-4, quality: 0.6 };

    #[test]
    fn a_sphere_stays_closed_and_round() {
        let coarse = decimate(&sphere(4), OPTIONS);
        assert_eq!(coarse.triangles.len(), 1280);
        assert!(coarse.positions.iter().all(|p| (p.norm() - 1.0).abs() < 0.01));
        assert!(coarse.closed_volume() > 4.1);
    }

    #[test]
    fn creases_and_borders_stay_in_place() {
        let fine = subdivide(cube(), Scheme::Midpoint, 3);
        assert!((decimate(&fine, OPTIONS).closed_volume() - 8.0).abs() < 0.01);
        let open = fine.retain(|t| fine.area_normal(t).z <= 0.0);
        assert!((decimate(&open, OPTIONS).area() - 20.0).abs() < 0.02);
    }
}
