//! Writes a new table: position, intensity, colour and normal, and in CSV every other field.

use crate::{
    attributes::whole_channel,
    blocks,
    format::Format,
    layout::Model,
    numbers::{Coordinates, print_integer, print_normal, print_plain},
    vector::length,
};

pub(crate) fn write(model: &mut Model, format: Format) -> Vec<u8> {
    let (attributes, count) = (&mut model.attributes, model.movement.new.len());
    let (colours, normals) = (attributes.colours.take(), attributes.take_vertex_normals(model.polygons, count));
    let mut intensity = attributes.take_field("intensity");
    if format == Format::Pts {
        // It has no mark for a missing value.
        intensity.iter_mut().flatten().filter(|value| value.is_nan()).for_each(|value| *value = 0.0);
    }
    if format == Format::Pts && colours.is_some() {
        // Its colours are always the fifth to seventh values.
        intensity.get_or_insert_with(|| vec![0.0; count]);
    }
    let fields = if format == Format::Csv { std::mem::take(&mut attributes.fields) } else { Vec::new() };
    let (mut text, separator) = match format {
        Format::Csv => {
            let known = [
                intensity.as_ref().map(|_| ",intensity"),
                colours.as_ref().map(|_| ",red,green,blue"),
                normals.as_ref().map(|_| ",nx,ny,nz"),
            ];
            let mut header: String = ["x,y,z"].into_iter().chain(known.into_iter().flatten()).collect();
            header.extend(fields.iter().map(|field| format!(",{}", heading(&field.name))));
            ((header + "\n").into_bytes(), b',')
        }
        Format::Pts => (format!("{count}\n").into_bytes(), b' '),
        _ => (Vec::new(), b' '),
    };
    let coordinates = Coordinates::new(model.movement);
    blocks::write_rows(&mut text, count, |text, vertex| {
        coordinates.print(text, vertex, separator);
        if let Some(intensity) = &intensity {
            text.push(separator);
            print_plain(text, intensity[vertex]);
        }
        for channel in colours.iter().flat_map(|colours| colours[vertex]) {
            text.push(separator);
            print_integer(text, whole_channel(channel, 255));
        }
        if let Some(normals) = &normals {
            for value in normals[vertex] {
                text.push(separator);
                print_normal(text, value, length(normals[vertex]));
            }
        }
        for field in &fields {
            text.push(separator);
            print_plain(text, field.values[vertex]);
        }
        text.push(b'\n');
    });
    text
}

/// A name as one cell that a spreadsheet takes for text, and that no reader takes for an axis or a number.
fn heading(name: &str) -> String {
    let simple = super::columns::simplified(name.as_bytes());
    let is_plain =
        name.starts_with(char::is_alphabetic) && !["x", "y", "z", "nan", "inf", "infinity"].contains(&simple.as_str());
    let name = if is_plain { name.into() } else { format!("field {name}") };
    if name.contains([',', '"', ';']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name }
}
