//! One patch: its members' exact places and normals in the tangent frame, free of units.
//!
//! Members are not splatted onto a grid, since a grid cannot hold detail finer than its cells.

use std::mem::offset_of;

use scanmend_geometry::{Deformed, Surface, VertexState, normal_softness};
use scanmend_sparse::lanes::{LANES, Lanes, Vectors, barrier};
use scanmend_sparse::shuffles::{permuted, sums, transposed};

use super::{Faces, Frame, MEMBERS, Members, Neighbourhoods, Reach};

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
    pub faces: Faces,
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

/// Each lane's double less the first's. The first two of the `words` hold their halves.
#[inline(always)]
fn differences(words: &[Lanes]) -> Lanes {
    let (low, high) = if cfg!(target_endian = "little") { (&words[0], &words[1]) } else { (&words[1], &words[0]) };
    let double = |slot: usize| f64::from_bits(u64::from(low[slot].to_bits()) | u64::from(high[slot].to_bits()) << 32);
    barrier(Lanes::from_fn(|slot| (double(slot) - double(0)) as f32))
}

impl Patch {
    /// Starts up to sixteen patches, round `first` and the vertices after it, in place of what `patches` held.
    /// [`Patch::describe`] ends each.
    #[inline(always)]
    pub fn cut(
        patches: &mut [Self],
        gathered: &mut [Gathered; LANES],
        (surface, neighbourhoods, deformed): (&Surface, &Neighbourhoods, &Deformed),
        reach: Reach,
        first: usize,
    ) {
        let mut windows = [Lanes::ZERO; LANES];
        for (centre, ((patch, gathered), window)) in
            (first..).zip(patches.iter_mut().zip(&mut *gathered).zip(&mut windows))
        {
            patch.members = *neighbourhoods.members(reach, centre);
            patch.faces = *neighbourhoods.faces(reach, centre);
            patch.spacing = surface.spacing[centre];
            patch.gather_into(deformed, reach, gathered);
            let used = Lanes::from_fn(|slot| f32::from((slot == 0) | (patch.members[slot] != patch.members[0])));
            let falloff = gathered.offsets.dot(gathered.offsets) * 0.3 + 1.0;
            *barrier(window) = used / (falloff * falloff);
        }
        let shares = barrier(Lanes::splat(1.0) / sums(&windows));
        for ((patch, &window), share) in patches.iter_mut().zip(&windows).zip(shares.0) {
            barrier(patch).window = window * share;
        }
        let frames = Frame::fit_each(
            patches.len(),
            #[inline(always)]
            |index| (&gathered[index].offsets, &gathered[index].normals, patches[index].window),
        );
        patches.iter_mut().zip(frames).for_each(|(patch, frame)| patch.frame = frame);
    }

    /// Offsets are in units of the reach; all vectors are in world axes.
    #[inline(always)]
    pub fn gather(&self, deformed: &Deformed, reach: Reach) -> Gathered {
        let mut all = Gathered::default();
        self.gather_into(deformed, reach, &mut all);
        all
    }

    #[inline(always)]
    fn gather_into(&self, deformed: &Deformed, reach: Reach, all: &mut Gathered) {
        let (nodes, mut rows) = (&deformed.nodes[..], [Lanes::ZERO; MEMBERS]);
        for (row, &member) in rows.iter_mut().zip(&self.members) {
            // SAFETY: a state is 64 bytes of floats without padding, and any bits are a float.
            *row = unsafe { std::mem::transmute::<VertexState, Lanes>(nodes[member as usize]) };
        }
        let (words, per_edge) = (transposed(&rows), self.spacing.recip());
        let vectors = |byte: usize| Vectors { x: words[byte / 4], y: words[byte / 4 + 1], z: words[byte / 4 + 2] };
        let halves = &words[offset_of!(VertexState, position) / 4..];
        let offsets =
            Vectors { x: differences(halves), y: differences(&halves[2..]), z: differences(&halves[4..]) } * per_edge;
        all.offsets = offsets * reach.factor().recip();
        all.normals = vectors(offset_of!(VertexState, normal));
        all.moved = vectors(offset_of!(VertexState, moved)) * per_edge;
        all.umbrellas = vectors(offset_of!(VertexState, umbrella)) * per_edge;
        all.marks = words[offset_of!(VertexState, mark) / 4];
        // A member without a face is paired with the centre, which gives zero.
        let Vectors { x, y, z } = offsets;
        let thirds = Vectors { x: permuted(x, self.faces), y: permuted(y, self.faces), z: permuted(z, self.faces) };
        all.area_normals = offsets.cross(thirds);
        if deformed.area_normals.is_empty() {
            all.normals = facing_one_way(all.normals);
        }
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
        let has_face = Lanes::from_fn(|slot| f32::from(self.faces[slot] != 0));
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
