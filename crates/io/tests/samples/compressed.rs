//! glTF that requires Draco or meshopt, with positions in 14 bits.

use base64::{Engine, engine::general_purpose::STANDARD};
use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};
use meshoptimizer_rs::{Workspace, codec};
use serde_json::{Value, json};

use super::Vector;

fn file(extension: &str, data: &[u8], mut json: Value) -> Vec<u8> {
    let uri = format!("data:application/octet-stream;base64,{}", STANDARD.encode(data));
    json["buffers"][0] = json!({ "byteLength": data.len(), "uri": uri });
    json["asset"] = json!({ "version": "2.0" });
    (json["extensionsUsed"], json["extensionsRequired"]) = (json!([extension]), json!([extension]));
    json.to_string().into()
}

/// A vertex's UV is its x and y, in 10 bits.
pub fn draco(positions: &[Vector], triangles: &[[u32; 3]]) -> Vec<u8> {
    let (mut mesh, mut options, mut buffer) = (Mesh::new(), EncoderOptions::new(), EncoderBuffer::new());
    mesh.set_num_points(positions.len());
    for (kind, width, bits) in [(GeometryAttributeType::Position, 3, 14), (GeometryAttributeType::TexCoord, 2, 10)] {
        let (mut attribute, values) = (PointAttribute::new(), positions.iter().flat_map(|it| &it[..width]));
        attribute.init(kind, width as u8, DataType::Float32, false, positions.len());
        attribute.buffer_mut().update_f32s_le(0, &Vec::from_iter(values.map(|&value| value as f32)));
        options.set_attribute_quantization(mesh.add_attribute(attribute), bits);
    }
    mesh.set_num_faces(triangles.len());
    mesh.set_faces_from_flat_indices(triangles.as_flattened());
    let mut encoder = MeshEncoder::new();
    encoder.set_mesh(mesh);
    encoder.encode(&options, &mut buffer).unwrap();
    let (extension, attributes) = ("KHR_draco_mesh_compression", json!({ "POSITION": 0, "TEXCOORD_0": 1 }));
    let packing = json!({ extension: { "bufferView": 0, "attributes": attributes } });
    let json = json!({
        "meshes": [{ "primitives": [{ "attributes": attributes, "indices": 2, "extensions": packing }] }],
        "accessors": [
            { "count": positions.len(), "componentType": 5126, "type": "VEC3" },
            { "count": positions.len(), "componentType": 5126, "type": "VEC2" },
            { "count": 3 * triangles.len(), "componentType": 5123, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": buffer.size() }],
        "buffers": [{}],
    });
    file(extension, buffer.data(), json)
}

/// The positions must lie within 16 of the origin.
pub fn meshopt(positions: &[Vector], triangles: &[[u32; 3]]) -> Vec<u8> {
    let (extension, workspace, count) = ("EXT_meshopt_compression", &mut Workspace::default(), positions.len());
    let whole = positions.iter().flat_map(|&[x, y, z]| [x, y, z, 0.0]).map(|value| (512.0 * value).round() as i16);
    let (plain, encoding) =
        (Vec::from_iter(whole.flat_map(i16::to_le_bytes)), codec::VertexEncoding::new(0, 2).unwrap());
    let vertices = codec::encode_vertex_buffer(&plain, count, 8, encoding, workspace).unwrap();
    let indices =
        codec::encode_index_buffer(triangles.as_flattened(), codec::IndexEncoding::DEFAULT, workspace).unwrap();
    let view = |mode: &str, start: usize, packed: &[u8], stride: usize, count: usize| {
        let packing = json!({
            "buffer": 0, "byteOffset": start, "byteLength": packed.len(), "mode": mode, "byteStride": stride, "count": count,
        });
        json!({ "buffer": 1, "byteLength": stride * count, "byteStride": stride, "extensions": { extension: packing } })
    };
    let json = json!({
        "nodes": [{ "mesh": 0, "scale": vec![1.0 / 512.0; 3] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "count": count, "componentType": 5122, "type": "VEC3" },
            { "bufferView": 1, "count": 3 * triangles.len(), "componentType": 5123, "type": "SCALAR" },
        ],
        "bufferViews": [
            view("ATTRIBUTES", 0, &vertices, 8, count),
            view("TRIANGLES", vertices.len(), &indices, 2, 3 * triangles.len()),
        ],
        "buffers": [{}, { "byteLength": 8 * count + 6 * triangles.len(), "extensions": { extension: { "fallback": true } } }],
    });
    file(extension, &[vertices, indices].concat(), json)
}
