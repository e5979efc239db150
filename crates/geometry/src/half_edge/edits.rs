//! Flip, split and collapse, and the tests of whether they leave a manifold. None looks at positions.

use super::{Face, HalfEdge, HalfEdgeMesh, Vertex};
use crate::{NONE, Triangle};

impl HalfEdgeMesh {
    /// Whether it is neither a border nor a seam, and its opposite vertices are not joined yet.
    pub fn can_flip(&self, edge: HalfEdge) -> bool {
        let Some(twin) = self.twin(edge).filter(|_| !self.is_seam(edge)) else { return false };
        let (left, right) = (self.opposite(edge), self.opposite(twin));
        left != right && !self.are_joined(left, right)
    }

    /// Turns the faces `a b c` and `b a d` into `a d c` and `b c d`, where `edge` runs from `a` to `b`.
    /// Returns the half-edge from `d` to `c`. [`Self::can_flip`] must hold.
    pub fn flip(&mut self, edge: HalfEdge) -> HalfEdge {
        let twin = self.twin(edge).expect("a border is not flipped");
        let halves = [(edge, twin), (twin, edge)].map(|(own, other)| {
            let side = other.next();
            (own, side, self.twin(side), self.is_seam(side), self.from(own), self.opposite(other))
        });
        for (own, side, beyond, is_seam, start, apex) in halves {
            self.triangles.as_flattened_mut()[own.next()] = apex.0;
            self.join(Some(own), beyond, is_seam);
            if self.outgoing[start] == side.0 {
                self.outgoing[start] = own.0;
            }
        }
        self.join(Some(edge.next()), Some(twin.next()), false);
        edge.next()
    }

    /// Puts a new vertex, which takes the next index, on an edge. `edge` then ends at it, and a new face
    /// is appended for its own and then for its twin's.
    pub fn split(&mut self, edge: HalfEdge) -> Vertex {
        let (middle, twin, is_seam) = (Vertex(self.outgoing.len() as u32), self.twin(edge), self.is_seam(edge));
        let rest = self.split_face(edge, middle);
        let twin_rest = twin.map(|twin| self.split_face(twin, middle));
        self.join(Some(edge), twin_rest, is_seam);
        self.join(Some(rest), twin, is_seam);
        self.outgoing.push(rest.0);
        middle
    }

    /// Returns the half-edge from `middle` to the old end of `edge`.
    fn split_face(&mut self, edge: HalfEdge, middle: Vertex) -> HalfEdge {
        let (end, side) = (self.to(edge), edge.next());
        let [rest, new_side, spoke] = self.push([middle.0, end.0, self.opposite(edge).0]).half_edges();
        self.triangles.as_flattened_mut()[side] = middle.0;
        self.join(Some(new_side), self.twin(side), self.is_seam(side));
        self.join(Some(side), Some(spoke), false);
        if self.outgoing[end] == side.0 {
            self.outgoing[end] = new_side.0;
        }
        rest
    }

    fn push(&mut self, triangle: Triangle) -> Face {
        self.triangles.push(triangle);
        self.twins.extend([NONE; 3]);
        if !self.seams.is_empty() {
            self.seams.extend([false; 3]);
        }
        Face(self.triangles.len() as u32 - 1)
    }

    /// The link condition (Dey and others 1999), which keeps the topology. It also keeps a last triangle
    /// or tetrahedron, and never lays one seam or border on another.
    pub fn can_collapse(&self, edge: HalfEdge) -> bool {
        let ([a, b], twin) = (self.ends(edge), self.twin(edge));
        let merges = |half: HalfEdge| self.is_border_or_seam(half.next()) && self.is_border_or_seam(half.previous());
        if merges(edge) || twin.is_some_and(|twin| merges(twin) || (self.is_on_border(a) && self.is_on_border(b))) {
            return false;
        }
        let apexes = [self.opposite(edge), self.opposite(twin.unwrap_or(edge))];
        let is_further = |vertex: &Vertex| *vertex != a && *vertex != b && !apexes.contains(vertex);
        // One bit for each neighbour spares most of the searches.
        let bit = |vertex: Vertex| 1u64 << (vertex.0 % 64);
        let [own, other] =
            [a, b].map(|end| self.neighbours(end).filter(is_further).fold(0, |bits, vertex| bits | bit(vertex)));
        let is_shared = |vertex: Vertex| own & bit(vertex) != 0 && self.are_joined(a, vertex);
        own | other != 0
            && (twin.is_none() || apexes[0] != apexes[1])
            && (own & other == 0 || !self.neighbours(b).filter(is_further).any(is_shared))
    }

    /// Merges the vertex that `edge` leaves into the one that it reaches, and removes the edge's faces.
    /// [`Self::can_collapse`] must hold.
    pub fn collapse(&mut self, edge: HalfEdge) {
        let [gone, kept] = self.ends(edge);
        self.merge(edge, gone, kept);
    }

    /// The same, but the vertex that `edge` leaves is the one that stays. A border has no twin to say that with.
    pub fn collapse_backwards(&mut self, edge: HalfEdge) {
        let [kept, gone] = self.ends(edge);
        self.merge(edge, gone, kept);
    }

    fn merge(&mut self, edge: HalfEdge, gone: Vertex, kept: Vertex) {
        let is_open = self.is_on_border(gone) || self.is_on_border(kept);
        let first = HalfEdge(std::mem::replace(&mut self.outgoing[gone], NONE));
        let mut coming = Some(first);
        while let Some(side) = coming {
            self.triangles.as_flattened_mut()[side] = kept.0;
            coming = self.twin(side.previous()).filter(|&next| next != first);
        }
        for half in [Some(edge), self.twin(edge)].into_iter().flatten() {
            let (apex, inward, outward) = (self.opposite(half), self.twin(half.next()), self.twin(half.previous()));
            self.join(inward, outward, self.is_seam(half.next()) || self.is_seam(half.previous()));
            if self.outgoing[apex] == half.previous().0 {
                self.outgoing[apex] = inward.expect("the face is no ear").0;
            }
            self.outgoing[kept] = outward.or(inward.map(HalfEdge::next)).expect("the face is no ear").0;
            self.triangles[half.face()] = [NONE; 3];
            self.removed_faces += 1;
        }
        if is_open {
            self.outgoing[kept] = self.first_of_fan(HalfEdge(self.outgoing[kept])).0;
        }
    }
}
