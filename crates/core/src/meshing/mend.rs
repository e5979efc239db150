//! Makes a manifold of faces that may still touch each other, and closes the small gaps in it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use scanmend_geometry::{NONE, Point, area_normal};

use super::mesh::{Mesh, Vertex, next, unit_normal};

/// In spacings. A wider gap, however long, is no accident of sampling.
const WIDEST_GAP: f64 = 10.0;
/// A patch that adds more than this share to its piece would be the back of an open sheet.
const LARGEST_PATCH: f64 = 0.2;
/// The faces of a scrap that is dropped, and the share of all faces that scraps can have.
const LARGEST_SCRAP: f64 = 200.0;
const SCRAP_SHARE: f64 = 0.05;

pub fn mended(mut mesh: Mesh) -> Mesh {
    mesh.retain(&vec![true; mesh.triangles.len()]);
    // Two edges between the same vertices cannot be told apart in a file. Their faces make way for a gap.
    let mut keep = vec![true; mesh.triangles.len()];
    let is_doubled = |&edge: &usize| mesh.ring(edge).filter(|&other| other == mesh.to(edge)).count() > 1;
    let doubled: Vec<usize> = (0..mesh.twins.len()).into_par_iter().filter(is_doubled).collect();
    doubled.into_iter().for_each(|edge| keep[edge / 3] = false);
    mesh.retain(&keep);
    mesh.drop_crumbs();
    close_gaps(&mut mesh);
    drop_scraps(&mut mesh);
    mesh
}

fn close_gaps(mesh: &mut Mesh) {
    let piece_areas = mesh.piece_totals(|face| area(mesh, face));
    let mut seen = vec![false; mesh.twins.len()];
    for start in 0..seen.len() {
        let (mut rim, mut edge) = (Vec::new(), start);
        while mesh.twins[edge] == NONE && !std::mem::replace(&mut seen[edge], true) {
            rim.push(edge);
            edge = next(edge);
            while let Some(twin) = mesh.twin(edge) {
                edge = next(twin);
            }
        }
        if rim.is_empty() {
            continue;
        }
        let (vertices, faces) = (mesh.vertices.len(), mesh.triangles.len());
        let rest = clip_ears(mesh, rim.clone());
        let is_closed = close_with_fan(mesh, &rest);
        let added: f64 = (faces..mesh.triangles.len()).map(|face| area(mesh, face)).sum();
        if !is_closed || added >= LARGEST_PATCH * piece_areas[start / 3] {
            mesh.vertices.truncate(vertices);
            mesh.triangles.truncate(faces);
            mesh.twins.truncate(3 * faces);
            rim.into_iter().for_each(|edge| mesh.twins[edge] = NONE);
        }
    }
}

/// Small open pieces beside a closed object are splinters of its thinnest parts.
fn drop_scraps(mesh: &mut Mesh) {
    let rims = mesh.piece_totals(|face| f64::from(mesh.twins[3 * face..][..3].contains(&NONE)));
    let open = rims.iter().filter(|&&rim| rim > 0.0).count();
    if open > 0 && (open as f64) < SCRAP_SHARE * rims.len() as f64 {
        let sizes = mesh.piece_totals(|_| 1.0);
        mesh.retain(&rims.iter().zip(sizes).map(|(&rim, size)| rim == 0.0 || size > LARGEST_SCRAP).collect::<Vec<_>>());
    }
}

fn area(mesh: &Mesh, face: usize) -> f64 {
    area_normal(mesh.corners(face)).norm() / 2.0
}

/// Narrows a rim by its shortest and flattest diagonals, which zips up a slit. Returns what is left of it.
fn clip_ears(mesh: &mut Mesh, mut rim: Vec<usize>) -> Vec<usize> {
    let count = rim.len();
    let mut following: Vec<usize> = (1..count).chain([0]).collect();
    let mut preceding: Vec<usize> = [count - 1].into_iter().chain(0..count - 1).collect();
    let offer = |mesh: &Mesh, place: usize, edges: [usize; 2]| {
        let corners = [mesh.to(edges[1]), mesh.to(edges[0]), mesh.from(edges[0])];
        let [end, _, start] = corners.map(|corner| mesh.vertices[corner as usize]);
        let length = (end.position - start.position).norm();
        let normal = unit_normal(corners.map(|corner| mesh.at(corner)));
        let bend: f64 = edges.iter().map(|edge| 1.0 - normal.dot(&unit_normal(mesh.corners(edge / 3)))).sum();
        let is_short = length < WIDEST_GAP * f64::from(end.spacing.max(start.spacing));
        is_short.then_some(Reverse(((length * (1.0 + bend.max(0.0))).to_bits(), place, edges)))
    };
    let mut offers: BinaryHeap<_> = (0..count).filter_map(|k| offer(mesh, k, [rim[k], rim[following[k]]])).collect();
    let mut left = count;
    while left > 3
        && let Some(Reverse((_, place, [first, second]))) = offers.pop()
    {
        let end = mesh.to(second);
        if mesh.twin(first).or(mesh.twin(second)).is_some() || mesh.ring(first).any(|vertex| vertex == end) {
            continue;
        }
        let new = mesh.twins.len();
        mesh.triangles.push([end, mesh.to(first), mesh.from(first)]);
        mesh.twins.extend([NONE; 3]);
        mesh.join(Some(new), Some(second));
        mesh.join(Some(new + 1), Some(first));
        let after = following[following[place]];
        (rim[place], following[place], preceding[after]) = (new + 2, after, place);
        offers
            .extend([preceding[place], place].into_iter().filter_map(|k| offer(mesh, k, [rim[k], rim[following[k]]])));
        left -= 1;
    }
    rim.retain(|&edge| mesh.twin(edge).is_none());
    rim
}

/// Round a new vertex, so that no edge is repeated. Returns whether the gap was small enough.
fn close_with_fan(mesh: &mut Mesh, rim: &[usize]) -> bool {
    let around: Vec<Vertex> = rim.iter().map(|&edge| mesh.vertices[mesh.from(edge) as usize]).collect();
    let middle = around.iter().map(|vertex| vertex.position).sum::<Point>() / rim.len() as f64;
    let spacing = around.iter().map(|vertex| vertex.spacing).fold(0.0, f32::max);
    if around.iter().any(|vertex| (vertex.position - middle).norm() > 0.7 * WIDEST_GAP * f64::from(spacing)) {
        return false;
    }
    let (hub, first) = (mesh.vertices.len() as u32, mesh.twins.len());
    mesh.vertices.push(Vertex { position: middle, spacing, site: around[0].site });
    mesh.twins.resize(first + 3 * rim.len(), NONE);
    for (k, &edge) in rim.iter().enumerate() {
        mesh.triangles.push([mesh.to(edge), mesh.from(edge), hub]);
        mesh.join(Some(first + 3 * k), Some(edge));
        mesh.join(Some(first + 3 * k + 2), Some(first + 3 * ((k + 1) % rim.len()) + 1));
    }
    true
}
