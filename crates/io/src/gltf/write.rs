//! Writes a new glTF or GLB file: a node for each group, and a primitive for each of its materials.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    accessor::{Array, Store, Target},
    asset::{Asset, address, list},
    scene::POINTS,
};
use crate::{
    attributes::{ABSENT, Attribute, Field, Material, Texture},
    error::Fault,
    folder::{Folder, Found, PICTURES, picture_kind},
    layout::Model,
    movement::{fits_single, single_origin},
    output::Output,
    text::one_word,
    vector::{Vector, seen_from, unit},
};

/// The indices of a stored vertex's position, UV and normal.
type Key = [u32; 3];

struct Vertices<'a> {
    positions: &'a [Vector],
    origin: Vector,
    uvs: Option<Attribute<[f64; 2]>>,
    normals: Option<Attribute<Vector>>,
    colours: Option<Vec<Vector>>,
    alphas: Option<Vec<f64>>,
    fields: Vec<Field>,
}

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (positions, polygons, triangles) = (model.movement.new, model.polygons, model.triangle_corners());
    let points = if triangles.is_empty() { model.placed_vertices()? } else { Vec::new() };
    let (origin, attributes) = (single_origin(positions, "glTF", &mut output.notes)?, &mut model.attributes);
    // Corners with equal values share a vertex.
    let uvs =
        attributes.take_vertex_uvs(polygons, positions.len()).map(Attribute::per_vertex).or(attributes.uvs.take());
    let normals = attributes
        .take_vertex_normals(polygons, positions.len())
        .map(Attribute::per_vertex)
        .or(attributes.normals.take());
    let colours = attributes.colours.take();
    let alphas = colours.as_ref().and_then(|_| attributes.take_field("alpha"));
    let is_held = |field: &mut Field| {
        field.values.iter().all(|&value| value.is_finite() && (fits_single(value) || value.abs() < 1e3))
    };
    let fields = attributes.fields.extract_if(.., is_held).collect();
    let vertices = Vertices { positions, origin, uvs, normals, colours, alphas, fields };
    let (groups, materials) = (attributes.groups.take(), attributes.materials.take());

    let mut parts = BTreeMap::<u32, BTreeMap<u32, Vec<Key>>>::new();
    for triangle in &triangles {
        let face = polygons.face_of(triangle[0] as usize);
        let [group, material] = [groups.as_ref().map(|it| &it.of_face), materials.as_ref().map(|it| &it.of_face)]
            .map(|of| of.map_or(ABSENT, |of| of[face]));
        parts.entry(group).or_default().entry(material).or_default().extend(triangle.map(|corner| {
            let uv = vertices.uvs.as_ref().and_then(|uvs| uvs.index(corner as usize, polygons));
            let normal = vertices.normals.as_ref().and_then(|normals| normals.index(corner as usize, polygons));
            [Some(polygons.corners[corner as usize] as usize), uv, normal]
                .map(|index| index.map_or(ABSENT, |index| index as u32))
        }));
    }
    if !points.is_empty() {
        parts.entry(ABSENT).or_default().insert(ABSENT, points.iter().map(|&point| [point as u32; 3]).collect());
    }
    let json = json!({ "asset": { "version": "2.0", "generator": "scanmend" }, "scene": 0, "scenes": [{ "nodes": Vec::from_iter(0..parts.len()) }] });
    let mut store = Store::new(Asset { json, ..Asset::default() }, std::iter::empty());
    for material in materials.iter().flat_map(|materials| &materials.items) {
        if !add_material(&mut store.asset, material, model.folder, output) {
            attributes.leave_out("textures that are missing, or neither PNG nor JPEG");
        }
    }
    let mut plain = None;
    for (group, primitives) in parts {
        let mut list = Vec::new();
        for (material, corners) in primitives {
            let mut primitive = vertices.primitive(&mut store, &corners, points.is_empty());
            if vertices.normals.is_some() && primitive["attributes"]["NORMAL"].is_null() {
                attributes.leave_out("the normals of parts where most are zero or missing");
            }
            if material != ABSENT {
                let is_mapped =
                    store.asset.json["materials"][material as usize]["pbrMetallicRoughness"]["baseColorTexture"]
                        .is_object();
                if is_mapped && primitive["attributes"]["TEXCOORD_0"].is_null() {
                    // A texture demands them.
                    let zeros = Array::floats(vec![[0.0; 2]; distinct(&corners).len()]);
                    primitive["attributes"]["TEXCOORD_0"] = store.put(&Value::Null, &zeros, Target::Vertices, false);
                }
                primitive["material"] = material.into();
            } else {
                primitive["material"] =
                    (*plain.get_or_insert_with(|| store.asset.push("materials", plain_material()))).into();
            }
            list.push(primitive);
        }
        let mut node = json!({ "mesh": store.asset.push("meshes", json!({ "primitives": list })) });
        if let Some(name) = groups.as_ref().and_then(|groups| groups.items.get(group as usize)) {
            node["name"] = name.as_str().into();
        }
        if origin != [0.0; 3] {
            node["translation"] = json!(origin);
        }
        store.asset.push("nodes", node);
    }
    store.asset.write(output)
}

/// For what has no material, which glTF would show as metal.
pub(super) fn plain_material() -> Value {
    json!({ "pbrMetallicRoughness": { "metallicFactor": 0.0 } })
}

/// In the order of the model's vertices.
fn distinct(corners: &[Key]) -> Vec<Key> {
    let mut keys = corners.to_vec();
    keys.sort_unstable();
    keys.dedup();
    keys
}

impl Vertices<'_> {
    fn primitive(&self, store: &mut Store, corners: &[Key], has_faces: bool) -> Value {
        let keys = distinct(corners);
        let vertices = || keys.iter().map(|key| key[0] as usize);
        let mut arrays = vec![(
            "POSITION".to_owned(),
            Array::floats(vertices().map(|at| seen_from(self.positions[at], self.origin)).collect()),
        )];
        if let Some(uvs) = self.uvs.as_ref().filter(|_| keys.iter().any(|key| key[1] != ABSENT)) {
            let flipped = |key: &Key| uvs.values.get(key[1] as usize).map_or([0.0; 2], |&[u, v]| [u, 1.0 - v]);
            arrays.push(("TEXCOORD_0".into(), Array::floats(keys.iter().map(flipped).collect())));
        }
        let normal =
            |key: &Key| Some(unit(*self.normals.as_ref()?.values.get(key[2] as usize)?)).filter(|&it| it != [0.0; 3]);
        // Faces without area often have no normal, and do not show which one they get.
        if 2 * keys.iter().filter_map(normal).count() > keys.len() {
            let normals = keys.iter().map(|key| normal(key).unwrap_or([0.0, 0.0, 1.0]));
            arrays.push(("NORMAL".into(), Array::floats(normals.collect())));
        }
        if let Some(colours) = &self.colours {
            let colour = |at: usize| colours[at].map(|channel| channel.clamp(0.0, 1.0));
            let with = |alphas: &Vec<f64>| {
                vertices()
                    .map(|at| [colour(at)[0], colour(at)[1], colour(at)[2], (alphas[at] / 255.0).clamp(0.0, 1.0)])
                    .collect()
            };
            let array = self.alphas.as_ref().map_or_else(
                || Array::floats(vertices().map(colour).collect()),
                |alphas| Array::floats::<4>(with(alphas)),
            );
            arrays.push(("COLOR_0".into(), array));
        }
        for Field { name, values } in &self.fields {
            arrays.push((
                format!("_{}", one_word(name).to_uppercase()),
                Array::floats(vertices().map(|at| [values[at]]).collect()),
            ));
        }
        let mut primitive = json!({ "attributes": {} });
        for (name, array) in arrays {
            primitive["attributes"][&name] = store.put(&Value::Null, &array, Target::Vertices, name == "POSITION");
        }
        if has_faces {
            let indices: Vec<u32> =
                corners.iter().map(|corner| keys.partition_point(|key| key < corner) as u32).collect();
            primitive["indices"] = store.put(&Value::Null, &Array::indices(&indices), Target::Indices, false);
        } else {
            primitive["mode"] = POINTS.into();
        }
        primitive
    }
}

/// Says whether its texture, if it has one, could be kept.
fn add_material(asset: &mut Asset, material: &Material, folder: &Folder, output: &mut Output) -> bool {
    let mut embed = |bytes: &[u8]| {
        // Materials often share one atlas.
        let known = asset.views.iter().position(|known| known == bytes);
        picture_kind(bytes)
            .map(|(media_type, _)| json!({ "bufferView": known.unwrap_or_else(|| asset.push_view(bytes.into())), "mimeType": media_type }))
    };
    let image = material.texture.as_ref().and_then(|texture| match texture {
        Texture::Embedded { bytes, .. } => embed(bytes),
        Texture::Named { base, name } => match folder.find(base, name, PICTURES)? {
            Found::Own(file) => embed(&folder.load(&file).ok()?),
            Found::Other(file) => Some(json!({ "uri": address(&output.refer_to(&file)) })),
        },
    });
    let mut colour = material.colour.map(|channel| if channel.is_nan() { 1.0 } else { channel.clamp(0.0, 1.0) });
    let (mut base, is_kept) = (json!({ "metallicFactor": 0.0 }), image.is_some() == material.texture.is_some());
    if let Some(image) = image {
        let known = list(&asset.json["images"]).iter().position(|known| *known == image);
        let source = known.unwrap_or_else(|| asset.push("images", image));
        base["baseColorTexture"] = json!({ "index": asset.push("textures", json!({ "source": source })) });
        // Programs write any colour beside a texture, even black, and show only the texture.
        colour[..3].fill(1.0);
    }
    base["baseColorFactor"] = json!(colour);
    let mode = if colour[3] < 1.0 { "BLEND" } else { "OPAQUE" };
    asset.push(
        "materials",
        json!({ "name": material.name, "pbrMetallicRoughness": base, "alphaMode": mode, "doubleSided": true }),
    );
    is_kept
}
