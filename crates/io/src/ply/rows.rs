//! Writes an element's rows as copies of old ones, with some values replaced or added.

use super::{
    blocks::Block,
    body::Cursor,
    header::{Element, Header, Property},
    read::Layout,
};
use crate::{
    blocks,
    scalar::{Encoding, Scalar},
    splice::Edit,
    text::{end_line, line_end, next_line},
};

/// An element as it was and as it will be.
pub(super) struct Rows<'a> {
    bytes: &'a [u8],
    encoding: Encoding,
    line_end: &'static [u8],
    /// `None` if the file did not have it.
    old: Option<&'a Element>,
    /// Where each old row starts, and the last one ends.
    starts: Vec<usize>,
    /// Starts as a copy of the old. Properties may be added at the end, and change their types.
    pub new: Element,
}

impl<'a> Rows<'a> {
    /// Those of every element, and where the last one ends.
    pub fn of_file(bytes: &'a [u8], layout: &'a Layout) -> (Vec<Self>, usize) {
        let (header, mut end) = (&layout.header, layout.header.end);
        let rows = header.elements.iter().zip(&layout.blocks).map(|(element, own)| {
            let ends_in = |block: &Block| {
                let mut cursor = Cursor { bytes, encoding: header.encoding, at: block.span.start };
                let end_of_next = |_| {
                    for property in &element.properties {
                        cursor.pass(property);
                    }
                    if header.encoding == Encoding::Ascii {
                        cursor.at = next_line(bytes, cursor.at);
                    }
                    cursor.at
                };
                Vec::from_iter((0..block.rows.len().min(element.rows())).map(end_of_next))
            };
            let mut starts = Vec::with_capacity(element.rows() + 1);
            starts.push(end);
            own.chunks(blocks::at_once()).for_each(|some| blocks::append(&mut starts, &blocks::map(some, ends_in)));
            end = starts[starts.len() - 1];
            Self { old: Some(element), starts, new: element.clone(), ..Self::added(bytes, header, "") }
        });
        (rows.collect(), end)
    }

    /// An element that is declared after all others.
    pub fn added(bytes: &'a [u8], header: &Header, name: &str) -> Self {
        let end = header.elements.last().map_or(0, |last| last.end);
        let new = Element { name: name.into(), end, ..Element::default() };
        Self {
            bytes,
            encoding: header.encoding,
            line_end: line_end(bytes.trim_ascii_start()),
            old: None,
            starts: vec![0],
            new,
        }
    }

    /// Returns the new property's index.
    pub fn add_property(&mut self, name: &str, length: Option<Scalar>, scalar: Scalar) -> usize {
        self.new.properties.push(Property::new(name, length, scalar));
        self.new.properties.len() - 1
    }

    pub fn old_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// What makes the header declare the element as it now is.
    pub fn declare(&self, edits: &mut Vec<Edit>) {
        let Element { name, count, properties, count_span, end } = &self.new;
        let mut lines = Vec::new();
        match self.old {
            Some(old) if old.count != *count => edits.push((count_span.clone(), count.to_string().into())),
            Some(_) => {}
            None => lines.push(format!("element {name} {count}")),
        }
        for (index, property) in properties.iter().enumerate() {
            match self.old.and_then(|old| old.properties.get(index)) {
                Some(old) if old.types() != property.types() => {
                    edits.push((old.type_span.clone(), property.types().into()))
                }
                Some(_) => {}
                None => lines.push(format!("property {} {}", property.types(), property.name)),
            }
        }
        edits.push((*end..*end, lines.iter().flat_map(|line| [line.as_bytes(), self.line_end].concat()).collect()));
    }

    pub fn copy_all(&self, output: &mut Vec<u8>) {
        output.extend_from_slice(&self.bytes[self.starts[0]..self.starts[self.old_count()]]);
        if self.encoding == Encoding::Ascii {
            end_line(output, self.line_end);
        }
    }

    /// Writes one row. `put` gets each property's index, and either appends a value and returns
    /// true, or leaves it to be copied from the old row `like`; failing that it is zero or empty.
    #[inline]
    pub fn write(&self, output: &mut Vec<u8>, like: Option<usize>, mut put: impl FnMut(usize, &mut Vec<u8>) -> bool) {
        let (is_text, like) = (self.encoding == Encoding::Ascii, like.filter(|&row| row < self.old_count()));
        let old = self.old.filter(|_| like.is_some()).map_or(&[][..], |old| &old.properties);
        let mut cursor = Cursor { bytes: self.bytes, encoding: self.encoding, at: self.starts[like.unwrap_or(0)] };
        for (index, property) in self.new.properties.iter().enumerate() {
            let gap = cursor.at;
            let span = old.get(index).map(|old| cursor.pass(old));
            match &span {
                Some(span) => output.extend_from_slice(&self.bytes[gap..span.start]),
                None => output.extend((is_text && index > 0).then_some(b' ')),
            }
            match span {
                _ if put(index, output) => {}
                Some(span) => output.extend_from_slice(&self.bytes[span]),
                None => property.length.unwrap_or(property.scalar).put(output, 0.0, self.encoding),
            }
        }
        if is_text {
            output.extend_from_slice(like.map_or(&[], |row| &self.bytes[cursor.at..self.starts[row + 1]]));
            end_line(output, self.line_end);
        }
    }

    pub fn put_value(&self, output: &mut Vec<u8>, property: usize, value: f64) {
        self.new.properties[property].scalar.put(output, value, self.encoding);
    }

    pub fn put_list<T: Copy + Into<f64>>(&self, output: &mut Vec<u8>, property: usize, values: &[T]) {
        let length = self.new.properties[property].length.expect("it is a list");
        length.put(output, values.len() as f64, self.encoding);
        for &value in values {
            output.extend((self.encoding == Encoding::Ascii).then_some(b' '));
            self.put_value(output, property, value.into());
        }
    }
}
