//! Splits OBJ text into statements and words, without decoding it: names need not be UTF-8.

use std::ops::Range;

use bstr::ByteSlice;

use crate::{error::Fault, numbers, text::BYTE_ORDER_MARK};

pub(super) struct Scanner<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub saw_comment: bool,
    in_statement: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self::of_part(text, 0..text.len())
    }

    /// The `part` must be whole statements. Places still count from the start of the text.
    pub fn of_part(text: &'a [u8], part: Range<usize>) -> Self {
        Self { text: &text[..part.end], at: part.start, saw_comment: false, in_statement: false }
    }

    /// Skips what is left of this statement, and returns the keyword of the next.
    #[inline]
    pub fn statement(&mut self) -> Option<&'a [u8]> {
        if std::mem::replace(&mut self.in_statement, true) {
            self.finish();
        }
        loop {
            self.at += self.text[self.at..].iter().position(|byte| !byte.is_ascii_whitespace())?;
            // Not only at the start, since files get joined end to end.
            if self.text[self.at..].starts_with(BYTE_ORDER_MARK) {
                self.at += BYTE_ORDER_MARK.len();
            } else if let Some(span) = self.word() {
                return Some(&self.text[span]);
            }
        }
    }

    /// Moves to the line end that closes this statement.
    #[inline]
    pub fn finish(&mut self) {
        let rest = &self.text[self.at..];
        if rest.first() != Some(&b'\n') {
            let line = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
            if line.trim_ascii_end().ends_with(b"\\") {
                while self.word().is_some() {}
            } else {
                self.at += line.len();
            }
        }
    }

    /// The next word of this statement, across continued lines and up to any comment.
    #[inline]
    pub fn word(&mut self) -> Option<Range<usize>> {
        loop {
            match *self.text.get(self.at)? {
                b' ' | b'\t' | 0x0c => self.at += 1,
                b'\n' | b'\r' => return None,
                b'#' => {
                    self.saw_comment = true;
                    self.at = self.line_end();
                }
                b'\\' if continuation(self.text, self.at).is_some() => self.at = continuation(self.text, self.at)?,
                _ => break,
            }
        }
        let start = self.at;
        self.at += 1;
        while let Some(&byte) = self.text.get(self.at) {
            let ends = match byte {
                b'-'..=b'9' => false,
                // 1.#QNAN is one word, not 1 and a comment.
                b'#' => self.text[self.at - 1] != b'.',
                b'\\' => continuation(self.text, self.at).is_some(),
                _ => byte.is_ascii_whitespace(),
            };
            if ends {
                break;
            }
            self.at += 1;
        }
        Some(start..self.at)
    }

    /// The next word as a number, or `None` at the end of the statement.
    #[inline]
    pub fn number(&mut self) -> Result<Option<(f64, &'a [u8])>, Fault> {
        let Some(span) = self.word() else {
            return Ok(None);
        };
        let word = &self.text[span];
        let value = numbers::parse(word).ok_or_else(|| self.fault(numbers::complaint(word)))?;
        Ok(Some((value, word)))
    }

    /// The rest of the line as one name, which may hold blanks and `#`.
    pub fn name(&mut self) -> Option<Range<usize>> {
        let start = self.word()?.start;
        let line = &self.text[start..self.line_end()];
        // 3ds Max names its materials like "Material #25".
        let comment = line.find_iter(" #").find(|&at| !line.get(at + 2).is_some_and(u8::is_ascii_digit));
        let name = line[..comment.unwrap_or(line.len())].trim_ascii_end();
        self.at = start + name.strip_suffix(b"\\").unwrap_or(name).trim_ascii_end().len();
        Some(start..self.at)
    }

    /// Whether the text stops here, without even a line end.
    pub fn is_cut_short(&self) -> bool {
        self.at == self.text.len()
    }

    #[cold]
    pub fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        let hint = if self.is_cut_short() { "; the file ends here and may be cut short" } else { "" };
        Fault::on_line(self.text, self.at, format_args!("{cause}{hint}"))
    }

    fn line_end(&self) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text[self.at..]).map_or(self.text.len(), |end| self.at + end)
    }
}

/// Where the next line starts, if the backslash at `at` is the last thing on its line.
fn continuation(text: &[u8], at: usize) -> Option<usize> {
    let end = at + 1 + text[at + 1..].iter().position(|byte| !matches!(byte, b' ' | b'\t'))?;
    match text[end..] {
        [b'\r', b'\n', ..] => Some(end + 2),
        [b'\r' | b'\n', ..] => Some(end + 1),
        _ => None,
    }
}

/// The position, UV and normal numbers of a corner such as `3`, `3/1`, `3//2` or `-1/-1/-1`.
/// A missing one is 0, which OBJ does not use.
#[inline]
pub(super) fn corner(word: &[u8]) -> Option<[i64; 3]> {
    let (mut numbers, mut slot, mut sign, mut digits) = ([0i64; 3], 0, 1, 0);
    for &byte in word {
        match byte {
            b'0'..=b'9' if digits < 18 => {
                numbers[slot] = numbers[slot] * 10 + sign * i64::from(byte - b'0');
                digits += 1;
            }
            b'/' if slot < 2 => (slot, sign, digits) = (slot + 1, 1, 0),
            b'-' if digits == 0 => sign = -1,
            b'+' if digits == 0 => {}
            _ => return None,
        }
    }
    Some(numbers)
}
