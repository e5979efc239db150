//! Writes a new LAS or LAZ file, of version 1.4.

use std::time::{SystemTime, UNIX_EPOCH};

use super::{
    GEO_KEYS, PROJECTION,
    columns::{COLOUR, NORMAL, add_columns, columns, mark_synthetic},
    container::{Container, LONG_HEADER, POINT_SIZES, Record, at},
    take,
};
use crate::{
    attributes::{Field, intensity_range, whole_channel},
    error::Fault,
    format::Format,
    layout::Model,
    movement::{bounds, conversion_note, size},
    output::Output,
    projection::{self, GEOGRAPHIC, GEOGRAPHIC_SYSTEM, MODEL_TYPE, PROJECTED, PROJECTED_SYSTEM},
    scalar::Scalar,
    vector::{Vector, is_finite},
};

/// The flag that says a projection is given as well-known text, as point formats from 6 on demand.
const TEXT_PROJECTION: u8 = 16;
/// The flag that says times are adjusted standard GPS time, and not seconds of the week.
const STANDARD_TIME: u8 = 1;
const DAY: u64 = 86_400;
const WEEK: f64 = 7.0 * DAY as f64;
/// Steps across the widest side; a margin within 32 bits leaves room for later changes.
const MOST_STEPS: f64 = 2e9;
/// Millimetres, if the unit is the metre.
const FEWEST_DECIMALS: i32 = 3;

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (placed, count) = (model.placed_vertices()?, model.movement.new.len());
    let (attributes, pick) =
        (&mut model.attributes, |all: &[Vector]| -> Vec<Vector> { placed.iter().map(|&at| all[at]).collect() });
    let (positions, colours) = (pick(model.movement.new), attributes.colours.take());
    // A bare EPSG code has a place only among GeoTIFF's keys, which only the older point formats allow.
    let code = attributes.projection.as_deref().and_then(projection::epsg_code);
    let formats = if code.is_some() { [1, 3] } else { [6, 7] };
    let mut file = blank(formats[usize::from(colours.is_some())], &positions)?;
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
                if column.name == "gps_time" && field.values.iter().any(|time| !(0.0..=WEEK).contains(time)) {
                    file.header[at::ENCODING] |= STANDARD_TIME;
                }
                file.fill(column, field.values.into_iter())
            }
            Some(column) if column.name == "intensity" => {
                let (name, [low, high]) = (format!("source_{}", field.name), intensity_range(&field.values));
                file.fill(column, field.values.iter().map(|value| (value - low) / (high - low) * f64::from(u16::MAX)));
                output.notes.push(format!(
                    "intensities from {low} to {high} became LAS's 0 to 65535, and are in the extra bytes as {name}"
                ));
                extra.push(Field { name, ..field });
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
    mark_synthetic(&mut file, |point| !is_finite(model.movement.old[placed[point]]));
    if let Some(text) = attributes.projection.take_if(|text| code.is_some() || projection::is_well_known_text(text)) {
        file.records.push(match code {
            Some(code) => geo_keys(code, projection::is_geographic(&text) && projection::may_be_degrees(&positions)),
            None => Record::new(PROJECTION.0, PROJECTION.1, (text + "\0").into()),
        });
    }
    file.summarise();
    file.write(output.format == Format::Laz)
}

fn geo_keys(code: u16, is_geographic: bool) -> Record {
    let (kind, key) = if is_geographic { (GEOGRAPHIC, GEOGRAPHIC_SYSTEM) } else { (PROJECTED, PROJECTED_SYSTEM) };
    let directory = [1, 1, 0, 2, MODEL_TYPE, 0, 1, kind, key, 0, 1, code];
    Record::new(GEO_KEYS.0, GEO_KEYS.1, directory.map(u16::to_le_bytes).concat())
}

/// The year, and its day counted from 1, in Greenwich.
fn today() -> (u64, u64) {
    let (mut year, mut day) =
        (1970u64, SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / DAY);
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        match day.checked_sub(365 + u64::from(is_leap)) {
            Some(rest) => (year, day) = (year + 1, rest),
            None => return (year, day + 1),
        }
    }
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
    for (at, bytes) in [(0, &b"LASF"[..]), (24, &[1, 4]), (26, b"OTHER"), (58, b"scanmend")] {
        header[at..][..bytes.len()].copy_from_slice(bytes);
    }
    header[at::POINT_FORMAT] = format as u8;
    header[at::ENCODING] = if format >= 6 { TEXT_PROJECTION } else { 0 };
    let (year, day) = today();
    Scalar::U16.set(&mut header, at::CREATION_YEAR, year as f64);
    Scalar::U16.set(&mut header, at::CREATION_DAY, day as f64);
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
