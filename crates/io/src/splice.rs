//! Copies a file while replacing some of its spans.

use std::ops::Range;

/// What replaces a span.
pub(crate) type Edit = (Range<usize>, Vec<u8>);

pub(crate) struct Splice<'a> {
    source: &'a [u8],
    copied: usize,
    output: Vec<u8>,
}

impl<'a> Splice<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        // Text grows by a digit or two per number; pages that stay unused cost nothing.
        let output = Vec::with_capacity(source.len() + source.len() / 4);
        Self { source, copied: 0, output }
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
        self.output.extend_from_slice(&self.source[self.copied..]);
        self.output
    }
}
