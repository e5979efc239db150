//! The one surface round faces that may overlap, on a unit grid.

use parry3d_f64::math::Vector;
use parry3d_f64::query::PointQueryWithLocation;
use rayon::prelude::*;
use scanmend_geometry::half_edge::{HalfEdge, HalfEdgeMesh};
use scanmend_geometry::intersections::Face;
use scanmend_geometry::{Components, Context, Error, Map, Point, Triangle, area_normal, sides};

use super::sources::searchable;
use super::voxels::Voxels;

/// The surface comes no nearer to a node, which leaves each face some area.
const NEAREST: f64 = 0.02;
/// Marching cubes makes specks of so few faces, where the surface only grazes the grid.
const SPECK: usize = 100;

pub struct Contour {
    pub points: Vec<Point>,
    pub triangles: Vec<Triangle>,
    /// For each scanned face, whether it encloses nothing and was given a thickness.
    pub are_thickened: Vec<bool>,
}

/// The surface round what the `faces` enclose, and round the first `scanned` of them where they enclose nothing.
pub fn contour(faces: &[Face], scanned: usize, size: [usize; 3], context: &Context) -> Result<Contour, Error> {
    let mut voxels = Voxels::new(faces, size);
    context.report(0.2)?;
    let lost =
        |&face: &Face| samples(face).filter(|&at| !voxels.is_near(at)).map(|at| voxels.lattice.node(at)).collect();
    let lost: Vec<Vec<usize>> = faces[..scanned].par_iter().map(lost).collect();
    let are_thickened = lost.iter().map(|cubes| !cubes.is_empty()).collect();
    lost.into_iter().flatten().for_each(|base| voxels.lattice.cube(base).into_iter().for_each(|node| voxels.set(node)));
    let cubes = voxels.cut_cubes();
    let values = signed_distances(faces, &voxels, &cubes, &context.span(0.3, 0.8))?;
    let (mut points, mut triangles) = voxels.lattice.trace(cubes.into_iter(), |node| values[&node], 0);
    part_doubled_edges(&mut points, &mut triangles);
    let parts = Components::of_faces(points.len(), &triangles);
    let (members, mut labels) = (parts.members(), parts.labels.iter());
    triangles.retain(|_| labels.next().is_some_and(|&part| members[part as usize].len() > SPECK));
    Ok(Contour { points, triangles, are_thickened })
}

/// Two cubes may both cut their polygons along one line in the side between them, which then has four faces. One cube's
/// two faces get a vertex on it, a little towards that cube.
fn part_doubled_edges(points: &mut Vec<Point>, triangles: &mut Vec<Triangle>) {
    let mesh = HalfEdgeMesh::cut(points.len(), triangles.clone()).0;
    let ends = |edge: HalfEdge| sides(triangles[edge.face()])[edge.corner()];
    let mut open: Vec<HalfEdge> = mesh.par_half_edges().filter(|&edge| mesh.is_border(edge)).collect();
    open.sort_by_key(|&edge| (ends(edge)[0].min(ends(edge)[1]), ends(edge)[0].max(ends(edge)[1])));
    // A cube's faces follow each other.
    let pairs: Vec<[(HalfEdge, [u32; 2]); 2]> =
        open.chunks_exact(4).map(|four| [four[0], four[1]].map(|edge| (edge, ends(edge)))).collect();
    for pair in pairs.into_iter().filter(|[(_, [a, b]), (_, other)]| *other == [*b, *a]) {
        let apexes = pair.map(|(edge, _)| triangles[edge.face()][edge.previous().corner()]);
        let mean = |[a, b]: [u32; 2]| (points[a as usize] + points[b as usize]) / 2.0;
        let (middle, place) = (points.len() as u32, mean(pair[0].1).lerp(&mean(apexes), 0.3));
        if pair.iter().all(|&(edge, own)| sides(triangles[edge.face()])[edge.corner()] == own) {
            points.push(place);
            for ((edge, [_, to]), apex) in pair.into_iter().zip(apexes) {
                triangles[edge.face()][edge.next().corner()] = middle;
                triangles.push([middle, to, apex]);
            }
        }
    }
}

/// At the corners of the `cubes`. Buried faces may lie nearer to an inner node than the surface does, so its
/// depth is taken from the tangent planes that its outer neighbours see.
fn signed_distances(
    faces: &[Face],
    voxels: &Voxels,
    cubes: &[usize],
    context: &Context,
) -> Result<Map<usize, f32>, Error> {
    let mut nodes: Vec<usize> = cubes.par_iter().flat_map_iter(|&base| voxels.lattice.cube(base)).collect();
    nodes.par_sort_unstable();
    nodes.dedup();
    let (inner, outer): (Vec<usize>, Vec<usize>) = nodes.into_iter().partition(|&node| voxels.is_inside(node));
    let surface = searchable(faces.iter().copied().filter(|&face| area_normal(face) != Point::zeros()));
    context.report(0.3)?;
    let from_surface = |&node: &usize| {
        let at = Vector::from_array(voxels.lattice.position(node).into());
        let offset = at - surface.project_local_point_and_get_location(at, false).0.point;
        if context.is_cancelled() { Err(Error::Cancelled) } else { Ok(offset) }
    };
    let offsets: Vec<Vector> = outer.par_iter().map(from_surface).collect::<Result<_, _>>()?;
    let depth = |node: usize| {
        let seen = (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]).filter_map(|(axis, way): (usize, isize)| {
            let neighbour = node.checked_add_signed(way * voxels.lattice.strides[axis] as isize)?;
            let offset = offsets[outer.binary_search(&neighbour).ok()?];
            Some(way as f64 * offset.normalize_or_zero()[axis] - offset.length())
        });
        seen.fold(1.0, f64::min)
    };
    let inside = inner.par_iter().map(|&node| (node, -depth(node).max(NEAREST) as f32));
    let outside = outer.par_iter().zip(&offsets).map(|(&node, offset)| (node, offset.length().max(NEAREST) as f32));
    Ok(inside.chain(outside).collect())
}

/// Points on a face, less than a cell apart.
pub fn samples(mut face: Face) -> impl Iterator<Item = Point> {
    let across = |face: &Face, corner: usize| (face[(corner + 1) % 3] - face[(corner + 2) % 3]).norm();
    let sharpest = (0..3).min_by(|&a, &b| across(&face, a).total_cmp(&across(&face, b))).unwrap_or(0);
    face.rotate_left(sharpest);
    let [rows, columns] =
        [across(&face, 1).max(across(&face, 2)), across(&face, 0)].map(|length| (1.5 * length) as usize + 1);
    let share = |step: usize, steps: usize| (step as f64 + 0.5) / steps as f64;
    (0..rows * columns)
        .map(move |k| face[0].lerp(&face[1].lerp(&face[2], share(k % columns, columns)), share(k / columns, rows)))
}
