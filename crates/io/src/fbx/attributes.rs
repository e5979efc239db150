//! Gathers what a conversion carries out of an FBX file, and names the rest.

use foldhash::HashMap;
use scanmend_geometry::Wedges;

use super::{
    layers::{COLOURS, Domain, Element, Kind, Layer, MATERIALS, NORMALS, TANGENTS, UVS, gather},
    read::{Instance, Layout},
    scene::{Scene, name_of, setting},
    textures,
};
use crate::{
    attributes::{ABSENT, Attribute, Attributes, Field, Material, Shared},
    error::Fault,
    folder::Folder,
    layout::Source,
    mesh::Mesh,
};

/// Kinds and classes of objects that no other format is given.
const LOST: [(&str, &str, &str); 7] = [
    ("Deformer", "Skin", "skins"),
    ("Deformer", "BlendShape", "blend shapes"),
    ("AnimationCurve", "", "animations"),
    ("Model", "Camera", "cameras"),
    ("Model", "Light", "lights"),
    ("Geometry", "NurbsSurface", "NURBS"),
    ("Geometry", "NurbsCurve", "NURBS"),
];

pub(super) fn attributes(source: Source, layout: &Layout) -> Result<Attributes, Fault> {
    let (file, mesh) = (layout.file(source.bytes)?, source.mesh);
    let scene = Scene::new(&file.root);
    let mut found = Attributes {
        uvs: whole_layer(&scene, layout, mesh, (UVS, 0), [0.0; 2], |_, uv| uv)?,
        normals: whole_layer(&scene, layout, mesh, (NORMALS, 0), [0.0; 3], |it, normal| it.placing.normal(normal))?,
        ..Attributes::default()
    };
    if let Some(colours) = whole_layer(&scene, layout, mesh, (COLOURS, 0), [f64::NAN; 4], |_, colour| colour)? {
        let alphas = colours.values.iter().map(|it| if it[3].is_nan() { 255.0 } else { (255.0 * it[3]).round() });
        let alphas = Attribute { values: Vec::from_iter(alphas), of_corner: colours.of_corner };
        if alphas.values.iter().any(|&alpha| alpha < 255.0) {
            match alphas.by_vertex(&mesh.polygons, mesh.positions.len()) {
                Some(values) => found.fields.push(Field { name: "alpha".into(), values }),
                None => found.leave_out("the colours' alpha"),
            }
        }
        let values = colours.values.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect();
        found.set_colours(Attribute { values, of_corner: alphas.of_corner }, mesh);
    }
    let (mut names, mut groups) = (Vec::new(), Vec::new());
    for instance in &layout.instances {
        let (geometry, faces) = (&scene.objects[instance.geometry], instance.extent.faces.len());
        groups.extend(std::iter::repeat_n(names.len() as u32, faces));
        names.push(name_of(&scene.objects[instance.node.unwrap_or(instance.geometry)]));
        for (layer, number, name) in [
            (UVS.layer, 1, "further UV sets"),
            (COLOURS.layer, 1, "further colour sets"),
            (TANGENTS[0].layer, 0, "tangents"),
        ] {
            found.left_out.extend(geometry.all(layer).nth(number).map(|_| name.into()));
        }
    }
    let (mut used, mut numbers, mut materials) = (Vec::new(), HashMap::default(), face_materials(&scene, layout)?);
    for material in materials.iter_mut().filter(|material| **material != ABSENT) {
        *material = *numbers.entry(*material).or_insert_with_key(|&object| {
            used.push(object as usize);
            used.len() as u32 - 1
        });
    }
    let embedded = textures::embedded(scene.objects);
    let items = used.into_iter().map(|it| material(&scene, it, &embedded, source.folder, &mut found)).collect();
    (found.groups, found.materials) = (Shared::new(names, groups), Shared::new(items, materials));
    for (kind, class, name) in LOST {
        let is_there = scene.objects.iter().any(|object| object.is(kind) && object.bytes(2) == class.as_bytes());
        found.left_out.extend(is_there.then(|| name.into()));
    }
    let has_structure = scene.objects.iter().filter(|object| object.is("Model")).count() > 1;
    found.left_out.extend(has_structure.then(|| "the scene's nodes (their transforms are applied)".into()));
    found.left_out.extend(layout.has_undrawn_meshes.then(|| "meshes that the scene does not draw".into()));
    Ok(found)
}

/// For each face, the object that is its material.
pub(super) fn face_materials(scene: &Scene, layout: &Layout) -> Result<Vec<u32>, Fault> {
    let mut materials = Vec::new();
    for instance in &layout.instances {
        let slots: Vec<usize> = instance.node.iter().flat_map(|&node| scene.linked(node, "Material")).collect();
        let layer = Layer::read(scene.objects[instance.geometry].child(MATERIALS.layer), MATERIALS)?;
        let slot =
            |face| layer.as_ref().and_then(|it| it.value(Element { face, ..Element::default() })).unwrap_or([0.0]);
        let material = |face| slots.get(slot(face)[0] as usize).map_or(ABSENT, |&object| object as u32);
        materials.extend((0..instance.extent.faces.len()).map(material));
    }
    Ok(materials)
}

pub(super) fn split_by_further_uvs(source: Source, layout: &Layout, wedges: &mut Wedges) -> Result<(), Fault> {
    let file = layout.file(source.bytes)?;
    let scene = Scene::new(&file.root);
    for set in 1.. {
        let Some(uvs) = whole_layer(&scene, layout, source.mesh, (UVS, set), [0.0; 2], |_, uv| uv)? else { break };
        wedges.split_by_values(&uvs);
    }
    Ok(())
}

/// The layers of a kind and number in all meshes, if any has one.
pub(super) fn whole_layer<const N: usize>(
    scene: &Scene,
    layout: &Layout,
    mesh: &Mesh,
    (kind, number): (Kind<N>, usize),
    missing: [f64; N],
    placed: impl Fn(&Instance, [f64; N]) -> [f64; N],
) -> Result<Option<Attribute<[f64; N]>>, Fault> {
    let read = |instance: &Instance| Layer::read(scene.objects[instance.geometry].all(kind.layer).nth(number), kind);
    let layers = layout.instances.iter().map(|it| Ok((it, read(it)?))).collect::<Result<Vec<_>, Fault>>()?;
    let present = || layers.iter().filter_map(|(_, layer)| layer.as_ref().filter(|layer| !layer.values.is_empty()));
    let by_vertex = present().all(|layer| layer.domain == Domain::Vertex);
    let is_there = present().next().is_some() && (by_vertex || !mesh.polygons.is_empty());
    Ok(is_there.then(|| gather(mesh, &layers, by_vertex.then_some(missing), placed)))
}

fn material(
    scene: &Scene,
    object: usize,
    embedded: &HashMap<&[u8], &[u8]>,
    folder: &Folder,
    found: &mut Attributes,
) -> Material {
    let (node, mut texture) = (&scene.objects[object], None);
    for (setting, map) in textures::maps(scene, object) {
        if texture.is_none() && textures::is_colour(setting) {
            texture = textures::picture(map, embedded, folder);
        } else {
            found.leave_out("material settings besides the colour and its texture");
        }
    }
    let [red, green, blue] = setting(node, "DiffuseColor").or(setting(node, "Diffuse")).unwrap_or([0.8; 3]);
    let [opacity] = setting(node, "Opacity").unwrap_or([1.0]);
    Material { name: name_of(node), colour: [red, green, blue, opacity], texture }
}
