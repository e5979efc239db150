//! glTF with interleaved vertices, nested and mirrored nodes, and primitives that share their vertices.

use base64::{Engine, engine::general_purpose::STANDARD};
use rand::{RngExt, rngs::ChaCha8Rng};
use serde_json::json;

use super::{Vector, meshes::red, pick};

pub fn gltf(random: &mut ChaCha8Rng, positions: &[Vector], triangles: &[[u32; 3]]) -> Vec<u8> {
    let (stretch, count, mut data) = (pick(random, &[2.0, -2.0]), positions.len(), Vec::new());
    for &[x, y, z] in positions {
        data.extend([x / stretch, y - 3.0, z, 0.0, 0.0, 1.0].iter().flat_map(|&value| (value as f32).to_le_bytes()));
        let linear = ((red([x, y, z]).floor() / 255.0 + 0.055) / 1.055).powf(2.4);
        data.extend([(linear * 65535.0).round() as u16, 0, u16::MAX, u16::MAX].map(u16::to_le_bytes).concat());
    }
    data.extend(
        triangles.iter().flat_map(|&[a, b, c]| if stretch < 0.0 { [a, c, b] } else { [a, b, c] }).map(|k| k as u8),
    );
    let attributes = json!({ "POSITION": 0, "NORMAL": 1, "COLOR_0": 2 });
    let mut accessors = vec![
        json!({ "bufferView": 0, "count": count, "componentType": 5126, "type": "VEC3" }),
        json!({ "bufferView": 0, "byteOffset": 12, "count": count, "componentType": 5126, "type": "VEC3" }),
        json!({ "bufferView": 0, "byteOffset": 24, "count": count, "componentType": 5123, "type": "VEC4", "normalized": true }),
    ];
    let mut primitives = Vec::from_iter(triangles.is_empty().then(|| json!({ "attributes": attributes, "mode": 0 })));
    let step = random.random_range(3..12);
    for (part, start) in triangles.chunks(step).zip((0..).step_by(3 * step)) {
        primitives.push(json!({ "attributes": attributes, "indices": accessors.len(), "material": 0 }));
        accessors.push(json!({ "bufferView": 1, "byteOffset": start, "count": 3 * part.len(), "componentType": 5121, "type": "SCALAR" }));
    }
    let file = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "children": [1], "translation": [0, 3, 0] }, { "mesh": 0, "name": "lid", "scale": [stretch, 1, 1] }],
        "meshes": [{ "primitives": primitives, "extras": { "scanner": "bench" } }],
        "materials": [{ "name": "clay" }],
        "accessors": accessors,
        "bufferViews": [
            { "buffer": 0, "byteLength": 32 * count, "byteStride": 32 },
            { "buffer": 0, "byteOffset": 32 * count, "byteLength": 3 * triangles.len() },
        ],
        "buffers": [{ "byteLength": data.len(), "uri": format!("data:application/octet-stream;base64,{}", STANDARD.encode(&data)) }],
    });
    file.to_string().into()
}
