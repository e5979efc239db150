//! How one Draco stream was rounded, and the stream that takes its place.

use foldhash::HashMap;
use serde_json::Value;

use super::{
    DRACO,
    draco_codec::{self, Rounding},
    precision::{self, Lattice},
};
use crate::{
    error::Fault,
    gltf::{
        accessor::Array,
        asset::Asset,
        scene::{POINTS, attributes_of, indices, mode},
    },
    scalar::Scalar,
    vector::key,
};

/// Normals that changed get at least so many bits: a twentieth of a degree.
const NORMAL_BITS: i32 = 12;

#[derive(Default)]
pub(super) struct Stream {
    /// A hash of what it unpacked to.
    pub fingerprint: u64,
    /// For each attribute, how it was rounded, as far as its values show, and its resolution.
    pub stored: HashMap<String, (Rounding, f64)>,
}

/// The attributes that are in a primitive's stream: each one's name, id and accessor.
pub(super) fn packed(primitive: &Value) -> impl Iterator<Item = (&str, &Value, &Value)> {
    let ids = primitive["extensions"][DRACO]["attributes"].as_object().into_iter().flatten();
    ids.filter_map(|(name, id)| Some((name.as_str(), id, primitive["attributes"].get(name)?)))
}

impl Stream {
    pub fn observe(&mut self, name: &str, array: &Array) {
        let stored = match name {
            "NORMAL" => (precision::normal_bits(array).map_or(Rounding::None, Rounding::Octahedral), 0.0),
            _ => match Lattice::of(array).filter(|_| array.scalar.is_float()) {
                Some(lattice) => (Rounding::Lattice(lattice.clone()), lattice.step()),
                None => (Rounding::None, precision::resolution(array)),
            },
        };
        self.stored.insert(name.into(), stored);
    }

    /// That of its positions, if it is evident: the corners of a box lie on every lattice.
    pub fn step(&self) -> f64 {
        match self.stored.get("POSITION") {
            Some((Rounding::Lattice(lattice), _)) if lattice.bits > precision::FEWEST_BITS => lattice.step(),
            _ => 0.0,
        }
    }

    /// What takes its place: the bytes and the number of points. Positions are rounded to `step`, unless it is 0.
    pub fn encode(&self, asset: &Asset, primitive: &Value, step: f64) -> Result<(Vec<u8>, usize), Fault> {
        let mut attributes = Vec::new();
        for (name, _, accessor) in packed(primitive) {
            let (mut array, (old, resolution)) =
                (asset.array(accessor)?, self.stored.get(name).unwrap_or(&(Rounding::None, 0.0)));
            let finer =
                |step: f64, array: &Array| Lattice::covering(array, step).map_or(Rounding::None, Rounding::Lattice);
            let rounding = match (name, old) {
                _ if array.scalar != Scalar::F32 => Rounding::None,
                ("POSITION", _) => finer(step, &array),
                ("NORMAL", &Rounding::Octahedral(bits)) if array.width == 3 => {
                    Rounding::Octahedral(if precision::normal_bits(&array) == Some(bits) {
                        bits
                    } else {
                        bits.max(NORMAL_BITS)
                    })
                }
                ("NORMAL", _) => Rounding::None,
                (_, Rounding::Lattice(lattice)) if lattice.holds(&array) => Rounding::Lattice(lattice.clone()),
                _ => finer(precision::step(*resolution, precision::coarsest(&array)), &array),
            };
            if name == "POSITION" && array.scalar.is_float() && step > 0.0 {
                array.values.iter_mut().for_each(|value| *value = precision::rounded(*value, step));
            }
            attributes.push((name, array, rounding));
        }
        let positions = attributes.iter().find(|it| it.0 == "POSITION").map(|it| &it.1);
        let count = attributes.first().map_or(0, |first| first.1.len());
        let indices = (mode(primitive) != POINTS).then(|| indices(asset, primitive, count)).transpose()?;
        // The usual method gives the points another order, and drops faces whose corners meet.
        let is_collapsed = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|point| positions.map(|all| key(all.first::<3>(point as usize))));
            a == b || b == c || c == a
        };
        let keeps_order = attributes_of(primitive).count() > attributes.len()
            || indices.iter().any(|all| all.as_chunks().0.iter().any(is_collapsed));
        draco_codec::encode(attributes, indices, keeps_order)
    }
}
