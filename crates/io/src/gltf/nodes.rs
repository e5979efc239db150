//! Which meshes a viewer draws, and where.

use nalgebra::{Matrix4, Quaternion, UnitQuaternion, Vector3};
use serde_json::Value;

use super::{
    asset::{Asset, item, list, whole},
    scene::numbers,
};
use crate::{error::Fault, limits, placing::Placing, vector::Vector};

/// A node, its mesh, and the place of one copy of that.
pub(super) type Placed = (Option<usize>, usize, Placing);

/// Those of the default scene. If that has none, those of all nodes, or else the bare meshes.
pub(super) fn placed_meshes(asset: &Asset) -> Result<Vec<Placed>, Fault> {
    let json = &asset.json;
    let (nodes, meshes) = (list(&json["nodes"]), list(&json["meshes"]).len());
    let numbered =
        |all: &Value| list(all).iter().filter_map(whole).filter(|&node| node < nodes.len()).collect::<Vec<_>>();
    let children = |node: usize| numbered(&nodes[node]["children"]);
    let mut has_parent = vec![false; nodes.len()];
    if let Some(child) =
        (0..nodes.len()).flat_map(children).find(|&child| std::mem::replace(&mut has_parent[child], true))
    {
        return Err(Fault(format!("node {child} has two parents")));
    }
    let (mut is_in_scene, mut is_coarser) = (vec![false; nodes.len()], vec![false; nodes.len()]);
    let scene = &json["scenes"][whole(&json["scene"]).unwrap_or(0)];
    numbered(&scene["nodes"]).into_iter().for_each(|node| is_in_scene[node] = true);
    let levels = nodes.iter().flat_map(|node| numbered(&node["extensions"]["MSFT_lod"]["ids"]));
    levels.for_each(|node| is_coarser[node] = true);

    let mut matrices = vec![None; nodes.len()];
    let mut pending: Vec<_> =
        (0..nodes.len()).filter(|&node| !has_parent[node]).map(|root| (root, Matrix4::identity())).collect();
    while let Some((node, parent)) = pending.pop() {
        let matrix = *matrices[node].insert(parent * own_matrix(&nodes[node]));
        for child in children(node) {
            is_in_scene[child] |= is_in_scene[node];
            is_coarser[child] |= is_coarser[node];
            pending.push((child, matrix));
        }
    }
    let with_meshes = || nodes.iter().enumerate().filter_map(|(node, value)| Some((node, whole(&value["mesh"])?)));
    let (has_scene, mut placed) = (with_meshes().any(|(node, _)| is_in_scene[node]), Vec::new());
    for (node, mesh) in with_meshes() {
        let within = |Fault(cause)| Fault(format!("node {node}: {cause}"));
        let matrix =
            matrices[node].ok_or_else(|| Fault(format!("node {node} is its own ancestor, or below one that is")))?;
        if mesh >= meshes {
            return Err(within(Fault(format!("mesh index {mesh} is out of range"))));
        }
        if is_coarser[node] || has_scene && !is_in_scene[node] {
            continue;
        }
        let skin = item(&json["skins"], &nodes[node]["skin"]);
        let matrix = if skin.is_null() { matrix } else { skin_matrix(asset, skin, &matrices).map_err(within)? };
        let copies = copies(asset, &nodes[node]).map_err(within)?;
        limits::check_vertices((placed.len() + copies.len()) as u64, 2 * size_of::<Placed>())?;
        placed.extend(copies.iter().filter_map(|copy| Some((Some(node), mesh, Placing::new(matrix * copy)?))));
    }
    if placed.is_empty() {
        placed.extend((0..meshes).filter_map(|mesh| Some((None, mesh, Placing::new(Matrix4::identity())?))));
    }
    Ok(placed)
}

/// A skinned mesh is placed by its joints, not by its node. In the deformed surface that it was bound in they all
/// agree, so the first stands for them.
fn skin_matrix(asset: &Asset, skin: &Value, matrices: &[Option<Matrix4<f64>>]) -> Result<Matrix4<f64>, Fault> {
    let joint = whole(&skin["joints"][0]).and_then(|joint| *matrices.get(joint)?).unwrap_or_else(Matrix4::identity);
    if skin["inverseBindMatrices"].is_null() {
        return Ok(joint);
    }
    let inverses = asset.array(&skin["inverseBindMatrices"])?;
    let first = inverses.values.get(..16).ok_or_else(|| Fault("its skin has no matrix for its first joint".into()))?;
    Ok(joint * Matrix4::from_column_slice(first))
}

/// Where a node's copies of its mesh are, in its own frame.
fn copies(asset: &Asset, node: &Value) -> Result<Vec<Matrix4<f64>>, Fault> {
    let attributes = &node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
    let read = |name: &str| attributes.get(name).map(|index| asset.array(index)).transpose();
    let (shifts, turns, scales) = (read("TRANSLATION")?, read("ROTATION")?, read("SCALE")?);
    let count = [&shifts, &turns, &scales].into_iter().flatten().map(|array| array.len()).min().unwrap_or(1);
    let copy = |at: usize| {
        let [shift, scale] = [&shifts, &scales].map(|all| all.as_ref().map(|all| all.first(at)));
        composed(shift, turns.as_ref().map(|all| all.first(at)), scale)
    };
    Ok((0..count).map(copy).collect())
}

fn own_matrix(node: &Value) -> Matrix4<f64> {
    match numbers::<16>(&node["matrix"]) {
        Some(columns) => Matrix4::from_column_slice(&columns),
        None => composed(numbers(&node["translation"]), numbers(&node["rotation"]), numbers(&node["scale"])),
    }
}

fn composed(shift: Option<Vector>, turn: Option<[f64; 4]>, scale: Option<Vector>) -> Matrix4<f64> {
    let [x, y, z, w] = turn.unwrap_or([0.0, 0.0, 0.0, 1.0]);
    Matrix4::new_translation(&Vector3::from(shift.unwrap_or([0.0; 3])))
        * UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 1e-9).unwrap_or_default().to_homogeneous()
        * Matrix4::new_nonuniform_scaling(&Vector3::from(scale.unwrap_or([1.0; 3])))
}
