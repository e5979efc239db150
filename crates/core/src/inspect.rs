//! What a mesh or a cloud is made of, and what is wrong with it.

use rayon::prelude::*;
use scanmend_geometry::{
    Components, Context, Error, Input, NONE, OrientedMesh, Triangle, area_normal, bounds, corners, sides, weld,
};
use serde::Serialize;

use crate::memory::{self, Work};
use crate::{denoise, fill, repair};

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
    /// Negative if the mesh is inside out; `None` unless it is watertight.
    pub volume: Option<f64>,
    /// Sets of triangles that hang together, if only by a vertex.
    pub parts: usize,
    /// The small parts and fins that `repair` removes. A modelled mesh has none.
    pub debris: usize,
    /// Openings that `fill` closes by default.
    pub holes: usize,
    /// Openings that it leaves.
    pub outer_borders: usize,
    /// Edges of more than two triangles.
    pub non_manifold_edges: usize,
    /// Other places where the surface meets itself in one vertex.
    pub non_manifold_vertices: usize,
    /// Edges whose two triangles are wound against each other.
    pub miswound_edges: usize,
    pub duplicate_triangles: usize,
    pub zero_area_triangles: usize,
    pub unused_vertices: usize,
    /// Triangles that cross another; `None` if too many overlap to tell.
    pub self_intersections: Option<usize>,
    /// Whether each edge has exactly two triangles.
    pub watertight: bool,
    /// Whether it is also manifold, faces outward and does not cross itself.
    pub printable: bool,
    /// What to run next, as a sentence; `None` if nothing is wrong.
    pub next: Option<String>,
    #[serde(skip)]
    pub faults: Faults,
}

/// Where the faults are, in the input's numbering. Of the vertices at one position, the first stands for all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Faults {
    /// The edges of each.
    pub holes: Vec<Vec<[u32; 2]>>,
    pub outer_borders: Vec<Vec<[u32; 2]>>,
    /// Triangles.
    pub debris: Vec<u32>,
    pub non_manifold_edges: Vec<[u32; 2]>,
    pub non_manifold_vertices: Vec<u32>,
    /// Triangles.
    pub self_intersections: Vec<u32>,
}

pub fn inspect(input: &Input, context: &Context) -> Result<Inspection, Error> {
    input.check()?;
    memory::check_run(input, context, |size| Work::Inspect.bytes(size))?;
    context.install(|| {
        let representatives = weld(input.positions, &[]).representatives;
        context.report(0.0)?;
        let unplaced_vertices = representatives.iter().filter(|&&first| first == NONE).count();
        let distinct = || representatives.iter().zip(0..).filter(|&(&first, vertex)| first == vertex);
        let (low, high) = bounds(distinct().map(|(&vertex, _)| input.positions[vertex as usize].into()));
        Ok(Inspection {
            vertices: input.positions.len(),
            triangles: input.triangles.len(),
            bounds: (low <= high).then(|| [low.into(), high.into()]),
            coincident_vertices: input.positions.len() - unplaced_vertices - distinct().count(),
            unplaced_vertices,
            surface: (!input.triangles.is_empty()).then(|| inspect_surface(input, context)).transpose()?,
        })
    })
}

/// All that needs no dictionary: `next` is not set, and the debris is what it would be in a scan.
///
/// The mesh must have passed [`Input::check`]. Call it within [`Context::install`].
pub fn measure(input: &Input, context: &Context) -> Result<SurfaceInspection, Error> {
    let mut mesh = OrientedMesh::new(input.positions, input.triangles);
    context.report(0.2)?;
    let area = |triangle: &Triangle| area_normal(corners(&mesh.points, triangle)).norm() / 2.0;
    let welded = |triangle: &Triangle| corners(&mesh.representatives, triangle);
    let is_whole = |triangle: &&Triangle| matches!(welded(triangle), [a, b, c] if a != b && b != c && c != a);
    let as_given = |face: u32| sides(welded(&input.triangles[mesh.sources[face as usize] as usize]));
    let miswound = |face: u32| {
        let earlier = mesh.across[face as usize].into_iter().filter(|&other| other < face);
        earlier.filter(|&other| as_given(face).iter().any(|side| as_given(other).contains(side))).count()
    };
    let mut is_used = vec![false; input.positions.len()];
    input.triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
    let watertight =
        !mesh.across.is_empty() && mesh.across.as_flattened().iter().all(|&other| other < OrientedMesh::NON_MANIFOLD);
    let mut found = SurfaceInspection {
        area: mesh.areas.iter().sum(),
        volume: watertight.then(|| repair::volume(&mesh)),
        parts: Components::of_faces(mesh.points.len(), &mesh.triangles).count,
        miswound_edges: (0..mesh.triangles.len() as u32).into_par_iter().map(miswound).sum(),
        duplicate_triangles: input.triangles.iter().filter(is_whole).count() - mesh.triangles.len(),
        zero_area_triangles: input.triangles.iter().filter(|triangle| area(triangle) == 0.0).count(),
        unused_vertices: is_used.iter().filter(|&&used| !used).count(),
        watertight,
        ..SurfaceInspection::default()
    };
    let fill::Survey { holes, outer_borders } = fill::survey(&mut mesh);
    let faults = repair::find_faults(input, mesh, &context.span(0.3, 1.0))?;
    found.self_intersections = faults.self_intersections.as_ref().map(Vec::len);
    (found.holes, found.outer_borders) = (holes.len(), outer_borders.len());
    found.non_manifold_edges = faults.non_manifold_edges.len();
    found.non_manifold_vertices = faults.non_manifold_vertices.len();

    found.debris = faults.debris_parts;
    let is_outward = found.volume.is_some_and(|volume| volume > 0.0);
    found.printable = is_outward && !found.is_broken() && found.self_intersections == Some(0);
    found.faults = Faults {
        holes,
        outer_borders,
        debris: faults.debris,
        non_manifold_edges: faults.non_manifold_edges,
        non_manifold_vertices: faults.non_manifold_vertices,
        self_intersections: faults.self_intersections.unwrap_or_default(),
    };
    Ok(found)
}

fn inspect_surface(input: &Input, context: &Context) -> Result<SurfaceInspection, Error> {
    let mut found = measure(input, &context.span(0.0, 0.8))?;
    // What would be a flaw in a scan may be a model's design.
    let flaws = found.debris + found.holes + found.faults.self_intersections.len();
    let is_flawed_scan = flaws > 0 && !denoise::is_modelled(input, &context.span(0.8, 1.0))?;
    if !is_flawed_scan {
        (found.debris, found.faults.debris) = (0, Vec::new());
    }
    let mending = if is_flawed_scan { Some("clean") } else { found.is_broken().then_some("repair") };
    found.next = match (mending, found.printable) {
        (None, true) => None,
        (None, false) => Some("run clean --solid to print it".into()),
        (Some(operation), true) => Some(format!("run {operation}")),
        (Some(operation), false) => Some(format!("run {operation}, or clean --solid to print it")),
    };
    Ok(found)
}

impl SurfaceInspection {
    fn is_broken(&self) -> bool {
        self.non_manifold_edges + self.non_manifold_vertices + self.miswound_edges + self.duplicate_triangles > 0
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
