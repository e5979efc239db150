//! Takes the needless faces out of the walls and bases that marching cubes has made. Lengths are in cells.

use scanmend_geometry::decimation::{Collapse, Decimation, Placement, Target, decimate};
use scanmend_geometry::half_edge::HalfEdgeMesh;
use scanmend_geometry::projection::is_within;
use scanmend_geometry::{Context, Error, Point, Triangle, corners};

/// How far one collapse may shift the surface, and the longest edge that it may make.
const SHIFT: f64 = 0.1;
const LONGEST_EDGE: f64 = 12.0;
/// Past this share of refusals, little more would go.
const MOST_REFUSED: f64 = 0.8;

/// The `triangles` without some of the points that are not `locked`. No point moves.
pub fn thinned(
    points: &[Point],
    triangles: Vec<Triangle>,
    locked: &[bool],
    context: &Context,
) -> Result<Vec<Triangle>, Error> {
    let (given, (mut mesh, originals)) = (triangles.len(), HalfEdgeMesh::cut(points.len(), triangles));
    let mut locked = locked.to_vec();
    originals[points.len()..].iter().for_each(|&pinched| locked[pinched] = true);
    locked.resize(originals.len(), true);
    let judge = |mesh: &HalfEdgeMesh, points: &[Point], collapse: &Collapse| {
        let mut new = mesh.outgoing(collapse.gone).filter_map(|edge| collapse.corners_after(mesh, points, edge.face()));
        mesh.neighbours(collapse.gone).all(|other| (points[other] - collapse.position).norm() < LONGEST_EDGE)
            && new.any(|face| is_within(&points[collapse.gone], &face, SHIFT))
    };
    let options = Decimation {
        placement: Placement::Endpoint,
        evenness: 1e-4,
        least_quality: 0.15,
        least_cosine: 0.8,
        locked: Some(&locked),
        judge: Some(&judge),
        most_refused: MOST_REFUSED,
        ..Decimation::to(Target::Faces(0))
    };
    let mut points: Vec<Point> = originals.iter().map(|&original| points[original]).collect();
    decimate(&mut mesh, &mut points, &options, |mesh, _, _| {
        context.report(1.0 - mesh.face_count() as f64 / given as f64)
    })?;
    Ok(mesh.triangles().map(|triangle| corners(&originals, &triangle).map(|vertex| vertex.0)).collect())
}
