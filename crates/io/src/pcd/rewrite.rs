//! Copies a PCD file with the change made, in its own encoding and number types.

use super::{
    header::{Data, PADDING},
    lzf,
    read::Layout,
};
use crate::{
    change::Change,
    error::Fault,
    lines::Blanks,
    movement::differs,
    normals,
    output::Output,
    scalar::{Encoding, Scalar},
    text_rows::gathered,
};

pub(super) fn rewrite(bytes: &[u8], layout: &Layout, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (header, rows) = (&layout.header, &layout.rows);
    let has_new = change.old_vertices() < change.positions.len();
    // Only floats can say that a pixel has no point.
    let can_vacate = rows.axes.iter().all(|&axis| header.columns[axis].scalar.is_float());
    let keeps_rows = !has_new && (!change.drops_vertices() || header.is_organised() && can_vacate);
    if header.is_organised() && !keeps_rows {
        output.notes.push("the cloud is no longer organised, as its points do not fit its rows and columns".into());
    }
    let adds_normals = change.normals.is_some() && rows.normal.is_none();
    let mut file = header.edited(bytes, (!keeps_rows).then_some(change.positions.len()), adds_normals);
    let body = &bytes[header.end..];
    match header.data {
        Data::Ascii if keeps_rows => {
            let write_row = rows.row_writer(body, &Blanks, change, change.movement());
            let added = if adds_normals { " nan nan nan" } else { "" };
            file.extend(rows.rewrite_grid(body, &Blanks, change, &write_row, ["nan", added]));
        }
        Data::Ascii => file.extend(rows.rewrite(body, &Blanks, change, Vec::new()).finish()),
        Data::Binary => {
            file.extend(records(bytes, layout, change, keeps_rows, output));
            file.extend_from_slice(&body[layout.records(bytes).len()..]);
        }
        Data::Compressed => {
            let widths = [&header.fields[..], if adds_normals { &[4; 3] } else { &[] }].concat();
            let records = records(bytes, layout, change, keeps_rows, output);
            let (mut by_field, mut offset) = (Vec::with_capacity(records.len()), 0);
            for width in &widths {
                let points = records.chunks_exact(widths.iter().sum());
                points.for_each(|record| by_field.extend_from_slice(&record[offset..offset + width]));
                offset += width;
            }
            let packed = lzf::pack(&by_field);
            for size in [packed.len(), by_field.len()].map(u32::try_from) {
                file.extend(size.map_err(|_| Fault("a compressed PCD holds at most 4 GB".into()))?.to_le_bytes());
            }
            file.extend(packed);
        }
    }
    Ok(file)
}

/// The result's points. If it `keeps_rows`, those that were dropped stay, as NaN.
fn records(bytes: &[u8], layout: &Layout, change: &Change, keeps_rows: bool, output: &mut Output) -> Vec<u8> {
    let (header, rows, movement) = (&layout.header, &layout.rows, change.movement());
    let has_new = change.old_vertices() < change.positions.len();
    let is_normal = |index: usize| rows.normal.is_some_and(|axes| axes.contains(&index));
    let columns = layout.columns(bytes, |index| is_normal(index) || has_new && rows.names[index] != PADDING);
    let stored = rows.normal.map(|axes| gathered(&columns, axes));
    let fresh = normals::follow_vertices(stored.clone(), change);
    let mixed = change.mix_columns(&columns, |index| &rows.names[index], None);
    let colours = rows.packed_colour.filter(|_| has_new).map(|(index, _)| {
        (header.columns[index].offset, change.carry_packed(columns[index].iter().map(|&bits| bits as u32)))
    });

    let plan: Vec<(usize, Option<usize>)> = if keeps_rows {
        let survivors = change.survivors().into_iter().map(|vertex| vertex as usize);
        survivors.map(|vertex| (!change.is_new(vertex)).then_some(vertex)).enumerate().collect()
    } else {
        change.vertices().map(|vertex| (change.source(vertex), Some(vertex))).collect()
    };
    let (old, stride) = (layout.records(bytes), header.stride());
    let mut new = Vec::with_capacity(plan.len() * stride);
    for (row, vertex) in plan {
        let start = new.len();
        new.extend_from_slice(&old[row * stride..][..stride]);
        if let Some(((offset, colours), vertex)) = colours.as_ref().zip(vertex) {
            Scalar::U32.set(&mut new, start + offset, colours[vertex].into());
        }
        let mut set = |index: usize, value: f64| {
            header.columns[index].scalar.set(&mut new, start + header.columns[index].offset, value);
        };
        let Some(vertex) = vertex else {
            rows.axes.into_iter().for_each(|index| set(index, f64::NAN));
            if fresh.is_some() && stored.is_none() {
                new.extend([f32::NAN.to_le_bytes(); 3].as_flattened());
            }
            continue;
        };
        for (index, values) in mixed.iter().enumerate().filter(|_| change.is_new(vertex)) {
            values.iter().for_each(|values| set(index, values[vertex]));
        }
        if movement.moved(vertex) {
            rows.axes.into_iter().zip(movement.new[vertex]).for_each(|(index, value)| set(index, value));
        }
        match (rows.normal.zip(stored.as_ref()), &fresh) {
            (Some((axes, stored)), Some(fresh)) => {
                let is_changed =
                    |&axis: &usize| change.is_new(vertex) || differs(stored[row][axis], fresh[vertex][axis]);
                (0..3).filter(is_changed).for_each(|axis| set(axes[axis], fresh[vertex][axis]));
            }
            (None, Some(fresh)) => {
                fresh[vertex].into_iter().for_each(|value| Scalar::F32.encode(&mut new, value, Encoding::LittleEndian));
            }
            _ => {}
        }
    }
    let as_stored = |vertex: usize| {
        [0, 1, 2].map(|axis| header.columns[rows.axes[axis]].scalar.nearest(movement.new[vertex][axis]))
    };
    output.notes.extend(movement.rounding_note("coordinates", as_stored));
    new
}
