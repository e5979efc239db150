//! Which vertices and faces belong to each vertex's patch.
//!
//! The nearest vertices join, but each only through an edge to an earlier member, and only if it
//! does not face the other way. So a patch never takes in a part that merely lies close, or
//! the far side of a thin wall. A cloud has no edges or sides, so there the passes tell them apart.

use rayon::prelude::*;

use super::frontier::Frontier;
use crate::geometry::{Lists, NONE, Offset, Pose, Surface, nearest_rings, others};
use crate::lanes::{LANES, Vectors, settled, vectorised};

/// Vertices in a patch: one to a lane.
pub const MEMBERS: usize = LANES;

/// The centre first. Unused slots repeat the centre.
pub type Members = [u32; MEMBERS];

/// Normals whose cosine is below this are on opposite sides of a wall.
const OPPOSITE: f32 = -0.3;
/// Among long thin faces, a member this near (in local edge lengths) may have neighbours that are near too.
const CLOSE: f32 = 1.3;
/// Bounds the work beside the hub of a huge fan.
const LONGEST_RING: usize = 32;

/// How far apart a patch's members are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// The nearest vertices, about two edges out.
    Near,
    /// The same pattern, twice as large.
    Wide,
    /// Four times as large.
    Widest,
}

impl Reach {
    pub fn factor(self) -> f32 {
        match self {
            Self::Near => 1.0,
            Self::Wide => 2.0,
            Self::Widest => 4.0,
        }
    }
}

/// Back-references from every patch to the surface. They stay fixed while vertices move.
pub struct Neighbourhoods {
    members: [Vec<Members>; 3],
    faces: Vec<Members>,
}

/// The surface smoothed a little, so that noise has less say in who is whose neighbour.
struct Outline<'a> {
    surface: &'a Surface,
    points: Vec<[f32; 3]>,
    normals: Vec<Offset>,
}

impl Neighbourhoods {
    /// Of a mesh. It has no patches beyond `farthest`.
    pub fn new(surface: &Surface, pose: &Pose, farthest: Reach) -> Self {
        let (points, normals): (Vec<[f32; 3]>, Vec<Offset>) = (pose.nodes.par_iter())
            .map(|node| {
                (<[f32; 3]>::from((node.position + node.umbrella.cast::<f64>() * 0.6).cast::<f32>()), node.normal)
            })
            .unzip();
        let mut normals = surface.ring_mean(&normals);
        normals.par_iter_mut().for_each(|normal| *normal = normal.try_normalize(1e-12).unwrap_or_default());
        let outline = Outline { surface, points, normals };
        let (near, faces): (Vec<Members>, Vec<Members>) = (0..surface.points.len())
            .into_par_iter()
            .map_init(Frontier::new, |frontier, centre| {
                vectorised(
                    #[inline(always)]
                    || outline.near_patch(centre as u32, frontier),
                )
            })
            .unzip();
        outline.up_to(farthest, near, faces)
    }

    /// Of a cloud, by the neighbours that it came with.
    pub fn of_rings(surface: &Surface, pose: &Pose) -> Self {
        let smoothed = pose.nodes.par_iter().map(|node| (node.position.cast() + node.umbrella * 0.75).into());
        Self::of_cloud(surface, smoothed.collect(), &surface.rings, Reach::Widest)
    }

    /// Of a cloud, by the neighbours that its points have in `pose`. It has no patches beyond `farthest`.
    pub fn of_nearest(surface: &Surface, pose: &Pose, farthest: Reach) -> Self {
        let points: Vec<[f32; 3]> = pose.nodes.par_iter().map(|node| node.position.cast().into()).collect();
        // The old ring is within this distance, so the new one is too.
        let reach = |point: usize| {
            let square =
                |&other: &u32| (Offset::from(points[other as usize]) - Offset::from(points[point])).norm_squared();
            1.001 * surface.rings[point].iter().map(square).fold(f32::MIN_POSITIVE, f32::max).sqrt()
        };
        let rings = nearest_rings(&points, |_| None, reach);
        Self::of_cloud(surface, points, &rings, farthest)
    }

    fn of_cloud(surface: &Surface, points: Vec<[f32; 3]>, rings: &Lists, farthest: Reach) -> Self {
        let members = |centre: usize| {
            let mut members = [centre as u32; MEMBERS];
            members[1..=rings[centre].len()].copy_from_slice(&rings[centre]);
            members
        };
        let near: Vec<Members> = (0..points.len()).into_par_iter().map(members).collect();
        Outline { surface, normals: vec![Offset::zeros(); points.len()], points }.up_to(farthest, near, Vec::new())
    }

    #[inline]
    pub fn members(&self, reach: Reach, centre: usize) -> &Members {
        &self.members[reach as usize][centre]
    }

    /// For each member, the face left of the edge from the centre to it, or [`NONE`].
    #[inline]
    pub fn faces(&self, reach: Reach, centre: usize) -> &Members {
        self.faces.get(centre).filter(|_| reach == Reach::Near).unwrap_or(&[NONE; MEMBERS])
    }
}

impl Outline<'_> {
    #[inline(always)]
    fn point(&self, vertex: u32) -> Offset {
        self.points[vertex as usize].into()
    }

    #[inline(always)]
    fn same_side(&self, a: usize, b: u32) -> bool {
        self.normals[a].dot(&self.normals[b as usize]) > OPPOSITE
    }

    #[inline(always)]
    fn ring(&self, vertex: u32) -> &[u32] {
        let ring = &self.surface.rings[vertex as usize];
        &ring[..ring.len().min(LONGEST_RING)]
    }

    #[inline(always)]
    fn near_patch(&self, centre: u32, frontier: &mut Frontier) -> (Members, Members) {
        let (mut members, mut faces) = ([centre; MEMBERS], [NONE; MEMBERS]);
        let ring = self.ring(centre).chunks(MEMBERS - 1).next().unwrap_or_default();
        let mut count = 1 + ring.len();
        members[1..count].copy_from_slice(ring);
        for &face in self.surface.fans[centre as usize].iter().rev() {
            let [next, _] = others(&self.surface.triangles[face as usize], centre);
            // A ring is sorted.
            let slot = 1 + ring.iter().filter(|&&other| other < next).count();
            if slot < count {
                faces[slot] = face;
            }
        }
        let (here, close) = (self.point(centre), (CLOSE * self.surface.spacing[centre as usize]).powi(2));
        let offer_ring = |frontier: &mut Frontier, member: u32| {
            self.ring(member)
                .iter()
                .for_each(|&other| frontier.offer(other, (self.point(other) - here).norm_squared()));
        };
        frontier.start(centre, &members[..count]);
        ring.iter().for_each(|&member| offer_ring(frontier, member));
        while count < MEMBERS
            && let Some((other, square)) = frontier.take_nearest()
        {
            if !members.contains(&other) && self.same_side(centre as usize, other) {
                members[count] = other;
                count += 1;
                if square < close || frontier.waiting() < MEMBERS - count + 2 {
                    offer_ring(frontier, other);
                }
            }
        }
        (members, faces)
    }

    fn up_to(&self, farthest: Reach, near: Vec<Members>, faces: Vec<Members>) -> Neighbourhoods {
        let wide = self.widened(&near);
        let widest = if farthest == Reach::Widest { self.widened(&wide) } else { Vec::new() };
        Neighbourhoods { members: [near, wide, widest], faces }
    }

    /// Replaces each member by that one of its own members which lies twice as far out.
    fn widened(&self, narrow: &[Members]) -> Vec<Members> {
        let places_of = |members: &Members| {
            let mut places = Vectors::default();
            members.iter().enumerate().for_each(|(slot, &member)| places.set(slot, self.points[member as usize]));
            places
        };
        let places: Vec<Vectors> = narrow.par_iter().map(places_of).collect();
        let widen = |(centre, members): (usize, &Members)| {
            vectorised(
                #[inline(always)]
                || {
                    let mut wide = [centre as u32; MEMBERS];
                    for (wide, &member) in wide.iter_mut().zip(members).filter(|(_, member)| **member != centre as u32)
                    {
                        let goal = self.point(member) * 2.0 - self.point(centre as u32);
                        let (Vectors { x, y, z }, choices) = (places[member as usize], &narrow[member as usize]);
                        let gaps = Vectors { x: x - goal.x, y: y - goal.y, z: z - goal.z };
                        let squares = settled(gaps.dot(gaps));
                        let mut best = choices[squares.least_lane()];
                        if !self.same_side(centre, best) {
                            let allowed = (0..MEMBERS).filter(|&slot| self.same_side(centre, choices[slot]));
                            let slot = allowed.min_by_key(|&slot| squares[slot].to_bits());
                            best = slot.map_or(centre as u32, |slot| choices[slot]);
                        }
                        *wide = best;
                    }
                    wide
                },
            )
        };
        narrow.par_iter().enumerate().map(widen).collect()
    }
}
