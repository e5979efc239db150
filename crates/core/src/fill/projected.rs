//! Triangulates loops in space by the constrained Delaunay triangulation of their shadow on a plane.

use scanmend_geometry::{Point, Triangle};
use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, HasPosition, Point2, Triangulation, mitigate_underflow};

use super::boundary::edges_of;

/// Enough for the smoothing to reach a sixth of the way round a long loop.
pub const UNTANGLING_ROUNDS: usize = 24;

type Shadow = ConstrainedDelaunayTriangulation<Corner>;

struct Corner(Point2<f64>, u32);

impl HasPosition for Corner {
    type Scalar = f64;
    fn position(&self) -> Point2<f64> {
        self.0
    }
}

/// Two unit vectors that turn anticlockwise round `normal`.
pub fn plane_axes(normal: &Point) -> Option<[Point; 2]> {
    let normal = normal.try_normalize(0.0)?;
    let first = normal.cross(&Point::ith(normal.iamin(), 1.0)).normalize();
    Some([first, normal.cross(&first)])
}

/// Where the shadow crosses itself it is smoothed, ever more widely, for up to `rounds` rounds. Gives it,
/// in the plane through the origin, and the triangles to the left of the `loops` as seen against `normal`.
pub fn triangulate_shadow(
    points: &[Point],
    loops: &[Vec<u32>],
    normal: &Point,
    rounds: usize,
) -> Option<(Vec<Point>, Vec<Triangle>)> {
    let [right, up] = plane_axes(normal)?;
    let mut flat: Vec<Point> = points.iter().map(|p| Point::new(p.dot(&right), p.dot(&up), 0.0)).collect();
    for round in 0..=rounds {
        let corners = flat.iter().zip(0..).map(|(p, vertex)| Corner(mitigate_underflow(Point2::new(p.x, p.y)), vertex));
        let mut shadow = Shadow::bulk_load(corners.collect()).ok()?;
        let mut handles = vec![None; points.len()];
        shadow.vertices().for_each(|vertex| handles[vertex.data().1 as usize] = Some(vertex.fix()));
        let mut tangled = vec![false; points.len()];
        for [a, b] in edges_of(loops).map(|edge| edge.map(|vertex| vertex as usize)) {
            if let (Some(from), Some(to)) = (handles[a], handles[b]) {
                if shadow.try_add_constraint(from, to).len() == 1 {
                    continue;
                }
                for crossed in shadow.get_conflicting_edges_between_vertices(from, to) {
                    crossed.vertices().iter().for_each(|end| tangled[end.data().1 as usize] = true);
                }
            }
            (tangled[a], tangled[b]) = (true, true);
        }
        if !tangled.contains(&true) {
            return Some((flat.iter().map(|p| right * p.x + up * p.y).collect(), inside(loops, &shadow, &handles)?));
        }
        if round < rounds {
            loops.iter().for_each(|vertices| smooth(vertices, &tangled, 1.3f64.powi(round as i32) as usize, &mut flat));
        }
    }
    None
}

/// Averages the vertices within `reach` of a tangled one.
fn smooth(vertices: &[u32], tangled: &[bool], reach: usize, flat: &mut [Point]) {
    let (count, reach) = (vertices.len(), reach.min(vertices.len() / 6).max(1));
    let at = |place: usize| vertices[place % count] as usize;
    let mut sums = vec![(Point::zeros(), 0)];
    for place in count - reach..2 * count + reach {
        let (sum, tangles) = sums[sums.len() - 1];
        sums.push((sum + flat[at(place)], tangles + usize::from(tangled[at(place)])));
    }
    for (place, (first, last)) in sums.iter().zip(&sums[2 * reach + 1..]).enumerate() {
        if last.1 > first.1 {
            flat[at(place)] = flat[at(place)].lerp(&((last.0 - first.0) / (2 * reach + 1) as f64), 0.7);
        }
    }
}

/// The faces to the left of the loops; `None` if they are not fenced in by them.
fn inside(loops: &[Vec<u32>], shadow: &Shadow, handles: &[Option<FixedVertexHandle>]) -> Option<Vec<Triangle>> {
    let directed = |[a, b]: [u32; 2]| shadow.get_edge_from_neighbors(handles[a as usize]?, handles[b as usize]?);
    let mut front = edges_of(loops).map(directed).collect::<Option<Vec<_>>>()?;
    let mut is_own_side = vec![false; shadow.num_directed_edges()];
    front.iter().for_each(|edge| is_own_side[edge.fix().index()] = true);
    let (mut triangles, mut seen) = (Vec::new(), vec![false; shadow.num_all_faces()]);
    while let Some(edge) = front.pop() {
        let face = edge.face().as_inner()?;
        if std::mem::replace(&mut seen[face.fix().index()], true) {
            continue;
        }
        triangles.push(face.vertices().map(|vertex| vertex.data().1));
        for side in face.adjacent_edges() {
            if !side.is_constraint_edge() {
                front.push(side.rev());
            } else if !is_own_side[side.fix().index()] {
                return None;
            }
        }
    }
    Some(triangles)
}
