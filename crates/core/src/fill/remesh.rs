//! Makes a patch's triangles even and as dense as those round it (after Botsch and Kobbelt 2004).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::num::NonZero;

use scanmend_geometry::{Nearest, Point, area_normal, corners};

use super::web::Web;

/// Edges are split above this share of their due length, and collapsed below the next.
const LONGEST: f64 = 1.42;
const SHORTEST: f64 = 0.62;
/// A patch is even up to a rim of so many edges, where it has some 4,000 vertices. In a larger one
/// edges grow with the distance from the rim, so that their count grows no faster than the rim's.
const EVEN_RIM: f64 = 200.0;
const GROWTH_PER_EDGE: f64 = 1.0 / 8000.0;
const MOST_GROWTH: f64 = 0.3;
/// Ends the work on a patch that has ballooned.
const MOST_POINTS_PER_EDGE: usize = 100;

pub struct Remesher {
    /// The rim's points, and how much an edge grows for each unit of distance from them.
    grading: Option<(Nearest, f64)>,
    /// That growth at each point.
    extra: Vec<f64>,
}

impl Remesher {
    pub fn new(web: &Web) -> Self {
        let rim = &web.points[..web.rim.count];
        let growth = ((rim.len() as f64 - EVEN_RIM) * GROWTH_PER_EDGE).min(MOST_GROWTH);
        let tree = || Nearest::new(&rim.iter().map(|point| point.cast().into()).collect::<Vec<_>>());
        Self { grading: (growth > 0.0).then(|| (tree(), growth)), extra: vec![0.0; web.points.len()] }
    }

    /// Whether the triangles are too coarse as they are, or join points that they must not.
    pub fn is_needed(&self, web: &Web) -> bool {
        web.edges().any(|edge| web.wings(edge).is_some() && self.stretch(web, edge) > LONGEST)
    }

    pub fn run(&mut self, web: &mut Web) {
        flip_all(web);
        self.measure(web);
        self.split_long(web);
        self.relax(web);
        self.collapse_short(web);
        self.measure(web);
        for _ in 0..2 {
            flip_all(web);
            self.relax(web);
            self.relax(web);
        }
        flip_all(web);
    }

    fn measure(&mut self, web: &Web) {
        self.extra = web.points.iter().map(|point| self.extra_at(web, point)).collect();
    }

    fn extra_at(&self, web: &Web, point: &Point) -> f64 {
        let Some((tree, growth)) = &self.grading else { return 0.0 };
        let nearest = tree.find(&point.cast().into(), NonZero::<usize>::MIN, f32::INFINITY).next();
        nearest.map_or(0.0, |vertex| growth * (web.points[vertex as usize] - point).norm())
    }

    fn due(&self, web: &Web, vertex: u32) -> f64 {
        web.spacing[vertex as usize] + self.extra[vertex as usize]
    }

    /// An edge's length as a share of its due.
    fn stretch(&self, web: &Web, [a, b]: [u32; 2]) -> f64 {
        if web.rim.bars(a, b) {
            f64::INFINITY
        } else {
            2.0 * web.length([a, b]) / (self.due(web, a) + self.due(web, b))
        }
    }

    /// Longest first, with flips in between, so that new points keep their distance.
    fn split_long(&mut self, web: &mut Web) {
        let entry = |web: &Web, edge: [u32; 2]| ((web.length(edge) as f32).to_bits(), Reverse(edge));
        let is_long = |this: &Self, web: &Web, edge: &[u32; 2]| this.stretch(web, *edge) > LONGEST;
        let mut queue: BinaryHeap<_> =
            web.edges().filter(|edge| is_long(self, web, edge)).map(|edge| entry(web, edge)).collect();
        while let Some((_, Reverse([a, b]))) = queue.pop() {
            let Some([left, right]) = web.wings([a, b]) else { continue };
            if web.points.len() > web.fixed() + MOST_POINTS_PER_EDGE * web.rim.count && !web.rim.bars(a, b) {
                continue;
            }
            let middle = web.points.len() as u32;
            web.split([a, b], [left, right]);
            self.extra.push(self.extra_at(web, &web.points[middle as usize]));
            let mut made = flip_from(web, vec![[a, left], [left, b], [b, right], [right, a]]);
            made.extend([a, b, left, right].map(|end| [middle, end]));
            queue.extend(made.into_iter().filter(|edge| is_long(self, web, edge)).map(|edge| entry(web, edge)));
        }
    }

    fn collapse_short(&self, web: &mut Web) {
        let short: Vec<_> = web.edges().filter(|&edge| self.stretch(web, edge) < SHORTEST).collect();
        for [kept, gone] in short {
            if (gone as usize) < web.fixed() || web.wings([kept, gone]).is_none() {
                continue;
            }
            let ring = web.ring(gone, kept);
            let normal = |apex: u32, pair: &[u32]| area_normal(corners(&web.points, &[apex, pair[0], pair[1]]));
            let fits = |&other: &u32| web.can_join(kept, other) && self.stretch(web, [kept, other]) < 1.2 * LONGEST;
            let stays_up = |pair: &[u32]| normal(kept, pair).dot(&normal(gone, pair)) > 0.0;
            if ring.len() >= 3 && ring[2..ring.len() - 1].iter().all(fits) && ring[1..].windows(2).all(stays_up) {
                web.collapse(gone, &ring);
            }
        }
        web.compact();
    }

    /// Slides each new point along the surface to the middle of its triangles.
    fn relax(&self, web: &mut Web) {
        let mut sums = vec![(Point::zeros(), Point::zeros(), 0.0, 0.0); web.points.len()];
        let normals: Vec<Point> =
            web.triangles.iter().map(|triangle| area_normal(corners(&web.points, triangle))).collect();
        for (triangle, normal) in web.triangles.iter().zip(&normals) {
            let weight = normal.norm() / triangle.iter().map(|&vertex| self.due(web, vertex)).sum::<f64>().powi(2);
            let centre = corners(&web.points, triangle).iter().sum::<Point>() / 3.0;
            let spacing = corners(&web.spacing, triangle).iter().sum::<f64>() / 3.0;
            for &vertex in triangle {
                let sum = &mut sums[vertex as usize];
                *sum = (sum.0 + centre * weight, sum.1 + normal, sum.2 + spacing * weight, sum.3 + weight);
            }
        }
        let before = web.points.clone();
        for (vertex, (centre, normal, spacing, weight)) in sums.iter().enumerate().skip(web.fixed()) {
            if let Some(normal) = normal.try_normalize(1e-12) {
                let step = (centre / *weight - before[vertex]) * 1.3;
                web.points[vertex] += step - normal * normal.dot(&step);
                web.spacing[vertex] = spacing / weight;
            }
        }
        // A point beside a tooth of the rim could slide across it.
        for _ in 0..2 {
            for (triangle, normal) in web.triangles.iter().zip(&normals) {
                let around: Point = triangle.iter().map(|&vertex| sums[vertex as usize].1).sum();
                if normal.dot(&around) > 0.0 && area_normal(corners(&web.points, triangle)).dot(normal) <= 0.0 {
                    triangle.iter().for_each(|&vertex| web.points[vertex as usize] = before[vertex as usize]);
                }
            }
        }
    }
}

fn flip_all(web: &mut Web) {
    flip_from(web, web.edges().collect());
}

/// Flips these edges, and in turn those round them, until they are Delaunay. Returns the edges made.
fn flip_from(web: &mut Web, mut suspects: Vec<[u32; 2]>) -> Vec<[u32; 2]> {
    let mut made = Vec::new();
    // Flips in space have no proof of ending.
    let most = 20 * web.triangles.len();
    while made.len() < most
        && let Some([a, b]) = suspects.pop()
    {
        let Some([left, right]) = web.wings([a, b]) else { continue };
        let cosine = |apex: u32| {
            let [to_a, to_b] = [a, b].map(|end| web.points[end as usize] - web.points[apex as usize]);
            to_a.dot(&to_b) / (to_a.norm_squared() * to_b.norm_squared()).sqrt()
        };
        // The two angles then sum to more than a half turn.
        if cosine(left) + cosine(right) < -1e-6 && web.can_join(left, right) {
            web.flip([a, b], [left, right]);
            made.push([left, right]);
            suspects.extend([[a, left], [left, b], [b, right], [right, a]]);
        }
    }
    made
}
