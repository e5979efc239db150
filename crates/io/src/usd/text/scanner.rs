//! The words, strings and brackets of USD text.

use std::{fmt::Display, ops::Range};

use bstr::ByteSlice;

use crate::{
    error::{Fault, quoted},
    text::next_line,
    usd::{layer::DEEPEST, value::Word},
};

const LONGEST_PATH: usize = 4096;

pub(super) struct Scanner<'a> {
    pub text: &'a [u8],
    pub at: usize,
    /// The path of the prim that is being read, from which relative ones start.
    pub anchor: Vec<Word>,
    pub asset_spans: Vec<(Range<usize>, Word)>,
    depth: usize,
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | 0x80..)
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at, anchor: Vec::new(), asset_spans: Vec::new(), depth: 0 }
    }

    #[cold]
    pub fn fault(&self, cause: impl Display) -> Fault {
        Fault::on_line(self.text, self.at, cause)
    }

    #[cold]
    pub fn expected(&mut self, what: &str) -> Fault {
        match self.peek().and_then(|_| self.rest().split(u8::is_ascii_whitespace).next()) {
            Some(found) => self.fault(format!("{} stands where {what} should", quoted(found))),
            None => self.fault("the file is cut short"),
        }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The next byte after blanks and comments.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.rest() {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => self.at += 1,
                [b'#', ..] | [b'/', b'/', ..] => self.at = next_line(self.text, self.at),
                [b'/', b'*', ..] => self.at += self.rest().find("*/").map_or(self.rest().len(), |end| end + 2),
                _ => return self.rest().first().copied(),
            }
        }
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == Some(byte);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("\"{}\"", char::from(byte)))) }
    }

    fn next_name(&mut self) -> &'a [u8] {
        self.peek();
        &self.rest()[..self.rest().iter().take_while(|&&byte| is_name_byte(byte)).count()]
    }

    pub fn name(&mut self) -> Result<&'a str, Fault> {
        let name = str::from_utf8(self.next_name()).ok().filter(|name| !name.is_empty());
        name.inspect(|name| self.at += name.len()).ok_or_else(|| self.expected("a name"))
    }

    /// Which of the keywords comes next, if any.
    pub fn keyword(&mut self, keywords: &[&str]) -> Option<usize> {
        let name = self.next_name();
        keywords.iter().position(|it| !it.is_empty() && it.as_bytes() == name).inspect(|_| self.at += name.len())
    }

    /// Reads entries between two brackets. Commas and semicolons may follow each.
    #[inline]
    pub fn within(
        &mut self,
        [open, close]: [u8; 2],
        mut entry: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.expect(open)?;
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(self.fault("it is nested too deeply"));
        }
        while !self.eat(close) {
            entry(self)?;
            let _ = self.eat(b',') || self.eat(b';');
        }
        self.depth -= 1;
        Ok(())
    }

    pub fn is_at_string(&mut self) -> bool {
        matches!(self.peek(), Some(b'"' | b'\''))
    }

    pub fn string(&mut self) -> Result<Word, Fault> {
        if !self.is_at_string() {
            return Err(self.expected("a string"));
        }
        let triple = [self.rest()[0]; 3];
        let (quote, mut bytes) =
            (if self.rest().starts_with(&triple) { &triple[..] } else { &triple[..1] }, Vec::new());
        self.at += quote.len();
        while !self.rest().starts_with(quote) {
            let coded = |digits: &[u8], most: usize, radix: u32| {
                let digits = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
                digits.fold((0u8, 0), |(byte, count), digit| ((u32::from(byte) * radix + digit) as u8, count + 1))
            };
            let (byte, length) = match self.rest() {
                [] => return Err(self.fault("the file is cut short within a string")),
                [b'\\', b'x', digits @ ..] => (coded(digits, 2, 16).0, 2 + coded(digits, 2, 16).1),
                [b'\\', b'0'..=b'7', ..] => (coded(&self.rest()[1..], 3, 8).0, 1 + coded(&self.rest()[1..], 3, 8).1),
                [b'\\', letter, ..] => (b"abtnvfr".find_byte(*letter).map_or(*letter, |at| 7 + at as u8), 2),
                [byte, ..] => (*byte, 1),
            };
            bytes.push(byte);
            self.at += length;
        }
        self.at += quote.len();
        Ok(bytes.to_str_lossy().into())
    }

    /// The name of a file.
    pub fn asset(&mut self) -> Result<Word, Fault> {
        self.expect(b'@')?;
        let (start, mark) = (self.at - 1, if self.rest().starts_with(b"@@") { "@@@" } else { "@" });
        let inner = &self.text[start + mark.len()..];
        let mut ends = inner.find_iter(mark).filter(|&end| mark == "@" || !inner[..end].ends_with(b"\\"));
        let end = ends.next().ok_or_else(|| self.fault("the name of a file does not end"))?;
        // A name in three marks may itself end in one or two.
        let end = end + inner[end + mark.len()..].iter().take(mark.len() - 1).take_while(|&&byte| byte == b'@').count();
        let name = Word::from(inner[..end].replace("\\@@@", "@@@").to_str_lossy());
        self.at = start + end + 2 * mark.len();
        self.asset_spans.push((start..self.at, name.clone()));
        Ok(name)
    }

    /// The path of a prim or property, made absolute unless it is empty.
    pub fn path(&mut self) -> Result<Word, Fault> {
        self.expect(b'<')?;
        let end = self.rest().iter().take(LONGEST_PATH).position(|&byte| byte == b'>');
        let path = self.rest()[..end.ok_or_else(|| self.fault("a path does not end"))?].to_str_lossy();
        self.at += end.unwrap_or_default() + 1;
        if path.is_empty() || path.starts_with('/') {
            return Ok(path.into());
        }
        let mut parts: Vec<&str> = self.anchor.iter().map(|part| &**part).collect();
        for part in path.split('/').filter(|&part| part != ".") {
            if part == ".." { _ = parts.pop() } else { parts.push(part) }
        }
        Ok(format!("/{}", parts.join("/")).replace("/.", ".").into())
    }

    /// Passes over a value of any kind.
    pub fn skip_value(&mut self) -> Result<(), Fault> {
        let entry = |scanner: &mut Self| match b":=&".iter().any(|&byte| scanner.eat(byte)) {
            true => Ok(()),
            false => scanner.skip_value(),
        };
        match self.peek() {
            Some(b'(') => self.within(*b"()", entry),
            Some(b'[') => self.within(*b"[]", entry),
            Some(b'{') => self.within(*b"{}", entry),
            Some(b'"' | b'\'') => self.string().map(drop),
            Some(b'@') => self.asset().map(drop),
            Some(b'<') => self.path().map(drop),
            _ => match self.rest().iter().take_while(|&&byte| is_name_byte(byte) || b"+-.".contains(&byte)).count() {
                0 => Err(self.expected("a value")),
                length => {
                    self.at += length;
                    Ok(())
                }
            },
        }
    }
}
