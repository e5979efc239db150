//! Gathers every placed primitive into one mesh, in the scene's frame.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{
    accessor::Array,
    asset::{Asset, item, list, whole},
    nodes::placed_meshes,
};
use crate::{error::Fault, folder::Folder, limits, mesh::Mesh, placing::Placing};

pub(super) const POINTS: usize = 0;
pub(super) const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

/// A primitive, by its mesh and its number there.
pub(super) type Primitive = (usize, usize);

pub(crate) struct Layout {
    pub(super) asset: Asset,
    pub(super) blocks: Vec<Block>,
    pub(super) instances: Vec<Instance>,
    pub(super) pieces: Vec<Piece>,
}

/// Vertices as they are stored, for primitives that have the same attributes.
#[derive(Default)]
pub(super) struct Block {
    pub users: Vec<Primitive>,
    pub instances: Vec<usize>,
}

/// A block as one node places it.
pub(super) struct Instance {
    pub block: usize,
    pub vertices: Range<usize>,
    pub placing: Placing,
}

/// A primitive as one node places it.
pub(super) struct Piece {
    pub primitive: Primitive,
    pub node: Option<usize>,
    pub instance: usize,
    pub faces: Range<usize>,
    /// Which of the instance's vertices it draws, if it is a list of points with indices.
    pub points: Option<Vec<u32>>,
}

impl Asset {
    pub fn primitive(&self, (mesh, number): Primitive) -> &Value {
        &self.json["meshes"][mesh]["primitives"][number]
    }

    fn count(&self, accessor: &Value) -> usize {
        whole(&item(&self.json["accessors"], accessor)["count"]).unwrap_or(0)
    }
}

pub(super) fn mode(primitive: &Value) -> usize {
    whole(&primitive["mode"]).unwrap_or(TRIANGLES)
}

/// Each attribute's morph target if it is in one, its name and its accessor.
pub(super) fn attributes_of(primitive: &Value) -> impl Iterator<Item = (Option<usize>, &str, &Value)> {
    let targets = list(&primitive["targets"]).iter().enumerate().map(|(number, target)| (Some(number), target));
    let sets = [(None, &primitive["attributes"])].into_iter().chain(targets);
    sets.flat_map(|(target, set)| {
        set.as_object().into_iter().flatten().map(move |(name, index)| (target, name.as_str(), index))
    })
}

pub(crate) fn read(bytes: &[u8], folder: &Folder) -> Result<(Mesh, Layout), Fault> {
    let mut layout = plan(Asset::read(bytes, folder)?)?;
    let (asset, mut mesh) = (&layout.asset, Mesh::default());
    let within =
        |(mesh, number): Primitive| move |Fault(cause)| Fault(format!("mesh {mesh}, primitive {number}: {cause}"));
    for block in layout.blocks.iter().filter(|block| !block.instances.is_empty()) {
        // Damage would otherwise come to light only on encoding, after the long work.
        for (_, name, index) in attributes_of(asset.primitive(block.users[0])) {
            let (length, width) = asset.shape(index).map_err(within(block.users[0]))?;
            if width > 4 {
                return Err(within(block.users[0])(Fault(format!("{name:?} holds matrices, which are not supported"))));
            }
            if length != layout.instances[block.instances[0]].vertices.len() {
                return Err(within(block.users[0])(Fault(format!(
                    "{name:?} has not as many values as there are vertices"
                ))));
            }
        }
    }
    mesh.positions.reserve_exact(layout.instances.last().map_or(0, |last| last.vertices.end));
    for Instance { block, placing, .. } in &layout.instances {
        let local = asset.array(&asset.primitive(layout.blocks[*block].users[0])["attributes"]["POSITION"])?;
        mesh.positions.extend((0..local.len()).map(|vertex| placing.position(local.first(vertex))));
    }
    for piece in &mut layout.pieces {
        let (Instance { vertices, placing, .. }, first) = (&layout.instances[piece.instance], mesh.polygons.len());
        let primitive = asset.primitive(piece.primitive);
        let indices = indices(asset, primitive, vertices.len()).map_err(within(piece.primitive))?;
        let triangles = triangles(&indices, mode(primitive));
        mesh.polygons.corners.reserve(3 * triangles.len());
        for &triangle in triangles.iter() {
            mesh.polygons.push(&placing.wound(triangle).map(|vertex| vertex + vertices.start as u32));
        }
        piece.faces = first..mesh.polygons.len();
        piece.points = (mode(primitive) == POINTS && !primitive["indices"].is_null()).then_some(indices);
    }
    if let Some(vertex) = mesh.unusable_vertex() {
        let instance = &layout.instances[layout.instance_of(vertex)];
        let cause = format!("vertex {} is NaN or infinite, and a face uses it", vertex - instance.vertices.start);
        return Err(within(layout.blocks[instance.block].users[0])(Fault(cause)));
    }
    Ok((mesh, layout))
}

impl Layout {
    /// Whether there are meshes that the scene does not draw, such as coarser levels of detail.
    pub(super) fn has_undrawn_meshes(&self) -> bool {
        let drawn: HashSet<usize> = self.pieces.iter().map(|piece| piece.primitive.0).collect();
        let is_surface = |&user: &Primitive| !matches!(mode(self.asset.primitive(user)), 1..=3);
        self.blocks.iter().flat_map(|block| &block.users).any(|user| is_surface(user) && !drawn.contains(&user.0))
    }

    pub(super) fn instance_of(&self, vertex: usize) -> usize {
        self.instances.partition_point(|instance| instance.vertices.end <= vertex)
    }
}

/// Works out what is placed where, and how much it is, before any of it is read.
fn plan(asset: Asset) -> Result<Layout, Fault> {
    let (mut blocks, mut known, mut block_of) = (Vec::<Block>::new(), HashMap::default(), HashMap::default());
    for (mesh, value) in list(&asset.json["meshes"]).iter().enumerate() {
        for (number, primitive) in
            list(&value["primitives"]).iter().enumerate().filter(|(_, it)| it["attributes"].is_object())
        {
            let block =
                *known.entry(format!("{}{}", primitive["attributes"], primitive["targets"])).or_insert(blocks.len());
            blocks.resize_with(blocks.len().max(block + 1), Block::default);
            blocks[block].users.push((mesh, number));
            block_of.insert((mesh, number), block);
        }
    }
    let (mut instances, mut pieces, mut vertices, mut corners) = (Vec::<Instance>::new(), Vec::new(), 0, 0);
    for (node, mesh, placing) in placed_meshes(&asset)? {
        let first = instances.len();
        for (number, primitive) in list(&asset.json["meshes"][mesh]["primitives"]).iter().enumerate() {
            let position = &primitive["attributes"]["POSITION"];
            if position.is_null() || !matches!(mode(primitive), POINTS | TRIANGLES | STRIP | FAN) {
                continue;
            }
            let (block, count) = (block_of[&(mesh, number)], asset.count(position));
            if blocks[block].instances.last().is_none_or(|&last| last < first) {
                blocks[block].instances.push(instances.len());
                instances.push(Instance { block, vertices: vertices..vertices + count, placing });
                vertices += count;
            }
            corners += count.max(asset.count(&primitive["indices"]));
            let instance = *blocks[block].instances.last().expect("it was just made sure of");
            pieces.push(Piece { primitive: (mesh, number), node, instance, faces: 0..0, points: None });
        }
    }
    limits::check_vertices(vertices as u64, 48)?;
    limits::check_corners(corners as u64, 24)?;
    Ok(Layout { asset, blocks, instances, pieces })
}

pub(super) fn numbers<const N: usize>(value: &Value) -> Option<[f64; N]> {
    list(value).iter().map(Value::as_f64).collect::<Option<Vec<f64>>>()?.try_into().ok()
}

pub(super) fn indices(asset: &Asset, primitive: &Value, count: usize) -> Result<Vec<u32>, Fault> {
    let index = &primitive["indices"];
    if index.is_null() {
        return Ok((0..count as u32).collect());
    }
    let accessor = item(&asset.json["accessors"], index);
    let stride = whole(&item(&asset.json["bufferViews"], &accessor["bufferView"])["byteStride"]);
    asset.shape(index)?;
    if stride.zip(Array::like(accessor)).is_some_and(|(stride, like)| stride > like.scalar.size()) {
        return Err(Fault("its indices lie among the vertices' values".into()));
    }
    if let Some(indices) = asset.unsigned(index).filter(|all| all.iter().all(|&vertex| (vertex as usize) < count)) {
        return Ok(indices);
    }
    let values = asset.array(index)?.values;
    if let Some(bad) = values.iter().find(|value| !(0.0..count as f64).contains(value)) {
        return Err(Fault(format!("vertex index {bad} is out of range: there are {count}, counted from 0")));
    }
    Ok(values.into_iter().map(|value| value as u32).collect())
}

fn triangles(indices: &[u32], mode: usize) -> Cow<'_, [[u32; 3]]> {
    let runs = indices.windows(3);
    match mode {
        POINTS => Cow::default(),
        STRIP => runs.enumerate().map(|(at, run)| [run[0], run[1 + at % 2], run[2 - at % 2]]).collect(),
        FAN => runs.map(|run| [run[1], run[2], indices[0]]).collect(),
        _ => indices.as_chunks().0.into(),
    }
}
