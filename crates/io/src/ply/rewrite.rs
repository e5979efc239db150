//! Copies a PLY file with new positions and refreshed normals.

use std::ops::Range;

use super::{
    blocks::Block,
    body::{Cell, Cursor},
    read::Layout,
};
use crate::{
    change::Change,
    error::Fault,
    layout::Source,
    movement::{Movement, differs},
    normals, numbers,
    output::Output,
    scalar::{Encoding, Scalar},
    splice::{Edit, Splice},
    vector::{Vector, length},
};

pub(super) fn rewrite(source: Source, layout: &Layout, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (bytes, movement) = (source.bytes, change.movement());
    let mut rewrite = Rewrite { bytes, layout, splice: Splice::new(bytes) };
    let widen = needs_doubles(layout, movement, output);
    let mut edits = texture_edits(source, layout, output);
    if widen {
        let properties = &layout.header.elements[layout.vertices].properties;
        edits.extend(layout.axes.map(|axis| (properties[axis].type_span.clone(), b"double".to_vec())));
    }
    rewrite.splice.apply(edits);
    if movement.any() {
        for element in 0..layout.header.elements.len() {
            if element == layout.vertices {
                let fresh = normals::follow_vertices(layout.normals(bytes, element)?, change);
                rewrite.vertices(movement, widen, fresh.as_deref().unwrap_or_default());
            } else if Some(element) == layout.faces
                && let Some(stored) = layout.normals(bytes, element)?
            {
                rewrite.faces(element, &normals::follow_faces(&stored, change));
            }
        }
    }
    Ok(rewrite.splice.finish())
}

/// Whether the coordinates' types cannot hold the result. Notes that, or coarse rounding.
pub(super) fn needs_doubles(layout: &Layout, movement: Movement, output: &mut Output) -> bool {
    let types = layout.axes.map(|axis| layout.header.elements[layout.vertices].properties[axis].scalar);
    let stored = |vertex: usize| [0, 1, 2].map(|axis| types[axis].narrow(movement.new[vertex][axis]));
    let is_lost = |vertex: usize| {
        let mut axes = stored(vertex).into_iter().zip(movement.new[vertex]).zip(types);
        axes.any(|((stored, new), scalar)| stored != new && (stored.is_infinite() || !scalar.is_float()))
    };
    if movement.in_blocks(|moved| moved.filter(|&vertex| is_lost(vertex)).count() > 0).contains(&true) {
        output.notes.push("x, y and z are now doubles, as their type could not hold the new positions".into());
        return true;
    }
    if layout.header.encoding != Encoding::Ascii {
        output.notes.extend(movement.rounding_note("32-bit coordinates", stored));
    }
    false
}

pub(super) fn texture_edits(source: Source, layout: &Layout, output: &mut Output) -> Vec<Edit> {
    let renamed =
        |span: &Range<usize>| Some((span.clone(), output.relocate(source.folder, &source.bytes[span.clone()])?));
    layout.header.textures.iter().filter_map(renamed).collect()
}

struct Rewrite<'a> {
    bytes: &'a [u8],
    layout: &'a Layout,
    splice: Splice<'a>,
}

impl Rewrite<'_> {
    /// Gives `edit` each value of the `wanted` properties of an element.
    fn cells(&mut self, index: usize, wanted: &[usize], edit: impl Fn(Cell, &mut Splice) + Sync) {
        let (element, cursor) = self.layout.open(self.bytes, index);
        let edit_block = |block: &Block, splice: &mut Splice| {
            let walked =
                Cursor { at: block.span.start, ..cursor }.walk_rows(element, block.rows.clone(), wanted, |cell| {
                    edit(cell, splice);
                    Ok(())
                });
            assert!(walked.is_ok(), "these values were read before");
        };
        self.splice.in_parts(&self.layout.blocks[index], |block| block.span.clone(), edit_block);
    }

    fn vertices(&mut self, movement: Movement, widen: bool, normals: &[Vector]) {
        let layout = self.layout;
        let (element, encoding) = (&layout.header.elements[layout.vertices], layout.header.encoding);
        let wanted: Vec<usize> = layout.axes.into_iter().chain(element.normal().into_iter().flatten()).collect();
        let is_text = encoding == Encoding::Ascii;
        let decimals = if is_text { movement.decimals(layout.decimals) } else { 0 };
        self.cells(layout.vertices, &wanted, |cell, splice| {
            let scalar = element.properties[wanted[cell.column]].scalar;
            if let Some(axis) = cell.column.checked_sub(3) {
                if differs(cell.value, normals[cell.row][axis]) {
                    put_normal(splice.replace(cell.span), normals[cell.row], axis, scalar, encoding);
                }
                return;
            }
            let (value, scalar) = (movement.new[cell.row][cell.column], if widen { Scalar::F64 } else { scalar });
            let moved = differs(cell.value, value);
            if is_text && moved {
                let decimals = if scalar.is_float() { decimals } else { 0 };
                numbers::print_rounded(splice.replace(cell.span), value, decimals);
            } else if !is_text && (moved || widen) {
                scalar.encode(splice.replace(cell.span), value, encoding);
            }
        });
    }

    fn faces(&mut self, index: usize, normals: &[Vector]) {
        let layout = self.layout;
        let (element, encoding) = (&layout.header.elements[index], layout.header.encoding);
        let Some(wanted) = element.normal() else { return };
        self.cells(index, &wanted, |cell, splice| {
            if differs(cell.value, normals[cell.row][cell.column]) {
                let scalar = element.properties[wanted[cell.column]].scalar;
                put_normal(splice.replace(cell.span), normals[cell.row], cell.column, scalar, encoding);
            }
        });
    }
}

pub(super) fn put_normal(output: &mut Vec<u8>, normal: Vector, axis: usize, scalar: Scalar, encoding: Encoding) {
    match encoding {
        Encoding::Ascii if scalar.is_float() => numbers::print_normal(output, normal[axis], length(normal)),
        _ => scalar.put(output, normal[axis], encoding),
    }
}
