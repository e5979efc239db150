//! Where on the input a rebuilt surface finds its values.

use parry3d_f64::math::Vector;
use parry3d_f64::query::PointQueryWithLocation;
use parry3d_f64::shape::TriMesh;
use scanmend_geometry::intersections::Face;
use scanmend_geometry::remap::Place;
use scanmend_geometry::{Components, Input, OrientedMesh, Point, area_normal, corners, sides};

pub fn searchable(faces: impl Iterator<Item = Face>) -> TriMesh {
    let corners: Vec<Vector> = faces.flatten().map(|corner| Vector::from_array(corner.into())).collect();
    let triangles = (0..corners.len() as u32 / 3).map(|face| [0, 1, 2].map(|k| 3 * face + k)).collect();
    TriMesh::new(corners, triangles).expect("there is a face with area")
}

/// The input's faces that the new surface takes its values from.
pub struct Sources {
    surface: TriMesh,
    /// The input triangle of each face of the `surface`.
    triangles: Vec<u32>,
    /// For each input triangle: what it hangs together with but for seams, and but for split vertices.
    charts: Vec<u32>,
    pieces: Vec<u32>,
}

impl Sources {
    pub fn new(input: &Input, mesh: &OrientedMesh, faces: &[u32], to_grid: impl Fn(Point) -> Point) -> Self {
        let face = |source: u32| corners(&mesh.points, &input.triangles[source as usize]).map(&to_grid);
        let sources = faces.iter().map(|&face| mesh.sources[face as usize]);
        let triangles: Vec<u32> = sources.filter(|&source| area_normal(face(source)) != Point::zeros()).collect();
        let corner = |face: u32, vertex: u32| {
            let source = mesh.sources[face as usize] as usize;
            let own = input.triangles[source].iter().position(|&own| mesh.representatives[own as usize] == vertex);
            3 * source + own.expect("it is a corner")
        };
        let joined_by = |agree: &dyn Fn(usize, usize) -> bool| {
            let edges = faces.iter().flat_map(|&face| {
                let all = sides(mesh.triangles[face as usize]).into_iter().zip(mesh.across[face as usize]);
                all.filter(move |&(_, other)| other < face).map(move |(ends, other)| (ends, [face, other]))
            });
            let whole = edges.filter(|(ends, [a, b])| ends.iter().all(|&end| agree(corner(*a, end), corner(*b, end))));
            let links = whole.map(|(_, pair)| pair.map(|face| mesh.sources[face as usize]));
            Components::of_links(input.triangles.len(), links).labels
        };
        let vertices = input.triangles.as_flattened();
        let split = vertices.iter().filter(|&&vertex| mesh.representatives[vertex as usize] != vertex).count();
        let mut latest = vec![0; input.positions.len()];
        (0..vertices.len()).for_each(|corner| latest[vertices[corner] as usize] = input.wedge(corner));
        let shared = (0..vertices.len()).filter(|&at| latest[vertices[at] as usize] != input.wedge(at)).count();
        let charts = joined_by(&|a, b| input.wedge(a) == input.wedge(b));
        let pieces = match split {
            // Without a split vertex in the input, parts that now meet have nothing to keep apart.
            0 => vec![0; charts.len()],
            // Its UVs are on its vertices. A cap shares those of the charts round it, but must not join them.
            _ if 10 * split > shared => charts.clone(),
            _ => joined_by(&|a, b| input.wedge(a) == input.wedge(b) || vertices[a] == vertices[b]),
        };
        Self { surface: searchable(triangles.iter().map(|&source| face(source))), charts, pieces, triangles }
    }

    pub fn chart(&self, place: Place) -> u32 {
        self.charts[place.triangle as usize]
    }

    pub fn piece(&self, place: Place) -> u32 {
        self.pieces[place.triangle as usize]
    }

    /// With its distance, in cells.
    pub fn nearest(&self, point: Point) -> (Place, f64) {
        let at = Vector::from_array(point.into());
        let (found, (face, location)) = self.surface.project_local_point_and_get_location(at, false);
        let weights = location.barycentric_coordinates().unwrap_or([1.0; 3]).map(|weight| weight as f32);
        (Place { triangle: self.triangles[face as usize], weights }, found.point.distance(at))
    }
}
