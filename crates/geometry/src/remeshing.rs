//! Isotropic remeshing of the inside of a mesh whose borders and seams stay (after Botsch and Kobbelt 2004).
//!
//! Long edges are split, short ones collapsed, all are flipped until they are Delaunay, and vertices slide along
//! the surface. Unlike in the paper they are not projected back onto the input, so it suits surfaces that are faired next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::half_edge::{HalfEdge, HalfEdgeMesh, Vertex};
use crate::{KdTree, Point, area_normal};

/// Edges are split above this share of their target length, and collapsed below the next.
const LONGEST: f64 = 1.42;
const SHORTEST: f64 = 0.62;

/// A mesh with a position and a target edge length for each vertex slot.
#[derive(Debug, Clone)]
pub struct SizedMesh {
    pub mesh: HalfEdgeMesh,
    pub points: Vec<Point>,
    pub targets: Vec<f64>,
}

impl SizedMesh {
    pub fn length(&self, [a, b]: [Vertex; 2]) -> f64 {
        (self.points[a] - self.points[b]).norm()
    }

    /// Whether it lies on a border or a seam.
    pub fn is_pinned(&self, vertex: Vertex) -> bool {
        self.mesh.outgoing(vertex).any(|edge| self.mesh.is_border_or_seam(edge))
    }

    pub fn free_vertices(&self) -> impl Iterator<Item = Vertex> {
        self.mesh.vertices().filter(|&vertex| !self.is_pinned(vertex))
    }

    /// Puts a new vertex in the middle of an edge.
    pub fn split(&mut self, edge: HalfEdge) -> Vertex {
        let [a, b] = self.mesh.ends(edge);
        self.points.push((self.points[a] + self.points[b]) / 2.0);
        self.targets.push((self.targets[a] + self.targets[b]) / 2.0);
        self.mesh.split(edge)
    }

    /// Measures from the pinned vertices as they are now, of which there must be one.
    pub fn distance_to_border(&self) -> impl Fn(&Point) -> f64 + use<> {
        let pinned = self.mesh.vertices().filter(|&vertex| self.is_pinned(vertex));
        let border: Vec<Point> = pinned.map(|vertex| self.points[vertex]).collect();
        let tree = KdTree::new(border.iter().copied());
        move |point| {
            let nearest = tree.nearest(point, 1).next();
            nearest.map_or(0.0, |vertex| (border[vertex as usize] - point).norm())
        }
    }

    /// One half of each edge that is neither a border nor a seam.
    pub fn inner_edges(&self) -> impl Iterator<Item = HalfEdge> {
        self.mesh.edges().filter(|&edge| !self.mesh.is_border_or_seam(edge))
    }
}

#[derive(Clone, Copy)]
pub struct Remeshing<'a> {
    /// How much a target length grows for each unit of distance from the border.
    pub growth: f64,
    /// Past so many vertex slots, only barred edges are split.
    pub most_vertices: usize,
    /// Whether two vertices must not be joined. Where they are, the edge is split.
    pub is_barred: &'a dyn Fn(Vertex, Vertex) -> bool,
}

impl Default for Remeshing<'_> {
    fn default() -> Self {
        Self { growth: 0.0, most_vertices: usize::MAX, is_barred: &|_, _| false }
    }
}

impl Remeshing<'_> {
    /// Whether an inner edge is too long or barred.
    pub fn is_needed(&self, sized: &SizedMesh) -> bool {
        let remesher = Remesher { options: *self, distance: None, extra: vec![0.0; sized.points.len()] };
        sized.inner_edges().any(|edge| remesher.stretch(sized, sized.mesh.ends(edge)) > LONGEST)
    }

    /// One round of every step. Vertices keep their slots.
    pub fn run(&self, sized: &mut SizedMesh) {
        let distance = (self.growth > 0.0).then(|| sized.distance_to_border());
        let distance = distance.as_ref().map(|distance| distance as _);
        let mut remesher = Remesher { options: *self, distance, extra: Vec::new() };
        self.flip_to_delaunay(sized);
        remesher.measure(sized, 0);
        remesher.split_long(sized);
        remesher.relax(sized, &sized.free_vertices().collect::<Vec<_>>());
        remesher.collapse_short(sized);
        let free: Vec<Vertex> = sized.free_vertices().collect();
        remesher.measure(sized, 0);
        for _ in 0..2 {
            self.flip_to_delaunay(sized);
            remesher.relax(sized, &free);
            remesher.relax(sized, &free);
        }
        self.flip_to_delaunay(sized);
    }

    fn flip_to_delaunay(&self, sized: &mut SizedMesh) {
        self.flip_from(sized, sized.inner_edges().collect());
    }

    /// Flips these edges, and in turn those round them. Returns the ends of the edges made.
    fn flip_from(&self, sized: &mut SizedMesh, mut suspects: Vec<HalfEdge>) -> Vec<[Vertex; 2]> {
        let (SizedMesh { mesh, points, .. }, mut made) = (sized, Vec::new());
        // Flips in space have no proof of ending.
        while made.len() < 20 * mesh.face_count()
            && let Some(edge) = suspects.pop()
        {
            let Some(twin) = mesh.twin(edge) else { continue };
            let (ends, [left, right]) = (mesh.ends(edge), [edge, twin].map(|half| mesh.opposite(half)));
            let cosine = |apex: Vertex| {
                let [to_a, to_b] = ends.map(|end| points[end] - points[apex]);
                to_a.dot(&to_b) / (to_a.norm_squared() * to_b.norm_squared()).sqrt()
            };
            // The two angles then sum to more than a half turn.
            if cosine(left) + cosine(right) < -1e-6 && mesh.can_flip(edge) && !(self.is_barred)(left, right) {
                mesh.flip(edge);
                made.push([left, right]);
                suspects.extend([edge, edge.previous(), twin, twin.previous()]);
            }
        }
        made
    }
}

struct Remesher<'a> {
    options: Remeshing<'a>,
    /// The distance from the border, where lengths grow with it.
    distance: Option<&'a dyn Fn(&Point) -> f64>,
    /// That growth at each vertex.
    extra: Vec<f64>,
}

impl Remesher<'_> {
    /// Sets the growth from the vertex slot `first` on.
    fn measure(&mut self, sized: &SizedMesh, first: usize) {
        let extra = |point| self.distance.map_or(0.0, |distance| self.options.growth * distance(point));
        self.extra.truncate(first);
        self.extra.extend(sized.points[first..].iter().map(extra));
    }

    fn target(&self, sized: &SizedMesh, vertex: Vertex) -> f64 {
        sized.targets[vertex] + self.extra[vertex]
    }

    /// An edge's length as a share of its target.
    fn stretch(&self, sized: &SizedMesh, [a, b]: [Vertex; 2]) -> f64 {
        match (self.options.is_barred)(a, b) {
            true => f64::INFINITY,
            false => 2.0 * sized.length([a, b]) / (self.target(sized, a) + self.target(sized, b)),
        }
    }

    /// Longest first, with flips in between, so that new vertices keep their distance.
    fn split_long(&mut self, sized: &mut SizedMesh) {
        let entry = |this: &Self, sized: &SizedMesh, ends: [Vertex; 2]| {
            (this.stretch(sized, ends) > LONGEST).then(|| ((sized.length(ends) as f32).to_bits(), Reverse(ends)))
        };
        let mut queue: BinaryHeap<_> =
            sized.inner_edges().filter_map(|edge| entry(self, sized, sized.mesh.ends(edge))).collect();
        while let Some((_, Reverse([a, b]))) = queue.pop() {
            let Some(edge) = sized.mesh.find(a, b) else { continue };
            if sized.points.len() > self.options.most_vertices && !(self.options.is_barred)(a, b) {
                continue;
            }
            let middle = sized.split(edge);
            self.measure(sized, middle.0 as usize);
            let spokes: Vec<[Vertex; 2]> = sized.mesh.neighbours(middle).map(|end| [middle, end]).collect();
            let made = self.options.flip_from(sized, sized.mesh.outgoing(middle).map(HalfEdge::next).collect());
            queue.extend(made.into_iter().chain(spokes).filter_map(|ends| entry(self, sized, ends)));
        }
    }

    fn collapse_short(&self, sized: &mut SizedMesh) {
        let ends = sized.inner_edges().map(|edge| sized.mesh.ends(edge));
        for [a, b] in ends.filter(|&ends| self.stretch(sized, ends) < SHORTEST).collect::<Vec<_>>() {
            let mesh = &sized.mesh;
            let (kept, gone) = if sized.is_pinned(a.max(b)) { (a.max(b), a.min(b)) } else { (a.min(b), a.max(b)) };
            let Some(edge) = mesh.find(gone, kept).filter(|_| !sized.is_pinned(gone)) else { continue };
            let normal = |apex: Vertex, [from, to]: [Vertex; 2]| area_normal([apex, from, to].map(|v| sized.points[v]));
            let fits =
                |other: Vertex| mesh.are_joined(kept, other) || self.stretch(sized, [kept, other]) < 1.2 * LONGEST;
            let stays_sound = |far: [Vertex; 2]| normal(kept, far).dot(&normal(gone, far)) > 0.0 && fits(far[1]);
            let far_sides = mesh.outgoing(gone).map(|spoke| mesh.ends(spoke.next()));
            if far_sides.filter(|far| !far.contains(&kept)).all(stays_sound) && mesh.can_collapse(edge) {
                sized.mesh.collapse(edge);
            }
        }
    }

    /// Slides each free vertex along the surface to the middle of its triangles.
    fn relax(&self, sized: &mut SizedMesh, free: &[Vertex]) {
        let mut sums = vec![(Point::zeros(), Point::zeros(), 0.0, 0.0); sized.points.len()];
        let normal_of = |sized: &SizedMesh, face| area_normal(sized.mesh.corners(face, &sized.points));
        let faces: Vec<_> = sized.mesh.faces().map(|face| (face, normal_of(sized, face))).collect();
        for &(face, normal) in &faces {
            let triangle = sized.mesh.triangle(face).map(Vertex);
            let weight = normal.norm() / triangle.iter().map(|&vertex| self.target(sized, vertex)).sum::<f64>().powi(2);
            let centre = sized.mesh.corners(face, &sized.points).iter().sum::<Point>() / 3.0;
            let target = sized.mesh.corners(face, &sized.targets).iter().sum::<f64>() / 3.0;
            for vertex in triangle {
                let sum = &mut sums[vertex];
                *sum = (sum.0 + centre * weight, sum.1 + normal, sum.2 + target * weight, sum.3 + weight);
            }
        }
        let before = sized.points.clone();
        for &vertex in free {
            let (centre, normal, target, weight) = sums[vertex];
            if let Some(normal) = normal.try_normalize(1e-12) {
                let step = (centre / weight - before[vertex]) * 1.3;
                sized.points[vertex] += step - normal * normal.dot(&step);
                sized.targets[vertex] = target / weight;
            }
        }
        // A vertex beside a tooth of the border could slide across it.
        for &(face, normal) in faces.iter().chain(&faces) {
            let triangle = sized.mesh.triangle(face).map(Vertex);
            let around = || triangle.iter().map(|&vertex| sums[vertex].1).sum();
            if normal_of(sized, face).dot(&normal) <= 0.0 && normal.dot(&around()) > 0.0 {
                triangle.into_iter().for_each(|vertex| sized.points[vertex] = before[vertex]);
            }
        }
    }
}
