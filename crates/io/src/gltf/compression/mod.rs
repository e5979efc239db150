//! Compressed meshes are unpacked on reading and packed again on writing, so all else sees plain arrays.
//!
//! A file that does not require its compression also holds the meshes uncompressed.

mod draco;
mod draco_codec;
mod draco_stream;
mod meshopt;
mod precision;
mod seams;

use std::sync::Arc;

use serde_json::Value;

use super::{
    asset::{Asset, item, items, list, whole},
    scene::Primitive,
};
use crate::{error::Fault, output::Output};
use draco::Draco;
use meshopt::Meshopt;

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const COMPRESSIONS: [(&str, &str); 3] =
    [(DRACO, "Draco"), ("EXT_meshopt_compression", "meshopt"), ("KHR_meshopt_compression", "meshopt")];

#[derive(Clone, Default)]
pub(super) struct Compression {
    /// The extensions without which the file cannot be read.
    required: Vec<&'static str>,
    /// The names of the others, whose copies were taken out of the JSON, and the views that held those.
    removed: Vec<&'static str>,
    removed_views: Vec<usize>,
    draco: Option<Arc<Draco>>,
    meshopt: Option<Arc<Meshopt>>,
}

impl Compression {
    /// Of meshes that are there twice it leaves the uncompressed copy, as a viewer would show the other
    /// in place of any change.
    pub fn find(json: &mut Value) -> Self {
        let mut found = Self::default();
        for (extension, name) in COMPRESSIONS {
            let is_in = |key: &str| list(&json[key]).iter().any(|listed| listed == extension);
            if !is_in("extensionsUsed") && !is_in("extensionsRequired") {
                continue;
            }
            let has = |value: &Value| !value["extensions"][extension].is_null();
            let marked = || primitives(json).map(|it| it.1).filter(|it| has(it));
            let lacks_copy = marked()
                .any(|it| item(&json["accessors"], &it["attributes"]["POSITION"])["bufferView"].is_null())
                || list(&json["buffers"]).iter().any(|buffer| has(buffer) && buffer["uri"].is_null());
            if is_in("extensionsRequired") || lacks_copy {
                found.required.push(extension);
                continue;
            }
            found.removed.push(name);
            found.removed_views.extend(marked().filter_map(|it| whole(&it["extensions"][extension]["bufferView"])));
            for mesh in items(json, "meshes") {
                items(mesh, "primitives").for_each(|primitive| strip(primitive, extension));
            }
            for key in ["bufferViews", "buffers"] {
                items(json, key).for_each(|value| strip(value, extension));
            }
            if let Some(used) = json["extensionsUsed"].as_array_mut() {
                used.retain(|listed| listed != extension);
                if used.is_empty() {
                    json.as_object_mut().map(|json| json.remove("extensionsUsed"));
                }
            }
        }
        let is_read = |view: &usize| list(&json["accessors"]).iter().any(|it| whole(&it["bufferView"]) == Some(*view));
        found.removed_views.retain(|view| !is_read(view));
        found
    }

    /// The name that meshopt has in this file, if it is required.
    pub fn meshopt(&self) -> Option<&'static str> {
        self.required.iter().copied().find(|&extension| extension != DRACO)
    }

    /// What says where a view's bytes are stored. For a packed one, its own buffer is only a stand-in.
    pub fn storage<'a>(&self, view: &'a Value) -> &'a Value {
        self.meshopt().and_then(|extension| view["extensions"].get(extension)).unwrap_or(view)
    }
}

pub(super) fn unpack(asset: &mut Asset) -> Result<(), Fault> {
    if let Some(extension) = asset.compression.meshopt() {
        asset.compression.meshopt = Some(Meshopt::unpack(asset, extension)?.into());
        items(&mut asset.json, "buffers").for_each(|buffer| strip(buffer, extension));
    }
    if asset.compression.required.contains(&DRACO) {
        asset.compression.draco = Some(Draco::unpack(asset)?.into());
    }
    Ok(())
}

pub(super) fn pack(asset: &mut Asset, output: &mut Output) -> Result<(), Fault> {
    let Compression { removed, removed_views, draco, meshopt, .. } = asset.compression.clone();
    output.notes.extend(removed.iter().map(|name| format!("left out: the {name}-compressed copy")));
    for view in removed_views {
        // Removing a view would renumber the others, and none may be empty.
        asset.views.get_mut(view).into_iter().for_each(|data| *data = vec![0; 4]);
    }
    draco.map_or(Ok(()), |draco| draco.pack(asset))?;
    meshopt.map_or(Ok(()), |meshopt| meshopt.pack(asset))
}

fn primitives(json: &Value) -> impl Iterator<Item = (Primitive, &Value)> {
    list(&json["meshes"]).iter().enumerate().flat_map(|(mesh, value)| {
        list(&value["primitives"]).iter().enumerate().map(move |(number, primitive)| ((mesh, number), primitive))
    })
}

/// Makes an accessor's bounds those of its values rounded to `step`, unless that is 0.
fn round_bounds(accessor: &mut Value, step: f64) {
    let is_float = accessor["componentType"] == 5126;
    for key in ["min", "max"].into_iter().filter(|_| step > 0.0 && is_float) {
        items(accessor, key).for_each(|bound| *bound = bound.as_f64().map(|it| precision::rounded(it, step)).into());
    }
}

/// Only from `first` on: extensions that we do not know may name the earlier ones by number.
fn drop_unused_views(asset: &mut Asset, first: usize) {
    fn each_use(json: &mut Value, visit: &mut impl FnMut(&mut Value)) {
        for key in ["accessors", "images"] {
            items(json, key).filter_map(|user| user.get_mut("bufferView")).for_each(&mut *visit);
        }
        let all = items(json, "meshes").flat_map(|mesh| items(mesh, "primitives"));
        all.filter_map(|it| it.get_mut("extensions")?.get_mut(DRACO)?.get_mut("bufferView")).for_each(visit);
    }
    let mut is_used: Vec<bool> = (0..asset.views.len()).map(|view| view < first).collect();
    each_use(&mut asset.json, &mut |view| _ = whole(view).and_then(|view| is_used.get_mut(view)).map(|it| *it = true));
    let kept: Vec<usize> = (0..is_used.len()).filter(|&view| is_used[view]).collect();
    each_use(&mut asset.json, &mut |view| *view = whole(view).map(|old| kept.partition_point(|&it| it < old)).into());
    asset.json["bufferViews"] = kept.iter().map(|&view| asset.json["bufferViews"][view].take()).collect();
    asset.views = kept.iter().map(|&view| std::mem::take(&mut asset.views[view])).collect();
}

fn strip(value: &mut Value, extension: &str) {
    if let Some(extensions) = value.get_mut("extensions").and_then(Value::as_object_mut) {
        extensions.remove(extension);
        if extensions.is_empty() {
            value.as_object_mut().map(|value| value.remove("extensions"));
        }
    }
}
