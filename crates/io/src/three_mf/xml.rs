//! Tags of XML with their places in the text, read one by one, as a model has millions.

use std::{borrow::Cow, fmt::Display, ops::Range};

use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use crate::{
    error::{Fault, printable},
    text::span_in,
};

pub(super) struct Tag<'a> {
    xml: &'a str,
    start: BytesStart<'a>,
    /// From `<` to `>`.
    pub span: Range<usize>,
}

pub(super) enum Step<'a> {
    Open(Tag<'a>),
    /// The local name, and the span of the closing tag. That of an empty element is empty.
    Close(&'a str, Range<usize>),
}

pub(super) fn text(bytes: Vec<u8>) -> Result<String, Fault> {
    String::from_utf8(bytes).map_err(|_| Fault("it is not UTF-8 text, or is encrypted".into()))
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

pub(super) fn scan<'a>(xml: &'a str, mut each: impl FnMut(Step<'a>) -> Result<(), Fault>) -> Result<(), Fault> {
    let (mut reader, mut depth) = (Reader::from_str(xml), 0);
    let place = |part: &str| span_in(xml.as_bytes(), part.as_bytes());
    loop {
        let event = reader.read_event().map_err(|cause| {
            Fault::on_line(
                xml.as_bytes(),
                xml.len().min(reader.error_position() as usize),
                printable(cause.to_string()),
            )
        })?;
        match event {
            Event::Start(start) => {
                let inner = place(&start);
                depth += 1;
                each(Step::Open(Tag { xml, start, span: inner.start - 1..inner.end + 1 }))?;
            }
            Event::Empty(start) => {
                let (inner, name) = (place(&start), place(start.name().0));
                each(Step::Open(Tag { xml, start, span: inner.start - 1..inner.end + 2 }))?;
                each(Step::Close(local(&xml[name]), inner.end + 2..inner.end + 2))?;
            }
            Event::End(end) => {
                let name = place(&end);
                let close = name.end + xml[name.end..].find('>').map_or(0, |at| at + 1);
                depth -= 1;
                each(Step::Close(local(&xml[name.clone()]), name.start - 2..close))?;
            }
            Event::Eof if depth > 0 => return Err(Fault("the text is cut short".into())),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

impl<'a> Tag<'a> {
    /// The tag that was found at `span`.
    pub fn at(xml: &'a str, span: Range<usize>) -> Self {
        let inner = xml[span.start + 1..span.end - 1].trim_end_matches('/');
        let start = BytesStart::from_content(inner, inner.find([' ', '\t', '\r', '\n']).unwrap_or(inner.len()));
        Self { xml, start, span }
    }

    pub fn name(&self) -> &str {
        local(self.start.name().0)
    }

    /// What stands before its local name.
    pub fn prefix(&self) -> &str {
        self.start.name().0.strip_suffix(self.name()).unwrap_or_default()
    }

    pub fn fault(&self, cause: impl Display) -> Fault {
        Fault::on_line(self.xml.as_bytes(), self.span.start, cause)
    }

    /// Each attribute's name and its value as it is written.
    fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let (mut all, xml) = (self.start.attributes(), self.xml);
        all.with_checks(false);
        let within = move |part: &str| &xml[span_in(xml.as_bytes(), part.as_bytes())];
        all.map_while(Result::ok).map(move |attribute| (within(attribute.key.0), within(&attribute.value)))
    }

    /// The values of the attributes with these names.
    pub fn values<const N: usize>(&self, names: [&str; N]) -> [Option<&'a str>; N] {
        let mut values = [None; N];
        for (name, value) in self.attributes() {
            names.iter().position(|&wanted| wanted == name).map(|at| values[at].get_or_insert(value));
        }
        values
    }

    /// An attribute as the text that it stands for, whatever its prefix.
    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        let (_, value) = self.attributes().find(|attribute| local(attribute.0) == name)?;
        Some(quick_xml::escape::unescape(value).unwrap_or(value.into()))
    }

    /// Appends the tag with other values for some attributes. `value` prints the one of each name.
    pub fn put_with(&self, text: &mut Vec<u8>, names: &[&str], mut value: impl FnMut(&mut Vec<u8>, usize)) {
        let (xml, mut copied, mut is_there) = (self.xml.as_bytes(), self.span.start, 0u32);
        for (name, old) in self.attributes() {
            if let Some(at) = names.iter().position(|&wanted| wanted == name) {
                let old = span_in(xml, old.as_bytes());
                text.extend_from_slice(&xml[copied..old.start]);
                value(text, at);
                (copied, is_there) = (old.end, is_there | 1 << at);
            }
        }
        let end = span_in(xml, self.start.trim_end().as_bytes()).end;
        text.extend_from_slice(&xml[copied..end]);
        for (at, name) in names.iter().enumerate().filter(|(at, _)| is_there & 1 << at == 0) {
            text.extend(format!(" {name}=\"").bytes());
            value(text, at);
            text.push(b'"');
        }
        text.extend_from_slice(&xml[end..self.span.end]);
    }

    /// The same as a whole element.
    pub fn put_closed(&self, text: &mut Vec<u8>, names: &[&str], value: impl FnMut(&mut Vec<u8>, usize)) {
        self.put_with(text, names, value);
        if !text.ends_with(b"/>") {
            text.insert(text.len() - 1, b'/');
        }
    }

    /// The line break and the blanks before it.
    pub fn indent(&self) -> &'a [u8] {
        let before = &self.xml.as_bytes()[self.span.start.saturating_sub(64)..self.span.start];
        &before[before.trim_ascii_end().len()..]
    }
}

/// Appends an empty element on a line of its own. `value` prints that of each attribute.
pub(super) fn element(text: &mut Vec<u8>, name: &str, attributes: &[&str], mut value: impl FnMut(&mut Vec<u8>, usize)) {
    ["<", name].iter().for_each(|part| text.extend_from_slice(part.as_bytes()));
    for (at, attribute) in attributes.iter().enumerate() {
        [" ", attribute, "=\""].iter().for_each(|part| text.extend_from_slice(part.as_bytes()));
        value(text, at);
        text.push(b'"');
    }
    text.extend_from_slice(b"/>\n");
}
