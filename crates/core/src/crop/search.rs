//! Finds the faces within reach of a selection.
//!
//! Only positions tell what lies across a seam or in a soup. So the faces that are near in space are welded, and the
//! margin is then walked along their edges.

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use rayon::prelude::*;
use scanmend_geometry::intersections::{box_around, tree_of};
use scanmend_geometry::{Components, Csr, Input, Point, Triangle, corners, median, sides, weld};

use super::{Reach, Span, compacted, gathered};

/// Beyond this share of the faces, cropping costs more than it saves.
const LARGEST_SHARE: f64 = 0.5;
/// In edges: how near another sheet must be for a move to reach it.
const CLEARANCE: f64 = 3.0;
/// A walk along the edges seldom gets farther than so many median edges for each step.
const STRIDE: f64 = 1.5;

/// In rising order. `None` if they are too many, or none.
pub fn faces_within(input: &Input, weights: &[f32], reach: Reach) -> Option<Vec<u32>> {
    let is_few = |count: usize| count as f64 <= LARGEST_SHARE * input.triangles.len() as f64;
    let points = |face: u32| corners(input.positions, &input.triangles[face as usize]).map(Point::from);
    let selected = faces_where(input, &|triangle| triangle.iter().any(|&vertex| weights[vertex as usize] > 0.0));
    if !is_few(selected.len()) {
        return None;
    }
    let lengths = selected.iter().map(|&face| points(face)).flat_map(|[a, b, c]| [a - b, b - c, c - a]);
    let edge = Some(median(lengths.map(|side| side.norm()).collect())).filter(|edge| edge.is_normal())?;
    let boxes: Vec<Aabb> = selected.iter().map(|&face| box_around(points(face))).collect();
    let (tree, all) = (tree_of(&boxes), boxes.iter().fold(boxes[0], |all, own| all.merged(own)));
    let is_near = |own: Aabb, distance: f64| tree.intersect_aabb(&own.loosened(distance)).next().is_some();

    let steps = reach.edges.max((reach.length / edge) as usize);
    let width = if reach.spans == Span::Selection { (selected.len() as f64).sqrt() } else { 0.0 };
    let (mut clearance, mut margin) = ((CLEARANCE + width) * edge, STRIDE * (steps as f64 + 2.0) * edge);
    while (clearance + margin).is_finite() {
        let radius = clearance + margin;
        let outcodes = outcodes(input.positions, all.loosened(radius));
        let near = faces_where(input, &|face| {
            let [a, b, c] = corners(&outcodes, face);
            a & b & c == 0 && is_near(box_around(corners(input.positions, face).map(Point::from)), radius)
        });
        let welded = Welded::new(input, &near);
        let seeds = (0..near.len()).filter(|&face| is_near(box_around(points(near[face])), clearance));
        let (reached, passed) = welded.walk(seeds, steps);
        if !is_few(reached.len()) {
            return None;
        }
        let rim = if reach.spans == Span::Openings { welded.longest_selected_rim(&reached, weights) } else { 0.0 };
        // Only within the radius are all of a vertex's faces known.
        if !passed.iter().all(|&vertex| is_near(box_around([welded.point(vertex)]), radius)) {
            margin *= 2.0;
        } else if rim / 2.0 > clearance {
            clearance = rim / 2.0;
        } else {
            return Some(gathered(&near, &reached));
        }
    }
    None
}

/// For each position, a bit for each side of the box that it lies beyond. A face whose corners share one misses the box.
fn outcodes(positions: &[[f64; 3]], Aabb { mins, maxs }: Aabb) -> Vec<u8> {
    let beyond =
        |at: &[f64; 3], axis: usize| (u8::from(at[axis] < mins[axis]) | u8::from(at[axis] > maxs[axis]) << 3) << axis;
    positions.iter().map(|at| beyond(at, 0) | beyond(at, 1) | beyond(at, 2)).collect()
}

fn faces_where(input: &Input, holds: &(dyn Fn(&Triangle) -> bool + Sync)) -> Vec<u32> {
    const BLOCK: usize = 1 << 14;
    let of_block = |(block, triangles): (usize, &[Triangle])| {
        let faces = triangles.iter().zip((block * BLOCK) as u32..);
        faces.filter(|(triangle, _)| holds(triangle)).map(|(_, face)| face).collect()
    };
    input.triangles.par_chunks(BLOCK).enumerate().map(of_block).collect::<Vec<Vec<u32>>>().concat()
}

/// Some faces, all of them kept, over the first vertex at each position.
struct Welded {
    /// Each one's index in the input.
    vertices: Vec<u32>,
    positions: Vec<[f64; 3]>,
    representatives: Vec<u32>,
    triangles: Vec<Triangle>,
}

impl Welded {
    fn new(input: &Input, faces: &[u32]) -> Self {
        let (vertices, mut triangles) = compacted(input, faces);
        let positions = gathered(input.positions, &vertices);
        let representatives = weld(&positions, &[]).representatives;
        triangles.iter_mut().for_each(|triangle| *triangle = corners(&representatives, triangle));
        Self { vertices, positions, representatives, triangles }
    }

    fn point(&self, vertex: u32) -> Point {
        self.positions[vertex as usize].into()
    }

    /// The faces within so many `steps` of the `seeds`, in rising order, and the vertices that were passed on the way.
    fn walk(&self, seeds: impl Iterator<Item = usize>, steps: usize) -> (Vec<u32>, Vec<u32>) {
        let vertex_faces = Csr::vertex_faces(self.positions.len(), &self.triangles);
        let (mut is_reached, mut is_passed) = (vec![false; self.triangles.len()], vec![false; self.positions.len()]);
        let (mut reached, mut passed) = (Vec::from_iter(seeds.map(|face| face as u32)), Vec::new());
        reached.iter().for_each(|&face| is_reached[face as usize] = true);
        let mut front = 0..reached.len();
        for _ in 0..steps.min(self.triangles.len()) {
            let first = passed.len();
            let ends = reached[front.clone()].iter().flat_map(|&face| self.triangles[face as usize]);
            passed.extend(ends.filter(|&vertex| !std::mem::replace(&mut is_passed[vertex as usize], true)));
            let fans = passed[first..].iter().flat_map(|&vertex| &vertex_faces[vertex as usize]);
            reached.extend(fans.filter(|&&face| !std::mem::replace(&mut is_reached[face as usize], true)));
            front = front.end..reached.len();
        }
        reached.sort_unstable();
        (reached, passed)
    }

    /// The length of the longest run of the `faces`' open edges that has a selected vertex.
    fn longest_selected_rim(&self, faces: &[u32], weights: &[f32]) -> f64 {
        let all = faces.iter().flat_map(|&face| sides(self.triangles[face as usize]));
        let mut edges: Vec<[u32; 2]> = all.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        edges.sort_unstable();
        let open = || edges.chunk_by(|a, b| a == b).filter(|alike| alike.len() == 1).map(|alone| alone[0]);
        let rims = Components::of_links(self.positions.len(), open());
        let mut lengths = vec![0.0; rims.count];
        open().for_each(|[a, b]| lengths[rims.labels[a as usize] as usize] += (self.point(a) - self.point(b)).norm());
        let selected = self.vertices.iter().zip(&self.representatives).filter(|(own, _)| weights[**own as usize] > 0.0);
        selected.map(|(_, &first)| lengths[rims.labels[first as usize] as usize]).fold(0.0, f64::max)
    }
}
