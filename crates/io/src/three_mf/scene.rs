//! Gathers every object of the build into one mesh.

use foldhash::HashMap;
use nalgebra::{Matrix3x4, Matrix4};
use percent_encoding::percent_decode_str;

use super::{
    MODEL_RELATIONSHIP, RELATIONSHIPS,
    model::{Model, Object, Reference},
    read::read_model,
    xml::{self, Step},
};
use crate::{
    change::Extent,
    error::{Fault, printable},
    limits,
    mesh::Mesh,
    package::Package,
    placing::Placing,
    vector::is_finite,
};

/// Components of components can multiply a few lines into any number of objects.
const MOST_PLACED: usize = 2_000_000;
const DEEPEST: usize = 64;

/// A model's number, and an object's number in that.
pub(super) type Address = (usize, usize);

pub(crate) struct Scene {
    /// The root comes first.
    pub(super) models: Vec<Model>,
    /// Which of them a path leads to.
    model_by_path: HashMap<String, usize>,
    pub(super) instances: Vec<Instance>,
    /// Whether the build has objects that no operation works on.
    pub(super) has_special: bool,
}

/// A mesh as it is placed once.
pub(super) struct Instance {
    pub address: Address,
    pub placing: Placing,
    pub extent: Extent,
}

/// The entry of a part, whose name is a URI.
pub(super) fn find_part(package: &Package, name: &str) -> Option<usize> {
    package.find("", name).or_else(|| package.find("", &percent_decode_str(name).decode_utf8_lossy()))
}

fn root_path(package: &mut Package) -> Result<String, Fault> {
    let entry = package
        .find("", RELATIONSHIPS)
        .ok_or_else(|| Fault(format!("this zip file is no 3MF: it lacks {RELATIONSHIPS}")))?;
    let mut path = None;
    xml::scan(&xml::text(package.read(entry)?)?, |step| {
        if let Step::Open(tag) = step
            && tag.text("Type").is_some_and(|kind| kind == MODEL_RELATIONSHIP)
        {
            path = path.take().or(tag.text("Target").map(String::from));
        }
        Ok(())
    })?;
    path.ok_or_else(|| Fault("the package names no 3D model".into()))
}

pub(crate) fn read(bytes: &[u8]) -> Result<(Mesh, Scene), Fault> {
    let mut package = Package::open(bytes)?;
    let mut scene =
        Scene { models: Vec::new(), model_by_path: HashMap::default(), instances: Vec::new(), has_special: false };
    let mut paths = vec![root_path(&mut package)?];
    while let Some(path) = paths.pop() {
        let within = |Fault(cause)| Fault(format!("{}: {cause}", printable(&path)));
        let entry = find_part(&package, &path).ok_or_else(|| within(Fault("it is missing from the package".into())))?;
        let number = scene.models.iter().position(|model| model.entry == entry).unwrap_or(scene.models.len());
        if number == scene.models.len() {
            let text = package.read(entry)?;
            // What is kept of a vertex or a triangle takes about as much as its text, in a list with room to grow.
            limits::check_bytes(2 * text.len() as u64)?;
            let model = xml::text(text).and_then(|text| read_model(entry, text)).map_err(within)?;
            let references = model.objects.iter().flat_map(|object| &object.components).chain(&model.items);
            paths.extend(references.filter_map(|reference| reference.path.clone()));
            scene.models.push(model);
        }
        scene.model_by_path.insert(path, number);
    }
    let (mut placed, mut allowance) = (Vec::new(), MOST_PLACED);
    for item in &scene.models[0].items {
        scene.place((0, item), (Matrix4::identity(), 0), &mut allowance, &mut placed)?;
    }
    scene.has_special = placed.iter().any(|&(address, _)| scene.object(address).is_special);
    placed.retain(|&(address, _)| !scene.object(address).is_special && !scene.object(address).triangles.is_empty());
    if placed.is_empty() {
        return Err(Fault("its build has no mesh; a slicer's file of G-code holds none".into()));
    }
    let objects = || placed.iter().map(|&(address, _)| scene.object(address));
    limits::check_vertices(objects().map(|object| object.vertices.len() as u64).sum(), 48)?;
    limits::check_corners(objects().map(|object| 3 * object.triangles.len() as u64).sum(), 8)?;
    let mut mesh = Mesh::default();
    for (address, placing) in placed {
        let (object, first, first_face) = (scene.object(address), mesh.positions.len(), mesh.polygons.len());
        mesh.positions.extend(object.vertices.iter().map(|vertex| placing.position(vertex.0)));
        if let Some(vertex) = mesh.positions[first..].iter().position(|&position| !is_finite(position)) {
            return Err(Fault(format!("object {}: vertex {vertex} is NaN or infinite", object.id)));
        }
        for triangle in &object.triangles {
            mesh.polygons.push(&placing.wound(triangle.vertices).map(|vertex| vertex + first as u32));
        }
        let extent = Extent { vertices: first..mesh.positions.len(), faces: first_face..mesh.polygons.len() };
        scene.instances.push(Instance { address, placing, extent });
    }
    Ok((mesh, scene))
}

impl Scene {
    pub(super) fn object(&self, (model, object): Address) -> &Object {
        &self.models[model].objects[object]
    }

    /// What a reference in the model `from` leads to.
    pub(super) fn target(&self, from: usize, reference: &Reference) -> Option<Address> {
        let model = reference.path.as_ref().map_or(from, |path| self.model_by_path[path]);
        Some((model, *self.models[model].object_by_id.get(&reference.id)?))
    }

    fn place(
        &self,
        (from, reference): (usize, &Reference),
        (parent, depth): (Matrix4<f64>, usize),
        allowance: &mut usize,
        placed: &mut Vec<(Address, Placing)>,
    ) -> Result<(), Fault> {
        let address =
            self.target(from, reference).ok_or_else(|| Fault(format!("object {} is missing", reference.id)))?;
        if depth > DEEPEST || *allowance == 0 {
            return Err(Fault("too large: its components hold each other without end".into()));
        }
        *allowance -= 1;
        let mut own = Matrix4::identity();
        own.fixed_view_mut::<3, 4>(0, 0).copy_from(&Matrix3x4::from_column_slice(&reference.transform));
        let (matrix, components) = (parent * own, &self.object(address).components);
        placed.extend(Placing::new(matrix).filter(|_| components.is_empty()).map(|placing| (address, placing)));
        components.iter().try_for_each(|it| self.place((address.0, it), (matrix, depth + 1), allowance, placed))
    }
}
