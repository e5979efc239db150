//! Closes the small gaps that sampling leaves in the first mesh, and drops its splinters.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use scanmend_geometry::half_edge::{HalfEdge, HalfEdgeMesh, Vertex};
use scanmend_geometry::{Point, Triangle, area_normal, corners, unit_normal};

use super::mesh::Mesh;

/// In spacings. A wider gap, however long, is no accident of sampling.
const WIDEST_GAP: f64 = 10.0;
/// A cap that adds more than this share to its component would be the back of an open surface.
const LARGEST_CAP: f64 = 0.2;
/// The faces of a splinter that is dropped, and the share of all faces that splinters can have.
const LARGEST_SPLINTER: f64 = 200.0;
const SPLINTER_SHARE: f64 = 0.05;

/// A side of a gap, directed as the face beside it is, and that face's normal.
#[derive(Clone, Copy)]
struct Side {
    ends: [Vertex; 2],
    normal: Point,
}

pub fn without_gaps(mut mesh: Mesh) -> Mesh {
    // Two edges between the same vertices cannot be told apart in a file. Their faces make way for a gap.
    let is_doubled = |edge: HalfEdge| mesh.neighbours(mesh.from(edge)).filter(|&end| end == mesh.to(edge)).count() > 1;
    let goes: Vec<bool> = mesh.par_face_slots().map(|face| face.half_edges().into_iter().any(is_doubled)).collect();
    mesh.retain(|face| !goes[face]);
    mesh.drop_small_components();
    close_gaps(&mut mesh);
    drop_splinters(&mut mesh);
    mesh
}

fn close_gaps(mesh: &mut Mesh) {
    let component_areas = mesh.component_totals(|face| area_normal(mesh.face_points(face)).norm());
    let mut caps: Vec<Triangle> = Vec::new();
    for boundary in mesh.boundary_loops() {
        let side =
            |&edge: &HalfEdge| Side { ends: mesh.ends(edge), normal: unit_normal(mesh.face_points(edge.face())) };
        let (mut cap, rest) = clip_ears(mesh, boundary.iter().map(side).collect());
        let Some((middle, spacing)) = middle_of(mesh, &rest) else { continue };
        // The rest goes round a new vertex, so that no edge is repeated.
        cap.extend(rest.iter().map(|Side { ends: [from, to], .. }| [to.0, from.0, mesh.points.len() as u32]));
        mesh.points.push(middle);
        let area: f64 = cap.iter().map(|triangle| area_normal(corners(&mesh.points, triangle)).norm()).sum();
        if area < LARGEST_CAP * component_areas[boundary[0].face()] {
            mesh.spacings.push(spacing);
            mesh.sites.push(mesh.sites[rest[0].ends[0]]);
            caps.extend(cap);
        } else {
            mesh.points.pop();
        }
    }
    if !caps.is_empty() {
        let (connectivity, originals) = HalfEdgeMesh::cut(mesh.points.len(), mesh.triangles().chain(caps).collect());
        mesh.connectivity = connectivity;
        mesh.follow(&originals);
    }
}

/// Small open components beside a closed object are splinters of its thinnest parts.
fn drop_splinters(mesh: &mut Mesh) {
    let is_open = mesh.in_open_component();
    let open = is_open.iter().filter(|&&is_open| is_open).count();
    if open > 0 && (open as f64) < SPLINTER_SHARE * is_open.len() as f64 {
        let sizes = mesh.component_totals(|_| 1.0);
        mesh.retain(|face| !is_open[face] || sizes[face] > LARGEST_SPLINTER);
    }
}

/// Narrows a gap by its shortest and flattest diagonals, which zips up a slit. Returns the new
/// triangles, and the sides of what is left.
fn clip_ears(mesh: &Mesh, sides: Vec<Side>) -> (Vec<Triangle>, Vec<Side>) {
    let count = sides.len();
    let mut sides: Vec<Option<Side>> = sides.into_iter().map(Some).collect();
    let mut following: Vec<usize> = (1..count).chain([0]).collect();
    let mut preceding: Vec<usize> = [count - 1].into_iter().chain(0..count - 1).collect();
    let offer = |place: usize, first: Option<Side>, second: Option<Side>| {
        let ear @ [end, _, start] = [second?.ends[1], first?.ends[1], first?.ends[0]];
        let length = (mesh.points[end] - mesh.points[start]).norm();
        let normal = unit_normal(ear.map(|corner| mesh.points[corner]));
        let bend: f64 = [first?, second?].iter().map(|side| 1.0 - normal.dot(&side.normal)).sum();
        let is_short = length < WIDEST_GAP * f64::from(mesh.spacings[end].max(mesh.spacings[start]));
        is_short.then_some(Reverse(((length * (1.0 + bend.max(0.0))).to_bits(), place, ear)))
    };
    let mut offers: BinaryHeap<_> = (0..count).filter_map(|k| offer(k, sides[k], sides[following[k]])).collect();
    let mut ears = Vec::new();
    while count - ears.len() > 3
        && let Some(Reverse((_, place, ear @ [end, tip, start]))) = offers.pop()
    {
        let ends = [place, following[place]].map(|k| sides[k].map(|side| side.ends));
        if ends != [Some([start, tip]), Some([tip, end])] || mesh.are_joined(start, end) {
            continue;
        }
        ears.push(ear.map(|corner| corner.0));
        sides[place] = Some(Side { ends: [start, end], normal: unit_normal(ear.map(|corner| mesh.points[corner])) });
        sides[following[place]] = None;
        let after = following[following[place]];
        (following[place], preceding[after]) = (after, place);
        offers.extend([preceding[place], place].into_iter().filter_map(|k| offer(k, sides[k], sides[following[k]])));
    }
    (ears, sides.into_iter().flatten().collect())
}

/// The middle of a gap, and the spacing there. `None` if the gap is too wide.
fn middle_of(mesh: &Mesh, sides: &[Side]) -> Option<(Point, f32)> {
    let around = || sides.iter().map(|side| side.ends[0]);
    let middle = around().map(|vertex| mesh.points[vertex]).sum::<Point>() / sides.len() as f64;
    let spacing = around().map(|vertex| mesh.spacings[vertex]).fold(0.0, f32::max);
    let is_near = |vertex: Vertex| (mesh.points[vertex] - middle).norm() <= 0.7 * WIDEST_GAP * f64::from(spacing);
    around().all(is_near).then_some((middle, spacing))
}
