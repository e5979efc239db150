//! Seams: edges that are never flipped, and that stay marked through every edit.

use super::{HalfEdge, HalfEdgeMesh};

impl HalfEdgeMesh {
    #[inline]
    pub fn is_seam(&self, edge: HalfEdge) -> bool {
        self.seams.get(edge.0 as usize) == Some(&true)
    }

    #[inline]
    pub fn is_border_or_seam(&self, edge: HalfEdge) -> bool {
        self.is_border(edge) || self.is_seam(edge)
    }

    pub fn set_seam(&mut self, edge: HalfEdge) {
        self.seams.resize(self.twins.len(), false);
        self.join(Some(edge), self.twin(edge), true);
    }

    /// The twin, unless a seam lies between.
    #[inline]
    pub fn smooth_twin(&self, edge: HalfEdge) -> Option<HalfEdge> {
        self.twin(edge).filter(|_| !self.is_seam(edge))
    }

    /// The half-edges that leave the same vertex as `start`, with no seam or border between, beginning with it.
    pub fn wedge(&self, start: HalfEdge) -> impl Iterator<Item = HalfEdge> + Clone {
        let (mut coming, mut backwards) = (Some(start), false);
        std::iter::from_fn(move || {
            let edge = coming?;
            let before = |edge| self.smooth_twin(edge).map(HalfEdge::next);
            coming = if backwards { before(edge) } else { self.smooth_twin(edge.previous()) };
            if coming.is_none() && !backwards {
                (coming, backwards) = (before(start), true);
            }
            coming = coming.filter(|&edge| edge != start);
            Some(edge)
        })
    }

    /// Goes on without end along the seams and borders from `start`, which is on one, keeping its side of them.
    pub fn along_seam(&self, start: HalfEdge) -> impl Iterator<Item = HalfEdge> + Clone {
        let turns =
            |edge: &HalfEdge| std::iter::successors(Some(edge.next()), |&edge| Some(self.smooth_twin(edge)?.next()));
        std::iter::successors(Some(start), move |edge| turns(edge).last())
    }
}
