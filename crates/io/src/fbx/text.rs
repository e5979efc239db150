//! Text FBX, read into the tree that a binary file has.

use super::{
    binary::File,
    node::{MOST_DEPTH, Node, Property},
    text_types::{self, Token},
};
use crate::{
    error::{Fault, quoted},
    text::{self, next_line},
};

pub(super) fn parse(text: &[u8]) -> Result<File<'_>, Fault> {
    let mut parser = Parser { text, at: text::start(text) };
    let mut records = Vec::new();
    while parser.peek().is_some() {
        records.push(parser.record(b"", 0)?);
        // Older versions differ too much to go on.
        super::check_version(version(&records).unwrap_or(u32::MAX))?;
    }
    let version =
        version(&records).ok_or_else(|| Fault("line 1: not an FBX file, as it gives no FBXVersion".into()))?;
    Ok(File::new(version, records))
}

fn version(records: &[Node]) -> Option<u32> {
    Some(records.first()?.child("FBXVersion")?.number(0)? as u32)
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Parser<'a> {
    fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::on_line(self.text, self.at, cause)
    }

    fn unexpected(&self, expected: &str) -> Fault {
        match &self.text[self.at..next_line(self.text, self.at)] {
            [] => self.fault(format!("the file is cut short: it ends before {expected}")),
            rest => self.fault(format!("expected {expected}, found {}", quoted(rest.trim_ascii()))),
        }
    }

    /// The next byte that is no blank and in no comment.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                b';' => self.at = next_line(self.text, self.at),
                byte if byte.is_ascii_whitespace() => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// The next word, if it is a record's name exactly when that is wanted.
    #[inline]
    fn word(&mut self, is_name: bool) -> Option<&'a [u8]> {
        self.peek()?;
        let rest = &self.text[self.at..];
        let is_end = |byte: &u8| matches!(byte, 0..=b' ' | b',' | b':' | b';' | b'{' | b'}' | b'"');
        let length = rest.iter().position(is_end).unwrap_or(rest.len());
        (length > 0 && (rest.get(length) == Some(&b':')) == is_name).then(|| {
            self.at += length + usize::from(is_name);
            &rest[..length]
        })
    }

    fn token(&mut self) -> Result<Option<Token<'a>>, Fault> {
        if !self.eat(b'"') {
            return Ok(self.word(false).map(Token::Word));
        }
        let rest = &self.text[self.at..];
        let length = memchr::memchr(b'"', rest).ok_or_else(|| self.fault("the file is cut short within a string"))?;
        self.at += length + 1;
        Ok(Some(Token::Quoted(&rest[..length])))
    }

    fn record(&mut self, parent: &[u8], depth: usize) -> Result<Node<'a>, Fault> {
        let name = self.word(true).filter(|name| name.len() < 256).ok_or_else(|| self.unexpected("a record's name"))?;
        if depth > MOST_DEPTH {
            return Err(self.fault("its records are nested too deeply"));
        }
        let mut node = Node { name, ..Node::default() };
        if self.eat(b'*') {
            node.properties.push(self.array(name)?);
            return Ok(node);
        }
        // Embedded pictures start with a comma.
        self.eat(b',');
        let mut tokens = Vec::new();
        while let Some(token) = self.token()? {
            tokens.push(token);
            if !self.eat(b',') {
                break;
            }
        }
        node.properties = text_types::properties(parent, name, &tokens).map_err(|cause| self.fault(cause))?;
        node.is_block = self.eat(b'{');
        while node.is_block && !self.eat(b'}') {
            node.children.push(self.record(name, depth + 1)?);
        }
        Ok(node)
    }

    /// What follows the star in `*3 { a: 1,2,3 }`.
    fn array(&mut self, name: &[u8]) -> Result<Property<'a>, Fault> {
        let declared = self.word(false).and_then(|word| str::from_utf8(word).ok()?.parse::<usize>().ok());
        let declared = declared.filter(|_| self.eat(b'{')).ok_or_else(|| self.unexpected("an array's size"))?;
        self.word(true);
        let rest = &self.text[self.at..];
        let mut array = text_types::ArrayBuilder::new(name, &rest[..memchr::memchr(b'}', rest).unwrap_or(0)]);
        while let Some(word) = self.word(false) {
            array.push(word).map_err(|cause| self.fault(cause))?;
            self.eat(b',');
        }
        if !self.eat(b'}') {
            return Err(self.unexpected("the end of an array"));
        }
        match array.finish() {
            array if array.count == declared => Ok(Property::Array(array)),
            array => Err(self.fault(format!("the array declares {declared} numbers, but has {}", array.count))),
        }
    }
}
