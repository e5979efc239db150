//! The tree of records that an FBX file is. What is not edited keeps its bytes.

use std::{
    borrow::Cow,
    io::{self, Read, Write},
};

use flate2::{Compression, bufread::ZlibDecoder, write::ZlibEncoder};

use crate::{
    error::{Fault, printable},
    limits,
    scalar::{Encoding, Scalar},
};

/// Real files nest under ten deep.
pub(super) const MOST_DEPTH: usize = 64;
/// Deflate packs no more bytes into one.
const BEST_COMPRESSION: usize = 1032;
/// A shorter array would not shrink.
const LEAST_DEFLATED: usize = 128;
/// Below so many bytes, asking for the memory that is left costs more than the array.
const LEAST_CHECKED: usize = 1 << 20;

#[derive(Clone, Default)]
pub(super) struct Node<'a> {
    pub name: &'a [u8],
    pub properties: Vec<Property<'a>>,
    pub children: Vec<Node<'a>>,
    /// Whether it has a list of children, even an empty one.
    pub is_block: bool,
}

/// Each has the letter that stands for its type.
#[derive(Clone)]
pub(super) enum Property<'a> {
    Number(u8, [u8; 8]),
    /// `S` for a string, `R` for raw bytes.
    Bytes(u8, Cow<'a, [u8]>),
    Array(Array<'a>),
}

#[derive(Clone)]
pub(super) struct Array<'a> {
    pub letter: u8,
    pub count: usize,
    pub is_deflated: bool,
    pub data: Cow<'a, [u8]>,
}

/// The type of a number, or in lower case that of an array's.
pub(super) fn scalar(letter: u8) -> Option<Scalar> {
    Some(match letter {
        b'B' | b'C' | b'b' | b'c' => Scalar::U8,
        b'Z' => Scalar::I8,
        b'Y' => Scalar::I16,
        b'I' | b'i' => Scalar::I32,
        b'L' | b'l' => Scalar::I64,
        b'F' | b'f' => Scalar::F32,
        b'D' | b'd' => Scalar::F64,
        _ => return None,
    })
}

impl Array<'_> {
    pub fn new(letter: u8, values: impl IntoIterator<Item = f64>) -> Self {
        let (scalar, mut data) = (scalar(letter).expect("it is a letter of ours"), Vec::new());
        values.into_iter().for_each(|value| scalar.encode(&mut data, value, Encoding::LittleEndian));
        let mut array = Self { letter, count: data.len() / scalar.size(), is_deflated: false, data: data.into() };
        array.deflate();
        array
    }

    pub fn deflate(&mut self) {
        if !self.is_deflated && self.data.len() >= LEAST_DEFLATED {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
            let packed = encoder.write_all(&self.data).and_then(|()| encoder.finish());
            (self.data, self.is_deflated) = (packed.expect("it goes to memory").into(), true);
        }
    }

    pub fn scalar(&self) -> Scalar {
        scalar(self.letter).expect("the parser checked it")
    }

    /// Whether its data can hold as many numbers as it declares.
    pub fn is_plausible(&self) -> bool {
        let size = self.count * self.scalar().size();
        if self.is_deflated { size <= BEST_COMPRESSION * self.data.len() } else { size == self.data.len() }
    }

    /// Says whether it has the size that it declares, and the checksum.
    fn inflate(&self, into: &mut impl Write) -> bool {
        let size = (self.count * self.scalar().size()) as u64;
        io::copy(&mut ZlibDecoder::new(&self.data[..]).take(size + 1), into).is_ok_and(|found| found == size)
    }
}

impl Property<'_> {
    pub fn number(letter: u8, value: f64) -> Self {
        let mut bytes = [0; 8];
        scalar(letter).expect("it is a letter of ours").set(&mut bytes, 0, value);
        Self::Number(letter, bytes)
    }

    /// A double would round it.
    pub fn id(id: i64) -> Self {
        Self::Number(b'L', id.to_le_bytes())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Bytes(b'S', text.as_ref().to_vec().into())
    }
}

impl<'a> Node<'a> {
    pub fn new(name: &'a str, properties: impl IntoIterator<Item = Property<'a>>) -> Self {
        Self { name: name.as_bytes(), properties: properties.into_iter().collect(), ..Self::default() }
    }

    pub fn with(self, children: impl IntoIterator<Item = Self>) -> Self {
        Self { children: children.into_iter().collect(), is_block: true, ..self }
    }

    pub fn of_array(name: &'a str, letter: u8, values: impl IntoIterator<Item = f64>) -> Self {
        Self::new(name, [Property::Array(Array::new(letter, values))])
    }

    pub fn is(&self, name: &str) -> bool {
        self.name == name.as_bytes()
    }

    pub fn all<'n>(&'n self, name: &str) -> impl Iterator<Item = &'n Self> {
        self.children.iter().filter(move |child| child.is(name))
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.all(name).next()
    }

    pub fn child_mut(&mut self, name: &str) -> Option<&mut Self> {
        self.children.iter_mut().find(|child| child.is(name))
    }

    /// Puts `child` in the place of its namesake, or else last.
    pub fn set(&mut self, child: Self) {
        match self.children.iter_mut().find(|old| old.name == child.name) {
            Some(old) => *old = child,
            None => self.children.push(child),
        }
    }

    /// Empty unless that property is a string or raw bytes.
    pub fn bytes(&self, index: usize) -> &[u8] {
        if let Some(Property::Bytes(_, bytes)) = self.properties.get(index) { bytes } else { &[] }
    }

    /// The string of that child.
    pub fn text(&self, child: &str) -> &[u8] {
        self.child(child).map_or(&[], |child| child.bytes(0))
    }

    pub fn number(&self, index: usize) -> Option<f64> {
        let Property::Number(letter, bytes) = self.properties.get(index)? else { return None };
        Some(scalar(*letter)?.get(bytes, 0))
    }

    pub fn id(&self, index: usize) -> Option<i64> {
        match self.properties.get(index)? {
            Property::Number(b'L', bytes) => Some(i64::from_le_bytes(*bytes)),
            _ => self.number(index).map(|id| id as i64),
        }
    }

    pub fn array(&self) -> Option<&Array<'a>> {
        if let Some(Property::Array(array)) = self.properties.first() { Some(array) } else { None }
    }

    /// The numbers of its array; none if it has no array.
    pub fn values(&self) -> Result<Vec<f64>, Fault> {
        let Some(array) = self.array() else { return Ok(Vec::new()) };
        let (scalar, mut inflated) = (array.scalar(), Vec::new());
        if 8 * array.count >= LEAST_CHECKED {
            limits::check_bytes((array.count * (8 + scalar.size())) as u64)?;
        }
        if array.is_deflated {
            inflated.reserve_exact(array.count * scalar.size() + 1);
            array.inflate(&mut inflated).then_some(()).ok_or_else(|| self.damaged())?;
        }
        let data = if array.is_deflated { &inflated } else { &array.data[..] };
        Ok(data.chunks_exact(scalar.size()).map(|number| scalar.get(number, 0)).collect())
    }

    pub fn values_of(&self, child: &str) -> Result<Vec<f64>, Fault> {
        self.child(child).map_or(Ok(Vec::new()), Self::values)
    }

    /// Replaces the numbers of its array, which keeps its type.
    pub fn set_values(&mut self, values: impl IntoIterator<Item = f64>) {
        if let Some(letter) = self.array().map(|array| array.letter) {
            self.properties[0] = Property::Array(Array::new(letter, values));
        }
    }

    /// Refuses any array in the tree that does not unpack, but for those of these names.
    pub fn check_arrays(&self, but: &[&str]) -> Result<(), Fault> {
        let array = self.array().filter(|array| array.is_deflated && !but.iter().any(|name| self.is(name)));
        if array.is_some_and(|array| !array.inflate(&mut io::sink())) {
            return Err(self.damaged());
        }
        self.children.iter().try_for_each(|child| child.check_arrays(but))
    }

    pub fn deflate_arrays(&mut self) {
        if let Some(Property::Array(array)) = self.properties.first_mut() {
            array.deflate();
        }
        self.children.iter_mut().for_each(Self::deflate_arrays);
    }

    fn damaged(&self) -> Fault {
        Fault(format!("the compressed array {} is damaged", printable(self.name)))
    }
}
