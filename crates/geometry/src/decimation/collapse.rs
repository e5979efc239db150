//! One edge collapse, before it is made.

use crate::half_edge::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use crate::{Point, Triangle};

#[derive(Debug, Clone, Copy)]
pub struct Collapse {
    /// It runs either way between the two vertices.
    pub edge: HalfEdge,
    pub gone: Vertex,
    pub kept: Vertex,
    /// Where the kept vertex goes.
    pub position: Point,
}

impl Collapse {
    /// The faces at either end of the edge, each once.
    #[inline]
    pub fn faces(&self, mesh: &HalfEdgeMesh) -> impl Iterator<Item = Face> + Clone {
        let is_further = |edge: &HalfEdge| mesh.to(*edge) != self.gone && mesh.opposite(*edge) != self.gone;
        mesh.outgoing(self.gone).chain(mesh.outgoing(self.kept).filter(is_further)).map(HalfEdge::face)
    }

    /// What one of them becomes. `None` if it is removed.
    #[inline]
    pub fn triangle_after(&self, mesh: &HalfEdgeMesh, face: Face) -> Option<Triangle> {
        let [a, b, c] = mesh.triangle(face).map(|vertex| if vertex == self.gone.0 { self.kept.0 } else { vertex });
        (a != b && b != c && c != a).then_some([a, b, c])
    }

    #[inline]
    pub fn point_after(&self, points: &[Point], vertex: u32) -> Point {
        if vertex == self.kept.0 { self.position } else { points[vertex as usize] }
    }

    #[inline]
    pub fn corners_after(&self, mesh: &HalfEdgeMesh, points: &[Point], face: Face) -> Option<[Point; 3]> {
        let [a, b, c] = self.triangle_after(mesh, face)?;
        Some([self.point_after(points, a), self.point_after(points, b), self.point_after(points, c)])
    }
}
