//! Materials for the faces that a result added: copies of their neighbours', with new images.
//!
//! They are defined within the mesh, so that all its instances have them.

use std::{collections::BTreeMap, path::Path};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::{
    assets::anchored,
    attributes::attributes,
    carry::{Pick, store},
    layer::{Kind, Layer},
    material::Input,
    primvar::Rate,
    rewrite::owner,
    scene::{Instance, Scene},
    stage::{Prim, Stage},
    value::Value,
};
use crate::{
    attributes::{Attribute, Shared, Texture},
    change::{Change, Part},
    error::Fault,
    folder::Folder,
    format::Format,
    layout::Source,
    output::Output,
    package::Package,
    painting::{Painting, SUFFIX, paint},
};

const COLOUR: &str = "inputs:diffuseColor";
/// These hold only for the UVs that they were baked on.
const BAKED: [&str; 2] = ["inputs:normal", "inputs:displacement"];

pub(super) struct Painter<'a> {
    stage: &'a Stage<'a>,
    change: &'a Change<'a>,
    folder: &'a Folder,
    package: Option<Package<'a>>,
    painting: Painting,
    /// Of the result.
    uvs: Attribute<[f64; 2]>,
    /// The name and surface shader of each material, and that of each of the result's faces.
    surfaces: Shared<(String, Prim)>,
    /// For each instance, the primvar that `uvs` come from.
    uv_names: Vec<Option<String>>,
    /// For an input of the surface, the name of its new image.
    images: HashMap<&'a str, Option<String>>,
    /// Those that a package is to hold.
    pub files: Vec<(String, Vec<u8>)>,
}

/// Each surface's image at one of its inputs, if it lies on the UVs as they are.
fn maps(
    stage: &Stage,
    surfaces: &[(String, Prim)],
    input: &str,
    mut package: Option<&mut Package>,
) -> Vec<Option<Texture>> {
    let map = |(_, surface): &(String, Prim)| {
        let (map, colour) = (stage.shader(surface, input)?, stage.shader(surface, COLOUR)?);
        let (name, is_transformed) = stage.mapping(&map);
        (!is_transformed && name == stage.mapping(&colour).0).then(|| stage.texture(&map, package.as_deref_mut()))?
    };
    surfaces.iter().map(map).collect()
}

impl<'a> Painter<'a> {
    /// `None` if there is nothing to paint.
    pub fn new(
        scene: &Scene,
        stage: &'a Stage<'a>,
        source: Source<'a>,
        change: &'a Change<'a>,
        output: &mut Output,
    ) -> Result<Option<Self>, Fault> {
        if change.first_appended() == change.polygons().len() {
            return Ok(None);
        }
        let (found, bindings) = attributes(scene, source)?;
        let Some((uvs, materials)) = found.uvs.zip(found.materials) else { return Ok(None) };
        let (mut uvs, of_face) = (change.carry(&uvs), change.carry_faces(&materials.of_face, u32::MAX));
        let items: Vec<_> =
            materials.items.into_iter().zip(&bindings.paths).map(|(it, path)| (it.name, stage.surface(path))).collect();
        let mut package = scene.container.is_packed.then(|| Package::open(source.bytes)).transpose()?;
        let colours = maps(stage, &items, COLOUR, package.as_mut());
        let painting = Painting::new(change, &uvs, &of_face, |at| colours[at as usize].as_ref(), source.folder, output);
        Ok(painting.map(|painting| {
            painting.place(&mut uvs, change);
            let (surfaces, uv_names, images) = (Shared { items, of_face }, bindings.uv_names, HashMap::default());
            Self {
                stage,
                change,
                folder: source.folder,
                package,
                painting,
                uvs,
                surfaces,
                uv_names,
                images,
                files: Vec::new(),
            }
        }))
    }

    /// For the instance of that `number`, whose primvars and subsets in `layer` are the result's.
    pub fn paint(
        &mut self,
        mesh: &Prim,
        (number, instance, part): (usize, &Instance, &Part),
        layer: &mut Layer,
        output: &mut Output,
    ) {
        let (stage, polygons, mut painted) = (self.stage, self.change.polygons(), BTreeMap::<u32, Vec<u32>>::new());
        for (own, face) in (0..).zip(part.faces.iter().map(|&face| face as usize)) {
            if self.painting.atlas.faces.binary_search_by_key(&face, |entry| entry.0).is_ok() {
                painted.entry(self.surfaces.of_face[face]).or_default().push(own);
            }
        }
        let primvar =
            stage.primvars(mesh, instance).into_iter().find(|it| Some(it.name) == self.uv_names[number].as_deref());
        let Some((numbers, primvar)) =
            primvar.and_then(|it| Some((it.numbers(2)?, it))).filter(|_| !painted.is_empty())
        else {
            return;
        };
        let faces = part.faces.iter().map(|&face| face as usize);
        let corners = faces.flat_map(|face| polygons.span(face).map(move |at| instance.turned(polygons, face, at)));
        let picks =
            corners.map(|corner| self.uvs.index(corner, polygons).map_or(Pick::Old(0), |at| Pick::New(at as u32)));
        store(
            &primvar,
            picks.collect(),
            |at, bytes| self.uvs.values[at].into_iter().for_each(|it| numbers.put(bytes, it)),
            layer,
        );
        for (spec, _) in
            stage.property(mesh, stage.layer.specs[primvar.spec].name()).filter(|_| primvar.rate != Rate::Corner)
        {
            layer.specs[spec].change("interpolation", Value::token("faceVarying"));
        }
        let taken: HashSet<u32> = painted.values().flatten().copied().collect();
        let mut covered = taken.clone();
        for (_, subset) in stage.children_of_type(mesh, "GeomSubset") {
            let is_bound =
                stage.binding(&subset).is_some() || stage.word(&subset, "familyName") == Some("materialBind");
            let Some((spec, _)) = stage.indices(&subset, "indices").filter(|_| is_bound) else { continue };
            let members = layer.specs[spec].value().and_then(Value::numbers).into_iter().flat_map(|it| it.all());
            let rest: Vec<u32> = members.map(|face| face as u32).filter(|face| !taken.contains(face)).collect();
            covered.extend(rest.iter().copied());
            layer.specs[spec].replace(Value::indices(rest));
        }
        let prim = owner(stage, mesh);
        // Blender gives faces that are in no subset the first subset's material. This one inherits the mesh's.
        let others: Vec<u32> = (0..part.faces.len() as u32).filter(|face| !covered.contains(face)).collect();
        if !others.is_empty() {
            layer.define_subset(prim, "scanned", others, None);
        }
        for (material, faces) in painted {
            let path = self.define(material as usize, prim, primvar.name, layer, output);
            layer.define_subset(prim, "filled", faces, Some(&path));
        }
    }

    /// A copy of a material within `prim`, and its path.
    fn define(
        &mut self,
        material: usize,
        prim: usize,
        uv_name: &str,
        layer: &mut Layer,
        output: &mut Output,
    ) -> String {
        let (stage, (name, old)) = (self.stage, self.surfaces.items[material].clone());
        let network = layer.define_network((prim, &layer.path_of(prim)), &format!("{name}{SUFFIX}"));
        let copy = |layer: &mut Layer, from: &Prim, to: usize, name: &str| {
            let type_name = stage.property(from, name).find_map(|(_, spec)| spec.word("typeName"));
            if let (Input::Value(value), Some(type_name)) = (stage.input(from, name), type_name) {
                layer.assign(to, &format!("{type_name} {name}"), value.clone());
            }
        };
        for input in
            stage.names(&old, Kind::Attribute).into_iter().filter(|it| it.starts_with("inputs:") && !BAKED.contains(it))
        {
            copy(layer, &old, network.surface, input);
            let Input::Shader(map, channel) = stage.input(&old, input) else { continue };
            let Some(file) = self.image(input, output) else { continue };
            let texture = layer.define_texture(&network, (input, channel), &file, uv_name);
            ["inputs:sourceColorSpace", "inputs:scale", "inputs:bias"]
                .into_iter()
                .for_each(|name| copy(layer, &map, texture, name));
        }
        network.path
    }

    fn image(&mut self, input: &'a str, output: &mut Output) -> Option<String> {
        let make = || {
            let bytes = if input == COLOUR {
                self.painting.colour.clone()
            } else {
                let maps = maps(self.stage, &self.surfaces.items, input, self.package.as_mut());
                paint(&self.painting.atlas, |material| maps[material as usize].as_ref(), self.folder)?
            };
            // Named by its content, it cannot be taken for an image of the input.
            let name = format!("textures/filled-{:012x}.png", xxhash_rust::xxh3::xxh3_64(&bytes) >> 16);
            if output.format != Format::Usdz {
                return Some(anchored(&output.place(Path::new(&name), &bytes).to_str_lossy()));
            }
            self.files.push((name.clone(), bytes));
            Some(anchored(&name))
        };
        self.images.entry(input).or_insert_with(make).clone()
    }
}
