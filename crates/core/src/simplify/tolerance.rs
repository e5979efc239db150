//! Holds the result within a distance of the original.
//!
//! Each of the original's vertices and edge midpoints belongs to a face of the result that is near enough
//! (Klein, Liebich and Straßer 1996). A collapse must find them all a new one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;
use scanmend_geometry::decimation::Collapse;
use scanmend_geometry::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use scanmend_geometry::projection::{is_within, walk};
use scanmend_geometry::{NONE, Point, prefetch};

use super::original::Original;
use crate::meshing::mesh::Mesh;

/// Atomic, since collapses that share no face are worked on at once.
#[derive(Default)]
struct Index(AtomicU32);

impl Index {
    fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    fn set(&self, index: u32) {
        self.0.store(index, Relaxed);
    }
}

impl Clone for Index {
    fn clone(&self) -> Self {
        Self(self.get().into())
    }
}

#[derive(Clone)]
struct Link {
    next: Index,
    /// The face that the last collapse to be judged would give the probe.
    heir: Index,
}

#[derive(Clone)]
pub struct Tolerance<'a> {
    original: &'a Original,
    distance: f64,
    /// Each with a face of the original that it lies on.
    probes: Arc<Vec<(Point, Face)>>,
    /// A linked list of probes for each face.
    first: Vec<Index>,
    links: Vec<Link>,
}

impl<'a> Tolerance<'a> {
    pub fn new(original: &'a Original, distance: f64) -> Self {
        let Original { mesh, points, .. } = original;
        let of_edge = |edge: HalfEdge| {
            let [from, to] = mesh.ends(edge);
            let vertex = (original.face_at(from) == edge.face()).then(|| points[from]);
            let middle = mesh.is_first_half(edge).then(|| (points[from] + points[to]) / 2.0);
            vertex.into_iter().chain(middle).map(move |probe| (probe, edge.face()))
        };
        let mut probes = Vec::with_capacity(4 * points.len() + mesh.face_slots() / 8);
        mesh.half_edges().flat_map(of_edge).for_each(|probe| probes.push(probe));
        let first = vec![Index(NONE.into()); mesh.face_slots()];
        let links = vec![Link { next: Index::default(), heir: Index::default() }; probes.len()];
        let tolerance = Self { original, distance, probes: Arc::new(probes), first, links };
        tolerance.probes.iter().zip(0..).for_each(|(&(_, face), probe)| tolerance.give(probe, face));
        tolerance
    }

    fn give(&self, probe: u32, face: Face) {
        self.links[probe as usize].next.set(self.first[face].get());
        self.first[face].set(probe);
    }

    /// Adds the probes of some faces, each with its face's place among them. The lists take turns, so that the waits
    /// for their links overlap.
    fn gather(&self, faces: impl Iterator<Item = Face>, probes: &mut Vec<(u32, u32)>) {
        probes.extend(faces.map(|face| self.first[face].get()).zip(0..).filter(|&(probe, _)| probe != NONE));
        let mut done = 0;
        while let Some(&(probe, place)) = probes.get(done) {
            prefetch(&raw const self.probes[probe as usize]);
            let next = self.links[probe as usize].next.get();
            if next != NONE {
                prefetch(&raw const self.links[next as usize]);
                probes.push((next, place));
            }
            done += 1;
        }
    }

    /// Hands on the probes of collapses that were [allowed](Self::allows) in this pass, and are about to be made.
    pub fn commit(&self, mesh: &HalfEdgeMesh, collapses: &[Collapse]) {
        collapses.par_iter().with_min_len(64).for_each_init(Vec::new, |probes, collapse| {
            self.gather(collapse.faces(mesh), probes);
            collapse.faces(mesh).for_each(|face| self.first[face].set(NONE));
            probes.drain(..).for_each(|(probe, _)| self.give(probe, Face(self.links[probe as usize].heir.get())));
        });
    }

    /// `places` has each face's new index.
    pub fn renumbered(mut self, places: &[u32]) -> Self {
        let mut places = places.iter();
        self.first.retain(|_| places.next() != Some(&NONE));
        self
    }

    /// For each vertex of a decimated mesh, whether it or one of its faces is too far, now that some `have_moved`.
    pub fn exceeded(&self, mesh: &Mesh, have_moved: &[bool]) -> Vec<bool> {
        let is_far = |face: Face| {
            let corners = mesh.face_points(face);
            // A probe may have slid onto the next face.
            let is_held = |probe: u32| {
                self.is_near(probe, &corners)
                    || mesh.adjacent(face).any(|other| self.is_near(probe, &mesh.face_points(other)))
            };
            let is_changed = |face: Face| mesh.corners(face, have_moved).contains(&true);
            (is_changed(face) || mesh.adjacent(face).any(is_changed)) && !self.probes_of(face).all(is_held)
        };
        let far: Vec<bool> = mesh.par_face_slots().map(is_far).collect();
        let has_strayed = |vertex: Vertex| {
            let (point, probes) =
                (&mesh.points[vertex], mesh.outgoing(vertex).flat_map(|edge| self.probes_of(edge.face())));
            let nearest = probes
                .fold(self.site(point, Vertex(mesh.sites[vertex])), |best, probe| self.nearer(point, best, probe));
            !self.is_near_original(point, nearest)
        };
        let is_exceeded = |vertex: Vertex| {
            mesh.outgoing(vertex).any(|edge| far[edge.face()]) || have_moved[vertex] && has_strayed(vertex)
        };
        mesh.par_vertex_slots().map(is_exceeded).collect()
    }

    /// Whether each probe round a collapse finds a new face, and its vertex stays near the original.
    pub fn allows(&self, mesh: &HalfEdgeMesh, points: &[Point], collapse: &Collapse) -> bool {
        let (mut new, mut removed) = (Vec::with_capacity(12), [None; 2]);
        for face in collapse.faces(mesh) {
            match collapse.corners_after(mesh, points, face) {
                Some(corners) => new.push((face, corners)),
                None => removed = [Some(face), removed[0]],
            }
        }
        let mut probes = Vec::with_capacity(256);
        self.gather(new.iter().map(|own| own.0).chain(removed.into_iter().flatten()), &mut probes);
        // For each face, the one that has last taken a probe of it.
        let mut takers: Vec<usize> = (0..new.len() + 2).map(|index| index % new.len().max(1)).collect();
        let mut nearest = self.site(&collapse.position, collapse.kept);
        for (probe, index) in probes {
            let (taker, count) = (&mut takers[index as usize], new.len());
            let mut outward =
                (0..count).map(|step| *taker + if step % 2 == 0 { step / 2 } else { count - step.div_ceil(2) });
            let wrapped = |place: usize| if place < count { place } else { place - count };
            let Some(found) = outward.find(|&place| self.is_near(probe, &new[wrapped(place)].1)) else { return false };
            *taker = wrapped(found);
            self.links[probe as usize].heir.set(new[*taker].0.0);
            nearest = self.nearer(&collapse.position, nearest, probe);
        }
        let stays = collapse.position == points[collapse.kept];
        (stays || self.is_near_original(&collapse.position, nearest)) && self.keeps_line(mesh, collapse)
    }

    /// Whether the border or seam that a collapse shortens stays near its vertices. Those of a notch
    /// would lie on the face that covers it.
    fn keeps_line(&self, mesh: &HalfEdgeMesh, collapse: &Collapse) -> bool {
        let (Original { mesh: whole, points, .. }, gone) = (self.original, collapse.gone);
        let Some(ahead) = whole.outgoing(gone).find(|&edge| whole.is_border_or_seam(edge)) else { return true };
        let sides = mesh.outgoing(gone).map(HalfEdge::previous).filter(|&edge| mesh.is_border_or_seam(edge));
        let end = whole.along_seam(ahead).map(|edge| whole.to(edge)).find(|&vertex| mesh.has_vertex(vertex));
        let start = sides.map(|edge| mesh.from(edge)).find(|&vertex| Some(vertex) != end);
        let (Some(start), Some(end)) = (start, end) else { return false };
        let segment = [points[start], points[end], points[end]];
        let is_near = |vertex: Vertex| is_within(&points[vertex], &segment, self.distance);
        let path = |first| whole.along_seam(first).map(|edge| whole.to(edge));
        let leads_here = |&first: &HalfEdge| path(first).find(|&vertex| mesh.has_vertex(vertex)) == Some(gone);
        let first = whole.outgoing(start).filter(|&edge| whole.is_border_or_seam(edge)).find(leads_here);
        first.is_some_and(|first| path(first).take_while(|&vertex| vertex != end).all(is_near))
    }

    /// The squared distance from `point` to a vertex of the original, and a face there.
    fn site(&self, point: &Point, vertex: Vertex) -> (f64, Face) {
        ((point - self.original.points[vertex]).norm_squared(), self.original.face_at(vertex))
    }

    /// The same for a probe, if that is nearer than the `best` so far.
    #[inline]
    fn nearer(&self, point: &Point, best: (f64, Face), probe: u32) -> (f64, Face) {
        let (place, face) = self.probes[probe as usize];
        let squared = (point - place).norm_squared();
        if squared < best.0 { (squared, face) } else { best }
    }

    fn is_near_original(&self, point: &Point, (squared, face): (f64, Face)) -> bool {
        let (Original { mesh, points, .. }, most) = (self.original, self.distance * self.distance);
        squared <= most
            || is_within(point, &self.original.face_points(face), self.distance)
            || walk(mesh, points, point, face, self.distance).squared_distance <= most
    }

    #[inline]
    fn is_near(&self, probe: u32, corners: &[Point; 3]) -> bool {
        is_within(&self.probes[probe as usize].0, corners, self.distance)
    }

    fn probes_of(&self, face: Face) -> impl Iterator<Item = u32> {
        let linked = |probe: u32| (probe != NONE).then_some(probe);
        std::iter::successors(linked(self.first[face].get()), move |&probe| {
            linked(self.links[probe as usize].next.get())
        })
    }
}
