//! Writes a new OBJ file.

use crate::{
    attributes::Attributes,
    movement::{Movement, differs, fits_single, size},
    numbers::{print_integer, print_normal, print_rounded, print_shortest},
    polygons::Polygons,
    vector::length,
};

/// Enough to give back a 16-bit channel.
const COLOUR_DECIMALS: i32 = 6;
/// Significant digits of the model's size that moved coordinates keep: as many as a float has.
const SIZE_DIGITS: f64 = 7.0;
/// Up to this many model sizes from the origin, a float's shortest digits are within a quarter of
/// a millionth of that size even when read as a double.
const NEAR_ORIGIN: f64 = 4.0;

/// Adds to `attributes.left_out` what OBJ cannot hold.
pub(crate) fn write(movement: Movement, polygons: &Polygons, attributes: &mut Attributes) -> Vec<u8> {
    let mut output = Vec::new();
    write_vertices(&mut output, movement, attributes);
    let Attributes { uvs, normals, left_out, .. } = attributes;
    for uv in uvs.iter().flat_map(|uvs| &uvs.values) {
        output.extend(b"vt");
        for &value in uv {
            output.push(b' ');
            print_stored(&mut output, value, fits_single(value));
        }
        output.push(b'\n');
    }
    for &normal in normals.iter().flat_map(|normals| &normals.values) {
        output.extend(b"vn");
        for value in normal {
            output.push(b' ');
            print_normal(&mut output, value, length(normal));
        }
        output.push(b'\n');
    }
    if polygons.spans().any(|span| span.len() < 3) {
        left_out.push("faces with fewer than three corners".into());
    }
    for span in polygons.spans().filter(|span| span.len() >= 3) {
        output.push(b'f');
        for corner in span {
            let uv = uvs.as_ref().and_then(|uvs| uvs.index(corner, polygons));
            let normal = normals.as_ref().and_then(|normals| normals.index(corner, polygons));
            output.push(b' ');
            print_integer(&mut output, u64::from(polygons.corners[corner]) + 1);
            if let Some(uv) = uv {
                output.push(b'/');
                print_integer(&mut output, uv + 1);
            }
            if let Some(normal) = normal {
                output.extend(if uv.is_some() { "/" } else { "//" }.bytes());
                print_integer(&mut output, normal + 1);
            }
        }
        output.push(b'\n');
    }
    output
}

fn write_vertices(output: &mut Vec<u8>, movement: Movement, attributes: &Attributes) {
    let size = size(movement.old);
    let decimals = movement.decimals((SIZE_DIGITS - size.log10().floor()) as i32);
    let mut finite = movement.old.as_flattened().iter().filter(|value| value.is_finite());
    let single = finite.all(|&value| fits_single(value) && value.abs() <= NEAR_ORIGIN * size);
    for (vertex, (old, new)) in movement.old.iter().zip(movement.new).enumerate() {
        output.push(b'v');
        for (&old, &new) in old.iter().zip(new) {
            output.push(b' ');
            if differs(old, new) { print_rounded(output, new, decimals) } else { print_stored(output, old, single) }
        }
        for &channel in attributes.colours.iter().flat_map(|colours| &colours[vertex]) {
            output.push(b' ');
            print_rounded(output, channel, COLOUR_DECIMALS);
        }
        output.push(b'\n');
    }
}

/// Prints a value in full, but a float without the nine further digits it has as a double.
fn print_stored(output: &mut Vec<u8>, value: f64, single: bool) {
    if single { print_shortest(output, value as f32) } else { print_shortest(output, value) }
}
