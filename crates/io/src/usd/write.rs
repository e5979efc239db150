//! Writes a new USD file: a mesh for each group, with a subset for each of its materials.

use std::collections::BTreeMap;

use super::{
    container,
    layer::{Layer, ROOT, identifier},
    network::name_texture,
    value::{Value, code},
};
use crate::{
    attributes::{ABSENT, Attribute, Field, Shared},
    conventions::Up,
    error::Fault,
    layout::Model,
    movement::{bounds, fits_single, single_origin},
    output::Output,
    pieces::Piece,
    polygons::Polygons,
    vector::{Vector, seen_from, single, unit},
};

struct Writer<'a> {
    layer: Layer,
    positions: &'a [Vector],
    polygons: &'a Polygons,
    origin: Vector,
    uvs: Option<Attribute<[f64; 2]>>,
    normals: Option<Attribute<Vector>>,
    colours: Option<Vec<Vector>>,
    face_colours: Option<Vec<Vector>>,
    opacities: Option<Vec<f64>>,
    fields: Vec<Field>,
    /// By their paths.
    materials: Option<Shared<String>>,
}

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (positions, polygons) = (model.movement.new, model.polygons);
    let pieces = model.pieces()?;
    let (origin, attributes) = (single_origin(positions, "USD", &mut output.notes)?, &mut model.attributes);
    let (mut layer, mut files) = (Layer::new(), Vec::new());
    let root = layer.define(ROOT, "Xform", "root");
    layer.specs[ROOT]
        .set("defaultPrim", Value::token("root"))
        .set("metersPerUnit", Value::of_type("double", [output.frame.unit.unwrap_or(1.0)]))
        .set("upAxis", Value::token(if output.frame.up == Some(Up::Z) { "Z" } else { "Y" }));
    if origin != [0.0; 3] {
        let words = vec!["xformOp:translate".into()].into();
        layer.assign(root, "double3 xformOp:translate", Value::of_type("double3", origin));
        layer.assign(root, "uniform token[] xformOpOrder", Value::Words { code: code::TOKEN, is_array: true, words });
    }
    let materials = attributes.materials.take().map(|Shared { items, of_face }| {
        let scope = (layer.define(root, "Scope", "materials"), "/root/materials");
        let paths = items.iter().enumerate().map(|(number, material)| {
            let file = material.texture.as_ref().map(|it| name_texture(it, number, model.folder, &mut files, output));
            layer.define_material(scope, material, file.as_deref())
        });
        Shared { items: paths.collect(), of_face }
    });
    let (colours, count) = (attributes.colours.take(), positions.len());
    let mut writer = Writer {
        uvs: attributes.take_vertex_uvs(polygons, count).map(Attribute::per_vertex).or(attributes.uvs.take()),
        normals: attributes
            .take_vertex_normals(polygons, count)
            .map(Attribute::per_vertex)
            .or(attributes.normals.take()),
        face_colours: attributes.face_colours.take_if(|_| colours.is_none()),
        opacities: colours.as_ref().and_then(|_| attributes.take_field("alpha")),
        fields: std::mem::take(&mut attributes.fields),
        colours,
        layer,
        positions,
        polygons,
        origin,
        materials,
    };
    pieces.iter().for_each(|piece| writer.shape(root, piece.name.as_deref().unwrap_or("scan"), piece));
    container::write(&writer.layer, files, output)
}

impl Writer<'_> {
    fn shape(&mut self, root: usize, name: &str, piece: &Piece) {
        let prim = self.layer.define(root, if piece.faces.is_empty() { "Points" } else { "Mesh" }, name);
        let vertices = || piece.vertices.iter().map(|&vertex| vertex as usize);
        let points: Vec<Vector> =
            vertices().map(|vertex| single(seen_from(self.positions[vertex], self.origin))).collect();
        self.layer.assign(prim, "float3[] extent", Value::of_type("float3[]", bounds(&points).concat()));
        self.layer.assign(prim, "point3f[] points", Value::of_type("point3f[]", points.into_flattened()));
        if !piece.faces.is_empty() {
            let counts = piece.faces.iter().map(|&face| self.polygons.span(face as usize).len() as u32);
            self.layer.assign(prim, "int[] faceVertexCounts", Value::indices(counts));
            self.layer.assign(prim, "int[] faceVertexIndices", Value::indices(piece.corners.iter().copied()));
            self.layer.assign(prim, "uniform token subdivisionScheme", Value::token("none"));
            self.layer.assign(prim, "uniform bool doubleSided", Value::whole(code::BOOL, 1));
            self.bind(prim, piece);
        }
        let mut primvars = Primvars { layer: &mut self.layer, prim, piece, polygons: self.polygons };
        self.normals.iter().for_each(|normals| primvars.add_attribute("normal3f[]", "normals", normals, unit));
        self.uvs.iter().for_each(|uvs| primvars.add_attribute("texCoord2f[]", "st", uvs, |uv| uv));
        if let Some(colours) = &self.colours {
            primvars.add("color3f[]", "displayColor", "vertex", vertices().flat_map(|vertex| colours[vertex]));
        }
        if let Some(colours) = self.face_colours.as_ref().filter(|_| !piece.faces.is_empty()) {
            primvars.add(
                "color3f[]",
                "displayColor",
                "uniform",
                piece.faces.iter().flat_map(|&face| colours[face as usize]),
            );
        }
        if let Some(opacities) = &self.opacities {
            primvars.add("float[]", "displayOpacity", "vertex", vertices().map(|vertex| opacities[vertex] / 255.0));
        }
        for Field { name, values } in &self.fields {
            let type_name = if values.iter().all(|&value| fits_single(value)) { "float[]" } else { "double[]" };
            let mut name = identifier(name);
            while ["st", "normals", "indices"].contains(&&*name) || primvars.has(&name) {
                name.push('_');
            }
            primvars.add(type_name, &name, "vertex", vertices().map(|vertex| values[vertex]));
        }
    }

    fn bind(&mut self, prim: usize, piece: &Piece) {
        let Some(Shared { items: paths, of_face }) = &self.materials else { return };
        let mut subsets = BTreeMap::<u32, Vec<u32>>::new();
        (0..).zip(&piece.faces).for_each(|(own, &face)| subsets.entry(of_face[face as usize]).or_default().push(own));
        for (path, faces) in
            subsets.into_iter().filter_map(|(material, faces)| Some((paths.get(material as usize)?, faces)))
        {
            if faces.len() == piece.faces.len() {
                return self.layer.bind(prim, path);
            }
            self.layer.define_subset(prim, path.rsplit('/').next().unwrap_or_default(), faces, Some(path.as_str()));
        }
    }
}

struct Primvars<'a> {
    layer: &'a mut Layer,
    prim: usize,
    piece: &'a Piece,
    polygons: &'a Polygons,
}

impl Primvars<'_> {
    fn has(&self, name: &str) -> bool {
        self.layer.specs[self.prim].child(&format!(".primvars:{name}")).is_some()
    }

    fn add(&mut self, type_name: &str, name: &str, interpolation: &str, numbers: impl Iterator<Item = f64>) {
        let spec =
            self.layer.assign(self.prim, &format!("{type_name} primvars:{name}"), Value::of_type(type_name, numbers));
        spec.set("interpolation", Value::token(interpolation));
    }

    /// Values of corners get indices, which tell where the seams are.
    fn add_attribute<const N: usize>(
        &mut self,
        type_name: &str,
        name: &str,
        Attribute { values, of_corner }: &Attribute<[f64; N]>,
        encode: impl Fn([f64; N]) -> [f64; N],
    ) {
        let (piece, polygons) = (self.piece, self.polygons);
        let value = |&index: &u32| values.get(index as usize).map_or([0.0; N], |&value| encode(value));
        let Some(of_corner) = of_corner else {
            return self.add(type_name, name, "vertex", piece.vertices.iter().flat_map(value));
        };
        let indices = || piece.faces.iter().flat_map(|&face| &of_corner[polygons.span(face as usize)]).copied();
        let mut used: Vec<u32> = indices().collect();
        used.sort_unstable();
        used.dedup();
        if used.first().is_some_and(|&first| first != ABSENT) {
            self.add(type_name, name, "faceVarying", used.iter().flat_map(value));
            let own = indices().map(|index| used.partition_point(|&other| other < index) as u32);
            self.layer.assign(self.prim, &format!("int[] primvars:{name}:indices"), Value::indices(own));
        }
    }
}
