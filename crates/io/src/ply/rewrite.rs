//! Copies a PLY file with new positions and refreshed normals.

use super::{
    read::Layout,
    scalar::{Encoding, Scalar},
};
use crate::{
    attributes::Attribute,
    document::Encoded,
    error::Fault,
    movement::{Movement, differs},
    normals, numbers,
    polygons::Polygons,
    references::Relocation,
    splice::Splice,
    vector::{Vector, length, sub},
};

/// Rounding to floats by more than this share of the typical movement is worth a note.
const NOTABLE_ROUNDING: f64 = 0.25;

pub(crate) fn rewrite(
    bytes: &[u8],
    layout: &Layout,
    polygons: &Polygons,
    movement: Movement,
    relocation: &Relocation,
) -> Result<Encoded, Fault> {
    let mut rewrite = Rewrite { bytes, layout, splice: Splice::new(bytes), notes: Vec::new() };
    let widen = rewrite.needs_doubles(movement);
    rewrite.header(widen, relocation);
    if movement.any() {
        for element in 0..layout.header.elements.len() {
            if element == layout.vertices {
                let stored = layout.normals(bytes, element)?.map(Attribute::per_vertex);
                let fresh = stored.map(|stored| normals::refresh(&stored, polygons, movement).normals.values);
                rewrite.vertices(movement, widen, fresh.as_deref().unwrap_or_default())?;
            } else if Some(element) == layout.faces
                && let Some(stored) = layout.normals(bytes, element)?
            {
                rewrite.faces(element, &normals::refresh_faces(&stored, polygons, movement))?;
            }
        }
    }
    Ok(Encoded { bytes: rewrite.splice.finish(), notes: rewrite.notes })
}

struct Rewrite<'a> {
    bytes: &'a [u8],
    layout: &'a Layout,
    splice: Splice<'a>,
    notes: Vec<String>,
}

impl Rewrite<'_> {
    /// Whether the coordinates' types cannot hold the result. Notes that, or coarse rounding.
    fn needs_doubles(&mut self, movement: Movement) -> bool {
        let Layout { header, vertices, axes, .. } = self.layout;
        let types = axes.map(|axis| header.elements[*vertices].properties[axis].scalar);
        let mut worst = 0.0f64;
        for position in movement.moved_vertices().map(|vertex| movement.new[vertex]) {
            let error = sub([0, 1, 2].map(|axis| types[axis].narrow(position[axis])), position);
            if (0..3).any(|axis| error[axis].is_infinite() || (error[axis] != 0.0 && !types[axis].is_float())) {
                self.notes.push("x, y and z are now doubles, as their type could not hold the new positions".into());
                return true;
            }
            worst = worst.max(length(error));
        }
        if header.encoding != Encoding::Ascii
            && let Some(typical) = movement.typical()
            && worst > NOTABLE_ROUNDING * typical
        {
            self.notes.push(format!(
                "the file's 32-bit coordinates round the result by up to {worst:.1e}, against a typical movement of {typical:.1e}; write an OBJ to keep it all"
            ));
        }
        false
    }

    fn header(&mut self, widen: bool, relocation: &Relocation) {
        let Layout { header, vertices, axes, .. } = self.layout;
        let mut edits = Vec::new();
        for span in &header.textures {
            edits.extend(relocation.rename(&self.bytes[span.clone()], &mut self.notes).map(|name| (span, name)));
        }
        if widen {
            edits.extend(axes.map(|axis| (&header.elements[*vertices].properties[axis].type_span, b"double".to_vec())));
        }
        edits.sort_by_key(|(span, _)| span.start);
        for (span, text) in edits {
            self.splice.replace(span.clone()).extend(text);
        }
    }

    fn vertices(&mut self, movement: Movement, widen: bool, normals: &[Vector]) -> Result<(), Fault> {
        let (element, mut cursor) = self.layout.open(self.bytes, self.layout.vertices);
        let encoding = cursor.encoding;
        let wanted: Vec<usize> = self.layout.axes.into_iter().chain(element.normal().into_iter().flatten()).collect();
        let is_text = encoding == Encoding::Ascii;
        let decimals = if is_text { movement.decimals(self.layout.decimals) } else { 0 };
        cursor.walk(element, &wanted, |cell| {
            let scalar = element.properties[wanted[cell.column]].scalar;
            if let Some(axis) = cell.column.checked_sub(3) {
                if differs(cell.value, normals[cell.row][axis]) {
                    put_normal(self.splice.replace(cell.span), normals[cell.row], axis, scalar, encoding);
                }
                return Ok(());
            }
            let (value, scalar) = (movement.new[cell.row][cell.column], if widen { Scalar::F64 } else { scalar });
            let moved = differs(cell.value, value);
            if is_text && moved {
                let decimals = if scalar.is_float() { decimals } else { 0 };
                numbers::print_rounded(self.splice.replace(cell.span), value, decimals);
            } else if !is_text && (moved || widen) {
                scalar.encode(self.splice.replace(cell.span), value, encoding);
            }
            Ok(())
        })
    }

    fn faces(&mut self, element: usize, normals: &[Vector]) -> Result<(), Fault> {
        let (element, mut cursor) = self.layout.open(self.bytes, element);
        let (Some(wanted), encoding) = (element.normal(), cursor.encoding) else {
            return Ok(());
        };
        cursor.walk(element, &wanted, |cell| {
            if differs(cell.value, normals[cell.row][cell.column]) {
                let scalar = element.properties[wanted[cell.column]].scalar;
                put_normal(self.splice.replace(cell.span), normals[cell.row], cell.column, scalar, encoding);
            }
            Ok(())
        })
    }
}

fn put_normal(output: &mut Vec<u8>, normal: Vector, axis: usize, scalar: Scalar, encoding: Encoding) {
    let value = if scalar.is_float() { normal[axis] } else { scalar.narrow(normal[axis].round()) };
    match encoding {
        Encoding::Ascii if scalar.is_float() => numbers::print_normal(output, value, length(normal)),
        Encoding::Ascii => numbers::print_integer(output, value as i64),
        _ => scalar.encode(output, value, encoding),
    }
}
