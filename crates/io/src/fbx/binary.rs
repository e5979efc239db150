//! Binary FBX: each record has its end, its properties and its name, and then its children.

use super::node::{Array, MOST_DEPTH, Node, Property, scalar};
use crate::{error::Fault, scalar::Scalar};

pub(super) const SIGNATURE: &[u8] = b"Kaydara FBX Binary  \0\x1a\0";
/// From this version on, offsets have 64 bits.
const WIDE_VERSION: u32 = 7500;
const CLOSING_MARK: &[u8] = b"\xf8\x5a\x8c\x6a\xde\xf5\xd9\x7e\xec\xe9\x0c\xe3\x75\x8f\x29\x0b";

/// Autodesk's reader demands a file's id, time and closing code to agree. These three do.
const FILE_ID: &[u8] = b"\x28\xb3\x2a\xeb\xb6\x24\xcc\xc2\xbf\xc8\xb0\x2a\xa9\x2b\xfc\xf1";
const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
const CLOSING_CODE: &[u8] = b"\xfa\xbc\xab\x09\xd0\xc8\xd4\x66\xb1\x76\xfb\x83\x1c\xf7\x26\x7e";

#[derive(Clone)]
pub(super) struct File<'a> {
    pub version: u32,
    pub root: Node<'a>,
    closing_code: &'a [u8],
}

fn offset_size(version: u32) -> usize {
    if version >= WIDE_VERSION { 8 } else { 4 }
}

impl<'a> File<'a> {
    /// A file that has not been binary before. Its header must come first.
    pub fn new(version: u32, mut records: Vec<Node<'a>>) -> Self {
        records.retain(|record| !record.is("FileId") && !record.is("CreationTime"));
        let id = Node::new("FileId", [Property::Bytes(b'R', FILE_ID.into())]);
        let at = records.len().min(1);
        records.splice(at..at, [id, Node::new("CreationTime", [Property::text(CREATION_TIME)])]);
        Self { version, root: Node::default().with(records), closing_code: CLOSING_CODE }
    }

    pub fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let mut parser = Parser { bytes, at: 0, offset_size: 4 };
        if parser.take(SIGNATURE.len())? != SIGNATURE {
            return Err(parser.fault("the signature is damaged, or that of a big-endian FBX"));
        }
        let version = parser.whole(4)? as u32;
        parser.offset_size = offset_size(version);
        let records = std::iter::from_fn(|| parser.record(0).transpose()).collect::<Result<Vec<_>, _>>()?;
        let closing_code = parser.take(CLOSING_CODE.len()).unwrap_or(CLOSING_CODE);
        Ok(Self { version, root: Node::default().with(records), closing_code })
    }

    pub fn print(&self) -> Result<Vec<u8>, Fault> {
        let (mut bytes, size) = ([SIGNATURE, &self.version.to_le_bytes()].concat(), offset_size(self.version));
        print_children(&self.root, size, &mut bytes)?;
        bytes.extend(self.closing_code);
        bytes.resize((bytes.len() + 1).next_multiple_of(16) + 4, 0);
        bytes.extend([&self.version.to_le_bytes()[..], &[0; 120], CLOSING_MARK].concat());
        Ok(bytes)
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    offset_size: usize,
}

impl<'a> Parser<'a> {
    fn fault(&self, cause: &str) -> Fault {
        Fault(format!("byte {}: {cause}", self.at))
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], Fault> {
        let taken = self.bytes[self.at..].get(..count);
        let taken =
            taken.ok_or_else(|| self.fault("the file is cut short: it ends before the data that it declares"))?;
        self.at += count;
        Ok(taken)
    }

    fn whole(&mut self, size: usize) -> Result<usize, Fault> {
        let scalar = if size == 8 { Scalar::U64 } else { Scalar::U32 };
        Ok(scalar.get(self.take(size)?, 0) as usize)
    }

    /// `None` at the empty record that ends a list.
    fn record(&mut self, depth: usize) -> Result<Option<Node<'a>>, Fault> {
        let (end, count) = (self.whole(self.offset_size)?, self.whole(self.offset_size)?);
        let (size, name_length) = (self.whole(self.offset_size)?, self.take(1)?[0]);
        if end == 0 {
            return Ok(None);
        }
        if depth > MOST_DEPTH {
            return Err(self.fault("its records are nested too deeply"));
        }
        let (mut node, start) = (Node { name: self.take(name_length.into())?, ..Node::default() }, self.at);
        while node.properties.len() < count && self.at - start < size {
            node.properties.push(self.property()?);
        }
        if node.properties.len() != count {
            return Err(self.fault("a record has fewer values than it declares"));
        }
        node.is_block = self.at < end;
        while self.at < end
            && let Some(child) = self.record(depth + 1)?
        {
            node.children.push(child);
        }
        if self.at == end { Ok(Some(node)) } else { Err(self.fault("a record does not end where it says")) }
    }

    fn property(&mut self) -> Result<Property<'a>, Fault> {
        let letter = self.take(1)?[0];
        match scalar(letter) {
            Some(scalar) if letter.is_ascii_uppercase() => {
                let mut bytes = [0; 8];
                bytes[..scalar.size()].copy_from_slice(self.take(scalar.size())?);
                Ok(Property::Number(letter, bytes))
            }
            Some(_) => {
                let (count, packing, size) = (self.whole(4)?, self.whole(4)?, self.whole(4)?);
                let array = Array { letter, count, is_deflated: packing == 1, data: self.take(size)?.into() };
                match packing <= 1 && array.is_plausible() {
                    true => Ok(Property::Array(array)),
                    false => Err(self.fault(&format!("an array declares {count} numbers, which it cannot hold"))),
                }
            }
            None if b"SR".contains(&letter) => {
                let size = self.whole(4)?;
                Ok(Property::Bytes(letter, self.take(size)?.into()))
            }
            None => Err(self.fault("a value is of no known type")),
        }
    }
}

fn too_large() -> Fault {
    Fault("this FBX can hold at most 4 GB; write a .ply".into())
}

fn print_children(parent: &Node, offset_size: usize, bytes: &mut Vec<u8>) -> Result<(), Fault> {
    for node in &parent.children {
        let start = bytes.len();
        bytes.resize(start + 3 * offset_size, 0);
        bytes.push(node.name.len() as u8);
        bytes.extend(node.name);
        let before = bytes.len();
        node.properties.iter().try_for_each(|property| print_property(property, bytes))?;
        let size = bytes.len() - before;
        if node.is_block || !node.children.is_empty() {
            print_children(node, offset_size, bytes)?;
        }
        if offset_size == 4 && u32::try_from(bytes.len()).is_err() {
            return Err(too_large());
        }
        for (place, value) in [bytes.len(), node.properties.len(), size].into_iter().enumerate() {
            let value = (value as u64).to_le_bytes();
            bytes[start + place * offset_size..][..offset_size].copy_from_slice(&value[..offset_size]);
        }
    }
    bytes.resize(bytes.len() + 3 * offset_size + 1, 0);
    Ok(())
}

fn print_property(property: &Property, bytes: &mut Vec<u8>) -> Result<(), Fault> {
    let (letter, sizes, data): (u8, &[usize], &[u8]) = match property {
        Property::Number(letter, value) => (*letter, &[], &value[..scalar(*letter).map_or(0, Scalar::size)]),
        Property::Bytes(letter, data) => (*letter, &[data.len()], data),
        Property::Array(it) => (it.letter, &[it.count, it.is_deflated.into(), it.data.len()], &it.data),
    };
    bytes.push(letter);
    for &size in sizes {
        bytes.extend(u32::try_from(size).map_err(|_| too_large())?.to_le_bytes());
    }
    bytes.extend_from_slice(data);
    Ok(())
}
