//! Gathers every drawn mesh into one, in the scene's frame.

use std::ops::Range;

use foldhash::HashMap;

use super::{
    container::{self, Container},
    layer::Layer,
    stage::Stage,
    walk::{Drawn, Shape, walk},
};
use crate::{
    change::Extent,
    error::{Fault, printable},
    limits,
    mesh::Mesh,
    placing::Placing,
    polygons::Polygons,
};

pub(crate) struct Scene {
    pub(super) layer: Layer,
    pub(super) container: Container,
    pub(super) drawn: Drawn,
    pub(super) instances: Vec<Instance>,
}

/// A shape as it is drawn once.
pub(super) struct Instance {
    pub shape: usize,
    pub placing: Placing,
    pub extent: Extent,
    pub corners: Range<usize>,
    /// Whether its faces wind the other way in the file, as it is mirrored or left-handed.
    pub is_turned: bool,
}

impl Instance {
    /// The corner that stands in the file's face where `corner` does in the gathered one, or the
    /// other way round. A face keeps its first.
    #[inline]
    pub fn turned(&self, polygons: &Polygons, face: usize, corner: usize) -> usize {
        let span = polygons.span(face);
        if self.is_turned && corner > span.start { span.start + span.end - corner } else { corner }
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<(Mesh, Scene), Fault> {
    let (layer, container) = container::read(bytes)?;
    let stage = Stage::new(&layer);
    let (mut drawn, mut placed) = walk(&stage)?;
    let (count, has_faces) = (placed.len(), placed.iter().any(|&(shape, _)| drawn.shapes[shape].has_faces));
    placed.retain(|&(shape, _)| drawn.shapes[shape].has_faces == has_faces);
    drawn.passed_over.extend((placed.len() < count).then_some("points among the meshes"));
    if placed.is_empty() && !drawn.passed_over.is_empty() {
        let passed_over = Vec::from_iter(drawn.passed_over).join(", ");
        return Err(Fault(format!("it has no mesh or points to work on, only {passed_over}")));
    }
    let total = |name, width| {
        let length = |shape: &Shape| stage.numbers(&shape.prim, name, width).map_or(0, |found| found.1.len() as u64);
        let lengths: Vec<u64> = drawn.shapes.iter().map(length).collect();
        placed.iter().map(|&(shape, _)| lengths[shape]).sum::<u64>()
    };
    limits::check_vertices(total("points", 3), 48)?;
    limits::check_corners(total("faceVertexIndices", 1).max(total("faceVertexCounts", 1)), 24)?;
    let (mut mesh, mut instances) = (Mesh::default(), Vec::new());
    for (shape, placing) in placed.into_iter().filter_map(|(shape, matrix)| Some((shape, Placing::new(matrix)?))) {
        let own = &drawn.shapes[shape];
        let within = |Fault(cause)| Fault(format!("{}: {cause}", printable(&own.path)));
        instances.push(add(&mut mesh, &stage, (shape, own), placing).map_err(within)?);
    }
    if let Some(vertex) = mesh.unusable_vertex() {
        let instance = &instances[instances.partition_point(|instance| instance.extent.vertices.end <= vertex)];
        let (path, point) = (printable(&drawn.shapes[instance.shape].path), vertex - instance.extent.vertices.start);
        return Err(Fault(format!("{path}: point {point} is NaN or infinite, and a face uses it")));
    }
    Ok((mesh, Scene { layer, container, drawn, instances }))
}

fn add(mesh: &mut Mesh, stage: &Stage, (number, shape): (usize, &Shape), placing: Placing) -> Result<Instance, Fault> {
    let (prim, polygons) = (&shape.prim, &mut mesh.polygons);
    let (_, points) = stage.numbers(prim, "points", 3).expect("the walk found them");
    let (first_vertex, first_face, first_corner) = (mesh.positions.len(), polygons.len(), polygons.corners.len());
    mesh.positions.extend((0..points.len()).map(|point| placing.position(points.element(point))));
    let is_turned = placing.is_mirror() != (stage.word(prim, "orientation") == Some("leftHanded"));
    let [counts, indices] = ["faceVertexCounts", "faceVertexIndices"]
        .map(|name| shape.has_faces.then(|| stage.indices(prim, name)).flatten().map_or(Vec::new(), |found| found.1));
    let declared: u64 = counts.iter().map(|&count| u64::from(count)).sum();
    if declared != indices.len() as u64 {
        return Err(Fault(format!("faceVertexCounts declares {declared} corners, but there are {}", indices.len())));
    }
    if let Some(&bad) = indices.iter().find(|&&index| index as usize >= points.len()) {
        return Err(Fault(format!("vertex index {} is out of range: there are {}", bad as i32, points.len())));
    }
    let mut indices = indices.into_iter().map(|index| index + first_vertex as u32);
    for count in counts {
        let start = polygons.corners.len();
        polygons.corners.extend(indices.by_ref().take(count as usize));
        if is_turned && count > 0 {
            polygons.corners[start + 1..].reverse();
        }
        polygons.close_face();
    }
    let extent = Extent { vertices: first_vertex..mesh.positions.len(), faces: first_face..polygons.len() };
    Ok(Instance { shape: number, placing, extent, corners: first_corner..polygons.corners.len(), is_turned })
}

impl Scene {
    pub(super) fn shape(&self, instance: &Instance) -> &Shape {
        &self.drawn.shapes[instance.shape]
    }

    /// Whether meshes share their points but not their faces, or the other way round, so that
    /// none can get other faces without harm to another.
    pub(super) fn is_entangled(&self) -> bool {
        let (stage, mut partners) = (Stage::new(&self.layer), HashMap::default());
        self.drawn.shapes.iter().any(|shape| {
            let spec = |name| stage.attribute(&shape.prim, name).map(|found| found.0);
            let own = ["points", "faceVertexCounts", "faceVertexIndices"].map(spec);
            own.into_iter().flatten().any(|spec| *partners.entry(spec).or_insert(own) != own)
        })
    }
}
