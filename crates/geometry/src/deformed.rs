//! A surface with its vertices moved, and the local shape that follows from that.

use rayon::prelude::*;

use crate::cloud::{thinnest, upper_half};
use crate::{Offset, Point, Surface, Triangle, area_normal, scatter};

const PINNED_MARK: f32 = 1.5;
/// Vertices that are set at once.
const BLOCK: usize = 64;

/// All that a patch reads of one vertex, in one cache line. Lengths are in the surface's unit.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct VertexState {
    pub position: Point,
    /// From the vertex's place in the input to `position`.
    pub moved: Offset,
    /// Area-weighted; shorter than 1 where the faces have next to no area. In a cloud, that of the ring's plane.
    pub normal: Offset,
    /// From `position` to the mean of its ring.
    pub umbrella: Offset,
    /// 1 on an open border, else 0; less by [`PINNED_MARK`] if the vertex is pinned.
    pub mark: f32,
}

#[derive(Debug, Clone, Default)]
pub struct Deformed {
    pub nodes: Vec<VertexState>,
    /// Each triangle's normal, as long as twice its area.
    pub area_normals: Vec<Offset>,
}

/// Added to an area normal's squared length before normalising, so that a sliver's normal fades
/// out rather than spins.
#[inline(always)]
pub fn normal_softness(spacing: f32) -> f32 {
    let area = 0.04 * spacing * spacing;
    area * area
}

/// The normal that a [`VertexState`] of a mesh has.
#[inline(always)]
pub fn vertex_normal(surface: &Surface, area_normals: &[Offset], vertex: usize) -> Offset {
    let sum = surface.vertex_faces[vertex].iter().fold(Offset::zeros(), |sum, &face| sum + area_normals[face as usize]);
    sum / (sum.norm_squared() + normal_softness(surface.spacing[vertex])).sqrt()
}

/// As nalgebra's cast, which is not always inlined.
#[inline(always)]
fn narrowed(way: Point) -> Offset {
    Offset::new(way.x as f32, way.y as f32, way.z as f32)
}

impl Surface {
    #[inline(always)]
    fn moved_point(&self, moves: &[Offset], vertex: u32) -> Point {
        let (point, by) = (&self.points[vertex as usize], &moves[vertex as usize]);
        Point::new(point.x + f64::from(by.x), point.y + f64::from(by.y), point.z + f64::from(by.z))
    }

    #[inline(always)]
    fn area_normal(&self, moves: &[Offset], &[a, b, c]: &Triangle) -> Offset {
        narrowed(area_normal([self.moved_point(moves, a), self.moved_point(moves, b), self.moved_point(moves, c)]))
    }

    /// Each triangle's normal after `moves`, as long as twice its area.
    pub fn area_normals(&self, moves: &[Offset]) -> Vec<Offset> {
        self.triangles.par_iter().map(|triangle| self.area_normal(moves, triangle)).collect()
    }

    pub fn vertex_normals(&self, area_normals: &[Offset]) -> Vec<Offset> {
        (0..self.points.len()).into_par_iter().map(|vertex| vertex_normal(self, area_normals, vertex)).collect()
    }
}

impl Deformed {
    /// The surface as it was given.
    pub fn at_rest(surface: &Surface) -> Self {
        Self::new(surface, &vec![Offset::zeros(); surface.points.len()])
    }

    pub fn new(surface: &Surface, moves: &[Offset]) -> Self {
        let mut deformed = Self::default();
        deformed.set(surface, moves);
        deformed
    }

    pub fn moves(&self) -> Vec<Offset> {
        self.nodes.par_iter().map(|node| node.moved).collect()
    }

    /// The same as [`Deformed::new`], in the memory that it has.
    pub fn set(&mut self, surface: &Surface, moves: &[Offset]) {
        let faces = surface.triangles.par_iter().map(|triangle| surface.area_normal(moves, triangle));
        faces.collect_into_vec(&mut self.area_normals);
        self.nodes.truncate(moves.len());
        self.nodes.par_extend(rayon::iter::repeat_n(VertexState::default(), moves.len() - self.nodes.len()));
        self.nodes.par_chunks_mut(BLOCK).enumerate().for_each(|(block, nodes)| {
            crate::vectorised(
                #[inline(always)]
                || set_block(surface, (moves, &self.area_normals), block * BLOCK, nodes),
            );
        });
    }
}

#[inline(always)]
fn set_block(
    surface: &Surface,
    (moves, area_normals): (&[Offset], &[Offset]),
    first: usize,
    nodes: &mut [VertexState],
) {
    // A cloud's planes are fitted side by side, since each is a long chain of steps.
    let mut scatters = [[0.0; BLOCK]; 6];
    for (lane, node) in nodes.iter_mut().enumerate() {
        let vertex = first + lane;
        let (ring, position) = (&surface.rings[vertex], surface.moved_point(moves, vertex as u32));
        let (mut towards_ring, mut normal) = (Point::zeros(), Offset::zeros());
        let ways = ring.iter().map(|&other| surface.moved_point(moves, other) - position);
        if surface.is_cloud() {
            let spread = scatter(ways.inspect(|way| towards_ring += way).map(narrowed)).0;
            scatters.iter_mut().zip(upper_half(&spread)).for_each(|(entries, entry)| entries[lane] = entry);
        } else {
            ways.for_each(|way| towards_ring += way);
            normal = vertex_normal(surface, area_normals, vertex);
        }
        *node = VertexState {
            position,
            moved: moves[vertex],
            normal,
            umbrella: narrowed(towards_ring) / ring.len().max(1) as f32,
            mark: f32::from(surface.on_border[vertex]) - PINNED_MARK * f32::from(surface.pinned[vertex]),
        };
    }
    if surface.is_cloud() {
        let ([xx, yy, zz, xy, xz, yz], [mut x, mut y, mut z]) = (&scatters, [[0.0; BLOCK]; 3]);
        for lane in 0..BLOCK {
            [x[lane], y[lane], z[lane]] = thinnest([xx[lane], yy[lane], zz[lane], xy[lane], xz[lane], yz[lane]]);
        }
        nodes.iter_mut().enumerate().for_each(|(lane, node)| node.normal = Offset::new(x[lane], y[lane], z[lane]));
    }
}
