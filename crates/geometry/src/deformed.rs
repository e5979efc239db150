//! A surface with its vertices moved, and the local shape that follows from that.

use rayon::prelude::*;

use crate::{Offset, Point, Surface, area_normal, corners, pca_normal, scatter};

const PINNED_MARK: f32 = 1.5;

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
    /// The nodes' moves and positions again, which are quicker to read here.
    moves: Vec<Offset>,
    points: Vec<Point>,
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
    let sum: Offset = surface.vertex_faces[vertex].iter().map(|&face| area_normals[face as usize]).sum();
    sum / (sum.norm_squared() + normal_softness(surface.spacing[vertex])).sqrt()
}

impl Deformed {
    /// The surface as it was given.
    pub fn at_rest(surface: &Surface) -> Self {
        Self::new(surface, &vec![Offset::zeros(); surface.points.len()])
    }

    pub fn new(surface: &Surface, moved: &[Offset]) -> Self {
        let mut deformed = Self { moves: moved.par_iter().copied().collect(), ..Self::default() };
        deformed.shift(surface, |_| Offset::zeros());
        deformed
    }

    pub fn moves(&self) -> Vec<Offset> {
        self.moves.par_iter().copied().collect()
    }

    #[inline]
    pub fn moved(&self, vertex: usize) -> Offset {
        self.moves[vertex]
    }

    /// Moves each vertex farther, by `step`.
    pub fn shift(&mut self, surface: &Surface, step: impl Fn(usize) -> Offset + Sync) {
        let Self { nodes, area_normals, moves, points } = self;
        let place = |(vertex, moved): (usize, &mut Offset)| {
            *moved += step(vertex);
            surface.points[vertex] + moved.cast()
        };
        moves.par_iter_mut().enumerate().map(place).collect_into_vec(points);
        surface
            .triangles
            .par_iter()
            .map(|triangle| area_normal(corners(points, triangle)).cast())
            .collect_into_vec(area_normals);
        let state = |(vertex, &moved): (usize, &Offset)| {
            let (position, ring) = (points[vertex], &surface.rings[vertex]);
            let towards_ring: Point = ring.iter().map(|&other| points[other as usize] - position).sum();
            VertexState {
                position,
                moved,
                normal: if surface.is_cloud() {
                    pca_normal(scatter(ring.iter().map(|&other| (points[other as usize] - position).cast())).0)
                } else {
                    vertex_normal(surface, area_normals, vertex)
                },
                umbrella: towards_ring.cast() / ring.len().max(1) as f32,
                mark: f32::from(surface.on_border[vertex]) - PINNED_MARK * f32::from(surface.pinned[vertex]),
            }
        };
        moves.par_iter().enumerate().map(state).collect_into_vec(nodes);
    }
}
