//! Gathers what a conversion carries out of a USD file, and names the rest.

use foldhash::HashMap;

use super::{
    layer::Spec,
    primvar::{Primvar, Rate},
    scene::{Instance, Scene},
    stage::Stage,
    value::Value,
};
use crate::{
    attributes::{ABSENT, Attribute, Attributes, Field, Material, Shared},
    error::{Fault, printable},
    layout::Source,
    mesh::Mesh,
    package::Package,
};

/// Types of prims that a conversion carries, or that only hold others.
const CARRIED: [&str; 10] =
    ["", "Xform", "Scope", "Mesh", "Points", "GeomSubset", "Material", "Shader", "NodeGraph", "PointInstancer"];

/// One kind of primvar, from each instance that has it.
type Column<'a> = Vec<(&'a Instance, Primvar<'a>)>;

/// Where the materials and UVs of the attributes come from.
#[derive(Default)]
pub(super) struct Bindings {
    /// Of each material. That of a bare colour is empty.
    pub paths: Vec<String>,
    /// For each instance, its primvar.
    pub uv_names: Vec<Option<String>>,
}

pub(super) fn attributes(scene: &Scene, source: Source) -> Result<(Attributes, Bindings), Fault> {
    let (stage, mesh, mut found) = (Stage::new(&scene.layer), source.mesh, Attributes::default());
    let mut package = scene.container.is_packed.then(|| Package::open(source.bytes)).transpose()?;
    let mut bindings = Bindings::default();
    let uv_names = materials(scene, &stage, mesh, package.as_mut(), &mut found, &mut bindings.paths);
    let (mut normals, mut uvs, mut colours) = (Column::new(), Column::new(), Column::new());
    let mut fields = Vec::<Column>::new();
    for (instance, uv_name) in scene.instances.iter().zip(uv_names) {
        let mut own = stage.primvars(&scene.shape(instance).prim, instance);
        let mut take = |rank: &dyn Fn(&Primvar) -> Option<u8>| {
            let best = (0..own.len()).rev().filter_map(|at| Some((rank(&own[at])?, at))).max_by_key(|entry| entry.0);
            best.map(|(_, at)| (instance, own.remove(at)))
        };
        let is_primvar = |it: &Primvar| scene.layer.specs[it.spec].name() != it.name;
        normals.extend(take(&|it| it.numbers(3).filter(|_| it.name == "normals").map(|_| is_primvar(it).into())));
        let own_uvs = take(&|it| {
            let marks = [Some(it.name) == uv_name, it.name == "st", it.type_name.starts_with("texCoord")];
            it.numbers(2).and(marks.iter().rev().rposition(|&mark| mark)).map(|rank| rank as u8)
        });
        bindings.uv_names.push(own_uvs.as_ref().map(|(_, primvar)| primvar.name.into()));
        uvs.extend(own_uvs);
        colours.extend(take(&|it| {
            it.numbers(3)
                .or(it.numbers(4))
                .filter(|_| it.type_name.starts_with("color"))
                .map(|_| (it.name == "displayColor").into())
        }));
        for primvar in own {
            if primvar.rate != Rate::Vertex || primvar.numbers(1).is_none() || primvar.name.starts_with("skel:") {
                found.leave_out(&printable(primvar.name));
            } else if let Some(field) = fields.iter_mut().find(|field| field[0].1.name == primvar.name) {
                field.push((instance, primvar));
            } else {
                fields.push(vec![(instance, primvar)]);
            }
        }
    }
    found.normals = gather(&normals, mesh, [0.0; 3], |instance, normal| instance.placing.normal(normal));
    found.uvs = gather(&uvs, mesh, [0.0; 2], |_, uv| uv);
    if let Some(gathered) = gather(&colours, mesh, [f64::NAN; 3], |_, colour| colour) {
        found.set_colours(gathered, mesh);
    }
    for column in fields {
        let values =
            gather(&column, mesh, [f64::NAN], |_, value| value).map_or(Vec::new(), |it| it.values.into_flattened());
        found.fields.push(match printable(column[0].1.name) {
            name if name == "displayOpacity" => {
                let whole = |opacity: f64| if opacity.is_nan() { 255.0 } else { (255.0 * opacity).round() };
                Field { name: "alpha".into(), values: values.into_iter().map(whole).collect() }
            }
            name => Field { name, values },
        });
    }
    let names =
        scene.drawn.shapes.iter().map(|shape| shape.path.rsplit('/').next().unwrap_or_default().into()).collect();
    let of_face = scene.instances.iter().flat_map(|it| std::iter::repeat_n(it.shape as u32, it.extent.faces.len()));
    found.groups = Shared::new(names, of_face.collect());
    let drawn = &scene.drawn;
    found.left_out.extend(drawn.passed_over.iter().map(|&what| what.into()));
    found.left_out.extend(drawn.has_transforms.then(|| "the scene's prims (their transforms are applied)".into()));
    found.left_out.extend(scene.layer.specs.iter().any(Spec::is_animated).then(|| "animations".into()));
    found
        .left_out
        .extend(scene.layer.specs.iter().any(|spec| spec.variant().is_some()).then(|| "other variants".into()));
    let others = drawn.types.iter().filter(|name| !CARRIED.contains(&name.as_str()));
    found.left_out.extend(others.map(|name| format!("{} prims", printable(name))));
    Ok((found, bindings))
}

/// For each vertex if all have it so, and else for each corner.
fn gather<const N: usize>(
    column: &Column,
    mesh: &Mesh,
    missing: [f64; N],
    decode: impl Fn(&Instance, [f64; N]) -> [f64; N],
) -> Option<Attribute<[f64; N]>> {
    let mut gathered = match column.iter().map(|(_, primvar)| primvar.rate).max()? {
        Rate::Vertex => Attribute::per_vertex(vec![missing; mesh.positions.len()]),
        _ => Attribute { values: Vec::new(), of_corner: Some(vec![ABSENT; mesh.polygons.corners.len()]) },
    };
    for (instance, primvar) in column {
        let (numbers, start) = (primvar.values.numbers()?, gathered.values.len());
        let value = |element: usize| decode(instance, numbers.element(element));
        if let Some(of_corner) = &mut gathered.of_corner {
            let elements = primvar.corner_elements(instance, &mesh.polygons);
            of_corner[instance.corners.clone()]
                .iter_mut()
                .zip(elements)
                .for_each(|(slot, at)| *slot = (start + at) as u32);
            gathered.values.extend((0..numbers.len()).map(value));
        } else {
            let own = gathered.values[instance.extent.vertices.clone()].iter_mut();
            own.enumerate().for_each(|(at, slot)| *slot = value(primvar.element(at)));
        }
    }
    Some(gathered)
}

/// Also gives, for each instance, the primvar that its textures are mapped by.
fn materials<'a>(
    scene: &'a Scene,
    stage: &'a Stage<'a>,
    mesh: &Mesh,
    mut package: Option<&mut Package>,
    found: &mut Attributes,
    paths: &mut Vec<String>,
) -> Vec<Option<&'a str>> {
    let (mut items, mut known, mut of_face) = (Vec::new(), HashMap::default(), vec![ABSENT; mesh.polygons.len()]);
    let mut uv_names = vec![None; scene.instances.len()];
    let mut of_shape = HashMap::<usize, usize>::default();
    for (number, (instance, uv_name)) in scene.instances.iter().zip(&mut uv_names).enumerate() {
        let (shape, faces) = (scene.shape(instance), instance.extent.faces.clone());
        // Copies by a point instancer may come by the million.
        let first = *of_shape.entry(instance.shape).or_insert(number);
        if first < number {
            of_face.copy_within(scene.instances[first].extent.faces.clone(), faces.start);
            continue;
        }
        let mut bind = |path: &'a str| {
            let (number, name) = *known.entry(path).or_insert_with(|| {
                let (material, name) = stage.material(path, package.as_deref_mut(), found);
                items.push(material);
                paths.push(path.into());
                (items.len() as u32 - 1, name)
            });
            *uv_name = uv_name.or(name);
            number
        };
        let own = &mut of_face[faces];
        own.fill(shape.material.as_deref().map_or(ABSENT, &mut bind));
        for (_, subset) in stage.children_of_type(&shape.prim, "GeomSubset") {
            let Some((path, (_, members))) = stage.binding(&subset).zip(stage.indices(&subset, "indices")) else {
                continue;
            };
            let number = bind(path);
            members.into_iter().for_each(|face| own.get_mut(face as usize).into_iter().for_each(|slot| *slot = number));
        }
        let colour = stage.attribute(&shape.prim, "primvars:displayColor").and_then(|found| Value::numbers(found.1));
        if let Some(colour) = colour.filter(|colour| colour.width == 3 && colour.len() == 1 && own.contains(&ABSENT)) {
            let [red, green, blue] = colour.element(0);
            own.iter_mut().filter(|slot| **slot == ABSENT).for_each(|slot| *slot = items.len() as u32);
            paths.push(String::new());
            items.push(Material {
                name: format!("colour{}", items.len()),
                colour: [red, green, blue, 1.0],
                texture: None,
            });
        }
    }
    found.materials = Shared::new(items, of_face);
    scene.instances.iter().map(|instance| uv_names[of_shape[&instance.shape]]).collect()
}
