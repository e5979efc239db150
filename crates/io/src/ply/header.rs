//! The header, with the places of the words that a rewrite may change.

use std::ops::Range;

use bstr::ByteSlice;

use crate::{
    error::{Fault, printable, quoted},
    numbers,
    scalar::{Encoding, Scalar},
    text::{BYTE_ORDER_MARK, span_in},
};

#[derive(Clone)]
pub(super) struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// The type of the length, if this is a list.
    pub length: Option<Scalar>,
    /// Where its one or two types are named.
    pub type_span: Range<usize>,
}

impl Property {
    pub fn new(name: &str, length: Option<Scalar>, scalar: Scalar) -> Self {
        Self { name: name.into(), scalar, length, type_span: 0..0 }
    }

    pub fn types(&self) -> String {
        let scalar = self.scalar.name();
        self.length.map_or(scalar.into(), |length| format!("list {} {scalar}", length.name()))
    }
}

#[derive(Clone, Default)]
pub(super) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
    pub count_span: Range<usize>,
    /// Where the last line that declares it ends.
    pub end: usize,
}

impl Element {
    /// How many rows take room in the file.
    pub fn rows(&self) -> usize {
        if self.properties.is_empty() { 0 } else { self.count }
    }

    /// The indices of these single-valued properties, if all are there.
    pub fn scalars<const N: usize>(&self, names: [&str; N]) -> Option<[usize; N]> {
        let mut indices = [0; N];
        for (index, name) in indices.iter_mut().zip(names) {
            *index = self.properties.iter().position(|p| p.length.is_none() && p.name.eq_ignore_ascii_case(name))?;
        }
        Some(indices)
    }

    /// The index of the list property with one of these names.
    pub fn list(&self, names: &[&str]) -> Option<usize> {
        let named = |p: &Property| names.iter().any(|name| p.name.eq_ignore_ascii_case(name));
        self.properties.iter().position(|p| p.length.is_some() && named(p))
    }

    /// The normal's properties. Unsigned ones are packed in some private way, and do not count.
    pub fn normal(&self) -> Option<[usize; 3]> {
        self.scalars(["nx", "ny", "nz"])
            .or_else(|| self.scalars(["normal_x", "normal_y", "normal_z"]))
            .filter(|axes| axes.iter().all(|&axis| !self.properties[axis].scalar.is_unsigned()))
    }
}

pub(super) struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// The file names in `comment TextureFile` lines.
    pub textures: Vec<Range<usize>>,
    pub has_comments: bool,
    /// A range grid's columns and rows, and where each is written.
    pub grid_size: [Option<(usize, Range<usize>)>; 2],
    /// Where the data starts.
    pub end: usize,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start();
        if !text.get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
            return Err(Fault("line 1: not a PLY file, as it does not start with \"ply\"".into()));
        }
        // The first line shows how lines end. Binary data may itself start with either byte.
        let line_end = if text.get(3) == Some(&b'\r') && text.get(4) != Some(&b'\n') { b'\r' } else { b'\n' };
        let (mut elements, mut textures) = (Vec::<Element>::new(), Vec::new());
        let (mut encoding, mut has_comments, mut grid_size) = (None, false, [None, None]);
        for line in text.split_inclusive(|&byte| byte == line_end).skip(1) {
            let fault = |cause: &str| Fault::on_line(bytes, span_in(bytes, line).start, cause);
            let words: Vec<&[u8]> = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
            match words[..] {
                [] => {}
                [b"end_header"] => {
                    let encoding = encoding.ok_or_else(|| fault("the header has no format line"))?;
                    return Ok(Self {
                        encoding,
                        elements,
                        textures,
                        has_comments,
                        grid_size,
                        end: span_in(bytes, line).end,
                    });
                }
                _ if line.last() != Some(&line_end) => break,
                [b"comment", tag, first, ..] if tag.eq_ignore_ascii_case(b"TextureFile") => {
                    textures.push(span_in(bytes, first).start..span_in(bytes, line.trim_ascii_end()).end);
                }
                [b"obj_info" | b"comment", side @ (b"num_cols" | b"num_rows"), count] => {
                    grid_size[usize::from(side == b"num_rows")] =
                        numbers::parse(count).map(|value| (value as usize, span_in(bytes, count)));
                }
                [word, ..] if word.starts_with(b"comment") || word == b"obj_info" || word == b"Created" => {
                    has_comments = true
                }
                [b"format", b"ascii", ..] => encoding = Some(Encoding::Ascii),
                [b"format", b"binary_little_endian", ..] => encoding = Some(Encoding::LittleEndian),
                [b"format", b"binary_big_endian", ..] => encoding = Some(Encoding::BigEndian),
                [b"element", name, count] => {
                    let (count_span, end) = (span_in(bytes, count), span_in(bytes, line).end);
                    let count = count
                        .to_str_lossy()
                        .parse()
                        .map_err(|_| fault(&format!("{} is not a valid count", quoted(count))))?;
                    elements.push(Element { name: printable(name), count, properties: Vec::new(), count_span, end });
                }
                [b"property", ref rest @ ..] => {
                    let element = elements.last_mut().ok_or_else(|| fault("a property comes before any element"))?;
                    element.properties.push(property(bytes, rest).map_err(|cause| fault(&cause))?);
                    element.end = span_in(bytes, line).end;
                }
                _ => {
                    return Err(fault(&format!(
                        "expected a header line or end_header, found {}",
                        quoted(line.trim_ascii())
                    )));
                }
            }
        }
        Err(Fault::on_line(bytes, bytes.len(), "the file is cut short: it ends before end_header"))
    }

    /// The index of the element with this name.
    pub fn element(&self, name: &str) -> Option<usize> {
        self.elements.iter().position(|element| element.name.eq_ignore_ascii_case(name))
    }
}

fn property(bytes: &[u8], words: &[&[u8]]) -> Result<Property, String> {
    let scalar = |word: &[u8]| Scalar::named(word).ok_or_else(|| format!("unknown property type {}", quoted(word)));
    let (length, kind, name) = match words {
        [b"list", length, kind, name @ ..] if !name.is_empty() => (Some(scalar(length)?), kind, name),
        [kind, name @ ..] if !name.is_empty() => (None, kind, name),
        _ => return Err("a property needs a type and a name".into()),
    };
    let type_span = span_in(bytes, words[0]).start..span_in(bytes, kind).end;
    Ok(Property { name: printable(name.join(&b' ')), scalar: scalar(kind)?, length, type_span })
}
