//! Finds the faces of a moving surface that cross, region by region with sweep and prune.

use std::ops::Range;

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use rayon::prelude::*;

use crate::intersections::{box_around, cross, tree_of};
use crate::{Context, Csr, Error, Offset, Point, Surface, Triangle, corners, others};

/// The boxes that are tried against one at a time, which fill the widest vector.
const LANES: usize = 16;

/// Faces in a row that share one stored box. A box for each would take as much memory as the mesh.
const GROUP: usize = 8;

/// The lowest and highest corner of a box.
type Extent = [[f32; 3]; 2];

/// It holds while each vertex stays between its place and the end of its move.
pub struct SelfIntersections<'a> {
    surface: &'a Surface,
    /// The faces whose earliest corners lie in each region.
    faces: Vec<Range<usize>>,
    /// For each region, those whose faces can reach its own, itself included.
    rivals: Csr,
    /// That of each [`GROUP`].
    extents: Vec<Extent>,
}

impl<'a> SelfIntersections<'a> {
    /// The triangles must be in the order of their earliest corners, as [`Surface::new`] leaves them.
    pub fn new(surface: &'a Surface, moves: &[Offset]) -> Self {
        let first_face =
            |vertex: usize| surface.triangles.partition_point(|face| face.iter().any(|&v| (v as usize) < vertex));
        let regions = (0..surface.regions.count()).into_par_iter().map(|region| surface.regions.vertices(region));
        let faces: Vec<_> = regions.map(|vertices| first_face(vertices.start)..first_face(vertices.end)).collect();
        let swept = |(region, faces): (usize, &Range<usize>)| {
            let own = surface.regions.vertices(region);
            let others = surface.triangles[faces.clone()]
                .as_flattened()
                .iter()
                .map(|&v| v as usize)
                .filter(|v| !own.contains(v));
            box_around(own.clone().chain(others).flat_map(|v| [surface.points[v], surface.points[v] + moves[v].cast()]))
        };
        let boxes: Vec<Aabb> = faces.par_iter().enumerate().map(swept).collect();
        let tree = tree_of(&boxes);
        let rivals =
            Csr::of_sets(boxes.len(), |region, list| list.extend(tree.intersect_aabb(&boxes[region].loosened(1e-6))));
        Self { surface, faces, rivals, extents: Vec::new() }
    }

    /// The pairs of faces that cross at `points`, and of which at least one `is_changed`. From the second call on,
    /// all faces that have moved since the last must be. Where a vertex `is_disc`, its own faces are not tried.
    pub fn find(
        &mut self,
        points: &[Point],
        is_changed: &[bool],
        is_disc: &[bool],
        context: &Context,
    ) -> Result<Vec<[u32; 2]>, Error> {
        let (groups, is_first) = (self.surface.triangles.par_chunks(GROUP), self.extents.is_empty());
        self.extents.resize(groups.len(), Extent::default());
        (self.extents.par_iter_mut().zip(groups).zip(is_changed.par_chunks(GROUP)))
            .filter(|(_, are_changed)| is_first || are_changed.contains(&true))
            .for_each(|((old, faces), _)| *old = extent(points, faces.as_flattened()));
        let regions = (0..self.faces.len()).into_par_iter().filter(|_| !context.is_cancelled());
        let pairs = regions.flat_map_iter(|region| self.in_region(region, points, is_changed, is_disc)).collect();
        if context.is_cancelled() { Err(Error::Cancelled) } else { Ok(pairs) }
    }

    fn in_region(&self, region: usize, points: &[Point], is_changed: &[bool], is_disc: &[bool]) -> Vec<[u32; 2]> {
        let (own, triangles) = (self.faces[region].clone(), &self.surface.triangles);
        let changed = own.clone().filter(|&face| is_changed[face]);
        let boxed = |face: usize| (extent(points, &triangles[face]), face as u32);
        let mut near: Vec<(Extent, u32)> = changed.map(boxed).collect();
        let union = |[low, high]: Extent, [from, to]: Extent| {
            [[0, 1, 2].map(|k| low[k].min(from[k])), [0, 1, 2].map(|k| high[k].max(to[k]))]
        };
        let Some([low, high]) = near.iter().map(|(extent, _)| *extent).reduce(union) else { return Vec::new() };
        let meets =
            |[from, to]: &Extent| (0..3).fold(true, |meets, k| meets & (from[k] <= high[k]) & (low[k] <= to[k]));
        // Two changed faces meet in the earlier one's region.
        let is_rival = |&face: &usize| face >= own.end || !is_changed[face];
        for Range { start, end } in self.rivals[region].iter().map(|&other| self.faces[other as usize].clone()) {
            for group in (start / GROUP..end.div_ceil(GROUP)).filter(|&group| meets(&self.extents[group])) {
                let faces = start.max(group * GROUP)..end.min((group + 1) * GROUP);
                near.extend(faces.filter(is_rival).map(boxed).filter(|(extent, _)| meets(extent)));
            }
        }
        let axis = (Offset::from(high) - Offset::from(low)).imax();
        let key =
            |(index, ([from, _], _)): (usize, &(Extent, u32))| u64::from(sortable(from[axis])) << 32 | index as u64;
        let mut sorted: Vec<u64> = near.iter().enumerate().map(key).collect();
        sorted.sort_unstable();

        let axes = [axis, (axis + 1) % 3, (axis + 2) % 3];
        let mut blocks = vec![Block::EMPTY; sorted.len().div_ceil(LANES)];
        for (index, key) in sorted.iter_mut().enumerate() {
            let (([from, to], face), block, lane) =
                (near[*key as u32 as usize], &mut blocks[index / LANES], index % LANES);
            for (k, &axis) in axes.iter().enumerate() {
                (block.starts[k][lane], block.ends[k][lane]) = (from[axis], to[axis]);
                block.corners[k][lane] = triangles[face as usize][k];
            }
            *key = face.into();
        }
        let is_own = |face: u32| own.contains(&(face as usize)) && is_changed[face as usize];
        let mut pairs = Vec::new();
        crate::vectorised(
            #[inline(always)]
            || {
                for (index, &key) in sorted.iter().enumerate() {
                    let (face, Block { starts, ends, .. }, lane) = (key as u32, &blocks[index / LANES], index % LANES);
                    let extent = [
                        [starts[0][lane], starts[1][lane], starts[2][lane]],
                        [ends[0][lane], ends[1][lane], ends[2][lane]],
                    ];
                    let (own_corners, mut later) = (triangles[face as usize], !1 << lane);
                    let are_discs = corners(is_disc, &own_corners);
                    for (block, faces) in blocks[index / LANES..].iter().zip(sorted[index - lane..].chunks(LANES)) {
                        if block.starts[0][0] > extent[1][0] {
                            break;
                        }
                        let mut hits = block.rivals(extent, own_corners, are_discs) & std::mem::replace(&mut later, !0);
                        while hits != 0 {
                            let other = faces[hits.trailing_zeros() as usize] as u32;
                            hits &= hits - 1;
                            if (is_own(face) || is_own(other))
                                && cross(&corners(points, &own_corners), &corners(points, &triangles[other as usize]))
                            {
                                pairs.push([face, other]);
                            }
                        }
                    }
                }
            },
        );
        pairs
    }
}

/// The box round some `vertices`.
#[inline]
fn extent(points: &[Point], vertices: &[u32]) -> Extent {
    let [mut low, mut high] = [[f32::INFINITY; 3], [f32::NEG_INFINITY; 3]];
    for &vertex in vertices {
        for (axis, &value) in points[vertex as usize].iter().enumerate() {
            let value = value as f32;
            low[axis] = if value < low[axis] { value } else { low[axis] };
            high[axis] = if value > high[axis] { value } else { high[axis] };
        }
    }
    [low, high]
}

/// Bits that sort as the number does.
fn sortable(value: f32) -> u32 {
    value.to_bits() ^ if value.is_sign_negative() { u32::MAX } else { 1 << 31 }
}

/// The boxes and corners of some faces, one to a lane. The sweep runs along the first axis.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block {
    starts: [[f32; LANES]; 3],
    ends: [[f32; LANES]; 3],
    corners: [[u32; LANES]; 3],
}

impl Block {
    const EMPTY: Self = Self { starts: [[f32::NAN; LANES]; 3], ends: [[f32::NAN; LANES]; 3], corners: [[0; LANES]; 3] };

    /// A bit for each face that could cross one which starts no later. Faces on one edge, or in one disc, cannot.
    #[inline(always)]
    fn rivals(&self, [from, to]: Extent, corners: Triangle, are_discs: [bool; 3]) -> u32 {
        let (Self { starts: [x, y, z], ends: [_, y_end, z_end], corners: [a, b, c] }, mut bits) = (self, 0);
        let worths = [1 + u32::from(are_discs[0]), 1 + u32::from(are_discs[1]), 1 + u32::from(are_discs[2])];
        for lane in 0..LANES {
            let mut shared = 0;
            for (corner, worth) in corners.into_iter().zip(worths) {
                shared += if (a[lane] == corner) | (b[lane] == corner) | (c[lane] == corner) { worth } else { 0 };
            }
            let overlaps = (x[lane] <= to[0])
                & (y[lane] <= to[1])
                & (z[lane] <= to[2])
                & (y_end[lane] >= from[1])
                & (z_end[lane] >= from[2]);
            bits |= u32::from(overlaps & (shared < 2)) << lane;
        }
        bits
    }
}

/// Whether the faces at a vertex lie once round it, each within 50° of their mean. No two then cross, or are folded.
pub fn is_disc(surface: &Surface, points: &[Point], vertex: usize) -> bool {
    const LARGEST_FAN: usize = 16;
    const LEAST_SQUARED_COSINE: f32 = 0.41;
    let (fan, mut incident) = (&surface.vertex_faces[vertex], [[Offset::zeros(); 3]; LARGEST_FAN]);
    if fan.len() > LARGEST_FAN || fan.len() != surface.rings[vertex].len() {
        return false;
    }
    let mut normal = Offset::zeros();
    for (incident, &face) in incident.iter_mut().zip(fan) {
        let [next, last] = others(&surface.triangles[face as usize], vertex as u32);
        let (next, last) =
            ((points[next as usize] - points[vertex]).cast(), (points[last as usize] - points[vertex]).cast());
        *incident = [next, last, next.cross(&last)];
        normal += incident[2];
    }
    let (across, mut turns, mut is_level) = (normal.cross(&(incident[0][0] + incident[0][1])), 0, true);
    for [next, last, own] in &incident[..fan.len()] {
        let agreement = own.dot(&normal);
        is_level &= agreement * agreement.abs() > LEAST_SQUARED_COSINE * own.norm_squared() * normal.norm_squared();
        turns += u32::from((next.dot(&across) < 0.0) & (last.dot(&across) >= 0.0));
    }
    is_level && turns == 1
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::terrain;

    #[test]
    fn it_finds_each_pair_that_trying_all_does_once() {
        let (mut rng, (positions, triangles)) = (rand::rngs::ChaCha8Rng::seed_from_u64(0), terrain(28, |_, _| 0.0));
        let surface = Surface::new(&positions, &triangles).unwrap();
        let moves: Vec<Offset> = (0..784).map(|_| Offset::from_fn(|_, _| rng.random_range(-0.9..0.9))).collect();
        let (points, is_changed) =
            (surface.moved_points(&moves), (0..triangles.len()).map(|_| rng.random()).collect::<Vec<bool>>());
        let found = SelfIntersections::new(&surface, &moves)
            .find(
                &points,
                &is_changed,
                &(0..784).map(|v| is_disc(&surface, &points, v)).collect::<Vec<_>>(),
                &Context::new(None).unwrap(),
            )
            .unwrap();
        let mut found: Vec<_> = found.into_iter().map(|[a, b]| [a.min(b) as usize, a.max(b) as usize]).collect();
        found.sort_unstable();
        let face = |face: usize| corners(&points, &surface.triangles[face]);
        let all = (0..triangles.len()).flat_map(|a| (a + 1..triangles.len()).map(move |b| [a, b]));
        let expected: Vec<_> =
            all.filter(|&[a, b]| (is_changed[a] || is_changed[b]) && cross(&face(a), &face(b))).collect();
        assert!(expected.len() > 100 && found == expected, "{} of {}", found.len(), expected.len());
    }
}
