//! Flips the edges and moves the vertices of one unsound face of a cap, wherever that lowers a cost.

use std::f64::consts::PI;

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use scanmend_geometry::half_edge::{Face, Vertex};
use scanmend_geometry::intersections::{Face as Corners, box_around, cross};
use scanmend_geometry::{Point, area_normal, sides};

use super::cap_mesh::CapMesh;

/// Directions tried for each vertex in each round.
const DIRECTIONS: usize = 12;

type Boxed = (Corners, Aabb);

fn boxed(corners: Corners) -> Boxed {
    (corners, box_around(corners))
}

/// What lies round one unsound face.
pub struct Scene {
    pub walls: Vec<Corners>,
    /// The cap's own faces.
    pub own: Vec<Face>,
    /// The cosine of the sharpest bend that costs nothing.
    pub sharpest: f64,
}

impl Scene {
    /// All but `faces` that reaches into a box.
    fn others(&self, cap: &CapMesh, faces: &[Face], within: Aabb) -> Vec<Boxed> {
        let own = self.own.iter().filter(|other| !faces.contains(other)).map(|&other| cap.corners(other));
        self.walls.iter().copied().chain(own).map(boxed).filter(|(_, around)| around.intersects(&within)).collect()
    }

    /// Counts intersections with the `others`, and adds for folds and slivers, but stops once it has reached `enough`.
    fn cost(&self, cap: &CapMesh, faces: &[Face], others: &[Boxed], enough: f64) -> f64 {
        let mut cost = 0.0;
        for &face in faces {
            let at = cap.corners(face);
            let squares: f64 = (0..3).map(|k| (at[k] - at[(k + 1) % 3]).norm_squared()).sum();
            cost += 40.0 * (0.04 - area_normal(at).norm() / squares).max(0.0);
            cost += cap.bends(face).iter().map(|bend| 2.0 * (self.sharpest + 0.1 - bend).max(0.0)).sum::<f64>();
            if cost >= enough {
                return cost;
            }
        }
        for (index, &face) in faces.iter().enumerate() {
            let (at, tight) = boxed(cap.corners(face));
            let near = others.iter().filter(|(_, around)| around.intersects(&tight)).map(|(other, _)| *other);
            // In a fan, the face just before shares an edge with this one.
            let earlier = faces[..index.saturating_sub(1)].iter().map(|&other| cap.corners(other));
            for _ in near.chain(earlier).filter(|other| cross(&at, other)) {
                cost += 3.0;
                if cost >= enough {
                    return cost;
                }
            }
        }
        cost
    }

    /// The cap's faces that `face` is folded onto or crosses, and itself if it is unsound.
    pub fn faults(&self, cap: &CapMesh, face: Face) -> Vec<Face> {
        let (mesh, at) = (&cap.sized.mesh, cap.corners(face));
        let folds = face.half_edges().into_iter().zip(cap.bends(face)).filter(|&(_, bend)| bend <= self.sharpest);
        let mut faults: Vec<Face> = folds.map(|(edge, _)| mesh.twin(edge).unwrap_or(edge).face()).collect();
        faults.extend(self.own.iter().filter(|&&other| other != face && cross(&at, &cap.corners(other))));
        if !faults.is_empty() || self.walls.iter().any(|wall| cross(wall, &at)) {
            faults.push(face);
        }
        faults
    }

    /// Whether it has changed any of the faces at this one's vertices.
    pub fn improve(&self, cap: &mut CapMesh, face: Face, round: usize) -> bool {
        if self.cost(cap, &[face], &self.others(cap, &[face], box_around(cap.corners(face))), f64::MIN_POSITIVE) == 0.0
        {
            return false;
        }
        let mut has_changed = false;
        let triangle = cap.sized.mesh.triangle(face);
        for [a, b] in sides(triangle).map(|ends| ends.map(Vertex)) {
            let mesh = &cap.sized.mesh;
            let Some(halves) = mesh.find(a, b).and_then(|edge| Some([edge, mesh.twin(edge)?])) else { continue };
            let [c, d] = halves.map(|half| mesh.opposite(half));
            if mesh.can_flip(halves[0]) && !cap.is_barred(c, d) && !cap.is_doubled(c, d) {
                let pair = halves.map(|half| half.face());
                let others = self.others(cap, &pair, box_around(pair.into_iter().flat_map(|face| cap.corners(face))));
                let (before, flipped) = (self.cost(cap, &pair, &others, f64::INFINITY), cap.sized.mesh.flip(halves[0]));
                if self.cost(cap, &pair, &others, before) >= before {
                    // Four flips put each face back in its own slot.
                    (0..3).fold(flipped, |edge, _| cap.sized.mesh.flip(edge));
                } else {
                    has_changed = true;
                }
            }
        }
        for vertex in triangle.map(Vertex) {
            if !cap.sized.mesh.is_on_border(vertex) {
                has_changed |= self.place(cap, vertex, round);
            }
        }
        has_changed
    }

    /// Moves a vertex to the best of a few places nearby, and says whether that is another.
    fn place(&self, cap: &mut CapMesh, vertex: Vertex, round: usize) -> bool {
        let (mesh, start) = (&cap.sized.mesh, cap.sized.points[vertex]);
        let fan: Vec<Face> = mesh.outgoing(vertex).map(|edge| edge.face()).collect();
        let ring: Vec<Point> = mesh.neighbours(vertex).map(|other| cap.sized.points[other]).collect();
        let middle = ring.iter().sum::<Point>() / ring.len() as f64;
        let length = ring.iter().map(|other| (other - start).norm()).sum::<f64>() / ring.len() as f64;
        // Directions on a spiral, which turns from round to round.
        let scattered = (0..DIRECTIONS).map(|k| {
            let height = 1.0 - (2 * k + 1) as f64 / DIRECTIONS as f64;
            let (sine, cosine) = (PI * (3.0 - 5f64.sqrt()) * (k + round) as f64).sin_cos();
            let direction = Point::new(cosine, sine, 0.0) * (1.0 - height * height).sqrt() + Point::z() * height;
            [start, middle][(k + round / 3) % 2] + direction * length * [0.15, 0.35, 0.7][(k + round) % 3]
        });
        let towards_ring = ring.iter().map(|other| start.lerp(other, 0.5));
        let places: Vec<Point> =
            [start.lerp(&middle, 0.5), middle].into_iter().chain(scattered).chain(towards_ring).collect();
        let others = self.others(cap, &fan, box_around(places.iter().chain(&ring).copied().chain([start])));
        let mut best = (self.cost(cap, &fan, &others, f64::INFINITY), start);
        for place in places {
            if best.0 == 0.0 {
                break;
            }
            cap.sized.points[vertex] = place;
            let cost = self.cost(cap, &fan, &others, best.0);
            if cost < best.0 {
                best = (cost, place);
            }
        }
        cap.sized.points[vertex] = best.1;
        best.1 != start
    }
}
