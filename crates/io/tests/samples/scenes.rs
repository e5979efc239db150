//! USD and 3MF with mirrored parents, references, variants and components. Each vertex's red is 100 + 8x.

use std::io::{Cursor, Read, Write};

use rand::{RngExt, rngs::ChaCha8Rng};
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{Vector, meshes::red, pick};

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

pub fn usda(random: &mut ChaCha8Rng, positions: &[Vector], triangles: &[[u32; 3]]) -> String {
    let (stretch, hand) = (pick(random, &[2.0, -2.0]), pick(random, &["rightHanded", "leftHanded"]));
    let is_turned = (stretch < 0.0) != (hand == "leftHanded");
    let points = list(positions.iter().map(|[x, y, z]| format!("({}, {:e},{z})", x / stretch, y - 3.0)));
    let linear = |&at: &Vector| ((red(at) / 255.0 + 0.055) / 1.055).powf(2.4);
    let colours = list(positions.iter().rev().map(|at| format!("({}, 0, 1)", linear(at))));
    let backwards = list((0..positions.len()).rev().map(|at| at.to_string()));
    let corners = || triangles.iter().flat_map(|&[a, b, c]| if is_turned { [a, c, b] } else { [a, b, c] });
    let indices = list(corners().map(|vertex| vertex.to_string()));
    let (kind, faces) = match triangles.len() {
        0 => ("Points", format!("int64[] ids = {backwards}")),
        count => {
            let (counts, names) = (list(vec!["3".into(); count]), list(vec!["'a\\n'".into(); count]));
            let (normals, uvs) = (
                list(corners().map(|_| "(0, 0, 1)".into())),
                list(positions.iter().map(|at| format!("({}, 0)", at[0]))),
            );
            let faces = format!(
                r#"int[] faceVertexCounts = {counts}
        int[] faceVertexIndices = {indices}; uniform token orientation = "{hand}"
        normal3f[] normals = {normals} (interpolation = "faceVarying")
        texCoord2h[] primvars:st = {uvs} (interpolation = "faceVarying")
        int[] primvars:st:indices = {indices}
        string[] primvars:name = {names} (interpolation = "uniform")
        int[] creaseIndices = [0, 1, 2]
        int[] creaseLengths = [3]
        float[] creaseSharpnesses = [2.5]
        def GeomSubset "top" {{
            int[] indices = [0, 2]
            rel material:binding = <../../clay>
        }}"#
            );
            ("Mesh", faces)
        }
    };
    let points =
        if random.random_bool(0.3) { format!(".timeSamples = {{ 1: {points}, }}") } else { format!(" = {points}") };
    let arc = pick(random, &["prepend references = </Scan> (offset = 1)", "inherits = [</Scan>]", "payload = </Scan>"]);
    format!(
        r#"#usda 1.0
( """A scan""" upAxis = "Z"; metersPerUnit = 0.001
    customLayerData = {{ dictionary "a b" = {{ quatf turn = (1, 0, 0, 0); asset[] maps = [@a.png@] }} }}
    studio = (1, "x") )
class Xform "Scan" (variants = {{ string level = "fine" }} prepend variantSets = "level") {{
  variantSet "level" = {{ "none" {{ }} "fine" (doc = "all of it") {{
    def {kind} "scan" {{ # as it was measured
        float3[] extent = [(-9, -9, -9), (9, 9, 9)]
        point3f[] points{points}
        color3f[] primvars:displayColor = {colours} (interpolation = "vertex")
        int[] primvars:displayColor:indices = {backwards}
        {faces}
    }} }} }}
    def Material "clay" {{
        token outputs:surface.connect = </Scan/clay/look.outputs:surface>
        def Shader "look" {{ color3f inputs:diffuseColor = (1, 0.5, 0) }}
    }}
}}
def "placed" ({arc}) {{
    matrix4d xformOp:transform = ( ({stretch}, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1) )
    double3 xformOp:translate:down = (0, -3, 0)
    uniform token[] xformOpOrder = ["!invert!xformOp:translate:down", "xformOp:transform"]
}}
"#
    )
}

pub fn three_mf(random: &mut ChaCha8Rng, positions: &[Vector], triangles: &[[u32; 3]]) -> Vec<u8> {
    let (stretch, end) = (pick(random, &[2.0, -2.0]), pick(random, &["/>", " />\r\n\t"]));
    let colours =
        String::from_iter(positions.iter().map(|&at| format!(r##"<m:color color="#{:02x}00FF"{end}"##, red(at) as u8)));
    let vertices = String::from_iter(
        positions.iter().map(|[x, y, z]| format!("<vertex y='{:e}' x='{}' z='{z}'{end}", y - 3.0, x / stretch)),
    );
    let corners = triangles.iter().map(|&[a, b, c]| if stretch < 0.0 { [a, c, b] } else { [a, b, c] });
    let faces = String::from_iter(corners.map(|[a, b, c]| {
        format!(r#"<triangle v1="{a}" v2="{b}" v3="{c}" p1="{a}" p2="{b}" p3="{c}" paint_color="4"></triangle>"#)
    }));
    let part = format!(
        r#"<model xmlns:m="m" xmlns:t="t"><resources><m:colorgroup id="1">{colours}</m:colorgroup><!-- scan -->
<object id="2" name="a &amp; b" pid="1" pindex="0"><mesh><vertices>{vertices}</vertices><triangles>{faces}</triangles>
<t:trianglesets><t:triangleset name="top"><t:ref index="0"/><t:refrange startindex="2" endindex="3"/></t:triangleset>
</t:trianglesets></mesh></object></resources><build/></model>"#
    );
    let root = format!(
        r#"<?xml version="1.0"?><model unit="millimeter" xmlns:p="p"><resources><object id="1"><components>
<component p:path="/3D/part.model" objectid="2" transform="{stretch} 0 0 0 1 0 0 0 1 0 0 0"/></components></object>
</resources><build><item objectid="1" transform="1 0 0 0 1 0 0 0 1 0 3 0"/></build></model>"#
    );
    let relationships = r#"<Relationships><Relationship Target="/3D/root.model"
        Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"#;
    let entries = [("3D/part.model", &*part), ("3D/root.model", &root), ("_rels/.rels", relationships)];
    zip(entries.map(|(name, text)| (name.into(), text.into())).into())
}

pub fn zip(entries: Vec<(String, Vec<u8>)>) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
        writer.write_all(&bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn unzip(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let entry = |index| {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().into(), bytes)
    };
    (0..ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(entry).collect()
}
