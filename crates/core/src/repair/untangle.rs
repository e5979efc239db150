//! Undoes local self-intersections by moving single vertices.
//!
//! Each move shortens the curve along which faces cross, as in Volino and Magnenat-Thalmann's intersection contour
//! minimisation (2006), but it is the best of a few trials and not a step down the gradient.

use std::collections::BTreeMap;

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::partitioning::Bvh;
use rayon::prelude::*;
use scanmend_geometry::intersections::{Face, box_around, cross, tree_of};
use scanmend_geometry::{Components, Context, Error, NONE, Point, area_normal, triangle_quality, unit_normal};

use super::draft::Draft;
use super::parts::parts_of;

const ROUNDS: usize = 24;
/// No vertex moves farther than so many of its edges.
const REACH: f64 = 1.5;
/// In edges: a wider tangle is an overlap of shapes, which no small move undoes. It is less for two parts.
const WIDEST_TANGLE: f64 = 40.0;
const WIDEST_CONTACT: f64 = 6.0;
/// A model's edges may be of any length, so there it is this share of the part's diagonal.
const WIDEST_SLIP: f64 = 0.1;
/// What a crossing costs besides its length in edges, and what a move of one edge costs.
const CROSSING_COST: f64 = 0.15;
const MOVE_COST: f64 = 0.05;
/// Faces bent past this cosine cost, and so do those of a lower quality than this.
const FOLD_COSINE: f64 = -0.5;
const SLIVER: f64 = 0.07;
/// A vertex with more faces round or near it stays.
const LARGEST_FAN: usize = 32;
const MOST_NEARBY: usize = 1000;

/// Parts the pairs of crossing faces into those of local tangles and the rest.
pub fn local_and_wide(draft: &Draft, pairs: Vec<[u32; 2]>, is_scanned: bool) -> [Vec<[u32; 2]>; 2] {
    let parts = if is_scanned { Vec::new() } else { parts_of(&draft.mesh) };
    let vertices = |pair: &[u32; 2]| pair.map(|face| draft.triangle(face)).into_iter().flatten();
    let links = pairs.iter().flat_map(|pair| vertices(pair).map(|vertex| [draft.triangle(pair[0])[0], vertex]));
    let tangles = Components::of_links(draft.mesh.points.len(), links);
    let tangle_of = |pair: &[u32; 2]| tangles.labels[draft.triangle(pair[0])[0] as usize];
    let mut by_tangle: BTreeMap<u32, Vec<[u32; 2]>> = BTreeMap::new();
    pairs.into_iter().for_each(|pair| by_tangle.entry(tangle_of(&pair)).or_default().push(pair));
    let mut sorted = [Vec::new(), Vec::new()];
    for pairs in by_tangle.into_values() {
        let faces = pairs.as_flattened();
        let edge = faces.iter().map(|&face| draft.edge_lengths(face).mean()).sum::<f64>() / faces.len() as f64;
        let width = box_around(faces.iter().flat_map(|&face| draft.corners(face))).extents().length();
        let part = |face: u32| draft.mesh.component_of_face[face as usize];
        let widest = match (pairs.iter().all(|&[a, b]| part(a) == part(b)), parts.get(part(faces[0]) as usize)) {
            (true, None) => WIDEST_TANGLE * edge,
            (false, None) => WIDEST_CONTACT * edge,
            (true, Some(modelled)) => WIDEST_SLIP * (modelled.high - modelled.low).norm(),
            (false, Some(_)) => 0.0,
        };
        sorted[usize::from(width > widest)].extend(pairs);
    }
    sorted
}

/// Moves vertices at and beside the `crossing` faces. Gives those that still cross.
pub fn untangle(draft: &mut Draft, mut crossing: Vec<u32>, context: &Context) -> Result<Vec<u32>, Error> {
    if crossing.is_empty() {
        return Ok(crossing);
    }
    let scene = Scene::new(draft, &crossing);
    for round in 0..ROUNDS {
        context.report(round as f64 / ROUNDS as f64)?;
        let vertices = distinct(crossing.iter().flat_map(|&face| draft.triangle(face)));
        let propose = |&vertex: &u32| {
            let site = Site::new(draft, &scene, vertex).filter(|_| !context.is_cancelled())?;
            Some((vertex, site.best_place(round)?))
        };
        let moves: Vec<(u32, Point)> = vertices.par_iter().filter_map(propose).collect();
        // Each was the best while all others stood still.
        for &(vertex, place) in moves.iter().take_while(|_| !context.is_cancelled()) {
            if Site::new(draft, &scene, vertex).is_some_and(|site| site.improves_at(place)) {
                draft.mesh.points[vertex as usize] = place;
            }
        }
        let suspects = distinct(moves.iter().flat_map(|&(vertex, _)| draft.faces_at(vertex)).chain(crossing));
        let with_others = |&face: &u32| {
            let own = draft.corners(face);
            let others = scene.near(draft, box_around(own)).filter(|&other| other != face);
            others
                .filter(|&other| cross(&own, &draft.corners(other)))
                .flat_map(|other| [face, other])
                .collect::<Vec<_>>()
        };
        crossing = distinct(suspects.par_iter().flat_map_iter(with_others).collect::<Vec<_>>());
        if crossing.is_empty() {
            break;
        }
    }
    Ok(crossing)
}

pub fn distinct(items: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut items: Vec<u32> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// The vertices that may move, and the faces that theirs can meet.
struct Scene {
    /// Where each started, and the mean length of its edges.
    homes: BTreeMap<u32, (Point, f64)>,
    faces: Vec<u32>,
    /// Over the boxes that the faces stay within.
    tree: Bvh,
}

impl Scene {
    fn new(draft: &Draft, crossing: &[u32]) -> Self {
        let is_free = |&vertex: &u32| {
            !draft.is_pinned[vertex as usize] && draft.mesh.vertex_faces[vertex as usize].len() <= LARGEST_FAN
        };
        let vertices_of = |faces: &[u32]| distinct(faces.iter().flat_map(|&face| draft.triangle(face)).filter(is_free));
        let faces_at = |vertices: &[u32]| distinct(vertices.iter().flat_map(|&vertex| draft.faces_at(vertex)));
        let vertices = vertices_of(&faces_at(&vertices_of(crossing)));
        let home = |&vertex: &u32| {
            let lengths = draft.faces_at(vertex).map(|face| draft.edge_lengths(face).mean());
            (vertex, (draft.mesh.points[vertex as usize], lengths.clone().sum::<f64>() / lengths.count() as f64))
        };
        let homes: BTreeMap<_, _> = vertices.iter().map(home).collect();
        let swept = |&face: &u32| {
            box_around(draft.triangle(face).into_iter().flat_map(|vertex| {
                let reach = homes.get(&vertex).map_or(0.0, |&(_, edge)| REACH * edge);
                [-reach, reach].map(|by| draft.mesh.points[vertex as usize].add_scalar(by))
            }))
        };
        let moving = tree_of(&faces_at(&vertices).iter().chain(crossing).map(swept).collect::<Vec<_>>());
        let is_near = |&face: &u32| {
            draft.exists(face) && moving.intersect_aabb(&box_around(draft.corners(face))).next().is_some()
        };
        let faces: Vec<u32> = (0..draft.mesh.triangles.len() as u32).into_par_iter().filter(is_near).collect();
        Self { tree: tree_of(&faces.par_iter().map(swept).collect::<Vec<_>>()), homes, faces }
    }

    fn near(&self, draft: &Draft, around: Aabb) -> impl Iterator<Item = u32> {
        let found = self.tree.leaves(move |node| node.aabb().intersects(&around)).map(|leaf| self.faces[leaf as usize]);
        found.filter(move |&face| box_around(draft.corners(face)).intersects(&around))
    }
}

/// One vertex, and what it takes to judge a place for it.
struct Site<'a> {
    draft: &'a Draft,
    vertex: u32,
    home: Point,
    edge: f64,
    fan: Vec<u32>,
    nearby: Vec<(u32, Aabb)>,
}

impl<'a> Site<'a> {
    fn new(draft: &'a Draft, scene: &Scene, vertex: u32) -> Option<Self> {
        let (&(home, edge), fan) = (scene.homes.get(&vertex)?, draft.faces_at(vertex).collect::<Vec<_>>());
        let reach = [-REACH, REACH].map(|by| home.add_scalar(by * edge));
        let around = box_around(fan.iter().flat_map(|&face| draft.corners(face)).chain(reach));
        let with_box = |face: u32| (face, if fan.contains(&face) { around } else { box_around(draft.corners(face)) });
        let nearby: Vec<_> = scene.near(draft, around).map(with_box).take(MOST_NEARBY).collect();
        (nearby.len() < MOST_NEARBY).then_some(Self { draft, vertex, home, edge, fan, nearby })
    }

    fn here(&self) -> Point {
        self.draft.mesh.points[self.vertex as usize]
    }

    fn face(&self, face: u32, place: Point) -> Face {
        self.draft
            .triangle(face)
            .map(|own| if own == self.vertex { place } else { self.draft.mesh.points[own as usize] })
    }

    /// Each face of the fan with each that it crosses, if the vertex is at `place`.
    fn crossings(&self, place: Point) -> impl Iterator<Item = [Face; 2]> {
        self.fan.iter().flat_map(move |&face| {
            let own = self.face(face, place);
            let around = box_around(own);
            let near = self.nearby.iter().filter(move |(other, its)| *other != face && its.intersects(&around));
            near.map(move |&(other, _)| [own, self.face(other, place)]).filter(|[own, other]| cross(own, other))
        })
    }

    /// It stops adding once it has reached `enough`.
    fn cost(&self, place: Point, enough: f64) -> f64 {
        let mut cost = MOVE_COST * (place - self.home).norm() / self.edge;
        for &face in &self.fan {
            let own = self.face(face, place);
            cost += 0.5 * (1.0 - triangle_quality(own) / SLIVER).max(0.0);
            for other in self.draft.mesh.across[face as usize].into_iter().filter(|&other| other != NONE) {
                cost += 0.3 * (FOLD_COSINE - unit_normal(own).dot(&unit_normal(self.face(other, place)))).max(0.0);
            }
        }
        let mut crossings = self.crossings(place);
        while cost < enough
            && let Some([own, other]) = crossings.next()
        {
            cost += CROSSING_COST + contour_length(own, other) / self.edge;
        }
        cost
    }

    fn improves_at(&self, place: Point) -> bool {
        let now = self.cost(self.here(), f64::INFINITY);
        self.crossings(self.here()).next().is_some() && self.cost(place, now) < now
    }

    fn best_place(&self, round: usize) -> Option<Point> {
        let (here, edge) = (self.here(), self.edge);
        let faces = || self.fan.iter().map(|&face| self.face(face, here));
        let to_middle = faces().flatten().map(|corner| corner - here).sum::<Point>() / (2 * self.fan.len()) as f64;
        let normal = faces().map(unit_normal).sum::<Point>().try_normalize(0.0).unwrap_or_default();
        let mut steps: Vec<Point> = [0.25, 0.5, 1.0].map(|share| to_middle * share).into();
        steps.extend([0.05, -0.05, 0.2, -0.2, 0.5, -0.5].map(|share| normal * share * edge));
        for [_, other] in self.crossings(here).take(4) {
            let height = (here - other[0]).dot(&unit_normal(other));
            steps.push(-unit_normal(other) * (height + 0.05 * edge * height.signum()));
        }
        // What the likely steps have not freed tries others, on a spiral that turns from round to round.
        steps.extend((0..8).filter(|_| round > 0).map(|k| {
            let height = 1.0 - (2 * k + 1) as f64 / 8.0;
            let (sine, cosine) = (2.4 * (k + round) as f64).sin_cos();
            let direction = Point::new(cosine, sine, 0.0) * (1.0 - height * height).sqrt() + Point::z() * height;
            to_middle * (round % 2) as f64 + direction * edge * [0.1, 0.3, 0.6][(k + round) % 3]
        }));
        let mut best = (self.cost(here, f64::INFINITY), None);
        for place in
            steps.into_iter().map(|step| here + step).filter(|place| (place - self.home).norm() <= REACH * edge)
        {
            let cost = self.cost(place, best.0);
            if cost < best.0 {
                best = (cost, Some(place));
            }
        }
        best.1
    }
}

/// The length of the segment that two crossing faces share; 0 if they lie in one plane.
fn contour_length(a: Face, b: Face) -> f64 {
    let Some(along) = unit_normal(a).cross(&unit_normal(b)).try_normalize(0.0) else { return 0.0 };
    let span = |face: Face, plane: Face| {
        let heights = face.map(|corner| (corner - plane[0]).dot(&area_normal(plane)));
        let edges = [(0, 1), (1, 2), (2, 0)].into_iter().filter(|&(i, j)| heights[i] * heights[j] <= 0.0);
        let ends =
            edges.map(|(i, j)| (face[i].lerp(&face[j], heights[i] / (heights[i] - heights[j])) - a[0]).dot(&along));
        ends.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], end| [low.min(end), high.max(end)])
    };
    let ([a_low, a_high], [b_low, b_high]) = (span(a, b), span(b, a));
    (a_high.min(b_high) - a_low.max(b_low)).max(0.0)
}
