//! Text FBX with a turned and perhaps mirrored node, every way to map a layer, a skin and a blend shape.

use rand::{RngExt, rngs::ChaCha8Rng};

use super::{Vector, meshes::red, pick};

fn array(name: &str, values: impl IntoIterator<Item = f64>) -> String {
    let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
    format!("{name}: *{} {{\n a: {}\n}}\n", values.len(), values.join(","))
}

fn layer(kind: &str, mapping: &str, arrays: &[String]) -> String {
    let reference = if arrays.iter().any(|array| array.contains("Index:")) { "IndexToDirect" } else { "Direct" };
    let head = format!("MappingInformationType: \"{mapping}\"\nReferenceInformationType: \"{reference}\"");
    format!("LayerElement{kind}: 0 {{\n{head}\n{}}}\n", arrays.concat())
}

/// A vertex's UV is its x and y, its weight 1 if x is positive, and its offset in the shape its x.
pub fn fbx(random: &mut ChaCha8Rng, positions: &[Vector], triangles: &[[u32; 3]]) -> String {
    let stretch = pick(random, &[2.0, -2.0]);
    let corners =
        Vec::from_iter(triangles.iter().flat_map(|&[a, b, c]| if stretch < 0.0 { [a, c, b] } else { [a, b, c] }));
    let indices = || corners.iter().map(|&vertex| f64::from(vertex));
    let mut mesh = array("Vertices", positions.iter().flat_map(|&[x, y, z]| [(y - 3.0) / stretch, -x, z]));
    mesh +=
        &array("PolygonVertexIndex", indices().enumerate().map(|(at, it)| if at % 3 == 2 { -1.0 - it } else { it }));
    let mut add = |kind: &str, [name, index]: [&str; 2], value: &dyn Fn(Vector) -> Vec<f64>| {
        let by_vertex = array(name, positions.iter().flat_map(|&position| value(position)));
        let by_corner = array(name, corners.iter().flat_map(|&vertex| value(positions[vertex as usize])));
        mesh += &match if triangles.is_empty() { 0 } else { random.random_range(0..3) } {
            0 => layer(kind, "ByVertice", &[by_vertex]),
            1 => layer(kind, "ByPolygonVertex", &[by_corner]),
            _ => layer(kind, "ByPolygonVertex", &[by_vertex, array(index, indices())]),
        };
    };
    add("Color", ["Colors", "ColorIndex"], &|position| vec![red(position) / 255.0, 0.0, 1.0, 1.0]);
    add("UV", ["UV", "UVIndex"], &|position| position[..2].into());
    add("Normal", ["Normals", "NormalsIndex"], &|_| vec![0.0, 0.0, 1.0]);
    add("Tangent", ["Tangents", "TangentsIndex"], &|_| vec![1.0, 0.0, 0.0]);
    mesh += &array("Edges", (0..triangles.len()).map(|face| 3.0 * face as f64));
    mesh += &layer("Smoothing", "ByEdge", &[array("Smoothing", triangles.iter().map(|_| 1.0))]);
    mesh += &layer("Material", "ByPolygon", &[array("Materials", triangles.iter().map(|_| 0.0))]);
    let all = array("Indexes", (0..positions.len()).map(|vertex| vertex as f64));
    let weights = array("Weights", positions.iter().map(|position| f64::from(position[0] > 0.0)));
    let offsets = array("Vertices", positions.iter().flat_map(|position| [position[0], 0.0, 0.0]));
    let links = [[2, 1], [1, 0], [3, 2], [4, 2], [5, 3], [6, 5], [7, 3], [8, 7], [9, 8]];
    let links: String = links.map(|[from, to]| format!("C: \"OO\",{from},{to}\n")).concat();
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension:  {{
	FBXVersion: {}
}}
GlobalSettings:  {{
	Properties70:  {{
		P: "UnitScaleFactor", "double", "Number", "",100
	}}
}}
Objects:  {{
	Model: 1, "Model::rig", "Null" {{
		Properties70:  {{
			P: "Lcl Translation", "Lcl Translation", "", "A",0,3,0
			P: "Lcl Rotation", "Lcl Rotation", "", "A",0,0,90
		}}
		Shading: T
	}}
	Model: 2, "Model::lid", "Mesh" {{
		Properties70:  {{
			P: "GeometricScaling", "Vector3D", "Vector", "",{stretch},1,1
		}}
	}}
	Geometry: 3, "Geometry::", "Mesh" {{ {mesh} }}
	Material: 4, "Material::clay", "" {{ }}
	Deformer: 5, "Deformer::", "Skin" {{ }}
	Deformer: 6, "SubDeformer::", "Cluster" {{ {all} {weights} }}
	Deformer: 7, "Deformer::", "BlendShape" {{ }}
	Deformer: 8, "SubDeformer::", "BlendShapeChannel" {{ }}
	Geometry: 9, "Geometry::smile", "Shape" {{ {all} {offsets} }}
}}
Connections:  {{
{links}}}
"#,
        pick(random, &[7400, 7500])
    )
}
