//! Takes out primitives that have lost all of their faces, as glTF allows no empty one.

use serde_json::Value;

use super::{
    asset::{Asset, items, list, whole},
    scene::Primitive,
};

/// `emptied` must be in order. A mesh goes with its last primitive; its nodes stay, as others may hang on them.
pub(super) fn remove_primitives(asset: &mut Asset, emptied: impl DoubleEndedIterator<Item = Primitive>) {
    let (json, mut gone) = (&mut asset.json, Vec::new());
    for (mesh, number) in emptied.rev() {
        let Some(primitives) = json["meshes"][mesh]["primitives"].as_array_mut() else { continue };
        primitives.remove(number);
        if primitives.is_empty() {
            json["meshes"].as_array_mut().map(|meshes| meshes.remove(mesh));
            gone.push(mesh);
        }
    }
    if gone.is_empty() {
        return;
    }
    gone.reverse();
    let mut is_bare = vec![false; list(&json["nodes"]).len()];
    for (node, is_bare) in items(json, "nodes").zip(&mut is_bare) {
        let Some(mesh) = whole(&node["mesh"]) else { continue };
        match gone.binary_search(&mesh) {
            Err(before) => node["mesh"] = (mesh - before).into(),
            Ok(_) => {
                remove_keys(node, &["mesh", "skin", "weights"]);
                node.get_mut("extensions").into_iter().for_each(|all| remove_keys(all, &["EXT_mesh_gpu_instancing"]));
                *is_bare = true;
            }
        }
    }
    // A channel without a node is passed over.
    for channel in items(json, "animations").flat_map(|animation| items(animation, "channels")) {
        let node = whole(&channel["target"]["node"]).filter(|_| channel["target"]["path"] == "weights");
        if node.is_some_and(|node| is_bare.get(node) == Some(&true)) {
            remove_keys(&mut channel["target"], &["node"]);
        }
    }
}

fn remove_keys(value: &mut Value, keys: &[&str]) {
    value.as_object_mut().into_iter().for_each(|all| all.retain(|key, _| !keys.contains(&key.as_str())));
}
