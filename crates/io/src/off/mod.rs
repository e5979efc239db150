//! Geomview's OFF, as text.

mod read;

use crate::{
    attributes::{Attribute, Attributes, Field, WHITE, exceed_unit, unit_colours, whole_channel},
    change::Change,
    error::Fault,
    layout::{self, Model, Source},
    numbers::{self, Coordinates, print_integer, print_normal, print_plain},
    output::Output,
    text::{end_line, line_end},
    text_rows::{Syntax, gathered},
    vector::{Vector, length},
};
pub(crate) use read::read;
use read::{Layout, Words};

impl layout::Layout for Layout {
    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        let (text, rows, mut found) = (source.bytes, &self.vertices, Attributes::default());
        let mut columns = rows.columns(text, &Words, |_| true);
        found.normals = rows.normal.map(|axes| Attribute::per_vertex(gathered(&columns, axes)));
        found.uvs = rows.uv.map(|pair| Attribute::per_vertex(gathered(&columns, pair)));
        if !self.colour.is_empty() {
            let colours = gathered(&columns, [0, 1, 2].map(|channel| self.colour.start + channel));
            let to_byte = if exceed_unit(&colours) { 1.0 } else { 255.0 };
            let alpha = self.colour.clone().nth(3).map(|alpha| std::mem::take(&mut columns[alpha]));
            let values: Vec<f64> = alpha.into_iter().flatten().map(|alpha| (alpha * to_byte).round()).collect();
            found
                .fields
                .extend(values.iter().any(|&alpha| alpha < 255.0).then(|| Field { name: "alpha".into(), values }));
            found.colours = Some(or_white(colours));
        }
        if 3 + rows.normal.map_or(0, |_| 3) + rows.uv.map_or(0, |_| 2) + self.colour.len() < columns.len() {
            found.leave_out("extra vertex values");
        }
        let (mut cells, mut colours) = (Vec::new(), Vec::new());
        for (&start, span) in self.face_starts.iter().zip(source.mesh.polygons.spans()) {
            Words.split(text, start, &mut cells);
            let extras = &cells[1 + span.len()..];
            let channel = |at: usize| {
                extras.get(at).filter(|_| extras.len() >= 3).and_then(|at| numbers::parse(&text[at.clone()]))
            };
            colours.push([0, 1, 2].map(|at| channel(at).unwrap_or(f64::NAN)));
            found.left_out.extend(matches!(extras.len(), 1 | 2).then(|| "the faces' colour numbers".into()));
        }
        found.face_colours = colours.iter().any(|colour| !colour[0].is_nan()).then(|| or_white(colours));
        found.left_out.extend(text.contains(&b'#').then(|| "comments".into()));
        Ok(found)
    }

    /// A file with no keyword has nowhere to declare normals.
    fn can_rewrite(&self, change: &Change) -> bool {
        change.normals.is_none() || self.keyword.is_some()
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        let (text, polygons, mut edits) = (source.bytes, change.polygons(), Vec::new());
        if let Some(at) = self.keyword.filter(|_| change.normals.is_some() && self.vertices.normal.is_none()) {
            edits.push((at..at, b"N".to_vec()));
        }
        if change.remap.is_some() {
            let counts = [change.positions.len(), polygons.len()].map(|count| count.to_string().into_bytes());
            edits.extend(self.count_spans.clone().into_iter().zip(counts));
        }
        let (mut splice, mut cells, line_end) =
            (self.vertices.rewrite(text, &Words, change, edits), Vec::new(), line_end(text));
        let write = |output: &mut Vec<u8>, face: usize| {
            end_line(output, line_end);
            print_face(output, polygons.face(face));
            if let Some(like) = change.origin(face).face {
                let mut cells = Vec::new();
                let end = Words.split(text, self.face_starts[like], &mut cells);
                output.extend_from_slice(&text[cells[source.mesh.polygons.span(like).len()].end..end]);
            }
            end_line(output, line_end);
        };
        let mut face = 0;
        let stands_for =
            |face: usize, row: usize| face < change.first_appended() && change.origin(face).face == Some(row);
        for (row, &start) in self.face_starts.iter().enumerate() {
            if stands_for(face, row) && change.is_as_it_was(face) {
                face += 1;
                continue;
            }
            let output = splice.replace(start..Words.split(text, start, &mut cells));
            while stands_for(face, row) {
                write(output, face);
                face += 1;
            }
        }
        (face..polygons.len()).for_each(|face| write(splice.replace(self.end..self.end), face));
        output.notes.extend(change.group().map(|_| "the new faces are in no group, as OFF has none".into()));
        Ok(splice.finish())
    }
}

fn or_white(colours: Vec<Vector>) -> Vec<Vector> {
    unit_colours(colours).into_iter().map(|colour| if colour[0].is_nan() { WHITE } else { colour }).collect()
}

fn print_face(text: &mut Vec<u8>, vertices: &[u32]) {
    print_integer(text, vertices.len());
    for &vertex in vertices {
        text.push(b' ');
        print_integer(text, vertex);
    }
}

pub(crate) fn write(model: &mut Model) -> Vec<u8> {
    let (attributes, polygons, count) = (&mut model.attributes, model.polygons, model.movement.new.len());
    let (normals, uvs) = (attributes.take_vertex_normals(polygons, count), attributes.take_vertex_uvs(polygons, count));
    let (colours, face_colours) = (attributes.colours.take(), attributes.face_colours.take());
    let alphas = colours.as_ref().and_then(|_| attributes.take_field("alpha"));
    let letters = [uvs.as_ref().map(|_| "ST"), colours.as_ref().map(|_| "C"), normals.as_ref().map(|_| "N")];
    let letters: String = letters.into_iter().flatten().collect();
    let (mut text, coordinates) =
        (format!("{letters}OFF\n{count} {} 0\n", polygons.len()).into_bytes(), Coordinates::new(model.movement));
    let put = |text: &mut Vec<u8>, value: f64| {
        text.push(b' ');
        print_plain(text, value);
    };
    let put_colour =
        |text: &mut Vec<u8>, colour: Vector| colour.into_iter().for_each(|it| put(text, whole_channel(it, 255).into()));
    for vertex in 0..count {
        coordinates.print(&mut text, vertex, b' ');
        if let Some(normals) = &normals {
            for value in normals[vertex] {
                text.push(b' ');
                print_normal(&mut text, value, length(normals[vertex]));
            }
        }
        if let Some(colours) = &colours {
            put_colour(&mut text, colours[vertex]);
            put(&mut text, alphas.as_ref().map_or(255.0, |alphas| alphas[vertex]));
        }
        uvs.iter().flat_map(|uvs| uvs[vertex]).for_each(|value| put(&mut text, value));
        text.push(b'\n');
    }
    for face in 0..polygons.len() {
        print_face(&mut text, polygons.face(face));
        face_colours.iter().for_each(|colours| put_colour(&mut text, colours[face]));
        text.push(b'\n');
    }
    text
}
