//! Gathers what a conversion carries out of a 3MF file, and names the rest.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::{
    model::{Group, GroupKind, Model},
    rewrite::SPECIAL,
    scene::{Instance, Scene, find_part},
};
use crate::{
    attributes::{ABSENT, Attribute, Attributes, Material, Shared, Texture},
    colour::to_linear,
    error::Fault,
    folder::picture_kind,
    layout::Source,
    package::Package,
};

struct Gathered<'a> {
    package: Package<'a>,
    found: Attributes,
    colours: Attribute<[f64; 3]>,
    uvs: Attribute<[f64; 2]>,
    materials: Shared<Material>,
    /// Where each group's values start, by the entry of its model and its id.
    starts: HashMap<(usize, u32), u32>,
    /// The number of each material, by those and its index.
    known: HashMap<(usize, u32, u32), u32>,
}

pub(super) fn attributes(scene: &Scene, source: Source) -> Result<Attributes, Fault> {
    let count = source.mesh.polygons.len();
    let mut all = Gathered {
        package: Package::open(source.bytes)?,
        found: Attributes::default(),
        colours: Attribute { values: Vec::new(), of_corner: None },
        uvs: Attribute { values: Vec::new(), of_corner: None },
        materials: Shared { items: Vec::new(), of_face: vec![ABSENT; count] },
        starts: HashMap::default(),
        known: HashMap::default(),
    };
    let (mut names, mut of_face) = (Vec::new(), Vec::with_capacity(count));
    for Instance { address, placing, extent } in &scene.instances {
        let (model, object) = (&scene.models[address.0], scene.object(*address));
        for (face, triangle) in extent.faces.clone().zip(&object.triangles) {
            let (id, indices) = object.properties(triangle);
            match (model.groups.get(&id), placing.wound(indices)) {
                (Some(Group { kind: GroupKind::Layers { groups }, indices: entries, .. }), indices) => {
                    for (layer, &id) in groups.iter().enumerate() {
                        let index =
                            |entry: u32| entries.get(entry as usize).map_or(ABSENT, |it| *it.get(layer).unwrap_or(&0));
                        all.apply(model, id, indices.map(index), face);
                    }
                }
                (_, indices) => all.apply(model, id, indices, face),
            }
        }
        let is_named = object.name.is_some() || scene.instances.len() > 1;
        of_face.resize(extent.faces.end, if is_named { names.len() as u32 } else { ABSENT });
        names.push(object.name.clone().unwrap_or_else(|| format!("object{}", object.id)));
    }
    let Gathered { package, mut found, colours, uvs, materials, .. } = all;
    if colours.of_corner.is_some() {
        found.set_colours(colours, source.mesh);
    }
    found.uvs = Some(uvs).filter(|uvs| uvs.of_corner.is_some());
    (found.materials, found.groups) = (Shared::new(materials.items, materials.of_face), Shared::new(names, of_face));
    let objects = || scene.models.iter().flat_map(|model| &model.objects);
    let rest = [
        (scene.has_special, SPECIAL),
        (scene.models[0].has_metadata, "metadata"),
        (objects().any(|object| !object.components.is_empty()), "components (their transforms are applied)"),
        (objects().any(|object| !object.sets.is_empty()), "sets of triangles"),
        (package.names.iter().any(|name| name.ends_with(".config")), "a slicer's settings and painting"),
    ];
    found.left_out.extend(rest.into_iter().filter(|entry| entry.0).map(|entry| entry.1.into()));
    Ok(found)
}

impl Gathered<'_> {
    /// Gives a face's corners the entries of a group.
    fn apply(&mut self, model: &Model, id: u32, indices: [u32; 3], face: usize) {
        let Some(group) = model.groups.get(&id) else { return };
        if indices.iter().any(|&index| index as usize >= group.values.len()) {
            return self.found.leave_out("mixed materials, and properties that are missing");
        }
        let (start, count) = (self.starts.entry((model.entry, id)), self.materials.of_face.len());
        let (key, texture) = match group.kind {
            GroupKind::Colours => return set_face(&mut self.colours, (group, start), indices, (face, count)),
            GroupKind::Coordinates { texture } => {
                set_face(&mut self.uvs, (group, start), indices, (face, count));
                ((model.entry, texture, 0), Some(texture))
            }
            _ => ((model.entry, id, indices[0]), None),
        };
        self.materials.of_face[face] = *self.known.entry(key).or_insert_with(|| {
            self.materials.items.push(match texture {
                Some(id) => {
                    let entry = model.textures.get(&id).and_then(|path| find_part(&self.package, path));
                    let bytes = entry.and_then(|entry| self.package.read(entry).ok());
                    let texture =
                        bytes.and_then(|bytes| Some(Texture::Embedded { extension: picture_kind(&bytes)?.1, bytes }));
                    self.found
                        .left_out
                        .extend(texture.is_none().then(|| "textures that are missing or damaged".into()));
                    Material { name: format!("texture{id}"), colour: [1.0; 4], texture }
                }
                None => {
                    let (name, [red, green, blue, opacity]) =
                        (&group.names[key.2 as usize], group.values[key.2 as usize]);
                    // Some CAD programs write an opacity of 0 for solid things.
                    let colour =
                        [to_linear(red), to_linear(green), to_linear(blue), if opacity == 0.0 { 1.0 } else { opacity }];
                    Material { name: name.clone(), colour, texture: None }
                }
            });
            self.materials.items.len() as u32 - 1
        });
    }
}

/// Gives one of `count` faces the entries of a group, whose values are taken in on its first use.
fn set_face<const N: usize>(
    Attribute { values, of_corner }: &mut Attribute<[f64; N]>,
    (group, start): (&Group, Entry<(usize, u32), u32>),
    indices: [u32; 3],
    (face, count): (usize, usize),
) {
    let start = *start.or_insert_with(|| {
        values.extend(group.values.iter().map(|value| std::array::from_fn(|at| value[at])));
        (values.len() - group.values.len()) as u32
    });
    of_corner.get_or_insert_with(|| vec![ABSENT; 3 * count])[3 * face..][..3]
        .copy_from_slice(&indices.map(|index| start + index));
}
