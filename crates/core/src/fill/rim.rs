//! A hole's rim and the faces round it, numbered from 0 and measured in mean rim edges.

use std::collections::HashSet;

use foldhash::fast::FixedState;
use parry3d_f64::bounding_volume::BoundingVolume;
use scanmend_geometry::intersections::box_around;
use scanmend_geometry::{Map, NONE, Point, Triangle, area_normal, corners, sides};

use super::faults::reach;
use super::loops::Edge;
use super::openings::Opening;
use super::sheets::Sheets;

pub struct Rim {
    pub origin: Point,
    pub unit: f64,
    /// The mesh's vertex for each point.
    pub vertices: Vec<u32>,
    /// The rim's `count` points, then the other corners of the collar.
    pub points: Vec<Point>,
    pub count: usize,
    pub loops: Vec<Vec<u32>>,
    /// The faces that touch the rim.
    pub collar: Vec<Triangle>,
    /// For each rim edge, the unit normal of its face, or zero if that says nothing.
    pub beside: Map<[u32; 2], Point>,
    /// Whether a rim point is on another opening as well.
    pub is_shared: Vec<bool>,
    /// The length that edges should have at each rim point.
    pub spacing: Vec<f64>,
    pub facing: Point,
    joined: HashSet<[u32; 2], FixedState>,
}

impl Rim {
    pub fn new(sheets: &Sheets, opening: &Opening) -> Self {
        let (mut vertices, mut known) = (Vec::new(), Map::default());
        let mut local = |vertex: u32| {
            *known.entry(vertex).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let loops: Vec<Vec<u32>> =
            opening.loops.iter().map(|rim| rim.iter().map(|edge| local(edge.from)).collect()).collect();
        let count = loops.iter().flatten().max().map_or(0, |&last| last as usize + 1);

        let beside: Map<_, _> =
            opening.edges().map(|edge| ([edge.from, edge.to].map(&mut local), trusted_normal(sheets, edge))).collect();
        let mut faces: Vec<u32> =
            opening.edges().flat_map(|edge| &sheets.vertex_faces[edge.from as usize]).copied().collect();
        faces.sort_unstable();
        faces.dedup();
        let collar: Vec<Triangle> = faces.iter().map(|&face| sheets.triangles[face as usize].map(&mut local)).collect();

        let (mut is_shared, mut joined) = (vec![false; count], HashSet::default());
        for (&face, &triangle) in faces.iter().zip(&collar) {
            for ([a, b], across) in sides(triangle).into_iter().zip(sheets.across[face as usize]) {
                joined.insert([a.min(b), a.max(b)]);
                if across == NONE && !beside.contains_key(&[b, a]) {
                    [a, b]
                        .iter()
                        .filter(|&&end| (end as usize) < count)
                        .for_each(|&end| is_shared[end as usize] = true);
                }
            }
        }
        let at = |vertex: u32| sheets.points[vertex as usize];
        let unit = opening.edges().map(|edge| (at(edge.to) - at(edge.from)).norm()).sum::<f64>() / beside.len() as f64;
        let (origin, facing) = (at(vertices[0]), opening.facing / unit / unit);
        let points = vertices.iter().map(|&vertex| (at(vertex) - origin) / unit).collect();
        let spacing = Vec::new();
        let mut rim =
            Self { origin, unit, vertices, points, count, loops, collar, beside, is_shared, spacing, facing, joined };
        rim.spacing = rim.measure_spacing();
        rim
    }

    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> {
        self.loops.iter().flat_map(|rim| rim.iter().zip(rim.iter().cycle().skip(1)).map(|(&a, &b)| [a, b]))
    }

    /// Whether a patch must not join these points: the mesh does, or another patch might.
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

    /// Whether the rim has no width, as at a T-junction.
    pub fn is_crack(&self) -> bool {
        self.facing.norm() < 1e-4 * self.count as f64
    }

    /// Whether the rim is a flat cut through steep walls, like a box without its lid.
    pub fn is_flat_cut(&self) -> bool {
        let Some(normal) = self.facing.try_normalize(0.0) else { return false };
        let steep = self.edges().filter(|edge| self.beside[edge].dot(&normal) < 0.5).count();
        2 * steep > self.beside.len() && self.points[..self.count].iter().all(|point| point.dot(&normal).abs() < 0.01)
    }

    /// That of equal-sided triangles as dense as the collar's, as far as the rim's own edges allow.
    fn measure_spacing(&self) -> Vec<f64> {
        let mut areas = vec![(0.0, 0.0); self.points.len()];
        for triangle in &self.collar {
            let area = area_normal(corners(&self.points, triangle)).norm() / 2.0;
            for &vertex in triangle {
                areas[vertex as usize].0 += area;
                areas[vertex as usize].1 += 1.0;
            }
        }
        let mut spacing = vec![0.0; self.count];
        for rim in &self.loops {
            let at = |place: usize| rim[place % rim.len()] as usize;
            let length = |place: usize| (self.points[at(place + 1)] - self.points[at(place)]).norm();
            for place in 3 * rim.len()..4 * rim.len() {
                let along = (place - 3..place + 3).map(length).sum::<f64>() / 6.0;
                let area = (place - 2..=place + 2).map(|k| areas[at(k)].0 / areas[at(k)].1).sum::<f64>() / 5.0;
                let even = (area * 4.0 / 3f64.sqrt()).sqrt().clamp(0.75 * along, 1.5 * along);
                spacing[at(place)] = even.max(0.6 * length(place).max(length(place - 1))).max(0.01);
            }
        }
        spacing
    }
}

/// Zero for a face that noise has folded over its neighbours: no patch could lie flat against it.
fn trusted_normal(sheets: &Sheets, edge: &Edge) -> Point {
    let unit = |vector: Point| vector.try_normalize(0.0).unwrap_or_default();
    let own = unit(sheets.normal(edge.face));
    let vertex_faces =
        [edge.from, edge.to].into_iter().flat_map(|end| sheets.vertex_faces[end as usize].iter().take(16));
    let around: Point = vertex_faces.filter(|&&face| face != edge.face).map(|&face| unit(sheets.normal(face))).sum();
    if own.dot(&unit(around)) < -0.5 { Point::zeros() } else { own }
}
