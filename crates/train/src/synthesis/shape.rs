//! An indexed triangle mesh and its elementary measures.

use scanmend_geometry::weld;

use super::Vector;

/// An indexed triangle mesh, in any unit.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub positions: Vec<Vector>,
    pub triangles: Vec<[u32; 3]>,
}

/// The direction of `vector`, or zero if it has none.
pub(crate) fn unit(vector: Vector) -> Vector {
    vector.try_normalize(1e-150).unwrap_or_default()
}

impl Shape {
    pub(crate) fn corners(&self, triangle: [u32; 3]) -> [Vector; 3] {
        triangle.map(|v| self.positions[v as usize])
    }

    /// The normal, with twice the triangle's area as its length.
    pub(crate) fn area_normal(&self, triangle: [u32; 3]) -> Vector {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(&(c - a))
    }

    pub(crate) fn area(&self) -> f64 {
        self.triangles.iter().map(|&t| self.area_normal(t).norm() / 2.0).sum()
    }

    fn mean_side(&self, triangle: [u32; 3]) -> f64 {
        let [a, b, c] = self.corners(triangle);
        ((b - a).norm() + (c - b).norm() + (a - c).norm()) / 3.0
    }

    /// The mean over all triangles' sides, so border edges weigh half.
    pub(crate) fn mean_edge(&self) -> f64 {
        self.triangles.iter().map(|&t| self.mean_side(t)).sum::<f64>() / self.triangles.len().max(1) as f64
    }

    /// For each vertex, the mean of `value` over its triangles.
    pub(crate) fn average_at_vertices(&self, value: impl Fn([u32; 3]) -> f64) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0_f64); self.positions.len()];
        for &triangle in &self.triangles {
            let value = value(triangle);
            for v in triangle {
                sums[v as usize].0 += value;
                sums[v as usize].1 += 1.0;
            }
        }
        sums.iter().map(|(sum, count)| sum / count.max(1.0)).collect()
    }

    pub(crate) fn local_edges(&self) -> Vec<f64> {
        self.average_at_vertices(|t| self.mean_side(t))
    }

    /// Area-weighted unit normals.
    pub(crate) fn vertex_normals(&self) -> Vec<Vector> {
        let mut sums = vec![Vector::zeros(); self.positions.len()];
        for &triangle in &self.triangles {
            let normal = self.area_normal(triangle);
            for v in triangle {
                sums[v as usize] += normal;
            }
        }
        sums.into_iter().map(unit).collect()
    }

    /// Normals averaged over two rings, which leaves them short at creases.
    pub(crate) fn smooth_normals(&self) -> Vec<Vector> {
        let mut normals = self.vertex_normals();
        for axis in [0, 1, 2, 0, 1, 2] {
            let smooth = self.average_at_vertices(|t| t.iter().map(|&v| normals[v as usize][axis]).sum::<f64>() / 3.0);
            normals.iter_mut().zip(smooth).for_each(|(n, x)| n[axis] = x);
        }
        normals
    }

    /// Calls `visit` with places about `spacing` apart or closer, each with its unit normal and the area that it stands for.
    pub(crate) fn for_each_sample(&self, spacing: f64, mut visit: impl FnMut(Vector, Vector, f64)) {
        for &triangle in &self.triangles {
            let ([a, b, c], normal) = (self.corners(triangle), self.area_normal(triangle));
            let parts = ((b - a).norm().max((c - b).norm()).max((a - c).norm()) / spacing).ceil() as usize;
            for (i, j) in (0..parts).flat_map(|i| (0..parts - i).map(move |j| (i, j))) {
                let [s, t] = [i, j].map(|k| (k as f64 + 1.0 / 3.0) / parts as f64);
                visit(a + (b - a) * s + (c - a) * t, unit(normal), normal.norm() / (parts * (parts + 1)) as f64);
            }
        }
    }

    /// Laplacian smoothing: for each of `steps`, every vertex goes that share of the way to its faces' middle.
    pub(crate) fn smooth(&mut self, steps: &[f64]) {
        for step in steps {
            let mut sums = vec![(Vector::zeros(), 0.0_f64); self.positions.len()];
            for &triangle in &self.triangles {
                let middle = self.corners(triangle).iter().sum::<Vector>() / 3.0;
                triangle
                    .iter()
                    .for_each(|&v| sums[v as usize] = (sums[v as usize].0 + middle, sums[v as usize].1 + 1.0));
            }
            self.positions
                .iter_mut()
                .zip(sums)
                .for_each(|(p, (sum, count))| *p += (sum - *p * count) * (step / count.max(1.0)));
        }
    }

    /// The lowest and highest corner of the bounding box.
    pub(crate) fn bounds(&self) -> (Vector, Vector) {
        scanmend_geometry::bounds(self.positions.iter().copied())
    }

    pub(crate) fn transform(&mut self, map: impl Fn(Vector) -> Vector) {
        self.positions.iter_mut().for_each(|p| *p = map(*p));
    }

    /// Moves the centroid to the origin and makes the mean edge 1.
    pub(crate) fn normalise(&mut self) {
        let centre = self.positions.iter().sum::<Vector>() / self.positions.len().max(1) as f64;
        let scale = 1.0 / self.mean_edge().max(f64::MIN_POSITIVE);
        self.transform(|p| (p - centre) * scale);
    }

    /// The triangles that pass `keep`, and only the vertices they use.
    pub(crate) fn retain(&self, keep: impl FnMut([u32; 3]) -> bool) -> Shape {
        self.retain_with_sources(keep).0
    }

    /// The same, with each vertex's index in `self`.
    pub(crate) fn retain_with_sources(&self, mut keep: impl FnMut([u32; 3]) -> bool) -> (Shape, Vec<u32>) {
        let mut renamed = vec![u32::MAX; self.positions.len()];
        let (mut kept, mut sources) = (Shape::default(), Vec::new());
        for &triangle in self.triangles.iter().filter(|&&t| keep(t)) {
            kept.triangles.push(triangle.map(|v| {
                if renamed[v as usize] == u32::MAX {
                    renamed[v as usize] = kept.positions.len() as u32;
                    kept.positions.push(self.positions[v as usize]);
                    sources.push(v);
                }
                renamed[v as usize]
            }));
        }
        (kept, sources)
    }

    /// Merges vertices at exactly equal positions, and drops triangles that repeat a vertex or
    /// name a missing or non-finite one.
    pub(crate) fn welded(&self) -> Shape {
        let usable = |&v: &u32| self.positions.get(v as usize).is_some_and(|p| p.iter().all(|x| x.is_finite()));
        let sound = self.retain(|triangle| triangle.iter().all(usable));
        let positions: Vec<[f64; 3]> = sound.positions.iter().map(|&p| p.into()).collect();
        Shape { triangles: weld(&positions, &sound.triangles).triangles, ..sound }.retain(|_| true)
    }

    /// The enclosed volume. Panics unless the surface is closed and consistently wound.
    #[cfg(test)]
    pub(crate) fn closed_volume(&self) -> f64 {
        let mut forward: Vec<_> = self.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        let mut backward: Vec<_> = forward.iter().map(|&(a, b)| (b, a)).collect();
        forward.sort_unstable();
        backward.sort_unstable();
        assert!(forward == backward, "the surface is open");
        self.triangles.iter().map(|&t| self.corners(t)[0].dot(&self.area_normal(t)) / 6.0).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::cube;
    use super::*;

    #[test]
    fn welding_closes_a_triangle_soup() {
        let cube = cube();
        let soup = Shape {
            positions: cube.triangles.iter().flat_map(|&t| cube.corners(t)).collect(),
            triangles: (0..12).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect(),
        };
        assert!((soup.welded().closed_volume() - 8.0).abs() < 1e-12);
        assert!((soup.area() - 24.0).abs() < 1e-12);
    }
}
