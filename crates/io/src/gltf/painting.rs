//! Materials for the faces that a result added: copies of their neighbours', with new images.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::{
    asset::{Asset, item, list, whole},
    attributes::{texture, uv_name_of, uvs},
    scene::Layout,
};
use crate::{
    attributes::{ABSENT, Attribute},
    change::Change,
    error::Fault,
    folder::Folder,
    output::Output,
    painting::{Painting, SUFFIX, paint},
};

const COLOUR: &str = "/pbrMetallicRoughness/baseColorTexture";

pub(super) struct Painter<'a> {
    source: &'a Asset,
    folder: &'a Folder,
    pub painting: Painting,
    /// For a map's place in a material, its new texture.
    textures: HashMap<String, Option<usize>>,
    materials: HashMap<Option<usize>, usize>,
}

impl<'a> Painter<'a> {
    pub fn new(
        layout: &'a Layout,
        change: &Change,
        folder: &'a Folder,
        output: &mut Output,
    ) -> Result<Option<Self>, Fault> {
        let (source, count) = (&layout.asset, list(&layout.asset.json["materials"]).len());
        let adds_faces = change.first_appended() < change.polygons().len();
        let Some(uvs) = adds_faces.then(|| uvs(layout)).transpose()?.flatten() else { return Ok(None) };
        let mut of_face = Vec::new();
        for piece in &layout.pieces {
            let material = whole(&source.primitive(piece.primitive)["material"]).filter(|&material| material < count);
            of_face.resize(piece.faces.end, material.map_or(ABSENT, |material| material as u32));
        }
        let (uvs, of_face) = (change.carry(&Attribute::per_vertex(uvs)), change.carry_faces(&of_face, ABSENT));
        let colours = maps(source, COLOUR);
        let painting =
            Painting::new(change, &uvs, &of_face, |material| colours[material as usize].as_ref(), folder, output);
        Ok(painting.map(|painting| Self {
            source,
            folder,
            painting,
            textures: HashMap::default(),
            materials: HashMap::default(),
        }))
    }

    /// The copy in `asset` of one of the source's materials.
    pub fn material(&mut self, asset: &mut Asset, index: &Value) -> usize {
        if let Some(&known) = self.materials.get(&whole(index)) {
            return known;
        }
        let mut copy = item(&self.source.json["materials"], index).clone();
        let uv_name = uv_name_of(copy.pointer(COLOUR).unwrap_or(&Value::Null));
        self.replace_maps(&mut copy, "", &uv_name, asset);
        copy["name"] = format!("{}{SUFFIX}", copy["name"].as_str().unwrap_or("material")).into();
        *self.materials.entry(whole(index)).or_insert(asset.push("materials", copy))
    }

    /// Those that lie on the UVs of this name. Normal maps go, as they hold only for the UVs that they were baked on.
    fn replace_maps(&mut self, value: &mut Value, pointer: &str, uv_name: &str, asset: &mut Asset) {
        let Some(entries) = value.as_object_mut() else { return };
        entries.retain(|key, map| {
            let pointer = format!("{pointer}/{key}");
            if !key.ends_with("Texture") || !map.is_object() {
                self.replace_maps(map, &pointer, uv_name, asset);
            } else if uv_name_of(map) == uv_name {
                let is_normal_map = key.to_lowercase().contains("normal");
                let Some(texture) = (!is_normal_map).then(|| self.texture(pointer, asset)).flatten() else {
                    return false;
                };
                map.as_object_mut().map(|map| map.remove("extensions"));
                map["index"] = texture.into();
                map["texCoord"] = uv_name.trim_start_matches("TEXCOORD_").parse::<usize>().unwrap_or(0).into();
            }
            true
        });
    }

    fn texture(&mut self, pointer: String, asset: &mut Asset) -> Option<usize> {
        *self.textures.entry(pointer).or_insert_with_key(|pointer| {
            let bytes = if pointer == COLOUR {
                self.painting.colour.clone()
            } else {
                let maps = maps(self.source, pointer);
                paint(&self.painting.atlas, |material| maps[material as usize].as_ref(), self.folder)?
            };
            let view = asset.push_view(bytes);
            let image = asset.push("images", json!({ "bufferView": view, "mimeType": "image/png" }));
            Some(asset.push("textures", json!({ "source": image })))
        })
    }
}

/// Each material's image at this place in it.
fn maps(asset: &Asset, pointer: &str) -> Vec<Option<crate::attributes::Texture>> {
    list(&asset.json["materials"]).iter().map(|material| texture(asset, material.pointer(pointer)?)).collect()
}
