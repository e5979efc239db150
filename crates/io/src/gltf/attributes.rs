//! Gathers what a conversion carries out of a glTF file, and names the rest.

use std::path::PathBuf;

use serde_json::Value;

use super::{
    accessor::Array,
    asset::{Asset, file_name, inline_data, item, list, whole},
    compression::COMPRESSIONS,
    scene::{Instance, Layout, attributes_of, mode, numbers},
    write::plain_material,
};
use crate::{
    attributes::{ABSENT, Attribute, Attributes, Field, Material, Shared, Texture, WHITE},
    error::{Fault, printable},
    folder::picture_kind,
    vector::Vector,
};

impl Layout {
    /// One attribute for every vertex, if any primitive has it; `missing` in the others.
    pub(super) fn gather<T: Clone>(
        &self,
        (target, name): (Option<usize>, &str),
        missing: T,
        read: impl Fn(&Instance, &Array, usize) -> T,
    ) -> Result<Option<Vec<T>>, Fault> {
        let mut all = None;
        for block in self.blocks.iter().filter(|block| !block.instances.is_empty()) {
            let mut attributes = attributes_of(self.asset.primitive(block.users[0]));
            let Some((.., index)) = attributes.find(|it| (it.0, it.1) == (target, name)) else { continue };
            let (array, count) = (self.asset.array(index)?, self.instances.last().map_or(0, |last| last.vertices.end));
            let all = all.get_or_insert_with(|| vec![missing.clone(); count]);
            for instance in block.instances.iter().map(|&instance| &self.instances[instance]) {
                all[instance.vertices.clone()]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(at, value)| *value = read(instance, &array, at));
            }
        }
        Ok(all)
    }

    /// In the scene's frame, and zero where a primitive has none.
    pub(super) fn normals(&self) -> Result<Option<Vec<Vector>>, Fault> {
        self.gather((None, "NORMAL"), [0.0; 3], |instance, array, at| instance.placing.normal(array.first(at)))
    }
}

pub(super) fn attributes(layout: &Layout) -> Result<Attributes, Fault> {
    let (asset, json) = (&layout.asset, &layout.asset.json);

    let mut found = Attributes {
        colours: layout.gather((None, "COLOR_0"), WHITE, |_, array, at| array.first(at))?,
        uvs: uvs(layout)?.map(Attribute::per_vertex),
        normals: layout.normals()?.map(Attribute::per_vertex),
        ..Attributes::default()
    };
    let alpha =
        |_: &Instance, array: &Array, at: usize| array.element(at).get(3).map_or(255.0, |it| (255.0 * it).round());
    let alphas = layout.gather((None, "COLOR_0"), 255.0, alpha)?.filter(|all| all.iter().any(|&alpha| alpha < 255.0));
    found.fields.extend(alphas.map(|values| Field { name: "alpha".into(), values }));
    for primitive in layout.blocks.iter().flat_map(|block| &block.users).map(|&user| asset.primitive(user)) {
        found.left_out.extend(matches!(mode(primitive), 1..=3).then(|| "lines".into()));
        for (target, name, index) in attributes_of(primitive) {
            let field = name.strip_prefix('_').filter(|_| item(&json["accessors"], index)["type"] == "SCALAR");
            match (target, field.map(|field| printable(field).to_lowercase())) {
                (Some(_), _) => found.leave_out("morph targets"),
                (None, Some(field)) if found.fields.iter().any(|known| known.name == field) => {}
                (None, Some(field)) => {
                    let values = layout.gather((None, name), 0.0, |_, array, at| array.element(at)[0])?;
                    found.fields.extend(values.map(|values| Field { name: field, values }));
                }
                _ if ["POSITION", "NORMAL", "COLOR_0", &uv_name(json, primitive)].contains(&name) => {}
                _ => found.leave_out(&printable(name)),
            }
        }
    }
    let of_face = |number: &dyn Fn(usize) -> Option<usize>, count: usize| -> Vec<u32> {
        let of_piece =
            |piece: usize| number(piece).filter(|&number| number < count).map_or(ABSENT, |number| number as u32);
        (0..layout.pieces.len())
            .flat_map(|at| std::iter::repeat_n(of_piece(at), layout.pieces[at].faces.len()))
            .collect()
    };
    let name = |value: &Value, kind: &str, number: usize| {
        value["name"].as_str().map_or(format!("{kind}{number}"), String::from)
    };
    let (nodes, materials) = (list(&json["nodes"]), list(&json["materials"]));
    if nodes.len() > 1 || nodes.iter().any(|node| node["name"].is_string()) {
        let names = nodes.iter().enumerate().map(|(number, node)| name(node, "node", number)).collect();
        found.groups = Shared::new(names, of_face(&|piece| layout.pieces[piece].node, nodes.len()));
    }
    let items = materials
        .iter()
        .enumerate()
        .map(|(number, it)| material(asset, it, name(it, "material", number), &mut found))
        .collect();
    let plain = plain_material();
    let used = |piece: usize| {
        whole(&asset.primitive(layout.pieces[piece].primitive)["material"])
            .filter(|&at| materials.get(at) != Some(&plain))
    };
    found.materials = Shared::new(items, of_face(&used, materials.len()));
    let has_structure = |node: &Value| {
        ["children", "matrix", "translation", "rotation", "scale"].iter().any(|key| !node[key].is_null())
    };
    found
        .left_out
        .extend(nodes.iter().any(has_structure).then(|| "the scene's nodes (their transforms are applied)".into()));
    found
        .left_out
        .extend(["animations", "skins", "cameras"].into_iter().filter(|key| !json[key].is_null()).map(String::from));
    let extensions = list(&json["extensionsUsed"])
        .iter()
        .filter_map(Value::as_str)
        .filter(|&name| !["KHR_mesh_quantization", "KHR_texture_transform", "EXT_mesh_gpu_instancing"].contains(&name));
    let extensions = extensions.filter(|&name| COMPRESSIONS.iter().all(|compression| compression.0 != name));
    found.left_out.extend(extensions.map(printable));
    found.left_out.extend(layout.has_undrawn_meshes().then(|| "meshes that the scene does not draw".into()));
    found.left_out.extend((list(&json["scenes"]).len() > 1).then(|| "the division into scenes".into()));
    Ok(found)
}

fn colour_map<'a>(json: &'a Value, primitive: &Value) -> &'a Value {
    &item(&json["materials"], &primitive["material"])["pbrMetallicRoughness"]["baseColorTexture"]
}

/// The attribute that a primitive's colour texture is mapped by.
pub(super) fn uv_name(json: &Value, primitive: &Value) -> String {
    uv_name_of(colour_map(json, primitive))
}

pub(super) fn uv_name_of(map: &Value) -> String {
    let set = whole(&map["extensions"]["KHR_texture_transform"]["texCoord"]).or(whole(&map["texCoord"]));
    format!("TEXCOORD_{}", set.unwrap_or(0))
}

/// With the texture's transform applied, which is how quantised UVs get their scale.
pub(super) fn uvs(layout: &Layout) -> Result<Option<Vec<[f64; 2]>>, Fault> {
    let (asset, mut uvs) = (&layout.asset, None);
    for piece in &layout.pieces {
        let primitive = asset.primitive(piece.primitive);
        let index = &primitive["attributes"][uv_name(&asset.json, primitive)];
        if index.is_null() {
            continue;
        }
        let transform = &colour_map(&asset.json, primitive)["extensions"]["KHR_texture_transform"];
        let ([du, dv], [su, sv]) =
            (numbers(&transform["offset"]).unwrap_or([0.0; 2]), numbers(&transform["scale"]).unwrap_or([1.0; 2]));
        let ((sin, cos), array) = (transform["rotation"].as_f64().unwrap_or(0.0).sin_cos(), asset.array(index)?);
        let all =
            uvs.get_or_insert_with(|| vec![[0.0; 2]; layout.instances.last().map_or(0, |last| last.vertices.end)]);
        for (at, uv) in all[layout.instances[piece.instance].vertices.clone()].iter_mut().enumerate() {
            let [u, v] = array.first(at);
            *uv = [du + cos * su * u + sin * sv * v, 1.0 - (dv - sin * su * u + cos * sv * v)];
        }
    }
    Ok(uvs)
}

/// The image that one of a material's maps shows.
pub(super) fn texture(asset: &Asset, map: &Value) -> Option<Texture> {
    let image = item(&asset.json["images"], &item(&asset.json["textures"], &map["index"])["source"]);
    let uri = image["uri"].as_str();
    uri.and_then(file_name).map(|name| Texture::Named { base: PathBuf::new(), name }).or_else(|| {
        let bytes = uri.and_then(inline_data).or_else(|| asset.views.get(whole(&image["bufferView"])?).cloned())?;
        Some(Texture::Embedded { extension: picture_kind(&bytes)?.1, bytes })
    })
}

fn material(asset: &Asset, value: &Value, name: String, found: &mut Attributes) -> Material {
    let base = &value["pbrMetallicRoughness"];
    let texture = texture(asset, &base["baseColorTexture"]);
    let others = [
        &value["normalTexture"],
        &value["occlusionTexture"],
        &value["emissiveTexture"],
        &base["metallicRoughnessTexture"],
    ];
    if others.iter().any(|other| !other.is_null()) || base["metallicFactor"].as_f64() != Some(0.0) {
        found.leave_out("material settings besides the colour and its texture");
    }
    found.left_out.extend(
        (texture.is_none() && !base["baseColorTexture"].is_null())
            .then(|| "a texture on the web or of an unusual kind".into()),
    );
    Material { name, colour: numbers(&base["baseColorFactor"]).unwrap_or([1.0; 4]), texture }
}
