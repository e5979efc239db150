//! Reads an element's rows on many threads.
//!
//! Only a walk can tell where a row starts, so that is guessed: each has a line of its own, or the size of the first.
//! From the first block that proves the guess wrong, or has a fault, one thread walks on.

use std::ops::Range;

use super::{body::Cursor, header::Element};
use crate::{blocks, error::Fault, scalar::Encoding};

/// Some rows, and the bytes that hold them.
#[derive(Clone)]
pub(super) struct Block {
    pub rows: Range<usize>,
    pub span: Range<usize>,
}

impl Cursor<'_> {
    /// Moves past `element`. `read` walks some rows, and `take` gets what that gives, in their order.
    pub fn in_blocks<T: Send>(
        &mut self,
        element: &Element,
        read: impl Fn(&mut Cursor, Range<usize>) -> Result<T, Fault> + Sync,
        mut take: impl FnMut(Vec<T>),
    ) -> Result<Vec<Block>, Fault> {
        let (whole, mut done) = (*self, Vec::<Block>::new());
        let attempt = |Block { rows, span }: &Block| {
            let mut cursor = Cursor { bytes: whole.bytes.get(..span.end)?, at: span.start, ..whole };
            let found = read(&mut cursor, rows.clone()).ok()?;
            let rest = &cursor.bytes[cursor.at..];
            (if whole.encoding == Encoding::Ascii { rest.trim_ascii() } else { rest }).is_empty().then_some(found)
        };
        for guesses in self.guess(element).chunks(blocks::at_once()) {
            let found: Vec<T> = blocks::map(guesses, attempt).into_iter().map_while(|found| found).collect();
            let count = found.len();
            done.extend_from_slice(&guesses[..count]);
            take(found);
            if count < guesses.len() {
                break;
            }
        }
        let (row, start) = done.last().map_or((0, self.at), |last| (last.rows.end, last.span.end));
        self.at = start;
        take(vec![read(self, row..element.count)?]);
        done.push(Block { rows: row..element.count, span: start..self.at });
        Ok(done)
    }

    /// All blocks but the last.
    fn guess(&self, element: &Element) -> Vec<Block> {
        let mut first = *self;
        if element.rows() <= blocks::ROWS || first.walk_rows(element, 0..1, &[], |_| Ok(())).is_err() {
            return Vec::new();
        }
        let mut guesses: Vec<Block> = if self.encoding == Encoding::Ascii {
            let spans: Vec<_> = blocks::of_lines(self.bytes, self.at).collect();
            let count = |span: &Range<usize>| memchr::memchr_iter(b'\n', self.bytes[span.clone()].trim_ascii()).count();
            let (counts, mut row) = (blocks::map(&spans, count), 0);
            let block = |(span, between): (_, usize)| {
                let next = row + between + 1;
                Block { rows: std::mem::replace(&mut row, next)..next, span }
            };
            spans.into_iter().zip(counts).map(block).collect()
        } else {
            let place = |row: usize| self.at.saturating_add(row.saturating_mul(first.at - self.at));
            let block = |rows: Range<usize>| Block { span: place(rows.start)..place(rows.end), rows };
            blocks::of_rows(element.count).into_iter().map(block).collect()
        };
        guesses.retain(|block| block.rows.end < element.count);
        guesses
    }
}
