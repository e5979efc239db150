//! Compressed meshes. A file that does not require its compression also holds them uncompressed.

use serde_json::Value;

use super::asset::{item, list, whole};
use crate::error::Fault;

const COMPRESSIONS: [(&str, &str); 3] = [
    ("KHR_draco_mesh_compression", "Draco"),
    ("EXT_meshopt_compression", "meshopt"),
    ("KHR_meshopt_compression", "meshopt"),
];

/// What was taken out of a file's JSON.
#[derive(Clone, Default)]
pub(super) struct Removed {
    pub names: Vec<&'static str>,
    /// The buffer views that held compressed data.
    pub views: Vec<usize>,
}

/// Leaves only the uncompressed copy, as a viewer would show the other in place of any change.
pub(super) fn remove(json: &mut Value) -> Result<Removed, Fault> {
    let mut removed = Removed::default();
    for (extension, name) in COMPRESSIONS {
        let is_in = |key: &str| list(&json[key]).iter().any(|listed| listed == extension);
        if !is_in("extensionsUsed") && !is_in("extensionsRequired") {
            continue;
        }
        let has = |value: &Value| !value["extensions"][extension].is_null();
        let primitives =
            || list(&json["meshes"]).iter().flat_map(|mesh| list(&mesh["primitives"])).filter(|it| has(it));
        let lacks_copy = primitives()
            .any(|it| item(&json["accessors"], &it["attributes"]["POSITION"])["bufferView"].is_null())
            || list(&json["buffers"]).iter().any(|buffer| has(buffer) && buffer["uri"].is_null());
        if is_in("extensionsRequired") || lacks_copy {
            return Err(Fault(format!(
                "{name}-compressed glTF is not supported; import it in Blender, and export it without compression"
            )));
        }
        removed.names.push(name);
        removed.views.extend(primitives().filter_map(|it| whole(&it["extensions"][extension]["bufferView"])));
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
    removed.views.retain(|view| !is_read(view));
    Ok(removed)
}

fn items<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn strip(value: &mut Value, extension: &str) {
    if let Some(extensions) = value.get_mut("extensions").and_then(Value::as_object_mut) {
        extensions.remove(extension);
        if extensions.is_empty() {
            value.as_object_mut().map(|value| value.remove("extensions"));
        }
    }
}
