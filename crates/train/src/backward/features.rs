//! Gradients through a patch's features, back to the deformed surface.
//!
//! The frame and the window count as constants: they choose how the surface is looked at, and a
//! trained pass gives nearly the same answer for any nearby choice.

use scanmend_core::patch::feature::*;
use scanmend_core::patch::{FARTHEST, FEATURES, MEMBERS, Patch, Reach};
use scanmend_geometry::{Deformed, normal_softness};
use scanmend_sparse::lanes::{Lanes, Vectors, barrier};

use super::DeformedGradient;

/// The reverse of [`Patch::gather`] and [`Patch::describe`].
#[inline(always)]
pub fn through_features(
    patch: &Patch,
    deformed: &Deformed,
    reach: Reach,
    by: &[Lanes; FEATURES],
    out: &mut DeformedGradient,
) {
    let vectors = |first: usize| Vectors { x: by[first], y: by[first + 1], z: by[first + 2] };
    let (gathered, frame) = (patch.gather(deformed, reach), &patch.frame);
    let (height_gain, per_edge) = (HEIGHT_GAIN * reach.factor().sqrt(), patch.spacing.recip());

    // What was cut off does not change with the surface.
    let to_world = |by: Vectors, value: Vectors| {
        let value = frame.to_local(value);
        let gate = |by: Lanes, value: Lanes| by.gated(Lanes::splat(FARTHEST * FARTHEST) - value * value);
        frame.to_world(Vectors { x: gate(by.x, value.x), y: gate(by.y, value.y), z: gate(by.z, value.z) })
    };

    let (u, v) = (patch.features[PLACE], patch.features[PLACE + 1]);
    let (place, square) = (vectors(PLACE), vectors(QUADRATIC) * QUADRATIC_GAIN);
    let by_offset = Vectors {
        x: (place.x + square.x * u * 2.0 + square.y * v) * TANGENT_GAIN,
        y: (place.y + square.z * v * 2.0 + square.y * u) * TANGENT_GAIN,
        z: (place.z - patch.window * place.z.sum()) * height_gain,
    };
    let (by_gap, by_bulge) = (by[PLANE_GAP] * height_gain, by[BULGE] * HEIGHT_GAIN);
    let by_offset = (to_world(by_offset, gathered.offsets) + gathered.normals * by_gap) * (per_edge / reach.factor());
    let by_move = by_offset + to_world(vectors(MOVED), gathered.moved) * (HEIGHT_GAIN * per_edge);
    let by_normal =
        frame.to_world(vectors(NORMAL)) * NORMAL_GAIN + gathered.offsets * by_gap + gathered.umbrellas * by_bulge;
    let by_umbrella =
        (to_world(vectors(UMBRELLA), gathered.umbrellas) * HEIGHT_GAIN + gathered.normals * by_bulge) * per_edge;

    let faces = gathered.area_normals;
    let per_length = Lanes::splat(1.0) / (faces.dot(faces) + normal_softness(1.0)).sqrt();
    let (unit, by_unit) = (faces * per_length, frame.to_world(vectors(FACE_NORMAL)) * NORMAL_GAIN);
    let by_face = (by_unit + unit * (unit.dot(by_unit) * -1.0)) * (per_length * (per_edge * per_edge));

    let [by_move, by_normal, by_umbrella, by_face] = &barrier([by_move, by_normal, by_umbrella, by_face]);
    out.moved[patch.members[0] as usize] -= by_offset.sum();
    for slot in 0..MEMBERS {
        let member = patch.members[slot] as usize;
        out.moved[member] += by_move.get(slot);
        // A patch may have turned a cloud's normal over.
        out.normals[member] +=
            by_normal.get(slot) * gathered.normals.get(slot).dot(&deformed.nodes[member].normal).signum();
        out.umbrellas[member] += by_umbrella.get(slot);
        if patch.faces[slot] != 0 {
            let third = usize::from(patch.faces[slot]);
            let [a, b] = [slot, third].map(|corner| gathered.offsets.get(corner) * patch.spacing);
            for (corner, opposite) in [(0, a - b), (slot, b), (third, -a)] {
                out.moved[patch.members[corner] as usize] += opposite.cross(&by_face.get(slot));
            }
        }
    }
}
