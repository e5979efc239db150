//! A shape's edges. It need not be a manifold.

use scanmend_geometry::Csr;

use super::shape::{Shape, unit};

/// An undirected edge.
pub struct Edge {
    pub ends: [u32; 2],
    /// Its two triangles. On a border or a non-manifold edge, one of its triangles twice.
    pub faces: [u32; 2],
}

impl Edge {
    pub fn is_border(&self) -> bool {
        self.faces[0] == self.faces[1]
    }

    /// The cosine of the dihedral angle, 1 where the surface is flat.
    pub fn flatness(&self, shape: &Shape) -> f64 {
        let [a, b] = self.faces.map(|f| unit(shape.area_normal(shape.triangles[f as usize])));
        a.dot(&b)
    }
}

/// Every edge once, sorted by its ends, the lower end first.
pub fn edges_of(shape: &Shape) -> Vec<Edge> {
    let vertex_faces = Csr::vertex_faces(shape.positions.len(), &shape.triangles);
    let (mut edges, mut sides) = (Vec::new(), Vec::new());
    for a in 0..shape.positions.len() as u32 {
        sides.clear();
        for &face in &vertex_faces[a as usize] {
            sides.extend(shape.triangles[face as usize].into_iter().filter(|&b| b > a).map(|b| (b, face)));
        }
        sides.sort_unstable();
        edges.extend(
            sides
                .chunk_by(|x, y| x.0 == y.0)
                .map(|run| Edge { ends: [a, run[0].0], faces: [run[0].1, run[usize::from(run.len() == 2)].1] }),
        );
    }
    edges
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::cube;
    use super::*;

    #[test]
    fn a_cube_has_twelve_right_angles_and_six_diagonals() {
        let cube = cube();
        let edges = edges_of(&cube);
        assert_eq!(edges.len(), 18);
        assert_eq!(edges.iter().filter(|e| e.flatness(&cube).abs() < 1e-12).count(), 12);
        assert!(!edges.iter().any(Edge::is_border));
    }
}
