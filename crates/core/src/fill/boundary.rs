//! A hole's boundary loops and the faces round them, numbered from 0 and measured in mean boundary edges.

use std::collections::HashSet;

use foldhash::fast::FixedState;
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use scanmend_geometry::intersections::box_around;
use scanmend_geometry::{BoundaryEdge, Map, NONE, OrientedMesh, Point, Triangle, area_normal, corners, sides};

use super::openings::Opening;

/// A cap stays within this share of its boundary's diagonal from the boundary's box.
const REACH: f64 = 0.6;

pub struct Boundary {
    pub origin: Point,
    pub unit: f64,
    /// The mesh's vertex for each point.
    pub vertices: Vec<u32>,
    /// The boundary's `count` points, then the other corners of the one-ring.
    pub points: Vec<Point>,
    pub count: usize,
    pub loops: Vec<Vec<u32>>,
    /// The faces that touch the boundary.
    pub one_ring: Vec<Triangle>,
    /// For each boundary edge, the unit normal of its face, or zero if that says nothing.
    pub beside: Map<[u32; 2], Point>,
    /// Whether a boundary point is on another opening as well.
    pub is_shared: Vec<bool>,
    /// The length that edges should have at each boundary point.
    pub spacing: Vec<f64>,
    pub facing: Point,
    joined: HashSet<[u32; 2], FixedState>,
}

impl Boundary {
    pub fn new(mesh: &OrientedMesh, opening: &Opening) -> Self {
        let (mut vertices, mut known) = (Vec::new(), Map::default());
        let mut local = |vertex: u32| {
            *known.entry(vertex).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let loops: Vec<Vec<u32>> =
            opening.loops.iter().map(|edges| edges.iter().map(|edge| local(edge.from)).collect()).collect();
        let count = loops.iter().flatten().max().map_or(0, |&last| last as usize + 1);

        let beside: Map<_, _> =
            opening.edges().map(|edge| ([edge.from, edge.to].map(&mut local), trusted_normal(mesh, edge))).collect();
        let mut faces: Vec<u32> =
            opening.edges().flat_map(|edge| &mesh.vertex_faces[edge.from as usize]).copied().collect();
        faces.sort_unstable();
        faces.dedup();
        let one_ring: Vec<Triangle> = faces.iter().map(|&face| mesh.triangles[face as usize].map(&mut local)).collect();

        let (mut is_shared, mut joined) = (vec![false; count], HashSet::default());
        for (&face, &triangle) in faces.iter().zip(&one_ring) {
            for ([a, b], across) in sides(triangle).into_iter().zip(mesh.across[face as usize]) {
                joined.insert([a.min(b), a.max(b)]);
                if across == NONE && !beside.contains_key(&[b, a]) {
                    [a, b]
                        .iter()
                        .filter(|&&end| (end as usize) < count)
                        .for_each(|&end| is_shared[end as usize] = true);
                }
            }
        }
        let at = |vertex: u32| mesh.points[vertex as usize];
        let unit = opening.edges().map(|edge| (at(edge.to) - at(edge.from)).norm()).sum::<f64>() / beside.len() as f64;
        let (origin, facing) = (at(vertices[0]), opening.facing / unit / unit);
        let points = vertices.iter().map(|&vertex| (at(vertex) - origin) / unit).collect();
        let spacing = Vec::new();
        let mut boundary =
            Self { origin, unit, vertices, points, count, loops, one_ring, beside, is_shared, spacing, facing, joined };
        boundary.spacing = boundary.measure_spacing();
        boundary
    }

    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> {
        edges_of(&self.loops)
    }

    /// A place of the input in these units.
    pub fn local(&self, point: Point) -> Point {
        (point - self.origin) / self.unit
    }

    pub fn global(&self, point: Point) -> Point {
        self.origin + point * self.unit
    }

    /// That of a disc as large as the hole, and at least an edge.
    pub fn radius(&self) -> f64 {
        (self.facing.norm() / std::f64::consts::PI).sqrt().max(1.0)
    }

    /// Whether a cap must not join these points: the mesh does, or another cap might.
    pub fn bars(&self, a: u32, b: u32) -> bool {
        (a.max(b) as usize) < self.count
            && (a == b
                || self.joined.contains(&[a.min(b), a.max(b)])
                || self.is_shared[a as usize] && self.is_shared[b as usize])
    }

    /// Whether all these points lie where the faces near the hole were looked for.
    pub fn reaches(&self, points: &[Point]) -> bool {
        reach(points[..self.count].iter().copied())
            .contains(&box_around(points[self.points.len()..].iter().chain(&points[..1]).copied()))
    }

    /// Whether the boundary has no width, as at a T-junction.
    pub fn is_crack(&self) -> bool {
        self.facing.norm() < 1e-4 * self.count as f64
    }

    /// That of equal-sided triangles as dense as the one-ring's, as far as the boundary's own edges allow.
    fn measure_spacing(&self) -> Vec<f64> {
        let mut areas = vec![(0.0, 0.0); self.points.len()];
        for triangle in &self.one_ring {
            let area = area_normal(corners(&self.points, triangle)).norm() / 2.0;
            for &vertex in triangle {
                areas[vertex as usize].0 += area;
                areas[vertex as usize].1 += 1.0;
            }
        }
        let mut spacing = vec![0.0; self.count];
        for vertices in &self.loops {
            let at = |place: usize| vertices[place % vertices.len()] as usize;
            let length = |place: usize| (self.points[at(place + 1)] - self.points[at(place)]).norm();
            for place in 3 * vertices.len()..4 * vertices.len() {
                let along = (place - 3..place + 3).map(length).sum::<f64>() / 6.0;
                let area = (place - 2..=place + 2).map(|k| areas[at(k)].0 / areas[at(k)].1).sum::<f64>() / 5.0;
                let even = (area * 4.0 / 3f64.sqrt()).sqrt().clamp(0.75 * along, 1.5 * along);
                spacing[at(place)] = even.max(0.6 * length(place).max(length(place - 1))).max(0.01);
            }
        }
        spacing
    }
}

pub fn edges_of(loops: &[Vec<u32>]) -> impl Iterator<Item = [u32; 2]> {
    loops.iter().flat_map(|own| own.iter().zip(own.iter().cycle().skip(1)).map(|(&a, &b)| [a, b]))
}

/// The box that a cap on this boundary must stay in.
pub fn reach(boundary: impl IntoIterator<Item = Point>) -> Aabb {
    let around = box_around(boundary);
    around.loosened(REACH * around.extents().length())
}

/// Zero for a face that noise has folded over its neighbours: no cap could lie flat against it.
fn trusted_normal(mesh: &OrientedMesh, edge: &BoundaryEdge) -> Point {
    let unit = |vector: Point| vector.try_normalize(0.0).unwrap_or_default();
    let own = unit(mesh.normal(edge.face));
    let vertex_faces = [edge.from, edge.to].into_iter().flat_map(|end| mesh.vertex_faces[end as usize].iter().take(16));
    let around: Point = vertex_faces.filter(|&&face| face != edge.face).map(|&face| unit(mesh.normal(face))).sum();
    if own.dot(&unit(around)) < -0.5 { Point::zeros() } else { own }
}
