//! What a mesh or a cloud is made of, and what is wrong with it.

use rayon::prelude::*;
use scanmend_geometry::{Components, Context, Error, Input, NONE, Point, Triangle, area_normal, corners, weld};
use serde::Serialize;

use crate::fill;
use crate::memory::{self, Work};

/// Vertices at one position count as one, so that a seam or a triangle soup is no fault.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Inspection {
    pub vertices: usize,
    pub triangles: usize,
    /// The lowest and highest corner of the box round the vertices; `None` if all are NaN.
    pub bounds: Option<[[f64; 3]; 2]>,
    /// Vertices at the position of an earlier one.
    pub coincident_vertices: usize,
    /// Vertices that are NaN or infinite.
    pub unplaced_vertices: usize,
    /// `None` for a cloud.
    #[serde(flatten)]
    pub surface: Option<SurfaceInspection>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct SurfaceInspection {
    pub area: f64,
    /// Sets of triangles that hang together, if only by a vertex.
    pub parts: usize,
    /// Openings that `fill` closes by default.
    pub holes: usize,
    /// Openings that it leaves.
    pub outer_borders: usize,
    /// Edges of more than two triangles.
    pub non_manifold_edges: usize,
    /// Edges whose two triangles are wound against each other.
    pub miswound_edges: usize,
    pub duplicate_triangles: usize,
    pub zero_area_triangles: usize,
    pub unused_vertices: usize,
}

pub fn inspect(input: &Input, context: &Context) -> Result<Inspection, Error> {
    input.check()?;
    memory::check_run(input, context, |size| Work::Inspect.bytes(size))?;
    context.install(|| {
        let welded = weld(input.positions, input.triangles);
        context.report(0.0)?;
        let unplaced_vertices = welded.representatives.iter().filter(|&&representative| representative == NONE).count();
        let distinct =
            welded.representatives.iter().zip(0..).filter(|&(&representative, vertex)| representative == vertex);
        let points: Vec<Point> = distinct.map(|(&vertex, _)| input.positions[vertex as usize].into()).collect();
        let bounds = points
            .iter()
            .map(|&point| [point; 2])
            .reduce(|[low, high], [point, _]| [low.inf(&point), high.sup(&point)]);
        Ok(Inspection {
            vertices: input.positions.len(),
            triangles: input.triangles.len(),
            bounds: bounds.map(|corners| corners.map(Into::into)),
            coincident_vertices: input.positions.len() - unplaced_vertices - points.len(),
            unplaced_vertices,
            surface: (!input.triangles.is_empty())
                .then(|| inspect_surface(input, &welded.representatives, &welded.triangles)),
        })
    })
}

/// `welded` are the distinct triangles that have three distinct `representatives`.
fn inspect_surface(input: &Input, representatives: &[u32], welded: &[Triangle]) -> SurfaceInspection {
    let area = |triangle: &Triangle| area_normal(corners(input.positions, triangle).map(Point::from)).norm() / 2.0;
    let is_whole =
        |triangle: &&Triangle| matches!(corners(representatives, triangle), [a, b, c] if a != b && b != c && c != a);
    let mut is_used = vec![false; representatives.len()];
    input.triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
    let mut sides: Vec<([u32; 2], bool)> = welded
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
        .map(|[a, b]| ([a.min(b), a.max(b)], a < b))
        .collect();
    sides.par_sort_unstable();
    let edges = || sides.chunk_by(|a, b| a.0 == b.0);
    let survey = fill::survey(input);
    SurfaceInspection {
        area: welded.iter().map(area).sum(),
        parts: Components::of_faces(representatives.len(), welded).count,
        holes: survey.holes,
        outer_borders: survey.outer_borders,
        non_manifold_edges: edges().filter(|edge| edge.len() > 2).count(),
        miswound_edges: edges().filter(|edge| matches!(edge, [a, b] if a.1 == b.1)).count(),
        duplicate_triangles: input.triangles.iter().filter(is_whole).count() - welded.len(),
        zero_area_triangles: input.triangles.iter().filter(|triangle| area(triangle) == 0.0).count(),
        unused_vertices: is_used.iter().filter(|&&used| !used).count(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_each_kind_of_dirt() {
        let mut positions =
            vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, -1.0, -1.0], [0.0; 3]];
        positions.extend([[5.0, 0.0, 0.0], [6.0, 0.0, 0.0], [5.0, 1.0, 0.0], [f64::NAN; 3]]);
        // A tetrahedron with one face turned over and one through a representative, a fin, a repeat, a crumb and a sliver.
        let triangles = [[0, 2, 1], [5, 1, 3], [0, 3, 2], [1, 3, 2], [0, 1, 4], [2, 1, 0], [6, 7, 8], [6, 6, 7]];
        let input = Input { positions: &positions, triangles: &triangles, ..Input::default() };
        let found = inspect(&input, &Context::new(Some(1)).unwrap()).unwrap();
        assert_eq!((found.coincident_vertices, found.unplaced_vertices), (1, 1));
        assert_eq!(found.bounds, Some([[0.0, -1.0, -1.0], [6.0, 1.0, 1.0]]));
        let found = found.surface.unwrap();
        assert_eq!([found.parts, found.non_manifold_edges, found.miswound_edges], [2, 1, 3]);
        assert_eq!([found.duplicate_triangles, found.zero_area_triangles, found.unused_vertices], [1, 1, 1]);
    }
}
