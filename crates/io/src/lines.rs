//! Steps through the lines of a text that have values.

use std::ops::Range;

use crate::{error::Fault, numbers, text, text_rows::Syntax};

/// Blanks part the values. Nothing is quoted, so a row never runs past its line.
pub(crate) struct Blanks;

impl Syntax for Blanks {
    #[inline]
    fn split(&self, text: &[u8], at: usize, cells: &mut Vec<Range<usize>>) -> usize {
        let next = text::next_line(text, at);
        cells.clear();
        cells.extend(text::words(text, at..next));
        next
    }

    fn parse(&self, cell: &[u8]) -> Option<f64> {
        numbers::parse(cell)
    }

    fn separator(&self) -> u8 {
        b' '
    }
}

pub(crate) struct Lines<'a, S> {
    pub text: &'a [u8],
    /// Where the current line starts, and the next.
    pub start: usize,
    pub next: usize,
    pub cells: Vec<Range<usize>>,
    syntax: S,
}

impl<'a, S: Syntax> Lines<'a, S> {
    pub fn new(text: &'a [u8], syntax: S) -> Self {
        Self { text, start: 0, next: text::start(text), cells: Vec::new(), syntax }
    }

    /// Moves to the next line that has values, and says whether there is one.
    pub fn advance(&mut self) -> bool {
        self.cells.clear();
        while self.cells.is_empty() && self.next < self.text.len() {
            self.start = self.next;
            self.next = self.syntax.split(self.text, self.start, &mut self.cells);
        }
        !self.cells.is_empty()
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::on_line(self.text, self.start, cause)
    }
}
