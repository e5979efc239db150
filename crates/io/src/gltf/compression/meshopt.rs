//! Meshopt packs whole buffer views. One that did not change keeps its packed bytes.

use foldhash::HashMap;
use meshoptimizer_rs::{
    Error, Limits, Workspace,
    codec::{self, IndexEncoding, VertexEncoding},
};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{precision, primitives};
use crate::{
    error::Fault,
    gltf::{
        accessor::{Target, element_size},
        asset::{Asset, item, list, whole},
        scene::{TRIANGLES, mode},
    },
    scalar::Scalar,
};

pub(super) struct Meshopt {
    pub extension: &'static str,
    /// For each view, a hash of what it unpacked to, and its bytes, if it was packed.
    packed: Vec<Option<(u64, Vec<u8>)>>,
    /// That of the finest positions.
    resolution: f64,
}

/// The sizes are checked beforehand.
fn workspace() -> Workspace {
    Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}

fn decode(packing: &Value, packed: &[u8], size: Option<usize>) -> Result<Vec<u8>, Error> {
    let layout = whole(&packing["count"]).zip(whole(&packing["byteStride"]));
    let (count, stride) = layout.filter(|(count, stride)| Some(count * stride) == size).ok_or(Error::InvalidLayout)?;
    let decode = match packing["mode"].as_str() {
        Some("ATTRIBUTES") => codec::decode_vertex_buffer,
        Some("TRIANGLES") => codec::decode_index_buffer,
        Some("INDICES") => codec::decode_index_sequence,
        _ => return Err(Error::InvalidParameter),
    };
    let mut data = decode(count, stride, packed, &mut workspace())?;
    let filter = match packing["filter"].as_str() {
        None | Some("NONE") => return Ok(data),
        Some("OCTAHEDRAL") => codec::decode_filter_oct,
        Some("QUATERNION") => codec::decode_filter_quat,
        Some("EXPONENTIAL") => codec::decode_filter_exp,
        Some("COLOR") => codec::decode_filter_color,
        _ => return Err(Error::InvalidParameter),
    };
    filter(&mut data, count, stride, &mut workspace()).map(|()| data)
}

/// In the first version of the vertex code, which every viewer reads.
fn encode(data: &[u8], mode: &str, stride: usize) -> Result<Vec<u8>, Error> {
    let scalar = if stride == 2 { Scalar::U16 } else { Scalar::U32 };
    let indices = || {
        let mut indices = Vec::new();
        scalar.get_all(data, &mut indices, |index| index as u32);
        indices
    };
    let workspace = &mut workspace();
    match mode {
        "TRIANGLES" => codec::encode_index_buffer(&indices(), IndexEncoding::DEFAULT, workspace),
        "INDICES" => codec::encode_index_sequence(&indices(), IndexEncoding::DEFAULT, workspace),
        _ => codec::encode_vertex_buffer(data, data.len() / stride, stride, VertexEncoding::new(0, 2)?, workspace),
    }
}

impl Meshopt {
    /// Replaces the content of each packed view with what it stands for.
    pub fn unpack(asset: &mut Asset, extension: &'static str) -> Result<Self, Fault> {
        let mut packed = vec![None; asset.views.len()];
        for (number, view) in list(&asset.json["bufferViews"]).iter().enumerate() {
            let Some(packing) = view["extensions"].get(extension) else { continue };
            let data = decode(packing, &asset.views[number], whole(&view["byteLength"]))
                .map_err(|cause| Fault(format!("buffer view {number}: its meshopt data is damaged: {cause}")))?;
            packed[number] = Some((xxh3_64(&data), std::mem::replace(&mut asset.views[number], data)));
        }
        let positions = primitives(&asset.json).filter_map(|(_, it)| asset.array(&it["attributes"]["POSITION"]).ok());
        let resolution = positions.map(|array| precision::resolution(&array)).fold(f64::INFINITY, f64::min);
        Ok(Self { extension, packed, resolution })
    }

    /// Packs the views that were, and new ones of vertices or indices. Each says how long it is unpacked.
    pub fn pack(&self, asset: &mut Asset) -> Result<(), Fault> {
        let mut users = vec![Vec::new(); asset.views.len()];
        for (number, accessor) in list(&asset.json["accessors"]).iter().enumerate() {
            whole(&accessor["bufferView"])
                .and_then(|view| users.get_mut(view))
                .into_iter()
                .for_each(|it| it.push(number));
        }
        // A mesh has one step, so that its primitives still meet.
        let (mut steps, mut meshes, mut are_triangles) = (HashMap::default(), HashMap::default(), HashMap::default());
        for ((mesh, _), primitive) in primitives(&asset.json) {
            let position = &primitive["attributes"]["POSITION"];
            let step =
                asset.array(position).map_or(0.0, |new| precision::step(self.resolution, precision::coarsest(&new)));
            steps.entry(mesh).and_modify(|shared| *shared = step.max(*shared)).or_insert(step);
            meshes.insert(whole(position), mesh);
            *are_triangles.entry(whole(&primitive["indices"])).or_insert(true) &= mode(primitive) == TRIANGLES;
        }
        for (number, users) in users.iter().enumerate() {
            let (view, size) = (&asset.json["bufferViews"][number], asset.views[number].len());
            let (old, first) =
                (&view["extensions"][self.extension], item(&asset.json["accessors"], &users.first().copied().into()));
            let (mode, stride) = match self.packed.get(number) {
                Some(None) => continue,
                Some(Some((hash, packed))) if !old.is_null() && *hash == xxh3_64(&asset.views[number]) => {
                    asset.views[number] = packed.clone();
                    continue;
                }
                _ if !old.is_null() => (old["mode"].as_str().unwrap_or_default(), whole(&old["byteStride"])),
                _ if whole(&view["target"]) == Some(Target::Indices as usize) => {
                    let is_list = users.iter().all(|&it| are_triangles.get(&Some(it)) == Some(&true));
                    let stride = element_size(first).filter(|size| [2, 4].contains(size));
                    let is_whole = stride.is_some_and(|stride| size.is_multiple_of(3 * stride));
                    (if is_list && is_whole { "TRIANGLES" } else { "INDICES" }, stride)
                }
                _ => (
                    "ATTRIBUTES",
                    whole(&view["byteStride"]).or(element_size(first)).filter(|it| it % 4 == 0 && *it <= 256),
                ),
            };
            let Some(stride) = stride.filter(|_| size > 0) else { continue };
            let mut packing = json!({ "mode": mode, "byteStride": stride, "count": size / stride });
            let mode = mode.to_owned();
            let step = |&user: &usize| {
                let is_float = stride == 12 && element_size(&asset.json["accessors"][user]) == Some(12);
                meshes.get(&Some(user)).filter(|_| is_float).map_or(0.0, |mesh| steps[mesh])
            };
            let step = users.iter().map(step).reduce(f64::min).unwrap_or(0.0);
            let rounded = exponential(&asset.views[number], step);
            if rounded.is_some() {
                packing["filter"] = "EXPONENTIAL".into();
                users.iter().for_each(|&user| super::round_bounds(&mut asset.json["accessors"][user], step));
            }
            let packed = encode(rounded.as_ref().unwrap_or(&asset.views[number]), &mode, stride);
            asset.views[number] =
                packed.map_err(|cause| Fault(format!("buffer view {number} cannot be packed: {cause}")))?;
            let view = &mut asset.json["bufferViews"][number];
            (view["extensions"][self.extension], view["byteLength"]) = (packing, size.into());
        }
        Ok(())
    }
}

/// Floats as multiples of `step`, each under that power of two, unless they have too many steps.
fn exponential(floats: &[u8], step: f64) -> Option<Vec<u8>> {
    let exponent = Some(step.log2()).filter(|exponent| exponent.abs() <= 100.0)? as i32;
    let word = |&float: &[u8; 4]| {
        let steps = Some(precision::rounded(f32::from_le_bytes(float).into(), step) / step)
            .filter(|it| it.abs() < precision::MOST_STEPS)?;
        Some((exponent << 24 | steps as i32 & 0xff_ffff).to_le_bytes())
    };
    floats.as_chunks().0.iter().map(word).collect::<Option<Vec<_>>>().map(Vec::into_flattened)
}
