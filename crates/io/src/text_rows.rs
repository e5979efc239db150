//! Text with one vertex on each line, as in OFF and in tables.

use std::ops::Range;

use crate::{
    blocks,
    change::Change,
    movement::{Movement, differs},
    normals,
    numbers::{self, COLOUR_DECIMALS, print_integer, print_normal, print_rounded, print_shortest},
    splice::{Edit, Splice},
    text::{end_line, line_end},
    vector::length,
};

/// How a line falls into cells, and how numbers are spelled in them.
pub(crate) trait Syntax: Sync {
    /// Finds the cells of the row at `at`, and returns where the next line starts.
    fn split(&self, text: &[u8], at: usize, cells: &mut Vec<Range<usize>>) -> usize;

    fn parse(&self, cell: &[u8]) -> Option<f64>;

    /// Gives the number that was just printed from `start` on the file's own spelling.
    fn respell(&self, _: &mut Vec<u8>, _start: usize) {}

    fn separator(&self) -> u8;
}

/// Where the vertices are, and what their columns mean.
#[derive(Default)]
pub(crate) struct TextRows {
    pub starts: Vec<usize>,
    /// One for each column.
    pub names: Vec<String>,
    pub axes: [usize; 3],
    pub normal: Option<[usize; 3]>,
    pub uv: Option<[usize; 2]>,
    /// The column that has a colour in its bits, and whether those are a float's.
    pub packed_colour: Option<(usize, bool)>,
    /// Normals that the file does not have yet go after so many columns.
    pub normal_place: usize,
    pub decimals: i32,
}

impl TextRows {
    /// The numbers in the columns that are wanted, and NaN where there is none. The rest are empty.
    pub fn columns(&self, text: &[u8], syntax: &impl Syntax, is_wanted: impl Fn(usize) -> bool) -> Vec<Vec<f64>> {
        let (mut columns, mut cells) = (vec![Vec::new(); self.names.len()], Vec::new());
        let wanted: Vec<usize> =
            (0..self.names.len()).filter(|&index| !self.axes.contains(&index) && is_wanted(index)).collect();
        for &start in self.starts.iter().filter(|_| !wanted.is_empty()) {
            syntax.split(text, start, &mut cells);
            for &index in &wanted {
                columns[index]
                    .push(cells.get(index).and_then(|cell| syntax.parse(&text[cell.clone()])).unwrap_or(f64::NAN));
            }
        }
        columns
    }

    /// What prints a vertex of the result in the image of a line and its cells. `movement` is in the rows' frame.
    pub fn row_writer<'a>(
        &'a self,
        text: &'a [u8],
        syntax: &'a impl Syntax,
        change: &'a Change,
        movement: Movement<'a>,
    ) -> impl Fn(&mut Vec<u8>, usize, Range<usize>, &[Range<usize>]) + Sync + 'a {
        let has_new = change.old_vertices() < change.positions.len();
        let is_normal = |index: usize| self.normal.is_some_and(|axes| axes.contains(&index));
        let columns = self.columns(text, syntax, |index| has_new || is_normal(index));
        let stored = self.normal.map(|axes| gathered(&columns, axes));
        let fresh = normals::follow_vertices(stored.clone(), change);
        let mixed = change.mix_columns(&columns, |index| &self.names[index], self.uv.filter(|_| has_new));
        let is_whole: Vec<bool> =
            columns.iter().map(|column| !column.iter().any(|value| value.fract().abs() > 0.0)).collect();
        let packed = self.packed_colour.filter(|_| has_new).map(|(index, is_float)| {
            let bits = |&value: &f64| if is_float { (value as f32).to_bits() } else { value as i64 as u32 };
            (index, is_float, change.carry_packed(columns[index].iter().map(bits)))
        });
        let decimals = movement.decimals(self.decimals);

        let added = fresh.clone().filter(|_| stored.is_none());
        let put = move |output: &mut Vec<u8>, vertex: usize, index: usize, old: &[u8]| {
            let among = |axes: [usize; 3]| axes.iter().position(|&axis| axis == index);
            let start = output.len();
            if let Some(axis) = among(self.axes) {
                if differs(movement.old[vertex][axis], movement.new[vertex][axis]) {
                    print_rounded(output, movement.new[vertex][axis], decimals);
                }
            } else if let (Some(axis), Some(stored), Some(fresh)) = (self.normal.and_then(among), &stored, &fresh) {
                if differs(stored[change.source(vertex)][axis], fresh[vertex][axis]) {
                    print_normal(output, fresh[vertex][axis], length(fresh[vertex]));
                }
            } else if let Some((_, is_float, colours)) =
                packed.as_ref().filter(|it| it.0 == index && change.is_new(vertex))
            {
                match is_float {
                    true => print_shortest(output, f32::from_bits(colours[vertex])),
                    false => print_integer(output, colours[vertex]),
                }
            } else if let Some(Some(values)) = mixed.get(index).filter(|_| change.is_new(vertex))
                && values[vertex].is_finite()
            {
                let least =
                    if is_whole[index] && self.uv.is_none_or(|uv| !uv.contains(&index)) { 0 } else { COLOUR_DECIMALS };
                print_rounded(output, values[vertex], numbers::decimals(old).clamp(least, 17));
            }
            if output.len() == start { output.extend_from_slice(old) } else { syntax.respell(output, start) }
        };
        move |output: &mut Vec<u8>, vertex: usize, line: Range<usize>, cells: &[Range<usize>]| {
            let mut at = line.start;
            for (index, cell) in cells.iter().enumerate() {
                output.extend_from_slice(&text[at..cell.start]);
                put(output, vertex, index, &text[cell.clone()]);
                at = cell.end;
                if let Some(added) = added.as_ref().filter(|_| index + 1 == self.normal_place.min(cells.len())) {
                    at = after_cell(text, cell);
                    output.extend_from_slice(&text[cell.end..at]);
                    output.resize(output.len() + self.normal_place - (index + 1), syntax.separator());
                    for value in added[vertex] {
                        output.push(syntax.separator());
                        let start = output.len();
                        print_normal(output, value, 1.0);
                        syntax.respell(output, start);
                    }
                }
            }
            output.extend_from_slice(&text[at..line.end]);
        }
    }

    /// Copies a text whose rows are the cells of a grid, without the new vertices. A point that was dropped
    /// keeps its row, with `vacant` for each coordinate and `added` after its last cell.
    pub fn rewrite_grid(
        &self,
        text: &[u8],
        syntax: &impl Syntax,
        change: &Change,
        write_row: &impl Fn(&mut Vec<u8>, usize, Range<usize>, &[Range<usize>]),
        [vacant, added]: [&str; 2],
    ) -> Vec<u8> {
        let (mut splice, mut cells) = (Splice::new(text), Vec::new());
        for (&start, vertex) in self.starts.iter().zip(change.survivors()) {
            let end = syntax.split(text, start, &mut cells);
            if !change.is_new(vertex as usize) {
                write_row(splice.replace(start..end), vertex as usize, start..end, &cells);
                continue;
            }
            let axes = cells.iter().enumerate().filter(|(index, _)| self.axes.contains(index));
            axes.for_each(|(_, cell)| splice.replace(cell.clone()).extend(vacant.bytes()));
            cells.last().into_iter().for_each(|last| splice.replace(last.end..last.end).extend(added.bytes()));
        }
        splice.finish()
    }

    /// Copies the text up to the last row's end with the result's vertices, and with other `edits`.
    pub fn rewrite<'a>(
        &self,
        text: &'a [u8],
        syntax: &impl Syntax,
        change: &Change,
        mut edits: Vec<Edit>,
    ) -> Splice<'a> {
        let write_row = self.row_writer(text, syntax, change, change.movement());
        edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        let (mut splice, mut cells, mut row, mut end) = (Splice::new(text), Vec::new(), 0, 0);
        let mut end_of = |row: usize| syntax.split(text, self.starts[row], &mut cells);
        let survivors = change.survivors();
        let write_rows = |(rows, _): &(Range<usize>, _), splice: &mut Splice| {
            let mut cells = Vec::new();
            for (&start, &vertex) in self.starts[rows.clone()].iter().zip(&survivors[rows.clone()]) {
                let line = start..syntax.split(text, start, &mut cells);
                let output = splice.replace(line.clone());
                if !change.is_new(vertex as usize) {
                    write_row(output, vertex as usize, line, &cells);
                }
            }
        };
        while let Some(&start) = self.starts.get(row) {
            while let Some((span, new)) = edits.pop_if(|(span, _)| span.start < start) {
                splice.replace(span).extend(new);
            }
            let count = self.starts[row..].partition_point(|&at| edits.last().is_none_or(|(span, _)| at <= span.start));
            end = start;
            let placed = |rows: Range<usize>| {
                let next = end_of(row + rows.end - 1);
                (row + rows.start..row + rows.end, std::mem::replace(&mut end, next)..next)
            };
            let parts: Vec<_> = blocks::of_rows(count).into_iter().map(placed).collect();
            splice.in_parts(&parts, |(_, span)| span.clone(), write_rows);
            row += count;
        }
        let (output, line_end) = (splice.replace(end..end), line_end(text));
        for vertex in change.old_vertices()..change.positions.len() {
            let start = self.starts[change.source(vertex)];
            let end = syntax.split(text, start, &mut cells);
            if output.len() > crate::text::start(text) {
                end_line(output, line_end);
            }
            write_row(output, vertex, start..end, &cells);
            end_line(output, line_end);
        }
        edits.reverse();
        splice.apply(edits);
        splice
    }
}

/// Where a cell ends, with its closing quote if it has one.
pub(crate) fn after_cell(text: &[u8], cell: &Range<usize>) -> usize {
    let is_closed = text[..cell.start].trim_ascii_end().ends_with(b"\"");
    let rest = text[cell.end..].trim_ascii_start();
    if is_closed && rest.starts_with(b"\"") { text.len() - rest.len() + 1 } else { cell.end }
}

/// Some columns, row by row.
pub(crate) fn gathered<const N: usize>(columns: &[Vec<f64>], wanted: [usize; N]) -> Vec<[f64; N]> {
    (0..columns[wanted[0]].len()).map(|row| wanted.map(|index| columns[index][row])).collect()
}
