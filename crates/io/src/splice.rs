//! Copies a file while replacing some of its spans.

use std::ops::Range;

use crate::blocks;

/// What replaces a span.
pub(crate) type Edit = (Range<usize>, Vec<u8>);

pub(crate) struct Splice<'a> {
    source: &'a [u8],
    copied: usize,
    output: Vec<u8>,
}

impl<'a> Splice<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self::of_part(source, 0..source.len())
    }

    /// Spans still count from the start of the `source`.
    pub fn of_part(source: &'a [u8], part: Range<usize>) -> Self {
        // Text grows by a digit or two per number; pages that stay unused cost nothing.
        let output = Vec::with_capacity(part.len() + part.len() / 4);
        Self { source: &source[..part.end], copied: part.start, output }
    }

    /// Lets `edit` work on all the `parts` at once. Each one's `span` must start where the last one's ends.
    pub fn in_parts<T: Sync>(
        &mut self,
        parts: &[T],
        span: impl Fn(&T) -> Range<usize> + Sync,
        edit: impl Fn(&T, &mut Splice) + Sync,
    ) {
        let (Some((first, last)), source) = (parts.first().zip(parts.last()), self.source) else { return };
        blocks::write(self.replace(span(first).start..span(last).end), parts, |part| {
            let mut splice = Splice::of_part(source, span(part));
            edit(part, &mut splice);
            splice.finish()
        });
    }

    /// Drops `span` and returns the buffer to append its replacement to. Spans must ascend.
    #[inline]
    pub fn replace(&mut self, span: Range<usize>) -> &mut Vec<u8> {
        if span.start != self.copied {
            self.output.extend_from_slice(&self.source[self.copied..span.start]);
        }
        self.copied = span.end;
        &mut self.output
    }

    /// Makes edits that are in any order, and do not overlap.
    pub fn apply(&mut self, mut edits: Vec<Edit>) {
        edits.sort_by_key(|(span, _)| span.start);
        for (span, text) in edits {
            self.replace(span).extend(text);
        }
    }

    /// Copies up to `end`, and hands over all that has been written since the last call.
    pub fn take(&mut self, end: usize) -> std::vec::Drain<'_, u8> {
        self.replace(end..end).drain(..)
    }

    pub fn finish(mut self) -> Vec<u8> {
        blocks::append(&mut self.output, self.source[self.copied..].chunks(blocks::BYTES));
        self.output
    }
}
