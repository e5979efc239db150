//! Reads a stretch of a table that has nothing but points, on many threads.

use std::ops::Range;

use super::dialect::{Dialect, is_comment};
use crate::{blocks, text_rows::Syntax, vector::Vector};

pub(super) struct PlainRows<'a> {
    pub text: &'a [u8],
    pub dialect: Dialect,
    pub axes: [usize; 3],
    /// The cells in each row.
    pub width: usize,
}

impl PlainRows<'_> {
    /// Appends the next points and where their rows start. Returns where it stopped, and how far it looked.
    pub fn read(&self, start: usize, positions: &mut Vec<Vector>, starts: &mut Vec<usize>) -> (usize, usize) {
        let spans: Vec<_> = blocks::of_lines(self.text, start).take(blocks::at_once()).collect();
        let mut found = blocks::map(&spans, |span| self.block(span.clone()));
        let whole = found.iter().zip(&spans).take_while(|((.., stop), span)| *stop == span.end).count();
        found.truncate(whole + 1);
        blocks::append(positions, found.iter().map(|block| &block.0));
        blocks::append(starts, found.iter().map(|block| &block.1));
        (found.last().map_or(start, |block| block.2), spans.last().map_or(start, |span| span.end))
    }

    fn block(&self, Range { mut start, end }: Range<usize>) -> (Vec<Vector>, Vec<usize>, usize) {
        let (mut positions, mut starts, mut cells) = (Vec::new(), Vec::new(), Vec::new());
        while start < end {
            let next = self.dialect.split(self.text, start, &mut cells);
            let cells = without_empty_end(&cells);
            let value = |column: usize| self.dialect.parse(&self.text[cells.get(column)?.clone()]);
            let [Some(x), Some(y), Some(z)] = self.axes.map(value) else { break };
            if cells.len() != self.width || is_comment(&self.text[cells[0].clone()]) {
                break;
            }
            positions.push([x, y, z]);
            starts.push(std::mem::replace(&mut start, next));
        }
        (positions, starts, start)
    }
}

pub(super) fn without_empty_end(cells: &[Range<usize>]) -> &[Range<usize>] {
    &cells[..cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)]
}
