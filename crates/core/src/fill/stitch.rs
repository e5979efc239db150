//! Adds the patches to the input as it was given, with its own vertices along each rim edge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use scanmend_geometry::remap::{Cap, RimEdge};
use scanmend_geometry::{Blend, Input, Map, NONE, Point, Remap, Triangle, corners, sides};

use super::plan::{Plan, Site};
use super::sheets::Sheets;

pub fn stitch(input: &Input, plan: &Plan) -> (Vec<[f64; 3]>, Remap) {
    let mut positions = input.positions.to_vec();
    let mut remap = Remap::unchanged(positions.len(), input.triangles);
    let has_seams = input.triangles.as_flattened().iter().any(|&vertex| plan.sheets.twins[vertex as usize] != vertex);
    let patches: Vec<Cap> = plan.sites.par_iter().map(|site| patch_of(input, &plan.sheets, site, has_seams)).collect();
    for (mut patch, site) in patches.into_iter().zip(&plan.sites) {
        let rim = &site.rim;
        let own = |edge: &RimEdge| edge.corners.map(|corner| input.triangles.as_flattened()[corner]);
        // Where the input's vertices are split at a seam, the new ones are too.
        let charts = patch.charts(|before, after| own(before)[1] != own(after)[0], has_seams, input.triangles);
        patch.has_split_shores = charts.iter().any(|&chart| chart > 0);
        let mut vertices: Map<(u32, u32), u32> = Map::default();
        for (edge, &chart) in patch.rim.iter().zip(&charts) {
            vertices.extend([0, 1].map(|end| ((edge.ends[end], chart), own(edge)[end])));
        }
        patch.first_triangle = remap.triangles.len();
        for (triangle, &owner) in patch.triangles.iter().zip(&patch.owners) {
            let edge = &patch.rim[owner as usize];
            let vertex = |point: u32| {
                if let Some(end) = edge.ends.iter().position(|&end| end == point) {
                    return own(edge)[end];
                }
                *vertices.entry((point, charts[owner as usize])).or_insert_with(|| {
                    let at = patch.points[point as usize];
                    let [from, to] = edge.ends.map(|end| (patch.points[end as usize] - at).norm());
                    let ([a, b, _], share) = (own(edge), (from / (from + to)) as f32);
                    positions.push((rim.origin + at * rim.unit).into());
                    remap.source_vertices.push(if from <= to { a } else { b });
                    remap.blends.push(Blend { vertices: [a, b, a], weights: [1.0 - share, share, 0.0] });
                    positions.len() as u32 - 1
                })
            };
            remap.triangles.push(patch.winding().map(|corner| triangle[corner]).map(vertex));
            remap.source_faces.push((edge.corners[0] / 3) as u32);
        }
        remap.added_triangles += patch.triangles.len();
        remap.caps.push(patch);
    }
    (positions, remap)
}

fn patch_of(input: &Input, sheets: &Sheets, site: &Site, has_seams: bool) -> Cap {
    let mut rim = Vec::new();
    for (edge, ends) in site.opening.edges().zip(site.rim.edges()) {
        let face = sheets.sources[edge.face as usize] as usize;
        let welded = corners(&sheets.twins, &input.triangles[face]);
        let [from, to] = [edge.from, edge.to].map(|end| welded.iter().position(|&v| v == end).expect("it is a corner"));
        let far = (sheets.points[welded[3 - from - to] as usize] - site.rim.origin) / site.rim.unit;
        rim.push(RimEdge { ends, corners: [from, to, 3 - from - to].map(|corner| 3 * face + corner), far });
    }
    let (points, triangles) = (site.patch.points.clone(), site.patch.triangles.clone());
    let loops = site.rim.loops.iter().map(Vec::len).collect();
    let is_turned = 2 * rim.iter().filter(|edge| (edge.corners[0] + 1) % 3 == edge.corners[1] % 3).count() > rim.len();
    let mut patch = Cap {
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
    let is_split = patch.rim.iter().flat_map(|edge| edge.ends.into_iter().zip(edge.corners)).any(|(end, corner)| {
        let vertex = input.triangles.as_flattened()[corner];
        *own.entry(end).or_insert(vertex) != vertex
    });
    let is_split = is_split || has_seams && patch.loops.len() > 1;
    if is_split {
        cut_chords(&mut patch, site);
    }
    patch.owners = owners(&patch, site.rim.count as u32, is_split);
    patch
}

/// Leaves no triangle with corners on two sides of a seam: it meets the rim in one edge or one point.
fn cut_chords(patch: &mut Cap, site: &Site) {
    let is_chord = |&[a, b]: &[u32; 2]| (a.max(b) as usize) < site.rim.count && !site.rim.beside.contains_key(&[a, b]);
    let points = &mut patch.points;
    if let [lone] = patch.triangles[..] {
        points.push(corners(points, &lone).iter().sum::<Point>() / 3.0);
        patch.triangles = sides(lone).map(|[a, b]| [a, b, points.len() as u32 - 1]).into();
    }
    let (mut middles, mut open) = (Map::default(), std::mem::take(&mut patch.triangles));
    while let Some(triangle) = open.pop() {
        let Some(side) = sides(triangle).iter().position(is_chord) else {
            patch.triangles.push(triangle);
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
fn owners(patch: &Cap, rim_points: u32, is_split: bool) -> Vec<u32> {
    let with_face = |(&triangle, face): (&Triangle, u32)| sides(triangle).map(|side| (side, face));
    let faces: Map<[u32; 2], u32> = patch.triangles.iter().zip(0..).flat_map(with_face).collect();
    let mut owners = vec![NONE; patch.triangles.len()];
    let mut front: BinaryHeap<_> =
        patch.rim.iter().zip(0..).map(|(edge, k)| Reverse((0, faces[&edge.ends], k))).collect();
    while let Some(Reverse((_, face, owner))) = front.pop() {
        if owners[face as usize] != NONE {
            continue;
        }
        owners[face as usize] = owner;
        let ends = patch.rim[owner as usize].ends;
        let [from, to] = ends.map(|end| patch.points[end as usize]);
        for &next in sides(patch.triangles[face as usize]).iter().filter_map(|&[a, b]| faces.get(&[b, a])) {
            let triangle = &patch.triangles[next as usize];
            let is_foreign = is_split && triangle.iter().any(|point| *point < rim_points && !ends.contains(point));
            if owners[next as usize] == NONE && !is_foreign {
                let centre = corners(&patch.points, triangle).iter().sum::<Point>() / 3.0;
                let along = ((centre - from).dot(&(to - from)) / (to - from).norm_squared()).clamp(0.0, 1.0);
                front.push(Reverse(((centre - from.lerp(&to, along)).norm().to_bits(), next, owner)));
            }
        }
    }
    owners
}
