//! Defines and binds new materials.

use bstr::ByteSlice;

use super::{
    assets::anchored,
    layer::{Kind, Layer, path_list},
    value::{Item, Value, code},
};
use crate::{
    attributes::{Material, Texture},
    folder::Folder,
    format::Format,
    output::Output,
};

const PREPEND: usize = 2;

/// A new material.
pub(super) struct Network {
    prim: usize,
    pub path: String,
    pub surface: usize,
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
    fn define_shader(&mut self, material: usize, name: &str, id: &str, output: &str) -> usize {
        let shader = self.define(material, "Shader", name);
        self.assign(shader, "uniform token info:id", Value::token(id));
        self.declare(shader, output);
        shader
    }

    /// A material with a bare surface within the prim `scope`, which is at `path`.
    pub fn define_network(&mut self, (scope, path): (usize, &str), name: &str) -> Network {
        let prim = self.define(scope, "Material", name);
        let path = format!("{path}/{}", self.specs[prim].element);
        self.connect(prim, "token outputs:surface", &format!("{path}/surface.outputs:surface"));
        Network {
            prim,
            path,
            surface: self.define_shader(prim, "surface", "UsdPreviewSurface", "token outputs:surface"),
        }
    }

    /// Feeds an `input` of the surface from an `output` of a new texture, which it returns.
    pub fn define_texture(
        &mut self,
        network: &Network,
        (input, output): (&str, &str),
        file: &str,
        uv_name: &str,
    ) -> usize {
        let Network { prim, ref path, surface } = *network;
        let [from, to] = if output == "outputs:rgb" { ["float3", "color3f"] } else { ["float"; 2] };
        let texture =
            self.define_shader(prim, input.trim_start_matches("inputs:"), "UsdUVTexture", &format!("{from} {output}"));
        self.connect(surface, &format!("{to} {input}"), &format!("{path}/{}.{output}", self.specs[texture].element));
        self.assign(texture, "asset inputs:file", Value::single(code::ASSET, file));
        self.assign(texture, "token inputs:wrapS", Value::token("repeat"));
        self.assign(texture, "token inputs:wrapT", Value::token("repeat"));
        self.connect(texture, "float2 inputs:st", &format!("{path}/uvs.outputs:result"));
        if self.specs[prim].child("uvs").is_none() {
            let reader = self.define_shader(prim, "uvs", "UsdPrimvarReader_float2", "float2 outputs:result");
            self.assign(reader, "string inputs:varname", Value::single(code::STRING, uv_name));
        }
        texture
    }

    /// Returns its path.
    pub fn define_material(&mut self, scope: (usize, &str), material: &Material, file: Option<&str>) -> String {
        let network = self.define_network(scope, &material.name);
        let [colour @ .., opacity] =
            material.colour.map(|channel| if channel.is_nan() { 1.0 } else { channel.clamp(0.0, 1.0) });
        self.assign(network.surface, "float inputs:opacity", Value::of_type("float", [opacity]));
        if let Some(file) = file {
            let texture = self.define_texture(&network, ("inputs:diffuseColor", "outputs:rgb"), file, "st");
            self.assign(texture, "token inputs:sourceColorSpace", Value::token("sRGB"));
        } else {
            self.assign(network.surface, "color3f inputs:diffuseColor", Value::of_type("color3f", colour));
        }
        network.path
    }

    /// Binds some of a mesh's faces to the material at a path, or else to that of the mesh.
    pub fn define_subset(&mut self, mesh: usize, name: &str, faces: Vec<u32>, material: Option<&str>) {
        let subset = self.define(mesh, "GeomSubset", name);
        self.assign(subset, "uniform token elementType", Value::token("face"));
        self.assign(subset, "uniform token familyName", Value::token("materialBind"));
        self.assign(subset, "int[] indices", Value::indices(faces));
        if let Some(material) = material {
            self.bind(subset, material);
        }
        if self.specs[mesh].child(".subsetFamily:materialBind:familyType").is_none() {
            self.assign(mesh, "uniform token subsetFamily:materialBind:familyType", Value::token("nonOverlapping"));
        }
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
