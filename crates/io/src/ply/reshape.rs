//! Copies a PLY file whose vertices or faces are no longer the same.

use scanmend_geometry::NONE;
use scanmend_geometry::depth::Grid;

use super::{
    attributes::vertex_uvs,
    header::Property,
    painting::Look,
    read::{INDEX_LISTS, Layout},
    rewrite::{needs_doubles, put_normal, texture_edits},
    rows::Rows,
};
use crate::{
    blocks,
    change::Change,
    error::Fault,
    layout::Source,
    movement::differs,
    normals,
    numbers::print_rounded,
    output::Output,
    scalar::{Encoding, Scalar},
    splice::Splice,
    text::{line_end, one_word},
};

pub(super) fn reshape(source: Source, layout: &Layout, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (bytes, header, grid) = (source.bytes, &layout.header, change.grid());
    let (mut elements, end) = Rows::of_file(bytes, layout);
    let mut find_or_add = |name: &str| {
        header.element(name).unwrap_or_else(|| {
            elements.push(Rows::added(bytes, header, name));
            elements.len() - 1
        })
    };
    // Strips stay as they are, unless their triangles changed.
    let keeps_strips = change.only_appends();
    let rows_kept = layout.faces.map_or(0, |faces| header.elements[faces].count).min(change.first_appended());
    let faces: Vec<usize> = (0..if keeps_strips { rows_kept } else { change.first_appended() })
        .chain(change.first_appended()..change.polygons().len())
        .collect();
    let face_element = if faces.is_empty() { layout.faces } else { Some(find_or_add("face")) };
    let grid_element = grid.as_ref().map(|_| find_or_add("range_grid")).or(layout.grid);

    let (mut edits, mut body) = (texture_edits(source, layout, output), Vec::new());
    for (index, rows) in elements.iter_mut().enumerate() {
        if index == layout.vertices {
            write_vertices(source, layout, change, rows, &mut body, output)?;
        } else if Some(index) == face_element {
            let look = Look::new(source, layout, change, &mut edits, output)?;
            write_faces(source, layout, change, &faces, look, rows, &mut body)?;
        } else if Some(index) == grid_element {
            write_grid(grid.as_deref(), change, rows, &mut body);
        } else if Some(index) == layout.strips && !keeps_strips {
            rows.new.count = 0;
        } else if change.drops_vertices() && rows.new.count > 0 && rows.new.properties.iter().any(refers_to_vertices) {
            write_links(source, layout, change, index, rows, &mut body, output);
        } else {
            rows.copy_all(&mut body);
        }
        rows.declare(&mut edits);
    }
    for (side, name) in ["num_cols", "num_rows"].into_iter().enumerate() {
        let Some(count) = grid.as_ref().map(|grid| [grid.columns, grid.rows][side]) else { break };
        let at = header.elements[header.elements.len() - 1].end;
        edits.push(match &header.grid_size[side] {
            Some((_, span)) => (span.clone(), count.to_string().into()),
            None => (at..at, [format!("obj_info {name} {count}").as_bytes(), line_end(bytes)].concat()),
        });
    }
    let mut splice = Splice::new(&bytes[..header.end]);
    splice.apply(edits);
    body.splice(..0, splice.finish());
    body.extend_from_slice(&bytes[end..]);
    Ok(body)
}

fn refers_to_vertices(property: &Property) -> bool {
    property.name.to_ascii_lowercase().starts_with("vertex")
}

/// Renumbers an element such as `edge`, less the rows that have lost a vertex.
fn write_links(
    source: Source,
    layout: &Layout,
    change: &Change,
    index: usize,
    rows: &mut Rows,
    body: &mut Vec<u8>,
    output: &mut Output,
) {
    let element = &layout.header.elements[index];
    let ends: Vec<usize> =
        (0..element.properties.len()).filter(|&at| refers_to_vertices(&element.properties[at])).collect();
    let (columns, survivors) = (layout.columns(source.bytes, index), change.survivors());
    let vertex = |row: usize, end: usize| survivors.get(*columns[end].get(row)? as usize).filter(|&&new| new != NONE);
    let is_listed = ends.iter().any(|&end| element.properties[end].length.is_some());
    let stays = |&row: &usize| !is_listed && ends.iter().all(|&end| vertex(row, end).is_some());
    let kept: Vec<usize> = (0..element.count).filter(stays).collect();
    output
        .notes
        .extend(kept.is_empty().then(|| format!("left out, as vertices were dropped: the {} element", element.name)));
    rows.new.count = kept.len();
    for row in kept {
        rows.write(body, Some(row), |at, body| {
            let new = ends.contains(&at).then(|| vertex(row, at)).flatten();
            new.inspect(|&&new| rows.put_value(body, at, new.into())).is_some()
        });
    }
}

fn write_vertices(
    source: Source,
    layout: &Layout,
    change: &Change,
    rows: &mut Rows,
    body: &mut Vec<u8>,
    output: &mut Output,
) -> Result<(), Fault> {
    let (movement, encoding) = (change.movement(), layout.header.encoding);
    let widen = needs_doubles(layout, movement, output);
    if widen {
        layout.axes.into_iter().for_each(|axis| rows.new.properties[axis].scalar = Scalar::F64);
    }
    let stored = layout.normals(source.bytes, layout.vertices)?;
    // Normals that are packed in some private way can be neither replaced nor named again.
    let is_packed = stored.is_none() && rows.new.scalars(["nx"]).is_some();
    let mut fresh = normals::follow_vertices(stored.clone(), change);
    if fresh.take_if(|_| is_packed).is_some() {
        output.notes.push("the normals were not written, as the file has packed ones of that name".into());
    }
    let normal_axes = fresh.as_ref().map(|_| {
        rows.new.normal().unwrap_or_else(|| ["nx", "ny", "nz"].map(|name| rows.add_property(name, None, Scalar::F32)))
    });
    let (element, mut columns) =
        (&layout.header.elements[layout.vertices], layout.columns(source.bytes, layout.vertices));
    element.normal().into_iter().flatten().for_each(|index| columns[index].clear());
    let mixed = change.mix_columns(&columns, |index| &element.properties[index].name, vertex_uvs(element));
    let decimals = movement.decimals(layout.decimals);
    rows.new.count = change.positions.len();
    blocks::write_rows(body, change.positions.len(), |body, vertex| {
        let like = change.source(vertex);
        rows.write(body, Some(like), |index, body| {
            let (scalar, start) = (rows.new.properties[index].scalar, body.len());
            let among = |axes: [usize; 3]| axes.iter().position(|&axis| axis == index);
            if let Some(axis) = among(layout.axes) {
                let value = movement.new[vertex][axis];
                match (encoding, differs(movement.old[vertex][axis], value)) {
                    (Encoding::Ascii, true) => print_rounded(body, value, if scalar.is_float() { decimals } else { 0 }),
                    (Encoding::Ascii, false) => {}
                    (_, moved) if moved || widen => rows.put_value(body, index, value),
                    _ => {}
                }
            } else if let (Some(axis), Some(fresh)) = (normal_axes.and_then(among), &fresh) {
                if stored.as_ref().is_none_or(|stored| differs(stored[like][axis], fresh[vertex][axis])) {
                    put_normal(body, fresh[vertex], axis, scalar, encoding);
                }
            } else if let Some(values) =
                mixed[index].as_ref().filter(|values| change.is_new(vertex) && values[vertex].is_finite())
            {
                rows.put_value(body, index, values[vertex]);
            }
            body.len() > start
        });
    });
    Ok(())
}

/// The list of vertex indices, made or widened if need be, and whether old rows' lists still serve.
fn index_list(rows: &mut Rows, change: &Change) -> (usize, bool) {
    let Some(list) = rows.new.list(INDEX_LISTS) else {
        return (rows.add_property(INDEX_LISTS[0], Some(Scalar::U8), Scalar::I32), false);
    };
    let (scalar, count) = (&mut rows.new.properties[list].scalar, change.positions.len() as f64);
    let serves = scalar.narrow(count) == count;
    if !serves {
        *scalar = Scalar::I32;
    }
    (list, serves)
}

fn write_faces(
    source: Source,
    layout: &Layout,
    change: &Change,
    faces: &[usize],
    Look { uvs, texture, painted }: Look,
    rows: &mut Rows,
    body: &mut Vec<u8>,
) -> Result<(), Fault> {
    let (polygons, (list, lists_serve)) = (change.polygons(), index_list(rows, change));
    let mut number =
        || rows.new.scalars(["texnumber"]).map_or_else(|| rows.add_property("texnumber", None, Scalar::I32), |[at]| at);
    let texture_number = (!painted.is_empty()).then(&mut number);
    let stored =
        layout.faces.map(|faces| layout.normals(source.bytes, faces)).transpose()?.flatten().unwrap_or_default();
    let (uv_list, normal_axes) = (rows.new.list(&["texcoord"]), rows.new.normal());
    let fresh = if normal_axes.is_some() { normals::follow_faces(&stored, change) } else { Vec::new() };
    // PLY has no groups, so a property of that name marks the new faces.
    let mut mark = |name: String| match rows.new.scalars([&name]) {
        Some([earlier]) => earlier,
        None => rows.add_property(&name, None, Scalar::U8),
    };
    let marks: Vec<_> = change.groups.iter().map(|(faces, name)| (mark(one_word(name)), faces)).collect();
    rows.new.count = faces.len();
    blocks::write_rows(body, faces.len(), |body, row| {
        let face = faces[row];
        let like = change.origin(face).face.filter(|&like| like < rows.old_count());
        let is_new = like.is_none() || !change.origin(face).is_kept();
        rows.write(body, like, |index, body| {
            let start = body.len();
            if index == list && (is_new || !lists_serve || !change.is_as_it_was(face)) {
                rows.put_list(body, index, polygons.face(face));
            } else if Some(index) == uv_list && is_new {
                let value = |corner| uvs.as_ref().and_then(|uvs| Some(uvs.values[uvs.index(corner, polygons)?]));
                rows.put_list(body, index, &Vec::from_iter(polygons.span(face).filter_map(value).flatten()));
            } else if let Some(axis) = normal_axes.and_then(|axes| axes.iter().position(|&axis| axis == index)) {
                if like.is_none_or(|like| differs(stored[like][axis], fresh[face][axis])) {
                    put_normal(body, fresh[face], axis, rows.new.properties[index].scalar, layout.header.encoding);
                }
            } else if Some(index) == texture_number && painted.binary_search(&face).is_ok() {
                rows.put_value(body, index, texture as f64);
            } else if marks.iter().any(|(mark, faces)| *mark == index && faces.contains(&face)) {
                rows.put_value(body, index, 1.0);
            }
            body.len() > start
        });
    });
    Ok(())
}

fn write_grid(grid: Option<&Grid>, change: &Change, rows: &mut Rows, body: &mut Vec<u8>) {
    let (cells, (list, _)) = (grid.map_or(&[][..], |grid| &grid.vertices), index_list(rows, change));
    rows.new.count = cells.len();
    for (cell, &vertex) in cells.iter().enumerate() {
        rows.write(body, (cells.len() == rows.old_count()).then_some(cell), |index, body| {
            if index == list {
                rows.put_list(body, index, (vertex != NONE).then_some(vertex).as_slice());
            }
            index == list
        });
    }
}
