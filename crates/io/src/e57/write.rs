//! Writes scans, and a new E57 file of one.

use std::io::Cursor;

use e57::{E57Writer, Extension, Record, RecordDataType, RecordName, RecordValue};

use super::{
    fault,
    scan::{CARTESIAN, COLOUR, NORMALS, Scan, normal_names},
};
use crate::{attributes::whole_channel, error::Fault, layout::Model, movement::bounds, vector::Vector};

pub(super) type Writer<'a> = E57Writer<&'a mut Cursor<Vec<u8>>>;

pub(super) fn add_scan(writer: &mut Writer, guid: &str, scan: Scan) -> Result<(), Fault> {
    use RecordName::*;
    // Programs narrow a flag's range to the values that it has, which the writer does not accept.
    let standard = |record: &Record| match (&record.name, &record.data_type) {
        (CartesianInvalidState | SphericalInvalidState, RecordDataType::Integer { .. }) => {
            RecordDataType::Integer { min: 0, max: 2 }
        }
        (_, kind) => kind.clone(),
    };
    let prototype =
        scan.prototype.iter().map(|record| Record { name: record.name.clone(), data_type: standard(record) });
    let mut points = writer.add_pointcloud(guid, prototype.collect()).map_err(fault)?;
    (0..scan.len()).try_for_each(|row| points.add_point(scan.row(row).to_vec())).map_err(fault)?;
    points.finalize().map_err(fault)
}

pub(crate) fn write(model: &mut Model) -> Result<Vec<u8>, Fault> {
    let (placed, positions) = (model.placed_vertices()?, model.movement.new);
    let attributes = &mut model.attributes;
    let mut columns: Vec<(RecordName, RecordDataType, Vec<f64>)> = Vec::new();
    let mut add = |names: [RecordName; 3], kind: RecordDataType, values: &[Vector]| {
        let column = |(axis, name): (usize, RecordName)| {
            (name, kind.clone(), placed.iter().map(|&at| values[at][axis]).collect())
        };
        columns.extend(names.into_iter().enumerate().map(column));
    };
    add(CARTESIAN, RecordDataType::F64, positions);
    if let Some(colours) = attributes.colours.take() {
        let bytes: Vec<Vector> =
            colours.iter().map(|colour| colour.map(|channel| whole_channel(channel, 255).into())).collect();
        add(COLOUR, RecordDataType::U8, &bytes);
    }
    let normals = attributes.take_vertex_normals(model.polygons, positions.len());
    normals.iter().for_each(|normals| add(normal_names(), RecordDataType::F32, normals));
    if let Some(all) = attributes.take_field("intensity") {
        let values: Vec<f64> =
            placed.iter().map(|&vertex| if all[vertex].is_finite() { all[vertex] } else { 0.0 }).collect();
        let kind = RecordDataType::Double { min: Some(values[0]), max: Some(values[0]) };
        columns.push((RecordName::Intensity, kind, values));
        let invalid: Vec<f64> = placed.iter().map(|&vertex| f64::from(!all[vertex].is_finite())).collect();
        if invalid.contains(&1.0) {
            columns.push((RecordName::IsIntensityInvalid, RecordDataType::Integer { min: 0, max: 1 }, invalid));
        }
    }
    let prototype =
        columns.iter().map(|(name, kind, _)| Record { name: name.clone(), data_type: kind.clone() }).collect();
    let mut scan =
        Scan { prototype, values: vec![RecordValue::Integer(0); placed.len() * columns.len()], ..Scan::default() };
    for (column, (_, _, values)) in columns.into_iter().enumerate() {
        values.into_iter().enumerate().for_each(|(row, value)| scan.set(row, column, value));
    }

    // Identifiers come from the content, so that the same input gives the same bytes.
    let summary = format!("{} {:?} {:?}", placed.len(), bounds(positions), positions[placed[placed.len() / 2]]);
    let guid = |part: u64| format!("{:032x}", xxhash_rust::xxh3::xxh3_128_with_seed(summary.as_bytes(), part));
    let mut file = Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut file, &guid(0)).map_err(fault)?;
    if normals.is_some() {
        writer.register_extension(Extension::new(NORMALS.0, NORMALS.1)).map_err(fault)?;
    }
    // The text is written as it is into a CDATA section.
    let is_safe = |text: &mut String| {
        !text.contains("]]>") && !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace())
    };
    writer.set_coordinate_metadata(attributes.projection.take_if(is_safe));
    add_scan(&mut writer, &guid(1), scan)?;
    writer.finalize().map_err(fault)?;
    drop(writer);
    Ok(file.into_inner())
}
