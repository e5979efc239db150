//! Finds an OFF file's counts, vertices and faces.

use std::ops::Range;

use bstr::ByteSlice;

use crate::{
    error::{Fault, quoted},
    limits,
    lines::Lines,
    mesh::Mesh,
    numbers::{self, DecimalsSample},
    text::{next_line, words},
    text_rows::{Syntax, TextRows},
};

/// Blanks part the values, and `#` starts a comment.
pub(super) struct Words;

impl Syntax for Words {
    #[inline]
    fn split(&self, text: &[u8], at: usize, cells: &mut Vec<Range<usize>>) -> usize {
        let next = next_line(text, at);
        cells.clear();
        cells.extend(words(text, at..text[at..next].find_byte(b'#').map_or(next, |comment| at + comment)));
        next
    }

    fn parse(&self, cell: &[u8]) -> Option<f64> {
        numbers::parse(cell)
    }

    fn separator(&self) -> u8 {
        b' '
    }
}

pub(crate) struct Layout {
    pub(super) vertices: TextRows,
    /// The columns of red, green, blue and perhaps alpha.
    pub(super) colour: Range<usize>,
    pub(super) face_starts: Vec<usize>,
    /// Where the word OFF starts, after the letters that declare columns.
    pub(super) keyword: Option<usize>,
    pub(super) count_spans: [Range<usize>; 2],
    /// Where the last row ends.
    pub(super) end: usize,
}

impl Lines<'_, Words> {
    fn expect(&mut self, what: &str) -> Result<(), Fault> {
        if self.advance() {
            Ok(())
        } else {
            Err(self.fault(format_args!("the file is cut short: it ends before {what}")))
        }
    }

    fn number(&self, cell: usize) -> Result<f64, Fault> {
        let span = self
            .cells
            .get(cell)
            .ok_or_else(|| self.fault("too few values; the row is cut short or a count is wrong"))?;
        let word = &self.text[span.clone()];
        numbers::parse(word).ok_or_else(|| self.fault(numbers::complaint(word)))
    }

    fn whole(&self, cell: usize) -> Result<usize, Fault> {
        let value = self.number(cell)?;
        let is_whole = value as usize as f64 == value;
        is_whole
            .then_some(value as usize)
            .ok_or_else(|| self.fault(format_args!("{value} is not a valid count or index")))
    }
}

pub(crate) fn read(text: &[u8]) -> Result<(Mesh, Layout), Fault> {
    let mut lines = Lines::new(text, Words);
    lines.expect("its header")?;
    let first = lines.cells[0].clone();
    let keyword = text[first.clone()].to_ascii_uppercase().find("OFF").map(|at| first.start + at);
    let letters = &text[first.start..keyword.unwrap_or(first.start)];
    if !letters.iter().all(|letter| b"STCN".contains(letter)) || text[lines.start..lines.next].contains_str(" BINARY") {
        let found = quoted(text[lines.start..lines.next].trim_ascii());
        return Err(
            lines.fault(format_args!("only OFF text in three dimensions is read, not {found}; convert it in MeshLab"))
        );
    }
    if let Some(keyword) = keyword {
        // The counts may follow on the same line, even with no blank.
        lines.next = keyword + 3;
        lines.expect("its counts")?;
    }
    let (vertex_count, face_count) = (lines.whole(0)?, lines.whole(1)?);
    let count_spans = [lines.cells[0].clone(), lines.cells[1].clone()];
    if vertex_count.saturating_add(face_count) > text.len() / 2 {
        let cause = format!("it declares {vertex_count} vertices and {face_count} faces, which the file cannot hold");
        return Err(lines.fault(format_args!("{cause}; it is cut short or a count is wrong")));
    }
    limits::check_vertices(vertex_count as u64, 32)?;

    let (mut mesh, mut starts, mut sample, mut width) = (Mesh::default(), Vec::new(), DecimalsSample::default(), 3);
    for vertex in 0..vertex_count {
        lines.expect("the last vertex that it declares")?;
        mesh.positions.push([lines.number(0)?, lines.number(1)?, lines.number(2)?]);
        lines.cells[..3].iter().for_each(|cell| sample.observe(vertex, &text[cell.clone()]));
        if vertex > 0 && lines.cells.len() != width && !letters.contains(&b'C') {
            return Err(
                lines.fault("this vertex has not as many values as the first; it is cut short or a count is wrong")
            );
        }
        width = if vertex == 0 { lines.cells.len() } else { width };
        starts.push(lines.start);
    }
    let (mut face_starts, mut end) = (Vec::new(), lines.next);
    for _ in 0..face_count {
        lines.expect("the last face that it declares")?;
        for cell in 1..=lines.whole(0)? {
            let index = lines.whole(cell)?;
            if index >= vertex_count {
                return Err(lines.fault(format_args!(
                    "vertex index {index} is out of range: there are {vertex_count}, counted from 0"
                )));
            }
            mesh.polygons.corners.push(index as u32);
        }
        mesh.polygons.close_face();
        face_starts.push(lines.start);
        end = lines.next;
    }
    // Some programs list edges after the faces, two values to a line.
    if lines.advance() && lines.cells.len() > 2 && lines.number(0).is_ok() {
        return Err(lines.fault("more rows follow than the header declares; its count is wrong"));
    }
    if let Some(vertex) = mesh.unusable_vertex() {
        return Err(Fault::on_line(text, starts[vertex], "this vertex is NaN or infinite, and a face uses it"));
    }
    let (vertices, colour) = columns(letters, width);
    let vertices = TextRows { starts, decimals: sample.typical(), ..vertices };
    Ok((mesh, Layout { vertices, colour, face_starts, keyword, count_spans, end }))
}

/// A position is followed by a normal, a colour and a UV, as far as the letters declare them.
fn columns(letters: &[u8], width: usize) -> (TextRows, Range<usize>) {
    let normal = (letters.contains(&b'N') && width >= 6).then_some([3, 4, 5]);
    let start = if normal.is_some() { 6 } else { 3 };
    let uv = (letters.contains(&b'S') && width >= start + 2).then(|| [width - 2, width - 1]);
    let end = uv.map_or(width, |uv| uv[0]);
    let colour = start..if matches!(end - start, 3 | 4) { end } else { start };
    let mut names: Vec<String> = (1..=width).map(|column| format!("column {column}")).collect();
    colour.clone().zip(["red", "green", "blue", "alpha"]).for_each(|(column, name)| names[column] = name.into());
    (TextRows { names, axes: [0, 1, 2], normal, uv, normal_place: 3, ..TextRows::default() }, colour)
}
