//! The triangles around each vertex, and what follows from them about edges.

use super::shape::{Shape, unit};

pub struct Adjacency {
    starts: Vec<u32>,
    faces: Vec<u32>,
}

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

impl Adjacency {
    pub fn new(shape: &Shape) -> Self {
        let mut starts = vec![0; shape.positions.len() + 1];
        for &v in shape.triangles.iter().flatten() {
            starts[v as usize + 1] += 1;
        }
        for v in 1..starts.len() {
            starts[v] += starts[v - 1];
        }
        let mut next = starts.clone();
        let mut faces = vec![0; 3 * shape.triangles.len()];
        for (face, triangle) in (0..).zip(&shape.triangles) {
            for &v in triangle {
                faces[next[v as usize] as usize] = face;
                next[v as usize] += 1;
            }
        }
        Self { starts, faces }
    }

    pub fn around(&self, vertex: u32) -> &[u32] {
        &self.faces[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    /// Every edge once, sorted by its ends, the lower end first.
    pub fn edges(&self, shape: &Shape) -> Vec<Edge> {
        let (mut edges, mut sides) = (Vec::new(), Vec::new());
        for a in 0..shape.positions.len() as u32 {
            sides.clear();
            for &face in self.around(a) {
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
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::cube;
    use super::*;

    #[test]
    fn a_cube_has_twelve_right_angles_and_six_diagonals() {
        let cube = cube();
        let edges = Adjacency::new(&cube).edges(&cube);
        assert_eq!(edges.len(), 18);
        assert_eq!(edges.iter().filter(|e| e.flatness(&cube).abs() < 1e-12).count(), 12);
        assert!(!edges.iter().any(Edge::is_border));
    }
}
