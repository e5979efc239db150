//! The loss against a true surface whose vertices are not the result's.

use std::sync::Arc;

use scanmend_core::model::MidpointSubdivision;
use scanmend_geometry::{Closest, Deformed, KdTree, Offset, Point, Surface, Triangle, area_normal, corners};

use super::Errors;
use super::folds::fold_error;
use super::paired::{ANGLE_FLOOR, angle_error};
use crate::backward::DeformedGradient;
use crate::synthesis::{Cloud, Shape};

/// The midpoints of a triangle's four quarters.
const QUARTERS: [[f64; 3]; 4] = [[4.0, 1.0, 1.0], [1.0, 4.0, 1.0], [1.0, 1.0, 4.0], [2.0, 2.0, 2.0]];

/// In local edges.
const LEASH: f32 = 0.4;
/// Clutter looks like thick noise to the first passes, and its moves are not made.
const CLUTTER_LEASH: f32 = 2.5;
/// What a place of the truth that has no point near it counts, beside a point that is off the truth.
const COVERING_SHARE: f32 = 0.5;
/// In edges: the corner of a cube stands nearer to the middle of its ring.
const SPIKE: f32 = 0.9;

/// A face whose nearest true face has a lower cosine to its corners' normals has found the far side of a wall.
const FAR_SIDE: f32 = -0.3;

/// A true surface, seen in the frame and unit of a sample's.
pub struct Truth {
    closest: Arc<Closest>,
    /// The sample's zero and unit, in the truth's frame. A negative unit mirrors it.
    origin: Point,
    unit: f64,
}

pub struct CloudTruth {
    surface: Truth,
    /// The points' places before the noise, and the normals there.
    clean: Vec<(Point, Offset)>,
    pub is_clutter: Vec<bool>,
}

/// A place on the result, and how far it is from the truth along one direction.
struct Probe {
    /// How much each of these vertices' moves moves it.
    movers: [(u32, f32); 3],
    direction: Offset,
    /// The gap if nothing moves.
    gap_at_rest: f32,
    share: f32,
}

/// How much each kind of fault counts.
struct Balance {
    /// A distance below this, in local edges, is not worth more effort.
    floor: f32,
    /// Of the logarithm of the faces' normal error, beside that of the distance.
    angle: f32,
    /// Of moves along the surface, as a share of the distance.
    slide: f32,
    /// Likewise, of how far a vertex stands from the middle of its ring.
    unevenness: f32,
    /// Likewise, of the square of how much farther than [`SPIKE`] it stands, in any direction.
    spikes: f32,
    /// Of faces that collapse or turn over, beside the normal error.
    folds: f32,
}

pub struct Probes {
    probes: Vec<Probe>,
    /// Each face's true normal, and its weight; the weights sum to 1.
    face_normals: Vec<(Offset, f32)>,
    /// The true normal at each vertex that is free to move and on the surface, and zero at the others.
    pub vertex_normals: Vec<Offset>,
    balance: Balance,
}

impl Truth {
    pub fn new(shape: &Shape, surface: &Surface) -> Self {
        let points: Vec<Point> = shape.positions.iter().map(|point| (point - surface.origin) / surface.unit).collect();
        let closest = Arc::new(Closest::new(&points, &shape.triangles).expect("a true shape has points"));
        Self { closest, origin: Point::zeros(), unit: 1.0 }
    }

    /// `scale` takes the coordinates that `surface` was made from to those of `closest`.
    pub fn shared(closest: Arc<Closest>, scale: f64, surface: &Surface) -> Self {
        Self { closest, origin: surface.origin * scale, unit: surface.unit * scale }
    }

    /// The nearest true place and its normal.
    pub fn under(&self, place: Point) -> (Point, Offset) {
        let (point, normal, _) =
            self.closest.on_mesh(&(self.origin + place * self.unit)).expect("a true shape has area");
        ((point - self.origin) / self.unit, normal.cast())
    }
}

impl CloudTruth {
    pub fn new(cloud: &Cloud, surface: &Surface) -> Self {
        let mut is_clutter = vec![false; cloud.points.len()];
        surface.index_of_input[cloud.clean.len()..].iter().for_each(|&point| is_clutter[point as usize] = true);
        let placed = |(place, normal): &(Point, Point)| ((place - surface.origin) / surface.unit, normal.cast());
        Self { surface: Truth::new(&cloud.truth, surface), clean: cloud.clean.iter().map(placed).collect(), is_clutter }
    }
}

impl Probe {
    /// `gap` leads from the truth to the probe in the deformed surface `last`.
    fn new(movers: [(u32, f32); 3], gap: Point, normal: Offset, last: &Deformed, share: f32) -> Self {
        let gap: Offset = gap.cast();
        let direction = gap.try_normalize(1e-4).unwrap_or(normal);
        Self { movers, direction, gap_at_rest: direction.dot(&(gap - moved(&movers, last))), share }
    }
}

fn moved(movers: &[(u32, f32); 3], deformed: &Deformed) -> Offset {
    movers.iter().map(|&(vertex, weight)| deformed.nodes[vertex as usize].moved * weight).sum()
}

fn places(deformed: &Deformed, triangle: &Triangle) -> [Point; 3] {
    triangle.map(|vertex| deformed.nodes[vertex as usize].position)
}

impl Probes {
    /// With a probe at each free vertex, whose share is `share` of it.
    fn at_vertices(
        surface: &Surface,
        last: &Deformed,
        truth: &Truth,
        balance: Balance,
        share: impl Fn(usize) -> f32,
    ) -> Self {
        let (mut probes, mut vertex_normals) = (Vec::new(), vec![Offset::zeros(); last.nodes.len()]);
        for (vertex, node) in last.nodes.iter().enumerate().filter(|(vertex, _)| !surface.pinned[*vertex]) {
            let (point, normal) = truth.under(node.position);
            let movers = [(vertex as u32, 1.0), (0, 0.0), (0, 0.0)];
            probes.push(Probe::new(movers, node.position - point, normal, last, share(vertex)));
            vertex_normals[vertex] = normal;
        }
        Self { probes, face_normals: Vec::new(), vertex_normals, balance }
    }

    pub fn of_cloud(surface: &Surface, last: &Deformed, truth: &CloudTruth) -> Self {
        let balance = Balance { floor: 0.012, angle: 0.0, slide: 0.12, unevenness: 0.0, spikes: 0.0, folds: 0.0 };
        let share = |vertex: usize| f32::from(!truth.is_clutter[vertex]) / surface.spacing[vertex];
        let mut all = Self::at_vertices(surface, last, &truth.surface, balance, share);
        let normals = all.vertex_normals.iter_mut().zip(&truth.is_clutter);
        normals.filter(|(_, is_clutter)| **is_clutter).for_each(|(normal, _)| *normal = Offset::zeros());
        // Points that all go to one side of a thin wall lie on the truth, so the truth must also lie on the points.
        let tree = KdTree::new(last.nodes.iter().map(|node| node.position));
        for &(place, normal) in &truth.clean {
            let Some(nearest) = tree.nearest(&place, 1).next() else { break };
            let gap = normal * normal.dot(&(last.nodes[nearest as usize].position - place).cast());
            let (movers, share) = ([(nearest, 1.0), (0, 0.0), (0, 0.0)], COVERING_SHARE * share(nearest as usize));
            all.probes.push(Probe::new(movers, gap.cast(), normal, last, share));
        }
        all.normalised()
    }

    /// Each face is held to the true plane that is nearest now, and each vertex to the true surface. A face
    /// across a crease can meet both only if its corners slide onto the crease.
    pub fn of_scan(surface: &Surface, last: &Deformed, truth: &Truth) -> Self {
        let balance = Balance { floor: 0.015, angle: 1.3, slide: 0.015, unevenness: 0.0, spikes: 0.0, folds: 1.0 };
        let mut all = Self::at_vertices(surface, last, truth, balance, |_| 1.0);
        let rest = Deformed::at_rest(surface);
        let smooth = surface.ring_mean(&rest.nodes.iter().map(|node| node.normal).collect::<Vec<_>>());
        let side = smooth.iter().zip(&all.vertex_normals).map(|(own, truth)| own.dot(truth)).sum::<f32>().signum();
        for ((face, now), given) in surface.triangles.iter().zip(&last.area_normals).zip(&rest.area_normals) {
            let middle = places(last, face).iter().sum::<Point>() / 3.0;
            let (point, normal) = truth.under(middle);
            let around = corners(&smooth, face).iter().sum::<Offset>() / 3.0;
            let area = (now.norm() + 0.25 * given.norm().min(4.0 * now.norm()))
                * f32::from(side * normal.dot(&around) > FAR_SIDE);
            all.face_normals.push((normal * side, area));
            all.probes.push(Probe::new(
                face.map(|vertex| (vertex, 1.0 / 3.0)),
                middle - point,
                normal,
                last,
                0.1 * area,
            ));
        }
        all.normalised()
    }

    pub fn of_curves(surface: &Surface, last: &Deformed, truth: &Truth, faces: &[[Triangle; 2]]) -> Self {
        let area = |face: &Triangle| area_normal(corners(&surface.points, face)).norm() as f32;
        let around = |vertex: usize| {
            surface.vertex_faces[vertex].iter().map(|&face| area(&surface.triangles[face as usize])).sum::<f32>()
        };
        let balance = Balance { floor: 0.003, angle: 0.5, slide: 0.03, unevenness: 0.0, spikes: 0.0, folds: 0.0 };
        let mut all = Self::at_vertices(surface, last, truth, balance, |vertex| around(vertex) / 12.0);
        for [ends, midpoints] in faces {
            for weights in QUARTERS.map(|sixths| sixths.map(|sixth| sixth / 6.0)) {
                let shares = MidpointSubdivision::shares(weights);
                let movers = [0, 1, 2].map(|side| (midpoints[side], shares[side] as f32));
                let flat: Point = (0..3).map(|k| surface.points[ends[k] as usize] * weights[k]).sum();
                let place = flat + moved(&movers, last).cast();
                let (point, normal) = truth.under(place);
                all.probes.push(Probe::new(movers, place - point, normal, last, area(ends) / 4.0));
            }
        }
        // The truth's normals at the corners and the middle stand for its mean over the face.
        let normal_of = |face: &Triangle| {
            let middle = truth.under(places(last, face).iter().sum::<Point>() / 3.0).1;
            let like = corners(&all.vertex_normals, face).into_iter().filter(|normal| normal.dot(&middle) > 0.9);
            ((middle * 2.0 + like.sum::<Offset>() * 0.3).normalize(), area(face).sqrt())
        };
        all.face_normals = surface.triangles.iter().map(normal_of).collect();
        all.normalised()
    }

    pub fn of_hole(surface: &Surface, last: &Deformed, truth: &Truth, missing: &[(Point, f64)]) -> Self {
        let is_new = |face: &Triangle| face.iter().any(|&vertex| !surface.pinned[vertex as usize]);
        let new: Vec<Triangle> = surface.triangles.iter().copied().filter(is_new).collect();
        let balance = Balance { floor: 0.02, angle: 0.5, slide: 0.0, unevenness: 0.05, spikes: 1.0, folds: 0.4 };
        let mut all = Self::at_vertices(surface, last, truth, balance, |_| 0.5);
        // The mesh may be wound against its truth, which makes a room's corner of a part's.
        let old = surface.triangles.iter().zip(&last.area_normals).filter(|(face, _)| !is_new(face)).step_by(8);
        let side = old.map(|(face, own)| own.dot(&truth.under(places(last, face)[0]).1)).sum::<f32>().signum();
        for face in &surface.triangles {
            if !is_new(face) {
                all.face_normals.push(Default::default());
                continue;
            }
            let middle = places(last, face).iter().sum::<Point>() / 3.0;
            let (point, normal) = truth.under(middle);
            all.probes.push(Probe::new(face.map(|vertex| (vertex, 1.0 / 3.0)), middle - point, normal, last, 0.5));
            all.face_normals.push((normal * side, 1.0));
        }
        // A patch that cuts a corner off lies on the truth, so the truth must also lie on the patch.
        let points: Vec<Point> = last.nodes.iter().map(|node| node.position).collect();
        let patch = Closest::new(&points, &new).expect("the surface has points");
        let per_area = new.len() as f64 / missing.iter().map(|(_, area)| area).sum::<f64>();
        for &(sample, area) in missing {
            let Some((point, normal, face)) = patch.on_mesh(&sample) else { break };
            let [a, b, c] = corners(&points, &face);
            let parts = [[point, b, c], [a, point, c], [a, b, point]].map(|part| area_normal(part).norm() + 1e-12);
            let movers = [0, 1, 2].map(|k| (face[k], (parts[k] / parts.iter().sum::<f64>()) as f32));
            all.probes.push(Probe::new(movers, point - sample, normal.cast(), last, (area * per_area) as f32));
        }
        all.normalised()
    }

    fn normalised(mut self) -> Self {
        let total: f32 = self.probes.iter().map(|probe| probe.share).sum();
        self.probes.iter_mut().for_each(|probe| probe.share /= total);
        let total: f32 = self.face_normals.iter().map(|(_, weight)| weight).sum();
        self.face_normals.iter_mut().for_each(|(_, weight)| *weight /= total);
        self
    }

    /// The loss for sliding far along the surface. No face holds a cloud's points in place, and without
    /// this the early passes learn to fling them about until training diverges.
    pub fn leash(&self, surface: &Surface, deformed: &Deformed, gradient: &mut DeformedGradient) -> f32 {
        let (share, mut loss) = ((deformed.nodes.len() as f32).recip(), 0.0);
        for (vertex, (node, normal)) in deformed.nodes.iter().zip(&self.vertex_normals).enumerate() {
            let along = (node.moved - normal * normal.dot(&node.moved)) / surface.spacing[vertex];
            let excess = along - along.cap_magnitude(if *normal == Offset::zeros() { CLUTTER_LEASH } else { LEASH });
            loss += share * excess.norm_squared();
            gradient.moved[vertex] += excess * (2.0 * share / surface.spacing[vertex]);
        }
        loss
    }

    pub fn loss(&self, surface: &Surface, deformed: &Deformed, weight: f32, gradient: &mut DeformedGradient) -> Errors {
        let Balance { floor, .. } = self.balance;
        let softened = |square: f32| (square + 0.1 * floor * floor).sqrt();
        let mut by_move = vec![Offset::zeros(); deformed.nodes.len()];
        let mut by_umbrella = by_move.clone();
        let (mut distance, mut sideways) = (0.0, 0.0);
        for Probe { movers, direction, gap_at_rest, share } in &self.probes {
            let gap = gap_at_rest + direction.dot(&moved(movers, deformed));
            let size = softened(gap * gap);
            distance += share * size;
            movers
                .iter()
                .for_each(|&(vertex, part)| by_move[vertex as usize] += direction * (part * share * gap / size));
        }
        let share = (surface.pinned.iter().filter(|&&pinned| !pinned).count() as f32).recip();
        for (vertex, (node, normal)) in deformed.nodes.iter().zip(&self.vertex_normals).enumerate() {
            let mut pay = |offset: Offset, rate: f32, by: &mut Offset| {
                let along = offset - normal * normal.dot(&offset);
                let size = (along.norm_squared() + 0.01).sqrt();
                sideways += share * rate * (size - 0.1);
                *by += along * (share * rate / size);
            };
            if *normal != Offset::zeros() {
                pay(node.moved, self.balance.slide, &mut by_move[vertex]);
                pay(node.umbrella, self.balance.unevenness, &mut by_umbrella[vertex]);
                let excess = node.umbrella - node.umbrella.cap_magnitude(SPIKE * surface.spacing[vertex]);
                sideways += share * self.balance.spikes * excess.norm_squared();
                by_umbrella[vertex] += excess * (2.0 * share * self.balance.spikes);
            }
        }
        let (angle, mut by_normal) = angle_error(surface, deformed, &self.face_normals);
        let folds = fold_error(surface, deformed, &self.face_normals, self.balance.folds, &mut by_normal);
        let (angle_term, distance_term) = (angle + folds + ANGLE_FLOOR, distance + sideways + floor);
        let add = |sums: &mut [Offset], terms: Vec<Offset>, factor: f32| {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * (weight * factor));
        };
        add(&mut gradient.area_normals, by_normal, self.balance.angle / angle_term);
        add(&mut gradient.moved, by_move, distance_term.recip());
        add(&mut gradient.umbrellas, by_umbrella, distance_term.recip());
        let loss = weight * (self.balance.angle * (angle_term / ANGLE_FLOOR).ln() + (distance_term / floor).ln());
        Errors { angle, distance, loss }
    }
}
