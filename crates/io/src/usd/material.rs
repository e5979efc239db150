//! Reads materials, which are networks of UsdPreviewSurface shaders.

use std::path::PathBuf;

use super::{
    assets,
    layer::Kind,
    stage::{Prim, Stage},
    value::Value,
};
use crate::{
    attributes::{Attributes, Material, Texture},
    folder::PICTURES,
    package::Package,
};

/// Through so many connections at most is an input followed.
const LONGEST_CHAIN: usize = 16;
/// The colour of a UsdPreviewSurface that has none.
const GREY: [f64; 3] = [0.18; 3];

/// What an input has in the end.
pub(super) enum Input<'a> {
    /// With the name of its output.
    Shader(Prim, &'a str),
    Value(&'a Value),
    Nothing,
}

impl<'a> Stage<'a> {
    /// Follows connections through node graphs and a material's own inputs.
    pub fn input(&self, prim: &Prim, name: &str) -> Input<'a> {
        let (mut prim, mut name, mut found) = (prim.clone(), name, Input::Nothing);
        for _ in 0..LONGEST_CHAIN {
            found = self.attribute(&prim, name).map_or(found, |(_, value)| Input::Value(value));
            let path = self.targets(&prim, name).first().and_then(|path| path.split_once('.'));
            let Some((Ok(next), property)) = path.map(|(path, property)| (self.at(path), property)) else { break };
            if self.type_name(&next) == "Shader" {
                return Input::Shader(next, property);
            }
            (prim, name) = (next, property);
        }
        found
    }

    pub fn shader(&self, prim: &Prim, name: &str) -> Option<Prim> {
        if let Input::Shader(shader, _) = self.input(prim, name) { Some(shader) } else { None }
    }

    fn setting(&self, prim: &Prim, name: &str) -> Option<&'a Value> {
        if let Input::Value(value) = self.input(prim, name) { Some(value) } else { None }
    }

    /// The surface shader of the material at `path`, which has no opinions if there is none.
    pub fn surface(&self, path: &str) -> Prim {
        self.at(path).ok().and_then(|material| self.shader(&material, "outputs:surface")).unwrap_or_default()
    }

    /// The image of a texture's shader.
    pub fn texture(&self, map: &Prim, package: Option<&mut Package>) -> Option<Texture> {
        let name = self.setting(map, "inputs:file")?.word()?;
        let Some(package) = package else { return Some(Texture::Named { base: PathBuf::new(), name: name.into() }) };
        let extension = PICTURES.iter().find(|known| name.to_lowercase().ends_with(&format!(".{known}")))?;
        Some(Texture::Embedded { bytes: package.read(assets::find(package, name)?).ok()?, extension })
    }

    /// The primvar that it is mapped by, and whether that is transformed on the way.
    pub fn mapping(&self, map: &Prim) -> (Option<&'a str>, bool) {
        let outer = self.shader(map, "inputs:st").unwrap_or_default();
        let differs = |name, usual| {
            self.setting(&outer, name).and_then(Value::numbers).is_some_and(|it| it.all().any(|it| it != usual))
        };
        let is_transformed =
            differs("inputs:scale", 1.0) || differs("inputs:rotation", 0.0) || differs("inputs:translation", 0.0);
        let reader = self.shader(&outer, "inputs:in").unwrap_or(outer);
        (self.setting(&reader, "inputs:varname").and_then(Value::word), is_transformed)
    }

    /// The material at `path`, and the primvar that its texture is mapped by.
    pub fn material(
        &self,
        path: &str,
        package: Option<&mut Package>,
        found: &mut Attributes,
    ) -> (Material, Option<&'a str>) {
        let surface = self.surface(path);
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
        let texture = self.texture(&map, package);
        if texture.is_none() && self.setting(&map, "inputs:file").is_some() {
            found.leave_out("textures that are missing from the package, or in tiles");
        }
        let others = self.names(&surface, Kind::Attribute).into_iter().filter(|name| name.starts_with("inputs:"));
        if surface.opinions.is_empty()
            || others.into_iter().any(|name| !["inputs:diffuseColor", "inputs:opacity"].contains(&name))
        {
            found.leave_out("material settings besides the colour and its texture");
        }
        let (uv_name, is_transformed) = self.mapping(&map);
        found.left_out.extend(is_transformed.then(|| "the transforms of textures".into()));
        let name = path.rsplit('/').next().unwrap_or_default().into();
        let material = Material { name, colour: [red, green, blue, opacity], texture };
        (material, uv_name)
    }
}
