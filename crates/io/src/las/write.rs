//! Writes a new LAS or LAZ file, of version 1.4.

use super::{
    PROJECTION,
    columns::{COLOUR, NORMAL, add_columns, columns},
    container::{Container, LONG_HEADER, POINT_SIZES, Record, at},
    take,
};
use crate::{
    attributes::{Field, whole_channel},
    error::Fault,
    format::Format,
    layout::Model,
    movement::{bounds, conversion_note, size},
    output::Output,
    scalar::Scalar,
    vector::Vector,
};

/// The flag that says a projection is given as well-known text, as these point formats demand.
const TEXT_PROJECTION: u8 = 16;
/// Steps across the widest side; a margin within 32 bits leaves room for later changes.
const MOST_STEPS: f64 = 2e9;
/// Millimetres, if the unit is the metre.
const FEWEST_DECIMALS: i32 = 3;

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (placed, count) = (model.placed_vertices()?, model.movement.new.len());
    let (attributes, pick) =
        (&mut model.attributes, |all: &[Vector]| -> Vec<Vector> { placed.iter().map(|&at| all[at]).collect() });
    let (positions, colours) = (pick(model.movement.new), attributes.colours.take());
    let mut file = blank(if colours.is_some() { 7 } else { 6 }, &positions)?;
    let axes = file.axes();
    file.fill_vectors(&axes, &positions);
    let stored = |position: Vector| [0, 1, 2].map(|axis| axes[axis].stored(position[axis]));
    output.notes.extend(conversion_note(&format!("steps of {:e}", axes[0].step()), &positions, stored));

    let mut standard = columns(&file);
    if let Some((channels, colours)) = take(&mut standard, COLOUR).zip(colours) {
        let whole = |colour: Vector| colour.map(|channel| whole_channel(channel, u16::MAX).into());
        file.fill_vectors(&channels, &pick(&colours).into_iter().map(whole).collect::<Vec<_>>());
    }
    for column in standard.iter().filter(|column| column.name.contains("return")) {
        file.fill(column, std::iter::repeat(1.0));
    }
    // What no standard field holds exactly goes into extra bytes.
    let mut extra = Vec::new();
    for mut field in std::mem::take(&mut attributes.fields) {
        field.values = placed.iter().map(|&vertex| field.values[vertex]).collect();
        match standard.iter().find(|column| field.is(&column.name)) {
            Some(column) if field.values.iter().all(|&value| column.stored(value) == value) => {
                file.fill(column, field.values.into_iter())
            }
            Some(_) => {
                let name = format!("source_{}", field.name);
                output
                    .notes
                    .push(format!("{} does not fit LAS's own field, and is in the extra bytes as {name}", field.name));
                extra.push(Field { name, ..field });
            }
            None => extra.push(field),
        }
    }
    if let Some(normals) = attributes.take_vertex_normals(model.polygons, count) {
        let axes = add_columns(&mut file, &NORMAL.map(|name| (name, Scalar::F32)))?;
        file.fill_vectors(&axes, &pick(&normals));
    }
    let choices = [Scalar::U8, Scalar::U16, Scalar::I32, Scalar::F32];
    let added: Vec<_> =
        extra.iter().map(|field| (field.name.as_str(), Scalar::fitting(&field.values, &choices))).collect();
    for (column, field) in add_columns(&mut file, &added)?.iter().zip(&extra) {
        file.fill(column, field.values.iter().copied());
    }
    file.records
        .extend(attributes.projection.take().map(|text| Record::new(PROJECTION.0, PROJECTION.1, (text + "\0").into())));
    file.summarise();
    file.write(output.format == Format::Laz)
}

/// Points of zeros, with the coarsest decimal step that holds `positions`, or else the finest that spans them.
fn blank(format: usize, positions: &[Vector]) -> Result<Container, Fault> {
    let ([low, high], size) = (bounds(positions), size(positions));
    let most = ((MOST_STEPS / size).log10().floor() as i32).min(18);
    if most < -18 {
        return Err(Fault("the points lie too far apart for LAS".into()));
    }
    let holds = |&decimals: &i32| {
        let steps = 10f64.powi(decimals);
        positions.as_flattened().iter().all(|&value| (value * steps).round() / steps == value)
    };
    let decimals = (FEWEST_DECIMALS..most).find(holds).unwrap_or(most);
    let mut header = vec![0; LONG_HEADER];
    for (at, bytes) in [(0, &b"LASF"[..]), (6, &[TEXT_PROJECTION]), (24, &[1, 4]), (26, b"OTHER"), (58, b"scanmend")] {
        header[at..][..bytes.len()].copy_from_slice(bytes);
    }
    header[at::POINT_FORMAT] = format as u8;
    Scalar::U16.set(&mut header, at::HEADER_SIZE, LONG_HEADER as f64);
    Scalar::U16.set(&mut header, at::POINT_SIZE, POINT_SIZES[format] as f64);
    // A round offset, within a small share of the reach from the middle.
    let round = 10f64.powi(8 - decimals);
    for axis in 0..3 {
        Scalar::F64.set(&mut header, at::SCALES + 8 * axis, 10f64.powi(decimals).recip());
        Scalar::F64.set(
            &mut header,
            at::OFFSETS + 8 * axis,
            (low[axis].midpoint(high[axis]) / round).round() * round + 0.0,
        );
    }
    Ok(Container { header, points: vec![0; positions.len() * POINT_SIZES[format]], ..Container::default() })
}
