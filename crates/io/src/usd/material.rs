//! Materials as networks of UsdPreviewSurface shaders.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::{
    assets::{self, anchored},
    layer::{Kind, Layer, path_list},
    stage::{Prim, Stage},
    value::{Item, Value, code},
};
use crate::{
    attributes::{Attributes, Material, Texture},
    folder::{Folder, PICTURES},
    format::Format,
    output::Output,
    package::Package,
};

/// Through so many connections at most is an input followed.
const LONGEST_CHAIN: usize = 16;
/// The colour of a UsdPreviewSurface that has none.
const GREY: [f64; 3] = [0.18; 3];
const PREPEND: usize = 2;

/// What an input has in the end.
enum Input<'a> {
    Shader(Prim),
    Value(&'a Value),
    Nothing,
}

impl<'a> Stage<'a> {
    /// Follows connections through node graphs and a material's own inputs.
    fn input(&self, prim: &Prim, name: &str) -> Input<'a> {
        let (mut prim, mut name, mut found) = (prim.clone(), name, Input::Nothing);
        for _ in 0..LONGEST_CHAIN {
            found = self.attribute(&prim, name).map_or(found, |(_, value)| Input::Value(value));
            let path = self.targets(&prim, name).first().and_then(|path| path.split_once('.'));
            let Some((Ok(next), property)) = path.map(|(path, property)| (self.at(path), property)) else { break };
            if self.type_name(&next) == "Shader" {
                return Input::Shader(next);
            }
            (prim, name) = (next, property);
        }
        found
    }

    fn shader(&self, prim: &Prim, name: &str) -> Option<Prim> {
        if let Input::Shader(shader) = self.input(prim, name) { Some(shader) } else { None }
    }

    fn setting(&self, prim: &Prim, name: &str) -> Option<&'a Value> {
        if let Input::Value(value) = self.input(prim, name) { Some(value) } else { None }
    }

    /// The material at `path`, and the primvar that its texture is mapped by.
    pub fn material(
        &self,
        path: &str,
        package: Option<&mut Package>,
        found: &mut Attributes,
    ) -> (Material, Option<&'a str>) {
        let surface =
            self.at(path).ok().and_then(|material| self.shader(&material, "outputs:surface")).unwrap_or_default();
        let colour = self
            .setting(&surface, "inputs:diffuseColor")
            .and_then(Value::numbers)
            .filter(|it| it.width == 3 && it.len() == 1);
        let opacity = self.setting(&surface, "inputs:opacity").and_then(Value::number).unwrap_or(1.0);
        let source = self.shader(&surface, "inputs:diffuseColor");
        let [red, green, blue] = colour
            .filter(|_| source.is_none())
            .map_or(if source.is_some() { [1.0; 3] } else { GREY }, |it| it.element(0));
        let map = source.unwrap_or_default();
        let file = self.setting(&map, "inputs:file").and_then(Value::word);
        let texture = file.and_then(|name| match package {
            None => Some(Texture::Named { base: PathBuf::new(), name: name.into() }),
            Some(package) => {
                let extension = PICTURES.iter().find(|known| name.to_lowercase().ends_with(&format!(".{known}")))?;
                Some(Texture::Embedded { bytes: package.read(assets::find(package, name)?).ok()?, extension })
            }
        });
        if file.is_some() && texture.is_none() {
            found.leave_out("textures that are missing from the package, or in tiles");
        }
        let others = self.names(&surface, Kind::Attribute).into_iter().filter(|name| name.starts_with("inputs:"));
        if surface.opinions.is_empty()
            || others.into_iter().any(|name| !["inputs:diffuseColor", "inputs:opacity"].contains(&name))
        {
            found.leave_out("material settings besides the colour and its texture");
        }
        let mut reader = self.shader(&map, "inputs:st").unwrap_or_default();
        if let Some(inner) = self.shader(&reader, "inputs:in") {
            found.leave_out("the transforms of textures");
            reader = inner;
        }
        let name = path.rsplit('/').next().unwrap_or_default().into();
        let material = Material { name, colour: [red, green, blue, opacity], texture };
        (material, self.setting(&reader, "inputs:varname").and_then(Value::word))
    }
}

/// What a new file calls the texture of its material `number`. A package gets it among its `files`.
pub(super) fn name_texture(
    texture: &Texture,
    number: usize,
    folder: &Folder,
    files: &mut Vec<(String, Vec<u8>)>,
    output: &mut Output,
) -> String {
    let Some((bytes, extension)) = (output.format == Format::Usdz).then(|| texture.load(folder)).flatten() else {
        return anchored(&output.name_texture(folder, texture, number).to_str_lossy());
    };
    // Materials often share one atlas.
    let known = files.iter().position(|file| file.1 == bytes).unwrap_or_else(|| {
        files.push((format!("textures/{number}.{extension}"), bytes));
        files.len() - 1
    });
    anchored(&files[known].0)
}

impl Layer {
    /// Defines a material within the prim `scope`, which is at `path`, and returns its own path.
    pub fn define_material(&mut self, (scope, path): (usize, &str), material: &Material, file: Option<&str>) -> String {
        let prim = self.define(scope, "Material", &material.name);
        let path = format!("{path}/{}", self.specs[prim].element);
        let shader = |layer: &mut Self, name: &str, id: &str, output: &str| {
            let shader = layer.define(prim, "Shader", name);
            layer.assign(shader, "uniform token info:id", Value::token(id));
            layer.declare(shader, output);
            shader
        };
        self.connect(prim, "token outputs:surface", &format!("{path}/surface.outputs:surface"));
        let surface = shader(self, "surface", "UsdPreviewSurface", "token outputs:surface");
        let [colour @ .., opacity] =
            material.colour.map(|channel| if channel.is_nan() { 1.0 } else { channel.clamp(0.0, 1.0) });
        self.assign(surface, "float inputs:opacity", Value::of_type("float", [opacity]));
        let Some(file) = file else {
            self.assign(surface, "color3f inputs:diffuseColor", Value::of_type("color3f", colour));
            return path;
        };
        self.connect(surface, "color3f inputs:diffuseColor", &format!("{path}/texture.outputs:rgb"));
        let texture = shader(self, "texture", "UsdUVTexture", "float3 outputs:rgb");
        self.assign(texture, "asset inputs:file", Value::single(code::ASSET, file));
        for (name, setting) in [("sourceColorSpace", "sRGB"), ("wrapS", "repeat"), ("wrapT", "repeat")] {
            self.assign(texture, &format!("token inputs:{name}"), Value::token(setting));
        }
        self.connect(texture, "float2 inputs:st", &format!("{path}/uvs.outputs:result"));
        let reader = shader(self, "uvs", "UsdPrimvarReader_float2", "float2 outputs:result");
        self.assign(reader, "string inputs:varname", Value::single(code::STRING, "st"));
        path
    }

    pub fn bind(&mut self, prim: usize, material: &str) {
        let schema = Item { word: "MaterialBindingAPI".into(), ..Item::default() };
        self.specs[prim].set("apiSchemas", Value::list(code::TOKEN_LIST, PREPEND, vec![schema]));
        let binding = self.add(prim, Kind::Relationship, ".material:binding");
        self.specs[binding]
            .set("variability", Value::whole(code::VARIABILITY, 1))
            .set("targetPaths", path_list(material));
    }
}
