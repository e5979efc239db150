//! Gathers every placed mesh into one, in the scene's frame.

use std::ops::Range;

use super::{
    binary::{File, SIGNATURE},
    node::Node,
    scene::{Scene, is_mesh, name_of},
    text,
};
use crate::{
    change::Extent, conventions::Frame, error::Fault, limits, mesh::Mesh, placing::Placing, polygons::Polygons,
};

pub(crate) struct Layout {
    /// A text file as a binary one.
    pub(super) converted: Option<Vec<u8>>,
    pub(super) instances: Vec<Instance>,
    pub(super) frame: Frame,
    /// Whether there are meshes that no node shows.
    pub(super) has_undrawn_meshes: bool,
    pub(super) has_normals: bool,
}

/// A mesh as one node places it.
pub(super) struct Instance {
    pub geometry: usize,
    pub node: Option<usize>,
    pub placing: Placing,
    pub extent: Extent,
}

impl Instance {
    /// A face's corners in the file's order, or the other way about. A mirror turns the winding over.
    pub fn wound(&self) -> impl Fn(Range<usize>, usize) -> usize + use<> {
        let is_mirror = self.placing.is_mirror();
        move |face, corner| if is_mirror && corner > face.start { face.start + face.end - corner } else { corner }
    }
}

impl Layout {
    pub(super) fn file<'a>(&'a self, bytes: &'a [u8]) -> Result<File<'a>, Fault> {
        File::parse(self.converted.as_deref().unwrap_or(bytes))
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<(Mesh, Layout), Fault> {
    let converted = (!bytes.starts_with(&SIGNATURE[..18])).then(|| text::parse(bytes)?.print()).transpose()?;
    let file = File::parse(converted.as_deref().unwrap_or(bytes))?;
    super::check_version(file.version)?;
    let scene = Scene::new(&file.root);
    let (objects, mut placed) = (scene.objects, Vec::new());
    let meshes = || (0..objects.len()).filter(|&object| is_mesh(&objects[object]));
    for (node, matrix) in scene.matrices()?.into_iter().enumerate() {
        let geometry = scene.linked(node, "Geometry").find(|&object| is_mesh(&objects[object]));
        placed.extend(geometry.zip(matrix.and_then(Placing::new)).map(|(it, placing)| (it, Some(node), placing)));
    }
    let (frame, turn) = scene.frame();
    if placed.is_empty() {
        placed.extend(meshes().filter_map(|geometry| Some((geometry, None, Placing::new(turn)?))));
    }
    let total = |name: &str| -> u64 {
        placed.iter().filter_map(|it| Some(objects[it.0].child(name)?.array()?.count as u64)).sum()
    };
    limits::check_vertices(total("Vertices") / 3, 72)?;
    limits::check_corners(total("PolygonVertexIndex"), 24)?;
    // Damage would otherwise come to light only after the long work, or not at all.
    file.root.check_arrays(&["Vertices", "PolygonVertexIndex"])?;

    let (mut mesh, mut instances, mut is_drawn) = (Mesh::default(), Vec::new(), vec![false; objects.len()]);
    for (geometry, node, placing) in placed {
        let within = |Fault(cause)| Fault(format!("mesh {:?}: {cause}", name_of(&objects[geometry])));
        let coordinates = objects[geometry].values_of("Vertices").map_err(within)?;
        let (local, []) = coordinates.as_chunks::<3>() else {
            return Err(within(Fault("its last vertex lacks a coordinate".into())));
        };
        let (own, first) = (polygons(&objects[geometry], local.len()).map_err(within)?, mesh.positions.len());
        mesh.positions.extend(local.iter().map(|&position| placing.position(position)));
        let faces = mesh.polygons.len()..mesh.polygons.len() + own.len();
        let extent = Extent { vertices: first..mesh.positions.len(), faces };
        let instance = Instance { geometry, node, placing, extent };
        let wound = instance.wound();
        for face in own.spans() {
            mesh.polygons.corners.extend(face.clone().map(|at| own.corners[wound(face.clone(), at)] + first as u32));
            mesh.polygons.close_face();
        }
        is_drawn[geometry] = true;
        instances.push(instance);
    }
    if let Some(vertex) = mesh.unusable_vertex() {
        let instance = &instances[instances.partition_point(|it| it.extent.vertices.end <= vertex)];
        let (name, vertex) = (name_of(&objects[instance.geometry]), vertex - instance.extent.vertices.start);
        return Err(Fault(format!("mesh {name:?}: vertex {vertex} is NaN or infinite, and a face uses it")));
    }
    let has_undrawn_meshes = meshes().any(|geometry| !is_drawn[geometry]);
    let has_normals = instances.iter().all(|it| objects[it.geometry].child("LayerElementNormal").is_some());
    Ok((mesh, Layout { converted, instances, frame, has_undrawn_meshes, has_normals }))
}

/// The faces of a mesh of so many vertices. The last index of each has its bits flipped.
pub(super) fn polygons(geometry: &Node, vertices: usize) -> Result<Polygons, Fault> {
    let (indices, mut polygons) = (geometry.values_of("PolygonVertexIndex")?, Polygons::default());
    polygons.corners.reserve_exact(indices.len());
    for &index in &indices {
        let vertex = if index < 0.0 { -1.0 - index } else { index };
        if !(0.0..vertices as f64).contains(&vertex) {
            return Err(Fault(format!("vertex index {vertex} is out of range: there are {vertices}, counted from 0")));
        }
        polygons.corners.push(vertex as u32);
        if index < 0.0 {
            polygons.close_face();
        }
    }
    if indices.last().is_some_and(|&last| last >= 0.0) {
        polygons.close_face();
    }
    Ok(polygons)
}

/// The record that [`polygons`] reads.
pub(super) fn polygon_record(polygons: &Polygons) -> Node<'static> {
    let stored = |face: Range<usize>| {
        let last = face.end - 1;
        face.map(move |at| if at == last { !(polygons.corners[at] as i32) } else { polygons.corners[at] as i32 })
    };
    Node::of_array("PolygonVertexIndex", b'i', polygons.spans().flat_map(stored).map(f64::from))
}
