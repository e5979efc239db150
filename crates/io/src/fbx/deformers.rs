//! Skin weights and blend shapes, which list the vertices that they act on.

use super::{node::Node, reshape::Target, scene::Scene};
use crate::{attributes::ABSENT, change::Change, error::Fault, vector::Vector};

/// A mesh's skins, clusters and shapes, each with the object that it hangs on.
pub(super) fn of_mesh(scene: &Scene, geometry: usize, is_taken: &mut [bool]) -> Vec<[usize; 2]> {
    let (mut found, mut pending) = (Vec::new(), vec![geometry]);
    while let Some(parent) = pending.pop() {
        let shapes = scene.linked(parent, "Geometry").filter(|&shape| scene.objects[shape].bytes(2) == b"Shape");
        for object in scene.linked(parent, "Deformer").chain(shapes) {
            if !std::mem::replace(&mut is_taken[object], true) {
                found.push([object, parent]);
                pending.push(object);
            }
        }
    }
    found
}

/// A new vertex takes the weights of its nearest, and a mean of its neighbours' offsets.
pub(super) fn follow(
    objects: &mut [Node],
    [object, parent]: [usize; 2],
    target: &Target,
    change: &Change,
) -> Result<(), Fault> {
    let (part, own, node) = (&target.part, &target.instance.extent.vertices, &mut objects[object]);
    let listed = node.values_of("Indexes")?;
    if listed.is_empty() {
        return Ok(());
    }
    let mut rows = vec![ABSENT; own.len()];
    for (&vertex, row) in listed.iter().zip(0..).filter(|(vertex, _)| (0.0..own.len() as f64).contains(vertex)) {
        rows[vertex as usize] = row;
    }
    let mut mixed: Vec<Vector> = Vec::new();
    if node.is("Geometry") && part.old_vertices < part.vertices.len() {
        let (offsets, mut all) = (node.values_of("Vertices")?, vec![[0.0; 3]; change.mesh.positions.len()]);
        let offset = |row: u32| offsets.as_chunks().0.get(row as usize).copied().unwrap_or_default();
        all[own.clone()].iter_mut().zip(&rows).for_each(|(value, &row)| *value = offset(row));
        let carried = change.transfer_to_vertices(&all);
        let is_own = |vertex: usize| own.contains(&change.source(vertex));
        let value = |(&vertex, &like): (&u32, &u32)| match vertex as usize {
            vertex if is_own(vertex) => carried[vertex],
            _ => offset(rows[like as usize]),
        };
        mixed = part.vertices.iter().zip(&part.like).map(value).collect();
    }
    let row = |vertex: usize| rows[part.like[vertex] as usize];
    let is_listed = |&vertex: &usize| row(vertex) != ABSENT || mixed.get(vertex).is_some_and(|&it| it != [0.0; 3]);
    let vertices: Vec<usize> = (0..part.vertices.len()).filter(is_listed).collect();
    let pick = |array: &mut Node, otherwise: f64| {
        let old = array.values()?;
        let (width, old) = (old.len() / listed.len(), &old);
        let values =
            |row: u32| (0..width).map(move |at| old.get(row as usize * width + at).map_or(otherwise, |&it| it));
        array.set_values(vertices.iter().flat_map(|&vertex| values(row(vertex))));
        Ok(())
    };
    for array in &mut node.children {
        match array.name {
            b"Indexes" => array.set_values(vertices.iter().map(|&vertex| vertex as f64)),
            b"Vertices" if !mixed.is_empty() => array.set_values(vertices.iter().flat_map(|&vertex| mixed[vertex])),
            b"Vertices" | b"Normals" | b"Weights" | b"BlendWeights" => pick(array, 0.0)?,
            _ => {}
        }
    }
    // Blender keeps a shape key's vertex group here.
    let weights = objects[parent].child_mut("FullWeights");
    let weights = weights.filter(|it| listed.len() > 1 && it.array().is_some_and(|array| array.count == listed.len()));
    weights.map_or(Ok(()), |weights| pick(weights, 100.0))
}
