//! Puts the sound faces of a scan back into the surface that was rebuilt round it. Lengths are in cells.
//!
//! The scan loses its faces near each fault, and the new surface those that lie on what is left. Strips join their
//! borders. Where two borders do not run side by side, the scan gives way and they are tried again.

use rayon::prelude::*;
use scanmend_geometry::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use scanmend_geometry::intersections::Face as Corners;
use scanmend_geometry::projection::onto_triangle;
use scanmend_geometry::{Components, Context, Csr, Error, KdTree, Point, Triangle, area_normal, unit_normal};

use super::vicinity::Vicinity;
use super::zipper::zip;

const ROUNDS: usize = 16;
/// The new surface keeps this far from the scan's faces.
const GAP: f64 = 0.75;
/// So much of the scan goes round a fault, and a little more in each round.
const MARGIN: [f64; 2] = [2.0, 0.25];
const LONGEST_RUNG: f64 = 4.0;
/// A longer edge on the scan's border is cut, as the strip's triangles would be slivers.
const LONGEST_EDGE: f64 = 1.6;
/// A patch of the scan shows if it has so many of the new vertices for each unit of area. In the open it has over 1.
const SHOWING: f64 = 0.5;
/// No smaller patch is worth its strip.
const LEAST_AREA: f64 = 30.0;

pub struct Graft {
    /// For each face of the scan, whether it is turned over; `None` if it goes.
    pub fates: Vec<Option<bool>>,
    /// The edges along the border of what stays, each with the points on it from end to end.
    pub shore: Vec<(HalfEdge, Vec<u32>)>,
    /// The points on that border, which are numbered after the new surface's: a share of the way along an edge.
    pub shore_points: Vec<(HalfEdge, f64)>,
    /// What is left of the new surface, and the strips.
    pub triangles: Vec<Triangle>,
}

struct Scan<'a> {
    mesh: &'a HalfEdgeMesh,
    faces: &'a [Corners],
    stays: Vec<bool>,
    is_turned: Vec<bool>,
}

/// `faces` are the corners of the `scan`'s, of which some `are_faulty`. `None` if none of them can stay.
pub fn graft(
    scan: &HalfEdgeMesh,
    faces: &[Corners],
    are_faulty: &[bool],
    (points, triangles): (&[Point], &[Triangle]),
    context: &Context,
) -> Result<Option<Graft>, Error> {
    let Some(new) = HalfEdgeMesh::new(points.len(), triangles.to_vec()) else { return Ok(None) };
    let vicinity = Vicinity::new(faces);
    let stays = are_faulty.iter().map(|is_faulty| !is_faulty).collect();
    let mut scan = Scan { mesh: scan, faces, stays, is_turned: vec![false; faces.len()] };
    let beneath = Csr::of_sets(points.len(), |vertex, list| list.extend(vicinity.near(points[vertex], GAP)));
    let mut faults: Vec<Point> =
        faces.iter().zip(are_faulty).filter(|(_, is_faulty)| **is_faulty).flat_map(|(face, _)| *face).collect();
    for round in 0..ROUNDS {
        context.report(round as f64 / ROUNDS as f64)?;
        let margin = MARGIN[0] + MARGIN[1] * round as f64;
        let doomed: Vec<u32> = faults.par_iter().flat_map_iter(|&fault| vicinity.near(fault, margin)).collect();
        doomed.into_iter().for_each(|face| scan.stays[face as usize] = false);
        tidy(scan.mesh, &mut scan.stays);
        scan.drop_buried(&new, points, &beneath);
        if !scan.stays.contains(&true) {
            break;
        }
        let is_clear = |vertex: u32| !beneath[vertex as usize].iter().any(|&face| scan.stays[face as usize]);
        let mut stays: Vec<bool> = triangles.par_iter().map(|triangle| triangle.iter().all(|&v| is_clear(v))).collect();
        tidy(&new, &mut stays);
        match scan.join(&new, points, &stays) {
            Ok(graft) => return Ok(Some(graft)),
            Err(places) if places.is_empty() => break,
            Err(places) => faults = places,
        }
    }
    Ok(None)
}

impl Scan<'_> {
    /// No fault parts a patch, so it lies either on the `new` surface or within it. It is to face the same way.
    fn drop_buried(&mut self, new: &HalfEdgeMesh, points: &[Point], beneath: &Csr) {
        let patches = patches(self.mesh, &self.stays);
        let vote = |vertex: Vertex| {
            let distances = beneath[vertex.0 as usize]
                .iter()
                .map(|&face| (onto_triangle(&points[vertex], &self.faces[face as usize]).0, face as usize));
            let (_, face) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
            let normal: Point = new.outgoing(vertex).map(|edge| area_normal(new.corners(edge.face(), points))).sum();
            Some((patches.labels[face], 1f64.copysign(normal.dot(&area_normal(self.faces[face])))))
        };
        let (mut votes, mut areas) = (vec![0.0; patches.count], vec![0.0; patches.count]);
        let cast: Vec<(u32, f64)> = new.par_vertex_slots().filter_map(vote).collect();
        cast.into_iter().for_each(|(patch, vote)| votes[patch as usize] += vote);
        let labels = || patches.labels.iter().map(|&patch| patch as usize);
        labels().zip(self.faces).for_each(|(patch, &face)| areas[patch] += area_normal(face).norm() / 2.0);
        for (face, patch) in labels().enumerate() {
            self.stays[face] &= areas[patch] > LEAST_AREA && votes[patch].abs() > SHOWING * areas[patch];
            self.is_turned[face] = votes[patch] < 0.0;
        }
    }

    fn point_at(&self, (edge, share): (HalfEdge, f64)) -> Point {
        let face = self.faces[edge.face()];
        face[edge.corner()].lerp(&face[edge.next().corner()], share)
    }

    /// With the faces of the `new` surface that `stay`. Fails with the places at which the scan must give way.
    fn join(&self, new: &HalfEdgeMesh, points: &[Point], stay: &[bool]) -> Result<Graft, Vec<Point>> {
        let fates = self.stays.iter().zip(&self.is_turned).map(|(stays, &is_turned)| stays.then_some(is_turned));
        let mut graft =
            Graft { fates: fates.collect(), shore: Vec::new(), shore_points: Vec::new(), triangles: Vec::new() };
        let shores: Vec<Vec<u32>> =
            borders(self.mesh, &self.stays).iter().map(|edges| self.shore(edges, points.len(), &mut graft)).collect();
        let old = points.len();
        let points: Vec<Point> =
            points.iter().copied().chain(graft.shore_points.iter().map(|&at| self.point_at(at))).collect();
        let at = |vertex: u32| points[vertex as usize];

        let (edges, pieces) = (borders(new, stay), patches(new, stay));
        let piece_of = |border: usize| pieces.labels[edges[border][0].face()] as usize;
        let borders: Vec<Vec<u32>> =
            edges.iter().map(|edges| edges.iter().rev().map(|&edge| new.from(edge).0).collect()).collect();
        let on_borders: Vec<[usize; 2]> =
            (0..borders.len()).flat_map(|k| (0..borders[k].len()).map(move |place| [k, place])).collect();
        let border_point = |[border, place]: [usize; 2]| at(borders[border][place]);
        if on_borders.is_empty() || shores.is_empty() {
            return Err(points[old..].iter().copied().chain(on_borders.into_iter().map(border_point)).collect());
        }
        let (tree, shore_tree) =
            (KdTree::new(on_borders.iter().copied().map(border_point)), KdTree::new(points[old..].iter().copied()));
        let across = |&vertex: &u32| {
            let found = on_borders[tree.nearest(&at(vertex), 1).next()? as usize];
            Some(((border_point(found) - at(vertex)).norm(), found)).filter(|found| found.0 < LONGEST_RUNG)
        };

        let (mut faults, mut is_joined) = (Vec::new(), vec![false; borders.len()]);
        for mut shore in shores {
            let found: Vec<Option<(f64, [usize; 2])>> = shore.iter().map(across).collect();
            faults.extend(shore.iter().zip(&found).filter(|(_, found)| found.is_none()).map(|(&vertex, _)| at(vertex)));
            let mut met: Vec<usize> = found.iter().flatten().map(|(_, [border, _])| *border).collect();
            met.sort_unstable();
            let Some(&[partner, ..]) = met.chunk_by(|a, b| a == b).max_by_key(|same| same.len()) else { continue };
            let with_partner = found
                .iter()
                .zip(0..)
                .filter_map(|(found, k)| found.filter(|it| it.1[0] == partner).map(|it| (it.0, k, it.1[1])));
            let (_, own_start, start) = with_partner.min_by(|a, b| a.0.total_cmp(&b.0)).expect("it was met");
            // Where the nearest border changes, two are tangled.
            let others = found.iter().zip(&shore).filter(|(found, _)| found.is_some_and(|it| it.1[0] != partner));
            let others: Vec<Point> = others.map(|(_, &vertex)| at(vertex)).collect();
            let mut border = borders[partner].clone();
            shore.rotate_left(own_start);
            border.rotate_left(start);
            let up = |&vertex: &u32| {
                let face = graft.shore_points[vertex as usize - old].0.face();
                unit_normal(self.faces[face]) * if self.is_turned[face] { -1.0 } else { 1.0 }
            };
            match zip(&points, [&shore, &border], &shore.iter().map(up).collect::<Vec<_>>(), LONGEST_RUNG) {
                Ok(_) if is_joined[partner] => faults.extend(shore.iter().map(|&vertex| at(vertex))),
                Ok(strip) => graft.triangles.extend(strip),
                Err(place) => faults.extend(others.into_iter().chain([place])),
            }
            is_joined[partner] = true;
        }
        // A piece that no strip reaches only bridged a crevice of the scan, unless it is a part of its own.
        let mut is_wanted = vec![true; pieces.count];
        (0..borders.len()).for_each(|border| is_wanted[piece_of(border)] = false);
        (0..borders.len()).for_each(|border| is_wanted[piece_of(border)] |= is_joined[border]);
        for border in (0..borders.len()).filter(|&border| is_wanted[piece_of(border)]) {
            let is_alone = |point: &Point| {
                shore_tree.nearest(point, 1).all(|k| (points[old + k as usize] - point).norm() >= LONGEST_RUNG)
            };
            faults.extend(
                borders[border].iter().map(|&vertex| at(vertex)).filter(|point| !is_joined[border] || is_alone(point)),
            );
        }
        let left = new.faces().filter(|&face| stay[face] && is_wanted[pieces.labels[face] as usize]);
        graft.triangles.extend(left.map(|face| new.triangle(face)));
        if faults.is_empty() { Ok(graft) } else { Err(faults) }
    }

    /// Adds one border to the `graft`, whose points are numbered from `first`. Gives them with the scan to their left.
    fn shore(&self, edges: &[HalfEdge], first: usize, graft: &mut Graft) -> Vec<u32> {
        let next = |graft: &Graft| (first + graft.shore_points.len()) as u32;
        let start = next(graft);
        for &edge in edges {
            let length = (self.point_at((edge, 1.0)) - self.point_at((edge, 0.0))).norm();
            let steps = ((length / LONGEST_EDGE).ceil() as u32).max(1);
            graft.shore.push((edge, (next(graft)..=next(graft) + steps).collect()));
            graft.shore_points.extend((0..steps).map(|step| (edge, f64::from(step) / f64::from(steps))));
        }
        *graft.shore.last_mut().and_then(|(_, along)| along.last_mut()).expect("a border has edges") = start;
        let points = start..next(graft);
        if self.is_turned[edges[0].face()] { points.rev().collect() } else { points.collect() }
    }
}

fn is_border(mesh: &HalfEdgeMesh, stays: &[bool], edge: HalfEdge) -> bool {
    stays[edge.face()] && !mesh.twin(edge).is_some_and(|twin| stays[twin.face()])
}

/// Drops faces until the border has no tooth, and nowhere touches itself.
fn tidy(mesh: &HalfEdgeMesh, stays: &mut [bool]) {
    let mut suspects: Vec<HalfEdge> = mesh.par_half_edges().filter(|&edge| is_border(mesh, stays, edge)).collect();
    while let Some(edge) = suspects.pop() {
        let is_open = |edge: &HalfEdge| is_border(mesh, stays, *edge);
        let fan = mesh.outgoing(mesh.from(edge));
        let doomed: Vec<Face> = match () {
            () if edge.face().half_edges().into_iter().filter(is_open).count() > 1 => vec![edge.face()],
            () if fan.clone().filter(is_open).count() > 1 => fan.map(HalfEdge::face).collect(),
            () => continue,
        };
        for face in doomed.into_iter().filter(|&face| std::mem::take(&mut stays[face])) {
            suspects.extend(face.half_edges().into_iter().filter_map(|side| mesh.twin(side)));
        }
    }
}

/// The boundary loops of the faces that stay.
fn borders(mesh: &HalfEdgeMesh, stays: &[bool]) -> Vec<Vec<HalfEdge>> {
    let (mut part, faces): (_, Vec<Face>) = (mesh.clone(), mesh.faces().filter(|&face| stays[face]).collect());
    part.retain(|face| stays[face]);
    let mut loops = part.boundary_loops();
    loops.iter_mut().flatten().for_each(|edge| *edge = faces[edge.face()].half_edges()[edge.corner()]);
    loops
}

/// Of the faces that stay. Each of the others is alone.
fn patches(mesh: &HalfEdgeMesh, stays: &[bool]) -> Components {
    let pairs = mesh.edges().filter_map(|edge| Some([edge.face(), mesh.twin(edge)?.face()]));
    Components::of_links(stays.len(), pairs.filter(|&[a, b]| stays[a] && stays[b]).map(|pair| pair.map(|face| face.0)))
}
