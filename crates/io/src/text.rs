//! Lines and words of text that is never decoded: names need not be UTF-8.

use std::ops::Range;

/// The UTF-8 byte order mark, which Windows editors put before the first line.
pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// How the first line of `text` ends.
pub(crate) fn line_end(text: &[u8]) -> &'static [u8] {
    match memchr::memchr2(b'\n', b'\r', text).map(|at| &text[at..]) {
        Some([b'\r', b'\n', ..]) => b"\r\n",
        Some([b'\r', ..]) => b"\r",
        _ => b"\n",
    }
}

/// Where the line after that of `at` starts.
#[inline]
pub(crate) fn next_line(text: &[u8], at: usize) -> usize {
    match memchr::memchr2(b'\n', b'\r', &text[at..]) {
        Some(end) => at + end + if text[at + end..].starts_with(b"\r\n") { 2 } else { 1 },
        None => text.len(),
    }
}

/// Ends the last line, if it is open, so that another can follow.
#[inline]
pub(crate) fn end_line(output: &mut Vec<u8>, line_end: &[u8]) {
    if !matches!(output.last(), None | Some(b'\n' | b'\r')) {
        output.extend_from_slice(line_end);
    }
}

/// The words of `text` within `span`.
#[inline]
pub(crate) fn words(text: &[u8], span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[span].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(|word| span_in(text, word))
}

/// Where the text starts, after any byte order mark.
pub(crate) fn start(text: &[u8]) -> usize {
    if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
}

/// Where `part`, a slice of `whole`, lies in it.
#[inline]
pub(crate) fn span_in(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// A name as one word that cannot end a line, start a comment or leave a folder.
pub(crate) fn one_word(name: &str) -> String {
    let word = name.trim().replace(|c: char| c.is_whitespace() || c.is_control() || "#\\/".contains(c), "_");
    if word.is_empty() { "unnamed".into() } else { word }
}
