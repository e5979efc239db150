//! Walks the rows of an element, in text or binary.

use std::ops::Range;

use super::header::{Element, Property};
use crate::{
    error::Fault,
    numbers,
    scalar::{Encoding, Scalar},
};

const CUT_SHORT: &str = "the file is cut short: it ends before the data that its header declares";

/// One value of a property that the caller asked for.
pub(super) struct Cell {
    pub row: usize,
    /// The property's position among those asked for.
    pub column: usize,
    pub value: f64,
    pub span: Range<usize>,
    /// For a list, how many of its values follow this cell. Its length comes first, as a cell too.
    pub remaining: usize,
    pub is_length: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub encoding: Encoding,
    pub at: usize,
}

impl Cursor<'_> {
    /// Refuses a count that the rest of the file cannot hold, before memory is taken for it.
    pub fn check_room(&self, element: &Element) -> Result<(), Fault> {
        let sizes = element.properties.iter().map(|property| match self.encoding {
            Encoding::Ascii => 2,
            _ => property.length.unwrap_or(property.scalar).size(),
        });
        let left = self.bytes.len() - self.at;
        // Text may lack its last line end.
        if element.count.saturating_mul(sizes.sum()) <= left + usize::from(self.encoding == Encoding::Ascii) {
            return Ok(());
        }
        Err(Fault(format!(
            "byte {}: the header declares {} {} rows, but only {left} bytes follow; the file is cut short or the count is wrong",
            self.at, element.count, element.name
        )))
    }

    /// Moves past `element`, giving `visit` each value of the `wanted` properties in file order.
    /// An error from `visit` is a cause, to which the place is added.
    #[inline]
    pub fn walk(
        &mut self,
        element: &Element,
        wanted: &[usize],
        visit: impl FnMut(Cell) -> Result<(), String>,
    ) -> Result<(), Fault> {
        self.walk_rows(element, 0..element.count, wanted, visit)
    }

    /// The same for some `rows`, at the first of which it stands.
    #[inline]
    pub fn walk_rows(
        &mut self,
        element: &Element,
        rows: Range<usize>,
        wanted: &[usize],
        mut visit: impl FnMut(Cell) -> Result<(), String>,
    ) -> Result<(), Fault> {
        if element.properties.is_empty() {
            return Ok(());
        }
        let columns: Vec<_> =
            (0..element.properties.len()).map(|index| wanted.iter().position(|&w| w == index)).collect();
        for row in rows {
            let start = self.at;
            self.row(element, &columns, row, &mut visit).map_err(|cause| self.fault(element, row, start, &cause))?;
        }
        Ok(())
    }

    /// The values of the `wanted` properties in so many rows, NaN where they are garbled. Other properties get none.
    /// The element must have been walked before.
    pub fn columns(&mut self, element: &Element, rows: usize, wanted: &[bool]) -> Vec<Vec<f64>> {
        let mut columns = vec![Vec::new(); element.properties.len()];
        for _ in 0..rows {
            for ((property, column), &is_wanted) in element.properties.iter().zip(&mut columns).zip(wanted) {
                match is_wanted {
                    true => column.push(self.value(property.scalar).map_or(f64::NAN, |cell| cell.0)),
                    false => drop(self.pass(property)),
                }
            }
        }
        columns
    }

    /// Moves past one value or list of an element that has been walked before, and gives its place.
    #[inline]
    pub fn pass(&mut self, property: &Property) -> Range<usize> {
        let (count, first) = match (property.length, self.encoding) {
            (Some(length), _) => self.value(length).unwrap_or_default(),
            (None, Encoding::Ascii) => (0.0, self.word().unwrap_or_default()),
            (None, _) => (1.0, self.at..self.at),
        };
        self.skip(property.scalar, count as usize).ok();
        first.start..self.at
    }

    /// Refuses text with more rows than were declared, as every later row was then misread.
    pub fn check_end(&mut self) -> Result<(), Fault> {
        match (self.encoding == Encoding::Ascii).then(|| self.word()).flatten() {
            Some(span) if numbers::parse(&self.bytes[span.clone()]).is_some() => Err(Fault::on_line(
                self.bytes,
                span.start,
                "more rows follow than the header declares; its count is wrong",
            )),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn row(
        &mut self,
        element: &Element,
        columns: &[Option<usize>],
        row: usize,
        visit: &mut impl FnMut(Cell) -> Result<(), String>,
    ) -> Result<(), String> {
        for (property, &column) in element.properties.iter().zip(columns) {
            let mut count = 1;
            if let Some(scalar) = property.length {
                let (value, span) = self.value(scalar)?;
                count = value as u32 as usize;
                if count as f64 != value {
                    return Err(format!("{value} is not a valid count for the list {}", property.name));
                }
                if let Some(column) = column {
                    visit(Cell { row, column, value, span, remaining: count, is_length: true })?;
                }
            }
            let Some(column) = column else {
                self.skip(property.scalar, count)?;
                continue;
            };
            for remaining in (0..count).rev() {
                let (value, span) = self.value(property.scalar)?;
                visit(Cell { row, column, value, span, remaining, is_length: false })?;
            }
        }
        if self.encoding == Encoding::Ascii {
            // A row may wrap, but one that stops in mid-line has slipped against the header.
            let next = self.bytes[self.at..].iter().find(|byte| !matches!(byte, b' ' | b'\t'));
            if !matches!(next, None | Some(b'\r' | b'\n' | b'#')) {
                return Err("the number of values is not what the header declares".into());
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, scalar: Scalar) -> Result<(f64, Range<usize>), String> {
        if self.encoding == Encoding::Ascii {
            return self.text_value();
        }
        let (value, size) = scalar.decode(&self.bytes[self.at..], self.encoding).ok_or(CUT_SHORT)?;
        self.at += size;
        Ok((value, self.at - size..self.at))
    }

    fn text_value(&mut self) -> Result<(f64, Range<usize>), String> {
        let span = self.word().ok_or(CUT_SHORT)?;
        let word = &self.bytes[span.clone()];
        Ok((numbers::parse(word).ok_or_else(|| numbers::complaint(word))?, span))
    }

    #[inline]
    fn skip(&mut self, scalar: Scalar, count: usize) -> Result<(), String> {
        if self.encoding == Encoding::Ascii {
            return (0..count).try_for_each(|_| self.word().map(drop).ok_or_else(|| CUT_SHORT.into()));
        }
        let end = self.at.saturating_add(count.saturating_mul(scalar.size()));
        self.at = Some(end).filter(|&end| end <= self.bytes.len()).ok_or(CUT_SHORT)?;
        Ok(())
    }

    #[inline]
    fn word(&mut self) -> Option<Range<usize>> {
        loop {
            let start = self.at + self.bytes[self.at..].iter().position(|byte| !byte.is_ascii_whitespace())?;
            let rest = &self.bytes[start..];
            if rest[0] != b'#' {
                self.at = start + rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
                return Some(start..self.at);
            }
            // Not in the standard, but files written by hand have such remarks.
            self.at = start + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        }
    }

    #[cold]
    fn fault(&self, element: &Element, row: usize, start: usize, cause: &str) -> Fault {
        let cause = format!("{} {} of {}: {cause}", element.name, row + 1, element.count);
        match self.encoding {
            Encoding::Ascii => {
                Fault::on_line(self.bytes, self.bytes.len() - self.bytes[start..].trim_ascii_start().len(), cause)
            }
            _ => Fault(format!("byte {start}: {cause}")),
        }
    }
}
