//! Which vertices and faces belong to each vertex's patch.
//!
//! The nearest vertices join, but each only through an edge to an earlier member, and only if it
//! does not face the other way. So a patch never takes in a part that merely lies close, or
//! the far side of a thin wall. A cloud has no edges or sides, so there the passes tell them apart.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;
use scanmend_geometry::{Csr, Deformed, NONE, Offset, Surface, nearest_rings, others, prefetch};
use scanmend_sparse::lanes::{LANES, Vectors, barrier, vectorised};

use super::frontier::Frontier;

/// Vertices in a patch: one to a lane.
pub const MEMBERS: usize = LANES;

/// The centre first. Unused slots repeat the centre.
pub type Members = [u32; MEMBERS];

/// For each member, the slot of the third corner of the face left of the edge from the centre to it, or 0.
pub type Faces = [u8; MEMBERS];

/// Normals whose cosine is below this are on opposite sides of a wall.
const OPPOSITE: f32 = -0.3;
/// Among long thin faces, a member this near (in local edge lengths) may have neighbours that are near too.
const CLOSE: f32 = 1.3;

/// Patches that a thread codes before it hands them to the merge.
pub const JOB: usize = 192;
/// Patches that one thread finds in a row.
const BLOCK: usize = 8192;
/// Patches whose places are kept at hand in widening: a region, and the rims of those round it.
const AT_HAND: usize = 1024;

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
#[derive(Default)]
pub struct Neighbourhoods {
    members: [Vec<Members>; 3],
    faces: Vec<Faces>,
    last_readers: [OnceLock<Vec<u32>>; 3],
    /// Only while they may be widened.
    outline: Option<Outline>,
}

/// The surface smoothed a little, so that noise has less say in who is whose neighbour.
struct Outline {
    points: Vec<[f32; 3]>,
    normals: Vec<Offset>,
}

impl Neighbourhoods {
    /// Of a mesh. Like the others, it has only near patches until it is widened.
    pub fn new(surface: &Surface, deformed: &Deformed) -> Self {
        let (points, normals): (Vec<[f32; 3]>, Vec<Offset>) = (deformed.nodes.par_iter())
            .map(|node| {
                (<[f32; 3]>::from((node.position + node.umbrella.cast::<f64>() * 0.6).cast::<f32>()), node.normal)
            })
            .unzip();
        let mut normals = surface.ring_mean(&normals);
        normals.par_iter_mut().for_each(|normal| *normal = normal.try_normalize(1e-12).unwrap_or_default());
        let outline = Outline { points, normals };
        let (mut near, mut faces) =
            (vec![[0; MEMBERS]; surface.points.len()], vec![[0; MEMBERS]; surface.points.len()]);
        near.par_chunks_mut(BLOCK).zip(faces.par_chunks_mut(BLOCK)).enumerate().for_each(|(block, (near, faces))| {
            let mut scratch = (Frontier::new(surface.points.len()), Vec::new());
            for (centre, (near, faces)) in (block * BLOCK..).zip(near.iter_mut().zip(faces)) {
                (*near, *faces) = vectorised(
                    #[inline(always)]
                    || outline.near_patch(surface, centre as u32, &mut scratch),
                );
            }
        });
        Self {
            members: [near, Vec::new(), Vec::new()],
            faces,
            last_readers: Default::default(),
            outline: Some(outline),
        }
    }

    /// Of a cloud, by the neighbours that it came with.
    pub fn of_rings(surface: &Surface, deformed: &Deformed) -> Self {
        let smoothed = deformed.nodes.par_iter().map(|node| (node.position.cast() + node.umbrella * 0.75).into());
        Self::of_cloud(smoothed.collect(), &surface.rings)
    }

    /// Of a cloud, by the neighbours that its points have in `deformed`.
    pub fn of_nearest(deformed: &Deformed) -> Self {
        let points: Vec<Offset> = deformed.nodes.par_iter().map(|node| node.position.cast()).collect();
        let rings = nearest_rings(&points, |_| None);
        Self::of_cloud(points.into_iter().map(Into::into).collect(), &rings)
    }

    fn of_cloud(points: Vec<[f32; 3]>, rings: &Csr) -> Self {
        let members = |centre: usize| {
            let mut members = [centre as u32; MEMBERS];
            members[1..=rings[centre].len()].copy_from_slice(&rings[centre]);
            members
        };
        let near: Vec<Members> = (0..points.len()).into_par_iter().map(members).collect();
        let outline = Outline { normals: vec![Offset::zeros(); points.len()], points };
        Self {
            members: [near, Vec::new(), Vec::new()],
            faces: Vec::new(),
            last_readers: Default::default(),
            outline: Some(outline),
        }
    }

    /// Finds the patches up to `reach`, unless they are known.
    pub fn widen_to(&mut self, reach: Reach) {
        for wider in 1..=reach as usize {
            if self.members[wider].is_empty() {
                let outline = self.outline.as_ref().expect("widening has not stopped");
                self.members[wider] = outline.widened(&self.members[wider - 1]);
            }
        }
    }

    /// Frees what wider patches would need.
    pub fn stop_widening(&mut self) {
        self.outline = None;
    }

    /// For the centres of each [`JOB`], the last job whose patches have one of them.
    pub fn last_readers(&self, reach: Reach) -> &[u32] {
        let (members, known) = (&self.members[reach as usize], &self.last_readers[reach as usize]);
        known.get_or_init(|| {
            let readers: Vec<AtomicU32> = (0..members.len().div_ceil(JOB) as u32).map(AtomicU32::new).collect();
            members.par_chunks(JOB).enumerate().for_each(|(job, patches)| {
                for &member in patches.as_flattened() {
                    let last = &readers[member as usize / JOB];
                    if last.load(Relaxed) < job as u32 {
                        last.fetch_max(job as u32, Relaxed);
                    }
                }
            });
            readers.into_iter().map(AtomicU32::into_inner).collect()
        })
    }

    #[inline]
    pub fn members(&self, reach: Reach, centre: usize) -> &Members {
        &self.members[reach as usize][centre]
    }

    #[inline]
    pub fn faces(&self, reach: Reach, centre: usize) -> &Faces {
        self.faces.get(centre).filter(|_| reach == Reach::Near).unwrap_or(&[0; MEMBERS])
    }
}

impl Outline {
    #[inline(always)]
    fn point(&self, vertex: u32) -> Offset {
        self.points[vertex as usize].into()
    }

    #[inline(always)]
    fn same_side(&self, a: usize, b: u32) -> bool {
        self.normals[a].dot(&self.normals[b as usize]) > OPPOSITE
    }

    #[inline(always)]
    fn near_patch(
        &self,
        surface: &Surface,
        centre: u32,
        (frontier, opened): &mut (Frontier, Vec<u32>),
    ) -> (Members, Faces) {
        let (mut members, mut faces) = ([centre; MEMBERS], [0; MEMBERS]);
        let ring = surface.rings[centre as usize].chunks(MEMBERS - 1).next().unwrap_or_default();
        let first = 1 + ring.len();
        members[1..first].copy_from_slice(ring);
        for &face in surface.vertex_faces[centre as usize].iter().rev() {
            let slot_of = |vertex: u32| {
                (0..).zip(members).fold(0, |found, (slot, member)| found | (slot * u32::from(member == vertex)))
            };
            let [next, last] = others(&surface.triangles[face as usize], centre);
            faces[slot_of(next) as usize % MEMBERS] = slot_of(last) as u8;
        }
        faces[0] = 0;
        let (here, close) = (self.point(centre), (CLOSE * surface.spacing[centre as usize]).powi(2));
        frontier.start(&members[..first]);
        // After the centre, the members whose rings are to be offered next.
        let (mut due, mut due_count) = (members, first);
        opened.clear();
        while due_count > 1 && first < MEMBERS {
            frontier.offer(
                &surface.rings,
                &due[1..due_count],
                #[inline(always)]
                |other| ((self.point(other) - here).norm_squared(), self.same_side(centre as usize, other)),
            );
            let are_few = frontier.allowed() < MEMBERS - first + 2;
            due_count = 1;
            for (member, (other, square)) in members[first..].iter_mut().zip(frontier.nearest()) {
                *member = other;
                if (square < close || are_few && due_count == 1) && !opened.contains(&other) {
                    due[due_count] = other;
                    due_count += 1;
                }
            }
            opened.extend_from_slice(&due[1..due_count]);
        }
        (members, faces)
    }

    /// Replaces each member by that one of its own members which lies twice as far out.
    fn widened(&self, narrow: &[Members]) -> Vec<Members> {
        let mut wide = vec![[0; MEMBERS]; narrow.len()];
        wide.par_chunks_mut(BLOCK).enumerate().for_each(|(block, wide)| {
            let mut at_hand = AtHand { owners: vec![NONE; AT_HAND], places: vec![Vectors::default(); AT_HAND] };
            for (centre, wide) in (block * BLOCK..).zip(wide) {
                for &member in narrow.get(centre + 4).into_iter().flatten() {
                    prefetch(narrow.as_ptr().wrapping_add(member as usize));
                }
                *wide = vectorised(
                    #[inline(always)]
                    || self.wide_patch(narrow, centre, &mut at_hand),
                );
            }
        });
        wide
    }

    #[inline(always)]
    fn wide_patch(&self, narrow: &[Members], centre: usize, at_hand: &mut AtHand) -> Members {
        let (members, here) = (&narrow[centre], self.point(centre as u32));
        let mut wide = *members;
        for wide in wide.iter_mut().filter(|member| **member != centre as u32) {
            let (member, entry) = (*wide, *wide as usize % AT_HAND);
            let choices = &narrow[member as usize];
            if std::mem::replace(&mut at_hand.owners[entry], member) != member {
                for (slot, &choice) in choices.iter().enumerate() {
                    at_hand.places[entry].set(slot, self.points[choice as usize]);
                }
            }
            let (Vectors { x, y, z }, goal) = (*barrier(&at_hand.places[entry]), self.point(member) * 2.0 - here);
            let gaps = Vectors { x: x - goal.x, y: y - goal.y, z: z - goal.z };
            *wide = choices[gaps.dot(gaps).least_lane()];
        }
        for (wide, &member) in wide.iter_mut().zip(members).filter(|(wide, _)| !self.same_side(centre, **wide)) {
            let goal = self.point(member) * 2.0 - here;
            let allowed = narrow[member as usize].into_iter().filter(|&choice| self.same_side(centre, choice));
            let nearest = allowed.min_by_key(|&choice| (self.point(choice) - goal).norm_squared().to_bits());
            *wide = nearest.unwrap_or(centre as u32);
        }
        wide
    }
}

/// The places of some patches' members, filed by the low bits of their centres.
struct AtHand {
    owners: Vec<u32>,
    places: Vec<Vectors>,
}
