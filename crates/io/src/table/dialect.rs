//! How a table parts its cells and spells its numbers.

use std::ops::Range;

use bstr::ByteSlice;

use crate::{
    error::{Fault, quoted},
    numbers,
    text::{self, next_line, span_in},
    text_rows::Syntax,
};

/// So many lines at the start decide how a table is read.
const SAMPLE_LINES: usize = 500;
/// From the least to the most likely to stand within a cell. `None` is any run of blanks.
const SEPARATORS: [Option<u8>; 5] = [Some(b';'), Some(b'\t'), Some(b'|'), Some(b','), None];

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: Option<u8>,
    pub decimal_comma: bool,
}

/// One of the first lines.
pub(super) struct Row<'a> {
    pub start: usize,
    pub cells: Vec<&'a [u8]>,
}

/// Whether a row that starts so is no point, whatever numbers it has: a comment, or a spreadsheet's totals.
pub(super) fn is_comment(first_cell: &[u8]) -> bool {
    const SUMMARIES: [&str; 7] = ["total", "totals", "subtotal", "grand total", "sum", "average", "mean"];
    let label = first_cell.strip_suffix(b":").unwrap_or(first_cell);
    match first_cell {
        // #N/A and #DIV/0! stand for a value that is missing.
        [b'#', b'N', b'/', b'A'] | [b'#', b'A'..=b'Z', b'A'..=b'Z', .., b'!' | b'?'] => false,
        [b'#' | b'%', ..] | [b'/', b'/', ..] => true,
        _ => SUMMARIES.iter().any(|summary| label.eq_ignore_ascii_case(summary.as_bytes())),
    }
}

impl Dialect {
    pub fn detect(text: &[u8]) -> Result<Self, Fault> {
        let candidates = SEPARATORS.map(|separator| {
            let dialect = Self { separator, decimal_comma: false };
            let mut rows = dialect.sample(text);
            rows.retain(|row| dialect.may_be_point(row));
            (dialect, rows)
        });
        let most = candidates.iter().map(|(_, rows)| rows.len()).max().unwrap_or(0);
        let (dialect, rows) = candidates.into_iter().find(|(_, rows)| 2 * rows.len() > most).ok_or_else(|| {
            Fault(
                "line 1: no row has three numbers, for x, y and z, parted by blanks, commas, semicolons or tabs".into(),
            )
        })?;
        dialect.with_decimal_mark(text, &rows)
    }

    /// The first rows that are not empty.
    pub fn sample(self, text: &[u8]) -> Vec<Row<'_>> {
        let (mut at, mut rows, mut cells) = (text::start(text), Vec::new(), Vec::new());
        while at < text.len() && rows.len() < SAMPLE_LINES {
            let start = at;
            at = self.split(text, start, &mut cells);
            if cells.iter().any(|cell| !cell.is_empty()) {
                rows.push(Row { start, cells: cells.iter().map(|cell| &text[cell.clone()]).collect() });
            }
        }
        rows
    }

    /// Whether the row has three numbers in either spelling, and no cell holds several.
    pub fn may_be_point(self, row: &Row) -> bool {
        let is_number = |cell: &[u8]| self.readings(cell).iter().any(Option::is_some);
        let holds_several = |cell: &&[u8]| {
            let words = || text::words(cell, 0..cell.len()).map(|word| &cell[word]);
            let is_grouped = is_number(cell) && cell.find_byteset(".,").is_some();
            self.separator == Some(b'\t') && !is_grouped && words().nth(1).is_some() && words().all(is_number)
        };
        !is_comment(row.cells[0])
            && row.cells.iter().filter(|cell| is_number(cell)).count() >= 3
            && !row.cells.iter().any(holds_several)
    }

    /// With a decimal point, and with a decimal comma.
    fn readings(self, cell: &[u8]) -> [Option<f64>; 2] {
        [false, true].map(|decimal_comma| Self { decimal_comma, ..self }.parse(cell))
    }

    fn with_decimal_mark(self, text: &[u8], rows: &[Row]) -> Result<Self, Fault> {
        let (mut points, mut commas, mut unclear) = (0, 0, None);
        for &cell in rows.iter().flat_map(|row| &row.cells) {
            match self.readings(cell) {
                [Some(_), None] => points += 1,
                [None, Some(_)] => commas += 1,
                [Some(_), Some(_)] if cell.contains(&b',') => unclear = unclear.or(Some(cell)),
                _ => {}
            }
        }
        // Split at its decimal comma, 1,05 leaves a cell that no program writes.
        let is_split = |row: &&Row| {
            let is_fraction = |cell: &&[u8]| matches!(cell, [b'0', b'0'..=b'9', ..]);
            row.cells.len() >= 6 && row.cells.iter().skip(1).step_by(2).take(3).any(is_fraction)
        };
        let fault = |cell: &[u8], cause: &str| Fault::on_line(text, span_in(text, cell).start, cause);
        match unclear.filter(|_| points + commas == 0) {
            // Semicolons are chosen where the comma is taken.
            Some(_) if self.separator == Some(b';') => Ok(Self { decimal_comma: true, ..self }),
            Some(cell) => {
                let cause = "may have a decimal comma or a thousands separator; save the file with decimal points";
                Err(fault(cell, &format!("{} {cause}", quoted(cell))))
            }
            None => match rows.iter().find(is_split).filter(|_| points + commas == 0 && self.separator == Some(b',')) {
                Some(row) => Err(fault(
                    row.cells[0],
                    "commas seem to part both cells and decimals; save the file with decimal points",
                )),
                None => Ok(Self { decimal_comma: commas > points, ..self }),
            },
        }
    }

    /// A number as spreadsheets show it: with a decimal comma, groups of thousands or a real minus.
    #[cold]
    fn parse_formatted(self, cell: &[u8]) -> Option<f64> {
        let cell = str::from_utf8(cell).ok()?.trim().replace('−', "-");
        let (mark, other) = if self.decimal_comma { (',', '.') } else { ('.', ',') };
        let (whole, fraction) = cell.split_once(mark).unwrap_or((&cell, "0"));
        let is_gap = |c: char| c == other || "'’\u{a0}\u{202f}".contains(c) || c == ' ' && self.separator != Some(b',');
        let groups: Vec<&str> = whole.trim_start_matches(['-', '+']).split(is_gap).collect();
        let is_digits = |group: &&str| group.bytes().all(|byte| byte.is_ascii_digit());
        let is_grouped = matches!(groups[0].as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && groups[1..].iter().all(|group| group.len() == 3)
            && groups.iter().all(is_digits);
        let is_sound =
            (groups.len() == 1 || is_grouped) && !fraction.is_empty() && cell.contains(|c: char| c.is_ascii_digit());
        is_sound.then(|| fast_float2::parse(format!("{}.{fraction}", whole.replace(is_gap, ""))).ok())?
    }
}

/// Where the quoted cell that starts at `at` has its closing quote.
fn closing_quote(text: &[u8], at: usize) -> Option<usize> {
    let mut at = (text.get(at) == Some(&b'"')).then_some(at + 1)?;
    loop {
        at += text[at..].find_byte(b'"')?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

impl Syntax for Dialect {
    /// The cells are without their quotes and outer blanks.
    #[inline]
    fn split(&self, text: &[u8], mut at: usize, cells: &mut Vec<Range<usize>>) -> usize {
        let is_blank = |byte: u8| matches!(byte, b' ' | b'\t') && Some(byte) != self.separator;
        let is_line_end = |at: usize| matches!(text.get(at), None | Some(b'\n' | b'\r'));
        let is_end = |at: usize| is_line_end(at) || self.separator.map_or(is_blank(text[at]), |mark| text[at] == mark);
        let skip_blanks = |at: usize| at + text[at..].iter().take_while(|&&byte| is_blank(byte)).count();
        cells.clear();
        loop {
            at = skip_blanks(at);
            if self.separator.is_none() && is_line_end(at) {
                return next_line(text, at);
            }
            // A lone quote at the end of a line is a ditto mark.
            let closing = closing_quote(text, at).filter(|_| !is_line_end(at + 1));
            let cell = match closing.filter(|&end| is_end(end + 1) || is_end(skip_blanks(end + 1))) {
                Some(end) => std::mem::replace(&mut at, skip_blanks(end + 1)) + 1..end,
                None => {
                    let start = at;
                    while !is_end(at) {
                        at += 1;
                    }
                    start..at
                }
            };
            cells.push(span_in(text, text[cell].trim_ascii()));
            if self.separator.is_some() {
                if is_line_end(at) {
                    return next_line(text, at);
                }
                at += 1;
            }
        }
    }

    #[inline]
    fn parse(&self, cell: &[u8]) -> Option<f64> {
        let (mut buffer, has_marks) = ([0; 32], self.decimal_comma && cell.find_byteset(".,").is_some());
        let plain = match buffer.get_mut(..cell.len()) {
            _ if !has_marks => numbers::parse(cell),
            Some(buffer) if !cell.contains(&b'.') && !cell.ends_with(b",") => {
                buffer.iter_mut().zip(cell).for_each(|(to, &byte)| *to = if byte == b',' { b'.' } else { byte });
                numbers::parse(buffer)
            }
            _ => None,
        };
        plain.or_else(|| cell.iter().any(u8::is_ascii_digit).then(|| self.parse_formatted(cell))?)
    }

    fn respell(&self, output: &mut Vec<u8>, start: usize) {
        if let Some(point) = self.decimal_comma.then(|| output[start..].find_byte(b'.')).flatten() {
            output[start + point] = b',';
            if self.separator == Some(b',') && !output[..start].trim_ascii_end().ends_with(b"\"") {
                output.insert(start, b'"');
                output.push(b'"');
            }
        }
    }

    fn separator(&self) -> u8 {
        self.separator.unwrap_or(b' ')
    }
}
