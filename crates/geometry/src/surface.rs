//! Any triangle mesh, tidied into the form that patches are cut from.

use std::ops::{Add, Div};

use rayon::prelude::*;

use crate::incident_edges::{IncidentEdge, edges_at, has_open_edge, is_plain, others};
use crate::memory::{self, MOST_ELEMENTS};
use crate::seams::{border_faces, snapped};
use crate::weld::weld;
use crate::winding::{face_adjacency, orient};
use crate::{Csr, Error, Offset, Point, Regions, Triangle, VertexOrder, corners};

/// The measured peak while a surface is built.
const BYTES_PER_TRIANGLE: f64 = 90.0;
/// Squares of lengths must not overflow.
const LARGEST_COORDINATE: f64 = 1e100;
/// Keeps fourth powers of local lengths within the range of `f32`.
pub(super) const LEAST_SPACING: f32 = 1e-7;

/// Welded, consistently wound, without unused vertices, and measured in mean edge lengths.
#[derive(Debug, Clone)]
pub struct Surface {
    pub points: Vec<Point>,
    pub triangles: Vec<Triangle>,
    /// The triangles at each vertex.
    pub vertex_faces: Csr,
    /// The vertices one edge away from each vertex.
    pub rings: Csr,
    pub on_border: Vec<bool>,
    /// The vertices that are known to be right, which no pass moves. None is, at first.
    pub pinned: Vec<bool>,
    /// The mean edge length within two rings of each vertex.
    pub spacing: Vec<f32>,
    pub regions: Regions,
    /// For each input vertex, its place in `points`, or [`NONE`](crate::NONE) if no face touches its position.
    pub index_of_input: Vec<u32>,
    /// Where the zero of `points` is in the input.
    pub origin: Point,
    /// The mean edge length in the input's units.
    pub unit: f64,
}

impl Surface {
    pub fn new(positions: &[[f64; 3]], triangles: &[Triangle]) -> Result<Self, Error> {
        Self::in_order(positions, triangles, None)
    }

    /// With the vertices in that `order` and its regions, if one is given.
    pub fn in_order(
        positions: &[[f64; 3]],
        triangles: &[Triangle],
        order: Option<&VertexOrder>,
    ) -> Result<Self, Error> {
        Self::check(positions, triangles)?;
        memory::check(BYTES_PER_TRIANGLE * triangles.len() as f64)?;
        Ok(Self::build(positions, triangles, order, true))
    }

    /// It welds and orients as [`OrientedMesh`](crate::OrientedMesh) does, but looks for neighbours only where it must.
    fn build(positions: &[[f64; 3]], given: &[Triangle], wanted: Option<&VertexOrder>, may_snap: bool) -> Self {
        let welded = weld(positions, given);
        let (VertexOrder { places: index_of_input, region_starts }, order) =
            wanted.map_or_else(|| VertexOrder::grown(&welded), |wanted| wanted.closed_up(&welded));
        let count = order.len();
        let mut triangles = by_earliest_corner(&welded.triangles, &index_of_input, count);
        drop(welded);

        let vertex_faces = Csr::vertex_faces(count, &triangles);
        let plain: Vec<bool> =
            (0..count).into_par_iter().map(|v| is_plain(v as u32, &vertex_faces[v], &triangles)).collect();
        let rings = Csr::of_sets(count, |vertex, ring| {
            let ends = vertex_faces[vertex].iter().map(|&face| others(&triangles[face as usize], vertex as u32));
            if plain[vertex] { ring.extend(ends.map(|[next, _]| next)) } else { ring.extend(ends.flatten()) }
        });
        let clashes = |edge: &[IncidentEdge]| matches!(edge, [a, b] if a.outward == b.outward);
        let is_mixed = (0..count)
            .into_par_iter()
            .filter(|&v| !plain[v])
            .map_init(Vec::new, |incident, v| edges_at(v as u32, &vertex_faces[v], &triangles, incident).any(clashes))
            .any(|clash| clash);
        if is_mixed {
            let mut across = face_adjacency(&triangles, &vertex_faces);
            orient(&mut triangles, &mut across);
        }
        let on_border: Vec<bool> = (0..count)
            .into_par_iter()
            .map_init(Vec::new, |incident, v| {
                !plain[v] && has_open_edge(v as u32, &vertex_faces[v], &triangles, incident)
            })
            .collect();

        let mut points: Vec<Point> = order.par_iter().map(|&old| positions[old as usize].into()).collect();
        let at_border = border_faces(&triangles, &vertex_faces, &on_border).into_iter();
        if may_snap && let Some(snapped) = snapped(positions, &index_of_input, &points, at_border) {
            drop((triangles, vertex_faces, rings, points));
            return Self::build(&snapped, given, wanted, false);
        }
        let lengths = edge_lengths(&points, &rings);
        let unit = (lengths.iter().sum::<f64>() / count as f64).max(1.0 / LARGEST_COORDINATE);
        let origin = points.first().copied().unwrap_or_default();
        points.par_iter_mut().for_each(|point| *point = (*point - origin) / unit);

        let regions = Regions::new(region_starts, &rings);
        let mut surface = Self {
            points,
            triangles,
            vertex_faces,
            rings,
            on_border,
            pinned: vec![false; count],
            spacing: Vec::new(),
            regions,
            index_of_input,
            origin,
            unit,
        };
        surface.set_spacing(&lengths, unit);
        surface
    }

    /// Brings `spacing` up to date with `points`.
    pub fn measure_spacing(&mut self) {
        self.set_spacing(&edge_lengths(&self.points, &self.rings), 1.0);
    }

    fn set_spacing(&mut self, lengths: &[f64], unit: f64) {
        let lengths: Vec<f32> = lengths.par_iter().map(|length| ((length / unit) as f32).max(LEAST_SPACING)).collect();
        self.spacing = self.ring_mean(&self.ring_mean(&lengths));
    }

    /// Refuses what [`Surface::new`] cannot take. Vertices that no triangle uses may hold anything.
    pub fn check(positions: &[[f64; 3]], triangles: &[Triangle]) -> Result<(), Error> {
        if positions.len().max(triangles.len()) > MOST_ELEMENTS {
            return Err(Error::TooLarge(MOST_ELEMENTS));
        }
        let is_sound = |position: &[f64; 3]| position.iter().all(|x| x.abs() <= LARGEST_COORDINATE);
        let last_used = triangles.as_flattened().iter().fold(0, |last, &vertex| vertex.max(last));
        if (last_used as usize) < positions.len() && positions.iter().all(is_sound) {
            return Ok(());
        }
        for (corner, &vertex) in triangles.as_flattened().iter().enumerate() {
            let Some(position) = positions.get(vertex as usize) else {
                return Err(Error::BadIndex { triangle: corner / 3, vertex, count: positions.len() });
            };
            if !is_sound(position) {
                return Err(Error::BadPosition(vertex as usize));
            }
        }
        Ok(())
    }

    pub fn moved_points(&self, moves: &[Offset]) -> Vec<Point> {
        self.points.par_iter().zip(moves).map(|(point, by)| point + by.cast()).collect()
    }

    /// What `work` gives for the surface after `moves`.
    pub fn while_moved<T>(&mut self, moves: &[Offset], work: impl FnOnce(&mut Self) -> T) -> T {
        let moved = self.moved_points(moves);
        let given = std::mem::replace(&mut self.points, moved);
        let result = work(self);
        self.points = given;
        result
    }

    /// The mean of `values` over each vertex and its ring.
    pub fn ring_mean<T>(&self, values: &[T]) -> Vec<T>
    where
        T: Copy + Send + Sync + Add<Output = T> + Div<f32, Output = T>,
    {
        let mean = |(vertex, &own): (usize, &T)| {
            let ring = &self.rings[vertex];
            ring.iter().fold(own, |sum, &other| sum + values[other as usize]) / (ring.len() + 1) as f32
        };
        values.par_iter().enumerate().map(mean).collect()
    }
}

/// The mean length of the edges at each vertex.
fn edge_lengths(points: &[Point], rings: &Csr) -> Vec<f64> {
    let mean = |v: usize| {
        rings[v].iter().map(|&other| (points[other as usize] - points[v]).norm()).sum::<f64>() / rings[v].len() as f64
    };
    (0..points.len()).into_par_iter().map(mean).collect()
}

/// The triangles over each vertex's new `place`, in the order of their earliest corners, which is spatial too.
fn by_earliest_corner(triangles: &[Triangle], place: &[u32], count: usize) -> Vec<Triangle> {
    let placed: Vec<Triangle> = triangles.par_iter().map(|triangle| corners(place, triangle)).collect();
    let by_earliest = Csr::of_keys(count, &placed, |&[a, b, c]| [a.min(b).min(c)]);
    by_earliest.items().par_iter().map(|&face| placed[face as usize]).collect()
}
