//! Adds the caps to the input as it was given, with its own vertices along each rim edge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use scanmend_geometry::remap::{Cap, RimEdge};
use scanmend_geometry::{Blend, Input, Map, NONE, OrientedMesh, Point, Remap, Triangle, corners, sides};

use super::boundary::Boundary;
use super::plan::Plan;
use super::site::{CappedSite, Site};

pub fn stitch(input: &Input, plan: &Plan) -> (Vec<[f64; 3]>, Remap) {
    let mut positions = input.positions.to_vec();
    let mut remap = Remap::unchanged(positions.len(), input.triangles);
    let has_seams =
        input.triangles.as_flattened().iter().any(|&vertex| plan.mesh.representatives[vertex as usize] != vertex);
    let caps: Vec<Cap> = plan.capped.par_iter().map(|capped| cap_of(input, &plan.mesh, capped, has_seams)).collect();
    for (mut cap, capped) in caps.into_iter().zip(&plan.capped) {
        let boundary = &capped.site.boundary;
        let own = |edge: &RimEdge| edge.corners.map(|corner| input.triangles.as_flattened()[corner]);
        // Where the input's vertices are split at a seam, the new ones are too.
        let charts = cap.charts(|before, after| own(before)[1] != own(after)[0], has_seams, input.triangles);
        cap.has_split_shores = charts.iter().any(|&chart| chart > 0);
        let mut vertices: Map<(u32, u32), u32> = Map::default();
        for (edge, &chart) in cap.rim.iter().zip(&charts) {
            vertices.extend([0, 1].map(|end| ((edge.ends[end], chart), own(edge)[end])));
        }
        cap.first_triangle = remap.triangles.len();
        for (triangle, &owner) in cap.triangles.iter().zip(&cap.owners) {
            let edge = &cap.rim[owner as usize];
            let vertex = |point: u32| {
                if let Some(end) = edge.ends.iter().position(|&end| end == point) {
                    return own(edge)[end];
                }
                *vertices.entry((point, charts[owner as usize])).or_insert_with(|| {
                    let at = cap.points[point as usize];
                    let [from, to] = edge.ends.map(|end| (cap.points[end as usize] - at).norm());
                    let ([a, b, _], share) = (own(edge), (from / (from + to)) as f32);
                    positions.push(boundary.global(at).into());
                    remap.source_vertices.push(if from <= to { a } else { b });
                    remap.blends.push(Blend { vertices: [a, b, a], weights: [1.0 - share, share, 0.0] });
                    positions.len() as u32 - 1
                })
            };
            remap.triangles.push(cap.winding().map(|corner| triangle[corner]).map(vertex));
            remap.source_faces.push((edge.corners[0] / 3) as u32);
        }
        remap.added_triangles += cap.triangles.len();
        remap.caps.push(cap);
    }
    (positions, remap)
}

fn cap_of(input: &Input, mesh: &OrientedMesh, capped: &CappedSite, has_seams: bool) -> Cap {
    let (Site { opening, boundary, .. }, mut rim) = (&capped.site, Vec::new());
    for (edge, ends) in opening.edges().zip(boundary.edges()) {
        let face = mesh.sources[edge.face as usize] as usize;
        let welded = corners(&mesh.representatives, &input.triangles[face]);
        let [from, to] = [edge.from, edge.to].map(|end| welded.iter().position(|&v| v == end).expect("it is a corner"));
        let far = boundary.local(mesh.points[welded[3 - from - to] as usize]);
        rim.push(RimEdge { ends, corners: [from, to, 3 - from - to].map(|corner| 3 * face + corner), far });
    }
    let (points, triangles) = (capped.cap.points.clone(), capped.cap.triangles.clone());
    let loops = boundary.loops.iter().map(Vec::len).collect();
    let is_turned = 2 * rim.iter().filter(|edge| (edge.corners[0] + 1) % 3 == edge.corners[1] % 3).count() > rim.len();
    let mut cap = Cap {
        first_triangle: 0,
        points,
        triangles,
        owners: Vec::new(),
        rim,
        loops,
        is_turned,
        has_split_shores: false,
    };

    let mut own: Map<u32, u32> = Map::default();
    let is_split = cap.rim.iter().flat_map(|edge| edge.ends.into_iter().zip(edge.corners)).any(|(end, corner)| {
        let vertex = input.triangles.as_flattened()[corner];
        *own.entry(end).or_insert(vertex) != vertex
    });
    let is_split = is_split || has_seams && cap.loops.len() > 1;
    if is_split {
        cut_chords(&mut cap, boundary);
    }
    cap.owners = owners(&cap, boundary.count as u32, is_split);
    cap
}

/// Leaves no triangle with corners on two sides of a seam: it meets the rim in one edge or one point.
fn cut_chords(cap: &mut Cap, boundary: &Boundary) {
    let is_chord = |&[a, b]: &[u32; 2]| (a.max(b) as usize) < boundary.count && !boundary.beside.contains_key(&[a, b]);
    let points = &mut cap.points;
    if let [lone] = cap.triangles[..] {
        points.push(corners(points, &lone).iter().sum::<Point>() / 3.0);
        cap.triangles = sides(lone).map(|[a, b]| [a, b, points.len() as u32 - 1]).into();
    }
    let (mut middles, mut open) = (Map::default(), std::mem::take(&mut cap.triangles));
    while let Some(triangle) = open.pop() {
        let Some(side) = sides(triangle).iter().position(is_chord) else {
            cap.triangles.push(triangle);
            continue;
        };
        let [a, b, c] = [0, 1, 2].map(|k| triangle[(side + k) % 3]);
        let middle = *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
            points.push((points[a as usize] + points[b as usize]) / 2.0);
            points.len() as u32 - 1
        });
        open.extend([[a, middle, c], [middle, b, c]]);
    }
}

/// For each triangle the nearest rim edge, spread from neighbour to neighbour so that each edge's
/// triangles hang together. If `is_split`, one that touches the rim gets an edge that it touches.
fn owners(cap: &Cap, rim_points: u32, is_split: bool) -> Vec<u32> {
    let with_face = |(&triangle, face): (&Triangle, u32)| sides(triangle).map(|side| (side, face));
    let faces: Map<[u32; 2], u32> = cap.triangles.iter().zip(0..).flat_map(with_face).collect();
    let mut owners = vec![NONE; cap.triangles.len()];
    let mut front: BinaryHeap<_> =
        cap.rim.iter().zip(0..).map(|(edge, k)| Reverse((0, faces[&edge.ends], k))).collect();
    while let Some(Reverse((_, face, owner))) = front.pop() {
        if owners[face as usize] != NONE {
            continue;
        }
        owners[face as usize] = owner;
        let ends = cap.rim[owner as usize].ends;
        let [from, to] = ends.map(|end| cap.points[end as usize]);
        for &next in sides(cap.triangles[face as usize]).iter().filter_map(|&[a, b]| faces.get(&[b, a])) {
            let triangle = &cap.triangles[next as usize];
            let is_foreign = is_split && triangle.iter().any(|point| *point < rim_points && !ends.contains(point));
            if owners[next as usize] == NONE && !is_foreign {
                let centre = corners(&cap.points, triangle).iter().sum::<Point>() / 3.0;
                let along = ((centre - from).dot(&(to - from)) / (to - from).norm_squared()).clamp(0.0, 1.0);
                front.push(Reverse(((centre - from.lerp(&to, along)).norm().to_bits(), next, owner)));
            }
        }
    }
    owners
}
