//! Gives the faces that a result added copies of their materials, with new, embedded textures.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    attributes::{face_materials, whole_layer},
    layers::{Element, Layer, MAPPING, MATERIALS, UVS},
    node::Node,
    read::Layout,
    records::{Objects, text},
    reshape::Target,
    scene::{Scene, name_of},
    textures,
};
use crate::{
    attributes::{ABSENT, Texture},
    change::Change,
    error::Fault,
    folder::Folder,
    output::Output,
    painting::{Painting, SUFFIX, paint},
    vector::key,
};

/// These maps hold only for the UVs that they were baked on.
const BAKED: [&str; 3] = ["normal", "bump", "displacement"];

pub(super) struct Painter<'a> {
    scene: &'a Scene<'a>,
    layout: &'a Layout,
    change: &'a Change<'a>,
    painting: Painting,
    /// For each of the result's faces, the object that is its material.
    materials: Vec<u32>,
    /// For each material that is painted from, its copy's id.
    copies: HashMap<u32, i64>,
    pub added: Objects<'a>,
}

/// Each material's picture for the first setting that `is_wanted`.
fn pictures(scene: &Scene, folder: &Folder, is_wanted: impl Fn(&[u8]) -> bool) -> HashMap<u32, Texture> {
    let embedded = textures::embedded(scene.objects);
    let picture = |material: usize| {
        let (_, texture) = textures::maps(scene, material).find(|map| is_wanted(map.0))?;
        Some((material as u32, textures::picture(texture, &embedded, folder)?))
    };
    (0..scene.objects.len()).filter(|&object| scene.objects[object].is("Material")).filter_map(picture).collect()
}

impl<'a> Painter<'a> {
    /// `None` if there is nothing to paint, or nothing to paint it from.
    pub fn new(
        scene: &'a Scene<'a>,
        layout: &'a Layout,
        change: &'a Change<'a>,
        folder: &Folder,
        output: &mut Output,
    ) -> Result<Option<Self>, Fault> {
        if change.first_appended() == change.polygons().len() {
            return Ok(None);
        }
        let colours = pictures(scene, folder, textures::is_colour);
        let uvs = whole_layer(scene, layout, change.mesh, (UVS, 0), [0.0; 2], |_, uv| uv);
        let Some(uvs) = uvs?.filter(|_| !colours.is_empty()) else { return Ok(None) };
        let materials = change.carry_faces(&face_materials(scene, layout)?, ABSENT);
        let painting = Painting::new(change, &change.carry(&uvs), &materials, |it| colours.get(&it), folder, output);
        let Some(painting) = painting else { return Ok(None) };

        let (mut added, mut copies, mut painted) =
            (Objects::beside(scene.objects), HashMap::default(), HashMap::default());
        for material in painting.materials(&materials) {
            let source = &scene.objects[material as usize];
            let name = name_of(source) + SUFFIX;
            let copy = added.add("Material", &name, "", source.children.clone());
            copies.insert(material, copy);
            for (setting, _) in textures::maps(scene, material as usize) {
                let is_baked = BAKED.iter().any(|word| setting.to_ascii_lowercase().contains_str(word));
                let texture = *painted.entry(setting).or_insert_with(|| {
                    let bytes = match setting {
                        _ if is_baked => return None,
                        _ if textures::is_colour(setting) => painting.colour.clone(),
                        _ => {
                            let maps = pictures(scene, folder, |other| other == setting);
                            paint(&painting.atlas, |material| maps.get(&material), folder)?
                        }
                    };
                    Some(added.add_texture(&name, &textures::name_for(&bytes, "png", output), Some(bytes)))
                });
                texture.into_iter().for_each(|texture| added.drive(texture, copy, setting));
            }
        }
        Ok(Some(Self { scene, layout, change, painting, materials, copies, added }))
    }

    /// Gives a mesh's painted faces their UVs and materials. It must have been reshaped.
    pub fn apply(&mut self, geometry: &mut Node, target: &Target) -> Result<(), Fault> {
        let painted = &self.painting.atlas.faces;
        let place = |face: usize| painted.binary_search_by_key(&(target.part.faces[face] as usize), |it| it.0).ok();
        let faces = Vec::from_iter((0..target.part.faces.len()).filter(|&face| place(face).is_some()));
        let Some(node) = target.instance.node.filter(|_| !faces.is_empty()) else { return Ok(()) };
        let layers =
            (Layer::read(geometry.child(UVS.layer), UVS)?, Layer::read(geometry.child(MATERIALS.layer), MATERIALS)?);
        let (Some(uvs), Some(slots)) = layers else { return Ok(()) };

        let slot = |face| slots.value(Element { face, ..Element::default() }).map_or(0.0, |[slot]| slot);
        let (mut slots, mut copies) = (Vec::from_iter((0..target.part.faces.len()).map(slot)), Vec::new());
        let first = self.scene.linked(node, "Material").count();
        for face in faces {
            let copy = self.copies[&self.materials[target.part.faces[face] as usize]];
            copies.extend(Some(copy).filter(|copy| !copies.contains(copy)));
            slots[face] = (first + copies.iter().take_while(|&&other| other != copy).count()) as f64;
        }
        let instances = self.layout.instances.iter().filter(|it| it.geometry == target.instance.geometry);
        for node in instances.filter_map(|instance| self.scene.objects[instance.node?].id(0)) {
            copies.iter().for_each(|&copy| self.added.connect(copy, node));
        }
        if let Some(layer) = geometry.child_mut(MATERIALS.layer) {
            layer.set(text(MAPPING, "ByPolygon"));
            layer.set(Node::of_array(MATERIALS.values, b'i', slots));
        }
        let (layer, mut numbers) = (geometry.child_mut(UVS.layer).expect("it was read"), HashMap::default());
        uvs.by_corner(&target.corners).update(layer, UVS, &target.corners, |corner, _| {
            let (face, corners) = &painted[place(target.corners[corner].face)?];
            let uv = corners[target.result_corners[corner] as usize - self.change.polygons().span(*face).start];
            Some((*numbers.entry(key(uv)).or_insert(corner), uv))
        });
        Ok(())
    }
}
