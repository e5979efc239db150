//! One patch: its members' exact places and normals in the tangent frame, free of units.
//!
//! Members are not splatted onto a grid, since a grid cannot hold detail finer than its cells.

use scanmend_geometry::{Deformed, NONE, Surface, normal_softness};
use scanmend_sparse::lanes::{Lanes, Vectors, barrier};

use super::{Frame, MEMBERS, Members, Neighbourhoods, Reach};

/// Values that describe each member.
pub const FEATURES: usize = 24;

/// Where each value stands in [`Patch::features`]. A vector takes three places.
pub mod feature {
    pub const ONE: usize = 0;
    /// Tangent coordinates u and v, and the height above the patch's mean.
    pub const PLACE: usize = 1;
    /// u², uv and v².
    pub const QUADRATIC: usize = 4;
    /// The member's normal, less the frame's.
    pub const NORMAL: usize = 7;
    /// How far earlier passes have moved the member.
    pub const MOVED: usize = 10;
    /// The normal of the member's face, less the frame's.
    pub const FACE_NORMAL: usize = 13;
    pub const HAS_FACE: usize = 16;
    pub const IS_CENTRE: usize = 17;
    /// Whether the member is on a border, or pinned.
    pub const MARK: usize = 18;
    /// The distance from the centre to the member's tangent plane.
    pub const PLANE_GAP: usize = 19;
    /// From the member to the mean of its ring.
    pub const UMBRELLA: usize = 20;
    /// The same, along the member's own normal.
    pub const BULGE: usize = 23;

    // Gains bring each kind of value to a size near 1.
    pub const TANGENT_GAIN: f32 = 0.7;
    pub const HEIGHT_GAIN: f32 = 3.0;
    pub const NORMAL_GAIN: f32 = 2.0;
    pub const QUADRATIC_GAIN: f32 = 0.7;
}

/// Offsets are cut off at this many local edge lengths, so a long sliver cannot swamp a patch.
pub const FARTHEST: f32 = 5.0;

#[derive(Debug, Clone, Copy, Default)]
pub struct Patch {
    /// Back-references to the surface's vertices.
    pub members: Members,
    /// Back-references to its faces: see [`Neighbourhoods::faces`].
    pub faces: Members,
    pub frame: Frame,
    /// The local edge length.
    pub spacing: f32,
    /// What a decoded move of 1 is worth, in the surface's unit.
    pub move_unit: f32,
    /// Each member's say, falling with distance. They sum to 1, and unused slots have none.
    pub window: Lanes,
    /// One lane for each member.
    pub features: [Lanes; FEATURES],
}

/// The members' geometry, in local edge lengths.
#[derive(Debug, Clone, Copy, Default)]
pub struct Gathered {
    pub offsets: Vectors,
    pub normals: Vectors,
    pub moved: Vectors,
    pub umbrellas: Vectors,
    pub area_normals: Vectors,
    pub marks: Lanes,
}

/// A cloud's normals have no sign of their own, so they take that of their main direction.
#[inline(always)]
fn facing_one_way(normals: Vectors) -> Vectors {
    let mut agreement = normals.along(normals.get(0).into());
    for _ in 0..2 {
        agreement = barrier(normals.along((normals * agreement).sum().into()));
    }
    normals * Lanes::from_fn(|slot| 1f32.copysign(agreement[slot]))
}

impl Patch {
    /// Cuts the patches round `first` and the vertices after it, in place of what `patches` held.
    /// Each step waits on roots and sums, so it is taken for several patches, whose waits overlap.
    #[inline(always)]
    pub fn cut(
        patches: &mut [Self],
        scratch: &mut [Gathered],
        (surface, neighbourhoods, deformed): (&Surface, &Neighbourhoods, &Deformed),
        reach: Reach,
        first: usize,
    ) {
        for (centre, (patch, gathered)) in (first..).zip(patches.iter_mut().zip(&mut *scratch)) {
            patch.members = *neighbourhoods.members(reach, centre);
            patch.faces = *neighbourhoods.faces(reach, centre);
            patch.spacing = surface.spacing[centre];
            patch.fetch(deformed, barrier(gathered));
        }
        for (patch, gathered) in patches.iter_mut().zip(&mut *scratch) {
            patch.scale(deformed, reach, barrier(gathered));
            let used = Lanes::from_fn(|slot| f32::from(slot == 0 || patch.members[slot] != patch.members[0]));
            let falloff = gathered.offsets.dot(gathered.offsets) * 0.3 + 1.0;
            let window = used / (falloff * falloff);
            patch.window = window * window.sum().recip();
        }
        for (patch, gathered) in patches.iter_mut().zip(&*scratch) {
            patch.frame = Frame::level(&gathered.normals, &patch.window);
        }
        for (patch, gathered) in patches.iter_mut().zip(&*scratch) {
            patch.frame = patch.frame.across_crease(&gathered.normals, &patch.window);
        }
        for (patch, gathered) in patches.iter_mut().zip(&*scratch) {
            patch.frame = patch.frame.towards_crease(&gathered.offsets, &gathered.normals, &patch.window);
        }
        for (patch, gathered) in patches.iter_mut().zip(&*scratch) {
            barrier(patch).describe(gathered, reach);
        }
    }

    /// Offsets are in units of the reach; all vectors are in world axes.
    #[inline(always)]
    pub fn gather(&self, deformed: &Deformed, reach: Reach) -> Gathered {
        let mut all = Gathered::default();
        self.fetch(deformed, barrier(&mut all));
        self.scale(deformed, reach, barrier(&mut all));
        *barrier(&all)
    }

    #[inline(always)]
    fn fetch(&self, deformed: &Deformed, all: &mut Gathered) {
        let (nodes, area_normals) = (&deformed.nodes[..], &deformed.area_normals[..]);
        let origin = nodes[self.members[0] as usize].position;
        for slot in 0..MEMBERS {
            let node = &nodes[self.members[slot] as usize];
            let offset = node.position - origin;
            all.offsets.set(slot, [offset.x as f32, offset.y as f32, offset.z as f32]);
            all.normals.set(slot, node.normal.into());
            all.moved.set(slot, node.moved.into());
            all.umbrellas.set(slot, node.umbrella.into());
            all.marks[slot] = node.mark;
        }
        all.area_normals = Vectors::default();
        for slot in 1..MEMBERS {
            if let Some(&normal) = area_normals.get(self.faces[slot] as usize) {
                all.area_normals.set(slot, normal.into());
            }
        }
    }

    #[inline(always)]
    fn scale(&self, deformed: &Deformed, reach: Reach, all: &mut Gathered) {
        if deformed.area_normals.is_empty() {
            all.normals = facing_one_way(all.normals);
        }
        let per_edge = self.spacing.recip();
        all.offsets = all.offsets * (per_edge / reach.factor());
        all.moved = all.moved * per_edge;
        all.umbrellas = all.umbrellas * per_edge;
        all.area_normals = all.area_normals * (per_edge * per_edge);
        barrier(all);
    }

    /// Fills `features`, given the frame and window.
    #[inline(always)]
    pub fn describe(&mut self, gathered: &Gathered, reach: Reach) {
        use feature::*;
        let height_gain = HEIGHT_GAIN * reach.factor().sqrt();
        let offsets = self.frame.to_local(gathered.offsets).within(FARTHEST);
        let normals = self.frame.to_local(gathered.normals);
        let moved = self.frame.to_local(gathered.moved).within(FARTHEST);
        let umbrellas = self.frame.to_local(gathered.umbrellas).within(FARTHEST);
        let faces = self.frame.to_local(gathered.area_normals);
        let faces = faces * (Lanes::splat(1.0) / (faces.dot(faces) + normal_softness(1.0)).sqrt());
        let has_face = Lanes::from_fn(|slot| f32::from(self.faces[slot] != NONE));
        let (u, v) = (offsets.x * TANGENT_GAIN, offsets.y * TANGENT_GAIN);
        let height = (offsets.z - (offsets.z * self.window).sum()) * height_gain;

        let features = &mut self.features;
        for (first, vectors) in [
            (PLACE, Vectors { x: u, y: v, z: height }),
            (QUADRATIC, Vectors { x: u * u, y: u * v, z: v * v } * QUADRATIC_GAIN),
            (NORMAL, Vectors { z: normals.z - 1.0, ..normals } * NORMAL_GAIN),
            (MOVED, moved * HEIGHT_GAIN),
            (FACE_NORMAL, Vectors { z: faces.z - has_face, ..faces } * NORMAL_GAIN),
            (UMBRELLA, umbrellas * HEIGHT_GAIN),
        ] {
            (features[first], features[first + 1], features[first + 2]) = (vectors.x, vectors.y, vectors.z);
        }
        features[ONE] = Lanes::splat(1.0);
        features[HAS_FACE] = has_face;
        features[IS_CENTRE] = Lanes::from_fn(|slot| f32::from(slot == 0));
        features[MARK] = gathered.marks;
        features[PLANE_GAP] = normals.dot(offsets) * height_gain;
        features[BULGE] = normals.dot(umbrellas) * HEIGHT_GAIN;
    }
}
