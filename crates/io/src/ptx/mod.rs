//! Leica's PTX: scans as grids of text, each after its pose. All are read as one cloud, in the file's frame.

mod read;
mod write;

use crate::{
    attributes::{Attributes, Field, whole_colours},
    change::Change,
    conventions::Conventions,
    error::Fault,
    format::Format,
    layout::{self, Source},
    lines::Blanks,
    movement::Movement,
    output::Output,
    text::{end_line, line_end},
    text_rows::{Syntax, gathered},
    vector::Vector,
};
pub(crate) use read::read;
pub(crate) use write::write;

impl read::Layout {
    fn scan_of(&self, vertex: usize) -> usize {
        self.scans.partition_point(|scan| scan.vertices.end <= vertex)
    }
}

impl layout::Layout for read::Layout {
    fn stations(&self) -> Vec<layout::Station> {
        self.scans.iter().map(|scan| (scan.pose.position([0.0; 3]), scan.vertices.clone())).collect()
    }

    fn conventions(&self) -> Conventions {
        Conventions::of(Format::Ptx)
    }

    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        let (mut columns, mut found) = (self.rows.columns(source.bytes, &Blanks, |_| true), Attributes::default());
        found.colours = (columns.len() >= 7).then(|| whole_colours(gathered(&columns, [4, 5, 6])));
        for index in (3..columns.len()).filter(|index| found.colours.is_none() || !(4..7).contains(index)) {
            found
                .fields
                .push(Field { name: self.rows.names[index].clone(), values: std::mem::take(&mut columns[index]) });
        }
        if self.scans.len() > 1 {
            let values = (0..self.rows.starts.len()).map(|vertex| self.scan_of(vertex) as f64).collect();
            found.fields.push(Field { name: "scan".into(), values });
        }
        found.leave_out("the scans' poses, rows and columns");
        Ok(found)
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        output.notes.extend(change.normals.map(|_| "left out, as PTX cannot hold them: normals".into()));
        let (text, scan_of) = (source.bytes, |vertex: usize| self.scan_of(change.source(vertex)));
        let Movement { old, new } = change.movement();
        let [old, new] = [old, new].map(|positions| -> Vec<Vector> {
            change.vertices().map(|vertex| self.scans[scan_of(vertex)].pose.local_position(positions[vertex])).collect()
        });
        let write_row = self.rows.row_writer(text, &Blanks, change, Movement { old: &old, new: &new });
        let mut file = self.rows.rewrite_grid(text, &Blanks, change, &write_row, ["0", ""]);

        // A grid has no room for new points. Those of each scan follow as another, from the same pose.
        let mut added: Vec<usize> = (change.old_vertices()..change.positions.len()).collect();
        added.sort_by_key(|&vertex| scan_of(vertex));
        let (mut cells, line_end) = (Vec::new(), line_end(text));
        for vertices in added.chunk_by(|&a, &b| scan_of(a) == scan_of(b)) {
            end_line(&mut file, line_end);
            file.extend([vertices.len().to_string().as_bytes(), line_end, b"1", line_end].concat());
            file.extend_from_slice(&text[self.scans[scan_of(vertices[0])].pose_lines.clone()]);
            for &vertex in vertices {
                let start = self.rows.starts[change.source(vertex)];
                let end = Blanks.split(text, start, &mut cells);
                write_row(&mut file, vertex, start..end, &cells);
                end_line(&mut file, line_end);
            }
        }
        output.notes.extend((!added.is_empty()).then(|| "the new points follow as scans of their own".into()));
        Ok(file)
    }
}
