//! What a collapse costs, where it puts its vertex, and whether the faces round it allow it.

use rayon::prelude::*;

use super::quadric::Quadric;
use super::{Collapse, Decimation, Placement};
use crate::half_edge::{HalfEdge, HalfEdgeMesh, Vertex};
use crate::{Point, area_normal, prefetch, triangle_quality, unit_normal};

/// How much more a border resists moving sideways than the surface resists moving off its plane.
const BORDER_WEIGHT: f64 = 4.0;
/// The same for a seam, which leaves the shape as it is, but should stay within its texture's margin.
const SEAM_WEIGHT: f64 = 0.05;
const DAMPING: f64 = 1e-4;
/// The normal of a face of less quality is rounding noise.
const DEGENERATE: f64 = 1e-7;

/// From the freest to the least free.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Inner,
    /// On one border or seam, along which it may be removed. It never moves.
    OnLine,
    /// Where borders and seams meet or end.
    Junction,
    Locked,
}

pub struct Costs<'a> {
    options: &'a Decimation<'a>,
    roles: Vec<Role>,
    /// Each is measured from its vertex.
    quadrics: Vec<Quadric>,
}

impl<'a> Costs<'a> {
    pub fn new(mesh: &HalfEdgeMesh, points: &[Point], options: &'a Decimation) -> Self {
        let study = |vertex: Vertex| {
            let (mut quadric, mut sides) = (Quadric::default(), 0);
            for edge in mesh.outgoing(vertex) {
                let corners = mesh.corners(edge.face(), points);
                let normal = area_normal(corners);
                quadric.add_plane(&normal, 0.5 / normal.norm().max(1e-150));
                for side in [edge, edge.previous()].into_iter().filter(|&side| mesh.is_border_or_seam(side)) {
                    let across = unit_normal(corners).cross(&(points[mesh.to(side)] - points[mesh.from(side)]));
                    quadric.add_plane(&across, if mesh.is_border(side) { BORDER_WEIGHT } else { SEAM_WEIGHT });
                    sides += if mesh.is_border(side) { 2 } else { 1 };
                }
            }
            let role = match sides {
                _ if options.locked.is_some_and(|locked| locked[vertex]) => Role::Locked,
                0 => Role::Inner,
                4 => Role::OnLine,
                _ => Role::Junction,
            };
            (role, quadric)
        };
        let (roles, quadrics) = mesh.par_vertex_slots().map(study).unzip();
        Self { options, roles, quadrics }
    }

    /// Asks for what an offer at this vertex will read.
    #[inline]
    pub fn prefetch(&self, points: &[Point], vertex: Vertex) {
        let quadric = &raw const self.quadrics[vertex];
        prefetch(quadric);
        prefetch(quadric.wrapping_byte_add(size_of::<Quadric>() - 1));
        prefetch(&raw const points[vertex]);
    }

    /// The best way to collapse an edge, and its cost. `None` if both ends must stay.
    #[inline]
    pub fn offer(&self, mesh: &HalfEdgeMesh, points: &[Point], edge: HalfEdge) -> Option<(Collapse, f32)> {
        let [a, b] = mesh.ends(edge);
        let may_go = |role: Role| role == Role::Inner || (role == Role::OnLine && mesh.is_border_or_seam(edge));
        let (roles, half) = ([self.roles[a], self.roles[b]], (points[b] - points[a]) * 0.5);
        let quadric = self.quadrics[a].seen_from(&half).plus(&self.quadrics[b].seen_from(&-half));
        let squared_length = 4.0 * half.norm_squared();
        let (gone, kept, position, error) = match [may_go(roles[0]), may_go(roles[1])] {
            [false, false] => return None,
            _ if roles == [Role::Inner; 2] && self.options.placement == Placement::Optimal => {
                let step = Some(quadric.minimum(DAMPING)).filter(|step| step.norm_squared() < squared_length);
                let step = step.unwrap_or_default();
                (a, b, points[a] + half + step, quadric.error(&step))
            }
            [true, b_may_go] if !b_may_go || quadric.error(&half) <= quadric.error(&-half) => {
                (a, b, points[b], quadric.error(&half))
            }
            _ => (b, a, points[a], quadric.error(&-half)),
        };
        let mut cost = error + self.options.evenness * squared_length * squared_length;
        if let Some(spacings) = self.options.spacings {
            cost /= f64::from(spacings[a] + spacings[b]).powi(4);
        }
        // The root keeps fourth powers of lengths within the range of `f32`.
        Some((Collapse { edge, gone, kept, position }, cost.sqrt() as f32))
    }

    /// What thin faces multiply the cost by. `None` if the collapse would spoil the mesh.
    pub fn penalty(&self, mesh: &HalfEdgeMesh, points: &[Point], collapse: &Collapse) -> Option<f32> {
        let (Collapse { edge, gone, kept, .. }, options) = (*collapse, self.options);
        let is_locked = |vertex: Vertex| self.roles[vertex] == Role::Locked;
        let apexes = [edge, mesh.twin(edge).unwrap_or(edge)].map(|half| mesh.opposite(half));
        let is_new_pair = |other: Vertex| other != kept && !apexes.contains(&other) && is_locked(other);
        if !mesh.can_collapse(edge) || (is_locked(kept) && mesh.neighbours(gone).any(is_new_pair)) {
            return None;
        }
        let mut worst = options.quality;
        for face in collapse.faces(mesh) {
            let before = mesh.corners(face, points);
            let Some(after) = collapse.corners_after(mesh, points, face).filter(|after| *after != before) else {
                continue;
            };
            let (old, new) = (area_normal(before), area_normal(after));
            let agreement = old.dot(&new);
            let is_turned =
                agreement * agreement.abs() <= options.least_cosine.powi(2) * old.norm_squared() * new.norm_squared();
            if is_turned && triangle_quality(before) > DEGENERATE {
                return None;
            }
            let quality = triangle_quality(after);
            if quality < options.least_quality && quality < triangle_quality(before) {
                return None;
            }
            worst = worst.min(quality);
        }
        Some((options.quality / worst.max(DEGENERATE)).max(1.0) as f32)
    }

    /// Before the kept vertex moves.
    #[inline]
    pub fn merge(&mut self, points: &[Point], &Collapse { gone, kept, position, .. }: &Collapse) {
        let moved = |vertex: Vertex| self.quadrics[vertex].seen_from(&(position - points[vertex]));
        self.quadrics[kept] = moved(gone).plus(&moved(kept));
    }
}
