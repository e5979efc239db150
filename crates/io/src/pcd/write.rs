//! Writes a new, binary PCD file, with the names and types that the Point Cloud Library's points have.

use super::header::type_letter;
use crate::{
    attributes::{Field, whole_channel},
    error::Fault,
    layout::Model,
    movement::{conversion_note, size},
    output::Output,
    scalar::{Encoding, Scalar},
    vector::{distance, is_finite, single},
};

/// The library's points are floats. Doubles are written only where those would round by more than
/// this share of the cloud's size, as they do on a map.
const TOLERANCE: f64 = 1e-6;

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (points, positions) = (model.placed_vertices()?, model.movement.new);
    let (attributes, limit) = (&mut model.attributes, TOLERANCE * size(positions));
    let is_single = positions.iter().all(|&at| !is_finite(at) || distance(single(at), at) <= limit);
    if is_single {
        output.notes.extend(conversion_note("32-bit floats", positions, single));
    }
    let mut columns: Vec<(String, Scalar, Vec<f64>)> = Vec::new();
    let mut add_vectors = |names: [&str; 3], scalar, vectors: &[[f64; 3]]| {
        columns.extend((0..3).map(|axis| (names[axis].into(), scalar, vectors.iter().map(|it| it[axis]).collect())));
    };
    add_vectors(["x", "y", "z"], if is_single { Scalar::F32 } else { Scalar::F64 }, positions);
    if let Some(normals) = attributes.take_vertex_normals(model.polygons, positions.len()) {
        add_vectors(["normal_x", "normal_y", "normal_z"], Scalar::F32, &normals);
    }
    if let Some(colours) = attributes.colours.take() {
        let pack =
            |colour: [f64; 3]| colour.iter().fold(255.0, |bits, &it| 256.0 * bits + f64::from(whole_channel(it, 255)));
        columns.push(("rgb".into(), Scalar::U32, colours.into_iter().map(pack).collect()));
    }
    columns.extend(attributes.take_field("intensity").map(|values| ("intensity".into(), Scalar::F32, values)));
    for Field { name, values } in std::mem::take(&mut attributes.fields) {
        let mut name = name.replace(|c: char| !c.is_ascii_graphic(), "_");
        let plain = |name: &str| name.replace('_', "").to_ascii_lowercase();
        let is_special = |name: &str| ["", "rgb", "rgba"].contains(&name);
        while is_special(&plain(&name)) || columns.iter().any(|column| plain(&column.0) == plain(&name)) {
            name.insert_str(0, "field_");
        }
        let scalar = Scalar::fitting(&values, &[Scalar::U8, Scalar::U16, Scalar::F32, Scalar::U32, Scalar::I32]);
        columns.push((name, scalar, values));
    }
    let line = |word: &dyn Fn(&str, Scalar) -> String| {
        Vec::from_iter(columns.iter().map(|(name, scalar, _)| word(name, *scalar))).join(" ")
    };
    let mut bytes = format!(
        "VERSION 0.7\nFIELDS {}\nSIZE {}\nTYPE {}\nCOUNT {}\n\
        WIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA binary\n",
        line(&|name, _| name.into()),
        line(&|_, scalar| scalar.size().to_string()),
        line(&|_, scalar| type_letter(scalar).into()),
        line(&|_, _| "1".into()),
        count = points.len(),
    )
    .into_bytes();
    for point in points {
        columns.iter().for_each(|(_, scalar, values)| scalar.encode(&mut bytes, values[point], Encoding::LittleEndian));
    }
    Ok(bytes)
}
