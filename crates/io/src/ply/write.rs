//! Writes a new binary PLY file.

use super::scalar::{Encoding, Scalar};
use crate::{
    attributes::{Attribute, Attributes},
    movement::fits_single,
    polygons::Polygons,
    vector::Vector,
};

/// Adds to `attributes.left_out` what PLY cannot hold without renumbering vertices.
pub(crate) fn write(positions: &[Vector], polygons: &Polygons, attributes: &mut Attributes) -> Vec<u8> {
    let Attributes { colours, quality, uvs, normals, left_out } = attributes;
    let vertex_normals = normals.as_ref().and_then(|normals| normals.by_vertex(polygons, positions.len()));
    let corner_normals = normals.as_ref().filter(|_| vertex_normals.is_none());
    let face_normals = corner_normals.and_then(|normals| by_face(normals, polygons));
    if corner_normals.is_some() && face_normals.is_none() {
        left_out.push("normals (PLY has one per vertex, and these have hard edges)".into());
    }
    let vertex_uvs = uvs.as_ref().and_then(|uvs| uvs.by_vertex(polygons, positions.len()));
    let corner_uvs = uvs.as_ref().filter(|_| vertex_uvs.is_none());
    let (coordinate, coordinate_name) = match positions.as_flattened().iter().all(|&value| fits_single(value)) {
        true => (Scalar::F32, "float"),
        false => (Scalar::F64, "double"),
    };
    let longest_list =
        polygons.spans().map(|span| span.len()).max().unwrap_or(0) * if corner_uvs.is_some() { 2 } else { 1 };
    let (length, length_name) = if longest_list > 255 { (Scalar::I32, "int") } else { (Scalar::U8, "uchar") };

    let declare = |present: bool, kind: &str, names: &[&str]| -> String {
        names.iter().filter(|_| present).map(|name| format!("property {kind} {name}\n")).collect()
    };
    let header = [
        format!("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", positions.len()),
        declare(true, coordinate_name, &["x", "y", "z"]),
        declare(vertex_normals.is_some(), "float", &["nx", "ny", "nz"]),
        declare(vertex_uvs.is_some(), "float", &["s", "t"]),
        declare(colours.is_some(), "uchar", &["red", "green", "blue"]),
        declare(quality.is_some(), "float", &["quality"]),
        format!("element face {}\nproperty list {length_name} int vertex_indices\n", polygons.len()),
        declare(corner_uvs.is_some(), &format!("list {length_name} float"), &["texcoord"]),
        declare(face_normals.is_some(), "float", &["nx", "ny", "nz"]),
        "end_header\n".into(),
    ];
    let mut output = header.concat().into_bytes();
    let mut put = |scalar: Scalar, values: &[f64]| {
        values.iter().for_each(|&value| scalar.encode(&mut output, value, Encoding::LittleEndian));
    };
    for (vertex, position) in positions.iter().enumerate() {
        put(coordinate, position);
        if let Some(normals) = &vertex_normals {
            put(Scalar::F32, &normals[vertex]);
        }
        if let Some(uvs) = &vertex_uvs {
            put(Scalar::F32, &uvs[vertex]);
        }
        if let Some(colours) = colours {
            put(Scalar::U8, &colours[vertex].map(|channel| (channel * 255.0).round()));
        }
        if let Some(quality) = quality {
            put(Scalar::F32, &[quality[vertex]]);
        }
    }
    for (face, span) in polygons.spans().enumerate() {
        put(length, &[span.len() as f64]);
        polygons.face(face).iter().for_each(|&vertex| put(Scalar::I32, &[vertex.into()]));
        if let Some(uvs) = corner_uvs {
            // Readers expect a pair at every corner, also on faces that have no texture.
            put(length, &[2.0 * span.len() as f64]);
            for corner in span {
                put(Scalar::F32, &uvs.index(corner, polygons).map_or([0.0; 2], |index| uvs.values[index]));
            }
        }
        if let Some(normals) = &face_normals {
            put(Scalar::F32, &normals[face]);
        }
    }
    output
}

/// One normal per face, if the mesh is shaded flat.
fn by_face(normals: &Attribute<Vector>, polygons: &Polygons) -> Option<Vec<Vector>> {
    let shared = polygons.spans().map(|span| {
        let mut values = span.map(|corner| normals.index(corner, polygons).map(|index| normals.values[index]));
        let first = values.next()??;
        values.all(|value| value == Some(first)).then_some(first)
    });
    shared.collect()
}
