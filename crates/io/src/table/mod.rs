//! Points as lines of text: XYZ, PTS, CSV and TXT. All are read alike.

mod columns;
mod dialect;
mod plain_rows;
mod position;
mod read;
mod write;

use crate::{
    attributes::{Attribute, Attributes, Field, unit_colours},
    change::Change,
    error::Fault,
    layout::{self, Source},
    output::Output,
    text_rows::{Syntax, after_cell, gathered},
};
pub(crate) use read::read;
pub use read::why_no_points;
pub(crate) use write::write;

impl layout::Layout for read::Layout {
    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        let (text, rows) = (self.decoded.as_deref().unwrap_or(source.bytes), &self.columns.rows);
        let width = |count: &read::Count| {
            let mut cells = Vec::new();
            self.dialect.split(text, *rows.starts.get(count.rows.start)?, &mut cells);
            Some(cells.len())
        };
        if self.counts.iter().filter_map(width).min() != self.counts.iter().filter_map(width).max() {
            let left_out = ["all but the positions, as the scans have different columns".into()].into();
            return Ok(Attributes { left_out, ..Attributes::default() });
        }
        let columns = rows.columns(text, &self.dialect, |_| true);
        // An empty cell is a dark channel, but an empty column leaves no colour.
        let is_filled = |&column: &usize| columns[column].iter().any(|value| !value.is_nan());
        let colour = self.columns.colour.filter(|channels| channels.iter().all(is_filled));
        let dark = |colour: [f64; 3]| colour.map(|channel| if channel.is_nan() { 0.0 } else { channel });
        let mut found = Attributes {
            normals: rows.normal.map(|axes| Attribute::per_vertex(gathered(&columns, axes))),
            colours: colour.map(|channels| unit_colours(gathered(&columns, channels).into_iter().map(dark).collect())),
            ..Attributes::default()
        };
        let known: Vec<usize> = [Some(rows.axes), rows.normal, colour].into_iter().flatten().flatten().collect();
        let mut cells = Vec::new();
        for (index, values) in columns.into_iter().enumerate().filter(|(index, _)| !known.contains(index)) {
            let is_text = |(value, &start): (&f64, &usize)| {
                value.is_nan() && {
                    self.dialect.split(text, start, &mut cells);
                    cells
                        .get(index)
                        .is_some_and(|cell| !cell.is_empty() && self.dialect.parse(&text[cell.clone()]).is_none())
                }
            };
            if values.iter().zip(&rows.starts).any(is_text) {
                found.leave_out(&format!("the text in {}", rows.names[index]));
            }
            if values.iter().any(|value| !value.is_nan()) {
                found.fields.push(Field { name: rows.names[index].clone(), values });
            }
        }
        found.left_out.extend(self.has_text.then(|| "titles and comments".into()));
        found.left_out.extend((self.counts.len() > 1).then(|| "the division into scans".into()));
        Ok(found)
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        if change.is_nothing() {
            return Ok(source.bytes.to_vec());
        }
        let (text, rows, mut edits) = (self.decoded.as_deref().unwrap_or(source.bytes), &self.columns.rows, Vec::new());
        if let Some(remap) = change.remap {
            let kept = &remap.source_vertices[..remap.old_vertices];
            // New points follow the last row.
            let place = |row: usize| {
                if row == rows.starts.len() {
                    change.positions.len()
                } else {
                    kept.partition_point(|&old| (old as usize) < row)
                }
            };
            let recount =
                |count: &read::Count| (place(count.rows.end) - place(count.rows.start)).to_string().into_bytes();
            edits.extend(self.counts.iter().map(|count| (count.span.clone(), recount(count))));
        }
        if let Some(header) = self.columns.header.filter(|_| change.normals.is_some() && rows.normal.is_none()) {
            let (mut cells, separator) = (Vec::new(), char::from(self.dialect.separator()).to_string());
            self.dialect.split(text, header, &mut cells);
            let last = if self.dialect.separator.is_some() { rows.normal_place.min(cells.len()) } else { cells.len() };
            let (at, gap) =
                (after_cell(text, &cells[last - 1]), separator.repeat(rows.normal_place.saturating_sub(last)));
            edits.push((at..at, [&gap, "nx", "ny", "nz"].join(&separator).into_bytes()));
        }
        output.notes.extend(self.decoded.as_ref().map(|_| "the text was UTF-16, and is now UTF-8".into()));
        Ok(rows.rewrite(text, &self.dialect, change, edits).finish())
    }
}
